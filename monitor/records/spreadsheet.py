"""CSV that is safe to open in a spreadsheet."""

import re
from typing import TextIO

import polars as pl
import polars.selectors as cs

# Text that a spreadsheet would run as a formula gets an apostrophe in front. Such text gets one
# even if it already starts with apostrophes, so that reading can always take exactly one off.
_FORMULA = r"['\x22\s]*[=+\-@＝＋－＠]"  # noqa: RUF001 (Excel takes the full-width signs too)
_CELL_START = r"^|[;\t\r\n]"  # in much of Europe, Excel splits a .csv at semicolons
_GUARDED_NUMBER = r"^'([-+]([0-9.,]+([eE][-+]?[0-9]+)?%?|inf)?)$"
_CHUNK_ROWS = 100_000


def write_csv(
    frame: pl.DataFrame, out: TextIO, header: bool = True, keep_numbers: bool = False
) -> None:
    """Writes booleans as 0 and 1, times as ISO 8601, and text so that it stays text.

    `keep_numbers` is for a user's own cells, where the text -4.5 is a number.
    """
    text = (cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
    guarded = text.str.replace_all(f"({_CELL_START})({_FORMULA})", "$1'$2")
    if keep_numbers:
        guarded = guarded.str.replace(_GUARDED_NUMBER, "$1")
    safe = frame.with_columns(cs.boolean().cast(pl.Int8), guarded)
    if header:
        out.write(safe.clear().write_csv())
    for chunk in safe.iter_slices(_CHUNK_ROWS):
        out.write(chunk.write_csv(include_header=False, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ"))


def unguarded(text: str) -> str:
    """Text as it was before `write_csv` guarded it."""
    return re.sub(f"({_CELL_START})'(?={_FORMULA})", r"\1", text)
