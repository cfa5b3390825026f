"""Merges a source's new listings with its stored ones. For each time and class, the newest wins.

A listing covers a rectangle: its period, by the fluxes from its floor up. The edges of all the
rectangles make a grid, and each cell of the grid belongs to one listing.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.records.batches import FLARES, Listing

_NOBODY = -1


class Patch(NamedTuple):
    """A row of the table of coverage: a period and a range of fluxes, and what is known of them."""

    start: datetime
    end: datetime
    floor: int
    ceiling: int | None  # the least flux that is too large for it
    names_regions: bool
    complete: bool
    gives_times: bool
    as_of: datetime | None

    @classmethod
    def of(cls, listing: Listing) -> "Patch":
        return cls(ceiling=None, as_of=listing.as_of, **vars(listing.coverage))


class Overlay:
    def __init__(self, stored: Sequence[Patch], listings: Sequence[Listing]) -> None:
        self._listings, self._first_new = listings, len(stored)
        self._patches = patches = [*stored, *map(Patch.of, listings)]
        self._times = sorted({time for each in patches for time in (each.start, each.end)})
        ceilings = {each.ceiling for each in patches if each.ceiling}
        self._fluxes = sorted({each.floor for each in patches} | ceilings)
        self._owners = np.full((len(self._times) - 1, len(self._fluxes)), _NOBODY)

        rows = {time: row for row, time in enumerate(self._times)}
        # A missing stamp is NaT, so every comparison with it is false.
        stamps = np.array([*(each.as_of for each in patches), None], dtype="datetime64[us]")
        self._before = self._owners.copy()
        for number, each in enumerate(patches):
            top = self._fluxes.index(each.ceiling) if each.ceiling else None
            area = np.s_[rows[each.start] : rows[each.end], self._fluxes.index(each.floor) : top]
            cells = self._owners[area]
            cells[~(stamps[cells] > stamps[number])] = number
            if number < self._first_new:
                self._before[area] = number

    def patches(self) -> list[Patch]:
        """The coverage that results, in the one form that it has whatever the order of arrival."""
        merged: list[Patch] = []
        ending_at: dict[Patch, int] = {}
        for row in range(len(self._owners)):
            for patch in self._patches_of(row):
                place = ending_at.pop(patch._replace(end=patch.start), len(merged))
                if place == len(merged):
                    merged.append(patch)
                else:
                    merged[place] = merged[place]._replace(end=patch.end)
                ending_at[patch._replace(start=patch.end)] = place
        return merged

    def changed_times(self) -> list[datetime]:
        """The edges of the periods in which something else can now be decided."""
        known = (p.complete * (1 + p.names_regions + 2 * p.gives_times) for p in self._patches)
        powers = np.array([*known, 0])
        rows = np.flatnonzero((powers[self._owners] != powers[self._before]).any(axis=1))
        return [self._times[rows[0]], self._times[rows[-1] + 1]] if len(rows) else []

    def displaced(self, stored_flares: pl.DataFrame) -> pl.DataFrame:
        """The stored flares whose time and class a new listing has taken over."""
        return stored_flares.filter(self._owners_of(stored_flares) >= self._first_new)

    def standing_flares(self) -> pl.DataFrame:
        """The new listings' flares, less those that a newer listing overrules."""
        frames = [each.flares.select(*FLARES) for each in self._listings]
        flares = pl.concat(frames, rechunk=True)
        listed_by = np.repeat(np.arange(len(frames)), [len(each) for each in frames])
        standing = flares.filter(self._owners_of(flares) == self._first_new + listed_by)
        return standing.unique().sort(FLARES.names())

    def _owners_of(self, flares: pl.DataFrame) -> NDArray[np.int64]:
        times = np.array(self._times, dtype="datetime64[us]")
        rows = np.searchsorted(times, flares["start"].to_numpy(), side="right")
        columns = np.searchsorted(self._fluxes, flares["flux"].to_numpy(), side="right")
        return np.asarray(np.pad(self._owners, 1, constant_values=_NOBODY)[rows, columns])

    def _patches_of(self, row: int) -> Iterator[Patch]:
        def knowledge(column: int) -> tuple[bool, bool, bool, datetime | None] | None:
            if (owner := self._owners[row, column]) == _NOBODY:
                return None
            patch = self._patches[owner]
            return patch.names_regions, patch.complete, patch.gives_times, patch.as_of

        start, end = self._times[row : row + 2]
        ceilings = [*self._fluxes[1:], None]
        for known, run in groupby(range(len(self._fluxes)), knowledge):
            if known:
                columns = list(run)
                yield Patch(start, end, self._fluxes[columns[0]], ceilings[columns[-1]], *known)
