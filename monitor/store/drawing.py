"""Queries for charts, which need little of what is stored of each forecast."""

from functools import reduce
from operator import add

import polars as pl
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    Table,
    Text,
    cast,
    func,
    literal,
    null,
    or_,
    select,
)

from monitor.pairing.pairs import LATE, MISDATED, OVERLAPPING
from monitor.store import tables
from monitor.store.frames import read_frame, within
from monitor.store.series import Spans
from monitor.verification.scores.counts import TICKS

_NEAR_AN_END = 100  # ticks, within which the figures need the probability as it was issued
_PACKED, _BITS = ("tick", "climatology", "persistence", "outcome"), 20


def read_highest(connection: Connection, spans: Spans) -> pl.DataFrame:
    """Each window's highest probability, of all its regions, and whether any flared.

    `outcome` is null until it is scored. Late forecasts stand in only on days with no other.
    """

    def read(table: Table, *where: ColumnElement[bool], late: bool = False) -> pl.DataFrame:
        c = table.c
        query = select(
            *c["series_id", "date", "opens"],
            func.max(c.probability).label("probability"),
            func.max(c.issued_at).label("issued_at"),
            func.max(c.get("outcome", cast(null(), Integer))).label("outcome"),
        ).where(within(c.series_id, c.date, spans), *where)
        rows = read_frame(connection, query.group_by(*c["series_id", "date", "opens"]))
        return rows.with_columns(late=late)

    reason = tables.unscored.c.reason
    rows = pl.concat(
        [
            read(tables.pairs),
            read(tables.unscored, reason.not_in([LATE, MISDATED, OVERLAPPING])),
            read(tables.unscored, reason == LATE, late=True),
        ]
    )
    return (
        rows.filter(~pl.col("late") | pl.col("late").all().over("series_id", "date"))
        .group_by("series_id", "date", "opens")
        .agg(pl.max("probability", "issued_at", "outcome"))
        .sort("series_id", "date", "opens")
    )


def read_scored(connection: Connection, series_id: int) -> pl.DataFrame:
    """A series' pairs in order of date, without what tells one of a day's pairs from another.

    Most of a large series' pairs hold only _PACKED. Each day's come as one text, which is quicker.
    """
    c = tables.pairs.c
    rare = c["spread", "hedge", "flare_history"]
    blurred = ~c.tick.between(_NEAR_AN_END, TICKS - _NEAR_AN_END) & c.probability.not_in([0, 1])
    special = or_(blurred, *(column.is_not(None) for column in rare))
    whole = select(*c["date", "probability", *_PACKED], *rare)
    units = {name: 1 << (_BITS * at) for at, name in enumerate(_PACKED)}
    terms = (func.coalesce(c[name] + 1, 0) * literal(u, BigInteger) for name, u in units.items())
    numbers = func.aggregate_strings(cast(reduce(add, terms), Text), ",").label("number")
    packed = select(c.date, numbers).where(c.series_id == series_id, ~special).group_by(c.date)
    plain = (
        read_frame(connection, packed)
        .with_columns(pl.col("number").str.split(",").cast(pl.List(pl.Int64)))
        .explode("number")
        .select(
            "date",
            **{
                n: (pl.col("number") // u % (1 << _BITS)).replace(0, None) - 1
                for n, u in units.items()
            },
        )
        .with_columns(probability=pl.col("tick") / TICKS)
    )
    rest = read_frame(connection, whole.where(c.series_id == series_id, special))
    return pl.concat([rest, plain], how="diagonal").sort("date", maintain_order=True)
