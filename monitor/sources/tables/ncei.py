"""NCEI's lists of flares.

The yearly goes-xrs-report_YYYY.txt has fixed columns and no header. The later flare report is a
CSV file whose classes are on the science scale.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from monitor.sources.tables.grid import Grid, chunks_of

# Until then, the classes that were forecast and reported were 0.7 times the science scale's.
SAME_SCALE_FROM = datetime(2020, 1, 1)
OTHER_SCALE = (
    "on NCEI's science scale, which is not the one that was forecast before 2020; SWPC's daily "
    "event reports have those years"
)

_ROW = re.compile(rb"\s*31777\d{6}  ")
_TITLES = ("date", "start", "end", "peak", "class", "region")
_FIRST_YEAR = 75  # years have two digits, and the reports begin in 1975


def is_science_report(titles: Sequence[str]) -> bool:
    return {"flare_id", "xrsb_irrad", "flare_class"} <= set(titles)


def is_xray_report(content: bytes) -> bool:
    return bool(_ROW.match(content))


def read_xray_report(lines: Iterable[str]) -> Grid:
    rows = ((number, _cells(line)) for number, line in enumerate(lines, 1) if line.strip())
    return Grid(_TITLES, chunks_of(rows, len(_TITLES)), "line")


def _cells(line: str) -> list[str]:
    """
    >>> _cells("31777930102  2350E2407D2355 S10W20" + " " * 25 + "X144    GOES          7301")
    ['19930102', '2350', '0007', '2355', 'X14.4', '7301']
    """
    year, letter, tenths = line[5:7], line[59:60], line[60:63]
    century = "19" if year.isdecimal() and int(year) >= _FIRST_YEAR else "20"
    # The size is in tenths. Where it has one digit, or is under 1.0, the letter alone is sure.
    size = f"{int(tenths) / 10}" if re.fullmatch(r"[ 1-9][1-9]\d|[1-9]0\d", tenths) else ""
    end, peak = (_wrapped(line[at : at + 4]) for at in (18, 23))
    return [century + line[5:11], line[13:17], end, peak, letter + size, line[80:85].strip()]


def _wrapped(clock: str) -> str:
    """Older reports write seven minutes past the next midnight as 2407."""
    return f"{int(clock) % 2400:04}" if clock.isdecimal() and int(clock) < 4800 else clock
