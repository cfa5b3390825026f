"""The user's three ways in: a folder, a URL and a push."""

import json
from datetime import date, datetime

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from structlog.testing import capture_logs

from monitor.records.days import as_utc
from monitor.records.limits import MAX_REQUEST_BYTES
from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.sources.feeds import folder
from monitor.store.database import Database
from monitor.web.push import push_router
from tests import building
from tests.service.looking import HEADER, Watched, feed_status, observed, pairs, poll, row, scores
from tests.service.stand_ins import DAY, HOUR, NOON
from tests.sources import provider_samples as samples

TOKEN = {"Authorization": "Bearer s3cr3t"}


@pytest.fixture
def watched(sqlite_database, providers, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "REST_SECONDS", 0)
    return Watched(sqlite_database, providers, tmp_path / "in")


def test_a_folder_brings_history_but_cannot_rewrite_it(watched, providers):
    assert watched.drop("ours.csv", HEADER + row(10, 0.1) + row(13, 0.2)) is None
    watched.drop("ours.csv", HEADER + row(10, 0.99) + row(13, 0.3))
    watched.drop("again.csv", HEADER + row(10, 0.98).replace("T10:", "T11:"))
    assert scores(watched.database) == {10: 0.1, 13: 0.3}

    providers.now += 2 * DAY
    watched.restart()
    assert scores(watched.database) == {10: 0.1, 13: 0.3}
    assert not providers.requests


def test_a_file_is_read_only_once_it_rests(watched, monkeypatch):
    watched.drop("ours.csv", HEADER + row(10, 0.35)[:-2])
    watched.drop("ours.csv.part", HEADER + row(11, 0.3))
    watched.drop(".ours.csv", HEADER + row(11, 0.3))
    assert scores(watched.database) == {}

    monkeypatch.setattr(folder, "REST_SECONDS", 3600)
    watched.drop("ours.csv", HEADER + row(10, 0.35))
    assert scores(watched.database) == {}

    monkeypatch.setattr(folder, "REST_SECONDS", 0)
    monkeypatch.setattr(folder, "MID_LINE_REST_SECONDS", 0)
    watched.drop("no-last-newline.csv", HEADER + row(9, 0.5).strip())
    assert scores(watched.database) == {9: 0.5, 10: 0.35}


def test_a_file_that_changes_while_it_is_read_waits(watched, monkeypatch):
    def read_paths(paths, options, real=folder.read_paths):
        reading = real(paths, options)
        paths[0].write_text(HEADER + row(10, 0.35))
        monkeypatch.setattr(folder, "read_paths", real)
        return reading

    monkeypatch.setattr(folder, "read_paths", read_paths)
    watched.drop("ours.csv", HEADER + row(10, 0.3))
    watched.look()
    assert scores(watched.database) == {10: 0.35}


def test_a_bad_file_is_named_until_it_is_mended_and_costs_no_other(watched):
    (watched.path / "good.xml").write_bytes(samples.ISES)
    error = watched.drop("bad.csv", HEADER + row(10, 0.1) + row(11, "often"))
    assert error.startswith("bad.csv: line 3")
    assert watched.look() == error
    assert feed_status(watched.service, "folder").failures == 1
    assert (set(watched.service.state.snapshot.models), scores(watched.database)) == ({"ours"}, {})
    assert watched.drop("bad.csv", HEADER + row(10, 0.1)) is None
    assert scores(watched.database) == {10: 0.1}


def test_a_missing_folder_is_said(watched):
    watched.path.rmdir()
    assert "No such file or directory" in watched.look()


def test_a_file_outlasts_a_locked_database(providers, sqlite_url, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "REST_SECONDS", 0)
    with Database(f"{sqlite_url}?timeout=0") as database:
        watched = Watched(database, providers, tmp_path / "in")
        watched.look()
        with database.write():
            watched.drop("ours.csv", HEADER + row(10, 0.1))
        assert watched.service.state.cycle_failures == 1
        watched.look()
        assert scores(database) == {10: 0.1}


