"""When `unreliable` goes on and off."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monitor.verification.alerts.daily import WINDOW, day_number
from monitor.verification.alerts.evidence import (
    alarm_scores,
    cusums,
    fault_scores,
    firing_level,
    likeliest_end,
    recovery,
)
from monitor.verification.alerts.policy import Policy
from monitor.verification.alerts.stretches import Stretch, Stretches
from monitor.verification.scores.counts import DAYS_APART, Bools, Floats, Ints

# An alert ends when its evidence fades below this share of the firing level, as most false alarms
# do within weeks. A lower share applies once a fault has lasted for the whole window.
_FADED, _FADED_LATE = 0.55, 0.15
_RECOVERED = 6.0  # the log-likelihood ratio at which a fault counts as mended
_STRIDE = 1500  # days searched at a time for the next change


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
            mended = recovery(faults[:, known], day - first) / inflation[ahead] >= _RECOVERED
            faded = evidence < np.where(window_start < first, _FADED, _FADED_LATE)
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
