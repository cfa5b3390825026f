"""The verdicts on two public archives of real forecasts."""

from functools import cache

import polars as pl
import pytest

from benchmarks.archives import real_series
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.trust import GROSS_FAULT
from monitor.verification.alerts.tuning import Policy


@cache
def judged(folder):
    files = (folder / "data" / name / "pairs.csv" for name in ("swpc", "leka2019"))
    return {key: judge(each, Policy()) for path in files for key, each in real_series(path).items()}


@pytest.fixture
def verdicts(shared):
    return judged(shared)


def test_the_methods_compared_by_leka_and_others(verdicts):
    for model, event in (("NJIT", "C1+"), ("NJIT", "M1+"), ("MCSTAT", "M1+")):
        assert verdicts[model, event, 1]["drifting"].sum() >= 60
    for event in ("C1+", "M1+"):
        assert not verdicts["NOAA", event, 1]["unreliable"].any()
        assert verdicts["NOAA", event, 1]["skilled"].mean() > 0.8
        assert not verdicts["CLIM120", event, 1]["skilled"].any()
    assert verdicts["NOAA", "C1+", 1]["proven"].mean() > 0.8


def test_swpc_drifted_only_when_it_under_forecast_cycle_25(verdicts):
    m_class = verdicts["swpc", "M", 1]
    drifts = m_class.filter("drifting").select(pl.col("date").dt.year(), "direction")
    assert set(drifts.rows()) == {(2023, -1), (2024, -1)}
    assert m_class["unreliable"].mean() < 0.08


def test_swpcs_x_forecasts_have_a_lasting_bias(verdicts):
    last = verdicts["swpc", "X1+", 1].row(-1, named=True)
    assert (round(last["lasting_expected"]), last["lasting_observed"]) == (461, 212)
    assert last["lasting_bias_low"] > 2


def test_on_every_drifting_day_the_interval_excludes_the_base_rate(verdicts):
    drifts = pl.concat(verdicts.values()).filter("drifting")
    assert len(drifts) > 1000
    low, best, high = (pl.col(f"best_threshold{end}") for end in ("_low", "", "_high"))
    rate, direction = pl.col("span_base_rate"), pl.col("direction")
    agrees = pl.all_horizontal(
        pl.when(direction == 1).then(low > rate).otherwise(high < rate),
        (low < best) & (best < high),
        pl.col("span_gap") * direction > 0,
        (pl.col("expected") - pl.col("observed")) * direction > 0,
    )
    assert len(drifts.filter(agrees)) == len(drifts)


def test_on_every_proven_day_a_gross_fault_is_ruled_out(verdicts):
    proven = pl.concat(verdicts.values()).filter("proven")
    assert proven["bias_low"].null_count() == proven["bias_high"].null_count() == 0
    assert 1 / GROSS_FAULT < proven["bias_low"].min() < proven["bias_high"].max() < GROSS_FAULT
    assert proven["bias_observed"].min() >= 3
