"""What a forecast is scored against, and when it is not scored at all."""

from datetime import date, timedelta

import pytest

from monitor.records.series import SeriesKey
from tests.building import (
    at,
    configure,
    counts,
    flare,
    forecast,
    forecasts,
    listing,
    scored,
    snapshot_of,
    store,
    unscored,
)

MINUTE = timedelta(minutes=1)


@pytest.fixture
def db(sqlite_database):
    return sqlite_database


def test_series_are_never_pooled(db):
    variants = [{}, {"model": "n"}, {"event": "M"}, {"ahead": 26}, {"region": 4479}]
    store(db, forecasts(*(forecast(0, **variant) for variant in variants)), listing(at(0), at(1)))
    assert {view.key: view.windows["all"].figures.pairs for view in snapshot_of(db).series} == {
        SeriesKey("m", "M1+", 1, "disk"): 1,
        SeriesKey("n", "M1+", 1, "disk"): 1,
        SeriesKey("m", "M", 1, "disk"): 1,
        SeriesKey("m", "M1+", 2, "disk"): 1,
        SeriesKey("m", "M1+", 1, "region"): 1,
    }


def test_a_window_is_pending_until_covered_to_the_minute(db):
    store(db, forecasts(forecast(0)), listing(at(0), at(1) - MINUTE, flare(0, 3)))
    assert (scored(db), unscored(db)) == ([], {"pending": 1})
    store(db, listing(at(1) - MINUTE, at(1)))
    assert (scored(db, "outcome"), unscored(db)) == ([(0, 1)], {})


def test_a_hole_in_the_coverage_leaves_its_window_pending(db):
    days = forecasts(forecast(0), forecast(1), forecast(2))
    store(db, days, listing(at(0), at(1, 5)), listing(at(1, 6), at(3)))
    assert scored(db, "outcome") == [(0, 0), (2, 0)]


def test_a_list_of_large_flares_does_not_decide_small_ones(db):
    both = forecasts(forecast(0, event="C1+"), forecast(0, event="M1+"))
    store(db, both, listing(at(0), at(1), least="M"))
    assert (scored(db, "event"), unscored(db)) == ([(0, "M1+")], {"pending": 1})


def test_a_source_without_regions_does_not_decide_a_region(db):
    store(db, forecasts(forecast(0, region=4479)), listing(at(0), at(1), regions=False))
    store(db, counts({0: (0, 0, 0)}))
    assert unscored(db) == {"pending": 1}


def test_a_list_without_times_of_day_decides_only_whole_days(db):
    windows = [{}, {"model": "noon", "hour": 12}, {"model": "half", "event": "M1+/12h"}]
    store(db, forecasts(*(forecast(0, **each) for each in windows)))
    store(db, listing(at(0), at(2), flare(0, 0), gives_times=False))
    assert (scored(db, "outcome"), unscored(db)) == ([(0, 1)], {"pending": 2})
    store(db, listing(at(0), at(2), flare(0, 0)))
    assert unscored(db) == {}


def test_two_sources_never_share_a_window(db):
    halves = listing(at(0), at(0, 12)), listing(at(0, 12), at(1), source="donki")
    store(db, forecasts(forecast(0)), *halves)
    assert unscored(db) == {"pending": 1}


def test_the_first_source_that_covers_decides(db):
    store(db, forecasts(forecast(0)), listing(at(0), at(1), flare(0, 3), source="goes_flares"))
    assert scored(db, "outcome") == [(0, 1)]
    store(db, counts({0: (4, 0, 0)}))
    assert scored(db, "outcome") == [(0, 0)]
    configure(db, flare_sources=["goes_flares", "swpc_dsd"])
    assert scored(db, "outcome") == [(0, 1)]


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"event": "M"}, 0),
        ({"event": "M1+"}, 1),
        ({"event": "C"}, 0),
        ({"event": "C1+"}, 1),
        ({"event": "M/48h"}, 1),
        ({"event": "M/72h"}, None),  # its third day's count is missing
        ({"event": "M5+"}, None),
        ({"event": "B1+"}, None),
        ({"event": "M1+/12h"}, None),
        ({"hour": 12}, None),
    ],
)
def test_daily_counts_decide_only_whole_days_of_whole_classes(db, fields, outcome):
    days = counts({0: (0, 0, 1), 1: (0, 2, 0), 2: (None, None, None)})
    store(db, forecasts(forecast(0, **fields)), days)
    assert scored(db, "outcome") == ([] if outcome is None else [(0, outcome)])


