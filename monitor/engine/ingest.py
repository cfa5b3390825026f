"""Stores batches of records, and updates all that depends on them."""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from monitor.engine.derivation import stored_rules
from monitor.engine.misdated import observed_until
from monitor.engine.observations import store_observations
from monitor.engine.summary import Summary
from monitor.engine.update import Track, update
from monitor.engine.versions import store_forecasts, store_pairs
from monitor.engine.windows import resting_on
from monitor.records.batches import Batch
from monitor.records.chunks import in_chunks
from monitor.records.days import Days, spans_by
from monitor.records.limits import refuse_too_many
from monitor.records.series import SCOPE

_CHUNKS_HELD = 4  # of new pairs, at about 35 MB each; earlier ones are read back


def ingest(
    connection: Connection, batches: Sequence[Batch], now: datetime, track: Track = iter
) -> Summary:
    """Do all of it in the caller's transaction."""
    summary, rules_of = Summary(), stored_rules(connection)
    for batch in batches:
        summary.skipped.update(batch.skipped)
    observed = store_observations(connection, [observed_until(now, b) for b in batches], summary)
    changes = [resting_on(connection, observed)] if observed else []
    for offered in _in_chunks(_forecasts(batches)):
        changes.append(store_forecasts(connection, offered, rules_of, now, summary))
    added = deque[pl.DataFrame](maxlen=_CHUNKS_HELD)
    for offered in _in_chunks([batch.pairs for batch in batches]):
        added.append(store_pairs(connection, offered, now, summary))
        changes.append(spans_by(added[-1], "model", "date"))

    touched: dict[str, Days] = {}
    for spans in changes:
        for model, days in spans.items():
            known = touched.get(model, days)
            touched[model] = Days(min(known.first, days.first), max(known.last, days.last))
    update(connection, rules_of, touched, track, observed and observed.first, added)
    summary.skipped = +summary.skipped
    return summary


def _forecasts(batches: Sequence[Batch]) -> list[pl.DataFrame]:
    """The batches' forecasts with their source and trust: a frame a batch would be slow."""
    held = [batch for batch in batches if len(batch.forecasts)]
    if not held:
        return []
    origins = pl.DataFrame(
        [(batch.source, batch.trust.value, len(batch.forecasts)) for batch in held],
        schema=["source", "trust", "rows"],
        orient="row",
    )
    each_row = origins.select(pl.col("source", "trust").repeat_by("rows").explode())
    return [pl.concat([batch.forecasts for batch in held], rechunk=True).hstack(each_row)]


def _in_chunks(frames: Sequence[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The rows in their order, with all of a model's in one chunk."""
    held = [frame for frame in frames if len(frame)]
    if not held:
        return
    rows = pl.concat(held)
    refuse_too_many(rows.select("model", "event", "lead", SCOPE).n_unique())
    for models in in_chunks(dict(rows.group_by("model").len().sort("model").rows())):
        yield rows.filter(pl.col("model").is_in(models))
