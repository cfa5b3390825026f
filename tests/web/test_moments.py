"""The next 24 hours, now and at a past moment, on a simulated fleet whose future is stored too."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from scipy.special import expit

from monitor.engine.derivation import prepare
from monitor.engine.notes import add_note
from monitor.records.batches import Trust
from monitor.records.notes import Note
from monitor.store.database import Database
from monitor.today.issued import NOTHING_ISSUED
from monitor.today.words import chance
from monitor.web.turns import AT_ONCE
from tests.building import at, flare, forecast, forecasts, listing, store
from tests.forking import HTTP, listening
from tests.processes import cli
from tests.status.test_today import provisional
from tests.web.site import change, site

DAY = 150
SETTLED, MOMENT, LATER = at(DAY, 11), at(DAY, 14), at(DAY + 6)
AT = f"{MOMENT:%Y-%m-%dT%H:%M}"
CLASSES = ["C1+", "M1+", "X1+"]


def simulated():
    """`daily` issues two days ahead, `noon` for windows from noon, and `high` says far too much."""
    rng, days = np.random.default_rng(3), range(DAY + 5)
    truth = rng.beta(1, 3, len(days) + 1).round(2)
    flares = [flare(day, 5, "C3") for day in days if rng.random() < 0.7]
    flares += [flare(day, 16, "M2") for day in days if rng.random() < truth[day] and day != DAY]
    flares += [
        flare(DAY, 12, "M1.2", region=2674),
        flare(DAY, 13.9, "M4", end=at(DAY, 14.5)),
        flare(DAY, 18, "X9.3", region=2673),
    ]
    issued = [
        each
        for day in days
        for each in (
            forecast(day, truth[day], model="daily"),
            forecast(day + 1, truth[day + 1] / 2 + 0.1, model="daily", ahead=26),
            forecast(day, truth[day], model="noon", hour=12, ahead=0),
            forecast(day, 0.7 + 0.3 * truth[day], model="high", hour=3, ahead=3),
        )
    ]
    regions = ((2673, 0.2), (2674, 0.4))
    issued += [forecast(DAY, p, model="daily", region=region) for region, p in regions]
    return [*issued, forecast(DAY, 0.11, model="noon", event="M1+/12h", hour=12)], flares


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """What was shown at MOMENT, and a site on the same database six days later."""
    issued, flares = simulated()
    url = f"sqlite:///{tmp_path_factory.mktemp('moments')}/monitor.db"
    with Database(url) as database, pytest.MonkeyPatch.context() as patch:
        prepare(database, None)
        known = (each for each in issued if each.issued_at <= MOMENT)
        over = [each for each in flares if (each.end or each.start) <= MOMENT]
        store(database, forecasts(*known), listing(at(0), SETTLED, *over[:-1]), now=MOMENT)
        store(database, provisional(listing(SETTLED, MOMENT, over[-1])), now=MOMENT)
        live = site(database, now=MOMENT)
        patch.setattr("monitor.cli.today.utc_now", lambda: MOMENT)
        then = SimpleNamespace(
            rows=live.get("/api/today").json(),
            outlook=live.get("/api/outlook").json(),
            scrape=live.get("/metrics").text,
            table=cli("today", "--db", url).stdout,
        )
        patch.undo()

        update = forecast(DAY, 0.99, model="daily", ahead=-19)
        store(database, forecasts(update, trust=Trust.ARRIVAL), now=at(DAY, 19))
        store(database, forecasts(*issued), listing(at(0), LATER, *flares), now=LATER)
        store(database, forecasts(forecast(DAY, 0.77, model="noon", hour=12, ahead=0)), now=LATER)
        with database.write() as connection:
            mended = {"kind": "mended", "model": "high", "day": at(DAY).date(), "text": ""}
            add_note(connection, Note(**mended, author="", written_at=LATER))
        yield SimpleNamespace(url=url, then=then, live=live, later=site(database, now=LATER))


def test_a_past_moment_on_a_later_database_is_what_was_shown_then(fleet):
    then = fleet.then
    assert {row["model"] for row in then.rows} >= {"consensus", "flare-history", "high"}
    assert any(row["corrected"] for row in then.rows)
    assert fleet.later.get("/api/today", params={"at": AT}).json() == then.rows
    printed = cli("today", "--at", AT, "--format", "json", "--db", fleet.url).stdout
    assert json.loads(printed) == then.rows
    outlook = fleet.later.get("/api/outlook", params={"at": AT}).json()
    assert outlook | {"followed": None} == then.outlook
    assert outlook["followed"]["flared"] == dict.fromkeys(CLASSES, True)

    stood, followed = cli("today", "--at", AT, "--db", fleet.url).stdout.split("\nWhat followed")
    assert stood == f"As it stood on Mon 29 Jul 2024, 14:00 UTC.\n\n{then.table}"
    assert max(map(len, stood.splitlines())) <= 100
    assert "X9.3 on Mon 18:00" in followed
    assert "Already under way: M4.0 at 13:54." in followed


def test_each_figure_is_the_weighted_mean_of_its_members_in_every_output(fleet):
    outlook = fleet.then.outlook
    figures, members = outlook["next_24h"], outlook["members"]
    for event in CLASSES:
        mean = sum(each["probability"] * each["weight"] for each in members[event])
        assert figures[event] == pytest.approx(mean, abs=1e-6)
        assert chance(figures[event]) in fleet.then.table.splitlines()[2]
    assert [each["model"] for each in members["C1+"]] == ["flare-history"]
    of_m = {each["model"]: each for each in members["M1+"]}
    # At 14:00, tomorrow's forecast covers more of the next 24 hours than today's does.
    assert (of_m["daily"]["lead"], of_m["noon"]["event"]) == (2, "M1+")
    assert (of_m["high"]["weight"], of_m["high"]["barred"]) == (0, "on alert")
    families = {each.name: each for each in text_string_to_metric_families(fleet.then.scrape)}
    samples = families["flare_next_24h_probability"].samples
    assert {sample.labels["event"]: sample.value for sample in samples} == figures


def test_the_figures_move_with_the_newest_flare_and_recall_midnight(fleet):
    before, after, midnight = (
        fleet.later.get("/api/outlook", params={"at": at(DAY, hour).isoformat()}).json()
        for hour in (17.9, 18.1, 0)
    )
    assert after["next_24h"]["X1+"] > 1.2 * before["next_24h"]["X1+"]
    assert after["at_midnight"] == midnight["next_24h"]


def test_the_consensus_is_there_from_its_first_forecast(fleet):
    def own(moment):
        rows = fleet.later.get("/api/today", params={"at": moment.isoformat()}).json()
        return {
            (row["valid_from"][:10], row["lead"]) for row in rows if row["model"] == "consensus"
        }

    first = fleet.later.get("/api/timeline?model=consensus&lead=1").json()[0]["date"]
    assert (first, 1) in own(datetime.fromisoformat(first) + timedelta(hours=6))


def test_a_past_shift_owes_nothing_to_peers_that_issued_later(sqlite_database):
    """`early` is left above its peers. Their forecasts at noon on day 96 are what proves it."""
    rng, last = np.random.default_rng(0), 99
    truth = 1.5 * np.sin(np.arange(last + 1) / 5) - 1
    odds = {name: truth + rng.normal(0, 0.2, last + 1) for name in ("early", "b", "c", "d")}
    for name in "bcd":
        odds[name][95:] -= 3
    issued = [
        forecast(day, round(expit(said), 3), model=name, hour=12 * (name != "early"), ahead=0)
        for name, own in odds.items()
        for day, said in enumerate(own)
    ]

    def standing(client, **keys):
        return client.get("/api/today", params={"model": "early", **keys}).json()[0]["standing"]

    morning, evening = at(96, 6), at(96, 18)
    for now, expected in ((morning, "too little data"), (evening, "shifted")):
        store(sqlite_database, forecasts(*(f for f in issued if f.issued_at <= now)), now=now)
        client = site(sqlite_database, now=now)
        assert standing(client) == expected
    assert standing(client, at=morning.isoformat()) == "too little data"
    assert standing(client, at=at(96, 13).isoformat()) == "shifted"


def test_past_moments_wait_for_each_other_and_hold_up_nobody_else(sqlite_database, monkeypatch):
    reading, done = threading.Semaphore(0), threading.Event()

    def slowly(*_):
        reading.release()
        done.wait()
        return NOTHING_ISSUED, {}

    monkeypatch.setattr("monitor.web.today._read_past", slowly)
    with listening(site(sqlite_database).app) as server, ThreadPoolExecutor(2 * AT_ONCE) as pool:
        asked = [
            pool.submit(HTTP.get, f"{server.url}/api/outlook?at=2020-01-{day + 1:02}")
            for day in range(2 * AT_ONCE)
        ]
        try:
            assert reading.acquire(timeout=30)
            assert all(HTTP.get(server.url).is_success for _ in range(3))
            assert not reading.acquire(blocking=False)
        finally:
            done.set()
        assert all(each.result().is_success for each in asked)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("yesterday", "a time is written 2017-09-06T11:50"),
        ("2024-02-30T10:00", "a time is written"),
        ("0001-01-01T00:00+05:00", "a time is written"),
        ("0005-01-01", "the year 1700 or later"),
        ("2999-01-01", "is in the future"),
    ],
)
def test_a_bad_time_is_refused(fleet, text, problem):
    for path in ("/api/today", "/api/outlook"):
        reply = fleet.later.get(path, params={"at": text})
        assert (reply.status_code, problem in reply.json()["detail"]) == (422, True)
    assert problem in cli("today", "--at", text, "--db", fleet.url, expect=1).stderr


def test_before_any_record_nothing_is_known(fleet):
    outlook = fleet.later.get("/api/outlook?at=1999-01-01").json()
    assert outlook["next_24h"] == outlook["followed"]["flared"] == dict.fromkeys(CLASSES)


def test_a_past_moment_needs_the_database(sqlite_database):
    client = site(sqlite_database)
    change(client, database_error="away")
    assert client.get("/api/outlook").status_code == 200
    assert client.get("/api/outlook?at=2020-01-01").status_code == 503


def test_a_phone_opens_on_the_three_figures_and_folds_other_windows(fleet, page):
    with listening(fleet.live.app) as server:
        page.goto(server.url)
    figures = page.locator(".today-figure h2 b")
    assert figures.all_inner_texts() == list(map(chance, fleet.then.outlook["next_24h"].values()))
    boxes = [each.bounding_box() for each in figures.all()]
    assert max(box["y"] + box["height"] for box in boxes) < page.viewport_size["height"]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "since midnight" in page.inner_text(".today-figures")
    assert "M1+/12h" not in page.inner_text("#today")
    page.click("#other-windows summary")
    assert "M1+/12h" in page.inner_text("#other-windows")
    assert not page.locator("#followed").count()
    assert "day 2" in page.locator("#next-24h th", has_text="daily").inner_text()


def test_the_form_leads_to_a_past_moment_and_on_to_its_regions(fleet, page):
    with listening(fleet.later.app) as server:
        page.goto(server.url)
        page.get_by_label("A past moment").fill(AT)
        page.click(".today-foot button")
        assert "As it stood on Mon 29 Jul 2024, 14:00 UTC" in page.inner_text(".today-past")
        assert "X9.3" in page.inner_text("#followed")
        assert "X9.3" not in page.inner_text("#next-24h") + page.inner_text("#days")
        page.get_by_role("link", name="Forecasts for 2 regions").click()
        likeliest, other = page.locator(".today-regions tbody").all_inner_texts()
    assert (likeliest.split()[0], other.split()[0]) == ("2674", "2673")
    assert "M1.2 at 12:00" in likeliest
    assert "X9.3" not in other


def test_each_model_is_shown_as_issued_or_not_and_nothing_before_its_stamp(sqlite_database, page):
    issued = (
        *(forecast(day, 0.1, model="skipper") for day in (0, 2)),
        *(forecast(0, 0.2, model="partial", event=event) for event in ("M", "M1+")),
        forecast(1, 0.2, model="partial", event="M"),
        forecast(1, 0.9, model="partial", event="M", ahead=-23),
    )
    store(sqlite_database, forecasts(*issued), now=at(1, 22.5))
    with listening(site(sqlite_database, now=at(1, 22.5)).app) as server:
        page.goto(server.url)
    assert page.inner_text("#day-1 .today-missing") == "Not issued yet: skipper"
    assert page.locator("#day-1 .today-said").all_inner_texts() == ["20%*"]
    assert "There is no consensus yet" in page.inner_text("#today")
