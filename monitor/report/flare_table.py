"""What each model had said before a period's largest flares."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple, Self

import polars as pl

from monitor.pairing.pairs import VALID_FROM
from monitor.records.batches import Observations
from monitor.records.days import Days
from monitor.records.events import MAX_WINDOW_HOURS, NO_REGION, Event, class_name
from monitor.records.series import SCOPE, window_hours
from monitor.records.wording import listed, plural
from monitor.report import page_budget
from monitor.report.flares import (
    FROM_PAIRS,
    Occurrence,
    in_time_order,
    occurrences,
    unobserved_days,
)
from monitor.report.page_budget import named
from monitor.report.period import Period
from monitor.verification.scores.contingency import least_yes
from monitor.verification.scores.counts import to_ticks

_DAY = timedelta(1)
_ENOUGH_ROWS = 10


class Column(NamedTuple):
    model: str
    scope: str
    lead: int

    def __str__(self) -> str:
        return f"{self.model}{', regions' if self.scope == 'region' else ''}"


class Cell(NamedTuple):
    """A model's lowest and highest probability, among its windows that may have held the flare."""

    low: float
    high: float

    def text(self, threshold: float) -> str:
        return "\N{EN DASH}".join(dict.fromkeys(in_percent(each, threshold) for each in self))

    def is_yes(self, threshold: float) -> bool:
        return is_yes(self.low, threshold)


class Row(NamedTuple):
    flare: Occurrence
    # By class, largest first. A model stands under the largest of its events that came true.
    cells: dict[str, dict[Column, Cell]]


@dataclass(frozen=True)
class FlareTable:
    headline: str
    columns: list[Column]
    rows: list[Row]  # in order of time
    notes: list[str]
    complete: bool = True  # no flare is left out

    @classmethod
    def of(cls, period: Period, seen: Observations | None, lines: int) -> Self:
        rules = next(iter(period.results.values())).history.rules  # all have the same sources
        found = occurrences(period.own_pairs, period.days, seen, rules)
        if not found:
            return cls(_no_flare(period), [], [], [])
        ordered = sorted(period.summarised, key=lambda result: (result.order, result.key[2:]))
        keys = (each.key for each in ordered if each.pairs)
        every = list(dict.fromkeys(Column(key.model, key.scope, key.lead) for key in keys))
        columns = _columns(every)
        made = [Row(each, _cells(each, found, period, columns)) for each in found[:lines]]
        rows = page_budget.fitting(made, lambda row: max(len(row.cells), 1), lines)
        if len(rows) < len(found):  # a few of a lesser class would only bury the large flares
            larger = [row for row in rows if row.flare.letter != found[len(rows)].letter]
            rows = larger if len(larger) >= _ENOUGH_ROWS else rows
        shown, unshown = found[: len(rows)], found[len(rows) :]
        notes = [*_sourced(shown, rules.flare_time)]
        if any(
            c.low != c.high for row in rows for each in row.cells.values() for c in each.values()
        ):
            notes.append("A range spans the model's windows that may have held the flare.")
        notes += [*_flares_left_out(shown, unshown), *_columns_left_out(every, columns)]
        rows.sort(key=lambda row: in_time_order(row.flare))
        headline = _largest(found)
        if unknown := unobserved_days(period.own_pairs, period.days, seen, rules):
            headline += f" The record of flares lacks {plural(unknown, 'day')}."
        return cls(headline, columns, rows, notes, complete=not unshown)

    @property
    def crowded(self) -> bool:
        """Whether the models' names must stand upright to fit across a sheet."""
        return sum(len(str(each)) + len(" (day 1)") for each in self.columns) > page_budget.HEADINGS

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


