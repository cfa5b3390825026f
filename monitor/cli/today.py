"""The command that shows what the models say of today."""

import typer
from rich import box
from rich.table import Column, Table

from monitor.cli import inputs
from monitor.cli.database import opened
from monitor.cli.output import Format, console, print_table, warn, write
from monitor.records.days import utc_now
from monitor.records.wording import percent
from monitor.status.fleet import fleet_at
from monitor.status.reading import take_snapshot
from monitor.today import words
from monitor.today.issued import read_corrections, read_issued
from monitor.today.json import current_forecasts
from monitor.today.outlooks import Outlook, Today
from monitor.today.words import day_name

app = typer.Typer()


@app.command("today")
@inputs.bundled(without=[*inputs.FILE_OPTIONS, "first", "last"])
def show_today(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
) -> None:
    """Show each model's current forecast, and how far it can be trusted."""

    wanted, now = given.wanted, utc_now()
    with (
        opened(given.db, given.config, reading=True) as (database, settings),
        database.read() as connection,
    ):
        snapshot = take_snapshot(connection, settings.confidence, wanted=wanted)
        issued = read_issued(connection, snapshot, now)
        corrections = read_corrections(connection, issued, {})
    today = Today(issued, corrections, fleet_at(snapshot, settings, now).entries, now)
    if not today.lines:
        matching = " that matches these options" if given.model or given.event or given.lead else ""
        warn(f"No forecast{matching} has a window that is open or yet to open.")
    if output != Format.TABLE:
        write([row.model_dump() for row in current_forecasts(today)], output)
        return
    for days in today.outlooks("disk"):
        for outlook in days:
            _print_outlook(outlook, today)
    _print_regions(today)
    console().print(issued.flares.sentence(now.date()))


def _print_outlook(outlook: "Outlook", today: "Today") -> None:

    out = console()
    out.print(f"{outlook.event}  {words.day_name(outlook)} ({outlook.day}, UTC)", style="bold")
    if outlook.lines or outlook.consensus:
        _print_lines(outlook, today)
    missing = ", ".join(dict.fromkeys(status.view.key.model for status in outlook.missing))
    sentences = (
        words.spread(outlook),
        outlook.consensus and words.weights(outlook.consensus),
        missing and f"Not issued yet for day {outlook.lead}: {missing}.",
    )
    out.print("".join(f"{sentence}\n" for sentence in sentences if sentence))


def _print_lines(outlook: "Outlook", today: "Today") -> None:

    figures = (Column(name, justify="right") for name in ("forecast", "corrected"))
    table = Table("model", *figures, "standing", "issued", "", box=box.SIMPLE_HEAD, show_edge=False)
    table.padding = (0, 1, 0, 0)
    for line in filter(None, (outlook.consensus, *outlook.lines)):
        table.add_row(
            words.consensus_title(line),
            percent(line.forecast.probability),
            "" if line.corrected is None else percent(line.corrected),
            line.status.standing,
            words.moment_name(line.forecast.issued_at, today.now),
            words.remarks(line, outlook, today.now),
            style=None if line.status.trusted else "dim",
        )
    print_table(table)


def _print_regions(today: "Today") -> None:

    for days in today.outlooks("region"):
        for outlook in days:
            said = ", ".join(
                f"{line.key.model} {percent(line.forecast.probability)} ({line.status.standing})"
                for line in outlook.lines
            )
            console().print(
                f"Region {outlook.region}  {outlook.event}  {day_name(outlook)}: {said}"
            )
