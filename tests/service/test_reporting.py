"""The month's report, from a service whose clock the test moves to a real mail server."""

from datetime import date, datetime

import polars as pl
import pytest

from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.store import outbox
from monitor.web.report import render_report
from tests.building import given, simulated_pairs, store
from tests.forking import HTTP
from tests.notifications.receiving import webhook
from tests.processes import free_port, running, wait_for

TITLE = "Flare forecasts in {}: the month's report"


class Centre:
    """Each call of `at` is a service of its own, which starts, works and stops."""

    def __init__(self, database, **settings):
        self.database, self.settings = database, settings

    def load(self, last):
        days = (last - date(2024, 1, 1)).days + 1
        pairs = (simulated_pairs(0, 200, first=date(2024, 1, 1), model=m)[:days] for m in "ab")
        store(self.database, given(pl.concat(pairs)))

    def at(self, *time, render=render_report):
        settings = Settings(
            public_url="https://flares.test/", stale_after_days=500, **self.settings
        )
        now = datetime(*time)
        service = Service(
            self.database, settings, offline=True, clock=lambda: now, render_report=render
        )
        for _ in range(4):
            service.cycle()
            service.notify()
            service.notifier.delivery.wait()
            service.send_reports()
        service.stop()


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


def reports(hook):
    return [title for title in hook.titles() if title.endswith("report")]


def test_one_report_is_mailed_across_a_months_end_and_restarts(program, database, tmp_path):
    web, smtp = (f"127.0.0.1:{free_port()}" for _ in range(2))
    urls = [
        f"mailto://{smtp}?from=monitor@flares.test&to={to}@flares.test" for to in ("lead", "desk")
    ]
    centre = Centre(database, notifications=[{"url": urls[0], "reports": "monthly"}, urls[1]])
    centre.load(date(2024, 2, 28))
    centre.at(2024, 2, 29, 23, 59)
    centre.at(2024, 3, 1, 0, 1)  # the last day is not scored yet
    centre.load(date(2024, 2, 29))
    centre.at(2024, 3, 1, 6)  # the mail server is away
    mailpit = [program("mailpit"), "--disable-version-check", "--smtp-disable-rdns"]
    with running([*mailpit, "--listen", web, "--smtp", smtp, "--database", tmp_path / "mail.db"]):
        wait_for(lambda: HTTP.get(f"http://{web}/readyz").is_success)
        centre.at(2024, 3, 1, 7)
        centre.at(2024, 3, 20)
        found = HTTP.get(f"http://{web}/api/v1/search?query=has:attachment").json()["messages"]
        assert [(each["Subject"], each["To"][0]["Address"]) for each in found] == [
            (TITLE.format("February 2024"), "lead@flares.test")
        ]
        address = f"http://{web}/api/v1/message/{found[0]['ID']}"
        mail = HTTP.get(address).json()
        (file,) = mail["Attachments"]
        html = HTTP.get(f"{address}/part/{file['PartID']}").content.decode()
    assert "No model is on alert." in mail["Text"]
    assert file["FileName"] == "flare-report-2024-02.html"
    assert "<title>Verification report, 2024-02-01 to 2024-02-29" in html
    assert 'href="https://flares.test/?at=2024-02-' in html


def test_an_owner_gets_its_own_models_and_every_month_that_was_missed(sqlite_database, hook):
    entry = {"url": hook.url, "reports": "monthly", "owners": "lab"}
    centre = Centre(sqlite_database, notifications=[entry], models={"b": {"owner": "lab"}})
    centre.load(date(2024, 3, 29))
    rendered = []

    def render(summary, *_):
        rendered.append(list(map(str, summary.period.results)))
        return "<p>"

    centre.at(2024, 2, 20, render=render)
    assert reports(hook) == []  # January ended too long before the receiver was added
    centre.at(2024, 5, 5, render=render)
    months = ("February 2024", "March 2024", "April 2024")
    assert reports(hook) == [TITLE.format(month) for month in months]
    assert rendered == [["b M1+ (day 1)"]] * 2
    assert "No forecast of the month was scored." in hook.received[-1]["message"]


def test_two_services_that_both_believe_they_lead_queue_one_report(database, hook):
    centre = Centre(database, notifications=[{"url": hook.url, "reports": "monthly"}])
    centre.load(date(2024, 1, 31))
    services = [
        Service(
            database,
            Settings(**centre.settings),
            offline=True,
            clock=lambda: datetime(2024, 2, 1),
            render_report=render,
        )
        for render in (lambda *_: overtake(), lambda *_: "second")
    ]

    def overtake():
        services[1].state = services[0].state
        services[1].send_reports()
        return "first"

    services[0].notify()
    services[0].send_reports()
    with database.read() as connection:
        files = [
            outbox.read_message(connection, each).file for each in outbox.read_outbox(connection)
        ]
    services[0].stop()
    assert list(filter(None, files)) == ["second"]
