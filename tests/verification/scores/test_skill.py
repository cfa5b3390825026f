from datetime import date

import numpy as np
import polars as pl
import pytest

from monitor.records.days import Days
from monitor.records.errors import InputError
from monitor.verification.scores.proper import ranked_rule
from monitor.verification.scores.skill import league, skill
from tests.verification.samples import flares, series, solar

SCORED = np.r_[31:500]  # a day-1 forecast first has 30 known days behind it on day 31


@pytest.fixture(scope="module")
def record():
    rng = np.random.default_rng(0)
    truth = solar(rng, 500)
    outcomes = flares(rng, truth)
    return truth, outcomes, outcomes * (rng.random(500) < 0.25)


def climatology(outcomes, days, lead=1):
    return np.array([outcomes[: day - lead][-120:].mean() for day in days])


def recount(p, outcomes, days, lead=1):
    references = (climatology(outcomes, days, lead), outcomes[days - lead - 1])
    error, *others = (((each - outcomes[days]) ** 2).sum() for each in (p[days], *references))
    return pytest.approx([1 - error / other for other in others], abs=1e-5)


def test_each_lead_has_the_references_known_at_its_issue(record):
    p, outcomes, _ = record
    found = skill(pl.concat(series(p, outcomes, lead=lead) for lead in (3, 1)), 0.95)
    assert found["reference"].to_list() == ["climatology", "persistence"] * 2
    assert found.filter(lead=1)["skill"].to_list() == recount(p, outcomes, SCORED)
    assert found.filter(lead=3)["skill"].to_list() == recount(p, outcomes, SCORED[2:], lead=3)


def test_a_period_takes_its_references_from_earlier_days(record):
    p, outcomes, _ = record
    found = skill(series(p, outcomes), 0.95, Days(date(2021, 1, 1), date(2021, 1, 31)))
    assert found["skill"].to_list() == recount(p, outcomes, np.r_[366:397])


def test_rolling_periods_end_with_each_month_and_on_the_newest_day(record):
    p, outcomes, _ = record
    found = skill(series(p, outcomes), 0.95, Days(date(2021, 3, 5)), rolling=365)
    ends = found["last"].unique(maintain_order=True).to_list()
    assert ends == [date(2021, 3, 31), date(2021, 4, 30), date(2021, 5, 14)]
    assert found["skill"].tail(2).to_list() == recount(p, outcomes, np.r_[135:500])


def test_ranked_skill_is_that_of_the_three_states(record):
    p, outcomes, larger = record
    pairs = pl.concat([series(p, outcomes), series(p / 4, larger, event="X1+")])
    row = skill(pairs, 0.95).filter(score="rps", reference="climatology").row(0, named=True)

    def rps(m, x):
        scores = ranked_rule(np.c_[1 - m, m - x, x])
        return scores[np.arange(len(SCORED)), (outcomes + larger)[SCORED]].mean()

    model = rps(p[SCORED], p[SCORED] / 4)
    reference = rps(climatology(outcomes, SCORED), climatology(larger, SCORED))
    assert (row["event"], row["pairs"]) == ("M1+ X1+", len(SCORED))
    assert (row["model_score"], row["skill"]) == pytest.approx(
        (model, 1 - model / reference), abs=1e-5
    )


def test_a_set_waits_for_the_climatology_of_all_its_events(record):
    p, outcomes, larger = record
    pairs = pl.concat([series(p, outcomes), series(p / 4, larger, event="X1+")[100:]])
    assert skill(pairs, 0.95).filter(score="rps")["pairs"].to_list() == [369] * 2


def test_a_lull_proves_no_skill():
    outcomes = np.r_[[1, 0] * 30, [0] * 60]
    row = skill(series([0.0] * 120, outcomes), 0.95, Days(date(2020, 3, 1))).row(0, named=True)
    assert (row["skill"], row["skill_low"]) == (1, None)


