"""Arrays and data frames, read by the same rules as the columns of a file."""

import warnings
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from monitor.records.errors import InputError
from monitor.settings.tables import Reader
from monitor.sources.tables import NO_OPTIONS, TableOptions, about_file, read_grid
from monitor.sources.tables.batch import TableBatch
from monitor.sources.tables.cells import Table
from monitor.sources.tables.grid import Grid
from monitor.sources.tables.labels import parse_outcome
from monitor.sources.tables.layout import Layout
from monitor.sources.tables.probabilities import read_values
from monitor.sources.tables.reshaping import reshape

DEFAULT_MODEL = "model"
_IN_PYTHON = TableOptions(reader=Reader.PYTHON)
_NOT_TEXT = (pl.Duration, pl.Object, pl.Binary)


@runtime_checkable
class PandasFrame(Protocol):
    def to_csv(self) -> str: ...


Frame = pl.DataFrame | PandasFrame | Mapping[str, ArrayLike]


def dated_pairs(given: Frame) -> TableBatch:
    """A table with date, probability and outcome."""
    batch = read_grid(_grid(_as_polars(given)), DEFAULT_MODEL, _IN_PYTHON)
    if batch.listings or len(batch.forecasts):
        kind = "flares" if batch.listings else "forecasts"
        raise InputError(f"pairs need date, probability and outcome; got a table of {kind}")
    _counted(batch.pairs, sum(batch.skipped.values()))
    return batch


def read_frame(given: Frame, name: str, options: TableOptions) -> TableBatch:
    """A table of any of the three kinds."""
    with about_file(name):
        return read_grid(_grid(_as_polars(given)), DEFAULT_MODEL, options)


def undated_pairs(probability: ArrayLike, outcome: ArrayLike) -> pl.DataFrame:
    """The columns probability, spread and outcome."""
    frame = _as_polars({"probability": probability, "outcome": outcome})
    grid = _grid(frame)
    layout = Layout("pairs", grid.titles, {"probability": (0,), "outcome": (1,)})
    table = Table.collect(grid, reshape(grid.chunks, layout), layout, NO_OPTIONS)
    values = read_values(table)
    pairs = values.select(
        "probability",
        table.column("outcome").read(parse_outcome, pl.Int64()),
        spread=values.get_column("spread", default=None),
    ).drop_nulls(["probability", "outcome"])
    table.refuse_faults()
    return _counted(pairs.cast({"spread": pl.Float64}), len(frame) - len(pairs))


def _as_polars(given: Frame) -> pl.DataFrame:
    if isinstance(given, pl.DataFrame):
        return given
    if isinstance(given, PandasFrame):  # polars' own conversion would need pyarrow
        return pl.read_csv(given.to_csv().encode(), infer_schema=False)
    if not isinstance(given, Mapping):
        raise InputError(f"pairs are a data frame or a dict of arrays; got {type(given).__name__}")
    columns = {name: np.asarray(values) for name, values in given.items()}
    shapes = {name: values.shape for name, values in columns.items() if values.ndim}
    if len({shape[0] for shape in shapes.values()}) > 1 or any(
        shape[1:] not in ((), (1,)) for shape in shapes.values()
    ):
        raise InputError(
            f"the arrays must be single columns of one length; got the shapes {shapes}"
        )
    return pl.DataFrame({name: _cells(values) for name, values in columns.items()})


def _cells(values: np.ndarray) -> object:
    """A single value stands for every row."""
    plain = values if values.dtype.kind in "biuf" else values.astype(str)
    return plain.ravel() if plain.ndim else plain.item()


def _grid(frame: pl.DataFrame) -> Grid:
    types = frame.dtypes
    nested = [at for at, each in enumerate(types) if each.is_nested() or each in _NOT_TEXT]
    text = frame.with_columns(pl.lit(None).alias(frame.columns[at]) for at in nested).select(
        pl.nth(at).cast(pl.String).alias(str(at)) for at in range(len(types))
    )
    return Grid(
        frame.columns, iter([text.with_row_index("line")]), "index", dict.fromkeys(nested, 0)
    )


def _counted(pairs: pl.DataFrame, skipped: int) -> pl.DataFrame:
    if pairs.is_empty():
        raise InputError("at least one pair with a probability and an outcome is needed; got none")
    if skipped:
        warnings.warn(f"left out {skipped:,} with no probability or no outcome", stacklevel=4)
    return pairs
