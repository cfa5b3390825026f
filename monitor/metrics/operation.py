"""The metrics that depend on the clock or on the running process."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from prometheus_client import Metric

from monitor import __version__
from monitor.metrics.families import Labels, counter, gauge, seconds, series_labels
from monitor.metrics.series import TRUSTED
from monitor.metrics.today import today_metrics
from monitor.notifications.alerts import Alert, Kind, alerts_now
from monitor.service.state import ServiceState
from monitor.settings import Settings
from monitor.status.fleet import ModelStatus, fleet_at
from monitor.status.standing import Standing
from monitor.store.feeds import FeedStatus

STANDING_CODES = {
    Standing.ENDED: 0,
    Standing.OK: 1,
    Standing.TOO_LITTLE_DATA: 2,
    Standing.OUT_OF_DATE: 3,
    Standing.STUCK: 4,
    Standing.UNRELIABLE: 5,
    Standing.DRIFTING: 6,
    Standing.SHIFTED: 7,
    Standing.UNTESTED: 8,
    Standing.NO_SKILL: 9,
}


def operation_metrics(state: ServiceState, settings: Settings, now: datetime) -> Iterator[Metric]:
    fleet = fleet_at(state.snapshot, settings, now)
    today = state.today(fleet.entries, now)
    yield gauge("flare_build_info", "Always 1, with the version.", [({"version": __version__}, 1)])
    yield from _notifying(fleet.models)
    yield gauge(
        "flare_model_alerts_live",
        "Present for each model whose alerts go on while the others are held.",
        (({"model": name}, 1) for name in sorted(state.unheld_models(now))),
    )
    yield gauge(
        "flare_alert",
        "Present for each alert that is to be sent. The label alert names its rule.",
        ((_alert_labels(alert), 1) for alert in alerts_now(fleet, state.feeds, today)),
    )
    yield gauge(*TRUSTED, ((series_labels(each.view.key), each.trusted) for each in fleet.entries))
    yield gauge(
        "flare_standing",
        ", ".join(f"{code} {standing}" for standing, code in STANDING_CODES.items()) + ".",
        ((series_labels(each.view.key), STANDING_CODES[each.standing]) for each in fleet.entries),
    )
    yield from today_metrics(today)
    yield from _feeds(state.feeds, now)
    yield from _service(state, settings)


def _alert_labels(alert: Alert) -> Labels:
    """Prometheus takes an empty label for an absent one, so none is written."""
    labels = {"alert": alert.kind.value, "model": alert.model, "owner": alert.owner}
    if alert.status:
        labels |= series_labels(alert.status.view.key)
    if alert.feed:
        labels |= {"feed": alert.feed.name, "kind": alert.feed.kind}
    if alert.pulled and alert.kind == Kind.MODEL_STALE:
        labels["pulled"] = "yes"
    labels["explanation"] = alert.explanation
    return {name: text for name, text in labels.items() if text}


def _notifying(models: Sequence[ModelStatus]) -> Iterator[Metric]:
    owned = ((each, own.owner) for own in models for each in own.entries)
    yield gauge(
        "flare_notify",
        "1 if the series' alerts are sent to its owner.",
        ((series_labels(each.view.key, owner=owner), each.notifies) for each, owner in owned),
    )
    yield gauge(
        "flare_model_notify",
        "1 if the model's staleness is sent to its owner.",
        (({"model": own.name, "owner": own.owner}, own.notifies) for own in models),
    )
    yield gauge(
        "flare_model_derived",
        "1 for the monitor's own forecasts, which never count as models.",
        (({"model": own.name}, own.derived) for own in models),
    )
    yield gauge(
        "flare_model_stale",
        "1 while the model's next forecast is overdue.",
        (({"model": own.name}, own.stale) for own in models),
    )
    yield gauge(
        "flare_model_last_issued_timestamp_seconds",
        "When the model's newest forecast was issued.",
        (({"model": own.name}, seconds(own.last_issued)) for own in models),
    )


def _feeds(statuses: Sequence[FeedStatus], now: datetime) -> Iterator[Metric]:
    feeds = [({"feed": feed.name, "kind": feed.kind}, feed) for feed in statuses]
    yield gauge(
        "flare_feed_up",
        "1 if the feed's last pull succeeded.",
        ((labels, feed.error is None) for labels, feed in feeds),
    )
    yield gauge(
        "flare_feed_stale",
        "1 while the feed's newest record is too old; absent where silence is no fault.",
        ((labels, feed.is_stale(now)) for labels, feed in feeds if feed.stale_after),
    )
    yield gauge(
        "flare_feed_newest_record_timestamp_seconds",
        "The time of the feed's newest record, judged by its content.",
        ((labels, seconds(feed.newest_record)) for labels, feed in feeds),
    )
    yield gauge(
        "flare_feed_last_success_timestamp_seconds",
        "When the feed was last pulled without error.",
        ((labels, seconds(feed.last_success)) for labels, feed in feeds),
    )
    yield gauge(
        "flare_feed_duration_seconds",
        "How long the feed's last pull took.",
        ((labels, feed.duration_seconds) for labels, feed in feeds),
    )
    yield counter(
        "flare_feed_failures",
        "Pulls of the feed that failed.",
        ((labels, feed.failures) for labels, feed in feeds),
    )


def _service(state: ServiceState, settings: Settings) -> Iterator[Metric]:
    done, pieces = state.backfill or (None, None)
    for name, meaning, value in (
        ("flare_leader", "1 on the replica that pulls the feeds.", state.leader),
        (
            "flare_database_up",
            "0 while the database is away and the snapshot served is old.",
            state.database_error is None,
        ),
        (
            "flare_snapshot_timestamp_seconds",
            "When the snapshot served was last known to be current.",
            seconds(state.refreshed_at),
        ),
        (
            "flare_cycle_last_success_timestamp_seconds",
            "When the last cycle that was stored ended.",
            seconds(state.cycle_ended_at),
        ),
        ("flare_cycle_duration_seconds", "How long that cycle took.", state.cycle_seconds),
        (
            "flare_cycle_interval_seconds",
            "How often a cycle is due.",
            settings.feeds.interval_seconds,
        ),
        ("flare_backfill_pieces", "Pieces of history to pull; absent outside a backfill.", pieces),
        ("flare_backfill_pieces_done", "Pieces of history pulled so far.", done),
        (
            "flare_alerts_held",
            "1 while history is arriving, so that alerts on public models and feeds are held.",
            state.alerts_held,
        ),
        (
            "flare_notification_receivers",
            "URLs to which the monitor itself sends alerts.",
            len(settings.notifications),
        ),
        (
            "flare_notification_receivers_failing",
            "Those of them that have not taken their next message.",
            len({each.url for each in state.outbox if each.is_failing}),
        ),
        (
            "flare_notifications_waiting",
            "Messages in the outbox.",
            sum(not each.set_aside_at for each in state.outbox),
        ),
        (
            "flare_notifications_set_aside",
            "Messages of the last 7 days that were refused for good or never confirmed.",
            sum(bool(each.set_aside_at) for each in state.outbox),
        ),
    ):
        yield gauge(name, meaning, [({}, value)])
    yield counter("flare_cycle_failures", "Cycles that failed.", [({}, state.cycle_failures)])
