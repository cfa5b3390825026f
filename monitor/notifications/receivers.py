"""The receivers that the settings name: one for each recipient of each URL. URLs are secrets."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any
from urllib.parse import unquote

import httpx
from pydantic import SecretStr

from monitor.notifications import transport
from monitor.notifications.transport import TAKEN, Attempt, Fate, MailServer, Outcome
from monitor.records.errors import InputError, MonitorError
from monitor.settings.notifications import Notification
from monitor.sources.secrets import HIDDEN
from monitor.store.outbox import Identity, Message

LINK = "Details: "  # begins the one line of a message that is a link

_SHORTEST_SECRET = 4
_TLS_MAIL_PORT = 465
_RECIPIENT_LISTS = ("targets", "channels", "topics", "rooms", "users", "devices")
# These render Markdown, though Apprise sends them text as it is.
_RENDER_MARKDOWN = ("Mattermost", "Discord", "Zulip")
# Others would publish a file at an address of their own, or send it apart, which can fail alone.
_TAKE_FILES = ("E-Mail", "JSON")
_TEAMS_CHARACTERS = 4000  # Apprise would cut at 1,000, which is far below what Teams takes
_ENCODE = "in a user or a password, write @ : / ? # % as %40 %3A %2F %3F %23 %25"

# Apprise's own lines may quote a URL. Its reasons are passed on with the secrets hidden.
logging.getLogger("apprise").propagate = False


class Receiver:
    """One mailbox, channel or webhook. It is served apart from the rest of its URL."""

    def __init__(
        self, entry: Notification, number: int, service: Any, recipient: str, label: str
    ) -> None:
        """`service` is Apprise's plugin. `label` tells the recipients of one URL apart."""
        scheme = entry.url.get_secret_value().partition("://")[0]
        digest = sha256(recipient.lower().encode()).hexdigest()[:16] if recipient else ""
        owners = "\n".join(sorted(entry.owners))
        self.entry = entry
        self.name = f"{_name(entry, number)}{label}"
        self.key = f"{entry.digest}-{digest}" if label else entry.digest  # its name in the database
        self.identity = Identity(self.key, number, scheme, digest, owners)
        self._service, self._recipient = service, recipient

    def send(
        self,
        message: Message,
        before_handing_over: Callable[[], None] = lambda: None,
        knock_first: bool = False,
    ) -> Outcome:
        from apprise import AppriseAttachment
        from apprise.attachment.memory import AttachMemory

        service, files = self._service, None
        if message.file and service.service_name in _TAKE_FILES:
            files = AppriseAttachment()
            files.add(AttachMemory(message.file, message.file_name, "text/html"))  # type: ignore[no-untyped-call]
        attempt = Attempt(
            lambda text: _without_secrets(text, self.entry),
            before_handing_over,
            knock_first,
            service.redirects,
            max(transport.DEADLINE_SECONDS, service.socket_read_timeout),
        )
        try:
            return (self._mail if _is_mail(service) else self._post)(message, files, attempt)
        except MonitorError:
            raise
        except Exception as error:  # its text and its traceback may hold the URL
            fate = Fate.UNKNOWN if attempt.handed_over else Fate.AWAY
            return Outcome(fate, f"unexpected {type(error).__name__}", may_be_the_message=True)

    def _mail(self, message: Message, files: Any, attempt: Attempt) -> Outcome:
        from apprise import NotifyFormat
        from apprise.plugins.email import AppriseEmailException

        mail = self._service
        named = [each for each in mail.targets if each[1] == self._recipient] or mail.targets
        letters = mail.prepare_emails(
            message.title,
            message.body,
            mail.from_addr,
            named[:1],
            mail.cc,
            reply_to=mail.reply_to,
            smtp_host=mail.smtp_host,
            notify_format=NotifyFormat.TEXT,
            attach=files,
            headers={"Auto-Submitted": "auto-generated", **mail.headers},
            names=mail.names,
            pgp=mail.pgp,
            pgp_mode=mail.pgp_mode,
        )
        try:
            text = next(letters).body
        except AppriseEmailException as error:
            return Outcome(Fate.BARRED, attempt.hide_secrets(str(error)))
        mode = "ssl" if mail.port == _TLS_MAIL_PORT else mail.secure_mode
        server = MailServer(
            mail.smtp_host, mail.port, mode, mail.user, mail.password, mail.verify_certificate
        )
        return attempt.mail(server, mail.from_addr[1], self._recipient, text)

    def _post(self, message: Message, files: Any, attempt: Attempt) -> Outcome:
        service, title, body = self._service, message.title, message.body
        form = "markdown" if service.resolve_format("text") == "markdown" else "text"
        if form == "markdown" or service.service_name in _RENDER_MARKDOWN:
            title, body = _inert(title), "\n\n".join(map(_markdown, filter(None, body.split("\n"))))
        with attempt.carrying_requests():
            taken = service.notify(body, title, message.tone, attach=files, body_format=form)
        outcome = attempt.outcome
        if outcome is None:  # it is not sent over HTTP
            return TAKEN if taken else Outcome(Fate.AWAY, "it did not take the message")
        if taken and outcome.fate is not Fate.UNKNOWN:
            return TAKEN
        in_parts = len(service) > 1 or service.overflow_mode == "split"
        if outcome.fate is Fate.TAKEN or (attempt.some_succeeded and in_parts):
            return Outcome(Fate.UNKNOWN, outcome.cause or "its reply did not confirm the message")
        return outcome


