"""Takes each receiver's messages to it in order, on a thread of its own.

A message that surely did not arrive is tried for as long as it takes. One that may have arrived is
sent three times at most, and one that is refused for good, once. Those are then set aside.
One with a file waits behind all others, and goes without it if the file may be the trouble.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import count

import structlog

from monitor.logs import cause_of
from monitor.notifications import succession
from monitor.notifications.receivers import Receiver, beat, receivers_of
from monitor.notifications.transport import Fate, Outcome
from monitor.settings import Settings
from monitor.sources.http import retry_after
from monitor.store import outbox
from monitor.store.database import Database, StoreError
from monitor.store.outbox import Message, Waiting

_MOST_COPIES = 3
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=5), timedelta(minutes=1)  # after a failure
_BEFORE_THE_LAST_COPY = timedelta(minutes=15)  # unless other messages wait behind it
_LONGEST_HOLD = timedelta(days=1)
# How long a failure lasts before the other receivers hear of it, and how often they then do.
_BARRED_FOR, _AWAY_FOR, _BETWEEN_NOTICES = timedelta(minutes=1), timedelta(hours=2), timedelta(1)
_BETWEEN_BEATS = timedelta(minutes=1)
_UNHEARD_FOR = timedelta(minutes=15)  # by every receiver, after which the heartbeat stops
_FILE_FOR = timedelta(minutes=10)  # a file that is put off; within it, greylisting passes
_NO_FILE = "The file did not get through. `flare-monitor report` writes it."
_WRITE_WAIT_SECONDS = 5
_CHECK = Message(
    "A test from flare-monitor",
    "This receiver keeps refusing a message. This test finds whether it takes any other.",
    "info",
)

_log = structlog.get_logger()


class Delivery:
    """`send_stored`, `send_unstored` and `beat` return at once, and use no database themselves."""

    def __init__(
        self, database: Database, settings: Settings, clock: Callable[[], datetime]
    ) -> None:
        self.receivers = receivers_of(settings.notifications)
        self._database = database
        self._heartbeat_url = settings.heartbeat_url
        self._clock = clock
        self._stored = [_Stored(each, self.receivers, clock, database) for each in self.receivers]
        self._unstored: dict[Receiver, _Unstored] = {}
        for each in self.receivers:
            self._unstored[each] = _Unstored(each, self.receivers, clock, self._unstored)
        self._heartbeat = _Worker("heartbeat", clock)
        self._dispatcher = _Worker("every receiver", clock)

    def adopt(self) -> None:
        """Bring the outbox into line with the settings. It comes before anything is posted."""
        if not self.receivers:
            return
        with self._database.read() as connection:
            if succession.is_settled(connection, self.receivers, self._clock()):
                return
        with self._database.write(_WRITE_WAIT_SECONDS) as connection:
            succession.settle(connection, self.receivers, self._clock())

    def send_stored(self, may_go_on: Callable[[], bool]) -> None:
        def dispatch() -> None:
            with self._database.read() as connection:
                letters = outbox.read_outbox(connection)
            due = {each.receiver for each in letters if not each.set_aside_at}
            for receiver, queue in zip(self.receivers, self._stored, strict=True):
                if receiver.key in due:
                    queue.worker.start(partial(queue.serve, may_go_on))

        self._dispatcher.start(dispatch)

    def post_unstored(self, receiver: Receiver, messages: Iterable[Message]) -> None:
        """Queue messages in memory, for when the database may be the fault."""
        for message in messages:
            self._unstored[receiver].post(message)

    def send_unstored(self) -> None:
        for queue in self._unstored.values():
            if any(not each.set_aside_at for each in queue.letters()):
                queue.worker.start(partial(queue.serve, lambda: True))

    def unstored(self) -> list[Waiting]:
        return [letter for queue in self._unstored.values() for letter in queue.letters()]

    def beat(self, letters: Iterable[Waiting]) -> None:
        """Request the heartbeat's URL, at most once a minute.

        Once no receiver takes its letters, silence is the only way left to tell anyone.
        """
        long_ago = self._clock() - _UNHEARD_FOR
        failing = (each for each in letters if each.is_failing)
        deaf = {each.receiver for each in failing if each.failed_at and each.failed_at <= long_ago}
        if self.receivers and all(each.key in deaf for each in self.receivers):
            return
        worker, url = self._heartbeat, self._heartbeat_url
        if url and worker.start(lambda: worker.note(beat(url))):
            worker.pause(_BETWEEN_BEATS)

    def wait(self, seconds: float | None = None) -> bool:
        """For what is being sent. False if some still is."""
        queues: list[_Queue] = [*self._stored, *self._unstored.values()]
        workers = [self._dispatcher, self._heartbeat, *(queue.worker for queue in queues)]
        end = None if seconds is None else time.monotonic() + seconds
        return all(each.wait(end and end - time.monotonic()) for each in workers)


class _Worker:
    """Does one task at a time, on a thread that holds up neither the caller nor the exit."""

    def __init__(self, name: str, clock: Callable[[], datetime]) -> None:
        self._name, self._clock = name, clock
        self._thread: threading.Thread | None = None
        self._paused = datetime.min, timedelta()
        self._cause: str | None = None

    def start(self, task: Callable[[], None]) -> bool:
        since, pause = self._paused
        # The clock may have been set back.
        if not self.wait(0) or timedelta() <= self._clock() - since < pause:
            return False
        thread = threading.Thread(target=self._run, args=(task,), name=self._name, daemon=True)
        thread.start()
        self._thread = thread
        return True

    def wait(self, seconds: float | None) -> bool:
        if thread := self._thread:
            thread.join(seconds)
        return not (thread and thread.is_alive())

    def pause(self, length: timedelta) -> None:
        self._paused = self._clock(), length

    def note(self, cause: str | None) -> None:
        if cause and cause != self._cause:
            _log.warning("cannot deliver, and will try again", to=self._name, cause=cause)
        self._cause = cause

    def _run(self, task: Callable[[], None]) -> None:
        try:
            task()
        except StoreError as error:
            self.note(str(error))
        except Exception as error:
            self.note(cause_of(error))
            self.pause(_LONGEST_PAUSE)


class _Queue(ABC):
    """One receiver's messages."""

    def __init__(
        self, receiver: Receiver, everyone: Sequence[Receiver], clock: Callable[[], datetime]
    ) -> None:
        self.worker = _Worker(receiver.name, clock)
        self._receiver, self._clock = receiver, clock
        self._others = _colleagues(receiver, everyone)
        self._unsaved: Callable[[], object] | None = None

    @abstractmethod
    def letters(self) -> Sequence[Waiting]:
        """Oldest first, with those that were set aside."""

    @abstractmethod
    def _message(self, letter: Waiting) -> Message | None: ...

    @abstractmethod
    def _update(self, letter: Waiting, notice: Message | None = None) -> bool:
        """And queue the notice for the other receivers. False if the letter has gone."""

    @abstractmethod
    def _remove(self, letter: Waiting) -> None: ...

    def serve(self, may_go_on: Callable[[], bool]) -> None:
        """In order, so that the end of an alert never arrives before its start."""
        if self._unsaved:
            self._save(self._unsaved)
        while may_go_on() and self._serve_first(self.letters()):
            pass

    def _serve_first(self, letters: Sequence[Waiting]) -> bool:
        """Whether the next message may follow."""
        waiting = [each for each in letters if not each.set_aside_at]
        waiting.sort(key=lambda each: bool(each.file_name))
        if not waiting or self._is_held(letter := waiting[0], alone=len(waiting) == 1):
            return False
        if letter.copies >= _MOST_COPIES:
            outcome = Outcome(Fate.UNKNOWN, letter.cause or "the monitor stopped while sending it")
            return self._fail(letter, outcome, letters)
        missed = len(letters) - len(waiting)
        outcome = self._send(letter, missed, bare=letter.copies == _MOST_COPIES - 1)
        failing_for = self._clock() - (letter.failed_at or self._clock())
        if letter.file_name and (
            outcome.fate is Fate.REFUSED or (outcome.fate is Fate.AWAY and failing_for >= _FILE_FOR)
        ):
            outcome = self._send(letter, missed, bare=True)
        if (
            outcome.may_be_the_message
            and failing_for >= _BARRED_FOR
            and len(waiting) > 1
            and self._receiver.send(_CHECK).fate is Fate.TAKEN
        ):
            # Once more, since the receiver may have recovered just then.
            outcome = self._send(letter, missed)
            if outcome.may_be_the_message:
                outcome = Outcome(Fate.REFUSED, f"{outcome.cause.partition(':')[0]}, to it alone")
        if outcome.fate is Fate.TAKEN:
            self._save(partial(self._remove, letter))
            _log.info("sent a message", to=self._receiver.name, title=letter.title)
            self.worker.note(None)
            return True
        copies = letter.copies + (outcome.fate is Fate.UNKNOWN)
        return self._fail(letter._replace(copies=copies), outcome, letters)

    def _is_held(self, letter: Waiting, alone: bool) -> bool:
        if not letter.held_until:
            return False
        left = letter.held_until - self._clock()
        if alone and letter.copies == _MOST_COPIES - 1:
            left += _BEFORE_THE_LAST_COPY - _LONGEST_PAUSE
        return timedelta() < left <= _LONGEST_HOLD + _BEFORE_THE_LAST_COPY

    def _send(self, letter: Waiting, missed: int, bare: bool = False) -> Outcome:
        def count_the_copy() -> None:
            """Beforehand, so that no crash and no full disk can lead to a fourth."""
            if not self._update(letter._replace(copies=letter.copies + 1)):
                raise StoreError("another service has sent the message")

        if not (message := self._message(letter)):
            raise StoreError("another service has sent the message")
        if bare and message.file:
            message = Message(message.title, f"{message.body}\n{_NO_FILE}", message.tone)
        if missed:
            warning = f"Earlier messages that may not have reached you: {missed}. See the page."
            message = message._replace(body=f"{message.body}\n{warning}")
        # The copies are saved for when a frozen server thaws. But some never answer a knock.
        failing_for = self._clock() - (letter.failed_at or self._clock())
        knock_first = failing_for < letter.copies * _LONGEST_HOLD
        return self._receiver.send(message, count_the_copy, knock_first)

    def _fail(self, letter: Waiting, outcome: Outcome, letters: Sequence[Waiting]) -> bool:
        """Whether the letter is set aside."""
        now = self._clock()
        since = min(letter.failed_at or now, now)
        letter = letter._replace(failed_at=since, cause=outcome.cause)
        if outcome.fate is Fate.REFUSED or letter.copies >= _MOST_COPIES:
            letter = letter._replace(set_aside_at=now)
            _log.warning("set a message aside", to=self._receiver.name, cause=outcome.cause)
        else:
            self.worker.note(outcome.cause)
            self.worker.pause(min(max(now - since, _FIRST_PAUSE), _LONGEST_PAUSE))
            if seconds := retry_after(outcome.retry_after, now):
                letter = letter._replace(held_until=now + timedelta(seconds=seconds))
            elif outcome.fate is Fate.UNKNOWN and letter.copies == _MOST_COPIES - 1:
                letter = letter._replace(held_until=now + _LONGEST_PAUSE)
        patience = _BARRED_FOR if outcome.fate is Fate.BARRED else _AWAY_FOR
        told = [each.others_told_at for each in letters if each.others_told_at]
        notice = None
        if (letter.set_aside_at or now - since >= patience) and all(
            now - then >= _BETWEEN_NOTICES for then in told
        ):
            letter, notice = letter._replace(others_told_at=now), _notice(self._receiver, letter)
        self._save(partial(self._update, letter, notice))
        return bool(letter.set_aside_at)

    def _save(self, change: Callable[[], object]) -> None:
        """If the database cannot take it now, it must before anything more is sent."""
        self._unsaved = change
        change()
        self._unsaved = None


