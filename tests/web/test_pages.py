import re
from datetime import date, timedelta
from urllib.parse import urljoin
from xml.etree import ElementTree

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from monitor.records.wording import points
from monitor.status.standing import STUCK_DAYS
from monitor.store.database import StoreError
from monitor.store.feeds import FeedStatus
from tests.building import forecast, forecasts, pairs_frame, store
from tests.web.site import (
    HOSTILE,
    TODAY,
    answers_of,
    broken,
    change,
    links_of,
    site,
    sound,
    text_of,
)


def standings(client):
    return {row["model"]: row["standing"] for row in client.get("/api/fleet").json()}


def feed(name, error=None, age=0):
    newest = TODAY - timedelta(age)
    return FeedStatus(name, "flares", timedelta(2), TODAY, TODAY, None, newest, 3, error, 0.5)


def test_the_grid_gives_each_forecast_one_of_four_answers(sqlite_database):
    newcomer = sound("new", 10, first=date(2021, 1, 25), event="C1+")
    client = site(sqlite_database, sound("a-sound"), broken(), newcomer)
    assert list(standings(client).items()) == [
        ("broken", "drifting"),
        ("new", "too little data"),
        ("a-sound", "ok"),
    ]
    text = text_of(client.get("/").text)
    assert "1 of 3 forecasts can be trusted do not use as issued: 1 · not proven: 1" in text
    assert list(answers_of(client.get("/").text).items()) == [
        ("broken M1+ (day 1)", "do not use as issued (drifting)"),
        ("a-sound M1+ (day 1)", "trusted"),
        ("new C1+ (day 1)", "not proven (too few days)"),
    ]
    assert "Simulated" not in text


@pytest.mark.parametrize(
    ("days_on", "expected"),
    [
        (4, {"broken": "drifting", "sound": "ok"}),
        (7, {"broken": "drifting", "sound": "out of date"}),
        (100, {"broken": "ended", "sound": "ended"}),
    ],
)
def test_trust_lapses_soon_and_an_alert_late(sqlite_database, days_on, expected):
    client = site(sqlite_database, sound(), broken(), now=TODAY + timedelta(days_on))
    assert standings(client) == expected
    trusted = expected["sound"] == "ok"
    assert client.get("/api/fleet?model=sound").json()[0]["trusted"] == trusted
    assert ("trusted" in answers_of(client.get("/").text).values()) == trusted
    assert ("not a current one" in client.get("/series?model=sound").text) != trusted


def test_fresh_forecasts_do_not_renew_an_old_verdict(sqlite_database):
    latest = forecast(0, model="sound")
    store(sqlite_database, forecasts(latest))
    client = site(sqlite_database, sound(days=1500), now=latest.valid_from)
    (row,) = client.get("/api/fleet").json()
    assert (row["state"], row["standing"]) == ("ok", "out of date")
    assert row["caveat"] == "Nothing has been scored since 2024-02-08."


def test_a_retired_model_is_not_trusted(sqlite_database):
    client = site(sqlite_database, sound(), models={"sound": {"retired": True}})
    assert standings(client) == {"sound": "ended"}
    page = client.get("/").text
    assert "No forecast has a current verdict" in page
    assert answers_of(page) == {"sound M1+ (day 1)": "ended (retired)"}


def test_trust_belongs_to_a_forecast_and_not_to_its_model(sqlite_database):
    client = site(sqlite_database, sound("m", event="C1+"), broken("m"))
    text = text_of(client.get("/").text)
    assert "1 of 2 forecasts can be trusted" in text
    assert re.search(r"m trusted do not use drifting M1\+ since \S+ : Too high where", text)
    assert "<h1>m M1+ (day 1)</h1>" in client.get("/series?model=m").text


