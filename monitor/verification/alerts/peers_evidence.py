"""Each day's evidence, within one block of days, that a series has left its usual place."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from monitor.verification.alerts.peers_place import (
    LEARNED_DAYS,
    UNIT,
    Forecasts,
    Place,
    usual_place,
)
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

BLOCK = 28  # days for which one usual place is used
_GAP = 14  # days between those learned from and the block, so that a new step is not learned
LEAD_IN = LEARNED_DAYS + _GAP

_MOST_PEERS = 32  # keeps the work linear in a large group
_END_OF_SCALE = 0.002  # differences beyond this matter to nobody
_STEP = 1.5 * UNIT  # the step sought is 4.5 times in odds,
_STEP_IN_SPREADS = 2.0  # or this many spreads where that is more
_MOST_A_DAY = 2.5 * UNIT  # less than it takes to warn, so that one odd forecast never does
_LONE_WITNESS = 0.5  # the share of the evidence that counts when the panels disagree

_NOW = slice(LEAD_IN - 1, None)  # the block and the day before it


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
    p = np.clip(ticks / TICKS, _END_OF_SCALE, 1 - _END_OF_SCALE)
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
    return active[np.argsort(-record, kind="stable")[:_MOST_PEERS]]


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
    spread = place.spread[..., _GAP - 1 :]
    z, kept = departures / spread, place.persistence * counted[:, :-1]
    news = z[..., 1:] - kept * z[..., :-1]  # departures come in runs
    step = np.maximum(_STEP / spread[..., 1:], _STEP_IN_SPREADS)
    ratios = step * (np.stack([news, -news]) - step * (1 - kept) / 2) / (1 + kept)
    # Peers that a series does not follow can end its warning, but cannot begin one.
    most = _MOST_A_DAY * place.close[..., LEAD_IN:].all(axis=0)
    agreed = np.clip(ratios.min(axis=1) * UNIT, -_MOST_A_DAY, most)
    # Where the panels differ by a whole step, one may be broken, so the evidence counts less.
    at_odds = np.abs(departures[0] - departures[1])[:, 1:] > _STEP
    agreed = np.where(at_odds & (agreed > 0), agreed * _LONE_WITNESS, agreed)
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
