"""POST /api/forecasts: a model sends its own forecasts."""

import asyncio
import time
from datetime import UTC, datetime
from email.message import Message

import structlog
from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import ClientDisconnect

from monitor.engine.summary import Summary
from monitor.records.batches import Batch, Probability
from monitor.records.errors import InputError
from monitor.records.limits import MAX_MODEL_LENGTH, MAX_REQUEST_BYTES, MIB
from monitor.service.runtime import Service
from monitor.sources.ccmc import ises_xml
from monitor.sources.tables import TextForm, read_table
from monitor.store.database import StoreError
from monitor.web.token import TOKEN_REFUSALS, token_required

WAIT_SECONDS = 10.0  # the longest that a push waits for other pushes and other writers

_log = structlog.get_logger()


class Receipt(BaseModel):
    """What became of the forecasts. They are stored by the time that this is sent."""

    new: int = Field(description="Not seen before, or changed too late to be scored.")
    unchanged: int = Field(description="Already stored; sending them again did nothing.")
    corrected: int = Field(description="Changed in time: the new value is the one scored.")
    late: int = Field(description="Those of the new that came too late: kept, and not scored.")
    skipped: dict[str, int] = Field(description="Rows that are no forecast, by the reason.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause, with the line or item. Nothing was stored.")


class SentForecast(BaseModel):
    """One probability for one window."""

    # It describes the body. The reader of tables checks it, so JSON and CSV follow the same rules.
    model_config = ConfigDict(title="Forecast")

    model: str = Field(max_length=MAX_MODEL_LENGTH, description="Your model's name.")
    event: str = Field(
        description="`M1+` is M1.0 or above, `M` is M1.0 to M9.9 alone, and `M1+/48h` lasts 48 h."
    )
    issued_at: datetime = Field(description="In UTC, unless it has a zone.")
    valid_from: datetime = Field(description="When the window opens.")
    valid_to: datetime | None = Field(None, description="When it closes; by default 24 h later.")
    probability: Probability | str = Field(
        description="From 0 to 1, a percentage such as `35%`, or a distribution: `beta(2, 8)`."
    )
    distribution: str | None = Field(None, description="Beside a point value: `uniform(0.2, 0.5)`.")
    lead: int | None = Field(None, ge=1, description="In days; by default it is worked out.")
    region: int | None = Field(None, description="NOAA's number; leave it out for the full disk.")


_FORECAST = SentForecast.model_json_schema()
_EXAMPLE = SentForecast(
    model="ours",
    event="M1+",
    issued_at=datetime(2026, 6, 2, 22, tzinfo=UTC),
    valid_from=datetime(2026, 6, 3, tzinfo=UTC),
    probability=0.35,
).model_dump(mode="json", exclude_none=True)
_BODIES = {
    "application/json": {
        "schema": {"oneOf": [_FORECAST, {"type": "array", "items": _FORECAST}]},
        "example": _EXAMPLE,
    },
    "text/csv": {
        "schema": {"type": "string", "description": "The same names as a header, then the rows."},
        "example": f"{','.join(_EXAMPLE)}\n{','.join(map(str, _EXAMPLE.values()))}\n",
    },
    "application/xml": {
        "schema": {"type": "string", "description": "ISES XML, as the CCMC Flare Scoreboard takes."}
    },
}
_FORMS: dict[str, TextForm] = {"csv": "csv", "json": "json", "x-ndjson": "json", "jsonl": "json"}
_REFUSALS = {
    **TOKEN_REFUSALS,
    413: f"the body is larger than the limit of {MAX_REQUEST_BYTES // MIB} MiB",
    415: "the body is a form; send the table itself, as text/csv, application/json or XML",
    422: "the body is not a valid set of forecasts",
    503: "the database is away or busy, and nothing was acknowledged; send the same again",
}


def push_router(service: Service) -> APIRouter:
    router, turn = APIRouter(), asyncio.Lock()

    async def store(body: bytes, content_type: str) -> Summary:
        """One push at a time has a thread and a connection; the database has one writer anyway."""
        arrived_at, deadline = service.clock(), time.monotonic() + WAIT_SECONDS
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await turn.acquire()
        except TimeoutError:
            raise StoreError("earlier pushes are still being stored") from None
        try:
            batch = await run_in_threadpool(_forecasts, body, content_type)
            left = deadline - time.monotonic()
            return await run_in_threadpool(service.receive, batch, arrived_at, left)
        finally:
            turn.release()

    @router.post(
        "/api/forecasts",
        dependencies=[Depends(token_required(service.settings))],
        responses={code: {"model": Refusal, "description": why} for code, why in _REFUSALS.items()},
        openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
    )
    async def send_forecasts(request: Request) -> Receipt:
        """Store forecasts, all or none. Sending the same again changes nothing.

        A forecast is scored only if it **arrives** no later than the grace period (by default an
        hour) after its window opens, whatever its `issued_at` says. Until then it can be corrected
        by sending the same model, event, region, window and issue time with another probability.
        """
        body = await _body(request)
        try:
            summary = await store(body, request.headers.get("Content-Type", ""))
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        except StoreError as error:
            _log.error("a push was not stored", cause=str(error))
            raise HTTPException(503, _REFUSALS[503], {"Retry-After": "30"}) from None
        counts = {fate: summary.forecasts[fate] for fate in Receipt.model_fields}
        return Receipt.model_validate(counts | {"skipped": summary.skipped})

    return router


async def _body(request: Request) -> bytes:
    body, stated = bytearray(), int(request.headers.get("Content-Length", 0))
    try:
        if stated <= MAX_REQUEST_BYTES:
            async for block in request.stream():
                body += block
                if len(body) > MAX_REQUEST_BYTES:
                    break
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    if max(stated, len(body)) > MAX_REQUEST_BYTES:
        raise HTTPException(413, _REFUSALS[413])
    return bytes(body)


def _forecasts(body: bytes, content_type: str) -> Batch:
    """A type that names no format, such as curl's default, is read as a file would be."""
    stated = Message()
    stated["Content-Type"] = content_type
    if stated.get_content_maintype() == "multipart":
        raise HTTPException(415, _REFUSALS[415])
    if charset := stated.get_content_charset():
        try:
            body = body.decode(charset).encode()
        except (LookupError, ValueError):
            raise InputError(f"the body is not in the charset {charset[:40]!r}") from None
    subtype = stated.get_content_subtype().rpartition("+")[2]
    form = _FORMS.get(subtype)
    if subtype == "xml" or (not form and ises_xml.recognises(body)):
        return ises_xml.read(body)
    batch = read_table(body, f"the body, sent as {form.upper()}" if form else "the body", form=form)
    if batch.listings or len(batch.pairs):
        raise InputError(
            "only forecasts can be sent, with model, event, issued_at, valid_from and probability; "
            "pairs and flares are taken by `flare-monitor import`"
        )
    return batch
