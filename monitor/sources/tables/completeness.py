"""From which class up, and on which days, a table of flares can be taken to list them all.

No look at a list can tell whether it is complete. That takes the user's word, or SWPC's records.
"""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.records.batches import Batch, Observations
from monitor.records.errors import InputError
from monitor.records.events import LETTER_FLUX, class_flux, class_name
from monitor.settings.tables import TableOptions
from monitor.sources.flare_lists import Period
from monitor.sources.tables.coverage import FlareList

ONLY_IMPORT = "read the table with `flare-monitor import`, which can be told so"

_C, _M, _X = _LETTERS = tuple(LETTER_FLUX[letter] for letter in "CMX")
# Shares of SWPC's flares. Its own reports and counts differ by a few in a hundred.
_FEW, _MANY = 0.1, 0.2
_FEWEST_SEEN, _FEWEST_MISSED = 10, 3  # flares that bear a list out, and that refute it
# By the least class listed: about as long as a deep solar minimum goes without such a flare.
_LONGEST_QUIET_YEARS = ((_X, 5), (_M, 3), (0, 1))
# A gap is a hole if it is this many times as long as those around it, or if this many flares
# would have begun in it at the rate around it. Real quiet spells seldom reach either.
_HOLE_RATIO, _HOLE_FLARES = 20, 100
_NEIGHBOURS, _FEWEST_NEIGHBOURS = 20, 4  # gaps between days with flares: on each side, and in all
_SHORTEST_HOLE = 5  # days
_HOLES_LISTED = 5


class Tally(NamedTuple):
    """SWPC's flares from one letter up, on the days that it shares with a list."""

    floor: int
    seen: int
    missed: int  # by the list
    added: int  # by the list

    @property
    def refutes(self) -> bool:
        return self.missed >= _FEWEST_MISSED and self.missed > _MANY * self.seen

    @property
    def bears_out(self) -> bool:
        close = self.missed <= _FEW * self.seen and self.added <= _MANY * self.seen
        return close and self.seen >= _FEWEST_SEEN

    def __str__(self) -> str:
        return (
            f"it lacks {self.missed:,} of the {self.seen:,} flares from {class_name(self.floor)} "
            "up that SWPC recorded on the same days"
        )


def least_class(flares: pl.DataFrame, options: TableOptions) -> int:
    """The stated class; or else the least letter that occurs, which has yet to be borne out."""
    if options.min_class:
        return class_flux(options.min_class)
    least = flares["flux"].sort()[0]
    return max((flux for flux in LETTER_FLUX.values() if flux <= least), default=least)


def vouched_floor(
    lists: Sequence[FlareList], swpc: pl.DataFrame, options: TableOptions
) -> tuple[int, str]:
    """The class from which the lists are complete, and what shows it. `swpc` is `swpc_counts`."""
    flares = pl.concat(each.flares for each in lists).unique(["start", "flux"])
    floor = min(each.floor for each in lists)
    overlaps = [swpc.filter(_is_inside(each.periods)) for each in lists]
    shared = pl.concat(overlaps).unique(["day", "floor"])
    tallies = [_tally(flares, shared, letter) for letter in _LETTERS if letter >= floor]
    refuted = [tally for tally in tallies if tally.refutes]
    rest = [tally for tally in tallies if not refuted or tally.floor > refuted[-1].floor]
    if not options.min_class and all(map(len, overlaps)) and rest and rest[0].bears_out:
        shown = f"taken as complete from {class_name(rest[0].floor)}, since {rest[0]}"
        return rest[0].floor, shown.replace("it lacks", "it lacks only")
    if refuted:
        way = "Score against SWPC's records instead"
        if rest and rest[0].bears_out:
            way += f", or {_on_the_users_word(rest[0].floor, options)}"
        raise InputError(
            f"the list is not complete: {refuted[-1]}, and would make days with flares quiet. {way}"
        )
    if options.min_class:
        checked = f"; {tallies[0]}" if tallies and tallies[0].seen else ""
        if len(flares) >= _FEWEST_SEEN and (least := flares["flux"].sort()[0]) >= 10 * floor:
            checked += f". But it lists none below {class_name(least)}: check that word"
        return floor, f"taken as complete from {class_name(floor)}, on your word{checked}"
    periods = sorted(period for each in lists for period in each.periods)
    first, last = periods[0][0], max(end for _, end in periods) - timedelta(days=1)
    raise InputError(
        f"is this list complete? Every day from {first:%Y-%m-%d} to {last:%Y-%m-%d} on which it "
        "lists no flare would be scored as quiet. One instrument's list, or a selection, misses "
        "flares, and SWPC's daily counts or event reports should be used instead. But "
        + _on_the_users_word(_likely_floor(flares["flux"]), options)
    )


