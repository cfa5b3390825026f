"""The command that shows what the models say now, or said at a past moment."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import typer
from rich import box
from rich.table import Column, Table

from monitor.cli import inputs
from monitor.cli.database import opened
from monitor.cli.output import PROSE_WIDTH, Format, console, note, print_table, say, warn, write
from monitor.records.days import utc_now
from monitor.records.series import EVERY_SERIES
from monitor.status.fleet import fleet_at
from monitor.status.reading import snapshot_at, take_snapshot
from monitor.today import words
from monitor.today.issued import past_moment, read_corrections, read_issued
from monitor.today.json import current_forecasts
from monitor.today.outlooks import Board, Line, Today

app = typer.Typer()

AtOption = Annotated[
    str | None,
    typer.Option("--at", metavar="TIME", help="A past moment in UTC, such as 2017-09-06T11:50."),
]


@app.command("today")
@inputs.bundled(without=[*inputs.FILE_OPTIONS, "first", "last"])
def show_today(
    given: inputs.Inputs, at: AtOption = None, output: inputs.FormatOption = Format.TABLE
) -> None:
    """Show the chance of a flare in the next 24 hours, and each model's current forecast."""
    wanted, past = given.wanted, at is not None
    now = utc_now() if at is None else past_moment(at, utc_now())
    with (
        opened(given.db, given.config, reading=True) as (database, settings),
        database.read() as connection,
    ):
        snapshot = (
            snapshot_at(connection, settings.confidence, now, wanted)
            if past
            else take_snapshot(connection, settings.confidence, wanted=wanted)
        )
        issued = read_issued(connection, snapshot, now, past=past)
        corrections = read_corrections(connection, issued, {})
    today = Today(issued, corrections, fleet_at(issued.snapshot, settings, now).entries, now)
    picked = wanted != EVERY_SERIES
    if not today.lines:
        matching = " that matches these options" if picked else ""
        warn(f"No forecast{matching} has a window that is open or yet to open.")
    if output != Format.TABLE:
        write([row.model_dump() for row in current_forecasts(today)], output)
        return
    if past:
        console().print(f"As it stood on {words.full_time(now)}.\n", style="bold")
    if picked:
        _print_picked(today)
    else:
        _print_forecasts(today)
    say(issued.flares.sentence(now.date()))
    if past:
        _print_followed(today)


def _print_forecasts(today: Today) -> None:
    if top := today.next_24h:
        figures = (
            ["", *(words.members(each, today) for each in top.outlooks)],
            ["", *map(words.change, top.outlooks)],
        )
        _print_board("Next 24 hours", top, today, figures)
    elif today.days:
        console().print(f"{words.NO_CONSENSUS}\n")
    for board in (*today.days, *today.others):
        _print_board(words.day_name(board), board, today)
    _print_regions(today)
    if any(line.class_only for line in today.lines):
        note(words.CLASS_ONLY)
    if any(each.blend for board in filter(None, (top, *today.days)) for each in board.outlooks):
        note("In brackets: the forecast's weight in the consensus. Times are in UTC.")
        note(f"{today.consensus_name} and {today.history_name} are the monitor's own.")
        note(f"UTC days. {words.AS_SCORED}")


def _print_picked(today: Today) -> None:
    """Only the series that were asked for, and so none of the other members of a consensus."""
    rows = (
        [
            str(line.key) + (f" {line.forecast.region}" if line.forecast.region else ""),
            words.moment_name(line.forecast.valid_from, today.now),
            _cell(line),
            words.moment_name(issued, today.now) if (issued := line.forecast.issued_at) else "",
            "late, not scored" if line.forecast.late else "",
        ]
        for line in sorted(today.lines, key=lambda line: (line.key, line.forecast[:2]))
    )
    if today.lines:
        _print_rows(["", "from", "forecast", "issued", ""], rows)
    if today.missing:
        say(f"Not issued yet: {', '.join(str(each.key) for each in today.missing)}.")


def _print_board(
    title: str, board: Board, today: Today, figures: Iterable[Sequence[str]] = ()
) -> None:
    rows = [row for row in figures if any(row)]
    if any(outlook.blend for outlook in board.outlooks):
        blends = (
            f"{words.chance(each.blend.probability):>5}  {words.answer(each.status)}"
            if each.blend
            else ""
            for each in board.outlooks
        )
        rows.insert(0, [today.consensus_name, *blends])
    rows += ([row.first.key.model, *map(_cell, row.lines)] for row in board.rows)
    remarks = (
        f"{row.first.key.model}: {said}."
        for row in board.rows
        if row.first.key.model != today.history_name
        and (said := words.remarks(row.first, board, today))
    )
    missing = ", ".join(status.key.model for status in board.missing)
    headings = [title, *(outlook.event for outlook in board.outlooks)]
    footer = missing and f"Not issued yet: {missing}." if board.lead else words.left_out(today)
    _print_rows(headings, rows, " ".join(remarks), footer)


def _print_regions(today: Today) -> None:
    rows = []
    for board in today.regions:
        came = today.issued.flares.on(today.now.date(), board.region) if board.lead == 1 else []
        for at, row in enumerate(board.rows):
            region = f"{board.region}" if board.lead == 1 else f"{board.region}, {board.opens:%a}"
            flares = "" if at else words.flares(came)
            rows.append(["" if at else region, row.first.key.model, *map(_cell, row.lines), flares])
    if rows:
        events = (outlook.event for outlook in today.regions[0].outlooks)
        _print_rows(["Region", "model", *events, "flares today"], rows)


def _print_followed(today: Today) -> None:
    followed, out = today.followed, console()
    out.print("\nWhat followed in those 24 hours, and was not known then", style="bold")
    out.print("; ".join(f"{e} {words.CAME[came]}" for e, came in followed.flared.items()) + ".")
    if sentences := words.followed(followed, today.now):
        say(sentences)


def _cell(line: Line | None) -> str:
    if not line:
        return ""
    corrected = "" if line.corrected is None else f", use {words.chance(line.corrected)}"
    weight = f" ({line.weight:.0%})" if line.weight else ""
    said = words.said(line) + " " * (not line.class_only)
    return f"{said:>6} {words.answer(line.status)}{corrected}{weight}"


def _print_rows(headings: Sequence[str], rows: Iterable[Sequence[str]], *footers: str) -> None:
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for row in rows:
        table.add_row(*row)
    print_table(table, PROSE_WIDTH)
    for footer in filter(None, footers):
        say(footer)
    console().print()
