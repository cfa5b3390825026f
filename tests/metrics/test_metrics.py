import os
import re
import subprocess
import threading
from collections import Counter
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from prometheus_client.openmetrics import parser as openmetrics
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event

from monitor.metrics import endpoint
from monitor.metrics.endpoint import metrics_router
from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.status.figures import FIGURES
from monitor.store.feeds import FeedStatus
from tests.building import forecast, forecasts, given, pairs_frame, store
from tests.operations.servers import AWKWARD_NAME, GOLDEN, ROOT
from tests.processes import wait_for

NOW = datetime(2024, 3, 3, 12)
HOUR = timedelta(hours=1)
FEEDS = (
    FeedStatus("reports", "forecasts", 48 * HOUR, NOW, NOW, NOW, NOW - HOUR, 0, None, 0.5),
    FeedStatus("events", "flares", 24 * HOUR, NOW, NOW, None, NOW - 30 * HOUR, 7, "refused", 30),
    FeedStatus("folder", "forecasts", None, NOW, NOW, NOW, None, 0, None, 0.25),
)


def overconfident(model):
    """400 days of 60% and 90% in turn, which flares follow 10% and 30% of the time."""
    outcomes = np.isin(np.arange(400) % 20, (0, 5, 11, 17))
    pairs = pairs_frame([0.6, 0.9] * 200, outcomes, NOW.date() - timedelta(400), model)
    return pairs.with_columns(spread=0.1, hedge=0.02)


@pytest.fixture
def service(sqlite_database):
    store(sqlite_database, given(overconfident("bold")), forecasts(forecast(2)), now=NOW)
    settings = Settings(models={"bold": {"owner": "ops"}})
    service = Service(sqlite_database, settings, offline=True, clock=lambda: NOW)
    service.refresh()
    cycle = {"cycle_ended_at": NOW - HOUR, "cycle_seconds": 31.5, "cycle_failures": 2}
    service.state = replace(service.state, feeds=FEEDS, backfill=(3, 8), **cycle)
    yield service
    service.stop()


@pytest.fixture
def client(service):
    app = FastAPI()
    app.include_router(metrics_router(service))
    return TestClient(app)


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return [sample for family in families for sample in family.samples]


def values(client, name, **labels):
    matching = (s for s in samples(client) if labels.items() <= s.labels.items())
    return [sample.value for sample in matching if sample.name == name]


def steady(text):
    """Rounded, and without the values that a better method of alerting would change."""
    text = re.sub(r"(?m)^(# \w+ )?(process|python)_.*\n", "", text)
    text = re.sub(r'explanation="[^"]*"', 'explanation="..."', text)
    text = re.sub(r"(?m)^(flare_\w*(?:evidence|noise|bias)\w*\{.*) \S+$", r"\1 0", text)
    return re.sub(r"(?m)^(flare_.*) (\S+)$", lambda m: f"{m[1]} {round(float(m[2]), 6)}", text)


def test_matches_the_golden_file(client):
    text = steady(client.get("/metrics").text)
    if os.environ.get("UPDATE_GOLDEN"):
        GOLDEN.write_text(text)
    assert text == GOLDEN.read_text(), "if this is meant, run again with UPDATE_GOLDEN=1"


def test_figures_agree_with_a_recount(client):
    labels = {"model": "bold", "window": "all"}
    brier = (0.6**2 * 9 + 0.4**2 + 0.9**2 * 7 + 0.1**2 * 3) / 20
    assert values(client, "flare_base_rate", **labels) == [0.2]
    assert values(client, "flare_brier", **labels) == pytest.approx([brier])
    assert values(client, "flare_pss_gap", **labels) == pytest.approx([0.6 - 0.2])
    assert values(client, "flare_reliability_frequency", bin="0.9") == pytest.approx([55 / 183])


def test_evidence_and_noise_are_the_views_own(client, service):
    view = service.state.snapshot.series[0]
    figures = view.windows["90d"].figures
    assert values(client, "flare_evidence") == [view.verdict.evidence]
    bias = [values(client, f"flare_bias{end}") for end in ("_low", "", "_high")]
    assert bias == [[view.verdict.bias_low], [view.verdict.bias], [view.verdict.bias_high]]
    assert values(client, "flare_drift_evidence") == [view.verdict.drift_evidence]
    assert values(client, "flare_pss_gap_noise_low", window="90d") == [figures.gap_noise_low]
    assert values(client, "flare_pss_gap_noise_high", window="90d") == [figures.gap_noise_high]
    (low,), (high,) = (
        values(client, f"flare_reliability_noise_{end}", bin="0.6") for end in ("low", "high")
    )
    assert low < 0.6 < high


