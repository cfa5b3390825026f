"""The early warning `shifted`: a series has left its usual place among its peers.

The peers are dealt into two panels, and each gives its own estimate of what the series should say.
Days are taken in blocks that are fixed on the calendar. Log-odds are whole numbers of 1/UNIT, held
as floats so that matrix products are quick. Their sums stay below 2**53 and reach back LOOK_BACK
days at most, so a day's result is the same to the last bit however the history was split, and in
whatever order the series come.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

_TUNED = TUNING.peers
UNIT = 256
_WEIGHT_UNIT = 1 << 14

MIN_MODELS = 3  # a series and two peers
LEARNED_DAYS, BLOCK = _TUNED.learned_days, _TUNED.block
LEAD_IN = LEARNED_DAYS + _TUNED.gap
LONGEST_WARNING = _TUNED.longest_warning
_FOLLOWED = LONGEST_WARNING // BLOCK + 1  # earlier blocks whose evidence counts
LOOK_BACK = LEAD_IN + (_FOLLOWED + 1) * BLOCK  # calendar days
_NOW = slice(LEAD_IN - 1, None)  # the block and the day before it

_RESTING, _STEP = _TUNED.resting * UNIT**2, _TUNED.step * UNIT
_WARNS, _MOST_HELD = _TUNED.warns * UNIT, _TUNED.most_held * UNIT


class Forecasts(NamedTuple):
    """A row for each series or model. The first LEARNED_DAYS columns are those to learn from."""

    log_odds: Floats  # 0 where there is none
    present: Bools


class Place(NamedTuple):
    """The axes are panel, series and day."""

    known: Bools
    close: Bools  # whether the series has followed that day's peers at all
    usual: Floats
    spread: Floats  # only for the days after those learned from
    persistence: Floats  # the share of a day's departure that usually remains the next day


def usual_place(own: Forecasts, peers: Forecasts, allowed: Bools) -> Place:
    """A straight line from each panel's level to each series, and the scatter about it.

    `own` holds only the days to learn from. `allowed` says which peers each series may have.
    """
    level, weights = _panel_levels(own, peers, allowed)
    known, close = weights > 0, weights >= _weight(np.array(_TUNED.close))
    counted = (own.present & known[..., :LEARNED_DAYS]).astype(np.float64)
    days = _total(counted, counted)
    share = 1 / np.maximum(days, 1)

    centre = np.rint(_total(own.log_odds, counted) * share)
    level -= np.rint(_total(level[..., :LEARNED_DAYS], counted) * share)
    past = level[..., :LEARNED_DAYS] * counted
    variance = _total(past, past) * share + _RESTING
    covariance = (_total(past, own.log_odds) - centre * _total(past, counted)) * share + _RESTING
    usual = np.rint(centre + covariance / variance * level)

    error = (own.log_odds - usual[..., :LEARNED_DAYS]) * counted
    squares, sizes = _total(error, error) + 1, np.abs(error)
    # Many models keep closer to their peers on a quiet Sun than on an active one.
    tilt = _TUNED.tilt * _total(sizes, past) / (_total(sizes, counted) + 1) / variance
    reach = 2 * np.sqrt(variance)
    widening = np.exp(2 * tilt * np.clip(level[..., LEARNED_DAYS:], -reach, reach))
    spread = np.sqrt(
        squares * share * (1 + _TUNED.doubt * share) * widening + (_TUNED.least_spread * UNIT) ** 2
    )
    persistence = np.clip(
        _total(error[..., 1:], error[..., :-1]) / squares, 0, _TUNED.most_persistence
    )
    return Place(known & (days >= _TUNED.min_forecasts), close, usual, spread, persistence)


def _total(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.vecdot(first, second)[..., None])


def _panel_levels(own: Forecasts, peers: Forecasts, allowed: Bools) -> tuple[Floats, Floats]:
    """Each panel's weighted mean, and the total weight of its peers that forecast that day.

    Each peer is first put on the series' own scale, so that a missing peer moves nothing.
    """
    present = peers.present.astype(np.float64)
    x, has_x = own.log_odds, own.present.astype(np.float64)
    y, has_y = peers.log_odds[:, :LEARNED_DAYS].T, present[:, :LEARNED_DAYS].T
    days = has_x @ has_y
    share = 1 / np.maximum(days, 1)
    mean_x, mean_y = x @ has_y * share, has_x @ y * share
    spread_x = np.sqrt((x * x) @ has_y * share - mean_x**2 + _RESTING)
    spread_y = np.sqrt(has_x @ (y * y) * share - mean_y**2 + _RESTING)
    likeness = (x @ y * share - mean_x * mean_y + _RESTING) / (spread_x * spread_y)
    allowed = allowed & (days >= _TUNED.min_forecasts)

    rank = np.argsort(
        np.argsort(np.where(allowed, -likeness, np.inf), axis=1, kind="stable"), axis=1
    )
    weight = _weight(likeness) * allowed
    weight = np.stack([weight * (rank % 2 == panel) for panel in (0, 1)])
    scale = spread_x / spread_y
    sums = np.rint(weight * scale) @ peers.log_odds
    sums += np.rint(weight * (mean_x - scale * mean_y)) @ present
    weights = weight @ present
    return np.rint(sums / np.maximum(weights, 1)), weights


def _weight(likeness: Floats) -> Floats:
    explained = np.clip(likeness, *_TUNED.likeness) ** 2
    return np.asarray(np.rint((explained / (1 - explained)) ** 2 * _WEIGHT_UNIT))


class Evidence(NamedTuple):
    """The last two axes are series and day."""

    scores: Floats  # log-likelihood ratios, in 1/UNIT, of a step upwards and of one downwards
    departure: Floats  # from the usual place, in 1/UNIT of log-odds; 0 unless counted
    counted: Bools
    usual: Floats  # a probability
    peer_level: Floats

    @classmethod
    def none(cls, series: int) -> "Evidence":
        shape = (series, BLOCK)
        nowhere, unknown = np.zeros(shape, dtype=np.bool_), np.full((2, *shape), np.nan)
        return cls(np.zeros((2, *shape)), np.zeros(shape), nowhere, *unknown)


def weigh(ticks: Ints, models: Ints, afresh: Bools, wanted: Bools) -> Evidence:
    """The evidence on the `wanted` rows.

    The columns are LEAD_IN days and then the block. The rows are in order of model.
    """
    log_odds = _log_odds(ticks)
    by_model, model = _by_model(Forecasts(log_odds, ticks >= 0), models)
    ticks, log_odds, model, afresh = ticks[wanted], log_odds[wanted], model[wanted], afresh[wanted]
    issued, graded = ticks >= 0, (ticks > 0) & (ticks < TICKS)

    # A mended series learns only from the days since, and so has no place for a while.
    mended_later = np.logical_or.accumulate(afresh[:, LEAD_IN - 1 : 0 : -1], axis=1)[:, ::-1]
    learnable = issued[:, :LEARNED_DAYS] & ~mended_later[:, :LEARNED_DAYS]
    learned = learnable & graded[:, :LEARNED_DAYS]
    own = Forecasts(log_odds[:, :LEARNED_DAYS] * learned, learned)
    chosen = _possible_peers(by_model.present)
    peers = Forecasts(by_model.log_odds[chosen], by_model.present[chosen])
    place = usual_place(own, peers, chosen != model[:, None])
    known = place.known[..., _NOW].all(axis=0) & issued[:, _NOW]
    known[:, 1:] &= ~np.logical_or.accumulate(afresh[:, LEAD_IN:], axis=1)

    expected, said, counted = place.usual[..., _NOW], log_odds[:, _NOW], graded[:, _NOW] & known
    for end, sign in ((0, -1), (TICKS, 1)):
        at_end = ticks == end
        if at_end[:, _NOW].any():
            meant = _meaning(at_end[:, :LEARNED_DAYS] & learnable, sign, own, place)
            surprising = at_end[:, _NOW] & (sign * (meant - expected) > _STEP).all(axis=0)
            said, counted = np.where(surprising, meant, said), counted | (surprising & known)

    usual = _reconciled(expected, said)
    return Evidence(
        _scores(said - expected, counted, place),
        ((log_odds[:, _NOW] - usual) * counted)[:, 1:],
        counted[:, 1:],
        np.where(known, expit(usual / UNIT), np.nan)[:, 1:],
        np.where(issued[:, LEAD_IN:], expit(_median_of_others(by_model)[model] / UNIT), np.nan),
    )


def _log_odds(ticks: Ints) -> Floats:
    """It is 0 where there is no forecast."""
    p = np.clip(ticks / TICKS, _TUNED.end_of_scale, 1 - _TUNED.end_of_scale)
    return np.where(ticks >= 0, np.rint(np.log(p / (1 - p)) * UNIT), 0)


def _by_model(series: Forecasts, models: Ints) -> tuple[Forecasts, Ints]:
    """Each model's mean, so that it counts once as a peer, and each series' row there."""
    _, firsts, model = np.unique(models, return_index=True, return_inverse=True)
    if len(firsts) == len(models):
        return series, model
    counts = np.add.reduceat(series.present, firsts, dtype=np.float64)
    means = np.add.reduceat(series.log_odds, firsts) / np.maximum(counts, 1)
    return Forecasts(np.rint(means), counts > 0), model


def _possible_peers(present: Bools) -> Ints:
    """Of the models that are still forecasting, those with the fullest records."""
    active = np.flatnonzero(present[:, LEARNED_DAYS:LEAD_IN].any(axis=1))
    record = present[active, :LEARNED_DAYS].sum(axis=1)
    return active[np.argsort(-record, kind="stable")[: _TUNED.most_peers]]


def _meaning(at_end: Bools, sign: int, own: Forecasts, place: Place) -> Floats:
    """The log-odds that a series' 0% (with `sign` -1) or its 100% has stood for.

    Many models say 0% whenever they see no active region, and a fault in their odds leaves that
    unchanged. So such a forecast counts only on a day when the peers imply something far from it.
    The series' most extreme other forecast counts as one more case, for there may be none.
    """
    extreme = sign * (sign * own.log_odds).max(axis=1, where=own.present, initial=-TICKS)
    cases = at_end & place.known[..., :LEARNED_DAYS]
    total = place.usual[..., :LEARNED_DAYS].sum(axis=(0, 2), where=cases)
    return np.asarray(np.rint((total + extreme) / (cases.sum(axis=(0, 2)) + 1))[:, None])


def _scores(departures: Floats, counted: Bools, place: Place) -> Floats:
    """The lesser of the two panels' evidence, so that one broken peer cannot cause a warning."""
    spread = place.spread[..., _TUNED.gap - 1 :]
    z, kept = departures / spread, place.persistence * counted[:, :-1]
    news = z[..., 1:] - kept * z[..., :-1]  # departures come in runs
    step = np.maximum(_STEP / spread[..., 1:], _TUNED.step_in_spreads)
    ratios = step * (np.stack([news, -news]) - step * (1 - kept) / 2) / (1 + kept)
    # Peers that a series does not follow can end its warning, but cannot begin one.
    most = _TUNED.most_a_day * UNIT * place.close[..., LEAD_IN:].all(axis=0)
    agreed = np.clip(ratios.min(axis=1) * UNIT, -_TUNED.most_a_day * UNIT, most)
    # Where the panels differ by a whole step, one may be broken, so the evidence counts less.
    at_odds = np.abs(departures[0] - departures[1])[:, 1:] > _STEP
    agreed = np.where(at_odds & (agreed > 0), agreed * _TUNED.lone_witness, agreed)
    return np.asarray(np.rint(agreed) * counted[:, 1:])


