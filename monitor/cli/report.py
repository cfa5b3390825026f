"""The command that writes a report."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.analysis import parse_probability
from monitor.cli.database import opened
from monitor.cli.output import warn
from monitor.records.days import utc_now
from monitor.records.errors import InputError
from monitor.report.summary import Summary
from monitor.status.reading import read_histories
from monitor.store.observations import read_observations
from monitor.web.report import render_report

app = typer.Typer()


@app.command()
@inputs.bundled()
def report(
    given: inputs.Inputs,
    out: Annotated[Path, typer.Argument(metavar="OUT.html", help="The file to write.")],
    summary: Annotated[bool, typer.Option("--summary", help="Write the summary alone.")] = False,
    threshold: Annotated[
        float,
        typer.Option(
            parser=parse_probability, metavar="T", help='The probability from which to score "yes".'
        ),
    ] = 0.5,
) -> None:
    """Write a verification report: a summary, then each series with its charts, in one file."""

    # With the two arguments swapped, the report would replace the data.
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report comes first, and its name ends in .html; got {out}")
    given.refuse_overwriting(out)
    days, wanted = given.days, given.wanted
    if given.files:
        histories, seen = list(given.histories()), None
    else:
        with (
            opened(given.db, given.config, reading=True) as (database, _),
            database.read() as reading,
        ):
            histories = list(read_histories(reading, wanted))
            # A flare that peaks on the first day may have started on the day before.
            seen = read_observations(reading, days._replace(first=days.first - timedelta(1)))
    figures = Summary.of(histories, days, given.settings, threshold, seen)
    out.write_text(render_report(figures, utc_now(), whole=not summary), encoding="utf-8")
    warn(f"Wrote {out}")
