"""What each model had said before a period's largest flares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple, Self

import polars as pl

from monitor.pairing.pairs import VALID_FROM
from monitor.records.batches import Observations
from monitor.records.events import MAX_WINDOW_HOURS, NO_REGION, Event
from monitor.records.series import SCOPE, window_hours
from monitor.records.wording import plural
from monitor.report import page_budget
from monitor.report.flares import Occurrence, in_time_order, occurrences
from monitor.report.page_budget import named
from monitor.report.period import Period
from monitor.verification.scores.contingency import least_yes
from monitor.verification.scores.counts import to_ticks


class Column(NamedTuple):
    model: str
    scope: str
    lead: int

    def __str__(self) -> str:
        return f"{self.model}{', regions' if self.scope == 'region' else ''}"


class Said(NamedTuple):
    flare: Occurrence
    # By event, largest first. A model stands under the largest of its events that came true.
    probabilities: dict[str, dict[Column, float]]


@dataclass(frozen=True)
class FlareTable:
    columns: list[Column]
    rows: list[Said]  # in order of time
    largest: Occurrence | None
    notes: list[str]
    complete: bool = True  # no flare is left out

    @classmethod
    def of(cls, period: Period, seen: Observations | None) -> Self:
        rules = next(iter(period.results.values())).history.rules  # all have the same sources
        found = occurrences(period.own_pairs, period.days, seen, rules)
        if not found:
            return cls([], [], None, ["No flare of the classes forecast was recorded."])
        every = {Column(key.model, key.scope, key.lead) for key in period.scored}
        columns = _columns(sorted(every, key=lambda each: (each.model.casefold(), each)))
        said = [
            Said(each, _said(each, period.pairs, columns)) for each in found[: page_budget.FLARES]
        ]
        rows = page_budget.fitting(
            said, lambda row: max(len(row.probabilities), 1), page_budget.FLARES
        )
        shown, unshown = found[: len(rows)], found[len(rows) :]
        notes = [*_sourced(shown, rules.flare_time), *_left_out(unshown, every, columns)]
        rows.sort(key=lambda row: in_time_order(row.flare))
        return cls(columns, rows, found[0], notes, complete=not unshown)

    @property
    def leads(self) -> set[int]:
        return {column.lead for column in self.columns}


def in_percent(probability: float, threshold: float) -> str:
    """A table's cell, which is never rounded across the threshold, nor to 0 or 100.

    >>> [in_percent(p, 0.5) for p in (0, 0.004, 0.0123, 0.254, 0.4996, 0.5, 0.998, 1)]
    ['0', '<1', '1', '25', '49.96', '50', '>99', '100']
    """
    for decimals in range(5):
        near = round(100 * probability, decimals)
        if (near >= round(100 * threshold, 4)) == is_yes(probability, threshold):
            break
    if near in (0, 100) and 0 < probability < 1:
        return ">99" if near else "<1"
    return f"{near:g}"


def is_yes(probability: float, threshold: float) -> bool:
    return bool(to_ticks(probability) >= least_yes(threshold))


def _columns(every: Sequence[Column]) -> list[Column]:
    """Where they do not all fit, each model keeps its shortest lead."""
    if len(every) <= page_budget.FLARE_COLUMNS:
        return list(every)
    firsts: dict[str, Column] = {}
    for column in every:
        firsts.setdefault(column.model, column)
    return list(firsts.values())[: page_budget.FLARE_COLUMNS]


def _said(
    flare: Occurrence, pairs: pl.DataFrame, columns: Sequence[Column]
) -> dict[str, dict[Column, float]]:
    earliest = flare.day - timedelta(hours=MAX_WINDOW_HOURS if flare.at else 0)
    near = pairs.filter(pl.col("date").is_between(earliest, flare.day))
    events = {name: Event.parse(name) for name in near["event"].unique()}
    counts = pl.col("event").is_in([name for name in events if flare.is_of(events[name])])
    if flare.at:
        closes = VALID_FROM + pl.duration(hours=window_hours(near["event"]))
        inside = (closes > flare.at) & VALID_FROM.le(flare.at)
        held = counts & inside & pl.col("region").is_in([NO_REGION, flare.region])
    else:
        # Only its own outcome tells which region flared, or that an M flare came beside an X.
        reached = [name for name in events if events[name].floor <= flare.flux]
        flared = pl.col("event").is_in(reached) & (pl.col("outcome") == 1)
        held = flared | (counts & (pl.col("region") == NO_REGION))

    def order(row: tuple[str, int, float, Column]) -> tuple[object, ...]:
        name, outcome, probability, _ = row
        return -events[name].floor, events[name].hours, name, -outcome, probability

    rows = near.filter(held).select("event", "outcome", "probability", "model", SCOPE, "lead")
    forecasts = [(name, outcome, p, Column(*whose)) for name, outcome, p, *whose in rows.rows()]
    said: dict[str, dict[Column, float]] = {}
    waiting = set(columns)
    for name, _, probability, column in sorted(forecasts, key=order):
        if column in waiting:
            waiting.remove(column)
            said.setdefault(name, {})[column] = probability
    return said


def _sourced(shown: Sequence[Occurrence], flare_time: str) -> Iterator[str]:
    if listed := sorted({each.source for each in shown if each.at}):
        yield f"Flares are shown at their {flare_time} times in UTC (source: {named(listed)})."
    if whole := sorted({each.source for each in shown if not each.at}):
        yield (
            f"Flare days have no times or sizes (source: {named(whole)}). Where several of a "
            "model's windows had a flare, its lowest probability is shown."
        )


def _left_out(
    unshown: Sequence[Occurrence], every: set[Column], columns: Sequence[Column]
) -> Iterator[str]:
    listed = sum(bool(each.at) for each in unshown)
    counts = {"flare": listed, "flare day": len(unshown) - listed}
    if unshown:
        rest = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
        yield f"Left out: {rest}, none larger than those shown. Among equals, the newest are kept."
    if models := sorted({each.model for each in every} - {each.model for each in columns}):
        yield f"There is no room for {named(models, 60)}."
    elif len(columns) < len(every):
        yield "Each model has one column, for its shortest lead."
