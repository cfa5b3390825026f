"""Tells each receiver when an alert starts or ends, by way of an outbox in the database."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

import structlog

from monitor.notifications.alerts import (
    MISSED_CYCLES,
    MONITOR,
    OBSERVATIONS,
    WAITS,
    Alert,
    Kind,
    News,
    alerts_now,
    feed_subject,
)
from monitor.notifications.delivery import Delivery
from monitor.notifications.messages import Watched, messages_of
from monitor.notifications.reach import NO_RECEIVER, THROUGH_PROMETHEUS, Reach, reach_of
from monitor.notifications.receivers import Receiver
from monitor.service.state import ServiceState
from monitor.settings import Settings
from monitor.status.fleet import Fleet, fleet_at
from monitor.status.series import Status
from monitor.store import outbox
from monitor.store.database import Database, StoreError
from monitor.store.feeds import FeedStatus
from monitor.store.outbox import AlertKey

_BETWEEN_SCRAPES = timedelta(minutes=10)  # at most, while Prometheus is watching
# A longer wait between two runs means that the machine slept, or its clock jumped.
_ASLEEP = timedelta(minutes=10)
_WRITE_WAIT_SECONDS = 5  # a long import must not hold up the heartbeat

_log = structlog.get_logger()


class Notifier:
    def __init__(
        self, database: Database, settings: Settings, clock: Callable[[], datetime]
    ) -> None:
        self.page_url = str(settings.public_url or "")  # if it is not set, the server fills it in
        self.scraped_at = datetime.min  # when Prometheus last read the metrics
        self._database = database
        self._settings = settings
        self._clock = clock
        self.delivery = Delivery(database, settings, clock)
        self._leads, self._ran_at = False, datetime.min
        self._own_faults, self._alerts = _Waits(), _Waits()
        # Faults of the monitor cannot go through the outbox: the database may be the fault.
        self._told_of_faults: dict[Receiver, frozenset[AlertKey]] = defaultdict(frozenset)
        self._causes: dict[str, str | None] = {}

    def run(self, state: ServiceState, may_go_on: Callable[[], bool]) -> None:
        """Only the leader sends. While the database is away, the service that led last does."""
        self._leads = self._leads if state.database_error else state.leader
        if self._clock() - self._ran_at > _ASLEEP:
            self._own_faults = _Waits()  # no cycle could have completed meanwhile
        self._ran_at = self._clock()
        faults = list(self._faults(state)) if self._leads else []
        grave = self._own_faults.due(faults, self._clock())
        self._report(faults, grave)
        if not state.leader or state.database_error:
            self._alerts.due([], self._clock())
            return
        if not any(key.alert == Kind.CYCLE_FAILING for key in grave):
            self.delivery.beat()
        if not state.alerts_held:
            with self._unless_busy("the outbox"):
                self._queue_news(state, grave)
        self.delivery.send_stored(may_go_on)

    def reach(self, state: ServiceState) -> Reach:
        now = self._clock()
        if not self.delivery.receivers:
            return THROUGH_PROMETHEUS if now - self.scraped_at < _BETWEEN_SCRAPES else NO_RECEIVER
        models = fleet_at(state.snapshot, self._settings, now).models
        return reach_of(self._settings.notifications, models, state.outbox)

    @contextmanager
    def _unless_busy(self, name: str) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self._log_failure(name, str(error))
        else:
            self._log_failure(name, None)

    def _faults(self, state: ServiceState) -> Iterator[Alert]:
        patience = timedelta(seconds=MISSED_CYCLES * self._settings.feeds.interval_seconds)
        if state.database_error:
            explanation = (
                "flare-monitor cannot read its database. The figures that it serves are old, and "
                "nothing new is stored."
            )
            yield Alert(Kind.DATABASE_AWAY, MONITOR, explanation)
        if state.backfill:
            explanation = (
                "flare-monitor has been pulling history for hours. Until it has finished, no "
                "alert on a model or a feed starts or ends."
            )
            yield Alert(Kind.BACKFILL_STUCK, MONITOR, explanation)
        elif not state.cycle_ended_at or self._clock() - state.cycle_ended_at > patience:
            explanation = "flare-monitor's cycles are not completing, so nothing new is scored."
            yield Alert(Kind.CYCLE_FAILING, MONITOR, explanation)

    def _report(self, faults: Sequence[Alert], due: set[AlertKey]) -> None:
        for receiver in (each for each in self.delivery.receivers if each.entry.wants("")):
            news = News.of(self._told_of_faults[receiver], faults, due)
            messages = messages_of(news, {MONITOR: None}, self.page_url, self._clock())
            self.delivery.post_unstored(receiver, messages)
            self._told_of_faults[receiver] = news.known
        if self._leads:
            self.delivery.send_unstored()

    def _queue_news(self, state: ServiceState, causes: set[AlertKey]) -> None:
        now = self._clock()
        fleet = fleet_at(state.snapshot, self._settings, now)
        alerts = alerts_now(fleet, state.feeds, now)
        due = self._alerts.due(alerts, now)
        with self._database.read() as connection:
            announced = outbox.read_announced(connection)
        for receiver in self.delivery.receivers:
            name = receiver.key
            wanted = [alert for alert in alerts if receiver.entry.wants(alert.owner)]
            news = News.of(announced[name], wanted, due, causes)
            if news.known == announced[name]:
                continue
            watched = _watched(receiver, fleet, state.feeds)
            messages = list(messages_of(news, watched, self.page_url, now))
            with self._database.write(_WRITE_WAIT_SECONDS) as connection:
                # Or another leader has sent it.
                if outbox.read_announced(connection)[name] == announced[name]:
                    outbox.announce(connection, name, news.known, messages, now)

    def _log_failure(self, name: str, cause: str | None) -> None:
        if cause and cause != self._causes.get(name):
            _log.warning("cannot deliver, and will try again", to=name, cause=cause)
        self._causes[name] = cause


class _Waits:
    """When each alert was first seen without a break."""

    def __init__(self) -> None:
        self._since: dict[AlertKey, datetime] = {}

    def due(self, alerts: Sequence[Alert], now: datetime) -> set[AlertKey]:
        self._since = {each.key: min(self._since.get(each.key, now), now) for each in alerts}
        return {a.key for a in alerts if now - self._since[a.key] >= WAITS.get(a.kind, timedelta())}


def _watched(receiver: Receiver, fleet: Fleet, feeds: Sequence[FeedStatus]) -> Watched:
    watched: dict[str, Status | None] = {}
    if feeds and receiver.entry.wants(""):
        watched |= dict.fromkeys([OBSERVATIONS, *map(feed_subject, feeds)])
    for model in fleet.models:
        if model.notifies and receiver.entry.wants(model.owner):
            watched[model.name] = None
            watched |= {str(each.view.key): each for each in model.entries if each.notifies}
    return watched
