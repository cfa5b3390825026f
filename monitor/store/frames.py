"""Moves polars frames in and out of tables, for many series or models in one statement."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
import polars as pl
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Date,
    Insert,
    Select,
    Table,
    Text,
    bindparam,
    cast,
    false,
    func,
    or_,
    select,
)
from sqlalchemy.exc import DBAPIError

from monitor.records.chunks import keys_by_value
from monitor.records.days import Days

Key = TypeVar("Key")

_CHUNK_ROWS = 20_000
_STATEMENT_ROWS = 20  # divides _CHUNK_ROWS, so that only the last chunk may need smaller statements
_STORED_TIME = "%Y-%m-%d %H:%M:%S%.6f"  # as SQLAlchemy writes it for SQLite, which compares text
_DTYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    date: pl.Date(),
    datetime: pl.Datetime("us"),
}
_IN_SQLITE = _DTYPES | {bool: pl.Int64(), date: pl.String(), datetime: pl.String()}


def within(
    key: ColumnElement[Key], day: ColumnElement[Any], spans: Mapping[Key, Days]
) -> ColumnElement[bool]:
    """Matches the rows of each key that lie in that key's own days."""
    branches = (
        key.in_(bindparam(None, keys, key.type, expanding=True))
        & day.between(*(days if isinstance(day.type, Date) else days.times))
        for days, keys in keys_by_value(spans).items()
    )
    return or_(false(), *branches)


def no_rows(columns: Iterable[Column[Any]]) -> pl.DataFrame:
    return _empty({column.name: column.type.python_type for column in columns})


def _empty(kinds: Mapping[str, type]) -> pl.DataFrame:
    return _empty_with(tuple(kinds.items())).clone()


@cache
def _empty_with(kinds: tuple[tuple[str, type], ...]) -> pl.DataFrame:
    """Most of a small cycle's queries find nothing, and making a wide frame takes milliseconds."""
    return pl.DataFrame(schema={name: _DTYPES[kind] for name, kind in kinds})


def read_frame(connection: Connection, query: Select[*tuple[Any, ...]]) -> pl.DataFrame:
    kinds = {name: column.type.python_type for name, column in query.selected_columns.items()}
    dtypes = _IN_SQLITE if connection.dialect.name == "sqlite" else _DTYPES
    stored = pl.Schema({name: dtypes[kind] for name, kind in kinds.items()})
    chunks = []
    # Rows come straight from the driver: polars converts a column faster than Python a cell.
    with connection.execute(query) as result:
        try:
            while rows := result.cursor.fetchmany(_CHUNK_ROWS):
                columns = map(pl.Series, stored, zip(*rows, strict=True), stored.dtypes())
                chunks.append(pl.DataFrame(list(columns)))
        except connection.dialect.loaded_dbapi.Error as error:
            raise DBAPIError(None, None, error) from error
    if not chunks:
        return _empty(kinds)
    frame = pl.concat(chunks, rechunk=True)
    differing = {name: kind for name, kind in kinds.items() if dtypes[kind] != _DTYPES[kind]}
    return frame.with_columns(
        _converted(pl.col(names), kind) for kind, names in keys_by_value(differing).items()
    )


def read_packed(
    connection: Connection,
    table: Table,
    where: ColumnElement[bool],
    values: Mapping[str, ColumnElement[Any]],
) -> pl.DataFrame:
    """`series_id` with whole numbers and dates that are never null, in no order.

    Each series' values come as one text for each column, which takes a third of the time of rows.
    """
    is_sqlite = connection.dialect.name == "sqlite"  # which makes the texts sooner by itself
    texts = [
        func.aggregate_strings(v if is_sqlite else cast(v, Text), ",") for v in values.values()
    ]
    query = select(table.c.series_id, func.count(), *texts).where(where).group_by(table.c.series_id)
    kinds = {name: value.type.python_type for name, value in values.items()}
    if not (rows := connection.execute(query).all()):
        return _empty({"series_id": int} | kinds)
    ids, counts, *packed = zip(*rows, strict=True)
    columns = dict(zip(kinds, map(_unpacked, packed, kinds.values()), strict=True))
    return pl.DataFrame({"series_id": np.repeat(ids, counts)} | columns)


def _unpacked(texts: Sequence[str], kind: type) -> pl.Series:
    """Series often have the very same days, which are then parsed once."""
    parsed = {
        text: np.fromstring(text, np.int64, sep=",")
        if kind is int
        else np.frombuffer(f"{text},".encode(), "S10,S1")["f0"].astype("datetime64[D]")
        for text in set(texts)
    }
    return pl.Series(np.concatenate([parsed[text] for text in texts]))


def _converted(column: pl.Expr, kind: type) -> pl.Expr:
    if kind is bool:
        return column != 0
    if kind is date:
        return column.str.to_date("%Y-%m-%d")
    return column.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")


def read_table(connection: Connection, table: Table, *where: ColumnElement[bool]) -> pl.DataFrame:
    """The rows that match, in the order of the table's primary key."""
    key = [column.name for column in table.primary_key]
    return read_frame(connection, select(table).where(*where)).sort(key)


def upsert(connection: Connection, table: Table) -> Any:
    """An insert that can be given an `on_conflict_do_update`."""
    # Only the dialect in use is loaded, since the other would slow every command's start.
    return import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame, **same: object) -> None:
    """Add the frame's rows in order, each with the values in `same`."""
    if len(frame):
        rows = frame.with_columns(**{name: pl.lit(value) for name, value in same.items()})
        execute_for_rows(connection, table.insert(), rows)


def execute_for_rows(connection: Connection, statement: Insert, rows: pl.DataFrame) -> None:
    """Tuples go straight to the driver: a dictionary for each row would triple an import's time."""
    if rows.is_empty():
        return
    dialect = connection.dialect
    filled = (column.name for column in rows if column.null_count() < len(rows))
    names = [name for name in filled if name in statement.table.columns]
    plain = [pl.col(pl.Date).cast(pl.String), pl.col(pl.Datetime).dt.to_string(_STORED_TIME)]
    is_sqlite = dialect.name == "sqlite"
    positional = type(dialect)(paramstyle="qmark" if is_sqlite else "format")  # type: ignore[call-arg]
    compiled = statement.inline().compile(dialect=positional, column_keys=names)
    for chunk in rows[compiled.positiontup or []].iter_slices(_CHUNK_ROWS):
        if is_sqlite:
            _execute_in_sqlite(connection, compiled.string, chunk.with_columns(plain))
        else:
            connection.exec_driver_sql(compiled.string, chunk.with_columns(plain).rows())


def _execute_in_sqlite(connection: Connection, insert: str, rows: pl.DataFrame) -> None:
    """Give each statement several rows, which saves nearly a fifth of the time."""
    columns = [_for_sqlite(column) for column in rows]
    marks = f"({', '.join('?' * rows.width)})"
    size = math.gcd(len(rows), _STATEMENT_ROWS)
    values = (column[row::size] for row in range(size) for column in columns)
    statement = insert.replace(marks, ", ".join([marks] * size))
    connection.exec_driver_sql(statement, list(zip(*values, strict=True)))


def _for_sqlite(column: pl.Series) -> list[Any]:
    """Python's driver is ten times slower over None and booleans than over numbers and text.

    SQLite stores NaN as NULL, in a column of any type.
    """
    values = (column.cast(pl.Int8) if column.dtype == pl.Boolean else column).to_list()
    if column.has_nulls():
        return [math.nan if value is None else value for value in values]
    return values
