"""Commands that say what is wrong with a series, and how to correct it."""

import sys
from collections.abc import Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Annotated

import polars as pl
import typer

from monitor.cli import inputs
from monitor.cli.output import Format, Row, key_of, note, print_rows, say, show, warn
from monitor.records.errors import InputError
from monitor.records.series import SeriesKey
from monitor.records.spreadsheet import write_csv
from monitor.records.wording import exact_percent
from monitor.settings.scoring import Rules
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.files import read_file
from monitor.sources.tables.own_table import OwnTable, read_own_table
from monitor.status.advice import diagnosis_rows
from monitor.status.corrections import corrected, recalibration_row, with_series
from monitor.status.formats import percents
from monitor.status.json import to_json
from monitor.status.series import worst_first
from monitor.status.standing import Answer, Standing
from monitor.verification.advice.correction import Correction

app = typer.Typer()

_WHOLE = r"-?(0|[1-9][0-9]{0,14})"
_ISSUED_SHOWN = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9)
_TOLD_IN_FULL = 3  # series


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
        typer.Option(metavar="FILE", help="Print this table of forecasts, with corrections."),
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
    if apply:
        _print_own_table(*_applied(apply, given, rows, rules), output)
    else:
        show(rows, output, _print_recalibrations)


def _applied(
    file: Path, given: inputs.Inputs, rows: Sequence[Row], rules: Mapping[SeriesKey, Rules]
) -> tuple[list[str], pl.DataFrame]:
    """The file's table with its corrections. What was done to each series goes to stderr."""
    table, forecasts = _read_forecasts(file, given, list(rules))
    forecasts = with_series(forecasts, {key.model: own for key, own in rules.items()})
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
    corrections = {key_of(row): Correction(row["intercept"], row["slope"]) for row in proven}
    return table.with_columns(corrected(forecasts, corrections).select("corrected", "recommended"))


def _read_forecasts(
    file: Path, given: inputs.Inputs, scored: Sequence[SeriesKey]
) -> tuple[OwnTable, pl.DataFrame]:
    """A table need not name a model, an event or a lead that all the scored series share."""
    labels = {name: {getattr(key, name) for key in scored} for name in ("model", "event", "lead")}
    shared = {name: values.pop() for name, values in labels.items() if len(values) == 1}
    lead = shared.pop("lead", None)
    options = TableOptions.from_flags(
        Reader.CORRECTION, given.column, date_order=given.date_order, unit=given.unit, **shared
    )
    no_outcomes = options.model_copy(update={"columns": {**options.columns, "outcome": ""}})
    table = read_own_table(read_file(file), str(file), no_outcomes)
    warn("\n".join(table.notes))
    untimed = pl.col("issued_at") == pl.col("valid_from")  # an issue time tells the lead itself
    leads = pl.col("lead").fill_null(pl.when(untimed).then(lead))
    return table, table.forecasts.with_columns(leads)


def _print_own_table(titles: Sequence[str], rows: pl.DataFrame, output: Format) -> None:
    if output == Format.JSON:
        typed = pl.DataFrame(map(_as_numbers, rows))
        print(to_json([dict(zip(titles, row, strict=True)) for row in typed.iter_rows()], 2))
        return
    # As a row, since titles may be empty, repeated or formulas.
    header = pl.DataFrame([[title or None for title in titles]], rows.columns, orient="row")
    for part in (header, rows):
        write_csv(part, sys.stdout, header=False, keep_numbers=True)


def _as_numbers(cells: pl.Series) -> pl.Series:
    """If every cell is written as JSON writes a number. So 007 stays text."""
    if cells.dtype == pl.String:
        for number, dtype in ((_WHOLE, pl.Int64), (rf"{_WHOLE}(\.[0-9]+)?(e-[0-9]+)?", pl.Float64)):
            if cells.str.contains(f"^{number}$").all():
                return cells.cast(dtype)
    return cells


def _print_diagnoses(rows: Sequence[Row]) -> None:
    def cells(now: Row, whole: Row) -> list[object]:
        threshold = now["threshold"] and exact_percent(now["threshold"])
        answer = Standing(now["standing"]).answer.short
        return [key_of(now), answer, now["fault"], threshold, whole["fault"]]

    series = list(zip(rows[::2], rows[1::2], strict=True))
    headings = ("series", "answer", "fault now", "say yes\nfrom", "fault in the\nwhole record")
    print_rows(headings, starmap(cells, series))
    in_full = len(series) <= _TOLD_IN_FULL
    for now, whole in series:
        if in_full or Standing(now["standing"]).answer in (Answer.DO_NOT_USE, Answer.CHECK):
            say(f"{key_of(now)}, as of {now['as_of'] or '-'}", style="bold")
            say(now["advice"] + (f"\nWhole record: {whole['advice']}\n" if in_full else "\n"))
    if not in_full:
        note("--model, --event and --lead pick a few series, which are then told in full.")
    if any(now["fault"] not in (None, "inverted") for now, _ in series):
        note("`flare-monitor recalibrate` shows whether a correction would pay.")


def _print_recalibrations(rows: Sequence[Row]) -> None:
    def cells(row: Row) -> list[object]:
        corrected = {point["issued"]: point["corrected"] for point in row["table"]}
        gain = None if row["gain"] is None else f"{row['gain']:+.0%}"
        values = (percents(corrected[issued])[0] for issued in _ISSUED_SHOWN)
        return [key_of(row), row["recommended"], gain, *values]

    ordered = sorted(rows, key=lambda row: not row["recommended"])
    issued = (f"for\n{exact_percent(each)}" for each in _ISSUED_SHOWN)
    print_rows(("series", "use it", "Brier score\nsaved", *issued), map(cells, ordered))
    note("Under each issued probability is its correction; --table OUT.csv writes them all.")
    for row in ordered:
        say(f"{key_of(row)}: {row['advice']}")
