import pytest
from playwright.sync_api import expect, sync_playwright

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium-headless-shell")
    expect.set_options(timeout=30_000)  # the limit only ends a test that has already failed
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def scripts():
    """Whether `page` runs them. A test that needs them sets this as a parameter."""
    return False


@pytest.fixture
def page(browser, scripts):
    """A phone's tab, with all that it asked for at `.asked`.

    Any complaint that is left in `.complaints` fails the test.
    """
    page = browser.new_page(viewport=PHONE, java_script_enabled=scripts)
    page.set_default_timeout(60_000)
    page.asked, page.complaints = [], []
    page.on("request", lambda request: page.asked.append(request.url))
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(error.message))
    page.on("response", lambda response: response.ok or page.complaints.append(response.url))
    yield page
    page.close()
    assert page.complaints == []
