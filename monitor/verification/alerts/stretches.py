"""Lays the pairs of many series end to end, so that each step of a verdict serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from monitor.records.days import ALL_TIME
from monitor.verification.alerts.daily import Daily, day_number
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import DAYS_APART, Bools, Ints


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
