"""Stores forecasts and given pairs, adding a version only where something is new."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl
from sqlalchemy import Connection, select

from monitor.engine.misdated import refuse_future_pairs
from monitor.engine.summary import Summary
from monitor.pairing.timeliness import (
    BELIEVED,
    ISSUED_IN_THE_FUTURE,
    MISDATED_AFTER,
    OPENS_IN_THE_FUTURE,
    with_timing,
)
from monitor.records.batches import (
    FORECAST_KEY,
    PAIR_KEY,
    PAIRS,
    USERS_SOURCES,
    VALUE_COLUMNS,
    Trust,
)
from monitor.records.days import Days, spans_by
from monitor.records.limits import MAX_LEAD_DAYS
from monitor.records.series import window_hours
from monitor.settings.scoring import RulesOf
from monitor.store import tables
from monitor.store.forecasts import (
    Model,
    add_given_pairs,
    note_models,
    read_forecasts,
    read_given_pairs,
)
from monitor.store.frames import insert_frame, read_frame, within
from monitor.store.series import series_ids

_FORECAST_VALUES = (*VALUE_COLUMNS, "issued_lead")
_PAIR_VALUES = (*VALUE_COLUMNS, "outcome")
_OPERATORS_VALUES = (*_FORECAST_VALUES, "known_lead", "timely")
_DAY_AND_LEAD = ("model", "event", "region", "date", "issued_lead")
_BY_OPERATOR = (pl.col("trust") == Trust.OPERATOR.value) & ~pl.col("hindsight")


def store_forecasts(
    connection: Connection,
    offered: pl.DataFrame,
    rules_of: RulesOf,
    now: datetime,
    summary: Summary,
) -> dict[str, Days]:
    """`offered` has each row's `source` and `trust`. Returns the days that gained a version."""
    dated = offered.filter(pl.col("issued_at") <= now + MISDATED_AFTER)
    summary.skipped["issued in the future"] += len(offered) - len(dated)
    if dated.is_empty():
        return {}
    offered = _last_of_each(dated, (*FORECAST_KEY, "hindsight"), tuple(VALUE_COLUMNS), summary)
    spans = spans_by(offered, "model", "valid_from")
    graces = {model: rules_of(model).grace for model in spans}
    grace = pl.col("model").replace_strict(graces, return_dtype=pl.Duration("us"))
    versions = with_timing(read_forecasts(connection, spans).filter(~ISSUED_IN_THE_FUTURE), grace)
    offered = with_timing(_with_known_at(offered, versions, grace, now), grace)

    usable = offered.filter(pl.col("issued_lead") <= MAX_LEAD_DAYS)
    summary.skipped[f"issued over {MAX_LEAD_DAYS} days ahead"] += len(offered) - len(usable)

    added = _news(usable, versions)
    insert_frame(connection, tables.forecasts, added, received_at=now)

    corrected = added.filter(pl.col("timely") | _BY_OPERATOR, "issue_seen")
    summary.forecasts.update(
        new=len(added) - len(corrected),
        unchanged=len(usable) - len(added),
        corrected=len(corrected),
        late=len(added.filter(~pl.col("timely"))),
    )
    if len(corrected):
        before = versions.sort("timely", "id").unique(FORECAST_KEY, keep="last")
        _describe(corrected, before, FORECAST_KEY, _OPERATORS_VALUES, summary)
    public = usable.group_by("model").agg(~pl.col("source").is_in(USERS_SOURCES).all())
    note_models(connection, [Model(name, not found, found) for name, found in public.rows()])
    return spans_by(added, "model", "valid_from")


def store_pairs(
    connection: Connection, offered: pl.DataFrame, now: datetime, summary: Summary
) -> pl.DataFrame:
    """Returns the versions that were added."""
    refuse_future_pairs(offered, now)
    offered = _last_of_each(offered, PAIR_KEY, _PAIR_VALUES, summary)
    spans, same = spans_by(offered, "model", "date"), (*PAIR_KEY, *_PAIR_VALUES)
    standing = read_given_pairs(connection, spans).filter(~OPENS_IN_THE_FUTURE).select(*PAIRS)
    known = pl.concat([standing, _as_exported(standing.filter(pl.col("opens") > 0))])
    added = offered.join(known, on=same, how="anti", nulls_equal=True, maintain_order="left")
    added = add_given_pairs(connection, added, now)

    changed = spans_by(added, "model", "date")
    # A pair given whole also takes the place of one that was made from a forecast.
    standing = pl.concat([_scored_pairs(connection, changed), standing]).unique(
        PAIR_KEY, keep="last"
    )
    corrected = added.join(standing, on=PAIR_KEY, how="semi").join(
        standing, on=same, how="anti", nulls_equal=True
    )
    summary.pairs.update(
        new=len(added) - len(corrected),
        unchanged=len(offered) - len(added),
        corrected=len(corrected),
    )
    _describe(corrected, standing, PAIR_KEY, _PAIR_VALUES, summary)
    note_models(connection, [Model(name, own=True, public=False) for name in changed])
    return added


