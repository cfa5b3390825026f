"""Whether a figure has changed between two periods by more than chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from monitor.verification.scores.bootstrap import FEWEST_DAYS
from monitor.verification.scores.counts import Ints

_MOST_ALIKE = 0.95


class Estimate(NamedTuple):
    """A figure and its interval. With no interval, it is no evidence."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @property
    def sign(self) -> int | None:
        """1 if it is surely above zero, -1 if surely below, and 0 if it may be either."""
        return self.against(Estimate(0, 0, 0))

    def against(self, other: "Estimate") -> int | None:
        """1 or -1 if its interval lies wholly above or below the other's, and 0 if they overlap.

        That is stricter than a test of the difference, on purpose. A report makes many such
        comparisons, and a period's interval does not allow for kinds of activity that it never had.
        """
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return None
        return int(self.low > other.high) - int(self.high < other.low)


def rate_change(now: Ints, before: Ints, confidence: float) -> int | None:
    """1 or -1 if flare days became more or less common beyond chance, and otherwise 0.

    Each period has a 0 or 1 for each day in order. This is the usual test of two proportions, with
    its variance widened because a flare day tends to follow another. Each needs `FEWEST_DAYS`.
    A month of very long runs fools it about twice as often as `confidence` allows.
    """
    if min(len(now), len(before)) < FEWEST_DAYS:
        return None
    rate, shares = np.r_[now, before].mean(), 1 / len(now) + 1 / len(before)
    clustering = _clustering(now, before)
    variance = rate * (1 - rate) * shares * clustering
    independent_days = (len(now) + len(before)) / clustering
    difference = now.mean() - before.mean()
    beyond = abs(difference) > stdtrit(independent_days, (1 + confidence) / 2) * variance**0.5
    return int(np.sign(difference)) if beyond else 0


def _clustering(*periods: Ints) -> float:
    """How many times a Markov chain with these days' persistence widens the variance of a mean."""
    departures = [days - days.mean() for days in periods]
    spread = sum(each @ each for each in departures)
    alike = sum(each[1:] @ each[:-1] for each in departures) / spread if spread else 0
    # A short run understates its own persistence (Kendall's correction).
    alike += (1 + 3 * alike) * len(periods) / sum(map(len, periods))
    alike = np.clip(alike, 0, _MOST_ALIKE)
    return float((1 + alike) / (1 - alike))
