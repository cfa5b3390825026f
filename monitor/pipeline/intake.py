"""Stores what arrives with no operator watching. A part that is refused costs no other part."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import TypeVar

import polars as pl
import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import DataError, DBAPIError

from monitor.errors import InputError, MonitorError
from monitor.pipeline.future import CLOCK_SLACK
from monitor.pipeline.ingest import ingest
from monitor.pipeline.summary import Summary
from monitor.records import PAIR_KEY, USERS_SOURCES, Batch
from monitor.sources.feeds.feed import DAY, Kind
from monitor.store.feeds import FeedStatus, read_statuses, write_status
from monitor.store.forecasts import Days, read_forecasts, read_given_pairs, read_models

_ERRORS_SHOWN, _ERROR_LENGTH = 3, 400

_log = structlog.get_logger()

Key = TypeVar("Key")


@dataclass(frozen=True)
class Attempt:
    """One poll of one feed."""

    name: str
    kind: Kind
    stale_after: timedelta | None
    at: datetime  # when its answer had arrived
    seconds: float


def admit(connection: Connection, batch: Batch, now: datetime) -> Batch:
    """The batch less what only an operator may import. Raises InputError to refuse it whole."""
    # A misdated list, even cut off at `now`, would claim time that it never saw.
    for listing in batch.listings:
        if (end := listing.coverage.end) > now + CLOCK_SLACK:
            raise InputError(
                f"it lists events up to {end:%Y-%m-%d %H:%M}, which is in the future: "
                "a row is misdated, or this machine's clock is wrong"
            )
    if batch.source not in USERS_SOURCES:
        return batch
    known = read_models(connection)
    for model in {*batch.forecasts["model"].unique(), *batch.pairs["model"].unique()}:
        if model in known and not known[model].own:
            raise InputError(f"{model!r} is a public feed's model; give yours another name")
    return _with_only_new_pairs(connection, batch, now) if len(batch.pairs) else batch


def store_batches(
    connection: Connection, batches: Mapping[Key, Batch], now: datetime, summary: Summary
) -> dict[Key, str]:
    """Adds to `summary`, and returns why any batch was refused.

    They are first tried together, so that each model is scored once and not once a batch.
    """
    if not batches or _try(connection, batches.values(), now, summary) is None:
        return {}
    causes = {key: _try(connection, [batch], now, summary) for key, batch in batches.items()}
    return {key: cause for key, cause in causes.items() if cause}


def note_attempt(
    connection: Connection, attempt: Attempt, errors: Mapping[str, str], taken: Iterable[Batch]
) -> FeedStatus:
    """Store how the feed is doing, and return it."""
    last, error = read_statuses(connection).get(attempt.name), describe(errors)
    records = (_newest_record(taken, attempt.at), last.newest_record if last else None)
    status = FeedStatus(
        attempt.name,
        attempt.kind,
        attempt.stale_after,
        first_attempt=last.first_attempt if last else attempt.at,
        last_attempt=attempt.at,
        last_success=(last.last_success if last else None) if error else attempt.at,
        newest_record=max(filter(None, records), default=None),
        failures=(last.failures if last else 0) + bool(error),
        error=error,
        duration_seconds=attempt.seconds,
    )
    if last and status.has_answered and not last.has_answered:
        status = replace(status, first_attempt=attempt.at)
    write_status(connection, status)
    return status


def describe(errors: Mapping[str, str]) -> str | None:
    """One short line that is safe to print and to store, whatever a server sent."""
    lines = [f"{part}: {why}" if part else why for part, why in sorted(errors.items())]
    shown = [line[:_ERROR_LENGTH] for line in lines[:_ERRORS_SHOWN]]
    if more := len(lines) - len(shown):
        shown.append(f"and {more:,} more")
    return "".join(each if each.isprintable() else " " for each in "; ".join(shown)) or None


def cause_of(error: Exception) -> str:
    """What to say of a failure. One that nobody foresaw is logged with its traceback."""
    if isinstance(error, MonitorError):
        return str(error)
    _log.error("unexpected error", exc_info=error)
    return f"unexpected {type(error).__name__}; see the log"


def _try(
    connection: Connection, batches: Iterable[Batch], now: datetime, summary: Summary
) -> str | None:
    try:
        with connection.begin_nested():
            part = ingest(connection, [admit(connection, batch, now) for batch in batches], now)
    except Exception as error:
        if isinstance(error, DBAPIError) and not isinstance(error, DataError):
            raise  # the database's fault, and not the batch's
        return cause_of(error)
    _add(summary, part)
    return None


def _add(total: Summary, part: Summary) -> None:
    for kind in ("forecasts", "pairs", "flares", "daily_counts", "skipped"):
        getattr(total, kind).update(getattr(part, kind))
    for source, periods in part.covered.items():
        total.covered.setdefault(source, []).extend(periods)
    total.corrections += part.corrections[: total.room_for_corrections]


def _with_only_new_pairs(connection: Connection, batch: Batch, now: datetime) -> Batch:
    """A pair has no issue time to be judged by, so it may add to history but never change it."""
    ended = batch.pairs.filter(pl.col("date") < now.date())
    kept = [ended.clear()]
    for (model,), offered in ended.partition_by("model", as_dict=True).items():
        days = Days.of(offered["date"])
        standing = read_given_pairs(connection, model, days).select(offered.columns)
        forecast = read_forecasts(connection, model, days).select(
            date=pl.col("valid_from").dt.date()
        )
        new = offered.join(standing, on=PAIR_KEY, how="anti").join(forecast, on="date", how="anti")
        kept += [new, offered.join(standing, on=offered.columns, how="semi", nulls_equal=True)]
    pairs = pl.concat(kept)
    skipped = {
        "a pair whose day has not ended": len(batch.pairs) - len(ended),
        "a pair that would change what is stored, as only `import` may": len(ended) - len(pairs),
    }
    return replace(batch, pairs=pairs, skipped=Counter(batch.skipped) + Counter(skipped))


def _newest_record(batches: Iterable[Batch], now: datetime) -> datetime | None:
    """By the content. A misdated row must not keep a dead feed looking fresh."""
    times: list[datetime] = []
    for batch in batches:
        days = [*batch.daily_counts["day"], *batch.pairs["date"].unique()]
        times += [datetime.combine(day, time()) + DAY for day in days]
        times += [listing.coverage.end for listing in batch.listings]
        times += batch.forecasts["issued_at"].unique().to_list()
    newest = max((each for each in times if each <= now + CLOCK_SLACK), default=None)
    return min(newest, now) if newest else None
