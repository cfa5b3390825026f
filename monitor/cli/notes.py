"""Commands for handling an alert."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy import Connection

from monitor.cli import inputs
from monitor.cli.database import opened
from monitor.cli.output import Format, warn, write
from monitor.engine.notes import withdraw_notes
from monitor.records.days import utc_now
from monitor.records.errors import InputError
from monitor.records.notes import Note
from monitor.records.series import Selection
from monitor.service import handling
from monitor.settings import Settings
from monitor.store.notes import read_notes

app = typer.Typer()

ModelOption = Annotated[str, typer.Option("--model", help="The model's name.")]
NoteOption = Annotated[str, typer.Option("--note", metavar="TEXT", help="What others should know.")]
AuthorOption = Annotated[str, typer.Option("--author", metavar="NAME", help="Who says so.")]


def _on(meaning: str) -> object:
    return typer.Option("--on", formats=["%Y-%m-%d"], metavar="DATE", help=meaning)


@app.command()
def acknowledge(
    model: ModelOption,
    note: NoteOption,
    on: Annotated[datetime | None, _on("A day of a past episode.")] = None,
    author: AuthorOption = "",
    event: inputs.EventOption = None,
    lead: inputs.LeadOption = None,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Put one note on a model's alerts, to show that they have been seen. No verdict changes."""

    wanted, day = Selection([model], event, lead), on.date() if on else None
    with _writing(db, config) as (connection, settings):
        added = handling.acknowledge(
            connection, settings, wanted, day, text=note, author=author, now=utc_now()
        )
    _print([added])
    warn("The running service tells those who were sent these alerts.")


@app.command()
def mended(
    model: ModelOption,
    on: Annotated[datetime, _on("The first day that the mended model forecasts, up to tomorrow.")],
    note: NoteOption = "",
    author: AuthorOption = "",
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Record that a model was mended, so that it is judged afresh from that day."""

    with _writing(db, config) as (connection, _):
        added = handling.record_mending(
            connection, model, on.date(), text=note, author=author, now=utc_now()
        )
    _print([added])
    warn(
        f"{model} is now judged on its forecasts from {added.day} on. "
        f"`flare-monitor notes --withdraw {added.id}` takes this back."
    )


@app.command()
def notes(
    withdraw: Annotated[
        list[int] | None, typer.Option(metavar="NUMBER", help="Take this note back; repeatable.")
    ] = None,
    output: inputs.FormatOption = Format.TABLE,
    model: inputs.ModelOption = None,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """List the acknowledgements and mended dates, or take one back."""

    if withdraw and model:
        raise InputError("--withdraw takes a note's number, and no --model")
    if withdraw:
        with _writing(db, config) as (connection, _):
            found = withdraw_notes(connection, withdraw)
    else:
        with opened(db, config, reading=True) as (database, _), database.read() as reading:
            found = [note for note in read_notes(reading) if not model or note.model in model]
    if output != Format.TABLE:
        write([note.as_json() for note in found], output)
    elif found:
        _print(found, "withdrew note" if withdraw else "note")
    else:
        warn("No notes. `acknowledge` and `mended` write them.")


@contextmanager
def _writing(db: str | None, config: Path | None) -> Iterator[tuple[Connection, Settings]]:
    # Opened as for reading, so that a note makes no new database and applies no scoring settings.
    with (
        opened(db, config, reading=True) as (database, settings),
        database.write() as connection,
    ):
        yield connection, settings


def _print(notes: Sequence[Note], label: str = "note") -> None:
    for note in notes:
        print(f"{label} {note.id}, on {note.subject}. {note}")
