"""Strictly proper scores for any number of states. Lower is better in each, and 0 is perfect.

A rule takes forecasts whose last axis runs over the states, and gives in the same shape what each
forecast would score should each state occur: S_j(r) in Murphy and Staël von Holstein (1971).
"""

from collections.abc import Callable

import numpy as np

from monitor.verification.scores.counts import TICKS, Counts, Floats
from monitor.verification.scores.kernel import ratio

Rule = Callable[[Floats], Floats]


def brier_rule(forecast: Floats) -> Floats:
    """The sum over the states of (probability - outcome)², from 0 to 2. (Brier 1950.)

    For two states this is twice the usual Brier score.

    >>> brier_rule(np.array([0.75, 0.25]))
    array([0.125, 1.125])
    """
    return np.asarray((forecast**2).sum(axis=-1, keepdims=True) - 2 * forecast + 1)


def logarithmic_rule(forecast: Floats) -> Floats:
    """-ln of the probability given to what happened.

    What was called impossible counts as one in a million, so one day costs at most 13.8.

    >>> logarithmic_rule(np.array([1.0, 0.0])).round(1)
    array([ 0. , 13.8])
    """
    return np.log(1 / np.maximum(forecast, 1 / TICKS))


def spherical_rule(forecast: Floats) -> Floats:
    """1 - the probability given to what happened over the forecast's length, from 0 to 1."""
    return np.asarray(1 - forecast / np.linalg.norm(forecast, axis=-1, keepdims=True))


def ranked_rule(forecast: Floats) -> Floats:
    """The ranked probability score of ordered states, from 0 to 1: a near miss costs less.

    It is the mean Brier score of "this state or a higher one" over all states but the lowest.
    """
    states = forecast.shape[-1]
    error = forecast.cumsum(axis=-1)[..., None, :] - np.eye(states).cumsum(axis=-1)
    return np.asarray((error**2).sum(axis=-1) / (states - 1))


def two_states(probability: Floats) -> Floats:
    """Probabilities of a flare as forecasts of the states "none" and "flare"."""
    return np.stack([1 - probability, probability], axis=-1)


def logarithmic(counts: Counts) -> Floats:
    """How surprised was the model by what happened? The mean of `logarithmic_rule`."""
    return _mean_score(logarithmic_rule, counts)


def spherical(counts: Counts) -> Floats:
    """How nearly did the forecasts point at what happened? The mean of `spherical_rule`."""
    return _mean_score(spherical_rule, counts)


def _mean_score(rule: Rule, counts: Counts) -> Floats:
    if_quiet, if_flare = rule(two_states(counts.probabilities)).T
    # Unlike `@`, this rounds a window alike whatever block it is in.
    total = np.einsum("...v,v", counts.pairs - counts.events, if_quiet)
    total += np.einsum("...v,v", counts.events, if_flare)
    return ratio(total, counts.total_pairs)
