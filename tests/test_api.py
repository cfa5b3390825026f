import doctest
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import monitor
from monitor import InputError
from monitor.cli import app
from tests.verification.samples import dates, flares, series, solar


@pytest.fixture(scope="module")
def pairs():
    rng = np.random.default_rng(0)
    truth = solar(rng, 200)
    outcomes = flares(rng, truth)
    return pl.concat([series(truth, outcomes), series((truth**0.3).round(4), outcomes, model="b")])


def overall(pairs):
    return monitor.verify(pairs).filter(window="all").row(0, named=True)


DATED = [
    *((name, {}) for name in ("verify", "diagnose", "recalibrate", "compare", "largest_flare")),
    ("skill", {"rolling": 90}),
    ("contingency", {"threshold": 0.3}),
]


@pytest.mark.parametrize(("name", "options"), DATED)
def test_each_function_gives_what_its_command_does(name, options, pairs, tmp_path):
    pairs.write_csv(tmp_path / "pairs.csv")
    command = [name.replace("_", "-"), str(tmp_path / "pairs.csv"), "--format", "json"]
    command += [f"--{option}={value}" for option, value in options.items()]
    printed = CliRunner().invoke(app, command, catch_exceptions=False).stdout
    returned = json.dumps(getattr(monitor, name)(pairs, **options).to_dicts(), default=str)
    assert json.loads(returned) == json.loads(printed)


@pytest.mark.parametrize(("name", "options"), DATED)
def test_each_function_describes_every_column_that_it_returns(name, options, pairs):
    function = getattr(monitor, name)
    columns = {re.sub("_(low|high)$", "", column) for column in function(pairs, **options).columns}
    assert [column for column in columns if f"`{column}" not in function.__doc__] == []


@pytest.mark.parametrize("name", sorted(set(monitor.__all__) - {"KUBO_CASES", "InputError"}))
def test_each_name_describes_its_parameters_and_has_an_example(name):
    public = getattr(monitor, name)
    parameters = [each for each in inspect.signature(public).parameters if each[0] != "_"]
    assert [each for each in parameters if f" {each}: " not in public.__doc__] == []
    assert ">>> " in public.__doc__


@pytest.mark.parametrize(("name", "options"), DATED)
def test_dates_come_back_as_dates(name, options, pairs):
    result = getattr(monitor, name)(pairs, **options)
    assert re.findall(r"'\d{4}-\d\d-\d\d'", repr(result.to_dicts())) == []
    for column in {"as_of", "since", "shifted_since", "first", "last"} & set(result.columns):
        assert result.schema[column] == pl.Date


def test_frames_and_arrays_of_every_kind_give_the_same(pairs):
    pairs = pairs.filter(model="a")
    arrays = {name: pairs[name].to_numpy() for name in ("date", "probability", "outcome")}
    arrays["model"] = "a"
    frame = pd.DataFrame(arrays)
    narrow = {
        "probability": np.float32(arrays["probability"])[:, None],
        "outcome": arrays["outcome"] > 0,
    }
    variants = [
        arrays,
        arrays | narrow,
        arrays | {"outcome": arrays["outcome"] * 1.0, "date": pairs["date"].to_list()},
        frame,
        frame[::-1].set_index("date"),
        frame.assign(date=frame["date"].dt.tz_localize("UTC").dt.tz_convert("America/Denver")),
        {name: frame[name] for name in frame},
        pairs.with_columns(pl.col("date").cast(pl.Datetime("ns", "UTC")), pl.col("outcome") > 0),
    ]
    expected = overall(pairs)
    for variant in variants:
        assert overall(variant) == expected


def test_undated_pairs_give_the_figures_that_need_no_dates(pairs):
    pairs = pairs.filter(model="b")
    dated, figures = overall(pairs), monitor.assess(pairs["probability"], pairs["outcome"]).figures
    same = {n: v for n, v in vars(figures).items() if not n.startswith(("skill", "gap_noise"))}
    assert same == {name: dated[name] for name in same}
    assert figures.skill_climatology is None


def test_skill_matches_a_recount(pairs):
    pairs = pairs.filter(model="a")
    p, outcomes, days = pairs["probability"].to_numpy(), pairs["outcome"].to_numpy(), np.r_[31:200]
    climatology = np.array([outcomes[: day - 1][-120:].mean() for day in days])
    errors = [((f - outcomes[days]) ** 2).sum() for f in (p[days], climatology, outcomes[days - 2])]
    figures = overall(pairs)
    assert figures["skill_climatology"] == pytest.approx(1 - errors[0] / errors[1], abs=1e-6)
    assert figures["skill_persistence"] == pytest.approx(1 - errors[0] / errors[2], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "width"), [("uniform(0.2, 0.5)", 0.3), ("uniform(0.3, 0.4)", 0.1)]
)
def test_a_distribution_scores_as_its_mean(text, width):
    figures, point = (vars(monitor.assess([p] * 3, [0, 0, 1]).figures) for p in (text, 0.35))
    assert figures == point | {"spread": pytest.approx(width / 12**0.5, abs=1e-6)}
    assert figures["mean_probability"] == 0.35


