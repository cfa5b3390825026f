"""Users' own tables of pairs, forecasts and flares, as people really save them.

A file of any format is loaded as a grid of text. Then its columns are recognised (`recognising`),
its rows are reshaped (`reshaping`), and its cells are checked (`forecasts` and `flares`).
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import PurePath
from typing import Literal

from monitor.records.errors import InputError
from monitor.records.limits import MAX_FILE_BYTES, check_size
from monitor.settings.tables import NO_OPTIONS, TableOptions
from monitor.sources.parsing import as_utf8
from monitor.sources.tables.batch import TableBatch
from monitor.sources.tables.cells import Table
from monitor.sources.tables.delimited import read_delimited
from monitor.sources.tables.flares import read_flares, with_one_flare_list
from monitor.sources.tables.forecasts import read_forecasts, read_pairs
from monitor.sources.tables.grid import Grid, NotATableError, UnreadableError, check_rows, lines_of
from monitor.sources.tables.header import Header
from monitor.sources.tables.json_rows import is_json, read_json
from monitor.sources.tables.ncei import is_xray_report, read_xray_report
from monitor.sources.tables.parquet import read_parquet
from monitor.sources.tables.recognising import recognise
from monitor.sources.tables.reshaping import reshape
from monitor.sources.tables.workbook import read_workbook

__all__ = ["NO_OPTIONS", "NotATableError", "TableOptions", "read_table", "with_one_flare_list"]

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"

TextForm = Literal["json", "csv"]


def read_table(
    content: bytes, name: str, options: TableOptions = NO_OPTIONS, form: TextForm | None = None
) -> TableBatch:
    """The records of one table, whose kind is told by its columns.

    `name` goes into messages, and its stem is the model of a table that names none. The content
    tells the format, unless `form` does.

    >>> table = read_table(b"Date;y_prob;y_true\\n31.01.2024;12,5 %;TRUE", "mine.csv")
    >>> table.pairs.select("model", "date", "probability", "outcome").row(0)
    ('mine', datetime.date(2024, 1, 31), 0.125, 1)
    """
    with about_file(name) as stem:
        return read_grid(load_grid(content, options, form), stem, options)


@contextmanager
def about_file(name: str) -> Iterator[str]:
    """Gives the file's stem, and puts its name before any refusal."""
    path = PurePath(re.sub(r"(?i)\.(gz|bz2|xz)$", "", name))
    try:
        yield path.stem
    except UnreadableError as error:
        meant_as_table = path.suffix.lower() in _SUFFIXES
        raise (InputError if meant_as_table else NotATableError)(f"{name}: {error}") from None
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise


def read_grid(grid: Grid, stem: str, options: TableOptions) -> TableBatch:
    table = recognised_table(grid, options)
    layout = table.layout
    if layout.kind == "flares":
        batch = read_flares(table)
    else:
        batch = (read_pairs if layout.kind == "pairs" else read_forecasts)(table, stem)
    return replace(batch, titles=tuple(layout.titles), notes=(str(layout), *table.notes))


def recognised_table(grid: Grid, options: TableOptions) -> Table:
    first = next(grid.chunks, None)
    layout = recognise(Header(grid.titles, first, options.columns), options)
    for at in grid.nested.keys() & layout.used:
        raise InputError(
            f"{grid.place} {grid.nested[at]}: {grid.titles[at]}: a cell is text, a number or a "
            "time; got several values, or a duration"
        )
    chunks = chain([] if first is None else [first], grid.chunks)
    return Table.collect(grid, reshape(chunks, layout), layout, options)


def load_grid(content: bytes, options: TableOptions, form: TextForm | None = None) -> Grid:
    check_size("the file", len(content), MAX_FILE_BYTES)
    if content.startswith(b"PAR1"):
        return read_parquet(content)
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(content, options)
    if content.startswith(_OLD_OFFICE):
        raise UnreadableError(
            "an .xls or password-protected workbook cannot be read; save it as .xlsx"
        )
    check_rows(max(content.count(b"\n"), content.count(b"\r")) - 1)
    text = as_utf8(content)
    if not text or text.isspace():
        raise UnreadableError("the file is empty")
    if form == "json" or (not form and is_json(text)):
        return read_json(text, options.columns)
    if is_xray_report(text):
        return read_xray_report(lines_of(text))
    return read_delimited(lines_of(text), options)
