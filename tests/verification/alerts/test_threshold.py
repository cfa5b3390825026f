"""The estimate of the best threshold, against a known truth and another optimiser."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.scenarios import FAULT, FAULTY
from monitor.verification.alerts import drifting
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import TUNING, Policy
from monitor.verification.alerts.unreliable import shift
from monitor.verification.scores.counts import to_ticks


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("Kubo's case 2", lambda rate: np.sqrt(rate / 0.4)),
        ("odds 4 times too high", lambda rate: shift(rate, 4)),
        ("odds 4 times too low", lambda rate: shift(rate, 1 / 4)),
    ],
)
def test_the_interval_holds_the_true_best_threshold(name, truth):
    rng = np.random.default_rng(3)
    drifts = pl.concat(judge(FAULTY[name](rng), Policy())[FAULT] for _ in range(20))
    drifts = drifts.filter("drifting")
    best = truth(drifts["span_base_rate"].to_numpy())
    held = (drifts["best_threshold_low"] <= pl.Series(best)) & (
        drifts["best_threshold_high"] >= pl.Series(best)
    )
    assert 0.8 <= held.mean() <= 0.99


def test_the_line_is_the_likeliest_one():
    p, pairs, events = np.array([0.1, 0.3, 0.6, 0.9]), np.array([40, 30, 20, 10]), np.arange(4) * 2

    def loss(line):
        odds = line[0] + line[1] * logit(p)
        prior = (line[1] - 1) ** 2 / (2 * TUNING.drifting.slope_spread**2)
        return (pairs @ np.logaddexp(0, odds) - events @ odds) / 2 + prior

    intercept, slope = minimize(loss, [0, 1]).x
    line = drifting.fit_line(pairs[None], events[None], (pairs * to_ticks(p))[None], np.array([2]))
    best, low, high = line.best_threshold()[:, 0]
    assert best == pytest.approx(expit((logit(0.12) - intercept) / slope), abs=1e-4)
    assert line.z_above(logit([low, high]) - logit(0.12)) == pytest.approx([1.645, -1.645], 1e-3)


def test_forecasts_that_tell_nothing_place_no_threshold():
    p, pairs = np.array([[0.05, 0.3, 0.8]]), np.full((1, 3), 200)
    line = drifting.fit_line(pairs, pairs // 10, pairs * to_ticks(p), np.ones(1))
    assert np.isnan(line.best_threshold()).all()
