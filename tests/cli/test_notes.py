"""Acknowledging an alert and recording a repair, from the command line."""

import json
from datetime import date, datetime, time, timedelta

import polars as pl
import pytest

from monitor.records.days import Days, utc_now
from monitor.records.series import Selection
from monitor.service.handling import acknowledge, record_mending
from monitor.settings import Settings
from monitor.status.notes import current_notes
from monitor.status.reading import read_histories, take_snapshot
from tests.building import (
    configure,
    given,
    models_at,
    pairs_frame,
    recount_differences,
    simulated_pairs,
    snapshot_of,
    store,
    whole_state,
)
from tests.processes import cli

FIRST = date(2020, 1, 1)
REPAIR = FIRST + timedelta(300)
FAULTY = simulated_pairs(0, 303, slice(200, 300))


@pytest.fixture
def run(sqlite_database, sqlite_url):
    store(sqlite_database, given(pl.concat([FAULTY, simulated_pairs(0, 303, event="C1+")])))
    return lambda *words, **keywords: cli(*words, "--db", sqlite_url, **keywords)


def views(database):
    return {view.key.event: view for view in snapshot_of(database).series}


def test_an_acknowledgement_goes_on_the_alerting_series_alone_and_changes_no_verdict(
    run, sqlite_database
):
    before, last = whole_state(sqlite_database), snapshot_of(sqlite_database)
    for _ in range(2):
        said = run("acknowledge", "--model", "m", "--note", "Input is late", "--author", "Desk")
    today = utc_now().date()
    assert said.stdout == (
        f"note 1, on m M1+ (day 1). Acknowledged by Desk on {today}: Input is late\n"
    )
    assert whole_state(sqlite_database) == before
    with sqlite_database.read() as connection:
        ailing, sound = take_snapshot(connection, 0.99, last).series
    (note,) = ailing.notes
    assert note.acknowledges(ailing.since)
    assert sound.notes == ()


def test_a_note_stays_with_its_episode_through_a_rebuild_and_passes_to_no_later_one(
    run, sqlite_database
):
    run("acknowledge", "--model", "m", "--note", "Seen")
    store(sqlite_database, given(simulated_pairs(0, 900, slice(800, 900))[303:]))
    configure(sqlite_database, sensitivity="low")
    view = views(sqlite_database)["M1+"]
    (note,) = view.notes
    spells = [episode for episode in view.episodes if episode.alert == "unreliable"]
    assert [note.acknowledges(each.start, each.end) for each in spells] == [True, False]


def test_a_past_episode_is_named_by_one_of_its_days(run, sqlite_database):
    store(sqlite_database, given(simulated_pairs(0, 600)[303:]))
    words = ("acknowledge", "--model", "m", "--note", "An outage")
    assert "for a past one, give its day" in run(*words, expect=1).stderr
    assert "had an alert on 2020-03-01" in run(*words, "--on", "2020-03-01", expect=1).stderr
    run(*words, "--on", "2020-10-01")
    with sqlite_database.read() as connection:
        _, history = read_histories(connection)
    assert [note.day for note in history.notes] == [date(2020, 10, 1)]
    assert history.view(0.99).notes == history.notes
    assert history.view(0.99, Days(last=date(2020, 9, 1))).notes == ()


def test_a_mended_date_does_what_since_does_and_can_be_taken_back(database, database_url):
    store(database, given(FAULTY))
    before = whole_state(database)
    configure(database, models={"m": {"since": REPAIR}})
    with_since = whole_state(database)
    configure(database)
    assert with_since != before

    cli("mended", "--model", "m", "--on", REPAIR, "--note", "Retrained", "--db", database_url)
    assert whole_state(database) == with_since
    assert recount_differences(database) == []
    (view,) = snapshot_of(database).series
    assert (view.unreliable, view.mended) == (False, REPAIR)
    assert [*map(str, view.notes)] == [f"Mended on {REPAIR}: Retrained"]
    (row,) = json.loads(cli("notes", "--format", "json", "--db", database_url).stdout)
    assert (row["kind"], row["day"], row["text"]) == ("mended", str(REPAIR), "Retrained")

    cli("notes", "--withdraw", row["id"], "--db", database_url)
    assert whole_state(database) == before
    again = cli("mended", "--model", "m", "--on", REPAIR, "--db", database_url)
    assert again.stdout.startswith(f"note {row['id'] + 1},")  # no number is used twice


def test_mended_dates_add_to_since_and_outlast_a_change_of_settings(run, sqlite_database):
    run("mended", "--model", "m", "--on", REPAIR)
    configure(sqlite_database, models={"m": {"since": date(2020, 2, 1)}})
    assert views(sqlite_database)["M1+"].rules.mended == (date(2020, 2, 1), REPAIR)
    assert recount_differences(sqlite_database) == []


