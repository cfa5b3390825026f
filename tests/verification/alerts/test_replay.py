"""A verdict depends on the pairs up to its day, and on nothing else."""

import tracemalloc
from datetime import timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from benchmarks.scenarios import as_pairs, flares, m_class
from monitor.records.series import SeriesKey
from monitor.verification.alerts.days import MEMORY
from monitor.verification.alerts.timeline import VERDICTS, Replay, judge, milestones
from monitor.verification.alerts.tuning import Levels, Policy
from monitor.verification.alerts.unreliable import shift
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores import kernel
from monitor.verification.scores.counts import TICKS, Counts

CASE = ["direction", "band_low", "band_high", "span_start", "span_pairs", "expected", "observed"]
policies = st.builds(Policy, st.sampled_from([1.0, 1.5, 3.0]), st.sampled_from(Levels._fields))


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None)


def eventful(seed, days=2200):
    """Faults that come and go, with silences, sparse spells, regions, and forecasts of 0 and 1."""
    rng = np.random.default_rng(seed)
    shape = (days, rng.choice([1, 1, 3]))
    spell = np.cumsum(rng.random(days) < 1 / 300)
    truth = shift(m_class(rng, days)[:, None], np.full(shape, rng.choice([1, 4, 20])))
    odds = rng.choice([1, 1, 0.1, 0.3, 3, 12], spell[-1] + 1)[spell, None]
    p = shift(truth, odds).round(rng.choice([1, 2, 4]))
    pairs = as_pairs(p, flares(rng, truth.ravel(), 0.3), rng.random(shape) < 0.9)
    step = np.where((spell == 3) & (seed % 3 == 0), 14, 1) + 120 * (rng.random(days) < 1 / 900)
    day = pairs["date"].to_physical().to_numpy()
    return pairs.with_columns(date=pl.Series(step.cumsum()[day - day[0]] - 900).cast(pl.Date))


def resumed(pairs, policy, whole, begin, end, extra=0):
    """Rows `begin` to `end` of `whole` again, from the look-back and the row before."""
    dates = whole["date"]
    known = pl.col("date").is_between(dates[max(0, begin - MEMORY - extra)], dates[end - 1])
    previous = Verdict(*whole.row(begin - 1)) if begin else None
    return judge(pairs.filter(known), policy, dates[begin], previous)


@seeded(60)
@given(st.integers(0, 10**6), policies, st.lists(st.floats(0, 1), max_size=6), st.integers(0, 99))
def test_any_split_gives_the_same_bits(seed, policy, cuts, extra):
    pairs = eventful(seed)
    whole = judge(pairs, policy)
    edges = sorted({0, len(whole), *(int(cut * len(whole)) for cut in cuts)})
    parts = [
        resumed(pairs, policy, whole, begin, end, extra * (begin % 2))
        for begin, end in pairwise(edges)
    ]
    assert_frame_equal(pl.concat(parts), whole, check_exact=True)


@pytest.mark.parametrize("seed", range(12))
def test_one_day_at_a_time_gives_the_same_bits_around_every_change(seed):
    pairs = eventful(seed)
    whole = judge(pairs, Policy())
    states = whole.select("unreliable", "drifting", "enough_data").to_numpy()
    changes = np.flatnonzero((states[1:] != states[:-1]).any(axis=1)) + 1
    assert len(changes) > 2
    for day in {*changes, *(changes + 1), *range(MEMORY, len(whole), 97)} - {len(whole)}:
        again = resumed(pairs, Policy(), whole, int(day), int(day) + 1)
        assert again.rows() == [whole.row(int(day))]


@pytest.mark.parametrize("seed", range(4))
def test_series_that_are_judged_together_give_the_same_bits_as_each_alone(seed):
    rng, key = np.random.default_rng(seed), SeriesKey("m", "M1+", 1, "disk")
    pairs, replays, expected = [], {}, []
    for each, days in enumerate([900, 5, 1500, 30, 400, 900, 1, 700, 1100, 20]):
        own, policy = eventful(10 * seed + each, days + 5), Policy([1.5, 1.5, 3.0][each % 3])
        whole, label = judge(own, policy), pl.lit(each, pl.Int64).alias("series_id")
        # Where there is an alert, the series is resumed in the middle of it.
        begin = rng.choice([0, *whole["unreliable"].arg_true(), rng.integers(len(whole))]).item()
        previous = Verdict(*whole.row(begin - 1)) if begin else None
        replays[each] = Replay(key, policy, (), whole["date"][begin], previous)
        pairs.append(own.select(label, "date", "tick", "outcome"))
        expected.append(whole[begin:].select(label, pl.all()))
    assert any(each.previous and each.previous.unreliable for each in replays.values())
    expected = pl.concat(expected)
    month = ("series_id", pl.col("date").dt.month_start())
    kept = expected.filter(pl.col("turned") | pl.struct(*month).is_last_distinct())
    assert_frame_equal(milestones(pl.concat(pairs), replays), kept, check_exact=True)


