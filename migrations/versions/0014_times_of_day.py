"""Whether a list of flares gives times of day. One whose flares all stand at 00:00 does not."""

from datetime import time

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column(
        "coverage", sa.Column("gives_times", sa.Boolean(), nullable=False, server_default=sa.true())
    )

    start, end = (sa.column(name, sa.DateTime) for name in ("start", "end"))
    coverage = sa.table("coverage", sa.column("source"), start, end, sa.column("gives_times"))
    flares = sa.table("flares", sa.column("source"), sa.column("start", sa.DateTime))
    connection, imported = op.get_bind(), coverage.c.source == "table"
    for first, last in connection.execute(sa.select(start, end).where(imported)).all():
        inside = (flares.c.source == "table", flares.c.start >= first, flares.c.start < last)
        starts = connection.scalars(sa.select(flares.c.start).where(*inside)).all()
        if len(starts) > 2 and all(each.time() == time.min for each in starts):
            untimed = coverage.update().where(imported, start == first, end == last)
            connection.execute(untimed.values(gives_times=False))
