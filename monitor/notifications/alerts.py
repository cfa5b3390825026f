"""Which alerts are sent. The monitor's own messages and Prometheus's rules both start from here."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from monitor.sources.feeds import folder
from monitor.status.fleet import Fleet, ModelStatus
from monitor.status.series import Status
from monitor.store.feeds import FeedStatus
from monitor.store.outbox import AlertKey


class Kind(StrEnum):
    """Worst first. Each is named as its rule in Prometheus and its runbook are."""

    DATABASE_AWAY = "FlareDatabaseAway"
    CYCLE_FAILING = "FlareCycleFailing"
    OBSERVATIONS_STOPPED = "FlareObservationsStopped"
    DRIFTING = "FlareModelDrifting"
    UNRELIABLE = "FlareModelUnreliable"
    STUCK = "FlareModelStuck"
    MODEL_STALE = "FlareModelStale"
    FEED_STALE = "FlareFeedStale"
    BACKFILL_STUCK = "FlareBackfillStuck"
    SHIFTED = "FlareModelShifted"


# How long a fault must last to be sent. A verdict rests on weeks of data, so it has no wait. After
# an outage everything is stale until the first cycle ends. Models wait longer than feeds, so that
# a cause is sent before what it hides. Prometheus keeps its own time, so a test holds each rule's
# `for` to these.
WAITS = {
    Kind.DATABASE_AWAY: timedelta(minutes=15),
    Kind.CYCLE_FAILING: timedelta(minutes=30),
    Kind.OBSERVATIONS_STOPPED: timedelta(minutes=30),
    Kind.FEED_STALE: timedelta(minutes=30),
    Kind.MODEL_STALE: timedelta(hours=1),
    Kind.BACKFILL_STUCK: timedelta(hours=6),
}
MISSED_CYCLES = 3  # after this many, the cycle counts as failing
MONITOR, OBSERVATIONS = "flare-monitor", "the feeds of flares"  # subjects of which there is one

# A feed of flares that has not answered for this long is dead. That is well before any model goes
# stale.
_UNHEARD_FOR = timedelta(days=1)
_SAME_SERIES = {Kind.DRIFTING: (Kind.UNRELIABLE, Kind.SHIFTED), Kind.UNRELIABLE: (Kind.SHIFTED,)}
_STALENESS = (Kind.MODEL_STALE, Kind.FEED_STALE, Kind.OBSERVATIONS_STOPPED)
_EVERYWHERE = {
    Kind.DATABASE_AWAY: (*_STALENESS, Kind.CYCLE_FAILING),
    Kind.CYCLE_FAILING: _STALENESS,
    Kind.OBSERVATIONS_STOPPED: (Kind.MODEL_STALE,),
}


@dataclass(frozen=True)
class Alert:
    kind: Kind
    subject: str  # a series, a model, a feed, OBSERVATIONS or MONITOR
    explanation: str
    model: str = ""
    owner: str = ""
    status: Status | None = None  # where the subject is a series
    feed: FeedStatus | None = None

    @property
    def key(self) -> AlertKey:
        return AlertKey(self.kind.value, self.model, self.subject)


def hides(cause: AlertKey, other: AlertKey) -> bool:
    """Whether `other` follows from `cause`, and so is not sent. Alertmanager does the same."""
    kind = Kind(cause.alert)
    if kind == other.alert == Kind.MODEL_STALE:  # a stale model's alert covers its series
        return cause.subject == cause.model == other.model != other.subject
    same = (cause.model, cause.subject) == (other.model, other.subject)
    return other.alert in (
        *_EVERYWHERE.get(kind, ()),
        *(_SAME_SERIES.get(kind, ()) if same else ()),
    )


def worst_first(key: AlertKey) -> tuple[int, str]:
    return list(Kind).index(Kind(key.alert)), key.subject


@dataclass(frozen=True)
class News:
    begun: Sequence[Alert]
    ended: Sequence[AlertKey]
    known: frozenset[AlertKey]  # the alerts that the receiver knows to be on, once it is told

    @classmethod
    def of(
        cls,
        told: Collection[AlertKey],
        on: Sequence[Alert],
        due: Collection[AlertKey],
        causes: Collection[AlertKey] = (),
    ) -> Self:
        """`due` are the alerts that have lasted long enough, and `causes` may hide some."""
        current = {alert.key for alert in on}
        # A series that goes back and forth between drifting and unreliable is in one episode.
        lasting = {
            key
            for key in told
            if key in current
            or (key.alert == Kind.DRIFTING and key._replace(alert=Kind.UNRELIABLE) in current)
        }
        hiding = {*lasting, *due, *causes}
        new = (alert for alert in on if alert.key in due and alert.key not in lasting)
        begun = [alert for alert in new if not any(hides(each, alert.key) for each in hiding)]
        known = frozenset({*lasting, *(alert.key for alert in begun)})
        over = set(told) - lasting
        # Do not announce the end of an alert while the same model has a worse one.
        ended = [
            key
            for key in over
            if not any(each.model == key.model and hides(each, key) for each in over | known)
        ]
        return cls(
            sorted(begun, key=lambda a: worst_first(a.key)), sorted(ended, key=worst_first), known
        )


def feed_subject(feed: FeedStatus) -> str:
    return f"the feed {feed.name}"


def alerts_now(fleet: Fleet, feeds: Sequence[FeedStatus], now: datetime) -> list[Alert]:
    """Every alert on a model or a feed that someone should hear of, before any wait."""
    of_models = (alert for model in fleet.models if model.notifies for alert in _of_model(model))
    return [*of_models, *_of_feeds(feeds, now)]


def _of_model(model: ModelStatus) -> Iterator[Alert]:
    if model.silent and model.last_issued:
        explanation = (
            f"No timely forecast from {model.name} has arrived since {model.last_issued.date()}, "
            "so its verdicts are ageing."
        )
        yield Alert(Kind.MODEL_STALE, model.name, explanation, model.name, model.owner)
    for status in model.entries:
        for kind, explanation in _of_series(status):
            yield Alert(kind, str(status.view.key), explanation, model.name, model.owner, status)


def _of_series(status: Status) -> Iterator[tuple[Kind, str]]:
    view = status.view
    if status.stopped and view.last_issued:
        since = view.last_issued.date()
        yield Kind.MODEL_STALE, f"No timely forecast for {view.key} has arrived since {since}."
    if not status.notifies:
        return
    if view.drifting:
        yield Kind.DRIFTING, view.explanation
    if view.unreliable:
        yield Kind.UNRELIABLE, view.explanation
    if view.verdict and view.stuck:
        run = f"{view.verdict.stuck_days} scored days in a row, up to {view.as_of}"
        yield Kind.STUCK, f"{view.key} has given one and the same probability on {run}."
    if view.shift:
        yield Kind.SHIFTED, view.shift_explanation


def _of_feeds(feeds: Sequence[FeedStatus], now: datetime) -> Iterator[Alert]:
    for feed in feeds:
        # A user's folder or URL may hold only history, and a model that stops has its own alert.
        is_own = feed.name == folder.NAME or feed.name.startswith("url:")
        if feed.is_stale(now) and not is_own:
            explanation = f"The feed {feed.name}, a feed of {feed.kind}, has brought " + (
                f"nothing newer than {feed.newest_record:%Y-%m-%d %H:%M} UTC."
                if feed.newest_record
                else "no record at all."
            )
            yield Alert(Kind.FEED_STALE, feed_subject(feed), explanation, feed=feed)
    # The other feeds of flares cover for a dead one, so this fires only when all are dead.
    regular = [feed for feed in feeds if feed.kind == "flares" and feed.stale_after]
    if regular and all(_is_dead(feed, now) for feed in regular):
        explanation = (
            "Every regular feed of flares is stale, has failed for a day or has never answered, "
            "so new forecasts wait unscored."
        )
        yield Alert(Kind.OBSERVATIONS_STOPPED, OBSERVATIONS, explanation)


def _is_dead(feed: FeedStatus, now: datetime) -> bool:
    return feed.is_stale(now) or not feed.last_success or now - feed.last_success > _UNHEARD_FOR
