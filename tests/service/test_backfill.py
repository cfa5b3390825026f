import threading
import time
from datetime import date, datetime

import polars as pl
import pytest

from monitor.records.days import Days
from monitor.service.backfill import FAILURES_IN_A_ROW, Backfill
from monitor.sources.feeds import remote_feeds
from monitor.sources.http import REQUESTS_AT_ONCE, StoppedError
from monitor.store.database import Database
from tests import building
from tests.service.looking import (
    assert_true_to_the_sun,
    feed_status,
    observed,
    pairs,
    poll,
    service_for,
)
from tests.service.stand_ins import DAY, HOUR, NOON
from tests.sources import provider_samples as samples

DAYPRE, REPORTS = "swpc_daypre", "swpc_event_reports"
WINTER = Days(date(2025, 1, 20), date(2025, 2, 10))


def backfill(database, providers, *only, days=WINTER, progress=lambda *_: None, **keywords):
    settings = providers.settings(only or None).feeds
    archives = Backfill(database, remote_feeds(settings), settings, providers.clock, {})
    return archives.run(
        dict.fromkeys(archives.feeds, days), progress, threading.Event(), **keywords
    )


def turn(service):
    service.cycle()
    service.fill_history()
    assert service.state.cycle_failures == 0


def test_it_is_polite_and_goes_newest_month_first(sqlite_database, providers):
    def slowly(request):
        time.sleep(0.02)
        return providers.content(request.path)

    def progress(done, total):
        steps.append((done, total))
        if not february and providers.asked("/2025/01/"):
            february.extend(
                pairs(sqlite_database, model="swpc", event="M", lead=1, region=0)["date"]
            )

    providers.faults["/"], steps, february = slowly, [], []
    report = backfill(sqlite_database, providers, progress=progress)
    assert 1 < providers.most_at_once <= REQUESTS_AT_ONCE
    assert february == [date(2025, 2, day) for day in range(2, 11)]
    assert (steps[0], steps[-1]) == ((0, 53), (53, 53))
    assert (report.archives[DAYPRE].found, report.archives["swpc_dsd"].missing) == (22, 1)
    scored = pairs(sqlite_database, model="swpc", event="M", lead=1, region=0)
    assert (len(scored), scored["date"].min(), scored["date"].max()) == (22, *WINTER)


def test_it_resumes_after_an_interruption(database, providers, tmp_path):
    def interrupt(done, total):
        if done == 30:
            raise StoppedError

    with pytest.raises(StoppedError):
        backfill(database, providers, progress=interrupt)
    providers.requests.clear()
    backfill(database, providers)
    assert not providers.asked("/2025/02/")
    providers.requests.clear()
    backfill(database, providers)
    assert providers.requests == ["/scoreboard/catalog"]

    with Database(f"sqlite:///{tmp_path}/whole.db") as whole:
        backfill(whole, providers)
        assert building.whole_state(database) == building.whole_state(whole)


def test_a_missing_day_is_not_quiet_and_only_a_recent_one_is_soon_asked_for_again(
    sqlite_database, providers
):
    days = Days(date(2025, 1, 28), date(2025, 3, 8))
    providers.faults = {"20250130events": 404, "20250308events": 404}
    backfill(sqlite_database, providers, DAYPRE, REPORTS, days=days)
    scored = set(pairs(sqlite_database)["date"])
    assert len(scored) == 38
    assert not scored & {date(2025, 1, 30), date(2025, 3, 8)}

    providers.faults.clear()
    for hours, missing_too, asked in ((1, False, []), (24, False, ["0308"]), (0, True, ["0130"])):
        providers.now += hours * HOUR
        providers.requests.clear()
        backfill(sqlite_database, providers, DAYPRE, REPORTS, days=days, missing_too=missing_too)
        assert [path[-14:-10] for path in providers.requests] == asked
    assert len(set(pairs(sqlite_database)["date"])) == 40


def test_rsga_and_yearly_counts_stand_in_for_missing_files(sqlite_database, providers):
    providers.faults = {"daypre": 404, "Q1_DSD": 404, "/2021_DSD.txt": samples.DSD}
    providers.faults["reports_solar_geophysical_activity/2021/03/20210309RSGA.txt"] = samples.rsga()
    day = date(2021, 3, 10)
    report = backfill(sqlite_database, providers, DAYPRE, "swpc_dsd", days=Days(day, day))
    assert (report.summary.forecasts["new"], report.summary.daily_counts["new"]) == (6, 3)


@pytest.mark.parametrize(("rsga", "forecasts"), [(samples.rsga(), 6), (404, 0)], ids=["", "404"])
def test_rsga_stands_in_for_damaged_predictions(sqlite_database, providers, rsga, forecasts):
    providers.faults = {
        "daypre": samples.DAYPRE[:160].replace(b":Issued:", b"#"),
        "20210309RSGA.txt": rsga,
    }
    day = date(2021, 3, 10)
    report = backfill(sqlite_database, providers, DAYPRE, days=Days(day, day))
    assert report.summary.forecasts["new"] == forecasts
    errors = report.archives[DAYPRE].errors
    assert errors == {} if forecasts else "whole 3-day predictions" in errors["2021-03-09"]


@pytest.mark.parametrize("day", [date(1997, 11, 6), date(2012, 1, 18), date(2015, 2, 6)], ids=str)
def test_it_finishes_over_real_reports_that_are_odd(sqlite_database, providers, shared, day):
    providers.faults["events"] = (shared / f"cases/reports/{day:%Y%m%d}events.txt").read_bytes()
    for _ in range(2):
        report = backfill(sqlite_database, providers, REPORTS, days=Days(day, day))
        assert report.archives[REPORTS].errors == {}
    assert len(providers.requests) == 1
    assert set(observed(sqlite_database).flares["start"].dt.date()) == {day}


