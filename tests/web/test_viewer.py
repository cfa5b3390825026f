"""/docs in a real browser."""

from fastapi import FastAPI
from playwright.sync_api import expect, sync_playwright

from monitor.records.days import utc_now
from tests.building import snapshot_of
from tests.forking import listening
from tests.web.site import site


def test_the_viewer_sends_a_forecast_from_behind_a_prefix_with_no_network(program, sqlite_database):
    proxy, asked, complaints = FastAPI(), [], []
    proxy.mount("/wx", site(sqlite_database, now=utc_now(), api_token="t").app)
    with listening(proxy) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium-headless-shell"),
            args=["--disable-background-networking"],
        )
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(f"{server.url}/wx/docs")

        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill("t")
        page.get_by_role("button", name="Apply credentials").click()
        page.locator(".close-modal").click()
        page.get_by_role("button", name="POST /api/forecasts Send").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"new": 1', timeout=120_000)
    assert set(snapshot_of(sqlite_database).models) == {"ours"}
    assert [url for url in asked if not url.startswith(f"{server.url}/wx/")] == []
    assert complaints == []
