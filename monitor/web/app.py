"""The HTTP application."""

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse

from monitor.metrics import metrics_router
from monitor.pipeline.service import Service


def create_app(service: Service) -> FastAPI:
    app = FastAPI(title="flare-monitor", docs_url=None, redoc_url=None)
    app.include_router(metrics_router(service))

    @app.get("/healthz", response_class=PlainTextResponse)
    async def healthz() -> str:
        """The process is alive."""
        return "ok\n"

    @app.get("/readyz", response_class=PlainTextResponse)
    async def readyz() -> PlainTextResponse:
        """What is served is current: 503 while the database is away."""
        if service.state.database_error:
            return PlainTextResponse("the database is away; serving the last snapshot\n", 503)
        return PlainTextResponse("ok\n")

    return app
