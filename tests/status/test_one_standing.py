"""Every output gives each series the same standing, as the rehearsal's records arrive."""

import csv
import html
import io
import json
import re
import subprocess
import sys
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

import monitor
from monitor.engine.derivation import prepare
from monitor.metrics.operation import STANDING_CODES
from monitor.notifications.alerts import News, alerts_now
from monitor.notifications.messages import messages_of
from monitor.records.batches import Batch
from monitor.records.series import SeriesKey
from monitor.settings import Settings
from monitor.sources.files import read_paths
from monitor.status.fleet import fleet_at
from monitor.status.reading import snapshot_at
from monitor.status.standing import Answer, Standing
from monitor.store.database import Database
from tests.building import store
from tests.processes import cli
from tests.web.reports import written
from tests.web.site import site

# A model for each shape of window: 24 hours from 00:00, 12:30 and 17:00, and 12 hours.
MODELS = ("AMOS_v1", "SIDC_Operator", "SPS", "ASSA_1")
MOMENTS = [datetime(2016, *day, 14) for day in ((1, 20), (3, 20), (6, 20), (8, 20), (10, 20))]
SILENT = [MOMENTS[-1] + timedelta(days) for days in (20, 120)]  # nothing more arrives


@pytest.fixture(scope="module")
def batches(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rehearsal") / "files"
    tool = [sys.executable, shared / "tools/rehearsal.py", folder]
    subprocess.run([*tool, "--at", MOMENTS[-1].isoformat()], check=True)
    files = [f for f in folder.iterdir() if f.suffix == ".txt" or f.name.startswith(MODELS)]
    return read_paths(files).batches


def arrivals(batches, after, until):
    """The forecasts issued, and the days of flares ended, in that time."""
    for batch in batches:
        # Of an hourly model's forecasts, only these are scored.
        scored = (pl.col("model") != "ASSA_1") | (pl.col("valid_from").dt.hour() % 12 == 0)
        if listings := [each for each in batch.listings if after < each.coverage.end <= until]:
            yield Batch(batch.source, listings=tuple(listings))
        if len(batch.forecasts):
            issued = pl.col("issued_at").is_between(after, until, closed="right")
            yield replace(batch, forecasts=batch.forecasts.filter(issued, scored))


def name(row):
    return str(SeriesKey(row["model"], row["event"], int(row["lead"]), row["scope"]))


def by_series(rows):
    return {name(row): Standing(row["standing"]) for row in rows}


def in_terminal(text):
    """The answer that heads each series in the detail."""
    found = {}
    for heading, body in re.findall(r"(?m)^(\S.*)\n((?:  .*\n|\n)+)", text):
        for series in re.findall(r"(?m)^  (\S.*? \(day \d\))", body):
            found[series] = Answer(heading.lower().partition(" (")[0])
    return found


def in_glance(text):
    """Each model's answers, by the columns in which its line has something."""
    heading, _, *lines = text.split("\n\n")[1].splitlines()
    starts = {a: heading.find(a.short.capitalize()) for a in Answer}
    return {
        (line.split()[0], answer)
        for line in lines
        for answer, at in starts.items()
        if at > 0 and line[at] != " " and line[0] != " "
    }


def in_html(page):
    marked = re.findall(r'data-series="([^"]*)" data-standing="([^"]*)"', page)
    found = {html.unescape(series): Standing(word) for series, word in marked}
    assert len(set(marked)) == len(found)
    return found


def in_metrics(text):
    words = {code: standing for standing, code in STANDING_CODES.items()}
    lines = "".join(re.findall(r"(?m)^flare_standing\{.*\n", text))
    samples = (s for family in text_string_to_metric_families(lines) for s in family.samples)
    return {name(sample.labels): words[sample.value] for sample in samples}


def in_messages(service, now):
    """The answer of each series that has an alert, when it is sent alone."""
    fleet = fleet_at(service.state.snapshot, service.settings, now)
    for alert in alerts_now(fleet, (), service.state.today(fleet.entries, now)):
        if alert.status:
            news = News([alert], [], frozenset([alert.key]))
            (message,) = messages_of(news, {}, "https://flares.test", now)
            yield alert.subject, [answer for answer in Answer if f": {answer}" in message.body]


class Outputs(NamedTuple):
    """What each output said at one moment."""

    rows: list  # of the JSON
    standings: dict
    detail: dict
    glance: set
    messages: list


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('rehearsed')}/monitor.db"


