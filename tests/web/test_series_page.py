"""What the pages say of shifts, alerts, notes and skill."""

import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

from monitor.notifications.reach import Reach
from monitor.status import outline
from monitor.status.reading import read_histories, read_peer_levels
from monitor.verification.scores.skill import skill
from tests.building import given, pairs_frame, store
from tests.processes import cli
from tests.web.site import (
    DAYS,
    TODAY,
    answers_of,
    at_lead,
    broken,
    change,
    peers,
    site,
    sound,
    text_of,
)


def titles(page):
    return re.findall(r'role="(?:img|group)" aria-label="([A-Z][^"]*)"', page)


def test_a_shifted_model_is_a_warning_and_is_drawn_among_its_peers(sqlite_database):
    pairs, said, truth = peers(slice(-5, None))
    client = site(sqlite_database, *pairs)
    front = client.get("/").text
    assert "2 of 3 forecasts can be trusted check: 1" in text_of(front)
    assert "consensus the monitor's own, not counted trusted" in text_of(front)
    assert answers_of(front)["c M1+ (day 1)"] == "check (shifted)"
    assert "M1+ since 2021-01-30 : Its odds are about" in text_of(front)
    page = client.get("/series?model=c").text
    assert titles(page)[0] == "Among its peers"
    assert "<title>shifted since 2021-01-30</title>" in page

    (view,) = (view for view in client.service.state.snapshot.series if view.shift)
    with sqlite_database.read() as connection:
        levels = read_peer_levels(connection, view.key, date(2021, 1, 25))
    assert levels["probability"].to_list() == said["c"][-10:].tolist()
    assert levels["usual"].to_numpy() == pytest.approx(expit(truth[-10:]), abs=0.12)
    assert levels["peer_level"].to_numpy() == pytest.approx(
        (said["a"] + said["b"])[-10:] / 2, abs=0.01
    )

    derived = client.get("/series?model=consensus").text
    assert "not counted as a model" in derived
    assert "Among its peers" not in titles(derived)
    assert [row["model"] for row in client.get("/api/fleet").json() if row["derived"]] == [
        "consensus"
    ]


def test_a_users_own_consensus_is_not_called_derived(sqlite_database):
    client = site(sqlite_database, sound("consensus", 5))
    assert "monitor's own" not in text_of(client.get("/").text)


def test_a_stopped_series_is_named_and_leaves_its_sibling_trusted(sqlite_database):
    client = site(sqlite_database, sound("m", event="C1+"), sound("m", DAYS - 20))
    why = "No forecast has arrived since 2021-01-15."
    assert f"m trusted check late M1+ : {why}" in text_of(client.get("/").text)
    assert 'href="runbooks#flaremodelstale"' in client.get("/series?event=M1%2B").text
    assert "runbooks" not in client.get("/series?event=C1%2B").text
    (row,) = client.get("/api/fleet?event=C1%2B").json()
    assert (row["trusted"], row["model_trusted"], row["model_standing"]) == (True, False, "warning")
    assert row["model_explanation"] == f"m M1+ (day 1) has stopped. {why}"


def test_a_drifting_series_opens_on_what_its_alert_saw(sqlite_database):
    pairs = broken()
    client = site(sqlite_database, pairs)
    (view,) = client.service.state.snapshot.series
    page, own = client.get("/series").text, pairs.filter(pl.col("date") >= view.verdict.span_start)
    text = text_of(page)
    assert (
        f"{len(own)} forecasts from {own['date'][0]} to 2021-02-03, {own['outcome'].sum()} " in text
    )
    assert f"Gap, in points {view.gap} {view.gap_finding}" in text
    assert "Kubo's condition fails" in view.gap_finding
    assert re.search(r"Bias [\d.]+ \([\d.]+ to [\d.]+\) Its odds", text)


def test_an_alert_that_has_cleared_gives_way_to_the_year(sqlite_database):
    page = site(sqlite_database, sound()).get("/series?window=alert").text
    assert 'aria-current="true">365 days' in page


