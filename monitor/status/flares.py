"""The flares so far today, and how far the lists that give them reach."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple, Self

from sqlalchemy import Connection

from monitor.engine.derivation import stored_scoring
from monitor.records.events import LETTER_FLUX, NO_REGION, class_name
from monitor.store.today import read_coverage_since, read_flares_since

# Two lists may give one flare slightly different times and sizes.
_SAME_TIME, _SAME_SIZE = timedelta(minutes=15), 1.5
_NAMED = 5  # flares in a sentence


class ListedFlare(NamedTuple):
    source: str
    time: datetime  # its start or its peak, as the setting `flare_time` says
    flux: int
    region: int

    def __str__(self) -> str:
        name = class_name(self.flux)
        size = f"{name}.0" if name[1:].isdigit() else name
        return f"{size} at {self.time:%H:%M}"

    def resembles(self, other: "ListedFlare") -> bool:
        small, large = sorted((self.flux, other.flux))
        return abs(self.time - other.time) <= _SAME_TIME and large <= small * _SAME_SIZE


class Period(NamedTuple):
    """A time in which a source lists the flares from `floor` up to `ceiling`."""

    source: str
    start: datetime
    end: datetime
    floor: int
    ceiling: int | None
    complete: bool  # False while a flare may be missing, as in the last few hours

    def lists(self, flux: int) -> bool:
        return self.floor <= flux and (self.ceiling is None or flux < self.ceiling)


@dataclass(frozen=True)
class FlareList:
    flares: tuple[ListedFlare, ...] = ()
    periods: tuple[Period, ...] = ()

    @classmethod
    def read(cls, connection: Connection, day: date) -> Self:
        """Read from `day` on. A source is used only for times that no earlier source covers."""
        scoring, midnight = stored_scoring(connection), datetime.combine(day, time())
        periods = [Period(*row) for row in read_coverage_since(connection, midnight)]
        listed = [
            ListedFlare(source, peak if peak and scoring.flare_time == "peak" else start, *rest)
            for source, start, peak, *rest in read_flares_since(connection, midnight - timedelta(1))
        ]
        flares: list[ListedFlare] = []
        known: list[Period] = []
        for source in scoring.flare_sources:
            own = (flare for flare in listed if flare.source == source)
            flares += [flare for flare in own if _is_news(flare, flares, known)]
            known += [period for period in periods if period.source == source]
        return cls(tuple(flares), tuple(known))

    def so_far(self, now: datetime, region: int = NO_REGION) -> list[ListedFlare]:
        """Today's flares of class C or above, largest first."""
        today = (f for f in self.flares if f.time.date() == now.date() and f.time <= now)
        wanted = (
            f for f in today if f.flux >= LETTER_FLUX["C"] and region in (NO_REGION, f.region)
        )
        return sorted(wanted, key=lambda flare: (-flare.flux, flare.time))

    def listed_until(self, now: datetime, floor: int, complete: bool = False) -> datetime | None:
        """The end of the unbroken time, from midnight on, that some list covers at `floor`."""
        midnight = reached = datetime.combine(now.date(), time())
        for period in sorted(self.periods, key=lambda period: period.start):
            if period.start <= reached and period.lists(floor) and period.complete >= complete:
                reached = max(reached, period.end)
        return min(reached, now) if reached > midnight else None

    def sentence(self, now: datetime, region: int = NO_REGION) -> str:
        """What has happened today. It is empty for a region of which no flare is listed."""
        floors = sorted({max(period.floor, LETTER_FLUX["C"]) for period in self.periods})
        floor = next((each for each in floors if self.listed_until(now, each)), LETTER_FLUX["C"])
        flares, listed = self.so_far(now, region), self.listed_until(now, floor)
        size = f"{class_name(floor)}+"
        if flares:
            more = f" and {len(flares) - _NAMED} more" if len(flares) > _NAMED else ""
            reach = f"{size} listed up to {listed:%H:%M}" if listed else "the list has gaps"
            return f"Flares so far today: {', '.join(map(str, flares[:_NAMED]))}{more} ({reach})."
        if region != NO_REGION:
            return ""
        if not listed:
            return "Today's flares are not known: no list covers the day so far."
        settled = self.listed_until(now, floor, complete=True)
        if settled == listed:
            return f"No {size} flare today up to {listed:%H:%M}."
        since = f" after {settled:%H:%M}" if settled else ""
        return f"No {size} flare is listed today up to {listed:%H:%M} (provisional{since})."


def _is_news(flare: ListedFlare, earlier: Iterable[ListedFlare], known: Iterable[Period]) -> bool:
    covered = (p.complete and p.start <= flare.time < p.end and p.lists(flare.flux) for p in known)
    return not any(covered) and not any(map(flare.resembles, earlier))
