"""Step two: one row for each record, and one column for each thing that is known of it."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from monitor.sources.tables.grid import BLANK, MISSING
from monitor.sources.tables.layout import Layout, Source, WideColumn
from monitor.sources.tables.synonyms import says_percent

_OWN_DATE = r"\d[-/.]\w+[-/.]\d"
_OPTIONAL_TIMES = ("peak", "end", "valid_to")


def reshape(chunks: Iterable[pl.DataFrame], layout: Layout) -> Iterator[pl.DataFrame]:
    """Chunks of text under the columns' own names. There is at least one, if only an empty one."""
    plain = [_whole(name, layout.sources).alias(name) for name in layout.sources]
    shapes = [[*plain, *_own_columns(each, layout)] for each in layout.wide] or [plain]
    empty = pl.DataFrame(schema={"line": pl.UInt32} | {str(at): pl.String for at in layout.used})
    yield empty.select("line", *shapes[0])
    for chunk in chunks:
        rows = _without_filler(chunk, layout)
        yield from (rows.select("line", *columns) for columns in shapes)


def _whole(name: str, sources: Mapping[str, Source]) -> pl.Expr:
    cell = _joined(name, sources[name])
    if "hour" not in sources or name not in ("date", "valid_from", "start"):
        return cell
    minute = _cell(*sources["minute"]).str.zfill(2) if "minute" in sources else pl.lit("00")
    clock = pl.concat_str(_cell(*sources["hour"]), minute, separator=":").fill_null("(no time)")
    return _at_clock(cell.str.strip_chars(BLANK), clock)


def _at_clock(day: pl.Expr, clock: pl.Expr) -> pl.Expr:
    return pl.concat_str(day.str.replace(r"[T _]\d\d?:\d\d.*", ""), clock, separator=" ")


def _joined(name: str, source: Source) -> pl.Expr:
    """A class, or a date and a time of day, that stands in several columns, as one cell."""
    if len(source) == 1:
        return pl.col(str(source[0]))
    cells = [_cell(at) for at in source]
    if name == "class":
        sized = pl.concat_str(cells).fill_null(cells[0])
        return pl.when(cells[0].str.len_chars() == 1).then(sized).otherwise(cells[0])
    day = pl.concat_str(cells[:3], separator="-") if len(cells) > 2 else cells[0]
    if len(cells) == 3:
        return day
    clock = cells[-1].str.replace(r"^[ABU](\d)", "$1")  # SWPC's marks: after, before, uncertain
    # A spreadsheet drops the leading zeros of 0740.
    clock = pl.when(clock.str.contains(r"^\d+$")).then(clock.str.zfill(4)).otherwise(clock)
    clock = clock.str.replace(r"^(\d\d?)(\d\d)(\d\d)$", "$1:$2:$3")
    clock = clock.str.replace(r"^(\d\d)(\d\d)$", "$1:$2")
    if name not in _OPTIONAL_TIMES:
        clock = clock.fill_null("(no time)")
    return pl.when(clock.str.contains(_OWN_DATE)).then(clock).otherwise(_at_clock(day, clock))


def _cell(at: int) -> pl.Expr:
    cell = pl.col(str(at)).str.strip_chars(BLANK).str.replace(r"^(\d+)\.0$", "$1")
    return pl.when(~cell.str.to_lowercase().is_in(MISSING)).then(cell)


def _own_columns(column: WideColumn, layout: Layout) -> list[pl.Expr]:
    probability = pl.col(str(column.probability))
    if says_percent(layout.titles[column.probability]):
        probability = probability.str.strip_chars(BLANK).str.replace(r"(\d)$", "$1%")
    columns = [probability.alias("probability")]
    if column.outcome is not None:
        columns.append(pl.col(str(column.outcome)).alias("outcome"))
    for name, default in (("event", None), ("lead", "1"), ("hours", None)):
        if layout.holds(name) and name not in layout.sources:
            value = getattr(column.says, name) or default
            columns.append(pl.lit(value and str(value), pl.String).alias(name))
    return columns


def _without_filler(chunk: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Less the empty rows, and the repeated headers of files that were joined."""
    suspects = chunk
    for at in layout.used:  # the first column clears nearly every row
        cell = pl.col(str(at)).str.strip_chars(BLANK).str.to_lowercase().fill_null("")
        suspects = suspects.filter(cell.is_in([*MISSING, layout.titles[at].lower()]))
        if suspects.is_empty():
            return chunk
    return chunk.join(suspects.select("line"), on="line", how="anti", maintain_order="left")
