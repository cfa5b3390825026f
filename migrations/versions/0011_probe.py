"""A table in which each cycle tries a write. What was noted of 0.1.0's feeds is not needed."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table("probe", sa.Column("filler", sa.Text(), nullable=False))
    op.drop_table("read_before_upgrade")
