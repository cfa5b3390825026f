"""Whether a series tells flare days from quiet days better than a climatology does.

A trailing climatology follows the solar cycle, so over a year it does better than a constant.
Forecasts and outcomes are therefore each measured from their own mean over the last solar
rotation, and a series has skill when the two departures go together.
"""

import numpy as np

from monitor.verification.alerts.daily import WINDOW, Daily
from monitor.verification.alerts.stretches import Stretches
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

_ROTATION, _QUARTER = 27, 90  # scored days
_SHOWN, _LAPSED = 2.0, 1.0  # z-scores
_TELLING = 10  # events, and non-events, with which a quarter can show that skill has gone
_TRIFLE = 0.15  # departures smaller than this, in log-odds, count for little
_UNIT = 1 << 36  # products are whole numbers of 1/_UNIT, so that their sums are exact


def skilled(stretches: Stretches, inflation: Floats) -> Bools:
    """For each judged day. The last year or the last quarter may show skill."""
    daily, day = stretches.daily, stretches.judged
    first = np.maximum(day + 1 - np.array([[WINDOW], [_QUARTER]]), daily.record_starts[day])
    running = _running_terms(daily)
    pairs, events, agreement, variance = running[:, None, day + 1] - running[:, first]
    year, quarter = agreement / np.sqrt(np.maximum(variance, 1) * inflation * _UNIT)
    best, telling = np.maximum(year, quarter), np.minimum(events, pairs - events)[1] >= _TELLING
    shown = (best >= _SHOWN) & ~(telling & (quarter < _LAPSED))
    return stretches.latch(shown, (best < _LAPSED) | (telling & (quarter <= 0)), "skilled")


def _running_terms(daily: Daily) -> Ints:
    """Pairs, events, the product of the departures, and its variance if there is no skill."""
    since = np.maximum(np.arange(len(daily.days)) - _ROTATION, daily.record_starts)
    totals = daily.running(np.array([np.ones_like(daily.ticks), daily.outcomes, daily.ticks]))
    pairs, events, ticks = daily.spread(totals[:, :-1] - totals.take(since, axis=1))
    known, rate = np.maximum(pairs, 1), (events + 1) / (pairs + 2)
    departure = (daily.ticks * pairs - ticks) / (known * TICKS)
    noise = rate * (1 - rate)
    variance = (departure**2 + (_TRIFLE * noise) ** 2) * noise
    terms = [departure * (daily.outcomes - events / known), variance]
    sums = daily.running(np.rint(np.array(terms) * _UNIT).astype(np.int64))
    return np.concatenate([totals[:2], sums])
