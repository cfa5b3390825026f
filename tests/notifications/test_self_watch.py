"""The monitor's own troubles silence nothing."""

from dataclasses import replace

import pytest

from monitor.service import notifying
from tests.building import store
from tests.notifications.monitoring import DRIFTING, faulty, from_a_public_feed

AWAY = "flare-monitor cannot read its database"


def watch(monitor, minutes=5, **changes):
    """The titles that arrive while the state stands so, and no other task runs."""
    service, before = monitor.service, len(monitor.hook.received)
    service.state = replace(service.state, **changes)
    for _ in range(minutes // 5):
        monitor.pass_time(minutes=5)
        service.watch_itself()
        service.notifier.delivery.wait()
    return monitor.hook.titles()[before:]


def test_a_leader_that_loses_its_lock_with_its_database_tells_of_the_start_and_the_end(monitor):
    monitor.start()
    assert watch(monitor, leader=False) == []  # the error comes only when a connection times out
    assert watch(monitor, 20, database_error="timed out") == [AWAY]
    watch(monitor, 5, database_error=None, refreshed_at=monitor.now)  # another has taken the lead
    assert monitor.hook.titles()[1:] == ["Cleared: flare-monitor can read its database again"]
    assert watch(monitor, 20, database_error="timed out") == []


def test_an_error_in_working_out_the_alerts_stops_the_heartbeat_and_is_sent(monitor, monkeypatch):
    monitor.start(heartbeat_url=f"http://{monitor.hook.address}/beat")
    monkeypatch.setattr(notifying, "alerts_now", None)
    monitor.pass_time(minutes=1)
    with pytest.raises(TypeError):
        monitor.service.notify()
    assert watch(monitor, 35) == ["flare-monitor is not completing its cycles"]
    assert monitor.hook.beats == 1


def test_a_backfill_that_hangs_after_every_poll_does_not_keep_a_stale_model_unheard(monitor):
    store(monitor.database, from_a_public_feed(range(-12, -9)))
    monitor.start(stale_after_days=5, models={"theirs": {}})
    for _ in range(4):
        for minutes, backfill in ((14, (1, 24)), (1, None)):
            monitor.service.state = replace(monitor.service.state, backfill=backfill)
            monitor.after(minutes=minutes)
    assert monitor.hook.titles() == ["theirs has stopped forecasting"]


def test_the_heartbeat_stops_while_no_receiver_takes_its_messages(monitor):
    monitor.load(faulty())
    monitor.hook.down = True
    monitor.start(heartbeat_url=f"http://{monitor.hook.address}/beat")
    monitor.awake_for(30)
    assert monitor.hook.beats == 3  # at the start, and after 5 and 10 minutes
    monitor.hook.down = False
    assert monitor.awake_for(10) == [DRIFTING]
    assert monitor.hook.beats > 3
