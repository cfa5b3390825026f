"""The consensus as a running service showed it at each deadline: a record, and not derived."""

from collections.abc import Collection

import polars as pl
from sqlalchemy import Connection

from monitor.records.days import Days
from monitor.store import tables
from monitor.store.frames import read_table


def read_shown(connection: Connection, days: Days, events: Collection[str]) -> pl.DataFrame:
    column = tables.shown.c
    return read_table(
        connection, tables.shown, column.date.between(*days), column.event.in_(events)
    )


def delete_shown(connection: Connection, days: Days) -> int:
    return connection.execute(
        tables.shown.delete().where(tables.shown.c.date.between(*days))
    ).rowcount
