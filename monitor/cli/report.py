"""The command that writes a report."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.analysis import parse_probability
from monitor.cli.database import opened
from monitor.cli.output import warn
from monitor.records.days import utc_now
from monitor.records.errors import InputError
from monitor.records.wording import plural
from monitor.report.sources import Sources
from monitor.report.summary import Summary
from monitor.web.report import Report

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
    charts: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", file_okay=False, help="Save each chart there, as an SVG."),
    ] = None,
) -> None:
    """Write a verification report: a summary, then each series with its charts, in one file."""

    # With the two arguments swapped, the report would replace the data.
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report comes first, and its name ends in .html; got {out}")
    given.refuse_overwriting(out)
    made = Report(Summary.of(_sources(given), given.days, given.settings, threshold))
    # The service knows nothing of what is in the files.
    page_url = "" if given.files else str(given.settings.public_url or "")
    out.write_text(made.html(utc_now(), page_url, whole=not summary), encoding="utf-8")
    warn(f"Wrote {out}")
    if charts:
        files = made.svg_files()
        charts.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (charts / name).write_text(text, encoding="utf-8")
        warn(f"Wrote {plural(len(files), 'chart')} in {charts}")


def _sources(given: inputs.Inputs) -> Sources:
    if given.files:
        return Sources.of_files(list(given.histories()), given.observed_in_files)
    with opened(given.db, given.config, reading=True) as (database, _), database.read() as reading:
        if given.opens is None:
            return Sources.read(reading, given.wanted, given.days)
        stored = Sources.read(reading, lambda _: False, given.days)
    return replace(stored, histories=list(given.histories()))
