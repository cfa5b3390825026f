"""What the report's summary says, on records made to show one thing each."""

import re
from datetime import date

import numpy as np
import polars as pl

from monitor.records.days import Days
from monitor.records.series import SeriesKey
from monitor.report.episodes import Spell, _by_importance
from monitor.status.standing import Standing
from tests.building import (
    at,
    configure,
    counts,
    flare,
    forecast,
    forecasts,
    given,
    listing,
    pairs_frame,
    simulated_pairs,
    store,
)
from tests.processes import cli
from tests.web.reports import part, report, rows, words, written
from tests.web.site import HOSTILE, broken, sound


def test_trust_from_earlier_days_is_marked_in_a_period_with_no_flare():
    quiet = pairs_frame([0.01] * 60, [0] * 60, first=date(2021, 2, 4), model="sound")
    page = report(sound(), quiet, days=Days(date(2021, 3, 1), date(2021, 3, 31)))
    assert rows(page, "scorecard")[-1][1:4] == ["trusted on earlier days", "0/31", "no flare"]
    assert "The period had no flare to test 1 of them." in words(page, "brief")


def test_only_a_calendar_month_stands_beside_twelve():
    def beside(first, last):
        return words(report(sound(), days=Days(first, last)), "changes")

    march = beside(date(2020, 3, 1), date(2020, 3, 31))
    assert "February 2020 and the past twelve months, 2019-03-01 to 2020-02-29" in march
    assert "January 2021 and the past twelve" in beside(date(2021, 2, 1), date(2021, 2, 28))
    assert "before, 2020-01-01 to 2020-03-31" in beside(date(2020, 4, 1), date(2020, 6, 30))
    assert "before, 2020-01-31 to 2020-03-01" in beside(date(2020, 3, 2), date(2020, 4, 1))


def test_a_users_own_consensus_is_a_model():
    page = report(sound("consensus", 60), sound(days=60))
    assert "2 series of 2 models" in page
    assert "†" not in page


def test_a_break_is_a_change_beyond_chance_and_a_steady_model_is_none():
    pairs = (
        simulated_pairs(1, 600, slice(400, None), model="breaks"),
        simulated_pairs(1, 600, model="steady"),
        simulated_pairs(1, 300, model="gone"),
        simulated_pairs(1, 5, model="new", first=date(2021, 6, 1)),
    )
    page = report(*pairs, days=Days(first=date(2021, 2, 4)))
    changes = words(page, "changes")
    assert "the period before, 2020-07-19 to 2021-02-03" in changes
    assert 'From "trusted" to "do not use as issued": breaks M1+ (day 1).' in changes
    assert "Scored now, but not before: new M1+ (day 1)." in changes
    assert "Scored before, but not now: gone M1+ (day 1)." in changes
    assert "For 1 series, the change in skill is within chance." in changes
    old, new = re.search(r"fell beyond chance: breaks .*? from (\S+) to (\S+)\. ", changes).groups()
    by_model = {row[0]: row for row in rows(page, "scorecard")}
    assert (by_model["breaks"][3], by_model["breaks"][5]) == (f"▼ {new}", old)
    assert "▼" not in by_model["steady"][3]
    leads = "steady ranks first of the 2 that share windows, and 1 is behind beyond chance"
    assert leads in words(page, "brief")
    assert "outcomes in common: new M1+ (day 1)." in words(page, "ranking")


def test_a_leader_that_is_on_alert_is_said_to_be():
    worse = broken("worse").with_columns(probability=pl.lit(0.99))
    assert "broken (on alert) ranks first of the 2" in words(report(broken(), worse), "brief")


def test_each_flare_comes_from_the_first_source_that_covers_its_day(
    sqlite_database, sqlite_url, tmp_path
):
    said = [
        *(forecast(day, 0.1 + day / 10, model="a") for day in range(4)),
        *(forecast(day, 0.01 + day / 100, model="a", event="X1+") for day in range(4)),
        *(forecast(day, 0.6 + day / 10, model="noon", hour=12) for day in range(2)),
        forecast(1, 0.33, model="spots", region=3600),
        forecast(1, 0.44, model="spots", region=3601),
    ]
    first = (flare(1, 6, "X2.5", region=3601), flare(1, 18, "M1.2", region=3600), flare(0, 1, "C9"))
    store(
        sqlite_database,
        forecasts(*said),
        listing(at(0), at(2), *first, source="swpc_event_reports"),
        counts({1: (0, 9, 9), 2: (7, 3, 0)}),
        listing(at(0), at(4), flare(0, 3, "M7"), flare(2, 3, "M8"), flare(3, 9, "M9")),
    )
    models = ("--model", "a", "--model", "noon", "--model", "spots")
    page = written(tmp_path, "--db", sqlite_url, "--summary", *models)
    assert rows(page, "flares") == [
        ["When", "Flare", "Event", "a", "noon", "spots, regions"],
        ["2024-03-02 06:00", "X2.5", "X1+", "2", "", ""],
        ["", "M1+", "", "60", "44"],
        ["2024-03-02 18:00", "M1.2", "M1+", "20", "70", "33"],
        ["2024-03-03", "3 M", "M1+", "30", "", ""],
        ["2024-03-04 09:00", "M9", "M1+", "40", "", ""],
    ]
    assert "The largest flare was X2.5, on 2024-03-02." in words(page, "brief")


