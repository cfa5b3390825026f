"""The one word for how a series is doing."""

import math
from enum import StrEnum

from monitor.verification.alerts.trust import rules_out_gross_fault
from monitor.verification.alerts.verdict import Verdict

STUCK_DAYS = 21  # half as long again as SWPC's longest run on one value above 5%


class Standing(StrEnum):
    """Worst first, except that ENDED comes last. Only OK is trusted."""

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


_RANKS = {standing: rank for rank, standing in enumerate(Standing)}


def state_of(verdict: Verdict | None) -> Standing:
    """What the two alerts alone say: drifting, unreliable, too little data or OK."""
    if verdict and verdict.unreliable:
        return Standing.DRIFTING if verdict.drifting else Standing.UNRELIABLE
    return Standing.OK if verdict and verdict.enough_data else Standing.TOO_LITTLE_DATA


def standing_of(verdict: Verdict | None) -> Standing:
    """What a verdict says, before its age and the other models are taken into account."""
    if not verdict or verdict.unreliable:
        return state_of(verdict)
    if verdict.stuck_days >= STUCK_DAYS:
        return Standing.STUCK
    if not verdict.enough_data or verdict.proven:
        return state_of(verdict)
    tested = rules_out_gross_fault(verdict.bias_low or 0, verdict.bias_high or math.inf)
    return Standing.NO_SKILL if tested and not verdict.skilled else Standing.UNTESTED
