"""Who is told what, and when."""

import re
import shlex
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

from monitor.notifications import alerts
from monitor.notifications.alerts import Alert, Kind, News
from monitor.records.series import Selection
from monitor.service.handling import acknowledge, record_mending
from monitor.store.feeds import Answer, FeedStatus, write_answers
from monitor.web.app import create_app
from tests.building import (
    at,
    configure,
    flare,
    forecast,
    forecasts,
    listing,
    pairs_frame,
    simulated_pairs,
    store,
)
from tests.notifications.monitoring import (
    CLEARED,
    DRIFTING,
    TODAY,
    faulty,
    from_a_public_feed,
    sound,
)
from tests.notifications.receiving import FAULT_ENDS, record, webhook
from tests.operations.servers import AWKWARD_NAME


def test_a_model_has_one_message_with_its_worst_alert_in_full(monitor):
    monitor.load(faulty(model=AWKWARD_NAME), faulty(model=AWKWARD_NAME, event="C1+"))
    assert monitor.start() == [f"{AWKWARD_NAME} C1+ (day 1) is drifting (and 1 more)"]
    view = monitor.service.state.snapshot.series[0]
    opening, also, link, command, _ = monitor.last.splitlines()
    assert re.findall(r"\d{4}-\d\d-\d\d", opening) == [str(view.since)]
    assert "Standing: do not use as issued." in opening
    assert f"saw {view.verdict.observed}." in opening
    assert also == "Also: M1+ (day 1) is drifting."
    assert shlex.split(command)[-3] == AWKWARD_NAME
    client = TestClient(create_app(monitor.service))
    assert client.get(link.removeprefix("Details: https://flares.test/wx")).is_success


@pytest.mark.parametrize("name", ["m", "\N{BLACK SUN WITH RAYS}" * 200])
def test_a_message_fits_a_phone_however_many_series_it_tells_of(monitor, name):
    monitor.load(*(faulty(model=name, event=f"M{n}+/{h}h") for n in range(1, 9) for h in (6, 48)))
    (title,) = monitor.start()
    assert title.endswith("(and 15 more)")
    assert "12 more, each of which is drifting" in monitor.last
    assert len(title + monitor.last) < 1000


def test_a_message_gives_todays_corrected_figure(monitor):
    monitor.load(simulated_pairs(1, 400, slice(400), first=TODAY - timedelta(400)))
    store(monitor.database, forecasts(forecast(0, 0.7)))
    monitor.start()
    (line,) = monitor.service.state.corrections.values()
    corrected = line.correction.apply(np.array(0.7)).item()
    assert 0.15 < corrected < 0.35
    assert f"For today, use {corrected:.0%} in place of its 70%." in monitor.last


def test_an_acknowledgement_is_told_once_to_those_who_had_the_alert(monitor):
    monitor.load(faulty(), faulty(event="C1+"))
    with webhook() as other:
        theirs = {"url": other.url, "owners": ["others"]}
        monitor.start(notifications=[monitor.hook.url, theirs])
        with monitor.database.write() as connection:
            settings, words = monitor.service.settings, {"text": "On it", "author": "Day shift"}
            acknowledge(connection, settings, Selection(["m"]), None, **words, now=monitor.now)
        assert monitor.after() == ["Acknowledged: 2 series of m"]
    assert "by Day shift on 2024-03-01: On it" in monitor.last
    assert (monitor.after(minutes=1), other.received) == ([], [])


def test_mending_a_model_does_not_clear_a_series_that_has_stopped(monitor):
    monitor.load(sound(20), sound(event="C1+"))
    monitor.start(stale_after_days=5)
    assert monitor.after(hours=1) == ["m M1+ (day 1) has stopped forecasting"]
    with monitor.database.write() as connection:
        record_mending(connection, "m", TODAY, text="", author="", now=monitor.now)
    assert monitor.after(minutes=1) == []


