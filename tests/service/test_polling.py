import gzip
import time
from datetime import date, datetime
from itertools import permutations
from pathlib import Path

import pytest
from sqlalchemy import event

from monitor.engine import admission
from monitor.engine.observations import store_observations
from monitor.engine.summary import Summary
from monitor.records.days import ALL_TIME
from monitor.records.errors import InputError
from monitor.records.events import class_flux
from monitor.records.limits import MAX_RESPONSE_BYTES
from monitor.settings import load_settings
from monitor.sources import feeds
from monitor.sources.feeds import remote_feeds
from monitor.sources.swpc import edited_events
from monitor.store.database import Database
from monitor.store.forecasts import read_models
from monitor.store.observations import read_observations
from tests import building
from tests.service.looking import HEADER, feed_status, observed, pairs, poll, row, service_for
from tests.service.stand_ins import DAY, HOUR, MINUTE, NOON, flared, midnight
from tests.sources import provider_samples as samples

EDITED, DSD, DAYPRE = "swpc_edited_events", "swpc_dsd", "swpc_daypre"


def models(database):
    with database.read() as connection:
        return set(read_models(connection))


def test_a_poll_reads_every_feed_but_donki(database, providers):
    polled = poll(database, providers)
    assert {name: each.error for name, each in polled.items()} == dict.fromkeys(
        [
            DAYPRE,
            "swpc_probabilities",
            "scoreboard",
            EDITED,
            "swpc_event_reports",
            DSD,
            "goes_flares",
        ]
    )
    assert polled[DAYPRE].newest_record == datetime(2025, 3, 11, 22)
    assert polled[EDITED].newest_record == datetime(2025, 3, 12, 11, 1)
    assert not any(each.is_stale(NOON) for each in polled.values())
    assert models(database) == {"swpc", "SIDC_Operator", "AMOS_v1", "MagPy-HMI-LOS"}
    assert not providers.asked("NOAA_1") + providers.asked("REGIONS") + providers.asked("donki")

    before = building.whole_state(database)
    poll(database, providers)
    assert building.whole_state(database) == before


def test_a_poll_makes_as_many_queries_for_many_series_as_for_few(providers, tmp_path):
    def queries_for(models):
        table = HEADER + "".join(row(10, 0.1, f"ours {number}") for number in range(models))
        providers.faults["/ours.csv"], queries = table.encode(), []
        with Database(f"sqlite:///{tmp_path}/{models}.db") as database:
            building.configure(database)
            event.listen(database.engine, "before_cursor_execute", lambda *_: queries.append(1))
            poll(database, providers, EDITED, DSD, urls={"ours": f"{providers.url}/ours.csv"})
            count = len(queries)
            assert len(set(pairs(database)["model"])) >= models
        return count

    assert queries_for(40) == queries_for(5)


def test_requests_say_who_asks(sqlite_database, providers):
    agents = []
    providers.faults["indices"] = lambda request: agents.append(request.headers["User-Agent"])
    poll(sqlite_database, providers, DSD)
    assert agents[0].startswith("flare-monitor/")


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (404, "answered 404 Not Found", 1),
        (403, "answered 403 Forbidden", 1),
        (204, "answered 204 No Content", 1),
        (503, "answered 503 Service Unavailable", 3),
        (b"<!DOCTYPE html><html>Maintenance</html>", "HTML page", 3),
        (b"", "got nothing", 3),
        (samples.edited_events() + b'3.8"}]', "trailing characters", 3),
        (samples.edited_events()[:-9], "EOF", 3),
        (lambda request: request.reply(b"[]", headers={"Content-Length": 99}), "broken reply", 3),
        (lambda request: request.reply(b"", 302, {"Location": request.path}), "Redirects", 63),
    ],
    ids=lambda value: str(value)[:12] if isinstance(value, str) else "",
)
def test_a_bad_answer_claims_nothing_and_fails_alone(
    sqlite_database, providers, fault, cause, requests
):
    providers.faults["edited_events"] = fault
    polled = poll(sqlite_database, providers, EDITED, DSD)
    failed = polled[EDITED]
    assert cause in failed.error
    assert (failed.failures, failed.last_success, failed.newest_record) == (1, None, None)
    assert len(providers.asked("edited_events")) == requests
    seen = observed(sqlite_database)
    assert (len(seen.coverage), len(seen.daily_counts), polled[DSD].error) == (0, 30, None)


