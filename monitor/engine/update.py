"""Brings what is derived into line with the records, touching only the days that differ."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from datetime import date

from sqlalchemy import Connection

from monitor.engine.contests import update_contests
from monitor.engine.rescoring import replace_windows
from monitor.engine.windows import chunks_of_models, pair_records, read_sun
from monitor.pairing.series_rows import series_of
from monitor.records.days import ALL_TIME
from monitor.records.series import CONSENSUS_NAMES, SeriesKey, consensus_name
from monitor.settings.scoring import RulesOf
from monitor.store.forecasts import Spans, read_models
from monitor.store.series import drop_series, series_ids

Track = Callable[[Sequence[Spans]], Iterable[Spans]]  # wraps the chunks of work, to show progress


def update(
    connection: Connection,
    rules_of: RulesOf,
    touched: Spans,
    track: Track = iter,
    changes: Mapping[SeriesKey, date] | None = None,
) -> None:
    """Pair each model's records in its `touched` days again, and update all that follows.

    `changes` has the series that are already known to differ, and from which day.
    """
    changes = dict(changes or {})
    taken = touched.keys() & CONSENSUS_NAMES
    if taken and _consensus_may_move(connection, taken):
        ids, known = series_ids(connection), read_models(connection)
        drop_series(connection, [ids[key] for key in ids if key.model in CONSENSUS_NAMES])
        touched = {**touched, **dict.fromkeys(taken | (known.keys() & CONSENSUS_NAMES), ALL_TIME)}
        changes |= dict.fromkeys(ids, ALL_TIME.first)
    first = min((days.first for days in touched.values()), default=ALL_TIME.last)
    sun = read_sun(connection, rules_of(""), first)
    for spans in track(chunks_of_models(connection, touched)):
        windows = pair_records(connection, rules_of, sun, spans)
        ids = series_ids(connection, series_of(windows))
        theirs = {each: spans[key.model] for key, each in ids.items() if key.model in spans}
        changes = replace_windows(connection, rules_of, ids, theirs, windows) | changes
    update_contests(connection, rules_of, changes)


def _consensus_may_move(connection: Connection, taken: Set[str]) -> bool:
    """It gives up its name to a user's model, and takes it back when that model has gone."""
    known = read_models(connection)
    has_its_name = consensus_name(known) in {key.model for key in series_ids(connection)}
    return not has_its_name or any(name not in known for name in taken)


def rebuild(connection: Connection, rules_of: RulesOf, models: Collection[str]) -> None:
    """Derive everything of these models afresh, and with it the consensus."""
    known = read_models(connection)
    ids = series_ids(connection)
    drop_series(
        connection, [ids[key] for key in ids if key.model in models or key.model not in known]
    )
    touched = {model: ALL_TIME for model in models if model in known}
    update(connection, rules_of, touched, changes=dict.fromkeys(ids, ALL_TIME.first))
