"""What each receiver has been told, and the messages that are still on their way to it.

A receiver is named by a digest of its URL, since the URL is a secret.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, DateTime, Table, Text, select

from monitor.store.tables import metadata, required, serial

announced = Table(
    "announced",
    metadata,
    Column("receiver", Text, primary_key=True),
    Column("alert", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
)

outbox = Table(
    "outbox",
    metadata,
    serial(),
    required("receiver", Text),
    required("title", Text),
    required("body", Text),
    required("tone", Text),
    required("written_at", DateTime),
    Column("failed_at", DateTime),  # when sending it first failed
    sqlite_autoincrement=True,
)


class AlertKey(NamedTuple):
    """What makes an alert the same one from day to day, while its sentence changes."""

    alert: str
    model: str  # empty for an alert on a feed or on the monitor
    subject: str  # the series, model or feed, as a message names it


class Message(NamedTuple):
    title: str
    body: str
    tone: str  # one of Apprise's types: info, success, warning or failure


class Waiting(NamedTuple):
    id: int
    receiver: str
    message: Message
    written_at: datetime
    failed_at: datetime | None


def read_announced(connection: Connection) -> defaultdict[str, set[AlertKey]]:
    """For each receiver, the alerts that it has been told have started, and not yet ended."""
    found = defaultdict(set)
    for receiver, *key in connection.execute(select(announced)):
        found[receiver].add(AlertKey(*key))
    return found


def announce(
    connection: Connection,
    receiver: str,
    alerts: Collection[AlertKey],
    messages: Iterable[Message],
    now: datetime,
) -> None:
    """Queue the messages, after which the receiver knows of just these alerts."""
    connection.execute(announced.delete().where(announced.c.receiver == receiver))
    if alerts:
        rows = [{"receiver": receiver, **key._asdict()} for key in alerts]
        connection.execute(announced.insert(), rows)
    post(connection, receiver, messages, now)


def post(connection: Connection, receiver: str, messages: Iterable[Message], now: datetime) -> None:
    for message in messages:
        values = {"receiver": receiver, "written_at": now, **message._asdict()}
        connection.execute(outbox.insert(), values)


def read_waiting(connection: Connection, receivers: Collection[str]) -> tuple[Waiting, ...]:
    """Oldest first."""
    query = select(outbox).where(outbox.c.receiver.in_(receivers)).order_by(outbox.c.id)
    return tuple(
        Waiting(r.id, r.receiver, Message(r.title, r.body, r.tone), r.written_at, r.failed_at)
        for r in connection.execute(query)
    )


def mark_failed(connection: Connection, waiting: Waiting, now: datetime) -> None:
    connection.execute(outbox.update().where(outbox.c.id == waiting.id).values(failed_at=now))


def remove_delivered(connection: Connection, waiting: Waiting) -> None:
    connection.execute(outbox.delete().where(outbox.c.id == waiting.id))
