"""Flare history and the consensus as they are stored, on a simulated Sun and an unlike fleet."""

import io
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from monitor.engine.blends import blends_at
from monitor.engine.notes import add_note
from monitor.engine.withdrawal import withdraw_flares, withdraw_model
from monitor.records.batches import Listing
from monitor.records.days import ALL_TIME, Days
from monitor.records.notes import Note
from monitor.records.series import SeriesKey
from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.sources.flare_lists import Sighting, flare_batch
from monitor.status.reading import read_histories
from monitor.store.database import Database
from tests.building import (
    at,
    configure,
    flare,
    forecast,
    forecasts,
    listing,
    recount_differences,
    snapshot_of,
    store,
    whole_state,
)
from tests.pairing.test_flare_history import sun
from tests.processes import cli

TODAY = 110
FLARES = sun(TODAY + 5, daily=4)
SETTINGS = {"models": {"slow": {"grace_hours": 4}}}


def flares(first, after):
    [empty] = listing(at(first), at(after)).listings
    inside = FLARES.filter(pl.col("start").is_between(at(first), at(after), closed="left"))
    return replace(listing(at(0), at(1)), listings=(Listing(empty.coverage, inside),))


def issued(days):
    """`desk` issues for two days, `noon` from 12:30, and `slow` 3 hours after each window opens."""
    rng = np.random.default_rng(0)
    said = (0.3 + 0.1 * rng.random((TODAY + 9, 4))).round(3)
    rows = []
    for day in days:
        rows += [
            forecast(day, said[day, 0], model="desk", event="M"),
            forecast(day + 1, said[day, 1], model="desk", event="M", ahead=26),
            forecast(day, said[day, 2], model="noon", hour=12.5, ahead=0),
            forecast(day, 0.2, model="half", event="C/12h"),
            *(
                forecast(day, said[day, 3] + h / 1000, model="slow", hour=h, ahead=-3)
                for h in (0, 21, 23)
            ),
        ]
    return forecasts(*rows)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    path = tmp_path_factory.mktemp("fleet") / "fleet.db"
    with Database(f"sqlite:///{path}") as database:
        configure(database, **SETTINGS)
        store(database, flares(0, TODAY), issued(range(TODAY + 1)))
    return path


@pytest.fixture
def fleet(filled, tmp_path):
    with Database(f"sqlite:///{shutil.copy(filled, tmp_path)}") as database:
        yield database


def said(database, model="consensus", event="M1+", lead=1):
    """By day, whether or not it is scored."""
    with database.read() as connection:
        [own] = read_histories(connection, SeriesKey(model, event, lead, "disk").__eq__)
    rows = pl.concat(each["date", "probability"] for each in (own.pairs, own.unscored))
    return {(day - at(0).date()).days: value for day, value in rows.rows()}


def blends(database, moment):
    with database.read() as connection:
        return blends_at(connection, moment)


def members(database, day=TODAY, event="M1+"):
    found = blends(database, at(day, 2)).days[event, 1, at(day).date()]
    return {member.model: member for member in found.members}


def test_each_class_and_lead_that_is_forecast_has_both(fleet):
    own = {
        view.key[:3]
        for view in snapshot_of(fleet).series
        if view.key.model in ("consensus", "flare-history")
    }
    places = [("C1+", 1), ("M1+", 1), ("M1+", 2)]
    assert own == {(model, *each) for model in ("consensus", "flare-history") for each in places}
    history, consensus = said(fleet, "flare-history"), said(fleet)
    assert min(history) == 26, "it needs 25 observed days"
    assert all(consensus[day] == history[day] for day in range(26, 31))
    assert consensus[TODAY] != history[TODAY]


def test_skill_is_over_flare_history_on_the_series_own_windows(fleet):
    with fleet.read() as connection:
        [noon] = read_histories(connection, lambda key: key.model == "noon")
    pairs = noon.pairs.drop_nulls("flare_history")
    ours, theirs = (
        ((p - pairs["outcome"]) ** 2).sum()
        for p in (pairs["probability"], pairs["flare_history"] / 1e6)
    )
    [view] = (view for view in snapshot_of(fleet).series if view.key.model == "noon")
    assert view.windows["all"].figures.skill_flare_history == pytest.approx(1 - ours / theirs)
    assert pairs["flare_history"][-1] / 1e6 not in said(fleet, "flare-history").values()


