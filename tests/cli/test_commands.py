"""The commands as a user types them."""

import io
import json
import re
import subprocess
import sys

import httpx
import polars as pl
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from monitor.store import tables
from tests.building import given, simulated_pairs, store
from tests.forking import forked_service
from tests.processes import cli, wait_for

FORECASTS = """model,event,issued_at,valid_from,probability
own,M1+,2024-02-29T22:00Z,2024-03-01,0.1
own,M1+,2024-03-01T22:00Z,2024-03-02,0.8
own,M1+,2024-03-03T09:00Z,2024-03-03,0.9
own,M1+,2024-03-03T22:00Z,2024-03-04,0.2
"""


@pytest.fixture
def write(tmp_path):
    def to_file(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return to_file


def status(url, *arguments):
    return json.loads(cli("status", "--format", "json", "--db", url, *arguments).stdout)


def test_import_pairs_forecasts_with_flares_and_says_what_it_did(database_url, write):
    db = ("--db", database_url)
    flares = write("flares.csv", "start,class\n2024-03-02T05:00,M2.1\n")
    covers = ("--covers", "2024-03-01", "2024-03-03", "--min-class", "M")
    lines = cli("import", write("own.csv", FORECASTS), flares, *covers, *db).stdout.splitlines()
    assert [line for line in lines if ": read as " not in line] == [
        "files: 2 read, 0 skipped",
        "  taken as complete from M1, on your word",
        "forecasts: 4 new, 0 unchanged, 0 corrected; 1 late, so kept but not scored",
        "flares: 1 new, 0 unchanged, 0 corrected",
        "covered by table: 2024-03-01 00:00 up to 2024-03-04 00:00, "
        "flares of M1 and above, without regions",
    ]
    again = cli("import", write("own.csv", FORECASTS.replace("0.8", "0.7")), *db).stdout
    assert "0 new, 3 unchanged, 1 corrected" in again
    assert "probability 0.8 -> 0.7" in again
    exported = pl.read_csv(io.StringIO(cli("export", "pairs", *db).stdout))
    assert exported["date", "probability", "outcome"].rows() == [
        ("2024-03-01", 0.1, 0),
        ("2024-03-02", 0.7, 1),
    ]
    table = cli("status", "--model", "own", *db).stdout
    assert "too few days" in table
    assert "Not scored: 1 pending, 1 late." in table


def test_a_bad_row_refuses_the_whole_import(sqlite_url, write):
    bad = write("bad.csv", "date,probability,outcome\n2024-03-01,0.1,0\n2024-03-02,high,1\n")
    refused = cli("import", write("own.csv", FORECASTS), bad, "--db", sqlite_url, expect=1)
    assert "bad.csv: line 3" in refused.stderr
    assert "high" in refused.stderr
    assert status(sqlite_url) == []


def test_status_of_a_period_is_the_status_of_its_pairs(sqlite_database, sqlite_url):
    pairs = simulated_pairs(0, 900, faulty=slice(300, 500))
    store(sqlite_database, given(pairs))
    days, part = pairs["date"], pairs[350:500]
    row = status(sqlite_url, "--from", days[350], "--to", days[499])[-1]
    assert (row["pairs"], row["as_of"], row["unreliable"]) == (150, str(days[499]), True)
    assert row["brier"] == pytest.approx(brier_score_loss(part["outcome"], part["probability"]))
    assert row["auc"] == pytest.approx(roc_auc_score(part["outcome"], part["probability"]))


def test_status_puts_the_worst_first_and_keeps_names_as_text(sqlite_database, sqlite_url):
    broken = simulated_pairs(0, 600, faulty=slice(400, 600), model="z [/red] :sun:")
    store(sqlite_database, given(simulated_pairs(1, 600, model="a")), given(broken))
    assert cli("status", "--db", sqlite_url).stdout.splitlines()[4].startswith("z [/red] :sun: ")
    detail = cli("status", "--db", sqlite_url, "--window", "all").stdout
    assert status(sqlite_url)[0]["explanation"] in " ".join(detail.split())


def test_undefined_figures_are_null(write):
    quiet = write("quiet.csv", "date,probability,outcome\n2024-03-01,0.1,0\n2024-03-02,0.3,0\n")
    row = json.loads(cli("verify", quiet, "--format", "json", "--curves").stdout)[-1]
    assert (row["model"], row["gap"], row["auc"], row["base_rate"]) == ("quiet", None, None, 0)
    assert [(b["bin_low"], b["pairs"]) for b in row["reliability"]] == [(0.1, 1), (0.3, 1)]
    assert row["pss_curve"] == [{"threshold": 0.1, "pss": None}, {"threshold": 0.3, "pss": None}]


def test_check_fails_on_damage_and_repairs_it(sqlite_database, sqlite_url):
    store(sqlite_database, given(simulated_pairs(0, 100)))
    with sqlite_database.write() as connection:
        connection.execute(tables.histograms.update().values(events=0))
    assert "histograms" in cli("check", "--db", sqlite_url, expect=1).stdout
    cli("check", "--repair", "--db", sqlite_url)
    assert "1 series equal a recount" in cli("check", "--db", sqlite_url).stdout


def test_a_command_without_settings_keeps_those_of_the_database(sqlite_database, sqlite_url, write):
    store(sqlite_database, given(simulated_pairs(0, 100)))
    cli("check", "--repair", "--db", sqlite_url, "--config", write("settings.yaml", "windows: [7]"))
    assert [row["window"] for row in status(sqlite_url)] == ["7d", "30d", "90d", "365d", "all"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify", "absent.csv"], "absent.csv"),
        (["verify", "own.csv"], "have no outcomes"),
        (["verify", "own.csv", "--timeline", "own.csv"], "is the input"),
        (["status", "--config", "absent.yaml"], "absent.yaml: No such file"),
        (["status", "--db", "sqlite:///own.csv"], "not a database"),
        (["status", "--db", "sqlite:///new.db?timeout=10m"], "10m"),
        (["status", "--db", "monitor.db"], "sqlite:///FILE"),
        (["status", "--from", "2024-02-01", "--to", "2024-01-01"], "must not end before"),
    ],
)
def test_a_mistake_gets_one_clear_line(tmp_path, write, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    file = write("own.csv", FORECASTS)
    assert message in cli(*arguments, expect=1).stderr
    assert file.read_text() == FORECASTS


def test_help_waits_for_no_heavy_import():
    command = [sys.executable, "-X", "importtime", "-m", "monitor", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "pydantic", "scipy", "sqlalchemy", "fastapi"}


def test_the_service_picks_up_an_import_and_logs_the_alert(database_url, tmp_path):
    file = tmp_path / "pairs.csv"
    pairs = simulated_pairs(0, 600, faulty=slice(400, 600), model="own")
    pairs.select("model", "date", "probability", "outcome").write_csv(file)
    with forked_service("run", "--offline", "--db", database_url) as service:
        cli("import", file, "--db", database_url)
        alert = re.compile(r"^flare_unreliable\{.*\} 1(\.0)?$", re.MULTILINE)
        wait_for(lambda: alert.search(httpx.get(f"{service.url}/metrics").text))
        sentence = status(database_url)[0]["explanation"]
        wait_for(lambda: sentence in service.log())
