"""Pairs grouped into scored days, and many series' days laid end to end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.records.days import ALL_TIME
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import DAYS_APART, Bools, Floats, Ints

WINDOW, MIN_DAYS = TUNING.record.window, TUNING.record.min_days
MAX_SILENCE = TUNING.record.max_silence
MEMORY = 2 * WINDOW  # scored days that a verdict looks back on
YEAR = 365  # calendar days
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Daily:
    """`dates` (days since 1970), `ticks` and `outcomes` hold one entry a pair, in order of date.

    `Stretches` adds a multiple of DAYS_APART to each stretch's dates. Pairs that lie so far apart
    are never counted together.
    """

    dates: Ints
    ticks: Ints
    outcomes: Ints

    @classmethod
    def of(cls, pairs: pl.DataFrame) -> Self:
        columns = (pairs[name].cast(pl.Int64).to_numpy() for name in ("date", "tick", "outcome"))
        return cls(*columns)

    @classmethod
    def of_each(cls, pairs: pl.DataFrame, ids: Iterable[int]) -> dict[int, Self]:
        """From pairs in order of `series_id` and date."""
        whole, owners = cls.of(pairs), pairs["series_id"].to_numpy()
        rows = {each: slice(*owners.searchsorted([each, each + 1])) for each in ids}
        return {each: whole.part(own) for each, own in rows.items()}

    def part(self, rows: slice) -> Self:
        return type(self)(self.dates[rows], self.ticks[rows], self.outcomes[rows])

    @cached_property
    def edges(self) -> Ints:
        """Scored day i holds the pairs from edges[i] up to edges[i + 1]."""
        return np.concatenate([[True], self.dates[1:] != self.dates[:-1], [True]]).nonzero()[0]

    @cached_property
    def days(self) -> Ints:
        return self.dates[self.edges[:-1]]

    @cached_property
    def pairs(self) -> Ints:
        return self.edges[1:] - self.edges[:-1]

    def sums(self, values: Ints) -> Ints:
        """Each scored day's total of a value that every pair has."""
        if len(self.days) == len(self.dates):
            return values
        return np.add.reduceat(values, self.edges[:-1], axis=-1)

    def running(self, values: Ints) -> Ints:
        """Rows of values that every pair has, totalled: column i is of the scored days before i."""
        return _running(self.sums(values))

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value that every scored day has, repeated for each of its pairs."""
        return values if len(self.days) == len(self.dates) else values.repeat(self.pairs, axis=-1)

    @cached_property
    def origins(self) -> Ints:
        """For each scored day, the first day of its stretch."""
        return self._first_after(DAYS_APART // 2)

    @cached_property
    def record_starts(self) -> Ints:
        """For each scored day, the last fresh start: the first day, or the end of a silence."""
        return self._first_after(MAX_SILENCE)

    def _first_after(self, silence: int) -> Ints:
        starts = np.append(0, np.flatnonzero(np.diff(self.days) - 1 > silence) + 1)
        return starts.repeat(np.diff(starts, append=len(self.days)))

    def trailing(self, values: Ints, length: int, days: Ints) -> Ints:
        """Rows of values that every scored day has: their totals over `length` up to `days`."""
        totals = _running(values)
        return totals.take(days + 1, axis=1) - self._back(totals, length - 1, days)

    def preceding(self, values: Ints, length: int, skip: int = 0) -> Ints:
        """Rows of values that every pair has: their totals over the `length` scored days before
        each pair's own, but for the `skip` latest."""
        totals, days = self.running(values), np.arange(len(self.days))
        latest = self._back(totals, skip, days) if skip else totals[:, :-1]
        return self.spread(latest - self._back(totals, length, days))

    def _back(self, totals: Ints, length: int, days: Ints) -> Ints:
        return totals.take(np.maximum(days - length, self.origins[days]), axis=1)

    @cached_property
    def past_rate(self) -> Floats:
        """For each pair, the base rate of the WINDOW scored days before its own."""
        events, pairs = self.preceding(np.array([self.outcomes, np.ones_like(self.ticks)]), WINDOW)
        return np.asarray((events + 1) / (pairs + 2))

    def enough_data(self, days: Ints) -> Bools:
        """Whether the year up to each holds MIN_DAYS scored days since the last fresh start."""
        year_ago = np.searchsorted(self.days, self.days[days] - YEAR, side="right")
        return np.asarray(days + 1 - np.maximum(self.record_starts[days], year_ago) >= MIN_DAYS)


def day_number(day: date) -> int:
    """Days since 1970."""
    return (day - _EPOCH).days


def _running(values: Ints) -> Ints:
    totals = np.zeros((len(values), values.shape[1] + 1), dtype=np.int64)
    values.cumsum(axis=1, out=totals[:, 1:])
    return totals


class Resumption(NamedTuple):
    """One series' pairs, and where its timeline goes on."""

    series_id: int
    daily: Daily
    mended: Sequence[date] = ()  # the pairs from each of these days on are judged afresh
    start: date = ALL_TIME.first
    previous: Verdict | None = None  # of the last scored day before `start`


class Stretch(NamedTuple):
    """A series' pairs from its first day, or from a mending, up to the next mending."""

    series_id: int
    daily: Daily
    previous: Verdict | None  # of its last day before those that are judged


@dataclass(frozen=True)
class Stretches:
    """The stretches that have a day to be judged. Each of them is DAYS_APART from the last."""

    each: Sequence[Stretch]
    daily: Daily
    judged: Ints  # the scored days of `daily` that need a verdict
    heads: Ints  # where each stretch begins in `judged`
    number: Ints  # the stretch of each judged day

    @classmethod
    def of(cls, series: Sequence[Resumption]) -> Self | None:
        each, starts = [], []
        for series_id, whole, mended, start, previous in series:
            first_day, dates = day_number(start), whole.dates
            cuts = dates.searchsorted([day_number(day) for day in mended])
            for first, after in pairwise([0, *cuts, len(dates)]):
                if first < after and dates[after - 1] >= first_day:
                    own = whole.part(slice(first, after))
                    goes_on = dates[first] < first_day
                    each.append(Stretch(series_id, own, previous if goes_on else None))
                    starts.append(first_day)
        if not each:
            return None
        daily = Daily(
            np.concatenate([one.daily.dates + at * DAYS_APART for at, one in enumerate(each)]),
            np.concatenate([one.daily.ticks for one in each]),
            np.concatenate([one.daily.outcomes for one in each]),
        )
        number = (daily.days + DAYS_APART // 2) // DAYS_APART
        judged = np.flatnonzero(daily.days >= (starts + np.arange(len(each)) * DAYS_APART)[number])
        number = number[judged]
        return cls(each, daily, judged, number.searchsorted(np.arange(len(each))), number)

    def dates(self, days: Ints) -> Ints:
        """Given a scored day for each judged one, from the same stretch: its days since 1970."""
        return self.daily.days[days] - self.number * DAYS_APART

    def carried(self, field: str) -> NDArray[Any]:
        """That field of each stretch's previous verdict, or 0 where it has none."""
        return np.array([getattr(one.previous, field, 0) for one in self.each])

    def latch(self, fires: Bools, ends: Bools, field: str) -> Bools:
        """On from a day that fires until one that ends, and at first as the `carried` field."""
        fires, ends = fires.copy(), ends.copy()
        fires[self.heads] |= self.carried(field) != 0
        ends[self.heads] |= ~fires[self.heads]
        day = np.arange(1, len(fires) + 1)
        return np.asarray(np.maximum.accumulate(day * fires) > np.maximum.accumulate(day * ends))
