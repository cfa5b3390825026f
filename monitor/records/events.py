"""Flare classes, regions, and the events that probabilities are given for."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Self

from monitor.records.errors import InputError

# Peak fluxes are integers in units of 1e-10 W/m², so that class boundaries compare exactly.
LETTER_FLUX = {"A": 100, "B": 1_000, "C": 10_000, "M": 100_000, "X": 1_000_000}
MAX_WINDOW_HOURS = 30 * 24
# A flare that is listed by its letter alone is kept with a flux that no sized class has.
UNSIZED_FLUX = {letter: flux + 1 for letter, flux in LETTER_FLUX.items()}
NO_REGION = 0

_CLASS = r"(?P<letter>[ABCMX]) *(?P<size>\d{1,3}(?:\.\d*)?)?"
_EVENT = re.compile(_CLASS + r" *(?P<plus>\+)?(?: */ *(?P<hours>\d{1,4}) *H)?", re.ASCII)
_FLARE = re.compile(_CLASS + r"\+?", re.ASCII)


def class_flux(text: str) -> int:
    """The peak flux of a GOES class; a bare letter is the bottom of its class.

    >>> class_flux("M1.5"), class_flux("c"), class_flux("X28+")
    (150000, 10000, 28000000)
    """
    match = _FLARE.fullmatch(text.strip().upper())
    flux = int(LETTER_FLUX[match["letter"]] * Decimal(match["size"] or 1)) if match else 0
    if not flux:
        raise InputError(f"a flare class is a letter and a size, such as M1.5; got {text!r}")
    return flux


def class_name(flux: int) -> str:
    """The GOES class of a peak flux.

    >>> class_name(150000), class_name(10000)
    ('M1.5', 'C1')
    """
    letter = next((each for each in "XMCB" if flux >= LETTER_FLUX[each]), "A")
    return letter if flux == UNSIZED_FLUX[letter] else f"{letter}{flux / LETTER_FLUX[letter]:g}"


def region_number(number: int) -> int:
    """NOAA's region number without its ten-thousands: 14479 is 4479, and 0 is no region."""
    return (number - 1) % 10_000 + 1 if number else NO_REGION


@dataclass(frozen=True)
class Event:
    """What a probability is of: a flare from `floor` up, or of that letter alone, within `hours`.

    >>> [str(Event.parse(text)) for text in ("m+", "M1.0+", "M", "X", "C5+/48h")]
    ['M1+', 'M1+', 'M', 'X1+', 'C5+/48h']
    """

    floor: int
    class_only: bool = False
    hours: int = 24

    def __post_init__(self) -> None:
        if not 1 <= self.hours <= MAX_WINDOW_HOURS:
            raise InputError(f"a window lasts 1 to {MAX_WINDOW_HOURS} hours; got {self.hours}")

    @classmethod
    @lru_cache
    def parse(cls, text: str) -> Self:
        match = _EVENT.fullmatch(text.strip().upper())
        if not match or (match["size"] and not match["plus"]):
            raise InputError(
                "an event is written M1+ (M1.0 or above), M (M1.0 to M9.9 alone) "
                f"or M1+/48h; got {text!r}"
            )
        floor = class_flux(match["letter"] + (match["size"] or ""))
        return cls(floor, not match["plus"] and match["letter"] != "X", int(match["hours"] or 24))

    @property
    def ceiling(self) -> int | None:
        """The least flux that is too large to count."""
        return self.floor * 10 if self.class_only else None

    @property
    def undecided_flux(self) -> int | None:
        """The flux of the unsized flares that may or may not count: a bare M, for M5+."""
        letter = class_name(self.floor)[0]
        return UNSIZED_FLUX[letter] if self.floor > UNSIZED_FLUX[letter] else None

    def __str__(self) -> str:
        name = class_name(self.floor)
        name = name[0] if self.class_only else f"{name}+"
        return name if self.hours == 24 else f"{name}/{self.hours}h"