@pytest.mark.parametrize(
    ("event", "size", "outcome"),
    [("M", "M9.9", 1), ("M", "X1", 0), ("M1+", "X1", 1), ("M5+", "M4.9", 0), ("M5+", "M5", 1)],
)
def test_class_boundaries(db, event, size, outcome):
    store(db, forecasts(forecast(0, event=event)), listing(at(0), at(1), flare(0, 1, size)))
    assert scored(db, "outcome") == [(0, outcome)]


def test_a_flare_at_midnight_belongs_to_the_window_that_opens(db):
    store(db, forecasts(forecast(0), forecast(1)), listing(at(0), at(2), flare(1, 0)))
    assert scored(db, "outcome") == [(0, 0), (1, 1)]


def test_a_flare_is_placed_by_its_start_or_by_setting_its_peak(db):
    crossing = flare(0, 23.9, peak=at(1, 0.1))
    store(db, forecasts(forecast(0), forecast(1)), listing(at(0), at(2), crossing))
    assert scored(db, "outcome") == [(0, 1), (1, 0)]
    configure(db, flare_time="peak")
    assert scored(db, "outcome") == [(0, 0), (1, 1)]


def test_a_region_is_scored_against_its_own_flares(db):
    regions = forecasts(forecast(0, region=4479), forecast(0, region=14480))
    store(db, regions, listing(at(0), at(1), flare(0, 3, region=14479), flare(0, 4, "C5")))
    assert scored(db, "region", "outcome") == [(0, 4479, 1), (0, 4480, 0)]


def test_a_flare_with_no_region_leaves_every_region_unscored(db):
    regions = forecasts(forecast(0, region=4479), forecast(0, region=4480), forecast(0))
    store(db, regions, listing(at(0), at(1), flare(0, 3, region=4479), flare(0, 4)))
    assert (scored(db, "region", "outcome"), unscored(db)) == ([(0, 0, 1)], {"unlocated": 2})


def test_an_excluded_period_is_counted_and_not_scored(db):
    configure(db, exclude=[{"start": date(2024, 3, 2), "end": date(2024, 3, 2)}])
    store(db, forecasts(forecast(0), forecast(1), forecast(2)), listing(at(0), at(3)))
    assert (scored(db), unscored(db)) == ([(0,), (2,)], {"excluded": 1})


def test_a_newer_listing_withdraws_flares_only_where_it_covers(database):
    store(database, forecasts(forecast(0), forecast(1)))
    store(database, listing(at(0), at(2), flare(0, 3), flare(1, 3), as_of=at(2)))
    summary = store(database, listing(at(1), at(3), as_of=at(3)))
    assert summary.flares["withdrawn"] == 1
    assert scored(database, "outcome") == [(0, 1), (1, 0)]


def test_an_older_listing_fills_only_what_no_newer_one_covers(database):
    store(database, forecasts(forecast(0), forecast(1)), listing(at(1), at(3), as_of=at(3)))
    store(database, listing(at(0), at(2), flare(0, 3), flare(1, 3), as_of=at(2)))
    assert scored(database, "outcome") == [(0, 1), (1, 0)]


def test_an_older_count_does_not_undo_a_newer_one(database):
    store(database, forecasts(forecast(0)), counts({0: (0, 1, 0)}, as_of=at(5)))
    store(database, counts({0: (0, 0, 0)}, as_of=at(1)))
    assert scored(database, "outcome") == [(0, 1)]


def test_a_setting_reads_class_m_as_m_or_above(db):
    store(db, forecasts(forecast(0, event="M", model="swpc")), counts({0: (0, 0, 1)}))
    assert scored(db, "event", "outcome") == [(0, "M", 0)]
    configure(db, models={"swpc": {"cumulative": True}})
    assert scored(db, "event", "outcome") == [(0, "M1+", 1)]


@pytest.mark.parametrize("hours", [1, 24, 25, 48, 720])
def test_a_flare_in_a_windows_last_minutes_scores_it_again(db, hours):
    window = forecast(0, hour=23.5, event=f"M1+/{hours}h")
    store(db, forecasts(window), listing(at(0), at(40)))
    last = 23.4 + hours
    store(db, listing(at(0, last), at(0, last) + MINUTE, flare(0, last)))
    assert scored(db, "outcome") == [(0, 1)]
