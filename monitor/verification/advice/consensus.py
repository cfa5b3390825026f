"""One forecast from several: the blend of today's members that would have done best lately.

A member earns weight by what it adds to the others, and not by its own score alone. Numbers are
whole, and held as floats so that matrix products are quick. Their sums stay below 2**53 and reach
back LOOK_BACK days at most, so a day's consensus is the same to the last bit however the history
was split, and in whatever order the members come.
"""

from typing import NamedTuple

import numpy as np

from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

_TUNED = TUNING.consensus
LOOK_BACK = _TUNED.look_back

_ERROR_UNIT = 1000
_SHARE_UNIT = 1024
_DAYS_AT_ONCE = 64


class Record(NamedTuple):
    """What the members said and what came: a column for each calendar day, with -1 for none."""

    ticks: Ints  # a row for each member; the first is flare history
    outcomes: Ints
    mended: Bools  # like `ticks`: the days on which a member's record starts afresh
    lag: int  # an outcome is known so many days later


class Weights(NamedTuple):
    """A row for each member, and a column for each blend."""

    shares: Ints  # all 0 where there is no consensus
    proven: Bools  # it has enough scored days


def weigh(record: Record, days: Ints, present: Bools, barred: Bools) -> Weights:
    """Each blend is of the members that are `present`, by what was known on its one of `days`.

    Flare history takes all the weight that nobody else may have. Without it, there must be
    several members.
    """
    shares, proven = np.zeros(present.shape, dtype=np.int64), np.zeros_like(present)
    mendings = np.flatnonzero(record.mended.any(axis=0))
    # Blends that are weighed together have the same mendings behind them.
    batches = days // _DAYS_AT_ONCE + np.searchsorted(mendings, days, side="right")
    for batch in np.unique(batches):
        blends = np.flatnonzero(batches == batch)
        past = np.arange(max(days[blends].min() - LOOK_BACK, 0), days[blends].max() + 1)
        age = days[blends] - past[:, None]
        counted = ((age >= record.lag) & (age <= LOOK_BACK)).astype(np.float64)
        mended_since = np.cumsum(record.mended[:, past[::-1]], axis=1)[:, ::-1]
        scored = (record.ticks[:, past] >= 0) & (record.outcomes[past] >= 0)
        scored &= mended_since == record.mended[:, past]
        proven[:, blends] = scored @ counted >= _TUNED.earned_after
        errors = _errors(record.ticks[:, past], record.outcomes[past], scored)
        shares[:, blends] = _deal(errors, counted, (present & ~barred & proven)[:, blends])
    shares[0] += present[0] & ~shares.any(axis=0)
    return Weights(shares * (present[0] | (present.sum(axis=0) >= _TUNED.least_models)), proven)


def blend(ticks: Ints, shares: Ints) -> Ints:
    """The weighted mean of each column, or -1 where nobody has weight.

    >>> blend(np.array([[100_000, 5], [500_000, 5]]), np.array([[3, 0], [1, 0]])).tolist()
    [200000, -1]
    """
    total = shares.sum(axis=0)
    return np.where(total, ((shares * ticks).sum(axis=0) + total // 2) // np.maximum(total, 1), -1)


def far_out(ticks: Ints) -> Bools:
    """The models that are all but certain, and far from every other member of their column.

    >>> far_out(np.array([[2, 2, 2], [98, 98, 90], [-1, 50, 3]]) * 10_000)[1].tolist()
    [True, False, False]
    """
    far, present = _TUNED.far_out * TICKS, ticks >= 0
    top = present & (ticks >= ticks.max(axis=0) - far)
    bottom = present & (ticks <= ticks.min(axis=0, where=present, initial=TICKS) + far)
    least, most = (round(each * TICKS) for each in _TUNED.credible)
    found = top & (top.sum(axis=0) == 1) & (ticks > most)
    found |= bottom & (bottom.sum(axis=0) == 1) & (ticks < least)
    found[0] = False
    return np.asarray(found & (present.sum(axis=0) > 1))


def _errors(ticks: Ints, outcomes: Ints, scored: Bools) -> Floats:
    """A member with no scored forecast is given flare history's error, or else the others' mean."""
    errors = np.rint((ticks / TICKS - outcomes) * _ERROR_UNIT) * scored
    mean = np.rint(errors.sum(axis=0) / np.maximum(scored.sum(axis=0), 1))
    return np.where(scored, errors, np.where(scored[0], errors[0], mean))


def _deal(errors: Floats, counted: Floats, eligible: Bools) -> Floats:
    """Give each share in turn to the member with which the blend's past errors are least.

    `errors` is members by past days, `counted` is 1 where a past day counts for a blend, and
    `eligible` is members by blends. `cost` is half of what one more share would add to the squared
    errors. Members that tie split the share.
    """
    caution = round(_TUNED.caution * _ERROR_UNIT**2)
    alone = ((errors * errors) @ counted + caution) * _SHARE_UNIT / 2
    alone[~eligible] = np.inf
    weights, blended = np.zeros(eligible.shape), np.zeros(counted.shape)
    for _ in range(_TUNED.shares):
        cost = errors @ (counted * blended) + caution * weights + alone
        best = cost == cost.min(axis=0)
        share = best * np.ceil(_SHARE_UNIT / best.sum(axis=0))
        weights += share
        gainers = best[:, eligible.any(axis=0)].any(axis=1)  # few, so this product is small
        blended += errors[gainers].T @ share[gainers]
    return weights * eligible
