"""Histograms of pairs by probability, for one window or for thousands at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

TICKS = 1_000_000  # probabilities are counted in millionths
# Series are put this many days apart, so that one sorted search or running total serves them all.
DAYS_APART = 1 << 24
_BLOCK_CELLS = 1 << 15  # windows times values in one block: small enough to stay in the cache
_BLOCK_WINDOWS = 2_000


def to_ticks(probability: ArrayLike) -> Ints:
    return np.rint(np.asarray(probability, dtype=np.float64) * TICKS).astype(np.int64)


@dataclass(frozen=True)
class Counts:
    """Pairs and events at each probability. The last axis runs over `ticks`, which ascend.

    A leading axis, if any, runs over windows. A value may be empty in some of them.
    """

    ticks: Ints
    pairs: Ints
    events: Ints

    @classmethod
    def of(cls, ticks: Ints, outcomes: Ints) -> Self:
        values, column = np.unique(ticks, return_inverse=True)
        pairs = np.bincount(column, minlength=len(values))
        return cls(values, pairs, np.bincount(column[outcomes == 1], minlength=len(values)))

    def window(self, row: int) -> "Counts":
        """One window of a block, without the values that are empty in it."""
        held = self.pairs[row].nonzero()
        return Counts(self.ticks[held], self.pairs[row][held], self.events[row][held])

    @cached_property
    def probabilities(self) -> Floats:
        return self.ticks / TICKS

    @cached_property
    def total_pairs(self) -> Ints:
        return np.asarray(self.pairs.sum(axis=-1))

    @cached_property
    def total_events(self) -> Ints:
        return np.asarray(self.events.sum(axis=-1))

    @cached_property
    def separation(self) -> Ints:
        """Hits * non-events - false alarms * events, saying "yes" from each value up.

        This is PSS * events * non-events, in integers so that ties are exact.
        """
        surplus = self.events * self.total_pairs[..., None]
        surplus -= self.pairs * self.total_events[..., None]
        return np.asarray(surplus - surplus.cumsum(axis=-1))  # a window's surpluses sum to zero


def rolling_counts(
    days: Ints, ticks: Ints, outcomes: Ints, length: int, ends: Ints
) -> Iterator[Counts]:
    """The windows of `length` calendar days that end on each of `ends`, a block at a time.

    `days` and `ends` ascend. A block holds only the values that occur in it, which bounds memory.
    """
    first = np.searchsorted(days, ends - length, side="right")
    after = np.searchsorted(days, ends, side="right")
    distinct, at = np.count_nonzero(np.diff(np.sort(ticks), prepend=-1)), 0
    while at < len(ends):
        ahead = slice(at, at + _BLOCK_WINDOWS)
        widths = np.minimum(after[ahead] - first[at], distinct)
        size = max(1, int((widths * np.arange(1, len(widths) + 1) <= _BLOCK_CELLS).sum()))
        firsts, afters, at = first[at : at + size], after[at : at + size], at + size
        rows = np.arange(firsts[0], afters[-1])
        values, column = np.unique(ticks[rows], return_inverse=True)
        enters = np.searchsorted(afters, rows, side="right") * len(values) + column
        leaves = np.searchsorted(firsts, rows, side="right") * len(values) + column
        flared, shape = outcomes[rows] == 1, (len(firsts), len(values))
        pairs = _present(enters, leaves, shape)
        yield Counts(values, pairs, _present(enters[flared], leaves[flared], shape))


def _present(enters: Ints, leaves: Ints, shape: tuple[int, int]) -> Ints:
    """How many pairs each window holds of each value, from the cells where they come and go."""
    change = np.zeros((shape[0] + 1, shape[1]), dtype=np.int64)
    np.add.at(change.reshape(-1), enters, 1)
    np.subtract.at(change.reshape(-1), leaves, 1)
    return change[:-1].cumsum(axis=0)
