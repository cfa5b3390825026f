import numpy as np
import pytest
from scipy.stats import binom, poisson_binom

from monitor.verification.scores import chance, kernel
from monitor.verification.scores.counts import Counts
from monitor.verification.scores.simulation import KUBO_CASES
from tests.verification.samples import count, flares, measured_inflation, solar, varied


def inside(figure, bounds):
    low, high = bounds
    known = np.atleast_1d(~np.isnan(figure))
    return np.atleast_1d((low - 1e-9 <= figure) & (figure <= high + 1e-9))[known]


def coverage(windows, confidence):
    """The shares of bins, isotonic points and gaps that fall inside their ranges."""
    bars, band, gap = [], [], []
    for counts, inflation in windows:
        window = counts, inflation, confidence
        frequency = kernel.reliability_table(counts).observed_frequency
        bars.extend(inside(frequency, chance.consistency_bars(*window)))
        band.extend(inside(kernel.isotonic_curve(counts), chance.isotonic_band(*window)))
        gap.extend(inside(kernel.peak(counts).gap, chance.gap_range(*window)))
    shares = np.array([np.mean(bars), np.mean(band), np.mean(gap)])
    print(f"bars, band and gap at {confidence}:", shares.round(3))
    return shares


@pytest.mark.parametrize(("size", "confidence"), [(90, 0.9), (365, 0.99), (10_000, 0.9)])
def test_ranges_hold_a_reliable_model_as_often_as_they_claim(size, confidence):
    rng = np.random.default_rng(0)
    windows = ((count(*KUBO_CASES[1].sample(rng, size)), 1) for _ in range(200))
    shares = coverage(windows, confidence)
    assert (shares > 1 - 1.5 * (1 - confidence) - 0.005).all()
    assert size < 10_000 or (shares < 0.97).all()


@pytest.mark.parametrize("clustering", [0.5, 0.8])
def test_ranges_allow_for_clustered_days(clustering):
    rng = np.random.default_rng(0)
    issued = [solar(rng, 730) for _ in range(150)]
    samples = [(p, flares(rng, p, clustering)) for p in issued]
    naive = coverage(((count(*each), 1) for each in samples), 0.99)
    allowed = coverage(((count(*each), measured_inflation(*each)) for each in samples), 0.99)
    assert (allowed >= 0.975).all()
    assert naive[0] < allowed[0]


@pytest.mark.parametrize("seed", range(8))
def test_bars_are_within_one_flare_of_the_exact_quantiles(seed):
    p, outcomes = (column[:400] for column in varied(seed))
    bars = np.transpose(chance.consistency_bars(count(p, outcomes), 1, 0.99))
    which = np.minimum((p * 10).round(6).astype(int), 9)
    for number in np.unique(which):
        issued = p[which == number]
        cumulative = poisson_binom(issued).pmf(np.arange(len(issued) + 1)).cumsum()
        exact = np.searchsorted(cumulative, [0.005, 0.995])
        assert bars[number] * len(issued) == pytest.approx(exact, abs=1.001)


def test_the_gap_range_matches_a_full_simulation():
    rng = np.random.default_rng(0)
    p, outcomes = KUBO_CASES[1].sample(rng, 3000)
    gaps = [kernel.peak(count(p, rng.random(3000) < p)).gap for _ in range(2000)]
    expected = np.quantile(gaps, [0.05, 0.95])
    assert chance.gap_range(count(p, outcomes), 1, 0.9) == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("rate", [0.067, 0.95])
def test_the_gap_range_holds_only_gaps_that_are_possible(rate):
    rng = np.random.default_rng(0)
    p = rng.uniform(0.01, 0.99, 60).round(2)
    low, high = chance.gap_range(count(p, np.arange(60) < round(60 * rate)), 2, 0.99)
    assert 0.01 <= rate + low < rate + high <= 0.99


def test_the_gap_of_case_2_is_beyond_chance():
    counts = count(*KUBO_CASES[2].sample(np.random.default_rng(0), 10_000))
    assert kernel.peak(counts).gap > 3 * chance.gap_range(counts, 1, 0.99)[1]


@pytest.mark.parametrize("p", [[], [0.2], [0.3] * 50, [0.0] * 20 + [0.000001] * 20])
def test_probabilities_that_give_no_gap_have_no_range(p):
    assert np.isnan(chance.gap_range(count(p, [0] * len(p)), 1.5, 0.99)).all()


def test_certain_forecasts_leave_no_room_for_chance():
    counts = count([0] * 30 + [1] * 10, [0] * 29 + [1] * 11)
    low, high = chance.consistency_bars(counts, 2, 0.99)
    assert (low[[0, 9]].tolist(), high[[0, 9]].tolist()) == ([0, 1], [0, 1])
    assert np.array(chance.isotonic_band(counts, 2, 0.99)).tolist() == [[0, 1], [0, 1]]
    assert chance.gap_range(counts, 2, 0.99) == (0, 0)


@pytest.mark.parametrize("size", [3, 30, 3_000])
def test_the_draws_are_binomial_and_their_gaps_are_the_kernels(size):
    ticks = np.array([0, 10_000, 100_000, 250_000, 500_000, 990_000, 1_000_000])
    pairs = np.full(len(ticks), size)
    cells = Counts(ticks, pairs, 0 * pairs)
    events = chance._redrawn(cells, np.float64).T.astype(np.int64)
    draws = Counts(ticks, np.broadcast_to(pairs, events.shape), events)
    levels = (np.arange(len(draws.events))[:, None] + 0.5) / len(draws.events)
    quantiles = binom.ppf(levels, pairs, ticks / 1e6)
    assert (np.sort(draws.events, axis=0) != quantiles).mean() < 0.002
    gaps = kernel.peak(draws).gap
    assert chance._gaps(cells) == pytest.approx(gaps[~np.isnan(gaps)], abs=1e-12)
