"""The evidence of a step in a series, from its place among its peers.

The peers are dealt into two panels, and each gives its own estimate of what the series should say.
"""

from typing import NamedTuple

import numpy as np

from monitor.verification.alerts.place import (
    BLOCK,
    LEAD_IN,
    LEARNED_DAYS,
    NOW,
    STEP,
    UNIT,
    Evidence,
    Line,
    Watched,
    log_odds,
    total,
)
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import Bools, Floats, Ints

_TUNED = TUNING.peers
_WEIGHT_UNIT = 1 << 14
_RESTING = _TUNED.resting * UNIT**2


class Forecasts(NamedTuple):
    """A row for each model."""

    log_odds: Floats  # 0 where there is none
    present: Bools


class Kinship(NamedTuple):
    """Twins are models whose forecasts move as one, and so are likely to break as one."""

    others: Bools  # series by peers: the peer is another model
    twins: Bools  # series by peers: it is of the series' own family
    family: Ints  # for each peer, the first peer of its family


class Heard(NamedTuple):
    evidence: Evidence
    enough: Bools  # the days on which the series had close peers of two other families
    peer_level: Floats  # the median of the other models' log-odds, given two of them


def weigh(ticks: Ints, afresh: Bools, models: Ints, wanted: Bools) -> Heard:
    """Of the `wanted` rows. The rows are in order of model."""
    by_model, model = _by_model(Forecasts(log_odds(ticks), ticks >= 0), models)
    own, model = Watched.of(ticks[wanted], afresh[wanted]), model[wanted]
    median = np.where(own.ticks[:, LEAD_IN:] >= 0, _median_of_others(by_model)[model], np.nan)
    if len(chosen := _possible_peers(by_model.present)) < 2:
        nothing = Evidence.none(len(model))
        return Heard(nothing, nothing.counted, median)
    peers = Forecasts(by_model.log_odds[chosen], by_model.present[chosen])
    kinship = _kinship(by_model, chosen, model)
    level, weights, families = _panel_levels(own, peers, kinship)
    attended = weights > 0
    line = Line.fit(own.log_odds, level, own.learned & attended[..., :LEARNED_DAYS], _TUNED.resting)
    placed = attended & (line.days >= _TUNED.min_forecasts)
    known = placed[..., NOW].all(axis=0) & own.judged
    said, counted = own.said(line.usual, placed)
    counted &= known

    expected = line.usual[..., NOW]
    for sign in (1, -1):  # a model at the end of its own scale can follow its peers no further
        spent = (said == own.extreme(sign)) & (sign * (expected - said) > 0)
        expected = np.where(spent, said, expected)
    close = (weights[..., LEAD_IN:] >= _weight(np.array(_TUNED.close))).all(axis=0)
    # One family's word is not enough, unless the series is the one that has left it.
    may_warn = close & (families | (kinship.others & kinship.twins).any(axis=1, keepdims=True))
    usual = _reconciled(expected, said)
    evidence = Evidence(
        _scores(said - expected, counted, line, may_warn),
        ((own.log_odds[:, NOW] - usual) * counted)[:, 1:],
        counted[:, 1:],
        np.where(known, usual, np.nan)[:, 1:],
    )
    return Heard(evidence, known[:, 1:] & close & families, median)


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


def _panel_levels(own: Watched, peers: Forecasts, kinship: Kinship) -> tuple[Floats, Floats, Bools]:
    """Each panel's weighted mean, its peers' weight that day, and whether they are two families.

    Each peer is first put on the series' own scale, so that a missing peer moves nothing.
    """
    present = peers.present.astype(np.float64)
    has_x = own.learned.astype(np.float64)
    x = own.log_odds[:, :LEARNED_DAYS] * has_x
    y, has_y = peers.log_odds[:, :LEARNED_DAYS].T, present[:, :LEARNED_DAYS].T
    days = has_x @ has_y
    share = 1 / np.maximum(days, 1)
    mean_x, mean_y = x @ has_y * share, has_x @ y * share
    spread_x = np.sqrt((x * x) @ has_y * share - mean_x**2 + _RESTING)
    spread_y = np.sqrt(has_x @ (y * y) * share - mean_y**2 + _RESTING)
    likeness = (x @ y * share - mean_x * mean_y + _RESTING) / (spread_x * spread_y)

    weight, enough = _dealt(likeness, days >= _TUNED.min_forecasts, kinship)
    scale = spread_x / spread_y
    sums = np.rint(weight * scale) @ peers.log_odds
    sums += np.rint(weight * (mean_x - scale * mean_y)) @ present
    weights = weight @ present
    return np.rint(sums / np.maximum(weights, 1)), weights, enough


