"""From the flare tables of one import to listings, which say what is known of each period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import polars as pl

from monitor.records.batches import FLARES, Coverage, Listing
from monitor.sources.flare_lists import Period


@dataclass(frozen=True)
class Doubt:
    """A time that may hold a flare which could not be listed."""

    start: datetime
    end: datetime
    below: int | None  # a flux that the flare is known not to reach


@dataclass(frozen=True)
class FlareList:
    flares: pl.DataFrame
    periods: Sequence[Period]
    floor: int
    names_regions: bool
    doubts: Sequence[Doubt]

    @property
    def is_untimed(self) -> bool:
        """Whether it gives only each flare's day."""
        starts = self.flares["start"]
        return len(starts) > 2 and bool((starts == starts.dt.truncate("1d")).all())


def listings(lists: Sequence[FlareList]) -> tuple[Listing, ...]:
    """Periods that do not overlap, and then the doubts, which are stored over them."""
    if not lists:
        return ()
    flares = pl.concat(each.flares for each in lists).unique().sort(FLARES.names())
    united = list(_united(lists))
    doubts = [doubt for each in lists for doubt in each.doubts]
    # The later of two listings wins, so the doubts that reach highest come last.
    doubts.sort(key=lambda doubt: (doubt.below is None, doubt.below or 0))
    over = [part for doubt in doubts for whole in united for part in _doubted(whole, doubt)]
    return tuple(Listing(each, _starting_in(flares, each)) for each in (*united, *over))


def _united(lists: Sequence[FlareList]) -> Iterator[Coverage]:
    edges = sorted({edge for each in lists for period in each.periods for edge in period})
    for start, end in pairwise(edges):
        if over := [each for each in lists if any(a <= start < b for a, b in each.periods)]:
            yield Coverage(
                start=start,
                end=end,
                floor=min(each.floor for each in over),
                names_regions=all(each.names_regions for each in over),
                gives_times=not any(each.is_untimed for each in over),
            )


def _doubted(whole: Coverage, doubt: Doubt) -> Iterator[Coverage]:
    period = {"start": max(whole.start, doubt.start), "end": min(whole.end, doubt.end)}
    if period["start"] < period["end"] and (doubt.below is None or doubt.below > whole.floor):
        yield whole.model_copy(update={**period, "complete": False})
        if doubt.below:
            yield whole.model_copy(update={**period, "floor": doubt.below})


def _starting_in(flares: pl.DataFrame, coverage: Coverage) -> pl.DataFrame:
    edges = pl.Series([coverage.start, coverage.end], dtype=FLARES["start"])
    first, last = flares["start"].search_sorted(edges, "left")
    return flares[first:last].filter(pl.col("flux") >= coverage.floor)
