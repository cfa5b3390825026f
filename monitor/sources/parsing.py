"""What the readers of providers' formats share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated

import charset_normalizer
from pydantic import BeforeValidator, ValidationError

from monitor.records.days import as_utc
from monitor.records.errors import InputError

HEAD_BYTES = 2048  # all that is looked at to recognise a format
YEARS = range(1960, 2200)
# Excel on Windows writes the middle two. The last fits any bytes, so a stray one costs no records.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def as_utf8(content: bytes) -> bytes:
    """Text as any program saves it, in UTF-8 and with no byte-order mark."""
    # With no sample to judge by, the first that fits is taken: UTF-8 can look like Windows-1252.
    fitting = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return str(fitting.best()).encode()


def decode(content: bytes) -> str:
    """A response's text."""
    text = as_utf8(content).decode()
    if not text.strip():
        raise InputError("expected data; got nothing")
    if text.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        raise InputError("expected data; got an HTML page")
    return text


def head(content: bytes) -> bytes:
    return as_utf8(content[:HEAD_BYTES]).lstrip()


def is_json_list_with(content: bytes, *keys: str) -> bool:
    start = head(content)
    return start.startswith(b"[") and all(re.search(rb'"%b"\s*:' % k.encode(), start) for k in keys)


def quote(text: str) -> str:
    """Received text, made short and printable for a message."""
    return repr(text.strip()[:100])


def plausible(time: datetime) -> datetime:
    if time.year not in YEARS:
        raise InputError(f"a year is {YEARS[0]} to {YEARS[-1]}; got {time.year}")
    return time


def iso_time(value: object) -> datetime:
    try:
        time = datetime.fromisoformat(str(value))
    except ValueError:
        raise InputError(f"a time is written 2026-06-03T11:19Z; got {quote(str(value))}") from None
    return as_utc(plausible(time))


def _iso_time_if_known(value: object) -> datetime | None:
    return None if value is None or str(value).strip() in ("", "Unk", "-1") else iso_time(value)


IsoTime = Annotated[datetime, BeforeValidator(iso_time)]
IsoTimeIfKnown = Annotated[datetime | None, BeforeValidator(_iso_time_if_known)]


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Turns an impossible value into an InputError that says where it stood."""
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{place}: {_first_cause(error)}") from error
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place}: {error}") from error


def _first_cause(error: ValidationError) -> str:
    first = error.errors()[0]
    path = [f"item {part + 1}" if isinstance(part, int) else part for part in first["loc"]]
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] not in ("missing", "json_invalid", "value_error"):
        cause += f"; got {quote(str(first['input']))}"
    return f"{', '.join(path)}: {cause}" if path else cause
