"""Each verdict says how far back the next one looks. The timeline is derived, so it starts anew."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.execute("DELETE FROM timeline")
    # Older releases of SQLite cannot add a required column, even to an empty table.
    with op.batch_alter_table(
        "timeline",
        recreate="always" if op.get_bind().dialect.name == "sqlite" else "never",
        table_kwargs={"sqlite_with_rowid": False},
    ) as table:
        table.add_column(sa.Column("needed_from", sa.Date(), nullable=False))
