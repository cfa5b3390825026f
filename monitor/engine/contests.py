"""Derives what depends on several series at once: shifts, and the monitor's own forecasts.

They are worked on a *family* at a time: the series of one class, whatever their window and lead.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl
from sqlalchemy import Connection

from monitor.engine.rescoring import LookBack, replace_differing, replace_windows
from monitor.pairing.blends import OWN_WINDOWS, Faults, Panel
from monitor.pairing.contests import (
    LOOK_BACK,
    NONE,
    WAITING,
    Contest,
    competes,
    contests,
    grids,
    issued_forecasts,
    shifted_days,
)
from monitor.pairing.entries import standing_entries
from monitor.pairing.flare_history import CLASSES, Sun, class_of
from monitor.pairing.ordering import in_order
from monitor.pairing.series_rows import series_of
from monitor.records.chunks import in_chunks
from monitor.records.days import ALL_TIME, Days
from monitor.records.series import SeriesKey, consensus_name, history_name
from monitor.settings.scoring import RulesOf
from monitor.store import series as stored
from monitor.store import tables
from monitor.store.forecasts import read_models
from monitor.store.shown import read_shown
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import TICKS

Starts = Mapping[str, date]  # the first day wanted of each family


class Shifted(NamedTuple):
    """All the SHIFTS that some series have in `spans`."""

    spans: stored.Spans
    rows: pl.DataFrame


class Own(NamedTuple):
    """All the OWN_WINDOWS that one of the monitor's own models has from `starts` on."""

    model: str
    starts: Starts
    windows: pl.DataFrame


def family_of(key: SeriesKey) -> str:
    return class_of(key.event) or Contest.of(key).event


def read_forecasts_of(
    connection: Connection, spans: stored.Spans, look_back: LookBack | None = None
) -> pl.DataFrame:
    """The `issued_forecasts` of these series."""
    waiting = tables.unscored.c.reason.in_(WAITING)
    unscored = stored.read_days(connection, tables.unscored, spans, where=waiting)
    return issued_forecasts((look_back or LookBack()).read(connection, spans), unscored)


def read_faults(connection: Connection, spans: stored.Spans) -> Faults:
    shifts = stored.read_days(connection, tables.shifts, spans, ["series_id", "date"])
    return Faults(stored.read_alert_turns(connection, spans), shifts)


def panel_of(
    contest: Contest,
    keys: Mapping[int, SeriesKey],
    forecasts: pl.DataFrame,
    exceptions: pl.DataFrame,
    sun: Sun,
    rules_of: RulesOf,
) -> Panel:
    """From the `issued_forecasts` and the stored ENTRIES of competing series of any class."""
    keys = {
        each: key
        for each, key in keys.items()
        if class_of(key.event) == contest.event and key.lead >= contest.lead
    }
    entries = standing_entries(forecasts, exceptions, keys, contest.lead)
    return Panel(contest, entries, keys, sun, rules_of)


def derive(
    connection: Connection,
    rules_of: RulesOf,
    sun: Sun,
    starts: Starts,
    look_back: LookBack | None = None,
) -> Iterator[Shifted | Own]:
    """From the stored windows. Each piece rests on those before it, as they are then stored."""
    if first := min((starts[each] for each in CLASSES if each in starts), default=None):
        starts = {**starts, **dict.fromkeys(CLASSES, first)}  # their consensuses bound each other
    families: dict[str, dict[int, SeriesKey]] = defaultdict(dict)
    for key, each in stored.series_ids(connection).items():
        if competes(key) and (family := family_of(key)) in starts:
            families[family][each] = key
    firsts = {each: starts[family] for family, keys in families.items() for each in keys}
    ends = stored.last_days(connection, tables.pairs, dict.fromkeys(firsts, ALL_TIME.last))
    sizes = Counter(dict.fromkeys(sorted(starts), 0))
    for family, keys in families.items():
        days = (max((ends.get(each, firsts[each]) - firsts[each]).days, 0) for each in keys)
        sizes[family] += sum(LOOK_BACK + each for each in days)
    name, blended = consensus_name(read_models(connection)), []
    for chunk in in_chunks(sizes):
        keys = {each: key for family in chunk for each, key in families[family].items()}
        own = {each: starts[each] for each in chunk}
        for piece in _derive(connection, rules_of, sun, own, keys, look_back):
            if isinstance(piece, Own) and piece.model == name:
                blended.append(piece.windows)
            else:
                yield piece
    if name and first:
        shown, place = read_shown(connection, Days(first), CLASSES), ["event", "lead", "date"]
        shown = shown.select(*place, probability=shown["tick"].to_numpy() / TICKS)
        yield Own(name, starts, in_order(pl.concat(blended)).update(shown, on=place))


