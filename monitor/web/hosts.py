"""Refuses a request that is addressed to a name which is not the service's.

A page on any site can point its own name at 127.0.0.1. The visitor's browser then lets that page
read this service, and only the `Host` header gives it away.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from monitor.settings.web import host_name

_REFUSAL = (
    "This service does not answer to the name in the Host header. "
    "If the name is yours, such as a proxy's, add it to the setting allowed_hosts.\n"
)
_OF_A_PROXY = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def guarded(app: ASGIApp, host: str, address: str, allowed_hosts: Sequence[str]) -> ASGIApp:
    """Guards an application that was told to listen on `host`, which is at `address`."""
    if not allowed_hosts and not _is_loopback(address):
        return app  # it was opened to a network, under names that are not known here
    names = ["localhost", host.lower(), *allowed_hosts]

    async def checking(scope: Scope, receive: Receive, send: Send) -> None:
        # Some health checks send no Host header. A browser always does.
        header = scope["type"] == "http" and Headers(scope=scope).get("host")
        if header and not _is_ours(header, [*names, scope["server"][0]]):
            await PlainTextResponse(_REFUSAL, 400)(scope, receive, send)
        else:
            await app(scope, receive, send)

    return checking


def is_local(request: Request) -> bool:
    """It came from this machine, and not through a proxy. A bare nginx shows only by HTTP/1.0."""
    return bool(
        request.client
        and _is_loopback(request.client.host)
        and _is_ours(request.headers.get("host", ""), ["localhost"])
        and request.scope["http_version"] != "1.0"
        and not any(name.startswith(_OF_A_PROXY) for name in request.headers)
    )


def _is_ours(header: str, names: Sequence[str]) -> bool:
    try:
        asked = host_name(header)
    except ValueError:
        return False
    return _is_loopback(asked) or any(fnmatchcase(asked, name) for name in names)


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False
