"""A straight line, in log-odds, from the probabilities issued to the flares that followed."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit

from monitor.verification.alerts.logistic import regress
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import Counts, Floats, Ints

_TUNED = TUNING.recalibration

_ENDS = np.array([1, 2, 5, 995, 998, 999]) / 1000
_ISSUED = np.union1d(np.arange(101) / 100, _ENDS)


class Correction(NamedTuple):
    """Corrected log-odds = intercept + slope * issued log-odds."""

    intercept: float
    slope: float

    def apply(self, probability: Floats) -> Floats:
        return np.asarray(expit(self.intercept + self.slope * log_odds(probability)))

    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"issued": _ISSUED, "corrected": self.apply(_ISSUED).round(6)})


def log_odds(p: Floats) -> Floats:
    return np.asarray(logit(np.clip(p, _TUNED.floor, 1 - _TUNED.floor)))


def log_likelihood(odds: Floats, outcomes: Ints) -> Floats:
    """Of each outcome, given its forecast's log-odds."""
    return np.asarray(outcomes * odds - np.logaddexp(0, odds))


def fit_counts(counts: Counts, inflation: float) -> Correction:
    """The correction for one window, in which every day weighs the same."""
    cells = (log_odds(counts.probabilities), counts.pairs / inflation, counts.events / inflation)
    return Correction(*_regress(*(each[None] for each in cells))[:, 0].tolist())


def fit_in_turn(days: Ints, p: Floats, outcomes: Ints, known: Ints) -> Floats:
    """Intercepts and slopes: a column for each count in `known`, from that many of the first pairs.

    `days` and `known` ascend. Recent days weigh the most.
    """
    days, odds, outcomes = days[: known[-1]], log_odds(p[: known[-1]]), outcomes[: known[-1]]
    values, cell = np.unique(np.rint(odds / _TUNED.cell), return_inverse=True)
    cell += len(values) * known.searchsorted(np.arange(len(days)), side="right")
    weights = 0.5 ** ((days[-1] - days) / _TUNED.half_life)
    newest = weights[known - 1, None]
    pairs, events, total_odds = (
        np.bincount(cell, each, len(known) * len(values)).reshape(len(known), -1).cumsum(0) / newest
        for each in (weights, weights * outcomes, weights * odds)
    )
    return _regress(total_odds / np.where(pairs, pairs, 1), pairs, events)


def _regress(odds: Floats, pairs: Floats, events: Floats) -> Floats:
    """Intercepts and slopes for rows of cells, shrunk towards no change, with slope >= 0."""
    holds = _TUNED.hold_intercept, _TUNED.hold_slope
    lines = np.array(regress(odds, pairs, events, *holds)[:2])
    if (falling := lines[1] < 0).any():
        flat = regress(0 * odds[falling], pairs[falling], events[falling], *holds)
        lines[0, falling], lines[1, falling] = flat.intercept, 0
    return lines
