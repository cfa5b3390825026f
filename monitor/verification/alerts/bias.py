"""The factor by which a series' odds are too high, with an interval that allows for clustering.

If the odds are b times too high, the probability given to quiet days is on average b times the
probability withheld from flare days, whatever the forecasts are. The ratio of those two totals
therefore estimates b, as in Mantel and Haenszel's odds ratio. It is above 1 exactly when more
flares were expected than came.
"""

from typing import NamedTuple

import numpy as np

from monitor.verification.alerts.daily import Daily
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

GROSS_FAULT = 4.0  # in odds, either way: a series is proven only once this is ruled out
BIAS_CONFIDENCE = 0.95
_Z = 1.959964


class Totals(NamedTuple):
    """Sums over a run of pairs. All but `observed` are in ticks."""

    expected: Ints
    observed: Ints
    excess: Ints  # the probability given to pairs without a flare
    excess_squares: Ints
    shortfall_squares: Ints  # the shortfall is the probability withheld from pairs with a flare


class Bias(NamedTuple):
    """Each is NaN where the pairs set no bound, as when there was no flare."""

    factor: Floats
    low: Floats
    high: Floats


def rules_out_gross_fault(low: Floats | float, high: Floats | float) -> Bools:
    """Whether the bias's interval does. An end that is NaN rules out nothing."""
    return np.asarray((low > 1 / GROSS_FAULT) & (high < GROSS_FAULT))


def running_totals(daily: Daily) -> Ints:
    """A row for each field of Totals. Column i is the total over the scored days before i."""
    ticks, flared = daily.ticks, daily.outcomes
    excess, shortfall = ticks * (1 - flared), (TICKS - ticks) * flared
    return daily.running(
        np.array([ticks, flared, excess, excess**2 // TICKS, shortfall**2 // TICKS])
    )


def estimate(totals: Totals, inflation: Floats) -> Bias:
    """The interval holds each b for which excess - b * shortfall is within chance of zero."""
    excess = totals.excess / TICKS
    shortfall = (totals.excess - totals.expected + totals.observed * TICKS) / TICKS
    excess_squares, shortfall_squares = np.array(totals[-2:]) / TICKS
    with np.errstate(divide="ignore", invalid="ignore"):
        # The variance of that difference is b times the sum of p(1 - p). Forecasts that are too
        # sure of themselves understate it, so the errors that were seen may raise it.
        promised = excess - excess_squares + shortfall - shortfall_squares
        seen = shortfall * np.fmin(excess_squares / excess, 1)
        seen += excess * np.fmin(shortfall_squares / shortfall, 1)
        margin = _Z**2 * inflation * np.maximum(promised, seen) / 2
        product = excess * shortfall
        root = product + margin + np.sqrt(margin * (margin + 2 * product))
        figures = np.array([excess / shortfall, excess**2 / root, root / shortfall**2])
    return Bias(*np.where(np.isfinite(figures) & (figures > 0), figures, np.nan))
