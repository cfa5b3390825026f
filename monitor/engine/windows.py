"""Pairs the stored records of many models, a chunk at a time."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from monitor.pairing import contests
from monitor.pairing.flare_history import LOOK_BACK, Sun, with_flare_history
from monitor.pairing.pairs import pair
from monitor.records.chunks import in_chunks
from monitor.records.days import Days
from monitor.records.events import MAX_WINDOW_HOURS, Event
from monitor.records.limits import MAX_LEAD_DAYS
from monitor.settings.scoring import Rules, RulesOf
from monitor.store.forecasts import (
    Spans,
    count_records,
    newest_windows,
    read_forecasts,
    read_given_pairs,
    read_models,
)
from monitor.store.observations import read_observations
from monitor.store.series import series_ids

_LONGEST_WINDOW = timedelta(hours=MAX_WINDOW_HOURS)


def resting_on(connection: Connection, days: Days) -> dict[str, Days]:
    """Each model's days whose outcome or flare history may rest on what was observed on `days`."""
    spans, models = dict[str, Days](), read_models(connection)
    on_disk = [key for key in series_ids(connection) if key.scope == "disk" and key.model in models]
    if on_disk:
        felt_for = LOOK_BACK + timedelta(max(key.lead for key in on_disk))
        spans |= {key.model: Days(days.first, days.last + felt_for) for key in on_disk}
    reach = Days(days.first - _LONGEST_WINDOW, days.last)
    for model, event, newest in newest_windows(connection, models, reach):
        first = days.first - timedelta(math.ceil(Event.parse(event).hours / 24))
        if newest.date() >= first:
            known = spans.get(model, days)
            spans[model] = Days(min(first, known.first), known.last)
    return spans


def chunks_of_models(connection: Connection, spans: Spans) -> list[Mapping[str, Days]]:
    records: Counter[str] = Counter(dict.fromkeys(sorted(spans), 0))
    for models in in_chunks(records):
        records.update(count_records(connection, {model: spans[model] for model in models}))
    return [{model: spans[model] for model in models} for models in in_chunks(records)]


def read_sun(connection: Connection, rules: Rules, first: date) -> Sun:
    """Enough for all that is derived for the days from `first` on, at any lead."""
    before = LOOK_BACK + timedelta(contests.LOOK_BACK + MAX_LEAD_DAYS)
    return Sun.of(read_observations(connection, Days(first - before)), rules)


def pair_records(
    connection: Connection,
    rules_of: RulesOf,
    sun: Sun,
    spans: Spans,
    added: Sequence[pl.DataFrame] = (),
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The stored forecasts in `spans`, and the WINDOWS of all records there, with flare history."""
    versions, given = read_forecasts(connection, spans), read_given_pairs(connection, spans, added)
    return versions, with_flare_history(pair(versions, given, sun.seen, rules_of), sun.history)
