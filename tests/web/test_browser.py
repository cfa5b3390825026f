"""The pages in a real browser, on a phone and with scripts off unless a test says otherwise."""

import re
from contextlib import contextmanager
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from monitor.demo import demo_database
from monitor.engine.derivation import prepare
from monitor.sources.files import read_paths
from monitor.sources.tables import TableOptions
from monitor.store.database import Database
from tests.building import pairs_frame
from tests.forking import listening
from tests.web.site import HOSTILE, TODAY, at_lead, broken, site, sound

WITH_AND_WITHOUT_SCRIPTS = pytest.mark.parametrize("scripts", [True, False])
# How many lines each match of a pattern takes up, in the text of these elements.
LINES = """(elements, pattern) => elements.flatMap(element => {
    const walk = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), lines = [];
    const wanted = RegExp(pattern, "g");
    while (walk.nextNode()) for (const found of walk.currentNode.data.matchAll(wanted)) {
        const range = new Range();
        range.setStart(walk.currentNode, found.index);
        range.setEnd(walk.currentNode, found.index + found[0].length);
        lines.push(range.getClientRects().length);
    }
    return lines;
})"""


@contextmanager
def served(folder, *pairs, **settings):
    with Database(f"sqlite:///{folder}/monitor.db") as database:
        prepare(database, None)
        with listening(site(database, pl.concat(pairs), **settings).app) as server:
            yield server.url


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """27 models. `week` drifts on its seventh day, and `rare` once said 60%."""
    week = [at_lead(lead, sound("week")) for lead in range(1, 7)]
    said = np.r_[np.tile([0.002, 0.005, 0.01, 0.015, 0.02, 0.035], 66), 0.6, 0.01, 0.01, 0.01]
    rare = pairs_frame(said, np.isin(np.arange(400), [5, 100, 203, 304, 396]), model="rare")
    new = [
        at_lead(1 + at // 9, sound(name, 3, first=date(2021, 2, 1), event=f"X{1 + at % 9}+"))
        for at, name in enumerate([*(f"new-{n:02}" for n in range(22)), HOSTILE, "w" * 200])
    ]
    models = (*week, at_lead(7, broken("week")), broken("MCSTAT", event="C1+"), rare, *new)
    with served(tmp_path_factory.mktemp("fleet"), *models) as url:
        yield url


@pytest.fixture(scope="module")
def archives(tmp_path_factory, shared):
    """SWPC's X forecasts for day 1, and NICT's yes/no forecasts."""
    files = [shared / f"data/{name}/pairs.csv" for name in ("swpc", "leka2019")]
    pairs = pl.concat(batch.pairs for batch in read_paths(files, TableOptions()).batches)
    swpc, nict = pairs.filter(model="swpc", event="X1+", lead=1), pairs.filter(model="NICT")
    with served(tmp_path_factory.mktemp("real"), swpc, nict, now=datetime(2025, 1, 1)) as url:
        yield url, swpc


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def chart(page, title):
    return page.get_by_role("img", name=title, exact=True)


def across(mark):
    """Where a dot lies along its chart, in percent."""
    return float(mark.get_attribute("cx").removesuffix("%"))


def test_one_click_leads_from_the_demo_to_a_drifting_series(page):
    with demo_database(TODAY) as database, listening(site(database).app) as demo:
        page.goto(demo.url)
        assert "Simulated data" in page.inner_text("main")
        assert "reach nobody" not in page.inner_text("main")
        assert fits(page)
        page.locator(".league a.main[data-standing=drifting]").first.click()
        assert page.inner_text(".heading .badge").strip() == "do not use as issued (drifting)"
        assert page.inner_text(".windows [aria-current]") == "the alert's days"
        assert fits(page)
        for title in ("Reliability", "Skill at each threshold", "What the alert saw"):
            line = chart(page, title).locator("path.curve").first
            assert line.bounding_box()["width"] > 100
            assert line.evaluate("line => getComputedStyle(line).stroke") != "none"
    assert len(page.asked) == 2
    assert all(url.startswith(demo.url) for url in page.asked)


def test_each_answer_has_its_own_colour_and_shape_in_either_theme(page, fleet):
    page.goto(fleet)
    looks = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for answer in ("trusted", "do-not-use", "not-proven"):
            icon = page.locator(f".league .{answer} .icon").first
            assert icon.locator("use").get_attribute("href") == f"#{answer}"
            looks.add(icon.evaluate("icon => getComputedStyle(icon).color"))
    assert len(looks) == 6


def test_names_figures_and_dates_stay_whole_at_any_width(page, fleet):
    page.goto(fleet)
    for width in (360, 641, 700, 850, 1101, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert fits(page)
        spilt = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length"
        assert page.locator(".league td").evaluate_all(spilt) == 0, width
        for whole in ("MCSTAT", r"\d{4}-\d\d-\d\d"):
            assert max(page.locator("main").evaluate_all(LINES, whole)) == 1, (width, whole)
    assert page.locator("i").count() == 0


def test_a_fault_on_the_seventh_day_is_in_view(page, fleet):
    page.goto(fleet)
    card = page.locator(".league tbody", has=page.get_by_role("link", name="week", exact=True))
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        outer, fault = card.bounding_box(), card.locator("a.do-not-use").bounding_box()
        assert outer["x"] < fault["x"] < fault["x"] + fault["width"] < outer["x"] + outer["width"]
    assert card.locator("a.do-not-use").inner_text() == "day 7: drifting"


@WITH_AND_WITHOUT_SCRIPTS
def test_another_window_or_series_keeps_the_place_and_the_window(page, fleet, scripts):
    page.goto(f"{fleet}/series?model=week&lead=1")

    def follow(link, block):
        page.locator(block).evaluate("block => { block.scrollIntoView(); scrollBy(0, -100) }")
        before = page.locator(block).bounding_box()["y"]
        link.click()
        expect(link).to_have_attribute("aria-current", re.compile("."))
        expect(page).to_have_url(re.compile(f"window=90d{block}$"))
        page.wait_for_load_state()
        assert page.evaluate("scrollY") > 300
        after = page.locator(block).bounding_box()["y"]
        assert after == pytest.approx(before if scripts else 0, abs=2 if scripts else 20)

    follow(page.get_by_role("link", name="90 days"), "#window")
    follow(page.get_by_role("link", name="day 7"), "#siblings")
    assert page.inner_text("h1") == "week M1+ (day 7)"
    assert page.inner_text(".windows [aria-current]") == "90 days"
    page.go_back()
    expect(page.locator("h1")).to_have_text("week M1+ (day 1)")


def test_one_model_among_27_is_found_at_once(page, fleet):
    page.goto(fleet)
    assert page.locator(".league tbody").count() == 27
    page.get_by_label("Find a model").fill("mcs")
    page.keyboard.press("Enter")
    expect(page.locator(".league tbody th")).to_have_text(["MCSTAT"])
    expect(page.locator(".league")).to_be_in_viewport()


def test_the_api_gives_the_standings_that_the_grid_does(page, fleet):
    page.goto(fleet)
    rows = page.request.get(f"{fleet}/api/fleet").json()
    shown = page.locator(".league [data-standing]").evaluate_all(
        "links => links.map(a => [new URL(a.href).searchParams.get('model'), a.dataset.standing])"
    )
    assert sorted(shown) == sorted([row["model"], row["standing"]] for row in rows)
    assert page.inner_text("#models h2").startswith("6 of 33 forecasts can be trusted")


@pytest.mark.parametrize(
    ("address", "problem"),
    [
        ("series?modle=week", "'modle' is not a key"),
        ("series?model=week&event=M1%2B&day=3", "'day' is not a key"),
        ("serie", "there is no page at /serie."),
        ("index.html", "there is no page at /index.html."),
        ("series/week/1", "there is no page at /series/week/1."),
    ],
)
def test_a_wrong_address_is_explained_and_leads_home(page, fleet, address, problem):
    assert page.goto(f"{fleet}/{address}").status == 404
    assert problem in page.inner_text("main")
    assert page.get_by_role("link", name="The fleet").evaluate("link => link.href") == f"{fleet}/"
    page.complaints = [
        each for each in page.complaints if address not in each and "404" not in each
    ]


def test_one_bold_forecast_does_not_crowd_the_rest_into_one_bin(page, fleet):
    page.goto(f"{fleet}/series?model=rare&window=all")
    counts = chart(page, "Reliability").locator("text.small").all_text_contents()
    assert list(map(int, counts)) == [66, 66, 135, 132, 1]


def test_swpcs_best_threshold_attains_the_peak_on_an_axis_that_suits_it(page, archives):
    url, swpc = archives
    for window, first in (("365d", date(2024, 1, 1)), ("all", date.min)):
        page.goto(f"{url}/series?model=swpc&event=X1%2B&lead=1&window={window}")
        said, flared = swpc.filter(pl.col("date") >= first)["probability", "outcome"].to_numpy().T
        skills = {
            p: np.mean(said[flared == 1] >= p) - np.mean(said[flared == 0] >= p) for p in set(said)
        }
        cell = (
            page.locator(".figures tr", has_text="Best threshold").locator(".chosen").inner_text()
        )
        assert skills[float(cell.removesuffix("%")) / 100] == max(skills.values())
        dot = chart(page, "Skill at each threshold").locator("circle")
        assert dot.text_content() == f'"yes" from {cell} up has a PSS of {max(skills.values()):.3f}'
        assert 20 < across(dot) < 80
    fullest = max(map(int, chart(page, "Reliability").locator("text.small").all_text_contents()))
    assert fullest == (said == 0.01).sum()  # a single value, which no bins could part


def test_a_yes_no_model_gets_charts_of_its_answers(page, archives):
    page.goto(f"{archives[0]}/series?model=NICT&event=M1%2B")
    told = chart(page, "What followed each answer").locator("text.above").all_text_contents()
    assert told == ["4 of 352 (1.1%)", "11 of 13 (85%)"]
    assert page.locator("circle.outside").count() == 0
    assert "Best threshold" not in page.inner_text("main")
    through_time = chart(page, "Warnings and flares")
    assert through_time.locator("rect.unreliable").count() > 0
    assert through_time.locator("path.best").count() == 0
