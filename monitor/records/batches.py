"""What the readers produce and the store keeps. Every time is naive and in UTC."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Self

import polars as pl
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from monitor.records.days import as_utc
from monitor.records.events import NO_REGION, Event, region_number
from monitor.records.limits import MAX_MODEL_LENGTH

Time = Annotated[datetime, AfterValidator(as_utc)]
Region = Annotated[int, Field(ge=0), AfterValidator(region_number)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Forecast(Record):
    """One probability for one window, which lasts as long as `event` says."""

    model: str = Field(min_length=1, max_length=MAX_MODEL_LENGTH)
    event: Annotated[str, AfterValidator(lambda text: str(Event.parse(text)))]
    region: Region = NO_REGION
    valid_from: Time
    issued_at: Time
    lead: int | None = Field(default=None, ge=1)  # only where the source states it
    probability: Probability  # the point value, or else the distribution's mean
    distribution: str | None = None  # as `uniform(0.2, 0.5)`
    spread: float | None = Field(default=None, ge=0)  # standard deviation or stated uncertainty
    hedge: float | None = None  # the point value less the distribution's mean
    hindsight: bool = False  # seen only after its source may have rewritten it


class Flare(Record):
    start: Time
    peak: Time | None = None
    end: Time | None = None
    flux: int = Field(gt=0)
    region: Region = NO_REGION


class Coverage(Record):
    """A half-open period in which a source lists every flare from `floor` up."""

    start: Time
    end: Time
    floor: int
    names_regions: bool
    complete: bool = True  # False where a flare may be missing or has no class
    gives_times: bool = True  # False where each flare has only its day, and stands at 00:00

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end <= self.start:
            raise ValueError(f"a period must end after it starts; got {self.start} to {self.end}")
        return self


class DailyCount(Record):
    """Flares of each class that began on a day; None where the source does not know."""

    day: date
    c: int | None = Field(ge=0)
    m: int | None = Field(ge=0)
    x: int | None = Field(ge=0)
    as_of: Time  # of two counts for a day, the later one is used


_TIME = pl.Datetime("us")
VALUE_COLUMNS: dict[str, pl.DataType] = {
    "probability": pl.Float64(),
    "distribution": pl.String(),
    "spread": pl.Float64(),
    "hedge": pl.Float64(),
}
FORECASTS = pl.Schema(
    {"model": pl.String(), "event": pl.String(), "region": pl.Int64(), "valid_from": _TIME}
    | {"issued_at": _TIME, "lead": pl.Int64(), **VALUE_COLUMNS, "hindsight": pl.Boolean()}
)
PAIRS = pl.Schema(
    {"model": pl.String(), "event": pl.String(), "lead": pl.Int64(), "region": pl.Int64()}
    | {"date": pl.Date(), "opens": pl.Int64()}  # the window opens so many minutes into the day
    | {**VALUE_COLUMNS, "outcome": pl.Int64()}
)
FLARES = pl.Schema(
    {"start": _TIME, "peak": _TIME, "end": _TIME, "flux": pl.Int64(), "region": pl.Int64()}
)
DAILY_COUNTS = pl.Schema(
    {"day": pl.Date(), "c": pl.Int64(), "m": pl.Int64(), "x": pl.Int64(), "as_of": _TIME}
)
FORECAST_KEY = ("model", "event", "region", "valid_from", "issued_at")
PAIR_KEY = ("model", "event", "lead", "region", "date", "opens")


def to_frame(records: Iterable[Record], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([vars(record) for record in records], schema=schema)


@dataclass(frozen=True)
class Listing:
    """Every flare that a source knows of in a period. It replaces older listings of that time."""

    coverage: Coverage
    flares: pl.DataFrame  # FLARES, each starting inside the coverage
    as_of: datetime | None = None  # from the content; None is newer than anything stored


class Trust(StrEnum):
    """How far a forecast's own issue time is believed when judging whether it was timely."""

    OPERATOR = "operator"  # always: an operator's import may correct what is scored
    PROVIDER = "provider"  # only the first time that this issue is seen
    FIRST_SIGHT = "first_sight"  # only the first time that this day is seen at this lead
    ARRIVAL = "arrival"  # never: the time of arrival counts


# The sources of users' own records, as against the public feeds.
TABLE_SOURCE = "table"
ISES_SOURCE = "ises_xml"
USERS_SOURCES = (TABLE_SOURCE, ISES_SOURCE)


@dataclass(frozen=True)
class Batch:
    """What one file or response holds."""

    source: str
    forecasts: pl.DataFrame = field(default_factory=FORECASTS.to_frame)
    pairs: pl.DataFrame = field(default_factory=PAIRS.to_frame)
    listings: tuple[Listing, ...] = ()
    daily_counts: pl.DataFrame = field(default_factory=DAILY_COUNTS.to_frame)
    # How many rows were left out, by reason.
    skipped: Mapping[str, int] = field(default_factory=dict)
    trust: Trust = Trust.OPERATOR
    derived: frozenset[str] = frozenset()  # the models that an export marks as the monitor's own


@dataclass(frozen=True)
class Observations:
    flares: pl.DataFrame
    coverage: pl.DataFrame
    daily_counts: pl.DataFrame

    @property
    def listing_sources(self) -> set[str]:
        return set(self.coverage["source"].unique())

    @property
    def counting_sources(self) -> set[str]:
        return set(self.daily_counts["source"].unique())