def _reconciled(expected: Floats, said: Floats) -> Floats:
    """Midway between the two panels or, where one of them may be broken, the nearer one."""
    first, second = expected
    nearer = np.where(np.abs(said - first) <= np.abs(said - second), first, second)
    return np.asarray(np.where(np.abs(first - second) > _STEP, nearer, (first + second) / 2))


def _median_of_others(by_model: Forecasts) -> Floats:
    present = by_model.present[:, LEAD_IN:]
    values = np.where(present, by_model.log_odds[:, LEAD_IN:], np.inf)
    ordered, others = np.sort(values, axis=0), present.sum(axis=0) - 1
    day, middle = np.arange(BLOCK), np.zeros(values.shape)
    for rank in ((others - 1) // 2, others // 2):
        below, above = ordered[rank, day], ordered[rank + 1, day]
        middle += np.where(values > below, below, above) / 2
    return np.where(others >= 2, middle, np.nan)


class Shifts(NamedTuple):
    """A row for each series and a column for each day. A day with no forecast is False or NaN."""

    shifted: Bools
    since: Floats  # the day on which the step began, in days since 1970; NaN unless shifted
    factor: Floats  # the step in odds, above 1 if it is upwards; NaN unless shifted
    usual: Floats  # the probability that the peers and the series' usual place imply
    peer_level: Floats  # the median of the other models' probabilities, given two of them


class _Group(NamedTuple):
    ticks: Ints
    models: Ints
    afresh: Bools


def find_shifts(
    ticks: Ints, models: Ints, first_day: int, begin: int = 0, afresh: Bools | None = None
) -> Shifts:
    """The shifts in one group of series, from column `begin` on.

    `ticks` has a row for each series and a column for each calendar day from `first_day` (in days
    since 1970), with -1 for no forecast. Series with the same number in `models` are one model's.
    The lower number wins a tie between peers, so number the models in order of name.
    `afresh` has the shape of `ticks`, and marks the days on which a model was mended.
    """
    series, days = ticks.shape
    shape = (series, days - begin)
    found = Shifts(np.zeros(shape, dtype=np.bool_), *np.full((4, *shape), np.nan))
    if afresh is None:
        afresh = np.zeros(ticks.shape, dtype=np.bool_)
    group, first = _Group(ticks, models, afresh), begin - (first_day + begin) % BLOCK
    recent = _before(group, first)
    for start in range(first, days, BLOCK):
        recent.append(_block(group, start, np.ones(series, dtype=np.bool_)))
        low, high = max(start, begin), min(start + BLOCK, days)
        age, factor = _warnings(recent)
        part, out = slice(low - start, high - start), slice(low - begin, high - begin)
        on = (ticks[:, low:high] >= 0) & ~np.isnan(age[:, part])
        found.shifted[:, out] = on
        found.since[:, out] = np.where(on, np.arange(low, high) + first_day - age[:, part], np.nan)
        found.factor[:, out] = np.where(on, factor[:, part], np.nan)
        found.usual[:, out] = recent[-1].usual[:, part]
        found.peer_level[:, out] = recent[-1].peer_level[:, part]
    return found


def _before(group: _Group, start: int) -> deque[Evidence]:
    """The blocks before column `start`, as far back as they matter to each series.

    Once a series' evidence has fallen by all that can be held, nothing earlier affects it.
    """
    recent: deque[Evidence] = deque(maxlen=_FOLLOWED + 1)
    unsettled = np.ones(len(group.ticks), dtype=np.bool_)
    for back in range(1, _FOLLOWED + 1):
        recent.appendleft(_block(group, start - back * BLOCK, unsettled))
        totals = recent[0].scores.cumsum(axis=-1)
        fall = np.maximum.accumulate(totals, axis=-1) - totals
        unsettled &= (fall.max(axis=-1) < _MOST_HELD).any(axis=0)
    return recent


def _block(group: _Group, start: int, wanted: Bools) -> Evidence:
    """The evidence of the block that opens at column `start`, which may lie outside the matrix."""
    ticks, models, afresh = group
    evidence, opens = Evidence.none(len(ticks)), start - LEAD_IN
    low, high = max(opens, 0), min(start + BLOCK, ticks.shape[1])
    if low >= high or not wanted.any():
        return evidence
    rows = np.flatnonzero(ticks[:, low:high].max(axis=1) >= 0)
    rows = rows[np.argsort(models[rows], kind="stable")]
    window = np.full((len(rows), LEAD_IN + BLOCK), -1)
    mended = np.zeros(window.shape, dtype=np.bool_)
    window[:, low - opens : high - opens] = ticks[rows, low:high]
    mended[:, low - opens : high - opens] = afresh[rows, low:high]
    if len(set(models[rows[(window[:, LEAD_IN:] >= 0).any(axis=1)]].tolist())) >= MIN_MODELS:
        weighed = weigh(window, models[rows], mended, wanted[rows])
        for whole, part in zip(evidence, weighed, strict=True):
            whole[..., rows[wanted[rows]], :] = part
    evidence.scores[:, rows] -= _MOST_HELD * mended[:, LEAD_IN:]
    return evidence


def _warnings(recent: Sequence[Evidence]) -> tuple[Floats, Floats]:
    """For the last block, the days since each step (NaN with no warning) and its factor.

    A warning lasts from the day when the held evidence reaches _WARNS until none is left.
    """
    age, factor = np.full((2, *recent[-1].counted.shape), np.nan)
    for side, sign in enumerate((1, -1)):
        scores = np.hstack([block.scores[side] for block in recent])
        totals = scores.cumsum(axis=1)
        rise = totals - np.minimum(np.minimum.accumulate(totals, axis=1), 0)
        rows = np.flatnonzero((rise.max(axis=1) >= _WARNS) & rise[:, -BLOCK:].any(axis=1))
        if not len(rows):
            continue
        held, through = _held(scores[rows]), np.arange(1, scores.shape[1] + 1)
        began = np.maximum.accumulate((held == 0) * through, axis=1)[:, -BLOCK:]
        warned = np.maximum.accumulate((held >= _WARNS) * through, axis=1)[:, -BLOCK:]
        days = through[-BLOCK:] - 1 - began
        size = _total_since(began, [block.departure[rows] for block in recent])
        size /= np.maximum(_total_since(began, [block.counted[rows] for block in recent]), 1)
        on = (
            (warned > began)
            & (days < LONGEST_WARNING)
            & (sign * size >= math.log(_TUNED.least_factor) * UNIT)
        )
        on &= ~(age[rows] < days)  # of two steps, the newer is shown
        age[rows] = np.where(on, days, age[rows])
        factor[rows] = np.where(on, np.exp(size / UNIT), factor[rows])
    return age, factor


def _held(scores: Floats) -> Floats:
    """Each row's running total, which is kept between 0 and _MOST_HELD.

    >>> (_held(np.array([[-1.0, 5, 5, -3, -9]]) * UNIT) / UNIT).tolist()
    [[0.0, 5.0, 8.0, 5.0, 0.0]]
    """
    held, before = scores.T.copy(), np.zeros(len(scores))
    for today in held:
        before = np.minimum(np.maximum(before + today, 0), _MOST_HELD, out=today)
    return held.T


def _total_since(began: Ints, blocks: Sequence[Floats | Bools]) -> Floats:
    totals = np.hstack([np.zeros((len(began), 1)), *blocks]).cumsum(axis=1)
    return np.asarray(totals[:, -BLOCK:] - np.take_along_axis(totals, began, axis=1))