def test_forecasts_that_no_list_of_flares_covers_raise_an_alert_with_no_feed(monitor):
    store(monitor.database, forecasts(*map(forecast, range(-60, 1))), listing(at(-60), at(-21)))
    monitor.start(stale_after_days=5)
    assert monitor.after(minutes=30) == ["the feeds of flares have all stopped"]
    assert "no list of flares has covered them since 2024-02-08" in monitor.last
    store(monitor.database, listing(at(-21), at(0)))
    assert monitor.after() == ["Cleared: the feeds of flares are arriving again"]


def test_a_thousand_hidden_alerts_are_not_compared_with_each_other(monkeypatch):
    stale = [
        Alert(Kind.MODEL_STALE, f"m{model}{series}", "Why.", f"m{model}")
        for model in range(100)
        for series in ("", *(f" M1+ (day {lead})" for lead in range(10)))
    ]
    calls, hides = [], alerts.hides
    monkeypatch.setattr(alerts, "hides", lambda *given: calls.append(1) or hides(*given))
    assert len(News.of((), stale, {each.key for each in stale}).begun) == 100
    assert len(calls) < 3 * len(stale)


def test_a_new_day_a_restart_and_a_rebuild_repeat_nothing(monitor):
    monitor.load(faulty().head(-1))
    assert monitor.start() == [DRIFTING]
    monitor.load(faulty())
    assert monitor.after(days=1) == []
    configure(monitor.database, sensitivity="high")
    assert monitor.start() == []
    monitor.load(record(TODAY))
    assert monitor.after() == [CLEARED]
    assert "Standing: " in monitor.last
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


def test_a_receiver_hears_of_its_owners_and_a_new_one_of_what_is_on(monitor):
    monitor.load(faulty(), faulty(model="theirs", event="C1+"))
    models, ours = {"m": {"owner": "us"}}, {"url": monitor.hook.url, "owners": "us"}
    assert monitor.start(models=models, notifications=[ours]) == [DRIFTING]
    assert monitor.service.state.reach.sentence.startswith("Alerts on theirs reach nobody")
    with webhook() as everyone:
        assert monitor.start(models=models, notifications=[ours, everyone.url]) == []
    assert everyone.titles() == [DRIFTING, "theirs C1+ (day 1) is drifting"]


def test_old_history_a_past_episode_and_a_muted_model_page_nobody(monitor):
    monitor.load(record(TODAY - timedelta(200), model="archive", event="X1+").head(FAULT_ENDS))
    monitor.load(record(TODAY, model="recovered", event="C1+"), faulty(model="muted"))
    assert monitor.start(models={"muted": {"notify": False}}) == []
    drifting = {view.key.model for view in monitor.service.state.snapshot.series if view.drifting}
    assert {"archive", "muted"} <= drifting
    assert monitor.after(hours=2) == []


def test_the_monitors_own_forecasts_notify_only_once_they_are_named(monitor):
    """A great many flares on one day in eight, and none between, make both far too high."""
    flares = [flare(day, hour, "M9") for day in range(-200, 0, 8) for hour in range(20)]
    said = forecasts(*(forecast(day, 0.01 + day % 2 / 100) for day in range(-200, 1)))
    store(monitor.database, said, listing(at(-300), at(0), *flares))
    quiet = {"m": {"notify": False}}
    assert monitor.start(models=quiet) == []
    failing = {v.key.model for v in monitor.service.state.snapshot.series if v.unreliable}
    assert failing >= {"consensus", "flare-history"}
    assert "flare_alert{" not in TestClient(create_app(monitor.service)).get("/metrics").text
    (title,) = monitor.start(models=quiet | {"flare-history": {}})
    assert title.startswith("flare-history M1+")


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
    assert "Standing: not proven (too few days)." in monitor.last


