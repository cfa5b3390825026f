"""Puts each calendar month's report in the outbox, once for each receiver that asks for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import partial

from monitor.logs import cause_of
from monitor.notifications.receivers import LINK, Receiver
from monitor.records.days import Days
from monitor.records.errors import MonitorError, NoPairsError
from monitor.records.series import SeriesKey
from monitor.report.period import month_of, months_before
from monitor.report.sources import Sources
from monitor.report.summary import Summary
from monitor.service.state import ServiceState
from monitor.settings import ModelSettings, Settings
from monitor.status.series import SeriesView
from monitor.store import outbox
from monitor.store.database import Database, StoreError
from monitor.store.outbox import Message

# Takes the summary, the time, the page's address, and whether to add the chapters.
Renderer = Callable[[Summary, datetime, str, bool], str]

_LONGEST_WAIT = timedelta(days=3)  # for the outcomes of a month's last days
_PATIENCE = timedelta(hours=1)  # with failing feeds, and after a report that could not be made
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
        self._awaited_since: dict[Days, datetime] = {}
        self._failure: tuple[datetime, str] | None = None

    def run(self, state: ServiceState, page_url: str) -> None:
        """Queue the oldest month that is owed. It takes seconds, so alerts must not wait for it."""
        now = self._clock()
        if not (state.leader and state.cycle_ended_at) or state.database_error or state.alerts_held:
            return
        if self._failure and abs(now - self._failure[0]) < _PATIENCE:
            raise MonitorError(self._failure[1])
        with self._database.read() as connection:
            reported = outbox.read_reported(connection)
        if any(each.key not in reported for each in self._receivers):
            return  # it may yet inherit a forerunner's record
        wanting = [each for each in self._receivers if each.entry.reports]
        # Months that pass while a receiver is out of the settings are not owed to it or its heir.
        for key in reported.keys() - {each.key for each in wanting}:
            if reported[key] and _owed(reported[key], now.date()):
                self._post([key], reported, None)
        due: dict[tuple[Days, tuple[str, ...]], list[Receiver]] = defaultdict(list)
        for receiver in wanting:
            done = reported[receiver.key]
            views = [each for each in state.snapshot.series if self._wants(receiver, each.key)]
            scored = max((each.last_scored or date.min for each in views), default=date.min)
            # The record never passes the scored days, so a wrong clock cannot run away with it.
            if not (month := _owed(done, now.date())) or scored < month.first:
                continue
            if not done and now.date() - month.last > _STILL_NEWS:
                self._post([receiver.key], reported, month.first)
            elif not _awaits_outcomes(views, month) or self._is_overdue(month, state):
                due[month, receiver.entry.owners].append(receiver)
        for (month, _), receivers in due.items():
            try:
                message = self._message(receivers[0], month, page_url)
            except StoreError:
                raise
            except Exception as error:  # it would recur, at the cost of a report each time
                self._failure = now, cause_of(error)
                raise MonitorError(self._failure[1]) from error
            self._post([each.key for each in receivers], reported, month.first, message)

    def _wants(self, receiver: Receiver, key: SeriesKey) -> bool:
        return receiver.entry.wants(self._settings.models.get(key.model, ModelSettings()).owner)

    def _is_overdue(self, month: Days, state: ServiceState) -> bool:
        """After an outage, the feeds first get their chance to complete the month."""
        polled = state.cycle_ended_at or datetime.min
        waited = abs(polled - self._awaited_since.setdefault(month, self._clock()))
        reachable = not any(feed.error for feed in state.feeds)
        return polled.date() - month.last > _LONGEST_WAIT and (reachable or waited > _PATIENCE)

    def _message(self, receiver: Receiver, month: Days, page_url: str) -> Message | None:
        """None if nothing was scored in the month."""
        with self._database.read() as connection:
            sources = Sources.read(connection, partial(self._wants, receiver), month)
        try:
            summary = Summary.of(sources, month, self._settings)
        except NoPairsError:
            return None
        title = f"Flare forecasts in {month.first:%B %Y}: the month's report"
        link = [LINK + page_url] if page_url else []
        page = self._render(summary, self._clock(), page_url, True)
        if len(page) > _LARGEST_FILE:
            page = self._render(summary, self._clock(), page_url, False)
        label = ["Simulated data."] if summary.period.fleet.simulated else []
        body = "\n".join([*label, *summary.headlines, *link])
        return Message(title, body, "info", f"flare-report-{month.first:%Y-%m}.html", page)

    def _post(
        self,
        keys: Iterable[str],
        reported: dict[str, date | None],
        done: date | None,
        message: Message | None = None,
    ) -> None:
        """The message and the record of it are one transaction, so it is queued exactly once."""
        with self._database.write() as connection:
            newest = outbox.read_reported(connection)
            for key in keys:
                if key in newest and newest[key] == reported[key]:  # or another leader has sent it
                    outbox.post(connection, key, [message] if message else [], self._clock())
                    outbox.write_reported(connection, key, done)


def _owed(done: date | None, today: date) -> Days | None:
    """The first month that has ended since the one that began on `done`."""
    this = month_of(today)
    if not done:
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
