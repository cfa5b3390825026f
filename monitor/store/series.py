"""Queries on what is derived for each series. Each one serves many series at once."""

import random
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
import polars as pl
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Table,
    case,
    exists,
    func,
    literal,
    select,
    tuple_,
)

from monitor.pairing.series_rows import Unscored
from monitor.records.chunks import keys_by_value
from monitor.records.days import Days
from monitor.records.limits import refuse_too_many
from monitor.records.series import DERIVED_NAMES, SeriesKey
from monitor.store import tables
from monitor.store.frames import (
    execute_for_rows,
    insert_frame,
    no_rows,
    read_frame,
    read_packed,
    upsert,
    within,
)
from monitor.store.timeline import timeline_table
from monitor.verification.alerts.verdict import ALERTS, VERDICTS, Verdict

Spans = Mapping[int, Days]  # the days wanted, by the series' id

_DERIVED = (
    *(tables.pairs, tables.unscored, tables.shifts, tables.entries),
    *(tables.histograms, timeline_table),
)
# Where each column lies in a packed pair: its unit, and the number of values that it has room for.
_PLACES = {
    "opens": (1 << 52, 1 << 11),
    "region": (1 << 21, 1 << 31),
    "tick": (2, 1 << 20),
    "outcome": (1, 2),
}
_draw = random.SystemRandom()


class Series(NamedTuple):
    id: int
    revision: int


def read_series(connection: Connection) -> dict[SeriesKey, Series]:
    rows = connection.execute(select(tables.series)).all()
    return dict(sorted((SeriesKey(*key), Series(each, revision)) for each, *key, revision in rows))


def series_ids(connection: Connection, needed: Collection[SeriesKey] = ()) -> dict[SeriesKey, int]:
    """The id of every series, after adding those `needed` that are new."""
    known = read_series(connection)
    if new := [key for key in needed if key not in known]:
        refuse_too_many(sum(key.model not in DERIVED_NAMES for key in (*known, *new)))
        connection.execute(tables.series.insert(), [key._asdict() | {"revision": 0} for key in new])
        known = read_series(connection)
    return {key: series.id for key, series in known.items()}


def mark_changed(connection: Connection, ids: Collection[int]) -> None:
    """Tell readers that the series have changed, and drop those of which nothing is left."""
    if not ids:
        return
    series = tables.series
    these = series.c.id.in_(ids)
    connection.execute(series.update().where(these).values(revision=_draw.getrandbits(63)))
    empty = (~exists().where(t.c.series_id == series.c.id) for t in (tables.pairs, tables.unscored))
    drop_series(connection, connection.scalars(select(series.c.id).where(these, *empty)).all())


def drop_series(connection: Connection, ids: Collection[int]) -> None:
    if ids:
        for table in _DERIVED:
            connection.execute(table.delete().where(table.c.series_id.in_(ids)))
        connection.execute(tables.series.delete().where(tables.series.c.id.in_(ids)))


def read_days(
    connection: Connection,
    table: Table,
    spans: Spans,
    columns: Sequence[str] = (),
    where: ColumnElement[bool] | None = None,
) -> pl.DataFrame:
    """The rows of a table that has some for each series and day, in the order of its key."""
    names = columns or table.c.keys()
    if not spans:
        return no_rows(table.c[*names])
    query = select(*table.c[*names]).where(within(table.c.series_id, table.c.date, spans))
    query = query if where is None else query.where(where)
    order = [column.name for column in table.primary_key if column.name in names]
    rows = read_frame(connection, query)
    return rows.sort(order) if len(rows) else rows


