"""How each feed is doing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal


@dataclass(frozen=True)
class FeedStatus:
    name: str
    kind: Literal["forecasts", "flares"]
    stale_after: timedelta | None  # how old its newest record may be; None if silence is no fault
    first_attempt: datetime
    last_attempt: datetime
    last_success: datetime | None
    newest_record: datetime | None  # judged by the content, never by the time of the request
    failures: int  # ever
    error: str | None  # of the last attempt
    duration_seconds: float  # of the last attempt

    def is_stale(self, now: datetime) -> bool:
        newest = self.newest_record or self.first_attempt
        return self.stale_after is not None and now - newest > self.stale_after
