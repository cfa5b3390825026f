"""Probabilities read as "yes" or "no": the table of hits and misses, and its scores."""

from typing import Any

import numpy as np
import polars as pl

from monitor.records.days import ALL_TIME, Days
from monitor.records.errors import InputError
from monitor.records.events import Event
from monitor.verification.scores import bootstrap
from monitor.verification.scores.counts import Floats, to_ticks
from monitor.verification.scores.figures import defined
from monitor.verification.scores.grouping import SERIES, daily_sums, each_series
from monitor.verification.scores.hard_days import HARD_DAYS, QUIET_DAYS, with_hard_days
from monitor.verification.scores.kernel import ratio

CELLS = ("hits", "false_alarms", "misses", "correct_negatives")
SCORES = ("pod", "far", "pofd", "frequency_bias", "csi", "hss", "pss")
WORST_LISTED = 5

_TABLE = dict.fromkeys(CELLS, pl.Int64()) | {
    name + end: pl.Float64() for name in SCORES for end in ("", "_low", "_high")
}
_WINDOW = {"date": pl.Date, "opens": pl.Int64, "region": pl.Int64, "probability": pl.Float64}
CONTINGENCY = pl.Schema(
    {**SERIES, "first": pl.Date(), "last": pl.Date(), "threshold": pl.Float64(), **_TABLE}
    | dict.fromkeys(HARD_DAYS, pl.Struct(_TABLE))
    | dict.fromkeys(("missed", "worst_false_alarms"), pl.List(pl.Struct(_WINDOW)))
)

_YES, _FLARED = pl.col("yes"), pl.col("outcome") == 1
_IN_CELL = dict(
    zip(CELLS, (_YES & _FLARED, _YES & ~_FLARED, ~_YES & _FLARED, ~_YES & ~_FLARED), strict=True)
)


def contingency(
    pairs: pl.DataFrame,
    threshold: float,
    confidence: float,
    days: Days = ALL_TIME,
    *,
    quiet_days: int = QUIET_DAYS,
    worst: int = WORST_LISTED,
) -> pl.DataFrame:
    """CONTINGENCY of each series in a frame of PAIRS, saying "yes" from `threshold` up.

    Only the pairs in `days` are scored. Earlier ones tell which of them are hard days.
    """
    if not 0 <= threshold <= 1:
        raise InputError(f"a threshold is from 0 to 1, such as 0.5 for 50%; got {threshold:g}")
    rows = []
    for key, series in each_series(pairs):
        marked = with_hard_days(series, Event.parse(key.event).hours, quiet_days)
        scored = marked.filter(pl.col("date").is_between(*days))
        if len(scored):
            called = scored.with_columns(
                yes=to_ticks(scored["probability"]) >= least_yes(threshold)
            )
            rows.append(key._asdict() | {"threshold": threshold} | _row(called, confidence, worst))
    return pl.DataFrame(rows, schema=CONTINGENCY)


def least_yes(threshold: float) -> int:
    """In ticks. A forecast of 0 is a "no" at any threshold above 0."""
    return max(int(to_ticks(threshold)), int(threshold > 0))


def table_scores(table: Floats) -> Floats:
    """`SCORES` from `CELLS`, along the first axis. A score with nothing to divide by is NaN."""
    hits, false_alarms, misses, correct_negatives = table
    flares, quiet = hits + misses, false_alarms + correct_negatives
    yes, no = hits + false_alarms, misses + correct_negatives
    pod, pofd = ratio(hits, flares), ratio(false_alarms, quiet)
    far, csi = ratio(false_alarms, yes), ratio(hits, yes + misses)
    hss = ratio(2 * (hits * correct_negatives - misses * false_alarms), flares * no + yes * quiet)
    return np.array([pod, far, pofd, ratio(yes, flares), csi, hss, pod - pofd])


def _row(called: pl.DataFrame, confidence: float, worst: int) -> dict[str, Any]:
    def listed(cell: str, descending: bool) -> pl.DataFrame:
        windows = called.filter(_IN_CELL[cell]).select(*_WINDOW)
        return windows.sort("probability", descending=descending, maintain_order=True)

    return {
        **Days.of(called["date"])._asdict(),
        **_table(called, pl.lit(True), confidence),
        **{name: _table(called, pl.col(name), confidence) for name in HARD_DAYS},
        "missed": listed("misses", descending=False).to_dicts(),
        "worst_false_alarms": listed("false_alarms", descending=True).head(worst).to_dicts(),
    }


def _table(called: pl.DataFrame, among: pl.Expr, confidence: float) -> dict[str, Any]:
    _, daily = daily_sums(called, *(cell & among for cell in _IN_CELL.values()))
    cells = daily.sum(axis=1)
    scores = table_scores(cells)
    hits, _, misses, _ = daily
    low, high = bootstrap.score_intervals(
        table_scores, daily, confidence, pairs=daily.sum(axis=0), events=hits + misses
    )

    # A bootstrap never fills an empty cell: after six hits and no miss, it is sure of a POD of
    # 1. So no interval is narrower than independent pairs would make it, by Jeffreys' prior.
    tables = np.random.default_rng(0).dirichlet(cells + 0.5, bootstrap.DRAWS).T
    least, most = bootstrap.central_range(table_scores(tables), (1 - confidence) / 2)
    ends = {
        "": scores,
        "_low": np.min([low, least, scores], axis=0),
        "_high": np.max([high, most, scores], axis=0),
    }
    return dict(zip(CELLS, map(int, cells), strict=True)) | {
        name + end: defined(values[at])
        for at, name in enumerate(SCORES)
        for end, values in ends.items()
    }
