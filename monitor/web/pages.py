"""The pages that the service shows to people."""

import shlex
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import HTMLResponse, Response
from starlette.exceptions import HTTPException as AnyHTTPException

from monitor.records.series import SeriesKey
from monitor.service.runtime import Service
from monitor.service.state import ServiceState
from monitor.status.advice import remedy_for
from monitor.status.fleet import fleet_at
from monitor.status.history import ALERT
from monitor.status.series import HEADLINE_WINDOW
from monitor.store.database import Database
from monitor.web.feed_health import FeedHealth
from monitor.web.lookup import only, selected
from monitor.web.rendering import POLICY, render
from monitor.web.series_page import SeriesPage

REFRESH_SECONDS = 60
STARTING_REFRESH_SECONDS = 10  # while the first data are arriving
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or Back would show old verdicts
}


def live_page(
    service: Service, state: ServiceState, template: str, status: int = 200, **values: object
) -> Response:
    """A template that extends live.html."""
    starting = state.backfill or not state.snapshot.series
    shared = {
        "state": state,
        "now": service.clock(),
        "offline": service.offline,
        "confidence": service.settings.confidence,
        "refresh_seconds": STARTING_REFRESH_SECONDS if starting else REFRESH_SECONDS,
    }
    return HTMLResponse(render(template, **(shared | values)), status, _HEADERS)


def pages_router(service: Service) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    settings = service.settings

    @router.api_route("/", methods=["GET", "HEAD"])
    def fleet_page(request: Request, find: str = "") -> Response:
        state, now = service.state, service.clock()
        fleet = fleet_at(state.snapshot, settings, now)
        ignored = [key for key in request.query_params if key != "find"]
        page = partial(
            live_page, service, state, fleet=fleet, window=HEADLINE_WINDOW, ignored=ignored
        )
        if find := find.strip():
            address = f"./?{urlencode({'find': find})}"
            return page("found.html", address=address, find=find, found=fleet.matching(find))
        return page(
            "fleet.html",
            address="./",
            today=state.today(fleet.entries, now),
            health=FeedHealth.of(state.feeds, now),
            database=service.database,
            database_url=_shell_url(service.database),
        )

    @router.get("/regions")
    def regions_page() -> Response:
        state, now = service.state, service.clock()
        fleet = fleet_at(state.snapshot, settings, now)
        today = state.today(fleet.entries, now)
        return live_page(
            service, state, "regions.html", address="regions", fleet=fleet, today=today
        )

    @router.get("/series")
    def series_page(request: Request, window: str = "") -> Response:
        state = service.state
        query = {key: request.query_params.get(key, "") for key in SeriesKey._fields}

        def missing(problem: str) -> Response:
            return live_page(service, state, "missing.html", 404, problem=problem)

        try:
            only(*query, "window")(request)
            wanted = selected(**query)
        except HTTPException as error:
            return missing(f"No series matches: {error.detail}.")
        fleet = fleet_at(state.snapshot, settings, service.clock())
        entry = next((each for each in fleet.entries if wanted(each.view.key)), None)
        if entry is None:
            asked = ", ".join(f"{name} {text}" for name, text in query.items() if text)
            return missing(f"No series has {asked or 'arrived'}.")
        view = entry.view
        if window not in ("", ALERT, *view.windows):
            return missing(f"A window is one of {', '.join([*view.windows, ALERT])}; got {window}.")
        return live_page(
            service,
            state,
            "series.html",
            address=f"series?{urlencode(request.query_params)}",
            entry=entry,
            simulated=any(each.name == view.key.model for each in fleet.simulated),
            model=next(each for each in fleet.models if each.name == view.key.model),
            remedy=remedy_for(view),
            page=SeriesPage.of(service, view, window),
        )

    @router.get("/favicon.ico")
    async def no_icon() -> Response:
        """The pages carry their own, but a browser asks for one beside JSON too."""
        return Response(status_code=204)

    return router


def not_found_handler(service: Service) -> Callable[[Request, Exception], Awaitable[Response]]:
    """People get a page. Programs, which use the addresses under /api, get JSON."""

    async def not_found(request: Request, error: Exception) -> Response:
        assert isinstance(error, AnyHTTPException)
        path = request.scope["path"].removeprefix(request.scope["root_path"])
        if path.startswith("/api/"):
            return await http_exception_handler(request, error)
        root = "../" * (path.count("/") - 1) or "./"
        problem = f"There is no page at {path}."
        return live_page(service, service.state, "missing.html", 404, problem=problem, root=root)

    return not_found


def _shell_url(database: Database) -> str:
    """For a command that is run in any folder. Anyone may read the page, so it has no password."""
    if database.file:
        return shlex.quote(f"sqlite:///{database.file.resolve()}")
    return shlex.quote(database.name.replace(":***@", "@"))
