"""All that the running service knows, from which its page, metrics and messages are made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from monitor.notifications.reach import NO_RECEIVER, Reach
from monitor.status.reading import EMPTY, Snapshot
from monitor.status.series import Status
from monitor.store.feeds import FeedStatus
from monitor.store.outbox import Waiting
from monitor.today.issued import NOTHING_ISSUED, Corrections, Issued
from monitor.today.outlooks import Today


@dataclass(frozen=True)
class ServiceState:
    """It is replaced whole and never altered, so a reader takes no lock and makes no query."""

    snapshot: Snapshot = EMPTY
    issued: Issued = NOTHING_ISSUED
    corrections: Corrections = field(default_factory=dict)
    feeds: tuple[FeedStatus, ...] = ()
    refreshed_at: datetime | None = None  # when the snapshot was last known to be current
    database_error: str | None = None  # set while the database is away and the snapshot is old
    leader: bool = False
    cycle_ended_at: datetime | None = None  # of the last cycle that was stored
    cycle_seconds: float | None = None
    cycle_failures: int = 0
    backfill: tuple[int, int] | None = None  # pieces done and in all, while history is being pulled
    catching_up: bool = False  # its first backfill has not ended, or a command is running one
    outbox: tuple[Waiting, ...] = ()
    reach: Reach = NO_RECEIVER

    @property
    def alerts_held(self) -> bool:
        """Verdicts come and go while history is arriving, so no alert starts or ends."""
        return self.catching_up or self.backfill is not None

    def today(self, entries: Sequence[Status], now: datetime) -> Today:
        return Today(self.issued, self.corrections, entries, now)