def _scored_pairs(connection: Connection, spans: Mapping[str, Days]) -> pl.DataFrame:
    """The stored pairs as `export pairs` gives them."""
    series, pairs = tables.series, tables.pairs
    columns = (series.c[name] if name in series.c else pairs.c[name] for name in PAIRS)
    ids = {
        each: spans[key.model] for key, each in series_ids(connection).items() if key.model in spans
    }
    query = select(*columns).join_from(series, pairs)
    where = within(pairs.c.series_id, pairs.c.date, ids)
    return _as_exported(read_frame(connection, query.where(where)))


def _as_exported(pairs: pl.DataFrame) -> pl.DataFrame:
    """A window of a day or more is written with its date alone."""
    return pairs.with_columns(pl.col("opens") * (window_hours(pairs["event"]) < 24))


def _news(offered: pl.DataFrame, versions: pl.DataFrame) -> pl.DataFrame:
    """The rows that would change the current value, or are late values never seen before."""
    same = (*FORECAST_KEY, *_FORECAST_VALUES)
    standing = versions.filter("timely").unique(FORECAST_KEY, keep="last")
    vouched = versions.filter(pl.col("timely") | BELIEVED).unique(FORECAST_KEY, keep="last")
    offered = _flag(offered, vouched, (*FORECAST_KEY, *_OPERATORS_VALUES), "vouched_for")
    offered = _flag(offered, standing, same, "stands")
    offered = _flag(offered, versions, same, "on_record")
    known = pl.when(_BY_OPERATOR).then("vouched_for").when("timely").then("stands")
    return offered.filter(~known.otherwise("on_record"))


def _with_known_at(
    offered: pl.DataFrame, versions: pl.DataFrame, grace: pl.Expr, now: datetime
) -> pl.DataFrame:
    offered = with_timing(offered.with_columns(known_at="issued_at"), grace)
    offered = _flag(offered, versions.filter(~pl.col("hindsight")), FORECAST_KEY, "issue_seen")
    offered = _flag(offered, versions, _DAY_AND_LEAD, "day_seen")
    trust, first_issue = pl.col("trust"), ~pl.col("issue_seen")
    believed = (
        (trust == Trust.OPERATOR.value)
        | ((trust == Trust.PROVIDER.value) & first_issue)
        | ((trust == Trust.FIRST_SIGHT.value) & first_issue & ~pl.col("day_seen"))
    )
    arrival = pl.max_horizontal("issued_at", pl.lit(now))
    return offered.with_columns(known_at=pl.when(believed).then("issued_at").otherwise(arrival))


def _flag(rows: pl.DataFrame, among: pl.DataFrame, on: tuple[str, ...], name: str) -> pl.DataFrame:
    """Add a column that says whether each row has a match."""
    marks = among.select(on).unique().with_columns(pl.lit(True).alias(name))
    joined = rows.join(marks, on=on, how="left", nulls_equal=True, maintain_order="left")
    return joined.with_columns(pl.col(name).fill_null(False))


def _last_of_each(
    offered: pl.DataFrame, key: tuple[str, ...], values: tuple[str, ...], summary: Summary
) -> pl.DataFrame:
    last = offered.unique(key, keep="last", maintain_order=True)
    if len(last) < len(offered):
        overruled = offered.n_unique([*key, *values]) - len(last)
        summary.skipped["another file read with it gives another value"] += overruled
    return last


def _describe(
    corrected: pl.DataFrame,
    before: pl.DataFrame,
    key: tuple[str, ...],
    values: tuple[str, ...],
    summary: Summary,
) -> None:
    if corrected.is_empty():
        return
    listed = corrected.sort(key).head(summary.room_for_corrections)
    for row in listed.join(before, on=key, suffix="_was", maintain_order="left").to_dicts():
        which = ", ".join(f"{name} {row[name]}" for name in key[2:] if row[name])
        changes = (
            f"{name} {row[f'{name}_was']} -> {row[name]}"
            for name in values
            if row[name] != row[f"{name}_was"]
        )
        summary.corrections.append(f"{row['model']} {row['event']}, {which}: {', '.join(changes)}")
