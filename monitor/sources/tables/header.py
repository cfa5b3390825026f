"""Which of a file's first rows is the header, and what the cells under each title look like."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from unicodedata import normalize

import polars as pl

from monitor.records.errors import InputError
from monitor.settings.tables import TableOptions
from monitor.sources.tables.grid import (
    MISSING,
    SAMPLE_ROWS,
    NotATableError,
    UnreadableError,
    plain_title,
)
from monitor.sources.tables.synonyms import header_score, names_of, same_title, wide_title

DATE = (
    r"(.*[^\d.])?(19|20)\d\d[-/.]?\d\d?[-/.]?\d.*|\d\d?[-/. ]\w+[-/. ]\d\d.*"
    r"|[A-Za-z]{3,9}\.? \d\d?,? \d{4}.*"
)
_NEEDED = (
    "pairs need date, probability and outcome; forecasts need valid_from and probability; "
    "flares need start and class"
)


def find_header(rows: Iterable[Sequence[str]], options: TableOptions) -> int:
    """The index of the row that names the most columns; of equals, the first."""
    best, found, widest = (False, 0), None, list[str]()
    for index, titles in enumerate(rows):
        score = header_score(titles, options.columns)
        # A row of data may hold a name by chance, such as the event M, but it also holds a date.
        if score > best and (score[0] or not _holds_a_date(titles)):
            best, found = score, index
        widest = max(widest, [title for title in titles if title.strip()], key=len)
    if found is None:
        raise no_known_titles(widest, options)
    return found


def no_known_titles(titles: Sequence[str], options: TableOptions) -> InputError:
    shown = ", ".join(map(plain_title, titles))[:200]
    if re.search(r"[\0-\x08\x0e-\x1f]", "".join(titles)):
        return UnreadableError("the file is not text; save it as UTF-8")
    if _holds_a_date(titles):
        return NotATableError(
            f"the table has no header: {shown!r} is a row of data. Put a row of titles above the "
            f"first; {_NEEDED}"
        )
    if len(titles) < 2:
        return NotATableError("not a known format, and no table")
    advice = options.advice("columns", "{NAME: HEADER}" if options.is_feed else "NAME=HEADER", "")
    return NotATableError(
        f"not a known format: no title is known among {shown!r}. If it is a table, "
        f"{advice or 'use the standard title'} for each column that is needed: {_NEEDED}"
    )


def _holds_a_date(cells: Sequence[str]) -> bool:
    return any(re.fullmatch(rf"\d{{4}}.*|{DATE}", cell.strip()[:80]) for cell in cells)


class Header:
    """A table's titles with a sample of their cells. Columns are known by position."""

    def __init__(
        self, titles: Sequence[str], rows: pl.DataFrame | None, columns: Mapping[str, str]
    ) -> None:
        self.titles = [plain_title(title) for title in titles]
        self.wide = {at: said for at, each in enumerate(titles) if (said := wide_title(each))}
        self.stated: dict[str, int | None] = {}  # by the user; None says that there is none
        for name, header in columns.items():
            found = [at for at, title in enumerate(titles) if same_title(header, title)]
            if found or not header:
                exact = (at for at in found if self.titles[at] == header)
                self.stated[name] = next(exact, found[0]) if found else None
        self._rows = None if rows is None else rows.head(SAMPLE_ROWS)
        self._cells: dict[int, list[str]] = {}

    def named(self, name: str) -> dict[int, int]:
        """The columns whose titles may mean `name`, with their ranks."""
        if name in self.stated:
            return {} if (at := self.stated[name]) is None else {at: 0}
        ranks = {at: names_of(title).get(name) for at, title in enumerate(self.titles)}
        taken = self.stated.values()
        return {at: rank for at, rank in ranks.items() if rank is not None and at not in taken}

    def cells(self, at: int) -> list[str]:
        """Trimmed, and "" where a cell means "none"."""
        if at not in self._cells:
            written = [] if self._rows is None else self._rows[str(at)].to_list()
            cells = (normalize("NFKC", plain_title(cell or "")) for cell in written)
            self._cells[at] = ["" if cell.lower() in MISSING else cell for cell in cells]
        return self._cells[at]

    def share(self, at: int, pattern: str) -> float:
        """Of the column's cells that are not empty, the share that are written as `pattern`."""
        cells, matches = Counter(filter(None, self.cells(at))), re.compile(pattern, re.I).fullmatch
        return sum(n for cell, n in cells.items() if matches(cell[:80])) / max(1, cells.total())

    def mostly(self, at: int, pattern: str) -> bool:
        return self.share(at, pattern) > 0.5

    def is_empty(self, at: int) -> bool:
        return not any(self.cells(at))

    def quoted(self, *positions: int) -> str:
        return " and ".join(repr(self.titles[at][:80]) for at in positions)
