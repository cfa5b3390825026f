"""The charts of one window, each a plain function of its counts, which must hold some pairs.

`svg_file(reliability(counts), pss(counts))` gives Kubo's two panels as an image.
"""

from itertools import pairwise

import numpy as np

from monitor.charts.plot import Axis, Bar, Plot, round_up
from monitor.records.wording import exact_percent, percent
from monitor.status.formats import percents
from monitor.verification.advice.yes_no import peak_threshold
from monitor.verification.alerts.drifting import THRESHOLD_CONFIDENCE
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores import chance, curves, kernel
from monitor.verification.scores.counts import Counts, Floats, to_ticks
from monitor.verification.scores.figures import defined

_BINS = 10
ISSUED = "Probability issued"
FOLLOWED = "Followed by a flare"
ESTIMATE = f"the alert's estimate ({exact_percent(THRESHOLD_CONFIDENCE)})"


def reliability(
    counts: Counts,
    inflation: float = 1,
    confidence: float = 0.99,
    alert: Verdict | None = None,
    axes_of: Counts | None = None,
) -> Plot:
    """Kubo's panel (a): what followed each probability, with consistency bars and counts.

    Charts that are given the same `axes_of`, which holds all their counts, can be compared.
    """
    x = probability_axis(ISSUED, axes_of or counts)
    bins = {edges: part for edges, part in binned(counts, x).items() if part.total_pairs}
    said = [float(kernel.mean_probability(part)) for part in bins.values()]
    seen = [float(kernel.base_rate(part)) for part in bins.values()]
    bars = [
        np.ravel(chance.consistency_bars(part, inflation, confidence, 1)) for part in bins.values()
    ]
    plot = Plot(
        "Reliability",
        "Below the diagonal a model over-forecasts, and above it under-forecasts. A point outside "
        "its bar, or many to one side, is more than chance. The numbers on top count forecasts.",
        x,
        x.extended(FOLLOWED, 1 if axes_of else max(*seen, float(np.max(bars)))),
        {"dot": "observed", "dot outside": "beyond chance", "bar": chance_legend(confidence)},
    )
    if alert and alert.band_low is not None and alert.band_high is not None:
        plot.legend["cited"] = cited = "the forecasts that the alert names"
        plot.spans.append(x.span("cited", alert.band_low, alert.band_high, cited))
    plot.line("guide", [0, x.high], [0, x.high])
    most = max(int(part.total_pairs) for part in bins.values())
    for (edges, part), across, up, (low, high) in zip(bins.items(), said, seen, bars, strict=True):
        pairs, (left, right) = int(part.total_pairs), x.place(edges).tolist()
        plot.line("bar", [across, across], [low, high])
        told = f"said {percent(across)}; a flare followed {part.total_events:,} of {pairs:,}"
        plot.dot("dot" if low <= up <= high else "dot outside", across, up, told)
        count = f"{pairs / 1000:.0f}k" if pairs >= 10_000 else str(pairs)
        plot.margin_bars.append(Bar(left, round(right - left, 2), pairs / most, count))
    plot.line("curve thin", said, seen)
    return plot


def pss(
    counts: Counts, inflation: float = 1, confidence: float = 0.99, alert: Verdict | None = None
) -> Plot | None:
    """Kubo's panel (b): PSS against the threshold. None without both flare and quiet days."""
    if not has_both_outcomes(counts):
        return None
    skill, peak = kernel.pss_curve(counts), kernel.peak(counts)
    rate, estimate = float(kernel.base_rate(counts)), alert and alert.best_threshold
    plot = Plot(
        "Skill at each threshold",
        'The Peirce skill score of saying "yes" from each probability up. A reliable model\'s '
        "peaks at the base rate, give or take chance. The peak jumps about, so alerts and advice "
        "use a steadier estimate, which is fitted to every forecast.",
        probability_axis("Threshold", counts, max(rate, estimate or 0)),
        Axis.spanning("PSS", skill.min(), max(skill.max(), 0.1)),
        {"curve": "PSS", "rate": "base rate"},
    )
    low, high = chance.gap_range(counts, inflation, confidence)
    if not np.isnan(low):
        plot.legend["noise"] = chance_legend(confidence)
        text = "where a reliable model's peak would fall"
        plot.spans.append(plot.x.span("noise", rate + low, rate + high, text))
    if alert:
        _mark_estimate(plot, alert)
    plot.line("rate", [rate, rate], [plot.y.low, plot.y.high])
    edges = np.r_[0, counts.probabilities, plot.x.high]
    plot.line("curve", *_steps(edges, np.r_[skill, 0]))
    plot.label("above", rate, plot.y.high, f"base rate {percent(rate)}")
    if best := peak_threshold(defined(peak.threshold_low), defined(peak.threshold_high)):
        plot.legend["dot"] = f"best threshold, {exact_percent(best)}"
        told = f'"yes" from {exact_percent(best)} up has a PSS of {peak.pss_max:.3f}'
        plot.dot("dot", best, float(peak.pss_max), told)
    return plot


def _mark_estimate(plot: Plot, alert: Verdict) -> None:
    best, low, high = alert.best_threshold, alert.best_threshold_low, alert.best_threshold_high
    if best is None or low is None or high is None:
        return
    plot.legend["estimate"] = ESTIMATE
    told = "about {} ({} to {})".format(*percents(best, low, high))
    plot.spans.append(plot.x.span("estimate", low, high, told))
    plot.line("estimated", [best, best], [plot.y.low, plot.y.high])


