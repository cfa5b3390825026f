import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

from monitor.status.comparing import ranking as with_words
from monitor.verification.scores.bootstrap import ratio_interval
from monitor.verification.scores.comparison import compare
from tests.verification.samples import flares, persistent, series, solar


@pytest.fixture
def rivals():
    rng = np.random.default_rng(0)
    truth = solar(rng, 400)
    outcomes = flares(rng, truth)
    return series(truth, outcomes, model="true"), series(truth**0.3, outcomes, model="high")


@pytest.mark.parametrize(
    ("score", "theirs"), [("brier", brier_score_loss), ("logarithmic", log_loss)]
)
def test_models_are_scored_on_their_common_days_alone(rivals, score, theirs):
    true, high = rivals
    ranking = compare(
        pl.concat([high[50:], true[:300]]).sample(fraction=1, shuffle=True, seed=0), score, 0.95
    )
    expected = [theirs(each["outcome"][50:300], each["probability"][50:300]) for each in rivals]
    assert ranking["score"].to_list() == pytest.approx(expected, abs=1e-6)
    assert ranking.select("model", "rank", "pairs", "left_out", "worse").rows() == [
        ("true", 1, 250, 50, False),
        ("high", 2, 250, 100, True),
    ]


def test_events_and_leads_are_never_pooled(rivals):
    true, high = rivals
    ranking = compare(pl.concat([true, high.with_columns(lead=pl.lit(2))]), "spherical", 0.95)
    assert ranking.select("lead", "rank", "pairs").rows() == [(1, 1, 400), (2, 1, 400)]


def test_models_with_no_common_day_have_no_rank(rivals):
    ranking = compare(pl.concat([rivals[0][:200], rivals[1][200:]]), "brier", 0.95)
    assert ranking.select("rank", "score", "pairs", "left_out").rows() == [(None, None, 0, 200)] * 2


def test_a_few_days_prove_no_model_worse(rivals):
    ranking = compare(pl.concat(each[:20] for each in rivals), "brier", 0.95)
    assert ranking["worse"].is_null().all()


def test_copies_of_a_region_add_no_certainty(rivals):
    once = pl.concat(rivals)
    copies = pl.concat(once.with_columns(region=pl.lit(number)) for number in range(1, 6))
    one, five = (compare(each, "brier", 0.95)["difference_low"][1] for each in (once, copies))
    assert five == pytest.approx(one)


def test_equal_models_share_a_rank(rivals):
    twins = pl.concat([rivals[0], rivals[0].with_columns(model=pl.lit("twin"))])
    assert compare(twins, "brier", 0.95).select("rank", "worse").rows() == [(1, False)] * 2


def renamed(pairs, model, **columns):
    return pairs.with_columns(
        **{name: pl.lit(v) for name, v in ({"model": model} | columns).items()}
    )


def ranked(*models):
    ranking = with_words(pl.concat(models, how="vertical_relaxed"), "brier", 0.95)
    return {row["model"]: row for row in ranking.to_dicts()}


def test_a_lull_proves_no_model_worse():
    found = ranked(series([0.01] * 60, [0] * 60), series([0.02] * 60, [0] * 60, model="b"))
    assert (found["b"]["rank"], found["b"]["worse"]) == (2, None)


def test_models_scored_against_different_flares_are_not_ranked(rivals):
    true = rivals[0]
    shifted = renamed(true, "twin").with_columns(pl.col("outcome").shift(fill_value=0))
    found = ranked(*rivals, shifted)
    assert (found["twin"]["rank"], found["true"]["pairs"]) == (None, 400)
    differing = (true["outcome"] != shifted["outcome"]).sum()
    assert f"in {differing} of the" in found["twin"]["notes"][0]


def test_a_few_disputed_outcomes_are_left_out_and_counted(rivals):
    true = rivals[0]
    twin = renamed(true, "twin").with_columns(
        outcome=true["outcome"].to_numpy() ^ (np.arange(400) < 3)
    )
    for row in ranked(true, twin).values():
        assert (row["rank"], row["pairs"], row["disputed"], row["worse"]) == (1, 397, 3, False)


def test_windows_that_open_at_other_hours_are_ranked_apart(rivals):
    midnight = [rivals[0].with_columns(opens=0), rivals[1].with_columns(opens=30)]
    noon = [renamed(each[:300], f"noon {each['model'][0]}", opens=750) for each in rivals]
    found = ranked(*midnight, *noon)
    assert [(name, row["group"], row["rank"], row["pairs"]) for name, row in found.items()] == [
        ("true", 1, 1, 400),
        ("high", 1, 2, 400),
        ("noon true", 2, 1, 300),
        ("noon high", 2, 2, 300),
    ]
    assert "from 12:00 and those of high in that from 00:00" in found["noon true"]["notes"][0]


def test_a_model_of_a_few_days_is_set_aside(rivals):
    found = ranked(*rivals, renamed(rivals[0][:5], "new"))
    assert (found["high"]["pairs"], found["high"]["worse"], found["new"]["rank"]) == (
        400,
        True,
        None,
    )
    assert "from 400 to 5" in found["new"]["notes"][0]
    assert ranked(rivals[1], renamed(rivals[0][:5], "new"))["new"]["pairs"] == 5


