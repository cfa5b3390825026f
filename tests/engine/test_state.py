"""The stored state: what it reads, how it is proved, and what rebuilds it."""

import json
from datetime import date, timedelta

import polars as pl
import pytest
from sqlalchemy import event, update

from monitor.engine import derivation
from monitor.records.batches import Batch
from monitor.records.days import ALL_TIME
from monitor.records.errors import InputError
from monitor.status.reading import take_snapshot
from monitor.status.standing import Standing
from monitor.store import frames, series, tables
from monitor.store.database import Database
from monitor.store.timeline import timeline_table
from monitor.verification.alerts.tuning import TUNING
from tests.building import (
    at,
    configure,
    flare,
    forecast,
    forecasts,
    given,
    listing,
    pairs_frame,
    recount_differences,
    simulated_pairs,
    snapshot_of,
    store,
    whole_state,
)
from tests.processes import cli


def rows_read_for_one_new_day(database, monkeypatch, years):
    pairs = simulated_pairs(0, years * 365 + 1, first=date(1990, 1, 1), model=f"{years} years")
    store(database, given(pairs[:-1]))
    last, rows, read_frame = snapshot_of(database), [], frames.read_frame

    def counted(*arguments):
        frame = read_frame(*arguments)
        rows.append(len(frame))
        return frame

    with monkeypatch.context() as patch:
        patch.setattr(frames, "read_frame", counted)
        patch.setattr(series, "read_frame", counted)
        store(database, given(pairs[-1]))
        with database.read() as connection:
            take_snapshot(connection, 0.99, last)
    return sum(rows)


def test_a_new_day_does_not_read_the_whole_history(sqlite_database, monkeypatch):
    short, long = (rows_read_for_one_new_day(sqlite_database, monkeypatch, n) for n in (3, 30))
    assert 0 < long < 1.1 * short


def test_a_restart_serves_the_stored_histograms_without_a_recount(sqlite_database, sqlite_url):
    store(sqlite_database, given(simulated_pairs(0, 100)))
    with sqlite_database.write() as connection:
        connection.execute(update(tables.histograms).values(pairs=tables.histograms.c.pairs * 2))
    with Database(sqlite_url) as reopened:
        configure(reopened)
        assert snapshot_of(reopened).series[0].windows["all"].figures.pairs == 200


@pytest.mark.parametrize(
    ("table", "change", "named"),
    [
        (tables.histograms, {"events": 0}, "histograms"),
        (tables.pairs, {"outcome": 0}, "pairs"),
        (timeline_table, {"drifting": True}, "timeline"),
    ],
)
def test_a_recount_finds_damage(database, table, change, named):
    store(database, given(simulated_pairs(0, 100)))
    assert recount_differences(database) == []
    with database.write() as connection:
        connection.execute(update(table).values(change))
    assert recount_differences(database) == [f"m M1+ (day 1): a recount gives other {named}"]


def test_windows_are_calendar_days_ending_on_the_newest_scored_day(database):
    configure(database, windows=[7])
    pairs = simulated_pairs(0, 500)
    store(database, given(pairs[:480]), given(pairs[490:]))
    view = snapshot_of(database).series[0]
    sizes = {name: window.figures.pairs for name, window in view.windows.items()}
    assert sizes == {"7d": 7, "30d": 20, "90d": 80, "365d": 355, "all": 490}
    assert view.as_of == pairs["date"][-1]


@pytest.mark.parametrize(
    "settings",
    [{"windows": [10]}, {"tolerance": 5}, {"models": {"m": {"since": date(2021, 1, 1)}}}],
)
def test_other_settings_rebuild_what_depends_on_them(database, tmp_path, settings):
    records = given(simulated_pairs(0, 600, faulty=slice(100, 300)))
    store(database, records)
    before = whole_state(database)
    configure(database, **settings)
    with Database(f"sqlite:///{tmp_path}/fresh.db") as fresh:
        configure(fresh, **settings)
        store(fresh, records)
        assert whole_state(database) == whole_state(fresh) != before
    configure(database)
    assert whole_state(database) == before


def test_settings_for_one_model_leave_the_others_alone(sqlite_database):
    store(sqlite_database, *(given(simulated_pairs(0, 50, model=name)) for name in "ab"))
    before = list(snapshot_of(sqlite_database).revisions.values())
    configure(sqlite_database, models={"b": {"tolerance": 2}})
    after = list(snapshot_of(sqlite_database).revisions.values())
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("VERSION", derivation.VERSION + 1),
        ("TUNING", TUNING._replace(peers=TUNING.peers._replace(warns=9.0))),
    ],
)
def test_a_release_that_derives_differently_rebuilds(sqlite_database, monkeypatch, name, value):
    store(sqlite_database, given(simulated_pairs(0, 50)))
    with sqlite_database.write() as connection:
        connection.execute(tables.histograms.delete())
    monkeypatch.setattr(derivation, name, value)
    derivation.prepare(sqlite_database, None)
    assert recount_differences(sqlite_database) == []


def test_a_fault_is_an_episode_and_since_starts_the_record_afresh(database):
    pairs = simulated_pairs(0, 1_200, faulty=slice(400, 700))
    days = pairs["date"]
    store(database, given(pairs[:700]))
    ongoing = snapshot_of(database).series[0]
    assert ongoing.unreliable
    assert days[400] <= ongoing.since <= days[699]
    assert f"since {ongoing.since}" in ongoing.explanation

    store(database, given(pairs[700:]))
    mended = snapshot_of(database).series[0]
    (episode,) = (e for e in mended.episodes if e.alert == "unreliable" and e.start < days[800])
    assert mended.state == Standing.OK
    assert days[400] <= episode.start < days[460]
    assert days[700] < episode.end < days[900]

    configure(database, models={"m": {"since": days[-5]}})
    afresh = snapshot_of(database).series[0]
    assert (afresh.state, afresh.episodes) == (Standing.TOO_LITTLE_DATA, mended.episodes)
    assert [window.figures.pairs for window in afresh.windows.values()] == [5] * 4


