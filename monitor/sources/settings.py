"""The `feeds` section of the settings."""

from pydantic import Field

from monitor.records import Record


class FeedSettings(Record):
    interval_seconds: float = Field(default=900, gt=0)
