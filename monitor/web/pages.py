"""The pages that the service shows to people."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from importlib.resources import files
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import HTMLResponse, Response
from starlette.exceptions import HTTPException as AnyHTTPException

from monitor.charts.plot import Plot
from monitor.charts.svg import svg_file
from monitor.records.series import SeriesKey
from monitor.service.runtime import Service
from monitor.status.advice import remedy_for
from monitor.status.fleet import Fleet, fleet_at
from monitor.status.history import ALERT
from monitor.status.series import Status
from monitor.web.commands import Commands
from monitor.web.feed_health import FeedHealth
from monitor.web.grid import CLASSES, Row, alert_of, league
from monitor.web.live import live_page
from monitor.web.lookup import only, selected
from monitor.web.pictures import fleet_pictures
from monitor.web.series_page import SeriesPage
from monitor.web.today import state_at

_FRONT_KEYS = ("at", "by", "find", "chart")
_OWN_STYLE_ALONE = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}


def pages_router(service: Service) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    settings = service.settings

    @router.api_route("/", methods=["GET", "HEAD"])
    def fleet_page(
        request: Request, find: str = "", at: str = "", by: str = "M", chart: str = ""
    ) -> Response:
        state, now = state_at(service, at)
        if by not in CLASSES:
            raise HTTPException(422, f"models are ranked by C, M or X; got {by}")
        if chart:
            return _image(
                fleet_pictures(state.issued, now), chart, f"The 27 days to {now:%Y-%m-%d %H:%M} UTC"
            )

        def link(**keys: str) -> str:
            kept = {key: request.query_params.get(key) for key in _FRONT_KEYS} | keys
            return "./?" + urlencode({key: text for key, text in kept.items() if text}, safe=":")

        fleet, find = fleet_at(state.snapshot, settings, now), find.strip()
        page = partial(
            live_page,
            service,
            state,
            now=now,
            at=now if at else None,
            address=link(),
            link=link,
            fleet=fleet,
            by=by,
            rows=league(fleet.matching(find).models, by),
            ignored=[key for key in request.query_params if key not in _FRONT_KEYS],
        )
        if find:
            return page("found.html", find=find)
        return page(
            "fleet.html",
            today=state.today(fleet.entries, now),
            pictures=fleet_pictures(state.issued, now),
            health=FeedHealth.of(() if at else state.feeds, now),
            command=Commands.of(request, service),
        )

    @router.get("/regions")
    def regions_page(at: str = "") -> Response:
        state, now = state_at(service, at)
        fleet = fleet_at(state.snapshot, settings, now)
        address = f"regions?{urlencode({'at': at})}" if at else "regions"
        today = state.today(fleet.entries, now)
        return live_page(
            service, state, "regions.html", now=now, address=address, fleet=fleet, today=today
        )

    @router.get("/series")
    def series_page(
        request: Request, window: str = "", more: str = "", chart: str = ""
    ) -> Response:
        state = service.state
        fleet = fleet_at(state.snapshot, settings, service.clock())
        entry = _asked_for(request, fleet, window)
        page = SeriesPage.of(service, entry.view, window, more=bool(more))
        if chart:
            return _image(page.plots, chart, page.subject(entry.view, chart))
        model = next(each for each in fleet.models if each.name == entry.key.model)
        keys = {**entry.key._asdict(), "window": page.window, **({"more": more} if more else {})}
        return live_page(
            service,
            state,
            "series.html",
            address=f"series?{urlencode(request.query_params)}",
            entry=entry,
            simulated=model.name in (each.name for each in fleet.simulated),
            row=Row.of(model),
            alert=alert_of(entry, model),
            remedy=remedy_for(entry.view),
            page=page,
            chart_file=lambda plot: f"series?{urlencode({**keys, 'chart': plot.name})}",
            takes_token=settings.api_token is not None,
            command=Commands.of(request, service),
        )

    @router.get("/runbooks")
    def runbooks() -> Response:
        text = (files("monitor.web") / "templates/runbooks.html").read_text(encoding="utf-8")
        return HTMLResponse(text, headers=_OWN_STYLE_ALONE)

    @router.get("/favicon.ico")
    async def no_icon() -> Response:
        """The pages carry their own, but a browser asks for one beside JSON too."""
        return Response(status_code=204)

    return router


def _image(plots: Sequence[Plot], name: str, subject: str) -> Response:
    if not (plot := next((each for each in plots if each.name == name), None)):
        raise HTTPException(404, f"that page has no chart {name} just now")
    svg = svg_file(plot, subject=subject)
    return Response(svg, media_type="image/svg+xml", headers=_OWN_STYLE_ALONE)


def _asked_for(request: Request, fleet: Fleet, window: str) -> Status:
    """The worst series that the address matches."""
    query = {key: request.query_params.get(key, "") for key in SeriesKey._fields}
    try:
        only(*query, "window", "more", "chart")(request)
        wanted = selected(**query)
    except HTTPException as error:
        raise HTTPException(404, f"no series matches: {error.detail}") from None
    if not (entry := next((each for each in fleet.entries if wanted(each.key)), None)):
        asked = ", ".join(f"{name} {text}" for name, text in query.items() if text)
        raise HTTPException(404, f"no series has {asked or 'arrived'}")
    if window not in ("", *(windows := [*entry.view.windows, ALERT])):
        raise HTTPException(404, f"a window is one of {', '.join(windows)}; got {window}")
    return entry


def refusal_handler(service: Service) -> Callable[[Request, Exception], Awaitable[Response]]:
    """People get a page. Programs, which use the addresses under /api, get JSON."""

    async def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, AnyHTTPException)
        path = request.scope["path"].removeprefix(request.scope["root_path"])
        if path.startswith(("/api/", "/metrics")):
            return await http_exception_handler(request, error)
        root = "../" * (path.count("/") - 1) or "./"
        problem = f"there is no page at {path}" if error.detail == "Not Found" else error.detail
        return live_page(
            service, service.state, "missing.html", error.status_code, problem=problem, root=root
        )

    return refuse
