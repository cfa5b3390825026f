"""What is wrong with a model's probabilities."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import rel_entr

from monitor.verification.advice.yes_no import YesNo
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.unreliable import shift
from monitor.verification.scores import kernel
from monitor.verification.scores.chance import even_cells, pooled
from monitor.verification.scores.counts import Counts, Floats, Ints

Fault = Literal[
    "too high", "too low", "overconfident", "underconfident", "class-balanced", "inverted"
]

_TUNED = TUNING.diagnosis


class Band(NamedTuple):
    """A range of the probabilities issued, and what followed them."""

    low: float
    high: float
    mean: float
    pairs: int
    events: int


class Finding(NamedTuple):
    fault: Fault | None = None
    bands: tuple[Band, ...] = ()  # the ranges that show the fault, lowest first


def find_fault(counts: Counts, inflation: float, tolerance: float, yes_no: YesNo) -> Finding:
    """Odds that are off by more than `tolerance`, beyond chance. `yes_no` is of the same pairs."""
    if not counts.total_pairs:
        return Finding()
    over, under = _wrong_bands(counts, inflation, tolerance)
    # Even a small error the other way shows that the slope is wrong, and not just the level.
    if bool(over) != bool(under):
        lesser_over, lesser_under = _wrong_bands(counts, inflation, 1)
        over, under = over or lesser_over, under or lesser_under
    bands = tuple(sorted(band for band in (over, under) if band))
    if bands and _is_inverted(counts, inflation):
        return Finding("inverted", bands)
    if not over:
        return Finding("too low" if under else None, bands)
    if under:
        return Finding("overconfident" if over.mean > under.mean else "underconfident", bands)
    rare = counts.total_events <= _TUNED.rare * counts.total_pairs
    balanced = rare and _TUNED.near_half[0] <= (yes_no.threshold or 0) <= _TUNED.near_half[1]
    return Finding("class-balanced" if balanced else "too high", bands)


def _is_inverted(counts: Counts, inflation: float) -> bool:
    """Whether flares surely got lower probabilities than quiet days, by Mann and Whitney's test."""
    pairs, events, auc = (
        int(counts.total_pairs),
        int(counts.total_events),
        float(kernel.auc(counts)),
    )
    squared_z = (0.5 - auc) ** 2 * 12 * events * (pairs - events) / (pairs + 1)
    return auc < _TUNED.inverted and squared_z / 2 >= _TUNED.evidence * inflation


def _wrong_bands(
    counts: Counts, inflation: float, tolerance: float
) -> tuple[Band | None, Band | None]:
    """The bands that are most surely too high and most surely too low, where there are any."""
    starts = even_cells(counts, _TUNED.cells)
    cells, edges = pooled(counts, starts), np.append(starts, len(counts.ticks))
    first, after = np.triu_indices(len(edges), 1)

    def sums(values: Floats | Ints) -> Floats:
        running = np.append(0, values.cumsum())
        return np.asarray(running[after] - running[first])

    p = cells.probabilities
    pairs, events = sums(cells.pairs), sums(cells.events)
    fewest = sums(cells.pairs * shift(np.minimum(p, _TUNED.surest), 1 / tolerance))
    most = sums(cells.pairs * shift(np.maximum(p, 1 - _TUNED.surest), tolerance))

    def surest(allowed: Floats) -> Band | None:
        evidence = rel_entr(events, allowed) + rel_entr(pairs - events, pairs - allowed)
        at = evidence.argmax()
        if evidence[at] < _TUNED.evidence * inflation:
            return None
        low, high = counts.probabilities[[edges[first[at]], edges[after[at]] - 1]]
        mean = sums(cells.pairs * p)[at] / pairs[at]
        return Band(low, high, mean, int(pairs[at]), int(events[at]))

    return surest(np.maximum(events, fewest)), surest(np.minimum(events, most))
