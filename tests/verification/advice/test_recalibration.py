import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from monitor.verification.advice.recalibration import Objection, recalibrate
from monitor.verification.alerts.days import Daily
from monitor.verification.scores.counts import to_ticks
from tests.verification.samples import flares, measured_inflation, solar

DELAY = 2


def recalibrated(p, outcomes, days=None, delay=DELAY, inflation=1.5):
    days = np.arange(len(p)) if days is None else days
    return recalibrate(Daily(days, to_ticks(p), outcomes), delay, inflation)


def too_high(truth):
    return expit(logit(truth) + np.log(6))


def test_a_large_fit_matches_scikit_learn():
    rng = np.random.default_rng(0)
    p, days = rng.uniform(0.01, 0.99, 100_000), np.sort(rng.integers(0, 400, 100_000))
    outcomes = flares(rng, p**2)
    theirs = LogisticRegression(C=1e9, tol=1e-8)
    theirs.fit(logit(p)[:, None], outcomes, sample_weight=0.5 ** ((399 - days) / 180))
    line = theirs.intercept_.item(), theirs.coef_.item()
    assert recalibrated(p, outcomes, days)[0] == pytest.approx(line, abs=0.002)


@pytest.mark.parametrize("delay", [2, 4])
def test_the_trial_knows_no_outcome_that_came_after_issue(delay):
    rng = np.random.default_rng(0)
    p, first = solar(rng, 70), 29 + delay
    outcomes = flares(rng, p)
    _, honest = recalibrated(p, outcomes, delay=delay)
    assert honest.tried.dates.tolist() == list(range(first, 70))
    for day in range(first, 70):
        other = np.where(np.arange(70) > day - delay, 1 - outcomes, outcomes)
        _, trial = recalibrated(p, other, delay=delay)
        assert trial.corrected[day - first] == honest.corrected[day - first]


def test_the_table_never_falls_even_for_a_model_that_is_upside_down():
    rng = np.random.default_rng(0)
    truth = solar(rng, 400)
    table = recalibrated(1 - truth, flares(rng, truth))[0].table()
    assert table["corrected"].is_sorted()
    assert table["corrected"][0] == pytest.approx(truth.mean(), abs=0.1)
    assert (table["issued"][0], table["issued"][-1]) == (0, 1)


@pytest.mark.parametrize("said", [0, 1])
def test_the_fit_settles_however_wrong_the_forecasts_are(said):
    correction, _ = recalibrated(np.full(3000, said), np.arange(3000) % 2)
    assert correction.apply(said) == pytest.approx(0.5, abs=0.01)


def test_a_reliable_model_is_left_alone():
    rng = np.random.default_rng(0)
    for scale in [1, 0.02] * 15:
        p = solar(rng, 365) * scale
        outcomes = flares(rng, p, 0.5)
        assert recalibrated(p, outcomes, inflation=measured_inflation(p, outcomes))[1].objection


def test_a_lull_is_no_reason_to_lower_rare_forecasts():
    _, trial = recalibrated(np.full(400, 0.01), np.zeros(400, dtype=int))
    assert trial.gain_interval[0] > 0.2
    assert trial.objection == Objection.CHANCE


def test_a_fault_is_corrected_until_the_model_is_mended():
    rng = np.random.default_rng(0)
    truth = solar(rng, 730)
    outcomes = flares(rng, truth)
    correction, trial = recalibrated(too_high(truth), outcomes)
    assert trial.objection is None
    assert abs(correction.apply(too_high(truth)) - truth).mean() < 0.04
    _, trial = recalibrated(np.append(too_high(truth[:-90]), truth[-90:]), outcomes)
    assert trial.objection == Objection.RECENT_HARM


@pytest.mark.parametrize(
    ("p", "objection"),
    [
        ([], Objection.TOO_FEW_DAYS),
        ([0.9], Objection.TOO_FEW_DAYS),
        ([0.9] * 60, Objection.TOO_FEW_DAYS),
        ([0] * 99, Objection.NEVER_WRONG),
    ],
)
def test_nothing_is_recommended_without_a_trial_or_an_error(p, objection):
    assert recalibrated(p, np.zeros(len(p), dtype=int))[1].objection == objection
