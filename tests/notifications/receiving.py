"""Receivers on 127.0.0.1, and records that set an alert off."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from monitor.records.days import utc_now
from tests.building import simulated_pairs
from tests.forking import HTTP
from tests.processes import free_port, running, wait_for

FAULT_ENDS = 260  # scored days, after which `record` is sound again


def record(today, **labels):
    """345 days up to yesterday. It is drifting after FAULT_ENDS of them, and clear after all."""
    return simulated_pairs(1, 345, slice(200, FAULT_ENDS), first=today - timedelta(345), **labels)


@contextmanager
def webhook(tls=None):
    """Takes messages into `.received` and counts `.beats`. While `.down` it counts `.refused`.

    `.manner` may be set to one of the handler's `as_` methods, by the rest of its name.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.beats += 1
            self.answer(200)

        def do_POST(self):
            self.message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with suppress(OSError):
                getattr(self, f"as_{'down' if server.down else server.manner}")()

        def as_sound(self):
            server.received.append(self.message)
            self.answer(200)

        def as_down(self, status=503, **headers):
            server.refused += 1
            self.answer(status, **headers)

        def as_late(self):
            server.received.append(self.message)
            self.rfile.read(1)  # until the sender gives up

        def as_slow(self):
            time.sleep(0.2)
            self.as_sound()

        def as_hung(self):
            self.rfile.read(1)

        def as_trickling(self):
            server.received.append(self.message)
            for _ in range(2000):
                self.wfile.write(b"H")
                time.sleep(0.02)

        def as_malformed(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nno header\r\n\r\n")

        def as_login_page(self):
            self.as_down(302, Location="/login")

        def as_busy(self):
            self.as_down(429, **{"Retry-After": "1800"})

        def as_expired(self):
            self.as_down(401) if "s3cr3t" in self.path else self.as_sound()

        def as_picky(self):
            self.as_sound() if "Cleared" in self.message["title"] else self.as_down(400)

        def as_wary_of_files(self):
            self.as_down(server.status) if self.message.get("attachments") else self.as_sound()

        def answer(self, status, **headers):
            server.paths.append(self.path)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.received, server.beats, server.refused, server.down = [], 0, 0, False
        server.manner, server.paths = "sound", []
        server.address = f"127.0.0.1:{server.server_port}"
        server.url = f"json://{server.address}/s3cr3t-t0ken"
        server.titles = lambda: [message["title"] for message in server.received]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Mailpit:
    def __init__(self, program, folder, *options):
        self.port = free_port()
        self.web, self.smtp = f"127.0.0.1:{free_port()}", f"127.0.0.1:{self.port}"
        self.url = f"mailto://{self.smtp}?from=monitor@example.org&to=desk@example.org"
        self.command = [program("mailpit"), "--disable-version-check", "--smtp-disable-rdns"]
        self.command += ["--listen", self.web, "--smtp", self.smtp, "--database", folder / "mail"]
        self.command += options

    @contextmanager
    def up(self):
        with running(self.command):
            wait_for(lambda: HTTP.get(f"http://{self.web}/readyz").is_success)
            yield self

    def subjects(self):
        found = HTTP.get(f"http://{self.web}/api/v1/messages").json()["messages"]
        return [each["Subject"] for each in reversed(found)]

    def latest(self):
        return HTTP.get(f"http://{self.web}/api/v1/message/latest").json()


def hurry(minutes_file):
    """In a service's own process: it works often, and its clock is ahead by the file's minutes."""
    from monitor.service import runtime

    def clock():
        return utc_now() + timedelta(minutes=int(Path(minutes_file).read_text()))

    runtime.REFRESH_SECONDS = runtime.NOTIFY_SECONDS = 0.3
    runtime.Service.__init__.__kwdefaults__["clock"] = clock
