import io
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from monitor.records.errors import InputError
from tests.cli.analysing import ODD_NAME, rows, run, three_series
from tests.verification.samples import flares, series, solar


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return three_series(tmp_path_factory)


def test_the_diagnosis_follows_the_alert(file):
    now = {r["model"]: r for r in rows("diagnose", file, "--event", "m1+") if r["current"]}
    assert now[ODD_NAME]["fault"] in ("too high", "class-balanced")
    assert now[ODD_NAME]["threshold"] > 0.5
    assert (now["sound"]["state"], now["sound"]["fault"]) == ("ok", None)


def test_the_advice_on_the_archives_speaks_of_every_alert(shared):
    found = [row for row in rows("diagnose", shared / "data/leka2019/pairs.csv") if row["current"]]
    alerted = [row for row in found if row["state"] in ("unreliable", "drifting")]
    assert len(alerted) >= 3
    named = [row for row in found if row["fault"] or "the alert's fault" in row["advice"]]
    assert alerted == named
    assert all(row["threshold"] or "threshold" in row["advice"] for row in alerted)
    assert not any(row["threshold"] for row in found if row["model"] == "NICT")


@pytest.mark.parametrize("command", ["diagnose", "recalibrate"])
def test_the_advice_fits_a_terminal_and_comes_as_csv(file, command):
    assert max(map(len, run(command, file).splitlines())) <= 100
    table = pl.read_csv(io.StringIO(run(command, file, "--format", "csv")))
    assert table["advice"].to_list() == [row["advice"] for row in rows(command, file)]


def test_a_mended_model_is_not_told_to_move_its_threshold(tmp_path):
    rng = np.random.default_rng(0)
    truth = solar(rng, 700)
    issued = np.where(np.arange(700) < 450, truth**0.2, truth)
    series(issued, flares(rng, truth)).write_csv(tmp_path / "mended.csv")
    now, whole = rows("diagnose", tmp_path / "mended.csv")
    assert (now["fault"], whole["fault"]) == (None, "too high")
    assert now["threshold"] < 0.35
    assert now["since"] >= str(series(issued, truth > 0)["date"][450])


def test_the_written_table_is_the_correction_and_is_safe_to_open(file, tmp_path):
    high, sound = rows("recalibrate", file, "--event", "M1+", "--table", tmp_path / "out.csv")
    assert (high["recommended"], sound["recommended"]) == (True, False)
    written = pl.read_csv(tmp_path / "out.csv").filter(recommended=1)
    assert set(written["model"]) == {f"'{ODD_NAME}"}
    assert written.select("issued", "corrected").to_dicts() == high["table"]
    assert written.filter(issued=0.7)["corrected"].item() == pytest.approx(0.7**4, abs=0.07)


def test_the_table_never_replaces_the_input(file):
    with pytest.raises(InputError, match="is the input"):
        run("recalibrate", file, "--table", file)


def applied(file, folder, text, *options):
    (folder / "new.csv").write_text(text)
    return pl.read_csv(
        io.StringIO(run("recalibrate", file, "--apply", folder / "new.csv", *options))
    )


def test_only_a_proven_correction_is_applied_to_new_forecasts(file, tmp_path):
    models = [ODD_NAME, "sound", "unknown", ODD_NAME]
    issues = ["2030-01-04T22:00Z"] * 3 + ["2030-01-03T22:00Z"]  # the last is of day 2
    lines = [f"{m},M1+,{at},2030-01-05,0.7" for m, at in zip(models, issues, strict=True)]
    text = "\n".join(["model,event,issued_at,valid_from,probability", *lines])
    found = applied(file, tmp_path, text)
    assert found["model"].to_list() == [f"'{ODD_NAME}", "sound", "unknown", f"'{ODD_NAME}"]
    assert found["recommended"].to_list() == [1, 0, 0, 0]
    assert found["corrected"].to_list() == [pytest.approx(0.7**4, abs=0.07), 0.7, 0.7, 0.7]
    as_json = rows("recalibrate", file, "--apply", tmp_path / "new.csv")[0]
    assert as_json["corrected"] == found["corrected"][0]
    assert as_json["issued_at"] == issues[0]


@pytest.mark.parametrize(
    "text", ["date,probability\n2030-01-05,70%", "date;probability;outcome\n2030-01-05;0,7;"]
)
def test_forecasts_need_not_name_the_one_series_that_is_scored(file, tmp_path, text):
    found = applied(file, tmp_path, text, "--model", ODD_NAME)
    assert found["corrected"].item() == pytest.approx(0.7**4, abs=0.07)


def test_the_users_own_table_comes_back_with_two_more_columns(tmp_path):
    pairs = [f"{date(2016, 1, 1) + timedelta(n)},12470,0.7,{int(n % 9 == 0)}" for n in range(400)]
    (tmp_path / "ours.csv").write_text("\n".join(["date,noaa_ar,p,y", *pairs]))
    own = [
        "T_REC,HARPNUM,NOAA_AR,y_prob,lon,note",
        '2016.01.22_00:00:00_TAI,6240,"12479,12480",0.70,-45.2,007',
        "2016.01.22_01:00:00_TAI,6241,,0.70,-1,",
        "2016.01.22_01:00:00_TAI,6242,12470,,3,none",
        *["2016.01.21_00:00:00_TAI,6242,12470,0.70,3,twice"] * 2,
    ]
    (tmp_path / "new.csv").write_text("\n".join(own))
    lines = run("recalibrate", tmp_path / "ours.csv", "--apply", tmp_path / "new.csv").splitlines()
    kept, corrected, recommended = zip(*(line.rsplit(",", 2) for line in lines), strict=True)
    assert list(kept) == own
    assert recommended == ("recommended", "1", "1", "", "1", "1")
    assert [float(each) for each in corrected[1:] if each] == [pytest.approx(1 / 9, abs=0.03)] * 4


def test_each_column_of_probabilities_gains_its_own_two(file, tmp_path):
    text = "date,M1+,X1+\n2030-01-05,0.7,0.1\n2030-01-06,,0.2"
    pairs = pl.read_csv(file).filter(pl.col("model") != "sound")
    pairs.with_columns(model=pl.lit("ours")).write_csv(tmp_path / "ours.csv")
    found = applied(tmp_path / "ours.csv", tmp_path, text)
    assert found["corrected_M1+"].to_list() == [pytest.approx(0.7**4, abs=0.07), None]
    assert found["corrected_X1+"].to_list() == [0.1, 0.2]


def test_forecasts_of_no_scored_series_are_refused(file, tmp_path):
    with pytest.raises(InputError, match=r"it holds other M1\+ \(day 1\)"):
        applied(file, tmp_path, "model,event,date,probability\nother,M1+,2030-01-05,0.7")
