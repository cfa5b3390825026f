"""Derives the scored pairs and timelines of many series, each from any day of its record on."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import polars as pl

from monitor.records.chunks import in_chunks, keys_by_value
from monitor.records.days import ALL_TIME
from monitor.records.series import SeriesKey
from monitor.verification.alerts.daily import Daily
from monitor.verification.alerts.policy import Policy
from monitor.verification.alerts.stretches import Resumption
from monitor.verification.alerts.timeline import as_timeline, verdict_columns
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.references import known_lag, references

EARLIER_COLUMNS = ("series_id", "date", "opens", "region", "tick", "outcome")

_PAIRS_AT_ONCE = 16_000  # few enough for the arrays to stay in the processor's cache


class Replay(NamedTuple):
    """Where to resume one series' timeline."""

    key: SeriesKey
    policy: Policy
    mended: tuple[date, ...]  # the record from each of these days on is judged as a new one
    start: date = ALL_TIME.first
    previous: Verdict | None = None  # of the last scored day before `start`

    def resumption(self, series_id: int, daily: Daily) -> Resumption:
        return Resumption(series_id, daily, self.mended, self.start, self.previous)


def replay(
    pairs: pl.DataFrame, replays: Mapping[int, Replay], earlier: pl.DataFrame | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The pairs with their reference forecasts, and the milestones of the series' timelines.

    `pairs` hold each series' days from some day on, in order of `series_id` and date. `earlier`
    holds EARLIER_COLUMNS of the days before. A series' `start` may lie among those, and they
    reach as far back as its verdict on that day needs.
    """
    known = pairs.select(EARLIER_COLUMNS)
    if earlier is not None:
        known = earlier.merge_sorted(known, "series_id", maintain_order=True)
    lags = {series_id: known_lag(each.key) for series_id, each in replays.items()}
    return pairs.hstack(references(known, pairs, lags)), milestones(known, replays)


def milestones(pairs: pl.DataFrame, replays: Mapping[int, Replay]) -> pl.DataFrame:
    """The verdicts to store, from each series' `start` on. Both frames are in order of series."""
    dailies = Daily.of_each(pairs, replays)
    parts = []
    for policy, ids in keys_by_value({each: own.policy for each, own in replays.items()}).items():
        for chunk in in_chunks({each: len(dailies[each].dates) for each in ids}, _PAIRS_AT_ONCE):
            series = [replays[each].resumption(each, dailies[each]) for each in chunk]
            parts.append(verdict_columns(series, policy, only_milestones=True))
    return as_timeline(parts).sort("series_id", maintain_order=True)
