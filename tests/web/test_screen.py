"""The picture, the grid, past moments and the handling of alerts, in a real browser."""

import re
import shlex
import sys
from datetime import date, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from monitor.engine.derivation import prepare
from monitor.store.database import Database
from tests.building import at, flare, forecast, forecasts, given, listing, pairs_frame, store
from tests.forking import listening
from tests.processes import cli
from tests.web.site import DAYS, TODAY, broken, peers, site, sound, text_of

TOKEN = "a-token-that-is-long-enough-to-be-taken"
LAST, UNLISTED = 149, 130
NOW = at(LAST, 14)
FLARES = dict.fromkeys(range(3, LAST, 7), "M2") | {LAST - 2: "X9.3"}


@pytest.fixture(scope="module")
def sun(tmp_path_factory):
    """`seer` knows when a flare will come and `blind` does not. One day has no list."""
    said = [
        forecast(day, probability, model=model)
        for day in range(LAST + 1)
        for model, probability in (("seer", 0.9 if day in FLARES else 0.02), ("blind", 0.15))
    ]
    lists = (
        listing(start, end, *(flare(d, 12, s) for d, s in FLARES.items() if start <= at(d) < end))
        for start, end in ((at(0), at(UNLISTED)), (at(UNLISTED + 1), NOW))
    )
    with Database(f"sqlite:///{tmp_path_factory.mktemp('sun')}/monitor.db") as database:
        prepare(database, None)
        store(database, forecasts(*said), *lists, now=NOW)
        with listening(site(database, now=NOW).app) as server:
            yield server.url


def picture(page, name):
    return page.get_by_role("group", name=name, exact=True)


def levels(line):
    """The probability at each corner, on an axis that ends at 100%."""
    corners = line.get_attribute("d").replace("M", " ").split()
    return [round(1 - float(corner.split(",")[1]) / 100, 3) for corner in corners]


def test_the_picture_shows_the_forecasts_the_flares_and_what_nobody_observed(page, sun):
    page.goto(sun)
    drawn = picture(page, "M1+")
    seer = drawn.locator("path.member", has_text="seer")
    assert set(levels(seer)) == {0.02, 0.9}
    assert drawn.locator("path.blend").count() == drawn.locator("path.yardstick").count() == 1
    days = sorted(day for day in FLARES if day > LAST - 27)
    places = sorted(float(each.get_attribute("cx")[:-1]) for each in drawn.locator(".flag").all())
    assert places == pytest.approx([(day + 0.5 - LAST + 26) / 0.27 for day in days], abs=0.1)
    assert drawn.locator("rect.unobserved").text_content().endswith(f"{at(UNLISTED):%d %b}")

    page.goto(f"{sun}/series?model=seer")
    assert set(levels(picture(page, "The last 27 days").locator("path.blend"))) == {0.02, 0.9}


def test_a_flare_leads_to_the_moment_before_it_with_no_hindsight(page, sun):
    page.goto(sun)
    picture(page, "M1+").locator("a", has_text="X9.3").locator("circle").click()
    before = at(LAST - 2, 12) - timedelta(minutes=1)
    expect(page).to_have_url(f"{sun}/?at={before:%Y-%m-%dT%H:%M}")
    assert page.inner_text(".top time") == f"{before:%Y-%m-%d %H:%M} UTC"
    assert "X9.3" not in page.locator("#rotation").text_content()
    assert levels(picture(page, "M1+").locator("path.member", has_text="seer"))[-1] == 0.9

    page.goto(f"{sun}/?at={at(10):%Y-%m-%d}")
    assert page.get_by_title("seer M1+").get_attribute("data-standing") == "too little data"


def test_the_grid_ranks_models_by_skill_and_sets_the_monitors_own_apart(page, sun):
    page.goto(sun)
    assert page.locator(".league tbody:not(.derived) th").all_inner_texts() == ["seer", "blind"]
    assert page.locator(".league .derived th a").all_inner_texts() == ["consensus", "flare-history"]
    assert " of 2 forecasts can be trusted" in page.inner_text("#models h2")
    (row,) = page.request.get(f"{sun}/api/series?model=seer").json()[-1:]
    shown = page.get_by_title("seer M1+").locator(".skill").inner_text()
    assert shown == f"{row['skill_flare_history']:+.2f}"
    page.get_by_title("Rank by skill on C").click()
    expect(page.locator(".league tbody:not(.derived) th")).to_have_text(["blind", "seer"])


@pytest.mark.parametrize(
    ("address", "title", "subject"),
    [("", "M1+", "The 27 days to"), ("series?model=seer", "ROC", "seer M1+ (day 1), ")],
)
def test_a_chart_is_saved_as_an_image_that_stands_alone(page, sun, address, title, subject):
    page.goto(f"{sun}/{address}")
    with page.expect_download() as saving:
        page.get_by_role("link", name=f"Save {title} as SVG").click()
    assert saving.value.suggested_filename == f"{title.lower().rstrip('+')}.svg"
    heading, under, *_ = ElementTree.parse(saving.value.path()).findall(".//{*}text")
    assert (heading.text, under.text[: len(subject)]) == (title, subject)


