"""How much of each part fits, so that 18 models take at most four sheets of A4 or Letter.

The sizes are those of templates/report.css, and the tests print the fullest summary to check them.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from monitor.records.wording import listed

Item = TypeVar("Item")

# In lines of print:
SCORECARD = 42
GRID = 20
RANKING = 22
LEAGUE = 22
LEAGUE_FRAME = 7  # its headings and its key
FLARES = 34
ALERTS = 42

_ABREAST = 3
LOSSES_TOLD = 2  # rankings whose lost days are explained
LEAGUE_NAME, SHORT_NAME = 24, 14  # characters on a line, without and with the past twelve months
GRID_COLUMNS = 9
FLARE_COLUMNS = 20
HEADINGS = 110  # characters across the table of flares
NOTES_PER_ALERT = 2
NOTE_LENGTH = 240

_LINE_LENGTH = 120


def lines_of(texts: Iterable[str], length: int = _LINE_LENGTH) -> int:
    return sum(math.ceil(len(text) / length) for text in texts)


def fitting(items: Sequence[Item], size: Callable[[Item], int], room: int) -> list[Item]:
    """The first item, and those after it for as long as there is room."""
    for count, item in enumerate(items):
        room -= size(item)
        if count and room < 0:
            return list(items[:count])
    return list(items)


def abreast(
    tables: Sequence[Item], size: Callable[[Item], int], room: int
) -> tuple[list[Item], int]:
    """The tables that fit when they stand three in a row, and the lines that they take."""
    bands = [tables[at : at + _ABREAST] for at in range(0, len(tables), _ABREAST)]
    heights = fitting([max(map(size, band)) for band in bands], int, room)
    return list(tables[: _ABREAST * len(heights)]), sum(heights)


def named(things: Iterable[object], length: int = _LINE_LENGTH) -> str:
    """A list in words, of as many things as fit in `length` characters.

    >>> named("abc"), named(["one", "two", "three", "four"], 10), named("a")
    ('a, b and c', 'one, two and 2 more', 'a')
    """
    names = [str(each) for each in things]
    return listed(names, len(fitting(names, lambda name: len(name) + len(", "), length)))
