"""Advice rests on the days since the model last changed, and does no harm."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from monitor.records.days import Days
from monitor.settings.scoring import Scoring
from monitor.sources.files import read_paths
from monitor.status.advice import diagnose, remedy_for
from monitor.status.changes import Cause, Change, last_change
from monitor.status.corrections import proven_correction, recalibration_of
from monitor.status.history import review
from monitor.status.reading import read_histories
from monitor.verification.advice.mending import seeming_mend
from monitor.verification.alerts.days import Daily
from monitor.verification.scores.counts import Counts, to_ticks
from tests.building import given, pairs_frame, simulated_pairs, snapshot_of, store
from tests.verification.samples import flares, solar

FIRST = date(2020, 1, 1)


def day(number):
    return FIRST + timedelta(number)


def history_of(pairs, **settings):
    (history,) = review(pairs, Scoring(**settings))
    return history


def advice_on(history, last):
    return remedy_for(history.view(0.99, Days(last=last)))


def balanced_regions(seed):
    """Six regions, forecast with odds 30 times too high."""
    rng = np.random.default_rng(seed)
    truths = [solar(rng, 500) / 2 for _ in range(6)]
    frames = (pairs_frame(expit(logit(t) + np.log(30)), flares(rng, t, 0.5)) for t in truths)
    return pl.concat(f.with_columns(region=pl.lit(at, pl.Int64)) for at, f in enumerate(frames, 1))


def mended_with_its_table(pairs, last):
    table = proven_correction(history_of(pairs.filter(pl.col("date") <= last)), last)
    mended = pl.when(pl.col("date") > last).then(table.apply(pairs["probability"].to_numpy()))
    return history_of(pairs.with_columns(probability=mended.otherwise("probability")))


@pytest.mark.parametrize("seed", range(3))
def test_a_model_mended_with_our_table_is_never_told_to_apply_it_again(seed):
    history = mended_with_its_table(balanced_regions(seed), day(364))
    assert advice_on(history, day(364)).diagnosis.fault in ("too high", "class-balanced")
    for later in (1, 2, 5, 10, 20, 41, 70, 135):
        last = day(364 + later)
        assert not recalibration_of(history, Days(last=last)).recommended
        remedy = advice_on(history, last)
        assert remedy.diagnosis.fault is None
        assert (remedy.diagnosis.threshold or 0) < 0.3
        assert remedy.since >= day(360)


def test_a_forecast_that_is_not_scored_yet_can_show_the_mend():
    history = mended_with_its_table(balanced_regions(0), day(364))
    waiting = history.pairs.filter(date=day(365)).with_columns(reason=pl.lit("pending"))
    scored = replace(history, pairs=history.pairs.filter(pl.col("date") <= day(364)))
    assert proven_correction(scored, day(365))
    assert not proven_correction(scored, day(500))  # too old to go by
    assert not proven_correction(replace(scored, unscored=waiting), day(365))


def test_a_new_fault_is_corrected_from_its_own_days():
    history = history_of(simulated_pairs(0, 700, faulty=slice(500, None)))
    found, remedy = recalibration_of(history), advice_on(history, day(699))
    assert found.recommended
    assert found.days.first == remedy.since
    assert day(450) < remedy.since < day(510)
    assert found.correction.apply(0.68) == pytest.approx(0.2, abs=0.06)
    assert remedy.diagnosis.threshold == pytest.approx(0.68, abs=0.04)


@pytest.mark.parametrize("since", [400, 420])
def test_a_recorded_mend_ends_the_correction(since):
    pairs = simulated_pairs(0, 410, faulty=slice(400))
    history = history_of(pairs, models={"m": {"since": day(since)}})
    found = recalibration_of(history)
    assert not found.recommended
    assert f"it was mended on {day(since)}" in found.advice
    assert f"was mended on {day(since)}" in history.view(0.99).explanation


@pytest.mark.parametrize(
    ("began", "last", "change"),
    [
        (180, 199, (180, Cause.SHIFTED)),
        (130, 169, (170, Cause.SHIFT_ENDED)),
        (20, 39, (40, Cause.SHIFT_ENDED)),  # brief, but half of all that came before
        (80, 169, (80, Cause.SHIFTED)),  # its new place has become usual
    ],
)
def test_a_shift_is_a_change(began, last, change):
    verdict = history_of(simulated_pairs(0, 200)).view(0.99).verdict
    found = last_change(None, verdict, [], [Days(day(began), day(last))])
    assert found == (day(change[0]), change[1])


def test_a_passing_shift_is_no_change_and_hides_none():
    verdict = history_of(simulated_pairs(0, 200)).view(0.99).verdict
    lasting, passing = Days(day(10), day(99)), Days(day(170), day(179))
    assert last_change(None, verdict, [], [passing]) is None
    assert last_change(None, verdict, [], [lasting, passing]) == (day(10), Cause.SHIFTED)


def test_an_alert_is_not_contradicted_by_a_diagnosis_of_other_forecasts():
    rng = np.random.default_rng(0)
    p = np.tile([0.05, 0.9], 200)
    view = history_of(pairs_frame(p, flares(rng, np.tile([0.08, 0.2], 200)))).view(0.99)
    under = replace(view.verdict, direction=-1, band_low=0.05, band_high=0.05)
    advice = remedy_for(replace(view, verdict=under)).diagnosis.advice
    assert "too low: they said 5% on average" in advice
    assert "too high" not in advice


def test_a_few_days_that_fit_are_not_called_too_high():
    pairs = pairs_frame(np.full(400, 0.98), (np.arange(400) % 33 > 0) & (np.arange(400) >= 300))
    view = history_of(pairs).view(0.99)
    assert view.unreliable
    remedy = remedy_for(replace(view, change=Change(day(300), Cause.SHIFTED)))
    assert (remedy.since, remedy.diagnosis.fault) == (day(300), None)
    assert "do not show the alert's fault" in remedy.diagnosis.advice


def test_the_forecasts_above_a_quoted_range_are_counted_too():
    p = np.tile([0.5, 0.5, 0.5, 0.9], 100)
    advice = diagnose(Counts.of(to_ticks(p), p == 0.9), 20, 1.5).advice
    assert "followed 0 of 300 forecasts (0%). Above that, a flare followed 100 of 100." in advice


def test_forecasts_under_an_alert_are_never_to_be_kept_as_issued():
    found = recalibration_of(history_of(pairs_frame(np.full(50, 0.9), np.arange(50) % 10 == 0)))
    assert not found.recommended
    assert found.advice.startswith("No correction is proven: a trial needs")
    assert "do not use the forecasts as issued" in found.advice
    assert found._replace(faulty=False).advice.startswith("It is too soon to say")


def test_a_snapshot_says_what_the_history_does_and_reads_no_pairs_in_vain(sqlite_database):
    faults = {"sound": slice(0), "broken": slice(400, 600), "mended": slice(200, 400)}
    frames = [
        simulated_pairs(0, 600, own, model=name, event=f"M{at}+")
        for at, (name, own) in enumerate(faults.items(), 1)
    ]
    resumed = simulated_pairs(1, 600, model="resumed", event="X1+")
    frames += [resumed[:400], resumed[500:]]
    store(sqlite_database, given(pl.concat(frames)))
    views = {view.key.model: view for view in snapshot_of(sqlite_database).series}
    assert [name for name, view in views.items() if not view.advised_pairs] == ["sound"]
    with sqlite_database.read() as connection:
        for history in read_histories(connection):
            assert remedy_for(history.view(0.99)) == remedy_for(views[history.key.model])


def test_a_stored_shift_bounds_the_advice(database):
    rng = np.random.default_rng(0)
    truth = solar(rng, 400)
    outcomes, strayed = flares(rng, truth), (np.arange(400) >= 300) & (np.arange(400) < 340)
    for model, step in (("a", 0), ("b", 0), ("c", 0), ("strays", -2)):
        issued = expit(logit(truth) + rng.normal(0, 0.2, 400) + step * strayed)
        store(database, given(pairs_frame(issued, outcomes, model=model)))
    (view,) = (view for view in snapshot_of(database).series if view.key.model == "strays")
    assert view.change.cause == Cause.SHIFT_ENDED
    assert day(340) <= remedy_for(view).since < day(360)


def test_a_blurred_window_says_why_its_figures_are_withheld():
    pairs = simulated_pairs(0, 200).with_columns(pl.col("probability") / 1e6)
    view = history_of(pairs).view(0.99)
    assert view.windows["all"].figures.auc is None
    assert "are withheld (30d, 90d, 365d, all): probabilities are kept to" in view.explanation


@pytest.fixture(scope="module")
def benchmark(shared):
    (batch,) = read_paths([shared / "data/leka2019/pairs.csv"]).batches
    return {f"{h.key.model} {h.key.event}": h for h in review(batch.pairs, Scoring())}


def gain_from(history, reviews):
    """The share of the Brier score saved by taking each review's advice until the next."""
    days, p, outcomes = (history.pairs[n].to_numpy() for n in ("date", "probability", "outcome"))
    used = p.copy()
    for review_day in reviews:
        found = recalibration_of(history, Days(last=review_day - timedelta(2)))
        later = days >= np.datetime64(review_day)
        used[later] = found.correction.apply(p[later]) if found.recommended else p[later]
    after = days >= np.datetime64(reviews[0])
    return 1 - ((used - outcomes)[after] ** 2).sum() / ((p - outcomes)[after] ** 2).sum()


