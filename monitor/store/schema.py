"""Creates and migrates the schema with the Alembic revisions."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from monitor.records.errors import MonitorError

# Alembic takes a tenth of a second to load, so only a migration loads it.
if TYPE_CHECKING:
    from alembic.config import Config

_IN_WHEEL = Path(__file__).parent / "migrations"
_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "migrations"


class NewerSchemaError(MonitorError):
    pass


@cache
def revisions() -> tuple[str, ...]:
    """Every revision, oldest first. Each file's name begins with its number."""
    return tuple(sorted(file.name[:4] for file in _FOLDER.glob("versions/[0-9]*.py")))


def is_current(connection: Connection) -> bool:
    return revision_of(connection) == revisions()[-1]


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found is not None and found not in revisions():
        raise NewerSchemaError(
            f"the database has schema revision {found}, and this flare-monitor knows only those up "
            f"to {revisions()[-1]}: it was written by a newer version, so upgrade flare-monitor"
        )
    return found


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command

    command.upgrade(alembic_config(connection), revision)
