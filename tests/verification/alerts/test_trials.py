"""False alarms and delays, on simulated forecasters and on real ones."""

from functools import partial

import numpy as np
import pytest

from benchmarks import scenarios
from benchmarks.alerts import calm, response
from benchmarks.scenarios import FAULT, FAULTY, RELIABLE, TOLERATED, as_pairs, flares
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import Policy

SEED = 7


@pytest.fixture(autouse=True)
def without_the_past_years_figures(monkeypatch):
    """They take most of the time, and no alert reads them."""
    names = ("base_rate", "threshold_low", "threshold_high", "gap")
    monkeypatch.setattr(
        "monitor.verification.alerts.timeline._past_year",
        lambda _, days: dict.fromkeys(names, np.zeros(len(days))),
    )


@pytest.mark.parametrize("name", RELIABLE)
def test_a_reliable_model_is_rarely_accused(name):
    for alert in calm(RELIABLE[name], Policy(), SEED, centuries=6).values():
        assert alert.alarms_a_century <= 6
        assert alert.share_of_days <= 0.01


@pytest.mark.parametrize("name", TOLERATED)
def test_an_error_well_inside_the_tolerance_is_rarely_reported(name):
    assert calm(TOLERATED[name], Policy(), SEED, centuries=4)["unreliable"].alarms_a_century <= 10


def test_the_tolerance_decides_whether_an_error_counts():
    doubled = partial(scenarios.biased, odds=2)
    strict, lenient = (calm(doubled, Policy(each), SEED, 1)["unreliable"] for each in (1.2, 4))
    assert strict.share_of_days > 0.2
    assert lenient.share_of_days < 0.01


def test_no_tolerance_brings_no_more_false_alarms():
    alerts = calm(RELIABLE["M class, clustered"], Policy(tolerance=1), SEED, centuries=3)
    assert alerts["unreliable"].alarms_a_century <= 6


def test_sensitivity_trades_false_alarms_for_speed():
    policies = [Policy(sensitivity=each) for each in ("low", "normal", "high")]
    sound, faulty = RELIABLE["M class, clustered"], FAULTY["odds 4 times too high"]
    alarms = [calm(sound, each, SEED, 4)["unreliable"].alarms_a_century for each in policies]
    waits = [response(faulty, each, SEED, 30)["unreliable"].days_to_fire for each in policies]
    assert alarms[0] < alarms[1] < alarms[2]
    assert waits[0] > waits[1] > waits[2]


@pytest.mark.parametrize(
    ("name", "days"),
    [
        ("Kubo's case 2", {"unreliable": 20, "drifting": 45}),
        ("odds 9 times too high", {"unreliable": 28, "drifting": 50}),
        ("odds 4 times too high", {"unreliable": 65, "drifting": 110}),
        ("odds 4 times too low", {"unreliable": 75, "drifting": 120}),
        ("odds 9 times too low", {"unreliable": 40, "drifting": 55}),
        ("C class, odds 4 times too low", {"unreliable": 80, "drifting": 130}),
        ("six regions, odds 4 times too high", {"unreliable": 60, "drifting": 110}),
    ],
)
def test_a_fault_is_caught_held_as_one_episode_and_cleared(name, days):
    for alert, measured in response(FAULTY[name], Policy(), SEED, runs=60).items():
        assert measured.days_to_fire <= days[alert]
        assert measured.share_held >= 0.9
        assert measured.share_split <= 0.25
        assert measured.days_to_clear <= 110


@pytest.mark.parametrize("name", ["frozen on its last value", "forecasts for the wrong days"])
def test_a_model_without_skill_is_unreliable_but_has_no_best_threshold_to_drift(name):
    alerts = response(FAULTY[name], Policy(), SEED, runs=60)
    assert alerts["unreliable"].days_to_fire <= 120
    assert alerts["drifting"].share_held <= 0.03


def test_kubos_case_3_is_unreliable_but_not_drifting():
    alerts = calm(partial(scenarios.kubo, case=3), Policy(), SEED, centuries=4)
    assert alerts["unreliable"].share_of_days >= 0.8
    assert alerts["drifting"].share_of_days <= 0.02