def test_an_awkward_name_stays_text_and_promtool_finds_nothing(client, service, program):
    store(service.database, given(overconfident(AWKWARD_NAME)), now=NOW)
    service.refresh()
    (view,) = (view for view in service.state.snapshot.series if view.key.model == AWKWARD_NAME)
    assert values(client, "flare_alert_info", model=AWKWARD_NAME, explanation=view.explanation)
    page = client.get("/metrics").content
    checked = subprocess.run(
        [program("promtool"), "check", "metrics"], input=page, capture_output=True
    )
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_undefined_figures_are_left_out(client, service):
    quiet = pairs_frame([0.01] * 5, [0] * 5, model="quiet")
    store(service.database, given(quiet), now=NOW)
    service.refresh()
    assert all(np.isfinite(sample.value) for sample in samples(client))
    assert values(client, "flare_base_rate", model="quiet", window="all") == [0]
    assert values(client, "flare_pss_gap", model="quiet") == []
    assert values(client, "flare_state", model="m") == [1]  # nothing scored is not "ok"


def test_an_old_archive_shows_its_verdict_and_notifies_nobody(client, service):
    archive = overconfident("old").with_columns(pl.col("date") - timedelta(1000))
    store(service.database, given(archive), now=NOW)
    service.refresh()
    assert values(client, "flare_drifting", model="old") == [1]
    assert values(client, "flare_notify", model="old") == [0]
    assert values(client, "flare_model_notify", model="old") == [0]
    assert values(client, "flare_alert", model="old") == []


def test_a_scrape_makes_no_query_and_renders_a_snapshot_once(client, service, monkeypatch):
    queries, renderings, render = [], [], endpoint.figure_metrics
    event.listen(service.database.engine, "before_cursor_execute", lambda *a: queries.append(a))
    monkeypatch.setattr(endpoint, "figure_metrics", lambda *a: renderings.append(a) or render(*a))
    assert values(client, "flare_model_stale", model="bold") == [0]
    service.clock = lambda: NOW + timedelta(6)
    assert values(client, "flare_model_stale", model="bold") == [1]
    assert (len(queries), len(renderings)) == (0, 1)


def test_a_scrape_does_not_wait_for_a_writer(client, service):
    with service.database.write():
        assert values(client, "flare_drifting", model="bold") == [1]


def test_openmetrics_is_served_when_asked_for_and_holds_the_same(client):
    answer = client.get("/metrics", headers={"Accept": "application/openmetrics-text"})
    assert answer.headers["Content-Type"].startswith("application/openmetrics-text")
    families = openmetrics.text_string_to_metric_families(answer.text)  # which is strict
    found = [sample for family in families for sample in family.samples]
    ours = [[s for s in each if s.name.startswith("flare_")] for each in (found, samples(client))]
    assert ours[0] == ours[1]
    assert {"python_info", "process_resident_memory_bytes"} <= {sample.name for sample in found}


def test_slow_figures_hold_up_no_verdict_and_arrive_later(client, service, monkeypatch):
    assert values(client, "flare_pairs", window="all") == [400, 0]
    go_on, work = threading.Event(), endpoint.figure_metrics
    monkeypatch.setattr(endpoint, "figure_metrics", lambda *a: go_on.wait() and work(*a))
    monkeypatch.setattr(endpoint, "FIGURES_WAIT_SECONDS", 0.01)
    store(service.database, given(overconfident("new")), now=NOW)
    service.refresh()
    assert values(client, "flare_drifting", model="new") == [1]
    assert values(client, "flare_pairs", window="all") == [400, 0]
    go_on.set()
    assert wait_for(lambda: values(client, "flare_pairs", window="all", model="new")) == [400]


def test_the_last_snapshot_is_served_as_old_while_the_database_is_away(client, service):
    (refreshed,) = values(client, "flare_snapshot_timestamp_seconds")
    service.database.engine.dispose()
    Path(service.database.engine.url.database).write_bytes(b"no longer a database" * 100)
    service.clock = lambda: NOW + HOUR
    service.refresh()
    assert values(client, "flare_database_up") == [0]
    assert values(client, "flare_snapshot_timestamp_seconds") == [refreshed]
    assert values(client, "flare_drifting", model="bold") == [1]


def test_the_docs_list_every_metric_and_the_most_samples_of_a_series(client, service):
    page = (ROOT / "docs/metrics.md").read_text()
    served = {sample.name for sample in samples(client) if sample.name.startswith("flare_")}
    source = "".join(file.read_text() for file in (ROOT / "monitor/metrics").glob("*.py"))
    written = {*re.findall(r'"(flare_\w+?)(?<!_failures)"', source)}
    figures = {each.metric for each in FIGURES.values()}
    assert set(re.findall(r"`(flare_\w+)`", page)) == served | written | figures

    rng = np.random.default_rng(0)
    issued = rng.random(900).round(2)
    pairs = pairs_frame(issued, rng.random(900) < issued**4, date(2021, 1, 1), "full")
    store(service.database, given(pairs.with_columns(spread=0.1, hedge=0.02)), now=NOW)
    service.refresh()
    by_model = Counter(s.labels["model"] for s in samples(client) if "lead" in s.labels)
    assert f"at most {by_model['full']} samples" in page
