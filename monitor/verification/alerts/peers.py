"""The early warning `shifted`: a series has left its usual place among its peers.

On a day when it has too few of them, flare history stands in. Days are taken in blocks that are
fixed on the calendar. Evidence is in whole numbers and reaches back LOOK_BACK days at most, so a
day's result is the same to the last bit however the history was split, and in whatever order the
series come.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from monitor.verification.alerts import alone, panels
from monitor.verification.alerts.place import BLOCK, LEAD_IN, LEARNED_DAYS, UNIT, Evidence
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import Bools, Floats, Ints

_TUNED = TUNING.peers
MIN_MODELS = 3  # a series and two peers
LONGEST_WARNING = _TUNED.longest_warning
_FOLLOWED = LONGEST_WARNING // BLOCK + 1  # earlier blocks whose evidence counts
LOOK_BACK = LEAD_IN + (_FOLLOWED + 1) * BLOCK  # calendar days

_WARNS, _MOST_HELD = _TUNED.warns * UNIT, _TUNED.most_held * UNIT
_REMEMBERED = _TUNED.most_remembered * UNIT


class Shifts(NamedTuple):
    """A row for each series and a column for each day. A day with no forecast is False or NaN."""

    shifted: Bools
    since: Floats  # the day on which the step began, in days since 1970; NaN unless shifted
    factor: Floats  # the step in odds, above 1 if it is upwards; NaN unless shifted
    usual: Floats  # the probability that its usual place implies
    peer_level: Floats  # the median of the other models' probabilities, given two of them


class _Group(NamedTuple):
    ticks: Ints
    afresh: Bools
    history: Ints
    models: Ints


class _Block(NamedTuple):
    evidence: Evidence
    peer_level: Floats


def find_shifts(
    ticks: Ints,
    models: Ints,
    first_day: int,
    begin: int = 0,
    afresh: Bools | None = None,
    history: Ints | None = None,
) -> Shifts:
    """The shifts in one group of series, from column `begin` on.

    `ticks` has a row for each series and a column for each calendar day from `first_day` (in days
    since 1970), with -1 for no forecast. Series with the same number in `models` are one model's.
    The lower number wins a tie between peers, so number the models in order of name.
    `afresh` and `history` have the shape of `ticks`. They hold the days on which a model was
    mended, and flare history's tick for each forecast's window, or -1.
    """
    series, days = ticks.shape
    shape = (series, days - begin)
    found = Shifts(np.zeros(shape, dtype=np.bool_), *np.full((4, *shape), np.nan))
    if afresh is None:
        afresh = np.zeros(ticks.shape, dtype=np.bool_)
    if history is None:
        history = np.full(ticks.shape, -1)
    group, first = _Group(ticks, afresh, history, models), begin - (first_day + begin) % BLOCK
    starts = range(first, days, BLOCK)
    blocks = [_block(group, start, np.ones(series, dtype=np.bool_)) for start in starts]
    recent = _before(group, first, begin, [block.evidence for block in blocks[:_FOLLOWED]])
    for start, (evidence, peer_level) in zip(starts, blocks, strict=True):
        recent.append(evidence)
        low, high = max(start, begin), min(start + BLOCK, days)
        age, factor = _warnings(recent)
        part, out = slice(low - start, high - start), slice(low - begin, high - begin)
        on = (ticks[:, low:high] >= 0) & ~np.isnan(age[:, part])
        found.shifted[:, out] = on
        found.since[:, out] = np.where(on, np.arange(low, high) + first_day - age[:, part], np.nan)
        found.factor[:, out] = np.where(on, factor[:, part], np.nan)
        found.usual[:, out] = expit(evidence.usual[:, part] / UNIT)
        found.peer_level[:, out] = expit(peer_level[:, part] / UNIT)
    return found


def _before(group: _Group, start: int, begin: int, ahead: Sequence[Evidence]) -> deque[Evidence]:
    """The blocks before column `start`, as far back as they matter to each series from `begin` on.

    Once a series' evidence has fallen by all that can be held, nothing earlier affects whether it
    is warned. If it may be, in the blocks `ahead`, the step's date needs more.
    """
    recent: deque[Evidence] = deque(maxlen=_FOLLOWED + 1)
    unsettled = np.ones(len(group.ticks), dtype=np.bool_)
    for back in range(_FOLLOWED if ahead else 0):
        scores = np.concatenate([block.scores[:, unsettled] for block in (*recent, *ahead)], -1)
        past = back * BLOCK + begin - start
        may_warn = _lasting(_rise(scores))[..., past:].any(axis=-1)
        fall = _rise(-scores[..., :past]).max(axis=-1, initial=0)
        unsettled[unsettled] = (fall < np.where(may_warn, _REMEMBERED, _MOST_HELD)).any(axis=0)
        if not unsettled.any():
            break
        recent.appendleft(_block(group, start - (back + 1) * BLOCK, unsettled).evidence)
    return recent


def _block(group: _Group, start: int, wanted: Bools) -> _Block:
    """The block that opens at column `start`, which may lie outside the matrix."""
    series, days = group.ticks.shape
    found = _Block(Evidence.none(series), np.full((series, BLOCK), np.nan))
    opens, closes = start - LEAD_IN, start + BLOCK
    low, high = max(opens, 0), min(closes, days)
    if high <= max(start, 0) or not wanted.any():
        return found
    rows = np.flatnonzero(group.ticks[:, low:high].max(axis=1) >= 0)
    rows = rows[np.argsort(group.models[rows], kind="stable")]

    def window(cells: NDArray[Any], none: int) -> NDArray[Any]:
        padded = np.full((len(rows), closes - opens), none, cells.dtype)
        padded[:, low - opens : high - opens] = cells[rows, low:high]
        return padded

    ticks, afresh, history = map(window, group[:3], (-1, False, -1))
    models, wanted, unheard = group.models[rows], wanted[rows], ticks[:, LEAD_IN:] >= 0
    if len(set(models[unheard.any(axis=1)].tolist())) >= MIN_MODELS:
        heard = panels.weigh(ticks, afresh, models, wanted)
        for whole, part in zip(found.evidence, heard.evidence, strict=True):
            whole[..., rows[wanted], :] = part
        found.peer_level[rows[wanted]] = heard.peer_level
        unheard[wanted] &= ~heard.enough
    lone = wanted & (unheard & (history[:, LEAD_IN:] >= 0)).any(axis=1)
    if lone.any():
        weighed = alone.weigh(ticks[lone], afresh[lone], history[lone])
        instead = unheard[lone] & ~np.isnan(weighed.usual)
        for whole, part in zip(found.evidence, weighed, strict=True):
            whole[..., rows[lone], :] = np.where(instead, part, whole[..., rows[lone], :])
    rises, stormy = found.evidence.scores[0, rows[wanted]], _stormy(history[wanted])
    found.evidence.scores[0, rows[wanted]] = np.where(stormy, np.minimum(rises, 0), rises)
    found.evidence.scores[:, rows] -= _REMEMBERED * afresh[:, LEAD_IN:]
    return found


def _stormy(history: Ints) -> Bools:
    """The days of the block on which the flares bear out a rise, so that it is no evidence.

    In a storm a sound forecaster leaves flare history behind, and automatic peers too.
    """
    past = np.sort(history[:, :LEARNED_DAYS], axis=1)
    days = (past >= 0).sum(axis=1, keepdims=True)
    high = np.take_along_axis(past, -1 - (_TUNED.storm * days).astype(np.int64), axis=1)
    return np.asarray((history[:, LEAD_IN:] > high) & (days >= _TUNED.min_forecasts))


def _warnings(recent: Sequence[Evidence]) -> tuple[Floats, Floats]:
    """For the last block, the days since each step (NaN with no warning) and its factor.

    A step is dated by a longer memory than its warning has, so that a few usual-looking days do
    not make one step two.
    """
    age, factor = np.full((2, *recent[-1].counted.shape), np.nan)
    for side, sign in enumerate((1, -1)):
        scores = np.hstack([block.scores[side] for block in recent])
        rows = np.flatnonzero(_lasting(_rise(scores))[:, -BLOCK:].any(axis=1))
        if not len(rows):
            continue
        held, remembered = _held(scores[rows], np.array([_MOST_HELD, _REMEMBERED]))
        through = np.arange(1, scores.shape[1] + 1)
        began = np.maximum.accumulate((remembered == 0) * through, axis=-1)[:, -BLOCK:]
        days = through[-BLOCK:] - 1 - began
        size = _total_since(began, [block.departure[rows] for block in recent])
        size /= np.maximum(_total_since(began, [block.counted[rows] for block in recent]), 1)
        on = (
            _lasting(held)[:, -BLOCK:]
            & (days < LONGEST_WARNING)
            & (sign * size >= math.log(_TUNED.least_factor) * UNIT)
        )
        on &= ~(age[rows] < days)  # of two steps, the newer is shown
        age[rows] = np.where(on, days, age[rows])
        factor[rows] = np.where(on, np.exp(size / UNIT), factor[rows])
    return age, factor


def _lasting(evidence: Floats) -> Bools:
    """From each day when the evidence reaches _WARNS until none is left."""
    through = np.arange(1, evidence.shape[-1] + 1)
    marks = np.array([evidence >= _WARNS, evidence == 0])
    warned, ended = np.maximum.accumulate(marks * through, axis=-1)
    return np.asarray(warned > ended)


def _rise(scores: Floats) -> Floats:
    """For each day, the greatest total of a run that ends there."""
    totals = scores.cumsum(axis=-1)
    return np.asarray(totals - np.minimum(np.minimum.accumulate(totals, axis=-1), 0))


def _held(scores: Floats, limits: Floats) -> Floats:
    """For each limit, each row's running total, which is kept between 0 and that limit.

    >>> _held(np.array([[-1.0, 5, 5, -3, -9]]), np.array([8, 20])).tolist()
    [[[0.0, 5.0, 8.0, 5.0, 0.0]], [[0.0, 5.0, 10.0, 7.0, 0.0]]]
    """
    held = scores.T[..., None].repeat(len(limits), axis=-1)
    before = np.zeros(held.shape[1:])
    for today in held:
        before = np.minimum(np.maximum(before + today, 0), limits, out=today)
    return held.T


def _total_since(began: Ints, blocks: Sequence[Floats | Bools]) -> Floats:
    totals = np.hstack([np.zeros((len(began), 1)), *blocks]).cumsum(axis=1)
    return np.asarray(totals[:, -BLOCK:] - np.take_along_axis(totals, began, axis=1))
