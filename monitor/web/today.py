"""Today's forecasts as JSON."""

from fastapi import APIRouter, Depends

from monitor.records.series import SeriesKey
from monitor.service.runtime import Service
from monitor.status.fleet import fleet_at
from monitor.today.json import CurrentForecast, current_forecasts
from monitor.web.api import Selected
from monitor.web.lookup import only


def today_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/today", dependencies=[Depends(only(*SeriesKey._fields))])
    def today(wanted: Selected) -> list[CurrentForecast]:
        """Every forecast whose window is open or yet to open, as `today --format json` prints."""
        service.correct()  # so that `null` never stands for a correction still being worked out
        state, now = service.state, service.clock()
        entries = fleet_at(state.snapshot, service.settings, now).entries
        return current_forecasts(state.today([e for e in entries if wanted(e.view.key)], now))

    return router
