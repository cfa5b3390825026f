"""The alert `unreliable`: the evidence that a model has gone wrong, and when it is on.

A table of scores holds running log-likelihood ratios, with a row for each way in which the model
may have gone wrong. Column i is the total over the scored days before i.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monitor.verification.alerts.days import WINDOW, Daily, Stretch, Stretches, day_number
from monitor.verification.alerts.tuning import TUNING, Policy
from monitor.verification.scores.counts import DAYS_APART, TICKS, Bools, Floats, Ints

_TUNED = TUNING.unreliable
NAT = 1 << 20  # log-likelihoods are whole numbers of 1/NAT, so that their sums are exact
_STRIDE = 1500  # days searched at a time for the next change


def shift(p: Floats, factor: Floats | float) -> Floats:
    """The probability whose odds are `factor` times those of `p`.

    >>> shift(np.array([0.0, 0.5, 1.0]), 3).tolist()
    [0.0, 0.75, 1.0]
    """
    return p * factor / (1 - p + p * factor)


def tolerated(p: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """The least and the greatest true probability for which the forecast `p` is good enough.

    >>> [bound.tolist() for bound in tolerated(np.array([0.01, 0.5]), 1)]
    [[0.0, 0.5], [0.01, 0.5]]
    """
    least = np.where(p <= _TUNED.end_of_scale, 0, shift(p, 1 / tolerance))
    return least, np.where(p >= 1 - _TUNED.end_of_scale, 1, shift(p, tolerance))


def firing_level(policy: Policy) -> float:
    """The evidence that raises an alert.

    A tight tolerance leaves a reliable model less room, so it takes more evidence to keep false
    alarms as rare: they fall as exp(-level * steepness).
    """

    def steepness(tolerance: float) -> float:
        return 1 + 2 * math.log(tolerance, _TUNED.step)

    tightness = steepness(_TUNED.tuned_tolerance) / steepness(policy.tolerance)
    level: float = getattr(_TUNED.levels, policy.sensitivity)
    return level * max(tightness, 1)


def alarm_scores(daily: Daily, tolerance: float) -> Ints:
    """Odds too high, odds too low and lost skill, each against the worst that is tolerated."""
    least, most = tolerated(daily.ticks / TICKS, tolerance)
    odds = _odds_scores(np.array([least, most]), daily.outcomes, [1 / _TUNED.step, _TUNED.step])
    return _running(daily, odds, _lost_skill_scores(daily, least, most, [_TUNED.lost]))


def fault_scores(daily: Daily, tolerance: float) -> Ints:
    """Faults of several sizes, each against the forecasts as issued."""
    p = daily.ticks / TICKS
    sizes = [size * tolerance / _TUNED.tuned_tolerance for size in _TUNED.fault_sizes]
    odds = _odds_scores(p, daily.outcomes, sizes + [1 / size for size in sizes])
    lost = _lost_skill_scores(daily, *tolerated(p, 1), [_TUNED.lost, _TUNED.mostly_lost])
    return _running(daily, odds, lost)


def _odds_scores(p: Floats, outcomes: Ints, factors: list[float]) -> Floats:
    """The true odds are each of `factors` times those of `p`."""
    factor = np.array(factors)[:, None]
    return np.asarray(outcomes * np.log(factor) - np.log(1 + p * (factor - 1)))


def _lost_skill_scores(daily: Daily, least: Floats, most: Floats, shares: list[float]) -> Floats:
    """The truth lies each of `shares` of the way from the forecast to the past base rate."""
    rate = daily.past_rate
    least, most = np.minimum(least, 1 - _TUNED.end_of_scale), np.maximum(most, _TUNED.end_of_scale)
    sound = np.minimum(np.maximum(rate, least), most)
    gain = (rate - sound) / (sound - 1 + daily.outcomes)  # in the chance of what happened
    return np.asarray(
        np.minimum(np.log(1 + np.array(shares)[:, None] * gain), _TUNED.most_from_one)
    )


def _running(daily: Daily, *scores: Floats) -> Ints:
    return daily.running(np.rint(np.concatenate(scores) * NAT).astype(np.int64))


def cusums(scores: Ints) -> Floats:
    """For each fault and day, the score of the best run of up to WINDOW days that ends there."""
    return np.asarray((scores - _least(scores, WINDOW))[:, 1:] / NAT)


def _least(scores: Ints, reach: int) -> Ints:
    """The least of each column and the `reach` columns before it."""
    if scores.shape[1] <= reach + 1:
        return np.minimum.accumulate(scores, axis=1)  # the same, and quicker for one new day
    # It takes longer to load than a short record takes to judge.
    from scipy.ndimage import minimum_filter1d

    return np.asarray(minimum_filter1d(scores, reach + 1, mode="nearest", origin=reach // 2))


def recovery(scores: Ints, skip: int) -> Floats:
    """How much better "a fault that has ended" fits than "a fault that goes on".

    Both faults run from the first column, or from WINDOW days back if that is later. There is an
    entry for each day but the first `skip`.
    """
    column = np.arange(skip + 1, scores.shape[1])
    most = -_least(
        -scores[:, : max(scores.shape[1] - _TUNED.probation, 1)], WINDOW - _TUNED.probation
    )
    outset = scores[:, np.maximum(column - WINDOW, 0)]
    ended = most[:, np.maximum(column - _TUNED.probation, 0)] - outset
    return np.asarray((ended.max(axis=0) - (scores[:, skip + 1 :] - outset).max(axis=0)) / NAT)


def likeliest_end(scores: Ints) -> int:
    """For how many days the best-fitting fault lasted, if it ran from the first column."""
    return int((scores - scores[:, :1]).max(axis=0).argmax())


class AlertDays(NamedTuple):
    """One entry for each judged day."""

    enough_data: Bools
    unreliable: Bools
    evidence: Floats
    first: Ints  # the earliest scored day that still counts towards an alert
    unchanged_since: Ints  # the earliest that counts towards the bias


def follow(stretches: Stretches, policy: Policy, inflation: Floats) -> AlertDays:
    """The alert on each judged day.

    When an alert fires, `first` moves to the likeliest start of the fault. When it ends, `first`
    moves to that day, so that a mended model is not accused again on the old evidence.
    `unchanged_since` moves to the likeliest start too, and to the likeliest end of a fault that is
    shown to be over. An alert that merely fades leaves it, as nothing says that the model changed.
    """
    daily, judged, size = stretches.daily, stretches.judged, len(stretches.judged)
    alert_days = AlertDays(
        daily.enough_data(judged),
        np.zeros(size, dtype=np.bool_),
        np.zeros(size),
        *np.zeros((2, size), dtype=np.int64),
    )
    alarms, origins = alarm_scores(daily, policy.tolerance), daily.origins[judged]
    for number, (at, end) in enumerate(pairwise([*stretches.heads.tolist(), size])):
        own = slice(int(origins[at]), int(judged[end - 1]) + 1)
        _follow_one(
            stretches.each[number],
            policy,
            daily.days[own] - number * DAYS_APART,
            daily.record_starts[own] - own.start,
            alarms[:, own.start : own.stop + 1],
            inflation[at:end],
            AlertDays._make(column[at:end] for column in alert_days),
        )
    return alert_days._replace(
        first=alert_days.first + origins, unchanged_since=alert_days.unchanged_since + origins
    )


def _follow_one(
    stretch: Stretch,
    policy: Policy,
    dates: Ints,
    record_starts: Ints,
    alarms: Ints,
    inflation: Floats,
    found: AlertDays,
) -> None:
    """Fill `found`, which like `inflation` is of the stretch's last days, the judged ones."""
    begin = day = len(dates) - len(inflation)
    level, faults = firing_level(policy), None
    on, first, changed = False, 0, 0
    if previous := stretch.previous:
        on = previous.unreliable
        since = [previous.memory, day_number(previous.bias_start)]
        first, changed = dates.searchsorted(since).tolist()
    while day < len(dates):
        if record_starts[day] == day:
            on, first, changed = False, day, day
        first = max(first, day + 1 - WINDOW)
        stop = min(int(record_starts.searchsorted(day, side="right")), day + _STRIDE)
        ahead, known = slice(day - begin, stop - begin), slice(first, stop + 1)
        window_start = np.arange(day + 1 - WINDOW, stop + 1 - WINDOW)
        runs = cusums(alarms[:, known])[:, day - first :]
        evidence = runs.max(axis=0) / inflation[ahead] / level
        if on:
            faults = fault_scores(stretch.daily, policy.tolerance) if faults is None else faults
            mended = recovery(faults[:, known], day - first) / inflation[ahead] >= _TUNED.recovered
            faded = evidence < np.where(window_start < first, _TUNED.faded, _TUNED.faded_late)
            changes = mended | faded | ~found.enough_data[ahead]
        else:
            changes = (evidence >= 1) & found.enough_data[ahead]
        found.unreliable[ahead], found.evidence[ahead] = on, evidence
        found.first[ahead] = np.maximum(first, window_start)
        found.unchanged_since[ahead] = np.maximum(changed, window_start)

        if not changes.any():
            day = stop
            continue
        wait = int(changes.argmax())
        day += wait
        counted = slice(found.first[day - begin], day + 1)
        on = not on
        if on:
            leader = alarms[runs[:, wait].argmax()]
            first = changed = day - int(leader[counted][::-1].argmin())
            found.unreliable[day - begin] = True
            found.first[day - begin] = found.unchanged_since[day - begin] = first
            day += 1
        else:
            if faults is not None and mended[wait]:
                changed = int(counted.start) + likeliest_end(faults[:, counted])
            first = day
