"""The verdict on one series, day by day."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from monitor.verification import evidence as bank
from monitor.verification import kernel
from monitor.verification.counts import TICKS, Counts, rolling_counts
from monitor.verification.policy import Policy

MEMORY = 730  # scored days that a verdict looks back on
VERDICTS = pl.Schema(
    {"date": pl.Date()}
    | dict.fromkeys(("unreliable", "drifting", "enough_data"), pl.Boolean())
    | dict.fromkeys(("evidence", "drift_evidence", "inflation"), pl.Float64())
    | dict.fromkeys(("base_rate", "threshold_low", "threshold_high", "gap"), pl.Float64())
    | {"direction": pl.Int64(), "band_low": pl.Float64(), "band_high": pl.Float64()}
    | {"span_start": pl.Date(), "span_pairs": pl.Int64(), "expected": pl.Float64()}
    | {"observed": pl.Int64(), "memory": pl.Int64()}
)


def judge(
    pairs: pl.DataFrame,
    policy: Policy,
    start: date | None = None,
    previous: Mapping[str, Any] | None = None,
) -> pl.DataFrame:
    """One row of VERDICTS for each scored day from `start` on."""
    dates = pairs["date"].to_physical().to_numpy().astype(np.int64)
    ticks, outcomes = pairs["tick"].to_numpy(), pairs["outcome"].to_numpy()
    days, firsts = np.unique(dates, return_index=True)
    edges = np.append(firsts, len(dates))
    begin = int(np.searchsorted(days, (start - date(1970, 1, 1)).days)) if start else 0
    if begin == len(days):
        return VERDICTS.to_frame()
    totals = bank.running_scores(ticks, outcomes, edges, policy.tolerance)
    level = {"low": 7, "normal": 5.5, "high": 4.5}[policy.sensitivity] * bank.NAT
    rises, falls = bank.rise(totals)[:, 1:], bank.fall(totals)[:, 1:]
    leader, evidence = rises.argmax(axis=0), rises.max(axis=0) / level
    enough = np.arange(len(days)) >= 29
    on = enough & (evidence >= 1) & (falls[leader, np.arange(len(days))] < level)
    rows = []
    for day in range(begin, len(days)):
        row: dict[str, Any] = {"unreliable": bool(on[day]), "drifting": False}
        row["drift_evidence"] = 0.0
        if on[day]:
            fault, first = bank.FAULTS[leader[day]], max(0, day + 1 - bank.WINDOW)
            first += int(totals[leader[day], first : day + 1].argmin())
            span = slice(edges[first], edges[day + 1])
            p, y = ticks[span] / TICKS, outcomes[span]
            band = (p >= fault.low) & (p <= fault.high)
            gap = kernel.peak(Counts.of(ticks[span], y)).gap
            drifting = bool(gap * fault.direction > 0.05)
            row |= {"drifting": drifting, "drift_evidence": evidence[day] * drifting}
            row |= {"direction": fault.direction, "band_low": p[band].min()}
            row |= {"band_high": p[band].max(), "span_start": int(days[first])}
            row |= {"span_pairs": int(band.sum()), "observed": int(y[band].sum())}
            row |= {"expected": ticks[span][band].sum() / TICKS}
        rows.append(row)
    figures = np.hstack(
        [
            (kernel.base_rate(counts), *kernel.peak(counts)[:3])
            for counts in rolling_counts(dates, ticks, outcomes, 365, days[begin:])
        ]
    )
    names = ("base_rate", "threshold_low", "threshold_high", "gap")
    return pl.DataFrame(rows, schema=VERDICTS).with_columns(
        *(pl.Series(n, f, nan_to_null=True) for n, f in zip(names, figures, strict=True)),
        date=pl.Series(days[begin:]).cast(pl.Date),
        enough_data=enough[begin:],
        evidence=evidence[begin:],
        inflation=pl.lit(1.0),
        memory=pl.lit(0, pl.Int64),
    )
