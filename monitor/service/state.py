"""All that the running service knows, from which its page, metrics and messages are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from monitor.notifications.reach import NO_RECEIVER, Reach
from monitor.status.reading import EMPTY, Snapshot
from monitor.status.series import Status
from monitor.store.feeds import FeedStatus
from monitor.store.outbox import Waiting
from monitor.today.issued import NOTHING_ISSUED, Corrections, Issued
from monitor.today.outlooks import Today

_SETTLED_AFTER = timedelta(minutes=5)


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
    write_error: str | None = None  # set while the database can be read, but takes no records
    cycle_ended_at: datetime | None = None  # of the last cycle that was stored
    cycle_seconds: float | None = None
    cycle_failures: int = 0
    backfill: tuple[int, int] | None = None  # pieces done and in all, while history is being pulled
    catching_up: bool = False  # its first backfill has not ended, or a command is running one
    # When each model last gained or lost scored pairs.
    rescored_at: Mapping[str, datetime] = field(default_factory=dict)
    outbox: tuple[Waiting, ...] = ()
    reach: Reach = NO_RECEIVER

    @property
    def alerts_held(self) -> bool:
        """Verdicts come and go while history is arriving, so alerts neither start nor end."""
        return self.catching_up or self.backfill is not None

    def unheld_models(self, now: datetime) -> set[str]:
        """Users' own models, unless the flares that are arriving are filling gaps in their past."""
        with_gaps = {
            view.key.model
            for view in self.snapshot.series
            if view.first_pending and view.as_of and view.first_pending.date() < view.as_of
        }
        return {
            name
            for name, model in self.snapshot.models.items()
            if not model.public
            and (name not in with_gaps or now - self.rescored_at.get(name, now) >= _SETTLED_AFTER)
        }

    def today(self, entries: Sequence[Status], now: datetime) -> Today:
        return Today(self.issued, self.corrections, entries, now)
