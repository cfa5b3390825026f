"""Brings what is derived into line with the records, touching only the days that differ."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from monitor.engine.contests import family_of, update_contests
from monitor.engine.rescoring import LookBack, replace_differing, replace_windows
from monitor.engine.windows import chunks_of_models, pair_records, read_sun
from monitor.pairing.contests import competes
from monitor.pairing.entries import exceptions
from monitor.pairing.flare_history import CLASSES
from monitor.pairing.series_rows import series_of
from monitor.records.days import ALL_TIME, Days
from monitor.records.series import (
    CONSENSUS_NAMES,
    DERIVED_NAMES,
    HISTORY_NAMES,
    SeriesKey,
    consensus_name,
    history_name,
)
from monitor.settings.scoring import RulesOf
from monitor.store import tables
from monitor.store.forecasts import Spans, read_models
from monitor.store.series import drop_series, series_ids

_DAY = timedelta(days=1)

Track = Callable[[Sequence[Spans]], Iterable[Spans]]  # wraps the chunks of work, to show progress


def update(
    connection: Connection,
    rules_of: RulesOf,
    touched: Spans,
    track: Track = iter,
    afresh_from: date | None = None,
    added: Sequence[pl.DataFrame] = (),
) -> None:
    """Pair each model's records in its `touched` days again, and update all that follows.

    What depends on several series is derived `afresh_from` a day, even if no series has changed.
    `added` holds the pairs that were stored last, which need not be read back.
    """
    if _a_name_changes_hands(connection, touched):
        ids, known = series_ids(connection), read_models(connection)
        drop_series(connection, [ids[key] for key in ids if key.model in DERIVED_NAMES])
        touched = {**touched, **dict.fromkeys(known.keys() & DERIVED_NAMES, ALL_TIME)}
        afresh_from = ALL_TIME.first
    # A day's entries to the consensus rest on the day before it too.
    paired = {model: Days(days.first - _DAY, days.last + _DAY) for model, days in touched.items()}
    if not (firsts := [*(days.first for days in paired.values()), *filter(None, [afresh_from])]):
        return
    sun, starts = read_sun(connection, rules_of(""), min(firsts)), dict[str, date]()
    look_back = LookBack()
    for spans in track(chunks_of_models(connection, paired)):
        versions, windows = pair_records(connection, rules_of, sun, spans, added)
        for key, day in _replace(connection, rules_of, spans, versions, windows, look_back):
            if competes(key):
                starts[family_of(key)] = min(day, starts.get(family_of(key), day))
    if afresh_from:
        for family in {*CLASSES, *map(family_of, filter(competes, series_ids(connection)))}:
            starts[family] = min(afresh_from, starts.get(family, afresh_from))
    update_contests(connection, rules_of, sun, starts, look_back)


def _replace(
    connection: Connection,
    rules_of: RulesOf,
    spans: Spans,
    versions: pl.DataFrame,
    windows: pl.DataFrame,
    look_back: LookBack,
) -> list[tuple[SeriesKey, date]]:
    """Returns the series that have changed, and from which day."""
    ids = series_ids(connection, series_of(windows))
    keys = {each: key for key, each in ids.items() if key.model in spans}
    theirs = {each: spans[key.model] for each, key in keys.items()}
    entered = {each: Days(days.first + _DAY, days.last) for each, days in theirs.items()}
    entries = exceptions(versions, windows, ids, rules_of)
    moved = replace_differing(connection, tables.entries, entered, entries)
    changes = replace_windows(connection, rules_of, ids, theirs, windows, look_back)
    return [*changes.items(), *((keys[each], days.first) for each, days in moved.items())]


def _a_name_changes_hands(connection: Connection, touched: Collection[str]) -> bool:
    """One of the monitor's own gives up its name to a user's model, and later takes it back."""
    if not (taken := set(touched) & set(DERIVED_NAMES)):
        return False
    known, stored = read_models(connection), {key.model for key in series_ids(connection)}
    return not taken <= known.keys() or any(
        taken & set(names) and name_of(known) not in stored
        for names, name_of in ((CONSENSUS_NAMES, consensus_name), (HISTORY_NAMES, history_name))
    )


def rebuild(connection: Connection, rules_of: RulesOf, models: Collection[str]) -> None:
    """Derive everything of these models afresh, and with it the monitor's own."""
    known = read_models(connection)
    ids = series_ids(connection)
    drop_series(
        connection, [ids[key] for key in ids if key.model in models or key.model not in known]
    )
    touched = {model: ALL_TIME for model in models if model in known}
    update(connection, rules_of, touched, afresh_from=ALL_TIME.first)
