"""Today as `today --format json`, /api/today and /api/outlook give it."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from monitor.pairing.flare_history import CLASSES
from monitor.status.flares import ListedFlare
from monitor.status.series import Status
from monitor.status.standing import Standing
from monitor.today.outlooks import Line, Today

Utc = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=UTC))]


class ConsensusMember(BaseModel):
    model: str
    probability: float
    weight: float


class CurrentForecast(BaseModel):
    model: str
    event: str
    lead: int
    scope: Literal["disk", "region"]
    region: int | None
    valid_from: Utc
    valid_to: Utc
    issued_at: Utc | None
    late: bool = Field(description="It missed its deadline, so it is never scored.")
    probability: float
    corrected: float | None = Field(description="Where a correction is proven out of sample.")
    trusted: bool
    standing: Standing
    members: list[ConsensusMember] = Field(description="Of the consensus, heaviest first.")


class OutlookMember(ConsensusMember):
    event: str
    lead: int
    valid_from: Utc
    issued_at: Utc | None
    standing: Standing | None
    barred: str | None = Field(description="Why it may have no weight, whatever its record.")


class Flare(BaseModel):
    size: str
    time: Utc
    region: int | None


class WhatFollowed(BaseModel):
    flared: dict[str, bool | None] = Field(description="Null where no list covers those hours.")
    flares: list[Flare]


class Next24Hours(BaseModel):
    at: Utc = Field(description="When the 24 hours begin.")
    next_24h: dict[str, float | None] = Field(description="Null where there is no consensus.")
    at_midnight: dict[str, float | None] = Field(description="The same, as it stood at 00:00.")
    members: dict[str, list[OutlookMember]] = Field(description="Heaviest first.")
    flares_today: list[Flare] = Field(description="Largest first.")
    followed: WhatFollowed | None = Field(description="For a past moment. It was not known then.")


def current_forecasts(today: Today) -> list[CurrentForecast]:
    return [_row(line, line.status) for line in sorted(today.lines, key=_order) if line.status]


def next_24_hours(today: Today) -> Next24Hours:
    board = today.next_24h
    outlooks = [each for each in board.outlooks if each.blend] if board else []
    unknown = dict.fromkeys(CLASSES)
    followed = None
    if today.past:
        came = today.followed
        followed = WhatFollowed(flared=came.flared, flares=list(map(_flare, came.flares)))
    return Next24Hours(
        at=board.opens if board else today.now,
        next_24h=unknown | {e.event: e.blend.probability for e in outlooks if e.blend},
        at_midnight=unknown | {each.event: each.at_midnight for each in outlooks},
        members={event: [] for event in CLASSES}
        | {e.event: [_member(line) for line in e.lines if line.member] for e in outlooks},
        flares_today=list(map(_flare, today.issued.flares.on(today.now.date()))),
        followed=followed,
    )


def _order(line: Line) -> tuple[object, ...]:
    forecast = line.forecast
    issued = forecast.issued_at or forecast.valid_from
    return line.key, forecast.region, forecast.valid_from, issued, forecast.late


def _row(line: Line, status: Status) -> CurrentForecast:
    forecast = line.forecast
    return CurrentForecast.model_validate(
        line.key._asdict()
        | forecast._asdict()
        | {
            "region": forecast.region or None,
            "corrected": line.corrected,
            "trusted": status.trusted,
            "standing": status.standing,
            "members": [member._asdict() for member in forecast.members],
        }
    )


def _member(line: Line) -> OutlookMember:
    standing, barred = line.status and line.status.standing, line.member and line.member.bar
    more = {"weight": line.weight, "standing": standing, "barred": barred}
    return OutlookMember.model_validate(line.key._asdict() | line.forecast._asdict() | more)


def _flare(flare: ListedFlare) -> Flare:
    return Flare(size=flare.size, time=flare.time, region=flare.region or None)