def test_the_cost_of_hedging_is_the_expected_excess_of_the_brier_score():
    given = {"probability": 0.5, "distribution": "beta(2, 8)", "outcome": [0, 0, 0, 0, 1]}
    hedged = overall({"date": dates(5), **given})
    honest = overall({"date": dates(5), **given, "probability": 0.2})
    assert hedged["mean_probability"] == 0.5
    assert hedged["hedging_cost"] == pytest.approx(hedged["brier"] - honest["brier"])


def test_overlapping_windows_are_left_out_as_the_commands_leave_them_out():
    times = [f"2024-05-10 {hour:02}:00" for hour in (0, 3, 6, 12)]
    pairs = {"date": times, "event": "M1+/6h", "probability": 0.6, "outcome": 1}
    with pytest.warns(UserWarning, match="left out 1 overlapping"):
        assert monitor.contingency(pairs, 0.5)["hits"].item() == overall(pairs)["pairs"] == 3


def test_an_assessment_draws_its_charts(pairs):
    for outcomes, charts in ((pairs["outcome"], 3), (0 * pairs["outcome"], 1)):
        drawn = ElementTree.fromstring(monitor.assess(pairs["probability"], outcomes)._repr_svg_())
        text = " ".join(drawn.itertext())
        assert sum(title in text for title in ("Reliability", "each threshold", "ROC")) == charts


def test_missing_values_are_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="left out 2"):
        result = monitor.assess([0.1, np.nan, 0.3, 0.4], [0, 1, None, 1])
    assert result.figures.pairs == 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: monitor.assess([0.1, 0.2], [0]), "one length"),
        (lambda: monitor.assess([[0.1, 0.9]], [0]), "single columns"),
        (lambda: monitor.assess([0.1, -2.5], [0, 1]), "index 1: probability.*-2.5"),
        (lambda: monitor.assess([0.1, 0.2], [-1, 1]), "index 0: outcome"),
        (lambda: monitor.assess([0, 1], [0.3, 0.8]), "index 0: outcome"),
        (lambda: monitor.assess([], []), "got none"),
        (lambda: monitor.assess([0.1], [0], confidence=99), "confidence is from"),
        (lambda: monitor.assess([0.1], [0], tolerance=0.5), "tolerance is from"),
        (lambda: monitor.assess([0.1], [0]).curves(bins=0), "bins is from"),
        (lambda: monitor.verify({"probability": [0.1], "outcome": [0]}), "lacks date"),
        (lambda: monitor.verify("pairs.csv"), "pairs.csv: No such file"),
        (lambda: monitor.verify(3), "got int"),
        (lambda: monitor.read({}, min_class="Q"), "min_class: "),
        (lambda: monitor.compare({}, score="pss"), "one of brier"),
        (lambda: monitor.contingency({}, 0.5, quiet_days=0), "quiet_days is from"),
        (lambda: monitor.skill({}, confidence=95), "confidence is from"),
        (lambda: monitor.score_states([[0.5, 0.5]], [2]), "0 to 1; got 2"),
        (lambda: monitor.score_states([[0.5, 0.5]], [-1]), "0 to 1; got -1"),
        (lambda: monitor.score_states([[0.5, 0.5]], [0, 1]), "as many states"),
    ],
)
def test_bad_input_is_refused_with_the_rule(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_the_api_loads_on_first_use_alone():
    code = "import sys, monitor; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(getattr(monitor, name) for name in monitor.__all__)
    assert not hasattr(monitor, "review")


def test_the_api_loads_no_database_library():
    code = (
        "import sys, monitor; monitor.assess([0.1, 0.6], [0, 1]);"
        "monitor.verify({'date': ['2024-05-10'], 'probability': 0.5, 'outcome': 1});"
        "print(*sorted({'alembic', 'polars', 'sqlalchemy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["polars"]


def test_the_manuals_examples_run():
    manual = Path(__file__).parents[1] / "docs/python.md"
    result = doctest.testfile(str(manual), module_relative=False)
    assert (result.failed, result.attempted > 10) == (0, True)
