"""What chance alone would do to a perfectly reliable model that issued the same probabilities.

Each function takes one window. `inflation` is how many times clustered days widen a count's
variance: n clustered pairs are taken to be worth n / inflation independent ones.
"""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrik

from monitor.verification.scores.counts import TICKS, Counts, Floats, Ints
from monitor.verification.scores.kernel import (
    bin_of,
    mean_probability,
    ratio,
    reliability_table,
)

_DRAWS = 1000
_CELLS = 32  # neighbouring values are pooled to about this many, which bounds the cost
_REACH = 3.5  # standard deviations beyond which chance does not carry the peak


def consistency_bars(
    counts: Counts, inflation: float, confidence: float, bins: int = 10
) -> tuple[Floats, Floats]:
    """Where would each bin's observed frequency fall? (Bröcker and Smith 2007.) NaN if empty.

    In place of resampling, this takes the quantiles of a binomial with the same mean and variance.
    """
    table = reliability_table(counts, bins)
    p, mean = counts.probabilities, table.mean_probability
    which = bin_of(counts, bins)
    variance = inflation * np.bincount(which, counts.pairs * p * (1 - p), minlength=bins)
    trials = np.maximum(np.rint(ratio(mean * (1 - mean) * table.pairs**2, variance)), 1)

    def bar(level: float) -> Floats:
        frequency = np.clip(np.ceil(bdtrik(level, trials, mean)) / trials, 0, 1)
        return np.where(variance > 0, ratio(np.rint(frequency * table.pairs), table.pairs), mean)

    return bar((1 - confidence) / 2), bar((1 + confidence) / 2)


def gap_range(counts: Counts, inflation: float, confidence: float) -> tuple[float, float]:
    """Where would the gap fall? NaN where these probabilities would hardly ever give one."""
    sample = _thinned(counts, inflation)
    if len(sample.ticks) < 2:
        return np.nan, np.nan
    gaps = _gaps(pooled(sample, _cells_near_peak(sample)))
    if len(gaps) < _DRAWS / 20:
        return np.nan, np.nan
    # A model that is far off has another base rate than these draws, and less room on one side.
    pairs, events = counts.total_pairs, counts.total_events
    least, most = (counts.ticks[[1, -2]] * pairs - events * TICKS) / (pairs * TICKS)
    least, most = min(least, 0), max(most, 0)
    low, high = (min(max(float(end), least), most) for end in _central(gaps, confidence))
    return float(low), float(high)


def isotonic_band(counts: Counts, inflation: float, confidence: float) -> tuple[Floats, Floats]:
    """Where would the isotonic curve fall, at each of `counts.ticks`?

    The pointwise consistency band of Dimitriadis, Gneiting and Jordan (2021).
    """
    from scipy.optimize import isotonic_regression  # slow to load, and only charts need the band

    if not len(counts.ticks):
        return np.empty(0), np.empty(0)
    sample = _thinned(counts, inflation)
    cells = pooled(sample, even_cells(sample, _CELLS))
    # Each draw is raised above the one before, so that they can all be fitted in a single call.
    lift = 2 * np.arange(_DRAWS)[:, None]
    frequency = _redrawn(cells, np.float64).T / cells.pairs + lift
    fit = isotonic_regression(frequency.ravel(), weights=np.tile(cells.pairs, _DRAWS)).x
    low, high = _central((fit.reshape(frequency.shape) - lift).round(9), confidence)
    # A value between two cells takes the wider bound.
    return (
        np.append(0, low)[np.searchsorted(cells.ticks, counts.ticks, side="right")],
        np.append(high, 1)[np.searchsorted(cells.ticks, counts.ticks)],
    )


def pooled(counts: Counts, starts: Ints) -> Counts:
    """One window with the values from each of `starts` to the next joined at their mean."""
    pairs = np.add.reduceat(counts.pairs, starts)
    ticks = np.add.reduceat(counts.pairs * counts.ticks, starts) // pairs
    return Counts(ticks, pairs, np.add.reduceat(counts.events, starts))


def even_cells(counts: Counts, cells: int) -> Ints:
    """The first columns of up to twice `cells` runs of values, none of them crowded or wide."""
    if len(counts.ticks) <= 2 * cells:
        return np.arange(len(counts.ticks))
    by_rank = (counts.pairs.cumsum() - counts.pairs) * cells // counts.total_pairs
    by_value = (np.arcsin(np.sqrt(counts.probabilities)) * cells * 2 / np.pi).astype(np.int64)
    return np.flatnonzero(np.diff(by_rank + by_value, prepend=-1))


