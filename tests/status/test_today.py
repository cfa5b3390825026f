"""Which forecasts and flares Today shows."""

from dataclasses import replace
from datetime import timedelta

import pytest

from monitor.records.batches import Trust
from monitor.settings import Settings
from monitor.status.fleet import fleet_at
from monitor.today import words
from monitor.today.issued import read_issued
from monitor.today.outlooks import Today
from tests.building import (
    at,
    configure,
    flare,
    forecast,
    forecasts,
    given,
    listing,
    pairs_frame,
    snapshot_of,
    store,
)


def today_at(database, now, read_at=None, **settings):
    snapshot = snapshot_of(database)
    with database.read() as connection:
        issued = read_issued(connection, snapshot, read_at or now)
    return Today(issued, {}, fleet_at(snapshot, Settings(**settings), now).entries, now)


def shown(today):
    """Each row of each day: its day, model, probability and small print, less its issue time."""
    return [
        (
            board.lead,
            row.first.key.model,
            row.first.forecast.probability,
            remarks(row, board, today),
        )
        for board in (*today.days, *today.others)
        for row in board.rows
    ]


def remarks(row, board, today):
    parts = words.remarks(row.first, board, today).split(", ")
    return ", ".join(part for part in parts if not part.startswith("issued"))


def missing(today):
    return sorted((status.view.key.model, status.view.key.lead) for status in today.missing)


def bulletin(day, model="m"):
    """Three days' forecasts, issued at 22:00 on the evening before `day`."""
    return [forecast(day + n, (day + 1) / 10, ahead=2 + 24 * n, model=model) for n in range(3)]


def test_each_day_shows_the_newest_bulletin_and_the_clock_applies_later(database):
    store(database, forecasts(*bulletin(0), *bulletin(1), *bulletin(2)))
    evening = today_at(database, at(1, 23))
    assert len(evening.lines) == 8
    assert shown(evening) == [
        (1, "m", 0.2, ""),
        (2, "m", 0.3, ""),
        (3, "m", 0.3, ""),
        (4, "m", 0.3, ""),
    ]
    assert [line.forecast.probability for line in evening.current.values()] == [0.2] * 3
    midnight = today_at(database, at(2), read_at=at(1, 23))
    assert shown(midnight) == [(lead, "m", 0.3, "") for lead in (1, 2, 3)]
    assert missing(midnight) == []


def test_a_model_that_has_not_issued_is_named_and_its_older_forecast_stands(sqlite_database):
    store(sqlite_database, forecasts(*bulletin(0)))
    today = today_at(sqlite_database, at(1, 9))
    assert shown(today) == [
        (1, "m", 0.1, "day 2, nothing newer yet"),
        (2, "m", 0.1, "day 3, nothing newer yet"),
    ]
    assert [len(day.missing) for day in today.days] == [0, 0, 1]
    assert missing(today) == [("m", 1), ("m", 2), ("m", 3)]
    assert today.current == {}
    assert missing(today_at(sqlite_database, at(1, 9), models={"m": {"retired": True}})) == []


def test_a_model_that_skipped_today_is_still_missing_once_it_issues_for_tomorrow(sqlite_database):
    store(sqlite_database, forecasts(forecast(0, 0.1), forecast(2, 0.9)))
    today = today_at(sqlite_database, at(1, 23))
    assert [status.key.model for status in today.days[0].missing] == ["m"]
    assert shown(today) == [(2, "m", 0.9, "")]
    assert today.current == {}


def test_a_model_is_never_shown_as_both_issued_and_not(sqlite_database):
    events = [forecast(0, event=event, model=m) for event in ("M", "M1+", "X") for m in "ab"]
    store(sqlite_database, forecasts(*events, forecast(1, event="M", model="a")))
    [day] = today_at(sqlite_database, at(1, 9)).days
    assert [row.first.key.model for row in day.rows] == ["a"]
    assert [status.key.model for status in day.missing] == ["b"]


def test_a_forecast_is_shown_only_from_the_time_that_it_is_stamped(sqlite_database):
    stamped = forecast(0, 0.9, ahead=-20), forecast(0, 0.8, ahead=-20, model="new")
    store(sqlite_database, forecasts(forecast(0, 0.2), *stamped), now=at(0, 9))
    morning = today_at(sqlite_database, at(0, 9))
    assert (shown(morning), missing(morning)) == ([(1, "m", 0.2, "")], [])
    assert [row[2] for row in shown(today_at(sqlite_database, at(0, 20)))] == [0.9, 0.8]


def test_regions_come_likeliest_first_by_their_m_forecasts(sqlite_database):
    said = {(1, "C1+"): 0.9, (1, "M1+"): 0.1, (2, "C1+"): 0.5, (2, "M1+"): 0.3, (3, "C1+"): 0.6}
    regions = (forecast(0, p, region=region, event=event) for (region, event), p in said.items())
    store(sqlite_database, forecasts(*regions, forecast(1, 0.8, region=1, ahead=20)))
    boards = today_at(sqlite_database, at(0, 9)).regions
    assert [(board.lead, board.region) for board in boards] == [(1, 2), (1, 1), (1, 3), (2, 1)]
    assert [line and line.forecast.probability for line in boards[2].rows[0].lines] == [0.6, None]


def test_a_regular_series_is_awaited_for_longer_than_a_stray_one(sqlite_database):
    regular = [forecast(day) for day in range(20)]
    store(sqlite_database, forecasts(*regular, forecast(19, model="stray")))
    store(sqlite_database, listing(at(0), at(25)))
    assert missing(today_at(sqlite_database, at(24))) == [("m", 1), ("stray", 1)]
    assert missing(today_at(sqlite_database, at(40))) == [("m", 1)]
    assert missing(today_at(sqlite_database, at(200))) == []


