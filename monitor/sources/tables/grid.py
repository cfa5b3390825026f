"""A table as it stands in its file, whatever the format: a header, and cells of text."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from typing import TextIO

import polars as pl

from monitor.records.errors import InputError
from monitor.records.limits import MAX_TABLE_COLUMNS, MAX_TABLE_ROWS

CHUNK_CELLS = 300_000
SAMPLE_ROWS = 2_000  # by which the columns are recognised

BLANK = " \t\r\n\0\xa0\u202f\u3000\u200b\ufeff"
MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "\u2013", "\u2014"]


class NotATableError(InputError):
    """The file is something else, as against a table with a fault in it."""


class UnreadableError(InputError):
    """No header could be made out, though the file may have been meant as a table."""


@dataclass(frozen=True)
class Grid:
    titles: Sequence[str]  # the cells of the header
    chunks: Iterator[pl.DataFrame]  # `line`, and the columns "0", "1" and so on
    place: str  # what a message calls a line: "line", "row", "item" or "index"
    nested: Mapping[int, int] = field(default_factory=dict)  # columns that hold lists: first line
    from_workbook: bool = False
    # Faults of rows left out; complete once all are read.
    misfits: list[str] = field(default_factory=list)


def lines_of(content: bytes) -> TextIO:
    """UTF-8, decoded as it is read, with any line ends."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def text_chunk(lines: Sequence[int], columns: Iterable[Sequence[str | None]]) -> pl.DataFrame:
    text = (pl.Series(str(at), cells, pl.String) for at, cells in enumerate(columns))
    return pl.DataFrame([pl.Series("line", lines, pl.UInt32), *text])


def chunk_sizes(width: int) -> Iterator[int]:
    """In rows. The first is only a sample, so that a table is refused for its header cheaply."""
    most = CHUNK_CELLS // width + 1
    return chain([min(SAMPLE_ROWS, most)], repeat(most))


def chunks_of(rows: Iterator[tuple[int, list[str]]], width: int) -> Iterator[pl.DataFrame]:
    """From numbered rows, which are cut or filled to `width` cells."""
    for size in chunk_sizes(width):
        lines: list[int] = []
        cells: list[str] = []
        for line, row in islice(rows, size):
            lines.append(line)
            cells += row if len(row) == width else row[:width] + [""] * (width - len(row))
        if not lines:
            return
        yield text_chunk(lines, (cells[at::width] for at in range(width)))


def plain_title(title: str) -> str:
    return title.strip(BLANK)


def check_rows(count: int) -> None:
    if count > MAX_TABLE_ROWS:
        raise InputError(f"the table has more rows than the limit of {MAX_TABLE_ROWS:,}")


def check_columns(count: int) -> None:
    if count > MAX_TABLE_COLUMNS:
        raise InputError(f"the table has more columns than the limit of {MAX_TABLE_COLUMNS:,}")


def new_categories() -> pl.Categorical:
    """Text at four bytes a row, in a pool that is freed with its frames."""
    return pl.Categorical(pl.Categories.random())
