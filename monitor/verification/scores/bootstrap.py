"""Intervals for figures that are summed over days, where each day resembles its neighbours."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

from monitor.verification.scores.counts import Floats, Ints
from monitor.verification.scores.kernel import ratio

Daily = Floats | Ints

FEWEST_DAYS = 27  # one solar rotation, so that February can have an interval
MIN_FLARE_DAYS = 5
MIN_RUNS = 3
INTERVAL_NEEDS = (
    f"{FEWEST_DAYS} days, with {MIN_FLARE_DAYS} quiet days and {MIN_FLARE_DAYS} flare days in "
    f"{MIN_RUNS} separate runs"
)
DRAWS = 4000
_LONGEST_BLOCK = 27  # one solar rotation, over which the same regions stay in view and return


def intervals(
    figures: Callable[[Floats], Floats], daily: Daily, confidence: float
) -> tuple[Floats, Floats]:
    """The low and high ends of each figure, by a circular block bootstrap of whole days.

    `daily` has a row for each quantity and a column for each day, in order. `figures` turns the
    quantities' sums into a row for each figure. The same input gives the same intervals, and
    they are NaN under `FEWEST_DAYS` days.
    """
    days = daily.shape[1]
    if days < FEWEST_DAYS:
        return central_range(figures(np.full((len(daily), 1), np.nan)), 0)
    length = min(round(days**0.5), _LONGEST_BLOCK)
    blocks = round(days / length)
    wrapped = np.hstack([daily, daily[:, : length - 1]])
    block_sums = (np.convolve(row, np.ones(length), "valid") for row in wrapped)
    sums = np.array([row.take(_block_starts(days, blocks)).sum(axis=0) for row in block_sums])
    # Plain percentiles are too narrow when blocks are few; this widens them as Student's t would.
    tail = ndtr(stdtrit(blocks - 1, (1 - confidence) / 2) * (blocks / (blocks - 1)) ** 0.5)
    return central_range(figures(sums), tail)


def score_intervals(
    figures: Callable[[Floats], Floats],
    daily: Daily,
    confidence: float,
    *,
    pairs: Daily,
    events: Daily,
) -> tuple[Floats, Floats]:
    """The `intervals` of scores, which are NaN unless the days' counts meet INTERVAL_NEEDS.

    A bootstrap only repeats what happened. From days with hardly a flare, it would be sure that
    the lowest forecast is the best, and one run of flare days is a single region's doing. A long
    run counts again each time that a region could have crossed the disk.
    """
    edges = np.flatnonzero(np.diff(events > 0, prepend=False, append=False))
    runs = np.ceil((edges[1::2] - edges[::2]) / (_LONGEST_BLOCK / 2)).sum()
    fewer = min((events > 0).sum(), (events < pairs).sum())
    telling = fewer >= MIN_FLARE_DAYS and runs >= MIN_RUNS
    return intervals(figures, daily if telling else daily[:, :0], confidence)


def ratio_interval(top: Daily, bottom: Daily, confidence: float) -> tuple[float, float]:
    """The interval of sum(top) / sum(bottom), given one value of each for every day, in order."""
    low, high = intervals(first_over_second, np.array([top, bottom], float), confidence)
    return low.item(), high.item()


def first_over_second(sums: Floats) -> Floats:
    return ratio(sums[:1], sums[1])


def central_range(draws: Floats, tail: float) -> tuple[Floats, Floats]:
    """Each row's range without the share `tail` at either end, among the draws that are defined."""
    # As `np.nanquantile`, which takes several times as long. NaN sorts last.
    ordered, last = np.sort(draws, axis=1), (~np.isnan(draws)).sum(axis=1) - 1
    places, rows = np.outer([tail, 1 - tail], last.clip(0)), np.arange(len(draws))
    below, above = (ordered[rows, whole(places).astype(int)] for whole in (np.floor, np.ceil))
    low, high = below + (above - below) * (places % 1)
    return low, high


@lru_cache(maxsize=4)
def _block_starts(days: int, blocks: int) -> Ints:
    return np.random.default_rng(0).integers(days, size=(DRAWS, blocks)).T.copy()