def read_look_back(connection: Connection, spans: Spans) -> pl.DataFrame:
    """The dates and whole numbers of the pairs, as `read_days` would give them, but far sooner."""
    pairs, c = tables.pairs, tables.pairs.c
    if not spans:
        return no_rows(c["series_id", "date", *_PLACES])
    # Writing a number out is the slow part, so each pair's four are sent as one.
    number = reduce(
        add, (c[name] * literal(unit, BigInteger) for name, (unit, _) in _PLACES.items())
    )
    where = within(c.series_id, c.date, spans)
    rows = read_packed(connection, pairs, where, {"date": c.date, "number": number})
    numbers = {name: pl.col("number") // unit % size for name, (unit, size) in _PLACES.items()}
    if not _in_order(rows):  # SQLite's usually are
        rows = rows.sort("series_id", "date", "number")
    return rows.select("series_id", "date", **numbers)


def _in_order(rows: pl.DataFrame) -> bool:
    """Whether each row has a later series or day than the one before."""
    ids, days = (np.diff(rows[name].to_physical().to_numpy()) for name in ("series_id", "date"))
    return bool(((ids > 0) | (ids == 0) & (days > 0)).all())


def replace_days(connection: Connection, table: Table, spans: Spans, rows: pl.DataFrame) -> None:
    if spans:
        connection.execute(table.delete().where(within(table.c.series_id, table.c.date, spans)))
        insert_frame(connection, table, rows)


def last_days(connection: Connection, table: Table, before: Mapping[int, date]) -> dict[int, date]:
    """Each series' last day in the table before its own day."""
    if not before:
        return {}
    series_id, c = tables.series.c.id, table.c
    branches = [(series_id.in_(ids), day) for day, ids in keys_by_value(before).items()]
    limit = case(*branches) if len(branches) > 1 else branches[0][1]
    last = select(func.max(c.date)).where(c.series_id == series_id, c.date < limit)
    rows = connection.execute(
        select(series_id, last.scalar_subquery()).where(series_id.in_(before))
    )
    return {each: day for each, day in rows.all() if day}


def read_last_days(
    connection: Connection, table: Table, before: Mapping[int, date]
) -> pl.DataFrame:
    """Each series' rows of its last day in the table before its own day."""
    days = last_days(connection, table, before)
    return read_days(connection, table, {each: Days(day, day) for each, day in days.items()})


def read_verdicts(connection: Connection, before: Mapping[int, date]) -> dict[int, Verdict]:
    """Each series' last milestone before its own day."""
    c, days = timeline_table.c, last_days(connection, timeline_table, before)
    if not days:
        return {}
    where = within(c.series_id, c.date, {each: Days(day, day) for each, day in days.items()})
    rows = connection.execute(select(c.series_id, *c[*VERDICTS]).where(where)).all()
    return {each: Verdict(*values) for each, *values in rows}


def read_turns(connection: Connection, ids: Collection[int]) -> dict[int, list[Verdict]]:
    """The verdicts of the days on which an alert began or ended, oldest first."""
    query = select(timeline_table).where(_turned(ids))
    turns = defaultdict(list)
    for row in read_frame(connection, query).sort("date").rows(named=True):
        series_id = row.pop("series_id")
        turns[series_id].append(Verdict(**row))
    return turns


def read_alert_turns(connection: Connection, ids: Collection[int]) -> pl.DataFrame:
    """The `series_id` and `date` of those verdicts, and whether an alert was then `on`."""
    c = timeline_table.c
    query = select(*c["series_id", "date", *ALERTS]).where(_turned(ids))
    turns = read_frame(connection, query).sort("series_id", "date")
    return turns.select("series_id", "date", on=pl.any_horizontal(ALERTS))


def _turned(ids: Collection[int]) -> ColumnElement[bool]:
    # The days are found first, from the index alone, or SQLite would read every milestone.
    index = timeline_table.alias().c
    days = select(index.series_id, index.date).where(index.series_id.in_(ids), index.turned)
    return tuple_(*timeline_table.primary_key).in_(days)


def summarise_unscored(
    connection: Connection, ids: Collection[int]
) -> dict[int, dict[str, Unscored]]:
    """By series and reason."""
    column = tables.unscored.c
    totals = (
        func.count(),
        func.max(column.date),
        func.min(column.issued_at),
        func.max(column.issued_at),
    )
    query = select(column.series_id, column.reason, *totals).where(column.series_id.in_(ids))
    found: dict[int, dict[str, Unscored]] = defaultdict(dict)
    for row in connection.execute(query.group_by(column.series_id, column.reason)):
        found[row.series_id][row.reason] = Unscored(*row[2:])
    return found


def count_unscored(connection: Connection, days: Days, reason: str) -> pl.DataFrame:
    """How many `forecasts` of each `model` that reason leaves out, by when the window `opens`."""
    model, rows = tables.series.c.model, tables.unscored.c
    query = select(model, rows.opens, func.count()).join_from(tables.series, tables.unscored)
    query = query.where(rows.reason == reason, rows.date.between(*days)).group_by(model, rows.opens)
    schema = {"model": pl.String, "opens": pl.Int64, "forecasts": pl.Int64}
    return pl.DataFrame(list(map(tuple, connection.execute(query))), schema, orient="row")


def read_histograms(connection: Connection, ids: Collection[int]) -> pl.DataFrame:
    table = tables.histograms
    values = {name: column for name, column in table.c.items() if name != "series_id"}
    cells = read_packed(connection, table, table.c.series_id.in_(ids), values)
    return cells.sort(table.primary_key.columns.keys())


def add_to_histograms(connection: Connection, gains: pl.DataFrame) -> None:
    """Add to each cell, and remove those that have emptied."""
    table, insert = tables.histograms, upsert(connection, tables.histograms)
    sums = {c.name: c + insert.excluded[c.name] for c in table.c if not c.primary_key}
    statement = insert.on_conflict_do_update(index_elements=table.primary_key.columns, set_=sums)
    execute_for_rows(connection, statement, gains)
    if len(losers := gains.filter(pl.col("pairs") < 0)):
        near = (
            column.in_(set(losers[column.name])) for column in table.c["series_id", "window_days"]
        )
        connection.execute(table.delete().where(*near, table.c.pairs == 0))
