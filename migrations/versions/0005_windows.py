"""Several windows a day, a row for each unscored forecast, and freshness that is derived."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("given_pairs", sa.Column("opens", sa.Integer()))
    from_a_feed = "SELECT model FROM forecasts WHERE source NOT IN ('table', 'ises_xml')"
    _add_filled("models", "public", sa.Boolean(), sa.false())
    op.execute(f"UPDATE models SET public = (name IN ({from_a_feed}))")
    with op.batch_alter_table("models") as table:  # SQLite has DROP COLUMN only from 3.35
        table.drop_column("last_issued")

    # What was derived is dropped. The next command derives it again from the records.
    op.drop_table("pairs")
    op.drop_table("unscored")
    op.execute("DELETE FROM histograms")
    op.execute("DELETE FROM timeline")
    op.execute("DELETE FROM series")
    _add_filled("histograms", "blurred_pairs", sa.BigInteger(), sa.text("0"))
    _create_by_day(
        "pairs",
        ["opens", "region"],
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("distribution", sa.Text()),
        sa.Column("spread", sa.Double()),
        sa.Column("hedge", sa.Double()),
        sa.Column("issued_at", sa.DateTime()),
        sa.Column("outcome", sa.Integer(), nullable=False),
        sa.Column("tick", sa.Integer(), nullable=False),
        sa.Column("climatology", sa.Integer()),
        sa.Column("persistence", sa.Integer()),
    )
    _create_by_day(
        "unscored",
        ["number"],
        sa.Column("opens", sa.Integer(), nullable=False),
        sa.Column("region", sa.Integer(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("issued_at", sa.DateTime()),
        sa.Column("reason", sa.Text(), nullable=False),
    )
    _create_by_day(
        "shifts",
        [],
        sa.Column("since", sa.Date(), nullable=False),
        sa.Column("factor", sa.Double(), nullable=False),
    )


def _add_filled(table: str, name: str, kind: Any, value: Any) -> None:
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=value))


def _create_by_day(table: str, key: list[str], *columns: sa.Column[Any]) -> None:
    op.create_table(
        table,
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("date", sa.Date(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in key),
        *columns,
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], op.f(f"fk_{table}_series_id")),
        sa.PrimaryKeyConstraint("series_id", "date", *key, name=op.f(f"pk_{table}")),
        sqlite_with_rowid=False,
    )
