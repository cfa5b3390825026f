"""The results of Kubo (2019), on his simulated cases and his Table 1."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from monitor.records.errors import InputError
from monitor.status.advice import diagnose
from monitor.verification.alerts.tuning import Policy
from monitor.verification.scores import chance, kernel
from monitor.verification.scores.simulation import KUBO_CASES, BetaFamily
from tests.verification.samples import count


def runs(case, seeds):
    for seed in range(seeds):
        yield count(*KUBO_CASES[case].sample(np.random.default_rng(seed), 10_000))


@pytest.mark.parametrize(("case", "threshold"), [(1, 0.1), (2, 0.5), (3, 0.1)])
def test_pss_peaks_where_kubo_found(case, threshold):
    peaks = np.array([kernel.peak(counts).threshold_high for counts in runs(case, 200)])
    print(f"case {case}: peak at", np.quantile(peaks, [0.05, 0.5, 0.95]).round(3))
    assert np.median(peaks) == pytest.approx(threshold, abs=0.01)
    assert np.quantile(abs(peaks - threshold), 0.9) < 0.1


@pytest.mark.parametrize(("case", "least", "most"), [(1, 0.985, 0.996), (2, 0, 0.01), (3, 0, 0.15)])
def test_only_the_reliable_case_stays_inside_its_bars(case, least, most):
    inside = []
    for counts in runs(case, 200):
        low, high = chance.consistency_bars(counts, 1, 0.99)
        frequency = kernel.reliability_table(counts).observed_frequency
        inside.append((low <= frequency) & (frequency <= high))
    print(f"case {case}: {np.mean(inside):.1%} of points inside")
    assert least <= np.mean(inside) <= most
    assert case == 1 or not np.all(inside, axis=1).any()


def test_the_manuals_page_is_what_its_generator_writes():
    docs = Path(__file__).parents[3] / "docs"
    generator = runpy.run_path(str(docs / "make_kubo.py"))
    assert generator["page"]() == (docs / "kubo.md").read_text(encoding="utf-8")
    assert "base rate 10%" in generator["figure"](3)


TABLE_1 = [  # base rate, threshold of greatest PSS, reliability
    (0.197, 0.39, "poor"),
    (0.201, 0.25, "good"),
    (0.162, 0.13, "good"),
    (0.201, 0.22, "good"),
    (0.200, 0.18, "good"),
    (0.195, 0.18, "good"),
    (0.201, 0.17, "good"),
    (0.212, 0.48, "poor"),
    (0.567, 0.96, "poor"),
    (0.210, 0.36, "poor"),
]


@pytest.mark.parametrize(("rate", "threshold", "reliability"), TABLE_1)
def test_the_default_tolerance_sorts_table_1(rate, threshold, reliability):
    tolerance = Policy().tolerance
    factor = threshold / (1 - threshold) / (rate / (1 - rate))
    assert (1 / tolerance <= factor <= tolerance) == (reliability == "good")
    # A simulated model with that base rate, whose odds are off so as to peak at that threshold.
    rng = np.random.default_rng(0)
    truth, outcomes = BetaFamily(1 + 2 * rate, 2 * (1 - rate), 1, rate).sample(rng, 20_000)
    issued = truth * factor / (1 - truth + truth * factor)
    fault = diagnose(count(issued, outcomes), 1, tolerance).fault
    assert (fault is None) == (reliability == "good")


@pytest.mark.parametrize(("case", "scale"), [(1, 1), (2, 0.4), (3, 0.398)])
def test_samples_follow_the_appendix(case, scale):
    family = KUBO_CASES[case]
    p, outcomes = family.sample(np.random.default_rng(0), 100_000)
    assert family.scale == pytest.approx(scale, abs=0.001)
    assert outcomes.mean() == pytest.approx(0.1, abs=0.003)
    assert stats.kstest(p[outcomes == 1], stats.beta(family.a, family.b).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ((1, 1, 1), "exponent < a"),
        ((2, 0, 1), "b > 0"),
        ((float("nan"), 1, 1), "a = nan"),
        ((2, 1, 1, 0), "between 0 and 1"),
        ((1.1, 0.9, 1, 0.2), "at most 0.1; got 0.2"),
    ],
)
def test_parameters_that_give_no_distribution_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        BetaFamily(*parameters)
