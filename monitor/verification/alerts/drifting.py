"""The alert `drifting`: where the best threshold has been since a fault began.

The best threshold is the forecast after which flares come as often as the base rate (Kubo 2019).
It is read off a straight line, in log-odds, from the forecasts to the frequency of flares, which
is steadier than the peak of the PSS curve.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri, rel_entr

from monitor.verification.alerts.days import WINDOW, Daily
from monitor.verification.alerts.logistic import regress
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.unreliable import AlertDays
from monitor.verification.scores import kernel
from monitor.verification.scores.counts import TICKS, Counts, Floats, Ints, rolling_counts, to_ticks

_TUNED = TUNING.drifting
THRESHOLD_CONFIDENCE = _TUNED.confidence
_Z = float(ndtri((1 + THRESHOLD_CONFIDENCE) / 2))

BIN_EDGES = np.r_[0, to_ticks(expit(np.linspace(*_TUNED.bins))), TICKS + 1]
_CUTS = to_ticks(list(_TUNED.cuts))
_RANGES: Ints = np.transpose(
    [(0, TICKS + 1), *((cut, TICKS + 1) for cut in _CUTS), *((0, cut) for cut in _CUTS)]
)


class Line(NamedTuple):
    """For each window, flares' log-odds against forecasts' log-odds, both less the base rate's."""

    rate: Floats  # the base rate's log-odds
    centre: Floats  # the forecast at which the line is known best
    height: Floats  # of the line at the centre
    slope: Floats
    height_variance: Floats
    slope_variance: Floats

    def z_above(self, threshold: Floats | float) -> Floats:
        """The z-score for the best threshold lying above this one, in the line's own units."""
        run = threshold - self.centre
        variance = self.height_variance + self.slope_variance * run**2
        return np.asarray(-(self.height + self.slope * run) / np.sqrt(variance))

    def best_threshold(self) -> Floats:
        """The estimate and the ends of Fieller's interval; NaN where the line may be flat."""
        steepness = self.slope**2 - _Z**2 * self.slope_variance
        steepness = np.where((steepness > 0) & (self.slope > 0), steepness, np.nan)
        half = _Z * np.sqrt(self.height_variance * steepness + self.slope_variance * self.height**2)
        middle = -self.height * self.slope
        runs = [middle * steepness / self.slope**2, middle - half, middle + half]
        return np.asarray(expit(self.rate + self.centre + np.array(runs) / steepness))


def fit_line(pairs: Ints, events: Ints, expected: Ints, inflation: Floats) -> Line:
    """A logistic regression for each row of bins. Every row needs a flare and a quiet pair."""
    total = pairs.sum(axis=1)
    rate = logit(events.sum(axis=1) / total)
    forecast = logit((expected + 0.5) / (pairs * TICKS + 1)) - rate[:, None]
    middle = (logit((expected.sum(axis=1) + 0.5) / (total * TICKS + 1)) - rate)[:, None] / 2
    forecast = np.minimum(np.maximum(forecast, middle - _TUNED.reach), middle + _TUNED.reach)

    line = regress(forecast, pairs, events, 0, inflation / _TUNED.slope_spread**2)
    height = line.intercept + line.slope * line.centre - rate
    variances = inflation * line.height_variance, inflation * line.slope_variance
    return Line(rate, line.centre, height, line.slope, *variances)


def fitted_threshold(counts: Counts, inflation: float) -> list[float]:
    """`Line.best_threshold` of one window."""
    bins = BIN_EDGES.searchsorted(counts.ticks, side="right") - 1
    pairs, events, expected = (
        np.bincount(bins, term, len(BIN_EDGES) - 1).astype(np.int64)[None]
        for term in (counts.pairs, counts.events, counts.pairs * counts.ticks)
    )
    line = fit_line(pairs, events, expected, np.array([inflation]))
    return [float(each) for each in line.best_threshold()[:, 0]]


class Band(NamedTuple):
    """Forecasts from `low` to `high`, which were both issued. Probabilities are in ticks."""

    low: Ints
    high: Ints
    pairs: Ints
    expected: Ints
    observed: Ints


class Drift(NamedTuple):
    """The best threshold against the base rate. A figure that the pairs cannot give is NaN."""

    base_rate: Floats
    gap: Floats
    threshold: Floats
    low: Floats
    high: Floats
    side: Floats  # 1 or -1 if the interval, gap and band all put it above or below the base rate
    z_score: Floats  # the z-score for lying beyond the tolerance on that side


