"""The cells that say what a row is about, and what came of it."""

import re
import unicodedata

from monitor.records.errors import InputError
from monitor.records.events import MAX_WINDOW_HOURS, UNSIZED_FLUX, Event, class_flux, region_number
from monitor.records.limits import MAX_LEAD_DAYS, MAX_MODEL_LENGTH
from monitor.records.spreadsheet import unguarded

_NUMBER = re.compile(r"\+?\d{1,9}([.,]\d{0,20})?(e[-+]?\d\d?)?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"(\d\d?)[,. ](\d{3})")
_OUTCOMES = dict.fromkeys(("true", "t", "yes", "y"), 1) | dict.fromkeys(
    ("false", "f", "no", "n"), 0
)


def parse_model(text: str) -> str:
    name = unicodedata.normalize("NFC", unguarded(text))
    if not 0 < len(name) <= MAX_MODEL_LENGTH or re.search(r"[\x00-\x1f\x7f-\x9f]", name):
        raise InputError(
            f"a model's name is 1 to {MAX_MODEL_LENGTH} characters on one line, "
            f"with no control codes; got {text[:80]!r}"
        )
    return name


def spelling(model: str) -> str:
    """What is the same in two names that differ only by a slip.

    >>> [spelling(name) for name in ("ours", "OURS.", "my-net 2", "MyNet2", "v1.1", "v11")]
    ['ours', 'ours', 'mynet2', 'mynet2', 'v1.1', 'v11']
    """
    marks = r"[\s_.,;:'\"#-]+"
    plain = unicodedata.normalize("NFKC", model).casefold()
    return re.sub(rf"(?<!\d){marks}|{marks}(?!\d)", "", plain) or model


def parse_event(text: str) -> str:
    """
    >>> [parse_event(text) for text in ("m1,0+", ">=M1.0", "M-class", "X")]
    ['M1+', 'M1+', 'M', 'X1+']
    """
    text = re.sub(r"(?i)[- ]?class", "", text[:80].replace(",", "."))
    return str(Event.parse(re.sub(r"^(?:>=?|≥) ?(\w[\d.]*)\+?", r"\1+", text)))


def parse_threshold(text: str) -> str:
    """Under a title such as `threshold` or `class`, M1.0 can only mean M1.0 or above."""
    return parse_event(re.sub(r"^(\w ?\d+([.,]\d)?)$", r"\1+", text))


def parse_class(text: str) -> int:
    """A size of 0, as in A0.0, stands for a flare too small to measure."""
    if re.fullmatch(r"[AB] ?0([.,]0*)?", text.upper()):
        return 0
    return UNSIZED_FLUX.get(text.upper()) or class_flux(text[:80].replace(",", "."))


def parse_hours(text: str) -> int:
    hours = _whole(re.sub(r"(?i) ?(h|hrs?|hours?)$", "", text))
    if not hours or hours > MAX_WINDOW_HOURS:
        raise InputError(
            f"a window is a whole number of hours from 1 to {MAX_WINDOW_HOURS}; got {text[:80]!r}"
        )
    return hours


def parse_lead(text: str) -> int:
    lead = _whole(re.sub(r"(?i)^(day|d) ?", "", text))
    if not lead or lead > MAX_LEAD_DAYS:
        raise InputError(
            f"a lead is a whole number of days from 1 (the first day) to {MAX_LEAD_DAYS}; "
            f"got {text[:80]!r}"
        )
    return lead


def parse_region(text: str) -> int:
    """NOAA's number, with or without its ten-thousands.

    >>> [parse_region(text) for text in ("AR 3664", "13,664", "13664.0", "S18W40( 3664 )", "0")]
    [3664, 3664, 3664, 3664, 0]
    """
    if position := re.fullmatch(r"[NS]\d\d[EW]\d+ *(?:\( *(\d*) *\))?", text):
        text = position[1] or "0"
    digits = re.sub(r"^(NOAA)? ?(AR)? ?", "", text.upper())
    grouped = _GROUPED.fullmatch(digits)
    number = _whole(grouped[1] + grouped[2] if grouped else digits)
    if number is None or number > 99_999:
        raise InputError(
            f"a region is NOAA's number, such as 13664, or empty for none; got {text[:80]!r}"
        )
    return region_number(number)


def parse_outcome(text: str) -> int:
    outcome = _OUTCOMES.get(text.lower(), _whole(text))
    if outcome is None or outcome > 1:
        raise InputError(
            f"an outcome is 1 (or true, yes) if the event happened and 0 if not; got {text[:80]!r}"
        )
    return outcome


def _whole(text: str) -> int | None:
    """A whole number from 0 up, also as 2.0 or 2e0."""
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else None
