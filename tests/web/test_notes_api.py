from datetime import datetime

import pytest
from fastapi.testclient import TestClient

from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.web.app import create_app
from tests.building import given, simulated_pairs, store

NOW = datetime(2020, 10, 30, 9)
TOKEN = {"Authorization": "Bearer for-the-test"}
WRITES = (
    ("POST", "/api/notes/acknowledged", {"model": "m", "note": "Seen"}),
    ("POST", "/api/notes/mended", {"model": "m", "on": "2020-10-27"}),
    ("DELETE", "/api/notes/2", None),
)


@pytest.fixture
def service(sqlite_database):
    store(sqlite_database, given(simulated_pairs(0, 303, slice(200, 300))))
    settings = Settings(api_token="for-the-test")
    service = Service(sqlite_database, settings, offline=True, clock=lambda: NOW)
    service.refresh()
    yield service
    service.stop()


def test_each_change_is_served_as_soon_as_it_is_answered(service):
    client, seen = TestClient(create_app(service)), []
    for method, path, body in WRITES:
        client.request(method, path, json=body, headers=TOKEN).raise_for_status()
        (view,) = service.state.snapshot.series
        seen.append((view.unreliable, {note.kind for note in view.notes}))
    acknowledged = (True, {"acknowledged"})
    assert seen == [acknowledged, (False, {"acknowledged", "mended"}), acknowledged]
    (note,) = client.get("/api/notes").json()
    assert (note["event"], note["text"]) == ("M1+", "Seen")
    assert note["written_at"] == "2020-10-30T09:00:00Z"
    assert client.get("/api/notes?model=other").json() == []


def test_a_refusal_names_its_cause_and_stores_nothing(service):
    client = TestClient(create_app(service))
    for method, path, body in WRITES:
        assert client.request(method, path, json=body).status_code == 401
    for kind, body, cause in (
        ("mended", {"model": "m", "on": "2020-11-01"}, "is in the future"),
        ("acknowledged", {"model": "m", "note": "Seen", "event": "Q"}, "Q"),
        ("acknowledged", {"model": "m", "note": "a\0"}, "control characters"),
        ("acknowledged", {"model": "m", "note": "Seen", "evnt": "M1+"}, "evnt"),
    ):
        answer = client.post(f"/api/notes/{kind}", json=body, headers=TOKEN)
        assert answer.status_code == 422
        assert cause in answer.text
    assert client.delete(f"/api/notes/{2**70}", headers=TOKEN).status_code == 404
    assert client.get("/api/notes").json() == []
