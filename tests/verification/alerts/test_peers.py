"""The early warning, on simulated fleets and on a real record with faults put in."""

import numpy as np
import pytest
from scipy.special import logit

from benchmarks.peers import FAULTS, broken, read_groups, simulated_fleet, warning_rate
from monitor.verification.alerts.peers import LONGEST_WARNING, LOOK_BACK, find_shifts
from monitor.verification.alerts.unreliable import shift
from monitor.verification.scores.counts import TICKS, to_ticks

FIRST_DAY, ONSET = 17_000, 300


def fleet(models=5, days=400, seed=0):
    return simulated_fleet(np.random.default_rng(seed), models, days)


def shifts(ticks, afresh=None):
    return find_shifts(ticks, np.arange(len(ticks)), FIRST_DAY, afresh=afresh)


def lone(ticks, history, afresh=None):
    """Every row is one model's, so none has a peer."""
    history = np.broadcast_to(history, ticks.shape)
    return find_shifts(ticks, np.zeros(len(ticks), int), FIRST_DAY, afresh=afresh, history=history)


def scaled(ticks, factor, start=ONSET, stop=None, row=0):
    ticks = ticks.copy()
    ticks[row, start:stop] = to_ticks(shift(ticks[row, start:stop] / TICKS, factor))
    return ticks


def assert_same(found, expected):
    for name, ours, theirs in zip(found._fields, found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, err_msg=name)


@pytest.mark.parametrize("factor", [12, 1 / 12])
def test_a_step_is_noticed_dated_and_sized(factor):
    sound = fleet()
    found = shifts(scaled(sound, factor))
    assert not found.shifted[0, :ONSET].any()
    assert found.shifted[0, ONSET + 5 : ONSET + 50].all()
    assert found.since[0, ONSET + 20] == pytest.approx(FIRST_DAY + ONSET, abs=2)
    assert 0.7 < found.factor[0, ONSET + 20] / factor < 1.4
    days = slice(ONSET, ONSET + 20)
    assert abs(np.mean(logit(found.usual[0, days]) - logit(sound[0, days] / TICKS))) < 0.4
    assert np.array_equal(np.isnan(found.factor), ~found.shifted)


@pytest.mark.parametrize("fault", ["odds x9", "divided by 100", "complement", "always 0"])
def test_a_warning_holds_while_the_fault_lasts_and_ends_soon_after(fault):
    ticks, mended = fleet(days=450), ONSET + 60
    ticks[0, ONSET:mended] = to_ticks(FAULTS[fault](ticks[0, ONSET:mended] / TICKS, None))
    on = shifts(ticks).shifted[0]
    assert on[ONSET + 15 : mended].all()
    assert not on[mended + 14 :].any()


@pytest.mark.parametrize("factor", [9, 1 / 100])
def test_a_new_place_becomes_usual(factor):
    on = shifts(scaled(fleet(days=800), factor)).shifted[0]
    assert on[ONSET + 30]
    assert not on[ONSET + LONGEST_WARNING :].any()


@pytest.mark.parametrize("factor", [9, 1 / 9])
@pytest.mark.parametrize("onset", range(200, 228, 7))
def test_one_lasting_step_is_one_shift_with_one_date(factor, onset):
    """The models give whole percents, so the step is hidden whenever they reach 1% or 99%."""
    ticks = scaled(fleet(4, 560, seed=1), factor, onset).round(-4).clip(10_000, 990_000)
    found = shifts(ticks)
    assert found.shifted[0, onset : onset + LONGEST_WARNING].mean() > 0.7
    assert np.nanmax(abs(found.since[0] - FIRST_DAY - onset)) <= 5


@pytest.mark.parametrize("scatter", [0, 0.1], ids=["copy", "near twin"])
@pytest.mark.parametrize("others", [2, 3, 6])
def test_twins_that_break_together_are_warned_and_nobody_else_is(others, scatter):
    ticks = fleet(others + 1, seed=2)[[0, *range(others + 1)]]
    odds = np.exp(np.random.default_rng(0).normal(0, scatter, ticks.shape[1]))
    ticks[1] = to_ticks(shift(ticks[1] / TICKS, odds))
    on = shifts(scaled(scaled(ticks, 12), 12, row=1)).shifted[:, ONSET:]
    assert on[:2, 10:50].all()
    assert not on[2:].any()


def test_twins_are_one_witness_so_flare_history_decides():
    history, *ticks = fleet(3, seed=2)[[0, 1, 1, 2]]
    ticks = scaled(scaled(np.array(ticks), 20), 20, row=1)
    assert not shifts(ticks).shifted[2].any()
    found = find_shifts(ticks, np.arange(3), FIRST_DAY, history=np.tile(history, (3, 1)))
    assert found.shifted[:, ONSET + 20].tolist() == [True, True, False]


