"""When a model last changed. Advice uses only the days since then."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from monitor.records.days import Days
from monitor.verification.advice.mending import seeming_mend
from monitor.verification.alerts.days import YEAR, Daily, day_number
from monitor.verification.alerts.peers import LONGEST_WARNING
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import Counts

_TUNED = TUNING.changes
_SETTLED_DAYS = LONGEST_WARNING - _TUNED.unseen_days


class Cause(StrEnum):
    """Each is worded to come before "on" and a date."""

    MENDED = "it was mended"
    SEEMS_MENDED = "it may have been mended"
    FAULT_BEGAN = "the fault seems to have begun"
    ALERT_ENDED = "its last alert ended"
    SHIFTED = "it shifted"
    SHIFT_ENDED = "its last shift ended"


class Change(NamedTuple):
    day: date
    cause: Cause


def last_change(
    mended: date | None, verdict: Verdict | None, turns: Sequence[Verdict], shifts: Sequence[Days]
) -> Change | None:
    """`verdict` is the series' newest, however old. `turns` and `shifts` are oldest first."""
    recorded = [Change(mended, Cause.MENDED)] if mended else []
    if not verdict:
        return max(recorded, default=None)
    # The start of the record is no change.
    start = verdict.lasting_start
    changes = recorded + [change for change in _of_alerts(turns) if change.day > start]
    for shift in shifts:
        change = _of_shift(shift, verdict.date, max([start, *(each.day for each in changes)]))
        changes += [change] if change and change.day > start else []
    return max(changes, default=None)


def _of_alerts(turns: Sequence[Verdict]) -> Iterator[Change]:
    alerted = False
    for turn in turns:
        if turn.span_start and not alerted:
            yield Change(turn.span_start, Cause.FAULT_BEGAN)
        elif alerted and not turn.unreliable:
            yield Change(turn.date, Cause.ALERT_ENDED)
        alerted = turn.unreliable


def _of_shift(shift: Days, as_of: date, unchanged_since: date) -> Change | None:
    """The change that a shift makes. A brief one, after which the model came back, makes none."""
    after = shift.last + timedelta(1)
    length = (after - shift.first).days
    if as_of < after or length >= _SETTLED_DAYS:  # it is still in its new place
        return Change(shift.first, Cause.SHIFTED)
    passing = length < min(
        _TUNED.passing_days, _TUNED.passing_share * (after - unchanged_since).days
    )
    return None if passing else Change(after, Cause.SHIFT_ENDED)


def advised_days(verdict: Verdict, change: Change | None) -> Days:
    """The alert's own days, or else the past year, less any that came before the change."""
    first = verdict.span_start or max(verdict.date - timedelta(YEAR - 1), verdict.lasting_start)
    return Days(max(first, change.day) if change else first, verdict.date)


def unrecorded_mend(pairs: Daily, inflation: float) -> Change | None:
    day = seeming_mend(pairs, inflation)
    return None if day is None else Change(np.datetime64(day, "D").item(), Cause.SEEMS_MENDED)


class AdvisedPairs(NamedTuple):
    days: Days  # if nothing is scored since the change, the first day is after the last
    counts: Counts
    change: Change | None

    @classmethod
    def of(cls, verdict: Verdict, change: Change | None, pairs: Daily) -> Self:
        """From the pairs of `advised_days`. Under an alert, it looks for an unrecorded mend."""
        if verdict.unreliable:
            change = unrecorded_mend(pairs, verdict.inflation) or change
        days = advised_days(verdict, change)
        kept = pairs.dates >= day_number(days.first)
        return cls(days, Counts.of(pairs.ticks[kept], pairs.outcomes[kept]), change)
