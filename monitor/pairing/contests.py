"""Compares the full-disk series of one event and lead with each other, day by day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.pairing.flare_history import FlareHistory
from monitor.pairing.pairs import EXCLUDED, PENDING
from monitor.records.events import Event
from monitor.records.series import DERIVED_NAMES, SeriesKey
from monitor.settings.scoring import RulesOf
from monitor.verification.advice import consensus
from monitor.verification.alerts import peers
from monitor.verification.alerts.days import day_number
from monitor.verification.scores.counts import Bools, Ints, to_ticks

LOOK_BACK = max(peers.LOOK_BACK, consensus.LOOK_BACK)  # in calendar days
NONE = -1  # in a grid: no forecast, or no outcome
WAITING = (PENDING, EXCLUDED)  # why a timely forecast may have no outcome
FORECAST_COLUMNS = ("series_id", "date", "opens", "tick", "outcome")
SHIFTS = pl.Schema(
    {"series_id": pl.Int64(), "date": pl.Date(), "since": pl.Date(), "factor": pl.Float64()}
)

_BLOCK_DAYS, _BLOCK_CELLS = 3_000, 1_000_000  # the most worked on at a time, which bounds memory


class Contest(NamedTuple):
    """What models compete on. `M` competes with `M1+`, since their outcomes hardly differ."""

    event: str
    lead: int

    @classmethod
    def of(cls, key: SeriesKey) -> "Contest":
        return cls(_or_above(key.event), key.lead)


@lru_cache
def _or_above(event: str) -> str:
    return str(replace(Event.parse(event), class_only=False))


def competes(key: SeriesKey) -> bool:
    return key.scope == "disk" and key.model not in DERIVED_NAMES


def contests(
    ids: Mapping[SeriesKey, int], history: FlareHistory
) -> dict[Contest, dict[int, SeriesKey]]:
    """The series of each contest that has flare history or enough models, by their ids."""
    found: dict[Contest, dict[int, SeriesKey]] = defaultdict(dict)
    for key in sorted(filter(competes, ids)):
        found[Contest.of(key)][ids[key]] = key
    return {
        contest: keys
        for contest, keys in found.items()
        if history or len({key.model for key in keys.values()}) >= peers.MIN_MODELS
    }


def issued_forecasts(pairs: pl.DataFrame, unscored: pl.DataFrame) -> pl.DataFrame:
    """FORECAST_COLUMNS of every timely forecast, whether or not it has an outcome yet."""
    waiting = unscored.filter(pl.col("reason").is_in(WAITING))
    waiting = waiting.with_columns(
        tick=to_ticks(waiting["probability"].to_numpy()), outcome=pl.lit(NONE, pl.Int64)
    )
    return pl.concat([pairs.select(FORECAST_COLUMNS), waiting.select(FORECAST_COLUMNS)])


@dataclass(frozen=True)
class Grid:
    """A row for each series and a column for each day, which holds the day's first window."""

    ids: Ints
    keys: list[SeriesKey]
    first_day: int  # of column 0, in days since 1970
    begin: int  # the first column wanted; those before it are only looked back on
    ticks: Ints
    outcomes: Ints
    mended: Bools
    history: Ints  # flare history's tick for each forecast's own event and window

    @property
    def models(self) -> Ints:
        """A number for each row's model."""
        return np.unique([key.model for key in self.keys], return_inverse=True)[1]

    def dates(self, columns: Ints) -> pl.Series:
        """The dates of columns that are counted from `begin`."""
        return pl.Series(columns + self.first_day + self.begin).cast(pl.Date)

    def shifts(self) -> peers.Shifts:
        return peers.find_shifts(
            self.ticks, self.models, self.first_day, self.begin, self.mended, self.history
        )


def grids(
    forecasts: pl.DataFrame,
    keys: Mapping[int, SeriesKey],
    rules_of: RulesOf,
    start: date,
    history: FlareHistory,
) -> Iterator[Grid]:
    """One contest from `start` on, a block of days at a time. `forecasts` may hold others' too."""
    own = forecasts.filter(pl.col("series_id").is_in(list(keys)))
    if own["opens"].max():
        own = own.sort("opens").unique(["series_id", "date"], keep="first")
    ids, days, *values = (own[name].cast(pl.Int64).to_numpy() for name in FORECAST_COLUMNS)
    first, block = day_number(start), min(_BLOCK_DAYS, _BLOCK_CELLS // len(keys))
    while (days >= first).any():
        first = int(days[days >= first].min())
        rows = np.flatnonzero((days >= first - LOOK_BACK) & (days < first + block))
        present, row = np.unique(ids[rows], return_inverse=True)
        first_day = int(days[rows].min())
        cells = np.full((len(values), len(present), days[rows].max() - first_day + 1), NONE)
        cells[:, row, days[rows] - first_day] = [each[rows] for each in values]
        opens, ticks, outcomes = cells
        named = [keys[each] for each in present.tolist()]
        mended = np.zeros(ticks.shape, dtype=np.bool_)
        for marks, key in zip(mended, named, strict=True):
            columns = [day_number(day) - first_day for day in rules_of(key.model).mended]
            marks[[column for column in columns if 0 <= column < len(marks)]] = True
        foretold = _foretold(history, named, first_day, opens)
        yield Grid(present, named, first_day, first - first_day, ticks, outcomes, mended, foretold)
        first += block


def _foretold(history: FlareHistory, keys: list[SeriesKey], first_day: int, opens: Ints) -> Ints:
    ticks = np.full(opens.shape, NONE)
    for event in {key.event for key in keys} if history else ():
        cells = (opens != NONE) & np.array([[key.event == event] for key in keys])
        minutes = (cells.nonzero()[1] + first_day) * 1440 + opens[cells]
        starts, each = np.unique(minutes.astype("datetime64[m]"), return_inverse=True)
        ticks[cells] = history.ticks(Event.parse(event), starts, keys[0].lead)[each]
    return ticks


def shifted_days(found: Iterable[tuple[Grid, peers.Shifts]]) -> pl.DataFrame:
    """SHIFTS: a row for each series and day on which it is away from its usual place."""
    frames = [SHIFTS.to_frame()]
    for grid, shifts in found:
        rows, columns = shifts.shifted.nonzero()
        since = shifts.since[rows, columns].astype(np.int64)
        values = (grid.ids[rows], grid.dates(columns), since, shifts.factor[rows, columns])
        frames.append(pl.DataFrame(dict(zip(SHIFTS, values, strict=True))).cast(SHIFTS))
    return pl.concat(frames).sort("series_id", "date")
