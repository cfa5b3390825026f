"""Every series' figures in a period, beside those of the period before it."""

from calendar import monthrange
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple, Self

import polars as pl

from monitor.records.days import Days, spanning
from monitor.records.errors import NoPairsError
from monitor.records.events import Event
from monitor.records.series import SCOPE, SeriesKey
from monitor.report.sources import Sources
from monitor.settings import Settings
from monitor.status.comparing import pairs_of
from monitor.status.fleet import Fleet, fleet_at
from monitor.status.history import History
from monitor.status.reading import snapshot_of
from monitor.status.series import Status, Window
from monitor.verification.scores.change import Estimate
from monitor.verification.scores.contingency import contingency
from monitor.verification.scores.histograms import ALL_DAYS, window_name
from monitor.verification.scores.skill import skill

CLIMATOLOGY = "climatology"


class Target(NamedTuple):
    """What several models may forecast: a series' key without its model."""

    event: str
    lead: int
    scope: str

    @classmethod
    def of(cls, key: SeriesKey) -> Self:
        return cls(*key[1:])

    @property
    def order(self) -> tuple[object, ...]:
        """The shortest lead first, and within it the whole disk and the largest flares."""
        event = Event.parse(self.event)
        return self.lead, self.scope, abs(event.hours - 24), -event.floor, self.event

    def __str__(self) -> str:
        return f"{self.event} (day {self.lead}{', regions' if self.scope == 'region' else ''})"


@dataclass(frozen=True)
class Result:
    """One series in one period."""

    history: History
    status: Status  # on the period's last day

    @property
    def key(self) -> SeriesKey:
        return self.history.key

    @property
    def order(self) -> tuple[bool, str]:
        """By name, with the monitor's own after the models."""
        return self.status.derived, self.key.model.casefold()

    @property
    def window(self) -> Window:
        """Of all the period's pairs."""
        return self.status.view.windows[window_name(ALL_DAYS)]

    @property
    def flares(self) -> int:
        return int(self.window.counts.total_events)

    @property
    def pairs(self) -> int:
        return int(self.window.counts.total_pairs)

    @property
    def trusted_untried(self) -> bool:
        """It is trusted for what it did earlier: the period had no flare to test it with."""
        return self.status.trusted and not self.flares


@dataclass(frozen=True)
class Scores:
    """Every series' skill on some days."""

    days: Days
    confidence: float
    pairs: pl.DataFrame  # up to the last day, the earlier ones included

    @cached_property
    def own_pairs(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("date") >= self.days.first)

    def skill(self, key: SeriesKey, reference: str = CLIMATOLOGY) -> Estimate:
        return self._estimates.get((key, reference), Estimate(None))

    def counts(self, key: SeriesKey) -> tuple[int, int]:
        """Its forecasts that a flare followed, and all that were scored."""
        return self._counts.get(key, (0, 0))

    @cached_property
    def skills(self) -> pl.DataFrame:
        return skill(self.pairs, self.confidence, self.days, scores=("brier",))

    @cached_property
    def _estimates(self) -> dict[tuple[SeriesKey, str], Estimate]:
        rows = self.skills.to_dicts()
        return {
            (key_of(row), row["reference"]): Estimate(
                row["skill"], row["skill_low"], row["skill_high"]
            )
            for row in rows
        }

    @cached_property
    def _counts(self) -> dict[SeriesKey, tuple[int, int]]:
        series = self.own_pairs.with_columns(scope=SCOPE).group_by(SeriesKey._fields)
        rows = series.agg(pl.sum("outcome"), pl.len()).to_dicts()
        return {key_of(row): (row["outcome"], row["len"]) for row in rows}


@dataclass(frozen=True)
class Period(Scores):
    threshold: float  # "yes" is this probability or more
    fleet: Fleet
    results: Mapping[SeriesKey, Result]  # worst first

    @classmethod
    def of(cls, sources: Sources, days: Days, settings: Settings, threshold: float) -> Self:
        confidence, histories = settings.confidence, sources.histories
        pairs = pairs_of(histories, Days(last=days.last))
        present = {history.key: history for history in histories if history.touches(days)}
        views = (history.view(confidence, days) for history in present.values())
        fleet = fleet_at(snapshot_of(views, sources.models), settings, days.times[1])
        results = {status.key: Result(present[status.key], status) for status in fleet.entries}
        return cls(days, confidence, pairs, threshold, fleet, results)

    @cached_property
    def yes_no(self) -> dict[SeriesKey, Mapping[str, Any]]:
        """Each scored series' row of CONTINGENCY."""
        table = contingency(self.pairs, self.threshold, self.confidence, self.days)
        return {key_of(row): row for row in table.to_dicts()}

    @property
    def has_single_classes(self) -> bool:
        return any(Event.parse(key.event).class_only for key in self.results)

    @property
    def scored(self) -> dict[SeriesKey, Result]:
        return {key: result for key, result in self.results.items() if result.pairs}

    @property
    def counted(self) -> dict[SeriesKey, Result]:
        """The models' series, without the monitor's own."""
        return {key: result for key, result in self.results.items() if not result.status.derived}

    @property
    def summarised(self) -> list[Result]:
        """The summary has room for the monitor's own at their shortest lead alone."""
        own = [result for result in self.results.values() if result.status.derived]
        lead = min((result.key.lead for result in own), default=None)
        return [*self.counted.values(), *(result for result in own if result.key.lead == lead)]


def reported_days(histories: Sequence[History], asked: Days) -> Days:
    """The days asked for, less those before the first scored day or after the last."""
    dates = [history.pairs["date"] for history in histories]
    record = spanning(Days.of(each) for each in dates if len(each))
    if not (record and any(each.is_between(*asked).any() for each in dates)):
        raise NoPairsError
    return Days(max(asked.first, record.first), min(asked.last, record.last))


def month_of(day: date) -> Days:
    return Days(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))


def months_before(days: Days, count: int) -> Days:
    """So many calendar months, up to the one in which `days` begin.

    >>> [str(day) for day in months_before(month_of(date(2024, 3, 9)), 12)]
    ['2023-03-01', '2024-02-29']
    """
    year, month = divmod(_month_number(days.first) - count, 12)
    return Days(date(year, month + 1, 1), days.first.replace(day=1) - timedelta(1))


def whole_months(days: Days) -> int:
    """How many calendar months the days are, or 0 if they begin or end within one."""
    whole = days == (month_of(days.first).first, month_of(days.last).last)
    return _month_number(days.last) - _month_number(days.first) + 1 if whole else 0


def _month_number(day: date) -> int:
    return 12 * day.year + day.month - 1


def days_before(days: Days) -> Days:
    """As many calendar months, or else as many days, up to the day before."""
    if 0 < (months := whole_months(days)) <= _month_number(days.first) - 12:
        return months_before(days, months)
    length = days.last - days.first + timedelta(1)
    return Days(days.first - min(length, days.first - date.min), days.first - timedelta(1))


def targets_of(keys: Iterable[SeriesKey]) -> list[Target]:
    return sorted(set(map(Target.of, keys)), key=lambda target: target.order)


def key_of(row: Mapping[str, Any]) -> SeriesKey:
    return SeriesKey(*(row[name] for name in SeriesKey._fields))
