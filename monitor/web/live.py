"""A page of the running service, which keeps itself current."""

from fastapi.responses import HTMLResponse, Response

from monitor.service.runtime import Service
from monitor.service.state import ServiceState
from monitor.web.rendering import POLICY, render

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
    """A template that extends live.html. For a past moment, give it as `now`."""
    starting = state.backfill or not service.state.snapshot.series
    shared = {
        "state": state,
        "now": service.clock(),
        "offline": service.offline,
        "confidence": service.settings.confidence,
        "refresh_seconds": STARTING_REFRESH_SECONDS if starting else REFRESH_SECONDS,
    }
    return HTMLResponse(render(template, **(shared | values)), status, _HEADERS)
