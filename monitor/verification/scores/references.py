"""The forecasts that a model must beat to have skill: flare history, climatology, persistence."""

import math
from collections.abc import Mapping

import numpy as np
import polars as pl

from monitor.records.events import Event
from monitor.records.series import HISTORY_NAMES, SeriesKey
from monitor.verification.scores.counts import DAYS_APART, TICKS
from monitor.verification.scores.kernel import ratio

FLARE_HISTORY = HISTORY_NAMES[0]
# Each reference, and the column that holds its forecasts in ticks.
REFERENCES = {
    "climatology": "climatology",
    "persistence": "persistence",
    FLARE_HISTORY: "flare_history",
}
CLIMATOLOGY_DAYS = 120
_LEAST_PAIRS = 30


def known_lag(key: SeriesKey) -> int:
    """Days back to the newest window that had surely closed when a forecast was issued.

    A day-1 forecast is issued during the day before, so the last whole day known is two days back.
    """
    return key.lead + math.ceil(Event.parse(key.event).hours / 24)


def with_references(pairs: pl.DataFrame, lag: int) -> pl.DataFrame:
    """Add `climatology` and `persistence`, in ticks, to one series' pairs in order of date.

    Climatology is the base rate of the 120 days that end `lag` days back, given 30 pairs in them.
    Persistence repeats the last outcome of that day, or the climatology if it was not scored.
    """
    alone = pairs.with_columns(series_id=pl.lit(0, pl.Int64))
    return pairs.with_columns(references(alone, alone, {0: lag}))


def references(known: pl.DataFrame, pairs: pl.DataFrame, lags: Mapping[int, int]) -> pl.DataFrame:
    """Those two columns for the pairs of many series, from the outcomes that are `known`.

    Both frames are in order of `series_id` and date.
    """
    day = pl.col("series_id") * DAYS_APART + pl.col("date").cast(pl.Int64)
    lag = pl.col("series_id").replace_strict(lags, return_dtype=pl.Int64)
    wanted, known = (
        pairs.select("region", day=day - lag),
        known.select("region", "outcome", day=day),
    )
    days, last_known = known["day"].to_numpy(), wanted["day"].to_numpy()
    events = np.append(0, known["outcome"].to_numpy().cumsum())
    first = np.searchsorted(days, last_known - CLIMATOLOGY_DAYS, side="right")
    after = np.searchsorted(days, last_known, side="right")
    rate = ratio(events[after] - events[first], after - first)
    ticks = np.where(after - first >= _LEAST_PAIRS, np.rint(rate * TICKS), np.nan)

    repeated = known.filter(pl.col("day").is_in(wanted["day"].implode()))
    repeated = repeated.unique(["day", "region"], keep="last")
    climatology = pl.lit(pl.Series(ticks, nan_to_null=True).cast(pl.Int64))
    persistence = pl.coalesce(pl.col("outcome") * TICKS, climatology)
    return wanted.join(repeated, on=["day", "region"], how="left", maintain_order="left").select(
        climatology=climatology, persistence=pl.when(climatology.is_not_null()).then(persistence)
    )
