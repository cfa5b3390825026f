"""What operators have written about a model: that they have seen an alert, or mended it."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any, Literal, NamedTuple, Self
from unicodedata import category

from monitor.records.errors import InputError
from monitor.records.series import Selection, SeriesKey

MAX_NOTE_LENGTH, MAX_AUTHOR_LENGTH = 2000, 100


# A drifting series is always unreliable too, so the two are acknowledged as one.
Fault = Literal["unreliable", "shifted", "stuck", "stale"]


class Seen(NamedTuple):
    """An alert that is acknowledged."""

    key: SeriesKey
    fault: Fault
    day: date  # one of its days: a corrected record or another setting can move its start


@dataclass(frozen=True, kw_only=True)
class Note:
    """An acknowledgement is of some of a model's alerts. A mending is of the whole model."""

    id: int = 0  # given when it is stored
    kind: Literal["acknowledged", "mended"]
    model: str
    event: str | None = None  # these three are set where all its alerts share them
    lead: int | None = None
    scope: Literal["disk", "region"] | None = None
    day: date  # the first day of the mended model, or a day of what is acknowledged
    alerts: tuple[Seen, ...] = ()  # with none, it acknowledges whatever its series had on `day`
    text: str
    author: str
    written_at: datetime

    def __post_init__(self) -> None:
        if self.kind == "acknowledged" and not self.text:
            raise InputError("an acknowledgement needs a note, such as who is looking into it")
        for what, text, most in (
            ("a note", self.text, MAX_NOTE_LENGTH),
            ("an author's name", self.author, MAX_AUTHOR_LENGTH),
        ):
            if len(text) > most:
                raise InputError(f"{what} has at most {most:,} characters; got {len(text):,}")
            if any(category(each) in ("Cc", "Cs") for each in "".join(text.split())):
                raise InputError(f"{what} must be plain text, with no control characters")

    def is_about(self, key: SeriesKey) -> bool:
        if self.alerts:
            return any(each.key == key for each in self.alerts)
        return Selection([self.model], self.event, self.lead, self.scope)(key)

    def on_series(self, key: SeriesKey) -> Self:
        """Without the alerts of other series."""
        return replace(self, alerts=tuple(each for each in self.alerts if each.key == key))

    def acknowledges(
        self, start: date, end: date | None = None, fault: Fault = "unreliable"
    ) -> bool:
        """Whether the note is on a spell of that fault, from `start` until the day before `end`."""
        days = [a.day for a in self.alerts if a.fault == fault] if self.alerts else [self.day]
        return self.kind == "acknowledged" and any(start <= d < (end or date.max) for d in days)

    @property
    def subject(self) -> str:
        if self.event and self.lead and self.scope:
            return str(SeriesKey(self.model, self.event, self.lead, self.scope))
        if series := {each.key for each in self.alerts}:
            return f"{len(series)} series of {self.model}"
        return self.model

    def as_json(self) -> dict[str, Any]:
        alerts = [{**key._asdict(), "fault": fault, "day": day} for key, fault, day in self.alerts]
        return vars(self) | {"alerts": alerts, "written_at": self.written_at.replace(tzinfo=UTC)}

    def __str__(self) -> str:
        """As in "Acknowledged by Ana on 2024-03-02: the magnetograms are late"."""
        by = f" by {self.author}" if self.author else ""
        if self.kind == "mended":
            opening = f"Mended on {self.day}" + (f" (recorded{by})" if by else "")
        else:
            opening = f"Acknowledged{by} on {self.written_at.date()}"
        return f"{opening}: {self.text}" if self.text else f"{opening}."
