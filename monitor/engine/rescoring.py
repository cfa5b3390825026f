"""Puts new windows in place of the stored ones, and updates what depends on those that differ."""

from collections.abc import Mapping
from datetime import date, timedelta

import numpy as np
import polars as pl
from sqlalchemy import Connection, Table

from monitor.pairing.series_rows import PAIR_COLUMNS, PAIR_ORDER, SeriesRows
from monitor.records.chunks import in_chunks, keys_by_value
from monitor.records.days import ALL_TIME, Days, spans_by
from monitor.records.series import SeriesKey
from monitor.settings.scoring import Rules, RulesOf
from monitor.store import series as stored
from monitor.store import tables
from monitor.store.series import Spans
from monitor.store.timeline import timeline_table
from monitor.verification.alerts.days import MEMORY, day_number
from monitor.verification.alerts.timeline import EARLIER_COLUMNS, Replay, replay
from monitor.verification.scores.histograms import Windows, count_series, difference
from monitor.verification.scores.references import CLIMATOLOGY_DAYS, known_lag

_DAY = timedelta(days=1)


def differing_days(old: pl.DataFrame, new: pl.DataFrame) -> dict[int, Days]:
    """For each series, the first and last day on which two sets of its rows differ."""
    both = pl.concat([old, new])
    both = both.unique(keep="none") if len(old) else both
    return spans_by(both, "series_id", "date") if len(both) else {}


def rows_within(rows: pl.DataFrame, spans: Spans) -> pl.DataFrame:
    """The rows of each series in its own days."""
    if not spans or rows.is_empty():
        return rows.clear()
    ids, days = (rows[name].to_physical().to_numpy() for name in ("series_id", "date"))
    ends = np.zeros((2, max(ids.max(), *spans) + 1), np.int32)  # by id; none lies from 1 to 0
    ends[0] = 1
    for own, theirs in keys_by_value(spans).items():
        ends[:, theirs] = [[day_number(day)] for day in own]
    return rows.filter(pl.Series((days >= ends[0][ids]) & (days <= ends[1][ids])))


class LookBack:
    """Reads as `read_look_back` does, but not the series that were rescored last, which it holds.

    It serves one update, during which nothing else changes their pairs.
    """

    def __init__(self) -> None:
        self._firsts: Mapping[int, date] = {}
        self._pairs: list[pl.DataFrame] = []

    def hold(self, firsts: Mapping[int, date], *pairs: pl.DataFrame) -> None:
        """`pairs` are all that each series has from its first day on, the earlier ones first."""
        self._firsts, self._pairs = firsts, [rows.select(EARLIER_COLUMNS) for rows in pairs]

    def read(self, connection: Connection, spans: Spans) -> pl.DataFrame:
        """Each series' pairs are in order, but may lie among those of others."""
        held = {i: days for i, days in spans.items() if self._firsts.get(i, date.max) <= days.first}
        rest = stored.read_look_back(connection, {i: spans[i] for i in spans if i not in held})
        return pl.concat([rest, *(rows_within(rows, held) for rows in self._pairs)])


def replace_differing(
    connection: Connection, table: Table, spans: Spans, rows: pl.DataFrame
) -> dict[int, Days]:
    """Make `rows` all that the table has in `spans`. Returns the days that have changed."""
    changed: dict[int, Days] = {}
    for chunk in in_chunks(dict.fromkeys(sorted(spans), 0)):
        own = {each: spans[each] for each in chunk}
        moved = differing_days(stored.read_days(connection, table, own), rows_within(rows, own))
        stored.replace_days(connection, table, moved, rows_within(rows, moved))
        changed |= moved
    return changed


def replace_windows(
    connection: Connection,
    rules_of: RulesOf,
    ids: Mapping[SeriesKey, int],
    spans: Spans,
    windows: pl.DataFrame,
    look_back: LookBack,
) -> dict[SeriesKey, date]:
    """Make `windows` all that the series have in `spans`. Returns where each first changed."""
    first_changes = {}
    keys = {series_id: key for key, series_id in ids.items()}
    for chunk in in_chunks(dict.fromkeys(sorted(spans), 0)):
        own = {each: spans[each] for each in chunk}
        pairs, unscored = SeriesRows.of(windows, {keys[each]: each for each in chunk})
        waiting = replace_differing(connection, tables.unscored, own, unscored)

        scored = differing_days(
            stored.read_days(connection, tables.pairs, own, PAIR_COLUMNS), pairs
        )
        ends = stored.last_days(connection, tables.pairs, dict.fromkeys(scored, ALL_TIME.last))
        sizes = {
            each: MEMORY + (max(ends.get(each, days.last), days.last) - days.first).days
            for each, days in scored.items()
        }
        for part in in_chunks(sizes):
            changed = {each: scored[each] for each in part}
            _rescore(connection, rules_of, keys, changed, rows_within(pairs, changed), look_back)

        stored.mark_changed(connection, {*waiting, *scored})
        for each in {*waiting, *scored}:
            first_changes[keys[each]] = min(s[each].first for s in (waiting, scored) if each in s)
    return first_changes


