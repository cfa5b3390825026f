"""Every figure of one window, from its histogram."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, SupportsFloat

import numpy as np
import polars as pl

from monitor.verification.scores import kernel, proper
from monitor.verification.scores.chance import gap_range
from monitor.verification.scores.counts import TICKS, Bools, Counts, Floats, Ints
from monitor.verification.scores.histograms import Histogram, as_block, rolling_histograms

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
        return cls.of_each([histogram], inflation, confidence)[0]

    @classmethod
    def of_each(
        cls, histograms: Sequence[Histogram], inflation: float, confidence: float
    ) -> list[Self]:
        """Several windows of one series cost little more than one does."""
        counts, total, blurred_pairs = as_block(histograms)
        blurred = _is_blurred(counts, blurred_pairs)
        block = _measured(counts, total, blurred)
        block |= _by_chance(counts, np.full(len(histograms), inflation), confidence)
        floats = (map(defined, row) for row in np.transpose([*block.values()]).tolist())
        rest = zip(total["pairs"].tolist(), total["events"].tolist(), blurred.tolist(), strict=True)
        return [
            cls(pairs, events, **dict(zip(block, row, strict=True)), blurred=is_blurred)
            for row, (pairs, events, is_blurred) in zip(floats, rest, strict=True)
        ]


def rolling_figures(
    pairs: pl.DataFrame, length: int, ends: Ints, inflation: Floats, confidence: float
) -> dict[str, Floats]:
    """The same figures for many windows of one series' pairs, by field. NaN is undefined.

    Each window has `length` days, and ends on one of `ends`, which are days since 1970.
    """
    found, at = defaultdict(list), 0
    for counts, total, blurred_pairs in rolling_histograms(pairs, length, ends):
        figures = {
            **{name: total[name] for name in ("pairs", "events")},
            **_measured(counts, total, _is_blurred(counts, blurred_pairs)),
            **_by_chance(counts, inflation[at : at + len(counts.pairs)], confidence),
        }
        at += len(counts.pairs)
        for name, values in figures.items():
            found[name].append(values)
    return {name: np.concatenate(blocks, dtype=np.float64) for name, blocks in found.items()}


def _by_chance(counts: Counts, inflation: Floats, confidence: float) -> dict[str, Floats]:
    ranges = [gap_range(counts.window(row), each, confidence) for row, each in enumerate(inflation)]
    return dict(zip(_OF_CHANCE, np.transpose(ranges), strict=True))


def _measured(counts: Counts, total: Mapping[str, Ints], blurred: Bools) -> dict[str, Floats]:
    """Of a block of windows. `total` is each of the histogram's terms, summed."""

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
