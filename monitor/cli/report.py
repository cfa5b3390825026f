"""The command that writes a report."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.analysis import parse_probability
from monitor.cli.inputs import FileArgument
from monitor.cli.output import warn
from monitor.records.days import utc_now
from monitor.records.errors import InputError
from monitor.report.summary import Summary
from monitor.settings import load_settings
from monitor.status.reading import read_histories
from monitor.store.observations import read_observations
from monitor.web.report import render_report

app = typer.Typer()


@app.command()
def report(
    out: Annotated[Path, typer.Argument(metavar="OUT.html", help="The file to write.")],
    file: FileArgument = None,
    summary: Annotated[bool, typer.Option("--summary", help="Write the summary alone.")] = False,
    threshold: Annotated[
        float,
        typer.Option(
            parser=parse_probability, metavar="T", help='The probability from which to score "yes".'
        ),
    ] = 0.5,
    first: inputs.FromOption = None,
    last: inputs.ToOption = None,
    model: inputs.ModelOption = None,
    event: inputs.EventOption = None,
    lead: inputs.LeadOption = None,
    date_order: inputs.DateOrderOption = None,
    unit: inputs.UnitOption = None,
    column: inputs.ColumnOption = None,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Write a verification report: a summary, then each series with its charts, in one file."""

    # With the two arguments swapped, the report would replace the data.
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report comes first, and its name ends in .html; got {out}")
    inputs.refuse_overwriting(file, out)
    days, wanted = inputs.period(first, last), inputs.selection(model, event, lead)
    if file:
        origin = inputs.Origin(file, db, config, date_order, unit, column)
        histories, seen = list(origin.histories(wanted)), None
    else:
        with inputs.opened(db, config, reading=True) as (database, _), database.read() as reading:
            histories = list(read_histories(reading, wanted))
            # A flare that peaks on the first day may have started on the day before.
            seen = read_observations(reading, days._replace(first=days.first - timedelta(1)))
    figures = Summary.of(histories, days, load_settings(config), threshold, seen)
    out.write_text(render_report(figures, utc_now(), whole=not summary), encoding="utf-8")
    warn(f"Wrote {out}")