def test_notes_are_shown_as_text_and_a_mending_sets_before_beside_after(
    sqlite_database, sqlite_url
):
    client = site(sqlite_database, broken())
    began = client.service.state.snapshot.series[0].verdict.span_start
    cli("acknowledge", "--model", "broken", "--note", "<i>on it</i>", "--db", sqlite_url)
    client.service.refresh()
    for path in ("/", "/series"):
        page = client.get(path).text
        assert "<i>" not in page
        assert re.search(r"Acknowledged on \S+ <i>on it</i>", text_of(page))
    assert re.search(r'class="dot noted"[^>]*><title>Acknowledged', page)

    mended, later = sound("broken", 60, first=TODAY.date()), TODAY + timedelta(60)
    store(sqlite_database, given(mended))
    cli("mended", "--model", "broken", "--on", TODAY.date(), "--note", "refit", "--db", sqlite_url)
    client.service.stop()
    client = site(sqlite_database, now=later)
    page = client.get("/series").text
    assert {f"Before: {began} to 2021-02-03", "After: 2021-02-04 to 2021-04-04"} <= {*titles(page)}
    assert f"before after Forecasts scored {(TODAY.date() - began).days} 60 " in text_of(page)
    before, after = re.search(r"Bias (\S+) \([^)]*\) (\S+) \(", text_of(page)).groups()
    for figure, pairs in ((before, broken().filter(pl.col("date") >= began)), (after, mended)):
        said, flared = pairs["probability"], pairs["outcome"]
        odds = (said * (1 - flared)).sum() / ((1 - said) * flared).sum()
        assert float(figure) == pytest.approx(odds, rel=0.1)
    drawings = re.findall(r'aria-label="(?:Before|After):.*?<svg viewBox', page, re.DOTALL)
    one, other = (re.findall(r"<text [^>]*>[\d.]+%", each) for each in drawings)
    assert one == other != []
    fleet = text_of(client.get("/").text)
    assert "Mended on 2021-02-04: refit" in fleet
    assert "on it" not in fleet.replace("on its", "")


@pytest.mark.parametrize(
    ("since", "sides"),
    [("2019-01-01", []), ("2020-02-01", ["Before", "After"]), ("2021-02-04", ["Before"])],
)
def test_a_fresh_start_is_drawn_on_the_sides_that_have_days(sqlite_database, since, sides):
    client = site(sqlite_database, sound(days=60), models={"sound": {"since": since}})
    drawn = [
        title.partition(":")[0] for title in titles(client.get("/series").text) if ":" in title
    ]
    assert drawn == sides


def test_skill_names_its_reference_and_has_an_interval(sqlite_database):
    likely = sound("m", event="C1+")
    rarer = likely.with_columns(pl.col("probability") / 2, event=pl.lit("M1+"))
    rarer = rarer.with_columns(pl.col("outcome") * (pl.int_range(DAYS) % 2))
    client = site(sqlite_database, likely, rarer, at_lead(2, likely))
    page = client.get("/series?event=C1%2B&lead=1&window=all").text
    assert {
        "Brier skill through time",
        "Ranked probability skill through time",
        "Brier skill by lead",
    } <= {*titles(page)}
    figure, low, high = skill(likely, 0.99).select("skill", "skill_low", "skill_high").row(0)
    interval = f"({low:+.2f} to {high:+.2f})"
    assert f"{figure:+.2f} {interval} Skill over persistence" in text_of(page)
    assert f"<title>{figure:+.2f} {interval}</title>" in page


def test_the_fleet_says_when_alerts_reach_nobody(sqlite_database):
    client = site(sqlite_database, sound(days=5))
    assert '<p class="notice warn">Alerts reach nobody' in client.get("/").text
    change(client, reach=Reach(False, "Alerts are sent for 1 of 1 models."))
    assert "reach nobody" not in client.get("/").text


def test_a_large_record_is_drawn_from_its_milestones_with_the_same_figures(database, monkeypatch):
    rng = np.random.default_rng(0)
    said = np.r_[0.00001234, rng.beta(1, 6, 599).round(4)]
    regions = pl.concat(
        pairs_frame(part, rng.random(200) < part / 4).with_columns(region=pl.lit(at, pl.Int64))
        for at, part in enumerate(said.reshape(3, 200), 2000)
    )
    client = site(database, regions, at_lead(2, regions))
    (view,) = (each for each in client.service.state.snapshot.series if each.key.lead == 1)
    with database.read() as connection:
        (whole,) = read_histories(connection, view.key.__eq__)
        drawn = outline.Outline.read(connection, view).history
    columns = ["date", "tick", "outcome", "climatology", "persistence", "probability"]
    assert_frame_equal(*(each.pairs[columns].sort(columns) for each in (whole, drawn)))

    small = client.get("/series?lead=1").text
    monkeypatch.setattr(outline, "MANY_PAIRS", 100)
    large, asked = (client.get(f"/series?lead=1{more}").text for more in ("", "&more=1"))
    assert titles(asked) == titles(small) != titles(large)
    assert "Draw its skill with" in large
    table = re.compile(r'<table class="rows figures">.*?</table>', re.DOTALL)
    assert table.findall(large) == table.findall(small) != []
