"""What the readers of providers' formats share."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from monitor.errors import InputError

HEAD_BYTES = 2048  # all that is looked at to recognise a format


def decode(content: bytes) -> str:
    """A response's text. A stray byte in a remark must not cost the records."""
    text = content.decode("utf-8-sig", errors="replace")
    if not text.strip():
        raise InputError("expected data; got nothing")
    if text.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        raise InputError("expected data; got an HTML page")
    return text


def head(content: bytes) -> bytes:
    return content[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip()


def quote(text: str) -> str:
    """Received text, made short and printable for a message."""
    return repr(text.strip()[:100])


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