@pytest.fixture(scope="module")
def said(batches, url):
    """By moment. The records arrive in turn, so that no output can know of later ones."""
    found, after = {}, datetime.min
    notified = {model: {"notify": True} for model in (*MODELS, "swpc")}
    with Database(url) as database, pytest.MonkeyPatch.context() as patch:
        prepare(database, None)
        for now in MOMENTS + SILENT:
            store(database, *arrivals(batches, after, now), now=(after := now))
            patch.setattr("monitor.cli.status.utc_now", lambda now=now: now)
            client = site(database, now=now, models=notified)
            rows = json.loads(status(url, "--format", "json"))
            standings = {
                "page": in_html(client.get("/").text),
                "api": by_series(client.get("/api/series").json()),
                "metrics": in_metrics(client.get("/metrics").text),
            }
            found[now] = Outputs(
                rows,
                standings,
                in_terminal(status(url, "--window", "all")),
                in_glance(status(url)),
                list(in_messages(client.service, now)),
            )
            client.service.stop()
    return found


def status(url, *options):
    return cli("status", "--db", url, *options).stdout


@pytest.mark.parametrize("now", MOMENTS + SILENT, ids=lambda now: f"{now:%Y-%m-%d}")
def test_the_terminal_page_metrics_and_messages_agree_with_the_json(said, now):
    outputs, expected = said[now], by_series(said[now].rows)
    assert outputs.standings == dict.fromkeys(("page", "api", "metrics"), expected)
    answers = {series: standing.answer for series, standing in expected.items()}
    assert outputs.detail == answers
    assert outputs.glance == {(row["model"], Answer(row["answer"])) for row in outputs.rows}
    assert outputs.messages == [(series, [answers[series]]) for series, _ in outputs.messages]


def test_the_moments_hold_every_answer_and_send_messages_of_both_faults(said):
    assert {row["answer"] for each in said.values() for row in each.rows} == set(Answer)
    sent = {answer for each in said.values() for _, (answer,) in each.messages}
    assert sent >= {Answer.DO_NOT_USE, Answer.CHECK}


def test_a_past_moment_is_recalled_as_it_stood(said, url):
    with Database(url) as database, database.read() as connection:
        for now in MOMENTS[1::2]:
            fleet = fleet_at(snapshot_at(connection, 0.99, now), Settings(), now)
            recalled = {str(each.key): each.standing for each in fleet.entries}
            assert recalled == by_series(said[now].rows)


def test_the_timeline_has_each_moments_standing_on_its_last_scored_day(said, url):
    timeline = csv.DictReader(io.StringIO(cli("export", "timeline", "--db", url).stdout))
    days = {(name(row), row["date"]): row["standing"] for row in timeline}
    rows = [row for now in MOMENTS for row in said[now].rows if row["as_of"]]
    assert {(name(r), r["as_of"]): r["standing"] for r in rows}.items() <= days.items()


def test_the_report_has_the_standing_of_its_last_day(said, url, tmp_path):
    for now in (MOMENTS[2], MOMENTS[-1]):
        last = ("--to", now.date() - timedelta(1))
        report = in_html(written(tmp_path, "--db", url, "--summary", *last))
        rows = json.loads(status(url, "--format", "json", *last))
        # The summary leaves out the later days of the monitor's own forecasts.
        assert report == by_series(r for r in rows if not r["derived"] or name(r) in report)


def test_python_gives_the_same_from_the_exported_pairs(said, url):
    pairs = pl.read_csv(cli("export", "pairs", "--db", url).stdout.encode())
    for now in MOMENTS[2::2]:
        rows = [row for row in said[now].rows if row["window"] == "all" and not row["derived"]]
        ends = pl.DataFrame(rows)["model", "event", "lead", "as_of"]
        known = pairs.join(ends, on=["model", "event", "lead"])
        known = known.filter(pl.col("date").str.head(10) <= pl.col("as_of")).drop("as_of")
        assert by_series(monitor.verify(known).to_dicts()) == by_series(rows)
