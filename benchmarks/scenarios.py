"""Simulated forecasters whose true probabilities are known.

A sky gives the true probabilities of a number of days. Each forecaster returns the pairs of one
series, as `judge` takes them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit, logit, ndtr

from monitor.verification.alerts.unreliable import shift
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints, to_ticks
from monitor.verification.scores.simulation import KUBO_CASES

CYCLE = 4018  # days in a solar cycle
BEFORE, DURING, AFTER = 400, 730, 400  # days of a faulty forecaster: sound, at fault, mended
FAULT = slice(BEFORE, BEFORE + DURING)
_FIRST_DAY = 10_000  # since 1970


def noise(rng: Generator, shape: int | tuple[int, int], memory: float) -> Floats:
    """Standard normal values, each with correlation `memory` to the one before."""
    shocks = rng.standard_normal(shape)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(lfilter([1], [1, -memory], shocks, axis=0))


def flares(rng: Generator, truth: Floats, clustering: float) -> Bools:
    """Each day flares with its true probability, but good and bad luck come in runs."""
    return np.asarray(ndtr(noise(rng, len(truth), clustering)) < truth)


def m_class(rng: Generator, days: int, phase: float | None = None) -> Floats:
    """Whole percents that follow the solar cycle and the passage of active regions."""
    angle = 2 * np.pi * ((rng.random() if phase is None else phase) + np.arange(days) / CYCLE)
    log_odds = -2.7 + 2.0 * np.cos(angle) + 1.2 * noise(rng, days, 0.88)
    return expit(log_odds).clip(0.01, 0.9).round(2)


def as_pairs(p: Floats, outcomes: Bools | Ints, kept: Bools | None = None) -> pl.DataFrame:
    """One row a day, or a row for each region where the arrays have a column for each."""
    regions = p.size // len(p)
    pairs = pl.DataFrame(
        {
            "date": pl.Series(_FIRST_DAY + np.arange(p.size) // regions).cast(pl.Date),
            "tick": to_ticks(p.ravel()),
            "outcome": outcomes.ravel().astype(np.int64),
            "region": np.arange(p.size) % regions + (regions > 1),
        }
    )
    return pairs if kept is None else pairs.filter(kept.ravel())


def with_odds(pairs: pl.DataFrame, factor: float) -> pl.DataFrame:
    """The same outcomes, with the odds of every forecast multiplied by `factor`."""
    return pairs.with_columns(tick=to_ticks(shift(pairs["tick"].to_numpy() / TICKS, factor)))


def solar(
    rng: Generator, days: int, clustering: float, odds: float = 1, digits: int = 2
) -> pl.DataFrame:
    """A reliable forecaster of an event whose odds are `odds` times those of an M flare."""
    least = 10.0**-digits
    p = shift(m_class(rng, days), odds).round(digits).clip(least, 0.99)
    return as_pairs(p, flares(rng, p, clustering))


def biased(rng: Generator, days: int, odds: float) -> pl.DataFrame:
    truth = m_class(rng, days)
    return as_pairs(shift(truth, odds).round(3), flares(rng, truth, 0.3))


def kubo(rng: Generator, days: int, case: int) -> pl.DataFrame:
    return as_pairs(*_kubo(rng, days, case))


def _kubo(rng: Generator, days: int, case: int) -> tuple[Floats, Bools]:
    p = KUBO_CASES[case].sample(rng, days)[0].round(2)
    return p, flares(rng, KUBO_CASES[case].reliability(p), 0)


def near_certain(rng: Generator, days: int, clustering: float) -> pl.DataFrame:
    p = (0.92 + 0.07 * ndtr(noise(rng, days, 0.9))).round(2)
    return as_pairs(p, flares(rng, p, clustering))


def overlapping(rng: Generator, days: int, length: int) -> pl.DataFrame:
    """A window of `length` days opens each day, so that one flare decides several."""
    truth = m_class(rng, days + length - 1)
    windows = partial(np.lib.stride_tricks.sliding_window_view, window_shape=length)
    p = 1 - windows(1 - truth).prod(axis=1)
    return as_pairs(p.round(3), np.asarray(windows(flares(rng, truth, 0)).any(axis=1)))


def _regions(rng: Generator, sky: Floats) -> tuple[Floats, Bools]:
    """Six regions a day. Half of their luck is shared, and all of it comes in runs."""
    shape = (len(sky), 6)
    p = shift(sky[:, None], np.exp(noise(rng, shape, 0.9) - 1.5)).round(3)
    luck = (noise(rng, (len(sky), 1), 0.3) + noise(rng, shape, 0.3)) / np.sqrt(2)
    return p, ndtr(luck) < p


def regions(rng: Generator, days: int) -> pl.DataFrame:
    return as_pairs(*_regions(rng, m_class(rng, days)))


def patchy(rng: Generator, days: int) -> pl.DataFrame:
    """No forecasts at weekends, and outages of days to months."""
    p = m_class(rng, days)
    kept = (np.arange(days) % 7 < 5) & (noise(rng, days, 0.99) < 0.8)
    return as_pairs(p, flares(rng, p, 0.5), kept)


RELIABLE: dict[str, Callable[[Generator, int], pl.DataFrame]] = {
    "Kubo's case 1": partial(kubo, case=1),
    "M class, independent days": partial(solar, clustering=0),
    "M class, clustered": partial(solar, clustering=0.5),
    "M class, strongly clustered (days 2 and 3)": partial(solar, clustering=0.7),
    "X class, clustered": partial(solar, clustering=0.5, odds=0.08),
    "probabilities of 0.01% to 2%, clustered": partial(solar, clustering=0.5, odds=0.003, digits=4),
    "C class through the cycle, clustered": partial(solar, clustering=0.5, odds=15),
    "C class at 92-99%, clustered": partial(near_certain, clustering=0.5),
    "C class at 92-99%, strongly clustered": partial(near_certain, clustering=0.7),
    "48-hour windows": partial(overlapping, length=2),
    "7-day windows": partial(overlapping, length=7),
    "six regions that share their luck": regions,
    "weekends and outages missing": patchy,
}
TOLERATED: dict[str, Callable[[Generator, int], pl.DataFrame]] = {
    "odds 1.2 times too high": partial(biased, odds=1.2),
    "odds 1.2 times too low": partial(biased, odds=1 / 1.2),
}


def _active_sky(rng: Generator) -> Floats:
    """The fault begins in the two years before solar maximum."""
    return m_class(rng, BEFORE + DURING + AFTER, phase=-(BEFORE + 730 * rng.random()) / CYCLE)


def faulty(rng: Generator, fault: Callable[[Floats], Floats], odds: float = 1) -> pl.DataFrame:
    truth = shift(_active_sky(rng), odds).round(2).clip(0.01, 0.99)
    p = truth.copy()
    p[FAULT] = fault(truth[FAULT]).round(2)
    return as_pairs(p, flares(rng, truth, 0.3))


def turns_kubo(rng: Generator, case: int) -> pl.DataFrame:
    p, outcomes = _kubo(rng, BEFORE + DURING + AFTER, 1)
    p[FAULT], outcomes[FAULT] = _kubo(rng, DURING, case)
    return as_pairs(p, outcomes)


def faulty_regions(rng: Generator, odds: float) -> pl.DataFrame:
    p, outcomes = _regions(rng, _active_sky(rng))
    p[FAULT] = shift(p[FAULT], odds).round(3)
    return as_pairs(p, outcomes)


def _odds(factor: float) -> Callable[[Floats], Floats]:
    return partial(shift, factor=factor)


def _stretched(p: Floats, slope: float) -> Floats:
    """Bolder or more timid, but right at the base rate."""
    pivot = logit(p.mean())
    return np.asarray(expit(pivot + slope * (logit(p) - pivot)))


FAULTY: dict[str, Callable[[Generator], pl.DataFrame]] = {
    "Kubo's case 2": partial(turns_kubo, case=2),
    "odds 9 times too high": partial(faulty, fault=_odds(9)),
    "odds 4 times too high": partial(faulty, fault=_odds(4)),
    "odds 2.5 times too high": partial(faulty, fault=_odds(2.5)),
    "odds 4 times too low": partial(faulty, fault=_odds(1 / 4)),
    "odds 9 times too low": partial(faulty, fault=_odds(1 / 9)),
    "C class, odds 4 times too low": partial(faulty, fault=_odds(1 / 4), odds=15),
    "X class, odds 4 times too high": partial(faulty, fault=_odds(4), odds=0.08),
    "six regions, odds 4 times too high": partial(faulty_regions, odds=4),
    "six regions, odds 30 times too high": partial(faulty_regions, odds=30),
    "frozen on its last value": partial(faulty, fault=lambda p: np.full_like(p, p[0])),
    "forecasts for the wrong days": partial(faulty, fault=lambda p: p[::-1]),
    "too bold": partial(faulty, fault=partial(_stretched, slope=3)),
    "Kubo's case 3": partial(turns_kubo, case=3),
}
