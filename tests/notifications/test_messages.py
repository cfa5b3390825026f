"""Who is told what, and when. The service runs in this process, on a clock that the test moves."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fastapi.testclient import TestClient

from monitor.notifications.alerts import Alert, Kind, News
from monitor.service import notifying
from monitor.service.handling import record_mending
from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.status.advice import remedy_for
from monitor.store.feeds import Answer, FeedStatus, write_answers
from monitor.web.app import create_app
from tests.building import configure, given, pairs_frame, simulated_pairs, store
from tests.notifications.receiving import FAULT_ENDS, record, webhook
from tests.operations.servers import AWKWARD_NAME

TODAY = date(2024, 3, 1)
PATIENT = {"stale_after_days": 100}  # the fault in `record` ends 85 days ago
DRIFTING = "m M1+ (day 1) is drifting"
CLEARED = "Cleared: m M1+ (day 1) is no longer drifting"


class Monitor:
    def __init__(self, database, hook):
        self.database, self.hook, self.service = database, hook, None
        self.now = datetime(2024, 3, 1, 9)

    def start(self, **settings):
        self.stop()
        defaults = {"notifications": [self.hook.url], "public_url": "https://flares.test/wx"}
        settings = Settings(**defaults | PATIENT | settings)
        self.service = Service(self.database, settings, offline=True, clock=lambda: self.now)
        return self.after()

    def stop(self):
        if self.service:
            self.service.stop()

    def load(self, *frames):
        store(self.database, given(pl.concat(frames)))

    def after(self, cycle=True, **time):
        """The titles that arrive when so much time has passed."""
        before = len(self.hook.received)
        self.now += timedelta(**time)
        if cycle:
            self.service.cycle()
        for _ in range(2):
            self.service.notify()
        return self.hook.titles()[before:]

    def awake_for(self, minutes, cycle=True):
        return [title for _ in range(minutes // 5) for title in self.after(cycle, minutes=5)]

    @property
    def last(self):
        return self.hook.received[-1]["message"]


@pytest.fixture
def monitor(sqlite_database):
    with webhook() as hook:
        monitor = Monitor(sqlite_database, hook)
        yield monitor
        monitor.stop()


def faulty(**labels):
    return record(TODAY, **labels).head(FAULT_ENDS)


def sound(days_ago=0, **labels):
    return simulated_pairs(0, 200, first=TODAY - timedelta(200 + days_ago), **labels)


def test_a_model_has_one_message_with_each_sentence_remedy_and_link(monitor):
    monitor.load(faulty(model=AWKWARD_NAME), faulty(model=AWKWARD_NAME, event="C1+"))
    assert monitor.start() == [f"{AWKWARD_NAME} C1+ (day 1) is drifting (and 1 more)"]
    client = TestClient(create_app(monitor.service))
    links = [line for line in monitor.last.splitlines() if line.startswith("Details: ")]
    for view, link in zip(monitor.service.state.snapshot.series, links, strict=True):
        advice = remedy_for(view).diagnosis.advice
        assert f"{view.explanation}\nWhat to do: {advice}\n{link}" in monitor.last
        assert client.get(link.removeprefix("Details: https://flares.test/wx")).is_success


def test_a_new_day_a_restart_and_a_rebuild_repeat_nothing(monitor):
    monitor.load(faulty().head(-1))
    assert monitor.start() == [DRIFTING]
    monitor.load(faulty())
    assert monitor.after(days=1) == []
    configure(monitor.database, sensitivity="high")
    assert monitor.start() == []
    monitor.load(record(TODAY))
    assert monitor.after() == [CLEARED]
    assert monitor.service.state.snapshot.series[0].explanation in monitor.last
    assert monitor.start() == []


def test_an_outage_loses_nothing_and_holds_up_no_other_receiver(monitor):
    with webhook() as other:
        monitor.hook.down = True
        monitor.load(faulty())
        monitor.start(notifications=[monitor.hook.url, other.url])
        monitor.load(record(TODAY))
        assert monitor.after(seconds=1) == []
        assert (other.titles(), monitor.hook.refused) == ([DRIFTING, CLEARED], 1)
        reach = monitor.service.state.reach
        assert reach.nobody
        assert "1 of 2 receivers cannot be reached, since 2024-03-01 09:00" in reach.sentence
        monitor.hook.down = False
        assert monitor.after(hours=1) == [DRIFTING, CLEARED]
        assert "at 2024-03-01 09:00 UTC" in monitor.last
        assert (len(other.received), monitor.service.state.reach.nobody) == (2, False)


def test_a_database_that_is_busy_just_after_a_delivery_repeats_nothing(monitor, monkeypatch):
    monkeypatch.setattr(notifying, "_WRITE_WAIT_SECONDS", 0.01)
    monitor.hook.down = True
    monitor.load(faulty())
    monitor.start()
    monitor.hook.down = False
    with monitor.database.write():
        assert monitor.after(cycle=False, minutes=2) == [DRIFTING]
    assert (monitor.after(), monitor.service.state.outbox) == ([], ())


def test_a_receiver_hears_of_its_owners_and_a_new_one_of_what_is_on(monitor):
    monitor.load(faulty(), faulty(model="theirs", event="C1+"))
    models, ours = {"m": {"owner": "us"}}, {"url": monitor.hook.url, "owners": "us"}
    assert monitor.start(models=models, notifications=[ours]) == [DRIFTING]
    assert monitor.service.state.reach.sentence.startswith("Alerts on theirs reach nobody")
    with webhook() as everyone:
        assert monitor.start(models=models, notifications=[ours, everyone.url]) == []
    assert everyone.titles() == [DRIFTING, "theirs C1+ (day 1) is drifting"]


def test_old_history_a_past_episode_and_the_consensus_page_nobody(monitor):
    monitor.load(record(TODAY - timedelta(200), model="archive", event="X1+").head(FAULT_ENDS))
    monitor.load(record(TODAY, model="recovered", event="C1+"), *(faulty(model=m) for m in "abc"))
    assert monitor.start(models={name: {"notify": False} for name in "abc"}) == []
    drifting = {view.key.model for view in monitor.service.state.snapshot.series if view.drifting}
    assert {"archive", "consensus"} <= drifting
    assert monitor.after(hours=2) == []


def test_an_alert_that_is_merely_no_longer_sent_is_not_called_cleared(monitor):
    monitor.load(faulty())
    monitor.start()
    assert monitor.after(days=6) == ["Alerts on m M1+ (day 1) are no longer sent"]
    assert "does not mean that it is mended" in monitor.last


def test_a_mended_model_is_not_called_trusted(monitor):
    monitor.load(faulty())
    monitor.start()
    with monitor.database.write() as connection:
        record_mending(connection, "m", TODAY, text="", author="", now=monitor.now)
    assert monitor.after() == [CLEARED]
    assert "not trusted (too little data). m M1+ (day 1) was mended on 2024-03-01" in monitor.last


def test_a_dead_series_is_named_and_hides_neither_a_drift_nor_the_models_own_end(monitor):
    drifting = simulated_pairs(1, 260, slice(200, 260), first=TODAY - timedelta(260))
    monitor.load(sound(20, event="X1+"), sound(event="C1+"))
    assert monitor.start(stale_after_days=5) == []
    assert monitor.after(minutes=59) == []
    assert monitor.after(minutes=1) == ["m X1+ (day 1) has stopped forecasting"]
    monitor.load(drifting)
    assert monitor.after() == [DRIFTING]
    assert "Still on: m X1+ (day 1) has stopped forecasting." in monitor.last
    monitor.after(days=6)
    assert monitor.after(hours=1) == ["m has stopped forecasting"]


def test_a_series_is_stuck_on_its_21st_day_on_one_value(monitor):
    frozen = pairs_frame([0.2] * 21, np.arange(21) % 5 == 0, TODAY - timedelta(21))
    monitor.load(frozen.head(20))
    assert monitor.start() == []
    monitor.load(frozen)
    assert monitor.after() == ["m M1+ (day 1) is stuck on one value"]
    assert "on 21 scored days in a row, up to 2024-02-29" in monitor.last


def test_a_shift_is_sent_with_its_size(monitor):
    rng, first = np.random.default_rng(0), TODAY - timedelta(400)
    truth = rng.beta(2, 20, 400) + 0.01
    outcomes = (rng.random(400) < truth) & (np.arange(400) < 385)
    for model in "abcm":
        issued = truth * rng.lognormal(0, 0.1, 400)
        issued[385:] /= 20 if model == "m" else 1
        monitor.load(pairs_frame(issued.round(4), outcomes, first, model))
    assert monitor.start() == ["m M1+ (day 1) has shifted from its peers"]
    assert "times lower than is usual" in monitor.last


def test_drifting_and_unreliable_in_turn_are_one_episode():
    unreliable, drifting, shifted = (
        Alert(kind, "m M1+", "Why.", "m") for kind in (Kind.UNRELIABLE, Kind.DRIFTING, Kind.SHIFTED)
    )
    both, told, heard = [unreliable, drifting], (), []
    for on in ([unreliable], both, [unreliable, shifted], both, [unreliable], []):
        news = News.of(told, on, {alert.key for alert in on})
        heard.append((news.begun, news.ended))
        told = news.known
    assert heard == [([unreliable], []), ([drifting], []), *[([], [])] * 3, ([], [drifting.key])]


def test_dead_feeds_are_sent_in_place_of_every_models_staleness(monitor):
    monitor.load(sound(10))
    monitor.start(stale_after_days=5)
    now, service = monitor.now, monitor.service
    feed = FeedStatus("events", "flares", timedelta(1), now, now, now, now - timedelta(9), 0, "", 1)
    for minutes in (0, 30, 60):
        monitor.now = now + timedelta(minutes=minutes)
        state = replace(service.state, feeds=(feed,), cycle_ended_at=monitor.now)
        service.notifier.run(state, lambda: True)
    assert monitor.hook.titles() == ["the feeds of flares have all stopped (and 1 more)"]
    assert "nothing newer than 2024-02-21 09:00 UTC" in monitor.last


def test_a_backfill_by_the_service_or_by_a_command_starts_no_alert(monitor):
    monitor.start()
    monitor.service.state = replace(monitor.service.state, backfill=(1, 24))
    monitor.load(faulty())
    assert monitor.after() == []
    monitor.service.state = replace(monitor.service.state, backfill=None)
    with monitor.database.write() as connection:
        write_answers(connection, "swpc", {"2024-01": Answer(monitor.now, True)})
    assert monitor.after(minutes=4) == []
    assert monitor.after(minutes=1) == [DRIFTING]


def test_the_heartbeat_stops_and_a_message_goes_out_while_the_database_is_away(monitor):
    monitor.start(heartbeat_url=f"http://{monitor.hook.address}/beat")
    monitor.after(minutes=1)
    assert monitor.hook.beats == 2
    file = Path(monitor.database.file)
    monitor.database.engine.dispose()
    whole = file.read_bytes()
    file.write_bytes(b"no longer a database" * 100)
    assert monitor.after(minutes=1) == []
    assert monitor.awake_for(15) == ["flare-monitor cannot read its database"]
    assert (monitor.awake_for(90), monitor.hook.beats) == ([], 2)
    file.write_bytes(whole)
    assert monitor.after() == ["Cleared: flare-monitor can read its database again"]
    assert monitor.hook.beats == 3


def test_cycles_that_do_not_complete_are_sent_and_stop_the_heartbeat(monitor):
    monitor.start(heartbeat_url=f"http://{monitor.hook.address}/beat")
    for _ in range(2):  # a machine that sleeps has had no chance to complete one
        assert monitor.after(cycle=False, hours=2) == []
    assert monitor.awake_for(25, cycle=False) == []
    beats = monitor.hook.beats
    assert monitor.awake_for(10, cycle=False) == ["flare-monitor is not completing its cycles"]
    assert monitor.hook.beats == beats > 0


def test_the_state_says_when_alerts_reach_nobody(monitor):
    monitor.load(sound())
    monitor.start(models={"m": {"notify": False}})
    assert monitor.service.state.reach.sentence.startswith("Alerts on models reach nobody")
    monitor.start()
    assert monitor.service.state.reach == (False, "Alerts are sent for 1 of 1 models.")
    monitor.start(notifications=[])
    client, seen = TestClient(create_app(monitor.service)), []
    for agent, minutes in (("curl/8", 1), ("Prometheus/2.42.0", 1), ("curl/8", 10)):
        client.get("/metrics", headers={"User-Agent": agent})
        monitor.after(minutes=minutes)
        seen.append(monitor.service.state.reach.nobody)
    assert seen == [True, False, True]
