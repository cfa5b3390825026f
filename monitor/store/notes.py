"""Operators' notes. They are records: nothing derives them, so no rebuild touches them."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Boolean, Column, Connection, Date, DateTime, Integer, Table, Text, select

from monitor.records.notes import Note, Seen
from monitor.records.series import SeriesKey
from monitor.store.tables import metadata, required, serial

notes = Table(
    "notes",
    metadata,
    serial(),
    required("kind", Text),
    required("model", Text),
    Column("event", Text),
    Column("lead", Integer),
    Column("scope", Text),
    required("day", Date),
    required("text", Text),
    required("author", Text),
    required("written_at", DateTime),
    required("alerts", Text),  # as JSON
    required("told", Boolean),  # it has been passed on to those who were sent its alerts
    sqlite_autoincrement=True,  # or a withdrawn note's number would pass to the next one
)
_ALERTS = TypeAdapter(tuple[Seen, ...], config={"defer_build": True})


def read_notes(connection: Connection, *, untold: bool = False) -> list[Note]:
    """Oldest first."""
    columns = (column for column in notes.c if column is not notes.c.told)
    query = select(*columns).order_by(notes.c.day, notes.c.id)
    rows = connection.execute(query.where(~notes.c.told) if untold else query)
    return [
        replace(Note(**row._asdict()), alerts=_ALERTS.validate_json(row.alerts)) for row in rows
    ]


def stored_notes(connection: Connection) -> Callable[[SeriesKey], tuple[Note, ...]]:
    """Each series' notes, its model's among them."""
    by_model = defaultdict(list)
    for note in read_notes(connection):
        by_model[note.model].append(note)
    return lambda key: tuple(n.on_series(key) for n in by_model[key.model] if n.is_about(key))


def insert_note(connection: Connection, note: Note) -> Note:
    values = {name: value for name, value in vars(note).items() if name != "id"}
    values |= {"alerts": _ALERTS.dump_json(note.alerts).decode(), "told": not note.alerts}
    key: Any = connection.execute(notes.insert().values(values)).inserted_primary_key
    return replace(note, id=key.id)


def mark_told(connection: Connection, told: Collection[Note]) -> None:
    connection.execute(notes.update().where(notes.c.id.in_(n.id for n in told)).values(told=True))


def delete_note(connection: Connection, note: Note) -> None:
    connection.execute(notes.delete().where(notes.c.id == note.id))
