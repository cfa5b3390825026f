"""Queries on what was observed: flares, daily counts, and the time that each source covers."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Date,
    DateTime,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    select,
)

from monitor.records.batches import FLARES, Coverage, Listing, Observations
from monitor.records.days import Days
from monitor.records.events import LETTER_FLUX
from monitor.store.frames import insert_frame, read_table
from monitor.store.listings import Overlay, Patch
from monitor.store.tables import metadata, required, serial

flares_table = Table(
    "flares",
    metadata,
    serial(),
    required("source", Text),
    required("start", DateTime),
    Column("peak", DateTime),
    Column("end", DateTime),
    required("flux", BigInteger),
    required("region", Integer),
    Index("ix_flares_start", "start"),
)

coverage_table = Table(
    "coverage",
    metadata,
    Column("source", Text, primary_key=True),
    Column("start", DateTime, primary_key=True),
    required("end", DateTime),
    Column("floor", BigInteger, primary_key=True),
    Column("ceiling", BigInteger),
    required("names_regions", Boolean),
    required("complete", Boolean),
    Column("as_of", DateTime),
    required("gives_times", Boolean),
    Index("ix_coverage_end", "end"),
)

daily_counts_table = Table(
    "daily_counts",
    metadata,
    Column("day", Date, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("c", Integer),
    Column("m", Integer),
    Column("x", Integer),
    required("as_of", DateTime),
)


class Change(NamedTuple):
    """What became of the records offered, and the days whose outcomes may differ now."""

    counts: Counter[str]
    days: Days | None
    # The flares, or days with flares, that were replaced, and those that took their place.
    # Each has its `time`, and is `large` with a flare from M up.
    before: pl.DataFrame
    after: pl.DataFrame


def read_observations(connection: Connection, days: Days) -> Observations:
    start, end = days.times
    flares, coverage, counts = flares_table, coverage_table, daily_counts_table
    return Observations(
        read_table(connection, flares, flares.c.start.between(start, end)),
        read_table(connection, coverage, coverage.c.end > start, coverage.c.start <= end),
        read_table(connection, counts, counts.c.day.between(*days)),
    )


def store_daily_counts(connection: Connection, source: str, offered: pl.DataFrame) -> Change:
    table, days = daily_counts_table, Days.of(offered["day"])
    here = (table.c.source == source, table.c.day.between(*days))
    stored = read_table(connection, table, *here).drop("source")
    both = pl.concat([stored, offered.select(stored.columns)])
    standing = both.sort("as_of", maintain_order=True).unique("day", keep="last")
    connection.execute(table.delete().where(*here))
    insert_frame(connection, table, standing, source=source)

    changed = standing.join(stored, on=["day", "c", "m", "x"], how="anti", nulls_equal=True)
    new = len(standing) - len(stored)
    unchanged = offered["day"].n_unique() - len(changed)
    counts = Counter(new=new, unchanged=unchanged, corrected=len(changed) - new)
    flared = pl.sum_horizontal("c", "m", "x") > 0
    replaced = stored.join(offered, on="day", how="semi")
    replacing = standing.join(replaced, on="day", how="semi")
    return Change(
        counts,
        Days.of(changed["day"]) if len(changed) else None,
        *(
            rows.filter(flared).select(time="day", large=pl.sum_horizontal("m", "x") > 0)
            for rows in (replaced, replacing)
        ),
    )


def store_listings(connection: Connection, source: str, listings: Sequence[Listing]) -> Change:
    """Each replaces the source's flares of its period and classes, unless a later one is stored."""
    start = min(each.coverage.start for each in listings)
    end = max(each.coverage.end for each in listings)
    table = coverage_table
    # The patches that only touch the period are read too, so that they can be joined to it.
    here = (table.c.source == source, table.c.end >= start, table.c.start <= end)
    rows = connection.execute(select(*table.c[*Patch._fields]).where(*here))
    overlay = Overlay([Patch(*row) for row in rows], listings)
    connection.execute(table.delete().where(*here))
    patches = [{"source": source, **patch._asdict()} for patch in overlay.patches()]
    connection.execute(table.insert(), patches)

    table = flares_table
    stored = read_table(
        connection, table, table.c.source == source, table.c.start.between(start, end)
    )
    old, new = overlay.displaced(stored), overlay.standing_flares()
    went = old.join(new, on=FLARES.names(), how="anti", nulls_equal=True)
    came = new.join(old, on=FLARES.names(), how="anti", nulls_equal=True, maintain_order="left")
    if len(went):
        doomed = table.delete().where(table.c.id == bindparam("gone"))
        connection.execute(doomed, went.select(gone="id").to_dicts())
    insert_frame(connection, table, came, source=source)

    arrivals, departures = Counter(came["start"]), Counter(went["start"])
    counts = Counter(
        new=(arrivals - departures).total(),
        unchanged=pl.concat(each.flares for each in listings).n_unique() - len(came),
        corrected=(arrivals & departures).total(),
        withdrawn=(departures - arrivals).total(),
    )
    changed = [*overlay.changed_times(), *arrivals, *departures]
    # A flare may peak on the day after it starts.
    days = Days(min(changed).date(), max(changed).date() + timedelta(1)) if changed else None
    large = pl.col("flux") >= LETTER_FLUX["M"]
    return Change(counts, days, *(rows.select(time="start", large=large) for rows in (old, new)))


def delete_listed(connection: Connection, source: str, start: datetime, end: datetime) -> Change:
    """Take a period out of the source's coverage, with its flares."""
    # An empty listing withdraws the flares, and cuts the coverage at both ends of the period.
    nothing = Coverage(start=start, end=end, floor=0, names_regions=False, complete=False)
    change = store_listings(connection, source, [Listing(nothing, FLARES.to_frame())])
    table = coverage_table
    connection.execute(table.delete().where(table.c.source == source, table.c.floor == 0))
    return change
