"""What stands beside a series' sentence: its main figures."""

from typing import NamedTuple

from monitor.records.wording import exact_percent, points
from monitor.status.formats import percents
from monitor.status.sentences import bias_figure
from monitor.status.series import HEADLINE_WINDOW, SeriesView, Status
from monitor.verification.alerts.drifting import THRESHOLD_CONFIDENCE
from monitor.verification.alerts.trust import BIAS_CONFIDENCE


class Highlight(NamedTuple):
    name: str
    figure: str
    interval: str  # empty where there is none
    meaning: str


def highlights(view: SeriesView) -> list[Highlight]:
    found = (bias(view), _lasting_bias(view), best_threshold(view), _raw_gap(view))
    return [each for each in found if each]


def bias(view: SeriesView) -> Highlight | None:
    if not (verdict := view.verdict):
        return None
    meaning = (
        f"Its odds divided by the right ones, from {verdict.bias_start} to {verdict.date}. "
        f"Above 1 is too high. The confidence is {exact_percent(BIAS_CONFIDENCE)}."
    )
    return _bias("Bias", verdict.bias, verdict.bias_low, verdict.bias_high, meaning)


def best_threshold(view: SeriesView) -> Highlight | None:
    """The estimate that a drifting series' alert rests on."""
    if not (view.drifting and (verdict := view.verdict)):
        return None
    shares = (verdict.best_threshold, verdict.best_threshold_low, verdict.best_threshold_high)
    best, low, high, rate = percents(*(share or 0 for share in (*shares, verdict.span_base_rate)))
    meaning = (
        f"The base rate was {rate} over the alert's days, {verdict.span_start} to {verdict.date}. "
        f"The confidence is {exact_percent(THRESHOLD_CONFIDENCE)}."
    )
    return Highlight("Best threshold, estimated", best, f"{low} to {high}", meaning)


def remarks(status: Status) -> list[str]:
    """What the series' own sentence leaves out."""
    view = status.view
    if view.unreliable and view.shift:
        return [view.shift_explanation]
    skill = view.windows[HEADLINE_WINDOW].figures.skill_climatology
    if status.trusted and skill is not None and skill <= 0:
        return [
            "Its forecasts rise and fall with the flares, but over the past year its Brier score "
            "was no better than that of recent climatology."
        ]
    return []


def _lasting_bias(view: SeriesView) -> Highlight | None:
    if not (verdict := view.verdict) or verdict.lasting_start >= verdict.bias_start:
        return None
    ends = verdict.lasting_bias_low, verdict.lasting_bias_high
    meaning = f"The same, from {verdict.lasting_start}."
    return _bias("Lasting bias", verdict.lasting_bias, *ends, meaning)


def _bias(
    name: str, factor: float | None, low: float | None, high: float | None, meaning: str
) -> Highlight | None:
    if factor and low and high:
        interval = f"{bias_figure(low)} to {bias_figure(high)}"
        return Highlight(name, bias_figure(factor), interval, meaning)
    if bound := low or high:
        return Highlight(name, f"at {'least' if low else 'most'} {bias_figure(bound)}", "", meaning)
    return None


def _raw_gap(view: SeriesView) -> Highlight | None:
    if not (view.drifting and view.verdict):
        return None
    meaning = "From the base rate to the peak of PSS on the same days. It is the noisier figure."
    return Highlight("Raw gap", f"{points(view.verdict.span_gap)} points", "", meaning)
