"""Sends a message to an Apprise URL, and a heartbeat to a web address. Both URLs are secrets."""

import logging
import re
from collections.abc import Sequence
from urllib.parse import unquote

import httpx
from pydantic import SecretStr

from monitor.records.errors import InputError
from monitor.settings.notifications import Notification
from monitor.sources.secrets import HIDDEN
from monitor.store.outbox import Message

_HEARTBEAT_SECONDS = 10
_SHORTEST_SECRET = 4

# Apprise's own lines may quote a URL. Its reasons are logged by the callers, with secrets hidden.
logging.getLogger("apprise").propagate = False


class Receiver:
    def __init__(self, entry: Notification, number: int) -> None:
        from apprise import (  # slow to import, and often not needed
            Apprise,
            AppriseAsset,
            OverflowMode,
        )

        self.entry = entry
        self.key = entry.digest  # its name in the database
        scheme, _, self._address = entry.url.get_secret_value().partition("://")
        self.name = f"notification {number} ({scheme})"
        asset = AppriseAsset(app_id="flare-monitor", app_desc="flare-monitor", async_mode=False)
        service = Apprise.instantiate(entry.url.get_secret_value(), asset)
        if service is None:
            hint = "; a webhook is json:// or jsons://" if scheme in ("http", "https") else ""
            raise InputError(f"{self.name}: Apprise does not accept this URL{hint}")
        if service.overflow_mode == OverflowMode.UPSTREAM:
            # A message that is refused for its length would block all those after it.
            service.overflow_mode = OverflowMode.TRUNCATE
        self._apprise = Apprise(service, asset)

    def send(self, message: Message) -> str | None:
        """Why the message was not delivered, or None if it was."""
        with self._apprise.notify(
            message.body, message.title, message.tone, "text", log_level=logging.WARNING
        ) as result:
            if result:
                return None
            reasons = dict.fromkeys(entry.message for entry in result.logs())
        return self._without_secrets(" ".join(reasons)) or "it did not take the message"

    def _without_secrets(self, text: str) -> str:
        """Any part may be the secret: in Slack's URLs, even the host is a token."""
        parts = re.split(r"[/:@?&=,#]", self._address)
        forms = {form for part in parts for form in (part, unquote(part))}
        for form in sorted(forms, key=len, reverse=True):
            if len(form) >= _SHORTEST_SECRET:
                text = re.sub(re.escape(form), HIDDEN, text, flags=re.IGNORECASE)
        return text


def receivers_of(notifications: Sequence[Notification]) -> list[Receiver]:
    return [Receiver(entry, number) for number, entry in enumerate(notifications, start=1)]


def beat(url: SecretStr) -> str | None:
    """Why the heartbeat failed, or None if it succeeded."""
    try:
        answer = httpx.get(
            url.get_secret_value(), timeout=_HEARTBEAT_SECONDS, follow_redirects=True
        )
    except httpx.HTTPError as error:
        return f"no answer ({type(error).__name__})"
    return None if answer.is_success else f"HTTP {answer.status_code}"
