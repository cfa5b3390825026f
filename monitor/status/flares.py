"""The flares of some days, as they were known at a moment, and how far their lists reach."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, Self

from sqlalchemy import Connection

from monitor.engine.derivation import stored_scoring
from monitor.pairing.flare_history import NOTICE
from monitor.records.days import Days
from monitor.records.events import LETTER_FLUX, NO_REGION, class_name
from monitor.records.wording import listed
from monitor.store.today import read_counts, read_coverage, read_flares

# Two lists may give one flare slightly different times and sizes.
_SAME_TIME, _SAME_SIZE = timedelta(minutes=15), 1.5
NAMED = 5  # flares in a sentence
_DAY = timedelta(1)
ROTATION_DAYS = 27
_LEAST = LETTER_FLUX["C"]


class ListedFlare(NamedTuple):
    source: str
    time: datetime  # its start or its peak, as the setting `flare_time` says
    flux: int
    region: int
    start: datetime
    listed_at: datetime  # a list holds a flare once it has ended

    @property
    def size(self) -> str:
        name = class_name(self.flux)
        return f"{name}.0" if name[1:].isdigit() else name

    @property
    def moment_before(self) -> datetime:
        return self.start - timedelta(minutes=1)

    def __str__(self) -> str:
        return f"{self.size} at {self.time:%H:%M}"

    def resembles(self, other: "ListedFlare") -> bool:
        small, large = sorted((self.flux, other.flux))
        return abs(self.time - other.time) <= _SAME_TIME and large <= small * _SAME_SIZE


class Listed(NamedTuple):
    """A time in which a source lists the flares from `floor` up to `ceiling`."""

    source: str
    start: datetime
    end: datetime
    floor: int
    ceiling: int | None
    complete: bool  # False while a flare may be missing, as in the last few hours

    def lists(self, flux: int) -> bool:
        return self.floor <= flux and (self.ceiling is None or flux < self.ceiling)

    def as_known_at(self, moment: datetime) -> Iterator["Listed"]:
        settled = moment - NOTICE
        parts = (
            self._replace(end=min(self.end, settled)),
            self._replace(
                start=max(self.start, settled), end=min(self.end, moment), complete=False
            ),
        )
        return (part for part in parts if part.start < part.end)


class Counted(NamedTuple):
    """A day's count of one class, which gives neither times nor sizes."""

    day: date
    letter: str
    flares: int


@dataclass(frozen=True)
class FlareList:
    flares: tuple[ListedFlare, ...] = ()  # of class C or above, largest first
    periods: tuple[Listed, ...] = ()
    counts: tuple[Counted, ...] = ()

    @classmethod
    def read(cls, connection: Connection, days: Days) -> Self:
        """A source is used only for times that no earlier source covers."""
        scoring, (first, last) = stored_scoring(connection), days.times
        periods = [Listed(*row) for row in read_coverage(connection, first, last)]
        by_peak = scoring.flare_time == "peak"
        rows = [
            ListedFlare(
                source, (by_peak and peak) or start, flux, region, start, end or peak or start
            )
            for source, start, peak, end, flux, region in read_flares(
                connection, first - _DAY, last, _LEAST
            )
        ]
        counted = read_counts(connection, days)
        flares: list[ListedFlare] = []
        known: list[Listed] = []
        counts: dict[tuple[date, str], int] = {}
        for source in scoring.flare_sources:
            own = (flare for flare in rows if flare.source == source)
            flares += [flare for flare in own if _is_news(flare, flares, known)]
            known += [period for period in periods if period.source == source]
            for _, day, *numbers in (row for row in counted if row.source == source):
                given = zip("CMX", numbers, strict=True)
                counts = {(day, letter): n for letter, n in given if n is not None} | counts
        return cls(
            tuple(sorted(flares, key=lambda flare: (-flare.flux, flare.time))),
            tuple(known),
            tuple(Counted(*key, number) for key, number in sorted(counts.items())),
        )

    def as_known_at(self, moment: datetime) -> "FlareList":
        return FlareList(
            tuple(flare for flare in self.flares if flare.listed_at <= moment),
            tuple(part for period in self.periods for part in period.as_known_at(moment)),
            tuple(count for count in self.counts if count.day < moment.date()),
        )

    def on(self, day: date, region: int = NO_REGION) -> list[ListedFlare]:
        return [f for f in self.flares if f.time.date() == day and region in (NO_REGION, f.region)]

    def listed_until(self, start: datetime, floor: int, complete: bool = False) -> datetime | None:
        """The end of the unbroken time, from `start` on, that some list covers at `floor`."""
        reached = start
        for period in sorted(self.periods, key=lambda period: period.start):
            if period.start <= reached and period.lists(floor) and period.complete >= complete:
                reached = max(reached, period.end)
        return reached if reached > start else None

    def sentence(self, day: date) -> str:
        """What has happened on the list's last day."""
        flares = self.on(day)
        if not flares:
            return self.reach(day)
        return f"Flares so far today: {listed(flares, NAMED)} ({self.reach(day)})."

    def reach(self, day: date) -> str:
        """How far the day is listed: an aside to its flares, or a sentence if it has none."""
        midnight = datetime.combine(day, time())
        floors = sorted({max(period.floor, _LEAST) for period in self.periods})
        floor = next((each for each in floors if self.listed_until(midnight, each)), _LEAST)
        until, size = self.listed_until(midnight, floor), f"{class_name(floor)}+"
        if self.on(day):
            return f"{size} listed up to {until:%H:%M}" if until else "the list has gaps"
        if not until:
            return "Today's flares are not known: no list covers the day so far."
        settled = self.listed_until(midnight, floor, complete=True)
        if settled == until:
            return f"No {size} flare today up to {until:%H:%M}."
        since = f" after {settled:%H:%M}" if settled else ""
        return f"No {size} flare is listed today up to {until:%H:%M} (provisional{since})."


def rotation_to(day: date) -> Days:
    return Days(day - timedelta(ROTATION_DAYS - 1), day)


def _is_news(flare: ListedFlare, earlier: Iterable[ListedFlare], known: Iterable[Listed]) -> bool:
    covered = (p.complete and p.start <= flare.time < p.end and p.lists(flare.flux) for p in known)
    return not any(covered) and not any(map(flare.resembles, earlier))
