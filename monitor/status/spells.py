"""The runs of days on which a series was on alert, shifted or stuck."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

from monitor.status.outline import Outline
from monitor.status.sentences import shift_evidence
from monitor.status.series import SeriesView
from monitor.status.standing import STUCK_DAYS, Standing


class Spell(NamedTuple):
    standing: Standing
    start: date
    last: date | None  # its last known day; None while it lasts
    evidence: str


def spells_of(view: SeriesView, outline: Outline | None = None) -> list[Spell]:
    """Newest first. Without the series' record, only the alerts are known."""
    spells = [
        Spell(Standing(each.alert), each.start, each.end and each.end - timedelta(1), each.evidence)
        for each in view.episodes
    ]
    if outline:
        spells += [*_shifts(view, outline.history.shifts), *_stuck(view, outline)]
    return sorted(spells, key=lambda spell: spell.start, reverse=True)


def _shifts(view: SeriesView, shifts: pl.DataFrame) -> Iterator[Spell]:
    for day, since, factor in shifts.unique("since", keep="last", maintain_order=True).rows():
        last = None if view.shift and view.shift.since == since else day
        yield Spell(Standing.SHIFTED, since, last, shift_evidence(factor))


def _stuck(view: SeriesView, outline: Outline) -> Iterator[Spell]:
    run, scored = pl.col("stuck_days"), outline.history.pairs["date"].unique().sort()
    ends = outline.timeline.filter(run >= STUCK_DAYS, run.shift(-1, fill_value=0) < run)
    for last, days in ends.select("date", run).rows():
        start = scored.filter(scored <= last).tail(days)[0]
        evidence = f"It gave one probability on {days} scored days."
        yield Spell(Standing.STUCK, start, None if last == view.as_of else last, evidence)
