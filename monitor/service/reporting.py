"""Puts each calendar month's report in the outbox, once for each receiver that asks for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from monitor.notifications.receivers import LINK, Receiver
from monitor.records.days import Days
from monitor.records.errors import NoPairsError
from monitor.records.series import SeriesKey
from monitor.report.period import month_of, months_before
from monitor.report.sources import Sources
from monitor.report.summary import Summary
from monitor.service.state import ServiceState
from monitor.settings import ModelSettings, Settings
from monitor.status.series import SeriesView
from monitor.store import outbox
from monitor.store.database import Database
from monitor.store.outbox import Message

# Takes the summary, the time, the page's address, and whether to add the chapters.
Renderer = Callable[[Summary, datetime, str, bool], str]

_LONGEST_WAIT = timedelta(days=3)  # for the outcomes of a month's last days
_STILL_NEWS = timedelta(days=7)  # a new receiver is sent a month that ended so lately
_MOST_MISSED = 12  # months that are made up for, after the service was down
_LARGEST_FILE = 5_000_000  # characters; encoded, that is within mail servers' usual 10 MB


class Reporter:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        clock: Callable[[], datetime],
        receivers: Sequence[Receiver],
        render: Renderer,
    ) -> None:
        self._database, self._settings, self._clock = database, settings, clock
        self._receivers, self._render = receivers, render

    def run(self, state: ServiceState, page_url: str) -> None:
        """Queue the oldest month that is owed. It takes seconds, so alerts must not wait for it."""
        if not (self._receivers and state.leader) or state.database_error or state.alerts_held:
            return
        today = self._clock().date()
        with self._database.read() as connection:
            reported = outbox.read_reported(connection)
        due: dict[tuple[Days, tuple[str, ...]], list[Receiver]] = defaultdict(list)
        for receiver in (each for each in self._receivers if each.key in reported):
            done = reported[receiver.key]
            if not (done or receiver.entry.reports) or not (month := _owed(done, today)):
                continue
            age = today - month.last
            if not receiver.entry.reports or (not done and age > _STILL_NEWS):
                self._post([receiver], reported, month, None)
            elif age > _LONGEST_WAIT or not _awaits_outcomes(state.snapshot.series, month):
                due[month, receiver.entry.owners].append(receiver)
        for (month, _), receivers in due.items():
            with self._database.read() as connection:
                sources = self._sources(connection, receivers[0], month)
            self._post(receivers, reported, month, self._message(sources, month, page_url))

    def _sources(self, connection: Connection, receiver: Receiver, month: Days) -> Sources:
        def wanted(key: SeriesKey) -> bool:
            return receiver.entry.wants(self._settings.models.get(key.model, ModelSettings()).owner)

        return Sources.read(connection, wanted, month)

    def _message(self, sources: Sources, month: Days, page_url: str) -> Message:
        title = f"Flare forecasts in {month.first:%B %Y}: the month's report"
        link = [LINK + page_url] if page_url else []
        try:
            summary = Summary.of(sources, month, self._settings)
        except NoPairsError:
            return Message(
                title, "\n".join(["No forecast of the month was scored.", *link]), "info"
            )
        page = self._render(summary, self._clock(), page_url, True)
        if len(page) > _LARGEST_FILE:
            page = self._render(summary, self._clock(), page_url, False)
        label = ["Simulated data."] if summary.period.fleet.simulated else []
        body = "\n".join([*label, *summary.headlines, *link])
        return Message(title, body, "info", f"flare-report-{month.first:%Y-%m}.html", page)

    def _post(
        self,
        receivers: Iterable[Receiver],
        reported: dict[str, date | None],
        month: Days,
        message: Message | None,
    ) -> None:
        """The message and the record of it are one transaction, so it is queued exactly once."""
        with self._database.write() as connection:
            newest = outbox.read_reported(connection)
            for key in (each.key for each in receivers):
                if key in newest and newest[key] == reported[key]:  # or another leader has sent it
                    outbox.post(connection, key, [message] if message else [], self._clock())
                    outbox.write_reported(connection, key, month.first)


def _owed(done: date | None, today: date) -> Days | None:
    """The first month that has ended since the one that began on `done`."""
    this = month_of(today)
    if not done or done > this.first:  # a clock that was once far ahead must not silence it
        return months_before(this, 1)
    following = month_of(done).last + timedelta(1)
    month = month_of(max(following, months_before(this, _MOST_MISSED).first))
    return month if month.last < today else None


def _awaits_outcomes(views: Iterable[SeriesView], month: Days) -> bool:
    """Whether a series that was active in the month is not yet scored to its end."""
    for view in views:
        scored = view.last_scored or date.min
        pending = view.first_pending and view.first_pending.date() <= month.last
        awaited = pending and (view.last_day or date.min) >= month.first
        # Pairs that come with their outcomes are never pending.
        if scored < month.last and (awaited or month.last - scored <= _LONGEST_WAIT):
            return True
    return False
