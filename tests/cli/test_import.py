"""`import` from end to end: what it says, and the pairs that come of it."""

import csv
import io
import json

import pytest

from tests.processes import cli

FORECASTS = "model,event,issued_at,valid_from,probability"


@pytest.fixture
def imported(tmp_path, sqlite_url):
    def run(*options, expect=0, **files):
        for name, lines in files.items():
            (tmp_path / f"{name}.csv").write_text("\n".join(lines) + "\n")
        paths = (tmp_path / f"{name}.csv" for name in files)
        return cli("import", *paths, *options, "--db", sqlite_url, expect=expect)

    return run


def exported(url, *columns):
    rows = csv.DictReader(io.StringIO(cli("export", "pairs", "--db", url).stdout))
    return [tuple(row[column] for column in columns) for row in rows]


def daily(event, days):
    return [f"ours,{event},2024-05-0{day},2024-05-0{day},0.5" for day in days]


def test_a_stray_small_flare_makes_no_day_quiet(imported, sqlite_url):
    flares = ["start,class", "2024-05-01 04:00,M1.0", "2024-05-01 09:00,C7", "2024-05-03 01:00,M3"]
    forecasts = [FORECASTS, *daily("C1+", [2])]
    assert "--min-class M" in imported(flares=flares, forecasts=forecasts, expect=1).stderr
    said = imported("--min-class", "M", flares=flares, forecasts=forecasts).stdout
    assert exported(sqlite_url, "date", "outcome") == []
    assert "flares of M1 and above" in said
    assert said.count("skipped 1: flare below --min-class") == 1


def test_swpcs_stored_counts_bear_a_list_out_or_refute_it(imported, sqlite_url):
    counts = [":Product: Daily Solar Data   DSD.txt", ":Issued: 0225 UT 09 May 2024"]
    counts += [f"2024 05 0{day}  140  80  600  1  -999  *  6  0  0  0  0  0  0" for day in (1, 2)]
    imported(counts=counts)
    flares = [f"2024-05-0{day} 0{n}:{n * n:02},C1.{n}" for day in (1, 2) for n in range(6)]
    refusal = imported("--min-class", "C", flares=["start,class", *flares[::2]], expect=1)
    assert "lacks 6 of the 12 flares from C1 up" in refusal.stderr
    said = imported(flares=["start,class", *flares]).stdout
    assert "flares: 12 new" in said
    assert "disagree on 0 of the 2 days that both cover" in said


def test_a_bare_letter_decides_no_threshold_inside_its_class(imported, sqlite_url):
    flares = ["start,class", "2024-05-01 04:00,M", "2024-05-02 04:00,C", "2024-05-03 04:00,X"]
    forecasts = [FORECASTS, *daily("M1+", [1, 2, 3]), *daily("M5+", [1, 2, 3])]
    imported("--min-class", "C", flares=flares, ours=forecasts)
    assert exported(sqlite_url, "event", "date", "outcome") == [
        *(("M1+", f"2024-05-0{day}", outcome) for day, outcome in enumerate("101", 1)),
        ("M5+", "2024-05-02", "0"),
        ("M5+", "2024-05-03", "1"),
    ]


def test_a_flare_with_no_time_leaves_its_day_unscored_for_its_class(imported, sqlite_url):
    flares = ["date,start,class", "2024-05-01,0400,C1.0", "2024-05-02,////,C2.0"]
    flares += ["2024-05-02,1000,C1.5", "2024-05-03,0400,C3.0"]
    forecasts = [FORECASTS, *daily("C1+", [1, 2]), *daily("M1+", [2])]
    assert "flares: 3 new" in imported("--min-class", "C", flares=flares, ours=forecasts).stdout
    assert exported(sqlite_url, "event", "date", "outcome") == [
        ("C1+", "2024-05-01", "1"),
        ("M1+", "2024-05-02", "0"),
    ]


def test_regions_forecasts_are_scored_by_region(imported, sqlite_url):
    imported(
        *("--model", "ours", "--event", "M1+", "--column", "probability=p_M", "--min-class", "M"),
        flares=["start_time,goes_class,noaa_ar", "2024-05-09 04:00,M1.4,13664"],
        ours=["valid_date,noaa_ar,p_M,p_X", "2024-05-09,13664,0.8,0", "2024-05-09,13663,0.02,0"],
    )
    assert exported(sqlite_url, "region", "probability", "outcome") == [
        ("3663", "0.02", "0"),
        ("3664", "0.8", "1"),
    ]


def test_hourly_pairs_score_the_days_first_window_and_are_exported_with_their_times(
    imported, sqlite_url
):
    rows = [
        f"2024-05-09 {hour}:00,{event},0.{hour},0" for hour in (0, 7) for event in ("M", "M/6h")
    ]
    imported(ours=["date,event,probability,outcome", *rows])
    assert exported(sqlite_url, "event", "probability") == [
        ("M", "0.0"),
        ("M/6h", "0.0"),
        ("M/6h", "0.7"),
    ]
    again = cli("export", "pairs", "--db", sqlite_url).stdout.splitlines()
    assert "pairs: 0 new, 3 unchanged" in imported(again=again).stdout


def test_a_number_just_over_one_is_scored_as_one(tmp_path):
    path = tmp_path / "ours.csv"
    path.write_text("day,p,seen\n2024-05-01,0.1,0\n2024-05-02,1.000004,1\n")
    rows = json.loads(cli("verify", path, "--column", "outcome=seen", "--format", "json").stdout)
    assert {round(row["brier"], 9) for row in rows} == {0.005}


def test_a_slip_of_spelling_does_not_split_a_model_in_silence(imported):
    pairs = ["date,probability,outcome", "2024-05-01,0.1,0"]
    assert "'Ours_' in " in imported(OURS=pairs, Ours_=pairs, expect=1).stderr
    imported(ours=pairs)
    assert "the new model 'OURS' differs from the stored 'ours'" in imported(OURS=pairs).stdout


def test_a_mistyped_header_is_refused(imported):
    pairs = ["date,probability,calibrated,outcome", "2024-05-01,0.1,0.2,0"]
    refusal = imported("--column", "probability=calibratd", ours=pairs, expect=1)
    assert "no table has a column 'calibratd'" in refusal.stderr


def test_a_dry_run_says_what_would_change_and_leaves_no_trace(tmp_path, database_url):
    path, config = tmp_path / "ours.csv", tmp_path / "mine.yaml"
    path.write_text("timestamp,y_prob,y_true\n2024-05-01,0.1,0\n")
    cli("import", path, "--db", database_url)
    before = cli("status", "--format", "json", "--db", database_url).stdout

    path.write_text("timestamp,y_prob,y_true\n2024-05-01,0.2,0\n2024-05-02,0.2,0\n")
    config.write_text("windows: [7]\n")
    said = cli("import", path, "--dry-run", "--config", config, "--db", database_url).stdout
    assert "probability from 'y_prob'" in said
    assert "pairs: 1 new, 0 unchanged, 1 corrected" in said
    assert cli("status", "--format", "json", "--db", database_url).stdout == before

    said = cli("import", path, "--dry-run", "--db", f"sqlite:///{tmp_path}/new/a.db").stdout
    assert "pairs: 2 new" in said
    assert not (tmp_path / "new").exists()