def isotonic(counts: Counts, inflation: float, confidence: float) -> Plot:
    p, frequency = counts.probabilities, kernel.isotonic_curve(counts)
    low, high = chance.isotonic_band(counts, inflation, confidence)
    x = probability_axis(ISSUED, counts)
    plot = Plot(
        "Reliability without bins",
        "The isotonic (CORP) curve. A reliable model's stays within the band at most points.",
        x,
        x.extended(FOLLOWED, max(frequency.max(), high.max())),
        {"curve": "observed", "noise": chance_legend(confidence)},
    )
    plot.band("noise", p, low, high)
    plot.line("guide", [0, x.high], [0, x.high])
    plot.line("curve", p, frequency)
    if len(p) == 1:
        plot.line("bar", [p[0], p[0]], [low[0], high[0]])
        plot.dot("dot", p[0], frequency[0], f"always said {percent(p[0])}")
    return plot


def distributions(counts: Counts) -> Plot | None:
    if not has_both_outcomes(counts):
        return None
    x = probability_axis(ISSUED, counts)
    bins = binned(counts, x)
    pairs, events = np.array([(part.total_pairs, part.total_events) for part in bins.values()]).T
    flare, quiet = (days / days.sum() for days in (events, pairs - events))
    plot = Plot(
        "Flare days and quiet days",
        "What was forecast before each. The less they overlap, the more the model knows.",
        x,
        Axis.percent("Share of those days", max(flare.max(), quiet.max())),
        {"curve": "flare days", "quiet": "quiet days"},
    )
    edges = np.unique(list(bins))
    plot.band("quiet", *_steps(edges, quiet), np.zeros(2 * len(bins)))
    plot.line("curve", *_steps(edges, flare))
    return plot


def roc(counts: Counts) -> Plot | None:
    if not has_both_outcomes(counts):
        return None
    area = kernel.auc(counts)
    plot = roc_square(
        f"Hits against false alarms. The area under it is {area:.2f}; chance gives 0.5."
    )
    plot.legend = {"curve": "each threshold", "guide": "no skill"}
    plot.line("curve", *roc_points(counts))
    return plot


def roc_square(caption: str) -> Plot:
    x, y = Axis.percent("Quiet days warned of"), Axis.percent("Flare days warned of")
    plot = Plot("ROC", caption, x, y)
    plot.line("guide", [0, 1], [0, 1])
    return plot


def roc_points(counts: Counts) -> tuple[Floats, Floats]:
    table = curves.thresholds(counts)
    return np.r_[table["pofd"], 0], np.r_[table["pod"], 0]


def economic_value(counts: Counts) -> Plot | None:
    if not has_both_outcomes(counts):
        return None
    table = curves.economic_value(counts)
    worst = max(table["value"].to_numpy().min(), -0.2)
    title, rare = "Cost of protection / loss", kernel.base_rate(counts) < 0.1
    plot = Plot(
        "Economic value",
        "The share of a perfect forecast's saving that a user gets. Below 0 it does harm; "
        "the chart stops at -0.2.",
        Axis.stretching(title, 0.01, 1) if rare else Axis.percent(title),
        Axis.spanning("Value", min(worst, 0), max(*table["potential_value"], 0.1)),
        {"curve": "as issued", "rate": "if recalibrated"},
    )
    plot.line("rate", table["cost_loss_ratio"], table["potential_value"])
    plot.line("curve", table["cost_loss_ratio"], table["value"].clip(worst))
    return plot


def probability_axis(title: str, counts: Counts, reach: float = 0) -> Axis:
    """An axis for the probabilities issued.

    It is stretched where most of them would share one bin, and the peak of PSS would hug its edge.
    """
    top = min(round_up(max(float(counts.probabilities[-1]) * 1.001, reach, 0.001)), 1)
    issued = counts.ticks > 0
    if issued.any():
        p, weights = counts.probabilities[issued], counts.pairs[issued]
        least, median = np.quantile(p, [0.25, 0.5], weights=weights, method="inverted_cdf")
        usual = min(float(kernel.base_rate(counts)), float(kernel.mean_probability(counts)))
        if median < top / _BINS and usual < top / _BINS / 2:
            return Axis.stretching(f"{title}, on a stretched scale", least, top)
    return Axis.percent(title, top)


def joined(*parts: Counts) -> Counts:
    ticks, column = np.unique(np.concatenate([part.ticks for part in parts]), return_inverse=True)
    pairs, events = np.hstack([(part.pairs, part.events) for part in parts])
    return Counts(ticks, *(np.bincount(column, each).astype(np.int64) for each in (pairs, events)))


def binned(counts: Counts, axis: Axis) -> dict[tuple[float, float], Counts]:
    """By their edges, each as wide as the next on the axis. A bin holds its lower edge."""
    edges = np.array(list(axis.ticks)) if axis.stretched else np.linspace(0, axis.high, _BINS + 1)
    starts = np.searchsorted(counts.ticks, to_ticks(edges[:-1]))
    parts = (slice(*ends) for ends in pairwise([*starts, None]))
    return {
        ends: Counts(counts.ticks[part], counts.pairs[part], counts.events[part])
        for ends, part in zip(pairwise(edges.tolist()), parts, strict=True)
    }


def has_both_outcomes(counts: Counts) -> bool:
    return bool(0 < counts.total_events < counts.total_pairs)


def _steps(edges: Floats, levels: Floats) -> tuple[Floats, Floats]:
    return edges.repeat(2)[1:-1], levels.repeat(2)


def chance_legend(confidence: float) -> str:
    return f"chance ({100 * confidence:g}%)"
