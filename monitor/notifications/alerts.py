"""Which alerts are sent. The monitor's own messages and Prometheus's rules both start from here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Self

from monitor.records.wording import plural
from monitor.sources.feeds import folder
from monitor.status.fleet import Fleet, ModelStatus
from monitor.status.sentences import evidence, shift_evidence
from monitor.status.series import Status
from monitor.store.feeds import FeedStatus
from monitor.store.outbox import AlertKey
from monitor.today.outlooks import Today
from monitor.today.words import what_to_use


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
}


@dataclass(frozen=True)
class Alert:
    kind: Kind
    subject: str  # a series, a model, a feed, OBSERVATIONS or MONITOR
    explanation: str  # since when, the standing, the evidence, and what to use today
    model: str = ""
    owner: str = ""
    status: Status | None = None  # where the subject is a series
    feed: FeedStatus | None = None
    pulled: bool = False  # its model comes by a public feed, so a blocked network would silence it

    @property
    def key(self) -> AlertKey:
        return AlertKey(self.kind.value, self.model, self.subject)


def hides(cause: AlertKey, other: AlertKey, pulled: bool = False) -> bool:
    """Whether `other` follows from `cause`, and so is not sent. Alertmanager does the same."""
    kind = Kind(cause.alert)
    if kind == other.alert == Kind.MODEL_STALE:  # a stale model's alert covers its series
        return cause.subject == cause.model == other.model != other.subject
    if kind == Kind.OBSERVATIONS_STOPPED:
        return pulled and other.alert == Kind.MODEL_STALE
    same = (cause.model, cause.subject) == (other.model, other.subject)
    return other.alert in (
        *_EVERYWHERE.get(kind, ()),
        *(_SAME_SERIES.get(kind, ()) if same else ()),
    )


class Causes:
    """Alerts that may hide others, kept by subject so that a thousand stay quick to search."""

    def __init__(self, keys: Iterable[AlertKey]) -> None:
        self._on: dict[str, list[AlertKey]] = defaultdict(list)
        for key in keys:
            self._on[key.subject].append(key)

    def hide(self, key: AlertKey, pulled: bool = False) -> bool:
        subjects = {key.subject, key.model, MONITOR, OBSERVATIONS}
        return any(hides(cause, key, pulled) for s in subjects for cause in self._on.get(s, ()))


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
        """For one receiver, whose alerts are `on`. `due` are those that have lasted long enough.

        `causes` are the monitor's own faults, if the receiver is told of them.
        """
        current = {alert.key for alert in on}
        # A series that goes back and forth between drifting and unreliable is in one episode.
        lasting = {
            key
            for key in told
            if key in current
            or (key.alert == Kind.DRIFTING and key._replace(alert=Kind.UNRELIABLE) in current)
        }
        hiding = Causes({*lasting, *current.intersection(due), *causes})
        new = (alert for alert in on if alert.key in due and alert.key not in lasting)
        begun = [alert for alert in new if not hiding.hide(alert.key, alert.pulled)]
        known = frozenset({*lasting, *(alert.key for alert in begun)})
        over = set(told) - lasting
        # Do not announce the end of an alert while the same model has a worse one.
        of_models = Causes(key for key in over | known if key.model)
        of_monitor = Causes(key for key in over | known if not key.model)
        ended = [key for key in over if not (of_models if key.model else of_monitor).hide(key)]
        return cls(
            sorted(begun, key=lambda a: worst_first(a.key)), sorted(ended, key=worst_first), known
        )


def feed_subject(feed: FeedStatus) -> str:
    return f"the feed {feed.name}"


def alerts_now(fleet: Fleet, feeds: Sequence[FeedStatus], today: Today) -> list[Alert]:
    """Every alert on a model or a feed that someone should hear of, before any wait."""
    online = any(not _is_own(feed) for feed in feeds)
    of_models = (
        replace(alert, owner=model.owner, pulled=model.public and online)
        for model in fleet.models
        if model.notifies
        for alert in _of_model(model, today)
    )
    stopped = _dead_feeds(feeds, today.now) or _starved_models(fleet)
    observations = [Alert(Kind.OBSERVATIONS_STOPPED, OBSERVATIONS, stopped)] if stopped else []
    return [*of_models, *_of_feeds(feeds, today.now), *observations]


def _of_model(model: ModelStatus, today: Today) -> Iterator[Alert]:
    if model.silent and model.last_issued:
        yield Alert(Kind.MODEL_STALE, model.name, _silence(model.last_issued), model.name)
    for status in model.entries:
        for kind, explanation in _of_series(status, today):
            yield Alert(kind, str(status.key), explanation, model.name, status=status)


def _silence(last_issued: datetime) -> str:
    return f"No timely forecast has arrived since {last_issued.date()}."


def _of_series(status: Status, today: Today) -> Iterator[tuple[Kind, str]]:
    view, verdict = status.view, status.view.verdict
    if status.stopped and view.last_issued:
        yield Kind.MODEL_STALE, f"{_standing(status)} {_silence(view.last_issued)}"
    if not status.notifies:
        return

    def told(finding: str, since: date | None = None) -> str:
        return f"{_standing(status, since)} {finding} {what_to_use(status, today)}"

    if verdict and view.unreliable:
        text = told(evidence(verdict), view.since)
        kinds = (Kind.DRIFTING, Kind.UNRELIABLE) if view.drifting else (Kind.UNRELIABLE,)
        yield from ((kind, text) for kind in kinds)
    if verdict and view.stuck:
        run = f"{verdict.stuck_days} scored days in a row, up to {view.as_of}"
        yield Kind.STUCK, told(f"It has given one probability on {run}.")
    if shift := view.shift:
        yield Kind.SHIFTED, told(shift_evidence(shift.factor), shift.since)


def _standing(status: Status, since: date | None = None) -> str:
    return f"{f'Since {since}. ' if since else ''}Standing: {status.answer}."


def _of_feeds(feeds: Sequence[FeedStatus], now: datetime) -> Iterator[Alert]:
    for feed in feeds:
        if feed.is_stale(now) and not _is_own(feed):
            explanation = f"The feed {feed.name}, a feed of {feed.kind}, has brought " + (
                f"nothing newer than {feed.newest_record:%Y-%m-%d %H:%M} UTC."
                if feed.newest_record
                else "no record at all."
            )
            yield Alert(Kind.FEED_STALE, feed_subject(feed), explanation, feed=feed)


def _is_own(feed: FeedStatus) -> bool:
    """A user's folder or URL may hold only history, and a model that stops has its own alert."""
    return feed.name == folder.NAME or feed.name.startswith("url:")


def _dead_feeds(feeds: Sequence[FeedStatus], now: datetime) -> str | None:
    """The other feeds of flares cover for a dead one, so only the death of all counts."""
    regular = [feed for feed in feeds if feed.kind == "flares" and feed.stale_after]
    if not regular or not all(_is_dead(feed, now) for feed in regular):
        return None
    return (
        "Every regular feed of flares is stale, has failed for a day or has never answered, "
        "so new forecasts wait unscored."
    )


def _starved_models(fleet: Fleet) -> str | None:
    """This needs no feed, so it also watches a monitor whose flares are imported by hand."""
    active = [model for model in fleet.models if not (model.derived or model.silent)]
    starved = [model for model in active if model.unscored_since]
    if not starved or (len(starved) < len(active) and not any(m.notifies for m in starved)):
        return None
    since = max(model.unscored_since or date.min for model in starved)
    return (
        f"Forecasts from {plural(len(starved), 'model')} are arriving, but no list of flares has "
        f"covered them since {since}, so nothing new is scored."
    )


def _is_dead(feed: FeedStatus, now: datetime) -> bool:
    return feed.is_stale(now) or not feed.last_success or now - feed.last_success > _UNHEARD_FOR
