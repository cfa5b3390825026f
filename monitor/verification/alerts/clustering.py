"""How much less a series' pairs tell than as many independent ones would.

A surprise is an outcome less its probability. Surprises come in runs of days, overlapping windows
share them, and so do a day's regions. A faulty model's errors come in runs too, and must not be
excused as clustering. So each probability is first corrected by the bias of the days before it,
and neighbouring days are compared with days far apart, which cancels any steady error left.
"""

import numpy as np

from monitor.verification.alerts.days import MEMORY, WINDOW, Daily
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.unreliable import shift
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

_TUNED = TUNING.clustering
_DAYS = MEMORY - _TUNED.bias_days - max(_TUNED.far)
_UNIT = 4096  # surprises are whole numbers of 1/4096, so that their sums are exact


def inflation(daily: Daily, days: Ints) -> Floats:
    """The variance of a count of events over its binomial variance, as known on these days."""
    surprises = daily.outcomes * _UNIT - (_corrected(daily) * _UNIT).astype(np.int64)
    age = np.arange(len(daily.days)) - daily.origins
    # The first days are left out: they have no far days to be compared with, and show no bias yet.
    counted = age >= max(_TUNED.far)
    across = _across_days(daily, daily.sums(surprises), counted, days)
    caution = 1 + _TUNED.caution * np.maximum(1 - age[days] / WINDOW, 0)
    return np.asarray(across * _within_days(daily, surprises, counted, days) * caution)


def _corrected(daily: Daily) -> Floats:
    """Each probability net of the recent bias in odds, as trust.py estimates it.

    Forecasts above and below one half are corrected apart, for a model may be too bold.
    """
    ticks, flared = daily.ticks, daily.outcomes
    errors = np.array([ticks * (1 - flared), (TICKS - ticks) * flared])
    high = ticks > TICKS // 2
    errors = np.concatenate([errors * high, errors * ~high])
    before = daily.preceding(errors, _TUNED.bias_days, skip=_TUNED.run_days)
    # One whole error of each kind is added, so that a few days correct little.
    excess, shortfall = np.where(high, before[:2], before[2:]) + TICKS
    return shift(ticks / TICKS, shortfall / excess)


def _across_days(daily: Daily, surprise: Ints, counted: Bools, days: Ints) -> Floats:
    lags = (1, 2, *_TUNED.far)
    steps = np.zeros((len(lags), len(surprise)), dtype=np.int64)
    for step, lag in zip(steps, lags, strict=True):
        np.subtract(surprise[lag:], surprise[:-lag], out=step[lag:])
    steps *= steps
    steps[2] = steps[2:].sum(axis=0)
    next_day, day_after, far = _recent(daily, steps[:3] * counted, days) / 2

    variance = far / len(_TUNED.far) + _TUNED.prior
    first = 1 - (next_day + _TUNED.prior * (1 - _TUNED.usual_next_day)) / variance
    first = np.minimum(np.maximum(first, 0), _TUNED.max_correlation)
    second = 1 - (day_after + _TUNED.prior * (1 - _TUNED.usual_next_day**2)) / variance
    # Correlations are taken to fade geometrically from the second day on.
    return np.asarray(np.maximum(1 + 2 * _TUNED.tail_weight * (first + second / (1 - first)), 1))


def _within_days(daily: Daily, surprises: Ints, counted: Bools, days: Ints) -> Floats | float:
    """The variance of a day's total over the sum of its pairs' variances."""
    pairs = daily.pairs
    if len(pairs) == len(surprises):
        return 1.0
    squares = np.array([daily.sums(surprises) ** 2, daily.sums(surprises**2)])
    together, apart = _recent(daily, squares * counted, days)
    couples, singles = daily.trailing(np.array([pairs * (pairs - 1), pairs]), _DAYS, days)
    usual = 1 + _TUNED.usual_same_day * (couples / singles)
    shared = (together + _TUNED.prior * usual) / (apart + _TUNED.prior) - 1
    return np.asarray(1 + _TUNED.tail_weight * np.maximum(shared, 0))


def _recent(daily: Daily, squares: Ints, days: Ints) -> Floats:
    return daily.trailing(squares, _DAYS, days) / _UNIT**2
