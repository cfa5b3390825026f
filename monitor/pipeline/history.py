"""A series' whole record, day by day: from the database, or from a frame of pairs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import polars as pl
from sqlalchemy import Connection

from monitor.pipeline.derivation import stored_scoring
from monitor.pipeline.pairing import Paired, pair
from monitor.pipeline.replay import replay
from monitor.pipeline.views import SeriesView
from monitor.records import PAIRS, SeriesKey
from monitor.scoring import Rules, Scoring
from monitor.store import tables
from monitor.store.forecasts import ALL_TIME, Days
from monitor.store.series import read_days, read_series, refuse_too_many
from monitor.verification.tally import tally
from monitor.verification.timeline import VERDICTS

TIMELINE_COLUMNS = (
    "date",
    *SeriesKey._fields,
    *(name for name in VERDICTS if name not in ("date", "memory")),
)


@dataclass(frozen=True)
class History:
    key: SeriesKey
    rules: Rules
    pairs: pl.DataFrame  # as in tables.pairs, by date
    timeline: pl.DataFrame  # as in tables.timeline
    unscored: pl.DataFrame  # as in tables.unscored

    @classmethod
    def replayed(cls, key: SeriesKey, rules: Rules, paired: Paired) -> Self:
        return cls(key, rules, *replay(key, paired.pairs, rules.policy), paired.unscored)

    @classmethod
    def stored(cls, connection: Connection, key: SeriesKey, rules: Rules, series_id: int) -> Self:
        parts = (tables.pairs, tables.timeline, tables.unscored)
        return cls(key, rules, *(read_days(connection, table, series_id) for table in parts))

    def histograms(self, days: Days = ALL_TIME) -> pl.DataFrame:
        pairs = _during(self.pairs, days)
        return tally(pairs, self.rules.windows, pairs["date"][-1] if len(pairs) else None)

    def view(self, confidence: float, days: Days = ALL_TIME) -> SeriesView:
        """The figures of the pairs in `days`, with the verdict that stood on the last of them."""
        verdicts = _during(self.timeline, days)
        turns = self.timeline.filter("turned", pl.col("date") <= days.last)
        unscored = _during(self.unscored, days).group_by("reason").agg(pl.col("forecasts").sum())
        view = SeriesView.of(
            self.key,
            self.rules,
            confidence,
            histograms=self.histograms(days),
            verdict=verdicts.row(-1, named=True) if len(verdicts) else None,
            turns=turns.to_dicts() if len(verdicts) else [],
            unscored=dict(unscored.rows()),
        )
        overlapping = (e for e in view.episodes if e.end is None or e.end > days.first)
        return replace(view, episodes=tuple(overlapping))

    def plain_pairs(self, days: Days = ALL_TIME) -> pl.DataFrame:
        """The pairs as records.PAIRS."""
        return self._labelled(_during(self.pairs, days)).select(*PAIRS)

    def plain_timeline(self, days: Days = ALL_TIME) -> pl.DataFrame:
        """The timeline with the series' key, and without what only its own replay needs."""
        return self._labelled(_during(self.timeline, days)).select(TIMELINE_COLUMNS)

    def _labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        labels = {name: pl.lit(value) for name, value in self.key._asdict().items()}
        return rows.with_columns(**labels).cast({"lead": pl.Int64})

    def touches(self, days: Days) -> bool:
        return bool(len(_during(self.pairs, days)) or len(_during(self.unscored, days)))


Wanted = Callable[[SeriesKey], bool]


def review(
    pairs: pl.DataFrame, scoring: Scoring, wanted: Wanted = lambda _: True
) -> Iterator[History]:
    """Each series in a frame of records.PAIRS, just as it would stand after an import."""
    refuse_too_many(pairs.n_unique(["model", "event", "lead"]))
    for (model,), given in sorted(pairs.partition_by("model", as_dict=True).items()):
        rules = scoring.rules(model)
        for key, paired in pair(given, rules).items():
            if wanted(key):
                yield History.replayed(key, rules, paired)


def read_histories(connection: Connection, wanted: Wanted = lambda _: True) -> Iterator[History]:
    """Each stored series, read one at a time."""
    scoring = stored_scoring(connection)
    for key, series in read_series(connection).items():
        if wanted(key):
            yield History.stored(connection, key, scoring.rules(key.model), series.id)


def _during(rows: pl.DataFrame, days: Days) -> pl.DataFrame:
    return rows.filter(pl.col("date").is_between(*days))
