"""Finds the series that a request asks for."""

import re
from collections.abc import Callable
from typing import TypeVar

from fastapi import HTTPException, Request
from sqlalchemy import Connection

from monitor.records.errors import InputError, MonitorError
from monitor.records.series import Selection, SeriesKey
from monitor.service.runtime import Service
from monitor.status.history import History
from monitor.status.reading import read_histories

T = TypeVar("T")


def only(*keys: str) -> Callable[[Request], None]:
    """A dependency that refuses other keys, since a mistyped one would pick other series."""

    def check(request: Request) -> None:
        for key in request.query_params:
            if key not in keys:
                taken = ", ".join(keys) or "none"
                raise HTTPException(
                    422, f"{key!r} is not a key of this address, which takes {taken}"
                )
            if len(request.query_params.getlist(key)) > 1:
                raise HTTPException(422, f"the key {key} is given more than once")

    return check


def selected(model: str = "", event: str = "", lead: str = "", scope: str = "") -> Selection:
    """The series that a query string picks. What is left out or blank matches every series."""
    if lead and not (lead.isascii() and lead.isdecimal() and len(lead) < 9):
        raise HTTPException(422, f"a lead is a number of days; got {lead!r}")
    # The + of an event that is typed into an address arrives as a space.
    named = re.sub(r" (?=/|$)", "+", event)
    try:
        return Selection([model] if model else None, named, int(lead) if lead else None, scope)
    except InputError as error:
        raise HTTPException(422, str(error)) from None


def stored_history(service: Service, key: SeriesKey) -> History | None:
    return stored(service, lambda db: next(read_histories(db, lambda each: each == key), None))


def stored(service: Service, read: Callable[[Connection], T]) -> T | None:
    """None while the database is away. If that is already known, it is not tried."""
    if service.state.database_error:
        return None
    try:
        with service.database.read() as connection:
            return read(connection)
    except MonitorError:
        return None
