"""Simulated pairs for the tests of the mathematics."""

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import ndtr

from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import Policy
from monitor.verification.scores.counts import Counts, to_ticks


def count(p, outcomes):
    return Counts.of(to_ticks(p), np.asarray(outcomes, dtype=np.int64))


def varied(seed):
    """Pairs of some size, shape, precision and bias, with flare days and quiet days."""
    rng = np.random.default_rng(seed)
    size = int(rng.choice([8, 60, 700, 3000]))
    p = rng.beta(*rng.uniform(0.2, 3, 2), size).round(1 + seed % 4)
    outcomes = (rng.random(size) < p ** rng.uniform(0.4, 2.5)).astype(np.int64)
    outcomes[:2] = 0, 1
    return p, outcomes


def persistent(rng, size, memory):
    """Standard normal values, each correlated with the one before by `memory`."""
    return lfilter([(1 - memory**2) ** 0.5], [1, -memory], rng.standard_normal(size + 200))[200:]


def solar(rng, size):
    """Whole percents that wander from week to week, as a real model's do."""
    return ndtr(0.7 * persistent(rng, size, 0.95) - 1).round(2).clip(0.01, 0.99)


def flares(rng, truth, clustering=0.0):
    return (ndtr(persistent(rng, len(truth), clustering)) < truth).astype(np.int64)


def dates(size):
    return pl.Series("date", np.datetime64("2020-01-01") + np.arange(size))


def measured_inflation(p, outcomes):
    pairs = pl.DataFrame({"date": dates(len(p)), "tick": to_ticks(p), "outcome": outcomes})
    return judge(pairs, Policy(), pairs["date"][-1])["inflation"].item()


def series(p, outcomes, **columns):
    """Pairs on consecutive days, with the columns that comparisons read."""
    key = {"model": "a", "event": "M1+", "lead": 1, "region": 0, "opens": 0} | columns
    pairs = pl.DataFrame({"date": dates(len(p)), "probability": p, "outcome": outcomes})
    return pairs.with_columns(**{name: pl.lit(value) for name, value in key.items()})
