"""The charts of one window for a model that says only yes or no, and so has no curves."""

from monitor.charts.plot import Axis, Plot
from monitor.charts.window_charts import has_both_outcomes
from monitor.records.wording import percent
from monitor.verification.scores.counts import TICKS, Counts

Share = tuple[int, int]  # so many of so many


def what_followed(counts: Counts) -> Plot:
    hits, warnings = _warned(counts)
    flares, pairs = int(counts.total_events), int(counts.total_pairs)
    plot = _columns(
        "What followed each answer",
        'The model says only "yes" or "no", which are scored as 100% and 0%. The further apart the '
        "columns are, the more its answer tells.",
        "Followed by a flare",
        {'said "no"': (flares - hits, pairs - warnings), 'said "yes"': (hits, warnings)},
    )
    plot.line("rate", [plot.x.low, plot.x.high], [flares / pairs] * 2)
    plot.legend["rate"] = f"base rate, {percent(flares / pairs)}"
    return plot


def days_warned_of(counts: Counts) -> Plot | None:
    if not has_both_outcomes(counts):
        return None
    hits, warnings = _warned(counts)
    flares, quiet = int(counts.total_events), int(counts.total_pairs - counts.total_events)
    return _columns(
        "Hits and false alarms",
        "The Peirce skill score is the difference between the two columns.",
        'Said "yes"',
        {"quiet days": (warnings - hits, quiet), "flare days": (hits, flares)},
    )


def _warned(counts: Counts) -> Share:
    yes = counts.ticks == TICKS
    return int(counts.events[yes].sum()), int(counts.pairs[yes].sum())


def _columns(title: str, caption: str, measure: str, shares: dict[str, Share]) -> Plot:
    x = Axis("", -0.5, len(shares) - 0.5, dict(enumerate(shares)))
    plot = Plot(title, caption, x, Axis.percent(measure))
    for at, (some, of) in enumerate(shares.values()):
        share = some / of if of else 0
        plot.box("best", at - 0.25, at + 0.25, 0, share)
        told = f"{some:,} of {of:,} ({percent(share)})" if of else "never"
        plot.label("above", at, share, told)
    return plot