def test_the_recommendation_pays_on_the_benchmark(benchmark):
    found = {name: recalibration_of(history) for name, history in benchmark.items()}
    gains = {name: each.trial.gain for name, each in found.items() if each.recommended}
    print({name: f"{gain:.0%}" for name, gain in gains.items()})
    assert gains["MCSTAT M1+"] >= 0.3
    before_it_shifted = recalibration_of(benchmark["NJIT M1+"], Days(last=date(2017, 8, 31)))
    assert before_it_shifted.recommended
    assert before_it_shifted.trial.gain >= 0.6


@pytest.mark.parametrize("quarters", [range(1, 8), [4]], ids=["each quarter", "once"])
def test_following_the_recommendation_pays_and_harms_no_series(benchmark, quarters):
    gains = {
        name: gain_from(history, [history.pairs["date"][0] + timedelta(91 * n) for n in quarters])
        for name, history in benchmark.items()
    }
    print({name: f"{gain:.0%}" for name, gain in gains.items() if gain})
    assert gains["MCSTAT M1+"] >= 0.3
    assert gains["NJIT M1+"] >= 0.4
    assert min(gains.values()) >= -0.05


def test_a_lull_does_not_pass_for_a_mend():
    """The model goes on saying 0%, which is too low only while there are flares."""
    rng = np.random.default_rng(0)
    p = rng.choice([0, 0.5], 400)
    outcomes = flares(rng, np.where(p, 0.7, 0.3))
    p[350:], outcomes[350:] = 0, 0
    assert seeming_mend(Daily(np.arange(400), to_ticks(p), outcomes), 1) is None
