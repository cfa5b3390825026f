import io
import re

import polars as pl
import pytest

from monitor.records.errors import InputError
from monitor.verification.scores.simulation import KUBO_CASES
from tests.building import at, flare, forecast, forecasts, listing, store
from tests.cli.analysing import ODD_NAME, rows, run, three_series
from tests.processes import cli
from tests.verification.samples import series

COMMANDS = (
    "diagnose",
    "recalibrate",
    "compare",
    "largest-flare",
    "curves",
    "skill",
    "contingency --threshold 0.3",
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return three_series(tmp_path_factory)


@pytest.fixture(scope="module")
def imported(file):
    url = f"sqlite:///{file.parent}/monitor.db"
    run("import", file, "--db", url)
    return url


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_and_the_database_give_the_same(command, file, imported):
    assert rows(*command.split(), file) == rows(*command.split(), "--db", imported) != []


@pytest.mark.parametrize("command", COMMANDS)
def test_tables_keep_a_name_as_text(command, file):
    assert ODD_NAME in run(*command.split(), file)


@pytest.mark.parametrize("command", COMMANDS)
def test_one_day_is_enough_to_run_and_none_is_refused(command, file):
    assert rows(*command.split(), file, "--to", "2020-01-01")
    assert "sound" in run(*command.split(), file, "--to", "2020-01-01")
    with pytest.raises(InputError, match="no scored pairs match"):
        run(*command.split(), file, "--to", "2019-12-31")


@pytest.mark.parametrize("command", [*COMMANDS, "verify", "status"])
def test_csv_holds_the_rows_of_the_json(command, file, imported):
    arguments = *command.split(), *(["--db", imported] if command == "status" else [file])
    table = pl.read_csv(io.StringIO(run(*arguments, "--format", "csv")), infer_schema_length=None)
    expected = rows(*arguments)
    assert set(table["model"]) >= {"sound", f"'{ODD_NAME}"}  # text, and not a formula
    if command == "curves":
        points = table.filter(curve="thresholds")["pss"].to_list()
        assert points == [point["pss"] for row in expected for point in row["thresholds"]]
        return
    for name, value in expected[0].items():
        if isinstance(value, int | float):
            assert table[name].to_list() == [row[name] for row in expected]
        elif isinstance(value, dict):
            assert table[f"{name}_hits"].to_list() == [row[name]["hits"] for row in expected]


def test_several_files_are_read_as_one(file, tmp_path):
    for at_, part in enumerate(pl.read_csv(file).partition_by("model")):
        part.write_csv(tmp_path / f"{at_}.csv")
    assert rows("verify", *tmp_path.iterdir()) == rows("verify", file)


def test_a_misspelt_rival_is_not_passed_over(file):
    with pytest.raises(InputError, match="match for suond"):
        run("compare", file, "--model", ODD_NAME, "--model", "suond")


def test_the_confidence_setting_sets_the_bars(file, tmp_path):
    (tmp_path / "settings.yml").write_text("confidence: 0.8")

    def width(*options):
        (row,) = rows("curves", file, "--event", "X1+", "--bins", 1, *options)
        return row["reliability"][0]["consistency_high"] - row["reliability"][0]["consistency_low"]

    assert width("--config", tmp_path / "settings.yml") / width() == pytest.approx(0.5, abs=0.1)


def test_simulated_pairs_can_be_diagnosed(tmp_path):
    (tmp_path / "case2.csv").write_text(run("simulate", "--case", 2))
    whole = rows("diagnose", tmp_path / "case2.csv")[1]
    assert (whole["model"], whole["fault"]) == ("simulated-case-2", "class-balanced")
    assert whole["threshold"] == pytest.approx(0.5, abs=0.1)


def test_simulate_is_seeded_and_takes_any_parameters():
    assert run("simulate", "--pairs", 50) == run("simulate", "--pairs", 50, "--seed", 0)
    assert run("simulate", "--pairs", 50) != run("simulate", "--pairs", 50, "--seed", 1)
    third = pl.read_csv(io.StringIO(run("simulate", "--case", 3)))
    analytic = KUBO_CASES[3].reliability(third["probability"])
    assert third["true_probability"].to_numpy() == pytest.approx(analytic, abs=1e-4)
    own = pl.read_csv(io.StringIO(run("simulate", "--a", 4, "--b", 2, "--base-rate", 0.3)))
    assert own["outcome"].mean() == pytest.approx(0.3, abs=0.015)
    assert own.filter(outcome=1)["probability"].mean() == pytest.approx(4 / 6, abs=0.01)


def test_a_threshold_may_be_a_percentage(file):
    assert rows("contingency", file, "--threshold", "7%") == rows(
        "contingency", file, "--threshold", 0.07
    )
    assert "write it as 0.5" in cli("contingency", file, "--threshold", "half", expect=2).stderr


def test_a_period_with_only_earlier_pairs_is_refused(file):
    with pytest.raises(InputError, match="no scored pairs match"):
        run("skill", file, "--from", "2030-01-01")


def followed(advice, folder, db=None):
    """Does as a piece of advice says, and gives the options that name its settings."""
    (folder / "settings.yaml").write_text(re.search(r"add\s`(.*?)`\sto", advice)[1])
    if db:
        command = re.search("`flare-monitor (.*?) FILE`", advice)[1].split()
        run(*command, folder / "settings.yaml", "--db", db)
    return "--config", folder / "settings.yaml"


@pytest.fixture
def class_only(sqlite_database):
    """A model that forecasts M alone and X, and another that forecasts M1+."""
    said = [(ODD_NAME, "M", 0.4), (ODD_NAME, "X", 0.1), ("b", "M1+", 0.3)]
    issued = (forecast(day, p, event=e, model=m) for m, e, p in said for day in range(3))
    store(sqlite_database, forecasts(*issued), listing(at(0), at(3), flare(1, 12, "X2")))


@pytest.mark.usefixtures("class_only")
def test_the_advice_of_largest_flare_lets_the_forecasts_in(sqlite_url, tmp_path):
    followed(run("largest-flare", "--db", sqlite_url), tmp_path, sqlite_url)
    (row,) = rows("largest-flare", "--db", sqlite_url, "--model", ODD_NAME)
    assert (row["events"], row["sets"]) == (["M1+", "X1+"], 3)


@pytest.mark.usefixtures("class_only")
def test_the_advice_of_compare_makes_the_models_comparable(sqlite_url, tmp_path):
    command = ("compare", "--db", sqlite_url, "--event", "M1+", "--model", ODD_NAME, "--model", "b")
    followed(cli(*command, expect=1).stderr, tmp_path, sqlite_url)
    assert [(row["pairs"], row["events"]) for row in rows(*command)] == [(3, 1)] * 2


def test_the_advice_of_compare_lets_a_model_of_regions_meet_one_of_the_disk(tmp_path):
    regions = [series([0.5, 0.5], [flared, 0], model="r", region=1 + flared) for flared in (0, 1)]
    pl.concat([series([0.6, 0.1], [1, 0]), *regions]).write_csv(file := tmp_path / "pairs.csv")
    ranking = rows("compare", file, *followed(run("compare", file), tmp_path))
    (derived,) = (row for row in ranking if (row["model"], row["scope"]) == ("r", "disk"))
    assert (derived["rank"], derived["score"]) == (2, pytest.approx((0.25**2 + 0.75**2) / 2))
    assert [row["notes"] for row in ranking] == [[]] * 3