def test_a_read_that_caught_a_rewrite_is_repeated(sqlite_database, providers):
    def torn(request):
        providers.faults.clear()
        return samples.edited_events() + b'3.8"}]'

    providers.faults["edited_events"] = torn
    assert poll(sqlite_database, providers, EDITED)[EDITED].failures == 0
    assert observed(sqlite_database).coverage["start"].min().year == 2025


@pytest.mark.parametrize(
    "opening", [None, b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n["]
)
def test_a_server_that_hangs_or_drips_times_out_alone(sqlite_database, providers, opening):
    def drip(request):
        request.wfile.write(opening)
        while not providers.closing.wait(0.05):
            request.wfile.write(b" ")

    providers.faults["edited_events"] = drip if opening else providers.hang
    polled = poll(sqlite_database, providers, EDITED, DSD, timeout_seconds=1.5)
    assert "did not answer within 1.5 s" in polled[EDITED].error
    assert polled[DSD].error is None


@pytest.mark.parametrize("way", ["stated", "streamed", "packed"])
def test_a_response_past_the_limit_is_refused(sqlite_database, providers, way):
    body = b" " * (1 if way == "stated" else MAX_RESPONSE_BYTES + 1)
    headers = {
        "stated": {"Content-Length": MAX_RESPONSE_BYTES + 1},
        "streamed": {"Content-Length": None},
        "packed": {"Content-Encoding": "gzip"},
    }[way]
    body = gzip.compress(body, 1) if way == "packed" else body
    providers.faults["indices"] = lambda request: request.reply(body, headers=headers)
    assert "limit of 64 MiB" in poll(sqlite_database, providers, DSD)[DSD].error
    assert len(providers.requests) == 1


def test_a_short_retry_after_is_waited_for(sqlite_database, providers):
    times = []

    def busy(request):
        times.append(time.monotonic())
        if len(times) > 1:
            return providers.content(request.path)
        return request.reply(b"", 429, {"Retry-After": "1"})

    providers.faults["indices"] = busy
    assert poll(sqlite_database, providers, DSD)[DSD].error is None
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("until", ["7200", "Wed, 12 Mar 2025 14:00:00 GMT"])
def test_a_long_retry_after_outlasts_the_cycle(sqlite_database, providers, until):
    providers.faults["indices"] = lambda request: request.reply(b"", 503, {"Retry-After": until})
    service = service_for(sqlite_database, providers, DSD, DAYPRE)
    service.cycle()
    service.cycle()
    assert (len(providers.asked("indices")), len(providers.asked("3-day"))) == (1, 2)
    assert "Retry-After" in feed_status(service, DSD).error


def test_a_feed_with_nothing_new_for_days_is_stale(sqlite_database, providers):
    providers.faults["3-day"] = providers.content("/swpc/text/3-day-solar-geomag-predictions.txt")
    providers.now += 3 * DAY
    polled = poll(sqlite_database, providers, DAYPRE, DSD)
    frozen = polled[DAYPRE]
    assert (frozen.last_success, frozen.is_stale(providers.now)) == (providers.now, True)
    assert not polled[DSD].is_stale(providers.now)


def test_a_feed_that_is_switched_off_is_not_shown(sqlite_database, providers):
    poll(sqlite_database, providers, DAYPRE, DSD)
    service = service_for(sqlite_database, providers, DSD)
    service.refresh()
    assert [feed.name for feed in service.state.feeds] == [DSD]


def test_one_scoreboard_set_fails_alone(sqlite_database, providers):
    providers.faults["id=AMOS"] = 500
    error = poll(sqlite_database, providers, "scoreboard")["scoreboard"].error
    assert error.startswith("AMOS_v1_FULLDISK: 127.0.0.1")
    assert models(sqlite_database) == {"SIDC_Operator", "MagPy-HMI-LOS"}


def test_a_batch_that_the_store_refuses_costs_no_other(database, providers, monkeypatch):
    monkeypatch.setattr("monitor.records.limits.MAX_SERIES", 2)
    polled = poll(database, providers, DAYPRE, "scoreboard", DSD)
    assert "at most 2 series" in polled[DAYPRE].error
    assert polled["scoreboard"].error.startswith("SIDC_Operator_FULLDISK: at most 2")
    assert models(database) == {"AMOS_v1", "MagPy-HMI-LOS"}
    assert len(pairs(database, model="AMOS_v1")) == 5
    assert not building.recount_differences(database)


def test_a_bug_in_storing_one_feed_costs_no_other(sqlite_database, providers, monkeypatch):
    def ingest(connection, batches, now, real=admission.ingest):
        summary = real(connection, batches, now)
        return 1 / 0 if batches[0].source == DAYPRE else summary

    monkeypatch.setattr(admission, "ingest", ingest)
    polled = poll(sqlite_database, providers, DAYPRE, DSD)
    assert "unexpected ZeroDivisionError" in polled[DAYPRE].error
    assert (models(sqlite_database), len(observed(sqlite_database).daily_counts)) == (set(), 30)


@pytest.mark.parametrize("ahead", [20 * MINUTE, 3 * DAY])
def test_no_coverage_is_claimed_for_the_future(sqlite_database, providers, ahead):
    rows = providers.content("/swpc/json/edited_events.json")
    providers.faults["edited"] = [samples.edited_event(str(NOON + ahead), type="RBR"), *rows]
    providers.faults["indices"] = providers._dsd(midnight(NOON) - DAY, midnight(NOON) + 3 * DAY)
    polled, seen = poll(sqlite_database, providers, EDITED, DSD), observed(sqlite_database)
    assert seen.daily_counts["day"].to_list() == [date(2025, 3, 11)]
    if ahead < HOUR:
        assert {seen.coverage["end"].max(), *seen.coverage["as_of"]} == {NOON}
    else:
        assert seen.coverage.is_empty()
        assert "in the future" in polled[EDITED].error


def test_full_disk_c_is_scored_as_it_stood_before_its_day(sqlite_database, providers):
    for hours in (0, 10.5, 12.25, 36, 60):  # a draft, the issue, and then rewritten
        providers.now = NOON + hours * HOUR
        poll(sqlite_database, providers, "swpc_probabilities", DSD)
    scored = pairs(sqlite_database, event="C").select("lead", "date", "probability")
    assert scored.rows() == [(1, date(2025, 3, 13), 0.8), (2, date(2025, 3, 14), 0.8)]


def test_a_provider_cannot_rewrite_a_scored_forecast(sqlite_database, providers):
    issued = providers.content("/swpc/text/3-day-solar-geomag-predictions.txt")
    providers.faults["3-day"] = issued
    poll(sqlite_database, providers, DAYPRE)
    providers.now += DAY
    providers.faults["3-day"] = issued.replace(b"Class_X   1", b"Class_X   70")
    poll(sqlite_database, providers, DAYPRE, DSD)
    assert pairs(sqlite_database, event="X1+", region=0)["probability"].to_list() == [0.01]


def test_a_flare_with_no_class_is_read_again_later(sqlite_database, providers):
    def listed(size):
        edges = [samples.goes_flare(f"2025-03-{day}T06:00:00Z", "B2.0") for day in ("08", "12")]
        return [samples.goes_flare("2025-03-10T06:00:00Z", size), *edges]

    for size, outcomes in ((None, [0, 0]), ("M1.0", [0, 1, 0])):
        providers.faults["7-day"] = listed(size)
        poll(sqlite_database, providers, "scoreboard", "goes_flares")
        assert pairs(sqlite_database, model="AMOS_v1")["outcome"].to_list() == outcomes


def test_sources_that_size_a_flare_differently_are_never_merged(sqlite_database, providers):
    """The 7-day list calls every C3 an M1, and the edited events come first."""
    rows = providers.content("/swpc/json/goes/primary/xray-flares-7-day.json")
    providers.faults["7-day"] = [row | {"max_class": "M1.0"} for row in rows]

    def outcomes(*feeds):
        poll(sqlite_database, providers, "scoreboard", *feeds)
        return dict(pairs(sqlite_database, model="AMOS_v1").select("date", "outcome").rows())

    alone, both = outcomes("goes_flares"), outcomes("goes_flares", EDITED)
    assert both == {day: flared("M", midnight(day)) for day in both}
    assert any(alone[day] > both[day] for day in alone)


def test_donki_decides_m_only_and_only_what_it_has_had_time_to_enter(sqlite_database, providers):
    polled = poll(sqlite_database, providers, "donki")
    ((start, end, floor),) = observed(sqlite_database).coverage["start", "end", "floor"].rows()
    assert (polled["donki"].error, floor) == (None, 100_000)
    assert start < NOON - 50 * DAY < end <= NOON - 2 * DAY

    providers.faults["FLR"] = []
    providers.now += 30 * DAY
    poll(sqlite_database, providers, "donki")
    assert observed(sqlite_database).coverage["end"].max() == end


@pytest.fixture(scope="module")
def captures(shared):
    return [path.read_bytes() for path in sorted(shared.glob("data/feeds/swpc_edited_events/*"))]


def forecast_june(database):
    first = (datetime(2026, 5, 29) - building.START).days
    building.store(database, building.forecasts(*(building.forecast(first + n) for n in range(34))))


def check_june(database):
    outcomes = dict(pairs(database).select("date", "outcome").rows())
    june = {day.day: outcome for day, outcome in outcomes.items() if day.month == 6}
    assert [day for day in range(3, 30) if june[day]] == [3, 6, 20, 21, 29]
    assert outcomes[date(2026, 5, 29)] == 1
    assert max(outcomes) == date(2026, 6, 30)
    assert building.unscored(database) == {"pending": 3}  # with the monitor's own two
    seen_by_one_satellite = observed(database).flares.filter(start=datetime(2026, 6, 3, 11, 19))
    assert seen_by_one_satellite["flux"].to_list() == [class_flux("X1.0")]


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (4, 3, 2, 1, 0)])
def test_five_real_captures_polled(database, providers, captures, order):
    providers.now = datetime(2026, 7, 3)
    forecast_june(database)
    for number in order:
        providers.faults["edited_events"] = captures[number]
        assert poll(database, providers, EDITED)[EDITED].error is None
    check_june(database)


