"""Carries one message over HTTP or SMTP within a deadline, and finds what became of it.

Apprise knows how each service wants a message written. But it sets no deadline, and says only
"failed", where a retry needs to know whether the message may have arrived and whether it ever can.
"""

import re
import smtplib
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import requests
from requests.adapters import BaseAdapter

DEADLINE_SECONDS = 20.0  # for one request, or one mail
_LONGEST_REPLY = 1 << 20


class Fate(Enum):
    TAKEN = auto()
    AWAY = auto()  # it did not arrive, and the fault may pass by itself
    BARRED = auto()  # it did not arrive, and none will until someone mends the URL or the server
    REFUSED = auto()  # this message will never be taken
    UNKNOWN = auto()  # it may have arrived


class Outcome(NamedTuple):
    fate: Fate
    cause: str = ""
    retry_after: str = ""  # the header
    may_be_the_message: bool = False  # the same answer is given to an outage and to a bad message


TAKEN = Outcome(Fate.TAKEN)


class MailServer(NamedTuple):
    host: str
    port: int
    mode: str  # insecure, starttls or ssl
    user: str | None
    password: str | None
    verify: bool


@dataclass
class Attempt:
    """One try at one message."""

    hide_secrets: Callable[[str], str]  # applied to whatever a server or a library says
    before_handing_over: Callable[[], None] = lambda: None
    knock_first: bool = False  # send nothing to a web server until it answers a harmless request
    follows_redirects: bool = False
    seconds: float = DEADLINE_SECONDS
    handed_over: bool = False
    some_succeeded: bool = False
    outcome: Outcome | None = None  # of the last request

    def hand_over(self) -> None:
        if not self.handed_over:
            self.before_handing_over()
            self.handed_over = True

    @contextmanager
    def carrying_requests(self) -> Iterator[None]:
        """Within it, this thread's calls to `requests`, which Apprise makes, go through here."""
        token = _adapter.set(_Adapter(self))
        try:
            yield
        finally:
            _adapter.reset(token)

    def request(
        self, request: httpx.Request, verify: bool | str = True
    ) -> tuple[httpx.Response, bytes] | None:
        """The reply and its body, if one came. Sets `outcome`."""
        if self.knock_first and not self.handed_over:
            answer = self._exchange(httpx.Request("OPTIONS", request.url), verify, is_message=False)
            if not answer:
                return None
            reply, _ = answer
            redirects = reply.is_redirect and not self.follows_redirects
            if redirects or reply.status_code == httpx.codes.GATEWAY_TIMEOUT:
                fate = Fate.BARRED if redirects else Fate.AWAY
                self.outcome = self._answered(*answer)._replace(fate=fate)
                return None
        return self._exchange(request, verify, is_message=True)

    def _exchange(
        self, request: httpx.Request, verify: bool | str, is_message: bool
    ) -> tuple[httpx.Response, bytes] | None:
        deadline, sent, body = _Deadline(self.seconds), False, b""

        def trace(event: str, details: dict[str, Any]) -> None:
            nonlocal sent
            if event.endswith("connect_tcp.complete"):
                deadline.watch(details["return_value"].get_extra_info("socket"))
            elif event.endswith("send_request_headers.started") and is_message:
                sent = details["request"].method != b"CONNECT"  # which only asks a proxy
                if sent:
                    self.hand_over()

        request.extensions = {"trace": trace, "timeout": httpx.Timeout(self.seconds).as_dict()}
        try:
            with deadline, httpx.Client(verify=_trusted(verify)) as client:
                reply = client.send(request, stream=True)
                with suppress(httpx.HTTPError):  # the status has told what became of the message
                    for block in reply.iter_bytes():
                        body += block
                        if len(body) > _LONGEST_REPLY:
                            break
        except (httpx.HTTPError, OSError) as error:
            self.outcome = self._broken(error, deadline, sent)
            return None
        self.outcome = self._answered(reply, body)
        self.some_succeeded |= is_message and reply.is_success
        return reply, body

    def _answered(self, reply: httpx.Response, body: bytes) -> Outcome:
        status = reply.status_code
        if reply.is_success:
            return TAKEN
        cause = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if re.fullmatch(rb"[a-z_]{3,40}", body):  # Slack's reasons; any other may quote the URL
            cause += f" ({self.hide_secrets(body.decode())})"
        if reply.is_redirect:
            hint = "a redirect, perhaps to a login page; give the address that takes messages"
            return Outcome(Fate.UNKNOWN, f"{cause}: {hint}")
        if status == httpx.codes.GATEWAY_TIMEOUT:
            return Outcome(Fate.UNKNOWN, cause)
        if status in (401, 403, 404, 405, 407, 410):
            cause += ": check the URL and its token"
            return Outcome(Fate.BARRED, cause, may_be_the_message=True)
        if reply.is_client_error and status not in (408, 421, 423, 425, 429):
            return Outcome(Fate.REFUSED, cause)
        return Outcome(Fate.AWAY, cause, reply.headers.get("Retry-After", ""), status == 500)

    def mail(self, server: MailServer, sender: str, recipient: str, text: str) -> Outcome:
        deadline, step = _Deadline(self.seconds), "greeting"
        tls = ssl.create_default_context() if server.verify else _trusted(False)
        try:
            with deadline, _connected(server, tls, deadline) as smtp:
                step = "hello"
                smtp.ehlo_or_helo_if_needed()
                if server.mode == "starttls":
                    step = "encryption"
                    smtp.starttls(context=tls)
                    smtp.ehlo_or_helo_if_needed()
                if server.user and server.password:
                    step = "login"
                    _log_in(smtp, server.user, server.password)
                step = "sender"
                _expect_success(smtp.mail(sender))
                step = "recipient"
                _expect_success(smtp.rcpt(recipient))
                step = "message"
                self.hand_over()
                _expect_success(smtp.data(text))
        except smtplib.SMTPResponseException as error:
            return self._declined(step, error)
        except smtplib.SMTPNotSupportedError:
            lack = "no STARTTLS" if step == "encryption" else "no login on this connection"
            hint = "mailto:// is unencrypted, mailtos:// uses STARTTLS, and mode=ssl uses TLS"
            return Outcome(Fate.BARRED, f"the mail server offers {lack}; {hint}")
        except (OSError, UnicodeError) as error:
            outcome = self._broken(error, deadline, self.handed_over)
            silent = isinstance(error, smtplib.SMTPServerDisconnected)
            if silent and step == "greeting" and server.mode != "ssl":
                hint = "if this port speaks TLS from the start, add mode=ssl"
                return outcome._replace(cause=f"{outcome.cause}; {hint}")
            return outcome
        return TAKEN

    def _declined(self, step: str, error: smtplib.SMTPResponseException) -> Outcome:
        code, words = error.smtp_code, error.smtp_error
        text = words.decode(errors="replace") if isinstance(words, bytes) else words
        answer = f"{code} {self.hide_secrets(' '.join(text.split()))[:150]}"
        if not 400 <= code < 600:
            fate = Fate.UNKNOWN if self.handed_over else Fate.AWAY
            return Outcome(fate, "the reply was not that of a mail server; check the port")
        if code < 500:
            return Outcome(Fate.AWAY, f"the mail server put the message off ({answer})")
        if code == 530:
            hint = "use mailtos://USER:PASSWORD@HOST"
            return Outcome(Fate.BARRED, f"the mail server wants TLS or a login ({answer}); {hint}")
        what, hint = {
            "login": ("login", "; check the user and the password"),
            "sender": ("sender", "; give an address that it accepts in from="),
            "recipient": ("recipient", ""),
            "message": ("message", ""),
        }.get(step, ("connection", ""))
        # Many servers put off refusing the sender until they hear a recipient. 5.7 marks that.
        for_good = step == "message" or (step == "recipient" and not text.startswith("5.7."))
        cause = f"the mail server refused the {what} ({answer}){hint}"
        return Outcome(Fate.REFUSED if for_good else Fate.BARRED, cause)

    def _broken(self, error: Exception, deadline: "_Deadline", sent: bool) -> Outcome:
        chain: list[BaseException] = [error]
        while earlier := chain[-1].__cause__ or chain[-1].__context__:
            chain.append(earlier)
        fate, cause = Fate.AWAY, "the connection broke, or the reply was malformed"
        for each in chain:
            if deadline.passed or isinstance(each, TimeoutError):
                cause = f"no answer within {self.seconds:g} seconds"
            elif isinstance(each, ssl.SSLCertVerificationError):
                fate = Fate.BARRED
                cause = (
                    f"its certificate is not trusted ({self.hide_secrets(each.verify_message)}); "
                    "SSL_CERT_FILE can name your own authority's"
                )
            elif isinstance(each, ssl.SSLError) and each.errno == ssl.SSL_ERROR_SSL:
                cause = f"TLS failed ({each.reason}); check the port, and whether it expects TLS"
            elif isinstance(each, ConnectionRefusedError):
                cause = "the connection was refused; check the host and the port"
            elif isinstance(each, socket.gaierror):
                cause = "the host's name was not found"
            elif isinstance(each, FileNotFoundError):
                cause = "the file of trusted certificates was not found"
            elif isinstance(each, UnicodeError):
                fate, cause = Fate.BARRED, "a host or an address holds a character that it cannot"
            elif isinstance(each, httpx.ProxyError):
                cause = "the proxy would not connect to it"
            elif isinstance(each, OSError) and each.strerror:
                cause = f"the connection failed ({self.hide_secrets(each.strerror)})"
            elif type(each) is smtplib.SMTPException:
                fate, cause = Fate.BARRED, "the mail server offers no login by password"
            else:
                continue
            break
        return Outcome(Fate.UNKNOWN if sent else fate, cause)


