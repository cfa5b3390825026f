"""The pages' data as JSON."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import Response
from pydantic import BaseModel, Field

from monitor.records.days import ALL_TIME, Days
from monitor.records.series import Selection, SeriesKey
from monitor.service.runtime import Service
from monitor.status.fleet import Group, fleet_at
from monitor.status.json import series_json
from monitor.status.standing import Standing
from monitor.today.json import Utc
from monitor.web.lookup import only, selected, stored_history
from monitor.web.model_explanation import explain_model
from monitor.web.turns import streamed_array

Selected = Annotated[Selection, Depends(selected)]


class SeriesToday(BaseModel):
    model: str
    event: str
    lead: int
    scope: Literal["disk", "region"]
    trusted: bool
    standing: Standing
    state: Standing
    as_of: date | None
    caveat: str
    explanation: str
    model_trusted: bool = Field(description="Some series is trusted, and none has a fault.")
    model_standing: Group = Field(description="The worst that is known of any of its series.")
    model_explanation: str
    derived: bool = Field(description="The model is one of the monitor's own.")
    database_away: bool = Field(description="If so, these verdicts may be old.")
    confirmed_at: Utc | None = Field(description="When the database was last read.")


class Feed(BaseModel):
    name: str
    kind: Literal["forecasts", "flares"]
    stale: bool
    error: str | None
    last_attempt: Utc
    last_success: Utc | None
    newest_record: Utc | None
    failures: int
    duration_seconds: float


def api_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/fleet", dependencies=[Depends(only(*SeriesKey._fields))])
    def fleet(wanted: Selected) -> list[SeriesToday]:
        """Which series and models can be trusted today, worst first. `state` is the verdict on the
        data up to `as_of`; `standing` and `trusted` also weigh how old that verdict is. The keys
        that begin with `model_` are of the whole model, whichever series are picked."""
        state = service.state
        whole = fleet_at(state.snapshot, service.settings, service.clock())
        models = {model.name: (model, explain_model(model)) for model in whole.models}
        return [
            SeriesToday(
                **entry.view.key._asdict(),
                trusted=entry.trusted,
                standing=entry.standing,
                state=entry.view.state,
                as_of=entry.view.as_of,
                caveat=entry.caveat,
                explanation=entry.view.explanation,
                model_trusted=model.group == "trusted",
                model_standing=model.group,
                model_explanation=why,
                derived=model.derived,
                database_away=state.database_error is not None,
                confirmed_at=state.refreshed_at,
            )
            for entry in whole.entries
            if wanted(entry.view.key)
            for model, why in [models[entry.view.key.model]]
        ]

    @router.get("/series", dependencies=[Depends(only(*SeriesKey._fields, "curves"))])
    def series(request: Request, wanted: Selected, curves: bool = False) -> Response:
        """Every figure, as `status --format json` prints it: an object for each series and window.
        `curves` adds reliability tables and PSS curves."""
        entries = fleet_at(service.state.snapshot, service.settings, service.clock()).entries
        confidence = service.settings.confidence
        chosen = [entry for entry in entries if wanted(entry.view.key)]
        return streamed_array(request, (series_json(each, confidence, curves) for each in chosen))

    @router.get("/timeline", dependencies=[Depends(only(*SeriesKey._fields, "from", "to"))])
    def timeline(
        wanted: Selected,
        first: Annotated[date | None, Query(alias="from")] = None,
        last: Annotated[date | None, Query(alias="to")] = None,
    ) -> Response:
        """One series' verdict on each scored day, with the columns of `export timeline`. The
        parameters must pick exactly one series. Answers 503 while the database is away."""
        state, days = service.state, Days(first or ALL_TIME.first, last or ALL_TIME.last)
        keys = [view.key for view in state.snapshot.series if wanted(view.key)]
        if len(keys) != 1:
            rule = f"model, event, lead and scope must pick one series; they match {len(keys)}"
            raise HTTPException(422 if keys else 404, rule)
        if days.last < days.first:
            raise HTTPException(422, f"`to` must not be before `from`; got {first} to {last}")
        history = stored_history(service, keys[0])
        if history is None:
            raise HTTPException(503, "the timeline cannot be read from the database just now")
        return Response(history.plain_timeline(days).write_json(), media_type="application/json")

    @router.get("/feeds")
    def feeds() -> list[Feed]:
        """How each feed is doing. `error` is of the last attempt, and `failures` counts all."""
        now = service.clock()
        return [Feed(**vars(feed), stale=feed.is_stale(now)) for feed in service.state.feeds]

    return router
