"""What stands now, or stood at a past moment: its state for the pages, and its JSON."""

from collections.abc import Hashable
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from fastapi import APIRouter, Depends, HTTPException

from monitor.records.errors import InputError, MonitorError
from monitor.records.series import SeriesKey
from monitor.service.runtime import Service
from monitor.service.state import ServiceState
from monitor.status.fleet import fleet_at
from monitor.status.reading import snapshot_at
from monitor.today.issued import Corrections, Issued, past_moment, read_corrections, read_issued
from monitor.today.json import CurrentForecast, Next24Hours, current_forecasts, next_24_hours
from monitor.web.api import Selected
from monitor.web.lookup import only

_AWAY = "a past moment cannot be read from the database just now"


def state_at(service: Service, at: str) -> tuple[ServiceState, datetime]:
    """At the time that an address gives. With none, it is the present, which takes no query."""
    state, now = service.state, service.clock()
    if not at:
        return state, now
    try:
        moment = past_moment(at, now)
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    if state.database_error:
        raise HTTPException(503, _AWAY)
    stored = frozenset(state.snapshot.revisions.values()), state.issued.with_hindsight
    try:
        issued, corrections = _read_past(service, moment, stored)
    except MonitorError:
        raise HTTPException(503, _AWAY) from None
    return replace(state, snapshot=issued.snapshot, issued=issued, corrections=corrections), moment


@lru_cache(maxsize=4)
def _read_past(service: Service, moment: datetime, _stored: Hashable) -> tuple[Issued, Corrections]:
    """It is read again only once what is stored has changed."""
    with service.database.read() as connection:
        snapshot = snapshot_at(connection, service.settings.confidence, moment)
        issued = read_issued(connection, snapshot, moment, past=True)
        return issued, read_corrections(connection, issued, {})


def today_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/today", dependencies=[Depends(only(*SeriesKey._fields, "at"))])
    def today(wanted: Selected, at: str = "") -> list[CurrentForecast]:
        """Every forecast whose window is open or yet to open, as `today --format json` prints.
        `at` is a past moment in UTC, such as 2017-09-06T11:50."""
        if not at:
            service.correct()  # so that `null` never stands for a correction not yet worked out
        state, now = state_at(service, at)
        entries = fleet_at(state.snapshot, service.settings, now).entries
        return current_forecasts(state.today([e for e in entries if wanted(e.key)], now))

    @router.get("/outlook", dependencies=[Depends(only("at"))])
    def outlook(at: str = "") -> Next24Hours:
        """The top of the front page: the chance of a C, M and X flare in the next 24 hours, and
        the forecasts that it is made from. `at` is a past moment in UTC."""
        state, now = state_at(service, at)
        entries = fleet_at(state.snapshot, service.settings, now).entries
        return next_24_hours(state.today(entries, now))

    return router
