"""Logistic regression of flares on forecasts' log-odds, for many sets of pairs at once."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from monitor.verification.scores.counts import Floats, Ints

_MOST_STEPS, _SETTLED = 50, 1e-4


class Regression(NamedTuple):
    """Flares' log-odds = intercept + slope * forecasts' log-odds."""

    intercept: Floats
    slope: Floats
    centre: Floats  # the forecast at which the line's height is independent of its slope
    height_variance: Floats  # there
    slope_variance: Floats


def regress(
    odds: Floats,
    pairs: Floats | Ints,
    events: Floats | Ints,
    hold_intercept: float,
    hold_slope: Floats | float,
) -> Regression:
    """A line for each row of cells, by Newton's method. No row's result depends on another's.

    The holds are the precisions with which the intercept is drawn to 0, and the slope to 1.
    """
    # A flat line is a safe start, however far off the forecasts are.
    flared, total = events.sum(axis=1), pairs.sum(axis=1)
    intercept, slope = np.log((flared + 0.5) / (total - flared + 0.5)), np.zeros(len(odds))
    reach = np.abs(odds).max(axis=1, where=pairs > 0, initial=0)
    for _ in range(_MOST_STEPS):
        chance = expit(intercept[:, None] + slope[:, None] * odds)
        expected = pairs * chance
        surprise, weight = events - expected, expected * (1 - chance)
        level, weighted = weight.sum(axis=1) + hold_intercept, weight * odds
        centre = weighted.sum(axis=1) / level
        spread = (weighted * odds).sum(axis=1) - level * centre**2 + hold_slope
        lift = surprise.sum(axis=1) - hold_intercept * intercept
        tilt = ((surprise * odds).sum(axis=1) - hold_slope * (slope - 1) - centre * lift) / spread
        rise = lift / level - centre * tilt
        # A step that moves log-odds by `size` at most cannot overshoot once cut to log(1 + size).
        size = np.abs(rise) + np.abs(tilt) * reach
        share = (size > _SETTLED) * np.log1p(size) / np.maximum(size, _SETTLED)
        if not share.any():
            break
        intercept, slope = intercept + share * rise, slope + share * tilt
    return Regression(intercept, slope, centre, 1 / level, 1 / spread)
