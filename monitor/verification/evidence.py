"""A bank of CUSUMs, one for each way in which a model may go wrong."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from monitor.verification.counts import TICKS, Floats, Ints

NAT = 4096  # log-likelihoods are whole numbers of 1/4096, so that their sums are exact
WINDOW = 365  # scored days over which evidence may gather
SURE = 0.005


class Fault(NamedTuple):
    direction: int
    factor: float
    low: float = 0
    high: float = 1


FAULTS = (
    Fault(1, 2),
    Fault(1, 5),
    Fault(-1, 2),
    Fault(-1, 5),
    Fault(1, 3, low=0.5),
    Fault(-1, 3, high=0.05),
)


def shift(p: Floats, factor: float) -> Floats:
    """The probability whose odds are `factor` times those of `p`."""
    return p * factor / (1 - p + p * factor)


def tolerated(p: Floats, direction: int, tolerance: float) -> Floats:
    if direction > 0:
        return shift(np.minimum(p, 1 - SURE), 1 / tolerance)
    return shift(np.maximum(p, SURE), tolerance)


def running_scores(ticks: Ints, outcomes: Ints, edges: Ints, tolerance: float) -> Ints:
    values, column = np.unique(ticks, return_inverse=True)
    p = values / TICKS
    totals = np.zeros((len(FAULTS), len(edges)), dtype=np.int64)
    for total, fault in zip(totals, FAULTS, strict=True):
        fair = tolerated(p, fault.direction, tolerance)
        factor = fault.factor**-fault.direction
        quiet = -np.log1p(fair * (factor - 1))
        table = np.stack([quiet, quiet + np.log(factor)]) * ((p >= fault.low) & (p <= fault.high))
        total[1:] = np.rint(table * NAT).astype(np.int64)[outcomes, column].cumsum()[edges[1:] - 1]
    return totals


def rise(totals: Ints) -> Ints:
    return totals - minimum_filter1d(totals, WINDOW + 1, mode="nearest", origin=WINDOW // 2)


def fall(totals: Ints) -> Ints:
    return maximum_filter1d(totals, WINDOW + 1, mode="nearest", origin=WINDOW // 2) - totals