def test_five_real_captures_store_the_same_in_every_order(sqlite_url, captures):
    batches, results = [edited_events.read(content) for content in captures], set()
    with Database(sqlite_url) as database, database.write() as connection:
        for order in permutations(batches):
            with connection.begin_nested() as trial:
                store_observations(connection, order, Summary())
                seen = read_observations(connection, ALL_TIME)
                results.add((frozenset(seen.flares.drop("id").rows()), tuple(seen.coverage.rows())))
                trial.rollback()
    assert len(results) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("enabled: {donky: true}", "a feed is one of swpc_daypre, .*donki; got 'donky'"),
        ("base_urls: {noaa: 'http://127.0.0.1'}", "a provider is one of swpc, ncei"),
        ("urls: {ours: 'ftp://127.0.0.1/?key=s3cr3t'}", "urls.ours: a URL starts with http"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(f"feeds:\n  {text}")
    with pytest.raises(InputError, match=message) as refusal:
        remote_feeds(load_settings(tmp_path / "s.yaml").feeds)
    assert "s3cr3t" not in str(refusal.value)


def test_the_source_in_the_docs_needs_only_its_entry(sqlite_database, providers, monkeypatch):
    page, module = (Path(__file__).parents[2] / "docs/sources.md").read_text(), {}
    exec(page.partition("```python")[2].partition("```")[0], module)
    monkeypatch.setattr(feeds, "FEEDS", (*feeds.FEEDS, module["FORECASTS"]))
    monkeypatch.setitem(feeds.PROVIDERS, "observatory", module["SITE"])
    table = "model,event,issued_at,valid_from,probability\ntheirs,M,2025-03-10,2025-03-11,0.2\n"
    providers.faults["/observatory/latest.csv"] = table.encode()
    assert poll(sqlite_database, providers, DSD)["observatory"].error is None
    assert pairs(sqlite_database)["model", "probability"].rows() == [("theirs", 0.2)]