def _dealt(likeness: Floats, familiar: Bools, kinship: Kinship) -> tuple[Floats, Bools]:
    """Each peer's weight in each panel, and whether the series has two other families.

    Families go to the panels in turn, the likest first. Each counts once, and the series' own not
    at all. Short of two other families, the peers are dealt one by one.
    """
    others, twins, family = kinship
    allowed, same = others & familiar, family == family[:, None]
    strangers = allowed & ~twins
    members = strangers @ same.astype(np.float64)
    heads = (members > 0) & (family == np.arange(len(family)))
    enough = heads.sum(axis=1, keepdims=True) >= 2
    likest = np.full(likeness.shape, -np.inf)
    np.maximum.at(likest.T, family, np.where(strangers, likeness, -np.inf).T)
    rank = np.where(enough, _ranks(likest, heads)[:, family], _ranks(likeness, allowed))
    share = np.where(enough, strangers / np.maximum(members, 1), allowed)
    weight = np.ceil(_weight(likeness) * share)
    panels = np.stack([weight * (rank % 2 == panel) for panel in (0, 1)])
    return panels, enough


def _ranks(likeness: Floats, allowed: Bools) -> Ints:
    return np.where(allowed, -likeness, np.inf).argsort(axis=1, kind="stable").argsort(axis=1)


def _kinship(models: Forecasts, chosen: Ints, own: Ints) -> Kinship:
    """Of the `own` rows with the `chosen` ones, by how their forecasts move from day to day.

    All sound models follow the Sun, so twins are those far more alike than a model's usual peer.
    """
    rows = np.union1d(chosen, own)
    chosen, own = rows.searchsorted(chosen), rows.searchsorted(own)
    said, present = models.log_odds[rows, :LEARNED_DAYS], models.present[rows, :LEARNED_DAYS]
    moved = (present[:, 1:] & present[:, :-1]).astype(np.float64)
    moves = np.diff(said) * moved
    squares = moves**2
    shared = (moves @ moves[chosen].T + 1) / np.sqrt(
        (squares @ moved[chosen].T + 1) * (moved @ squares[chosen].T + 1)
    )
    itself = chosen == np.arange(len(said))[:, None]
    compared = (moved @ moved[chosen].T >= _TUNED.least_moves) & ~itself
    unlike = np.where(compared, 1 - np.maximum(shared, 0) ** 2, np.inf)
    middle = np.take_along_axis(np.sort(unlike), compared.sum(axis=1, keepdims=True) // 2, axis=1)
    alike = itself | (compared & (unlike <= np.maximum(_TUNED.twin * middle, _TUNED.copy)))
    family = (alike[chosen] | alike[chosen].T).argmax(axis=1)
    family = family[family]
    return Kinship(~itself[own], alike[own] @ (family == family[:, None]), family)


def _weight(likeness: Floats) -> Floats:
    explained = np.clip(likeness, *_TUNED.likeness) ** 2
    return np.asarray(np.rint((explained / (1 - explained)) ** 2 * _WEIGHT_UNIT))


def _spread(line: Line) -> Floats:
    """For the days of NOW. Many models keep closer to their peers on a quiet Sun."""
    sizes = np.abs(line.error)
    tilt = total(sizes, line.level[..., :LEARNED_DAYS]) / (total(sizes, line.learned) + 1)
    reach = 2 * np.sqrt(line.variance)
    activity = np.clip(line.level[..., NOW], -reach, reach)
    widening = np.exp(2 * _TUNED.tilt * tilt / line.variance * activity)
    return np.sqrt(line.scatter(line.error) * widening + (_TUNED.least_spread * UNIT) ** 2)


def _scores(departures: Floats, counted: Bools, line: Line, may_warn: Bools) -> Floats:
    """The lesser of the two panels' evidence, so that one broken peer cannot cause a warning."""
    spread = _spread(line)
    z, kept = departures / spread, line.persistence(_TUNED.most_persistence) * counted[:, :-1]
    news = z[..., 1:] - kept * z[..., :-1]  # departures come in runs
    step = np.maximum(STEP / spread[..., 1:], _TUNED.step_in_spreads)
    ratios = step * (np.stack([news, -news]) - step * (1 - kept) / 2) / (1 + kept)
    # Peers that a series does not follow can end its warning, but cannot begin one.
    most = _TUNED.most_a_day * UNIT * may_warn
    agreed = np.clip(ratios.min(axis=1) * UNIT, -_TUNED.most_a_day * UNIT, most)
    # Where the panels differ by a whole step, one may be broken, so the evidence counts less.
    at_odds = np.abs(departures[0] - departures[1])[:, 1:] > STEP
    agreed = np.where(at_odds & (agreed > 0), agreed * _TUNED.lone_witness, agreed)
    return np.asarray(np.rint(agreed) * counted[:, 1:])


def _reconciled(expected: Floats, said: Floats) -> Floats:
    """Midway between the two panels or, where one of them may be broken, the nearer one."""
    first, second = expected
    nearer = np.where(np.abs(said - first) <= np.abs(said - second), first, second)
    return np.asarray(np.where(np.abs(first - second) > STEP, nearer, (first + second) / 2))


def _median_of_others(by_model: Forecasts) -> Floats:
    present = by_model.present[:, LEAD_IN:]
    values = np.where(present, by_model.log_odds[:, LEAD_IN:], np.inf)
    ordered, others = np.sort(values, axis=0), present.sum(axis=0) - 1
    day, middle = np.arange(BLOCK), np.zeros(values.shape)
    for rank in ((others - 1) // 2, others // 2):
        below, above = ordered[rank, day], ordered[rank + 1, day]
        middle += np.where(values > below, below, above) / 2
    return np.where(others >= 2, middle, np.nan)
