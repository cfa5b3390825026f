"""How the feeds are doing, taken together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, Self

from monitor.sources.feeds import folder
from monitor.store.feeds import FeedStatus


class FeedToday(NamedTuple):
    feed: FeedStatus
    word: Literal["failing", "stale", "OK"]


@dataclass(frozen=True)
class FeedHealth:
    feeds: Sequence[FeedToday]  # those in trouble first

    @classmethod
    def of(cls, feeds: Sequence[FeedStatus], now: datetime) -> Self:
        judged = (
            FeedToday(feed, "failing" if feed.error else "stale" if feed.is_stale(now) else "OK")
            for feed in feeds
        )
        return cls(sorted(judged, key=lambda each: each.word == "OK"))

    @property
    def troubled(self) -> list[str]:
        return [feed.name for feed, word in self.feeds if word != "OK"]

    @property
    def cut_off(self) -> bool:
        """Every feed that is polled over the network has failed."""
        errors = [
            feed.error
            for feed, _ in self.feeds
            if feed.name != folder.NAME and not feed.name.endswith("_archive")
        ]
        return bool(errors) and all(errors)
