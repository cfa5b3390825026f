"""Takes each message to its receiver."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import structlog

from monitor.notifications.receivers import Receiver, beat, receivers_of
from monitor.settings import Settings
from monitor.store import outbox
from monitor.store.database import Database, StoreError
from monitor.store.outbox import Message

_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=5), timedelta(minutes=1)  # after a failure
_BETWEEN_BEATS = timedelta(minutes=1)
_WRITE_WAIT_SECONDS = 5

_log = structlog.get_logger()


class Delivery:
    def __init__(
        self, database: Database, settings: Settings, clock: Callable[[], datetime]
    ) -> None:
        self.receivers = receivers_of(settings.notifications)
        self._database = database
        self._settings = settings
        self._clock = clock
        self._unstored: dict[Receiver, deque[Message]] = defaultdict(deque)
        self._delivered: set[int] = set()  # sent, but not yet removed from the outbox
        self._pauses: dict[str, tuple[datetime, timedelta]] = {}
        self._causes: dict[str, str | None] = {}

    def post_unstored(self, receiver: Receiver, messages: Iterable[Message]) -> None:
        """Queue messages in memory, for when the database may be the fault."""
        self._unstored[receiver].extend(messages)

    def send_unstored(self) -> None:
        for receiver, queue in self._unstored.items():
            while queue and self._send(receiver, queue[0]):
                queue.popleft()

    def send_stored(self, may_go_on: Callable[[], bool]) -> None:
        for receiver in self.receivers:
            with self._unless_busy(f"the outbox of {receiver.name}"):
                self._deliver(receiver, may_go_on)

    def beat(self) -> None:
        """Request the heartbeat's URL, at most once a minute."""
        if self._settings.heartbeat_url and not self._is_paused("heartbeat"):
            self._pauses["heartbeat"] = self._clock(), _BETWEEN_BEATS
            self._log_failure("heartbeat", beat(self._settings.heartbeat_url))

    @contextmanager
    def _unless_busy(self, name: str) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self._log_failure(name, str(error))
        else:
            self._log_failure(name, None)

    def _deliver(self, receiver: Receiver, may_go_on: Callable[[], bool]) -> None:
        """In order, so that the end of an alert never arrives before its start."""
        with self._database.read() as connection:
            queue = outbox.read_waiting(connection, [receiver.key])
        for waiting in queue:
            if not may_go_on():
                return
            if waiting.id not in self._delivered and not self._send(receiver, waiting.message):
                if not waiting.failed_at:
                    with self._database.write(_WRITE_WAIT_SECONDS) as connection:
                        outbox.mark_failed(connection, waiting, self._clock())
                return
            self._delivered.add(waiting.id)
            with self._database.write(_WRITE_WAIT_SECONDS) as connection:
                outbox.remove_delivered(connection, waiting)
            self._delivered.remove(waiting.id)

    def _send(self, receiver: Receiver, message: Message) -> bool:
        if self._is_paused(receiver.name):
            return False
        _, pause = self._pauses.pop(receiver.name, (None, timedelta()))
        if cause := receiver.send(message):
            longer = min(max(2 * pause, _FIRST_PAUSE), _LONGEST_PAUSE)
            self._pauses[receiver.name] = self._clock(), longer
        else:
            _log.info("sent a message", to=receiver.name, title=message.title)
        self._log_failure(receiver.name, cause)
        return not cause

    def _is_paused(self, name: str) -> bool:
        since, pause = self._pauses.get(name, (datetime.min, timedelta()))
        return timedelta() <= self._clock() - since < pause  # the clock may have been set back

    def _log_failure(self, name: str, cause: str | None) -> None:
        if cause and cause != self._causes.get(name):
            _log.warning("cannot deliver, and will try again", to=name, cause=cause)
        self._causes[name] = cause
