"""Measures the verdicts on real forecasts, as issued and with faults put in, for docs/alerts.md.

python -m benchmarks.archives PAIRS.csv [PAIRS.csv ...]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.markdown import head, row
from benchmarks.scenarios import with_odds
from monitor.verification.alerts.days import MEMORY, WINDOW
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import Policy
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import to_ticks

_STATES = ("unreliable", "drifting", "skilled", "proven")
_FAULTS = {
    "9 times too high": 9,
    "4 times too high": 4,
    "9 times too low": 1 / 9,
    "100 times too low": 1 / 100,
}
_EVERY, _WATCHED = 120, 180  # scored days between faults, and for which each is followed


def real_series(path: Path) -> dict[tuple[str, str, int], pl.DataFrame]:
    """The pairs of each model, event and lead in a file of full-disk pairs."""
    pairs = pl.read_csv(path, try_parse_dates=True).sort("date")
    pairs = pairs.with_columns(tick=to_ticks(pairs["probability"]))
    return dict(sorted(pairs.partition_by("model", "event", "lead", as_dict=True).items()))


def _waits(pairs: pl.DataFrame, verdicts: pl.DataFrame, odds: float) -> Iterator[list[float]]:
    """Scored days until `unreliable`, and until not proven, after a proven series goes wrong."""
    for day in range(WINDOW, len(pairs) - _WATCHED, _EVERY):
        before = Verdict(*verdicts.row(day - 1))
        if before.proven:
            faulty = with_odds(pairs[day : day + _WATCHED], odds)
            known = pl.concat([pairs[max(day - MEMORY, 0) : day], faulty])
            after = judge(known, Policy(), faulty["date"][0], before)
            signs = after["unreliable"].to_numpy(), ~after["proven"].to_numpy()
            yield [float(sign.argmax()) if sign.any() else np.inf for sign in signs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    series = {
        key: (pairs, judge(pairs, Policy()))
        for path in parser.parse_args().files
        for key, pairs in real_series(path).items()
    }
    head("share of days", *_STATES, "lasting bias", "flare days expected / seen")
    for (model, event, lead), (_, verdicts) in series.items():
        last = Verdict(*verdicts.row(-1))
        ends = last.lasting_bias, last.lasting_bias_low, last.lasting_bias_high
        shares = (f"{share:.0%}" for share in verdicts.select(_STATES).mean().row(0))
        lasting = "{} ({} to {})".format(*(f"{end:.2f}" if end else "none" for end in ends))
        counts = f"{last.lasting_expected:.0f} / {last.lasting_observed}"
        row([f"{model} {event}, day {lead}", *shares, lasting, counts])

    head("odds become", "cases", "median days to `unreliable`", "within 60", "not proven within 60")
    for name, odds in _FAULTS.items():
        alert, doubt = np.array([w for each in series.values() for w in _waits(*each, odds)]).T
        shares = (f"{np.mean(wait < 60):.0%}" for wait in (alert, doubt))
        row([name, str(len(alert)), f"{np.median(alert):.0f}", *shares])


if __name__ == "__main__":
    main()
