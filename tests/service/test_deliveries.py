"""The watched folder and polled URLs deliver each record once, whatever restarts come between."""

import random
import shutil

import pytest

from monitor.engine.withdrawal import withdraw_model
from monitor.records.days import Days
from monitor.records.errors import InputError
from monitor.settings import load_settings
from monitor.sources.feeds import folder, remote_feeds
from monitor.sources.tables import read_table
from monitor.store.database import Database
from tests import building
from tests.service.looking import HEADER, Watched, feed_status, pairs, poll, row, scores
from tests.service.stand_ins import DAY, HOUR, MINUTE, NOON

PAIRS = "date,outcome,probability\n"


class Polled:
    """A URL, with the methods of `Watched`."""

    def __init__(self, database, providers, **options):
        self.database, self.providers, self.options = database, providers, options

    def drop(self, name, text):
        self.providers.faults["/ours.csv"] = text.encode()
        return self.look()

    def look(self):
        urls = {"ours": f"{self.providers.url}/ours.csv"}
        polled = poll(self.database, self.providers, "none", urls=urls, **self.options)
        return polled["url:ours"].error

    def restart(self):
        return self.look()


@pytest.fixture(autouse=True)
def _no_rest(monkeypatch):
    monkeypatch.setattr(folder, "REST_SECONDS", 0)
    monkeypatch.setattr(folder, "MID_LINE_REST_SECONDS", 0)


@pytest.fixture
def watched(sqlite_database, providers, tmp_path):
    return Watched(sqlite_database, providers, tmp_path / "in")


@pytest.fixture(params=["folder", "url"])
def source(request, sqlite_database, providers):
    if request.param == "folder":
        return request.getfixturevalue("watched")
    return Polled(sqlite_database, providers)


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are parsed."""
    names = []

    def read_paths(paths, options, real=folder.read_paths):
        names.append(paths[0].name)
        return real(paths, options)

    monkeypatch.setattr(folder, "read_paths", read_paths)
    return names


def correct(database, day, probability):
    batch = read_table((HEADER + row(day, probability)).encode(), "correction.csv")
    building.store(database, batch, now=NOON)


def withdraw(database, day):
    with database.write() as connection:
        withdraw_model(connection, "ours", Days(*[NOON.replace(day=day).date()] * 2))


def test_what_was_read_undoes_no_correction_and_no_withdrawal(source):
    first = HEADER + row(10, 0.1) + row(13, 0.05)
    source.drop("ours.csv", first)
    correct(source.database, 13, 0.5)
    withdraw(source.database, 10)
    assert source.restart() is None
    assert scores(source.database) == {13: 0.5}

    source.drop("ours.csv", first + row(14, 0.2))
    source.drop("last-week.csv", first + row(15, 0.3))
    assert scores(source.database) == {13: 0.5, 14: 0.2, 15: 0.3}


def test_a_value_may_change_and_change_back(source):
    for probability in (0.1, 0.2, 0.1):
        source.drop("ours.csv", HEADER + row(13, probability))
        assert scores(source.database) == {13: probability}


def test_withdrawn_pairs_stay_withdrawn(source):
    source.drop("ours.csv", PAIRS + "2025-03-09,0,0.2\n2025-03-10,1,0.4\n")
    withdraw(source.database, 9)
    source.restart()
    assert scores(source.database) == {10: 0.4}


def test_a_pair_that_came_before_its_day_ended_is_taken_afterwards(sqlite_database, providers):
    url = Polled(sqlite_database, providers)
    url.drop("ours.csv", PAIRS + "2025-03-12,1,0.4\n")
    assert pairs(sqlite_database).is_empty()
    providers.now += DAY
    url.look()
    assert scores(sqlite_database) == {12: 0.4}


def test_a_restart_reads_only_new_files_even_if_the_old_were_moved(
    database, providers, tmp_path, reads
):
    watched = Watched(database, providers, tmp_path / "in")
    watched.drop("a.csv", HEADER + row(13, 0.05))
    watched.drop("b.csv", HEADER + row(13, 0.2))
    correct(database, 13, 0.5)
    shutil.copytree(watched.path, tmp_path / "new/done", copy_function=shutil.copy)
    watched.path = tmp_path / "new"
    (watched.path / "c.csv").write_text(HEADER + row(14, 0.1))
    watched.restart()
    watched.restart()
    assert reads == ["a.csv", "b.csv", "c.csv"]
    assert scores(database) == {13: 0.5, 14: 0.1}


def test_a_bad_file_is_still_named_after_a_restart(watched):
    error = watched.drop("bad.csv", HEADER + row(11, "often"))
    assert watched.restart() == error is not None


@pytest.mark.parametrize(
    ("whole", "cut", "expected"),
    [
        (HEADER + row(9, 0.1) + row(10, 0.35), 4, {9: 0.1, 10: 0.35}),
        (PAIRS + "2025-03-09,0,0.1\n2025-03-10,1,0.35\n", 4, {9: 0.1, 10: 0.35}),
        ("date,outcome,probability,model\n2025-03-10,1,0.35,ours\n", 3, {10: 0.35}),
    ],
    ids=["a forecast", "a pair", "a model's name"],
)
def test_a_table_caught_half_written_does_not_stay_scored(source, providers, whole, cut, expected):
    source.drop("ours.csv", whole[:-cut])
    providers.now += 15 * MINUTE
    source.restart()
    source.drop("ours.csv", whole + whole.splitlines()[-1].replace("-10", "-11") + "\n")
    assert scores(source.database) == expected | {11: 0.35}
    assert building.unscored(source.database) == {}
    assert set(building.snapshot_of(source.database).models) == {"ours"}
    assert not building.recount_differences(source.database)


def test_a_table_with_no_last_newline_is_taken_and_cannot_be_finished_later(source, providers):
    source.drop("ours.csv", HEADER + row(10, 0.1).strip())
    assert scores(source.database) == {10: 0.1}
    providers.now += 2 * DAY
    source.drop("ours.csv", HEADER + row(10, 0.19).strip())
    assert scores(source.database) == {10: 0.1}


def test_a_url_that_stayed_the_same_for_hours_was_whole(sqlite_database, providers):
    url = Polled(sqlite_database, providers)
    for hours, probability in ((0, 0.1), (2, 0.1), (3, 0.19)):
        providers.now = NOON + hours * HOUR
        url.drop("ours.csv", HEADER + row(10, probability).strip())
    assert scores(sqlite_database) == {10: 0.1}


@pytest.mark.parametrize("seed", [0, 2])
def test_restarts_never_change_what_is_stored(providers, tmp_path, seed):
    """Files grow, change and move, and an operator corrects and withdraws, in a drawn order."""
    rng, files, expected, delivered = random.Random(seed), {}, {}, {}
    with Database(f"sqlite:///{tmp_path}/monitor.db") as database:
        building.configure(database)
        watched = Watched(database, providers, tmp_path / "in")
        for step in range(1, 17):
            day, value = rng.randrange(13, 17), step / 100
            action = rng.choice(["write", "write", "write", "touch", "correct", "withdraw"])
            if action == "write" or not expected:
                name = rng.choice(["a.csv", "b.csv"])
                files.setdefault(name, {})[day] = expected[day] = delivered[day] = value
                watched.drop(name, HEADER + "".join(row(*each) for each in files[name].items()))
            elif action == "touch":
                (watched.path / rng.choice(sorted(files))).touch()
            elif action == "correct":
                correct(database, day, value)
                expected[day] = value
            else:
                withdraw(database, day)
                expected.pop(day, None)
            assert (watched.restart() if rng.random() < 0.5 else watched.look()) is None
        watched.restart()
        assert scores(database) == expected != delivered


def test_files_from_before_the_feed_was_remembered_undo_no_correction(watched):
    """As after an upgrade from 0.1.0, which had stored both files' values before the correction."""
    for value in (0.05, 0.1, 0.5):
        correct(watched.database, 13, value)
    watched.drop("first.csv", HEADER + row(13, 0.05) + row(14, 0.2))
    watched.drop("second.csv", HEADER + row(13, 0.1))
    assert scores(watched.database) == {13: 0.5, 14: 0.2}
    watched.drop("second.csv", HEADER + row(13, 0.3))
    assert scores(watched.database) == {13: 0.3, 14: 0.2}


