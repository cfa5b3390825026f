"""The monitor's own forecasts of one class at one lead: flare history's, and the consensus."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.pairing.contests import NONE, Contest
from monitor.pairing.flare_history import Sun
from monitor.pairing.outcomes import UNCOVERED, outcomes
from monitor.pairing.pairs import PENDING, SCORED, WINDOWS, exclude
from monitor.records.events import NO_REGION, Event
from monitor.records.series import SeriesKey
from monitor.settings.scoring import RulesOf
from monitor.verification.advice.consensus import LOOK_BACK, Record, blend, far_out, weigh
from monitor.verification.alerts.days import day_number
from monitor.verification.scores.counts import DAYS_APART, TICKS, Bools, Ints
from monitor.verification.scores.references import known_lag

# Why a member has no weight, however well it did. The first that applies is given.
BARS = ("retired", "too few days", "on alert", "shifted", "far from the rest")
OWN_WINDOWS = pl.Schema({**WINDOWS, "flare_history": pl.Int64()})

_MIDNIGHT = pl.col("date").cast(pl.Datetime("us"))
_BLOCK_DAYS, _BLOCK_CELLS = 3_000, 1_000_000  # the most worked on at a time, which bounds memory


class Member(NamedTuple):
    model: str
    probability: float  # for 24 hours
    weight: float
    event: str  # with `lead`, the series that it takes part with
    lead: int
    bar: str | None  # one of BARS
    valid_from: datetime | None = None  # of its forecast; flare history has neither
    issued_at: datetime | None = None


class Blend(NamedTuple):
    probability: float
    members: tuple[Member, ...]  # heaviest first, and those with no weight too


class Faults(NamedTuple):
    """What is known against some series. Both frames are in order of `series_id` and `date`."""

    turns: pl.DataFrame  # the days on which an alert began or ended, and whether one is `on`
    shifts: pl.DataFrame  # the days on which a series was shifted

    def on_alert(self, ids: Ints, days: Ints) -> Bools:
        """By the verdict that stood on each day."""
        last = np.searchsorted(_places(self.turns), ids * DAYS_APART + days, side="right")
        theirs = np.append(NONE, self.turns["series_id"].to_numpy())[last] == ids
        return np.asarray(theirs & np.append(False, self.turns["on"].to_numpy())[last])

    def shifted(self, ids: Ints, first: Ints, last: Ints) -> Bools:
        places, origins = _places(self.shifts), ids * DAYS_APART
        return np.asarray(
            np.searchsorted(places, origins + last + 1) > np.searchsorted(places, origins + first)
        )


class Blends(NamedTuple):
    """A row for each member, of which flare history is the first, and a column for each blend."""

    series: Ints  # the id of the series that a model takes part with
    ticks: Ints  # NONE where it takes no part
    shares: Ints
    bars: Ints  # a place in BARS, or NONE

    @property
    def consensus(self) -> Ints:
        return blend(self.ticks, self.shares)


@dataclass(frozen=True)
class Panel:
    """The models that forecast one class, with their past. Days are counted from 1970."""

    contest: Contest
    # The `series_id`, `date`, `tick` and `outcome` of their entries, with NONE for a forecast that
    # is no entry. Of a model's rows for one day, the last counts.
    entries: pl.DataFrame
    keys: Mapping[int, SeriesKey]  # of every series that may have an entry
    sun: Sun
    rules_of: RulesOf
    _calendars: dict[tuple[int, int], pl.DataFrame] = field(default_factory=dict, init=False)

    def days(self, start: date) -> Ints:
        """Those from `start` on that some model forecasts at this very lead."""
        ids, days, *_ = self._columns
        own = [each for each, key in self.keys.items() if key.lead == self.contest.lead]
        return np.unique(days[np.isin(ids, own) & (days >= day_number(start))])

    def history(self, days: Ints) -> Ints:
        """Flare history's ticks for these UTC days, or NONE."""
        return self._blank(days)["flare_history"].fill_null(NONE).to_numpy()

    def windows(self, model: str, days: Ints, ticks: Ints) -> pl.DataFrame:
        """The OWN_WINDOWS of one of the monitor's own models, on the days that have a tick."""
        rows = self._blank(days).with_columns(model=pl.lit(model), probability=ticks / TICKS)
        return rows.filter(pl.Series(ticks != NONE))

    def daily(self, days: Ints, faults: Faults, history_id: int) -> Iterator[Blends]:
        """The blends of these UTC days, a block at a time, by what was known at each deadline."""
        for block in self._blocks(days):
            first, series, record = self._record(block)
            series, ticks = series[:, block - first], record.ticks[:, block - first]
            series[0] = history_id
            # A day's own shift rests on peers that may issue after the deadline.
            shifted = faults.shifted(series, _last_entered(first, record, block), block - 1)
            alerts = faults.on_alert(series, block - record.lag)
            yield self._weighed(record, block - first, series, ticks, [False, alerts, shifted])

    def next_day(
        self, day: date, offers: pl.DataFrame, history: int, faults: Faults, history_id: int
    ) -> Blends:
        """One blend of these `entries_at` a moment of `day`, by all that is known on that day."""
        days = np.array([day_number(day)])
        first, _, record = self._record(days)
        offers = offers.filter(pl.col("series_id").is_in(list(self._row_of)))
        ids = offers["series_id"].to_numpy()
        series, ticks, newer = np.full((3, len(record.ticks), 1), NONE)
        series[0], ticks[0], rows = history_id, history, self._rows(ids)
        series[rows, 0], ticks[rows, 0] = ids, offers["tick"].to_numpy()
        newer[rows, 0] = (offers["valid_from"].dt.date() >= day).to_numpy()
        since = np.where(newer == 1, days, _last_entered(first, record, days))
        # A mending that is dated tomorrow says that today's forecast is a broken one.
        mended = [[day + timedelta(1) in self.rules_of(model).mended] for model in self._models]
        alerts, shifted = faults.on_alert(series, days - 1), faults.shifted(series, since, days)
        bars = [np.array([[False], *mended]), alerts, shifted]
        return self._weighed(record, days - first, series, ticks, bars)

    def _weighed(
        self,
        record: Record,
        columns: Ints,
        series: Ints,
        ticks: Ints,
        faults: Sequence[Bools | bool],
    ) -> Blends:
        """`faults` are the middle three of BARS."""
        retired = [i for i, key in self.keys.items() if self.rules_of(key.model).is_retired(key)]
        barred = np.array(np.broadcast_arrays(np.isin(series, retired), *faults, far_out(ticks)))
        shares, proven = weigh(record, columns, ticks != NONE, np.asarray(barred.any(axis=0)))
        barred[1] |= ~proven
        bars = np.where(barred.any(axis=0) & (shares == 0), barred.argmax(axis=0), NONE)
        return Blends(series, ticks, shares, bars)

    def _record(self, wanted: Ints) -> tuple[int, Ints, Record]:
        """The first day that `wanted` days look back on, and each member's series and record."""
        ids, days, ticks, _ = self._columns
        (first, blank), last = self._calendar(wanted), wanted[-1]
        calendar = np.arange(first, last + 1)
        inside = (days >= first) & (days <= last) & np.isin(ids, list(self._row_of))
        series, said = np.full((2, len(self._models) + 1, len(calendar)), NONE)
        cells = self._rows(ids[inside]), days[inside] - first
        series[cells], said[cells] = ids[inside], ticks[inside]
        said[0] = blank["flare_history"].fill_null(NONE).to_numpy()
        mended = np.zeros(said.shape, dtype=np.bool_)
        for marks, model in zip(mended[1:], self._models, strict=True):
            if days_mended := self.rules_of(model).mended:
                marks[:] = np.isin(calendar, [day_number(day) for day in days_mended])
        found = blank.select(pl.when(SCORED).then("outcome").otherwise(NONE))
        lag = known_lag(SeriesKey("", *self.contest, "disk"))
        return first, series, Record(said, found.to_series().to_numpy(), mended, lag)

    def _blank(self, days: Ints) -> pl.DataFrame:
        """The OWN_WINDOWS of these days, with no model or probability yet."""
        calendars = ((block, *self._calendar(block)) for block in self._blocks(days))
        parts = [rows[block - first] for block, first, rows in calendars]
        return pl.concat(parts) if parts else OWN_WINDOWS.to_frame()

    def _calendar(self, block: Ints) -> tuple[int, pl.DataFrame]:
        """The first day that a block looks back on, and a blank window for each day from then."""
        first, last = block[0] - LOOK_BACK, block[-1]
        if (first, last) not in self._calendars:
            self._calendars[first, last] = self._observed(np.arange(first, last + 1))
        return first, self._calendars[first, last]

    def _observed(self, days: Ints) -> pl.DataFrame:
        """A window for each of these days, with its `outcome` or the `reason` why it has none."""
        (name, lead), rules = self.contest, self.rules_of("")
        event, starts = Event.parse(name), days.astype("datetime64[D]")
        rows = pl.DataFrame({"date": starts}).with_columns(
            event=pl.lit(name), lead=lead, region=NO_REGION, opens=0, valid_from=_MIDNIGHT
        )
        found = outcomes(rows, event, self.sun.seen, rules)
        if (found == UNCOVERED).any():
            found = np.where(found == UNCOVERED, self._given(days), found)
        rows = rows.with_columns(
            outcome=found,
            reason=pl.when(pl.Series(found == NONE)).then(pl.lit(PENDING)),
            flare_history=pl.Series(self.sun.history.ticks(event, starts, lead)).replace(
                NONE, None
            ),
        )
        return exclude(rows, rules).select(
            (pl.col(name) if name in rows else pl.lit(None)).cast(kind).alias(name)
            for name, kind in OWN_WINDOWS.items()
        )

    def _given(self, wanted: Ints) -> Ints:
        """What most of the models' own pairs say. Those of `M1+` overrule those of `M`."""
        ids, days, _, given = self._columns
        found = np.full(len(wanted), NONE)
        exact = [each for each, key in self.keys.items() if key.event == self.contest.event]
        known = (given != NONE) & np.isin(days, wanted)
        for voters in (known, known & np.isin(ids, exact)):
            place = np.searchsorted(wanted, days[voters])
            votes, flared = (np.bincount(place, w, len(wanted)) for w in (None, given[voters]))
            found = np.where(votes, 2 * flared >= votes, found)
        return found

    def _blocks(self, days: Ints) -> Iterator[Ints]:
        length = min(_BLOCK_DAYS, _BLOCK_CELLS // (len(self._models) + 1))
        while len(days):
            block, days = np.split(days, [np.searchsorted(days, days[0] + length)])
            yield block

    def _rows(self, ids: Ints) -> Ints:
        rows = np.zeros(max(self.keys, default=0) + 1, dtype=np.int64)
        rows[list(self._row_of)] = list(self._row_of.values())
        return rows[ids]

    @cached_property
    def _models(self) -> list[str]:
        names = {key.model for key in self.keys.values()}
        return sorted(name for name in names if self.rules_of(name).consensus)

    @cached_property
    def _row_of(self) -> dict[int, int]:
        """By the id of each series of a member."""
        rows = {model: row for row, model in enumerate(self._models, 1)}
        return {each: rows[key.model] for each, key in self.keys.items() if key.model in rows}

    @cached_property
    def _columns(self) -> list[Ints]:
        names = ("series_id", "date", "tick", "outcome")
        return [self.entries[name].cast(pl.Int64).to_numpy() for name in names]


def _last_entered(first: int, record: Record, days: Ints) -> Ints:
    """The day of each member's last entry before each of `days`, or else the day before."""
    columns = np.arange(record.ticks.shape[1])
    entered = np.maximum.accumulate(np.where(record.ticks != NONE, columns, NONE), axis=1)
    last = first + entered[:, days - first - 1]
    return np.where(last >= days - LOOK_BACK, last, days - 1)


def _places(rows: pl.DataFrame) -> Ints:
    return (rows["series_id"] * DAYS_APART + rows["date"].cast(pl.Int64)).to_numpy()
