"""The bias and its interval, skill, and who is proven."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.optimize import brentq

from benchmarks.scenarios import FAULT, FAULTY, RELIABLE, as_pairs, flares, m_class
from benchmarks.trust import trust
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import Policy
from monitor.verification.alerts.verdict import Verdict

SEED = 11


def last(p, outcomes, kept=None):
    return Verdict(*judge(as_pairs(np.asarray(p), np.asarray(outcomes), kept), Policy()).row(-1))


def active_sun(rng, days):
    p = m_class(rng, days, phase=-0.1)
    return p, flares(rng, p, 0.3).astype(np.int64)


def climatology(outcomes, days):
    return np.r_[0.3, pl.Series(outcomes).rolling_mean(days, min_samples=1)[:-1]]


@pytest.mark.parametrize("odds", [1, 5, 1 / 5])
@pytest.mark.parametrize("name", ["M class, clustered", "six regions that share their luck"])
def test_the_interval_holds_the_true_bias_and_only_a_sound_model_is_proven(name, odds):
    measured = trust(RELIABLE[name], odds, SEED, records=10)
    assert 0.9 <= measured.covered <= 0.99
    assert measured.lasting_covered >= 0.85
    assert measured.proven >= 0.7 if odds == 1 else measured.proven <= 0.02


def test_a_constant_forecast_gets_wilsons_interval():
    outcomes = flares(np.random.default_rng(SEED), np.full(300, 0.2), 0)
    verdict, rate = last(np.full(300, 0.25), outcomes), outcomes.mean()

    def beyond_chance(q):
        return abs(rate - q) - 1.959964 * np.sqrt(verdict.inflation * q * (1 - q) / 300)

    rates = rate, brentq(beyond_chance, rate, 1), brentq(beyond_chance, 0, rate)
    expected = [(0.25 / 0.75) / (q / (1 - q)) for q in rates]
    assert [verdict.bias, verdict.bias_low, verdict.bias_high] == pytest.approx(expected)


def test_yes_or_no_forecasts_get_the_interval_of_their_false_alarms_over_their_misses():
    said, flared = np.zeros((2, 300), dtype=np.int64)
    said[5::10], flared[::15] = 1, 1  # 10 hits, 20 false alarms and 10 misses
    verdict = last(said, flared)
    assert verdict.bias == 2
    half_width = 1.96 * np.sqrt(verdict.inflation * (1 / 20 + 1 / 10))
    assert np.log(verdict.bias_high / 2) == pytest.approx(half_width, rel=0.05)


@pytest.mark.parametrize(
    ("p", "outcome", "bounded"),
    [(0.1, 0, ["bias_low"]), (0.9, 1, ["bias_high"]), (0, 1, ["bias_high"]), (0, 0, [])],
)
def test_an_end_that_the_pairs_do_not_bound_is_none(p, outcome, bounded):
    verdict = last(np.full(100, p), np.full(100, outcome))
    names = ("bias", "bias_low", "bias_high")
    assert [name for name in names if getattr(verdict, name) is not None] == bounded
    assert not verdict.proven


@pytest.mark.parametrize("days", [27, 120, 365])
def test_a_trailing_climatology_is_not_skilled(days):
    rng = np.random.default_rng(SEED)
    outcomes = flares(rng, m_class(rng, 8000), 0.3).astype(np.int64)
    verdicts = judge(as_pairs(climatology(outcomes, days).round(2), outcomes), Policy())
    assert verdicts["skilled"].mean() < 0.02


def test_a_constant_that_is_right_is_not_proven():
    verdict = last(np.full(700, 0.3), flares(np.random.default_rng(SEED), np.full(700, 0.3), 0))
    assert 0.5 < verdict.bias_low < verdict.bias_high < 2
    assert (verdict.unreliable, verdict.skilled, verdict.proven) == (False, False, False)


def test_skill_lapses_within_months_when_a_model_turns_into_a_constant():
    p, outcomes = active_sun(np.random.default_rng(SEED), 700)
    p[400:] = p[400:].mean()
    skilled = judge(as_pairs(p, outcomes), Policy())["skilled"]
    assert skilled[100:400].all()
    assert not skilled[400 + 90 + 27 :].any()


def test_a_mended_model_is_judged_on_its_days_since_the_mend():
    rng = np.random.default_rng(SEED)
    errors, waits = [], []
    for _ in range(15):
        after = judge(FAULTY["six regions, odds 30 times too high"](rng), Policy())[FAULT.stop :]
        errors.append(abs(after["bias_start"][150] - after["date"][0]).days)
        waits.append(after["proven"].arg_true()[0])
        assert after["lasting_bias_low"][150] > 2
    assert np.median(errors) <= 7
    assert np.median(waits) <= 70


def test_a_long_silence_starts_both_biases_afresh():
    p, outcomes = active_sun(np.random.default_rng(SEED), 600)
    day = np.arange(600)
    verdict = last(p, outcomes, (day < 400) | (day >= 590))
    assert verdict.bias_start == verdict.lasting_start == verdict.date - timedelta(9)
    assert verdict.lasting_observed == outcomes[590:].sum()
    assert not verdict.proven


def test_the_confidence_sets_the_interval_of_the_bias(monkeypatch):
    sample = active_sun(np.random.default_rng(SEED), 365)
    usual = last(*sample)
    monkeypatch.setattr("monitor.verification.alerts.trust.BIAS_CONFIDENCE", 0.6827)
    narrow = last(*sample)
    widths = [np.log(each.bias_high / each.bias_low) for each in (usual, narrow)]
    assert widths[0] / widths[1] == pytest.approx(1.96, abs=0.02)
