"""Rolling histograms as a frame: a row for each series, window and probability.

Every column is a sum of integers, so adding and taking away days gives exactly a recount.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.records.days import ALL_TIME
from monitor.verification.scores.counts import TICKS, Counts, Ints, rolling_counts

ALL_DAYS = 0  # the `window_days` of the histogram of all time
CELL = ("series_id", "window_days", "tick")

_BLURRED_TICKS = 100  # this near to 0 or 1, rounding to a tick merges very different odds
_WINDOWS = pl.Schema({"series_id": pl.Int64(), "window_days": pl.Int64(), "first": pl.Date()})


def _squared_error(forecast: str, beside: str = "climatology") -> pl.Expr:
    miss = pl.col(forecast) - pl.col("outcome") * TICKS
    return pl.when(pl.col(beside).is_not_null()).then(miss * miss)


def _ticks(column: str) -> pl.Expr:
    return (pl.col(column) * TICKS).round().cast(pl.Int64)


_TERMS = {
    "pairs": pl.col("outcome").is_not_null(),
    "events": pl.col("outcome"),
    "referenced_error": _squared_error("tick"),
    "climatology_error": _squared_error("climatology"),
    "persistence_error": _squared_error("persistence"),
    "beside_history_error": _squared_error("tick", beside="flare_history"),
    "history_error": _squared_error("flare_history", beside="flare_history"),
    "spread_pairs": pl.col("spread").is_not_null(),
    "spread_sum": _ticks("spread"),
    "hedge_pairs": pl.col("hedge").is_not_null(),
    "hedge_error": _ticks("hedge") * _ticks("hedge"),
    "blurred_pairs": (pl.min_horizontal("tick", TICKS - pl.col("tick")) < _BLURRED_TICKS)
    & ((pl.col("probability") * TICKS - pl.col("tick")).abs() > 1e-9),
}


def window_name(days: int) -> str:
    return "all" if days == ALL_DAYS else f"{days}d"


class Windows(NamedTuple):
    """One series' windows. No day before `since` counts in any of them."""

    lengths: Sequence[int]
    as_of: date | None
    since: date = ALL_TIME.first

    def first_days(self) -> dict[int, date]:
        """By the window's length."""
        if self.as_of is None:
            return {ALL_DAYS: self.since}
        rolling = {days: max(self.as_of - timedelta(days - 1), self.since) for days in self.lengths}
        return {ALL_DAYS: self.since, **rolling}


def count_series(pairs: pl.DataFrame, windows: Mapping[int, Windows]) -> pl.DataFrame:
    """Count the scored pairs of each `series_id` into its own windows, and into all time."""
    edges = [(each, *edge) for each, own in windows.items() for edge in own.first_days().items()]
    firsts = pl.DataFrame(edges, _WINDOWS, orient="row")
    terms = _terms(pairs, "series_id", "tick", "date").join(firsts, on="series_id")
    return _sum_cells(terms.filter(pl.col("date").ge(pl.col("first")).fill_null(True)))


def rolling_histograms(
    pairs: pl.DataFrame, length: int, ends: Ints
) -> Iterator[tuple[Counts, dict[str, Ints], Ints]]:
    """Each block of `rolling_counts`, with the total of each term, and the blurred pairs."""
    terms = _terms(pairs, "tick", "date").cast(pl.Int64).fill_null(0)
    days, ticks, outcomes, blurred = terms["date", "tick", "events", "blurred_pairs"].to_numpy().T
    running = np.pad(terms.select(*_TERMS).to_numpy().T, ((0, 0), (1, 0))).cumsum(axis=1)
    first, after = days.searchsorted([ends - length, ends], side="right")
    totals, at = running[:, after] - running[:, first], 0
    blurs = rolling_counts(days, ticks, blurred, length, ends) if blurred.any() else None
    for counts in rolling_counts(days, ticks, outcomes, length, ends):
        block, at = totals[:, at : at + len(counts.pairs)], at + len(counts.pairs)
        blurred_pairs = next(blurs).events if blurs else np.zeros_like(counts.ticks)
        yield counts, dict(zip(_TERMS, block, strict=True)), blurred_pairs


def _terms(pairs: pl.DataFrame, *kept: str) -> pl.DataFrame:
    if "flare_history" not in pairs:
        pairs = pairs.with_columns(flare_history=pl.lit(None, pl.Int64))
    return pairs.select(*kept, **_TERMS)


class Histogram(NamedTuple):
    """One window of one series."""

    counts: Counts
    terms: Mapping[str, Ints]  # each sum that is kept, at each of `counts.ticks`

    @classmethod
    def of(cls, pairs: pl.DataFrame) -> "Histogram":
        """Of all these scored pairs."""
        return count_windows(pairs, Windows((), None))[ALL_DAYS]


def as_block(histograms: Sequence[Histogram]) -> tuple[Counts, dict[str, Ints], Ints]:
    """Some windows in the form that `rolling_histograms` gives."""
    ticks = np.unique(np.concatenate([each.counts.ticks for each in histograms]))
    cells = np.zeros((len(_TERMS), len(histograms), len(ticks)), dtype=np.int64)
    for row, each in enumerate(histograms):
        cells[:, row, ticks.searchsorted(each.counts.ticks)] = [each.terms[n] for n in _TERMS]
    terms, totals = (dict(zip(_TERMS, sums, strict=True)) for sums in (cells, cells.sum(axis=2)))
    return Counts(ticks, terms["pairs"], terms["events"]), totals, terms["blurred_pairs"]


def split_histograms(cells: pl.DataFrame) -> dict[int, dict[int, Histogram]]:
    """By series and by the window's length. One that has no cells is empty, and not missing."""
    ids, lengths, ticks = (cells[name].to_numpy() for name in CELL)
    columns = {name: cells[name].to_numpy() for name in _TERMS}

    def histogram(rows: slice) -> Histogram:
        terms = {name: column[rows] for name, column in columns.items()}
        return Histogram(Counts(ticks[rows], terms["pairs"], terms["events"]), terms)

    empty = histogram(slice(0))
    found: dict[int, dict[int, Histogram]] = defaultdict(lambda: defaultdict(lambda: empty))
    starts = np.flatnonzero(np.diff(ids, prepend=-1) | np.diff(lengths, prepend=-1))
    for first, after in pairwise([*starts, len(ids)]):
        found[int(ids[first])][int(lengths[first])] = histogram(slice(first, after))
    return found


def count_windows(pairs: pl.DataFrame, windows: Windows) -> dict[int, Histogram]:
    """The histograms of one series' pairs, by the window's length."""
    alone = pairs.with_columns(series_id=pl.lit(0, pl.Int64))
    return split_histograms(count_series(alone, {0: windows}))[0]


def difference(added: pl.DataFrame, removed: pl.DataFrame) -> pl.DataFrame:
    """What each cell gains when one count takes the place of another, where that is not zero."""
    gains = _sum_cells(pl.concat([added, removed.with_columns(-pl.col(*_TERMS))]))
    return gains.filter(pl.any_horizontal(pl.col(*_TERMS) != 0))


def _sum_cells(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by(CELL).agg(pl.col(*_TERMS).sum().cast(pl.Int64)).sort(CELL)
