"""Copies a whole database into an empty one, of either kind."""

from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, MetaData, Table, func, select, text

from monitor.records.errors import InputError
from monitor.store.database import Database
from monitor.store.frames import insert_frame, read_frame
from monitor.store.schema import revision_of, upgrade

_OF_A_NEW_DATABASE = ("alembic_version", "derivation")  # tables that have a row from the start


def back_up(source: Database, target: str) -> str:
    """To a URL, or to a new SQLite file. Returns the copy's name, which shows no password.

    The source is not migrated, since a backup is most wanted just before an upgrade.
    """
    if source.file and not source.file.exists():
        raise InputError(f"there is no database at {source.name}")
    if "://" in target:
        return _copy(source, target)
    path = Path(target)
    if path.exists():
        raise InputError(f"{path} exists; a backup goes to a new file")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    # The copy is made aside, and is given its name only once it is whole.
    with TemporaryDirectory(prefix="unfinished-backup-", dir=path.parent) as folder:
        copy = Path(folder, "partial")
        if source.file:
            source.vacuum_into(copy)
        else:
            _copy(source, f"sqlite:///{copy}")
        copy.rename(path)
    return target


def _copy(source: Database, url: str) -> str:
    target = Database(url)
    try:
        with source.read() as reading, target.write() as writing:
            if not (revision := revision_of(reading)):
                raise InputError(f"{source.name} holds no database of flare-monitor's")
            theirs, old = _tables(reading), _tables(writing)
            for name, table in old.items():
                foreign = "alembic_version" not in old
                if foreign or (name not in _OF_A_NEW_DATABASE and _has_rows(writing, table)):
                    raise InputError(f"{target.name} is not empty; a backup goes to an empty one")
            for table in reversed(old.values()):
                table.drop(writing)
            upgrade(writing, revision)
            for name, table in _tables(writing).items():
                writing.execute(table.delete())
                insert_frame(writing, table, read_frame(reading, select(theirs[name])))
                if "id" in table.c:
                    _number_from(writing, name, _last_number(reading, theirs[name]))
    finally:
        target.engine.dispose()
    return target.name


def _tables(connection: Connection) -> dict[str, Table]:
    """Each comes after those that it refers to."""
    found = MetaData()
    found.reflect(connection)
    return {table.name: table for table in found.sorted_tables}


def _has_rows(connection: Connection, table: Table) -> bool:
    return connection.execute(select(table).limit(1)).first() is not None


def _last_number(connection: Connection, table: Table) -> int:
    """That of a deleted row too, or a withdrawn note's number would pass to the next."""
    given = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    if connection.dialect.name == "sqlite":
        counts = connection.scalar(text("SELECT 1 FROM sqlite_master WHERE name='sqlite_sequence'"))
        given = "SELECT seq FROM sqlite_sequence WHERE name = :name" if counts else "SELECT 0"
    numbers = (text(given), select(func.max(table.c.id)))
    return max(int(connection.scalar(each, {"name": table.name}) or 0) for each in numbers)


def _number_from(connection: Connection, name: str, last: int) -> None:
    values = {"name": name, "last": last}
    if connection.dialect.name != "sqlite":
        if last:
            connection.execute(
                text("SELECT setval(pg_get_serial_sequence(:name,'id'),:last)"), values
            )
    elif connection.scalar(text("SELECT 1 FROM sqlite_master WHERE name='sqlite_sequence'")):
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
