"""Excel workbooks (.xlsx)."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from monitor.records.errors import InputError
from monitor.records.limits import MAX_DOCUMENT_BYTES, MAX_TITLE_ROWS, check_size
from monitor.settings.tables import TableOptions
from monitor.sources.tables.grid import (
    Grid,
    NotATableError,
    UnreadableError,
    check_columns,
    check_rows,
    chunks_of,
)
from monitor.sources.tables.header import find_header
from monitor.sources.tables.synonyms import header_score


def read_workbook(content: bytes, options: TableOptions) -> Grid:
    """The one visible sheet that holds a table. Sheets of notes and charts are passed over."""
    import openpyxl  # late, since it is slow to import and most files are no workbooks

    with _damage_named(), zipfile.ZipFile(io.BytesIO(content)) as package:
        if "xl/workbook.xml" not in package.namelist():
            raise UnreadableError(
                "a zip file that is no .xlsx workbook; unpack it or save as .xlsx"
            )
        unpacked = sum(part.file_size for part in package.infolist())
        check_size("the unpacked workbook, unlike a CSV file,", unpacked, MAX_DOCUMENT_BYTES)
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    grids, refusal, columns = {}, None, options.columns
    for sheet in book.worksheets:
        try:
            if sheet.sheet_state == "visible":
                grids[sheet.title] = _grid(sheet, options)
        except NotATableError as error:
            refusal = refusal or error
    whole = {name: grid for name, grid in grids.items() if header_score(grid.titles, columns)[0]}
    if len(whole) > 1:
        raise InputError(
            f"a workbook holds one table; got one on each of the sheets {list(whole)}. "
            "Save each as a file of its own, or hide the others"
        )
    if not grids:
        raise refusal or NotATableError("the workbook has no visible sheet")
    return max(grids.values(), key=lambda grid: header_score(grid.titles, columns))


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise
        cause = str(error).partition("\n")[0]
        raise UnreadableError(f"the workbook is damaged or cut off ({cause})") from None


def _grid(sheet: Any, options: TableOptions) -> Grid:
    rows = _rows(sheet)
    head = list(islice(rows, MAX_TITLE_ROWS + 1))
    above = find_header((row for _, row in head), options)
    titles = head[above][1]
    chunks = chunks_of(chain(head[above + 1 :], rows), len(titles))
    return Grid(titles, chunks, "row", from_workbook=True)


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # the stated ones are often wrong
    with _damage_named():
        for number, row in enumerate(sheet.iter_rows(), 1):
            check_rows(number)
            # Cells that are only formatted may run on to the sheet's last column.
            width = max((cell.column for cell in row if cell.value is not None), default=0)
            check_columns(width)
            if width:
                yield number, [_text(cell) for cell in row[:width]]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    # A cell that shows 25% holds 0.25, unless the sign in its format is quoted.
    if type(value) in (int, float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{Decimal(str(value)).scaleb(2):f}%"
    return "" if value is None else str(value)
