"""Splits work on many series into pieces that fit in memory and in one SQL statement."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

MAX_KEYS = 500  # SQLite takes at most 1,000 alternatives in one condition
MAX_ROWS = 300_000


def in_chunks(rows: Mapping[Key, int], most_rows: int | None = None) -> list[list[Key]]:
    """The keys in order, given how many rows each brings. A key is never split.

    >>> in_chunks({"a": 200_000, "b": 100_000, "c": 900_000, "d": 1})
    [['a', 'b'], ['c'], ['d']]
    """
    chunks: list[list[Key]] = []
    total = 0
    for key, size in rows.items():
        if not chunks or len(chunks[-1]) == MAX_KEYS or total + size > (most_rows or MAX_ROWS):
            chunks.append([])
            total = 0
        chunks[-1].append(key)
        total += size
    return chunks


def keys_by_value(values: Mapping[Key, Value]) -> dict[Value, list[Key]]:
    """The keys that can be worked on together, since they have the same value.

    >>> keys_by_value({"a": 1, "b": 2, "c": 1})
    {1: ['a', 'c'], 2: ['b']}
    """
    keys = defaultdict(list)
    for key, value in values.items():
        keys[value].append(key)
    return dict(keys)
