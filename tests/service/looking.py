"""Short ways to pull from the stand-ins, and to see what was stored."""

import threading
from contextlib import contextmanager

import polars as pl

from monitor.records.batches import PAIRS
from monitor.records.days import ALL_TIME
from monitor.records.series import DERIVED_NAMES
from monitor.service.polling import Poll, Poller
from monitor.service.runtime import Service
from monitor.sources.feeds import remote_feeds
from monitor.status.reading import read_histories
from monitor.store.observations import read_observations
from tests import building
from tests.service.stand_ins import DAY, HOUR, NOON, flared, midnight

HEADER = "model,event,issued_at,valid_from,probability\n"


def row(day, probability, model="ours"):
    return f"{model},M1+,2025-03-{min(day - 1, 12):02}T10:00,2025-03-{day:02}T00:00,{probability}\n"


def scores(database):
    """The probability scored on each day of March, once that month's flares are known."""
    building.store(database, building.listing(NOON - 20 * DAY, NOON + 20 * DAY))
    return {day.day: value for day, value in pairs(database)["date", "probability"].rows()}


class Watched:
    """A service that watches a folder."""

    def __init__(self, database, providers, path, **feeds):
        self.path, self.database, self._providers = path, database, providers
        path.mkdir(exist_ok=True)
        self._start(feeds)

    def _start(self, feeds):
        self.service = service_for(
            self.database, self._providers, "none", folder=str(self.path), **feeds
        )
        self.service.refresh()

    def drop(self, name, text):
        """Returns the folder's error, once the file has been looked at."""
        (self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.look()

    def look(self):
        self.service.watch_folder()
        return feed_status(self.service, "folder").error

    def restart(self, **feeds):
        self.service.stop()
        self._start(feeds)
        return self.look()


def poll(database, providers, *only, **feeds):
    """Each feed's status, by name."""
    settings = providers.settings(only or None, **feeds).feeds
    poller = Poller(remote_feeds(settings), settings, providers.clock, {})
    polled = Poll()
    poller.poll(database, threading.Event(), polled)
    return polled.statuses


def service_for(database, providers, *only, **feeds):
    settings = providers.settings(only or None, **feeds)
    return Service(database, settings, offline=False, clock=providers.clock)


@contextmanager
def started(service):
    service.start()
    try:
        yield service
    finally:
        service.stop()


def pairs(database, **labels):
    with database.read() as connection:
        frames = [
            history.plain_pairs()
            for history in read_histories(connection, lambda key: key.model not in DERIVED_NAMES)
        ]
    found = pl.concat([PAIRS.to_frame(), *frames], how="diagonal_relaxed")
    return (found.filter(**labels) if labels else found).sort(
        "model", "event", "lead", "date", "region"
    )


def observed(database):
    with database.read() as connection:
        return read_observations(connection, ALL_TIME)


def feed_status(service, name):
    return next((feed for feed in service.state.feeds if feed.name == name), None)


def assert_true_to_the_sun(scored):
    assert len(scored)
    for model, event, day, outcome in scored.select("model", "event", "date", "outcome").rows():
        opens = midnight(day) + (12.5 * HOUR if model == "SIDC_Operator" else 0 * HOUR)
        assert outcome == flared(event[0], opens), (model, event, day)
