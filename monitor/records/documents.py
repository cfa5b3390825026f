"""A file in the watched folder or the table at a URL, and what is remembered of reading it."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Delivery(NamedTuple):
    """The version of a document that was read last."""

    digest: str
    length: int
    options: str  # the settings that it was read with
    may_be_cut: bool  # it stopped in mid-line, where 0.3 may be the start of 0.35
    read_at: datetime


@dataclass(frozen=True)
class Document:
    digest: str
    length: int
    options: str
    text: bytes = b""  # the content, where a cut in it might not show

    def as_delivery(self, now: datetime) -> Delivery:
        may_be_cut = self.text[-1:] not in b"\r\n"
        return Delivery(self.digest, self.length, self.options, may_be_cut, now)

    def is_same_as(self, earlier: Delivery) -> bool:
        return (self.digest, self.options) == (earlier.digest, earlier.options)

    def finishes(self, earlier: Delivery) -> bool:
        """Whether this version is the earlier one with its last line continued."""
        return (
            earlier.may_be_cut
            and earlier.options == self.options
            and self.text[earlier.length : earlier.length + 1] not in b"\r\n"
            and digest_of(self.text[: earlier.length]) == earlier.digest
        )
