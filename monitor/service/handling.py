"""What an operator does about an alert, the same from the command line and over HTTP."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from monitor.engine.derivation import stored_rules
from monitor.engine.notes import add_note
from monitor.records.days import ALL_TIME, Days
from monitor.records.errors import InputError
from monitor.records.notes import Note, Seen
from monitor.records.series import Selection
from monitor.settings import Settings
from monitor.status.fleet import fleet_at
from monitor.status.notes import open_faults, silent_since
from monitor.status.reading import read_histories, take_snapshot
from monitor.status.standing import Standing
from monitor.store.forecasts import first_day
from monitor.store.notes import read_notes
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
) -> Note:
    """Put one note on the wanted series' alerts: those that are on now, or were on `day`."""
    if not any(map(wanted, read_series(connection))):
        raise InputError("no series matches; `flare-monitor status` lists them")
    if day and day > now.date():
        raise InputError(f"{day} is in the future: today is {now.date()} in UTC")
    if day and day < ALL_TIME.first:
        raise InputError(f"a day is from {ALL_TIME.first} on; got {day}")
    seen = sorted(
        _alerts_on(connection, settings, wanted, day)
        if day
        else _alerts_now(connection, settings, wanted, now)
    )
    if not seen:
        when = f"had an alert on {day}" if day else "has an alert now; for a past one, give its day"
        raise InputError(f"no series that matches {when}")
    first = seen[0].key._asdict()
    note = Note(
        kind="acknowledged",
        **{name: v for name, v in first.items() if all(getattr(s.key, name) == v for s in seen)},
        day=max((each.day for each in seen if each.fault != "stale"), default=now.date()),
        alerts=tuple(seen),
        text=text.strip(),
        author=author.strip(),
        written_at=now,
    )
    return add_note(connection, note)


def record_mending(
    connection: Connection, model: str, day: date, *, text: str, author: str, now: datetime
) -> Note:
    """The model is judged afresh from `day`, the first day that the mended model forecasts."""
    if not (first := first_day(connection, model)):
        raise InputError(
            f"no model {model!r} has sent forecasts; `flare-monitor status` lists the models"
        )
    if day > (tomorrow := now.date() + timedelta(1)):
        raise InputError(f"{day} is in the future: give a day up to tomorrow, {tomorrow} in UTC")
    if day < first:
        raise InputError(f"{day} is before the record of {model}, which begins on {first}")
    if later := [each for each in stored_rules(connection)(model).mended if each > day]:
        raise InputError(_why_not_earlier(connection, model, later))
    note = Note(
        kind="mended",
        model=model,
        day=day,
        text=text.strip(),
        author=author.strip(),
        written_at=now,
    )
    return add_note(connection, note)


def _why_not_earlier(connection: Connection, model: str, later: Sequence[date]) -> str:
    """It may correct the later date, or be another mending. Only the operator knows."""
    options = [
        f"--withdraw {note.id}"
        for note in read_notes(connection)
        if (note.kind, note.model) == ("mended", model) and note.day in later
    ]
    remedy = (
        f"first take it back, with `flare-monitor notes {' '.join(options)}`"
        if options
        else "change the model's `since` in the settings"
    )
    return f"{model} is judged from a later day, {later[-1]}. If that is wrong, {remedy}"


def _alerts_now(
    connection: Connection, settings: Settings, wanted: Selection, now: datetime
) -> Iterator[Seen]:
    # Whether a model is silent depends on series that are not wanted, too.
    for model in fleet_at(take_snapshot(connection, settings.confidence), settings, now).models:
        for status in (each for each in model.entries if wanted(each.view.key)):
            view = status.view
            yield from (Seen(view.key, fault, day) for fault, _, day in open_faults(view))
            if (status.stopped or model.silent) and (
                model.notifies or status.standing != Standing.ENDED
            ):
                yield Seen(view.key, "stale", silent_since(view))


def _alerts_on(
    connection: Connection, settings: Settings, wanted: Selection, day: date
) -> Iterator[Seen]:
    for history in read_histories(connection, wanted):
        view = history.view(settings.confidence, Days(last=day))
        yield from (Seen(view.key, fault, last) for fault, _, last in open_faults(view))
