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
    months = ("February 2024", "March 2024")  # nothing was scored in April
    assert reports(hook) == [TITLE.format(month) for month in months]
    assert rendered == [["b M1+ (day 1)"]] * 2


def plain(*_):
    return "<p>"


@pytest.fixture
def centre(sqlite_database, hook):
    return Centre(sqlite_database, notifications=[{"url": hook.url, "reports": "monthly"}])


def test_a_wrong_clock_neither_repeats_a_report_nor_loses_one(centre, hook):
    centre.at(2024, 2, 1, render=plain)  # a first start, before anything is imported
    centre.load(date(2024, 1, 31))
    for day in [(2024, 2, 2), (2000, 1, 1), (2024, 2, 3), (2031, 1, 9), (2024, 2, 4)]:
        centre.at(*day, render=plain)
    centre.load(date(2024, 2, 29))
    centre.at(2024, 3, 1, render=plain)
    assert reports(hook) == [TITLE.format("January 2024"), TITLE.format("February 2024")]


def test_a_newcomer_is_not_owed_the_months_since_another_receiver_left(centre, hook):
    centre.load(date(2024, 1, 31))
    centre.at(2024, 2, 1, render=plain)
    centre.load(date(2024, 4, 30))
    Centre(centre.database).at(2024, 3, 9)
    entry = {"url": f"{hook.url}-new", "reports": "monthly"}
    Centre(centre.database, notifications=[entry]).at(2024, 5, 2, render=plain)
    assert reports(hook) == [TITLE.format("January 2024"), TITLE.format("April 2024")]


def test_after_an_outage_the_feeds_are_pulled_first_and_a_failure_is_not_repeated(centre):
    centre.load(date(2024, 1, 30))
    now, tries = [datetime(2024, 2, 1)], []

    def fail(*_):
        tries.append(now[0])
        raise MemoryError

    settings = Settings(**centre.settings)
    service = Service(
        centre.database, settings, offline=True, clock=lambda: now[0], render_report=fail
    )
    service.cycle()
    service.notify()
    now[0] = datetime(2024, 2, 5)  # the machine slept
    service.send_reports()
    assert not tries
    service.cycle()
    for time in [(0, 1), (0, 2), (1, 2)]:
        now[0] = datetime(2024, 2, 5, *time)
        service.send_reports()
    service.stop()
    assert [each.hour for each in tries] == [0, 1]


@pytest.mark.parametrize("status", [413, 503])
def test_a_file_that_is_not_taken_holds_up_no_alert_and_the_headlines_go(centre, hook, status):
    hook.manner, hook.status = "wary_of_files", status
    centre.load(date(2024, 1, 31))
    centre.at(2024, 2, 1, render=plain)
    with centre.database.write() as connection:
        (key,) = outbox.read_reported(connection)
        outbox.post(connection, key, [outbox.Message("Alert", "…", "failure")], datetime.min)
    centre.at(2024, 2, 1, 0, 2, render=plain)
    assert "Alert" in hook.titles()
    centre.at(2024, 2, 1, 1, render=plain)
    (report,) = (each for each in hook.received if each["title"].endswith("report"))
    assert "No model is on alert." in report["message"]
    assert "The file did not get through." in report["message"]


def test_a_corrected_url_is_sent_the_report_that_the_wrong_one_refused(centre, hook):
    centre.load(date(2024, 1, 31))
    hook.manner = "picky"
    centre.at(2024, 2, 1, render=plain)
    centre.at(2024, 2, 1, 1, render=plain)
    hook.manner = "sound"
    centre.settings["notifications"][0]["url"] += "-corrected"
    centre.at(2024, 2, 2, render=plain)
    assert reports(hook) == [TITLE.format("January 2024")]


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

    services[0].cycle()
    services[0].notify()
    services[0].send_reports()
    with database.read() as connection:
        files = [
            outbox.read_message(connection, each).file for each in outbox.read_outbox(connection)
        ]
    services[0].stop()
    assert list(filter(None, files)) == ["second"]