def test_a_flare_belongs_to_the_day_on_which_it_is_scored(sqlite_database, sqlite_url, tmp_path):
    configure(sqlite_database, flare_time="peak")
    said = forecasts(forecast(0, 0.1), forecast(1, 0.2))
    store(sqlite_database, said, listing(at(-1), at(3), flare(0, 23, peak=at(1, 1))))
    page = written(tmp_path, "--db", sqlite_url, "--from", "2024-03-02", "--model", "m")
    assert rows(page, "flares")[1:] == [["2024-03-02 01:00", "M2", "M1+", "20"]]
    assert "at their peak times" in words(page, "flares")


def test_a_long_period_keeps_its_largest_flares_and_counts_the_rest_by_class():
    large = np.arange(200) < 3
    page = report(pairs_frame([0.9] * 200, [1] * 200), pairs_frame([0.1] * 200, large, event="X1+"))
    shown = [row[1] for row in rows(page, "flares")[1:]]
    assert shown == ["X1+"] * 3 + ["M1+"] * (len(shown) - 3)
    left_out = f"Left out: {200 - len(shown)} M days. With no sizes to go by, some may be larger"
    assert left_out in words(page, "flares")


def test_a_flare_that_either_of_two_windows_may_have_held_has_a_range():
    noon = pairs_frame([0.8, 0.2, 0.6, 0.1], [1, 1, 1, 0], model="noon")
    midnight = pairs_frame([0.5] * 4, [1, 1, 1, 0], model="midnight")
    page = report(noon.with_columns(pl.col("opens") + 720), midnight)
    # The first day's morning is in no window of noon's. The third's evening surely had a flare.
    assert [row[-1] for row in rows(page, "flares")[1:]] == ["", "20\N{EN DASH}80", "60"]


def test_alerts_come_with_their_notes_as_text(sqlite_database, sqlite_url, tmp_path):
    store(sqlite_database, given(pl.concat([broken(), broken(event="C1+")])))
    about = ("--model", "broken", "--db", sqlite_url)
    cli("acknowledge", *about, "--event", "M1+", "--on", "2020-08-01", "--note", HOSTILE)
    cli("mended", *about, "--on", "2020-12-01", "--note", "new magnetograms")

    def summary(first, last):
        return written(tmp_path, *about, "--summary", "--from", first, "--to", last)

    before = summary("2020-08-01", "2020-08-31")
    assert words(before, "alerts").count(HOSTILE) == 1
    assert words(before, "alerts").count("and not cleared") == 2
    assert "<i>" not in before
    assert "magnetograms" not in before
    after = words(summary("2020-11-15", "2020-12-05"), "alerts")
    assert after.count("until 2020-12-01") == 2
    assert after.count("broken: Mended on 2020-12-01: new magnetograms") == 1
    assert HOSTILE in after


def test_a_stuck_model_is_among_the_alerts():
    day = pl.int_range(pl.len())
    frozen = sound().with_columns(
        probability=pl.when(day < 370).then("probability").otherwise(0.205)
    )
    assert "check (stuck) sound M1+ (day 1) since 2021-01-05" in words(report(frozen), "alerts")


def test_series_with_no_room_are_counted_with_their_alerts():
    many = [sound(days=3).with_columns(lead=pl.lit(lead, pl.Int64)) for lead in range(1, 33)]
    page = report(*many, broken().with_columns(lead=pl.lit(33, pl.Int64)))
    left_out = "Left out: 3 series of M1+ (day 31), M1+ (day 32) and M1+ (day 33), with 1 on alert."
    assert left_out in words(page, "scorecard")
    assert "broken M1+ (day 33)" in part(page, "brief")


def test_one_busy_region_is_no_rise_beyond_chance_but_a_busy_month_is():
    def changes(flare_days):
        outcomes = [0] * 366 + [int(day in flare_days) for day in range(31)]
        january = Days(date(2021, 1, 1), date(2021, 1, 31))
        return words(report(pairs_frame([0.1] * 397, outcomes), days=january), "changes")

    assert "beyond chance" not in changes(range(4, 11))
    assert "the past twelve months, beyond chance" in changes(range(0, 28, 4))


def test_days_with_no_record_are_owned_beside_the_largest_flare():
    assert "The record of flares lacks 2 days." in words(
        report(sound()[[0, 1, *range(4, 60)]]), "brief"
    )


def test_early_warnings_that_passed_do_not_crowd_out_an_alert_that_ended():
    def spell(standing, month):
        key = SeriesKey("m", "M1+", 1, "disk")
        return Spell(key, standing, date(2024, month, 1), date(2024, month, 9), "", ())

    alert, shift = spell(Standing.UNRELIABLE, 1), spell(Standing.SHIFTED, 2)
    assert _by_importance([shift, alert]) == [alert, shift]