def test_a_mistake_is_named_and_stores_nothing(run):
    later = utc_now().date() + timedelta(2)
    for words, cause in (
        (("mended", "--model", "m", "--on", later), "is in the future"),
        (("mended", "--model", "m", "--on", "2019-12-31"), "which begins on 2020-01-01"),
        (("mended", "--model", "M", "--on", REPAIR), "no model 'M'"),
        (("acknowledge", "--model", "other", "--note", "Seen"), "no series matches"),
        (("acknowledge", "--model", "m", "--event", "C1+", "--note", "Seen"), "has an alert now"),
        (("acknowledge", "--model", "m", "--note", " "), "needs a note"),
        (("acknowledge", "--model", "m", "--note", "a" * 2001), "at most 2,000 characters"),
        (("acknowledge", "--model", "m", "--note", "a\x1b[2J"), "no control characters"),
        (("notes", "--withdraw", 7), "there is no note 7"),
    ):
        assert cause in run(*words, expect=1).stderr
    assert run("notes", "--format", "json").stdout == "[]\n"


def on_day(number):
    return datetime.combine(FIRST + timedelta(number), time(12))


def seen(database, number):
    with database.write() as connection:
        written = {"text": "Seen", "author": "", "now": on_day(number)}
        return acknowledge(connection, Settings(), Selection(["m"]), None, **written)


def mend(database, day, now):
    with database.write() as connection:
        record_mending(connection, "m", on_day(day).date(), text="", author="", now=on_day(now))


def noted(database):
    return {event for event, view in views(database).items() if current_notes(view)}


def test_an_earlier_mended_date_is_refused_until_the_later_one_is_withdrawn(run, sqlite_database):
    run("mended", "--model", "m", "--on", REPAIR)
    earlier = ("mended", "--model", "m", "--on", "2020-06-01")
    refusal = run(*earlier, expect=1).stderr
    assert f"a later day, {REPAIR}" in refusal
    assert "notes --withdraw 1`" in refusal
    run("notes", "--withdraw", 1)
    run(*earlier)
    assert views(sqlite_database)["M1+"].mended == date(2020, 6, 1)


def test_a_fix_made_today_is_dated_tomorrow(sqlite_database):
    store(sqlite_database, given(FAULTY[:299]))
    mend(sqlite_database, 300, now=299)
    store(sqlite_database, given(FAULTY[299:]))
    view = views(sqlite_database)["M1+"]
    assert (view.unreliable, view.windows["all"].counts.total_pairs) == (False, 3)
    assert recount_differences(sqlite_database) == []


@pytest.mark.parametrize("day", [97, 110])
def test_a_mending_leaves_a_series_that_has_stopped_overdue(sqlite_database, day):
    both = [simulated_pairs(0, 100), simulated_pairs(0, 110, event="C1+")]
    store(sqlite_database, given(pl.concat(both)))
    mend(sqlite_database, day, now=110)
    entries = models_at(sqlite_database, on_day(110))["m"].entries
    assert [each.view.key.event for each in entries if each.stopped] == ["M1+"]


def test_one_note_covers_a_stale_model_until_a_forecast_arrives(sqlite_database):
    both = [simulated_pairs(0, 100), simulated_pairs(0, 100, event="C1+")]
    store(sqlite_database, given(pl.concat(both)))
    note = seen(sqlite_database, 110)
    assert (note.id, note.subject, note.event, note.lead) == (1, "2 series of m", None, 1)
    assert noted(sqlite_database) == {"C1+", "M1+"}
    store(sqlite_database, given(simulated_pairs(0, 109)[100:]))
    assert noted(sqlite_database) == {"C1+"}


def test_a_note_on_a_stale_model_is_not_on_a_drift_that_is_found_later(sqlite_database):
    store(sqlite_database, given(FAULTY[:200]))
    note = seen(sqlite_database, 280)
    store(sqlite_database, given(FAULTY[200:280]))
    view = views(sqlite_database)["M1+"]
    assert view.since < note.day
    assert not note.acknowledges(view.since)
    assert current_notes(view) == []


def test_a_note_on_a_stuck_series_shows_for_that_run_alone(sqlite_database):
    frozen = pairs_frame([0.2] * 40 + [0.3] + [0.2] * 30, [day % 5 == 0 for day in range(71)])
    store(sqlite_database, given(frozen[:25]))
    assert [each.fault for each in seen(sqlite_database, 25).alerts] == ["stuck"]
    store(sqlite_database, given(frozen[25:40]))
    assert noted(sqlite_database) == {"M1+"}
    store(sqlite_database, given(frozen[40:]))
    assert noted(sqlite_database) == set()


def test_a_series_gives_its_notes_as_the_list_of_notes_does(sqlite_database, sqlite_url):
    store(sqlite_database, given(simulated_pairs(0, 200, slice(200))))
    cli("acknowledge", "--model", "m", "--note", "Seen", "--on", "2020-07-01", "--db", sqlite_url)
    notes, (row, *_) = (
        json.loads(cli(command, "--format", "json", "--db", sqlite_url).stdout)
        for command in ("notes", "status")
    )
    assert row["notes"] == notes
    assert notes[0]["alerts"][0]["fault"] == "unreliable"
