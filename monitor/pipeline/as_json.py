"""A series as JSON, for `--format json` and the HTTP API alike."""

from typing import Any

import numpy as np

from monitor.pipeline.views import SeriesView
from monitor.verification import kernel
from monitor.verification.counts import Counts
from monitor.verification.figures import defined
from monitor.verification.noise import consistency_bars


def series_json(view: SeriesView, confidence: float, curves: bool = False) -> list[dict[str, Any]]:
    """One object for each window. `curves` adds its reliability table and PSS curve."""
    verdict = view.verdict or {}
    episodes = [
        {**vars(e), "start": e.start.isoformat(), "end": e.end and e.end.isoformat()}
        for e in view.episodes
    ]
    state = {
        "unreliable": view.unreliable,
        "drifting": view.drifting,
        "state": view.state.value,
        "since": view.since and view.since.isoformat(),
        "evidence": verdict.get("evidence"),
        "drift_evidence": verdict.get("drift_evidence"),
        "explanation": view.explanation,
        **view.unscored,
        "episodes": episodes,
    }
    return [
        {
            **view.key._asdict(),
            "window": name,
            "as_of": view.as_of and view.as_of.isoformat(),
            **vars(window.figures),
            **state,
            **(_curves(window.counts, view.inflation, confidence) if curves else {}),
        }
        for name, window in view.windows.items()
    ]


def _curves(counts: Counts, inflation: float, confidence: float) -> dict[str, Any]:
    table = kernel.reliability_table(counts)
    low, high = consistency_bars(counts, inflation, confidence)
    bins = len(table.pairs)
    reliability = [
        {
            "bin_low": at / bins,
            "bin_high": (at + 1) / bins,
            "pairs": int(table.pairs[at]),
            "events": int(table.events[at]),
            "mean_probability": defined(table.mean_probability[at]),
            "observed_frequency": defined(table.observed_frequency[at]),
            "consistency_low": defined(low[at]),
            "consistency_high": defined(high[at]),
        }
        for at in np.flatnonzero(table.pairs).tolist()
    ]
    points = zip(counts.probabilities.tolist(), kernel.pss_curve(counts), strict=True)
    curve = [{"threshold": threshold, "pss": defined(pss)} for threshold, pss in points]
    return {"reliability": reliability, "pss_curve": curve}
