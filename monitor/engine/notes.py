"""Stores and withdraws notes, and updates what depends on them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from monitor.engine.derivation import stored_rules
from monitor.engine.update import rebuild
from monitor.records.errors import InputError
from monitor.records.notes import Note
from monitor.store.notes import delete_note, insert_note, read_notes
from monitor.store.series import mark_changed, series_ids


def add_note(connection: Connection, note: Note) -> Note:
    """The note as stored. One that is there already is kept, so a request can be repeated."""
    for old in read_notes(connection):
        if old == replace(note, id=old.id, written_at=old.written_at):
            return old
    stored = insert_note(connection, note)
    _follow(connection, [stored])
    return stored


def withdraw_notes(connection: Connection, ids: Collection[int]) -> list[Note]:
    notes = [note for note in read_notes(connection) if note.id in ids]
    if missing := set(ids) - {note.id for note in notes}:
        raise InputError(f"there is no note {min(missing)}; `flare-monitor notes` lists them")
    for note in notes:
        delete_note(connection, note)
    _follow(connection, notes)
    return notes


def _follow(connection: Connection, changed: Sequence[Note]) -> None:
    if mended := {note.model for note in changed if note.kind == "mended"}:
        rebuild(connection, stored_rules(connection), mended)
    ids = series_ids(connection)
    mark_changed(connection, [ids[key] for key in ids if any(n.is_about(key) for n in changed)])
