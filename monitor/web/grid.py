"""The fleet as the front page shows it: a league of models by class."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from monitor.notifications.alerts import Kind
from monitor.records.events import LETTER_FLUX, Event
from monitor.records.notes import Note
from monitor.records.series import HISTORY_NAMES, SeriesKey
from monitor.status.fleet import ModelStatus
from monitor.status.notes import current_notes
from monitor.status.series import HEADLINE_WINDOW, Status
from monitor.status.standing import Answer, Standing
from monitor.verification.scores.bootstrap import MIN_FLARE_DAYS

CLASSES = ("C", "M", "X")
_ALERTS = {
    Standing.DRIFTING: Kind.DRIFTING,
    Standing.UNRELIABLE: Kind.UNRELIABLE,
    Standing.SHIFTED: Kind.SHIFTED,
    Standing.STUCK: Kind.STUCK,
}


class Row(NamedTuple):
    model: ModelStatus
    cells: Mapping[str, Sequence[Status]]  # by class, with the main forecast first
    faults: Sequence[Status]  # the series that have an alert on, worst first
    notes: Sequence[Note]  # those that still apply

    @classmethod
    def of(cls, model: ModelStatus) -> "Row":
        entries = sorted(model.entries, key=_main_first)
        return cls(
            model,
            {letter: [e for e in entries if _class(e.key) == letter] for letter in CLASSES},
            [entry for entry in model.entries if alert_of(entry, model)],
            list({n.id: n for entry in model.entries for n in current_notes(entry.view)}.values()),
        )


def league(models: Iterable[ModelStatus], ranked_by: str) -> list[Row]:
    """Best first, by the skill of each model's main forecast of one class; then worst first."""

    def place(row: Row) -> tuple[bool, float, int, str]:
        skills = [
            history_skill(main) for main in row.cells[ranked_by][:1] if _is_whole_class(main.key)
        ]
        skill = next((each for each in skills if each is not None), -math.inf)
        worst = row.model.entries[0].standing.rank if row.faults else len(Standing)
        return row.model.derived, -skill, worst, row.model.name.casefold()

    return sorted(map(Row.of, models), key=place)


def history_skill(status: Status) -> float | None:
    """Of its last year. With hardly a flare, it would only reward the lowest forecast."""
    window = status.view.windows[HEADLINE_WINDOW]
    flares, pairs = window.counts.total_events, window.counts.total_pairs
    itself = status.derived and status.key.model in HISTORY_NAMES
    if itself or status.key.scope != "disk" or min(flares, pairs - flares) < MIN_FLARE_DAYS:
        return None
    return window.figures.skill_flare_history


def kind_of(key: SeriesKey) -> str:
    """What tells a forecast from the usual one of its class: day 1, 24 hours, the full disk.

    >>> kind_of(SeriesKey("a", "M5+/12h", 2, "region")), kind_of(SeriesKey("a", "M", 1, "disk"))
    ('M5+, 12 h, day 2, regions', '')
    """
    event = Event.parse(key.event)
    differences = {
        key.event.partition("/")[0]: not _is_whole_class(key),
        f"{event.hours} h": event.hours != 24,
        f"day {key.lead}": key.lead != 1,
        "regions": key.scope == "region",
    }
    return ", ".join(word for word, differs in differences.items() if differs)


def alert_of(status: Status, model: ModelStatus) -> Kind | None:
    """The worst alert that is on, which names its runbook."""
    late = (status.stopped or model.silent) and status.answer != Answer.ENDED
    return _ALERTS.get(status.standing, Kind.MODEL_STALE if late else None)


def _class(key: SeriesKey) -> str:
    return key.event[0] if key.event[0] in CLASSES else CLASSES[0]


def _is_whole_class(key: SeriesKey) -> bool:
    return Event.parse(key.event).floor == LETTER_FLUX[_class(key)]


def _main_first(status: Status) -> tuple[object, ...]:
    key, event = status.key, Event.parse(status.key.event)
    unusual = status.answer == Answer.ENDED, key.scope, not _is_whole_class(key)
    return *unusual, event.hours != 24, event.hours, event.floor, event.class_only, key.lead
