"""Users' tables that are read together must agree, since nothing says which of them is right."""

from collections.abc import Sequence

import polars as pl

from monitor.records.batches import FORECAST_KEY, PAIR_KEY, TABLE_SOURCE, Batch
from monitor.records.errors import InputError
from monitor.sources.tables.repeats import respellings


def refuse_contradictions(files: Sequence[tuple[str, Batch]]) -> None:
    tables = [(name, batch) for name, batch in files if batch.source == TABLE_SOURCE]
    if len(tables) > 1:
        _compare_models(tables)
    _compare([(name, batch.pairs) for name, batch in tables], PAIR_KEY)
    _compare([(name, batch.forecasts) for name, batch in tables], FORECAST_KEY)


def models_of(batch: Batch) -> list[str]:
    return sorted({*batch.pairs["model"].unique(), *batch.forecasts["model"].unique()})


def _compare_models(tables: Sequence[tuple[str, Batch]]) -> None:
    files = {model: name for name, batch in tables for model in models_of(batch)}
    for model, first in respellings(files):
        raise InputError(
            f"the model {model!r} in {files[model]} differs from {first!r} in {files[first]} only "
            "in case or punctuation; spell them alike if they are one model"
        )


def _compare(files: Sequence[tuple[str, pl.DataFrame]], key: tuple[str, ...]) -> None:
    held = [rows.with_columns(file=at) for at, (_, rows) in enumerate(files) if len(rows)]
    if len(held) < 2:
        return
    repeated = pl.struct(key).is_duplicated()
    rows = pl.concat(held).filter(repeated)
    clashing = rows.unique(pl.exclude("file"), keep="first").filter(repeated)
    if len(clashing):
        one, other = clashing.sort(*key, "file").head(2).to_dicts()
        which = ", ".join(f"{name} {one[name]}" for name in key if one[name])
        raise InputError(
            f"{files[one['file']][0]} and {files[other['file']][0]} give different values for "
            f"{which}. If they are two models, give each its own name, in a column model or as "
            "its file's name, and leave out --model. Only if one corrects the other, import the "
            "older first and then the newer"
        )