def test_models_that_cost_the_others_most_of_their_days_are_named(rivals):
    found = ranked(*rivals, *(renamed(rivals[0][:40], name) for name in ("new", "newer")))
    assert {row["pairs"] for row in found.values()} == {40}
    warned = {
        name for name, row in found.items() if "lacks 360 of the 400 days" in "".join(row["notes"])
    }
    assert warned == {"new", "newer"}


def test_the_model_with_the_most_gaps_is_the_one_blamed(rivals):
    true, high = rivals
    found = ranked(true[:380], high[20:], renamed(true[::2], "gappy"), renamed(high[60:], "late"))
    assert {name: row["notes"] for name, row in found.items() if row["notes"]} == {
        "gappy": ["gappy lacks 200 of the 400 days, and the ranking rests on 160."]
    }


def test_references_are_scored_on_the_same_days_and_take_no_rank(rivals):
    p, outcomes = (rivals[0][name].to_numpy() for name in ("probability", "outcome"))
    row = pl.int_range(pl.len())
    references = {
        "climatology": pl.when(row >= 60).then(300_000),
        "flare_history": pl.col("outcome") * 800_000,
        "persistence": pl.when(row >= 300).then(0),  # which lacks most days
    }
    true, high = (each.with_columns(**references) for each in rivals)
    found = ranked(true, high[50:])
    assert [(name, row["rank"], row["pairs"]) for name, row in found.items()] == [
        ("true", 1, 350),
        ("high", 2, 350),
        ("flare-history", None, 350),
        ("climatology", None, 340),
    ]
    p, outcomes = p[50:], outcomes[50:]
    own, climatology = (brier_score_loss(outcomes[10:], each) for each in (p[10:], [0.3] * 340))
    yes = p >= outcomes.mean()
    assert [found["climatology"][name] for name in ("score", "difference")] == pytest.approx(
        [climatology, climatology - own], abs=1e-6
    )
    assert "340 of the 350 pairs" in found["climatology"]["notes"][0]
    assert found["flare-history"]["difference_high"] < 0
    assert [found["true"][name] for name in ("brier_skill", "tss", "auc")] == pytest.approx(
        [
            1 - own / climatology,
            yes[outcomes == 1].mean() - yes[outcomes == 0].mean(),
            roc_auc_score(outcomes, p),
        ],
        abs=1e-5,
    )
    assert ranked(true)["true"]["verdict"].startswith("flare-history is better than true, beyond")
    alone = ranked(true.drop("flare_history"))["true"]["verdict"]
    assert alone.endswith(f"its Brier score is {1 - own / climatology:.0%} lower.")


def test_the_verdict_on_two_models_is_one_sentence(rivals):
    true, high = rivals
    scores = [brier_score_loss(each["outcome"], each["probability"]) for each in rivals]
    sure = (
        "true is better than high, beyond chance: "
        f"its Brier score is {1 - scores[0] / scores[1]:.0%} lower."
    )
    assert ranked(true, high)["high"]["verdict"] == sure
    near = renamed(true, "near").with_columns(pl.col("probability").round(1))
    assert "but that may be chance" in ranked(true, near)["near"]["verdict"]
    assert "too soon to tell" in ranked(true[:20], high[:20])["high"]["verdict"]
    assert "have the same" in ranked(true, renamed(true, "twin"))["twin"]["verdict"]
    perfect = renamed(true, "consensus").with_columns(probability=pl.col("outcome") * 1.0)
    fleet = with_words(pl.concat([true, high, perfect[50:]]), "brier", 0.95, ["consensus"])
    assert fleet.select("rank", "pairs").rows() == [(1, 400), (2, 400), (None, 350)]
    assert set(fleet["verdict"]) == {sure}


@pytest.mark.parametrize(
    ("other", "settings"),
    [
        ({"event": "M"}, ["cumulative"]),
        ({"region": 7}, ["full_disk"]),
        ({"event": "M", "region": 7}, ["cumulative", "full_disk"]),
        ({"event": "C1+"}, []),
        ({"event": "M", "lead": 2}, []),
    ],
)
def test_models_that_share_no_event_or_scope_are_told_what_would_help(rivals, other, settings):
    found = ranked(rivals[0], renamed(rivals[1], "b", **other))
    isolated, *ways = found["b"]["notes"]
    assert "compared with none" in isolated
    assert [re.search(r'"b": {(\w+): true}', way)[1] for way in ways] == settings
    assert len(found["true"]["notes"]) == 1


@pytest.mark.parametrize("days", [60, 365])
def test_intervals_cover_the_mean_of_clustered_days(days):
    rng = np.random.default_rng(0)
    bounds = [ratio_interval(persistent(rng, days, 0.5), np.ones(days), 0.95) for _ in range(400)]
    covered = np.mean([low <= 0 <= high for low, high in bounds])
    print(f"{days} days: {covered:.1%} covered")
    assert 0.9 <= covered <= 0.98


def test_the_ranking_matches_the_triptych_paper(shared):
    pairs = pl.read_csv(shared / "data/leka2019/pairs_common_days_c1.csv", try_parse_dates=True)
    published = {"NOAA": 0.144, "SIDC": 0.172, "ASSA": 0.184, "MCSTAT": 0.193}
    pairs = pairs.filter(pl.col("model").is_in(published)).with_columns(region=0, opens=0)
    ranking = compare(pairs, "brier", 0.95)
    assert ranking.select("model", pl.col("score").round(3)).rows() == list(published.items())
