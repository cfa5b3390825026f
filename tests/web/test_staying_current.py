"""A page that is left open in a real browser, from the service's first start on."""

import re
import shlex
import subprocess
import threading

import pytest
from playwright.sync_api import expect

from monitor.engine.derivation import prepare
from monitor.store.database import Database
from monitor.web import live
from monitor.web.app import create_app
from tests.building import given, store
from tests.forking import HTTP, forked, listening
from tests.processes import Postgres, wait_for
from tests.service.conftest import _only_this_machine, providers  # noqa: F401
from tests.service.looking import service_for
from tests.web.site import TODAY, broken, site, sound

MODELS = ".league tbody:not(.derived) th a"


@pytest.fixture(autouse=True)
def _often(monkeypatch):
    monkeypatch.setattr(live, "REFRESH_SECONDS", 1)
    monkeypatch.setattr(live, "STARTING_REFRESH_SECONDS", 1)


@pytest.fixture
def scripts():
    return True


def aside(task):
    """Polling runs an event loop, and this thread has the browser's."""
    thread = threading.Thread(target=task, daemon=True)
    thread.start()
    return thread


def two_models(database):
    return site(database, sound("a", event="C1+"), sound("b"), sound("b", event="X1+"))


def let_drift(client):
    store(client.service.database, given(broken("b")))
    client.service.refresh()


@pytest.mark.parametrize("scripts", [True, False])
@pytest.mark.parametrize("way", ["opened at a part", "sent to a part and back"])
def test_a_drift_shows_however_the_page_was_left(page, sqlite_database, monkeypatch, way):
    monkeypatch.setattr(live, "REFRESH_SECONDS", 3)  # longer than it takes to click
    client = two_models(sqlite_database)
    with listening(client.app) as server:
        page.goto(f"{server.url}/#feeds" if way.startswith("opened") else server.url)
        if way.startswith("sent"):
            page.get_by_role("link", name="Models", exact=True).click()
        if way.endswith("back"):
            page.evaluate("history.back()")
        let_drift(client)
        expect(page.locator(".league a.do-not-use")).to_have_attribute("href", re.compile("=b&"))
        assert page.title().startswith("1 on alert")
        page.goto("about:blank")


def test_it_keeps_the_focus_and_the_scroll_and_says_when_it_is_cut_off(page, sqlite_database):
    client = two_models(sqlite_database)
    with listening(client.app) as server:
        page.goto(server.url)
        page.get_by_label("Find a model").fill("half typed")
        link = page.locator(".league").get_by_title("b M1+ (day 1)")
        link.focus()
        page.evaluate("scrollTo(0, 100)")
        let_drift(client)
        expect(page.locator(MODELS)).to_have_text(["b", "a"])
        expect(link).to_be_focused()
        assert page.evaluate("scrollY") == 100
        assert page.get_by_label("Find a model").input_value() == "half typed"
        assert page.complaints == []

        warning = page.get_by_text("The service cannot be reached.")
        page.route("**/*", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
        expect(warning).to_be_in_viewport()
        assert f"from {TODAY:%Y-%m-%d %H:%M} UTC" in page.inner_text("#unreachable")
        page.unroute("**/*")
        expect(warning).to_be_hidden()
    expect(warning).to_be_in_viewport()
    page.goto("about:blank")
    page.complaints.clear()


def test_the_empty_pages_commands_work_as_printed(page, tmp_path, monkeypatch):
    (tmp_path / "my data").mkdir()
    monkeypatch.chdir(tmp_path / "my data")
    sound(days=5).select("date", "probability", "outcome").write_csv(tmp_path / "FILE")
    with Database("sqlite:///ours.db") as database:
        prepare(database, None)
        client = site(database)
        with listening(client.app) as server:
            page.goto(server.url)
            load, (_, *demo) = map(shlex.split, page.locator("li code").all_inner_texts())
            subprocess.run(load, cwd=tmp_path, env={"PATH": ""}, check=True)
            client.service.refresh()
            expect(page.locator(MODELS)).to_have_text(["FILE"])
            page.goto("about:blank")
    with forked(*demo) as process:
        wait_for(lambda: "http://" in process.log() or not process.is_alive())
        address = re.search(r"http://127\.0\.0\.1:\d+/", process.log())[0]
        assert ":11859/" not in address
        assert wait_for(lambda: HTTP.get(f"{address}healthz").is_success)


def test_the_first_start_shows_history_loading(page, sqlite_database, providers):  # noqa: F811
    service = service_for(sqlite_database, providers, "swpc_daypre", backfill_days=5)
    answering = threading.Event()
    providers.faults["/ncei"] = lambda request: answering.wait() and providers.content(request.path)
    service.refresh()
    with listening(create_app(service)) as server:
        page.goto(server.url)
        expect(page.locator("main")).to_contain_text("pulling its feeds for the first time")
        aside(service.cycle).join()
        loading = aside(service.fill_history)
        try:
            expect(page.locator("main")).to_contain_text("Loading history: 0 of")
        finally:
            answering.set()
            loading.join()
        expect(page.locator("main")).not_to_contain_text("Loading history")
        expect(page.locator(MODELS)).to_have_text(["swpc"])
        page.goto("about:blank")


def test_the_first_start_says_that_no_feed_can_be_reached(page, sqlite_database, providers):  # noqa: F811
    service = service_for(sqlite_database, providers, "swpc_daypre", "swpc_dsd")
    providers.close()
    aside(service.cycle).join()
    with listening(create_app(service)) as server:
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text("No feed can be reached.")
        assert "flare-monitor demo" in page.inner_text("main")
        page.get_by_role("link", name="each feed's error").click()
        expect(page.locator("#feeds .badge").first).to_be_in_viewport()
        assert page.locator("#feeds .badge").all_inner_texts() == ["failing"] * 2
        page.goto("about:blank")


def test_the_page_says_when_postgresql_is_away_and_when_it_is_back(page):
    with Postgres() as postgres, Database(postgres.url()) as database:
        prepare(database, None)
        client = site(database)
        with listening(client.app) as server:
            page.goto(server.url)
            assert f"--db {postgres.url()} " in page.inner_text("main")
            postgres.stop()
            client.service.refresh()
            expect(page.get_by_role("alert")).to_contain_text("The database is away.")
            assert "No forecasts yet" in page.inner_text("main")
            postgres.start()
            client.service.refresh()
            expect(page.get_by_role("alert")).to_have_count(0)
            page.goto("about:blank")
