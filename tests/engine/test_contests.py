"""What several models decide together: who has shifted, and their consensus."""

import io
from datetime import date

import numpy as np
import polars as pl
from scipy.special import expit

from monitor.engine.withdrawal import withdraw_model
from monitor.records.days import ALL_TIME
from monitor.sources.files import read_paths
from monitor.sources.tables import TableOptions
from monitor.store.database import Database
from tests.building import (
    at,
    configure,
    forecast,
    forecasts,
    given,
    models_at,
    pairs_frame,
    recount_differences,
    snapshot_of,
    store,
    whole_state,
)
from tests.processes import cli

DAYS, BREAK = 900, 870


def one_sun(seed=0):
    """Four models of one simulated Sun. From BREAK on, `d` says odds 30 times too high."""
    rng = np.random.default_rng(seed)
    truth = np.sin(np.arange(DAYS) / 9) + rng.normal(-1.5, 0.5, DAYS)
    flared = rng.random(DAYS) < expit(truth)
    fault = {"d": np.log(30) * (np.arange(DAYS) >= BREAK)}
    return {
        name: pairs_frame(
            expit(truth + rng.normal(0, 0.3, DAYS) + fault.get(name, 0)).round(2),
            flared,
            model=name,
            event="M" if name == "c" else "M1+",
        )
        for name in "abcd"
    }


def views(database):
    return {view.key.model: view for view in snapshot_of(database).series}


def test_shifts_and_the_consensus_are_the_same_in_any_order(database, tmp_path):
    models, rng = one_sun(), np.random.default_rng(1)
    with Database(f"sqlite:///{tmp_path}/clean.db") as clean:
        configure(clean)
        store(clean, *map(given, models.values()))
        expected = whole_state(clean)
    pieces = [each[a:b] for each in models.values() for a, b in ((0, 800), (800, 880), (880, DAYS))]
    store(database, given(models["a"].with_columns(model=pl.lit("mistake"))))
    for at_ in rng.permutation(len(pieces)):
        store(database, given(pieces[at_]))
    with database.write() as connection:
        withdraw_model(connection, "mistake", ALL_TIME)
    assert whole_state(database) == expected
    assert recount_differences(database) == []
    assert {name: bool(view.shift) for name, view in views(database).items()} == {
        name: name == "d" for name in (*models, "consensus")
    }


def test_a_shift_is_seen_before_any_outcome_and_suspends_trust(sqlite_database):
    models = one_sun()
    store(sqlite_database, *(given(each[:BREAK]) for each in models.values()))
    offset = (date(2020, 1, 1) - at(0).date()).days
    assert models_at(sqlite_database, at(offset + BREAK))["d"].group == "trusted"
    waiting = [
        forecast(offset + day, each["probability"][day], model=name, event=each["event"][0])
        for name, each in models.items()
        for day in range(BREAK, BREAK + 8)
    ]
    store(sqlite_database, forecasts(*waiting))
    now = models_at(sqlite_database, at(offset + BREAK + 4))
    assert [now[name].entries[0].standing for name in "abcd"] == ["ok", "ok", "ok", "shifted"]
    assert not now["consensus"].notifies
    assert now["consensus"].entries[0].view.unscored["pending"] == 8


def test_verify_gives_the_databases_timeline_and_makes_no_consensus(
    sqlite_database, sqlite_url, tmp_path
):
    pairs = pl.concat(one_sun().values())
    store(sqlite_database, given(pairs))
    pairs.select("model", "event", "date", "probability", "outcome").write_csv(tmp_path / "in.csv")
    cli("verify", tmp_path / "in.csv", "--timeline", tmp_path / "out.csv")
    stored = pl.read_csv(
        io.StringIO(cli("export", "timeline", "--db", sqlite_url).stdout), infer_schema=False
    )
    found = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert found.equals(stored.filter(pl.col("model") != "consensus"))
    assert set(found.filter(shifted="1").select("model", "trusted").rows()) == {("d", "0")}


def test_a_users_model_keeps_the_name_consensus(sqlite_database, sqlite_url, tmp_path):
    store(sqlite_database, *(given(each[:40]) for each in one_sun().values()))
    before = whole_state(sqlite_database)
    (tmp_path / "out.csv").write_text(cli("export", "pairs", "--db", sqlite_url).stdout)
    store(sqlite_database, *read_paths([tmp_path / "out.csv"], TableOptions()).batches)
    assert whole_state(sqlite_database) == before

    store(sqlite_database, given(pairs_frame([0.77], [1], model="consensus")))
    sizes = {name: v.windows["all"].figures.pairs for name, v in views(sqlite_database).items()}
    assert (sizes["consensus"], sizes["consensus (derived)"]) == (1, 9)
    assert recount_differences(sqlite_database) == []

    # Its later days leave the derived consensus alone.
    was = snapshot_of(sqlite_database).revisions
    store(sqlite_database, given(pairs_frame([0.77, 0.5], [1, 0], model="consensus")))
    now = snapshot_of(sqlite_database).revisions
    assert [key.model for key in now if now[key] != was[key]] == ["consensus"]
    assert recount_differences(sqlite_database) == []
    cli("withdraw", "--model", "consensus", "--yes", "--db", sqlite_url)
    assert whole_state(sqlite_database) == before


def test_a_contest_that_falls_below_three_models_leaves_nothing(sqlite_database, monkeypatch):
    models = one_sun()
    store(sqlite_database, *(given(models[name]) for name in "abd"))
    assert views(sqlite_database)["d"].shift
    monkeypatch.setattr("monitor.pairing.contests._BLOCK_CELLS", 300)
    assert recount_differences(sqlite_database) == [], "short blocks give the same"
    with sqlite_database.write() as connection:
        withdraw_model(connection, "b", ALL_TIME)
    shifts = {name: view.shift for name, view in views(sqlite_database).items()}
    assert (shifts, recount_differences(sqlite_database)) == ({"a": None, "d": None}, [])
