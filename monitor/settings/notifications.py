"""The `notifications` section of the settings: who is sent alerts."""

import re
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import AfterValidator, SecretStr, field_validator, model_validator

from monitor.records.batches import Record


class Notification(Record):
    url: SecretStr  # an Apprise URL, which often holds a password or a token
    owners: tuple[str, ...] = ()  # only their models' alerts; with none, every alert
    reports: Literal["monthly"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_url(cls, entry: object) -> object:
        return {"url": entry} if isinstance(entry, str) else entry

    @field_validator("owners", mode="before")
    @classmethod
    def _from_one_owner(cls, owners: object) -> object:
        return [owners] if isinstance(owners, str) else owners or ()

    @field_validator("url")
    @classmethod
    def _has_a_scheme(cls, url: SecretStr) -> SecretStr:
        if not re.match(r"\w+://", text := url.get_secret_value().strip()):
            raise ValueError(
                "an Apprise URL starts with its service, such as mailtos:// or json://"
            )
        return SecretStr(text)

    @property
    def digest(self) -> str:
        """Identifies the receiver in the database, which must never hold its URL."""
        return sha256(self.url.get_secret_value().encode()).hexdigest()[:16]

    def wants(self, owner: str) -> bool:
        """Alerts on the feeds and on the monitor itself have no owner."""
        return not self.owners or owner in self.owners


def _each_url_once(entries: tuple[Notification, ...]) -> tuple[Notification, ...]:
    if len({entry.digest for entry in entries}) < len(entries):
        raise ValueError("a URL is listed twice; give it one entry, with all its owners")
    return entries


Notifications = Annotated[tuple[Notification, ...], AfterValidator(_each_url_once)]