@pytest.mark.parametrize("content", ["start,class\n2025-03-10T05:00,X9\n", samples.DSD])
def test_a_folder_cannot_supply_the_observations(watched, content):
    assert "only by `flare-monitor import`" in watched.drop("flares.txt", content)
    seen = observed(watched.database)
    assert (len(seen.flares), len(seen.coverage), len(seen.daily_counts)) == (0, 0, 0)


def test_pairs_may_add_to_history_and_never_change_it(watched):
    watched.drop("forecasts.csv", HEADER + row(8, 0.1))
    watched.drop("ours.csv", "date,probability,outcome\n2025-03-09,0.2,0\n")
    rewritten = (f"2025-03-{day:02},0.9,1\n" for day in (8, 9, 10, 12))
    with capture_logs() as logs:
        watched.drop("ours.csv", "date,probability,outcome\n" + "".join(rewritten))
    assert scores(watched.database) == {8: 0.1, 9: 0.2, 10: 0.9}
    assert sorted(line["rows"] for line in logs if line["event"] == "skipped") == [1, 2]


def test_a_public_model_takes_no_forecasts_from_users(watched, providers):
    poll(watched.database, providers, "swpc_daypre")
    assert "another name" in watched.drop("ours.csv", HEADER + row(10, 0.1, model="swpc"))


def test_a_url_is_judged_by_when_a_change_was_fetched(database, providers):
    for hours, first, second in ((0, 0.1, 0.2), (12.5, 0.9, 0.3), (14, 0.9, 0.9)):
        providers.now = NOON + hours * HOUR
        providers.faults["/ours.csv"] = (HEADER + row(10, first) + row(13, second)).encode()
        polled = poll(database, providers, "none", urls={"ours": f"{providers.url}/ours.csv"})
        assert polled["url:ours"].error is None
    assert scores(database) == {10: 0.1, 13: 0.3}


@pytest.mark.parametrize(
    "fault",
    [
        401,
        lambda request: f"{HEADER}ours,{request.path},2025-03-01,2025-03-02,0.1\n".encode(),
        lambda request: request.reply(b"", 302, {"Location": f"bad://:x{request.path}"}),
        lambda request: request.wfile.write(f"{request.path}\r\n\r\n".encode()) and None,
        b"<html>Sign in</html>",
    ],
)
def test_a_urls_secrets_reach_no_log_and_no_error(sqlite_database, providers, fault, caplog):
    providers.faults["/ours.csv"] = fault
    url = providers.url.replace("//", "//me:s3cr3t-word@") + "/s3cr3t-path/ours.csv?k=s3cr3t-key"
    settings = providers.settings([], urls={"ours": url})
    service = Service(sqlite_database, settings, offline=False, clock=providers.clock)
    with capture_logs() as logs:
        service.cycle()
    assert "k=s3cr3t-key" in providers.requests[0]
    assert feed_status(service, "url:ours").error
    assert "s3cr3t" not in f"{logs} {caplog.text} {service.state} {settings!r}"


def client_of(database, providers, token="s3cr3t"):
    app = FastAPI()
    service = Service(database, Settings(api_token=token), offline=True, clock=providers.clock)
    app.include_router(push_router(service))
    return TestClient(app)


def push(client, body, headers=TOKEN):
    return client.post("/api/forecasts", content=body, headers=headers)


def receipt(client, body):
    reply = push(client, body)
    assert reply.status_code == 200, reply.text
    return {fate: count for fate, count in reply.json().items() if count}


def test_a_push_is_idempotent_and_judged_by_its_arrival(database, providers):
    client = client_of(database, providers)
    body = HEADER + row(12, 0.1) + row(13, 0.2) + row(14, "")
    skipped = {"skipped": {"empty probability": 1}}
    assert receipt(client, body) == {"new": 2, "late": 1} | skipped
    assert receipt(client, body) == {"unchanged": 2} | skipped
    assert receipt(client, HEADER + row(13, 0.3)) == {"corrected": 1}
    providers.now += DAY
    assert receipt(client, HEADER + row(13, 0.3)) == {"unchanged": 1}
    assert receipt(client, HEADER + row(13, 0.9)) == {"new": 1, "late": 1}
    assert scores(database) == {13: 0.3}


