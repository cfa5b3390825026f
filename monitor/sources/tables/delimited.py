"""CSV and its relatives, with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from monitor.records.errors import InputError
from monitor.records.limits import MAX_TITLE_ROWS
from monitor.settings.tables import TableOptions
from monitor.sources.tables.grid import Grid, check_columns, chunk_sizes, chunks_of
from monitor.sources.tables.header import find_header

_SPACES, _ALIGNED = " ", "  "  # with two spaces between them, titles may have several words
_SEPARATORS = (",", ";", "\t", "|", _ALIGNED, _SPACES)
_HEADER_LENGTH = 100_000
_ROWS_LOOKED_AT = 20
_OPEN_DISTRIBUTION = re.compile(r"(uniform|beta|members)\s*\([^)]*", re.IGNORECASE)
_DATE_THEN_TIME = re.compile(r"\d+[-/.]\w+[-/.]\d+ \d\d?:\d\d\S*")

Rows = Iterator[tuple[int, list[str]]]


def read_delimited(lines: Iterator[str], options: TableOptions) -> Grid:
    head = list(islice(lines, MAX_TITLE_ROWS + 2))
    # A comment is taken as the header only if no other row is as good. Of several, the last is.
    numbers = range(min(len(head), MAX_TITLE_ROWS + 1))
    order = sorted(numbers, key=lambda at: (True, -at) if _is_comment(head[at]) else (False, at))
    choices = [(at, each) for at in order for each in _SEPARATORS if _may_head(head, at, each)]
    above, separator = choices[find_header((_split(head[at], s) for at, s in choices), options)]
    titles = _split(head[above], separator)
    check_columns(len(titles))

    body = head[above + 1 :]
    first = _rows(body[:_ROWS_LOOKED_AT], separator, len(titles), above + 2)
    numbered = _are_numbered([row for _, row in first if any(row)], len(titles))
    misfits: list[str] = []
    chunks = _chunks(chain(body, lines), separator, len(titles) + numbered, above + 2, misfits)
    return Grid(["", *titles] if numbered else titles, chunks, "line", misfits=misfits)


def _chunks(
    lines: Iterator[str], separator: str, width: int, line: int, misfits: list[str]
) -> Iterator[pl.DataFrame]:
    """polars reads plain rows many times faster, but cannot say on which line a row stood."""
    spaced = separator in (_SPACES, _ALIGNED)
    sizes = chunk_sizes(width)
    while block := list(islice(lines, next(sizes))):
        if spaced or (chunk := _plain_chunk(block, separator, width)) is None:
            rows = _rows(chain(block, lines), separator, width, line)
            yield from chunks_of(_fitting(rows, width, spaced, misfits), width)
            return
        yield chunk.with_row_index("line", line)
        line += len(block)


def _plain_chunk(block: list[str], separator: str, width: int) -> pl.DataFrame | None:
    """None unless each line is one row, with no quotes, comments or surplus cells."""
    text = "".join(block)
    if '"' in text or "#" in text or "(" in text:
        return None
    schema = {str(at): pl.String for at in range(width)}
    try:
        content = f"{separator.join(schema)}\n{text}".encode()
        chunk = pl.read_csv(content, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return chunk if len(chunk) == len(block) else None


def _rows(lines: Iterable[str], separator: str, width: int, line: int) -> Rows:
    if separator in (_SPACES, _ALIGNED):
        return _spaced_rows(lines, width, line)
    return _separated_rows(lines, separator, width, line)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _split(line: str, separator: str) -> list[str]:
    line = line[:_HEADER_LENGTH].rstrip("\n")
    if not line.lstrip().startswith(f"#{separator.strip() or '#'}"):  # `#` may be a title itself
        line = line.lstrip(" #")
    if separator == _ALIGNED:
        return re.split(r"\s\s+", line.strip())
    if separator == _SPACES:
        line = line.strip().replace("\t", " ")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _may_head(head: list[str], at: int, separator: str) -> bool:
    """Any sentence has spaces in it, so a header with spaces must have a row of data below it."""
    if separator not in (_SPACES, _ALIGNED):
        return separator in head[at] or separator == ","
    below = (line for line in head[at + 1 :] if not _is_comment(line) and re.search(r"\w", line))
    cells, titles = _split(next(below, ""), _SPACES), _split(head[at], separator)
    numbers = sum(bool(re.search(r"\d", cell)) for cell in cells)
    return (
        not re.search(r"[,;|]", head[at])
        and 1 < len(titles) <= len(cells) <= len(titles) + 4
        and numbers >= 2
    )


def _separated_rows(lines: Iterable[str], separator: str, width: int, line: int) -> Rows:
    reader, first = csv.reader(lines, delimiter=separator, skipinitialspace=True), line
    try:
        for row in reader:
            following = first + reader.line_num
            if following > line + 1:
                _check_quotes(row, separator, width, line)
            if len(row) > width:
                row = _with_whole_distributions(row, separator)
            # With as many cells as the header, `#1` is more likely a name than a comment.
            if row and (row[0][:1] != "#" or (len(row) == width and row[0][:2] != "# ")):
                yield line, row
            line = following
    except csv.Error as error:
        raise InputError(f"line {line}: a quotation mark is not closed ({error})") from None


def _spaced_rows(lines: Iterable[str], width: int, first: int) -> Rows:
    for number, line in enumerate(lines, first):
        if not _is_comment(line) and re.search(r"\w", line):
            row = _with_whole_distributions(_split(line, _SPACES), _SPACES)
            for at in range(len(row) - 2, -1, -1):
                if len(row) > width and _DATE_THEN_TIME.fullmatch(
                    both := " ".join(row[at : at + 2])
                ):
                    row[at : at + 2] = [both]
            yield number, row


def _check_quotes(row: list[str], separator: str, width: int, line: int) -> None:
    """A note may run over several lines, but an open quote must not swallow the rows below it."""
    for cell in row:
        for swallowed in cell.split("\n")[1:]:
            if swallowed.count(separator) >= width - 1:
                raise InputError(f"line {line}: a quotation mark is not closed on its line")


def _with_whole_distributions(row: list[str], separator: str) -> list[str]:
    """People type uniform(0.2, 0.5) with no quotes around it."""
    cells: list[list[str]] = []
    inside = False
    for piece in row:
        if inside:
            cells[-1].append(piece)
            inside = ")" not in piece
        else:
            cells.append([piece])
            inside = bool(_OPEN_DISTRIBUTION.fullmatch(piece))
    return [separator.join(pieces) for pieces in cells]


def _are_numbered(rows: list[list[str]], width: int) -> bool:
    """R and pandas can write each row's number with no cell for it in the header."""
    numbers = {row[0] for row in rows if len(row) == width + 1 and re.fullmatch(r"\d{1,7}", row[0])}
    return len(numbers) == len(rows) and any(row[-1].strip() for row in rows)


def _fitting(rows: Rows, width: int, spaced: bool, faults: list[str]) -> Rows:
    """The rows whose cells can be told apart. Any others are described in `faults`."""
    misfits = []
    for line, row in rows:
        if len(row) == width or not (spaced or "".join(row[width:]).strip()):
            yield line, row
        else:
            misfits.append(line)
    if misfits:
        cause = (
            f"the row has other than the header's {width} cells; between spaces, write NA for an "
            "empty cell and put quotes around one with a space in it"
            if spaced
            else f"the row has more cells than the header's {width}; a cell with a decimal comma "
            "or a separator in it needs quotes"
        )
        count = f" ({len(misfits):,} rows in all)" if len(misfits) > 1 else ""
        faults.append(f"line {misfits[0]}: {cause}{count}")
