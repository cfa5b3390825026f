"""The charts of one series, on its page and in the report."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from monitor.charts import time_charts, window_charts, yes_no_charts
from monitor.charts.plot import Plot
from monitor.records.days import Days
from monitor.status.history import ALERT, History, periods_of
from monitor.status.series import SeriesView, Window
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import Counts


@dataclass(frozen=True)
class Charts:
    kubo: list[Plot]
    through_time: list[Plot]
    further: list[Plot]

    @classmethod
    def of(
        cls,
        view: SeriesView,
        window: str,
        history: History | None,
        days: Days,
        confidence: float,
        timeline: pl.DataFrame | None = None,
    ) -> Self:
        """The charts that can be drawn, for one of `periods_of` and for `days` of the history.

        `timeline` stands in for the history's own, and may have only some of its days.
        """
        chosen, kubo, further = periods_of(view, history)[window].window, [], []
        if chosen.counts.total_pairs:
            alert = view.verdict if window == ALERT else None
            kubo = drawn(calibration(view, chosen, alert), _discrimination(view, chosen, alert))
            further = _further(view, chosen)
        if not history:
            return cls(kubo, [], further)
        verdicts = history.timeline if timeline is None else timeline
        shown = verdicts.filter(pl.col("date").is_between(*days))
        return cls(kubo, _through_time(view, history, shown, confidence), further)


def drawn(*plots: Plot | None) -> list[Plot]:
    return [plot for plot in plots if plot]


def calibration(
    view: SeriesView, window: Window, alert: Verdict | None = None, axes_of: Counts | None = None
) -> Plot:
    if view.says_yes_or_no and set(window.counts.probabilities) <= {0, 1}:
        return yes_no_charts.what_followed(window.counts)
    return window_charts.reliability(
        window.counts, window.inflation, window.confidence, alert, axes_of
    )


def _discrimination(view: SeriesView, window: Window, alert: Verdict | None) -> Plot | None:
    if view.says_yes_or_no:
        return yes_no_charts.days_warned_of(window.counts)
    return window_charts.pss(window.counts, window.inflation, window.confidence, alert)


def _further(view: SeriesView, window: Window) -> list[Plot]:
    counts = window.counts
    for_any_model = drawn(window_charts.roc(counts), window_charts.economic_value(counts))
    if view.says_yes_or_no:
        return for_any_model
    isotonic = window_charts.isotonic(counts, window.inflation, window.confidence)
    return drawn(isotonic, window_charts.distributions(counts), *for_any_model)


def _through_time(
    view: SeriesView, history: History, shown: pl.DataFrame, confidence: float
) -> list[Plot]:
    if len(shown) < 2:
        return []
    evidence = time_charts.evidence(shown, view)
    if not shown["enough_data"].any():
        return [evidence]
    if view.says_yes_or_no:
        return [time_charts.rates(shown, history.pairs, view), evidence]
    return [time_charts.thresholds(shown, history.pairs, view, confidence), evidence]
