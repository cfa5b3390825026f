"""Creates and migrates the schema with the Alembic revisions."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from monitor.records.errors import MonitorError

_IN_WHEEL = Path(__file__).parent / "migrations"
_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "migrations"


class NewerSchemaError(MonitorError):
    pass


@cache
def revisions() -> tuple[str, ...]:
    """Every revision, oldest first."""
    return tuple(script.revision for script in ScriptDirectory(_FOLDER).walk_revisions())[::-1]


def is_current(connection: Connection) -> bool:
    return revision_of(connection) == revisions()[-1]


def revision_of(connection: Connection) -> str | None:
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in revisions():
        raise NewerSchemaError(
            f"the database has schema revision {found}, and this flare-monitor knows only those up "
            f"to {revisions()[-1]}: it was written by a newer version, so upgrade flare-monitor"
        )
    return found


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


def upgrade(connection: Connection, revision: str = "head") -> None:
    command.upgrade(alembic_config(connection), revision)
