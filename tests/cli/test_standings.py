import os
from dataclasses import replace
from datetime import datetime, time, timedelta

import polars as pl
import pytest

from monitor.cli.standings import print_detail, print_glance
from monitor.settings import Settings
from monitor.settings.scoring import Scoring
from monitor.status.fleet import fleet_at
from monitor.status.history import review
from monitor.status.reading import snapshot_of
from monitor.status.series import status_of
from tests.building import simulated_pairs
from tests.processes import cli


def view_of(pairs):
    (history,) = review(pairs, Scoring())
    return history.view(0.99)


@pytest.fixture(scope="module")
def faulty():
    return view_of(simulated_pairs(0, 300, faulty=slice(200, None)))


@pytest.fixture(scope="module")
def sound():
    return view_of(simulated_pairs(1, 300))


def renamed(view, **key):
    return replace(view, key=view.key._replace(**key))


def detail(view, age, capsys):
    print_detail([status_of(view, view.as_of + timedelta(age), timedelta(5))], "365d")
    return " ".join(capsys.readouterr().out.split())


def glance(views, age, capsys):
    moment = datetime.combine(views[0].as_of + timedelta(age), time(12))
    print_glance(fleet_at(snapshot_of(views), Settings(), moment))
    return capsys.readouterr().out


def test_a_current_alert_has_its_gap_and_its_advice(faulty, capsys):
    text = detail(faulty, 1, capsys)
    assert text.startswith(f"Do not use as issued ({faulty.state}) {faulty.explanation}")
    assert f"From {faulty.verdict.span_start}, its gap" in text
    assert ("Kubo's condition fails" in text) == faulty.drifting
    assert 'say "yes" from' in text


@pytest.mark.parametrize(("age", "answer"), [(20, "Do not use"), (200, "Ended")])
def test_an_old_alert_does_not_read_as_current(faulty, age, answer, capsys):
    text = detail(faulty, age, capsys)
    assert text.startswith(answer)
    assert f"Nothing has been scored since {faulty.as_of}. Its last verdict follows." in text
    assert 'say "yes"' not in text


def test_a_model_that_says_only_yes_or_no_has_no_gap(sound):
    calls = simulated_pairs(1, 300)
    rare = pl.when(pl.int_range(pl.len()) % 50 == 0).then(1 - pl.col("outcome"))
    calls = calls.with_columns(probability=rare.otherwise("outcome").cast(pl.Float64))
    assert (view_of(calls).gap, bool(sound.gap)) == (None, True)


def test_a_glance_has_a_line_for_each_model_and_a_sentence_for_each_fault(faulty, sound, capsys):
    views = [faulty, *(renamed(sound, lead=lead) for lead in (2, 3))]
    views += [
        renamed(sound, model="b"),
        replace(renamed(faulty, model="flare-history"), derived=True),
    ]
    text = glance(views, 1, capsys)
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[0] == "3 of 4 forecasts can be trusted."
    assert lines[2] == "Model Scored to Do not use Trusted"
    assert lines[4:9] == [
        f"m {sound.as_of} M1+ (day 1) M1+ (days 2-3)",
        f"b {sound.as_of} M1+",
        "",
        "The monitor's own:",
        f"flare-history {sound.as_of} M1+",
    ]
    assert text.count(f"{faulty.state} since {faulty.since}. Too high") == 1


def test_a_late_model_is_told_once_and_a_long_name_is_folded(sound, capsys):
    views = [renamed(sound, model="long " * 19 + "name", lead=lead) for lead in (1, 2, 3)]
    text = glance(views, 20, capsys)
    assert " ".join(text.split()).count("(3 forecasts): late. No forecast has arrived since") == 1
    assert max(map(len, text.splitlines())) <= 100


def test_verify_loads_none_of_the_slow_libraries_that_it_can_do_without(tmp_path):
    simulated_pairs(0, 50).select("date", "probability", "outcome").write_csv(tmp_path / "m.csv")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    loaded = cli("verify", tmp_path / "m.csv", env=environment).stderr.split()
    assert "scipy.special" in loaded
    assert not {"sqlalchemy", "scipy.optimize", "fastapi", "httpx"} & set(loaded)