class _Deadline:
    """Cuts the connection when the time is up. A socket's own time-out restarts at every byte."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.passed = seconds, False
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._cut)
        self._timer.daemon = True

    def __enter__(self) -> None:
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()
        for each in self._sockets:
            each.close()

    def watch(self, connection: socket.socket) -> None:
        # A duplicate, since starting TLS takes the descriptor away from the original.
        self._sockets.append(socket.fromfd(connection.fileno(), connection.family, connection.type))
        if self.passed:
            self._cut()

    def _cut(self) -> None:
        self.passed = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@cache
def _trusted(verify: bool | str) -> ssl.SSLContext:
    """`verify` is a path if REQUESTS_CA_BUNDLE is set. Otherwise httpx reads SSL_CERT_FILE."""
    if isinstance(verify, str):
        if Path(verify).is_dir():
            return ssl.create_default_context(capath=verify)
        return ssl.create_default_context(cafile=verify)
    return httpx.create_ssl_context(verify)


@contextmanager
def _connected(
    server: MailServer, tls: ssl.SSLContext, deadline: _Deadline
) -> Iterator[smtplib.SMTP]:
    class Client(smtplib.SMTP):
        def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
            connection = socket.create_connection((host, port), timeout)
            deadline.watch(connection)
            if server.mode == "ssl":
                return tls.wrap_socket(connection, server_hostname=host)
            return connection

    smtp = Client(server.host, server.port, timeout=deadline.seconds)
    try:
        yield smtp
    finally:
        with suppress(OSError):  # a mail that was taken stays taken, whatever the goodbye
            smtp.putcmd("QUIT")
        smtp.close()


def _log_in(smtp: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        smtp.login(user, password)
    else:  # which smtplib cannot encode
        secret = b64encode(f"\0{user}\0{password}".encode()).decode()
        _expect_success(smtp.docmd("AUTH", f"PLAIN {secret}"))


def _expect_success(reply: tuple[int, bytes]) -> None:
    if not 200 <= reply[0] < 300:
        raise smtplib.SMTPResponseException(*reply)


class _Adapter(BaseAdapter):
    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    def send(self, request: Any, *_: Any, **how: Any) -> requests.Response:
        ours = httpx.Request(
            str(request.method), str(request.url), headers=request.headers, content=request.body
        )
        answer = self._attempt.request(ours, how["verify"])
        if not answer:
            raise requests.ConnectionError
        reply, body = answer
        response = requests.Response()
        response.request, response.url = request, str(request.url)
        response.status_code, response.raw = reply.status_code, BytesIO(body)
        response.headers.update(reply.headers)
        return response


# Apprise takes no session or adapter, so `requests` itself is asked. Other threads see no change.
_adapter: ContextVar[_Adapter | None] = ContextVar("adapter", default=None)
_usual_adapter = requests.Session.get_adapter
requests.Session.get_adapter = (  # type: ignore[method-assign]
    lambda self, url: _adapter.get() or _usual_adapter(self, url)
)
