"""Today on the page, as JSON, as metrics and in the terminal."""

import json
from contextlib import contextmanager
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event

from tests.building import at, flare, forecast, forecasts, listing, store
from tests.processes import cli
from tests.web.site import HOSTILE, TODAY, broken, links_of, site, sound, text_of

DAY = (TODAY - at(0)).days


@pytest.fixture
def client(sqlite_database):
    said = {"sound": 0.2, "broken": 0.7, HOSTILE: 0.4}
    store(
        sqlite_database,
        forecasts(
            *(forecast(DAY, p, model=name) for name, p in said.items()),
            forecast(DAY, 0.15, model="sound", region=2673),
        ),
        listing(at(DAY), at(DAY, 11), flare(DAY, 9, "X2.2", region=2673)),
    )
    return site(sqlite_database, sound(), broken(), sound("idle", event="M"))


@contextmanager
def queries(database):
    made = []

    def note(_connection, _cursor, statement, *_):
        made.append(statement)

    event.listen(database.engine, "before_cursor_execute", note)
    yield made
    event.remove(database.engine, "before_cursor_execute", note)


def test_the_command_and_the_api_give_the_same_rows(client, sqlite_url, monkeypatch):
    monkeypatch.setattr("monitor.cli.today.utc_now", lambda: TODAY)
    rows = client.get("/api/today").json()
    assert json.loads(cli("today", "--format", "json", "--db", sqlite_url).stdout) == rows
    assert client.get("/api/today?modle=sound").status_code == 422
    disk, region = client.get("/api/today?model=sound").json()
    assert disk == {
        "model": "sound",
        "event": "M1+",
        "lead": 1,
        "scope": "disk",
        "region": None,
        "valid_from": "2021-02-04T00:00:00Z",
        "valid_to": "2021-02-05T00:00:00Z",
        "issued_at": "2021-02-03T22:00:00Z",
        "late": False,
        "probability": 0.2,
        "corrected": None,
        "trusted": True,
        "standing": "ok",
        "members": [],
    }
    assert (region["region"], region["trusted"]) == (2673, False)
    # The broken model says 0.6 + 0.4 p, so its 0.7 stands for a true 0.25.
    corrected = {row["model"]: row["corrected"] for row in rows if row["corrected"]}
    assert corrected["broken"] == pytest.approx(0.25, abs=0.08)

    table = " ".join(cli("today", "--db", sqlite_url).stdout.split())
    assert f"broken 70% do not use, use {corrected['broken']:.0%}" in table
    for part in (HOSTILE, "yet: idle.", "2673 sound 15% not proven X2.2 at 09:00"):
        assert part in table


def test_with_no_forecast_the_command_says_so(sqlite_url):
    done = cli("today", "--format", "json", "--db", sqlite_url)
    assert json.loads(done.stdout) == []
    assert "No forecast has a window that is open" in done.stderr


def test_the_page_and_the_metrics_show_it_with_no_query(client, sqlite_database):
    client.service.correct()
    with queries(sqlite_database) as made:
        page, regions, scrape = (client.get(path).text for path in ("/", "/regions", "/metrics"))
        client.service.correct()
    assert made == []
    shown = text_of(page)
    assert "sound issued Wed 22:00 20% trusted" in shown
    assert "broken issued Wed 22:00 70% →" in shown
    assert "Not issued yet: idle" in shown
    assert HOSTILE in shown
    assert "<i>" not in page
    assert "regions" in links_of(page)
    assert "2673 Flares so far: X2.2 at 09:00 sound issued Wed 22:00 15%" in text_of(regions)

    values = {
        family.name: {
            s.labels.get("model") or s.labels.get("class"): s.value for s in family.samples
        }
        for family in text_string_to_metric_families(scrape)
    }
    said = values["flare_forecast_probability"]
    assert (said["sound"], said["broken"]) == (0.2, 0.7)
    assert values["flare_forecast_corrected"]["broken"] < 0.4
    assert values["flare_forecast_missing"] == {"idle": 1}
    weights = values["flare_consensus_weight"]
    assert sum(said[name] * weights[name] for name in weights) == pytest.approx(
        said["consensus"], abs=1e-6
    )
    assert values["flare_flares_today"] == {"C": 0, "M": 0, "X": 1}

    client.service.clock = lambda: TODAY + timedelta(1)
    assert client.get("/api/today").json() == []
    assert "flare_flares_today" not in client.get("/metrics").text


def test_a_refresh_finds_a_new_flare_and_reads_forecasts_only_after_a_change(
    client, sqlite_database
):
    with queries(sqlite_database) as made:
        client.service.refresh()
    assert not [query for query in made if "forecasts" in query or "pairs" in query]
    store(sqlite_database, listing(at(DAY, 11), at(DAY, 12), flare(DAY, 11.5, "X9.3")))
    client.service.refresh()
    assert "X9.3 at 11:30" in text_of(client.get("/").text)
    store(sqlite_database, forecasts(forecast(DAY, 0.33, model="idle", event="M")))
    client.service.refresh()
    assert "Not issued yet" not in text_of(client.get("/").text)