def test_an_archive_that_is_down_is_left_alone_and_then_filled(sqlite_database, providers):
    providers.faults["solar_event_reports"] = b"<html>Maintenance</html>"
    service = service_for(sqlite_database, providers, DAYPRE, REPORTS, backfill_days=40)
    turn(service)
    assert len(set(providers.asked("events.txt"))) < FAILURES_IN_A_ROW + REQUESTS_AT_ONCE
    assert "HTML page" in feed_status(service, f"{REPORTS}_archive").error
    assert feed_status(service, f"{DAYPRE}_archive").error is None
    assert pairs(sqlite_database).is_empty()

    providers.faults.clear()
    turn(service)
    assert feed_status(service, f"{REPORTS}_archive").error is None
    assert len(set(pairs(sqlite_database)["date"])) == 38


def test_a_damaged_file_costs_one_day_and_is_asked_for_ever_more_rarely(sqlite_database, providers):
    providers.faults["20250305events"] = samples.event_report()[:-60]
    service = service_for(sqlite_database, providers, REPORTS, backfill_days=9)
    for _ in range(16):
        turn(service)
        providers.now += HOUR / 4
    assert len(providers.asked("20250305events")) == 3 * 5  # at 0, 15, 30, 60 and 120 minutes
    assert "2025-03-05: " in feed_status(service, f"{REPORTS}_archive").error
    covered = [
        start.day for start in observed(sqlite_database).coverage.filter("complete")["start"]
    ]
    assert covered == [3, 4, 6, 7, 8, 9, 12]


def test_answers_from_a_clock_that_ran_ahead_are_asked_for_again(sqlite_database, providers):
    providers.faults["events.txt"] = 404
    providers.now += 4000 * DAY
    backfill(sqlite_database, providers, REPORTS)
    providers.now, providers.faults = NOON, {}
    assert backfill(sqlite_database, providers, REPORTS).archives[REPORTS].found == 22


def test_donki_fills_months_with_no_gap(sqlite_database, providers):
    backfill(sqlite_database, providers, "donki", days=Days(date(2024, 11, 1), date(2025, 1, 1)))
    coverage = observed(sqlite_database).coverage
    assert coverage["start"][0] == datetime(2024, 11, 1)
    assert coverage["start"][1:].to_list() == coverage["end"][:-1].to_list()
    assert coverage["end"][-1] > datetime(2025, 2, 1)


def test_a_40_day_outage_ends_with_the_pairs_of_a_run_that_never_stopped(
    sqlite_database, providers, tmp_path
):
    first = providers.now = NOON + 10.5 * HOUR
    with Database(f"sqlite:///{tmp_path}/stopped.db") as stopped:
        steady = service_for(sqlite_database, providers, backfill_days=8)
        turn(before := service_for(stopped, providers, backfill_days=8))
        before.stop()
        for day in range(41):
            providers.now = first + day * DAY
            if day in (0, 40):  # what lies between must have come from the live feeds
                turn(steady)
            else:  # each feed is polled before anything rolls out of it
                feeds = [DAYPRE, "swpc_probabilities"]
                feeds += ["scoreboard"] * (day % 5 == 0) + ["swpc_edited_events"] * (day == 20)
                poll(sqlite_database, providers, *feeds)

        # Until the archives answer, the days that have rolled out of the live feeds are pending.
        restarted = service_for(stopped, providers, backfill_days=8)
        restarted.cycle()
        assert_true_to_the_sun(pairs(stopped))
        unobserved = pl.col("date").is_between(first.date(), (first + 9 * DAY).date())
        assert pairs(stopped).filter(unobserved).is_empty()

        turn(restarted)
        kept, healed = pairs(sqlite_database), pairs(stopped)
        assert not building.recount_differences(stopped)
    unarchived = (pl.col("event") == "C") & (pl.col("region") == 0)
    assert healed.filter(~unarchived).equals(kept.filter(~unarchived))
    assert set(healed.filter(unarchived).rows()) < set(kept.filter(unarchived).rows())
    assert len(healed.filter(model="swpc", event="M", lead=1, region=0)) == 8 + 40
    assert set(healed["model"]) == {
        "swpc",
        "SIDC_Operator",
        "AMOS_v1",
        "MagPy-HMI-LOS",
    }
    assert_true_to_the_sun(kept)


def test_an_archive_with_nothing_in_it_is_a_failure(sqlite_database, providers):
    providers.faults["/ncei/"] = 404
    archive = backfill(sqlite_database, providers, DAYPRE).archives[DAYPRE]
    assert "may have moved" in archive.errors["every piece"]
    providers.faults.clear()
    assert (
        not backfill(sqlite_database, providers, DAYPRE, missing_too=True).archives[DAYPRE].errors
    )


@pytest.mark.parametrize("wrong_at_first", [True, False])
def test_a_poll_under_a_wrong_clock_does_not_widen_the_history(
    sqlite_database, providers, wrong_at_first
):
    service = service_for(sqlite_database, providers, DAYPRE, backfill_days=3)
    if not wrong_at_first:
        service.cycle()
    providers.now, providers.faults["/swpc/"] = datetime(2024, 1, 1), 500
    service.cycle()
    providers.now, providers.faults = NOON, {}
    turn(service)
    assert len(providers.asked("/ncei/")) == 4


def test_it_keeps_a_retry_after_that_a_poll_was_given(sqlite_database, providers):
    providers.faults["/scoreboard/"] = lambda asked: asked.reply(b"", 429, {"Retry-After": 3600})
    turn(service_for(sqlite_database, providers, "scoreboard", backfill_days=60))
    assert len(providers.asked("/scoreboard/")) == 1
