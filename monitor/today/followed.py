"""What came in the 24 hours after a past moment. Nothing else in Today knows of it."""

from datetime import datetime
from typing import NamedTuple, Self

from monitor.pairing.flare_history import CLASSES
from monitor.records.events import Event
from monitor.status.flares import Counted, ListedFlare
from monitor.today.issued import DAY, Issued


class Followed(NamedTuple):
    until: datetime
    flared: dict[str, bool | None]  # for each of CLASSES; None where no list covers those hours
    flares: list[ListedFlare]  # largest first
    under_way: list[ListedFlare]  # they had begun, and were not listed yet
    counts: list[Counted]  # of the moment's own day, for where there is no list

    @classmethod
    def of(cls, issued: Issued) -> Self:
        listed, moment, until = issued.with_hindsight, issued.moment, issued.moment + DAY
        flares = [flare for flare in listed.flares if moment <= flare.time < until]
        flared: dict[str, bool | None] = {}
        for event in CLASSES:
            floor = Event.parse(event).floor
            covered = (listed.listed_until(moment, floor, complete=True) or moment) >= until
            came = any(flare.flux >= floor for flare in flares)
            flared[event] = came if came or covered else None
        under_way = [flare for flare in listed.flares if flare.time < moment < flare.listed_at]
        counts = [count for count in listed.counts if count.day == moment.date()]
        return cls(until, flared, flares, under_way, counts if None in flared.values() else [])
