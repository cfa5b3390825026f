"""A database that is away, locked, full or shared, under real processes."""

import os
import resource
import signal
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest
from sqlalchemy import text

from monitor.service import runtime
from monitor.store.database import Database
from tests.building import given, recount_differences, simulated_pairs, store, whole_state
from tests.forking import HTTP, forked, forked_service, metric, samples
from tests.notifications.receiving import webhook
from tests.processes import Postgres, cli, serving, wait_for
from tests.service.stand_ins import DAY

SWPC_M = {"model": "swpc", "event": "M", "lead": "1", "scope": "disk", "window": "all"}


@pytest.fixture
def config(providers, tmp_path):
    return providers.config_file(tmp_path, ["swpc_daypre", "swpc_dsd"], interval_seconds=0.5)


def pairs_served(service):
    return metric(service, "flare_pairs", **SWPC_M)


@contextmanager
def under_way(url, providers, config, start=forked_service):
    """A service that has just scored a day, and its pairs. Each further day brings one more."""
    for _ in range(3):
        cli("poll", "--db", url, "--config", config)
        providers.now += DAY
    with start("run", "--db", url, "--config", config) as service:
        wait_for(lambda: metric(service, "flare_cycle_last_success_timestamp_seconds"))
        assert pairs_served(service)
        yield service, pairs_served(service)


def test_postgres_crashing_in_the_middle_of_a_cycle(providers, config):
    with (
        Postgres() as server,
        Database(server.url()) as database,
        under_way(server.url(), providers, config) as (service, served),
    ):
        # The cycle stores its forecasts, and then waits here with its transaction open.
        blocker = database.engine.connect()
        blocker.execute(text("LOCK TABLE timeline IN SHARE MODE"))
        providers.now += DAY
        waiting = text("SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'relation'")
        wait_for(lambda: blocker.scalar(waiting))
        server.stop()
        blocker.invalidate()

        wait_for(lambda: HTTP.get(f"{service.url}/readyz").status_code == 503)
        old = metric(service, "flare_snapshot_timestamp_seconds")
        assert (metric(service, "flare_database_up"), pairs_served(service)) == (0, served)

        server.start()
        wait_for(lambda: pairs_served(service) == served + 1)
        assert metric(service, "flare_database_up") == 1
        assert metric(service, "flare_snapshot_timestamp_seconds") > old
        assert recount_differences(database) == []
        assert "Traceback" not in service.log()


