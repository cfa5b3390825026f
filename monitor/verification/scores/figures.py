"""Every figure of one window, from its histogram."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, SupportsFloat

import numpy as np
import polars as pl

from monitor.verification.scores import kernel, proper
from monitor.verification.scores.chance import gap_range
from monitor.verification.scores.counts import TICKS, Bools, Counts, Floats, Ints
from monitor.verification.scores.histograms import Histogram, rolling_histograms

_OF_RANK = ("auc", "pss_max", "mcb", "dsc")  # the figures that go by the order of the probabilities
_OF_CHANCE = ("gap_noise_low", "gap_noise_high")


def defined(figure: SupportsFloat) -> float | None:
    """Outside the mathematics, an undefined figure is None rather than NaN."""
    return None if math.isnan(figure) else float(figure)


@dataclass(frozen=True)
class Figures:
    pairs: int
    events: int
    base_rate: float | None
    mean_probability: float | None
    threshold_low: float | None
    threshold_high: float | None
    gap: float | None
    pss_max: float | None
    pss_at_base_rate: float | None
    gap_noise_low: float | None  # where a reliable model's gap would fall
    gap_noise_high: float | None
    brier: float | None
    mcb: float | None
    dsc: float | None
    unc: float | None
    auc: float | None
    logarithmic: float | None
    spherical: float | None
    skill_climatology: float | None  # 1 - Brier / the reference's Brier, on the same pairs
    skill_persistence: float | None
    skill_flare_history: float | None
    spread: float | None  # the mean, over the forecasts that state one
    hedging_cost: float | None  # the mean of (point value - distribution's mean)²
    blurred: bool  # rounding to a millionth merged values that matter, so _OF_RANK are withheld

    @classmethod
    def of(cls, histogram: Histogram, inflation: float, confidence: float) -> Self:
        counts = histogram.counts
        total = {name: sums.sum() for name, sums in histogram.terms.items()}
        blurred = _is_blurred(counts, histogram.terms["blurred_pairs"])
        figures: dict[str, SupportsFloat] = {
            **_measured(counts, total, blurred),
            **dict(zip(_OF_CHANCE, gap_range(counts, inflation, confidence), strict=True)),
        }
        floats = {name: defined(figure) for name, figure in figures.items()}
        return cls(int(total["pairs"]), int(total["events"]), **floats, blurred=bool(blurred))


def rolling_figures(
    pairs: pl.DataFrame, length: int, ends: Ints, inflation: Floats, confidence: float
) -> dict[str, Floats]:
    """The same figures for many windows of one series' pairs, by field. NaN is undefined.

    Each window has `length` days, and ends on one of `ends`, which are days since 1970.
    The ranges of chance take most of the time, and are left out where `inflation` is NaN.
    """
    found, at = defaultdict(list), 0
    for counts, total, blurred_pairs in rolling_histograms(pairs, length, ends):
        chance = np.full((len(counts.pairs), 2), np.nan)
        for row in np.flatnonzero(~np.isnan(inflation[at : at + len(chance)])).tolist():
            chance[row] = gap_range(counts.window(row), inflation[at + row], confidence)
        at += len(chance)
        figures = {
            **{name: total[name] for name in ("pairs", "events")},
            **_measured(counts, total, _is_blurred(counts, blurred_pairs)),
            **dict(zip(_OF_CHANCE, chance.T, strict=True)),
        }
        for name, values in figures.items():
            found[name].append(values)
    return {name: np.concatenate(blocks, dtype=np.float64) for name, blocks in found.items()}


def _measured(counts: Counts, total: Mapping[str, Ints], blurred: Bools) -> dict[str, Floats]:
    """Of one window or a block of them. `total` is each of the histogram's terms, summed."""

    def share(top: str, bottom: str, unit: float = 1) -> Floats:
        return kernel.ratio(total[top], total[bottom] * float(unit))

    figures = {
        "base_rate": kernel.base_rate(counts),
        "mean_probability": kernel.mean_probability(counts),
        **kernel.peak(counts)._asdict(),
        "brier": kernel.brier(counts),
        **kernel.brier_terms(counts)._asdict(),
        "auc": kernel.auc(counts),
        "logarithmic": proper.logarithmic(counts),
        "spherical": proper.spherical(counts),
        "skill_climatology": 1 - share("referenced_error", "climatology_error"),
        "skill_persistence": 1 - share("referenced_error", "persistence_error"),
        "skill_flare_history": 1 - share("beside_history_error", "history_error"),
        "spread": share("spread_sum", "spread_pairs", TICKS),
        "hedging_cost": share("hedge_error", "hedge_pairs", TICKS**2),
    }
    return figures | {name: np.where(blurred, np.nan, figures[name]) for name in _OF_RANK}


def _is_blurred(counts: Counts, blurred_pairs: Ints) -> Bools:
    """Whether the order that rounding has lost could change the AUC in its third decimal."""
    lost = (counts.events * (counts.pairs - counts.events) * (blurred_pairs > 0)).sum(axis=-1)
    quiet = counts.total_pairs - counts.total_events
    return np.asarray(lost > 0.001 * counts.total_events * quiet)
