"""The settings that decide pairs and verdicts. The database records those that it was built by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from monitor.records.batches import Record, Time
from monitor.records.events import Event
from monitor.records.limits import LAST_YEAR
from monitor.records.series import Selection, SeriesKey
from monitor.settings.grace import shipped_grace_hours
from monitor.verification.alerts.tuning import Policy, Sensitivity

STANDARD_WINDOWS = (30, 90, 365)
FLARE_SOURCES = (
    "swpc_edited_events",
    "swpc_event_reports",
    "swpc_dsd",
    "table",
    "donki",
    "goes_flares",
)


def _known_source(name: str) -> str:
    if name not in FLARE_SOURCES:
        raise ValueError(f"a source of flares is one of {', '.join(FLARE_SOURCES)}")
    return name


FlareSource = Annotated[str, AfterValidator(_known_source)]
Grace = Annotated[float, Field(ge=0, lt=24)]
Tolerance = Annotated[float, Field(ge=1, le=10)]


def _written_as_date(moment: object) -> object:
    if isinstance(moment, str) and len(moment) <= len("2024-03-01"):
        return date.fromisoformat(moment)
    if isinstance(moment, int | float):  # which would be read as seconds since 1970
        raise ValueError("a date is written as 2024-03-01")
    return moment


def _through_the_day(end: object) -> object:
    end = _written_as_date(end)
    return min(end, date(LAST_YEAR, 12, 31)) + timedelta(days=1) if type(end) is date else end


class Exclusion(Record):
    """A period that is not scored, such as a GOES outage. A date means that whole day."""

    start: Annotated[Time, BeforeValidator(_written_as_date)]
    end: Annotated[Time, BeforeValidator(_through_the_day)]

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end <= self.start:
            raise ValueError("a period must end after it starts")
        return self


class RetiredSeries(Record):
    """Picks some of a model's series. A field that is left out matches any series."""

    event: Annotated[str, AfterValidator(lambda text: str(Event.parse(text)))] | None = None
    lead: int | None = Field(default=None, ge=1)
    scope: Literal["disk", "region"] | None = None

    @property
    def selection(self) -> Selection:
        return Selection(None, self.event, self.lead, self.scope)


class ModelScoring(Record):
    grace_hours: Grace | None = None
    tolerance: Tolerance | None = None
    sensitivity: Sensitivity | None = None
    since: date | None = None
    cumulative: bool = False
    full_disk: bool = False
    consensus: bool = True
    retired: bool = False
    retired_series: tuple[RetiredSeries, ...] = ()


@dataclass(frozen=True)
class Rules:
    """Everything in the settings that one model's pairs, histograms and verdicts depend on."""

    windows: tuple[int, ...]
    grace: timedelta
    usual_grace: timedelta  # which sets the consensus's deadline
    policy: Policy
    mended: tuple[date, ...]  # the days from which the evidence starts afresh, oldest first
    cumulative: bool
    full_disk: bool
    flare_time: Literal["start", "peak"]
    flare_sources: tuple[str, ...]
    exclusions: tuple[tuple[datetime, datetime], ...]
    consensus: bool  # the model is one of its members
    retired: bool
    retired_series: tuple[RetiredSeries, ...]

    def is_retired(self, key: SeriesKey) -> bool:
        return self.retired or any(each.selection(key) for each in self.retired_series)


RulesOf = Callable[[str], Rules]  # by the name of the model


class Scoring(Record):
    windows: tuple[Annotated[int, Field(ge=1, le=36_525)], ...] = Field(default=(), max_length=12)
    grace_hours: Grace = 1
    tolerance: Tolerance = Policy().tolerance
    sensitivity: Sensitivity = Policy().sensitivity
    flare_time: Literal["start", "peak"] = "start"
    flare_sources: tuple[FlareSource, ...] = FLARE_SOURCES
    exclude: tuple[Exclusion, ...] = ()
    models: Mapping[str, ModelScoring] = {}

    def rules(self, model: str) -> Rules:
        own = self.models.get(model, ModelScoring())
        grace = own.grace_hours
        if grace is None:
            grace = max(shipped_grace_hours(model) or 0, self.grace_hours)
        return Rules(
            windows=tuple(sorted({*STANDARD_WINDOWS, *self.windows})),
            grace=timedelta(hours=grace),
            usual_grace=timedelta(hours=self.grace_hours),
            policy=Policy(own.tolerance or self.tolerance, own.sensitivity or self.sensitivity),
            mended=(own.since,) if own.since else (),
            full_disk=own.full_disk,
            cumulative=own.cumulative,
            flare_time=self.flare_time,
            flare_sources=self.flare_sources,
            exclusions=tuple((period.start, period.end) for period in self.exclude),
            consensus=own.consensus,
            retired=own.retired,
            retired_series=own.retired_series,
        )
