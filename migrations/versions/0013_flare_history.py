"""Flare history beside each pair, the models' entries to the consensus, and what was shown."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.drop_table("weights")
    op.add_column("pairs", sa.Column("flare_history", sa.Integer()))
    for name in ("beside_history_error", "history_error"):
        op.add_column(
            "histograms", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
        )
    op.create_table(
        "entries",
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("date", sa.Date(), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fk_entries_series_id")),
        sa.PrimaryKeyConstraint("series_id", "date", "lead", name=op.f("pk_entries")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "shown",
        sa.Column("date", sa.Date(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.Column("members", sa.Text(), nullable=False),
        sa.Column("kept_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("date", "event", "lead", name=op.f("pk_shown")),
    )
