"""Derives what depends on several models at once: their shifts, and their consensus."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection

from monitor.engine.rescoring import differing_days, replace_windows, rows_within
from monitor.pairing.blends import WEIGHTS, blends, consensus_windows, waiting_weights
from monitor.pairing.contests import (
    LOOK_BACK,
    Contest,
    competes,
    contests,
    grids,
    issued_forecasts,
    shifted_days,
)
from monitor.pairing.series_rows import series_of
from monitor.records.chunks import in_chunks
from monitor.records.days import ALL_TIME, Days
from monitor.records.series import SeriesKey, consensus_name
from monitor.settings.scoring import RulesOf
from monitor.store import series as stored
from monitor.store import tables
from monitor.store.forecasts import read_models

Starts = Mapping[Contest, date]  # the first day wanted of each contest


class Derived(NamedTuple):
    starts: Starts
    shifts: pl.DataFrame  # SHIFTS
    consensus: pl.DataFrame  # WINDOWS
    weights: pl.DataFrame  # WEIGHTS

    def weight_rows(self, ids: Mapping[SeriesKey, int], name: str | None) -> pl.DataFrame:
        """The weights as they are stored, under the series of the consensus called `name`."""
        keys = pl.DataFrame(
            [(each, k.event, k.lead) for k, each in ids.items() if k.model == name],
            {"series_id": pl.Int64, "event": pl.String, "lead": pl.Int64},
            orient="row",
        )
        return keys.join(self.weights, on=["event", "lead"]).drop("event", "lead")


def read_forecasts_of(
    connection: Connection, starts: Mapping[int, date]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `issued_forecasts` that these series' days rest on, and their unscored rows."""
    spans = {each: Days(start - timedelta(LOOK_BACK)) for each, start in starts.items()}
    unscored = stored.read_days(connection, tables.unscored, spans)
    pairs = stored.read_look_back(connection, spans)
    return issued_forecasts(pairs, unscored), unscored


def derive(connection: Connection, rules_of: RulesOf, starts: Starts) -> Iterator[Derived]:
    """From the stored windows of each contest's series, a chunk of contests at a time."""
    members = contests(stored.series_ids(connection))
    name = consensus_name(read_models(connection))
    ids = [each for contest in starts for each in members.get(contest, ())]
    ends = stored.last_days(connection, tables.pairs, dict.fromkeys(ids, ALL_TIME.last))

    def size(contest: Contest) -> int:
        days = (
            ends.get(each, starts[contest]) - starts[contest] for each in members.get(contest, ())
        )
        return sum(LOOK_BACK + max(span.days, 0) for span in days)

    for chunk in in_chunks({contest: size(contest) for contest in sorted(starts)}):
        live = [contest for contest in chunk if contest in members]
        forecasts, unscored = read_forecasts_of(
            connection, {each: starts[contest] for contest in live for each in members[contest]}
        )
        shifts, windows = [shifted_days(())], [consensus_windows("", (), unscored)]
        weights = [WEIGHTS.to_frame()]
        for contest in live:
            for grid in grids(forecasts, members[contest], rules_of, starts[contest]):
                found = grid.shifts()
                shifts.append(shifted_days([(grid, found)]))
                if name:
                    blended = list(blends(grid, found))
                    windows.append(consensus_windows(name, blended, unscored))
                    weights.append(waiting_weights(blended, windows[-1]))
        frames = (pl.concat(parts) for parts in (shifts, windows, weights))
        yield Derived({each: starts[each] for each in chunk}, *frames)


def update_contests(
    connection: Connection, rules_of: RulesOf, changes: Mapping[SeriesKey, date]
) -> None:
    """`changes` has the first day on which each series' windows have changed."""
    starts: dict[Contest, date] = {}
    for key in filter(competes, changes):
        contest = Contest.of(key)
        starts[contest] = min(changes[key], starts.get(contest, ALL_TIME.last))
    # Too few models have nothing to derive, unless one has just gone and left something to clear.
    known = stored.series_ids(connection) if starts else {}
    wanted = {*contests(known), *map(Contest.of, changes.keys() - known.keys())}
    starts = {contest: start for contest, start in starts.items() if contest in wanted}
    if not starts:
        return
    name = consensus_name(read_models(connection))
    for derived in derive(connection, rules_of, starts):
        ids = stored.series_ids(connection, series_of(derived.consensus))
        spans = {
            key: Days(derived.starts[Contest.of(key)])
            for key in ids
            if key.scope == "disk" and Contest.of(key) in derived.starts
        }
        members = {ids[key]: days for key, days in spans.items() if competes(key)}
        moved = differing_days(stored.read_days(connection, tables.shifts, members), derived.shifts)
        for chunk in in_chunks(dict.fromkeys(moved, 0)):
            part = {each: moved[each] for each in chunk}
            stored.replace_days(connection, tables.shifts, part, rows_within(derived.shifts, part))
        stored.mark_changed(connection, moved)
        blended = {ids[key]: days for key, days in spans.items() if key.model == name}
        stored.replace_days(connection, tables.weights, blended, derived.weight_rows(ids, name))
        replace_windows(connection, rules_of, ids, blended, derived.consensus)