def receivers_of(notifications: Sequence[Notification]) -> list[Receiver]:
    return [
        receiver
        for number, entry in enumerate(notifications, start=1)
        for receiver in _receivers(entry, number)
    ]


def _receivers(entry: Notification, number: int) -> Iterator[Receiver]:
    service = _service(entry, number)
    if _is_mail(service):
        addresses = [*(each[1] for each in service.targets), *sorted(service.cc | service.bcc)]
        distinct = {address.lower(): address for address in addresses}.values()
        for address in distinct:
            label = f" to {address}" if len(distinct) > 1 else ""
            yield Receiver(entry, number, service, address, label)
        return
    lists = [name for name in _RECIPIENT_LISTS if isinstance(getattr(service, name, None), list)]
    recipients = {str(each): (name, each) for name in lists for each in getattr(service, name)}
    if len(recipients) < 2 or sum(len(getattr(service, name)) for name in lists) != len(service):
        yield Receiver(entry, number, service, "".join(recipients), "")
        return
    for place, (recipient, (home, target)) in enumerate(sorted(recipients.items()), start=1):
        alone = _service(entry, number)
        for name in lists:
            setattr(alone, name, [target] if name == home else [])
        # Not by its name: an ntfy topic is as secret as a password.
        yield Receiver(entry, number, alone, recipient, f", recipient {place}")


def _service(entry: Notification, number: int) -> Any:
    from apprise import Apprise, AppriseAsset, LogCapture, OverflowMode  # slow, and often unneeded

    name, url = _name(entry, number), entry.url.get_secret_value()
    if url.startswith("mailto") and not re.match(
        r"\w+://([^@:/?#]*(:[^@:/?#]*)?@)?(\[[^]]+\]|[^@:/?#]*)(:\d+)?([/?]|$)", url
    ):
        raise InputError(f"{name}: its login cannot be told from its host; {_ENCODE}")
    asset = AppriseAsset(app_id="flare-monitor", app_desc="flare-monitor", http_redirects=False)
    with LogCapture(level=logging.WARNING, fmt="%(message)s") as log:  # type: ignore[no-untyped-call]
        # Apprise ends a value at a semicolon.
        service: Any = Apprise.instantiate(url.replace(";", "%3B"), asset)
        complaints = log.getvalue().splitlines()
    if service is None:
        hint = "a webhook is json:// or jsons://" if url.startswith("http") else _ENCODE
        if url.startswith("mailto") and any("~From~" in each for each in complaints):
            hint = "give the sender's address in from="
        raise InputError(f"{name}: Apprise does not accept this URL; {hint}")
    if any(re.search("(Dropped|Ignoring) invalid", each) for each in complaints):
        raise InputError(f"{name}: one of its recipients is not written as its service needs")
    if service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.TRUNCATE  # rather than be refused for its length
    if "workflows" in (service.secure_protocol or ()):
        service.body_maxlen = _TEAMS_CHARACTERS
    return service


def _name(entry: Notification, number: int) -> str:
    return f"notification {number} ({entry.url.get_secret_value().partition('://')[0]})"


def _is_mail(service: Any) -> bool:
    return bool(service.service_name == "E-Mail")


def _markdown(line: str) -> str:
    if line.startswith(LINK) and re.fullmatch(r"https?://[^\s()<>]+", url := line[len(LINK) :]):
        return f"[Details]({url})"
    return _inert(line)


def _inert(text: str) -> str:
    """Markdown that shows as this text. No escape stops a mention or a bare link; a gap does.

    >>> _inert("my_model *2* (day 1)"), ascii(_inert("@all"))
    ('my_model \\\\*2\\\\* (day 1)', "'@\\\\u200ball'")
    """
    text = re.sub(r"[\\`*~\[\]<>|]|^#|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"(?<!\w)@|\](?=\()|:(?=//)|\bwww(?=\.)", "\\g<0>\N{ZERO WIDTH SPACE}", text)


def _without_secrets(text: str, entry: Notification) -> str:
    """Any part may be the secret: in Slack's URLs, even the host is a token."""
    address = re.sub(r"[?&][^=&]*=", "&", entry.url.get_secret_value().partition("://")[2])
    forms = {form for part in re.split(r"[/:@?&=,#]", address) for form in (part, unquote(part))}
    for form in sorted(forms, key=len, reverse=True):
        if len(form) >= _SHORTEST_SECRET:
            text = re.sub(re.escape(form), HIDDEN, text, flags=re.IGNORECASE)
    return text


def beat(url: SecretStr) -> str | None:
    """Why the heartbeat failed, or None if it succeeded."""
    attempt = Attempt(lambda _: HIDDEN, seconds=transport.DEADLINE_SECONDS)
    request: httpx.Request | None = httpx.Request("GET", url.get_secret_value())
    for _ in range(5):  # redirects
        if request and (answer := attempt.request(request)):
            request = answer[0].next_request
        else:
            break
    return (attempt.outcome or TAKEN).cause or None
