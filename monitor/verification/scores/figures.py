"""Every figure of one window, from its histogram."""

import math
from dataclasses import dataclass
from typing import Self, SupportsFloat

from monitor.verification.scores import kernel, proper
from monitor.verification.scores.chance import gap_range
from monitor.verification.scores.counts import TICKS
from monitor.verification.scores.histograms import Histogram

_OF_RANK = ("auc", "pss_max", "mcb", "dsc")  # the figures that go by the order of the probabilities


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
        total = {name: int(sums.sum()) for name, sums in histogram.terms.items()}

        def ratio(top: int, bottom: int) -> float:
            return top / bottom if bottom else math.nan

        noise_low, noise_high = gap_range(counts, inflation, confidence)
        figures: dict[str, SupportsFloat] = {
            "base_rate": kernel.base_rate(counts),
            "mean_probability": kernel.mean_probability(counts),
            **kernel.peak(counts)._asdict(),
            "gap_noise_low": noise_low,
            "gap_noise_high": noise_high,
            "brier": kernel.brier(counts),
            **kernel.brier_terms(counts)._asdict(),
            "auc": kernel.auc(counts),
            "logarithmic": proper.logarithmic(counts),
            "spherical": proper.spherical(counts),
            "skill_climatology": 1 - ratio(total["referenced_error"], total["climatology_error"]),
            "skill_persistence": 1 - ratio(total["referenced_error"], total["persistence_error"]),
            "skill_flare_history": 1 - ratio(total["beside_history_error"], total["history_error"]),
            "spread": ratio(total["spread_sum"], total["spread_pairs"] * TICKS),
            "hedging_cost": ratio(total["hedge_error"], total["hedge_pairs"] * TICKS**2),
        }
        floats = {name: defined(figure) for name, figure in figures.items()}
        blurred = _is_blurred(histogram)
        floats |= dict.fromkeys(_OF_RANK if blurred else ())
        return cls(total["pairs"], total["events"], **floats, blurred=blurred)


def _is_blurred(histogram: Histogram) -> bool:
    """Whether the order that rounding has lost could change the AUC in its third decimal."""
    counts = histogram.counts
    ties = counts.events * (counts.pairs - counts.events)
    lost = ties[histogram.terms["blurred_pairs"] > 0].sum()
    return bool(lost > 0.001 * counts.total_events * (counts.total_pairs - counts.total_events))
