"""When a URL in the settings is corrected, its successor takes over its messages."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from monitor.notifications.receivers import Receiver
from monitor.store import outbox
from monitor.store.outbox import Identity, Waiting

KEPT_FOR = timedelta(days=7)  # a message that was set aside
_REMOVED = "its URL is no longer in the settings"

# Surest first: the same recipient, the same kind of service, any.
_LIKENESSES: tuple[Callable[[Identity, Identity], bool], ...] = (
    lambda old, new: bool(old.recipient) and old.recipient == new.recipient,
    lambda old, new: old.service == new.service,
    lambda old, new: True,
)


def is_settled(connection: Connection, receivers: Sequence[Receiver], now: datetime) -> bool:
    known, keys = outbox.read_identities(connection), {each.key for each in receivers}
    return all(known.get(each.key) == each.identity for each in receivers) and all(
        _tidied(each, keys, now) == each for each in outbox.read_outbox(connection)
    )


def settle(connection: Connection, receivers: Sequence[Receiver], now: datetime) -> None:
    """Record the receivers, hand each newcomer what its forerunner left, and tidy the outbox."""
    known, keys = outbox.read_identities(connection), {each.key for each in receivers}
    letters = outbox.read_outbox(connection)
    used = {*outbox.read_announced(connection), *(each.receiver for each in letters)}
    # Schema 0009 kept no identities, so only a receiver of every alert can succeed one of its own.
    gone = {key: Identity(key, 0, "", "", "") for key in sorted(used)} | known
    gone = {key: identity for key, identity in gone.items() if key not in keys}
    newcomers = [each for each in receivers if each.key not in known and each.key not in used]
    for each in receivers:
        outbox.write_identity(connection, each.identity)
    successions = list(_successions(newcomers, gone, letters))
    for old, heir in successions:
        _hand_on(connection, old, heir, [each for each in letters if each.receiver == old.key])
    for old, _ in successions:
        outbox.forget(connection, old.key)
    for letter in outbox.read_outbox(connection):
        if not (tidied := _tidied(letter, keys, now)):
            outbox.remove(connection, letter)
        elif tidied != letter:
            outbox.update(connection, tidied)


def _successions(
    newcomers: Sequence[Receiver], gone: Mapping[str, Identity], letters: Sequence[Waiting]
) -> Iterator[tuple[Identity, Receiver]]:
    heirs, left = [], dict(gone)
    for each in newcomers:
        if whole := gone.get(each.entry.digest):  # schema 0009 had one receiver for a whole URL
            left.pop(whole.key, None)
            yield whole._replace(recipient=each.identity.recipient), each
        else:
            heirs.append(each)
    with_letters = {each.receiver for each in letters}
    forerunners = sorted(left.values(), key=lambda old: (old.key not in with_letters, old.place))
    for is_like in _LIKENESSES:
        for heir in list(heirs):
            new = heir.identity
            for old in forerunners:
                if old.owners == new.owners and is_like(old, new):
                    heirs.remove(heir)
                    forerunners.remove(old)
                    yield old, heir
                    break


def _hand_on(
    connection: Connection, old: Identity, heir: Receiver, letters: Sequence[Waiting]
) -> None:
    waiting = [each for each in letters if not each.set_aside_at or each.cause == _REMOVED]
    # Unlike an alert, a report that surely did not arrive would not be told afresh.
    refused = [each for each in letters if each.file_name and not each.copies]
    for letter in (each for each in letters if each in waiting or each in refused):
        if message := outbox.read_message(connection, letter):
            outbox.post(connection, heir.key, [message], letter.written_at)
    # One who may be a stranger, or who missed a message, is told afresh of the alerts that are on.
    same = heir.entry.digest == old.key or _LIKENESSES[0](old, heir.identity)
    if len(waiting) == len(letters) and (same or waiting):
        outbox.copy_announced(connection, old.key, heir.key)
    outbox.write_reported(connection, heir.key, outbox.read_reported(connection).get(old.key))


def _tidied(letter: Waiting, keys: set[str], now: datetime) -> Waiting | None:
    if letter.receiver in keys and letter.cause == _REMOVED:
        return letter._replace(set_aside_at=None, cause=None, failed_at=None)
    if letter.set_aside_at:
        return letter if now - letter.set_aside_at < KEPT_FOR else None
    return letter if letter.receiver in keys else letter._replace(set_aside_at=now, cause=_REMOVED)
