"""Stores what is new in the watched folder or at a URL.

Both go on showing their old records. To take those again would undo each correction and
withdrawal made since, so a record is taken only when the feed gives a new value for it.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from sqlalchemy import Connection

from monitor.engine.admission import store_batches
from monitor.engine.derivation import stored_rules
from monitor.engine.summary import Summary
from monitor.engine.update import update
from monitor.engine.withdrawal import withdraw_model
from monitor.pairing.timeliness import MISDATED_AFTER
from monitor.records.batches import FORECAST_KEY, FORECASTS, PAIR_KEY, PAIRS, VALUE_COLUMNS, Batch
from monitor.records.days import ALL_TIME, Days
from monitor.records.documents import Delivery, Document
from monitor.store import deliveries as store
from monitor.store.forecasts import count_records, read_models, read_versions

# A finished line changes what was scored, so it replaces a cut one only within this time.
_FINISHED_WITHIN = timedelta(days=1)
_WHOLE_IF_UNCHANGED_FOR = timedelta(hours=1)

_RECORD = ["key", "value"]


def store_documents(
    connection: Connection,
    feed: str,
    batches: Mapping[str, Batch],
    documents: Mapping[str, Document],
    now: datetime,
    summary: Summary,
) -> tuple[dict[str, str], dict[str, datetime]]:
    """Why any part was refused, and when to read again each one that has records not yet due.

    A document is remembered once all of it could be taken.
    """
    earlier = store.read_deliveries(connection, feed)
    refused: dict[str, str] = {}
    due: dict[str, datetime] = {}
    if batches:
        records = _records(batches, now)
        for part in batches.keys() & documents.keys() & earlier.keys():
            last = earlier[part]
            if now - last.read_at <= _FINISHED_WITHIN and documents[part].finishes(last):
                _take_back_cut_line(connection, feed, part, last, records.filter(part=part))
        records = _with_fates(connection, feed, records, now)
        refused = _store_news(connection, batches, records, now, summary)
        taken = records.filter("changed", ~pl.col("early"), ~pl.col("part").is_in(list(refused)))
        store.add_delivered(connection, feed, taken)
        due = dict(records.filter("early").group_by("part").agg(pl.min("due")).rows())

    read = {
        part: _as_delivery(document, earlier.get(part), now)
        for part, document in documents.items()
        if part not in refused and part not in due
    }
    news = {part: delivery for part, delivery in read.items() if delivery != earlier.get(part)}
    store.write_deliveries(connection, feed, news)
    return refused, due


def _as_delivery(document: Document, last: Delivery | None, now: datetime) -> Delivery:
    if not last or not document.is_same_as(last):
        return document.as_delivery(now)
    return (
        last._replace(may_be_cut=False) if now - last.read_at >= _WHOLE_IF_UNCHANGED_FOR else last
    )


def _identified(rows: pl.DataFrame) -> pl.DataFrame:
    """Forecasts or pairs, with each one's `day`, and its `key` and `value` as text."""
    is_pair = "outcome" in rows.columns

    def text(*names: str) -> pl.Expr:
        return pl.concat_str(pl.col(names).cast(pl.String).fill_null(""), separator="|")

    return rows.with_columns(
        day=pl.col("date") if is_pair else pl.col("valid_from").dt.date(),
        key=text(*(PAIR_KEY if is_pair else FORECAST_KEY)),
        value=text(*VALUE_COLUMNS, "outcome" if is_pair else "lead"),
    )


def _records(batches: Mapping[str, Batch], now: datetime) -> pl.DataFrame:
    """A row for each forecast and pair, with its part, its kind and its row in that batch.

    One that is `early` cannot be stored yet, and so is offered again once it is `due`.
    """
    due = {
        "forecasts": pl.col("issued_at") - MISDATED_AFTER,
        "pairs": pl.col("date").cast(pl.Datetime("us")) + timedelta(1),
    }
    parts, kinds = pl.Series(list(batches)), []
    for kind, schema in (("forecasts", FORECASTS), ("pairs", PAIRS)):
        frames = [getattr(batch, kind) for batch in batches.values()]
        rows = pl.concat([schema.to_frame(), *filter(len, frames)], rechunk=True)
        owners = parts.gather(np.repeat(np.arange(len(frames)), [len(each) for each in frames]))
        kinds.append(
            _identified(rows)
            .select("model", "day", *_RECORD, due=due[kind], kind=pl.lit(kind), part=owners)
            .with_columns(row=pl.int_range(pl.len()).over("part"), early=pl.col("due") > now)
        )
    return pl.concat(kinds)


