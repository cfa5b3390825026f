"""Stores what was observed, and finds the days whose outcomes may have changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from sqlalchemy import Connection

from monitor.engine.derivation import stored_scoring
from monitor.engine.summary import Disagreement, Summary
from monitor.pairing.outcomes import UNCOVERED, outcomes
from monitor.records.batches import TABLE_SOURCE, Batch, Trust
from monitor.records.days import Days, spanning
from monitor.records.errors import InputError
from monitor.records.events import NO_REGION, Event
from monitor.store.observations import Change, read_observations, store_daily_counts, store_listings

_LONGEST_LOSS = 4  # flares in a row, or days with flares, that a provider may take back at once


def store_observations(
    connection: Connection, batches: Sequence[Batch], summary: Summary
) -> Days | None:
    """Returns the days on which something else is now known to have happened.

    Raises InputError for a feed's reply that drops what was stored wholesale.
    """
    # An operator's files are stored together, and each reply of a feed is judged by itself.
    groups: dict[tuple[str, int | None], list[Batch]] = defaultdict(list)
    for number, batch in enumerate(batches):
        groups[batch.source, None if batch.trust == Trust.OPERATOR else number].append(batch)

    touched, imported = [], []
    for (source, reply), group in groups.items():
        changes: dict[str, Change] = {}
        spoken_of = []
        if listings := [listing for batch in group for listing in batch.listings]:
            changes["flares"] = change = store_listings(connection, source, listings)
            summary.flares.update(change.counts)
            periods = [listing.coverage for listing in listings]
            if complete := [period for period in periods if period.complete]:
                summary.covered.setdefault(source, []).extend(complete)
            spoken_of += [Days(period.start.date(), period.end.date()) for period in periods]
        if frames := [batch.daily_counts for batch in group if len(batch.daily_counts)]:
            counts = pl.concat(frames)
            changes["days with flares"] = change = store_daily_counts(connection, source, counts)
            summary.daily_counts.update(change.counts)
            spoken_of.append(Days.of(counts["day"]))
        touched += [change.days for change in changes.values()]
        if reply is None:
            imported += spoken_of
        else:
            for what, change in changes.items():
                _refuse_wholesale_loss(change.before, change.after, what)
                # Large flares decide most outcomes, and are too few to be missed among the rest.
                if len(large := change.before.filter("large")) > _LONGEST_LOSS:
                    _refuse_wholesale_loss(large, change.after.filter("large"), f"{what} from M up")
    if days := spanning(imported):
        summary.disagreement = _disagreement(connection, days)
    return spanning(touched)


def _refuse_wholesale_loss(old: pl.DataFrame, new: pl.DataFrame, what: str) -> None:
    """A provider may withdraw the odd flare. A reply that loses most, or a long run, is faulty."""
    before, after = old["time"], new["time"].sort()
    lost = before.filter(~before.is_in(after.implode()))
    # Lost flares with no listed flare between them would be sorted into the same place.
    longest_run = np.bincount(np.searchsorted(after.to_numpy(), lost.to_numpy())).max(initial=0)
    fewer = len(before) - len(after)
    if longest_run > _LONGEST_LOSS or fewer > max(1, len(before) / 2):
        raise InputError(
            f"the reply lacks {len(lost):,} of the {len(before):,} {what} that this source listed "
            "before, so it was not stored; if it is right, save it and `import` it"
        )


def _disagreement(connection: Connection, days: Days) -> Disagreement | None:
    """None unless the table and another source both cover one of the days."""
    seen = read_observations(connection, days)
    listing = seen.listing_sources
    if TABLE_SOURCE not in listing or len(listing | seen.counting_sources) == 1:
        return None
    rules = stored_scoring(connection).rules("")
    windows = pl.select(valid_from=pl.datetime_range(*days.times, "1d"), region=NO_REGION)
    events = [Event.parse(name) for name in ("C", "M", "X")]

    def decided_by(*sources: str) -> np.ndarray:
        chosen = replace(rules, flare_sources=sources)
        return np.array([outcomes(windows, event, seen, chosen) for event in events])

    table = decided_by(TABLE_SOURCE)
    others = decided_by(*(name for name in rules.flare_sources if name != TABLE_SOURCE))
    both = (table != UNCOVERED) & (others != UNCOVERED)
    differing = both & (table != others)
    prevailing = differing & (decided_by(*rules.flare_sources) == table)
    counts = (int(each.any(axis=0).sum()) for each in (differing, both, prevailing))
    return Disagreement(*counts) if both.any() else None
