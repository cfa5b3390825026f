"""What the readers produce and the store keeps. Every time is naive and in UTC."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, Self

import polars as pl
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from monitor.errors import InputError
from monitor.limits import MAX_MODEL_LENGTH

# Peak fluxes are integers in units of 1e-10 W/m², so that class boundaries compare exactly.
LETTER_FLUX = {"A": 100, "B": 1_000, "C": 10_000, "M": 100_000, "X": 1_000_000}
MAX_WINDOW_HOURS = 30 * 24
NO_REGION = 0

_CLASS = r"(?P<letter>[ABCMX]) *(?P<size>\d{1,3}(?:\.\d*)?)?"
_EVENT = re.compile(_CLASS + r" *(?P<plus>\+)?(?: */ *(?P<hours>\d{1,4}) *H)?", re.ASCII)
_FLARE = re.compile(_CLASS + r"\+?", re.ASCII)


def utc_now() -> datetime:
    return as_utc(datetime.now(UTC))


def as_utc(time: datetime) -> datetime:
    """A time with no zone is already UTC."""
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def class_flux(text: str) -> int:
    """The peak flux of a GOES class; a bare letter is the bottom of its class.

    >>> class_flux("M1.5"), class_flux("c"), class_flux("X28+")
    (150000, 10000, 28000000)
    """
    match = _FLARE.fullmatch(text.strip().upper())
    flux = int(LETTER_FLUX[match["letter"]] * Decimal(match["size"] or 1)) if match else 0
    if not flux:
        raise InputError(f"a flare class is a letter and a size, such as M1.5; got {text!r}")
    return flux


def class_name(flux: int) -> str:
    """The GOES class of a peak flux.

    >>> class_name(150000), class_name(10000)
    ('M1.5', 'C1')
    """
    letter = next((each for each in "XMCB" if flux >= LETTER_FLUX[each]), "A")
    return f"{letter}{flux / LETTER_FLUX[letter]:g}"


def region_number(number: int) -> int:
    """NOAA's region number without its ten-thousands: 14479 is 4479, and 0 is no region."""
    return (number - 1) % 10_000 + 1 if number else NO_REGION


@dataclass(frozen=True)
class Event:
    """What a probability is of: a flare from `floor` up, or of that letter alone, within `hours`.

    >>> [str(Event.parse(text)) for text in ("m+", "M1.0+", "M", "X", "C5+/48h")]
    ['M1+', 'M1+', 'M', 'X1+', 'C5+/48h']
    """

    floor: int
    class_only: bool = False
    hours: int = 24

    def __post_init__(self) -> None:
        if not 1 <= self.hours <= MAX_WINDOW_HOURS:
            raise InputError(f"a window lasts 1 to {MAX_WINDOW_HOURS} hours; got {self.hours}")

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _EVENT.fullmatch(text.strip().upper())
        if not match or (match["size"] and not match["plus"]):
            raise InputError(
                "an event is written M1+ (M1.0 or above), M (M1.0 to M9.9 alone) "
                f"or M1+/48h; got {text!r}"
            )
        floor = class_flux(match["letter"] + (match["size"] or ""))
        return cls(floor, not match["plus"] and match["letter"] != "X", int(match["hours"] or 24))

    @property
    def ceiling(self) -> int | None:
        """The least flux that is too large to count."""
        return self.floor * 10 if self.class_only else None

    def __str__(self) -> str:
        name = class_name(self.floor)
        name = name[0] if self.class_only else f"{name}+"
        return name if self.hours == 24 else f"{name}/{self.hours}h"


class SeriesKey(NamedTuple):
    """What is verified as one. Series are never pooled."""

    model: str
    event: str
    lead: int
    scope: Literal["disk", "region"]

    def __str__(self) -> str:
        regions = ", regions" if self.scope == "region" else ""
        return f"{self.model} {self.event} (day {self.lead}{regions})"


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
    as_of: Time  # of two counts of a day, the one with the later stamp stands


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
    | {"date": pl.Date(), **VALUE_COLUMNS, "outcome": pl.Int64()}
)
FLARES = pl.Schema(
    {"start": _TIME, "peak": _TIME, "end": _TIME, "flux": pl.Int64(), "region": pl.Int64()}
)
DAILY_COUNTS = pl.Schema(
    {"day": pl.Date(), "c": pl.Int64(), "m": pl.Int64(), "x": pl.Int64(), "as_of": _TIME}
)
FORECAST_KEY = ("model", "event", "region", "valid_from", "issued_at")
PAIR_KEY = ("model", "event", "lead", "region", "date")
SCOPE = pl.when(region=NO_REGION).then(pl.lit("disk")).otherwise(pl.lit("region"))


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
    PROVIDER = "provider"  # the first time that this issue is seen
    FIRST_SIGHT = "first_sight"  # the first time that this day is seen at this lead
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
    skipped: Mapping[str, int] = field(default_factory=dict)  # why rows were left out: how many
    trust: Trust = Trust.OPERATOR
