"""The demo shows every part of the product, on any day and at any hour."""

import time
from datetime import datetime, timedelta

import pytest

from monitor.demo import demo_database
from monitor.records.series import Selection
from monitor.status.corrections import recalibration_of
from monitor.status.fleet import fleet_at
from monitor.status.reading import read_histories
from tests.building import recount_differences
from tests.web.site import site, text_of

NOW = datetime(2027, 3, 9, 0, 1)


@pytest.fixture(scope="module")
def demo():
    with demo_database(NOW) as database:
        client = site(database, now=NOW)
        client.service.correct()
        yield client


def test_it_has_a_series_in_each_standing(demo):
    rows = demo.get("/api/fleet?lead=1&scope=disk").json()
    standings = {(row["model"], row["event"]): row["standing"] for row in rows}
    expected = {
        ("simulated-kubo-1", "M2+"): "ok",
        ("simulated-kubo-2", "M3+"): "drifting",
        ("simulated-kubo-3", "M4+"): "unreliable",
        ("simulated-went-wrong", "M1+"): "drifting",
        ("simulated-shifted", "M1+"): "shifted",
        ("simulated-newcomer", "X1+"): "untested",
        ("simulated-forecaster", "M1+"): "ok",
        ("simulated-statistics", "M1+"): "ok",
        ("consensus", "M1+"): "ok",
        ("flare-history", "X1+"): "ok",
    }
    assert {key: standings[key] for key in expected} == expected


def test_today_is_full_and_kubos_cases_are_in_no_consensus(demo):
    blends = demo.get("/api/today?model=consensus").json()
    assert {(row["event"], row["lead"]) for row in blends} == {
        (event, lead) for event in ("C1+", "M1+", "X1+") for lead in (1, 2, 3)
    }
    assert not [each for row in blends for each in row["members"] if "kubo" in each["model"]]
    wrong = demo.get("/api/today?model=simulated-went-wrong&event=M1%2B&lead=1").json()
    assert wrong[0]["corrected"] < wrong[0]["probability"]
    shown = text_of(demo.get("/").text)
    assert "Not issued yet: simulated-overdue" in shown
    assert "Forecasts for 3 regions" in shown


def test_the_model_that_went_wrong_is_told_when_and_how_to_correct_it(demo):
    began = NOW.date() - timedelta(239)
    with demo.service.database.read() as connection:
        histories = list(read_histories(connection, Selection(["simulated-went-wrong"])))
    assert len(histories) == 9
    for history in histories:
        assert max(abs(since - began).days for since in history.shifts["since"]) <= 3
        assert recalibration_of(history).recommended


def test_everything_is_shown_as_simulated(demo):
    fleet = fleet_at(demo.service.state.snapshot, demo.service.settings, NOW)
    assert fleet.simulated == fleet.models
    unnamed = {model.name for model in fleet.models if not model.simulated}
    assert unnamed == {"consensus", "flare-history"}
    for path in ("/", "/regions", "/series?model=consensus"):
        assert "Simulated data" in text_of(demo.get(path).text)


@pytest.mark.slow
def test_it_goes_on_issuing_and_flaring_after_midnight(monkeypatch):
    monkeypatch.setattr("monitor.demo._ISSUE_SECONDS", 0.01)
    later, asked = NOW + timedelta(days=5, hours=9), []
    with demo_database(NOW, lambda: asked.append(1) or later) as database:
        while len(asked) < 2:
            time.sleep(0.05)
        client = site(database, now=later)
        rows = client.get("/api/today?model=simulated-forecaster&lead=1").json()
        assert {row["valid_from"] for row in rows} == {"2027-03-14T00:00:00Z"}
        fleet = client.get("/api/fleet?lead=1&scope=disk").json()
        behind = {row["model"] for row in fleet if row["as_of"] != "2027-03-13"}
        assert behind == {"simulated-overdue"}
        assert recount_differences(database) == []
