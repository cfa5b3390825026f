"""A correction for one series' probabilities, and a trial of it that uses no hindsight."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
from scipy.special import expit

from monitor.verification.advice.correction import (
    Correction,
    fit_in_turn,
    log_likelihood,
    log_odds,
)
from monitor.verification.alerts.days import Daily
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.bootstrap import ratio_interval
from monitor.verification.scores.counts import TICKS, Floats, Ints
from monitor.verification.scores.kernel import ratio

_TUNED = TUNING.recalibration
LOOK_BACK = _TUNED.trial_days + _TUNED.half_lives * _TUNED.half_life


class Objection(Enum):
    """A reason not to use a correction."""

    TOO_FEW_DAYS = auto()
    NEVER_WRONG = auto()
    SMALL_GAIN = auto()
    CHANCE = auto()
    RECENT_HARM = auto()


@dataclass(frozen=True)
class Trial:
    """Forecasts as issued, and as corrected from the days that were known at their issue."""

    tried: Daily
    corrected: Floats
    inflation: float

    @cached_property
    def errors(self) -> Floats:
        """Each day's squared error: a row as issued, and a row as corrected."""
        _, day = np.unique(self.tried.dates, return_inverse=True)
        forecasts = self.tried.ticks / TICKS, self.corrected
        return np.array([np.bincount(day, (p - self.tried.outcomes) ** 2) for p in forecasts])

    @property
    def gain(self) -> float:
        """The share of the Brier score that was saved."""
        before, after = self.errors.sum(axis=1)
        return float(ratio(before - after, before))

    @cached_property
    def gain_interval(self) -> tuple[float, float]:
        before, after = self.errors
        return ratio_interval(before - after, before, _TUNED.confidence)

    @cached_property
    def objection(self) -> Objection | None:
        (before, after), tried = self.errors, self.tried
        if not len(before):
            return Objection.TOO_FEW_DAYS
        if not before.any():
            return Objection.NEVER_WRONG
        if self.gain < _TUNED.least_gain:
            return Objection.SMALL_GAIN
        # A bootstrap can be fooled by a lull with no flares, so the likelihood must improve too.
        odds = log_odds(np.array([tried.ticks / TICKS, self.corrected]))
        as_issued, as_corrected = log_likelihood(odds, tried.outcomes)
        lead = as_corrected - as_issued
        needed = max(_TUNED.evidence, _TUNED.evidence_per_inflation * self.inflation)
        if lead.sum() < needed or self.gain_interval[0] <= 0:
            return Objection.CHANCE
        saved_lately = (before - after)[tried.days > tried.days[-1] - _TUNED.recent_days].sum()
        if saved_lately < 0 or self._ends_in_harm(lead, *odds):
            return Objection.RECENT_HARM
        return None

    def _ends_in_harm(self, lead: Floats, issued: Floats, corrected: Floats) -> bool:
        """Whether it lost so much over some last run of days that the fault may be over.

        Odds that are far too high also win in a spell when every day flares. But then the forecasts
        have moved away from their correction, where a mend would have moved them towards it.
        """
        starts = self.tried.edges[:-1]
        since = lead[::-1].cumsum()[::-1][starts]
        lost, first = -since.min(), starts[since.argmin()]
        if lost <= _TUNED.harm * self.inflation:
            return False
        moved = issued[first:].mean() - issued[:first].mean()
        away = moved * (corrected - issued)[:first].mean() < 0
        return not (away and lost < _TUNED.lucky_share * lead[:first].sum())


def recalibrate(daily: Daily, delay: int, inflation: float) -> tuple[Correction, Trial]:
    """A correction for use from now on, and a trial of such corrections, empty if days are few.

    An outcome is known to the forecasts for `delay` days later.
    """
    if not len(daily.dates):
        return Correction(0.0, 1.0), Trial(daily, np.empty(0), inflation)
    days, p, refits = daily.dates, daily.ticks / TICKS, _refit_days(daily.days, delay)
    known = np.append(days.searchsorted(refits - delay, side="right"), len(days))
    lines = fit_in_turn(days, p, daily.outcomes, known)
    first = days.searchsorted(refits[0]) if len(refits) else len(days)
    intercept, slope = lines[:, refits.searchsorted(days[first:], side="right") - 1]
    tried = Daily(days[first:], daily.ticks[first:], daily.outcomes[first:])
    corrected = expit(intercept + slope * log_odds(p[first:]))
    return Correction(*lines[:, -1].tolist()), Trial(tried, corrected, inflation)


def _refit_days(scored: Ints, delay: int) -> Ints:
    if len(scored) > _TUNED.least_days:
        opening = max(scored[_TUNED.least_days - 1] + delay, scored[-1] - _TUNED.trial_days + 1)
        if (scored >= opening).sum() >= _TUNED.least_days:
            return np.arange(opening, scored[-1] + 1, _TUNED.refit_days)
    return scored[:0]
