"""The probability from which to say "yes", and what that would have given."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from monitor.verification.alerts.drifting import fitted_threshold
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import TICKS, Counts
from monitor.verification.scores.figures import defined
from monitor.verification.scores.kernel import base_rate, peak

_TUNED = TUNING.diagnosis


class Withheld(Enum):
    """A reason to advise no threshold."""

    ALREADY_YES_NO = auto()
    FEW_FLARES = auto()
    FEW_QUIET = auto()
    NO_SKILL = auto()


class YesNo(NamedTuple):
    """The counts are those of the threshold or of a yes/no model's own calls, or else None."""

    threshold: float | None = None
    withheld: Withheld | None = None
    hits: int | None = None
    misses: int | None = None
    false_alarms: int | None = None


def choose_threshold(counts: Counts, inflation: float) -> YesNo:
    """The forecast after which flares come as often as the base rate (Kubo 2019).

    That is the base rate itself for a reliable model, so it stands until the pairs rule it out.
    """
    flares, pairs = int(counts.total_events), int(counts.total_pairs)
    if counts.ticks.tolist() == [0, TICKS]:
        return YesNo(None, Withheld.ALREADY_YES_NO, *_table(counts, TICKS))
    if flares < _TUNED.least_flares:
        return YesNo(withheld=Withheld.FEW_FLARES)
    if pairs - flares < _TUNED.least_flares:
        return YesNo(withheld=Withheld.FEW_QUIET)
    best = _best_threshold(counts, inflation)
    if best is None:
        return YesNo(withheld=Withheld.NO_SKILL)
    tick = _rounded(best)
    hits, misses, false_alarms = _table(counts, tick)
    # The hits must exceed those of as many guesses by a standard error.
    rate, yes = flares / pairs, hits + false_alarms
    if hits - yes * rate <= np.sqrt(rate * (1 - rate) * yes * (1 - yes / pairs)) or yes == pairs:
        return YesNo(withheld=Withheld.NO_SKILL)
    return YesNo(tick / TICKS, None, hits, misses, false_alarms)


def peak_threshold(above: float | None, up_to: float | None) -> float | None:
    """The number with the fewest decimals in the half-open interval where PSS is greatest.

    >>> peak_threshold(0.2, 0.25), peak_threshold(0.0312, 0.1173)
    (0.25, 0.1)
    """
    if above is None or up_to is None:
        return None
    low, high = round(above * TICKS), round(up_to * TICKS)
    candidates = (high // step * step for step in (100_000, 10_000, 1_000, 100, 10))
    return next((each for each in candidates if each > low), high) / TICKS


def _best_threshold(counts: Counts, inflation: float) -> float | None:
    """The line that `drifting` uses carries over to new days better than the peak of PSS does."""
    best, low, high = fitted_threshold(counts, inflation)
    if low <= (rate := float(base_rate(counts))) <= high:
        return rate
    if min(rate, 1 - rate) * counts.total_pairs < _TUNED.many_flares * inflation:
        return defined(best)
    found = peak(counts)  # with so many flares, the peak is more exact than the line
    return peak_threshold(defined(found.threshold_low), defined(found.threshold_high))


def _rounded(probability: float) -> int:
    """In ticks, with two significant digits. Above 99%, those are of the distance to 100%."""
    if probability > 0.99:
        return TICKS - _rounded(1 - probability)
    return max(round(float(f"{probability:.2g}") * TICKS), 1)


def _table(counts: Counts, least_yes: int) -> tuple[int, int, int]:
    yes = counts.ticks >= least_yes
    hits = int(counts.events[yes].sum())
    return hits, int(counts.total_events) - hits, int(counts.pairs[yes].sum()) - hits
