import pytest

from tests.notifications.monitoring import Monitor
from tests.notifications.receiving import webhook


@pytest.fixture
def monitor(sqlite_database):
    with webhook() as hook:
        monitor = Monitor(sqlite_database, hook)
        yield monitor
        monitor.stop()
