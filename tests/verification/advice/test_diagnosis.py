import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.metrics import confusion_matrix

from monitor.status.advice import diagnose
from monitor.verification.advice.yes_no import peak_threshold
from monitor.verification.alerts.tuning import Policy
from monitor.verification.scores import kernel
from monitor.verification.scores.figures import defined
from monitor.verification.scores.simulation import KUBO_CASES
from tests.verification.samples import count, flares, measured_inflation, solar, varied

TOLERANCE = Policy().tolerance


def diagnosed(p, outcomes, inflation=1):
    return diagnose(count(p, outcomes), inflation, TOLERANCE)


@pytest.mark.parametrize(
    ("level", "slope", "fault"),
    [
        (0, 1, None),
        (0.3, 1, None),
        (0.8, 1, "too high"),
        (-1, 1, "too low"),
        (0, 2.5, "overconfident"),
        (0, 0.3, "underconfident"),
        (2.2, 1, "class-balanced"),
    ],
)
def test_each_fault_is_named(level, slope, fault):
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(40):
        truth = solar(rng, 8000) / 2
        issued = expit(level + logit(0.1) + slope * (logit(truth) - logit(0.1))).round(3)
        found[diagnosed(issued, flares(rng, truth)).fault] += 1
    assert found[fault] >= 36, found


def test_the_probability_of_no_flare_is_called_inverted_and_noise_is_not():
    rng = np.random.default_rng(0)
    truth = solar(rng, 730)
    found = diagnosed(1 - truth, flares(rng, truth))
    assert (found.fault, "probability of no flare" in found.advice) == ("inverted", True)
    noise = (diagnosed(rng.random(60), rng.random(60) < 0.2).fault for _ in range(200))
    assert "inverted" not in noise


@pytest.mark.parametrize(
    ("case", "fault"), [(1, None), (2, "class-balanced"), (3, "overconfident")]
)
def test_kubos_cases(case, fault):
    for seed in range(20):
        assert (
            diagnosed(*KUBO_CASES[case].sample(np.random.default_rng(seed), 10_000)).fault == fault
        )


@pytest.mark.parametrize("days", [30, 90, 365])
def test_a_reliable_model_is_seldom_faulted_though_its_days_cluster(days):
    rng, faults = np.random.default_rng(0), 0
    for _ in range(200):
        p = solar(rng, 730)
        outcomes = flares(rng, p, 0.5)
        faults += bool(
            diagnosed(p[-days:], outcomes[-days:], measured_inflation(p, outcomes)).fault
        )
    print(f"{days} days: {faults} of 200 faulted")
    assert faults <= 4


def test_the_advice_gives_counts_that_a_reader_can_check():
    diagnosis = diagnosed([0.1] * 200 + [0.9] * 50, [0] * 180 + [1] * 35 + [0] * 35)
    assert diagnosis.advice == (
        "The probabilities are too high. Where it said 90%, a flare followed 15 of 50 forecasts "
        '(30%). For a yes/no forecast, say "yes" from 14% up, which would have given 15 hits, 20 '
        "misses and 35 false alarms in 250 forecasts."
    )


def test_a_threshold_gives_the_counts_that_it_claims():
    advised = 0
    for p, outcomes in map(varied, range(24)):
        diagnosis = diagnosed(p, outcomes)
        if diagnosis.threshold:
            said = float(re.search(r"from (\S+)% up", diagnosis.advice)[1])
            assert said == pytest.approx(100 * diagnosis.threshold)
            (_, false_alarms), (misses, hits) = confusion_matrix(outcomes, p >= diagnosis.threshold)
            counts = diagnosis.hits, diagnosis.misses, diagnosis.false_alarms
            assert counts == (hits, misses, false_alarms)
            advised += 1
    assert advised >= 10


@pytest.mark.parametrize("days", [800, 100_000])
@pytest.mark.parametrize("factor", [1, 30, 0.01])
def test_the_threshold_is_the_base_rate_as_the_model_would_say_it(factor, days):
    rng = np.random.default_rng(0)
    truth = solar(rng, days)
    diagnosis = diagnosed(expit(logit(truth) + np.log(factor)), flares(rng, truth))
    assert logit(diagnosis.threshold) == pytest.approx(
        logit(truth.mean()) + np.log(factor), abs=0.2
    )


@pytest.mark.parametrize("seed", range(24))
def test_the_best_threshold_that_is_shown_attains_the_peak(seed):
    p, outcomes = varied(seed)
    peak = kernel.peak(count(p, outcomes))
    yes = p >= (peak_threshold(defined(peak.threshold_low), defined(peak.threshold_high)) or 2)
    assert yes[outcomes == 1].mean() - yes[outcomes == 0].mean() == pytest.approx(peak.pss_max)


@pytest.mark.parametrize(
    ("p", "outcomes", "words"),
    [
        ([], [], "no pairs"),
        ([0.4] * 60, [0] * 60, "takes 10 forecasts with a flare, and it has 0"),
        ([0.1, 0.9] * 30, [1] * 55 + [0] * 5, "without a flare, and it has 5"),
        ([0, 0, 1] * 20, [0, 1, 1] * 20, "needs no threshold: it gave 20 hits, 20 misses and 0"),
        ([0.4] * 60, [0, 1] * 30, "not clearly told"),
        ([0.9, 0.1] * 30, [0, 1] * 30, "not clearly told"),
    ],
)
def test_no_threshold_is_offered_where_none_helps(p, outcomes, words):
    diagnosis = diagnosed(p, outcomes)
    assert diagnosis.threshold is None
    assert words in diagnosis.advice


@pytest.mark.parametrize(
    ("model", "event", "faults"),
    [
        ("NOAA", "C1+", {None}),
        ("NOAA", "M1+", {None}),
        ("NICT", "C1+", {"overconfident"}),
        ("NJIT", "M1+", {"too high", "class-balanced"}),
        ("MCSTAT", "M1+", {"too high", "class-balanced"}),
    ],
)
def test_the_benchmark(shared, model, event, faults):
    pairs = pl.read_csv(shared / "data/leka2019/pairs.csv").filter(model=model, event=event)
    p, outcomes = pairs["probability"].to_numpy(), pairs["outcome"].to_numpy()
    assert diagnosed(p, outcomes, measured_inflation(p, outcomes)).fault in faults