def test_a_stuck_model_is_not_trusted_from_the_day_that_it_is_stuck(sqlite_database):
    def frozen(days):
        said = [0.19, 0.21] * 200
        return pairs_frame(said[days:] + [0.2] * days, [1, 0, 0, 0, 0] * 80, model=f"for {days}")

    client = site(sqlite_database, frozen(STUCK_DAYS), frozen(STUCK_DAYS - 1))
    assert list(standings(client).values()) == ["stuck", "no skill shown"]


def test_a_verdict_on_few_flares_says_so(sqlite_database):
    rare = pairs_frame([0.004, 0.006] * 200, [0] * 399 + [1], event="X1+")
    client = site(sqlite_database, rare)
    assert standings(client) == {"m": "untested"}
    assert "not proven (too few flares)" in client.get("/series?model=m").text


def test_a_series_page_shows_the_alert_its_remedy_and_every_chart(database):
    client = site(database, broken())
    (view,) = client.service.state.snapshot.series
    page = client.get("/series?model=broken&event=M1+&lead=1&scope=disk&window=90d").text
    text, figures = text_of(page), view.windows["90d"].figures
    assert view.explanation in text
    assert "The probabilities are too high" in text
    assert f"90 forecasts to 2021-02-03, {figures.events} followed by a flare" in text
    gap, low, high = map(points, (figures.gap, figures.gap_noise_low, figures.gap_noise_high))
    assert f"{gap} ({low} to {high})" in text
    assert page.count("<figure") == 10
    assert f"<title>drifting, {view.since} to 2021-02-03</title>" in page


@pytest.mark.parametrize(
    ("said", "seen"),
    [
        ([0.3], [1]),
        ([0, 0], [0, 0]),
        ([1] * 50, [1] * 50),
        ([0.2] * 50, [0, 1] * 25),
        ([0, 1] * 25, [0, 1] * 25),
        ([0, 1] * 25, [1, 0] * 25),
        ([0.000001, 0.00002] * 25, [0] * 49 + [1]),
    ],
)
def test_degenerate_records_are_drawn(sqlite_database, said, seen):
    client = site(sqlite_database, pairs_frame(said, seen))
    for path in ("/", "/series?model=m", "/series?model=m&window=all"):
        page = client.get(path).text
        assert not re.search(r"\b(nan|inf|None)\b(?! of|\.)", page.partition("<body>")[2])
    assert "Followed by a flare" in page


def test_a_series_with_nothing_scored_says_why(sqlite_database):
    store(sqlite_database, forecasts(forecast(0), forecast(1)))
    client = site(sqlite_database, now=forecast(1).valid_from)
    assert standings(client) == {"m": "too little data"}
    assert "m not proven too few days" in text_of(client.get("/").text)
    assert "2 pending: no source of flares covers" in text_of(client.get("/series?model=m").text)


def test_any_name_stays_text_and_every_link_works_behind_a_prefix(sqlite_database):
    proxy = FastAPI()
    proxy.mount("/wx/flares", site(sqlite_database, broken(HOSTILE)).app)
    client, root = TestClient(proxy), "http://testserver/wx/flares/"
    seen, waiting = set(), [root]
    while waiting:
        if (url := waiting.pop()) in seen:
            continue
        seen.add(url)
        response = client.get(url)
        assert url.startswith(root)
        assert response.status_code == 200, url
        if "svg" in response.headers["content-type"]:
            assert ElementTree.fromstring(response.text).findall(".//{*}i") == []
        elif "html" in response.headers["content-type"] and not url.endswith("runbooks"):
            assert "<i>" not in response.text
            assert "default-src 'none'" in response.headers["content-security-policy"]
            assert url.endswith("docs") or HOSTILE in text_of(response.text)
            links = {urljoin(url, link).partition("#")[0] for link in links_of(response.text)}
            # One of each kind is enough, since there is a link for each day and for each chart.
            for kind in ("at=", "chart=", "by="):
                many = sorted(link for link in links if kind in link)
                links -= set(many if "window=" in url or kind in url else many[:-1])
            waiting += links
    assert len({url for url in seen if "window=" in url and "chart=" not in url}) == 5
    assert all(any(kind in url for url in seen) for kind in ("at=", "chart=", "runbooks"))
    assert root + "docs" in seen
    lost = client.get(root + "no/such/page")
    assert {urljoin(str(lost.url), link).partition("#")[0] for link in links_of(lost.text)} <= seen


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("model=<i>", "no series has model <i>."),
        ("model=sound&lead=x", "a lead is a number of days; got 'x'."),
        ("model=sound&window=7d", "a window is one of 30d, 90d, 365d, all, alert; got 7d."),
        ("model=sound&model=x", "the key model is given more than once"),
    ],
)
def test_a_wrong_address_names_the_cause(sqlite_database, query, problem):
    response = site(sqlite_database, sound(days=5)).get(f"/series?{query}")
    assert response.status_code == 404
    assert problem in text_of(response.text)


