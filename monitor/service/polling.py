"""One poll: every feed is fetched at once, and then all are stored in one transaction."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import Connection

from monitor.engine.admission import store_batches
from monitor.engine.deliveries import store_documents
from monitor.engine.summary import Summary
from monitor.logs import cause_of
from monitor.records.batches import Trust
from monitor.service.attempts import Attempt, note_attempt
from monitor.settings.feeds import FeedSettings
from monitor.settings.tables import TableSettings
from monitor.sources.feeds import folder
from monitor.sources.feeds.feed import Feed, Fetched
from monitor.sources.http import Client, Holds, UnreachableError, run_until
from monitor.store.database import Database
from monitor.store.deliveries import read_deliveries
from monitor.store.feeds import FeedStatus

TRY_THE_DEMO = "`make demo` shows the monitor on simulated models, with no network"

_Polled = tuple[Attempt, Fetched]


@dataclass
class Poll:
    statuses: dict[str, FeedStatus] = field(default_factory=dict)  # by feed
    fetched: dict[str, Fetched] = field(default_factory=dict)  # a refused part is an error here
    summary: Summary = field(default_factory=Summary)


class Poller:
    """The remote feeds."""

    def __init__(
        self,
        feeds: Sequence[Feed],
        settings: FeedSettings,
        clock: Callable[[], datetime],
        holds: Holds,
    ) -> None:
        self._clients = {
            feed: Client(settings, clock, settings.timeout_seconds, holds.setdefault(feed.name, {}))
            for feed in feeds
        }
        self._unreachable: dict[str, str | None] = {feed.name: None for feed in feeds}

    @property
    def cut_off(self) -> str | None:
        """Why, if the last poll reached no feed at all."""
        causes = list(self._unreachable.values())
        return ("; ".join(sorted(set(filter(None, causes)))) or None) if all(causes) else None

    def poll(self, database: Database, stop: threading.Event, into: Poll) -> None:
        async def fetch_all() -> list[_Polled]:
            return await asyncio.gather(*map(self._fetch, self._clients))

        if not self._clients:
            return
        polled = dict(zip(self._clients, run_until(stop, fetch_all()), strict=True))
        public = [each for feed, each in polled.items() if feed.providers]
        # A user's forecasts are judged by the moment of their own fetch, not the slowest feed's.
        own = [each for feed, each in polled.items() if not feed.providers]
        with database.write() as connection:
            _store_public(connection, public, into)
            for attempt, fetched in own:
                _store_own(connection, attempt, fetched, into)

    async def _fetch(self, feed: Feed) -> _Polled:
        client, began = self._clients[feed], time.monotonic()
        unreachable = None
        try:
            async with client.connected():
                fetched = _trusted(await feed.pull(client), feed.trust)
        except Exception as error:
            fetched = Fetched(errors={"": cause_of(error)})
            unreachable = str(error) if isinstance(error, UnreachableError) else None
        self._unreachable[feed.name] = unreachable
        seconds = time.monotonic() - began
        return Attempt(feed.name, feed.kind, feed.stale_after, client.clock(), seconds), fetched


class Watcher:
    """The watched folder."""

    def __init__(
        self,
        path: Path,
        report_seconds: float,
        clock: Callable[[], datetime],
        options: TableSettings | None = None,
        stale_after: timedelta | None = None,
    ) -> None:
        self._folder = folder.Folder(path, options or TableSettings())
        self._report_seconds = report_seconds
        self._clock = clock
        self._stale_after = stale_after
        self._errors: dict[str, str] = {}
        self._due: dict[str, datetime] = {}  # files with records that cannot be stored until then
        self._report_at = 0.0

    def poll(self, database: Database, into: Poll) -> None:
        """Writes only when something has changed, or its status is due to be renewed."""

        def recall() -> folder.Deliveries:
            with database.read() as connection:
                return read_deliveries(connection, folder.NAME)

        if ripe := {part for part, due in self._due.items() if due <= self._clock()}:
            self._folder.read_again(ripe)
            self._due = {part: due for part, due in self._due.items() if part not in ripe}
        began = time.monotonic()
        fetched = _trusted(self._folder.look(recall), Trust.FIRST_SIGHT)
        if fetched.documents or fetched.errors != self._errors or began >= self._report_at:
            seconds = time.monotonic() - began
            attempt = Attempt(folder.NAME, "forecasts", self._stale_after, self._clock(), seconds)
            with database.write() as connection:
                self._due |= _store_own(connection, attempt, fetched, into)
            self._errors = into.fetched[folder.NAME].errors
            self._report_at = began + self._report_seconds
        self._folder.acknowledge(self._errors)

    def poll_through(self, database: Database, into: Poll) -> None:
        """For a single poll: wait until the present files stop changing, and read them all."""
        self.poll(database, into)
        time.sleep(self._folder.seconds_until_rest())
        while self._folder.has_files_at_rest:
            self.poll(database, into)


def _trusted(fetched: Fetched, trust: Trust) -> Fetched:
    batches = {part: replace(batch, trust=trust) for part, batch in fetched.batches.items()}
    return replace(fetched, batches=batches)


def _store_public(connection: Connection, polled: Sequence[_Polled], into: Poll) -> None:
    if not polled:
        return
    batches = {
        (attempt.name, part): batch
        for attempt, fetched in polled
        for part, batch in fetched.batches.items()
    }
    now = max(attempt.at for attempt, _ in polled)
    refused = store_batches(connection, batches, now, into.summary)
    for attempt, fetched in polled:
        causes = {part: why for (feed, part), why in refused.items() if feed == attempt.name}
        _note(connection, attempt, fetched, causes, into)


def _store_own(
    connection: Connection, attempt: Attempt, fetched: Fetched, into: Poll
) -> dict[str, datetime]:
    refused, due = store_documents(
        connection, attempt.name, fetched.batches, fetched.documents, attempt.at, into.summary
    )
    _note(connection, attempt, fetched, refused, into)
    return due


def _note(
    connection: Connection,
    attempt: Attempt,
    fetched: Fetched,
    refused: Mapping[str, str],
    into: Poll,
) -> None:
    errors = {**fetched.errors, **refused}
    taken = {part: batch for part, batch in fetched.batches.items() if part not in refused}
    before = into.fetched.get(attempt.name, Fetched())
    into.fetched[attempt.name] = Fetched(before.batches | taken, errors)
    into.statuses[attempt.name] = note_attempt(connection, attempt, errors, taken.values())
