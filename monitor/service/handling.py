"""What an operator does about an alert, the same from the command line and over HTTP."""

from collections.abc import Iterator
from datetime import date, datetime

from sqlalchemy import Connection

from monitor.engine.notes import add_notes
from monitor.records.days import ALL_TIME, Days
from monitor.records.errors import InputError
from monitor.records.notes import Note
from monitor.records.series import Selection, SeriesKey
from monitor.settings import Settings
from monitor.status.fleet import fleet_now
from monitor.status.reading import read_histories, take_snapshot
from monitor.status.standing import Standing
from monitor.store.forecasts import read_models
from monitor.store.series import read_series


def acknowledge(
    connection: Connection,
    settings: Settings,
    wanted: Selection,
    day: date | None,
    *,
    text: str,
    author: str,
    now: datetime,
) -> list[Note]:
    """Put a note on each wanted series that has an alert on now, or that had one on `day`."""
    if not any(map(wanted, read_series(connection))):
        raise InputError("no series matches; `flare-monitor status` lists them")
    if day:
        _refuse_impossible(day, now)
        days = dict.fromkeys(_alerting_on(connection, settings, wanted, day), day)
    else:
        days = dict(_alerting_now(connection, settings, wanted, now))
    if not days:
        when = f"had an alert on {day}" if day else "has an alert now; for a past one, give its day"
        raise InputError(f"no series that matches {when}")
    notes = [
        Note(
            kind="acknowledged",
            **key._asdict(),
            day=days[key],
            text=text.strip(),
            author=author.strip(),
            written_at=now,
        )
        for key in sorted(days)
    ]
    return add_notes(connection, notes)


def record_mending(
    connection: Connection, model: str, day: date, *, text: str, author: str, now: datetime
) -> Note:
    """The model is judged afresh from `day`, the first day that the mended model forecast."""
    if model not in read_models(connection):
        raise InputError(
            f"no model {model!r} has sent forecasts; `flare-monitor status` lists the models"
        )
    _refuse_impossible(day, now)
    note = Note(
        kind="mended",
        model=model,
        day=day,
        text=text.strip(),
        author=author.strip(),
        written_at=now,
    )
    return add_notes(connection, [note])[0]


def _refuse_impossible(day: date, now: datetime) -> None:
    if day > now.date():
        raise InputError(f"{day} is in the future: today is {now.date()} in UTC")
    if day < ALL_TIME.first:
        raise InputError(f"a day is from {ALL_TIME.first} on; got {day}")


def _alerting_now(
    connection: Connection, settings: Settings, wanted: Selection, now: datetime
) -> Iterator[tuple[SeriesKey, date]]:
    """Each series with the newest day that is known to be in its episode."""
    snapshot = take_snapshot(connection, settings.confidence, wanted=wanted)
    for model in fleet_now(snapshot, settings, now).models:
        for status in model.entries:
            view = status.view
            if view.as_of and (view.unreliable or status.standing == Standing.STUCK):
                yield view.key, view.as_of
            elif view.shift:
                yield view.key, view.shift.day
            elif (status.stopped or model.silent) and (
                model.notifies or status.standing != Standing.ENDED
            ):
                yield view.key, now.date()


def _alerting_on(
    connection: Connection, settings: Settings, wanted: Selection, day: date
) -> Iterator[SeriesKey]:
    for history in read_histories(connection, wanted):
        view = history.view(settings.confidence, Days(last=day))
        if view.unreliable or view.shift:
            yield view.key
