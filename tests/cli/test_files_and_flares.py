"""Forecasts and lists of flares are judged straight from files, as an import would judge them."""

import numpy as np
import polars as pl
import pytest

import monitor
from monitor.verification.scores.references import REFERENCES
from tests.cli.analysing import invoke, rows, run
from tests.processes import cli

DAYS = 150
LISTED = ("--min-class", "C", "--covers", "2023-01-01", "2023-06-30")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A desk that issues at 00:00 and 12:00, the flares that came, and a database of both."""
    folder, rng = tmp_path_factory.mktemp("desk"), np.random.default_rng(0)
    hours = np.datetime64("2023-01-01T00", "us") + np.arange(24 * DAYS) * np.timedelta64(1, "h")
    starts = np.sort(rng.choice(hours, 200, replace=False)) + np.timedelta64(20, "m")
    sizes = rng.choice(["C2.0", "M1.5"], 200, p=[0.8, 0.2])
    flares = pl.DataFrame({"start": starts, "class": sizes})
    opens = hours[::12]
    forecasts = pl.DataFrame(
        {"model": "desk", "event": "M1+", "issued_at": opens, "valid_from": opens}
        | {"probability": rng.uniform(0.1, 0.4, len(opens)).round(2)}
    )
    files = folder / "desk.csv", folder / "flares.csv"
    forecasts.write_csv(files[0])
    flares.write_csv(files[1])
    url = f"sqlite:///{folder}/monitor.db"
    said = cli("import", *files, *LISTED, "--db", url).stdout
    ago = (starts[sizes == "M1.5"][:, None] - opens) / np.timedelta64(1, "h")
    pairs = forecasts.with_columns(outcome=((ago >= 0) & (ago < 24)).any(axis=0))
    return files, url, said, pairs


@pytest.mark.parametrize("command", ["skill", "compare", "contingency --threshold 0.3"])
def test_files_give_what_their_import_gives(command, desk):
    files, url, *_ = desk
    stored = rows(*command.split(), "--db", url, "--model", "desk")
    assert rows(*command.split(), *files, *LISTED) == stored != []


def test_a_second_issue_is_told_of_and_can_be_scored(desk):
    files, url, imported, pairs = desk
    assert "not scored: 150 of desk" in imported
    assert "--opens 12" in imported
    for source in ((*files, *LISTED), ("--db", url, "--model", "desk")):
        said = cli("skill", *source).stderr
        assert "scored 150 of 300 forecasts; left out 150 overlapping" in said
        assert "--opens" in said
        (row,) = rows("contingency", "--threshold", 0, "--opens", 12, *source)
        assert (row["hits"], row["hits"] + row["false_alarms"]) == (
            pairs[1::2]["outcome"].sum(),
            150,
        )
    whole = rows("verify", *files, *LISTED, "--opens", 12)[-1]
    errors = (pairs["probability"] - pairs["outcome"]) ** 2
    assert whole["brier"] == pytest.approx(errors[1::2].mean())
    assert "they open in hour 0, 12" in cli("skill", "--db", url, "--opens", 6, expect=1).stderr


def test_python_compares_frames_and_files_as_the_command_does(desk):
    (forecasts, flares), *_ = desk
    printed = rows("compare", forecasts, flares, *LISTED, "--opens", 12)
    assert {row["model"] for row in printed} == {"desk", *REFERENCES}
    tables = monitor.read(
        forecasts, pl.read_csv(flares), min_class="C", covers=LISTED[3:], opens=12
    )
    assert monitor.compare(tables).to_dicts() == printed
    assert "table 2: read as flares" in repr(tables)
    with pytest.raises(monitor.InputError, match=r"is this list complete.*`min_class`"):
        monitor.compare([forecasts, pl.read_csv(flares)])


def test_pairs_of_another_event_than_the_flares_show_are_warned_of(desk, tmp_path):
    (_, flares), *_, pairs = desk
    pairs[::2].select("probability", "outcome", date="valid_from").write_csv(tmp_path / "ours.csv")
    for event, warned in (("M1+", False), ("C1+", True)):
        said = invoke("skill", tmp_path / "ours.csv", flares, *LISTED, "--event", event).stderr
        assert (f"outcomes of ours {event} differ from the flares" in said) == warned


def test_the_gate_goes_by_flare_history_and_spares_the_monitors_own_models(desk):
    _, url, *_ = desk
    stored = rows("skill", "--db", url, "--model", "desk")
    skills = {row["reference"]: row["skill"] for row in stored}
    assert skills["flare-history"] > max(skills["climatology"], 0) + 0.01
    for margin, code in ((-0.001, 0), (0.001, 1)):
        result = invoke("skill", "--db", url, "--fail-below", skills["flare-history"] + margin)
        assert (result.exit_code, "against flare-history is below" in result.stderr) == (code, code)
    assert "M1+ (day 1): skill over flare history" in result.stdout
    early = invoke("skill", "--db", url, "--to", "2023-01-10", "--fail-below", -100)
    assert (early.exit_code, "undefined" in early.stderr) == (1, True)


def test_the_gate_passes_no_model_that_it_could_not_score(desk, tmp_path):
    files, *_ = desk
    (tmp_path / "later.csv").write_text("event,valid_from,probability\nM1+,2024-01-01,0.2")
    gate = ("skill", *files, *LISTED, "--fail-below", -100)
    assert invoke(*gate).exit_code == 0
    result = invoke(*gate, tmp_path / "later.csv")
    assert (result.exit_code, "later M1+ (day 1): its skill is undef" in result.stderr) == (1, True)
    with pytest.raises(monitor.InputError, match="no series of dsek"):
        invoke(*gate, "--model", "desk", "--model", "dsek")


def test_the_consensus_is_ranked_only_by_name(desk):
    _, url, *_ = desk
    for named, ranked in (((), 1), (("--model", "desk", "--model", "consensus"), 2)):
        found = rows("compare", "--db", url, *named)
        assert sorted(row["model"] for row in found) == sorted(["desk", "consensus", *REFERENCES])
        assert sum(not row["reference"] for row in found) == ranked


def test_time_that_no_list_covers_is_not_taken_as_quiet(desk):
    files, *_ = desk
    whole = rows("verify", *files, *LISTED[:-2], "2023-02-01", "2023-06-30", "--opens", 0)[-1]
    assert (whole["pairs"], whole["pending"]) == (DAYS - 31, 31)


def test_a_choice_that_matches_nothing_is_told_what_the_files_hold(desk):
    with pytest.raises(monitor.InputError, match=r"the files hold desk M1\+ \(day 1\)"):
        invoke("verify", *desk[0], *LISTED, "--event", "M1+/12h")


def test_forecasts_or_flares_alone_are_refused(desk):
    (forecasts, flares), *_ = desk
    assert "a list of flares" in cli("verify", forecasts, expect=1).stderr
    assert "flares alone" in cli("verify", flares, *LISTED, expect=1).stderr


@pytest.fixture(scope="module")
def export(desk):
    files, url, *_ = desk
    path = files[0].with_name("export.csv")
    path.write_text(run("export", "pairs", "--db", url))
    return path


def test_an_export_is_ranked_as_its_database_is(desk, export):
    _, url, *_ = desk
    stored = rows("compare", "--db", url, "--event", "M1+")
    assert rows("compare", export, "--event", "M1+") == stored
    for pairs in (export, pl.read_csv(export)):
        ranked = monitor.compare(pairs).filter(reference=False)
        assert ranked["model"].to_list() == ["desk"]
        derived = monitor.verify(pairs).filter("derived")
        assert set(derived["model"]) == {"consensus", "flare-history"}


@pytest.mark.parametrize("gate", ["verify --fail-on unreliable", "skill --fail-below -1"])
def test_a_gate_spares_what_an_export_marks_unless_it_is_named(gate, export, tmp_path):
    wrong = pl.when(model="consensus").then(pl.col("probability") ** 0.02).otherwise("probability")
    pairs = pl.read_csv(export).filter(event="M1+").with_columns(probability=wrong)
    pairs.write_csv(marked := tmp_path / "marked.csv")
    pairs.with_columns(derived=0).write_csv(own := tmp_path / "own.csv")
    for words, code in (([marked], 0), ([marked, "--model", "consensus"], 1), ([own], 1)):
        assert invoke(*gate.split(), *words).exit_code == code
