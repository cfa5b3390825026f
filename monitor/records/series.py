"""What names a series, and what picks some of them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from monitor.records.events import NO_REGION, Event

# Each of the monitor's own models has the first of its names that no stored model has taken.
CONSENSUS_NAMES = ("consensus", "consensus (derived)")
HISTORY_NAMES = ("flare-history", "flare-history (derived)")
DERIVED_NAMES = (*CONSENSUS_NAMES, *HISTORY_NAMES)


class SeriesKey(NamedTuple):
    """What is verified as one. Series are never pooled."""

    model: str
    event: str
    lead: int
    scope: Literal["disk", "region"]

    def __str__(self) -> str:
        regions = ", regions" if self.scope == "region" else ""
        return f"{self.model} {self.event} (day {self.lead}{regions})"


SCOPE = pl.when(region=NO_REGION).then(pl.lit("disk")).otherwise(pl.lit("region"))


@dataclass(frozen=True)
class Selection:
    """The series that a command's options, an address or a setting picks. Empty picks them all.

    >>> Selection(event="m1.0+")(SeriesKey("ours", "M1+", 1, "disk"))
    True
    """

    models: Collection[str] | None = None
    event: str | None = None
    lead: int | None = None
    scope: str | None = None

    def __post_init__(self) -> None:
        if self.event:
            object.__setattr__(self, "event", str(Event.parse(self.event)))

    def __call__(self, key: SeriesKey) -> bool:
        return (
            (not self.models or key.model in self.models)
            and (not self.event or key.event == self.event)
            and self.lead in (None, key.lead)
            and (not self.scope or key.scope == self.scope)
        )


EVERY_SERIES = Selection()


def window_hours(events: pl.Series) -> pl.Expr:
    """The length of each row's window, in a frame whose `event` column is `events`."""
    hours = {name: Event.parse(name).hours for name in events.unique()}
    return pl.col("event").replace_strict(hours, default=0, return_dtype=pl.Int64)


def consensus_name(models: Collection[str]) -> str | None:
    """What the consensus is called beside these models, one of which may have taken its name."""
    return next((name for name in CONSENSUS_NAMES if name not in models), None)


def history_name(models: Collection[str]) -> str | None:
    """The same for the forecast from flare history."""
    return next((name for name in HISTORY_NAMES if name not in models), None)


def is_derived(model: str, models: Collection[str]) -> bool:
    """Whether it is one of the monitor's own, beside these stored `models`.

    >>> is_derived("flare-history", ["swpc"]), is_derived("consensus", ["consensus"])
    (True, False)
    """
    return model in DERIVED_NAMES and model not in models
