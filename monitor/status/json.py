"""A series as JSON, for `--format json` and the HTTP API alike."""

from typing import Any

import polars as pl
import pydantic_core

from monitor.status.advice import remedy_for
from monitor.status.series import Status
from monitor.verification.scores.counts import Counts
from monitor.verification.scores.curves import reliability, thresholds

_OF_THE_VERDICT = (
    *("evidence", "drift_evidence", "bias", "bias_low", "bias_high"),
    *("lasting_bias", "lasting_bias_low", "lasting_bias_high"),
    *("best_threshold", "best_threshold_low", "best_threshold_high", "span_base_rate"),
    *("span_gap", "span_start", "bias_start", "lasting_start"),
)


def to_json(rows: object, indent: int | None = None) -> str:
    """The only encoder. It takes dates, dataclasses and pydantic's models, and NaN is null."""
    encoded = pydantic_core.to_json(rows, indent=indent, ensure_ascii=True, inf_nan_mode="null")
    return encoded.decode()


def series_json(status: Status, confidence: float, curves: bool = False) -> list[dict[str, Any]]:
    """One object for each window. `curves` adds its reliability table and PSS curve."""
    view, gap = status.view, status.view.gap
    state = {
        "standing": status.standing.value,
        "answer": status.answer.value,
        "reason": status.reason,
        "trusted": status.trusted,
        "derived": status.derived,
        "caveat": status.caveat,
        "unreliable": view.unreliable,
        "drifting": view.drifting,
        "state": view.state.value,
        "since": view.since,
        "shifted": view.shift is not None,
        "shifted_since": view.shift and view.shift.since,
        "shift_factor": view.shift and view.shift.factor,
        **{name: view.verdict and getattr(view.verdict, name) for name in _OF_THE_VERDICT},
        "verdict_gap": gap and gap.value,
        "verdict_gap_low": gap and gap.low,
        "verdict_gap_high": gap and gap.high,
        "verdict_gap_start": gap and gap.days.first,
        "explanation": view.explanation,
        "shift_explanation": view.shift_explanation,
        "advice": remedy_for(view).diagnosis.advice,
        **view.unscored,
        "episodes": [vars(episode) for episode in view.episodes],
        "notes": [note.as_json() for note in view.notes],
    }
    return [
        {
            **view.key._asdict(),
            "window": name,
            "as_of": view.as_of,
            **vars(view.figures[name]),
            **state,
            **(_curves(window.counts, view.inflation, confidence) if curves else {}),
        }
        for name, window in view.windows.items()
    ]


def _curves(counts: Counts, inflation: float, confidence: float) -> dict[str, Any]:
    table = reliability(counts, inflation, confidence, bins=10)
    return {
        "reliability": table.filter(pl.col("pairs") > 0).to_dicts(),
        "pss_curve": thresholds(counts)["threshold", "pss"].to_dicts(),
    }