@pytest.mark.parametrize("factor", [12, 1 / 12])
def test_a_lone_model_is_held_against_flare_history(factor):
    sound = fleet(2, 700)
    found = lone(scaled(sound[:1], factor), sound[1])
    assert found.shifted[0, ONSET + 10 : ONSET + 50].all()
    assert np.nanmax(abs(found.since[0] - FIRST_DAY - ONSET)) <= 7
    assert 0.6 < found.factor[0, ONSET + 30] / factor < 1.6
    assert not found.shifted[0, ONSET + LONGEST_WARNING + 7 :].any()
    # The Sun itself has changed if flare history moves too, and without flares nobody can tell.
    assert not lone(scaled(sound[:1], factor), scaled(sound[1:], factor)).shifted.any()
    assert not lone(scaled(sound[:1], factor), -1).shifted.any()


def test_a_lone_model_is_warned_for_zeros_but_not_for_one_odd_forecast():
    ticks, history = np.split(scaled(scaled(fleet(2), 5, 0), 5, 0, row=1), 2)
    ticks[0, ONSET - 50] = TICKS - 1
    ticks[0, ONSET:] = 0
    on = lone(ticks, history).shifted[0]
    assert on[ONSET:].any()
    assert not on[:ONSET].any()


def test_a_lone_model_may_leave_its_floor_in_a_storm():
    history = scaled(fleet(1), 1 / 30, 0).clip(max=50_000)
    ticks = np.full_like(history, 10_000)
    ticks[0, ONSET : ONSET + 7] = 500_000
    assert lone(ticks, history).shifted.any()
    history[0, ONSET : ONSET + 7] = 150_000
    assert not lone(ticks, history).shifted.any()


@pytest.mark.parametrize("models", [1, 5])
def test_a_rise_that_the_flares_bear_out_is_no_shift(models):
    history, *ticks = fleet(models + 1)
    history, storm = np.tile(history, (models, 1)), slice(ONSET, ONSET + 10)
    ticks = scaled(np.array(ticks), 100, ONSET, storm.stop)
    assert find_shifts(ticks, np.arange(models), FIRST_DAY, history=history).shifted[0, storm].any()
    history[:, storm] = np.quantile(history[0, :ONSET], 0.95)
    assert not find_shifts(ticks, np.arange(models), FIRST_DAY, history=history).shifted[0].any()


def test_flares_that_were_only_lately_stored_make_no_storm():
    ticks = scaled(fleet(), 12)
    history = np.where(np.arange(ticks.shape[1]) < ONSET - 10, -1, ticks)
    assert find_shifts(ticks, np.arange(5), FIRST_DAY, history=history).shifted[0, ONSET + 5]


def test_a_lone_model_may_calm_down_before_flare_history_does():
    ticks, history = np.split(fleet(2), 2)
    ticks, history = scaled(ticks, 50, ONSET, ONSET + 4), scaled(history, 50, ONSET, ONSET + 12)
    assert not lone(ticks, history).shifted[0, ONSET:].any()
    assert lone(scaled(ticks, 1 / 100, ONSET + 4), history).shifted[0, ONSET + 8]


def test_flare_history_accuses_nobody_among_enough_peers():
    ticks = fleet()
    history = np.tile(scaled(ticks, 30)[0], (len(ticks), 1))
    found = find_shifts(ticks, np.arange(len(ticks)), FIRST_DAY, history=history)
    assert not found.shifted.any()
    np.testing.assert_array_equal(found.usual, shifts(ticks).usual)


def test_one_odd_forecast_is_no_warning():
    ticks = fleet()
    ticks[0, ONSET] = TICKS - 1
    assert not shifts(ticks).shifted[0].any()


@pytest.mark.parametrize("models", [3, 4, 8])
@pytest.mark.parametrize("fault", ["odds x9", "divided by 100", "complement", "uniform noise"])
def test_one_broken_peer_does_not_accuse_the_others(models, fault):
    ticks = fleet(models)
    ticks[1] = ticks[0]  # the peer with the most weight
    ticks[0, ONSET:] = to_ticks(FAULTS[fault](ticks[0, ONSET:] / TICKS, np.random.default_rng(0)))
    on = shifts(ticks).shifted[:, ONSET:]
    assert on[0, 10:40].all()
    assert on[1:].mean() < 0.02  # sound models are warned by chance now and then


def test_a_change_that_every_model_follows_is_the_suns():
    ticks = fleet()
    for row in range(len(ticks)):
        ticks = scaled(ticks, 9, row=row)
    assert not shifts(ticks).shifted.any()


