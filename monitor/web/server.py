"""Serves a service until it is told to stop."""

import logging
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import structlog
import uvicorn

from monitor.errors import MonitorError
from monitor.pipeline.service import Service
from monitor.web.app import create_app

_DRAIN_SECONDS = 2
_THREAD_END_SECONDS = 0.2

_log = structlog.get_logger()


def serve(service: Service, host: str, port: int) -> None:
    # uvicorn raises the signal again once it has drained, which lands here.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    others = set(threading.enumerate())
    with _bind(host, port) as listener:
        try:
            _run(service, host, listener)
        except SystemExit as ending:
            _stop(service, others, int(bool(ending.code)))
            raise
        service.stop()


def _run(service: Service, host: str, listener: socket.socket) -> None:
    config = uvicorn.Config(
        create_app(service),
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    _log.info("starting", database=service.database.name)
    # Python hears no signal while its main thread is inside SQLite, waiting for a lock.
    starter = ThreadPoolExecutor(1)
    started = starter.submit(service.start)
    starter.shutdown(wait=False)
    started.result()
    name = f"[{host}]" if listener.family == socket.AF_INET6 else host
    url = f"http://{name}:{listener.getsockname()[1]}/"
    _log.info("serving", url=url)
    server = uvicorn.Server(config)
    # Each request that is cut off at the end would be logged as a crash.
    logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
    server.run([listener])


def _stop(service: Service, others: set[threading.Thread], code: int) -> None:
    """A thread that is inside the database or a name look-up cannot be interrupted.

    It is left behind: the database undoes its transaction, of which nothing was acknowledged.
    """
    service.stop()
    _log.info("stopped")
    for thread in set(threading.enumerate()) - others:
        thread.join(_THREAD_END_SECONDS)
        if thread.is_alive():
            sys.stdout.flush()
            os._exit(code)


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise MonitorError(
            f"cannot listen on {host}:{port}: {error.strerror}; --host and --port choose another"
        ) from None
