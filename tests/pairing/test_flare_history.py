"""The forecast from flare history, on simulated flares."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from monitor.pairing.flare_history import LOOK_BACK, FlareHistory, with_flare_history
from monitor.records.batches import DAILY_COUNTS, FLARES, Observations
from monitor.records.events import Event, class_flux
from monitor.settings.scoring import Scoring
from tests.building import at

RULES = Scoring().rules("")


def sun(days, seed=0, daily=3):
    """Flares whose rate waxes and wanes, and whose sizes follow a power law."""
    rng = np.random.default_rng(seed)
    busy = daily * np.repeat(rng.gamma(1, 1, days // 5 + 1), 5)[:days]
    day = np.repeat(np.arange(days), rng.poisson(busy))
    start = np.datetime64(at(0), "m") + np.sort(day * 1440 + rng.integers(1440, size=len(day)))
    flux = (class_flux("C") / rng.uniform(0.002, 1, len(day))).astype(int)
    rows = pl.DataFrame({"start": start.astype("datetime64[us]"), "flux": flux, "region": 0})
    rows = rows.with_columns(peak=pl.col("start") + timedelta(minutes=10))
    return pl.concat([FLARES.to_frame(), rows], how="diagonal_relaxed")


def observed(flares, *periods, least="C", source="table", counted=()):
    coverage = pl.DataFrame(
        [(source, at(first), at(after), class_flux(least), None, True) for first, after in periods],
        {"source": str, "start": pl.Datetime("us"), "end": pl.Datetime("us")}
        | {"floor": int, "ceiling": int, "complete": bool},
        orient="row",
    )
    letter = pl.col("flux").log10().floor().clip(upper_bound=6)
    counts = (
        pl.DataFrame({"day": [at(day).date() for day in counted]}, {"day": pl.Date})
        .join(flares.with_columns(day=pl.col("start").dt.date()), on="day", how="left")
        .group_by("day")
        .agg(**{name: (letter == 4 + place).sum() for place, name in enumerate("cmx")})
    )
    counts = pl.concat([DAILY_COUNTS.to_frame(), counts], how="diagonal_relaxed")
    return Observations(
        flares.with_columns(source=pl.lit(source)),
        coverage,
        counts.with_columns(source=pl.lit("swpc_dsd")),
    )


def chance(seen, days, event="M1+", lead=1, rules=RULES, **options):
    starts = np.array([at(day) for day in np.atleast_1d(days).tolist()], "datetime64[s]")
    return FlareHistory.of(seen, rules, **options).chance(Event.parse(event), starts, lead)


def with_flare(flares, start, size="X2", minutes=10):
    peak, end = (start + timedelta(minutes=minutes * share) for share in (0.2, 1))
    row = {"start": start, "peak": peak, "end": end, "flux": class_flux(size)}
    return pl.concat([flares, pl.DataFrame(row)], how="diagonal_relaxed")


@pytest.mark.parametrize("lead", [1, 2, 3])
def test_it_uses_what_was_known_three_hours_before_and_a_day_more_for_each_lead(lead):
    flares, cut_off = sun(100), at(81 - lead, -3)
    usual = chance(observed(flares, (0, 100)), 80, lead=lead)
    until_then = observed(flares.filter(pl.col("start") < cut_off), (0, 81 - lead - 1 / 8))
    assert chance(until_then, 80, lead=lead) == usual

    def after(start):
        return chance(observed(with_flare(flares, start), (0, 100)), 80, lead=lead)

    assert after(cut_off - timedelta(minutes=5)) == usual, "it had peaked, but not ended"
    assert after(cut_off - timedelta(minutes=15)) > usual


def test_a_days_counts_are_used_only_once_they_are_published():
    flares, days = sun(100), [80, 80 + 5 / 24, 80 + 6 / 24]  # cut off at 21:00, 02:00 and 03:00
    usual = chance(observed(flares, counted=range(100)), days, "X1+")
    changed = chance(observed(with_flare(flares, at(79, 1)), counted=range(100)), days, "X1+")
    assert np.sign(changed - usual).tolist() == [0, 0, 1]


def test_counts_serve_only_where_there_is_no_list():
    flares, days = sun(200), np.arange(40, 200)
    listed = chance(observed(flares, (0, 200)), days)
    assert np.array_equal(chance(observed(flares, (0, 200), counted=range(200)), days), listed)
    mixed = chance(observed(flares, (100, 200), counted=range(200)), days)
    assert mixed[-90:] == pytest.approx(listed[-90:], rel=0.1)
    assert mixed[:60].mean() == pytest.approx(listed[:60].mean(), rel=0.2)


def test_time_that_nobody_observed_is_not_taken_as_quiet():
    flares = sun(100, daily=8)
    before = flares.filter(pl.col("start") < at(70))
    unseen, quiet = (chance(observed(before, (0, end)), 80) for end in (70, 100))
    assert unseen > 3 * quiet
    outage = Scoring(exclude=[{"start": at(70), "end": at(100)}]).rules("")
    assert chance(observed(before, (0, 100)), 80, rules=outage) == unseen
    assert chance(observed(flares, (0, 100)), 80, until=at(70)) == unseen


def test_it_needs_most_of_a_month_and_stops_when_the_record_does():
    found = chance(observed(sun(100), (0, 100)), [5, 20, 30, 100, 130, 150])
    assert np.isnan(found).tolist() == [True, True, False, False, False, True]
    assert not FlareHistory.of(observed(sun(100), (0, 100), least="X"), RULES)


def test_a_list_of_m_flares_does_not_mean_that_there_were_no_c_flares():
    flares, days = sun(400), np.arange(40, 400)
    large = observed(flares.filter(pl.col("flux") >= class_flux("M")), (0, 400), least="M")
    for event in ("C1+", "M1+"):
        whole = chance(observed(flares, (0, 400)), days, event)
        assert chance(large, days, event).mean() == pytest.approx(whole.mean(), rel=0.25)


def test_a_list_of_m_flares_adds_the_last_hours_to_daily_counts():
    usual, after = (
        chance(observed(flares, (0, 100), least="M", counted=range(100)), 80)
        for flares in (sun(100), with_flare(sun(100), at(79, 18)))
    )
    assert after > 1.2 * usual


def test_two_lists_of_the_same_flares_count_once():
    table, other = (observed(sun(60), (0, 60), source=name) for name in ("table", "goes_flares"))
    both = replace(
        table,
        flares=pl.concat([table.flares, other.flares]),
        coverage=pl.concat([table.coverage, other.coverage]),
    )
    assert chance(both, 50) == chance(table, 50)


@pytest.mark.parametrize("daily", [0.01, 3, 40])
def test_larger_flares_and_shorter_windows_are_never_likelier(daily):
    seen = observed(with_flare(sun(200, daily=daily), at(99, 20), "X20"), (0, 200))
    for events in (
        ("B1+", "C1+", "C", "M1+", "M", "X1+", "X10+"),
        ("C1+", "C5+", "M1+", "M5+", "X1+"),
        ("M1+/720h", "M1+/48h", "M1+", "M1+/12h", "M1+/1h"),
    ):
        found = np.array([chance(seen, np.arange(30, 200), event) for event in events])
        assert (np.diff(found, axis=0) <= 0).all()
        assert ((found > 0) & (found < 1)).all()


def test_the_level_follows_the_record():
    """A Sun that never gives an X flare comes to be expected to give fewer."""
    flares = sun(900, daily=30)
    capped = flares.with_columns(pl.col("flux").clip(upper_bound=class_flux("X") - 1))
    days = np.arange(500, 900)
    usual, without = (chance(observed(f, (0, 900)), days, "X1+") for f in (flares, capped))
    assert without.mean() < 0.7 * usual.mean()


def test_a_forecast_is_the_same_to_the_last_bit_from_any_long_enough_record():
    flares, first = sun(900), 850 - LOOK_BACK.days
    recent = observed(flares.filter(pl.col("start") >= at(first)), (first, 900))
    assert chance(recent, 850) == chance(observed(flares, (0, 900)), np.arange(900))[850]


def test_each_window_gets_its_own_event_and_a_region_gets_none():
    seen = observed(sun(100), (0, 100))
    windows = pl.DataFrame(
        {"event": ["M", "C1+/12h", "M", "M"], "lead": [2, 1, 1, 1], "region": [0, 0, 11, 0]}
        | {"date": [at(day).date() for day in (50, 60, 50, 3)], "opens": [0, 720, 0, 0]}
    )
    expected = [*chance(seen, 50, "M", 2), *chance(seen, 60.5, "C1+/12h")]
    found = with_flare_history(windows, FlareHistory.of(seen, RULES))["flare_history"]
    assert found.to_list() == [*(round(each * 1e6) for each in expected), None, None]


def test_b_flares_raise_the_chance_of_c_alone_and_only_where_they_are_listed():
    flares = faint = sun(100, daily=0.5)
    for hour in range(10):
        faint = with_flare(faint, at(79, hour), "B8")
    for event, least, raised in (("C1+", "B", True), ("C1+", "C", False), ("M1+", "B", False)):
        quiet, busy = (
            chance(observed(f, (0, 100), least=least), 80, event) for f in (flares, faint)
        )
        assert busy > quiet if raised else busy == quiet
