"""What each model says of the next 24 hours and of each day, beside how far it can be trusted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.pairing.blends import Blend, Member
from monitor.pairing.contests import Contest
from monitor.pairing.flare_history import CLASSES
from monitor.records.events import LETTER_FLUX, NO_REGION, Event
from monitor.records.series import SeriesKey, consensus_name, history_name
from monitor.status.series import Status
from monitor.status.standing import Answer
from monitor.today.followed import Followed
from monitor.today.issued import DAY, Corrections, Issued, IssuedForecast

# How long after its last forecast a series that is not regular is still listed as missing.
_AWAITED_FOR = timedelta(days=7)


class Line(NamedTuple):
    """A forecast, with the status of its series."""

    key: SeriesKey
    status: Status | None  # flare history is not judged on a class that no model forecasts
    forecast: IssuedForecast
    corrected: float | None = None
    member: Member | None = None  # its part in the consensus that it is shown under

    @property
    def weight(self) -> float:
        return self.member.weight if self.member else 0

    @property
    def class_only(self) -> bool:
        return Event.parse(self.key.event).class_only


@dataclass(frozen=True)
class Outlook:
    """What is said of one event over one period."""

    event: str  # `M` stands under `M1+`, as it does in the consensus
    lines: Sequence[Line] = ()
    blend: Blend | None = None
    status: Status | None = None  # the consensus's
    at_midnight: float | None = None  # the same figure, for the 24 hours that began then

    @property
    def said(self) -> list[float]:
        """By the members of its consensus, or by everyone where there is none."""
        shown = (line for line in self.lines if line.member or not self.blend)
        return [line.forecast.probability for line in shown]


class Row(NamedTuple):
    """One issue of one model, with its line for each outlook of a board."""

    first: Line
    lines: Sequence[Line | None]


@dataclass(frozen=True)
class Board:
    """The outlooks of one period, side by side."""

    opens: datetime
    lead: int | None  # at which the day is usually forecast; None for the next 24 hours
    outlooks: Sequence[Outlook]  # small flares first
    missing: Sequence[Status] = ()  # one series of each model that has nothing on the board
    overdue: frozenset[SeriesKey] = frozenset()  # shown, though a newer forecast is due
    region: int = NO_REGION

    @cached_property
    def rows(self) -> list[Row]:
        """The heaviest model first."""
        weights: dict[str, float] = defaultdict(float)
        issues: dict[tuple[object, ...], dict[int, Line]] = defaultdict(dict)
        for column, outlook in enumerate(self.outlooks):
            for line in outlook.lines:
                weights[line.key.model] += line.weight
                issue = line.key.model, line.key.lead, *_issue(line.forecast)
                # A model may give both `M` and `M1+`.
                issues[*issue, column in issues.get((*issue, False), ())][column] = line
        columns = range(len(self.outlooks))
        rows = (Row(own[min(own)], [own.get(at) for at in columns]) for own in issues.values())
        return sorted(rows, key=lambda row: (-weights[row.first.key.model], row.first.key.model))


@dataclass(frozen=True)
class Today:
    issued: Issued
    corrections: Corrections
    entries: Sequence[Status]
    now: datetime

    @property
    def past(self) -> bool:
        return self.issued.past

    @cached_property
    def followed(self) -> Followed:
        return Followed.of(self.issued)

    @cached_property
    def consensus_name(self) -> str:
        return consensus_name(self.issued.snapshot.models) or ""

    @cached_property
    def history_name(self) -> str:
        return history_name(self.issued.snapshot.models) or ""

    @cached_property
    def lines(self) -> list[Line]:
        """Every forecast whose window is open or yet to open."""
        return [line for key in self._statuses for line in self._open_lines(key)]

    @cached_property
    def missing(self) -> list[Status]:
        """The full-disk series that have not issued the forecast that is due from them.

        A series that is imported as pairs counts only if others issue forecasts of its event and
        lead.
        """
        issuing = (key for key in self.issued.issuing if self._is_models(key))
        active = {Contest.of(key) for key in issuing if key.scope == "disk"}
        return [s for s in self.entries if Contest.of(s.key) in active and self._is_missing(s)]

    @cached_property
    def current(self) -> dict[SeriesKey, Line]:
        """One line for each full-disk series: today's at lead 1, tomorrow's at lead 2."""
        found = {}
        for key in (key for key in self._statuses if key.scope == "disk"):
            moment = self._moment(key.lead)
            lines = (e for e in self._open_lines(key) if e.forecast.valid_to > moment)
            if due := [e for e in lines if e.forecast.valid_from.date() <= moment.date()]:
                found[key] = _most_current(due, moment)
        return found

    @cached_property
    def next_24h(self) -> Board | None:
        """None where no class has a consensus, or where the last one that was read is too old."""
        issued = self.issued
        if not issued.next_24h or self.now - issued.moment > DAY / 2:
            return None
        offered = defaultdict(list)
        for line in self.lines:
            key, overlap = line.key, _overlap(line.forecast, issued.moment)
            if key.scope == "disk" and self._is_models(key) and overlap >= DAY / 2:
                offered[Contest.of(key).event].append(line)
        outlooks = [
            self._outlook(event, issued.moment, offered[event], issued.next_24h.get(event), None)
            for event in CLASSES
        ]
        return Board(issued.moment, None, outlooks)

    @cached_property
    def days(self) -> list[Board]:
        """C, M and X for each UTC day of the full disk, from today on."""
        today, boards = self.now.date(), []
        offered = {p: lines for p, lines in self._places.items() if not p.region}
        awaited = defaultdict(list)
        for status in sorted(self.missing, key=lambda status: status.key):
            if Contest.of(status.key).event in CLASSES:
                awaited[self._moment(status.key.lead).date()].append(status)
        blends = {  # the shortest lead comes last, and so stands
            (event, day): (blend, lead)
            for (event, lead, day), blend in sorted(self.issued.days.items(), reverse=True)
            if day >= today
            and SeriesKey(self.consensus_name, event, lead, "disk") in self._statuses
        }
        days = {p.day for p in offered if p.event in CLASSES} | {day for _, day in blends}
        for day in sorted({*days, *awaited}):
            opens = datetime.combine(day, time())
            outlooks = [
                self._outlook(
                    event,
                    opens,
                    offered.get(_Place(day, NO_REGION, event), ()),
                    *blends.get((event, day), (None, 1)),
                )
                for event in CLASSES
            ]
            shown = [line.key for outlook in outlooks for line in outlook.lines]
            late, models = {s.key for s in awaited[day]}, {key.model for key in shown}
            lead = self._lead(day)
            missing = {s.key.model: s for s in awaited[day] if s.key.model not in models}
            overdue = (k for k in shown if k.lead > lead and k._replace(lead=lead) in late)
            boards.append(Board(opens, lead, outlooks, list(missing.values()), frozenset(overdue)))
        return boards

    @cached_property
    def others(self) -> list[Board]:
        """The full disk's other events and lengths of window, three events to a board."""
        events = defaultdict(list)
        for day, region, event in self._places:
            if not region and event not in CLASSES:
                events[day, Event.parse(event).hours].append(event)
        return [
            self._board(day, NO_REGION, own[at : at + len(CLASSES)])
            for (day, _), own in sorted(events.items())
            for at in range(0, len(own), len(CLASSES))
        ]

    @cached_property
    def regions(self) -> list[Board]:
        """Each day's regions, likeliest first. All have the same events."""
        places = [place for place in self._places if place.region]
        events = sorted({place.event for place in places}, key=_small_flares_first)
        boards = (self._board(*each, events) for each in dict.fromkeys(p[:2] for p in places))
        return sorted(boards, key=_likeliest_first)

    @cached_property
    def _statuses(self) -> dict[SeriesKey, Status]:
        return {status.key: status for status in self.entries}

    @cached_property
    def _places(self) -> dict["_Place", list[Line]]:
        """The models' lines. A window that is still open counts as today's."""
        found = defaultdict(list)
        for line in self.lines:
            if self._is_models(line.key):
                day = max(line.forecast.valid_from.date(), self.now.date())
                found[_Place(day, line.forecast.region, Contest.of(line.key).event)].append(line)
        return dict(sorted(found.items(), key=lambda item: _small_flares_first(item[0].event)))

    def _board(self, day: date, region: int, events: Iterable[str]) -> Board:
        moment = self._moment(self._lead(day))
        outlooks = [
            Outlook(event, _of_each_model(self._places.get(_Place(day, region, event), ()), moment))
            for event in events
        ]
        return Board(datetime.combine(day, time()), self._lead(day), outlooks, region=region)

    def _outlook(
        self,
        event: str,
        opens: datetime,
        offered: Iterable[Line],
        blend: Blend | None,
        lead: int | None,
    ) -> Outlook:
        """The members of a consensus stand as it took them, so that it agrees with their bars."""
        lines = [self._entry(member, opens) for member in blend.members] if blend else []
        entries = {line.key.model: line.forecast for line in lines}
        for line in _of_each_model(offered, self._moment(self._lead(opens.date()))):
            entry = entries.get(line.key.model)
            if not entry or (lead and _revises(line.forecast, entry)):
                lines.append(line)
        status = self._statuses.get(SeriesKey(self.consensus_name, event, lead or 1, "disk"))
        earlier = None if lead else self.issued.at_midnight.get(event)
        return Outlook(event, lines, blend, status if blend else None, earlier)

    def _entry(self, member: Member, opens: datetime) -> Line:
        key = SeriesKey(member.model, member.event, member.lead, "disk")
        start = member.valid_from or opens
        end = start + timedelta(hours=Event.parse(key.event).hours)
        issue = start, end, member.issued_at
        late = any(_issue(f) == (*issue, True) for f in self.issued.forecasts.get(key, ()))
        forecast = IssuedForecast(NO_REGION, start, end, member.probability, member.issued_at, late)
        # A shorter window's forecast is stretched to a day, and its correction does not fit that.
        corrected = self._corrected(key, member.probability) if end - start == DAY else None
        return Line(key, self._statuses.get(key), forecast, corrected, member)

    def _is_models(self, key: SeriesKey) -> bool:
        return key.model not in (self.consensus_name, self.history_name)

    def _lead(self, day: date) -> int:
        return (day - self.now.date()).days + 1

    def _moment(self, lead: int) -> datetime:
        """This time of day, on the day that a lead is for."""
        return self.now + timedelta(lead - 1)

    def _open_lines(self, key: SeriesKey) -> Iterator[Line]:
        for forecast in self.issued.forecasts.get(key, ()):
            if forecast.valid_to > self.now:
                corrected = self._corrected(key, forecast.probability)
                yield Line(key, self._statuses[key], forecast, corrected)

    def _corrected(self, key: SeriesKey, probability: float) -> float | None:
        known, status = self.corrections.get(key), self._statuses.get(key)
        if known and known.correction and status and status.view.unreliable:
            return round(float(known.correction.apply(np.array(probability))), 6)
        return None

    def _is_missing(self, status: Status) -> bool:
        view, moment = status.view, self._moment(status.key.lead)
        if view.key.scope != "disk" or not self._is_models(view.key):
            return False
        forecasts = self.issued.forecasts.get(view.key, ())
        if any(
            f.valid_from <= moment < f.valid_to or f.valid_from.date() == moment.date()
            for f in forecasts
        ):
            return False
        begun = view.last_scored or (view.first_pending or self.now) <= self.now
        lately = begun and view.last_issued and self.now - view.last_issued < _AWAITED_FOR
        return status.answer != Answer.ENDED and bool(status.stopped or lately or forecasts)


