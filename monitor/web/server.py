"""Serves a service until it is told to stop."""

import signal
import socket
import sys

import structlog
import uvicorn

from monitor.errors import MonitorError
from monitor.pipeline.service import Service
from monitor.web.app import create_app

_log = structlog.get_logger()


def serve(service: Service, host: str, port: int) -> None:
    # uvicorn raises the signal again once it has drained, which lands here.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    with _bind(host, port) as listener:
        config = uvicorn.Config(
            create_app(service), log_config=None, access_log=False, timeout_graceful_shutdown=3
        )
        service.start()
        try:
            name = f"[{host}]" if listener.family == socket.AF_INET6 else host
            url = f"http://{name}:{listener.getsockname()[1]}/"
            _log.info("serving", url=url, database=service.database.name)
            uvicorn.Server(config).run([listener])
        finally:
            service.stop()
            _log.info("stopped")


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise MonitorError(
            f"cannot listen on {host}:{port}: {error.strerror}; --host and --port choose another"
        ) from None
