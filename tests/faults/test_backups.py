"""A backup is whole, in either kind of database, or it leaves nothing behind."""

import os
import resource
import signal
import sqlite3
from functools import partial

import pytest
from sqlalchemy import Engine, event

from monitor.store.database import Database
from tests.building import at, flare, forecast, forecasts, given, listing, simulated_pairs, store
from tests.forking import forked
from tests.notifications.monitoring import DRIFTING, Monitor, faulty
from tests.notifications.receiving import webhook
from tests.processes import cli


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (65_536, 65_536))


def stop_in_mid_copy(folder, stop):
    def watch():
        if any(path.is_file() for path in folder.rglob("*")):
            os.kill(os.getpid(), stop)

    def on_connect(connection, _):
        sqlite3.Connection.set_progress_handler(connection, watch, 100)

    event.listen(Engine, "connect", on_connect)


@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_unfinished_backup_never_has_the_final_name(sqlite_database, sqlite_url, tmp_path, stop):
    store(sqlite_database, given(simulated_pairs(0, 2000)))
    (folder := tmp_path / "backups").mkdir()
    backup = ("backup", folder / "copy.db", "--db", sqlite_url)
    setup = partial(stop_in_mid_copy, folder, stop) if stop else fill_the_disk
    with forked(*backup, setup=setup) as process:
        assert process.wait() not in (0, None)
    assert not (folder / "copy.db").exists()
    if stop in (None, signal.SIGINT):
        assert list(folder.iterdir()) == []
    cli(*backup)
    assert "ok: 1 series" in cli("check", "--db", f"sqlite:///{folder}/copy.db").stdout


def test_a_backup_into_a_missing_folder_names_it(sqlite_database, sqlite_url, tmp_path):
    said = cli("backup", tmp_path / "none/copy.db", "--db", sqlite_url, expect=1).stderr
    assert f"there is no folder {tmp_path / 'none'}" in said


def test_a_database_moves_to_postgres_and_back_whole(sqlite_database, postgres_url, tmp_path):
    def exports(url):
        listed = (("export", "pairs"), ("export", "timeline"), ("notes",))
        return [cli(*words, "--db", url).stdout for words in listed]

    first, back = sqlite_database.name, f"sqlite:///{tmp_path}/back.db"
    with webhook() as hook:
        monitor = Monitor(sqlite_database, hook)
        monitor.load(faulty())
        store(
            sqlite_database, forecasts(forecast(0, model="f")), listing(at(0), at(1), flare(0, 3))
        )
        assert monitor.start() == [DRIFTING]
        hook.down = True
        monitor.load(faulty(model="n", event="C1+"))
        monitor.after()
        monitor.stop()
        for day in ("2023-04-01", "2023-04-02"):
            cli("mended", "--model", "m", "--on", day, "--db", first)
        cli("notes", "--withdraw", 2, "--db", first)

        cli("backup", postgres_url, "--db", first)
        assert "is not empty" in cli("backup", postgres_url, "--db", first, expect=1).stderr
        cli("backup", back, "--db", postgres_url)
        hook.down, before = False, exports(first)
        for url in (postgres_url, back):
            assert exports(url) == before
            with Database(url) as database:
                monitor = Monitor(database, hook)
                assert monitor.start() == ["n C1+ (day 1) is drifting"]
                monitor.stop()
                store(
                    database, forecasts(forecast(1, model="f")), listing(at(1), at(2), flare(1, 3))
                )
            cli("mended", "--model", "f", "--on", "2024-03-02", "--db", url)
            assert '"id": 3' in cli("notes", "--format", "json", "--db", url).stdout
            assert cli("check", "--db", url).stdout.startswith("ok")
