"""A period's flares, each from the first source that covers its day, as outcomes are."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import polars as pl

from monitor.pairing.outcomes import UNCOVERED, outcomes
from monitor.pairing.pairs import VALID_FROM
from monitor.records.batches import Observations
from monitor.records.days import Days
from monitor.records.events import LETTER_FLUX, NO_REGION, UNSIZED_FLUX, Event, class_name
from monitor.records.series import SCOPE, SeriesKey
from monitor.settings.scoring import Rules

FROM_PAIRS = "the pairs' own outcomes"


class Occurrence(NamedTuple):
    """A listed flare or, where no list covers the day, a day with flares."""

    day: date
    at: datetime | None  # None for a whole day
    flux: int  # for a day, the least that its largest flare can have had
    label: str  # as "X9.3", "2 X, 5 M" or "M1+"
    source: str
    region: int = NO_REGION
    counts: tuple[int, ...] = ()  # of a day's X, M and C flares
    began: datetime | None = None  # a listed flare's start, or that of the window that gave the day

    @property
    def letter(self) -> str:
        return class_name(self.flux)[0]

    @property
    def sized(self) -> bool:
        return bool(self.at) and self.flux not in UNSIZED_FLUX.values()

    @property
    def start(self) -> datetime:
        return self.began or datetime.combine(self.day, time())

    @property
    def moment_before(self) -> datetime:
        """A day's flares all came after it opened."""
        return self.start - timedelta(minutes=1) if self.at else self.start

    def is_of(self, event: Event) -> bool:
        return event.floor <= self.flux < (event.ceiling or self.flux + 1)


def flare_days(pairs: pl.DataFrame) -> pl.DataFrame:
    """An `outcome` for each event and date, from the series whose windows best match the day."""
    days = pairs.with_columns(scope=SCOPE).group_by(*SeriesKey._fields, "date")
    return (
        days.agg(pl.min("opens"), pl.max("outcome"))
        .sort("date", "scope", "opens", -pl.col("outcome"))
        .unique(["event", "date"], keep="first", maintain_order=True)
        .select("event", "date", "outcome", began=VALID_FROM)
    )


def occurrences(
    pairs: pl.DataFrame, days: Days, seen: Observations | None, rules: Rules
) -> list[Occurrence]:
    """The flares in `days` from the smallest class that these pairs forecast up, largest first."""
    events = {name: Event.parse(name) for name in pairs["event"].unique().sort()}
    floors = sorted({event.floor for event in events.values()}, reverse=True)
    flared = flare_days(pairs).filter(outcome=1)
    found: list[Occurrence] = []
    for floor, ceiling in zip(floors, [None, *floors], strict=False):
        uncovered = pl.date_range(*days, eager=True)
        for source, alone in _sources(seen, rules):
            windows = pl.DataFrame({"valid_from": uncovered.cast(pl.Datetime), "region": NO_REGION})
            outcome = outcomes(
                windows, Event(floor), alone, replace(rules, flare_sources=(source,))
            )
            active = uncovered.filter(outcome == 1)
            found += _listed(alone.flares, active, floor, ceiling, rules)
            found += _counted(alone.daily_counts, active, floors[-1])
            uncovered = uncovered.filter(outcome == UNCOVERED)
        found += (
            Occurrence(day, None, floor, name, FROM_PAIRS, began=began)
            for name, day, _, began in flared.filter(
                pl.col("date").is_in(uncovered.implode())
            ).rows()
            if events[name].floor == floor
        )
    return list(_each_day_once(sorted(found, key=_size, reverse=True)))


def unobserved_days(
    pairs: pl.DataFrame, days: Days, seen: Observations | None, rules: Rules
) -> int:
    """Those with no outcome in a pair, on which no source would have shown even an X flare."""
    every = pl.date_range(*days, eager=True)
    unscored = every.filter(~every.is_in(pairs["date"].implode()))
    if not seen:
        return len(unscored)
    windows = pl.DataFrame({"valid_from": unscored.cast(pl.Datetime)}).with_columns(
        region=NO_REGION
    )
    return int((outcomes(windows, Event(LETTER_FLUX["X"]), seen, rules) == UNCOVERED).sum())


def in_time_order(occurrence: Occurrence) -> datetime:
    return occurrence.at or occurrence.start


def _sources(seen: Observations | None, rules: Rules) -> Iterator[tuple[str, Observations]]:
    """Each source's list of flares and then its daily counts, in the order of the settings."""
    if not seen:
        return
    for source in rules.flare_sources:
        flares, coverage, counts = (
            rows.filter(source=source) for rows in (seen.flares, seen.coverage, seen.daily_counts)
        )
        if len(coverage):
            yield source, Observations(flares, coverage, counts.clear())
        if len(counts):
            yield source, Observations(flares.clear(), coverage.clear(), counts)


def _listed(
    flares: pl.DataFrame, days: pl.Series, floor: int, ceiling: int | None, rules: Rules
) -> Iterator[Occurrence]:
    timed = flares.select(
        "flux", "source", "region", "start", at=pl.coalesce(rules.flare_time, "start")
    )
    chosen = timed.filter(pl.col("at").dt.date().is_in(days.implode()), pl.col("flux") >= floor)
    for flux, source, region, start, at in chosen.rows():
        if not ceiling or flux < ceiling:
            yield Occurrence(at.date(), at, flux, class_name(flux), source, region, began=start)


def _counted(counts: pl.DataFrame, days: pl.Series, least: int) -> Iterator[Occurrence]:
    for row in counts.filter(pl.col("day").is_in(days.implode())).to_dicts():
        totals = {each: row[each.lower()] or 0 for each in "XMC" if LETTER_FLUX[each] >= least}
        letters = [letter for letter, total in totals.items() if total]
        label = ", ".join(f"{totals[letter]} {letter}" for letter in letters)
        flux = LETTER_FLUX[letters[0]]
        yield Occurrence(row["day"], None, flux, label, row["source"], counts=(*totals.values(),))


def _size(occurrence: Occurrence) -> tuple[object, ...]:
    """Among equals, the newest counts as the largest."""
    return occurrence.flux, bool(occurrence.at), occurrence.counts, in_time_order(occurrence)


def _each_day_once(largest_first: list[Occurrence]) -> Iterator[Occurrence]:
    """Leave out a day's count where a larger flare of that day is already listed."""
    taken = set()
    for each in largest_first:
        if each.at or each.day not in taken:
            yield each
        taken.add(each.day)
