"""Kubo's condition as a verdict tests it: the best threshold should lie at the base rate."""

from typing import NamedTuple, Self

import numpy as np

from monitor.records.days import Days
from monitor.records.wording import exact_percent, points
from monitor.verification.alerts.drifting import THRESHOLD_CONFIDENCE, fitted_threshold
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import Counts


class Gap(NamedTuple):
    """The fitted best threshold less the base rate, with its interval."""

    value: float
    low: float
    high: float
    base_rate: float
    days: Days

    @classmethod
    def of_alert(cls, verdict: Verdict) -> Self | None:
        best = verdict.best_threshold, verdict.best_threshold_low, verdict.best_threshold_high
        rate, days = verdict.span_base_rate, Days(verdict.span_start or verdict.date, verdict.date)
        return cls._of(np.array(best, float).tolist(), rate or 0, days)

    @classmethod
    def of(cls, counts: Counts, days: Days, inflation: float) -> Self | None:
        pairs, events = int(counts.total_pairs), int(counts.total_events)
        if min(events, pairs - events) < TUNING.drifting.min_count:
            return None
        return cls._of(fitted_threshold(counts, inflation), events / pairs, days)

    @classmethod
    def _of(cls, best: list[float], rate: float, days: Days) -> Self | None:
        value, low, high = (each - rate for each in best)
        return None if np.isnan(best).any() else cls(value, low, high, rate, days)

    def finding(self, verdict: Verdict) -> str:
        """A sentence that gives the gap, and says what it means for this verdict."""
        if verdict.drifting:
            meaning = "so Kubo's condition fails"
        elif self.low > 0 or self.high < 0:
            meaning = "which is off zero, but too little evidence to call it drifting"
        else:
            meaning = "which fits Kubo's condition"
            meaning += ", as an unreliable model's may" if verdict.unreliable else ""
        return (
            f"From {self.days.first}, its gap (best threshold less base rate) was "
            f"{points(self.value)} points ({exact_percent(THRESHOLD_CONFIDENCE)} interval "
            f"{points(self.low)} to {points(self.high)}), {meaning}."
        )

    def __str__(self) -> str:
        """In percentage points, as in "+12 (+4 to +21)"."""
        return f"{points(self.value)} ({points(self.low)} to {points(self.high)})"
