"""One poll: every feed is fetched at once, and then all are stored in one transaction."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from monitor.pipeline.intake import Attempt, Stored, cause_of, note_attempt, store_haul
from monitor.records import Trust
from monitor.sources.feeds import folder
from monitor.sources.feeds.feed import Feed, Haul
from monitor.sources.http import Client, UnreachableError, run_until
from monitor.sources.settings import FeedSettings
from monitor.store.database import Database
from monitor.store.feeds import FeedStatus

TRY_THE_DEMO = "`make demo` shows the monitor on simulated models, with no network"


@dataclass(frozen=True)
class Polled:
    status: FeedStatus
    stored: Stored


class Poller:
    """The remote feeds."""

    def __init__(
        self, feeds: Sequence[Feed], settings: FeedSettings, clock: Callable[[], datetime]
    ) -> None:
        self._clients = {feed: Client(settings, clock, settings.timeout_seconds) for feed in feeds}
        self._unreachable: dict[str, str | None] = {feed.name: None for feed in feeds}

    @property
    def cut_off(self) -> str | None:
        """Why, if the last poll reached no feed at all."""
        causes = list(self._unreachable.values())
        return ("; ".join(sorted(set(filter(None, causes)))) or None) if all(causes) else None

    def poll(self, database: Database, stop: threading.Event) -> list[Polled]:
        async def fetch_all() -> list[tuple[Attempt, Haul]]:
            return await asyncio.gather(*map(self._fetch, self._clients))

        return _store(database, run_until(stop, fetch_all())) if self._clients else []

    async def _fetch(self, feed: Feed) -> tuple[Attempt, Haul]:
        client, began = self._clients[feed], time.monotonic()
        unreachable = None
        try:
            async with client.connected():
                haul = _trusted(await feed.pull(client), feed.trust)
        except Exception as error:
            haul = Haul(errors={"": cause_of(error)})
            unreachable = str(error) if isinstance(error, UnreachableError) else None
        self._unreachable[feed.name] = unreachable
        seconds = time.monotonic() - began
        return Attempt(feed.name, feed.kind, feed.stale_after, client.clock(), seconds), haul


class Watcher:
    """The watched folder."""

    def __init__(self, path: Path, report_seconds: float, clock: Callable[[], datetime]) -> None:
        self.folder = folder.Folder(path)
        self._report_seconds = report_seconds
        self._clock = clock
        self._errors: dict[str, str] = {}
        self._report_at = 0.0

    def poll(self, database: Database) -> list[Polled]:
        """Writes only when something has changed, or its status is due to be renewed."""
        began = time.monotonic()
        haul = _trusted(self.folder.look(), Trust.FIRST_SIGHT)
        polled = []
        if haul.batches or haul.errors != self._errors or began >= self._report_at:
            seconds = time.monotonic() - began
            attempt = Attempt(folder.NAME, "forecasts", None, self._clock(), seconds)
            polled = _store(database, [(attempt, haul)])
            self._errors, self._report_at = polled[0].stored.errors, began + self._report_seconds
        self.folder.acknowledge(self._errors)
        return polled


def _trusted(haul: Haul, trust: Trust) -> Haul:
    batches = {part: replace(batch, trust=trust) for part, batch in haul.batches.items()}
    return Haul(batches, haul.errors)


def _store(database: Database, attempts: Sequence[tuple[Attempt, Haul]]) -> list[Polled]:
    polled = []
    with database.write() as connection:
        for attempt, haul in attempts:
            stored = store_haul(connection, haul, attempt.at)
            status = note_attempt(connection, attempt, stored.errors, stored.newest_record)
            polled.append(Polled(status, stored))
    return polled