def swpc_counts(batches: Sequence[Batch], stored: Observations | None) -> pl.DataFrame:
    """`flares` from each letter's `floor` up, for each `day` that SWPC's own records cover."""
    own = [batch for batch in batches if batch.source.startswith("swpc_")]
    counts = [batch.daily_counts for batch in own if len(batch.daily_counts)]
    lists = []
    for source in {batch.source for batch in own if batch.listings}:
        found = [each for batch in own if batch.source == source for each in batch.listings]
        coverage = pl.DataFrame([vars(each.coverage) for each in found])
        lists.append((coverage, pl.concat(each.flares for each in found)))
    if stored:
        counts.append(stored.daily_counts)
        for source in stored.listing_sources:
            if source.startswith("swpc_"):
                lists.append(
                    (stored.coverage.filter(source=source), stored.flares.filter(source=source))
                )
    schema = pl.Schema({"day": pl.Date(), "floor": pl.Int64(), "flares": pl.Int64()})
    parts = [schema.to_frame()]
    for at, floor in enumerate(_LETTERS):
        total = pl.sum_horizontal(*"cmx"[at:], ignore_nulls=False)
        parts += [each.select("day", floor=floor, flares=total) for each in counts]
        for coverage, flares in lists:
            first, last = pl.col("start") - timedelta.resolution, pl.col("end").dt.date()
            whole = pl.date_ranges(first.dt.date(), last, closed="none")
            days = coverage.filter("complete").select(day=whole.explode()).unique()
            daily = _daily(flares.unique(["start", "flux"]), floor)
            listed = days.join(daily, "day", "left")
            parts.append(listed.select("day", floor=floor, flares=pl.col("listed").fill_null(0)))
    known = pl.concat(part.cast(schema) for part in parts).drop_nulls()
    return known.group_by("day", "floor").agg(pl.col("flares").min())


def _daily(flares: pl.DataFrame, floor: int) -> pl.DataFrame:
    large = flares.filter(pl.col("flux") >= floor)
    return large.group_by(day=pl.col("start").dt.date()).agg(listed=pl.len().cast(pl.Int64))


def _is_inside(periods: Sequence[Period]) -> pl.Expr:
    day = pl.col("day")
    return pl.any_horizontal(day.is_between(a.date(), b.date(), "left") for a, b in periods)


def _tally(flares: pl.DataFrame, swpc: pl.DataFrame, floor: int) -> Tally:
    both = swpc.filter(floor=floor).join(_daily(flares, floor), "day", "left")
    short = both["flares"] - both["listed"].fill_null(0)
    counts = (both["flares"], short.clip(lower_bound=0), -short.clip(upper_bound=0))
    return Tally(floor, *(int(each.sum()) for each in counts))


def _likely_floor(fluxes: pl.Series) -> int:
    """Only a suggestion: the commonest letter, from its least whole size if it has many flares."""
    by_letter = {a: fluxes.filter(fluxes.is_between(a, 10 * a, "left")) for a in _LETTERS}
    letter = max(_LETTERS, key=lambda each: len(by_letter[each]))
    own = by_letter[letter].sort()
    return int(own[0]) // letter * letter if len(own) >= _FEWEST_SEEN else letter


def _on_the_users_word(floor: int, options: TableOptions) -> str:
    name = class_name(floor)
    advice = options.advice("min_class", name[0] if floor in _LETTERS else name, ONLY_IMPORT)
    return f"if it holds every flare from {name} up, at all hours and on the whole disk, {advice}"


def covered_periods(
    flares: pl.DataFrame, floor: int, options: TableOptions, notes: list[str]
) -> list[Period]:
    """Whole days from the first flare to the last, less any hole, unless `--covers` is given."""
    first, last = options.covers or (flares["start"][0].date(), flares["start"][-1].date())
    holes = [] if options.covers else _holes(flares.filter(pl.col("flux") >= floor), floor)
    if holes:
        spans = ", ".join(f"{before} and {after}" for before, after in holes[:_HOLES_LISTED])
        notes.append(
            f"no flare is listed between {spans}{', ...' if len(holes) > _HOLES_LISTED else ''}: "
            "far longer than the list's own rate allows, so that time is left uncovered. "
            "If the list is complete there, give --covers"
        )
    firsts, lasts = [first, *(hole[1] for hole in holes)], [*(hole[0] for hole in holes), last]
    return [
        (datetime.combine(one, time()), datetime.combine(other, time()) + timedelta(days=1))
        for one, other in zip(firsts, lasts, strict=True)
    ]


def _holes(flares: pl.DataFrame, floor: int) -> list[tuple[date, date]]:
    """The last day with a flare before each hole, and the first after it."""
    daily = flares.group_by(day=pl.col("start").dt.date()).len().sort("day")
    days, counts = daily["day"], daily["len"].to_numpy()
    gaps = np.diff(days.dt.epoch("d").to_numpy())
    longest = 365 * next(years for least, years in _LONGEST_QUIET_YEARS if floor >= least)
    found: list[int] = []
    # The longest first, so that one hole does not hide another by lowering the rate around it.
    for at in sorted(np.flatnonzero(gaps > _SHORTEST_HOLE).tolist(), key=lambda at: -gaps[at]):
        reach = range(max(0, at - _NEIGHBOURS), min(len(gaps), at + _NEIGHBOURS + 1))
        near = [other for other in reach if other != at and other not in found]
        share = gaps[at] / gaps[near].sum() if len(near) >= _FEWEST_NEIGHBOURS else 0
        if (
            gaps[at] > longest
            or share * len(near) > _HOLE_RATIO
            or share * counts[near].sum() > _HOLE_FLARES
        ):
            found.append(at)
    return [(days[at], days[at + 1]) for at in sorted(found)]
