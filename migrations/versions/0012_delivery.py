"""How each message's delivery stands, and who the receivers were."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    for column in (
        sa.Column("file_name", sa.Text()),
        sa.Column("file", sa.Text()),
        sa.Column("copies", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("cause", sa.Text()),
        sa.Column("held_until", sa.DateTime()),
        sa.Column("others_told_at", sa.DateTime()),
        sa.Column("set_aside_at", sa.DateTime()),
    ):
        op.add_column("outbox", column)
    op.create_table(
        "receivers",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("owners", sa.Text(), nullable=False),
        sa.Column("reported", sa.Date()),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_receivers")),
    )