def _with_fates(
    connection: Connection, feed: str, records: pl.DataFrame, now: datetime
) -> pl.DataFrame:
    """Add whether each record has `changed` in its part, and whether it is `news` from the feed."""
    days = Days.of(records["day"]) if len(records) else Days(now.date(), now.date())
    memory = store.read_delivered(connection, feed, days).select("part", *_RECORD)
    standing = records.unique(["part", "key"], keep="last", maintain_order=True)
    in_each_part = memory.unique(["part", "key"], keep="last")
    changed = standing.join(in_each_part, on=memory.columns, how="anti", maintain_order="left")

    offered = changed.select(memory.columns)
    # A new file, such as one of the last seven days, may repeat what another has delivered.
    differs = pl.col("value").ne_missing(pl.col("value").shift().over("key"))
    news = offered.filter(pl.concat([memory, offered]).select(differs)[len(memory) :, 0])
    # A value that the feed gives for the first time may have been stored, and corrected since.
    versions = read_versions(connection, dict.fromkeys(changed["model"].unique(), days))
    stored = pl.concat(_identified(rows).select(_RECORD) for rows in versions.values())
    news = news.join(stored.join(memory, on=_RECORD, how="anti"), on=_RECORD, how="anti")

    for name, rows in (("changed", changed), ("news", news)):
        marks = rows.select(*memory.columns, pl.lit(True).alias(name))
        records = records.join(marks, on=memory.columns, how="left", maintain_order="left")
    return records.with_columns(pl.col("changed", "news").fill_null(False), read_at=pl.lit(now))


def _store_news(
    connection: Connection,
    batches: Mapping[str, Batch],
    records: pl.DataFrame,
    now: datetime,
    summary: Summary,
) -> dict[str, str]:
    grouped = records.filter("news").group_by("part", "kind").agg("row")
    rows = {(part, kind): numbers for part, kind, numbers in grouped.rows()}
    news = {}
    for part, batch in batches.items():
        forecasts, pairs = rows.get((part, "forecasts"), []), rows.get((part, "pairs"), [])
        if forecasts or pairs:
            news[part] = replace(
                batch, forecasts=batch.forecasts[forecasts], pairs=batch.pairs[pairs]
            )
        else:
            summary.skipped.update(batch.skipped)
    refused = store_batches(connection, news, now, summary)

    held_back = records.filter(~pl.col("news"), ~pl.col("part").is_in(list(refused)))
    for kind, count in held_back["kind"].value_counts().rows():
        getattr(summary, kind).update(unchanged=count)
    return refused


def _take_back_cut_line(
    connection: Connection, feed: str, part: str, cut: Delivery, whole: pl.DataFrame
) -> None:
    """Delete what only the half-written version said, as if it had never been read."""
    delivered = store.read_delivered_at(connection, feed, part, cut.read_at)
    false = delivered.join(whole, on=_RECORD, how="anti")
    if false.is_empty():
        return
    store.delete_rows(connection, store.delivered_records, false["id"])
    days, models = Days.of(false["day"]), set(false["model"])
    for table, versions in read_versions(connection, dict.fromkeys(models, days)).items():
        from_the_cut = _identified(versions.filter(received_at=cut.read_at))
        store.delete_rows(connection, table, from_the_cut.join(false, _RECORD, how="semi")["id"])
    left = count_records(connection, dict.fromkeys(models, ALL_TIME))
    for model in (models - left.keys()) & read_models(connection).keys():
        withdraw_model(connection, model, ALL_TIME)  # the cut was in the model's name
    update(connection, stored_rules(connection), dict.fromkeys(left, days))
