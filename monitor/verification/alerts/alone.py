"""The evidence of a step in a series that has no peers, from its place beside flare history.

Flare history is a loose guide: a model that sees a new region may stay far above it for a week. But
models have habits, such as a lowest value to which they return on every quiet day. So a forecast is
held against those of the past days on which much the same was expected.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from monitor.verification.alerts.place import (
    LEAD_IN,
    LEARNED_DAYS,
    NOW,
    STEP,
    UNIT,
    Evidence,
    Line,
    Watched,
    log_odds,
)
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import Bools, Floats, Ints

_TUNED, _PEERS = TUNING.alone, TUNING.peers
_STEPS = np.rint(np.outer([1, -1], _TUNED.steps) * UNIT)
_WIDTH = _TUNED.alike * UNIT
_PEAK = 1 << 12  # the kernel is in whole numbers, so that its sums are exact
_KERNEL = np.rint(_PEAK * np.exp(-((np.arange(5 * _WIDTH) / _WIDTH) ** 2) / 2))
_MATTERS = np.log(1 / _PEERS.end_of_scale - 1) * UNIT


def weigh(ticks: Ints, afresh: Bools, history: Ints) -> Evidence:
    own, guided = Watched.of(ticks, afresh, _TUNED.end_of_scale), history >= 0
    level = log_odds(history, _TUNED.end_of_scale)
    line = Line.fit(own.log_odds, level, own.learned & guided[:, :LEARNED_DAYS], _TUNED.resting)
    known = own.judged & guided[:, NOW] & (line.days >= _PEERS.min_forecasts)
    said, counted = own.said(line.usual[None], guided[None])
    usual = line.usual[:, NOW]
    beyond = (np.maximum(said, usual) < -_MATTERS) | (np.minimum(said, usual) > _MATTERS)
    counted &= known & ~beyond
    scores = _scores(line, said, counted) * _TUNED.worth
    # A model sees a region leave the disk, while flare history still remembers its flares.
    lately = np.where(guided, line.usual, np.inf)[:, LEAD_IN - _TUNED.wake :]
    calm = sliding_window_view(lately, _TUNED.wake + 1, axis=1).min(axis=-1)
    np.minimum(scores[1], 0, out=scores[1], where=said[:, 1:] > calm - STEP)
    return Evidence(
        np.rint(np.clip(scores, -_PEERS.most_a_day, _TUNED.most_a_day) * UNIT) * counted[:, 1:],
        ((own.log_odds[:, NOW] - usual) * counted)[:, 1:],
        counted[:, 1:],
        np.where(known, usual, np.nan)[:, 1:],
    )


def _scores(line: Line, said: Floats, counted: Bools) -> Floats:
    """How much likelier each forecast is once a step is taken off it, and off the one before."""
    persistence, past = line.persistence(_TUNED.most_persistence), line.usual[:, :LEARNED_DAYS]
    carried = np.rint(persistence * np.pad(line.error[:, :-1], [(0, 0), (1, 0)]))
    past_expected = np.where(line.learned, past + carried, -1 << 20).astype(np.int64)
    past_said = (past + line.error).astype(np.int64)
    scatter = line.scatter((line.error - carried) * line.learned)
    kept = persistence * counted[:, :-1]
    variance = (scatter + (_PEERS.least_spread * UNIT) ** 2) / (1 - persistence**2 + kept**2)

    def density(step: float) -> Floats:
        before = (said - step - line.usual[:, NOW])[:, :-1]
        expected, today = line.usual[:, LEAD_IN:] + np.rint(kept * before), said[:, 1:] - step
        alike = _nearness(expected, past_expected)
        habit = np.vecdot(alike, _nearness(today, past_said)) / (_PEAK**2 * _WIDTH)
        bell = np.exp(-((today - expected) ** 2) / (2 * variance)) / np.sqrt(variance)
        days = alike.sum(axis=-1) / _PEAK
        return np.asarray((habit + _TUNED.bell_days * bell) / (days + _TUNED.bell_days) + 1e-300)

    stepped = np.mean([[density(step) for step in side] for side in _STEPS], axis=1)
    return np.asarray(np.log(stepped) - np.log(density(0)))


def _nearness(now: Floats, past: Ints) -> Floats:
    """The axes are series, day of the block and past day."""
    distances = np.abs(now.astype(np.int64)[..., None] - past[:, None])
    return np.asarray(_KERNEL.take(distances, mode="clip"))
