"""Results go to standard output and progress to standard error. Text is never read as markup."""

import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import starmap
from typing import Any

import polars as pl
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from monitor.records.series import SeriesKey
from monitor.records.spreadsheet import write_csv
from monitor.status.json import to_json

_UNBOUNDED_WIDTH, PROSE_WIDTH = 10_000, 100


def console() -> Console:
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=not sys.stdout.isatty())


def print_table(table: Table, width: int = _UNBOUNDED_WIDTH) -> None:
    """Print a table whole, even in a narrow terminal: a figure cut short would mislead."""
    out = console()
    out.width = width
    out.print(table, soft_wrap=False)


def warn(message: str) -> None:
    print(message, file=sys.stderr)


def progress() -> Progress:
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False)


Row = dict[str, Any]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def show(rows: Sequence[Row], output: Format, as_table: Callable[[Sequence[Row]], None]) -> None:
    if output == Format.TABLE:
        as_table(rows)
    else:
        write(rows, output)


def write(rows: Sequence[Row], output: Format) -> None:
    """Print rows for a program, as JSON or as CSV with the same names."""
    if output == Format.JSON:
        print(to_json(rows, indent=2))
    elif rows:
        flat = [dict(_flattened(row)) for row in json.loads(to_json(rows))]
        write_csv(pl.DataFrame(flat, infer_schema_length=None), sys.stdout)


def _flattened(row: Row, prefix: str = "") -> Iterator[tuple[str, object]]:
    """An object's keys become columns of their own, and a list stays JSON in one cell."""
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}_")
        elif isinstance(value, list):
            yield prefix + name, json.dumps(value, ensure_ascii=False) if value else None
        else:
            yield prefix + name, value


def key_of(row: Row) -> SeriesKey:
    return SeriesKey(*(row[name] for name in SeriesKey._fields))


def print_rows(
    headings: Sequence[str],
    rows: Iterable[Iterable[object]],
    labelled: bool = True,
    spaced: bool = True,
) -> None:
    """A heading may have several lines. Rich's tables take a millisecond for each row."""
    depth = max(heading.count("\n") for heading in headings)
    stacked = (("\n" * (depth - each.count("\n")) + each).split("\n") for each in headings)
    cells = [*zip(*stacked, strict=True), *([*map(_cell, row)] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - cell_len(cell))
        return cell + space if labelled and not at else space + cell

    lines = ["  ".join(starmap(padded, enumerate(row))).rstrip() for row in cells]
    rule = "-" if (out := console()).options.ascii_only else "\N{BOX DRAWINGS LIGHT HORIZONTAL}"
    out.out(*lines[: depth + 1], sep="\n", style="bold")
    print(rule * (sum(widths) + 2 * len(widths) - 1), *lines[depth + 1 :], *[""] * spaced, sep="\n")


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
    return str(value)


def say(text: str, style: str | None = None, indent: int = 0, hanging: int = 0) -> None:
    """Sentences, in lines that are short enough to read. A `command` is never broken."""
    out = console()
    width = min(out.width, PROSE_WIDTH) if out.is_terminal else PROSE_WIDTH
    margins = " " * indent, " " * (indent + hanging)
    wrapper = textwrap.TextWrapper(width, *margins, break_long_words=False, break_on_hyphens=False)
    for paragraph in text.split("\n"):
        held = re.sub("`.*?`", lambda command: command[0].replace(" ", "\0"), paragraph)
        out.print(wrapper.fill(held).replace("\0", " "), style=style, soft_wrap=True)


def note(text: str) -> None:
    say(text, style="dim")