class _Stored(_Queue):
    def __init__(
        self,
        receiver: Receiver,
        everyone: Sequence[Receiver],
        clock: Callable[[], datetime],
        database: Database,
    ) -> None:
        super().__init__(receiver, everyone, clock)
        self._database = database

    def letters(self) -> Sequence[Waiting]:
        with self._database.read() as connection:
            return outbox.read_outbox(connection, self._receiver.key)

    def _message(self, letter: Waiting) -> Message | None:
        with self._database.read() as connection:
            return outbox.read_message(connection, letter)

    def _update(self, letter: Waiting, notice: Message | None = None) -> bool:
        with self._database.write(_WRITE_WAIT_SECONDS) as connection:
            if (found := outbox.update(connection, letter)) and notice:
                for other in self._others:
                    outbox.post(connection, other.key, [notice], self._clock())
        return found

    def _remove(self, letter: Waiting) -> None:
        with self._database.write(_WRITE_WAIT_SECONDS) as connection:
            outbox.remove(connection, letter)


class _Unstored(_Queue):
    def __init__(
        self,
        receiver: Receiver,
        everyone: Sequence[Receiver],
        clock: Callable[[], datetime],
        queues: dict[Receiver, "_Unstored"],
    ) -> None:
        super().__init__(receiver, everyone, clock)
        self._queues = queues
        self._ids = count()
        self._letters: dict[int, tuple[Waiting, Message]] = {}

    def post(self, message: Message) -> None:
        letter = Waiting(next(self._ids), self._receiver.key, message.title, self._clock())
        self._letters[letter.id] = letter, message

    def letters(self) -> Sequence[Waiting]:
        oldest = self._clock() - succession.KEPT_FOR
        letters = [letter for letter, _ in self._letters.copy().values()]
        return [each for each in letters if (each.set_aside_at or datetime.max) > oldest]

    def _message(self, letter: Waiting) -> Message:
        return self._letters[letter.id][1]

    def _update(self, letter: Waiting, notice: Message | None = None) -> bool:
        self._letters[letter.id] = letter, self._message(letter)
        if notice:
            for other in self._others:
                self._queues[other].post(notice)
        return True

    def _remove(self, letter: Waiting) -> None:
        del self._letters[letter.id]


def _colleagues(receiver: Receiver, everyone: Sequence[Receiver]) -> list[Receiver]:
    """Who hears of its trouble: those who share its alerts, or else anyone."""
    others = [each for each in everyone if each is not receiver]
    owners = ("", *receiver.entry.owners)
    return [each for each in others if any(map(each.entry.wants, owners))] or others


def _notice(receiver: Receiver, letter: Waiting) -> Message:
    """It quotes nothing of the message, which the others might refuse as well."""
    if letter.set_aside_at:
        title = f"A message to {receiver.name} was set aside"
        state = "It may not have arrived, and will not be sent again. Later ones go on."
    else:
        title = f"Messages to {receiver.name} are not getting through"
        state = f"They have been kept since {letter.failed_at:%Y-%m-%d %H:%M} UTC."
    advice = "To list them, run: flare-monitor notify"
    return Message(title, f"The cause: {letter.cause}.\n{state}\n{advice}", "warning")
