"""A table of forecasts that is given back to its user, with more columns."""

from dataclasses import dataclass, replace

import polars as pl

from monitor.records.batches import FORECASTS
from monitor.records.events import NO_REGION
from monitor.records.spreadsheet import unguarded
from monitor.settings.tables import TableOptions
from monitor.sources.tables import about_file, load_grid, recognised_table
from monitor.sources.tables.forecasts import as_records, forecast_rows
from monitor.sources.tables.grid import BLANK, UnreadableError

_SOME_REGION = 1  # stands for a patch's number, since a correction depends only on the scope


@dataclass(frozen=True)
class OwnTable:
    titles: list[str]
    cells: pl.DataFrame  # `line`, and the text of each column
    forecasts: pl.DataFrame  # records.FORECASTS, in the table's order and with its repeats
    places: pl.DataFrame  # each forecast's `line`, and which of the `suffixes` is its `part`
    suffixes: list[str]  # one for each column of probabilities
    notes: tuple[str, ...]

    def with_columns(self, added: pl.DataFrame) -> tuple[list[str], pl.DataFrame]:
        """The titles and rows. `added` has a row for each forecast, and replaces its namesakes."""
        titles, rows = self.titles.copy(), self.cells
        placed = self.places.hstack(added)
        for part, suffix in enumerate(self.suffixes):
            own = placed.filter(part=part)
            own = rows.select("line").join(own, "line", "left", maintain_order="left")
            for name in added.columns:
                if name + suffix not in titles:
                    titles.append(name + suffix)
                rows = rows.with_columns(own[name].alias(str(titles.index(name + suffix))))
        return titles, rows.drop("line")


def read_own_table(content: bytes, name: str, options: TableOptions) -> OwnTable:
    with about_file(name) as stem:
        grid = load_grid(content, options)
        chunks = list(grid.chunks)
        table = recognised_table(replace(grid, chunks=iter(chunks)), options)
        if table.layout.kind != "forecasts" or table.rows.is_empty():
            raise UnreadableError("it holds no forecasts, which need a date and a probability")
        for at in grid.nested:
            raise UnreadableError(f"{grid.titles[at]!r} holds lists, which a table cannot show")
        rows = forecast_rows(table, stem)
        given = rows["probability"].is_not_null()
        for needed in ("valid_from", "issued_at", "model", "event"):
            table.forbid(given & rows[needed].is_null() & ~table.faulty(), f"{needed} is empty")
        table.refuse_faults(given | table.faulty("probability", "distribution"))
        if not given.any():
            raise UnreadableError("every probability is empty")

    if patches := table.optional("patch"):
        unnumbered = ~patches.empty & (rows["region"] == NO_REGION)
        rows = rows.with_columns(rows["region"].set(unnumbered, _SOME_REGION))
    if empty := (~given).sum():
        table.notes.append(f"{empty:,} with an empty probability are given no correction")
    wide = [table.layout.titles[each.probability] for each in table.layout.wide]
    text = pl.exclude("line")
    cells = pl.concat(chunks).filter(pl.any_horizontal(text.str.strip_chars(BLANK) != ""))
    # A row that holds several forecasts gives them from left to right.
    places = table.rows.select("line", part=pl.int_range(pl.len()).over("line") if wide[1:] else 0)
    return OwnTable(
        list(map(unguarded, grid.titles)),
        cells.with_columns(text.str.replace(r"^'(['\s]*[=+\-@])", "$1").replace("", None)),
        as_records(rows.filter(given).with_columns(hindsight=False), FORECASTS),
        places.filter(given),
        [f"_{title}" for title in wide] if wide[1:] else [""],
        (f"{name}: {table.layout}", *(f"  {note}" for note in table.notes)),
    )
