"""How a series is doing: the rule that decides it, and the words for it."""

import math
from collections.abc import Callable
from datetime import timedelta
from enum import StrEnum

import numpy as np
import polars as pl

from monitor.verification.alerts.trust import rules_out_gross_fault
from monitor.verification.alerts.verdict import Verdict

STUCK_DAYS = 21  # half as long again as SWPC's longest run on one value above 5%
ENDED_AFTER = timedelta(days=90)
_PLENTY = 30  # of flares, and of quiet forecasts


class Answer(StrEnum):
    """What people are told of a forecast, worst first. A series that has ended gets no answer."""

    DO_NOT_USE = "do not use as issued"
    CHECK = "check"
    NOT_PROVEN = "not proven"
    TRUSTED = "trusted"
    ENDED = "ended"

    @property
    def short(self) -> str:
        """For a narrow cell."""
        return self.removesuffix(" as issued")

    @property
    def slug(self) -> str:
        """For a class in CSS, or a label of a metric."""
        return self.short.replace(" ", "-")

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Answer.DO_NOT_USE: "Flares came more or less often than its probabilities said.",
    Answer.CHECK: "It has shifted, is stuck on one value, or is late.",
    Answer.NOT_PROVEN: "No fault is found, but its record has not earned trust.",
    Answer.TRUSTED: "It has shown skill, and a gross fault is ruled out.",
    Answer.ENDED: f"It is retired, or nothing has been scored for {ENDED_AFTER.days} days.",
}


class Standing(StrEnum):
    """What programs are told, in JSON and metrics. Worst first, except that ENDED comes last."""

    DRIFTING = "drifting"
    UNRELIABLE = "unreliable"
    SHIFTED = "shifted"
    STUCK = "stuck"
    OUT_OF_DATE = "out of date"
    TOO_LITTLE_DATA = "too little data"
    UNTESTED = "untested"
    NO_SKILL = "no skill shown"
    OK = "ok"
    ENDED = "ended"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def answer(self) -> Answer:
        return _WORDS[self][0]

    @property
    def reason(self) -> str:
        """The usual reason for the answer. `Status.reason` may be more exact."""
        return _WORDS[self][1]


_RANKS = {standing: rank for rank, standing in enumerate(Standing)}
_WORDS = {
    Standing.DRIFTING: (Answer.DO_NOT_USE, "drifting"),
    Standing.UNRELIABLE: (Answer.DO_NOT_USE, "unreliable"),
    Standing.SHIFTED: (Answer.CHECK, "shifted"),
    Standing.STUCK: (Answer.CHECK, "stuck"),
    Standing.OUT_OF_DATE: (Answer.CHECK, "late"),
    Standing.TOO_LITTLE_DATA: (Answer.NOT_PROVEN, "too few days"),
    Standing.UNTESTED: (Answer.NOT_PROVEN, "too few flares"),
    Standing.NO_SKILL: (Answer.NOT_PROVEN, "no skill shown"),
    Standing.OK: (Answer.TRUSTED, ""),
    Standing.ENDED: (Answer.ENDED, ""),
}


def standing_of(verdict: Verdict | None, shifted: bool = False, lapsed: bool = False) -> Standing:
    """The rule. A verdict that has `lapsed` with age ends trust, but its alert stays."""
    state = state_of(verdict)
    if state.answer == Answer.DO_NOT_USE:
        return state
    if shifted:
        return Standing.SHIFTED
    if lapsed and state == Standing.OK:
        return Standing.OUT_OF_DATE
    if is_stuck(verdict):
        return Standing.STUCK
    if not verdict or not verdict.enough_data or verdict.proven:
        return state
    tested = rules_out_gross_fault(verdict.bias_low or 0, verdict.bias_high or math.inf)
    return Standing.NO_SKILL if tested and not verdict.skilled else Standing.UNTESTED


def state_of(verdict: Verdict | None) -> Standing:
    """What the two alerts alone say: drifting, unreliable, too little data or OK."""
    if verdict and verdict.unreliable:
        return Standing.DRIFTING if verdict.drifting else Standing.UNRELIABLE
    return Standing.OK if verdict and verdict.enough_data else Standing.TOO_LITTLE_DATA


def day_by_day(
    rule: Callable[..., Standing], timeline: pl.DataFrame, *more: pl.Series
) -> pl.Series:
    """`standing_of` or `state_of` on each day. It is asked only when what it reads has changed."""
    tested = rules_out_gross_fault(*timeline["bias_low", "bias_high"].to_numpy().T)
    stuck = timeline["stuck_days"] >= STUCK_DAYS
    flags = timeline["unreliable", "drifting", "enough_data", "proven", "skilled"]
    read = np.column_stack([flags.to_numpy(), tested, stuck, *more])
    changed = np.ones(len(read), dtype=bool)
    changed[1:] = (read[1:] != read[:-1]).any(axis=1)
    verdicts = (Verdict(*row) for row in timeline.filter(changed).rows())
    words = map(rule, verdicts, *(each.filter(changed) for each in more))
    return pl.Series([word.value for word in words], dtype=pl.String).gather(changed.cumsum() - 1)


def is_stuck(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.stuck_days >= STUCK_DAYS


def why_untested(verdict: Verdict) -> str:
    """Why a gross fault is not ruled out. Too few flares is the usual cause, but not the only."""
    flares, quiet = verdict.bias_observed, verdict.bias_pairs - verdict.bias_observed
    if min(flares, quiet) >= _PLENTY:
        way = lean(verdict.bias_low, verdict.bias_high)
        return f"leans {way}" if way else Standing.TOO_LITTLE_DATA.reason
    return Standing.UNTESTED.reason if flares <= quiet else "too few quiet days"


def lean(low: float | None, high: float | None) -> str | None:
    """Whether a bias is surely above 1, surely below it, or neither."""
    return "high" if low and low > 1 else "low" if high and high < 1 else None