@seeded(40)
@given(st.integers(0, 10**6), policies)
def test_columns_agree_with_each_other(seed, policy):
    pairs = eventful(seed)
    verdicts = judge(pairs, policy)
    assert verdicts.schema == VERDICTS
    assert verdicts["date"].equals(pairs["date"].unique(maintain_order=True))
    unreliable, drifting, enough = pl.col("unreliable"), pl.col("drifting"), pl.col("enough_data")
    broken = verdicts.select(
        drifting_alone=drifting & ~unreliable,
        too_early=unreliable & ~enough,
        missed=(pl.col("evidence") >= 1) & enough & ~unreliable,
        missed_drift=(pl.col("drift_evidence") >= 1) & ~drifting,
        unfounded=unreliable & ~unreliable.shift(fill_value=False) & (pl.col("evidence") < 1),
        proven_anyhow=pl.col("proven") & (unreliable | ~enough | ~pl.col("skilled")),
        other_days=unreliable & (pl.col("bias_start") != pl.col("span_start")),
        stray_span=pl.col("span_base_rate").is_null() == unreliable,
        deflated=pl.col("inflation") < 1,
        stray_case=pl.any_horizontal(pl.col(CASE).is_null() == unreliable),
        not_finite=pl.any_horizontal(~pl.col(pl.Float64).is_finite()),
    )
    assert [name for name in broken.columns if broken[name].any()] == []


@pytest.mark.parametrize("seed", range(8))
def test_every_case_is_a_true_recount(seed):
    pairs = eventful(seed)
    alerts = judge(pairs, Policy()).filter("unreliable")
    assert len(alerts) > 100
    for verdict in alerts.gather_every(5).rows(named=True):
        span = pairs.filter(pl.col("date").is_between(verdict["span_start"], verdict["date"]))
        low, high = round(verdict["band_low"] * TICKS), round(verdict["band_high"] * TICKS)
        band = span.filter(pl.col("tick").is_between(low, high))
        assert (band["tick"].min(), band["tick"].max()) == (low, high)
        assert (len(band), band["outcome"].sum()) == (verdict["span_pairs"], verdict["observed"])
        assert band["tick"].sum() / TICKS == verdict["expected"]
        assert (verdict["expected"] - verdict["observed"]) * verdict["direction"] > 0.5
        if verdict["drifting"]:
            counts = Counts.of(span["tick"].to_numpy(), span["outcome"].to_numpy())
            assert verdict["span_gap"] == kernel.peak(counts).gap
            assert verdict["span_gap"] * verdict["direction"] > 0
            assert verdict["span_base_rate"] == pytest.approx(span["outcome"].mean())


@pytest.mark.parametrize("seed", range(4))
def test_both_biases_are_true_recounts(seed):
    pairs = eventful(seed)
    for verdict in judge(pairs, Policy()).gather_every(23).rows(named=True):
        for prefix, name in (("bias", "bias"), ("lasting", "lasting_bias")):
            span = pairs.filter(
                pl.col("date").is_between(verdict[f"{prefix}_start"], verdict["date"])
            )
            p, flared = span["tick"].to_numpy() / TICKS, span["outcome"].to_numpy()
            assert verdict[f"{prefix}_expected"] == pytest.approx(p.sum())
            assert verdict[f"{prefix}_observed"] == flared.sum()
            assert prefix == "lasting" or verdict["bias_pairs"] == len(span)
            excess, shortfall = p @ (1 - flared), (1 - p) @ flared
            if excess and shortfall:
                assert verdict[name] == pytest.approx(excess / shortfall)
                assert verdict[f"{name}_low"] < verdict[name] < verdict[f"{name}_high"]
            else:
                assert verdict[name] is None


def test_base_rate_and_gap_are_of_the_past_365_calendar_days():
    pairs = eventful(1)
    for verdict in judge(pairs, Policy()).gather_every(41).rows(named=True):
        day = verdict["date"]
        year = pairs.filter(pl.col("date").is_between(day - timedelta(364), day))
        peak = kernel.peak(Counts.of(year["tick"].to_numpy(), year["outcome"].to_numpy()))
        assert verdict["base_rate"] == pytest.approx(year["outcome"].mean())
        for name in ("threshold_low", "threshold_high", "gap"):
            figure = getattr(peak, name)
            assert verdict[name] == (None if np.isnan(figure) else figure)


def test_nothing_to_judge_gives_no_rows():
    pairs = eventful(0, days=50)
    tomorrow = pairs["date"][-1] + timedelta(1)
    for verdicts in (judge(pairs.clear(), Policy()), judge(pairs, Policy(), tomorrow)):
        assert verdicts.is_empty()
        assert verdicts.schema == VERDICTS


def test_fifty_years_of_four_decimals_take_little_memory():
    rng = np.random.default_rng(0)
    p = rng.random(18_262).round(4)
    pairs = as_pairs(p, flares(rng, p / 3, 0))
    tracemalloc.start()
    verdicts = judge(pairs, Policy())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert verdicts["unreliable"].mean() > 0.99
    assert peak < 40e6
