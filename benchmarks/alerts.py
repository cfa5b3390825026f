"""Measures the alerts on simulated forecasters, and prints the tables of docs/alerts.md.

python -m benchmarks.alerts [--seed N] [--centuries N] [--runs N] [--tolerance X]
"""

import argparse
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.markdown import head, row
from benchmarks.scenarios import AFTER, FAULT, FAULTY, RELIABLE, TOLERATED
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import Levels, Policy
from monitor.verification.scores.counts import Bools

ALERTS = ("unreliable", "drifting")
_CENTURY = 36_525  # days
_RECORDS_A_CENTURY = 4


class Calm(NamedTuple):
    """How an alert treats a forecaster that deserves none."""

    alarms_a_century: float
    share_of_days: float


class Response(NamedTuple):
    """How an alert treats a fault of two years. Days are medians."""

    days_to_fire: float
    share_held: float  # of the fault's second year
    share_split: float  # of runs in which the alert began more than once during the fault
    days_to_clear: float  # after the fix, for good


def calm(
    forecaster: Callable[[Generator, int], pl.DataFrame], policy: Policy, seed: int, centuries: int
) -> dict[str, Calm]:
    rng = np.random.default_rng(seed)
    records = [
        judge(forecaster(rng, _CENTURY // _RECORDS_A_CENTURY), policy).select(ALERTS)
        for _ in range(centuries * _RECORDS_A_CENTURY)
    ]
    return {
        alert: Calm(
            sum(int(_starts(record[alert].to_numpy())) for record in records) / centuries,
            float(pl.concat(records)[alert].to_numpy().mean()),
        )
        for alert in ALERTS
    }


def response(
    forecaster: Callable[[Generator], pl.DataFrame], policy: Policy, seed: int, runs: int
) -> dict[str, Response]:
    rng = np.random.default_rng(seed)
    records = [judge(forecaster(rng), policy).select(ALERTS) for _ in range(runs)]
    return {alert: _response(np.array([each[alert] for each in records])) for alert in ALERTS}


def _response(on: Bools) -> Response:
    during, after = on[:, FAULT], on[:, FAULT.stop :]
    wait = np.where(during.any(axis=1), during.argmax(axis=1), np.inf)
    linger = (after * np.arange(1, AFTER + 1)).max(axis=1)
    return Response(
        float(np.median(wait)),
        float(during[:, 365:].mean()),
        float((_starts(during) > 1).mean()),
        float(np.median(linger)),
    )


def _starts(on: Bools) -> np.ndarray:
    return np.asarray(on[..., 0] + (on[..., 1:] & ~on[..., :-1]).sum(axis=-1))


def _both(figures: Iterable[float], style: str) -> str:
    return " / ".join(format(each, style) if math.isfinite(each) else "never" for each in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--centuries", type=int, default=20, help="for each sound forecaster")
    parser.add_argument("--runs", type=int, default=200, help="for each fault")
    parser.add_argument("--tolerance", type=float, default=Policy().tolerance)
    args = parser.parse_args()
    policies = {level: Policy(args.tolerance, level) for level in Levels._fields}

    head("false alarms a century", *policies, "days on, at normal")
    for name, sound in (RELIABLE | TOLERATED).items():
        calms = {
            level: calm(sound, policy, args.seed, args.centuries).values()
            for level, policy in policies.items()
        }
        rates = (_both((each.alarms_a_century for each in both), ".1f") for both in calms.values())
        row([name, *rates, _both((each.share_of_days for each in calms["normal"]), ".2%")])

    responses = {}
    head("median days to fire", *policies)
    for name, faulty in FAULTY.items():
        responses[name] = {
            level: response(faulty, policy, args.seed, args.runs).values()
            for level, policy in policies.items()
        }
        waits = ((each.days_to_fire for each in both) for both in responses[name].values())
        row([name, *(_both(wait, ".0f") for wait in waits)])

    head("at normal", "on, in the second year", "more than one episode", "median days to clear")
    for name, by_level in responses.items():
        _, held, split, clear = zip(*by_level["normal"], strict=True)
        row([name, _both(held, ".0%"), _both(split, ".0%"), _both(clear, ".0f")])


if __name__ == "__main__":
    main()