def _rescore(
    connection: Connection,
    rules_of: RulesOf,
    keys: Mapping[int, SeriesKey],
    spans: Spans,
    fresh: pl.DataFrame,
    look_back: LookBack,
) -> None:
    """Put `fresh` in place of the pairs in `spans`, and update all that rests on them."""
    rules = {each: rules_of(keys[each].model) for each in spans}
    starts = {each: days.first for each, days in spans.items()}
    onward = {each: Days(start) for each, start in starts.items()}
    # Each month's last verdict is stored, so the replay begins with the month of the change.
    months = {each: start.replace(day=1) for each, start in starts.items()}
    previous = stored.read_verdicts(connection, months)

    def needed(each: int) -> Days:
        verdicts_from = previous[each].needed_from if each in previous else months[each]
        climatology_from = starts[each] - timedelta(CLIMATOLOGY_DAYS + known_lag(keys[each]))
        return Days(min(verdicts_from, climatology_from), starts[each] - _DAY)

    before = {each: needed(each) for each in spans}
    earlier = stored.read_look_back(connection, before)
    replaced = stored.read_days(connection, tables.pairs, onward)
    after = {each: Days(days.last + _DAY) for each, days in spans.items()}
    kept = rows_within(replaced, after).select(PAIR_COLUMNS)
    replays = {
        each: Replay(keys[each], own.policy, own.mended, months[each], previous.get(each))
        for each, own in rules.items()
    }
    pairs = pl.concat([fresh, kept]).sort(PAIR_ORDER)
    scored, milestones = replay(pairs, replays, earlier)
    look_back.hold({each: days.first for each, days in before.items()}, earlier, pairs)

    unchanged_ends = _ends(earlier)
    old, new = (windows_of(rows, rules, unchanged_ends) for rows in (replaced, scored))
    crossed = _crossed_by_an_edge(connection, old, new, starts)
    gains = difference(
        added=count_series(pl.concat([*crossed, scored]), new),
        removed=count_series(pl.concat([*crossed, replaced]), old),
    )
    stored.add_to_histograms(connection, gains)
    stored.replace_days(connection, tables.pairs, onward, scored)
    replayed = {each: Days(month) for each, month in months.items()}
    stored.replace_days(connection, timeline_table, replayed, milestones)


def windows_of(
    pairs: pl.DataFrame, rules: Mapping[int, Rules], otherwise: Mapping[int, date]
) -> dict[int, Windows]:
    """Each series' windows, which end with its `pairs` or, if it has none here, `otherwise`."""
    ends = {**otherwise, **_ends(pairs)}
    return {
        each: Windows(own.windows, ends.get(each), max(own.mended, default=ALL_TIME.first))
        for each, own in rules.items()
    }


def _ends(pairs: pl.DataFrame) -> dict[int, date]:
    """Each series' last day, from pairs in PAIR_ORDER."""
    last = np.flatnonzero(np.diff(pairs["series_id"].to_numpy(), append=-1))
    return dict(zip(pairs["series_id"][last], pairs["date"][last], strict=True))


def _crossed_by_an_edge(
    connection: Connection,
    old: Mapping[int, Windows],
    new: Mapping[int, Windows],
    starts: Mapping[int, date],
) -> list[pl.DataFrame]:
    """The unchanged pairs that enter or leave a window because its far edge has moved."""
    by_length: dict[int, dict[int, Days]] = {}
    for each, start in starts.items():
        was, now = old[each].first_days(), new[each].first_days()
        for length in was.keys() & now.keys():
            early, late = sorted((was[length], now[length]))
            if early < min(late, start):
                by_length.setdefault(length, {})[each] = Days(early, min(late, start) - _DAY)
    frames = [stored.read_days(connection, tables.pairs, spans) for spans in by_length.values()]
    return [pl.concat(frames).unique(PAIR_ORDER)] if frames else []
