"""What the date adds to a verdict: who is trusted, who is stale, and who is told."""

import json
from datetime import date, datetime, timedelta

import pytest

from monitor.engine.derivation import prepare
from monitor.records.days import ALL_TIME, Days
from monitor.settings.scoring import Scoring
from monitor.status.history import review
from tests.building import (
    at,
    forecast,
    forecasts,
    given,
    listing,
    models_at,
    simulated_pairs,
    snapshot_of,
    store,
)
from tests.processes import cli


@pytest.mark.parametrize(
    ("days_later", "settings", "stale", "notifies"),
    [
        (4, {}, False, True),
        (6, {}, True, True),
        (6, {"models": {"m": {"stale_after_days": 10}}}, False, True),
        (6, {"models": {"m": {"notify": False}}}, True, False),
        (6, {"models": {"m": {"retired": True}}}, False, False),
        (91, {}, True, False),
    ],
)
def test_staleness_and_who_is_notified(sqlite_database, days_later, settings, stale, notifies):
    store(sqlite_database, forecasts(forecast(0)), listing(at(0), at(1)))
    model = models_at(sqlite_database, at(days_later), **settings)["m"]
    assert (model.stale, model.notifies, model.entries[0].notifies) == (stale, *[notifies] * 2)


def test_a_model_found_in_a_public_feed_notifies_only_once_it_is_named(sqlite_database):
    store(sqlite_database, forecasts(forecast(0), source="scoreboard"))
    assert not models_at(sqlite_database, at(1))["m"].notifies
    assert models_at(sqlite_database, at(1), models={"m": {"owner": "ops"}})["m"].notifies


def test_an_old_verdict_pages_nobody_when_new_forecasts_begin(sqlite_database):
    store(sqlite_database, given(simulated_pairs(0, 300, slice(300))), forecasts(forecast(0)))
    model = models_at(sqlite_database, at(0))["m"]
    assert snapshot_of(sqlite_database).series[0].unreliable
    assert (model.stale, model.entries[0].notifies) == (False, False)


def test_a_spotless_sun_makes_no_region_model_stale(sqlite_database):
    store(sqlite_database, forecasts(forecast(0, region=11)), listing(at(0), at(30)))
    assert not models_at(sqlite_database, at(20))["m"].stale
    store(sqlite_database, forecasts(forecast(18, region=12, model="other")))
    assert models_at(sqlite_database, at(20))["m"].stale


def test_a_forecast_stamped_in_the_future_does_not_keep_its_model_fresh(sqlite_database):
    now = datetime(2024, 1, 1)
    store(sqlite_database, forecasts(forecast(-60), forecast(0)), now=now)
    assert models_at(sqlite_database, now + timedelta(days=6))["m"].stale


def test_late_forecasts_do_not_keep_a_model_fresh(sqlite_database):
    store(sqlite_database, forecasts(forecast(0)))
    store(sqlite_database, forecasts(forecast(20, ahead=-5)))
    assert models_at(sqlite_database, at(21))["m"].stale


@pytest.mark.parametrize("days_dead", [40, 400])
def test_a_dead_series_makes_its_model_stale_and_untrusted_until_it_is_retired(
    sqlite_database, days_dead
):
    first = at(-900).date()
    store(
        sqlite_database,
        given(simulated_pairs(0, 900, first=first, event="C1+")),
        given(simulated_pairs(1, 900 - days_dead, first=first, event="M1+")),
    )
    model = models_at(sqlite_database, at(0))["m"]
    assert (model.stale, model.notifies, model.group) == (True, True, "warning")
    retired = {"m": {"retired_series": [{"event": "M1.0+"}]}}
    model = models_at(sqlite_database, at(0), models=retired)["m"]
    assert (model.stale, model.group) == (False, "trusted")


def test_a_stray_forecast_of_another_lead_is_not_missed(sqlite_database):
    pairs = simulated_pairs(0, 900, first=at(-900).date())
    store(sqlite_database, given(pairs), forecasts(forecast(-20, ahead=50)))
    model = models_at(sqlite_database, at(0))["m"]
    assert (model.stale, model.group) == (False, "trusted")


def test_the_terminal_does_not_call_an_old_verdict_ok(sqlite_database, sqlite_url):
    store(sqlite_database, given(simulated_pairs(0, 900)))
    assert cli("status", "--db", sqlite_url).stdout.splitlines()[2].split()[-1] == "Ended"
    for period, standing in (((), "ended"), (("--to", "2022-01-01"), "ok")):
        row = json.loads(cli("status", "--format", "json", *period, "--db", sqlite_url).stdout)[0]
        assert (row["state"], row["standing"], row["trusted"]) == ("ok", standing, standing == "ok")


def test_a_weekly_series_beside_a_daily_one_is_not_missed_between_its_issues(sqlite_database):
    weekly = (forecast(day, event="X1+") for day in range(-399, 1, 7))
    daily = (forecast(day) for day in range(-30, 60))
    store(sqlite_database, forecasts(*weekly, *daily), listing(at(-400), at(0)))
    assert [models_at(sqlite_database, at(day))["m"].stale for day in (6, 50)] == [False, True]


def test_the_database_remembers_a_retirement_without_the_settings(sqlite_database):
    store(sqlite_database, given(simulated_pairs(0, 100, first=at(-100).date())))
    prepare(sqlite_database, Scoring(models={"m": {"retired": True}}))
    assert [each.label for each in models_at(sqlite_database, at(0))["m"].entries] == [
        "ended (retired)"
    ]


@pytest.mark.parametrize(
    "days", [ALL_TIME, Days(last=date(2019, 1, 1)), Days(last=date(2024, 6, 10))]
)
def test_a_long_record_has_the_same_view_from_its_milestones_as_from_every_day(days):
    (history,) = review(simulated_pairs(0, 2100, faulty=slice(1500, 1700)), Scoring())
    quick = history.view(0.99, days)
    assert len(history.timeline) == 2100
    whole = history.view(0.99, days)
    assert (quick.verdict, quick.episodes) == (whole.verdict, whole.episodes)
    assert bool(quick.episodes) == (days.last.year > 2019)