def _cells(
    flare: Occurrence, found: Sequence[Occurrence], period: Period, columns: Sequence[Column]
) -> dict[str, dict[Column, Cell]]:
    days = Days(flare.day - timedelta(hours=MAX_WINDOW_HOURS), flare.day + _DAY)
    near = period.pairs.filter(pl.col("date").is_between(*days))
    events = {name: Event.parse(name) for name in near["event"].unique()}
    near = near.with_columns(
        scope=SCOPE,
        start=VALID_FROM,
        end=VALID_FROM + pl.duration(hours=window_hours(near["event"])),
    )
    held = _holding_flare(flare, near, events) if flare.at else _holding_day(flare, near, events)
    flare_days = {each.day: each.flux for each in reversed(found)}

    def may_be_anothers(name: str, start: datetime, end: datetime) -> bool:
        """Whether a window that overlaps the day may owe its outcome to another day's flare."""
        if flare.at or (start <= flare.start and end >= flare.start + _DAY):
            return False
        steps = range((start - flare.start) // _DAY, -((flare.start - end) // _DAY))
        return any(
            flare_days.get(day, 0) >= events[name].floor
            or not period.days.first <= day <= period.days.last
            for day in (flare.day + step * _DAY for step in steps if step)
        )

    offers: dict[Column, dict[tuple[int, int, str, bool], list[float]]] = defaultdict(dict)
    rows = held.select("event", "start", "end", "whole_day", "probability", *Column._fields).rows()
    for name, start, end, whole_day, probability, *whose in rows:
        event, doubtful = events[name], may_be_anothers(name, start, end)
        if doubtful and not whole_day:  # the flare may have come in no window of the model's
            continue
        rank = -event.floor, abs(event.hours - 24), name, doubtful
        offers[Column(*whose)].setdefault(rank, []).append(probability)
    best = {column: min(offers[column].items()) for column in columns if column in offers}
    cells = {}
    for floor in sorted({rank[0] for rank, _ in best.values()}):
        own = {column: offer for column, offer in best.items() if offer[0][0] == floor}
        names = {rank[2] for rank, _ in own.values()}
        label = names.pop() if len(names) == 1 else re.sub(r"(?<=\D)1$", "", class_name(-floor))
        cells[label] = {column: Cell(min(said), max(said)) for column, (_, said) in own.items()}
    return cells


def _holding_flare(
    flare: Occurrence, pairs: pl.DataFrame, events: dict[str, Event]
) -> pl.DataFrame:
    return pairs.filter(
        pl.col("event").is_in([name for name in events if flare.is_of(events[name])]),
        pl.lit(flare.at).is_between("start", "end", closed="left"),
        pl.col("region").is_in([NO_REGION, flare.region]),
    ).with_columns(whole_day=False)


def _holding_day(flare: Occurrence, pairs: pl.DataFrame, events: dict[str, Event]) -> pl.DataFrame:
    """With no time, a window held the flare if it spans the day, or its own outcome says so."""
    start, end, event = pl.col("start"), pl.col("end"), pl.col("event")
    first, last = flare.start, flare.start + _DAY
    reached = event.is_in([name for name in events if events[name].floor <= flare.flux])
    counts = event.is_in([name for name in events if flare.is_of(events[name])])
    flared = pl.col("outcome") == 1
    spans = (start <= first) & (end >= last) & (pl.col("region") == NO_REGION)
    beside = pairs.filter(start < last, end > first)
    whole = ((start.min() <= first) & (end.max() >= last)).over("event", *Column._fields)
    return beside.with_columns(whole_day=whole).filter((reached & flared) | (counts & spans))


def _no_flare(period: Period) -> str:
    pairs = period.own_pairs
    if pairs["outcome"].sum():
        return "No flare was recorded in the period, though some windows that outlast it had one."
    events = sorted(map(Event.parse, pairs["event"].unique()), key=lambda each: each.floor)
    least = min(events, key=lambda each: (each.floor, each.class_only))
    names = dict.fromkeys(str(replace(each, hours=24)) for each in events)
    classes = " or ".join(names) if least.class_only else f"{class_name(least.floor)} or above"
    days = plural(pairs["date"].n_unique(), "scored day")
    return f"There was no flare of class {classes} on the {days}, so no skill could be shown."


def _largest(found: Sequence[Occurrence]) -> str:
    """A day with no sizes may hide a larger flare of its class; "M1+" may even hide an X."""
    top = found[0]
    unsized = {
        each.day
        for each in found
        if not each.sized and (each.letter == top.letter or each.source == FROM_PAIRS)
    }
    days = plural(len(unsized), "day")
    if top.sized and unsized:
        return (
            f"The largest flare of known size was {top.label}, on {top.day}. It may not be the "
            f"largest: {days} had a flare of unknown size that could be larger."
        )
    if top.sized:
        return f"The largest flare was {top.label}, on {top.day}."
    days = plural(len({each.day for each in found if each.letter == top.letter}), "day")
    above = " or above" if top.source == FROM_PAIRS and top.letter != "X" else ""
    return f"Flares of class {top.letter}{above} came on {days}. Their sizes are not known."


def _sourced(shown: Sequence[Occurrence], flare_time: str) -> Iterator[str]:
    if timed := sorted({each.source for each in shown if each.at}):
        yield f"Flares are shown at their {flare_time} times in UTC (source: {named(timed)})."
    if whole := sorted({each.source for each in shown if not each.at}):
        yield (
            "A row with no time is a day with flares, whose sizes are not known "
            f"(source: {named(whole)})."
        )


def _flares_left_out(shown: Sequence[Occurrence], unshown: Sequence[Occurrence]) -> Iterator[str]:
    if not unshown:
        return
    counts = Counter(f"{each.letter} {'flare' if each.at else 'day'}" for each in unshown)
    rest = listed(plural(count, noun) for noun, count in counts.items())
    # Rows are in order of class, so only the last class shown can be in doubt.
    if any(each.letter == shown[-1].letter and not each.sized for each in unshown):
        yield f"Left out: {rest}. With no sizes to go by, some may be larger than those shown."
    else:
        yield f"Left out: {rest}, none larger than those shown."


def _columns_left_out(every: Sequence[Column], columns: Sequence[Column]) -> Iterator[str]:
    if models := sorted({each.model for each in every} - {each.model for each in columns}):
        yield f"There is no room for {named(models, 60)}."
    elif len(columns) < len(every):
        yield "Each model has one column, for its shortest lead."
