from datetime import date

import numpy as np
import polars as pl
import pytest
import xarray as xr
from scores.categorical import BinaryContingencyManager

from monitor.records.days import Days
from monitor.records.errors import InputError
from monitor.verification.scores.contingency import CELLS, SCORES, contingency, table_scores
from tests.verification.samples import flares, series, solar, varied

THEIR_NAMES = {
    "pod": "probability_of_detection",
    "far": "false_alarm_ratio",
    "pofd": "false_alarm_rate",
    "frequency_bias": "frequency_bias",
    "csi": "critical_success_index",
    "hss": "heidke_skill_score",
    "pss": "peirce_skill_score",
}


def table(pairs, threshold=0.5, confidence=0.95, *days, **options):
    (row,) = contingency(pairs, threshold, confidence, *days, **options).to_dicts()
    return row


def cells(row):
    return tuple(row[name] for name in CELLS)


@pytest.mark.parametrize("seed", range(6))
def test_the_table_and_its_scores_match_the_scores_library(seed):
    p, outcomes = varied(seed)
    threshold = np.sort(p)[len(p) // 2]  # a value that was issued, so that ties count
    theirs = BinaryContingencyManager(
        xr.DataArray(1.0 * (p >= threshold)), xr.DataArray(1.0 * outcomes)
    ).transform()
    ours, counts = table(series(p, outcomes), threshold), theirs.get_counts()
    assert cells(ours) == tuple(counts[f"{cell}_count"] for cell in ("tp", "fp", "fn", "tn"))
    expected = {name: float(getattr(theirs, method)()) for name, method in THEIR_NAMES.items()}
    assert {name: ours[name] for name in SCORES} == pytest.approx(expected, abs=1e-12)


def test_a_score_with_nothing_to_divide_by_is_null():
    row = table(series([0.1] * 40, [0] * 40))
    assert {name for name in SCORES if row[name] is not None} == {"pofd"}
    assert (row["pod_low"], row["hss_high"]) == (None, None)


def test_a_few_hits_and_no_miss_do_not_prove_perfection():
    flared = 1 * (np.arange(90) % 15 == 0)
    row = table(series(flared * 1.0, flared))
    assert (row["pod"], row["pod_high"]) == (1, 1)
    assert row["pod_low"] == pytest.approx(0.670, abs=0.03)  # Jeffreys' bound for 6 of 6


def test_one_run_of_flare_days_gives_no_interval():
    days = np.arange(90)
    for flared, given in ((days // 7 == 5, False), (days % 30 < 2, True)):
        row = table(series(0.3 + 0.3 * (days % 2), 1 * flared))
        assert {row[f"{name}_low"] is not None for name in SCORES} == {given}


def test_intervals_cover_the_scores_of_clustered_days():
    rng = np.random.default_rng(0)
    truth = solar(rng, 100 * 365).reshape(100, -1)
    years = [series(p, flares(rng, p, 0.5), model=f"{at:02}") for at, p in enumerate(truth)]
    found, yes = contingency(pl.concat(years), 0.3, 0.95), truth >= 0.3
    expected = np.sum([yes * truth, yes * (1 - truth), ~yes * truth, ~yes * (1 - truth)], axis=2)
    for name, own, long_run in zip(
        SCORES, table_scores(expected), table_scores(expected.sum(axis=1)), strict=True
    ):
        low, high = found[f"{name}_low"].to_numpy(), found[f"{name}_high"].to_numpy()
        covered = [np.mean((low <= value) & (value <= high)) for value in (own, long_run)]
        print(f"{name}: {covered[0]:.0%} cover the year's own, {covered[1]:.0%} the long run's")
        assert covered[0] >= 0.9
    assert (found["pss_high"] - found["pss_low"]).median() < 0.45


def test_misses_and_false_alarms_are_listed_worst_first():
    row = table(series([0.4, 0.1, 0.6, 0.9, 0.7, 0.5], [1, 1, 0, 0, 0, 1]), worst=2)
    assert [(each["date"].day, each["probability"]) for each in row["missed"]] == [
        (2, 0.1),
        (1, 0.4),
    ]
    assert [each["date"].day for each in row["worst_false_alarms"]] == [4, 5]


def test_earlier_days_tell_which_days_of_a_period_are_hard():
    pairs = series([0.2] * 40, [0] * 35 + [1, 0, 0, 0, 0])
    row = table(pairs, 0.5, 0.95, Days(date(2020, 2, 4)))
    assert (cells(row), cells(row["after_quiet"]), cells(row["after_flare"])) == (
        (0, 0, 1, 5),
        (0, 0, 1, 1),
        (0, 0, 0, 3),
    )


def test_a_forecast_of_zero_is_yes_only_at_a_threshold_of_zero():
    pairs = series([0.0], [1])
    assert (table(pairs, 0)["hits"], table(pairs, 1e-9)["hits"]) == (1, 0)


@pytest.mark.parametrize("threshold", [-0.1, 50, np.nan])
def test_a_threshold_is_a_probability(threshold):
    with pytest.raises(InputError, match="from 0 to 1"):
        table(series([0.1], [0]), threshold)


def test_swpcs_table_and_hard_days_match_a_recount(shared):
    pairs = pl.read_csv(shared / "data/swpc/pairs.csv", try_parse_dates=True)
    pairs = pairs.filter(event="X1+", lead=1).with_columns(region=0, opens=0)
    flared = {day.toordinal(): outcome for day, outcome in pairs.select("date", "outcome").rows()}
    counted = {
        name: dict.fromkeys([(1, 1), (1, 0), (0, 1), (0, 0)], 0)
        for name in ("all", "after_quiet", "after_flare")
    }
    for (day, outcome), probability in zip(flared.items(), pairs["probability"], strict=True):
        before = [flared.get(day - back) for back in range(1, 31)]
        applies = (True, before == [0] * 30, 1 in before[:3])
        for counts, hard_day in zip(counted.values(), applies, strict=True):
            counts[probability >= 0.05, outcome] += hard_day
    row = table(pairs, 0.05)
    for name, counts in counted.items():
        assert cells(row.get(name, row)) == tuple(counts.values())
    # Camporeale and Berger used another list of flares, and 1998 to 2024.
    assert row["after_quiet"]["pod"] == pytest.approx(56 / 66, abs=0.05)
    assert row["after_flare"]["pofd"] == pytest.approx(576 / 614, abs=0.02)
