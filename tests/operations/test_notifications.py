"""From an import to a person, through a real Prometheus and a real Alertmanager."""

import html
import re
from datetime import timedelta

import polars as pl
import pytest

from monitor.notifications.alerts import hides
from monitor.records.days import utc_now
from monitor.status.sentences import evidence
from monitor.store.outbox import AlertKey
from tests.building import given, simulated_pairs, snapshot_of, store
from tests.forking import HTTP, forked_service
from tests.operations.servers import AWKWARD_NAME, alertmanager, endpoint, prometheus, query
from tests.processes import cli, free_port, running, wait_for
from tests.web.site import text_of

SENTENCE = f"{AWKWARD_NAME} M1+ (day 1) led us to expect 16 flare days; there were 3."
LINKS = {
    "page_url": "http://127.0.0.1:1/series?model=a+b&event=M1%2B",
    "dashboard_url": "http://127.0.0.1:2/d/flare-model",
    "runbook_url": "http://127.0.0.1:3/user/runbooks.html#flaremodeldrifting",
}


def test_a_drifting_model_is_reported_once_with_its_numbers_and_then_resolved(
    program, tmp_path, sqlite_url, sqlite_database
):
    today, port = utc_now().date(), free_port()

    def load(pairs):
        columns = ("date", "model", "event", "probability", "outcome")
        pairs.select(columns).write_csv(tmp_path / "pairs.csv")
        cli("import", tmp_path / "pairs.csv", "--db", sqlite_url)

    def record(event, **labels):
        """The fault is over 85 days ago, so that its last day is still recent enough to notify."""
        labels = {"first": today - timedelta(345), "model": AWKWARD_NAME, **labels}
        return simulated_pairs(1, 345, slice(200, 260), event=event, **labels)

    def sentences():
        views = (v for v in snapshot_of(sqlite_database).series if v.key.model == AWKWARD_NAME)
        answer, advice = "Standing: do not use as issued.", "Lean on other forecasts for now."
        return {f"Since {v.since}. {answer} {evidence(v.verdict)} {advice}" for v in views}

    def monitor():
        return forked_service("run", "--offline", "--db", sqlite_url, port=port)

    def descriptions(alerts):
        return {alert["annotations"]["description"] for alert in alerts}

    both = pl.concat([record("M1+"), record("C1+")])
    last_faulty = today - timedelta(86)
    archive = record("M1+", model="archive", first=today - timedelta(3000)).head(260)
    with (
        endpoint() as hook,
        alertmanager(program, tmp_path, "webhook", url=hook.url) as alerts_url,
        prometheus(program, tmp_path, f"http://127.0.0.1:{port}", alerts_url) as url,
    ):
        with monitor():
            load(pl.concat([archive, both.filter(pl.col("date") < last_faulty - timedelta(1))]))
            (firing,) = wait_for(lambda: hook.received)
            assert firing["status"] == "firing"
            names = [each["labels"]["alertname"] for each in firing["alerts"]]
            assert names == ["FlareModelDrifting", "FlareModelDrifting"]
            assert descriptions(firing["alerts"]) == sentences()
            first = firing["alerts"][0]["annotations"]
            assert re.search(r"after [\d.]+ of \d+ forecasts, saw \d+", first["description"])
            assert "drifting" in text_of(HTTP.get(first["page_url"]).text)
            assert '<h2 id="flaremodeldrifting">' in HTTP.get(first["runbook_url"]).text
            assert query(url, 'flare_drifting{model="archive"} == 1')

        # Neither a restart nor a later day's sentence is news.
        wait_for(lambda: query(url, "max_over_time(up[4s]) == 0"))
        store(sqlite_database, given(both.filter(pl.col("date") <= last_faulty)), now=utc_now())
        with monitor():
            newer = sentences()
            assert newer.isdisjoint(descriptions(firing["alerts"]))
            known = f"{alerts_url}/api/v2/alerts"
            wait_for(lambda: descriptions(HTTP.get(known).json()) == newer)
            assert hook.received == [firing]

            load(both)
            wait_for(lambda: hook.received[-1]["status"] == "resolved")

    resolved = {
        alert["fingerprint"]
        for message in hook.received
        for alert in message["alerts"]
        if alert["status"] == "resolved"
    }
    assert {alert["fingerprint"] for alert in firing["alerts"]} <= resolved
    assert {message["groupLabels"]["model"] for message in hook.received} == {AWKWARD_NAME}


def alert(name, **labels):
    annotations = {"summary": f"{AWKWARD_NAME} is drifting", "description": SENTENCE, **LINKS}
    return {
        "labels": {"alertname": name, "severity": "critical", **labels},
        "annotations": annotations,
    }


def send(url, *alerts, ended=False):
    end = {"endsAt": f"{utc_now().isoformat()}Z"} if ended else {}
    HTTP.post(f"{url}/api/v2/alerts", json=[each | end for each in alerts]).raise_for_status()


SERIES = {"model": "m", "event": "M1+", "lead": "1", "scope": "disk"}
STALE_MODELS = [alert("FlareModelStale", model=name) for name in "ab"]
STALE_FEED = alert("FlareFeedStale", feed="events", kind="flares")