def test_it_takes_two_other_models():
    ticks = scaled(fleet(4), 30)
    assert find_shifts(ticks, np.array([0, 1, 1, 2]), FIRST_DAY).shifted[0].any()
    for models in ([0, 1, 1, 1], [0, 0, 0, 1]):
        found = find_shifts(ticks, np.array(models), FIRST_DAY)
        assert not found.shifted.any()
        assert np.isnan(found.peer_level).all()


def test_peers_that_a_series_never_followed_cannot_accuse_it():
    ticks = scaled(fleet(3), 30)
    ticks[1:] = [[100_000], [200_000]]
    assert not shifts(ticks).shifted.any()


def test_models_at_rest_are_peers():
    ticks = scaled(np.full((3, 400), 10_000), 30)
    assert shifts(ticks).shifted[:, ONSET + 3].tolist() == [True, False, False]


def test_models_that_join_leave_pause_or_say_yes_and_no_disturb_nobody():
    ticks = fleet(7, 600)
    ticks = scaled(scaled(ticks, 30, start=0, row=3), 1 / 30, start=0, row=4)
    ticks[3, :ONSET] = ticks[4, ONSET:] = ticks[5, 200:260] = ticks[5, ::7] = -1
    ticks[6] = (ticks[6] > 300_000) * TICKS
    assert not shifts(ticks).shifted.any()
    assert shifts(scaled(ticks, 30)).shifted[0, ONSET + 5]


def test_the_peers_level_is_the_median_of_the_other_models():
    ticks = fleet(6, 40).clip(2_000, 998_000)
    ticks[5, ::2] = -1
    level = shifts(ticks).peer_level
    log_odds = logit(np.where(ticks < 0, np.nan, ticks / TICKS))
    for row in range(5):
        others = np.nanmedian(np.delete(log_odds, row, axis=0), axis=0)
        np.testing.assert_allclose(logit(level[row]), others, atol=0.003)
    assert np.isnan(level[5, ::2]).all()


def test_mending_ends_a_warning_and_restarts_the_usual_place():
    ticks, mended = scaled(fleet(days=500), 20), ONSET + 20
    ticks = scaled(ticks, 1 / 20, start=mended + 120)
    afresh = np.zeros(ticks.shape, dtype=bool)
    afresh[0, mended] = True
    found, plain = shifts(ticks, afresh), shifts(ticks)
    assert found.shifted[0, mended - 1]
    assert plain.shifted[0, mended]
    assert not found.shifted[0, mended : mended + 120].any()
    assert found.shifted[0, mended + 125]
    assert_same(found._make(each[1:] for each in found), [each[1:] for each in plain])


@pytest.mark.parametrize(("seed", "series"), [(4, 3), (0, 5), (1, 7), (2, 9), (3, 45)])
def test_a_day_is_the_same_to_the_bit_however_it_is_reached(seed, series):
    rng, days = np.random.default_rng(seed), 800
    ticks = fleet(series, days, seed)
    history = np.where(rng.random(ticks.shape) < 0.05, -1, ticks[-1])
    ticks[1] = ticks[0]  # a tie between peers
    ticks[2] = ticks[2].round(-5)
    for row in rng.integers(series, size=2 * series):
        start = rng.integers(days)
        ticks = scaled(ticks, rng.choice([0.05, 5, 30]), start, start + rng.integers(150), row)
    for row, start in zip(range(3, series), rng.integers(-200, days, series), strict=False):
        ticks[row, max(start, 0) : start + rng.integers(200, 500)] = -1
    ticks[rng.random(ticks.shape) < 0.05] = -1
    models, afresh = np.minimum(np.arange(series), series - 2), rng.random(ticks.shape) < 0.001
    whole = find_shifts(ticks, models, FIRST_DAY, afresh=afresh, history=history)
    assert whole.shifted[:, LOOK_BACK:].any()

    for begin in rng.integers(100, days, 8):
        start, stop = max(begin - LOOK_BACK, 0), begin + rng.choice([1, 1, 40])
        rows = rng.permutation(np.flatnonzero((ticks[:, start:stop] >= 0).any(axis=1)))
        part = (rows, slice(start, stop))
        found = find_shifts(
            ticks[part],
            3 * models[rows],
            FIRST_DAY + start,
            begin - start,
            afresh[part],
            history[part],
        )
        assert_same(found, [each[rows, begin:stop] for each in whole])


def test_real_models_are_seldom_warned_and_their_breaks_are_noticed(shared):
    groups, rng = read_groups(shared / "data/leka2019/pairs.csv"), np.random.default_rng(0)
    rate, share = warning_rate([group.untouched() for group in groups])
    assert rate < 0.86
    assert share < 0.03

    noticed = []
    for group in groups:
        for row in group.sound:
            ticks, days = broken(group.ticks, row, FAULTS["odds x9"], rng)
            noticed.append(group.shifted(ticks)[row, days[:7]].any())
    assert np.mean(noticed) > 0.5