def examine(
    daily: Daily, judged: Ints, alert_days: AlertDays, inflation: Floats, tolerance: float
) -> tuple[Band, Drift]:
    """An entry for each of the `judged` days, which is empty while there is no alert."""
    bands = np.zeros((len(Band._fields), len(inflation)), dtype=np.int64)
    drifts = np.full((len(Drift._fields), len(inflation)), np.nan)
    for days, counts in _spans(daily, judged, alert_days):
        below = _totals_below(counts)
        drift = _drift(counts, below, inflation[days], tolerance)
        band = _worst(counts, below, drift.side)
        borne_out = drift.side * (band.expected - band.observed * TICKS) > 0
        bands[:, days], drifts[:, days] = band, drift._replace(side=drift.side * borne_out)
    return Band(*bands), Drift(*drifts)


def _spans(daily: Daily, judged: Ints, alert_days: AlertDays) -> Iterator[tuple[Ints, Counts]]:
    """The days on which an alert is on, a block at a time, with the pairs that count on each."""
    on = np.flatnonzero(alert_days.unreliable)
    if not len(on):
        return
    day_of_pair = daily.spread(np.arange(len(daily.days)))
    days, firsts = judged[on], alert_days.first[on]
    moved_on = firsts[1:] > np.maximum(firsts[:-1], days[1:] + 1 - WINDOW)
    breaks = np.flatnonzero(moved_on | (days[1:] - days[:-1] > 1)) + 1
    for at, end in pairwise([0, *breaks, len(on)]):
        rows = slice(daily.edges[firsts[at]], daily.edges[days[end - 1] + 1])
        pairs, done = (day_of_pair[rows], daily.ticks[rows], daily.outcomes[rows]), at
        for counts in rolling_counts(*pairs, WINDOW, days[at:end]):
            yield on[done : done + len(counts.pairs)], counts
            done += len(counts.pairs)


def _totals_below(counts: Counts) -> Ints:
    """Pairs, events and expected events in ticks, for each window and below each value."""
    terms = (counts.pairs, counts.events, counts.pairs * counts.ticks)
    below = np.zeros((len(terms), len(counts.pairs), len(counts.ticks) + 1), dtype=np.int64)
    for total, term in zip(below, terms, strict=True):
        term.cumsum(axis=1, out=total[:, 1:])
    return below


def _drift(counts: Counts, below: Ints, inflation: Floats, tolerance: float) -> Drift:
    """The gap alone is too noisy to act on, so a line fitted to all the pairs must agree."""
    rate, gap = kernel.base_rate(counts), kernel.peak(counts).gap
    rarer = np.minimum(counts.total_events, counts.total_pairs - counts.total_events)
    placed = np.flatnonzero((rarer >= _TUNED.min_count) & ~np.isnan(gap))
    edges = below.take(counts.ticks.searchsorted(BIN_EDGES), axis=2).take(placed, axis=1)
    pairs, events, expected = edges[..., 1:] - edges[..., :-1]
    line = fit_line(pairs, events, expected, inflation[placed])

    figures = np.full((4, len(rate)), np.nan)
    sign = np.sign(gap[placed])
    figures[:3, placed] = line.best_threshold()
    figures[3, placed] = sign * line.z_above(sign * np.log(tolerance))
    threshold, low, high, z_score = figures
    side = 1.0 * ((gap > 0) & (low > rate)) - ((gap < 0) & (high < rate))
    return Drift(rate, gap, threshold, low, high, side, z_score)


def _worst(counts: Counts, below: Ints, side: Floats) -> Band:
    """The range in which forecasts and events differ most, in the direction of any drift."""
    starts, ends = counts.ticks.searchsorted(_RANGES)
    totals = below[..., ends] - below[..., starts]
    pairs, events, expected = totals
    contrary = side[:, None] * (expected - events * TICKS) < 0
    choice = (_surprise(pairs, events, expected) * ~contrary).argmax(axis=1)
    window = np.arange(len(choice))
    pairs, events, expected = totals[:, window, choice]
    skipped, through = below[0, window, starts[choice]][:, None], below[0, :, 1:]
    lowest = (through > skipped).argmax(axis=1)
    highest = (through >= skipped + pairs[:, None]).argmax(axis=1)
    return Band(counts.ticks[lowest], counts.ticks[highest], pairs, expected, events)


def _surprise(pairs: Ints, events: Ints, expected: Ints) -> Floats:
    """The binomial log-likelihood ratio of the events' own frequency to the expected one."""
    mean = np.minimum(
        np.maximum(expected / TICKS, _TUNED.least_chance), pairs - _TUNED.least_chance
    )
    ratio = rel_entr(events, mean) + rel_entr(pairs - events, pairs - mean)
    return np.where((pairs == 0) | (expected == events * TICKS), 0, ratio)
