"""Pairs the stored records of many models, a chunk at a time."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from datetime import timedelta

import polars as pl
from sqlalchemy import Connection

from monitor.pairing.flare_history import LOOK_BACK, FlareHistory
from monitor.pairing.pairs import WINDOWS, forecast_windows, given_first, given_windows
from monitor.records.chunks import in_chunks, keys_by_value
from monitor.records.days import Days
from monitor.records.events import MAX_WINDOW_HOURS, Event
from monitor.settings.scoring import Rules, RulesOf
from monitor.store.forecasts import (
    Spans,
    count_records,
    newest_windows,
    read_forecasts,
    read_given_pairs,
)
from monitor.store.observations import read_observations

_LONGEST_WINDOW = timedelta(hours=MAX_WINDOW_HOURS)


def reaching_into(connection: Connection, models: Collection[str], days: Days) -> dict[str, Days]:
    """The days on which each model has a window that may overlap `days`."""
    spans: dict[str, Days] = {}
    reach = Days(days.first - _LONGEST_WINDOW, days.last)
    for model, event, newest in newest_windows(connection, models, reach):
        first = days.first - timedelta(math.ceil(Event.parse(event).hours / 24))
        if newest.date() >= first:
            spans[model] = Days(min(first, spans.get(model, days).first), days.last)
    return spans


def chunks_of_models(connection: Connection, spans: Spans) -> list[Mapping[str, Days]]:
    records: Counter[str] = Counter(dict.fromkeys(sorted(spans), 0))
    for models in in_chunks(records):
        records.update(count_records(connection, {model: spans[model] for model in models}))
    return [{model: spans[model] for model in models} for models in in_chunks(records)]


def read_flare_history(connection: Connection, rules: Rules, days: Days) -> FlareHistory:
    """Enough for the forecasts that are made on `days`: a day-3 forecast is made two days early."""
    seen = read_observations(connection, Days(days.first - LOOK_BACK, days.last))
    return FlareHistory.of(seen, rules)


def pair_records(connection: Connection, rules_of: RulesOf, spans: Spans) -> pl.DataFrame:
    """The WINDOWS that open in `spans`, from the stored records alone."""
    versions, given = read_forecasts(connection, spans), read_given_pairs(connection, spans)
    seen = None
    if len(versions):
        opening = Days.of(versions["valid_from"])
        reach = Days(opening.first - timedelta(1), opening.last + _LONGEST_WINDOW)
        seen = read_observations(connection, reach)
    parts = [WINDOWS.to_frame()]
    for rules, models in keys_by_value({model: rules_of(model) for model in spans}).items():
        theirs = pl.col("model").is_in(models)
        windows = given_windows(given.filter(theirs), rules)
        if seen and len(forecasts := versions.filter(theirs)):
            windows = given_first(windows, forecast_windows(forecasts, seen, rules))
        parts.append(windows)
    return pl.concat(parts)
