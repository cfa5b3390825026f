"""`verify`: how each series in some files is doing. It loads nothing of the database's."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import inputs, standings
from monitor.cli.output import Format
from monitor.records.errors import InputError
from monitor.records.spreadsheet import write_csv
from monitor.status.series import Status, status_of

app = typer.Typer()


@app.command()
@inputs.bundled(without=["db"])
def verify(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    timeline: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each day's verdict here.")
    ] = None,
    window: standings.WindowOption = None,
    curves: standings.CurvesOption = False,
    fail_on: standings.FailOnOption = None,
) -> None:
    """Judge the forecasts in files as of their last day, and store nothing."""
    limit = standings.failing_standing(fail_on)
    if not given.files:
        raise typer.BadParameter("name one; `status` reads the database", param_hint="FILE")
    given.refuse_overwriting(timeline)
    confidence, days = given.confidence, given.days
    statuses: list[Status] = []
    with ExitStack() as stack:
        out = None
        for history in given.histories():
            if not history.touches(days):
                continue
            if timeline:  # opened only now, so that a refused file leaves the last one in place
                out = out or stack.enter_context(timeline.open("w", encoding="utf-8", newline=""))
                write_csv(history.plain_timeline(days), out, header=not statuses)
            statuses.append(status_of(history.view(confidence, days)))
    if not statuses:
        raise InputError(f"no pairs in {', '.join(map(str, given.files))} match")
    statuses.sort(key=lambda each: each.rank)
    standings.show(statuses, output, window or "all", curves, confidence)
    standings.fail_on(limit, statuses, named=bool(given.model))
