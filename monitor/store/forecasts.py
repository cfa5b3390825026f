"""Queries on what was forecast: forecasts, pairs given whole, and the models that made them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

import polars as pl
from sqlalchemy import ColumnElement, Connection, Table, func, select

from monitor.records.batches import PAIR_KEY
from monitor.records.days import ALL_TIME, Days
from monitor.store import tables
from monitor.store.frames import insert_frame, read_table, upsert, within

Spans = Mapping[str, Days]  # the days wanted, by model


class Model(NamedTuple):
    name: str
    own: bool  # its first record came from a user, and not from a public feed
    public: bool  # some record came from a public feed


def read_models(connection: Connection) -> dict[str, Model]:
    rows = connection.execute(select(tables.models))
    return {row.name: Model(*row) for row in sorted(rows)}


def note_models(connection: Connection, seen: Sequence[Model]) -> None:
    if seen:
        insert = upsert(connection, tables.models)
        public = tables.models.c.public | insert.excluded.public
        statement = insert.on_conflict_do_update(index_elements=["name"], set_={"public": public})
        connection.execute(statement, [model._asdict() for model in seen])


def read_forecasts(connection: Connection, spans: Spans) -> pl.DataFrame:
    """Every version of the forecasts whose windows open in `spans`, oldest first."""
    return read_table(connection, tables.forecasts, _records(spans)[tables.forecasts])


def add_given_pairs(connection: Connection, pairs: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """Returns the new rows, numbered on from the last `id` that was stored before them."""
    table = tables.given_pairs
    first_id = (connection.scalar(select(func.max(table.c.id))) or 0) + 1
    insert_frame(connection, table, pairs, received_at=now)
    ids = pl.int_range(first_id, first_id + len(pairs))
    return pairs.with_columns(id=ids, received_at=pl.lit(now)).select(table.c.keys())


def read_given_pairs(
    connection: Connection, spans: Spans, added: Sequence[pl.DataFrame] = ()
) -> pl.DataFrame:
    """The newest version of each pair that was imported for `spans`.

    What was `added` last, in the spans of its models, is not read back.
    """
    table = tables.given_pairs
    older = [table.c.id < rows["id"][0] for rows in added if len(rows)]
    stored = read_table(connection, table, _records(spans)[table], *older)
    theirs = (rows.filter(pl.col("model").is_in(list(spans))) for rows in added)
    versions = pl.concat([stored, *theirs])
    # A pair whose time was not kept gives way to any later one of its day, as it always did.
    newest = pl.col("id") == pl.col("id").max().over(name for name in PAIR_KEY if name != "opens")
    if versions["opens"].has_nulls():
        versions = versions.filter(pl.col("opens").is_not_null() | newest)
    return versions.with_columns(pl.col("opens").fill_null(0)).unique(PAIR_KEY, keep="last")


def read_versions(connection: Connection, spans: Spans) -> dict[Table, pl.DataFrame]:
    """Every version of the forecasts in `spans`, and of the pairs."""
    found = {table: read_table(connection, table, here) for table, here in _records(spans).items()}
    pairs = found[tables.given_pairs].with_columns(pl.col("opens").fill_null(0))
    return found | {tables.given_pairs: pairs}


def count_records(connection: Connection, spans: Spans) -> Counter[str]:
    """How many versions of forecasts and pairs each model has in `spans`."""
    counts: Counter[str] = Counter()
    for table, where in _records(spans).items():
        query = select(table.c.model, func.count()).where(where).group_by(table.c.model)
        counts.update(dict(connection.execute(query).all()))
    return counts


def first_day(connection: Connection, model: str) -> date | None:
    """The first day that the model has a forecast or a pair for."""
    forecasts, given = tables.forecasts.c, tables.given_pairs.c
    opens = connection.scalar(
        select(func.min(forecasts.valid_from)).where(forecasts.model == model)
    )
    day = connection.scalar(select(func.min(given.date)).where(given.model == model))
    return min(filter(None, (opens and opens.date(), day)), default=None)


def newest_windows(
    connection: Connection, models: Collection[str], days: Days
) -> list[tuple[str, str, datetime]]:
    """For each model and event, the last of its windows to open in `days`."""
    table = tables.forecasts
    query = select(table.c.model, table.c.event, func.max(table.c.valid_from))
    query = query.where(_records(dict.fromkeys(models, days))[table])
    return list(map(tuple, connection.execute(query.group_by(table.c.model, table.c.event))))


def delete_model_records(connection: Connection, model: str, days: Days) -> int:
    """Delete every version in `days`, and the model once it has none. Returns how many went."""
    deleted = sum(
        connection.execute(table.delete().where(where)).rowcount
        for table, where in _records({model: days}).items()
    )
    if not count_records(connection, {model: ALL_TIME}):
        connection.execute(tables.models.delete().where(tables.models.c.name == model))
    return deleted


def _records(spans: Spans) -> dict[Table, ColumnElement[bool]]:
    forecasts, given = tables.forecasts, tables.given_pairs
    return {
        forecasts: within(forecasts.c.model, forecasts.c.valid_from, spans),
        given: within(given.c.model, given.c.date, spans),
    }
