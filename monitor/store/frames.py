"""Moves polars frames in and out of tables."""

from datetime import date, datetime
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, Select, Table, select

_CHUNK_ROWS = 20_000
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
    columns = [name for name in frame.columns if name in table.columns]
    statement = table.insert().values(same)
    for chunk in frame.select(columns).iter_slices(_CHUNK_ROWS):
        connection.execute(statement, chunk.to_dicts())
