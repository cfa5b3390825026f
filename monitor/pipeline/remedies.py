"""What to do about a series, the same for the terminal, the page and Python."""

from typing import Any

import polars as pl

from monitor.pipeline.history import History
from monitor.pipeline.views import HEADLINE_WINDOW, SeriesView
from monitor.store.forecasts import ALL_TIME, Days
from monitor.verification.figures import defined
from monitor.verification.recalibration import recalibrate
from monitor.verification.references import known_lag
from monitor.verification.remedy import Diagnosis, Fault, as_alerted, diagnose
from monitor.verification.tally import ALL_DAYS, window_name


def current_diagnosis(view: SeriesView) -> tuple[str, Diagnosis]:
    """The advice for today, which follows the alert, and the window that it rests on."""
    if not (view.verdict and view.unreliable):
        return HEADLINE_WINDOW, as_alerted(view.windows[HEADLINE_WINDOW].counts, None)
    # A window that reaches far back beyond the alert's evidence may hold another, older fault.
    span = (view.verdict["date"] - view.verdict["span_start"]).days
    shorter = sum(days <= span for days in view.rules.windows)
    names = [window_name(days) for days in view.rules.windows[: shorter + 1]]
    tolerance = view.rules.policy.tolerance
    found = {name: diagnose(view.windows[name].counts, view.inflation, tolerance) for name in names}
    surest = max(reversed(names), key=lambda name: found[name].evidence)
    if found[surest].fault:
        return surest, found[surest]
    # An alert may rest on days that no window singles out, or outlast its evidence.
    fault: Fault = "too high" if view.verdict["direction"] > 0 else "too low"
    return surest, as_alerted(view.windows[surest].counts, fault)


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
    pairs = history.pairs.filter(pl.col("date").is_between(*days))
    result = recalibrate(
        pairs["date"].cast(pl.Int64).to_numpy(),
        pairs["probability"].to_numpy(),
        pairs["outcome"].to_numpy(),
        known_lag(history.key),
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