def test_every_body_in_the_api_docs_is_taken(sqlite_database, providers):
    client = client_of(sqlite_database, providers)
    operation = client.get("/openapi.json").json()["paths"]["/api/forecasts"]["post"]
    bodies = operation["requestBody"]["content"]
    one = bodies["application/json"]["example"]
    providers.now = as_utc(datetime.fromisoformat(one["issued_at"]))
    assert operation["security"] == [{"HTTPBearer": []}]
    assert receipt(client, json.dumps(one, indent=2)) == {"new": 1}
    assert receipt(client, json.dumps([one, one | {"event": "X"}])) == {"new": 1, "unchanged": 1}
    assert receipt(client, bodies["text/csv"]["example"]) == {"unchanged": 1}
    assert receipt(client, samples.ISES)["new"] == 2


@pytest.mark.parametrize(
    ("token", "headers", "status"),
    [
        (None, TOKEN, 403),
        (None, {}, 403),
        (" ", {}, 401),
        ("s3cr3t", {}, 401),
        ("s3cr3t", {"Authorization": "Bearer s3cr3"}, 401),
        ("s3cr3t", {"Authorization": "Basic s3cr3t"}, 401),
        ("s3cr3t", {"Authorization": "Bearer sécret".encode()}, 401),
    ],
)
def test_nothing_is_written_without_the_token(sqlite_database, providers, token, headers, status):
    reply = push(client_of(sqlite_database, providers, token), HEADER + row(13, 0.2), headers)
    assert reply.status_code == status
    assert not building.snapshot_of(sqlite_database).models


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "empty"),
        (HEADER + row(13, 0.2) + row(14, -0.5), "line 3"),
        ('{"model": "ours", "probability": 0.2}', "valid_from"),
        ('[{"model": "ours",', "not valid JSON"),
        (samples.ISES[:200], "cut short"),
        ("date,probability,outcome\n2025-03-09,0.2,0\n", "only forecasts"),
        ("start,class\n2025-03-10T05:00,X9\n", "only forecasts"),
        (b"\xff\xfe\x00", "UTF-8"),
    ],
)
def test_a_bad_body_is_refused_whole_with_its_cause(sqlite_database, providers, body, cause):
    reply = push(client_of(sqlite_database, providers), body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text
    assert not building.snapshot_of(sqlite_database).models


@pytest.mark.parametrize(
    ("content_type", "encoding", "status", "said"),
    [
        ("text/csv; charset=utf-16-be", "utf-16-be", 200, '"new":1'),
        ("application/x-www-form-urlencoded", "utf-8", 200, '"new":1'),
        ("text/csv; charset=utf-8", "utf-16", 422, "not in the charset"),
        ("text/csv; charset=zip", "utf-8", 422, "not in the charset"),
        ("application/json", "utf-8", 422, "sent as JSON: line 1: not valid JSON"),
        ("application/xml", "utf-8", 422, "XML"),
        ("multipart/form-data; boundary=x", "utf-8", 415, "send the table itself"),
    ],
)
def test_a_body_is_read_by_its_type(
    sqlite_database, providers, content_type, encoding, status, said
):
    body, headers = (HEADER + row(13, 0.2)).encode(encoding), TOKEN | {"Content-Type": content_type}
    reply = push(client_of(sqlite_database, providers), body, headers)
    assert (reply.status_code, said in reply.text) == (status, True), reply.text


@pytest.mark.parametrize("stated", [True, False])
def test_a_body_past_the_limit_is_refused(sqlite_database, providers, stated):
    body = b" " * (MAX_REQUEST_BYTES + 1)
    reply = push(client_of(sqlite_database, providers), body if stated else iter([body]))
    assert reply.status_code == 413


def test_a_push_that_cannot_be_stored_says_to_try_again(sqlite_url, providers):
    with Database(f"{sqlite_url}?timeout=0") as database:
        client = client_of(database, providers)
        with database.write():
            refused = push(client, HEADER + row(13, 0.2))
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "30")
        assert receipt(client, HEADER + row(13, 0.2)) == {"new": 1}
        assert (scores(database), pairs(database)["date"][0]) == ({13: 0.2}, date(2025, 3, 13))
