"""Compares the incrementally updated state with a recount from the stored records."""

from collections.abc import Mapping

import polars as pl
from sqlalchemy import Connection, Table

from monitor.engine.contests import Shifted, derive, family_of
from monitor.engine.derivation import stored_rules
from monitor.engine.rescoring import windows_of
from monitor.engine.update import Track
from monitor.engine.windows import chunks_of_models, pair_records, read_sun
from monitor.pairing.contests import competes
from monitor.pairing.entries import exceptions
from monitor.pairing.flare_history import CLASSES
from monitor.pairing.series_rows import SeriesRows, series_of
from monitor.records.days import ALL_TIME
from monitor.records.series import SeriesKey
from monitor.settings.scoring import RulesOf
from monitor.store import tables
from monitor.store.forecasts import read_models
from monitor.store.series import Spans, read_days, read_histograms, series_ids
from monitor.store.timeline import timeline_table
from monitor.verification.alerts.timeline import Replay, replay
from monitor.verification.scores.histograms import count_series


def differences(connection: Connection, track: Track = iter) -> dict[SeriesKey, str]:
    """What is wrong with each series whose stored state is not what a recount gives."""
    rules_of, ids = stored_rules(connection), series_ids(connection)
    found, recounted = dict[SeriesKey, str](), set[SeriesKey]()
    everything = dict.fromkeys(read_models(connection), ALL_TIME)
    sun = read_sun(connection, rules_of(""), ALL_TIME.first)
    keys = {each: key for key, each in ids.items()}

    def compare_rows(table: Table, spans: Spans, rows: pl.DataFrame) -> None:
        for each in _differing_series(read_days(connection, table, spans), rows):
            found.setdefault(keys[each], f"a recount gives other {table.name}")

    def compare_windows(windows: pl.DataFrame) -> None:
        recounted.update(series_of(windows))
        found.update(_compare(connection, rules_of, ids, windows))

    for models in track(chunks_of_models(connection, everything)):
        versions, windows = pair_records(connection, rules_of, sun, models)
        compare_windows(windows)
        spans = {each: ALL_TIME for each, key in keys.items() if key.model in models}
        compare_rows(tables.entries, spans, exceptions(versions, windows, ids, rules_of))
    starts = dict.fromkeys({*CLASSES, *map(family_of, filter(competes, ids))}, ALL_TIME.first)
    for piece in derive(connection, rules_of, sun, starts):
        if isinstance(piece, Shifted):
            compare_rows(tables.shifts, *piece)
        elif len(piece.windows):
            compare_windows(piece.windows)
    found |= dict.fromkeys(ids.keys() - recounted, "stored, but no record gives it")
    return dict(sorted(found.items()))


def _compare(
    connection: Connection, rules_of: RulesOf, known: Mapping[SeriesKey, int], windows: pl.DataFrame
) -> dict[SeriesKey, str]:
    keys = series_of(windows)
    ids = {key: known[key] for key in keys if key in known}
    rules = {each: rules_of(key.model) for key, each in ids.items()}
    pairs, unscored = SeriesRows.of(windows, ids)
    replays = {
        each: Replay(key, rules[each].policy, rules[each].mended) for key, each in ids.items()
    }
    scored, timeline = replay(pairs, replays)
    spans = dict.fromkeys(rules, ALL_TIME)
    parts = {
        "pairs": (read_days(connection, tables.pairs, spans), scored),
        "unscored forecasts": (read_days(connection, tables.unscored, spans), unscored),
        "histograms": (
            read_histograms(connection, spans),
            count_series(scored, windows_of(scored, rules, {})),
        ),
        "timeline": (read_days(connection, timeline_table, spans), timeline),
    }
    wrong = {name: _differing_series(*frames) for name, frames in parts.items()}
    found = dict.fromkeys(set(keys) - ids.keys(), "missing")
    for key, each in ids.items():
        if names := [name for name in parts if each in wrong[name]]:
            found[key] = f"a recount gives other {', '.join(names)}"
    return found


def _differing_series(have: pl.DataFrame, want: pl.DataFrame) -> set[int]:
    return set(pl.concat([have.select(want.columns), want]).unique(keep="none")["series_id"])