class _Place(NamedTuple):
    day: date
    region: int
    event: str


def _of_each_model(lines: Iterable[Line], moment: datetime) -> list[Line]:
    offered = defaultdict(list)
    for line in lines:
        offered[line.key.model, line.key.event].append(line)
    return [_most_current(own, moment) for _, own in sorted(offered.items())]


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


def _issue(forecast: IssuedForecast) -> tuple[datetime, datetime, datetime | None, bool]:
    return forecast.valid_from, forecast.valid_to, forecast.issued_at, forecast.late


def _overlap(forecast: IssuedForecast, opens: datetime) -> timedelta:
    return min(forecast.valid_to, opens + DAY) - max(forecast.valid_from, opens)


def _revises(forecast: IssuedForecast, entry: IssuedForecast) -> bool:
    """It is a later word on the same window."""
    newer = (forecast.issued_at or datetime.min) > (entry.issued_at or datetime.max)
    return newer and forecast.valid_from == entry.valid_from


def _small_flares_first(name: str) -> tuple[int, int]:
    event = Event.parse(name)
    return event.hours, event.floor


def _likeliest_first(board: Board) -> tuple[datetime, list[float], int]:
    """By M flares, which matter most and are seldom tied, and then by the other events."""
    outlooks = sorted(
        board.outlooks, key=lambda each: abs(Event.parse(each.event).floor - LETTER_FLUX["M"])
    )
    return board.opens, [-_best_guess(outlook.lines) for outlook in outlooks], board.region


def _best_guess(lines: Sequence[Line]) -> float:
    """The mean of the forecasts that can be used, or else of them all."""
    usable = [
        line.forecast.probability if line.corrected is None else line.corrected
        for line in lines
        if line.corrected is not None or not (line.status and line.status.view.unreliable)
    ]
    return float(np.mean(usable or [line.forecast.probability for line in lines] or 0))
