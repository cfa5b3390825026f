"""The running service: a scheduled cycle, and the state that its outputs are served from."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import structlog
from apscheduler.schedulers.background import BackgroundScheduler

from monitor.errors import MonitorError
from monitor.pipeline.derivation import prepare
from monitor.pipeline.snapshot import EMPTY, Snapshot, take_snapshot
from monitor.records import utc_now
from monitor.settings import Settings
from monitor.store.database import Database
from monitor.store.feeds import FeedStatus
from monitor.store.leadership import Leadership

REFRESH_SECONDS = 2

_log = structlog.get_logger()


@dataclass(frozen=True)
class ServiceState:
    """Swapped whole, so that a reader takes no lock and makes no query."""

    snapshot: Snapshot = EMPTY
    feeds: tuple[FeedStatus, ...] = ()
    refreshed_at: datetime | None = None  # when the snapshot was last known to be current
    database_error: str | None = None  # set while the database is away and the snapshot is old
    leader: bool = False
    cycle_ended_at: datetime | None = None  # of the last cycle that was stored
    cycle_seconds: float | None = None
    cycle_failures: int = 0
    backfill: tuple[int, int] | None = None  # pieces done and in all, while history is being pulled


class Service:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        *,
        offline: bool,
        clock: Callable[[], datetime] = utc_now,
    ) -> None:
        self.database = database
        self.settings = settings
        self.offline = offline
        self.clock = clock
        self.state = ServiceState()
        self._leadership = Leadership(database)
        self._swapping = threading.Lock()
        self._refreshing = threading.Lock()
        self._scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )

    def start(self) -> None:
        """Returns once there is a snapshot to serve; a database that cannot be used raises."""
        self._read_database()
        add = self._scheduler.add_job
        add(self.refresh, "interval", seconds=REFRESH_SECONDS)
        interval = self.settings.feeds.interval_seconds
        add(self.cycle, "interval", seconds=interval, next_run_time=datetime.now(UTC))
        self._scheduler.start()

    def stop(self) -> None:
        self._scheduler.shutdown()
        self._leadership.release()

    def cycle(self) -> None:
        began = time.monotonic()
        self.refresh()
        self._swap(cycle_ended_at=self.clock(), cycle_seconds=time.monotonic() - began)

    def refresh(self) -> None:
        """Pick up whatever any process has stored. On failure the last snapshot stays."""
        try:
            self._read_database()
        except MonitorError as error:
            if str(error) != self.state.database_error:
                _log.error("serving the last snapshot", cause=str(error))
            self._swap(database_error=str(error))

    def _read_database(self) -> None:
        with self._refreshing:
            leader, last = self._leadership.claim(), self.state.snapshot
            self._swap(leader=leader)
            prepare(self.database, self.settings.scoring if leader else None)
            with self.database.read() as connection:
                snapshot = take_snapshot(connection, self.settings.confidence, last)
            self._swap(snapshot=snapshot, refreshed_at=self.clock(), database_error=None)
            _log_turns(last, snapshot)

    def _swap(self, **changes: Any) -> None:
        with self._swapping:
            self.state = replace(self.state, **changes)


def _log_turns(last: Snapshot, snapshot: Snapshot) -> None:
    alerts = {view.key: view.state for view in last.series if view.unreliable}
    for view in snapshot.series:
        if view.unreliable and alerts.get(view.key) != view.state:
            _log.warning("alert", state=view.state.value, explanation=view.explanation)
        elif not view.unreliable and view.key in alerts:
            _log.info("alert cleared", state=view.state.value, explanation=view.explanation)
