"""As much of a series' record as its page draws, which is soon read however large."""

from dataclasses import dataclass
from typing import Self

import polars as pl
from sqlalchemy import Connection

from monitor.records.days import ALL_TIME
from monitor.status.history import History
from monitor.status.series import SeriesView
from monitor.store import series as stored
from monitor.store import tables
from monitor.store.drawing import read_scored
from monitor.store.timeline import timeline_table

MANY_PAIRS = 15_000  # more than forty years of daily forecasts


@dataclass(frozen=True)
class Outline:
    history: History  # without times of day, regions, or the forecasts that were not scored
    milestones: pl.DataFrame | None  # of a record that is too large to judge again day by day

    @classmethod
    def read(cls, connection: Connection, view: SeriesView) -> Self | None:
        if (series_id := stored.series_ids(connection).get(view.key)) is None:
            return None
        ever = {series_id: ALL_TIME}
        pairs = read_scored(connection, series_id)
        history = History(
            view.key,
            view.rules,
            pairs.with_columns(opens=0, issued_at=pl.lit(None, pl.Datetime("us"))),
            stored.read_days(connection, tables.unscored, {}).drop("series_id"),
            stored.read_days(connection, tables.shifts, ever).drop("series_id"),
            view.notes,
            view.derived,
        )
        many = len(pairs) > MANY_PAIRS
        return cls(history, stored.read_days(connection, timeline_table, ever) if many else None)

    @property
    def timeline(self) -> pl.DataFrame:
        return self.history.timeline if self.milestones is None else self.milestones
