"""How much of each part fits, so that 18 models take at most four sheets of A4 or Letter.

The sizes are those of templates/report.css, and the tests print the fullest summary to check them.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")

# In lines of print:
SCORECARD = 42
GRID = 20
RANKING = 22
RANKING_NOTES = 5
FLARES = 31
ALERTS = 36

RANKINGS_ABREAST = 3
GRID_COLUMNS = 9
FLARE_COLUMNS = 20
NOTES_PER_ALERT = 2
NOTE_LENGTH = 240

_LINE_LENGTH = 120


def lines_of(texts: Iterable[str]) -> int:
    return sum(math.ceil(len(text) / _LINE_LENGTH) for text in texts)


def fitting(items: Sequence[Item], size: Callable[[Item], int], room: int) -> list[Item]:
    """The first item, and those after it for as long as there is room."""
    for count, item in enumerate(items):
        room -= size(item)
        if count and room < 0:
            return list(items[:count])
    return list(items)


def named(things: Iterable[object], length: int = _LINE_LENGTH) -> str:
    """A list in words, of as many things as fit in `length` characters.

    >>> named("abc"), named(["one", "two", "three", "four"], 10), named("a")
    ('a, b and c', 'one, two and 2 more', 'a')
    """
    names = [str(each) for each in things]
    shown = fitting(names, lambda name: len(name) + len(", "), length)
    if len(shown) < len(names):
        shown.append(f"{len(names) - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
