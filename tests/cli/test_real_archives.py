"""Real forecasts must give the figures that others published or recounted."""

import io
import json
import subprocess

import httpx
import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.forking import forked_service
from tests.processes import cli


def all_time(output):
    rows = json.loads(output.stdout)
    return {(r["model"], r["event"], r["lead"]): r for r in rows if r["window"] == "all"}


@pytest.fixture(scope="module")
def swpc(shared, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('swpc')}/monitor.db"
    done = cli("import", shared / "data/swpc/rsga", shared / "data/swpc/dsd", "--db", url)
    assert "20160722RSGA.txt" in done.stdout, "the report that is cut off goes unnamed"
    return url


def test_29_years_of_reports_and_counts(swpc):
    figures = all_time(cli("status", "--format", "json", "--db", swpc))["swpc", "M", 1]
    assert figures["pairs"] == pytest.approx(10_436, abs=3)
    assert figures["late"] == pytest.approx(38, abs=3)
    assert [round(figures[name], 3) for name in ("base_rate", "brier", "auc")] == [
        0.168,
        0.099,
        0.876,
    ]
    assert (figures["threshold_low"], figures["threshold_high"], figures["gap"]) == (0.15, 0.2, 0)
    cli("check", "--db", swpc)


def test_the_service_serves_those_figures(swpc, program):
    with forked_service("run", "--offline", "--db", swpc) as service:
        text = httpx.get(f"{service.url}/metrics").text
    subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)
    labels = {"model": "swpc", "event": "M", "lead": "1", "scope": "disk", "window": "all"}
    families = text_string_to_metric_families(text)
    served = {s.name: s.value for f in families for s in f.samples if s.labels == labels}
    assert (round(served["flare_base_rate"], 3), served["flare_pss_gap"]) == (0.168, 0)
    assert service.exitcode == 0


def test_exported_pairs_verify_to_the_same_figures_and_timeline(swpc, shared, tmp_path):
    pairs, timeline = tmp_path / "pairs.csv", tmp_path / "timeline.csv"
    pairs.write_text(cli("export", "pairs", "--db", swpc).stdout)
    files = pairs, shared / "data/swpc/dsd"  # flare history needs the flares
    verified = json.loads(cli("verify", *files, "--format", "json", "--timeline", timeline).stdout)
    stored = json.loads(cli("status", "--format", "json", "--db", swpc).stdout)
    # A file is judged as of its own last day, and a database as of today.
    dated = dict.fromkeys(("standing", "answer", "reason", "caveat", "trusted", "pending", "late"))
    assert {row["standing"] for row in stored} == {"ended"}
    assert sorted((row | dated for row in verified), key=str) == sorted(
        (row | dated for row in stored), key=str
    )
    exported = cli("export", "timeline", "--db", swpc).stdout
    ours, theirs = (pl.read_csv(each) for each in (timeline, io.StringIO(exported)))
    assert ours.drop("shifted", "standing").equals(theirs.drop("shifted", "standing"))
    # A shift also rests on forecasts that have no outcome, as many of 1996 have not.
    ours, theirs = (each.filter(pl.col("date") >= "1997") for each in (ours, theirs))
    assert ours["shifted"].sum() > 0
    assert ours.equals(theirs)


def test_the_recount_of_swpc_pairs(shared):
    found = all_time(cli("verify", shared / "data/swpc/pairs.csv", "--format", "json"))
    names = ("pairs", "events", "base_rate", "threshold_low", "threshold_high", "gap")
    names += ("pss_max", "brier", "auc")
    for series, expected in {
        ("M", 1): (10_465, 1_763, 0.1685, 0.15, 0.20, 0, 0.5905, 0.0987, 0.8755),
        ("M", 2): (10_464, 1_764, 0.1686, 0.15, 0.20, 0, 0.5518, 0.1063, 0.8530),
        ("M", 3): (10_462, 1_764, 0.1686, 0.10, 0.15, -0.0186, 0.5249, 0.1118, 0.8343),
        ("X1+", 1): (10_465, 212, 0.0203, 0.05, 0.10, 0.0297, 0.6276, 0.0194, 0.8804),
    }.items():
        assert tuple(round(found["swpc", *series][name], 4) for name in names) == expected


def test_the_published_brier_decomposition(shared):
    """Table 2 of Dimitriadis, Gneiting, Jordan and Vogel's triptych paper."""
    file = shared / "data/leka2019/pairs_common_days_c1.csv"
    found = all_time(cli("verify", file, "--format", "json"))
    for model, expected in {
        "NOAA": [0.144, 0.006, 0.073, 0.211],
        "SIDC": [0.172, 0.014, 0.053, 0.211],
        "ASSA": [0.184, 0.007, 0.035, 0.211],
        "MCSTAT": [0.193, 0.034, 0.052, 0.211],
    }.items():
        figures = found[model, "C1+", 1]
        assert [round(figures[name], 3) for name in ("brier", "mcb", "dsc", "unc")] == expected