def test_a_dead_series_is_named_and_hides_neither_a_drift_nor_the_models_own_end(monitor):
    drifting = simulated_pairs(1, 260, slice(200, 260), first=TODAY - timedelta(260))
    monitor.load(sound(20, event="X1+"), sound(event="C1+"))
    assert monitor.start(stale_after_days=5) == []
    assert monitor.after(minutes=59) == []
    assert monitor.after(minutes=1) == ["m X1+ (day 1) has stopped forecasting"]
    monitor.load(drifting)
    assert monitor.after() == [DRIFTING]
    assert "Still on: X1+ (day 1) has stopped forecasting." in monitor.last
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
    assert monitor.start() == ["m M1+ (day 1) has shifted"]
    assert "Standing: check. Its odds" in monitor.last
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


def test_dead_feeds_hide_only_what_they_can_cause_and_only_from_those_who_are_told(monitor):
    monitor.load(sound(10))
    store(monitor.database, from_a_public_feed(range(-12, -9)))
    with webhook() as owner:
        monitor.start(
            stale_after_days=5,
            models={"theirs": {"owner": "us"}},
            notifications=[monitor.hook.url, {"url": owner.url, "owners": ["us"]}],
        )
        now, service, old = monitor.now, monitor.service, monitor.now - timedelta(9)
        feed = FeedStatus("events", "flares", timedelta(1), now, now, now, old, 0, "", 1)
        for minutes in (0, 30, 60):
            monitor.now = now + timedelta(minutes=minutes)
            service.notifier.run(replace(service.state, feeds=(feed,)), lambda: True)
            service.notifier.delivery.wait()
    assert monitor.hook.titles() == [
        "the feeds of flares have all stopped (and 1 more)",
        "m has stopped forecasting",
    ]
    assert owner.titles() == ["theirs has stopped forecasting"]


def test_a_backfill_by_the_service_or_by_a_command_holds_the_alerts_of_public_models(monitor):
    monitor.start(models={"theirs": {}})
    monitor.service.state = replace(monitor.service.state, backfill=(1, 24))
    store(monitor.database, from_a_public_feed([0]))
    monitor.load(faulty(), faulty(model="theirs"))
    assert monitor.after() == [DRIFTING]
    monitor.service.state = replace(monitor.service.state, backfill=None)
    with monitor.database.write() as connection:
        write_answers(connection, "swpc", {"2024-01": Answer(monitor.now, True)})
    assert monitor.after(minutes=4) == []
    assert monitor.after(minutes=1) == ["theirs M1+ (day 1) is drifting"]


def test_an_own_model_is_held_only_while_arriving_flares_change_its_record(monitor):
    monitor.start()
    monitor.service.state = replace(monitor.service.state, backfill=(1, 24))
    said = forecasts(*(forecast(day, 0.9 + day % 2 / 20) for day in range(-200, 1)))
    store(monitor.database, said, listing(at(-60), at(0)))
    assert monitor.after() == monitor.after(minutes=4) == []
    assert monitor.after(minutes=1) == ["m M1+ (day 1) is unreliable"]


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
    assert monitor.awake_for(10, cycle=False) == ["flare-monitor is not completing its cycles"]
    assert monitor.hook.beats == 1


def test_the_state_says_when_alerts_reach_nobody(monitor):
    monitor.load(sound())
    monitor.start(models={"m": {"notify": False}})
    assert monitor.service.state.reach.sentence.startswith("Alerts on models reach nobody")
    monitor.start()
    assert monitor.service.state.reach == (False, "Alerts are sent for 1 of 1 models.")
    monitor.start(
        models={"m": {"owner": "us"}}, notifications=[{"url": monitor.hook.url, "owners": "us"}]
    )
    assert "the feeds and the monitor reach nobody" in monitor.service.state.reach.sentence
    monitor.start(notifications=[])
    client, seen = TestClient(create_app(monitor.service)), []
    for agent, minutes in (("curl/8", 1), ("Prometheus/2.42.0", 1), ("curl/8", 10)):
        client.get("/metrics", headers={"User-Agent": agent})
        monitor.after(minutes=minutes)
        seen.append(monitor.service.state.reach.nobody)
    assert seen == [True, False, True]
