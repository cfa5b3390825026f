"""All that is shown of one series, on its page and in the report."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import polars as pl

from monitor.pipeline.history import History
from monitor.pipeline.remedies import current_diagnosis
from monitor.pipeline.views import SeriesView, State, Verdict
from monitor.store.forecasts import Days
from monitor.web import charts, time_charts
from monitor.web.plot import Plot
from monitor.web.wording import percent

# The diagnoses that agree with an alert of over-forecasting (1) and of under-forecasting (-1).
_EITHER_WAY = ("overconfident", "underconfident")
_FAULTS = {1: ("too high", "class-balanced", *_EITHER_WAY), -1: ("too low", *_EITHER_WAY)}


@dataclass(frozen=True)
class Remedy:
    window: str
    advice: str
    since: date | None = None  # set where the advice rests on the alert's days, not the window


def remedy_for(view: SeriesView) -> Remedy | None:
    """Advice that agrees with the verdict; None where there is too little data for either."""
    if view.state == State.TOO_LITTLE_DATA:
        return None
    window, diagnosis = current_diagnosis(view)
    if view.verdict and view.unreliable:
        direction, gap = view.verdict["direction"], view.windows[window].figures.gap or 0
        if diagnosis.fault not in _FAULTS[direction] or (view.drifting and gap * direction <= 0):
            return Remedy(window, _from_the_alert(view.verdict), view.verdict["span_start"])
    return Remedy(window, diagnosis.advice)


def _from_the_alert(verdict: Verdict) -> str:
    """For a fault that the window's other days hide or outweigh."""
    said, seen = (verdict[name] / verdict["span_pairs"] for name in ("expected", "observed"))
    return (
        f"Read the forecasts that the alert names as too {'high' if said > seen else 'low'}: they "
        f"said {percent(said)} on average, and a flare followed {percent(seen)} of them. "
        "No window of fixed length shows this fault clearly, so none gives a yes/no threshold."
    )


@dataclass(frozen=True)
class Charts:
    kubo: list[Plot]
    through_time: list[Plot]
    further: list[Plot]

    @classmethod
    def of(
        cls, view: SeriesView, window: str, history: History | None, days: Days, confidence: float
    ) -> Self:
        """Those that can be drawn: of one window, and of `days` in the history."""
        counts, inflation = view.windows[window].counts, view.inflation
        kubo, through_time, further = [], [], []
        if counts.total_pairs:
            kubo = [
                charts.reliability(counts, inflation, confidence),
                charts.pss(counts, inflation, confidence),
            ]
            further = [
                charts.isotonic(counts, inflation, confidence),
                charts.distributions(counts),
                charts.roc(counts),
                charts.economic_value(counts),
            ]
        if history and len(shown := history.timeline.filter(pl.col("date").is_between(*days))) > 1:
            through_time = [
                time_charts.thresholds(shown, history.pairs, view.episodes, confidence),
                time_charts.evidence(shown, view.episodes),
            ]
        return cls([plot for plot in kubo if plot], through_time, [p for p in further if p])
