"""The columns that hold a forecast's value: probability, distribution and spread."""

from functools import partial

import polars as pl

from monitor.records.distributions import parse_distribution
from monitor.sources.tables.cells import Column, Table
from monitor.sources.tables.synonyms import says_percent

# What stands for "no forecast": -1, the -0.01 that -1% becomes, and -99 and the like.
_FILL = r"^-((1|99+)([.,]0*)?|0?[.,]010*)([eE]\+?0+)? *%?$"
_ROUNDING = 0.001  # how far outside 0 to 1 a sum or a product of rounded numbers may stray
_NUMBER = r"^\+?(?<digits>-?[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE](?<power>[-+]?[0-9]{1,3}))? *%?$"
_SCORES = (
    "These may be a classifier's scores, not probabilities, and then cannot be scored until the "
    "model turns them into probabilities"
)
_DISTRIBUTION = pl.Struct({"text": pl.String, "mean": pl.Float64, "spread": pl.Float64})


def read_values(table: Table) -> pl.DataFrame:
    """Each row's probability, and those of distribution, spread and hedge that the table gives."""
    column = _without_fill(table.column("probability"))
    is_distribution = column.cells.str.contains("(", literal=True).fill_null(False)
    plain = column.only(~is_distribution)
    percent = _in_percent(plain)
    point = column.for_rows(_numbers(plain, percent))
    values = point.to_frame()
    if stated := table.optional("spread"):
        in_percent = percent or _says_percent(table, "spread")
        values = values.with_columns(stated.for_rows(_numbers(_without_fill(stated), in_percent)))
        table.excuse("spread")

    given = []
    if is_distribution.any():
        given.append(_distributions(column.only(is_distribution), percent))
    if beside := table.optional("distribution"):
        given.append(_distributions(beside, _says_percent(table, "distribution")))
    if not given:
        return values
    table.forbid(
        given[0]["text"] != given[-1]["text"],
        "probability and distribution hold two different distributions",
    )
    text, mean, spread = (given[0][name].fill_null(given[-1][name]) for name in given[0].columns)
    return values.with_columns(
        probability=point.fill_null(mean),
        distribution=text,
        spread=spread.fill_null(values["spread"]) if stated else spread,
        hedge=point.fill_null(mean) - mean,
    )


def _in_percent(column: Column) -> bool:
    """Whether the numbers with no % sign are percentages."""
    options = column.table.options
    if _says_percent(column.table, column.name):
        return True
    if options.unit:
        return options.unit == "percent"
    signed = column.cells.str.ends_with("%")
    bare = _as_written(column.only(~signed), percent=False)
    percent = options.advice("unit", "percent", "put % in the header or after each")
    if (bare > 1 + _ROUNDING).any():
        # One slip among fractions must not be mended by dividing all of them by 100.
        rows = column.for_rows(bare)
        if (rows < -_ROUNDING).any():  # no percentage is negative
            return False
        if (rows >= 2).any() and (rows >= 1).sum() > rows.is_between(0, 1, closed="none").sum():
            rule = f"a probability is from 0 to 1. {_SCORES}. If they are percentages, {percent}"
            column.forbid(bare.is_between(1 + _ROUNDING, 100, closed="right"), rule, fatal=True)
            return True
    if signed.any() and not bare.is_between(0, 1, closed="none").any():
        fraction = options.advice("unit", "fraction", "write 100%")
        rule = f"among cells with a % sign, this could be 1% or 100%; for 1%, {percent}"
        column.forbid(bare == 1, f"{rule}; for 100%, {fraction}")
    return False


def _says_percent(table: Table, name: str) -> bool:
    return says_percent(table.layout.title(name))


def _as_written(column: Column, percent: bool) -> pl.Series:
    """Null where a cell is no number. Shifting the exponent makes 12.3% exactly 0.123."""
    cell = pl.first()
    parts = cell.str.extract_groups(_NUMBER).struct
    shift = (cell.str.ends_with("%") | percent).cast(pl.Int64) * 2
    power = parts["power"].cast(pl.Int64).fill_null(0) - shift
    text = pl.format("{}e{}", parts["digits"].str.replace(",", ".", literal=True), power)
    # Most cells are plain fractions, and need no pattern.
    plain = pl.when(not percent).then(cell.cast(pl.Float64, strict=False))
    plain = pl.when(plain.is_between(0, 1)).then(plain.abs())
    numbers = column.cells.to_frame().select(plain).to_series()
    rest = (numbers.is_null() & column.cells.is_not_null()).arg_true()
    if rest.is_empty():
        return numbers
    spelled = (
        column.cells.gather(rest).to_frame().lazy().select(text.cast(pl.Float64, strict=False))
    )
    return numbers.scatter(rest, spelled.collect().to_series())


def _numbers(column: Column, percent: bool) -> pl.Series:
    numbers = _as_written(column, percent)
    wrong = column.cells.is_not_null() & ~numbers.is_between(-_ROUNDING, 1 + _ROUNDING).fill_null(
        False
    )
    rule = "a number from 0 to 1, or from 0% to 100%, is needed (an empty cell means none)"
    column.forbid(wrong, f"{rule}. {_SCORES}" if (wrong & (numbers < 0)).sum() > 1 else rule)
    outside = ~wrong & ~numbers.is_between(0, 1)
    if outside.any():
        count = column.for_rows(outside).sum()
        column.table.notes.append(f"{column.name}: {count:,} just outside 0 to 1, taken as 0 or 1")
    return numbers.set(wrong, None).clip(0, 1).abs()


def _without_fill(column: Column) -> Column:
    return column.only(~column.cells.str.contains(_FILL).fill_null(False))


def _distributions(column: Column, percent: bool) -> pl.DataFrame:
    return column.read(partial(_describe, percent=percent), _DISTRIBUTION).struct.unnest()


def _describe(cell: str, percent: bool) -> dict[str, object]:
    distribution = parse_distribution(cell, percent)
    return {"text": str(distribution), "mean": distribution.mean, "spread": distribution.spread}
