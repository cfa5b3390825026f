"""The models in order of Brier score, on the windows that they share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from monitor.records.batches import PAIRS
from monitor.records.events import Event
from monitor.records.series import SCOPE, SeriesKey
from monitor.records.wording import plural
from monitor.report import page_budget
from monitor.report.page_budget import named
from monitor.report.period import Period, Target, key_of, targets_of
from monitor.verification.scores.comparison import compare

_HEADING_LINES = 3


@dataclass(frozen=True)
class Table:
    """Two or more models that are ranked together."""

    period: Period
    target: Target
    rows: Sequence[Mapping[str, Any]]  # of RANKING, best first

    @property
    def telling(self) -> bool:
        """Whether there are enough days and flares to tell a difference from chance."""
        return any(row["worse"] is not None for row in self.rows)

    @property
    def main(self) -> bool:
        """Whether this is the first group. Others hold models that could not be ranked with it."""
        return bool(self.rows[0]["group"] == 1)

    @property
    def rests_on(self) -> str:
        first, (start, end) = self.rows[0], self.period.days
        shared, days = first["pairs"], plural((end - start).days + 1, "day")
        if self.target.scope == "disk" and Event.parse(self.target.event).hours >= 24:
            return f"{shared:,} of {days}, {first['events']:,} with a flare"
        return f"{plural(shared, 'window')} in {days}, {first['events']:,} with a flare"

    @property
    def lost_days(self) -> str:
        """Who lacks the days that another of them has, the most first. Empty if none does."""
        target = self.target
        pairs = self.period.own_pairs.filter(
            pl.col("model").is_in([row["model"] for row in self.rows]),
            SCOPE.eq(target.scope),
            event=target.event,
            lead=target.lead,
        )
        missed = pairs.group_by("model").agg(days=pairs["date"].n_unique() - pl.n_unique("date"))
        worst = missed.filter(pl.col("days") > 0).sort(["days", "model"], descending=[True, False])
        gaps = [f"{model} lacks {days:,}" for model, days in worst.rows()]
        return f"For {target}, a day counts only if all have it: {named(gaps, 60)}." if gaps else ""

    def __str__(self) -> str:
        def leader(model: str) -> str:
            status = self.period.results[key_of({"model": model, **self.target._asdict()})].status
            return f"{model} (on alert)" if status.view.unreliable else model

        leaders = [leader(row["model"]) for row in self.rows if row["rank"] == 1]
        worse = sum(bool(row["worse"]) for row in self.rows)
        return (
            f"For {self.target}, {named(leaders, 40)} rank{'s' if len(leaders) == 1 else ''} first "
            f"of the {len(self.rows)} that share windows, and {worse or 'none'} "
            f"{'are' if worse > 1 else 'is'} behind beyond chance. That rests on {self.rests_on}."
        )


@dataclass(frozen=True)
class Ranking:
    tables: list[Table]
    notes: list[str]
    lines: int

    @classmethod
    def of(cls, period: Period) -> Self:
        """The monitor's own forecasts are made from the models', and so are no rivals of theirs."""
        keys = [key for key, result in period.counted.items() if result.pairs]
        if len(models := {key.model for key in keys}) < 2:
            return cls([], [], 0)
        pairs = period.own_pairs.filter(pl.col("model").is_in(models)).select(*PAIRS)
        ranked = compare(pairs, "brier", period.confidence)
        tables = [
            Table(period, target, group.to_dicts())
            for target in targets_of(keys)
            for group in ranked.filter(**target._asdict()).drop_nulls("group").partition_by("group")
            if len(group) > 1
        ]
        placed = {(row["model"], *table.target) for table in tables for row in table.rows}
        entered = Counter(map(Target.of, keys))
        apart = [key for key in sorted(keys) if key not in placed and entered[Target.of(key)] > 1]
        # With no flare, the order says only who forecast lowest.
        flared = sorted((t for t in tables if t.rows[0]["events"]), key=lambda t: not t.main)
        shown, lines = page_budget.abreast(
            flared, lambda table: _HEADING_LINES + len(table.rows), page_budget.RANKING
        )
        return cls(shown, list(_notes(shown, apart, len(flared), len(tables))), lines)


def _notes(shown: Sequence[Table], apart: list[SeriesKey], flared: int, made: int) -> Iterator[str]:
    yield from [table.lost_days for table in shown if table.lost_days][: page_budget.LOSSES_TOLD]
    if apart:
        yield f"Not ranked, for want of windows and outcomes in common: {named(apart, 90)}."
    if made > flared:
        yield "Models are not ranked where their shared windows had no flare."
    if flared > len(shown):
        yield f"Left out: {plural(flared - len(shown), 'more ranking')}."
