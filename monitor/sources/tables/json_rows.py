"""JSON Lines, and a JSON array of objects, which may stand inside an object."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any, TextIO

import polars as pl
from pydantic_core import from_json

from monitor.records.errors import InputError
from monitor.records.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_COLUMNS, check_size
from monitor.sources.tables.grid import (
    Grid,
    UnreadableError,
    check_rows,
    lines_of,
    new_categories,
    text_chunk,
)
from monitor.sources.tables.synonyms import header_score, names_of

_KEY = re.compile(r'"([^"]{1,40})"\s*:')
_START = re.compile(rb'\s*+((//|#|```).*+\s*+){0,9}(\[\s*[{\]]|\{\s*["}])')
_LINES = re.compile(rb"\s*+\{[^\r\n]*\}[ \t]*[\r\n]\s*+\{")
_HEAD_LENGTH = 4096
_CHUNK_ROWS = 20_000
_DEEPEST = 5
# Beside an array, these hold for all of its rows. Ignoring them would file it under a wrong series.
_INHERITED = {"model", "event", "lead", "hours", "region", "patch", "issued_at", "valid_from"}

Numbered = Iterator[tuple[int, Any]]


def is_json(content: bytes) -> bool:
    return bool(_START.match(content[:_HEAD_LENGTH]))


def read_json(content: bytes, columns: Mapping[str, str]) -> Grid:
    try:
        if _LINES.match(content):
            return _grid(_lines(lines_of(content)), "line")
        check_size("a JSON document, unlike JSON Lines,", len(content), MAX_DOCUMENT_BYTES)
        return _grid(enumerate(_rows_in(_parsed(content, 1), columns), 1), "item")
    except UnreadableError as error:
        keys = _KEY.findall(lines_of(content).read(_HEAD_LENGTH))
        if header_score(keys, columns)[0]:  # a table with a fault, not other JSON
            raise InputError(str(error)) from None
        raise


def _parsed(text: str | bytes, first_line: int) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        cause, _, where = str(error).partition(" at line ")
        line = first_line + int(where.split()[0] if where else 1) - 1
        raise UnreadableError(f"line {line}: not valid JSON ({cause})") from None


def _lines(text: TextIO) -> Numbered:
    for number, line in enumerate(text, 1):
        if line.strip():
            check_size("a line", len(line), MAX_DOCUMENT_BYTES)
            yield number, _parsed(line.rstrip(), number)


def _rows_in(document: Any, columns: Mapping[str, str]) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if header_score([k for k, v in document.items() if _is_cell(v)], columns)[0]:
        return [document]
    arrays = {
        path: rows
        for path, rows in _arrays(document, "", {}, _DEEPEST)
        if header_score(list(rows[0]), columns)[1]
    }
    whole = {path: rows for path, rows in arrays.items() if header_score(list(rows[0]), columns)[0]}
    if len(whole) > 1:
        raise InputError(f"a file holds one table; got one under each of {list(whole)[:5]}")
    if not arrays and not all(map(_is_cell, document.values())):
        raise UnreadableError(
            "the JSON is valid, but holds no array with an object for each row, such as pandas "
            "writes with orient='records'"
        )
    return next(chain(whole.values(), arrays.values()), [document])


def _arrays(
    holder: dict[str, Any], path: str, above: dict[str, Any], depth: int
) -> Iterator[tuple[str, list[Any]]]:
    """Each array of objects, with what the objects around it say of its rows."""
    shared = above | {
        key: value
        for key, value in holder.items()
        if _is_cell(value) and {n for n, rank in names_of(key).items() if rank < 2} & _INHERITED
    }
    for key, value in holder.items():
        if isinstance(value, dict) and depth:
            yield from _arrays(value, f"{path}{key}.", shared, depth - 1)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            own = {name for title in value[0] for name in names_of(title)}
            if own & {"date", "start"}:
                own.add("valid_from")
            common = {k: v for k, v in shared.items() if not own & names_of(k).keys()}
            yield path + key, [common | row if isinstance(row, dict) else row for row in value]


def _is_cell(value: object) -> bool:
    return not isinstance(value, list | dict)


def _grid(rows: Numbered, place: str) -> Grid:
    # Any row may bring a new key, so the header is known only after the last.
    keys: dict[str, None] = {}
    nested: dict[int, int] = {}
    pool, chunks = new_categories(), []
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        check_rows(chunk[-1][0])
        for number, row in chunk:
            if not isinstance(row, dict):
                raise UnreadableError(f"{place} {number}: a row is an object; got {row!r:.80}")
            if not row.keys() <= keys.keys():
                keys |= dict.fromkeys(row)
                if len(keys) > MAX_TABLE_COLUMNS:
                    raise UnreadableError(f"a table has at most {MAX_TABLE_COLUMNS:,} columns")
        columns = []
        for at, key in enumerate(keys):
            values = [row.get(key) for _, row in chunk]
            if {list, dict} & set(map(type, values)):
                nested.setdefault(at, next(n for n, row in chunk if not _is_cell(row.get(key))))
                values = [value if _is_cell(value) else None for value in values]
            columns.append([None if value is None else str(value) for value in values])
        chunks.append(text_chunk([number for number, _ in chunk], columns).cast({pl.String: pool}))
    if not chunks:
        raise UnreadableError("the array has no rows")
    parts = pl.concat(chunks, how="diagonal").iter_slices(_CHUNK_ROWS)
    return Grid(list(keys), (part.cast({pool: pl.String}) for part in parts), place, nested)
