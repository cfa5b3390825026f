"""Checks tables of forecasts, and of pairs: forecasts that come with their outcomes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from monitor.records.batches import FORECAST_KEY, FORECASTS, PAIR_KEY, PAIRS, TABLE_SOURCE
from monitor.records.errors import InputError
from monitor.records.events import MAX_WINDOW_HOURS, NO_REGION, Event
from monitor.records.series import CONSENSUS_NAMES, DERIVED_NAMES
from monitor.settings.tables import Reader
from monitor.sources.tables import labels, repeats
from monitor.sources.tables.batch import TableBatch
from monitor.sources.tables.cells import Table
from monitor.sources.tables.grid import new_categories
from monitor.sources.tables.probabilities import read_values
from monitor.sources.tables.regions import NOT_NOAAS, far_from_noaas
from monitor.sources.tables.synonyms import squeezed
from monitor.sources.tables.times import read_times

_SEVERAL_REGIONS = r"^[\[(]?(\d{4,5})([ ,;/|]+\d{4,5})+[\])]?$"
_UNMARKED_EXPORT = (
    *("date", "model", "event", "lead", "region"),
    *("probability", "outcome", "distribution", "spread"),
)
_DAY = pl.duration(days=1)


def read_pairs(table: Table, stem: str) -> TableBatch:
    rows = _rows(table, {"model": stem, "event": "M1+", "lead": 1})
    rows = _with_windows(table, rows, "date").with_columns(
        pl.col("date").dt.date(),
        table.column("outcome").read(labels.parse_outcome, pl.Int8()),
        opens=pl.col("date").dt.hour().cast(pl.Int16) * 60 + pl.col("date").dt.minute(),
    )
    pairs, skipped = _finish(table, rows, PAIR_KEY, PAIRS)
    derived = frozenset(rows["model"].filter(_is_derived(table, rows)).unique())
    return TableBatch(TABLE_SOURCE, pairs=pairs, skipped=skipped, derived=derived)


def read_forecasts(table: Table, stem: str) -> TableBatch:
    unnamed = not (table.options.model or table.optional("model"))
    if unnamed and re.search(r"(19|20)\d\d", stem):  # each day's file would be a model
        advice = table.options.advice("model", "NAME", "add a column model")
        raise InputError(f"the table names no model, and its file is named by a date; {advice}")
    rows = forecast_rows(table, stem)
    table.forbid(far_from_noaas(rows["region"], rows["valid_from"]), NOT_NOAAS)
    forecasts, skipped = _finish(table, rows.with_columns(hindsight=False), FORECAST_KEY, FORECASTS)
    return TableBatch(TABLE_SOURCE, forecasts=forecasts, skipped=skipped)


def forecast_rows(table: Table, stem: str) -> pl.DataFrame:
    """One for each of the table's rows, with nulls in the place of faulty cells."""
    rows = _rows(table, {"model": stem} if table.options.is_command else {})
    return _with_windows(table, _with_both_times(table, rows), "valid_from")


def _rows(table: Table, defaults: dict[str, object]) -> pl.DataFrame:
    """What forecasts and pairs share: the values, the times and the series."""
    names = [name for name in ("date", "issued_at", "valid_from") if name in table.rows.columns]
    times = [*map(table.column, names), *filter(None, [table.optional("valid_to")])]
    is_event = squeezed(table.layout.title("event")) == "event"
    parse_event = labels.parse_event if is_event else labels.parse_threshold
    if regions := table.optional("region"):
        regions = replace(regions, cells=regions.cells.str.replace(_SEVERAL_REGIONS, "$1"))
    return read_values(table).with_columns(
        *read_times(times),
        _label(table, "model", labels.parse_model, new_categories(), defaults),
        _label(table, "event", parse_event, new_categories(), defaults),
        _label(table, "lead", labels.parse_lead, pl.Int16(), defaults),
        region=regions.read(labels.parse_region, pl.Int16()).fill_null(NO_REGION)
        if regions
        else pl.lit(NO_REGION, pl.Int16),
    )


def _label(
    table: Table,
    name: str,
    parser: Callable[[str], object],
    dtype: pl.DataType,
    defaults: dict[str, object],
) -> pl.Expr:
    """From the table if it holds it, or else from the options, or else from the defaults."""
    given = getattr(table.options, name)
    if column := table.optional(name):
        if given and table.options.reader not in (Reader.CORRECTION, Reader.ANALYSIS):
            table.notes.append(f"the table gives its own {name}, so {given} is not used")
        return pl.lit(column.read(parser, dtype)).alias(name)
    assumed = not given or table.options.reader is Reader.ANALYSIS
    if (value := given or defaults.get(name)) and assumed and name != "lead":
        table.notes.append(f"the table names no {name}, so it is taken as {value}")
    return pl.lit(value and parser(str(value)), dtype).alias(name)