def test_a_pair_that_comes_on_its_own_day_is_stored_at_midnight(source, providers):
    providers.now = NOON.replace(hour=23, minute=50)
    source.drop("ours.csv", f"{PAIRS}{NOON.date()},1,0.4\n")
    assert pairs(source.database).is_empty()
    providers.now += 10 * MINUTE
    source.look()
    assert pairs(source.database)["date", "probability"].rows() == [(NOON.date(), 0.4)]


DAY_FIRST = "date;probability;outcome\n09/03/2025;1;0\n10/03/2025;0,5;1\n"
OPTIONS = {"unit": "percent", "date_order": "dmy"}


def test_each_url_takes_its_own_options(sqlite_database, providers):
    assert "in the feed's options" in Polled(sqlite_database, providers).drop("", DAY_FIRST)
    assert Polled(sqlite_database, providers, url_options={"ours": OPTIONS}).look() is None
    assert scores(sqlite_database) == {9: 0.01, 10: 0.005}


def test_options_for_a_url_that_is_not_there_are_refused(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "feeds:\n  urls: {ours: 'http://127.0.0.1/'}\n  url_options: {our: {unit: percent}}"
    )
    with pytest.raises(InputError, match=r"url_options: a URL's name is one of ours; got 'our'"):
        remote_feeds(load_settings(tmp_path / "s.yaml").feeds)


def test_a_folder_takes_options_and_reads_its_files_again_when_they_change(watched):
    assert "in the feed's options" in watched.drop("ours.csv", DAY_FIRST)
    assert watched.restart(folder_options=OPTIONS) is None
    assert scores(watched.database) == {9: 0.01, 10: 0.005}
    withdraw(watched.database, 9)
    watched.restart(folder_options=OPTIONS | {"unit": "fraction"})
    assert scores(watched.database)[9] == 1


@pytest.mark.parametrize("feed", ["folder", "url:ours"])
def test_a_feed_of_old_records_is_stale(sqlite_database, providers, tmp_path, feed):
    providers.faults["/ours.csv"] = (HEADER + row(10, 0.1)).encode()
    urls = {"ours": f"{providers.url}/ours.csv"}
    watched = Watched(sqlite_database, providers, tmp_path / "in", urls=urls)
    watched.service.cycle()
    watched.drop("ours.csv", HEADER + row(10, 0.1))
    status = feed_status(watched.service, feed)
    assert (status.error, status.is_stale(NOON)) == (None, False)
    assert status.is_stale(NOON + 3 * 365 * DAY)
    assert status.is_stale(NOON + 3 * DAY)  # it was issued on the 9th
