"""Sorts windows into their series, as the rows that are kept for each."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import NamedTuple, Self

import polars as pl

from monitor.pairing.pairs import SCORED
from monitor.records.batches import VALUE_COLUMNS
from monitor.records.series import SCOPE, SeriesKey
from monitor.verification.scores.counts import to_ticks

PAIR_ORDER = ("series_id", "date", "opens", "region")
PAIR_COLUMNS = (*PAIR_ORDER, *VALUE_COLUMNS, "issued_at", "outcome", "tick", "flare_history")

_UNSCORED_VALUES = ("opens", "region", "probability", "issued_at", "reason")
_KEYS = pl.Schema(
    {"model": pl.String(), "event": pl.String(), "lead": pl.Int64(), "scope": pl.String()}
    | {"series_id": pl.Int64()}
)


class Unscored(NamedTuple):
    """A series' forecasts that one reason has left out."""

    forecasts: int
    last_day: date
    first_issued: datetime | None  # pairs that were given whole have no issue time
    last_issued: datetime | None


def series_of(windows: pl.DataFrame) -> list[SeriesKey]:
    keys = windows.select("model", "event", "lead", SCOPE).unique()
    return sorted(SeriesKey(*key) for key in keys.rows())


class SeriesRows(NamedTuple):
    """The windows of any number of series, in order of series and date."""

    pairs: pl.DataFrame  # PAIR_COLUMNS
    unscored: pl.DataFrame  # a row for each window that is not scored, with its `reason`

    @classmethod
    def of(cls, windows: pl.DataFrame, ids: Mapping[SeriesKey, int]) -> Self:
        """The WINDOWS of the series in `ids`, which may come `with_flare_history`."""
        if "flare_history" not in windows:
            windows = windows.with_columns(flare_history=pl.lit(None, pl.Int64))
        keys = pl.DataFrame([(*key, each) for key, each in ids.items()], _KEYS, orient="row")
        rows = windows.with_columns(scope=SCOPE).join(keys, on=SeriesKey._fields)
        pairs = rows.filter(SCORED).sort(PAIR_ORDER)
        pairs = pairs.with_columns(tick=to_ticks(pairs["probability"].to_numpy()))
        unscored = rows.filter(~SCORED).sort("series_id", "date", *_UNSCORED_VALUES)
        number = pl.int_range(pl.len()).over("series_id", "date").alias("number")
        return cls(
            pairs.select(PAIR_COLUMNS),
            unscored.select("series_id", "date", number, *_UNSCORED_VALUES),
        )
