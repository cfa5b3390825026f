"""The HTTP application."""

import asyncio
from importlib import import_module

from fastapi import Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import PlainTextResponse

from monitor import __version__
from monitor.metrics.endpoint import metrics_router
from monitor.service.runtime import Service
from monitor.web.api import api_router
from monitor.web.notes import notes_router
from monitor.web.pages import pages_router, refusal_handler
from monitor.web.push import push_router
from monitor.web.rendering import compile_pages
from monitor.web.today import today_router
from monitor.web.turns import AT_ONCE, take_turn
from monitor.web.viewer import add_viewer

_DESCRIPTION = """\
The data behind [the status page](./), and a way to send your own forecasts.

Times are in UTC, and a figure that is undefined is `null`. The parameters `model`, `event`, `lead`
and `scope` pick series.
"""


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="flare-monitor",
        description=_DESCRIPTION,
        version=__version__,
        servers=[{"url": "."}],  # right behind a path prefix too
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
    )
    compile_pages()
    import_module("scipy.optimize")  # commands load it late; here a visitor would wait for it
    app.add_middleware(GZipMiddleware, compresslevel=3)
    add_viewer(app)
    for status in (404, 422, 503):
        app.add_exception_handler(status, refusal_handler(service))
    app.state.turns, app.state.past_turn = asyncio.Semaphore(AT_ONCE), asyncio.Lock()
    for router in (pages_router, api_router, today_router, notes_router):
        app.include_router(router(service), dependencies=[Depends(take_turn, scope="function")])
    for router in (push_router, metrics_router):
        app.include_router(router(service))

    @app.get("/healthz", response_class=PlainTextResponse)
    async def healthz() -> str:
        """The process is alive."""
        return "ok\n"

    @app.get("/readyz", response_class=PlainTextResponse)
    async def readyz() -> PlainTextResponse:
        """What is served is current: 503 while the database is away, or takes no records."""
        if service.state.database_error:
            return PlainTextResponse("the database is away; serving the last snapshot\n", 503)
        if service.state.write_error:
            return PlainTextResponse("the database takes no records; the log says why\n", 503)
        return PlainTextResponse("ok\n")

    return app
