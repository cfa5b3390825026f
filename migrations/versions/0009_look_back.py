"""Each stored verdict says how far back the next one looks. The rebuild that follows fills it."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("timeline", sa.Column("look_back", sa.BigInteger(), nullable=True))
