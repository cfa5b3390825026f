"""The consensus's weights, on simulated members."""

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks.peers import simulated_fleet
from monitor.verification.advice.consensus import LOOK_BACK, Record, blend, weigh
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import TICKS

LAG = 2


def members(count=4, days=400, seed=0, lag=LAG):
    """Simulated forecasts, and outcomes that follow the first, which stands for flare history."""
    rng = np.random.default_rng(seed)
    ticks = simulated_fleet(rng, count, days)
    outcomes = (rng.integers(TICKS, size=days) < ticks[0]).astype(np.int64)
    return Record(ticks, outcomes, np.zeros(ticks.shape, dtype=bool), lag)


def shares(record, barred=None, begin=0):
    present = record.ticks[:, begin:] >= 0
    barred = np.zeros_like(present) if barred is None else barred
    return weigh(record, np.arange(begin, len(record.outcomes)), present, barred).shares


def test_the_weights_are_those_that_an_optimiser_finds():
    record = members(seed=3)
    errors = (record.ticks / TICKS - record.outcomes)[:, :-LAG]
    best = minimize(
        lambda weights: (
            ((weights @ errors) ** 2).sum() + TUNING.consensus.caution * weights @ weights
        ),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    )
    assert np.ptp(best.x) > 0.2
    found = shares(record)[:, -1]
    np.testing.assert_allclose(found / found.sum(), best.x, atol=0.06)


def test_a_member_has_weight_from_30_known_outcomes_after_it_began_or_was_mended():
    record = members(2, 200)
    record.ticks[1], record.mended[1, 120] = record.ticks[0], True
    record.ticks[1, :50] = -1
    first = 30 + LAG - 1
    days = [*range(50 + first, 120), *range(120 + first, 200)]
    assert np.flatnonzero(shares(record)[1]).tolist() == days


def test_flare_history_takes_the_weight_that_nobody_may_have():
    record = members(3, 60)
    found = shares(record, barred=np.ones(record.ticks.shape, dtype=bool))
    assert np.array_equal(blend(record.ticks, found), record.ticks[0])


def test_without_flare_history_it_needs_three_models_and_one_that_has_earned_weight():
    record = members(4, 60)
    record.ticks[0] = record.ticks[1, 50] = -1
    barred = np.zeros(record.ticks.shape, dtype=bool)
    barred[:, 55] = True
    none = np.flatnonzero(blend(record.ticks, shares(record, barred)) == -1)
    assert none.tolist() == [*range(31), 50, 55]


@pytest.mark.parametrize("lag", [2, 4])
def test_no_later_record_changes_an_earlier_days_weights(lag):
    record, day = members(days=80, lag=lag), 50
    before = shares(record)
    record.ticks[:, day + 1 :] = TICKS - record.ticks[:, day + 1 :]
    record.outcomes[day - lag + 1 :] ^= 1
    record.mended[1, day + 1] = True
    after = shares(record)
    assert np.array_equal(after[:, : day + 1], before[:, : day + 1])

    record.outcomes[day - lag] ^= 1
    assert not np.array_equal(shares(record)[:, day], after[:, day])


@pytest.mark.parametrize(("seed", "count"), [(0, 4), (1, 7), (2, 30)])
def test_a_day_is_the_same_to_the_bit_however_it_is_reached(seed, count):
    rng, days = np.random.default_rng(seed), 700
    ticks, outcomes, mended, _ = record = members(count, days, seed)
    ticks[rng.random(ticks.shape) < 0.1] = outcomes[rng.random(days) < 0.1] = -1
    ticks[1], ticks[3, 100:], mended[0, 500] = ticks[2], -1, True  # a tie, an end and a mending
    barred = rng.random(ticks.shape) < 0.1
    whole = shares(record, barred)
    for begin in rng.integers(days, size=15):
        start, stop = max(begin - LOOK_BACK, 0), begin + rng.choice([1, 70])
        rows, past = np.append(0, rng.permutation(np.arange(1, count))), slice(start, stop)
        part = Record(ticks[rows, past], outcomes[past], mended[rows, past], LAG)
        found = shares(part, barred[rows, begin:stop], begin - start)
        assert np.array_equal(found, whole[rows, begin:stop])
