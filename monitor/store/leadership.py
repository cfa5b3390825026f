"""Of the services that share a PostgreSQL database, one polls: whichever holds the lock."""

import threading

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from monitor.store.database import Database

_LEADER_LOCK = 0x666C6172_02


class Leadership:
    """The lock lasts as long as its connection, so the server frees it when a leader dies."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection: Connection | None = None
        self._turn = threading.RLock()

    def claim(self) -> bool:
        """Whether this process leads now, taking the lead if it is free."""
        if self._database.is_sqlite:
            return True
        with self._turn:
            try:
                if self._connection is None:
                    connection = self._database.engine.connect()
                    self._connection = connection.execution_options(isolation_level="AUTOCOMMIT")
                # Asking again for a lock that is held succeeds, and proves the connection alive.
                return bool(
                    self._connection.scalar(select(func.pg_try_advisory_lock(_LEADER_LOCK)))
                )
            except DBAPIError:
                self.release()
                return False

    def release(self) -> None:
        with self._turn:
            if self._connection is not None:
                self._connection.invalidate()  # back in the pool, it would keep the lock
                self._connection.close()
                self._connection = None
