"""What stands beside a series' verdict: the few figures that it rests on."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.records.wording import exact_percent, number, points
from monitor.status.history import DatedWindow, History
from monitor.status.sentences import bias_figure
from monitor.status.series import HEADLINE_WINDOW, SeriesView, Status
from monitor.verification.alerts.days import Daily
from monitor.verification.alerts.trust import BIAS_CONFIDENCE, Totals, estimate, running_totals
from monitor.verification.scores.figures import defined
from monitor.verification.scores.references import FLARE_HISTORY
from monitor.web.grid import history_skill


class Highlight(NamedTuple):
    name: str
    figure: str
    interval: str  # empty where there is none
    meaning: str = ""


def highlights(status: Status, skills: Mapping[str, pl.DataFrame]) -> list[Highlight]:
    """`skills` has each window's rows of SKILL, if the database can be read."""
    found = _bias(status.view), _gap(status.view), _skill(status, skills.get(HEADLINE_WINDOW))
    return [each for each in found if each]


def period_bias(history: History, period: DatedWindow) -> Highlight | None:
    pairs = history.pairs.filter(pl.col("date").is_between(*period.days))
    totals = Totals(*running_totals(Daily.of(pairs))[:, -1:])
    factor, low, high = (
        defined(e[0]) for e in estimate(totals, np.array([period.window.inflation]))
    )
    return _odds(factor, low, high)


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


def _bias(view: SeriesView) -> Highlight | None:
    if not (verdict := view.verdict):
        return None
    meaning = (
        f"Its odds divided by the right ones, since {verdict.bias_start} "
        f"({exact_percent(BIAS_CONFIDENCE)} interval). Above 1 is too high."
    )
    return _odds(verdict.bias, verdict.bias_low, verdict.bias_high, meaning)


def _gap(view: SeriesView) -> Highlight | None:
    if not (gap := view.gap):
        return None
    interval = f"{points(gap.low)} to {points(gap.high)}"
    return Highlight("Gap, in points", points(gap.value), interval, view.gap_finding)


def _skill(status: Status, skills: pl.DataFrame | None) -> Highlight | None:
    if (skill := history_skill(status)) is None:
        return None
    rows = [] if skills is None else skills.filter(reference=FLARE_HISTORY).drop_nulls().to_dicts()
    interval = " to ".join(
        number(r[end], "+.2f") for r in rows for end in ("skill_low", "skill_high")
    )
    meaning = "Brier skill in its last 365 days. Above 0, it adds something to counting flares."
    return Highlight("Skill over flare history", number(skill, "+.2f"), interval, meaning)


def _odds(
    factor: float | None, low: float | None, high: float | None, meaning: str = ""
) -> Highlight | None:
    if factor and low and high:
        interval = f"{bias_figure(low)} to {bias_figure(high)}"
        return Highlight("Bias", bias_figure(factor), interval, meaning)
    if bound := low or high:
        return Highlight(
            "Bias", f"at {'least' if low else 'most'} {bias_figure(bound)}", "", meaning
        )
    return None
