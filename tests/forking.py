"""The command in a process of its own, which starts quickly.

Importing takes most of a command's time. So one parent does that, and each process is forked from
it. No module may run a polars query on import, since polars' threads do not survive a fork.
"""

import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import uvicorn
from prometheus_client.parser import text_string_to_metric_families

from monitor.cli import COMMANDS
from tests.processes import free_port, wait_for

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("monitor.cli", "monitor.demo", "monitor.service.runtime", "monitor.sources.files"),
        *("monitor.web.app", "monitor.web.server", "tests.forking"),
        *(f"monitor.cli.{module}" for job in COMMANDS.values() for module, _ in job.values()),
        # These are imported only when they are first used.
        *("alembic.command", "apprise", "httpcore", "psycopg", "rich.progress", "yaml"),
    ]
)
# One for all, since making a client takes longer than a request. It keeps no connection open, for
# a server may close an idle one just as it is used.
HTTP = httpx.Client(timeout=60, headers={"Connection": "close"})


class Command(_FORKS.Process):
    """`setup` is called in the new process, before the command."""

    def __init__(self, arguments, log_file, setup):
        super().__init__()
        self.words, self.log_file, self.setup = list(map(str, arguments)), log_file, setup
        self.environment = dict(os.environ)

    def run(self):
        from monitor.cli import main

        os.environ.clear()
        os.environ.update(self.environment)
        with self.log_file.open("a") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        sys.argv = ["flare-monitor", *self.words]
        if self.setup:
            self.setup()
        main()

    def log(self):
        """All that it has printed."""
        return self.log_file.read_text()

    def wait(self, seconds=120):
        """Its exit code, or None if it still runs after so many seconds."""
        self.join(seconds)
        return self.exitcode


@contextmanager
def forked(*arguments, setup=None):
    with tempfile.NamedTemporaryFile() as log:
        process = Command(arguments, Path(log.name), setup)
        process.start()
        try:
            yield process
        finally:
            process.terminate()
            if process.wait(30) is None:
                os.kill(process.pid, signal.SIGKILL)
            print(process.log()[-5000:])  # shown when the test fails


def _refresh_often():
    from monitor.service import runtime

    runtime.REFRESH_SECONDS = 0.3


@contextmanager
def forked_service(*arguments, port=None, address="127.0.0.1", setup=_refresh_often):
    """`run` or `demo`, once it answers at `.url`."""
    port = port or free_port()
    with forked(*arguments, "--port", port, setup=setup) as process:
        process.url = f"http://{address}:{port}"
        wait_for(lambda: not process.is_alive() or HTTP.get(f"{process.url}/healthz"))
        assert process.is_alive(), process.log()
        yield process


@contextmanager
def listening(app):
    """Serves an application from a thread of this process, at `.url`."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server.address = listener.getsockname()
        server.url = f"http://127.0.0.1:{server.address[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.should_exit = True
            thread.join()


def samples(service):
    families = text_string_to_metric_families(HTTP.get(f"{service.url}/metrics").text)
    return [sample for family in families for sample in family.samples]


def metric(service, name, **labels):
    """The value of a running service's first sample with these labels, or None."""
    found = (s for s in samples(service) if s.name == name and labels.items() <= s.labels.items())
    return next((sample.value for sample in found), None)