def test_one_run_of_flare_days_gives_no_interval_and_february_can_have_one():
    def interval(february):
        outcomes = np.r_[np.arange(397) % 4 == 0, np.isin(np.arange(28), february)].astype(int)
        found = skill(series(0.1 + 0.3 * outcomes, outcomes), 0.95, Days(date(2021, 2, 1)))
        assert found["pairs"][0] == 28
        return found["skill_low"][0]

    assert interval(range(3, 11)) is None
    assert interval([3, 4, 12, 13, 20]) > 0
    assert interval([*range(15), 20]) > 0  # no one region stays in view for so long


def with_history(pairs, chance):
    ticks = pl.Series(np.rint(chance * 1e6), nan_to_null=True).cast(pl.Int64)
    return pairs.with_columns(flare_history=ticks)


def test_flare_history_is_scored_on_the_days_that_it_has(record):
    p, outcomes, _ = record
    chance = np.r_[[np.nan] * 10, [0.3] * 490]
    pairs = with_history(series(p, outcomes), chance)
    row = skill(pairs, 0.95).filter(reference="flare-history").row(0, named=True)
    model, reference = (((each - outcomes)[10:] ** 2).mean() for each in (p, chance))
    assert (row["pairs"], row["skill"]) == (490, pytest.approx(1 - model / reference))
    assert row["skill_low"] < row["skill"] < row["skill_high"]
    assert "flare-history" not in skill(pairs, 0.95, Days(last=date(2020, 1, 10)))["reference"]


def test_the_league_joins_the_events_and_windows_of_a_class(record):
    p, outcomes, larger = record
    entries = [
        series(p**0.5, outcomes, model="high", event="M"),
        series(p, outcomes, model="noon", event="M1+/12h", opens=720),
        series(p / 2 + outcomes / 2, outcomes, model="consensus"),
        series(outcomes[:9] * 1.0, outcomes[:9], model="lucky"),
        series(p / 4, larger, model="high", event="X1+"),
    ]
    pairs = pl.concat(entries)
    table = league(skill(with_history(pairs, np.full(len(pairs), 0.2)), 0.95), ["consensus"])
    assert table.select("class", "model", "rank").rows() == [
        ("M1+", "consensus", None),
        ("M1+", "noon", 1),
        ("M1+", "high", 2),
        ("M1+", "lucky", 3),
        ("X1+", "high", 1),
    ]
    assert league(skill(pairs, 0.95)).is_empty()


def test_a_new_series_has_a_row_and_no_figure():
    assert skill(series([0.1], [0]), 0.95).select("pairs", "skill").rows() == [(0, None)] * 2
    assert skill(series([0.1], [0]), 0.95, rolling=365).is_empty()


def test_a_rolling_period_is_at_least_a_month():
    with pytest.raises(InputError, match="27 to 36,525 days; got 0"):
        skill(series([0.1], [0]), 0.95, rolling=0)


def test_intervals_cover_the_skill_of_clustered_days():
    rng = np.random.default_rng(0)
    year, pairs, expected = np.r_[120:485], [], []
    for run in range(200):
        p = solar(rng, 485)
        outcomes = flares(rng, p, clustering=0.5)
        pairs.append(series(p, outcomes, model=f"{run:03}"))
        noise = (p * (1 - p))[year].sum()
        expected.append(1 - noise / (noise + ((climatology(outcomes, year) - p[year]) ** 2).sum()))
    found = skill(pl.concat(pairs), 0.95, Days(date(2020, 4, 30))).filter(reference="climatology")

    def covered(value):
        return found.select(value.is_between("skill_low", "skill_high").mean()).item()

    that_year = covered(pl.lit(pl.Series(expected)))
    long_run = covered(1 - pl.col("model_score").sum() / pl.col("reference_score").sum())
    print(f"skill: {that_year:.0%} cover the year's own, {long_run:.0%} the long run's")
    assert 0.93 <= that_year < 1
