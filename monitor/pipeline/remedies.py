"""What to do about a series, the same for the terminal, the page and Python."""

from typing import Any

import polars as pl

from monitor.pipeline.history import History
from monitor.pipeline.views import HEADLINE_WINDOW, SeriesView
from monitor.store.forecasts import ALL_TIME, Days
from monitor.verification.figures import defined
from monitor.verification.recalibration import recalibrate
from monitor.verification.references import known_lag
from monitor.verification.remedy import Diagnosis, all_clear, diagnose
from monitor.verification.tally import ALL_DAYS, window_name


def current_diagnosis(view: SeriesView) -> tuple[str, Diagnosis]:
    """The advice for today, which follows the alert, and the window that it rests on."""
    if not (view.verdict and view.unreliable):
        return HEADLINE_WINDOW, all_clear(view.windows[HEADLINE_WINDOW].counts)
    # A window that reaches far back beyond the alert's evidence may hold another, older fault.
    span = (view.verdict["date"] - view.verdict["span_start"]).days
    shorter = sum(days <= span for days in view.rules.windows)
    names = [window_name(days) for days in view.rules.windows[: shorter + 1]]
    # The alert has shown that a fault is there, so any error beyond chance may serve to name it.
    for tolerance in (view.rules.policy.tolerance, 1):
        found = {n: diagnose(view.windows[n].counts, view.inflation, tolerance) for n in names}
        surest = max(reversed(names), key=lambda name: found[name].evidence)
        if found[surest].fault:
            break
    return surest, found[surest]


def diagnosis_rows(view: SeriesView) -> list[dict[str, Any]]:
    """The advice for today, and then the diagnosis of the whole record."""
    whole = window_name(ALL_DAYS)
    overall = diagnose(view.windows[whole].counts, view.inflation, view.rules.policy.tolerance)
    return [
        {
            **view.key._asdict(),
            "window": window,
            "current": window != whole,
            "as_of": view.as_of,
            "state": view.state.value,
            "fault": diagnosis.fault,
            "threshold": diagnosis.threshold,
            "advice": diagnosis.advice,
        }
        for window, diagnosis in (current_diagnosis(view), (whole, overall))
    ]


def recalibration_row(history: History, days: Days = ALL_TIME) -> dict[str, Any]:
    """The correction that the pairs in `days` call for, of which there must be some."""
    during = pl.col("date").is_between(*days)
    pairs = history.pairs.filter(during)
    result = recalibrate(
        pairs["date"].cast(pl.Int64).to_numpy(),
        pairs["probability"].to_numpy(),
        pairs["outcome"].to_numpy(),
        known_lag(history.key),
        history.timeline.filter(during)["inflation"][-1],
    )
    trial = result.trial._asdict()
    return {
        **history.key._asdict(),
        "as_of": pairs["date"][-1],
        "recommended": result.recommended,
        "advice": result.advice,
        "trial_pairs": trial.pop("pairs"),
        **{name: defined(figure) for name, figure in trial.items()},
        **result.correction._asdict(),
        "table": result.correction.table().to_dicts(),
    }