def steady(p, outcome, days):
    return judge(as_pairs(np.full(days, p), np.full(days, outcome)), Policy())


@pytest.mark.parametrize(("p", "outcome"), [(0, 0), (0.0001, 0), (0.01, 0), (0.99, 1), (1, 1)])
def test_years_at_the_end_of_the_scale_raise_nothing(p, outcome):
    assert steady(p, outcome, 1500)["evidence"].max() < 0.1


@pytest.mark.parametrize(("p", "outcome", "direction"), [(0.3, 0, 1), (1, 0, 1), (0, 1, -1)])
def test_a_constant_that_is_always_wrong_is_unreliable(p, outcome, direction):
    late = steady(p, outcome, 800)[90:]
    assert late.select("unreliable", "drifting", "direction").unique().rows() == [
        (True, False, direction)
    ]


@pytest.mark.parametrize("usual", [0, 1])
def test_one_miss_of_a_certain_forecast_raises_nothing(usual):
    p, outcomes = np.full(800, float(usual)), np.full(800, usual)
    p[700] = 1 - usual
    outcomes[400] = 1 - usual
    assert not judge(as_pairs(p, outcomes), Policy(sensitivity="high"))["unreliable"].any()


def test_a_verdict_takes_thirty_scored_days():
    verdicts = steady(0.9, 0, 31)
    assert verdicts["enough_data"].to_list() == [False] * 29 + [True] * 2
    assert verdicts["unreliable"].to_list() == [False] * 29 + [True] * 2


@pytest.mark.parametrize(("silence", "afresh"), [(90, False), (91, True)])
def test_a_long_silence_starts_the_record_afresh(silence, afresh):
    day = np.arange(200 + silence + 30)
    kept = (day < 200) | (day >= 200 + silence)
    p = np.where(day < 200, 0.9, 0.02)
    resumed = judge(as_pairs(p, np.zeros_like(day), kept), Policy())[200:]
    assert resumed["enough_data"].to_list() == [not afresh] * 29 + [True]
    assert resumed["unreliable"].to_list() == [not afresh] * 30


@pytest.mark.parametrize(("every", "enough"), [(7, True), (14, False)])
def test_a_verdict_takes_thirty_days_within_a_year(every, enough):
    day = np.arange(2000)
    pairs = as_pairs(np.full(len(day), 0.01), np.zeros_like(day), day % every == 0)
    assert judge(pairs, Policy())["enough_data"][-1] is enough


@pytest.mark.parametrize(("regions", "repeats"), [(1, 1), (1, 2), (5, 1), (3, 2)])
def test_inflation_counts_the_copies_of_each_outcome(regions, repeats):
    """Each independent flare decides `repeats` overlapping windows in each of `regions`."""
    flared = flares(np.random.default_rng(SEED), np.full(20_000, 0.1), 0)
    outcomes = np.lib.stride_tricks.sliding_window_view(flared, repeats).any(axis=1)
    outcomes = np.tile(outcomes[:, None], regions)
    pairs = as_pairs(np.full(outcomes.shape, 1 - 0.9**repeats), outcomes)
    inflation = judge(pairs, Policy())["inflation"].median()
    assert regions * repeats <= inflation <= 1.35 * regions * repeats  # more, for the long tails


@pytest.mark.parametrize("odds", [30, 1 / 30])
def test_a_bias_that_varies_with_the_probability_is_not_taken_for_clustering(odds):
    sound = scenarios.faulty_regions(np.random.default_rng(SEED), odds=1)[: 6 * FAULT.stop]
    faulty = scenarios.with_odds(sound, odds)
    usual, seen = (judge(each, Policy())["inflation"][-1] for each in (sound, faulty))
    assert seen == pytest.approx(usual, rel=0.25)


def test_a_class_balanced_region_model_is_forgiven_soon_after_it_is_mended():
    alerts = response(FAULTY["six regions, odds 30 times too high"], Policy(), SEED, runs=20)
    assert alerts["unreliable"].days_to_clear <= 45


def test_percentages_divided_by_100_again_are_caught_within_a_month():
    divided = partial(scenarios.faulty, fault=lambda p: p / 100)
    assert response(divided, Policy(), SEED, runs=20)["unreliable"].days_to_fire <= 30
