"""Today's forecasts as `today --format json` and /api/today give them."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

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


def current_forecasts(today: Today) -> list[CurrentForecast]:
    return [_row(line) for line in sorted(today.lines, key=_order)]


def _order(line: Line) -> tuple[object, ...]:
    forecast = line.forecast
    issued = forecast.issued_at or forecast.valid_from
    return line.key, forecast.region, forecast.valid_from, issued, forecast.late


def _row(line: Line) -> CurrentForecast:
    forecast = line.forecast
    return CurrentForecast.model_validate(
        line.key._asdict()
        | forecast._asdict()
        | {
            "region": forecast.region or None,
            "corrected": line.corrected,
            "trusted": line.status.trusted,
            "standing": line.status.standing,
            "members": [member._asdict() for member in forecast.members],
        }
    )