def test_a_model_takes_part_with_its_newest_forecast_by_the_deadline(fleet):
    found = members(fleet)
    opens = {name: member.valid_from for name, member in found.items()}
    assert opens == {
        "flare-history": None,
        "desk": at(TODAY),
        "noon": at(TODAY - 1, 12.5),
        "slow": at(TODAY - 1, 21),
    }
    mean = sum(member.weight * member.probability for member in found.values())
    assert said(fleet)[TODAY] == pytest.approx(mean, abs=1e-6)
    assert members(fleet, event="C1+")["half"].probability == pytest.approx(1 - 0.8**2)
    # Yesterday's forecast for day 2 stands in when there is no newer one.
    assert members(fleet, TODAY + 1)["desk"].lead == 2


def test_nothing_after_a_cut_off_moves_what_was_derived_before_it(fleet):
    day, series = 90, [(m, "M1+", lead) for m in ("flare-history", "consensus") for lead in (1, 2)]
    before = [said(fleet, *each) for each in series]
    later = issued(range(day - 2, TODAY)).forecasts.filter(pl.col("issued_at") > at(day, 1))
    storm = [flare(each, 21.1, "X5") for each in range(day - 1, TODAY - 1)]
    store(
        fleet,
        listing(at(day, -3), at(TODAY), *storm),
        replace(forecasts(), forecasts=later.with_columns(probability=0.99)),
    )
    for (*_, lead), was, now in zip(
        series, before, (said(fleet, *each) for each in series), strict=True
    ):
        assert min(each for each in was if was[each] != now.get(each)) == day + lead


def test_weight_is_earned_and_lost(fleet):
    assert not any(member.bar for member in members(fleet).values())
    before = said(fleet)[TODAY]
    store(fleet, forecasts(forecast(TODAY, 0.99, model="new")))
    assert (said(fleet)[TODAY], members(fleet)["new"].bar) == (before, "too few days")

    configure(
        fleet, models=SETTINGS["models"] | {"desk": {"retired": True}, "noon": {"consensus": False}}
    )
    with fleet.write() as connection:
        add_note(
            connection,
            Note(
                kind="mended",
                model="slow",
                day=at(TODAY - 5).date(),
                text="",
                author="me",
                written_at=at(TODAY),
            ),
        )
    bars = {name: member.bar for name, member in members(fleet).items()}
    assert bars == {
        "flare-history": None,
        "desk": "retired",
        "new": "too few days",
        "slow": "too few days",
    }
    assert said(fleet)[TODAY] == said(fleet, "flare-history")[TODAY]


def test_a_member_on_alert_has_no_weight(fleet):
    store(fleet, forecasts(*(forecast(day, 0.98, model="wrong") for day in range(TODAY + 1))))
    assert members(fleet)["wrong"][2:6] == (0, "M1+", 1, "on alert")


def test_the_next_24_hours_count_a_flare_that_has_only_just_ended(fleet):
    now, ended = at(TODAY, 14), at(TODAY, 13.5)

    def history_after(*sightings):
        period, options = (at(TODAY), now), {"floor": 10_000, "names_regions": True, "as_of": now}
        store(fleet, flare_batch("table", sightings, period, **options), now=now)
        found = blends(fleet, now).next_24h
        assert [member.model for member in found["X1+"].members] == ["flare-history"]
        assert {member.model for member in found["M1+"].members} == {
            "flare-history",
            "desk",
            "noon",
        }
        return found["X1+"].probability

    quiet = history_after()
    assert history_after(Sighting(at(TODAY, 13), ended, ended, 2_000_000)) > 2 * quiet


def test_any_order_gives_the_same(fleet, database):
    edges = [(0, 40), (40, 41), (41, 100), (100, TODAY)]
    pieces = [each for a, b in edges for each in (flares(a, b), issued(range(a, b + (b == TODAY))))]
    configure(database, **SETTINGS, grace_hours=3)
    store(database, listing(at(TODAY + 1), at(TODAY + 3), flare(TODAY + 1, 1)))
    store(database, forecasts(*(forecast(day, 0.1, model="mistake", hour=17) for day in range(99))))
    for place in np.random.default_rng(database.is_sqlite).permutation(len(pieces)):
        store(database, pieces[place])
        if place == 0:
            configure(database, **SETTINGS)
    with database.write() as connection:
        withdraw_model(connection, "mistake", ALL_TIME)
        withdraw_flares(connection, Days(at(TODAY).date()))
    assert whole_state(database) == whole_state(fleet)
    assert recount_differences(database) == []


