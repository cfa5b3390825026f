"""What the watched folder and the polled URLs have delivered, so that nothing is taken twice."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Date,
    DateTime,
    Index,
    Table,
    Text,
    select,
)

from monitor.records.days import Days
from monitor.records.documents import Delivery
from monitor.store.feeds import put_rows
from monitor.store.frames import insert_frame, read_table
from monitor.store.tables import metadata, required, serial

# The last version that was read of each part of a feed: a file, or "" for a URL's one table.
deliveries = Table(
    "deliveries",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    required("digest", Text),
    required("length", BigInteger),
    required("options", Text),
    required("may_be_cut", Boolean),
    required("read_at", DateTime),
)

# Each value that a part has given for a record. `withdraw` leaves these rows, so that the next
# reading does not bring the record back.
delivered_records = Table(
    "delivered_records",
    metadata,
    serial(),
    required("feed", Text),
    required("part", Text),
    required("model", Text),
    required("day", Date),
    required("key", Text),
    required("value", Text),
    required("read_at", DateTime),
    Index("ix_delivered_records_feed", "feed", "day"),
)


def read_deliveries(connection: Connection, feed: str) -> dict[str, Delivery]:
    query = select(deliveries.c.part, *deliveries.c[*Delivery._fields])
    rows = connection.execute(query.where(deliveries.c.feed == feed))
    return {part: Delivery(*values) for part, *values in rows}


def write_deliveries(connection: Connection, feed: str, by_part: Mapping[str, Delivery]) -> None:
    rows = [{"feed": feed, "part": part, **each._asdict()} for part, each in by_part.items()]
    put_rows(connection, deliveries, rows)


def read_delivered(connection: Connection, feed: str, days: Days) -> pl.DataFrame:
    """The values given for the records of `days`, oldest first."""
    table = delivered_records
    rows = read_table(connection, table, table.c.feed == feed, table.c.day.between(*days))
    return rows.sort("read_at", "id")


def read_delivered_at(connection: Connection, feed: str, part: str, at: datetime) -> pl.DataFrame:
    table = delivered_records
    where = (table.c.feed == feed, table.c.part == part, table.c.read_at == at)
    return read_table(connection, table, *where)


def add_delivered(connection: Connection, feed: str, records: pl.DataFrame) -> None:
    insert_frame(connection, delivered_records, records, feed=feed)


def delete_rows(connection: Connection, table: Table, ids: pl.Series) -> None:
    connection.execute(table.delete().where(table.c.id.in_(ids.to_list())))
