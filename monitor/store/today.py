"""Queries on the days around a moment. Where rows are few, a frame would only cost time."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row, select

from monitor.records.batches import FORECAST_KEY
from monitor.records.days import Days
from monitor.store import tables
from monitor.store.forecasts import Spans
from monitor.store.frames import read_table, within
from monitor.store.observations import coverage_table, daily_counts_table, flares_table

Rows = Sequence[Row[*tuple[Any, ...]]]


def read_forecasts_known(connection: Connection, spans: Spans, moment: datetime) -> pl.DataFrame:
    """The versions known at the moment, of the forecasts whose windows open in `spans`.

    A forecast that arrived later counts from its issue, if that is believed. But nothing that
    arrived later replaces a value that was already held.
    """
    column = tables.forecasts.c
    here = within(column.model, column.valid_from, spans), column.known_at <= moment
    held = pl.col("received_at") <= moment
    return read_table(connection, tables.forecasts, *here).filter(
        held | ~(pl.col("hindsight") | held.any().over(FORECAST_KEY))
    )


def with_issue_times(connection: Connection, ids: Collection[int]) -> set[int]:
    """The series whose newest pair was made from a forecast, and not given whole."""
    series_id, pairs = tables.series.c.id, tables.pairs.c
    newest = select(pairs.issued_at).where(pairs.series_id == series_id).order_by(pairs.date.desc())
    issued = newest.limit(1).scalar_subquery().is_not(None)
    return set(connection.scalars(select(series_id).where(series_id.in_(ids), issued)))


def read_flares(connection: Connection, first: datetime, last: datetime, least: int) -> Rows:
    column = flares_table.c
    query = select(*column["source", "start", "peak", "end", "flux", "region"])
    query = query.where(column.start.between(first, last), column.flux >= least)
    return connection.execute(query.order_by(column.start)).all()


def read_coverage(connection: Connection, first: datetime, last: datetime) -> Rows:
    column = coverage_table.c
    query = select(*column["source", "start", "end", "floor", "ceiling", "complete"])
    query = query.where(column.end > first, column.start <= last)
    return connection.execute(query.order_by(column.start)).all()


def read_counts(connection: Connection, days: Days) -> Rows:
    column = daily_counts_table.c
    query = select(*column["source", "day", "c", "m", "x"]).where(column.day.between(*days))
    return connection.execute(query).all()