def _derive(
    connection: Connection,
    rules_of: RulesOf,
    sun: Sun,
    starts: Starts,
    keys: Mapping[int, SeriesKey],
    look_back: LookBack | None,
) -> Iterator[Shifted | Own]:
    firsts = {each: starts[family_of(key)] for each, key in keys.items()}
    spans = {each: Days(firsts[each] - timedelta(LOOK_BACK)) for each in keys}
    groups = contests({key: each for each, key in keys.items()}, sun.history)
    shown = read_shown(connection, Days(min(starts.values())), starts)
    blended = _blended(keys.values(), sun) | {
        Contest(*row) for row in shown["event", "lead"].rows()
    }
    # Too few models have nothing to derive, though they may have left something to clear.
    live = {each for group in groups.values() for each in group}
    events = {contest.event for contest in blended}
    live |= {each for each, key in keys.items() if class_of(key.event) in events}
    spans = {each: spans[each] for each in sorted(live)}
    forecasts = read_forecasts_of(connection, spans, look_back)

    found = (
        (grid, grid.shifts())
        for group in groups.values()
        for grid in grids(forecasts, group, rules_of, firsts[min(group)], sun.history)
    )
    yield Shifted({each: Days(first) for each, first in firsts.items()}, shifted_days(found))

    exceptions, models = (
        stored.read_days(connection, tables.entries, spans),
        read_models(connection),
    )
    panels = [
        panel_of(each, keys, forecasts, exceptions, sun, rules_of) for each in sorted(blended)
    ]
    days = [panel.days(starts[panel.contest.event]) for panel in panels]
    if name := history_name(models):
        windows = (p.windows(name, d, p.history(d)) for p, d in zip(panels, days, strict=True))
        yield Own(name, starts, pl.concat([OWN_WINDOWS.to_frame(), *windows]))

    if not (blend_name := consensus_name(models)):
        return
    ids = stored.series_ids(connection)
    history_ids = {Contest.of(key): each for key, each in ids.items() if key.model == name}
    faults = read_faults(connection, spans | dict.fromkeys(history_ids.values(), ALL_TIME))
    parts = [OWN_WINDOWS.to_frame()]
    for panel, own in zip(panels, days, strict=True):
        (event, lead), history_id = panel.contest, history_ids.get(panel.contest, NONE)
        blocks = (each.consensus for each in panel.daily(own, faults, history_id))
        kept = shown.filter(pl.col("date") >= starts[event], event=event, lead=lead)
        # What was shown comes first, and so is what counts.
        ticks = np.concatenate([kept["tick"].to_numpy(), *blocks])
        dates, first = np.unique(
            np.append(kept["date"].cast(pl.Int64).to_numpy(), own), return_index=True
        )
        parts.append(panel.windows(blend_name, dates, ticks[first]))
    yield Own(blend_name, starts, pl.concat(parts))


def _blended(keys: Collection[SeriesKey], sun: Sun) -> set[Contest]:
    """Each class and lead that someone forecasts, where there could be a consensus."""
    models = defaultdict(set)
    for key in keys:
        models[family_of(key)].add(key.model)
    return {
        Contest(family, key.lead)
        for key in keys
        if (family := family_of(key)) in CLASSES
        if sun.history or len(models[family]) >= TUNING.consensus.least_models
    }


def update_contests(
    connection: Connection, rules_of: RulesOf, sun: Sun, starts: Starts, look_back: LookBack
) -> None:
    for piece in derive(connection, rules_of, sun, starts, look_back) if starts else ():
        if isinstance(piece, Shifted):
            moved = replace_differing(connection, tables.shifts, *piece)
            stored.mark_changed(connection, moved)
        else:
            ids = stored.series_ids(connection, series_of(piece.windows))
            spans = {
                each: Days(piece.starts[key.event])
                for key, each in ids.items()
                if key.model == piece.model and key.event in piece.starts
            }
            replace_windows(connection, rules_of, ids, spans, piece.windows, LookBack())