def test_a_locked_sqlite_file(sqlite_database, sqlite_url, providers, config, tmp_path):
    db, file = ("--db", f"{sqlite_url}?timeout=0.3"), tmp_path / "pairs.csv"
    file.write_text("date,probability,outcome\n2024-03-01,0.1,0\n")
    with under_way(db[1], providers, config) as (service, served):
        with sqlite_database.write():
            providers.now += DAY
            assert "locked" in cli("import", file, *db, expect=1).stderr
            assert "swpc" in cli("status", *db).stdout
            wait_for(lambda: metric(service, "flare_cycle_failures_total"))
            assert pairs_served(service) == served
        wait_for(lambda: pairs_served(service) == served + 1)
    assert recount_differences(sqlite_database) == []


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_sqlite_file_that_cannot_grow(sqlite_url, providers, config):
    with under_way(sqlite_url, providers, config) as (service, served):
        room = resource.prlimit(service.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(service.pid, resource.RLIMIT_FSIZE, (16_384, room[1]))
        providers.now += DAY
        wait_for(lambda: metric(service, "flare_cycle_failures_total") >= 2)
        assert pairs_served(service) == served
        resource.prlimit(service.pid, resource.RLIMIT_FSIZE, room)
        wait_for(lambda: pairs_served(service) == served + 1)
        assert "Traceback" not in service.log()
    cli("check", "--db", sqlite_url)


def test_writers_at_once_on_a_new_database(database_url, sqlite_database, tmp_path):
    pairs = simulated_pairs(0, 1_500, slice(500, 700))
    parts = {"early": pairs[:1_000], "late": pairs[500:], "whole": pairs}
    url = database_url.replace("monitor.db", "new.db")
    with ExitStack() as stack:
        writers = []
        for name, part in parts.items():
            part["model", "date", "probability", "outcome"].write_csv(tmp_path / f"{name}.csv")
            writer = forked("import", tmp_path / f"{name}.csv", "--db", url)
            writers.append(stack.enter_context(writer))
        assert [writer.wait() for writer in writers] == [0, 0, 0]
        new = [writer.log().split("\npairs: ")[1].split()[0] for writer in writers]
    assert sum(int(count.replace(",", "")) for count in new) == len(pairs)
    store(sqlite_database, given(pairs))
    with Database(url) as database:
        assert whole_state(database) == whole_state(sqlite_database)


def test_of_two_replicas_one_polls_and_the_other_takes_over(database_url, providers, config):
    def figures(service):
        return [sample for sample in samples(service) if "window" in sample.labels]

    # The second replica asks at another path, which shows whether it polls.
    other = config.with_name("other.yaml")
    other.write_text(config.read_text().replace(providers.url, f"{providers.url}/second"))
    providers.faults["/second"] = lambda asked: providers.content(
        asked.path.removeprefix("/second")
    )
    with (
        under_way(database_url, providers, config) as (first, served),
        forked_service("run", "--db", database_url, "--config", other) as second,
    ):
        providers.now += DAY
        wait_for(lambda: pairs_served(first) == served + 1)
        wait_for(lambda: figures(second) == figures(first))
        assert [metric(service, "flare_leader") for service in (first, second)] == [1, 0]
        assert not providers.asked("/second")

        first.kill()
        providers.now += DAY
        wait_for(lambda: pairs_served(second) == served + 2)
        assert metric(second, "flare_leader") == 1
        assert providers.asked("/second")
    cli("check", "--db", database_url)


def test_a_clock_that_jumps_and_comes_back(sqlite_url, providers, config, tmp_path):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    offset = tmp_path / "offset"
    offset.write_text("+0")
    faked = {
        "LD_PRELOAD": str(library or pytest.skip("needs libfaketime")),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # with it, every thread that waits for the GIL spins
    }

    def days_off():
        stamp = metric(service, "flare_cycle_last_success_timestamp_seconds")
        return round((stamp - time.time()) / 86_400)

    start = partial(serving, env=os.environ | faked)
    with under_way(sqlite_url, providers, config, start) as (service, served):
        for days in (-400, 0, 400):
            offset.write_text(f"{days:+}d")
            wait_for(lambda days=days: days_off() == days)  # so cycles go on
            assert pairs_served(service) == served
        offset.write_text("+0")
        wait_for(lambda: days_off() == 0)
        providers.now += DAY
        wait_for(lambda: pairs_served(service) == served + 1)
    cli("check", "--db", sqlite_url)


def impatient():
    runtime.FROZEN_SECONDS = runtime.REPROVE_SECONDS = 1
    runtime.REFRESH_SECONDS = runtime.NOTIFY_SECONDS = 0.2


def on_a_full_disk():
    impatient()
    resource.setrlimit(resource.RLIMIT_FSIZE, (65_536, resource.RLIM_INFINITY))


def readiness(service):
    return HTTP.get(f"{service.url}/readyz").status_code, metric(service, "flare_database_up")


def test_a_frozen_postgres_is_noticed():
    with (
        Postgres() as server,
        forked_service("run", "--offline", "--db", server.url(), setup=impatient) as service,
    ):
        leader = int((server.folder / "data/postmaster.pid").read_text().split()[0])
        children = Path(f"/proc/{leader}/task/{leader}/children").read_text().split()
        processes = [leader, *map(int, children)]
        assert readiness(service) == (200, 1)
        try:
            for each in processes:
                os.kill(each, signal.SIGSTOP)
            wait_for(lambda: readiness(service) == (503, 0))
        finally:
            for each in processes:
                os.kill(each, signal.SIGCONT)
        wait_for(lambda: readiness(service) == (200, 1))


def test_a_full_disk_stops_the_heartbeat_of_a_service_with_nothing_to_store(
    sqlite_database, sqlite_url, tmp_path
):
    with webhook() as hook:
        (config := tmp_path / "settings.yaml").write_text(f"heartbeat_url: http://{hook.address}/")
        words = ("run", "--offline", "--db", sqlite_url, "--config", config)
        with forked_service(*words, setup=on_a_full_disk) as service:
            wait_for(lambda: readiness(service) == (503, 1))
            assert hook.beats == 0
            resource.prlimit(service.pid, resource.RLIMIT_FSIZE, [resource.RLIM_INFINITY] * 2)
            wait_for(lambda: hook.beats and readiness(service) == (200, 1))
