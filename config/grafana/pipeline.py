"""The dashboard of the feeds and the service. After a change, run `make config`."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from config.grafana import panels
from config.grafana.queries import KEY, OF_MODELS, named, now


def pipeline() -> Dashboard:
    def feeds(query: str) -> str:
        return named(query, "feed $1", "feed")

    def models(query: str) -> str:
        return named(f"({query} {OF_MODELS})", "model $1", "model")

    def cycle(query: str) -> str:
        return named(query, "whole cycle")

    def unscored(matcher: str, by: str) -> str:
        each = now("flare_unscored_forecasts", matcher, by=(*KEY, "reason"))
        return f"sum by ({by}) ({each})"

    stale = {0: ("fresh", "green"), 1: ("stale", "red")}
    freshness = panels.rows(
        "Freshness",
        "The age of each feed's newest record, judged by its content, and of each model's.",
        ("name",),
        {
            "state": f"{feeds('flare_feed_stale')} or {models('flare_model_stale')}",
            "age": f"time() - ({feeds('flare_feed_newest_record_timestamp_seconds')}"
            f" or {models('flare_model_last_issued_timestamp_seconds')})",
        },
        "s",
    )
    freshness = panels.sorted_by(panels.sorted_by(freshness, "age"), "state")
    failures = (
        f"{feeds('increase(flare_feed_failures_total[$__rate_interval])')}"
        f" or {cycle('increase(flare_cycle_failures_total[$__rate_interval])')}"
    )
    seconds = f"{feeds('flare_feed_duration_seconds')} or {cycle('flare_cycle_duration_seconds')}"

    labels = ("alert", "explanation")
    alerts = panels.rows(
        "Alerts to be sent",
        "The list from which both the rules and the monitor's own messages are made.",
        labels,
        {"state": now("flare_alert", by=labels)},
    )
    panels.in_words(alerts, "state", {1: ("on", "red")})

    board = panels.board("flare-pipeline", "Flare models: pipeline", "7d")
    for panel in (
        panels.number("Replicas up", "Those that answer.", 'sum(up{job="flare-monitor"})'),
        panels.number("Leaders", "One replica pulls the feeds.", "sum(flare_leader)"),
        panels.word(
            "Database",
            "While it is away, the last snapshot is served.",
            "min(flare_database_up)",
            {0: ("away", "red"), 1: ("up", "green")},
        ),
        panels.number(
            "Snapshot age",
            "Up to one scrape interval when all is well.",
            "time() - max(flare_snapshot_timestamp_seconds)",
            "s",
        ),
        panels.number(
            "Last cycle",
            "The time since a cycle was stored.",
            "time() - max(flare_cycle_last_success_timestamp_seconds)",
            "s",
        ),
        panels.number(
            "Backfill left",
            "Pieces of history still to pull. Some alerts are held until none is left.",
            "max(flare_backfill_pieces - flare_backfill_pieces_done) or 0 * max(flare_leader)",
        ),
        panels.number(
            "Receivers",
            "URLs that the monitor itself sends alerts to. With none, only Alertmanager can.",
            "max(flare_notification_receivers)",
        ),
        panels.number(
            "Receivers failing",
            "Those that have not taken their next message.",
            "max(flare_notification_receivers_failing)",
        ),
        panels.number(
            "Messages waiting",
            "They stay in the outbox until they are delivered.",
            "max(flare_notifications_waiting)",
        ),
        panels.number(
            "Messages set aside",
            "Those of the last 7 days that were refused for good, or never confirmed.",
            "max(flare_notifications_set_aside)",
        ),
        panels.word(
            "Alerts",
            "While history is arriving, no alert on a public model or a feed starts or ends.",
            "max(flare_alerts_held)",
            {0: ("live", "green"), 1: ("held", "yellow")},
        ).span(8),
        panels.styled(alerts, "explanation", {"custom.wrapText": True}),
        panels.in_words(freshness, "state", stale),
        panels.lines("Failures", "Failed pulls and cycles.", {"{{name}}": failures}).min(0),
        panels.lines("Cycle time", "The cycle, and each feed in it.", {"{{name}}": seconds}, "s"),
        panels.lines(
            "Pending forecasts",
            "Those whose windows no source of flares covers yet. A steady rise is a fault.",
            {"{{model}}": unscored('reason="pending"', "model")},
        ),
        panels.lines(
            "Forecasts left out",
            "Forecasts that are not scored, for each reason but waiting for the flares.",
            {"{{reason}}": unscored('reason!="pending"', "reason")},
        ),
    ):
        board.with_panel(panel)
    return board