def test_mending_ends_an_alert_at_once_and_keeps_the_earlier_days(database, database_url):
    pairs = simulated_pairs(0, 500, faulty=slice(200, 400))
    day = pairs["date"][400]
    configure(database, models={"m": {"since": day}})
    for part, state in (
        (pairs[:400], "too little data"),
        (pairs[400], "too little data"),
        (pairs[401:], "ok"),
    ):
        store(database, given(part))
        (view,) = snapshot_of(database).series
        assert (view.state, {episode.end for episode in view.episodes}) == (state, {day})
        assert recount_differences(database) == []
    earlier = cli("status", "--to", day - timedelta(1), "--format", "json", "--db", database_url)
    assert json.loads(earlier.stdout)[0]["unreliable"]


def test_a_cycle_makes_as_many_queries_for_sixty_series_as_for_six(tmp_path):
    def queries(models):
        days = forecasts(
            *(
                forecast(d, d % 9 / 10, model=f"m{m}", lead=lead)
                for d in range(41)
                for m in range(models)
                for lead in (1, 2)
            )
        ).forecasts
        last, seen = pl.col("valid_from") == at(40), []
        with Database(f"sqlite:///{tmp_path}/{models}.db") as database:
            configure(database)
            store(database, Batch("table", days.filter(~last)), listing(at(0), at(39), flare(3, 3)))
            before = snapshot_of(database)
            event.listen(database.engine, "before_cursor_execute", lambda *a: seen.append(a[2]))
            store(database, Batch("table", days.filter(last)), listing(at(39), at(40)))
            with database.read() as connection:
                take_snapshot(connection, 0.99, before)
        return len(seen)

    assert 0 < queries(3) == queries(30)


@pytest.mark.parametrize(("value", "days"), [(0.3, 25), (0.01, 0), (0.99, 0)])
def test_days_stuck_on_one_value_count_only_in_the_middle_of_the_scale(
    sqlite_database, value, days
):
    store(sqlite_database, given(pairs_frame([0.2] * 5 + [value] * 25, [0] * 30)))
    assert snapshot_of(sqlite_database).series[0].verdict.stuck_days == days


def test_too_many_series_are_refused_and_nothing_is_stored(database, monkeypatch):
    monkeypatch.setattr("monitor.records.limits.MAX_SERIES", 2)
    store(database, given(simulated_pairs(0, 5, model="a")))
    with pytest.raises(InputError, match="at most 2 series"):
        store(database, *(given(simulated_pairs(0, 5, model=name)) for name in "bc"))
    assert list(snapshot_of(database).models) == ["a"]


def test_the_consensus_does_not_count_towards_the_limit_of_series(sqlite_database, monkeypatch):
    monkeypatch.setattr("monitor.records.limits.MAX_SERIES", 3)
    store(sqlite_database, *(given(simulated_pairs(0, 35, model=name)) for name in "abc"))
    assert len(snapshot_of(sqlite_database).series) == 4


def test_the_packed_look_back_holds_the_extremes_of_every_column(database):
    windows = [
        forecast(0, probability, hour=hour, region=region, event="M1+/6h")
        for probability, hour in ((0.0, 0), (1.0, 23.99))
        for region in (0, 1, 10_000)
    ]
    store(database, forecasts(*windows), listing(at(0), at(2), flare(1, 1, region=10_000)))
    with database.read() as connection:
        spans = dict.fromkeys(series.series_ids(connection).values(), ALL_TIME)
        packed = series.read_look_back(connection, spans)
        assert packed.equals(series.read_days(connection, tables.pairs, spans, packed.columns))
    assert packed.max().select("opens", "region", "tick", "outcome").row(0) == (
        1439,
        10_000,
        10**6,
        1,
    )


def test_finding_the_episodes_takes_no_longer_with_more_days(sqlite_database):
    def steps(model, days):
        store(sqlite_database, given(pairs_frame([0.5] * days, [0, 1] * (days // 2), model=model)))
        counted = []
        with sqlite_database.read() as connection:
            ids = [
                each for key, each in series.series_ids(connection).items() if key.model == model
            ]
            connection.connection.set_progress_handler(lambda: counted.append(1), 1)
            series.read_turns(connection, ids)
            connection.connection.set_progress_handler(None, 1)
        return len(counted)

    assert 0 < steps("long", 2_000) < 2 * steps("short", 20)


def test_pairs_that_an_import_still_holds_replace_those_that_are_read_back(database, monkeypatch):
    monkeypatch.setattr("monitor.records.chunks.MAX_ROWS", 40)
    monkeypatch.setattr("monitor.engine.ingest._CHUNKS_HELD", 2)
    store(database, *(given(simulated_pairs(0, 35, model=name)) for name in "abc"))
    corrected = [simulated_pairs(1, 36, model=name) for name in "abc"]
    store(database, *map(given, corrected))
    assert recount_differences(database) == []
    with database.read() as connection:
        ids = series.series_ids(connection)
        theirs = {each: ALL_TIME for key, each in ids.items() if key.model in ("a", "b", "c")}
        stored = series.read_days(connection, tables.pairs, theirs)["probability"]
    assert stored.to_list() == [each for rows in corrected for each in rows["probability"]]
