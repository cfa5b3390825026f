"""The schema. A change here needs a revision in migrations/."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def serial() -> Column[int]:
    # SQLite numbers rows by itself only in a column declared as INTEGER.
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def series_id() -> Column[int]:
    return Column("series_id", Integer, ForeignKey("series.id"), primary_key=True)


def _values() -> list[Column[Any]]:
    return [
        required("probability", Double),
        Column("distribution", Text),
        Column("spread", Double),
        Column("hedge", Double),
    ]


probe = Table("probe", metadata, required("filler", Text))  # see Database.prove_writable

# What was received. A correction adds a version of a forecast or pair, and `id` orders the
# versions. Only `withdraw` deletes them, or the finishing of a half-written line.

models = Table(
    "models",
    metadata,
    Column("name", Text, primary_key=True),
    required("own", Boolean),  # its first record came from a user, and not from a public feed
    required("public", Boolean),  # some record came from a public feed
)

forecasts = Table(
    "forecasts",
    metadata,
    serial(),
    required("model", Text),
    required("event", Text),
    required("region", Integer),
    required("valid_from", DateTime),
    required("issued_at", DateTime),
    Column("lead", Integer),
    *_values(),
    required("hindsight", Boolean),
    required("source", Text),
    required("received_at", DateTime),
    required("known_at", DateTime),  # the issue time where that is believed, else the arrival
    Index("ix_forecasts_model", "model", "valid_from"),
)

given_pairs = Table(
    "given_pairs",
    metadata,
    serial(),
    required("model", Text),
    required("event", Text),
    required("lead", Integer),
    required("region", Integer),
    required("date", Date),
    Column("opens", Integer),  # empty where an earlier release stored the date alone
    *_values(),
    required("outcome", Integer),
    required("received_at", DateTime),
    Index("ix_given_pairs_model", "model", "date"),
)

shown = Table(  # the consensus as a running service showed it at its deadline
    "shown",
    metadata,
    Column("date", Date, primary_key=True),
    Column("event", Text, primary_key=True),
    Column("lead", Integer, primary_key=True),
    required("tick", Integer),
    required("members", Text),
    required("kept_at", DateTime),
)

# What is derived from the above, by the settings in `derivation`. All of it can be rebuilt.

derivation = Table(
    "derivation",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
    required("scoring", Text),
)

series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    required("model", Text),
    required("event", Text),
    required("lead", Integer),
    required("scope", Text),
    required("revision", BigInteger),  # drawn afresh at each change, for readers that cache
    UniqueConstraint("model", "event", "lead", "scope"),
)

pairs = Table(
    "pairs",
    metadata,
    series_id(),
    Column("date", Date, primary_key=True),
    Column("opens", Integer, primary_key=True),
    Column("region", Integer, primary_key=True),
    *_values(),
    Column("issued_at", DateTime),  # a pair that was given whole has none
    required("outcome", Integer),
    required("tick", Integer),
    Column("flare_history", Integer),
    Column("climatology", Integer),
    Column("persistence", Integer),
    sqlite_with_rowid=False,
)

unscored = Table(
    "unscored",
    metadata,
    series_id(),
    Column("date", Date, primary_key=True),
    Column("number", Integer, primary_key=True),  # its place among the day's unscored forecasts
    required("opens", Integer),
    required("region", Integer),
    required("probability", Double),
    Column("issued_at", DateTime),
    required("reason", Text),
    sqlite_with_rowid=False,
)

shifts = Table(  # the days on which a series is away from its usual place among its peers
    "shifts",
    metadata,
    series_id(),
    Column("date", Date, primary_key=True),
    required("since", Date),
    required("factor", Double),
    sqlite_with_rowid=False,
)

entries = Table(  # what a model gives a consensus, where that is not its forecast for the UTC day
    "entries",
    metadata,
    series_id(),
    Column("date", Date, primary_key=True),
    Column("lead", Integer, primary_key=True),  # the consensus's
    required("tick", Integer),  # -1 where that forecast came too late to take part
    sqlite_with_rowid=False,
)

histograms = Table(
    "histograms",
    metadata,
    series_id(),
    Column("window_days", Integer, primary_key=True),
    Column("tick", Integer, primary_key=True),
    required("pairs", BigInteger),
    required("events", BigInteger),
    required("referenced_error", BigInteger),
    required("climatology_error", BigInteger),
    required("persistence_error", BigInteger),
    required("beside_history_error", BigInteger),
    required("history_error", BigInteger),
    required("spread_pairs", BigInteger),
    required("spread_sum", BigInteger),
    required("hedge_pairs", BigInteger),
    required("hedge_error", BigInteger),
    required("blurred_pairs", BigInteger),
    sqlite_with_rowid=False,
)