def test_a_mistyped_key_is_named_by_the_fleet_and_the_api(sqlite_database):
    client = site(sqlite_database, sound(days=5))
    assert "This page has no key modle" in text_of(client.get("/?modle=sound").text)
    for address in ("fleet", "series", "timeline"):
        reply = client.get(f"/api/{address}?modle=other")
        assert (reply.status_code, "'modle' is not a key" in reply.json()["detail"]) == (422, True)
    assert client.get("/api/flet").json() == {"detail": "Not Found"}


def test_the_empty_backfilling_and_failing_states_say_what_is_happening(sqlite_database):
    client = site(sqlite_database)

    def shown():
        return text_of(client.get("/").text)

    assert "No forecasts yet The service was started with --offline" in shown()
    client.service.offline = False
    change(client, backfill=(3, 40))
    assert "Loading history: 3 of 40 parts" in shown()
    change(client, backfill=None, feeds=(feed("a", "<b>refused</b>"), feed("b", "timed out")))
    assert re.search("No feed can be reached.*flare-monitor demo --port 0", shown())
    assert "a <b>refused</b> failing" in shown()
    change(client, feeds=(feed("fresh"), feed("old", age=9)))
    assert "1 of 2 feeds failing or stale: old" in shown()
    assert "old stale flares 9 days ago never fresh OK" in shown()
    assert [
        (f["name"], f["stale"], f["last_attempt"]) for f in client.get("/api/feeds").json()
    ] == [
        ("fresh", False, "2021-02-04T12:00:00Z"),
        ("old", True, "2021-02-04T12:00:00Z"),
    ]


def test_pages_outlast_the_database(sqlite_database, monkeypatch):
    def away():
        raise StoreError("database postgresql://someone@inner-host: gone")

    client = site(sqlite_database, broken())
    monkeypatch.setattr(sqlite_database, "read", away)
    for noticed in (False, True):
        fleet, series = client.get("/").text, client.get("/series?model=broken").text
        assert ("The database is away" in fleet) == noticed
        assert "do not use as issued (drifting)" in answers_of(fleet).values()
        assert "The charts through time need the database" in series
        assert series.count("<figure") == 6
        assert "inner-host" not in fleet + series
        assert client.get("/api/timeline?model=broken").status_code == 503
        (row,) = client.get("/api/fleet").json()
        assert (row["database_away"], row["confirmed_at"]) == (noticed, "2021-02-04T12:00:00Z")
        client.service.refresh()


@pytest.mark.parametrize("ailment", ["stuck", "out of date"])
def test_a_stuck_or_late_forecast_is_to_be_checked(sqlite_database, ailment):
    said = [0.19, 0.21] * 180 + [0.2] * 40
    common = pairs_frame(said, [1, 0, 0, 0, 0] * 80)
    client = site(
        sqlite_database, sound("m", event="C1+"), common if ailment == "stuck" else common[:360]
    )
    assert [row["standing"] for row in client.get("/api/fleet").json()] == [ailment, "ok"]
    answer = "check (stuck)" if ailment == "stuck" else "check (late)"
    assert list(answers_of(client.get("/").text).values()) == ["trusted", answer]
