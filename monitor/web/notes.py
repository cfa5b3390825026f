"""/api/notes: operators acknowledge alerts, and record that a model was mended."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from monitor.engine.notes import withdraw_notes
from monitor.records.batches import Record
from monitor.records.errors import InputError
from monitor.records.notes import Fault
from monitor.records.series import Selection
from monitor.service import handling
from monitor.service.runtime import Service
from monitor.store.database import StoreError
from monitor.store.notes import read_notes
from monitor.today.json import Utc
from monitor.web.push import WAIT_SECONDS
from monitor.web.token import token_required


class Acknowledgement(Record):
    model: str
    note: str = Field(description="What others should know.")
    author: str = ""
    event: str | None = Field(None, description="Only this event; by default every alert.")
    lead: int | None = Field(None, ge=1)
    scope: Literal["disk", "region"] | None = None
    on: date | None = Field(None, description="A day of a past episode.")


class Mending(Record):
    model: str
    on: date = Field(description="The first day that the mended model forecasts.")
    note: str = ""
    author: str = ""


class AcknowledgedAlert(BaseModel):
    model: str
    event: str
    lead: int
    scope: Literal["disk", "region"]
    fault: Fault
    day: date


class StoredNote(BaseModel):
    id: int
    kind: Literal["acknowledged", "mended"]
    model: str
    event: str | None
    lead: int | None
    scope: Literal["disk", "region"] | None
    day: date = Field(description="The mended date, or a day of the acknowledged episode.")
    alerts: list[AcknowledgedAlert]
    text: str
    author: str
    written_at: Utc


def notes_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/api/notes")
    with_token = [Depends(token_required(service.settings))]

    @contextmanager
    def writing(refusal: int = 422) -> Iterator[Connection]:
        with _refusing(refusal), service.database.write(WAIT_SECONDS) as connection:
            yield connection
        service.refresh()  # so that the page shows it at once

    @router.get("")
    def notes(model: Annotated[list[str] | None, Query()] = None) -> list[StoredNote]:
        """Every acknowledgement and mended date, oldest first."""
        with _refusing(), service.database.read() as connection:
            found = read_notes(connection)
        return [StoredNote(**note.as_json()) for note in found if not model or note.model in model]

    @router.post("/acknowledged", dependencies=with_token)
    def acknowledge(sent: Acknowledgement) -> list[StoredNote]:
        """Put one note on a model's alerts, and tell those who were sent them. No verdict
        changes, and sending the same again adds nothing."""
        with writing() as connection:
            added = handling.acknowledge(
                connection,
                service.settings,
                Selection([sent.model], sent.event, sent.lead, sent.scope),
                sent.on,
                text=sent.note,
                author=sent.author,
                now=service.clock(),
            )
        return [StoredNote(**added.as_json())]

    @router.post("/mended", dependencies=with_token)
    def record_mending(sent: Mending) -> StoredNote:
        """Judge a model afresh from a day, which is tomorrow at the latest."""
        now = service.clock()
        with writing() as connection:
            added = handling.record_mending(
                connection, sent.model, sent.on, text=sent.note, author=sent.author, now=now
            )
        return StoredNote(**added.as_json())

    @router.delete("/{number}", dependencies=with_token)
    def withdraw_note(number: int) -> StoredNote:
        """Take a note back by its `id`. Without its mended date, a model is judged as before."""
        with writing(refusal=404) as connection:
            (withdrawn,) = withdraw_notes(connection, [number])
        return StoredNote(**withdrawn.as_json())

    return router


@contextmanager
def _refusing(status: int = 422) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise HTTPException(status, str(error)) from None
    except StoreError:
        raise HTTPException(503, "the database is away or busy; try again") from None