def _cells_near_peak(counts: Counts) -> Ints:
    """The first columns of runs of values, which are short wherever the peak might stray."""
    p, columns = counts.probabilities, np.arange(len(counts.ticks))
    if len(columns) <= _CELLS:
        return columns
    # How far PSS is expected to fall from its peak at each threshold, and the variance of that.
    fall, variance = np.zeros((2, len(columns)))
    fall[1:] = (counts.pairs * (p - mean_probability(counts)))[:-1].cumsum()
    variance[1:] = (counts.pairs * p * (1 - p))[:-1].cumsum()
    home = fall.argmin()
    near = columns[fall - fall[home] <= _REACH * np.sqrt(abs(variance - variance[home]))]
    return _cells_between(int(near[0]), int(near[-1]))


@lru_cache(maxsize=1024)
def _cells_between(first: int, last: int) -> Ints:
    return np.union1d(0, np.linspace(first, last, _CELLS).astype(np.int64))


def _thinned(counts: Counts, inflation: float) -> Counts:
    """An even selection of one in `inflation` of the probabilities issued, with no outcomes."""
    pairs = _steps(np.ceil(counts.pairs.cumsum() / inflation))
    kept = pairs > 0
    return Counts(counts.ticks[kept], pairs[kept], 0 * pairs[kept])


def _steps(totals: Floats) -> Ints:
    """The whole numbers that have these running totals. `np.diff` takes five times as long."""
    steps = totals.astype(np.int64)
    steps[..., 1:] = totals[..., 1:] - totals[..., :-1]
    return steps


def _redrawn(counts: Counts, kind: type[np.floating[Any]]) -> NDArray[np.floating[Any]]:
    """Events that follow the probabilities: a row for each value, and a column for each draw.

    Each value's events are its binomial's quantiles, in an order that is shuffled once and for all.
    That is far quicker than drawing them, leaves less to luck, and always gives the same result.
    """
    pairs, p = counts.pairs[:, None], counts.probabilities[:, None]
    mean, reach = pairs * p, 4 * np.sqrt(pairs * p * (1 - p)) + 2
    least = np.maximum(mean - reach, 0).astype(np.int64)
    values = np.minimum(least + np.arange(int(2 * reach.max()) + 1), pairs)
    below = bdtr(values, pairs, p)
    times = _steps(np.rint(below / below[:, -1:] * _DRAWS))
    ordered = values.astype(kind).repeat(times.ravel())
    return np.asarray(ordered.take(_shuffles()[: len(values)], mode="clip"))


@cache
def _shuffles() -> Ints:
    """Row i holds the numbers from i * _DRAWS up to the next row's, in a random order."""
    rows = np.arange((2 * _CELLS + 1) * _DRAWS).reshape(-1, _DRAWS)
    return np.random.default_rng(0).permuted(rows, axis=1)


def _gaps(cells: Counts) -> Floats:
    """`kernel.peak`'s gap for each draw that has one. Its other figures would triple the time."""
    pairs, ticks = cells.pairs, cells.ticks
    total, size = pairs.sum(), len(ticks)
    # No sum exceeds total², and single precision holds every whole number below 2²⁴ exactly.
    exact = np.float32 if total < 1 << 12 else np.float64
    # Row i gives the separation of "yes" above the i-th value, and the last row counts the events.
    column = np.arange(size)
    weights = (pairs.cumsum()[:, None] - total * (column <= column[:, None])).astype(exact)
    weights[-1] = 1
    sums = weights @ _redrawn(cells, exact)
    greatest = np.maximum(sums[:-1].max(axis=0), 1)
    peaks = (sums[:-1] == greatest).ravel().nonzero()[0]
    cut = peaks // _DRAWS
    draw = peaks - cut * _DRAWS
    rate = sums[-1][draw].astype(np.int64) * TICKS
    edges = ticks * total
    gaps = np.minimum(np.maximum(rate, edges[cut]), edges[1:][cut]) - rate
    # Of equal peaks, the nearest counts, and the one above where two are as near.
    nearest = np.full(_DRAWS, none := 1 << 62)
    np.minimum.at(nearest, draw, 2 * abs(gaps) + (gaps < 0))
    nearest = nearest[nearest < none]
    distance, below = nearest >> 1, nearest & 1
    return np.asarray(distance * (1 - 2 * below) / (total * TICKS))


def _central(draws: Floats, confidence: float) -> tuple[Floats, Floats]:
    ordered = np.sort(draws, axis=0)
    outside = int((len(draws) - 1) * (1 - confidence) / 2)
    return ordered[outside], ordered[-1 - outside]
