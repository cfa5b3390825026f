"""Moves polars frames in and out of tables."""

from datetime import date, datetime
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, Select, Table, select

_CHUNK_ROWS = 20_000
_STORED_TIME = "%Y-%m-%d %H:%M:%S%.6f"  # as SQLAlchemy writes it for SQLite, which compares text
_DTYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    date: pl.Date(),
    datetime: pl.Datetime("us"),
}


def read_frame(connection: Connection, query: Select[*tuple[Any, ...]]) -> pl.DataFrame:
    columns = query.selected_columns
    schema = {name: _DTYPES[column.type.python_type] for name, column in columns.items()}
    result = connection.execute(query)
    chunks = [
        pl.DataFrame(list(zip(*rows, strict=True)), schema=schema, orient="col")
        for rows in result.partitions(_CHUNK_ROWS)
    ]
    return pl.concat(chunks, rechunk=True) if chunks else pl.DataFrame(schema=schema)


def read_table(connection: Connection, table: Table, *where: ColumnElement[bool]) -> pl.DataFrame:
    """The rows that match, in the order of the table's primary key."""
    key = [column.name for column in table.primary_key]
    return read_frame(connection, select(table).where(*where)).sort(key)


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame, **same: object) -> None:
    """Add the frame's rows in order, each with the values in `same`."""
    if frame.is_empty():
        return
    rows = frame.with_columns(**{name: pl.lit(value) for name, value in same.items()})
    rows = rows[[name for name in rows.columns if name in table.columns]]
    # Tuples go straight to the driver: a dictionary for each row would triple an import's time.
    names = ", ".join(map(connection.dialect.identifier_preparer.quote, rows.columns))
    marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * rows.width)
    statement = f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
    as_text = pl.col(pl.Date).cast(pl.String), pl.col(pl.Datetime).dt.to_string(_STORED_TIME)
    for chunk in rows.iter_slices(_CHUNK_ROWS):
        connection.exec_driver_sql(statement, chunk.with_columns(as_text).rows())
