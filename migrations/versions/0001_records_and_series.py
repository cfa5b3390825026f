"""Records as received, and what is derived from them for each series."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "coverage",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("start", sa.DateTime(), nullable=False),
        sa.Column("end", sa.DateTime(), nullable=False),
        sa.Column("floor", sa.BigInteger(), nullable=False),
        sa.Column("names_regions", sa.Boolean(), nullable=False),
        sa.Column("as_of", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("source", "start", name=op.f("pk_coverage")),
    )
    op.create_index("ix_coverage_end", "coverage", ["end"], unique=False)
    op.create_table(
        "daily_counts",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("c", sa.Integer(), nullable=True),
        sa.Column("m", sa.Integer(), nullable=True),
        sa.Column("x", sa.Integer(), nullable=True),
        sa.Column("as_of", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("day", "source", name=op.f("pk_daily_counts")),
    )
    op.create_table(
        "derivation",
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("scoring", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("version", name=op.f("pk_derivation")),
    )
    op.create_table(
        "flares",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("start", sa.DateTime(), nullable=False),
        sa.Column("peak", sa.DateTime(), nullable=True),
        sa.Column("end", sa.DateTime(), nullable=True),
        sa.Column("flux", sa.BigInteger(), nullable=False),
        sa.Column("region", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_flares")),
    )
    op.create_index("ix_flares_start", "flares", ["start"], unique=False)
    op.create_table(
        "forecasts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("region", sa.Integer(), nullable=False),
        sa.Column("valid_from", sa.DateTime(), nullable=False),
        sa.Column("issued_at", sa.DateTime(), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=True),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("distribution", sa.Text(), nullable=True),
        sa.Column("spread", sa.Double(), nullable=True),
        sa.Column("hedge", sa.Double(), nullable=True),
        sa.Column("hindsight", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("known_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_forecasts")),
    )
    op.create_index("ix_forecasts_model", "forecasts", ["model", "valid_from"], unique=False)
    op.create_table(
        "given_pairs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("region", sa.Integer(), nullable=False),
        sa.Column("date", sa.Date(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("distribution", sa.Text(), nullable=True),
        sa.Column("spread", sa.Double(), nullable=True),
        sa.Column("hedge", sa.Double(), nullable=True),
        sa.Column("outcome", sa.Integer(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_given_pairs")),
    )
    op.create_index("ix_given_pairs_model", "given_pairs", ["model", "date"], unique=False)
    op.create_table(
        "models",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("own", sa.Boolean(), nullable=False),
        sa.Column("last_issued", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_models")),
    )
    op.create_table(
        "series",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_series")),
        sa.UniqueConstraint("model", "event", "lead", "scope", name=op.f("uq_series_model")),
    )
    op.create_table(
        "histograms",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("window_days", sa.Integer(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.Column("pairs", sa.BigInteger(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.Column("referenced_error", sa.BigInteger(), nullable=False),
        sa.Column("climatology_error", sa.BigInteger(), nullable=False),
        sa.Column("persistence_error", sa.BigInteger(), nullable=False),
        sa.Column("spread_pairs", sa.BigInteger(), nullable=False),
        sa.Column("spread_sum", sa.BigInteger(), nullable=False),
        sa.Column("hedge_pairs", sa.BigInteger(), nullable=False),
        sa.Column("hedge_error", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_histograms_series_id")),
        sa.PrimaryKeyConstraint("series_id", "window_days", "tick", name=op.f("pk_histograms")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pairs",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("date", sa.Date(), nullable=False),
        sa.Column("region", sa.Integer(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("distribution", sa.Text(), nullable=True),
        sa.Column("spread", sa.Double(), nullable=True),
        sa.Column("hedge", sa.Double(), nullable=True),
        sa.Column("outcome", sa.Integer(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.Column("climatology", sa.Integer(), nullable=True),
        sa.Column("persistence", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_pairs_series_id")),
        sa.PrimaryKeyConstraint("series_id", "date", "region", name=op.f("pk_pairs")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "timeline",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("date", sa.Date(), nullable=False),
        sa.Column("unreliable", sa.Boolean(), nullable=False),
        sa.Column("drifting", sa.Boolean(), nullable=False),
        sa.Column("enough_data", sa.Boolean(), nullable=False),
        sa.Column("evidence", sa.Double(), nullable=True),
        sa.Column("drift_evidence", sa.Double(), nullable=True),
        sa.Column("inflation", sa.Double(), nullable=True),
        sa.Column("base_rate", sa.Double(), nullable=True),
        sa.Column("threshold_low", sa.Double(), nullable=True),
        sa.Column("threshold_high", sa.Double(), nullable=True),
        sa.Column("gap", sa.Double(), nullable=True),
        sa.Column("direction", sa.Integer(), nullable=True),
        sa.Column("band_low", sa.Double(), nullable=True),
        sa.Column("band_high", sa.Double(), nullable=True),
        sa.Column("span_start", sa.Date(), nullable=True),
        sa.Column("span_pairs", sa.Integer(), nullable=True),
        sa.Column("expected", sa.Double(), nullable=True),
        sa.Column("observed", sa.Integer(), nullable=True),
        sa.Column("memory", sa.BigInteger(), nullable=True),
        sa.Column("stuck_days", sa.Integer(), nullable=False),
        sa.Column("turned", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_timeline_series_id")),
        sa.PrimaryKeyConstraint("series_id", "date", name=op.f("pk_timeline")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_timeline_turned",
        "timeline",
        ["series_id", "turned", "date"],
        unique=False,
        sqlite_where=sa.text("turned = 1"),
        postgresql_where=sa.text("turned"),
    )
    op.create_table(
        "unscored",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("date", sa.Date(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("forecasts", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_unscored_series_id")),
        sa.PrimaryKeyConstraint("series_id", "date", "reason", name=op.f("pk_unscored")),
        sqlite_with_rowid=False,
    )
