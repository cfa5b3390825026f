"""Running the commands that look into pairs, and a simulated file for them to read."""

import json

import numpy as np
import polars as pl
from typer.testing import CliRunner

from monitor.cli import app
from tests.verification.samples import flares, series, solar

ODD_NAME = "=[bold]high[/x] :sun:"


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(*arguments):
    return json.loads(run(*arguments, "--format", "json"))


def three_series(tmp_path_factory):
    """A reliable model of two events, and one whose M1+ is far too high."""
    rng = np.random.default_rng(0)
    truth = solar(rng, 300)
    outcomes = flares(rng, truth)
    larger = outcomes * (rng.random(300) < 0.25)
    path = tmp_path_factory.mktemp("pairs") / "pairs.csv"
    parts = [
        series(truth, outcomes, model="sound"),
        series(truth / 4, larger, model="sound", event="X1+"),
        series((truth**0.25).round(2), outcomes, model=ODD_NAME),
    ]
    pl.concat(parts).write_csv(path)
    return path