@pytest.mark.parametrize(
    ("sent", "inhibited"),
    [
        pytest.param(
            [alert("FlareModelDrifting", **SERIES)]
            + [alert("FlareModelUnreliable", **SERIES | {label: "other"}) for label in SERIES],
            [alert("FlareModelUnreliable", **SERIES)],
            id="drifting hides unreliable in its own series alone",
        ),
        pytest.param(
            [STALE_FEED, *STALE_MODELS, alert("FlareModelStale", **SERIES)]
            + [
                alert(f"FlareModel{kind}", **SERIES | {"model": "a"})
                for kind in ("Drifting", "Stuck")
            ]
            + [alert(f"FlareModel{kind}", **SERIES) for kind in ("Shifted", "Stuck")],
            [
                alert(f"FlareModel{kind}", **SERIES | {"model": "a"})
                for kind in ("Stale", "Shifted")
            ],
            id="a stale feed, model or series hides no other kind of alert",
        ),
        pytest.param(
            [alert("FlareObservationsStopped"), STALE_FEED, *STALE_MODELS],
            [alert("FlareModelStale", model="public", pulled="yes")],
            id="dead observations hide the staleness of public models alone",
        ),
        pytest.param(
            [alert("FlareDatabaseAway")],
            [alert("FlareCycleFailing"), STALE_FEED, *STALE_MODELS],
            id="a lost database hides what follows from it",
        ),
    ],
)
def test_inhibition(program, tmp_path, sent, inhibited):
    def labels(alerts):
        return {frozenset(each["labels"].items()) for each in alerts}

    with endpoint() as hook, alertmanager(program, tmp_path, "webhook", url=hook.url) as url:
        send(url, *sent, *inhibited)
        wait_for(lambda: labels(a for m in hook.received for a in m["alerts"]) >= labels(sent))
        known = HTTP.get(f"{url}/api/v2/alerts").json()
    assert labels(each for each in known if each["status"]["inhibitedBy"]) == labels(inhibited)

    def key(each):
        name, model = (each["labels"].get(label, "") for label in ("alertname", "model"))
        subject = " ".join(each["labels"][label] for label in SERIES if label in each["labels"])
        return AlertKey(name, model, subject)

    hidden = (
        a
        for a in known
        if any(hides(key(cause), key(a), "pulled" in a["labels"]) for cause in known)
    )
    assert labels(hidden) == labels(inhibited), "the monitor's own notifications must agree"


def test_mail_is_readable_and_a_name_stays_text(program, tmp_path):
    web, smtp = (f"127.0.0.1:{free_port()}" for _ in range(2))
    mailpit = [program("mailpit"), "--disable-version-check", "--smtp-disable-rdns"]
    mailpit += ["--smtp-auth-accept-any", "--smtp-auth-allow-insecure"]
    (tmp_path / "password").write_text("for the test")
    server = {"smarthost": smtp, "auth_password_file": f"{tmp_path}/password", "require_tls": False}

    def mail(number):
        wait_for(lambda: HTTP.get(f"http://{web}/api/v1/messages").json()["total"] == number)
        return HTTP.get(f"http://{web}/api/v1/message/latest").json()

    with (
        running([*mailpit, "--listen", web, "--smtp", smtp, "--database", tmp_path / "mail.db"]),
        alertmanager(program, tmp_path, "mail", **server) as url,
    ):
        alerts = [alert("FlareModelDrifting", model=AWKWARD_NAME, lead=lead) for lead in "12"]
        send(url, alerts[0])
        one = mail(1)
        send(url, alerts[1])
        two = mail(2)
        send(url, *alerts, ended=True)
        cleared = mail(3)

    assert one["Subject"] == f"{AWKWARD_NAME} is drifting"
    assert SENTENCE in one["Text"]
    assert all(LINKS[name] in one["Text"] for name in ("page_url", "runbook_url"))
    assert "<b>" not in one["HTML"]
    assert SENTENCE in html.unescape(one["HTML"])
    assert [*map(html.unescape, re.findall('href="(.*?)"', one["HTML"]))] == [*LINKS.values()]
    assert (two["Subject"], two["Text"].count(SENTENCE)) == (f"{AWKWARD_NAME}: 2 alerts", 1)
    assert "2 alerts are on in all." in two["Text"]
    assert f"Also: {AWKWARD_NAME} is drifting." in two["Text"]
    assert cleared["Subject"] == f"Cleared: {AWKWARD_NAME}"
    assert "flare days" not in cleared["Text"]


def test_alertmanagers_text_fits_a_phone_and_names_each_kind_of_alert(program, tmp_path):
    def of(kind, lead):
        each = alert(f"FlareModel{kind}", model="m", lead=str(lead))
        return each | {
            "annotations": each["annotations"] | {"summary": f"{kind} {lead} {'m' * 60}"}
        }

    with endpoint() as slack:
        (tmp_path / "url").write_text(slack.url)
        with alertmanager(program, tmp_path, "slack", api_url_file=f"{tmp_path}/url") as url:
            send(url, *(of(kind, n) for kind in ("Stuck", "Drifting") for n in range(50)))
            wait_for(lambda: "100 alerts are on in all." in str(slack.received))
    (message,) = slack.received[-1]["attachments"]
    assert message["text"].startswith("*Drifting 0")
    assert "Also: Stuck 0" in message["text"]
    assert len(message["title"] + message["text"]) < 1000


def test_in_slack_a_name_is_no_link_or_mention(program, tmp_path):
    with endpoint() as slack:
        (tmp_path / "url").write_text(f"{slack.url}\n")
        with alertmanager(program, tmp_path, "slack", api_url_file=f"{tmp_path}/url") as url:
            send(url, alert("FlareModelDrifting", model=AWKWARD_NAME))
            (message,) = wait_for(lambda: slack.received)[0]["attachments"]
    assert message["title"] == f"{html.escape(AWKWARD_NAME, quote=False)}: 1 firing"
    assert html.escape(SENTENCE, quote=False) in message["text"]
    assert re.findall(r"<(.*?)\|", message["text"]) == [*LINKS.values()]
