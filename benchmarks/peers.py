"""Measures the early warning on a real record into which faults are put.

python -m benchmarks.peers PAIRS.csv [--seed N] [--breaks N] [--flares FILE...]

The manual's figures are for the methods of Leka et al. (2019), as a file with the columns date,
model, event, probability and outcome.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit

from monitor.engine.records import Records
from monitor.pairing.flare_history import FlareHistory
from monitor.records.days import utc_now
from monitor.records.events import Event
from monitor.settings.scoring import Scoring
from monitor.sources.files import read_paths
from monitor.verification.alerts.peers import find_shifts
from monitor.verification.alerts.unreliable import shift
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints, to_ticks

# These are peers, but they say only yes or no, are a climatology, or are far off already.
UNSOUND = {"NICT", "CLIM120", "NJIT", "MCSTAT", "MCEVOL"}
LASTS = 60  # days
_SETTLED = 150  # days before the first break

Fault = Callable[[Floats, Generator], Floats]
GROSS_FAULTS: dict[str, Fault] = {
    "odds x9": lambda p, _: shift(p, 9),
    "odds x4": lambda p, _: shift(p, 4),
    "odds /9": lambda p, _: shift(p, 1 / 9),
    "divided by 100": lambda p, _: p / 100,
    "complement": lambda p, _: 1 - p,
}
FAULTS: dict[str, Fault] = GROSS_FAULTS | {
    "odds /9, in whole percent": lambda p, _: shift(p, 1 / 9).round(2),
    "drift to odds x9": lambda p, _: shift(p, np.geomspace(1, 9, len(p))),
    "always 0": lambda p, _: 0 * p,
    "stuck on one value": lambda p, _: np.full_like(p, p[0]),
    "uniform noise": lambda p, rng: rng.random(len(p)),
    "days shuffled": lambda p, rng: rng.permutation(p),
}


class Group(NamedTuple):
    event: str
    models: list[str]
    ticks: Ints
    outcomes: Ints
    first_day: int
    history: Ints | None = None  # given this, each model is judged alone

    @property
    def sound(self) -> list[int]:
        return [row for row, model in enumerate(self.models) if model not in UNSOUND]

    def shifted(self, ticks: Ints) -> Bools:
        if self.history is None:
            return find_shifts(ticks, np.arange(len(ticks)), self.first_day).shifted
        as_one, history = np.zeros(len(ticks), np.int64), np.broadcast_to(self.history, ticks.shape)
        return find_shifts(ticks, as_one, self.first_day, history=history).shifted

    def shifted_row(self, ticks: Ints, row: int) -> Bools:
        if self.history is not None:
            ticks, row = ticks[[row]], 0
        return np.asarray(self.shifted(ticks)[row])

    def untouched(self) -> tuple[Bools, Ints]:
        return self.shifted(self.ticks)[self.sound], self.ticks[self.sound]


def read_groups(file: Path) -> list[Group]:
    pairs, groups = pl.read_csv(file, try_parse_dates=True), []
    days = pairs["date"].to_physical().to_numpy()
    for event in sorted(set(pairs["event"])):
        ours = (pairs["event"] == event).to_numpy()
        models, row = np.unique(pairs["model"].to_numpy()[ours], return_inverse=True)
        ticks, outcomes = np.full((2, len(models), np.ptp(days) + 1), -1)
        ticks[row, days[ours] - days.min()] = to_ticks(pairs["probability"])[ours]
        outcomes[row, days[ours] - days.min()] = pairs["outcome"].to_numpy()[ours]
        groups.append(Group(event, models.tolist(), ticks, outcomes, int(days.min())))
    return groups


def broken(ticks: Ints, row: int, fault: Fault, rng: Generator) -> tuple[Ints, Ints]:
    """A copy with LASTS days of one row broken, and the columns of the broken forecasts."""
    issued = ticks[row] >= 0
    onsets = range(_SETTLED, ticks.shape[1] - LASTS)
    onset = rng.choice([day for day in onsets if issued[day : day + LASTS].mean() >= 0.5])
    days, ticks = onset + np.flatnonzero(issued[onset : onset + LASTS]), ticks.copy()
    ticks[row, days] = to_ticks(fault(ticks[row, days] / TICKS, rng))
    return ticks, days


def simulated_fleet(rng: Generator, models: int, days: int) -> Ints:
    """Sound models of one simulated Sun. Each has its own bias, sharpness and runs of error."""

    def runs(memory: float, rows: int) -> Floats:
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(rows, days)))

    sun = 1.2 * np.sin(np.arange(days) * 2 * np.pi / 4000) + runs(0.9, 1)
    bias, sharpness, scatter = rng.uniform([-0.5, 0.7, 0.2], [0.5, 1.3, 0.7], (models, 3)).T[
        ..., None
    ]
    return to_ticks(expit(bias - 2 + sharpness * sun + scatter * runs(0.5, models)).round(3))


def warning_rate(records: list[tuple[Bools, Ints]]) -> tuple[float, float]:
    """Warnings a series-year, and the share of forecasts under one, from (shifted, ticks)."""
    series = [on[row >= 0] for record in records for on, row in zip(*record, strict=True)]
    began = sum(int((np.diff(on.astype(int), prepend=0) == 1).sum()) for on in series)
    days = np.concatenate(series)
    return 365 * began / len(days), float(days.mean())


def _first(found: Bools) -> float:
    return found.argmax() + 1 if found.any() else np.inf


def _notices(groups: list[Group], rng: Generator, breaks: int) -> Iterator[str]:
    yield "| fault | median forecasts to notice | noticed in 60 days | median forecasts to end |"
    yield "|---|---|---|---|"
    series = [(group, row) for group in groups for row in group.sound]
    for name, fault in FAULTS.items():
        noticed, ended = [], []
        for group, row in series * breaks:
            ticks, days = broken(group.ticks, row, fault, rng)
            on, issued = group.shifted_row(ticks, row), np.flatnonzero(ticks[row] >= 0)
            if not on[issued[issued < days[0]][-1]]:
                noticed.append(_first(on[days]))
            if on[days[-1]]:
                ended.append(_first(~on[issued[issued > days[-1]]]))
        notice, end = (
            np.quantile(each or [np.nan], 0.5, method="higher") for each in (noticed, ended)
        )
        yield f"| {name} | {notice:.0f} | {np.isfinite(noticed).mean():.0%} | {end:.0f} |"


def _false_warnings(groups: list[Group], rng: Generator) -> Iterator[str]:
    whole, trios, beside, meanwhile = [], [], [], []
    for group in groups:
        whole.append(group.untouched())
        for fault in list(GROSS_FAULTS.values()) * 6:
            trio = group.ticks[rng.choice(group.sound, 3, replace=False)]
            ticks, days = broken(trio, 0, fault, rng)
            trios.append((before := group.shifted(trio), trio))
            meanwhile.append((before[1:, days], trio[1:, days]))
            beside.append((group.shifted(ticks)[1:, days], trio[1:, days]))
    fleet = simulated_fleet(rng, 10, 8000)
    strangers = np.vstack([simulated_fleet(rng, 1, 4000) for _ in range(20)])
    yield "| sound series | warnings a series-year | share of days |"
    yield "|---|---|---|"
    for name, records in {
        "the untouched record": whole,
        "its models in groups of three": trios,
        "two of three, while the third is broken": beside,
        "the same days, with none broken": meanwhile,
        "simulated, of one Sun": [(groups[0].shifted(fleet), fleet)],
        "simulated, with unrelated days": [(groups[0].shifted(strangers), strangers)],
    }.items():
        rate, share = warning_rate(records)
        yield f"| {name} | {rate:.2f} | {share:.1%} |"


def _with_twin(groups: list[Group], rng: Generator) -> Iterator[str]:
    """A model that is stored under two names, in a group of five models."""
    noticed, blamed = [], []
    for group in groups:
        for row in group.sound * 2:
            others = rng.choice(np.setdiff1d(group.sound, row), 4, replace=False)
            ticks, days = broken(group.ticks[[row, *others]], 0, FAULTS["odds x9"], rng)
            on = group.shifted(ticks[[0, *range(5)]])[:, days]
            noticed.append(on[0].any())
            blamed.append(on[2:].mean())
    yield (
        f"Stored twice, {sum(noticed)} of {len(noticed)} breaks of odds x9 were noticed. "
        f"The others were shifted on {np.mean(blamed):.1%} of those days."
    )


def _alone(groups: list[Group], files: list[Path]) -> list[Group]:
    """The same groups with flare history, and no model as another's peer."""
    seen = Records.of(read_paths(files).batches, utc_now()).seen
    if seen is None:
        raise SystemExit("--flares holds no flares")
    history = FlareHistory.of(seen, Scoring().rules(""))
    starts = (groups[0].first_day + np.arange(groups[0].ticks.shape[1])).astype("datetime64[D]")
    return [g._replace(history=history.ticks(Event.parse(g.event), starts)) for g in groups]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--breaks", type=int, default=3, help="of each series, for each fault")
    parser.add_argument("--flares", type=Path, nargs="+", help="Judge each model alone, by these.")
    options = parser.parse_args()
    groups, rng = read_groups(options.pairs), np.random.default_rng(options.seed)
    if options.flares:
        groups = _alone(groups, [options.pairs, *options.flares])
        rate, share = warning_rate([group.untouched() for group in groups])
        tables = [iter([f"Untouched: {rate:.2f} warnings a series-year, on {share:.1%} of days."])]
    else:
        tables = [_false_warnings(groups, rng), _with_twin(groups, rng)]
    for table in (_notices(groups, rng, options.breaks), *tables):
        print(*table, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
