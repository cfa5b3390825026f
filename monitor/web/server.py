"""Serves a service until it is told to stop."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import structlog
import uvicorn

from monitor.records.errors import MonitorError
from monitor.service.runtime import Service
from monitor.web.app import create_app
from monitor.web.hosts import guarded

_DRAIN_SECONDS = 2
_LISTEN_SECONDS = 0.5  # on Windows, Ctrl-C does not interrupt a wait that has no time-out
_SIGNALS = (signal.SIGTERM, signal.SIGINT)

_log = structlog.get_logger()


def serve(service: Service, host: str, port: int) -> None:
    """The main thread only waits for a signal, which it would not hear from inside SQLite."""
    for stop in _SIGNALS:
        signal.signal(stop, lambda *_: sys.exit(0))
    with _bind(host, port) as listener, ThreadPoolExecutor(1) as worker:
        address, allowed = listener.getsockname()[0], service.settings.allowed_hosts
        app = guarded(create_app(service), host, address, allowed)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
        try:
            running = worker.submit(_run, service, server, host, listener)
            while wait([running], _LISTEN_SECONDS).not_done:
                pass
            running.result()
        except Exception:
            service.stop()
            raise
        except SystemExit as ending:
            for stop in _SIGNALS:
                signal.signal(stop, signal.SIG_IGN)
            server.should_exit = True
            drained = wait([worker.submit(lambda: None)], _DRAIN_SECONDS).done  # it runs after _run
            idle = service.stop()
            _log.info("stopped")
            if not (drained and idle):
                # A thread inside the database or a name look-up cannot be interrupted. The database
                # undoes its transaction, of which nothing was acknowledged.
                sys.stdout.flush()
                os._exit(int(bool(ending.code)))
            raise


def _run(service: Service, server: uvicorn.Server, host: str, listener: socket.socket) -> None:
    _log.info("starting", database=service.database.name)
    name = f"[{host}]" if listener.family == socket.AF_INET6 else host
    port = listener.getsockname()[1]
    linked = socket.gethostname() if host in ("0.0.0.0", "::") else name
    service.notifier.page_url = service.notifier.page_url or f"http://{linked}:{port}/"
    service.start()
    _log.info("serving", url=f"http://{name}:{port}/")
    server.run([listener])


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise MonitorError(
            f"cannot listen on {host}:{port}: {error.strerror}; --host and --port choose another"
        ) from None
