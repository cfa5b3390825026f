"""What a series' record proves: its recent bias, its bias over the whole record, and its skill."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from monitor.verification.alerts.days import WINDOW, Daily, Stretches, day_number
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.unreliable import AlertDays
from monitor.verification.alerts.verdict import Columns
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

_TUNED = TUNING.trust
GROSS_FAULT, BIAS_CONFIDENCE = _TUNED.gross_fault, _TUNED.confidence
_UNIT = 1 << 36  # products are whole numbers of 1/_UNIT, so that their sums are exact


class Totals(NamedTuple):
    """Sums over a run of pairs. All but `observed` are in ticks."""

    expected: Ints
    observed: Ints
    excess: Ints  # the probability given to pairs without a flare
    excess_squares: Ints
    shortfall_squares: Ints  # the shortfall is the probability withheld from pairs with a flare


class Bias(NamedTuple):
    """Each is NaN where the pairs set no bound, as when there was no flare."""

    factor: Floats
    low: Floats
    high: Floats


def rules_out_gross_fault(low: Floats | float, high: Floats | float) -> Bools:
    """Whether the bias's interval does. An end that is NaN rules out nothing."""
    return np.asarray((low > 1 / GROSS_FAULT) & (high < GROSS_FAULT))


def running_totals(daily: Daily) -> Ints:
    """A row for each field of Totals. Column i is the total over the scored days before i."""
    ticks, flared = daily.ticks, daily.outcomes
    excess, shortfall = ticks * (1 - flared), (TICKS - ticks) * flared
    return daily.running(
        np.array([ticks, flared, excess, excess**2 // TICKS, shortfall**2 // TICKS])
    )


def estimate(totals: Totals, inflation: Floats) -> Bias:
    """The factor by which the odds are too high, with an interval that allows for clustering.

    If the odds are b times too high, the probability given to quiet days is on average b times the
    probability withheld from flare days, whatever the forecasts are. The ratio of those two totals
    therefore estimates b, as in Mantel and Haenszel's odds ratio. The interval holds each b for
    which excess - b * shortfall is within chance of zero.
    """
    excess = totals.excess / TICKS
    shortfall = (totals.excess - totals.expected + totals.observed * TICKS) / TICKS
    excess_squares, shortfall_squares = np.array(totals[-2:]) / TICKS
    with np.errstate(divide="ignore", invalid="ignore"):
        # The variance of that difference is b times the sum of p(1 - p). Forecasts that are too
        # sure of themselves understate it, so the errors that were seen may raise it.
        promised = excess - excess_squares + shortfall - shortfall_squares
        seen = shortfall * np.fmin(excess_squares / excess, 1)
        seen += excess * np.fmin(shortfall_squares / shortfall, 1)
        margin = ndtri((1 + BIAS_CONFIDENCE) / 2) ** 2 * inflation * np.maximum(promised, seen) / 2
        product = excess * shortfall
        root = product + margin + np.sqrt(margin * (margin + 2 * product))
        figures = np.array([excess / shortfall, excess**2 / root, root / shortfall**2])
    return Bias(*np.where(np.isfinite(figures) & (figures > 0), figures, np.nan))


def _skill_shown(stretches: Stretches, inflation: Floats) -> Bools:
    """For each judged day, whether the last year or quarter shows more than a climatology would.

    A trailing climatology follows the solar cycle, so over a year it does better than a constant.
    Forecasts and outcomes are therefore each measured from their own mean over the last solar
    rotation, and a series has skill when the two departures go together.
    """
    daily, day = stretches.daily, stretches.judged
    first = np.maximum(day + 1 - np.array([[WINDOW], [_TUNED.quarter]]), daily.record_starts[day])
    running = _running_terms(daily)
    pairs, events, agreement, variance = running[:, None, day + 1] - running[:, first]
    year, quarter = agreement / np.sqrt(np.maximum(variance, 1) * inflation * _UNIT)
    best, telling = (
        np.maximum(year, quarter),
        np.minimum(events, pairs - events)[1] >= _TUNED.telling,
    )
    shown = (best >= _TUNED.shown) & ~(telling & (quarter < _TUNED.lapsed))
    return stretches.latch(shown, (best < _TUNED.lapsed) | (telling & (quarter <= 0)), "skilled")


def _running_terms(daily: Daily) -> Ints:
    """Pairs, events, the product of the departures, and its variance if there is no skill."""
    since = np.maximum(np.arange(len(daily.days)) - _TUNED.rotation, daily.record_starts)
    totals = daily.running(np.array([np.ones_like(daily.ticks), daily.outcomes, daily.ticks]))
    pairs, events, ticks = daily.spread(totals[:, :-1] - totals.take(since, axis=1))
    known, rate = np.maximum(pairs, 1), (events + 1) / (pairs + 2)
    departure = (daily.ticks * pairs - ticks) / (known * TICKS)
    noise = rate * (1 - rate)
    variance = (departure**2 + (_TUNED.trifle * noise) ** 2) * noise
    terms = [departure * (daily.outcomes - events / known), variance]
    sums = daily.running(np.rint(np.array(terms) * _UNIT).astype(np.int64))
    return np.concatenate([totals[:2], sums])


def trust_columns(stretches: Stretches, alert_days: AlertDays, inflation: Floats) -> Columns:
    """The columns of the timeline that bear on trust."""
    daily, first, after = stretches.daily, alert_days.unchanged_since, stretches.judged + 1
    running = running_totals(daily)
    lasting_start, lasting = _whole_record(stretches, running)
    recent = Totals(*(running[:, after] - running[:, first]))
    both = estimate(Totals(*np.array([recent, lasting]).swapaxes(0, 1)), inflation)
    bias, lasting_bias = map(Bias._make, zip(*both, strict=True))
    skilled = _skill_shown(stretches, inflation)
    clear = alert_days.enough_data & ~alert_days.unreliable
    return {
        "skilled": skilled,
        "proven": clear & skilled & rules_out_gross_fault(bias.low, bias.high),
        "bias": bias.factor,
        "bias_low": bias.low,
        "bias_high": bias.high,
        "bias_start": stretches.dates(first).astype("datetime64[D]"),
        "bias_pairs": daily.edges[after] - daily.edges[first],
        "bias_expected": recent.expected / TICKS,
        "bias_observed": recent.observed,
        "lasting_bias": lasting_bias.factor,
        "lasting_bias_low": lasting_bias.low,
        "lasting_bias_high": lasting_bias.high,
        "lasting_start": lasting_start.astype("datetime64[D]"),
        "lasting_expected": lasting.expected / TICKS,
        "lasting_observed": lasting.observed,
        "carried_excess": lasting.excess,
        "carried_excess_squares": lasting.excess_squares,
        "carried_shortfall_squares": lasting.shortfall_squares,
    }


def _whole_record(stretches: Stretches, running: Ints) -> tuple[Ints, Totals]:
    """For each judged day, the date of the last fresh start and the totals since then."""
    judged, number = stretches.judged, stretches.number
    starts, begin = stretches.daily.record_starts[judged], judged[stretches.heads][number]
    # The record may be older than the look-back, so it goes on from the day before.
    before = [one.previous for one in stretches.each]
    goes_on = (starts < begin) & np.array([each is not None for each in before])[number]
    since = np.array([day_number(each.lasting_start) if each else 0 for each in before])
    carried = [
        np.rint(stretches.carried("lasting_expected") * TICKS).astype(np.int64),
        stretches.carried("lasting_observed"),
        stretches.carried("carried_excess"),
        stretches.carried("carried_excess_squares"),
        stretches.carried("carried_shortfall_squares"),
    ]
    totals = running[:, judged + 1] - running[:, np.where(goes_on, begin, starts)]
    dates = np.where(goes_on, since[number], stretches.dates(starts))
    return dates, Totals(*(totals + np.array(carried)[:, number] * goes_on))
