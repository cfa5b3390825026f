"""The guide to judging a model is followed word for word, on simulated regions."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from tests.cli.analysing import invoke

GUIDE = (Path(__file__).parents[2] / "docs/guides/judging.md").read_text()
DAYS, REGIONS = 120, 4


def write_files():
    """A model that knows each region's chance, and one that guesses. Gives their Brier scores."""
    rng = np.random.default_rng(0)
    day, place = np.divmod(np.arange(DAYS * REGIONS), REGIONS)
    truth = rng.choice([0.02, 0.7], len(day), p=[0.8, 0.2])
    flared = rng.random(len(day)) < truth
    midnight, region = np.datetime64("2024-03-01", "us") + day.astype("m8[D]"), 13600 + place
    starts = midnight + rng.integers(1440, size=len(day)).astype("m8[m]")
    sizes = [f"{'CM'[int(large)]}{rng.integers(10, 99) / 10}" for large in flared]
    pl.DataFrame({"start": starts, "class": sizes, "region": region}).write_csv("flares.csv")
    hours = np.arange(24).astype("m8[h]")
    said = {"ours": truth, "theirs": rng.permutation(truth)}
    titles = re.search(r"```text\n(.*)", GUIDE)[1].split(",")
    for name, p in said.items():
        columns = [(midnight[:, None] + hours).ravel(), region.repeat(24), p.repeat(24)]
        pl.DataFrame(columns, titles).write_csv(f"{name}.csv")
    return {name: ((p - flared) ** 2).mean() for name, p in said.items()}


@pytest.mark.slow
def test_hourly_region_forecasts_become_a_table_a_figure_and_a_passing_gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores, printed = write_files(), ""
    for line in re.findall(r"^flare-monitor (.*)", GUIDE, re.MULTILINE):
        command, _, file = line.partition(" > ")
        result = invoke(*shlex.split(command))
        assert result.exit_code == 0, result.output
        assert "overlapping an earlier window" in result.stderr
        printed += result.stdout
        if file:
            Path(file).write_text(result.stdout)
    assert "ours is better than theirs, beyond chance" in printed

    table = pl.read_csv("table.csv")
    assert set(table["model"]) == {*scores, "climatology", "persistence"}
    assert set(table.filter(reference=0)["pairs"]) == {DAYS * REGIONS}
    assert dict(table.select("model", "score").rows()[:2]) == pytest.approx(scores)
    for kind in ("reliability", "roc"):
        (figure,) = Path("figures").glob(f"{kind}_*.svg")
        assert re.search(
            "ours.*theirs", " ".join(ElementTree.parse(figure).getroot().itertext()), re.S
        )

    assert "--fail-below" in command
    assert invoke(*shlex.split(command.replace("ours", "theirs"))).exit_code == 1
