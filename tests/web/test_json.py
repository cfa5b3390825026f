import csv
import io
import json

import pytest

from tests.processes import cli
from tests.web.site import broken, site, sound


def test_the_api_gives_what_the_commands_print(sqlite_database, sqlite_url):
    client = site(sqlite_database, sound(), broken())
    status = cli("status", "--format", "json", "--curves", "--db", sqlite_url).stdout
    assert client.get("/api/series?curves=true").json() == json.loads(status)
    assert {row["model"] for row in client.get("/api/series?model=sound").json()} == {"sound"}

    period = ("--from", "2020-05-01", "--to", "2020-08-31")
    exported = cli("export", "timeline", "--model", "broken", *period, "--db", sqlite_url).stdout
    expected = list(csv.DictReader(io.StringIO(exported)))
    served = client.get("/api/timeline?model=broken&from=2020-05-01&to=2020-08-31").json()
    assert list(served[0]) == list(expected[0])
    assert [(row["date"], row["drifting"]) for row in served] == [
        (row["date"], row["drifting"] == "1") for row in expected
    ]


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("", 422),
        ("model=none", 404),
        ("model=a&from=soon", 422),
        ("model=a&from=2020-02-01&to=2020-01-01", 422),
    ],
)
def test_a_timeline_takes_one_series_and_a_sound_period(sqlite_database, query, status):
    client = site(sqlite_database, sound("a", 3), sound("b", 3))
    assert client.get(f"/api/timeline?{query}").status_code == status


def test_the_docs_page_lists_every_operation(sqlite_database):
    client = site(sqlite_database)
    paths, page = client.get("/openapi.json").json()["paths"], client.get("/docs").text
    assert {"/api/series", "/api/feeds", "/api/timeline", "/api/forecasts"} <= set(paths)
    assert all(path in page for path in paths)
    assert "<script" not in page
