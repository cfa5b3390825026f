"""An acknowledgement names its alerts, and is passed on to those who were sent them."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("notes", sa.Column("alerts", sa.Text(), nullable=False, server_default="[]"))
    op.add_column(
        "notes", sa.Column("told", sa.Boolean(), nullable=False, server_default=sa.true())
    )
