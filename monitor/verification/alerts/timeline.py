"""The verdict on each series, day by day. docs/alerts.md describes the method.

Every sum is of integers and reaches back MEMORY scored days at most, so a day's verdict is the
same to the last bit however the history was split.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.records.chunks import in_chunks, keys_by_value
from monitor.records.days import ALL_TIME
from monitor.records.series import SeriesKey
from monitor.verification.alerts import clustering
from monitor.verification.alerts.days import MEMORY, YEAR, Daily, Resumption, Stretches
from monitor.verification.alerts.drifting import examine
from monitor.verification.alerts.trust import trust_columns
from monitor.verification.alerts.tuning import TUNING, Policy
from monitor.verification.alerts.unreliable import follow
from monitor.verification.alerts.verdict import ALERTS, VERDICTS, Columns, Verdict
from monitor.verification.scores import kernel
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints, rolling_counts
from monitor.verification.scores.references import known_lag, references

_DRIFT = TUNING.drifting
_CITED = ("direction", "band_low", "band_high", "span_start", "span_pairs", "expected", "observed")

_LONGEST_STUCK_DAYS = 365
_STUCK_ABOVE, _STUCK_BELOW = (end * TICKS for end in TUNING.record.stuck_between)


def judge(
    pairs: pl.DataFrame,
    policy: Policy,
    start: date | None = None,
    previous: Verdict | None = None,
    mended: Sequence[date] = (),
) -> pl.DataFrame:
    """A row of VERDICTS for each scored day from `start` on, from the pairs up to that day.

    `pairs` are one series', in order of date, and reach MEMORY scored days before `start` if the
    series does. `previous` is the verdict of the last scored day before `start`.
    """
    series = Resumption(0, Daily.of(pairs), mended, start or ALL_TIME.first, previous)
    return as_timeline([verdict_columns([series], policy)]).drop("series_id")


def as_timeline(parts: Sequence[Columns]) -> pl.DataFrame:
    """`series_id` and VERDICTS. It is one frame, since one for each part would be slow."""
    schema = pl.Schema({"series_id": pl.Int64(), **VERDICTS})
    parts = [part for part in parts if part]
    if not parts:
        return schema.to_frame()
    columns = {name: np.concatenate([part[name] for part in parts]) for name in schema}
    verdicts = pl.DataFrame(columns, schema=schema, nan_to_null=True)
    return verdicts.with_columns(pl.when("unreliable").then(pl.col(*_CITED)))


def verdict_columns(
    series: Sequence[Resumption], policy: Policy, only_milestones: bool = False
) -> Columns:
    """What `judge` gives, for many series at once and as an array for each column.

    A milestone is a day on which an alert began or ended, or the last scored day of a month.
    """
    stretches = Stretches.of(series)
    if not stretches:
        return {}
    daily, judged = stretches.daily, stretches.judged
    inflation = clustering.inflation(daily, judged)
    alert_days = follow(stretches, policy, inflation)
    band, drift = examine(daily, judged, alert_days, inflation, policy.tolerance)
    moved = np.where(np.abs(drift.side) == 1, np.maximum(drift.z_score, 0), 0)
    drift_evidence = np.minimum(moved / _DRIFT.fires, alert_days.evidence / _DRIFT.fault_evidence)
    memory = stretches.dates(alert_days.first)
    needed_from = stretches.dates(np.maximum(judged + 1 - MEMORY, daily.origins[judged]))
    columns: Columns = {
        "series_id": np.array([one.series_id for one in stretches.each])[stretches.number],
        "date": stretches.dates(judged).astype("datetime64[D]"),
        "unreliable": alert_days.unreliable,
        "drifting": stretches.latch(drift_evidence >= 1, moved < _DRIFT.ends, "drifting"),
        "enough_data": alert_days.enough_data,
        "evidence": alert_days.evidence,
        "drift_evidence": drift_evidence,
        "inflation": inflation,
        "direction": np.where(band.expected > band.observed * TICKS, 1, -1),
        "band_low": band.low / TICKS,
        "band_high": band.high / TICKS,
        "span_start": memory.astype("datetime64[D]"),
        "span_pairs": band.pairs,
        "expected": band.expected / TICKS,
        "observed": band.observed,
        "span_base_rate": drift.base_rate,
        "span_gap": drift.gap,
        "best_threshold": drift.threshold,
        "best_threshold_low": drift.low,
        "best_threshold_high": drift.high,
        **trust_columns(stretches, alert_days, inflation),
        "memory": memory,
        "needed_from": needed_from.astype("datetime64[D]"),
        "stuck_days": _stuck_days(daily)[judged],
    }
    columns["turned"] = _turns(series, columns)
    if only_milestones:
        kept = columns["turned"] | _ends_a_month(columns["series_id"], columns["date"])
        columns, judged = {name: column[kept] for name, column in columns.items()}, judged[kept]
    return columns | _past_year(daily, judged)


def _turns(series: Sequence[Resumption], columns: Columns) -> Bools:
    """The days on which an alert began or ended, which a mending also makes it do."""
    ids, before = columns["series_id"], {each.series_id: each.previous for each in series}
    heads = np.flatnonzero(np.append(True, ids[1:] != ids[:-1]))
    now = np.array([columns[alert] for alert in ALERTS])
    was = np.roll(now, 1, axis=1)
    was[:, heads] = [[getattr(before[each], a, False) for each in ids[heads]] for a in ALERTS]
    return np.asarray((now != was).any(axis=0))


def _ends_a_month(ids: Ints, dates: NDArray[np.datetime64]) -> Bools:
    months = dates.astype("datetime64[M]")
    return np.append((ids[1:] != ids[:-1]) | (months[1:] != months[:-1]), True)


def _stuck_days(daily: Daily) -> Ints:
    """For each scored day, how many in a row the model has given one and the same value."""
    least = most = daily.ticks
    if len(daily.days) < len(daily.ticks):
        least, most = (end.reduceat(most, daily.edges[:-1]) for end in (np.minimum, np.maximum))
    steady = (least == most) & (most > _STUCK_ABOVE) & (most < _STUCK_BELOW)
    day, changes = np.arange(len(most)), np.diff(most * steady, prepend=0) != 0
    began = np.maximum(np.maximum.accumulate(day * changes), daily.origins)
    return np.asarray(np.minimum(day - began + 1, _LONGEST_STUCK_DAYS) * steady)


def _past_year(daily: Daily, days: Ints) -> dict[str, Floats]:
    blocks = []
    for counts in rolling_counts(daily.dates, daily.ticks, daily.outcomes, YEAR, daily.days[days]):
        peak = kernel.peak(counts)
        blocks.append((kernel.base_rate(counts), peak.threshold_low, peak.threshold_high, peak.gap))
    names = ("base_rate", "threshold_low", "threshold_high", "gap")
    return dict(zip(names, np.hstack(blocks), strict=True))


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
