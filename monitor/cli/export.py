"""Commands that write stored data to standard output."""

import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import polars as pl
import typer

from monitor.cli import inputs
from monitor.metrics.history import openmetrics
from monitor.pairing.pairs import VALID_FROM
from monitor.records.batches import PAIRS
from monitor.records.days import utc_now
from monitor.records.errors import InputError
from monitor.records.events import NO_REGION
from monitor.records.spreadsheet import write_csv
from monitor.settings import Settings
from monitor.status.history import TIMELINE_COLUMNS
from monitor.status.reading import read_histories

app = typer.Typer()
export = typer.Typer(help="Write stored data to standard output.", no_args_is_help=True)
app.add_typer(export, name="export")


@export.command("pairs")
@inputs.bundled(without=inputs.FILE_OPTIONS)
def export_pairs(
    given: inputs.Inputs,
) -> None:
    """The scored pairs as CSV, which `verify` and `import` read back."""

    region = pl.col("region").replace(NO_REGION, None)
    # Where a day can hold several windows, the time tells them apart.
    short = pl.col("event").str.contains(r"/(1?\d|2[0-3])h$")
    start = pl.when(short).then(VALID_FROM.dt.to_string("%Y-%m-%dT%H:%M:%SZ"))
    day = pl.coalesce(start, pl.col("date").cast(pl.String)).alias("date")
    opens = VALID_FROM.dt.to_string("%H:%M").alias("opens")
    columns = (day, "model", "event", "lead", region, "probability", "outcome")
    days = given.days
    _write_all(
        (
            each.plain_pairs(days).with_columns(derived=int(each.derived))
            for each in given.histories()
        ),
        PAIRS.to_frame().with_columns(derived=0),
        (*columns, "distribution", "spread", opens, "derived"),
    )


@export.command("timeline")
@inputs.bundled(without=inputs.FILE_OPTIONS)
def export_timeline(
    given: inputs.Inputs,
) -> None:
    """Each series' verdict on each scored day, as CSV."""

    days, histories = given.days, given.histories()
    frames = (history.plain_timeline(days) for history in histories)
    _write_all(frames, pl.DataFrame(schema=TIMELINE_COLUMNS), TIMELINE_COLUMNS)


def _write_all(
    frames: Iterable[pl.DataFrame], empty: pl.DataFrame, columns: Sequence[str | pl.Expr]
) -> None:
    remaining = iter(frames)
    write_csv(next(remaining, empty).select(columns), sys.stdout)
    for frame in remaining:
        write_csv(frame.select(columns), sys.stdout, header=False)


@export.command("openmetrics")
@inputs.bundled(without=inputs.FILE_OPTIONS)
def export_openmetrics(
    given: inputs.Inputs,
    demo: Annotated[bool, typer.Option("--demo", help="The demo's simulated past.")] = False,
) -> None:
    """Past days' metrics, in the form that Prometheus loads as history."""

    wanted, days = given.wanted, given.days
    now = utc_now()
    if demo and given.db:
        raise InputError("give --demo or --db, not both")
    if demo:
        from monitor.demo import demo_database  # which loads the service

        settings = Settings.model_construct()
        with demo_database(now) as database, database.read() as connection:
            histories = iter([*read_histories(connection, wanted)])
    else:
        settings, histories = given.settings, given.histories()
    # The format is UTF-8 with bare line feeds, whatever the terminal's.
    pieces = openmetrics(histories, settings.confidence, days, now)
    sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
