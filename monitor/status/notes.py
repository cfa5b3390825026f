"""Which of a series' alerts can be acknowledged, and which notes still apply to it."""

from collections.abc import Iterator
from datetime import date, timedelta

from monitor.records.notes import Fault, Note
from monitor.status.series import SeriesView
from monitor.verification.alerts.days import YEAR


def open_faults(view: SeriesView) -> Iterator[tuple[Fault, date, date]]:
    """Each fault that its newest records show, with the first and last days known to be in it."""
    if verdict := view.verdict:
        if starts := [episode.start for episode in view.episodes if episode.end is None]:
            yield "unreliable", min(starts), verdict.date
        if view.stuck:
            yield "stuck", verdict.date - timedelta(verdict.stuck_days - 1), verdict.date
    if view.shift:
        yield "shifted", view.shift.since, view.shift.day


def silent_since(view: SeriesView) -> date:
    """A spell of staleness is known by the day of the forecast before it. A newer one ends it."""
    return view.last_issued.date() if view.last_issued else date.min


def current_notes(view: SeriesView) -> list[Note]:
    """Those on an alert that is still on, and a mending of the past year."""
    starts: dict[Fault, date] = {fault: start for fault, start, _ in open_faults(view)}
    starts["stale"] = silent_since(view)
    lately = view.mended and (not view.as_of or (view.as_of - view.mended).days < YEAR)
    return [
        note
        for note in view.notes
        if any(note.acknowledges(start, fault=fault) for fault, start in starts.items())
        or (note.kind == "mended" and note.day == view.mended and lately)
    ]