def _with_both_times(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Works out whichever of issued_at and valid_from the table lacks."""
    later = (pl.col("lead").fill_null(1) - 1) * _DAY
    if "issued_at" not in rows.columns:
        table.notes.append("the table has no issue times, so every forecast is taken as timely")
        return rows.with_columns(issued_at=pl.col("valid_from") - later)
    if "valid_from" not in rows.columns:
        issued = table.column("issued_at")
        timed = issued.for_rows(issued.cells.str.contains(":"))
        table.forbid(
            timed & (rows["issued_at"].dt.hour() < 12),
            "issued before noon, day 1 could be that day or the next; add a column valid_from",
        )
        table.forbid(rows["lead"].is_null() & ~table.faulty(), "lead is empty")
        table.notes.append("day 1 is taken to be the UTC day after the issue")
        return rows.with_columns(valid_from=pl.col("issued_at").dt.truncate("1d") + _DAY + later)
    if any(each.says.lead for each in table.layout.wide):  # one issue, for several days in a row
        return rows.with_columns(pl.col("^valid_(from|to)$") + later)
    return rows


def _with_windows(table: Table, rows: pl.DataFrame, opening: str) -> pl.DataFrame:
    """Puts the window's length into the event's name. An end at 23:59 means midnight."""
    lengths = []
    if "valid_to" in rows.columns:
        seconds = (rows["valid_to"] - rows[opening]).dt.total_seconds()
        hours = (seconds + 60) // 3600
        odd = (seconds > 0) & ((hours * 3600 < seconds) | (hours > MAX_WINDOW_HOURS))
        table.forbid(seconds <= 0, f"valid_to must be later than {opening}")
        table.forbid(
            odd,
            f"from {opening} to valid_to must be a whole number of hours, "
            f"at most {MAX_WINDOW_HOURS}",
        )
        lengths.append(hours.set(odd | (seconds <= 0), None))
    if column := table.optional("hours"):
        lengths.append(column.read(labels.parse_hours, pl.Int64()))
    if not lengths:
        return rows
    hours = lengths[0].fill_null(lengths[-1]).alias("hours")
    written = table.optional("event")
    if written:
        stated = written.for_rows(
            written.cells.str.extract(r"/ *(\d{1,4})").cast(int, strict=False)
        )
    else:
        stated = rows["event"].cast(pl.String).str.extract(r"/(\d+)").cast(int)
    table.forbid(
        (stated != hours) | (lengths[-1] != hours),
        "the event's hours differ from the length that the row gives its window",
    )
    rows = rows.with_columns(hours)
    windows = rows.select("event", "hours").drop_nulls().unique()
    names = [str(replace(Event.parse(event), hours=length)) for event, length in windows.rows()]
    windows = windows.with_columns(named=pl.Series(names, dtype=rows["event"].dtype))
    return (
        rows.join(windows, on=["event", "hours"], how="left", maintain_order="left")
        .with_columns(event=pl.coalesce("named", "event"))
        .drop("named", "hours", "valid_to", strict=False)
    )


def _finish(
    table: Table, rows: pl.DataFrame, key: Sequence[str], schema: pl.Schema
) -> tuple[pl.DataFrame, dict[str, int]]:
    """Leaves out and counts the rows with nothing to score, and refuses any fault in the rest."""
    useless = {
        f"empty {name}": rows[name].is_null() & ~table.faulty(name, "distribution")
        for name in ("probability", "outcome")
        if name in schema
    }
    if "outcome" in schema and table.options.stores:
        useless["the monitor's own forecast, which it derives afresh"] = _is_derived(table, rows)
    if "patch" in table.rows.columns:  # which is no forecast for the whole disk
        unnumbered = ~table.column("patch").empty & (rows["region"] == NO_REGION)
        useless["a patch with no NOAA number"] = unnumbered & ~table.faulty("region")
    if regions := table.optional("region"):
        several = regions.for_rows(regions.cells.str.contains(_SEVERAL_REGIONS).fill_null(False))
        if "outcome" not in schema:
            useless["one forecast for several NOAA regions, which are scored one by one"] = several
        elif several.any():
            table.notes.append(f"region: {several.sum():,} with several numbers take the first")
    # A row with no day is more likely broken, as by another separator, than without a forecast.
    undated = rows["date" if "date" in key else "valid_from"].is_null()
    useless = {why: marked & ~undated for why, marked in useless.items()}
    skipped = {}
    kept = pl.repeat(True, rows.height, eager=True)
    for why, marked in useless.items():
        if count := int((kept & marked).sum()):
            skipped[why] = count
            kept &= ~marked
    for name in sorted(key, key=lambda name: name not in ("date", "valid_from")):
        if rows[name].has_nulls():
            table.forbid(rows[name].is_null() & ~table.faulty(), f"{name} is empty")
    repeats.forbid_respelled_models(table, rows["model"])
    whole = repeats.without_repeats(table, rows.drop("valid_to", strict=False), kept, key)
    table.refuse_faults(kept)
    return as_records(whole, schema), skipped


def _is_derived(table: Table, rows: pl.DataFrame) -> pl.Series:
    """Of what `export pairs` wrote. Its earlier form had no column to say so."""
    if derived := table.optional("derived"):
        marked = derived.for_rows(derived.cells.str.contains("^1"))
        return (marked & rows["model"].cast(pl.String).is_in(DERIVED_NAMES)).fill_null(False)
    if tuple(table.layout.titles) != _UNMARKED_EXPORT:
        return pl.repeat(False, len(rows), eager=True)
    models = rows["model"].cast(pl.String)
    return models.eq_missing(CONSENSUS_NAMES[(models == CONSENSUS_NAMES[1]).any()])


def as_records(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return rows.select(
        (pl.col(name) if name in rows.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in schema.items()
    )
