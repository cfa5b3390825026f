"""Reads how the stored series are doing. A snapshot never changes, so any thread may use it."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
from sqlalchemy import Connection

from monitor.engine.contests import read_forecasts_of
from monitor.engine.derivation import stored_rules
from monitor.engine.windows import read_sun
from monitor.pairing.contests import (
    LOOK_BACK,
    NONE,
    WAITING,
    Contest,
    contests,
    grids,
    shifted_days,
)
from monitor.pairing.flare_history import FlareHistory
from monitor.pairing.pairs import OVERLAPPING
from monitor.records.batches import PAIRS
from monitor.records.chunks import in_chunks
from monitor.records.days import ALL_TIME, Days
from monitor.records.limits import MAX_LEAD_DAYS
from monitor.records.series import EVERY_SERIES, SeriesKey, is_derived
from monitor.settings.scoring import RulesOf
from monitor.status.history import History, Wanted, histories_of, rules_at
from monitor.status.series import SeriesView, Shift, worst_first
from monitor.status.standing import ENDED_AFTER
from monitor.store import series as stored
from monitor.store import tables
from monitor.store.forecasts import Model, read_models
from monitor.store.notes import stored_notes
from monitor.store.shifts import read_shift_spans
from monitor.verification.alerts.days import YEAR, Daily
from monitor.verification.scores.counts import TICKS
from monitor.verification.scores.histograms import split_histograms
from monitor.verification.scores.references import CLIMATOLOGY_DAYS, known_lag

_HISTORIES_AT_ONCE = 10  # few, since each may hold decades


@dataclass(frozen=True)
class Snapshot:
    series: tuple[SeriesView, ...] = ()  # worst first
    # Those with stored records, so not the consensus.
    models: Mapping[str, Model] = field(default_factory=dict)
    revisions: Mapping[SeriesKey, stored.Series] = field(default_factory=dict)


EMPTY = Snapshot()


def take_snapshot(
    connection: Connection, confidence: float, last: Snapshot = EMPTY, wanted: Wanted = EVERY_SERIES
) -> Snapshot:
    """Read the stored histograms of the wanted series that have changed since `last`.

    Returns `last` itself if nothing has.
    """
    revisions = {key: each for key, each in stored.read_series(connection).items() if wanted(key)}
    models = read_models(connection)
    if (revisions, models) == (last.revisions, last.models):
        return last
    rules_of, notes_of = stored_rules(connection), stored_notes(connection)
    views = {v.key: v for v in last.series if revisions.get(v.key) == last.revisions[v.key]}
    for chunk in in_chunks(dict.fromkeys(revisions.keys() - views.keys(), 0)):
        keys = {revisions[key].id: key for key in chunk}
        for view in _read_views(connection, keys, rules_of, confidence):
            derived = is_derived(view.key.model, models)
            views[view.key] = replace(view, notes=notes_of(view.key), derived=derived)
    return Snapshot(worst_first(views.values()), models, revisions)


def snapshot_at(
    connection: Connection, confidence: float, moment: datetime, wanted: Wanted = EVERY_SERIES
) -> Snapshot:
    """As it stood at a past moment: no later forecast, outcome or note has a part in it."""
    ids, first = stored.series_ids(connection), moment.date() - timedelta(1)
    lately = _shifts_at(connection, ids, first, moment)

    def view(history: History) -> SeriesView | None:
        own = lately.filter(series_id=ids[history.key]).drop("series_id")
        shifts = pl.concat([history.shifts.filter(pl.col("date") < first), own])
        return replace(history, shifts=shifts).view_at(moment, confidence)

    # An hourly model has many of these, and they only show when it last issued.
    overlapping = Days(first - ENDED_AFTER, first + timedelta(MAX_LEAD_DAYS))
    views = map(view, read_histories(connection, wanted, overlapping))
    return Snapshot(worst_first(filter(None, views)), read_models(connection), {})


def _shifts_at(
    connection: Connection, ids: Mapping[SeriesKey, int], first: date, moment: datetime
) -> pl.DataFrame:
    """SHIFTS from `first` on. The stored ones rest on peers that issued after the moment, too."""
    rules_of, notes_of = stored_rules(connection), stored_notes(connection)
    rules = {key.model: rules_at(rules_of(key.model), notes_of(key), moment) for key in ids}
    seen = read_sun(connection, rules_of(""), first).seen
    history = FlareHistory.of(seen, rules_of(""), until=moment)
    groups = contests(ids, history)
    lasts = {
        each: moment.date() + timedelta(key.lead)
        for members in groups.values()
        for each, key in members.items()
    }
    recent = {each: Days(first, last) for each, last in lasts.items()}
    place, waiting = ["series_id", "date", "opens"], tables.unscored.c.reason.in_(WAITING)
    later = pl.concat(
        stored.read_days(connection, table, recent, [*place, "issued_at"], where)
        for table, where in ((tables.pairs, None), (tables.unscored, waiting))
    ).filter(pl.coalesce(pl.col("issued_at") > moment, pl.col("date") >= moment.date()))
    spans = {each: Days(first - timedelta(LOOK_BACK), last) for each, last in lasts.items()}
    known = read_forecasts_of(connection, spans).join(later, on=place, how="anti")
    found = (
        (grid, grid.shifts())
        for members in groups.values()
        for grid in grids(known, members, rules.__getitem__, first, history)
    )
    return shifted_days(found)


def snapshot_of(views: Iterable[SeriesView], models: Mapping[str, Model] | None = None) -> Snapshot:
    """Of views that are already made. `models` are the stored ones, if there is a database."""
    return Snapshot(worst_first(views), models or {})


def _read_views(
    connection: Connection, keys: Mapping[int, SeriesKey], rules_of: RulesOf, confidence: float
) -> Iterator[SeriesView]:
    histograms = split_histograms(stored.read_histograms(connection, keys))
    ever = dict.fromkeys(keys, ALL_TIME.last)
    verdicts = stored.read_verdicts(connection, ever)
    turns, unscored = (
        stored.read_turns(connection, keys),
        stored.summarise_unscored(connection, keys),
    )
    newest_pairs = stored.read_last_days(connection, tables.pairs, ever)
    issues = dict(newest_pairs.group_by("series_id").agg(pl.max("issued_at")).rows())
    newest_shifts = stored.read_last_days(connection, tables.shifts, ever)
    shifts = {each: Shift(*rest) for each, *rest in newest_shifts.rows()}
    shift_spans = read_shift_spans(connection, shifts)
    mended = {
        each: Days(verdict.date - timedelta(YEAR), verdict.date)
        for each, verdict in verdicts.items()
        if rules_of(keys[each].model).mended
    }
    days = stored.read_days(connection, tables.pairs, mended, ["series_id", "date"])
    pair_days = dict(days.group_by("series_id").agg("date").rows())
    views = {
        each: SeriesView.of(
            key,
            rules_of(key.model),
            confidence,
            histograms=histograms[each],
            verdict=verdicts.get(each),
            scored_issue=issues.get(each),
            turns=turns[each],
            shift=shifts.get(each),
            shift_spans=shift_spans[each],
            unscored=unscored[each],
            pair_days=pair_days.get(each, ()),
        )
        for each, key in keys.items()
    }
    return _with_advised_pairs(connection, views)


def _with_advised_pairs(
    connection: Connection, views: Mapping[int, SeriesView]
) -> Iterator[SeriesView]:
    spans = {each: days for each, view in views.items() if (days := view.days_to_read)}
    pairs = Daily.of_each(stored.read_look_back(connection, spans), spans)
    for each, view in views.items():
        # They are copied, or one series' slice would keep the rows of them all in memory.
        yield replace(view, advised_pairs=deepcopy(pairs[each])) if each in spans else view


def read_histories(
    connection: Connection, wanted: Wanted = EVERY_SERIES, overlapping: Days = ALL_TIME
) -> Iterator[History]:
    """Each stored series, read a few at a time. Its OVERLAPPING windows are of those days only."""
    c = tables.unscored.c
    needed = {tables.unscored: (c.reason != OVERLAPPING) | c.date.between(*overlapping)}
    rules_of, notes_of = stored_rules(connection), stored_notes(connection)
    models = read_models(connection)
    found = [(each, key) for key, each in stored.series_ids(connection).items() if wanted(key)]
    for at in range(0, len(found), _HISTORIES_AT_ONCE):
        keys = dict(found[at : at + _HISTORIES_AT_ONCE])
        frames = (
            stored.read_days(
                connection, table, dict.fromkeys(keys, ALL_TIME), where=needed.get(table)
            )
            for table in (tables.pairs, tables.unscored, tables.shifts)
        )
        for history in histories_of(keys, rules_of, *frames):
            derived = is_derived(history.key.model, models)
            yield replace(history, notes=notes_of(history.key), derived=derived)


_LEVELS = ("probability", "usual", "peer_level", "flare_history")
PEER_LEVELS = pl.Schema({"date": pl.Date(), **dict.fromkeys(_LEVELS, pl.Float64())})


def read_peer_levels(connection: Connection, key: SeriesKey, first: date) -> pl.DataFrame:
    """PEER_LEVELS of each day from `first` on which the series had something to go beside.

    `peer_level` is the median of two or more other models, and `usual` is what its usual place
    beside them, or else beside flare history, implies. What is unknown is NaN.
    """
    ids = stored.series_ids(connection)
    rules_of = stored_rules(connection)
    history = read_sun(connection, rules_of(""), first).history
    members, frames = contests(ids, history).get(Contest.of(key), {}), [PEER_LEVELS.to_frame()]
    if ids.get(key) not in members:
        return frames[0]
    forecasts = read_forecasts_of(
        connection, dict.fromkeys(members, Days(first - timedelta(LOOK_BACK)))
    )
    for grid in grids(forecasts, members, rules_of, first, history):
        if key in grid.keys:
            row, found = grid.keys.index(key), grid.shifts()
            ticks, level = grid.ticks[row, grid.begin :], found.peer_level[row]
            usual, foretold = found.usual[row], grid.history[row, grid.begin :]
            days = np.flatnonzero((ticks != NONE) & ~np.isnan(np.fmax(level, usual)))
            levels = (ticks / TICKS, usual, level, np.where(foretold < 0, np.nan, foretold / TICKS))
            values = (grid.dates(days), *(each[days] for each in levels))
            frames.append(pl.DataFrame(dict(zip(PEER_LEVELS, values, strict=True))))
    return pl.concat(frames)


def read_siblings(connection: Connection, key: SeriesKey, days: Days) -> pl.DataFrame:
    """records.PAIRS of the series, and of its model's others with the same event or lead.

    They begin early enough to give each of `days` its climatology.
    """
    frames = [PAIRS.to_frame()]
    columns = [name for name in PAIRS if name not in SeriesKey._fields]
    for other, each in stored.series_ids(connection).items():
        if key in (other._replace(event=key.event), other._replace(lead=key.lead)):
            first = days.first - timedelta(CLIMATOLOGY_DAYS + known_lag(other))
            rows = stored.read_days(
                connection, tables.pairs, {each: Days(first, days.last)}, columns
            )
            labels = {"model": pl.lit(other.model), "event": pl.lit(other.event)}
            frames.append(rows.with_columns(**labels, lead=other.lead))
    return pl.concat(frames, how="diagonal_relaxed")
