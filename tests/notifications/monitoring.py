"""A service in this process, on a clock that the test moves."""

from datetime import date, datetime, timedelta

import polars as pl

from monitor.service.runtime import Service
from monitor.settings import Settings
from tests.building import forecast, forecasts, given, simulated_pairs, store
from tests.notifications.receiving import FAULT_ENDS, record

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

    def pass_time(self, **time):
        self.now += timedelta(**time)

    def after(self, cycle=True, **time):
        """The titles that arrive when so much time has passed."""
        before = len(self.hook.received)
        self.pass_time(**time)
        if cycle:
            self.service.cycle()
        for _ in range(3):
            self.service.notify()
            self.service.watch_itself()
            self.service.notifier.delivery.wait()
        return self.hook.titles()[before:]

    def awake_for(self, minutes, cycle=True):
        return [title for _ in range(minutes // 5) for title in self.after(cycle, minutes=5)]

    @property
    def last(self):
        return self.hook.received[-1]["message"]


def faulty(**labels):
    return record(TODAY, **labels).head(FAULT_ENDS)


def sound(days_ago=0, **labels):
    return simulated_pairs(0, 200, first=TODAY - timedelta(200 + days_ago), **labels)


def from_a_public_feed(days):
    return forecasts(*(forecast(d, model="theirs") for d in days), source="ccmc_scoreboard")