def test_a_series_of_whole_pairs_is_missed_only_beside_forecasts(database):
    store(database, given(pairs_frame([0.1, 0.2], [0, 1], first=at(0).date(), model="pairs")))
    assert shown(today_at(database, at(1, 9))) == [(1, "pairs", 0.2, "")]
    assert today_at(database, at(2, 9)).days == []
    store(database, forecasts(forecast(2)))
    assert missing(today_at(database, at(2, 9))) == [("pairs", 1)]


@pytest.mark.parametrize(
    ("hour", "said", "remark"),
    [(5, 0.0, ""), (13, 0.12, "from Fri 12:00"), (25, 0.18, "from Fri 18:00")],
)
def test_of_overlapping_windows_the_last_to_open_is_shown(sqlite_database, hour, said, remark):
    store(
        sqlite_database, forecasts(*(forecast(0, h / 100, hour=h, ahead=h) for h in (0, 6, 12, 18)))
    )
    today = today_at(sqlite_database, at(0, hour))
    assert shown(today) == [(1, "m", said, remark)]
    assert missing(today) == []


def test_a_late_update_is_shown_as_late_and_a_misdated_one_is_not_shown(database):
    store(database, forecasts(forecast(0, 0.2)), now=at(0))
    store(database, forecasts(forecast(0, 0.9, ahead=-9), trust=Trust.ARRIVAL), now=at(0, 9))
    store(database, forecasts(forecast(400, 0.5)), now=at(0, 9))
    today = today_at(database, at(0, 10))
    assert shown(today) == [(1, "m", 0.9, "late, not scored")]
    assert sorted(line.forecast.late for line in today.lines) == [False, True]


def test_a_long_window_is_todays_until_it_closes(sqlite_database):
    store(sqlite_database, forecasts(forecast(0, event="M1+/240h", hour=12)))
    assert shown(today_at(sqlite_database, at(10, 11))) == [(1, "m", 0.3, "from Fri 1 Mar 12:00")]
    assert today_at(sqlite_database, at(10, 12)).lines == []


def test_a_days_consensus_stands_over_the_forecasts_that_it_took(database):
    said = {"a": 0.1, "b": 0.2, "consensus": 0.9}
    past = (forecast(day, p, model=name) for day in range(41) for name, p in said.items())
    store(
        database, forecasts(*past, forecast(40, 0.6, model="a", ahead=-8)), listing(at(0), at(40))
    )
    today = today_at(database, at(40, 9))
    outlook = today.days[0].outlooks[1]
    assert outlook.status.key.model == "consensus (derived)"  # a user's model has taken its name
    mean = sum(line.forecast.probability * line.weight for line in outlook.lines)
    assert outlook.blend.probability == pytest.approx(mean, abs=1e-6)
    assert [row for row in shown(today) if row[1] != "flare-history"] == [
        (1, "a", 0.1, ""),
        (1, "a", 0.6, "late, not scored"),
        (1, "b", 0.2, ""),
        (1, "consensus", 0.9, ""),
    ]
    newest = {line.key.model: line.forecast for line in today.next_24h.outlooks[1].lines}
    assert (newest["a"].probability, newest["a"].late) == (0.6, True)
    assert words.left_out(today) == ""
    assert words.left_out(today_at(database, at(40, 13))).startswith(
        "No bar for a, b and consensus:"
    )


def sentence(database, now):
    return today_at(database, now).issued.flares.sentence(now.date())


def provisional(batch):
    [listed] = batch.listings
    coverage = listed.coverage.model_copy(update={"complete": False})
    return replace(batch, listings=(replace(listed, coverage=coverage),))


def test_no_data_is_not_no_flare(database):
    unknown = "Today's flares are not known: no list covers the day so far."
    store(database, listing(at(-1), at(0), flare(-1, 23)))
    assert sentence(database, at(0, 12)) == unknown
    store(database, listing(at(0), at(0, 6), source="donki", least="M"))
    assert sentence(database, at(0, 12)) == "No M1+ flare today up to 06:00."
    store(database, provisional(listing(at(0, 6), at(0, 9), source="donki", least="M")))
    assert sentence(database, at(0, 12)) == (
        "No M1+ flare is listed today up to 09:00 (provisional after 06:00)."
    )
    assert sentence(database, at(1, 12)) == unknown


def test_a_later_source_speaks_only_where_the_first_stops(sqlite_database):
    first = listing(at(0), at(0, 6), flare(0, 1, "M2"))
    unsettled = provisional(listing(at(0, 6), at(0, 9), flare(0, 7, "M5")))
    others = (flare(0, 1, "M2.1"), flare(0, 3, "M1"), flare(0, 7.05, "M5.1"), flare(0, 11, "X9.3"))
    store(
        sqlite_database, first, unsettled, listing(at(0), at(0, 12), *others, source="goes_flares")
    )
    assert sentence(sqlite_database, at(0, 13)) == (
        "Flares so far today: X9.3 at 11:00, M5.0 at 07:00 and M2.0 at 01:00 "
        "(C1+ listed up to 12:00)."
    )
    configure(sqlite_database, flare_sources=["goes_flares"])
    assert "M2.1 at 01:00 and M1.0 at 03:00" in sentence(sqlite_database, at(0, 13))


def test_a_flare_is_todays_by_the_time_that_scoring_uses(sqlite_database):
    peak = at(0) + timedelta(minutes=5)
    store(sqlite_database, listing(at(-1), at(0, 6), flare(-1, 23.9, peak=peak)))
    assert sentence(sqlite_database, at(0, 6)).startswith("No C1+ flare")
    configure(sqlite_database, flare_time="peak")
    assert sentence(sqlite_database, at(0, 6)).startswith("Flares so far today: M2.0 at 00:05")
