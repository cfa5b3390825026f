"""Figures from counts. Each takes one window or a block of them; an undefined figure is NaN."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from monitor.verification.scores.counts import TICKS, Bools, Counts, Floats, Ints


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """A quotient that is NaN where there is nothing to divide by."""
    bottom = np.asarray(bottom)
    divisor = np.where(bottom == 0, np.nan, bottom) if bottom.ndim else float(bottom) or np.nan
    return np.asarray(np.divide(top, divisor, dtype=np.float64))


def base_rate(counts: Counts) -> Floats:
    """How often did the event happen? Events over pairs, from 0 to 1."""
    return ratio(counts.total_events, counts.total_pairs)


def mean_probability(counts: Counts) -> Floats:
    """How often did the model expect it? For a reliable model, close to the base rate."""
    return ratio(counts.pairs @ counts.ticks, counts.total_pairs * TICKS)


def brier(counts: Counts) -> Floats:
    """How far were the probabilities from what happened? (Brier 1950.)

    The mean of (probability - outcome)², from 0, which is perfect, to 1.
    """
    p = counts.probabilities
    error = np.einsum("...v,v", counts.pairs - counts.events, p**2)
    return ratio(error + np.einsum("...v,v", counts.events, (1 - p) ** 2), counts.total_pairs)


def auc(counts: Counts) -> Floats:
    """How often did a flare day get a higher probability than a quiet day?

    The area under the ROC curve, with ties as half: 0.5 is chance and 1 is perfect.
    """
    # The area above the diagonal is the mean PSS over the quiet days' values, by trapezoids.
    quiet = counts.pairs - counts.events
    doubled = np.einsum("...v,...v", quiet, counts.separation, dtype=np.float64)
    doubled += np.einsum("...v,...v", quiet[..., :-1], counts.separation[..., 1:], dtype=np.float64)
    non_events = (counts.total_pairs - counts.total_events).astype(np.float64)
    return 0.5 + ratio(doubled, 2 * non_events * _contrasts(counts))


def pss_curve(counts: Counts) -> Floats:
    """How well does "yes from this value up" part flare days from quiet days? (Kubo 2019.)

    The Peirce skill score, POD - POFD, at each of `counts.ticks`: from -1 to 1, which is perfect.
    """
    return ratio(counts.separation, _contrasts(counts)[..., None])


def _contrasts(counts: Counts) -> Ints:
    return np.asarray(counts.total_events * (counts.total_pairs - counts.total_events))


class Peak(NamedTuple):
    """PSS is greatest for thresholds above `threshold_low` and up to `threshold_high`."""

    threshold_low: Floats
    threshold_high: Floats
    gap: Floats
    pss_max: Floats
    pss_at_base_rate: Floats


def peak(counts: Counts) -> Peak:
    """Does PSS peak at the base rate, as a reliable model's must? (Kubo 2019.)

    Of the intervals where PSS is greatest, this takes the one nearest to the base rate. The gap is
    the signed distance to it: 0 is perfect, and above 0 means over-forecasting near the base rate.
    """
    shape = counts.total_pairs.shape
    if not len(counts.ticks):
        return Peak(*(np.full(shape, np.nan) for _ in Peak._fields))
    ticks, separation = counts.ticks, np.atleast_2d(counts.separation)
    pairs = np.maximum(counts.total_pairs.reshape(-1), 1)
    events = counts.total_events.reshape(-1)
    greatest = separation.max(axis=1)
    best = separation == greatest[:, None]

    # Column i stands for the thresholds in (ticks[i - 1], ticks[i]].
    column, last = np.arange(len(ticks), dtype=np.int32), len(ticks) - 1
    home = np.searchsorted(ticks, -(-events * TICKS // pairs))
    from_home = column >= home[:, None].astype(np.int32)
    above, below = best & from_home, best & ~from_home
    up, down = above.argmax(axis=1), _last(below)
    rise = np.maximum(ticks[up - 1] * pairs - events * TICKS, 0)
    fall = events * TICKS - ticks[down] * pairs
    upward = above.any(axis=1) & (~below.any(axis=1) | (rise <= fall))

    beyond = column > np.where(upward, up, down)[:, None].astype(np.int32)
    low, after = _last(~best & ~beyond), ~best & beyond
    high = np.where(after.any(axis=1), after.argmax(axis=1) - 1, last)
    at_home = np.where(home > last, 0, separation[np.arange(len(home)), np.minimum(home, last)])

    scale = np.where(greatest > 0, TICKS, np.nan)  # without skill, there is no peak to place
    contrasts = _contrasts(counts)
    return Peak(
        (ticks[low] / scale).reshape(shape),
        (ticks[high] / scale).reshape(shape),
        (np.where(upward, rise, -fall) / (pairs * scale)).reshape(shape),
        ratio(greatest.reshape(shape), contrasts),
        ratio(at_home.reshape(shape), contrasts),
    )


def _last(mask: Bools) -> Ints:
    return np.asarray(mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1))


class Bins(NamedTuple):
    """A reliability table. The last axis runs over equal bins from 0 to 1."""

    pairs: Ints
    events: Ints
    mean_probability: Floats
    observed_frequency: Floats


def bin_of(counts: Counts, bins: int) -> Ints:
    """Each value's bin. A bin holds its lower edge; the last holds 1 too."""
    return np.minimum(counts.ticks * bins // TICKS, bins - 1)


def reliability_table(counts: Counts, bins: int = 10) -> Bins:
    """When the model said about p, how often did the event follow? Ideally, p of the time."""
    occupied, starts = np.unique(bin_of(counts, bins), return_index=True)

    def binned(values: Ints) -> Ints:
        sums = np.zeros((*values.shape[:-1], bins), dtype=np.int64)
        sums[..., occupied] = np.add.reduceat(values, starts, axis=-1)
        return sums

    pairs, events = binned(counts.pairs), binned(counts.events)
    mean = ratio(binned(counts.pairs * counts.ticks), pairs * TICKS)
    return Bins(pairs, events, mean, ratio(events, pairs))


class _Pools(NamedTuple):
    """Runs of values, in each window, over which the event's frequency is taken as one."""

    window: Ints
    values: Ints
    pairs: Ints
    events: Ints


def _pools(counts: Counts) -> _Pools:
    """Pool adjacent violators. scipy fits one window at a time, and is slow to load."""
    pairs, events = np.atleast_2d(counts.pairs, counts.events)
    cells = pairs.nonzero()
    window, sums = cells[0], np.array([np.ones_like(cells[0]), pairs[cells], events[cells]])
    while len(window):
        _, pairs, events = sums
        apart = (events[1:] * pairs[:-1] > events[:-1] * pairs[1:]) | (window[1:] > window[:-1])
        if apart.all():
            break
        starts = np.append(0, apart.nonzero()[0] + 1)
        window, sums = window[starts], np.add.reduceat(sums, starts, axis=1)
    return _Pools(window, *sums)


def isotonic_curve(counts: Counts) -> Floats:
    """The event's frequency at each value of one window, pooled until it never falls (CORP)."""
    pools = _pools(counts)
    return np.repeat(pools.events / pools.pairs, pools.values)


class BrierTerms(NamedTuple):
    mcb: Floats
    dsc: Floats
    unc: Floats


def brier_terms(counts: Counts) -> BrierTerms:
    """Why is the Brier score what it is? (Dimitriadis, Gneiting and Jordan 2021.)

    Brier = MCB - DSC + UNC. MCB is what isotonic recalibration would save (0 is perfect), DSC is
    what the recalibrated model saves over the base rate, and UNC is the base rate's own score.
    """
    pools, rate, total = _pools(counts), base_rate(counts), counts.total_pairs
    errors = pools.events * (1 - pools.events / pools.pairs)
    recalibrated = ratio(np.bincount(pools.window, errors, total.size).reshape(total.shape), total)
    uncertainty = rate * (1 - rate)
    miscalibration = np.maximum(brier(counts) - recalibrated, 0)
    return BrierTerms(miscalibration, np.maximum(uncertainty - recalibrated, 0), uncertainty)
