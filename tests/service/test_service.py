"""The real scheduler, real processes and a real PostgreSQL, against the stand-ins."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta

import apscheduler.schedulers.base
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from monitor.records.days import utc_now
from monitor.service import polling, runtime, schedule
from monitor.status.standing import Standing
from monitor.store.database import Database
from monitor.web.app import create_app
from tests import building
from tests.forking import HTTP, forked, forked_service
from tests.processes import Postgres, cli, wait_for
from tests.service.looking import assert_true_to_the_sun, feed_status, pairs, service_for, started
from tests.service.stand_ins import DAY, HOUR, NOON

DAYPRE, DSD = "swpc_daypre", "swpc_dsd"
PATIENCE = 20  # seconds; each wait that a signal must cut short would last a minute or more


@pytest.fixture(autouse=True)
def _refresh_often(monkeypatch):
    monkeypatch.setattr(runtime, "REFRESH_SECONDS", 0.3)


def metric(text, name, **labels):
    samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
    found = (s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
    return next(found, None)


def test_the_scheduler_brings_each_days_pair_to_the_metrics(sqlite_database, providers):
    service = service_for(sqlite_database, providers, DAYPRE, DSD, interval_seconds=0.5)
    client = TestClient(create_app(service))
    series = {"model": "swpc", "event": "M", "lead": "1", "scope": "disk", "window": "all"}
    with started(service):
        wait_for(lambda: service.state.cycle_ended_at)
        for day in (1, 2, 3):
            providers.now = NOON + day * DAY
            wait_for(
                lambda n=day: metric(client.get("/metrics").text, "flare_pairs", **series) == n
            )
        providers.faults["indices"] = 500
        wait_for(lambda: metric(client.get("/metrics").text, "flare_feed_up", feed=DSD) == 0)
        assert metric(client.get("/metrics").text, "flare_feed_up", feed=DAYPRE) == 1
    assert not building.recount_differences(sqlite_database)


@pytest.mark.parametrize("jump", [timedelta(days=-400), timedelta(days=20_000)])
def test_the_schedule_survives_a_jump_of_the_wall_clock(monkeypatch, jump, caplog):
    class Jumped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + jump

    def tick():
        ticks.append(None)
        threading.Event().wait(0.15)  # longer than its interval

    ticks, tasks = [], schedule.Schedule()
    tasks.add(tick, 0.05)
    tasks.start()
    wait_for(lambda: ticks)
    monkeypatch.setattr(apscheduler.schedulers.base, "datetime", Jumped)
    monkeypatch.setattr(schedule, "datetime", Jumped)
    before = len(ticks)
    wait_for(lambda: len(ticks) > before + 5)
    assert tasks.stop(PATIENCE)
    assert not caplog.records


def test_a_task_that_is_woken_while_it_runs_runs_once_more_and_never_overlaps(caplog):
    def task():
        events.append("begun")
        go_on.wait(PATIENCE)
        events.append("ended")

    def marker():
        marked.append(None)

    events, marked, go_on, tasks = [], [], threading.Event(), schedule.Schedule()
    tasks.add(task, None)
    tasks.add(marker, None)
    tasks.start()
    for count in range(1, 5):
        tasks.wake(task)
        tasks.wake(marker)  # once this has run, the scheduler has dealt with both
        wait_for(lambda count=count: events and len(marked) == count)
    assert events == ["begun"]
    go_on.set()
    wait_for(lambda: len(events) >= 4)
    assert tasks.stop(PATIENCE)
    assert events == ["begun", "ended"] * 2
    assert not caplog.records


def test_stopping_does_not_wait_for_a_task_that_hangs():
    def task():
        begun.set()
        go_on.wait(PATIENCE)

    begun, go_on, tasks = threading.Event(), threading.Event(), schedule.Schedule()
    tasks.add(task, 0.01)
    tasks.start()
    assert begun.wait(PATIENCE)
    assert not tasks.stop(0.05)
    begun.clear()
    go_on.set()
    assert tasks.stop(PATIENCE)
    assert not begun.is_set()


def test_an_unexpected_error_is_counted_and_survived(sqlite_database, providers, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(polling, "note_attempt", lambda *_: 1 / 0)
        with started(
            service_for(sqlite_database, providers, DAYPRE, interval_seconds=0.3)
        ) as service:
            wait_for(lambda: service.state.cycle_failures)
            assert not building.snapshot_of(sqlite_database).models  # one cycle, one transaction
            patch.undo()
            wait_for(lambda: service.state.snapshot.models)


def test_one_replica_polls_and_the_other_takes_over(postgres_url, providers):
    with Database(postgres_url) as one, Database(postgres_url) as other:
        first, second = (service_for(database, providers, DSD) for database in (one, other))
        with started(first), started(second):
            wait_for(lambda: feed_status(second, DSD))
            second.cycle()
            assert second.state.cycle_ended_at is None  # or it would hide a failing leader
            assert (first.state.leader, second.state.leader) == (True, False)
            assert len(providers.asked("/swpc/")) == 1
            providers.now += HOUR
            first.stop()
            wait_for(lambda: feed_status(second, DSD).last_success == providers.now)


def test_it_recovers_by_itself_when_postgres_comes_back(providers):
    with Postgres() as server, Database(server.url()) as database:
        with started(service_for(database, providers, DAYPRE, DSD)) as service:
            wait_for(lambda: service.state.cycle_ended_at)
            snapshot = service.state.snapshot
            server.stop()
            wait_for(lambda: service.state.database_error)
            assert service.state.snapshot is snapshot
            providers.now += 3 * DAY
            server.start()
            wait_for(lambda: len(pairs(database, event="M", lead=1, region=0)) == 3)
        assert not building.recount_differences(database)


def test_a_first_run_reaches_verdicts_and_ends_cleanly_in_mid_backfill(
    providers, sqlite_url, tmp_path
):
    providers.now = utc_now()
    oldest = f"{providers.now - 160 * DAY:%Y/%m}"
    providers.faults[f"/{oldest}/"] = providers.hang
    config = providers.config_file(tmp_path)
    config.write_text(config.read_text().replace("  backfill_days: 0\n", ""))
    with forked_service("run", "--db", sqlite_url, "--config", config) as process:
        wait_for(lambda: providers.asked(f"/{oldest}/"), 300)
        text = HTTP.get(f"{process.url}/metrics").text
        assert 2 * 730 < metric(text, "flare_backfill_pieces") < 2 * 730 + 120
        process.terminate()
        assert process.wait(PATIENCE) == 0
        assert "Traceback" not in process.log()
    with Database(sqlite_url) as database:
        views = building.snapshot_of(database).series
        assert_true_to_the_sun(pairs(database))
    judged = {view.key.model for view in views if view.state is not Standing.TOO_LITTLE_DATA}
    models = {"swpc", "SIDC_Operator", "AMOS_v1", "MagPy-HMI-LOS"}
    # Flare history needs a month more, which may or may not have come before the stop.
    assert judged - {"flare-history"} == {*models, "consensus"}


def test_with_no_network_it_starts_and_says_so_once(providers, sqlite_url, tmp_path):
    config = providers.config_file(tmp_path, interval_seconds=0.5, backfill_days=730)
    providers.close()
    with forked_service("run", "--db", sqlite_url, "--config", config) as process:

        def failures():
            text = HTTP.get(f"{process.url}/metrics").text
            return metric(text, "flare_feed_failures_total", feed=DSD) or 0

        wait_for(lambda: failures() >= 3)
        (complaint,) = (line for line in process.log().splitlines() if "level=info" not in line)
    assert f"cannot reach {providers.url.removeprefix('http://')}" in complaint
    assert "make demo" in complaint


def test_offline_it_watches_the_folder_and_ends_cleanly_while_waiting_for_a_lock(
    providers, database, database_url, tmp_path, monkeypatch
):
    (tmp_path / "in").mkdir()
    config = providers.config_file(tmp_path, folder=str(tmp_path / "in"))
    monkeypatch.setenv("FLARE_MONITOR_API_TOKEN", "s3cr3t")
    now = str(utc_now())
    row = {"event": "M1+", "issued_at": now, "valid_from": now, "probability": 0.2}

    def push(model):
        headers = {"Authorization": "Bearer s3cr3t"}
        url, body = f"{process.url}/api/forecasts", row | {"model": model}
        return HTTP.post(url, json=body, headers=headers)

    with forked_service("run", "--offline", "--db", database_url, "--config", config) as process:
        (tmp_path / "in/ours.json").write_text(json.dumps([row | {"model": "dropped"}]))
        wait_for(lambda: 'model="dropped"' in HTTP.get(f"{process.url}/metrics").text)
        assert push("acknowledged").json()["new"] == 1
        with ThreadPoolExecutor() as pool, database.write():
            waiting = pool.submit(push, "waiting")
            with pytest.raises(TimeoutError):
                waiting.result(1)
            process.terminate()
            assert process.wait(PATIENCE) == 0
        assert waiting.exception() or waiting.result().is_server_error
        assert "Traceback" not in process.log()
    assert set(building.snapshot_of(database).models) == {"dropped", "acknowledged"}
    assert not providers.requests


def test_it_ends_cleanly_while_its_start_waits_for_a_lock(
    providers, sqlite_database, sqlite_url, tmp_path
):
    config = providers.config_file(tmp_path)
    config.write_text(config.read_text() + "windows: [7]")  # which it must write to the database
    command = ["run", "--offline", "--db", sqlite_url, "--config", config]
    with closing(sqlite3.connect(tmp_path / "monitor.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with forked(*command, "--port", 0) as process:
            wait_for(lambda: "starting" in process.log())
            assert process.wait(1) is None
            process.terminate()
            assert process.wait(PATIENCE) == 0


def test_poll_and_backfill_say_what_each_feed_gave(providers, sqlite_url, tmp_path):
    providers.now = utc_now()
    providers.faults["edited_events"] = 404
    (tmp_path / "in").mkdir()
    (tmp_path / "in/ours.csv").write_text("date,probability,outcome\n2025-03-09,0.2,0\n")
    only = [DAYPRE, DSD, "swpc_edited_events"]
    config = providers.config_file(tmp_path, only, folder=str(tmp_path / "in"))
    options = ("--db", sqlite_url, "--config", config)

    said = cli("poll", *options, expect=1).stdout
    for line in (
        "swpc_daypre: 9 forecasts; newest record",
        "swpc_edited_events: failed: 127.0.0.1",
        "swpc_dsd: 30 daily counts",
        "folder: 1 pairs",
        "forecasts: 9 new",
    ):
        assert line in said

    providers.faults = {"20240304daypre": 404}
    done = cli("backfill", "--from", "2024-03-01", "--to", "2024-03-10", *options)
    assert "swpc_daypre: 9 pieces read, 1 missing" in done.stdout
    assert "11/11" in done.stderr
    with Database(sqlite_url) as database:
        assert len(pairs(database, model="swpc", event="M", lead=1, region=0)) == 9
