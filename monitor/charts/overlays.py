"""Several models on one chart. Each takes their counts by name, and leaves out those with none."""

from collections.abc import Iterator, Mapping

from monitor.charts.plot import Plot
from monitor.charts.window_charts import (
    FOLLOWED,
    ISSUED,
    binned,
    has_both_outcomes,
    joined,
    probability_axis,
    roc_points,
    roc_square,
)
from monitor.records.wording import percent
from monitor.verification.scores import kernel
from monitor.verification.scores.counts import Counts

_HUES, _DASHES = 8, 3  # of plot.css


def reliabilities(models: Mapping[str, Counts]) -> Plot | None:
    scored = {name: counts for name, counts in models.items() if counts.total_pairs}
    if not scored:
        return None
    x = probability_axis(ISSUED, joined(*scored.values()))
    bins = {
        name: [part for part in binned(counts, x).values() if part.total_pairs]
        for name, counts in scored.items()
    }
    highest = max(float(kernel.base_rate(part)) for parts in bins.values() for part in parts)
    caption = "Below the diagonal a model over-forecasts, and above it under-forecasts."
    plot = Plot("Reliability", caption, x, x.extended(FOLLOWED, highest))
    plot.line("guide", [0, x.high], [0, x.high])
    for name, style, _ in _styled(models):
        if parts := bins.get(name):
            said = [float(kernel.mean_probability(part)) for part in parts]
            seen = [float(kernel.base_rate(part)) for part in parts]
            plot.legend[f"curve {style}"] = name
            plot.line(f"curve {style}", said, seen, name)
            for part, across, up in zip(parts, said, seen, strict=True):
                followed = f"a flare followed {part.total_events:,} of {part.total_pairs:,}"
                plot.dot(f"dot {style}", across, up, f"{name} said {percent(across)}; {followed}")
    return plot


def roc_curves(models: Mapping[str, Counts]) -> Plot | None:
    plot = roc_square("Hits against false alarms. The key gives the area under each curve.")
    for name, style, counts in _styled(models):
        if has_both_outcomes(counts):
            plot.legend[f"curve {style}"] = f"{name} ({kernel.auc(counts):.2f})"
            plot.line(f"curve {style}", *roc_points(counts), name)
    return plot if plot.legend else None


def _styled(models: Mapping[str, Counts]) -> Iterator[tuple[str, str, Counts]]:
    """A model looks the same on both charts. The last class keeps the key's entries apart."""
    for at, (name, counts) in enumerate(models.items()):
        yield name, f"hue-{at % _HUES} dash-{at // _HUES % _DASHES} model-{at}", counts
