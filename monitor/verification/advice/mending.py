"""Notices that a faulty model has been put right, weeks before its alert can end.

A correction that is applied twice does as much harm as the fault. So each recent day is tried as
the day on which the model took up its correction, and two things speak for it: the forecasts moved
on that day about as far as the correction would move them, and the flares since have fitted the
forecasts better as issued than as corrected.
"""

import numpy as np

from monitor.verification.advice.correction import fit_counts, log_likelihood, log_odds
from monitor.verification.alerts.days import Daily
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import TICKS, Bools, Counts, Floats

UNKNOWN = -1  # the outcome of a forecast that is not scored yet

_TUNED = TUNING.mending


def seeming_mend(daily: Daily, inflation: float) -> int | None:
    """The day, in days since 1970, from which the forecasts seem to need no correction."""
    scored = daily.outcomes != UNKNOWN
    if not scored.any() or len(daily.days) <= _TUNED.least_days:
        return None
    p, outcomes = daily.ticks / TICKS, daily.outcomes
    line = fit_counts(Counts.of(daily.ticks[scored], outcomes[scored]), inflation)
    issued = log_odds(p)
    corrected = line.intercept + line.slope * issued
    lead = log_likelihood(issued, outcomes) - log_likelihood(corrected, outcomes)
    terms = np.array([lead, p - outcomes, p * (1 - p)]) * scored
    by_day = np.add.reduceat([*terms, issued, corrected], daily.edges[:-1], axis=1)

    first = max(len(daily.days) - _TUNED.tried_days, _TUNED.least_days)
    lead_since, excess, variance = by_day[:3, : first - 1 : -1].cumsum(axis=1)[:, ::-1]
    sound_since = excess**2 <= _TUNED.sound_within**2 * inflation * (variance + 0.25)
    levels = by_day[3:] / daily.pairs
    evidence = lead_since / inflation + _step_evidence(*levels)[first - 1 :]
    evidence *= sound_since & _stayed_moved(levels, first)
    return int(daily.days[first + evidence.argmax()]) if evidence.max() >= _TUNED.evidence else None


def _stayed_moved(levels: Floats, first: int) -> Bools:
    """For each day, whether the forecasts since have stayed where a correction would put them.

    Their mean level must be nearer to the previous month's corrected level than to its issued one.
    Without this, a lull would pass for the mending of a model that is too low.
    """
    totals, days = (
        np.pad(levels.cumsum(axis=1), ((0, 0), (1, 0))),
        np.arange(first, levels.shape[1]),
    )
    since = (totals[0, -1] - totals[0, days]) / (levels.shape[1] - days)
    issued, corrected = (totals[:, days] - totals[:, days - _TUNED.least_days]) / _TUNED.least_days
    return np.asarray(abs(since - corrected) < abs(since - issued))


def _step_evidence(issued: Floats, corrected: Floats) -> Floats:
    """For each day, the evidence that its level follows from the day before's corrected level."""
    plain, mended = issued[1:] - issued[:-1], issued[1:] - corrected[:-1]
    scale = (_TUNED.freedom - 2) * max(float(np.mean(plain**2)), _TUNED.least_spread**2)
    return np.asarray(np.log((scale + plain**2) / (scale + mended**2)) * (_TUNED.freedom + 1) / 2)
