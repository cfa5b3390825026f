"""The alerts and early warnings of a period, with what operators wrote about them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple, Self

import polars as pl

from monitor.records.days import Days
from monitor.records.notes import Fault, Note
from monitor.records.series import SeriesKey
from monitor.records.wording import plural
from monitor.report import page_budget
from monitor.report.page_budget import named
from monitor.report.period import Period, Result
from monitor.status import sentences
from monitor.status import spells as record
from monitor.status.outline import Outline
from monitor.status.standing import Standing
from monitor.verification.alerts.verdict import ALERTS


class Spell(NamedTuple):
    """A run of days in which a series was on alert, shifted or stuck."""

    key: SeriesKey
    standing: Standing
    start: date
    end: date | None  # the first day without it; None if it outlasted the period
    evidence: str
    notes: Sequence[Note]

    @property
    def when(self) -> str:
        """An alert may have begun as unreliable, and turned to drifting later."""
        days = f"from {self.start} until {self.end}" if self.end else f"since {self.start}"
        return f"on alert {days}" if self.standing in ALERTS else days


class Item(NamedTuple):
    spell: Spell
    notes: list[str]


@dataclass(frozen=True)
class Alerts:
    items: list[Item]
    mendings: list[str]
    left_out: str

    @classmethod
    def of(cls, period: Period, lines: int) -> Self:
        results = period.counted.values()
        repairs = {
            note.id: note
            for result in results
            for note in result.status.view.notes
            if note.kind == "mended" and note.day >= period.days.first
        }
        newest = sorted(repairs.values(), key=lambda note: note.day, reverse=True)
        texts = [f"{note.model}: {_clipped(note)}" for note in newest]
        mendings = page_budget.fitting(texts, lambda text: page_budget.lines_of([text]), lines // 4)
        found = _by_importance([each for r in results for each in _spells(r, period.days)])
        items = [Item(spell, _newest(spell.notes)) for spell in found]
        shown = page_budget.fitting(items, _lines, lines - page_budget.lines_of(mendings))
        return cls(shown, mendings, _left_out(found[len(shown) :], len(texts) - len(mendings)))


def spells_in(result: Result, days: Days) -> list[record.Spell]:
    """Those that overlap `days`, newest first, as they were known on the last of them."""
    history, known = result.history, pl.col("date") <= days.last
    then = replace(history, shifts=history.shifts.filter(known))
    found = record.spells_of(result.status.view, Outline(then, history.timeline.filter(known)))
    return [spell for spell in found if (spell.last or days.last) >= days.first]


def _spells(result: Result, days: Days) -> Iterator[Spell]:
    yield from _alerts(result)
    for standing, start, last, evidence in spells_in(result, days):
        if standing not in ALERTS:
            yield _spell(result, standing, start, last and last + timedelta(1), evidence)


def _alerts(result: Result) -> Iterator[Spell]:
    """A drifting series is always unreliable too, so the two make one spell."""
    view = result.status.view
    for episode in view.episodes:
        if episode.alert != Standing.UNRELIABLE:
            continue
        if episode.end:
            drifts = (each for each in view.episodes if each.alert == Standing.DRIFTING)
            worst = next((e for e in drifts if episode.start <= e.start < episode.end), episode)
            standing, evidence = Standing(worst.alert), worst.evidence
        else:
            standing, evidence = (
                view.state,
                sentences.evidence(view.verdict) if view.verdict else episode.evidence,
            )
        yield _spell(result, standing, episode.start, episode.end, evidence)


def _spell(
    result: Result, standing: Standing, start: date, end: date | None, evidence: str
) -> Spell:
    faults: dict[Standing, Fault] = {Standing.SHIFTED: "shifted", Standing.STUCK: "stuck"}
    fault = faults.get(standing, "unreliable")
    notes = [note for note in result.status.view.notes if note.acknowledges(start, end, fault)]
    return Spell(result.key, standing, start, end, evidence, notes)


def _by_importance(spells: Sequence[Spell]) -> list[Spell]:
    """Spells that are still on come first, and early warnings that passed unremarked come last.

    Within each kind, each model gets one before any gets a second.
    """

    def weight(spell: Spell) -> tuple[object, ...]:
        end = spell.end or date.max
        return date.max - end, not spell.notes, spell.standing.rank, date.max - spell.start

    turns: Counter[str] = Counter()
    places: list[tuple[bool, bool, int, int, Spell]] = []
    for spell in sorted(spells, key=weight):
        turns[spell.key.model] += 1
        passed = bool(spell.end) and spell.standing not in ALERTS and not spell.notes
        places.append((bool(spell.end), passed, turns[spell.key.model], len(places), spell))
    return [spell for *_, spell in sorted(places)]


def _clipped(note: Note) -> str:
    text = " ".join(str(note).split())
    return (
        text
        if len(text) <= page_budget.NOTE_LENGTH
        else f"{text[: page_budget.NOTE_LENGTH]}… (cut short)"
    )


def _newest(notes: Sequence[Note]) -> list[str]:
    earlier = notes[: -page_budget.NOTES_PER_ALERT]
    texts = [_clipped(note) for note in notes[len(earlier) :]]
    return [*texts, f"Left out: {plural(len(earlier), 'earlier note')}."] if earlier else texts


def _lines(item: Item) -> int:
    return 1 + page_budget.lines_of([item.spell.evidence, *item.notes])


def _left_out(spells: Sequence[Spell], repairs: int) -> str:
    parts = []
    if running := [f"{spell.key} {spell.standing}" for spell in spells if not spell.end]:
        parts.append(f"Also still on, with no room for their details: {named(running, 320)}.")
    counts = {"ended alert": len(spells) - len(running), "recorded repair": repairs}
    if rest := [plural(count, noun) for noun, count in counts.items() if count]:
        parts.append(f"Left out: {' and '.join(rest)}.")
    return " ".join(parts)
