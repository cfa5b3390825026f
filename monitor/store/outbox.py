"""What each receiver has been told, and the messages that are still on their way to it.

A receiver is named by a digest of its URL, which is a secret. If the URL has several recipients, a
hyphen and the recipient's digest follow.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, Date, DateTime, Integer, Table, Text, select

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
    Column("failed_at", DateTime),
    Column("file_name", Text),
    Column("file", Text),
    Column("copies", Integer, nullable=False, server_default="0"),
    Column("cause", Text),
    Column("held_until", DateTime),
    Column("others_told_at", DateTime),
    Column("set_aside_at", DateTime),
    sqlite_autoincrement=True,
)

receivers = Table(
    "receivers",
    metadata,
    Column("key", Text, primary_key=True),
    required("place", Integer),
    required("service", Text),
    required("recipient", Text),
    required("owners", Text),
    Column("reported", Date),  # the first day of the last month whose report it needs no more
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
    file_name: str | None = None
    file: str | None = None  # the text of an attachment


class Waiting(NamedTuple):
    """A message in the outbox. It leaves when its receiver has taken it."""

    id: int
    receiver: str
    title: str
    written_at: datetime
    failed_at: datetime | None = None  # when sending it first failed
    cause: str | None = None  # of the last failure
    copies: int = 0  # how many may have arrived
    held_until: datetime | None = None
    others_told_at: datetime | None = None
    set_aside_at: datetime | None = None  # from when it is no longer tried
    file_name: str | None = None

    @property
    def url(self) -> str:
        """Its digest, which all of a URL's recipients share."""
        return self.receiver.partition("-")[0]

    @property
    def is_failing(self) -> bool:
        return bool(self.failed_at and not self.set_aside_at)


class Identity(NamedTuple):
    """What is kept of a receiver, so that it can be recognised under a corrected URL."""

    key: str
    place: int  # in the settings
    service: str
    recipient: str  # a digest, or empty if the URL names none
    owners: str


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


def copy_announced(connection: Connection, receiver: str, to: str) -> None:
    query = select(announced).where(announced.c.receiver == receiver)
    if rows := [row._asdict() | {"receiver": to} for row in connection.execute(query)]:
        connection.execute(announced.insert(), rows)


def post(connection: Connection, receiver: str, messages: Iterable[Message], now: datetime) -> None:
    for message in messages:
        values = {"receiver": receiver, "written_at": now, **message._asdict()}
        connection.execute(outbox.insert(), values)


def read_outbox(connection: Connection, receiver: str | None = None) -> tuple[Waiting, ...]:
    """Oldest first, with those that were set aside."""
    query = select(*outbox.c[*Waiting._fields]).order_by(outbox.c.id)
    if receiver:
        query = query.where(outbox.c.receiver == receiver)
    return tuple(Waiting(*row) for row in connection.execute(query))


def read_message(connection: Connection, waiting: Waiting) -> Message | None:
    query = select(*outbox.c[*Message._fields]).where(outbox.c.id == waiting.id)
    row = connection.execute(query).first()
    return Message(*row) if row else None


def update(connection: Connection, waiting: Waiting) -> bool:
    """False if the message has left the outbox."""
    values = waiting._asdict()
    change = outbox.update().where(outbox.c.id == values.pop("id")).values(values)
    return bool(connection.execute(change).rowcount)


def remove(connection: Connection, waiting: Waiting) -> None:
    connection.execute(outbox.delete().where(outbox.c.id == waiting.id))


def read_identities(connection: Connection) -> dict[str, Identity]:
    query = select(*receivers.c[*Identity._fields]).order_by(receivers.c.place)
    return {row.key: Identity(*row) for row in connection.execute(query)}


def write_identity(connection: Connection, identity: Identity) -> None:
    change = receivers.update().where(receivers.c.key == identity.key)
    if not connection.execute(change.values(identity._asdict())).rowcount:
        connection.execute(receivers.insert(), identity._asdict())


def forget(connection: Connection, receiver: str) -> None:
    for column in (announced.c.receiver, outbox.c.receiver, receivers.c.key):
        connection.execute(column.table.delete().where(column == receiver))


def read_reported(connection: Connection) -> dict[str, date | None]:
    return {row.key: row.reported for row in connection.execute(select(receivers))}


def write_reported(connection: Connection, receiver: str, month: date | None) -> None:
    connection.execute(receivers.update().where(receivers.c.key == receiver).values(reported=month))
