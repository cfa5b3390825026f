"""Step three, checking, parses each distinct cell once and gathers the faults."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from monitor.records.errors import InputError
from monitor.settings.tables import TableOptions
from monitor.sources.tables.grid import (
    BLANK,
    CHUNK_CELLS,
    MISSING,
    Grid,
    check_rows,
    new_categories,
)
from monitor.sources.tables.layout import Layout

_LINES_LISTED = 5
_KINDS_LISTED = 12


@dataclass(frozen=True)
class Fault:
    """One kind of fault, and the rows that have it."""

    rows: pl.Series
    cause: str
    column: "Column | None" = None
    fatal: bool = False  # it casts doubt on the other rows too


@dataclass(frozen=True)
class Column:
    name: str
    cells: pl.Series  # each distinct cell, trimmed; null where empty
    index: pl.Series  # which of them each row has
    table: "Table"

    @property
    def empty(self) -> pl.Series:
        return self.for_rows(self.cells.is_null())

    def only(self, wanted: pl.Series) -> Self:
        """The column with its other distinct cells emptied."""
        if (wanted | self.cells.is_null()).all():
            return self
        return replace(self, cells=pl.select(pl.when(wanted).then(self.cells)).to_series())

    def parse(self, parser: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
        """The value of each distinct cell. One that the parser refuses is null, and a fault."""
        values: list[object] = [None] * len(self.cells)
        refused = defaultdict(list)
        filled = self.cells.is_not_null().arg_true()
        for position, cell in zip(filled, self.cells.drop_nulls(), strict=True):
            try:
                values[position] = parser(cell)
            except InputError as error:
                refused[str(error).partition("; got ")[0]].append(position)
        for rule, positions in list(refused.items())[:_KINDS_LISTED]:
            self.table.faults.append(Fault(self.index.is_in(positions), rule, self))
        if rest := [at for each in list(refused.values())[_KINDS_LISTED:] for at in each]:
            self.table.faults.append(Fault(self.index.is_in(rest), "other faults", self))
        return pl.Series(values, dtype=dtype)

    def for_rows(self, values: pl.Series) -> pl.Series:
        """From a value for each distinct cell to a value for each row."""
        return values.gather(self.index).alias(self.name)

    def read(self, parser: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
        return self.for_rows(self.parse(parser, dtype))

    def forbid(self, wrong: pl.Series, rule: str, fatal: bool = False) -> None:
        """Notes a fault in the distinct cells that are `wrong`."""
        if wrong.any():
            self.table.faults.append(
                Fault(self.for_rows(wrong.fill_null(False)), rule, self, fatal)
            )


@dataclass
class Table:
    layout: Layout
    options: TableOptions
    rows: pl.DataFrame  # `line`, and the layout's columns as categories of text
    place: str
    from_workbook: bool = False
    misfits: list[str] = field(default_factory=list)  # faults of rows that could not be split
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed or mended, in words

    @classmethod
    def collect(
        cls, grid: Grid, chunks: Iterable[pl.DataFrame], layout: Layout, options: TableOptions
    ) -> Self:
        pools: dict[str, pl.DataType] = defaultdict(new_categories, line=pl.UInt32())
        parts, count = [], 0
        for chunk in chunks:
            check_rows(count := count + chunk.height)
            parts.append(chunk.select(pl.col(name).cast(pools[name]) for name in chunk.columns))
        return cls(layout, options, pl.concat(parts), grid.place, grid.from_workbook, grid.misfits)

    def column(self, name: str) -> Column:
        written = self.rows[name]
        assert isinstance(written.dtype, pl.Categorical)
        distinct = written.dtype.categories.to_series()
        starts = range(0, len(distinct) + 1, CHUNK_CELLS)
        parts = [_cleaned(distinct[at : at + CHUNK_CELLS], name) for at in starts]
        cells = pl.concat(parts).extend_constant(None, 1)
        return Column(name, cells, written.to_physical().fill_null(len(distinct)), self)

    def optional(self, name: str) -> Column | None:
        """The column, unless the table lacks it or leaves it wholly empty."""
        column = self.column(name) if name in self.rows.columns else None
        return column if column and column.cells.count() else None

    def forbid(self, rows: pl.Series, cause: str) -> None:
        if rows.any():
            self.faults.append(Fault(rows.fill_null(False), cause))

    def faulty(self, *names: str) -> pl.Series:
        """Which rows have a fault in one of these columns, or with no names, any fault."""
        rows = pl.repeat(False, self.rows.height, eager=True)
        for fault in self.faults:
            if not names or (fault.column and fault.column.name in names):
                rows |= fault.rows
        return rows

    def excuse(self, name: str) -> None:
        """Lets the faults of a column that decides nothing pass. Its bad cells are empty."""
        own = [f for f in self.faults if f.column and f.column.name == name and not f.fatal]
        self.faults = [fault for fault in self.faults if not any(fault is each for each in own)]
        self.notes += [f"left empty, {line}" for line in self.described(own)]

    def refuse_faults(self, among: pl.Series | None = None) -> None:
        """Reports every kind of fault at once."""
        if lines := [*self.misfits, *self.described(self.faults, among)]:
            raise InputError("\n".join(lines))

    def described(self, faults: Iterable[Fault], among: pl.Series | None = None) -> Iterator[str]:
        found = []
        for fault in faults:
            rows = fault.rows if among is None or fault.fatal else fault.rows & among
            if rows.any():
                lines = self.rows["line"].filter(rows)
                cause = fault.cause
                if column := fault.column:
                    cell = column.cells[column.index.filter(rows)[lines.arg_min() or 0]]
                    cause = f"{column.name}: {cause}; got {cell[:80]!r}"
                found.append((lines.unique().sort(), cause))
        for lines, cause in sorted(found, key=lambda each: each[0][0]):
            others = ", ".join(map(str, lines[1:_LINES_LISTED]))
            more = ", ..." if len(lines) > _LINES_LISTED else ""
            count = f" ({len(lines):,} rows in all; also {others}{more})" if others else ""
            yield f"{self.place} {lines[0]}: {cause}{count}"


def _cleaned(cells: pl.Series, name: str) -> pl.Series:
    """Trimmed, with full-width digits made plain, and null where the cell means "none"."""
    cells = cells.str.strip_chars(BLANK)
    if name == "model":  # which may well be called "None"
        return cells.replace("", None)
    if not cells.str.len_bytes().equals(cells.str.len_chars()):
        cells = cells.str.normalize("NFKC")
    return cells.set(cells.str.to_lowercase().is_in(MISSING), None)
