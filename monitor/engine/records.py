"""Records that are paired in memory, just as storing them would pair them. No database is used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import polars as pl

from monitor.engine.misdated import observed_until
from monitor.pairing.flare_history import FlareHistory, with_flare_history
from monitor.pairing.pairs import pair
from monitor.pairing.timeliness import with_timing
from monitor.records.batches import (
    DAILY_COUNTS,
    FLARES,
    FORECAST_KEY,
    FORECASTS,
    PAIR_KEY,
    Batch,
    Listing,
    Observations,
)
from monitor.records.errors import InputError
from monitor.records.limits import MAX_LEAD_DAYS, refuse_too_many
from monitor.settings.scoring import RulesOf
from monitor.store.listings import Overlay

_TIME = pl.Datetime("us")
_PATCHES = pl.Schema(
    {"start": _TIME, "end": _TIME, "floor": pl.Int64(), "ceiling": pl.Int64()}
    | dict.fromkeys(("names_regions", "complete", "gives_times"), pl.Boolean())
    | {"as_of": _TIME}
)
_NOTHING_SEEN = Observations(
    *(pl.DataFrame(schema={**s, "source": pl.String}) for s in (FLARES, _PATCHES, DAILY_COUNTS))
)
_HOUR_OF_PAIR, _HOUR_OF_FORECAST = pl.col("opens") // 60, pl.col("valid_from").dt.hour()


@dataclass(frozen=True)
class Records:
    """Pairs given whole, the versions of forecasts, and what was observed."""

    pairs: pl.DataFrame
    forecasts: pl.DataFrame = field(default_factory=FORECASTS.to_frame)
    seen: Observations | None = None
    derived: frozenset[str] = frozenset()  # the models that an export marks as the monitor's own

    @classmethod
    def of(cls, batches: Sequence[Batch], now: datetime) -> Self:
        """What an empty database would hold after these batches were imported."""
        pairs = pl.concat(batch.pairs for batch in batches)
        if sum(not batch.pairs.is_empty() for batch in batches) > 1:
            pairs = pairs.unique(PAIR_KEY, keep="last")
        forecasts = (
            pl.concat([batch.forecasts for batch in batches], rechunk=True)
            .unique([*FORECAST_KEY, "hindsight"], keep="last", maintain_order=True)
            .with_columns(id=pl.int_range(pl.len()), known_at="issued_at", received_at=now)
        )
        seen = _observations([observed_until(now, batch) for batch in batches])
        if pairs.is_empty() and forecasts.is_empty():
            raise InputError("these are flares alone: give the forecasts to judge as well")
        if pairs.is_empty() and not seen:
            raise InputError(
                "these forecasts have no outcomes: give them a column outcome, "
                "or give a list of flares as well"
            )
        for rows in (pairs, forecasts):
            refuse_too_many(rows.n_unique(["model", "event", "lead"]))
        return cls(pairs, forecasts, seen, frozenset().union(*(each.derived for each in batches)))

    def opening_at(self, hour: int) -> Self:
        """With only the windows that open in that hour, so that no earlier one sets them aside."""
        pairs = self.pairs.filter(hour == _HOUR_OF_PAIR)
        forecasts = self.forecasts.filter(hour == _HOUR_OF_FORECAST)
        if pairs.is_empty() and forecasts.is_empty():
            hours = {
                *self.pairs.select(_HOUR_OF_PAIR.unique()).to_series(),
                *self.forecasts.select(_HOUR_OF_FORECAST.unique()).to_series(),
            }
            known = f"; they open in hour {', '.join(map(str, sorted(hours)))}" if hours else ""
            raise InputError(f"no window opens in hour {hour}{known}")
        return replace(self, pairs=pairs, forecasts=forecasts)

    def windows(self, rules_of: RulesOf) -> pl.DataFrame:
        """The WINDOWS of every model, with their flare history."""
        if len(forecasts := self.forecasts):
            graces = {model: rules_of(model).grace for model in forecasts["model"].unique()}
            grace = pl.col("model").replace_strict(graces, return_dtype=pl.Duration("us"))
            forecasts = forecasts.filter(
                with_timing(forecasts, grace)["issued_lead"] <= MAX_LEAD_DAYS
            )
        windows = pair(forecasts, self.pairs, self.seen or _NOTHING_SEEN, rules_of)
        return with_flare_history(windows, self.history(rules_of))

    def history(self, rules_of: RulesOf) -> FlareHistory:
        return FlareHistory.of(self.seen or _NOTHING_SEEN, rules_of(""))


def _observations(batches: Sequence[Batch]) -> Observations | None:
    listings: dict[str, list[Listing]] = defaultdict(list)
    counts: dict[str, list[pl.DataFrame]] = defaultdict(list)
    for batch in batches:
        if batch.listings:
            listings[batch.source] += batch.listings
        if len(batch.daily_counts):
            counts[batch.source].append(batch.daily_counts)
    if not listings and not counts:
        return None

    def joined(empty: pl.DataFrame, by_source: dict[str, pl.DataFrame]) -> pl.DataFrame:
        parts = (rows.with_columns(source=pl.lit(name)) for name, rows in by_source.items())
        return pl.concat([empty, *parts], how="diagonal")

    overlays = {source: Overlay([], own) for source, own in listings.items()}
    flares = {source: each.standing_flares() for source, each in overlays.items()}
    coverage = {
        source: pl.DataFrame(each.patches(), _PATCHES, orient="row")
        for source, each in overlays.items()
    }
    newest = {
        source: pl.concat(own).sort("as_of", maintain_order=True).unique("day", keep="last")
        for source, own in counts.items()
    }
    return Observations(
        joined(_NOTHING_SEEN.flares, flares),
        joined(_NOTHING_SEEN.coverage, coverage),
        joined(_NOTHING_SEEN.daily_counts, newest),
    )
