"""What each model says of today and of the days ahead, beside how far it can be trusted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.pairing.contests import Contest
from monitor.records.events import NO_REGION, Event
from monitor.records.series import SeriesKey, consensus_name
from monitor.status.series import Status
from monitor.status.standing import Standing
from monitor.today.issued import Corrections, Issued, IssuedForecast

# How long after its last forecast a series that is not regular is still listed as missing.
_AWAITED_FOR = timedelta(days=7)
# Trusted series come first, and then untested ones, which may be a better guide than the rest.
_PLACES = {Standing.OK: -2, Standing.UNTESTED: -1, Standing.ENDED: 1}


class Line(NamedTuple):
    """A forecast, with the status of its series."""

    status: Status
    forecast: IssuedForecast
    corrected: float | None

    @property
    def key(self) -> SeriesKey:
        return self.status.view.key


@dataclass(frozen=True)
class Outlook:
    """What is said of one event on one day. Each model has one line, its most current."""

    event: str  # `M` stands under `M1+`, as it does in the consensus
    region: int
    day: date
    lead: int  # at which the day is usually forecast: 1 for today
    consensus: Line | None
    lines: Sequence[Line]  # the most trusted first, and then the highest
    missing: Sequence[Status]


@dataclass(frozen=True)
class Today:
    issued: Issued
    corrections: Corrections
    entries: Sequence[Status]
    now: datetime

    @cached_property
    def consensus_name(self) -> str | None:
        return consensus_name(self.issued.snapshot.models)

    @cached_property
    def lines(self) -> list[Line]:
        """Every forecast whose window is open or yet to open."""
        return [line for status in self.entries for line in self._lines(status)]

    @cached_property
    def missing(self) -> list[Status]:
        """The full-disk series that have not issued the forecast that is due from them.

        A series that is imported as pairs counts only if others issue forecasts of its event and
        lead.
        """
        active = {Contest.of(k) for k in self.issued.issuing if k.scope == "disk"}
        return [s for s in self.entries if Contest.of(s.view.key) in active and self._is_missing(s)]

    def current(self) -> Iterator[Line]:
        """One line for each full-disk series: today's at lead 1, tomorrow's at lead 2."""
        for status in self.entries:
            if status.view.key.scope == "disk":
                moment = self._moment(status.view.key.lead)
                if lines := [e for e in self._lines(status) if e.forecast.valid_to > moment]:
                    yield _most_current(lines, moment)

    @cached_property
    def current_by_key(self) -> dict[SeriesKey, Line]:
        return {line.key: line for line in self.current()}

    def outlooks(self, scope: str) -> list[list[Outlook]]:
        """A list for each region and event, small flares first, and in it each day in turn."""
        today = self.now.date()
        lines: dict[tuple[int, str, date], list[Line]] = defaultdict(list)
        missing: dict[tuple[int, str, date], list[Status]] = defaultdict(list)
        for line in self.lines:
            if line.key.scope == scope:
                day = max(line.forecast.valid_from.date(), today)
                lines[line.forecast.region, Contest.of(line.key).event, day].append(line)
        for status in sorted(self.missing if scope == "disk" else (), key=lambda s: s.view.key):
            event, lead = Contest.of(status.view.key)
            missing[NO_REGION, event, self._moment(lead).date()].append(status)
        found = defaultdict(list)
        for place in sorted({*lines, *missing}, key=_small_flares_first):
            found[place[:2]].append(self._outlook(*place, lines[place], missing[place]))
        return list(found.values())

    def _outlook(
        self, region: int, event: str, day: date, lines: Iterable[Line], missing: Sequence[Status]
    ) -> Outlook:
        lead, offered = (day - self.now.date()).days + 1, defaultdict(list)
        for line in lines:
            offered[line.key.model, line.key.event].append(line)
        chosen = [_most_current(own, self._moment(lead)) for own in offered.values()]
        blends = (line for line in chosen if line.key.model == self.consensus_name)
        consensus = max(blends, key=lambda line: line.key.event == event, default=None)
        models = sorted((e for e in chosen if e.key.model != self.consensus_name), key=_best_first)
        return Outlook(event, region, day, lead, consensus, models, missing)

    def _moment(self, lead: int) -> datetime:
        """This time of day, on the day that a lead is for."""
        return self.now + timedelta(lead - 1)

    def _lines(self, status: Status) -> Iterator[Line]:
        known = self.corrections.get(status.view.key) if status.view.unreliable else None
        correction = known.correction if known else None
        for forecast in self.issued.forecasts.get(status.view.key, ()):
            if forecast.valid_to > self.now:
                said = forecast.probability
                corrected = (
                    round(correction.apply(np.array(said)).item(), 6) if correction else None
                )
                yield Line(status, forecast, corrected)

    def _is_missing(self, status: Status) -> bool:
        view = status.view
        if view.key.scope != "disk" or view.key.model == self.consensus_name:
            return False
        forecasts, moment = self.issued.forecasts.get(view.key, ()), self._moment(view.key.lead)
        if any(f.valid_to > moment or f.valid_from.date() == moment.date() for f in forecasts):
            return False
        lately = view.last_issued is not None and self.now - view.last_issued < _AWAITED_FOR
        return status.standing != Standing.ENDED and (status.stopped or lately or bool(forecasts))


def _most_current(lines: Iterable[Line], moment: datetime) -> Line:
    """The forecast to show for one model.

    It has the shortest lead, and the window that opened last by `moment`, or else the next to open.
    Of several forecasts for that window it is the newest, even if it came too late to be scored.
    """

    def staleness(line: Line) -> tuple[int, bool, timedelta, timedelta, bool]:
        forecast = line.forecast
        age = moment - forecast.valid_from
        issue_age = moment - (forecast.issued_at or forecast.valid_from)
        return line.key.lead, age < timedelta(), abs(age), issue_age, not forecast.late

    return min(lines, key=staleness)


def _best_first(line: Line) -> tuple[int, int, float, SeriesKey]:
    standing = line.status.standing
    return _PLACES.get(standing, 0), -standing.rank, -line.forecast.probability, line.key


def _small_flares_first(place: tuple[int, str, date]) -> tuple[int, int, int, date]:
    region, name, day = place
    event = Event.parse(name)
    return region, event.hours, event.floor, day
