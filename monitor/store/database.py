"""Connections and transactions, on SQLite or PostgreSQL."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from monitor.records.errors import InputError, MonitorError
from monitor.store import tables
from monitor.store.schema import is_current, upgrade

_WRITE_LOCK = 0x666C6172_01
_PROBE_BYTES = 128 * 1024  # a tiny write may fit in a full disk's spare pages
_SQLITE_WAIT_SECONDS = "60"
# Without these, a server that vanishes without closing its connections hangs a client for hours.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}


class StoreError(MonitorError):
    """The database is away, locked, full or damaged. The transaction changed nothing."""


class Database:
    def __init__(self, url: str | None = None) -> None:
        """Nothing is connected until it is used. With no URL, a file in the user's data folder."""
        address = _parse(url or f"sqlite:///{user_data_path('flare-monitor') / 'monitor.db'}")
        self.name = address.set(query={}).render_as_string(hide_password=True)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self.engine = _sqlite(address) if self.is_sqlite else _postgres(address)
        self.file = Path(str(self.engine.url.database)) if self.is_sqlite else None

    def __enter__(self) -> Self:
        self.migrate()
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def migrate(self) -> None:
        with self.read() as connection:
            if is_current(connection):
                return
        with self.write() as connection:
            upgrade(connection)

    def prove_writable(self) -> None:
        """Raises StoreError unless the database would take a day's records."""
        filler = os.urandom(_PROBE_BYTES).hex()
        # In one transaction, SQLite would never write the pages.
        for statement in (tables.probe.insert().values(filler=filler), tables.probe.delete()):
            with self.write() as connection:
                connection.execute(statement)

    def vacuum_into(self, path: Path) -> None:
        """SQLite's own way to copy itself, which is far quicker than copying rows."""
        with self._connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))
        with path.open("r+b") as written:
            os.fsync(written.fileno())

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which neither waits for a writer nor holds one up."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, wait_seconds: float | None = None) -> Iterator[Connection]:
        """One transaction. Writers take turns, since each derives its rows from those stored.

        If its turn has not come within `wait_seconds`, it raises StoreError.
        """
        # To PostgreSQL, a limit of 0 means no limit.
        limit = None if wait_seconds is None else max(round(wait_seconds * 1000), 1)
        with self._connect() as connection:
            (_lock_sqlite if self.is_sqlite else _lock_postgres)(connection, limit)
            yield connection
            connection.commit()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(f"database {self.name}: {cause}") from None


def _lock_sqlite(connection: Connection, milliseconds: int | None) -> None:
    usual = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {min(usual, milliseconds or usual)}")
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")


def _lock_postgres(connection: Connection, milliseconds: int | None) -> None:
    if milliseconds:
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = {milliseconds}")
    connection.execute(select(func.pg_advisory_xact_lock(_WRITE_LOCK)))


def _parse(url: str) -> URL:
    # The URL is never repeated: it may hold a password.
    forms = "the database is a URL: sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
    try:
        address = make_url(url.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        raise InputError(forms) from None
    if address.drivername not in ("sqlite", "postgresql", "postgresql+psycopg"):
        raise InputError(forms)
    if "@" in f"{address.host}{address.database}" and address.drivername != "sqlite":
        raise InputError("in the database's URL, write an @ in the password as %40")
    return address


def _sqlite(address: URL) -> Engine:
    if address.host or address.database in (None, "", ":memory:"):
        raise InputError("a SQLite database is a file: sqlite:///FILE")
    path = Path(str(address.database)).expanduser()
    query = {"timeout": _SQLITE_WAIT_SECONDS, **address.query}
    try:
        engine = create_engine(address.set(database=str(path), query=query), hide_parameters=True)
    except ValueError as error:
        raise InputError(f"an option in the database's URL: {error}") from None

    @event.listens_for(engine, "do_connect")
    def make_folder(*_: Any) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"database folder {path.parent}: {error.strerror}") from None

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None  # `read` and `write` begin their own transactions
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA journal_size_limit = 67108864")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def _postgres(address: URL) -> Engine:
    address = address.set(query={**_POSTGRES_DEFAULTS, **address.query})
    try:
        return create_engine(address, pool_pre_ping=True, hide_parameters=True)
    except ImportError:
        raise InputError("PostgreSQL needs the extra: pip install '.[postgres]'") from None
