"""Measures the bias interval and trust on simulated forecasters, for docs/alerts.md.

python -m benchmarks.trust [--seed N] [--records N]
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.markdown import head, row
from benchmarks.scenarios import CYCLE, RELIABLE, with_odds
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import Policy

_ODDS = {"right": 1, "5 times too high": 5, "5 times too low": 1 / 5}


class Trust(NamedTuple):
    """Shares of the days that had enough data."""

    covered: float  # the interval of `bias` held the true factor
    lasting_covered: float  # so did that of `lasting_bias`
    proven: float


def trust(
    forecaster: Callable[[Generator, int], pl.DataFrame], odds: float, seed: int, records: int
) -> Trust:
    """Each record is a solar cycle of a reliable forecaster whose odds are multiplied by `odds`."""
    rng = np.random.default_rng(seed)
    verdicts = pl.concat(
        judge(with_odds(forecaster(rng, CYCLE), odds), Policy()) for _ in range(records)
    )

    def holds(name: str) -> pl.Expr:
        low, high = pl.col(f"{name}_low").fill_null(0), pl.col(f"{name}_high").fill_null(np.inf)
        return (low <= odds) & (high >= odds)

    judged = verdicts.filter("enough_data")
    return Trust(*judged.select(holds("bias"), holds("lasting_bias"), "proven").mean().row(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--records", type=int, default=30, help="solar cycles for each figure")
    args = parser.parse_args()
    print("The three figures in a cell are for odds that are:", ", ".join(_ODDS))
    head("share of days", "`bias` interval right", "`lasting_bias` interval right", "proven")
    for name, forecaster in RELIABLE.items():
        results = [trust(forecaster, odds, args.seed, args.records) for odds in _ODDS.values()]
        figures = zip(*results, strict=True)
        row([name, *(" / ".join(f"{share:.0%}" for share in each) for each in figures)])


if __name__ == "__main__":
    main()