def test_what_a_running_service_showed_is_what_is_scored(fleet):
    clock = [at(TODAY, 0.9)]
    service = Service(fleet, Settings(), offline=True, clock=lambda: clock[0], keep_scoring=True)
    service.cycle()
    service.keep_consensus()
    store(fleet, listing(at(TODAY - 1), at(TODAY), flare(TODAY - 1, 20, "X9")))
    shown, tomorrow = said(fleet)[TODAY], said(fleet)[TODAY + 1]
    its_members, clock[0] = members(fleet), at(TODAY, 1)
    service.keep_consensus()
    service.stop()

    store(fleet, listing(at(TODAY - 9), at(TODAY + 1)))
    assert (said(fleet)[TODAY], members(fleet)) == (shown, its_members)
    assert said(fleet)[TODAY + 1] < tomorrow
    assert recount_differences(fleet) == []
    with fleet.write() as connection:
        assert withdraw_model(connection, "consensus", Days(at(TODAY + 1).date())) == 1
        withdraw_model(connection, "consensus", ALL_TIME)
    assert said(fleet)[TODAY] < shown


def test_an_export_comes_back_without_making_models_of_the_monitors_own(fleet, tmp_path):
    text = cli("export", "pairs", "--db", f"sqlite:///{fleet.file}").stdout
    marked = pl.read_csv(io.StringIO(text)).filter(derived=1)
    assert set(marked["model"]) == {"consensus", "flare-history"}
    (tmp_path / "pairs.csv").write_text(text)
    with Database(f"sqlite:///{tmp_path}/other.db") as other:
        cli("import", tmp_path / "pairs.csv", "--db", f"sqlite:///{other.file}")
        assert set(snapshot_of(other).models) == {"desk", "noon", "slow", "half"}
    before = said(fleet)
    cli("import", tmp_path / "pairs.csv", "--db", f"sqlite:///{fleet.file}")
    assert said(fleet) == before


def test_a_users_model_keeps_the_name_flare_history(fleet):
    before, values = whole_state(fleet), said(fleet, "flare-history")
    store(fleet, forecasts(forecast(50, 0.77, model="flare-history")))
    assert said(fleet, "flare-history") == {50: 0.77}
    assert said(fleet, "flare-history (derived)") == values
    with fleet.write() as connection:
        withdraw_model(connection, "flare-history", ALL_TIME)
    assert whole_state(fleet) == before


def test_a_forecast_far_from_the_rest_has_no_weight_on_its_first_day(fleet):
    store(fleet, listing(at(TODAY - 30), at(TODAY)))
    moment = at(TODAY - 1, 1)
    store(fleet, forecasts(forecast(TODAY, 1, model="desk", event="M", ahead=25)))
    history, desk = blends(fleet, moment).days["M1+", 2, at(TODAY).date()].members
    assert (history.weight, desk.probability, desk.bar) == (1, 1, "far from the rest")


def test_the_one_forecaster_who_sees_a_new_region_is_heard(fleet):
    store(fleet, listing(at(TODAY - 30), at(TODAY)))
    store(fleet, forecasts(forecast(TODAY, 0.9, model="desk", event="M", ahead=25)))
    blend = blends(fleet, at(TODAY - 1, 1)).days["M1+", 2, at(TODAY).date()]
    history, desk = sorted(blend.members, reverse=True)
    assert (history.probability < 0.2, desk.bar) == (True, None)
    assert blend.probability > history.probability + 0.1


def test_the_consensus_of_x_is_never_above_that_of_m_nor_m_above_c(database):
    def send(event, today):
        said = [0.3] * 40 + [today]
        rows = (
            forecast(day, each, model=model, event=event)
            for model in "abc"
            for day, each in enumerate(said)
        )
        store(database, forecasts(*rows))

    def chances():
        now, events = blends(database, at(40, 2)), ("C1+", "M1+", "X1+")
        stored = [said(database, event=event)[40] for event in events]
        assert stored == [now.days[event, 1, at(40).date()].probability for event in events]
        assert stored == [now.next_24h[event].probability for event in events]
        return stored

    store(database, listing(at(0), at(40), *(flare(day, 1, "X1") for day in range(0, 40, 3))))
    for event, today in (("C1+", 0.1), ("X1+", 0.5), ("M1+", 0.9)):
        send(event, today)
    c, m, x = chances()
    assert c == m > x
    send("M1+", 0.01)
    lower_c, m, lower_x = chances()
    assert c > lower_c > m == lower_x < x
    assert recount_differences(database) == []
