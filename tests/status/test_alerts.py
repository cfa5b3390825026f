from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from monitor.notifications.alerts import Kind, alerts_now
from monitor.service.state import ServiceState
from monitor.status.fleet import Fleet
from monitor.store.feeds import FeedStatus

NOW, HOUR = datetime(2024, 3, 1), timedelta(hours=1)
LIVE = FeedStatus("events", "flares", 72 * HOUR, NOW, NOW, NOW, NOW, 0, None, 1)
STALE = replace(LIVE, newest_record=NOW - 73 * HOUR)
STOPPED = Kind.OBSERVATIONS_STOPPED


@pytest.mark.parametrize(
    ("feeds", "kinds"),
    [
        pytest.param([], [], id="offline"),
        pytest.param([STALE, LIVE], [Kind.FEED_STALE], id="one of two"),
        pytest.param(
            [replace(STALE, name=name, kind="forecasts") for name in ("folder", "url:ours")],
            [],
            id="a user's own folder or URL",
        ),
        pytest.param(
            [STALE, replace(LIVE, kind="forecasts"), replace(LIVE, stale_after=None)],
            [Kind.FEED_STALE, STOPPED],
            id="the last regular one",
        ),
        pytest.param([replace(LIVE, last_success=NOW - 23 * HOUR)], [], id="failing for hours"),
        pytest.param([replace(LIVE, last_success=NOW - 25 * HOUR)], [STOPPED], id="for a day"),
        pytest.param(
            [replace(LIVE, last_success=None, newest_record=None)], [STOPPED], id="never answered"
        ),
    ],
)
def test_which_states_of_the_feeds_are_sent(feeds, kinds):
    today = ServiceState().today([], NOW)
    assert [alert.kind for alert in alerts_now(Fleet.of([]), feeds, today)] == kinds
