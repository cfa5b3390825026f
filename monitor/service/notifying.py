"""Tells each receiver when an alert starts or ends, by way of an outbox in the database."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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
from monitor.notifications.messages import Watched, acknowledgement, messages_of
from monitor.notifications.reach import NO_RECEIVER, THROUGH_PROMETHEUS, Reach, reach_of
from monitor.notifications.receivers import Receiver
from monitor.service.state import ServiceState
from monitor.settings import Settings
from monitor.status.fleet import Fleet, fleet_at
from monitor.status.reading import Snapshot
from monitor.status.series import Status
from monitor.store import outbox
from monitor.store.database import Database, StoreError
from monitor.store.feeds import FeedStatus
from monitor.store.notes import mark_told, read_notes
from monitor.store.outbox import AlertKey

_BETWEEN_SCRAPES = timedelta(minutes=10)  # at most, while Prometheus is watching
# A longer wait between two runs means that the machine slept, or its clock jumped.
_ASLEEP = timedelta(minutes=10)
_BETWEEN_LOOKS = timedelta(seconds=20)  # at the alerts, while only the time is passing
_WRITE_WAIT_SECONDS = 5  # a long import must not hold up what is queued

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
        self._unled_at: datetime | None = None  # of the last snapshot, once the lead is lost
        self._is_broken = False  # the last look at the alerts ended in an error nobody foresaw
        self._own_faults, self._alerts = _Waits(), _Waits()
        # Faults of the monitor cannot go through the outbox: the database may be the fault.
        self._told_of_faults: dict[Receiver, frozenset[AlertKey]] = defaultdict(frozenset)
        self._grave: set[AlertKey] = set()  # those of them that have lasted long enough
        self._considered: tuple[datetime, tuple[object, ...]] = datetime.min, ()
        self._fleet: tuple[datetime, Snapshot, Fleet] | None = None
        self._cause: str | None = None

    def watch_monitor(self, state: ServiceState) -> None:
        """Send the heartbeat, or else the fault. It uses no database, which may be frozen.

        Only the leader sends. While the database is away, the service that led last does.
        """
        # A lost connection takes the lead away too, so only a later snapshot shows a new leader.
        if state.leader or self._unled_at not in (None, state.refreshed_at):
            self._leads = state.leader
        self._unled_at = None if state.leader else state.refreshed_at
        if self._clock() - self._ran_at > _ASLEEP:
            self._own_faults = _Waits()  # no cycle could have completed meanwhile
        self._ran_at = self._clock()
        faults = list(self._faults(state)) if self._leads else []
        self._grave = self._own_faults.due(faults, self._clock())
        self._report(faults, self._grave)
        if state.leader and all(each.kind == Kind.BACKFILL_STUCK for each in faults):
            self.delivery.beat(state.outbox)

    def run(self, state: ServiceState, may_go_on: Callable[[], bool]) -> None:
        """Queue what has changed in the models and the feeds, and send what is queued."""
        if not state.leader or state.database_error:
            self._alerts.due([], self._clock())
            return
        try:
            self.delivery.adopt()
            self._queue_news(state)
            self._pass_on_notes()
        except StoreError as error:
            if str(error) != self._cause:
                _log.warning(
                    "cannot deliver, and will try again", to="the outbox", cause=str(error)
                )
            self._cause = str(error)
        except Exception:
            self._is_broken = True
            raise
        else:
            self._cause, self._is_broken = None, False
        finally:
            self.delivery.send_stored(may_go_on)

    def reach(self, state: ServiceState) -> Reach:
        if not self.delivery.receivers:
            scraped = self._clock() - self.scraped_at < _BETWEEN_SCRAPES
            return THROUGH_PROMETHEUS if scraped else NO_RECEIVER
        return reach_of(self.delivery.receivers, self._fleet_of(state).counted, state.outbox)

    def _fleet_of(self, state: ServiceState) -> Fleet:
        now, known = self._clock(), self._fleet
        if not (known and known[1] is state.snapshot and abs(now - known[0]) < _BETWEEN_LOOKS):
            known = self._fleet = now, state.snapshot, fleet_at(state.snapshot, self._settings, now)
        return known[2]

    def _faults(self, state: ServiceState) -> Iterator[Alert]:
        patience = timedelta(seconds=MISSED_CYCLES * self._settings.feeds.interval_seconds)
        if state.database_error:
            explanation = "The figures that it serves are old, and nothing new is stored."
            yield Alert(Kind.DATABASE_AWAY, MONITOR, explanation)
        if state.backfill:
            explanation = (
                "Until it has finished, no alert on a public model or a feed starts or ends."
            )
            yield Alert(Kind.BACKFILL_STUCK, MONITOR, explanation)
        overdue = not state.cycle_ended_at or self._clock() - state.cycle_ended_at > patience
        if state.write_error or (overdue and not state.backfill):
            explanation = "Nothing new is stored or scored."
            yield Alert(Kind.CYCLE_FAILING, MONITOR, explanation)
        elif self._is_broken:
            yield Alert(Kind.CYCLE_FAILING, MONITOR, "No alert on a model or a feed is sent.")

    def _report(self, faults: Sequence[Alert], due: set[AlertKey]) -> None:
        for receiver in (each for each in self.delivery.receivers if each.entry.wants("")):
            news = News.of(self._told_of_faults[receiver], faults, due)
            messages = messages_of(news, {MONITOR: None}, self.page_url, self._clock())
            self.delivery.post_unstored(receiver, messages)
            self._told_of_faults[receiver] = news.known
        self.delivery.send_unstored()  # a former leader still owes the end of what it told

    def _queue_news(self, state: ServiceState) -> None:
        now, fleet, grave = self._clock(), self._fleet_of(state), self._grave
        grounds = (id(fleet), state.feeds, state.alerts_held, grave)
        if grounds == self._considered[1] and abs(now - self._considered[0]) < _BETWEEN_LOOKS:
            return
        unheld = state.unheld_models(now)

        def is_live(key: AlertKey) -> bool:
            return not state.alerts_held or key.model in unheld

        alerts = alerts_now(fleet, state.feeds, state.today(fleet.entries, now))
        due = self._alerts.due(alerts, now)  # or holds that keep recurring would outlast every wait
        alerts = [alert for alert in alerts if is_live(alert.key)]
        with self._database.read() as connection:
            announced = outbox.read_announced(connection)
        for receiver in self.delivery.receivers:
            name, wants = receiver.key, receiver.entry.wants
            told = set(filter(is_live, announced[name]))
            wanted = [alert for alert in alerts if wants(alert.owner)]
            news = News.of(told, wanted, due, grave if wants("") else ())
            if news.known == told:
                continue
            watched = _watched(receiver, fleet, state.feeds)
            messages = list(messages_of(news, watched, self.page_url, now))
            with self._database.write(_WRITE_WAIT_SECONDS) as connection:
                # Or another leader has sent it.
                if outbox.read_announced(connection)[name] == announced[name]:
                    known = news.known | (announced[name] - told)
                    outbox.announce(connection, name, known, messages, now)
        self._considered = now, grounds

    def _pass_on_notes(self) -> None:
        """An acknowledgement goes to those who were sent an alert on its model."""
        with self._database.read() as connection:
            if not read_notes(connection, untold=True):
                return
        with self._database.write(_WRITE_WAIT_SECONDS) as connection:
            notes, announced = (
                read_notes(connection, untold=True),
                outbox.read_announced(connection),
            )
            for receiver in self.delivery.receivers:
                subjects = {key.subject for key in announced[receiver.key]}
                messages = (
                    acknowledgement(note, self.page_url)
                    for note in notes
                    if subjects & {note.model, *(str(each.key) for each in note.alerts)}
                )
                outbox.post(connection, receiver.key, messages, self._clock())
            mark_told(connection, notes)


class _Waits:
    """When each alert was first seen without a break."""

    def __init__(self) -> None:
        self._since: dict[AlertKey, datetime] = {}

    def due(self, alerts: Sequence[Alert], now: datetime) -> set[AlertKey]:
        self._since = {each.key: min(self._since.get(each.key, now), now) for each in alerts}
        return {a.key for a in alerts if now - self._since[a.key] >= WAITS.get(a.kind, timedelta())}


def _watched(receiver: Receiver, fleet: Fleet, feeds: Sequence[FeedStatus]) -> Watched:
    watched: dict[str, Status | None] = {}
    if receiver.entry.wants(""):
        watched |= dict.fromkeys([OBSERVATIONS, *map(feed_subject, feeds)])
    for model in fleet.models:
        if model.notifies and receiver.entry.wants(model.owner):
            watched[model.name] = None
            watched |= {str(each.view.key): each for each in model.entries if each.notifies}
    return watched