@pytest.mark.parametrize("scripts", [True])
def test_an_alert_is_acknowledged_mended_and_taken_back_with_the_token(page, sqlite_database):
    with listening(site(sqlite_database, broken(), api_token=TOKEN).app) as server:
        page.goto(server.url)
        page.locator(".league .aside a").click()
        said, notes = page.locator("#handle output"), page.locator(".verdict .note")
        page.get_by_label("Note", exact=True).fill("<i>looking</i>")
        page.get_by_label("API token").fill("wrong")
        page.get_by_role("button", name="Acknowledge").click()
        expect(said).to_have_text("Not done: the API token is missing or wrong.")

        page.get_by_label("API token").fill(TOKEN)
        page.get_by_label("Your name").fill("the desk")
        page.get_by_role("button", name="Acknowledge").click()
        expect(notes).to_have_text(["Acknowledged by the desk on 2021-02-04: <i>looking</i>"])

        page.get_by_label("First mended day").fill("2030-01-01")
        page.get_by_role("button", name="Mark as mended").click()
        expect(said).to_contain_text("Not done: 2030-01-01 is in the future")
        page.get_by_label("First mended day").fill("2021-02-04")
        page.get_by_role("button", name="Mark as mended").click()
        expect(page.locator(".heading .badge")).to_have_text("not proven (too few days)")

        page.locator("form", has_text="Mended on").get_by_role("button", name="Withdraw").click()
        expect(page.locator(".heading .badge")).to_contain_text("drifting")
        assert not any(TOKEN in url for url in page.asked)
        page.get_by_role("link", name="The runbook").click()
        expect(page.locator("h2:target")).to_have_text("FlareModelDrifting")
    refusals = ("api/notes", "status of 4")
    page.complaints = [c for c in page.complaints if not any(each in c for each in refusals)]


@pytest.mark.parametrize("fault", ["stuck", "late"])
def test_without_a_token_the_command_is_shown_and_its_note_appears(page, sqlite_database, fault):
    pairs = sound("-a model's", first=date.today() - timedelta(DAYS))
    frozen = pl.when(pl.int_range(DAYS) < DAYS - 25).then("probability").otherwise(0.3)
    pairs = pairs.with_columns(probability=frozen) if fault == "stuck" else pairs[:-20]
    client = site(sqlite_database, pairs, now=datetime.now())
    with listening(client.app) as server:
        page.goto(f"{server.url}/series")
        assert page.inner_text(".heading .badge").strip() == f"check ({fault})"
        assert page.locator("#handle form").count() == 0
        cli(*shlex.split(page.locator("#handle code").first.inner_text())[1:])
        client.service.refresh()
        for address, part in (("", ".league"), ("series", ".verdict")):
            page.goto(f"{server.url}/{address}")
            assert page.inner_text(f"{part} .note").endswith(": TEXT")
        cli(*shlex.split(page.locator("#handle .note code").inner_text())[1:])
        assert client.get("/api/notes").json() == []


@pytest.mark.parametrize(
    ("reader", "headers", "settings", "told"),
    [
        ("127.0.0.1", {}, {}, True),
        ("192.0.2.7", {}, {}, False),
        ("127.0.0.1", {"Host": "flares.example"}, {}, False),
        ("127.0.0.1", {"X-Forwarded-Proto": "https"}, {}, False),
        ("127.0.0.1", {}, {"allowed_hosts": ["flares.example"]}, False),
    ],
)
def test_only_a_reader_on_the_machine_is_told_of_its_folders(
    sqlite_database, reader, headers, settings, told
):
    for path, pairs in (("/", []), ("/series", [sound(days=5)])):
        app = site(sqlite_database, *pairs, **settings).app
        client = TestClient(app, "http://localhost", client=(reader, 5000), headers=headers)
        page = client.get(path).text
        assert (sqlite_database.file.name in page, sys.prefix in page) == (told, told)
        assert told or "with its --db" in text_of(page) or "service's --db" in text_of(page)


def test_an_ended_shift_stays_in_the_record_beside_its_note(page, sqlite_database, sqlite_url):
    client = site(sqlite_database, *peers(slice(300, 312))[0])
    cli("acknowledge", "--model", "c", "--on", "2020-11-01", "--note", "seen", "--db", sqlite_url)
    client.service.refresh()
    with listening(client.app) as server:
        page.goto(f"{server.url}/series?model=c")
    record = page.locator(".card", has=page.locator(".episodes"))
    expect(record).to_contain_text("2020-10-27 to 2020-11-")
    expect(record).to_contain_text("seen")
    assert "No alert in the record" not in page.inner_text("main")


def test_before_and_after_a_mending_share_axes_and_give_the_bias(page, sqlite_database, sqlite_url):
    store(sqlite_database, given(broken()), given(sound("broken", 60, first=TODAY.date())))
    cli("mended", "--model", "broken", "--on", TODAY.date(), "--db", sqlite_url)
    with listening(site(sqlite_database, now=TODAY + timedelta(60)).app) as server:
        page.goto(f"{server.url}/series")
    before, after = (
        page.locator(f'[aria-label^="{side}:"] text', has_text="%").all_text_contents()
        for side in ("Before", "After")
    )
    assert before == after != []
    cells = page.locator("tr", has_text="Bias").first.locator("td").all_inner_texts()
    was, now = (float(cell.split()[0]) for cell in cells)
    assert was > 2 > now > 0.5


def test_a_quoted_range_and_the_forecasts_above_it_account_for_every_hit(page, sqlite_database):
    said = np.tile([0.5, 0.5, 0.5, 0.9], DAYS // 4)
    pairs = pairs_frame(said, (said == 0.9) & (np.arange(DAYS) % 40 != 3))
    with listening(site(sqlite_database, pairs).app) as server:
        page.goto(f"{server.url}/series")
    advice = page.inner_text(".verdict")
    followed = [int(flares) for flares in re.findall(r"followed (\d+) of", advice)]
    assert "Above that, a flare followed" in advice
    assert sum(followed) == int(re.search(r"(\d+) hits", advice)[1]) > 0
