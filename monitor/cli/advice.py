"""Commands that say what is wrong with a series, and how to correct it."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import polars as pl
import typer

from monitor.cli import inputs
from monitor.cli.output import Format, Row, console, key_of, note, print_rows, show, warn
from monitor.records.errors import InputError
from monitor.records.series import SeriesKey
from monitor.records.spreadsheet import write_csv
from monitor.settings.scoring import Rules
from monitor.settings.tables import Reader, TableOptions
from monitor.status.advice import diagnosis_rows
from monitor.status.corrections import corrected, recalibration_row, with_series
from monitor.status.json import to_json
from monitor.status.series import worst_first
from monitor.verification.advice.correction import Correction

app = typer.Typer()

_ISSUED_SHOWN = (0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)


@app.command()
@inputs.bundled()
def diagnose(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
) -> None:
    """Say what is wrong with each series, and which yes/no threshold to use now."""

    views = worst_first(
        history.view(given.confidence, given.days) for history in given.scored_histories()
    )
    show([row for view in views for row in diagnosis_rows(view)], output, _print_diagnoses)


@app.command()
@inputs.bundled()
def recalibrate(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    table: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write the whole tables here.")
    ] = None,
    apply: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Print these forecasts as CSV, with their corrections."),
    ] = None,
) -> None:
    """Fit a table from issued to corrected probability, and say whether it is worth using."""

    given.refuse_overwriting(table)
    inputs.refuse_overwriting(apply, table)
    rows, rules = [], {}
    for history in given.scored_histories():
        rows.append(recalibration_row(history, given.days))
        rules[history.key] = history.rules
    if table:
        columns = [*SeriesKey._fields, "as_of", "recommended", "table"]
        with table.open("w", encoding="utf-8", newline="") as out:
            write_csv(pl.DataFrame(rows, schema=columns).explode("table").unnest("table"), out)
    if not apply:
        show(rows, output, _print_recalibrations)
    elif output == Format.JSON:
        in_utc = pl.col(pl.Datetime).dt.replace_time_zone("UTC")
        print(to_json(_applied(apply, given, rows, rules).with_columns(in_utc).to_dicts(), 2))
    else:
        write_csv(_applied(apply, given, rows, rules), sys.stdout)


def _applied(
    file: Path, origin: inputs.Inputs, rows: Sequence[Row], rules: Mapping["SeriesKey", "Rules"]
) -> "pl.DataFrame":
    """The file's forecasts with their corrections. What was done to each series goes to stderr."""

    by_model = {key.model: own for key, own in rules.items()}
    forecasts = with_series(_read_forecasts(file, origin, list(rules)), by_model)
    keys = [SeriesKey(*key) for key in sorted(forecasts[SeriesKey._fields].unique().rows())]
    known = {key_of(row): row for row in rows}
    if not known.keys() & keys:
        raise InputError(
            f"no series in {file} has scored pairs to be corrected from: it holds {keys[0]}, "
            f"and the pairs are of others, such as {next(iter(known))}"
        )
    for key in keys:
        if row := known.get(key):
            warn(f"{key}: {row['advice']}")
        else:
            warn(f"{key}: left as issued, since there are no scored pairs to correct it from.")
    proven = (row for row in rows if row["recommended"])
    return corrected(forecasts, {key_of(r): Correction(r["intercept"], r["slope"]) for r in proven})


def _read_forecasts(
    file: Path, origin: inputs.Inputs, scored: Sequence["SeriesKey"]
) -> "pl.DataFrame":
    """A table need not name a model, an event or a lead that all the scored series share."""

    labels = {name: {getattr(key, name) for key in scored} for name in ("model", "event", "lead")}
    shared = {name: values.pop() for name, values in labels.items() if len(values) == 1}
    lead = shared.pop("lead", None)
    given = TableOptions.from_flags(
        Reader.IMPORT, origin.column, date_order=origin.date_order, unit=origin.unit, **shared
    )
    no_outcomes = given.model_copy(update={"columns": {**given.columns, "outcome": ""}})
    forecasts = pl.concat(batch.forecasts for batch in inputs.read_and_warn([file], no_outcomes))
    if forecasts.is_empty():
        raise InputError(f"{file} holds no forecasts, which need a date and a probability")
    untimed = pl.col("issued_at") == pl.col("valid_from")  # an issue time tells the lead itself
    return forecasts.with_columns(pl.col("lead").fill_null(pl.when(untimed).then(lead)))


def _print_diagnoses(rows: Sequence[Row]) -> None:
    out = console()
    for row in rows:
        if row["current"]:
            out.print(
                f"{key_of(row)}: {row['standing']}, as of {row['as_of'] or '-'}", style="bold"
            )
            out.print(f"  {row['explanation']}\n  Advice: {row['advice']}")
        else:
            out.print(f"  Whole record: {row['advice']}\n")
    if any(row["fault"] and row["current"] for row in rows):
        out.print("`flare-monitor recalibrate` shows whether a correction would pay.", style="dim")


def _print_recalibrations(rows: Sequence[Row]) -> None:
    def cells(row: Row) -> list[object]:
        corrected = {point["issued"]: point["corrected"] for point in row["table"]}
        gain = "-" if row["gain"] is None else f"{row['gain']:+.0%}"
        values = (corrected[issued] for issued in _ISSUED_SHOWN)
        return [key_of(row), row["recommended"], gain, *values]

    ordered = sorted(rows, key=lambda row: not row["recommended"])
    print_rows(("series", "use it", "gain", *map(str, _ISSUED_SHOWN)), map(cells, ordered))
    note("Under each issued probability is its correction; --table OUT.csv writes them all.")
    for row in ordered:
        console().print(f"{key_of(row)}: {row['advice']}")
