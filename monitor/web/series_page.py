"""All that the page of one series draws. What needs the database is left out while it is away."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Self

import polars as pl

from monitor.charts import peer_chart, skill_charts, time_charts
from monitor.charts.plot import Plot
from monitor.records.days import ALL_TIME, Days
from monitor.service.runtime import Service
from monitor.status.history import ALERT, DatedWindow, History, before_and_after, periods_of
from monitor.status.reading import read_peer_levels, read_siblings
from monitor.status.series import HEADLINE_WINDOW, SeriesView, Window
from monitor.verification.alerts.days import YEAR
from monitor.verification.scores.skill import skill
from monitor.web.detail import Charts, calibration, drawn
from monitor.web.lookup import stored, stored_history

_CONTEXT_DAYS = 3 * YEAR  # shown through time beside any window but the whole record


@dataclass(frozen=True)
class SeriesPage:
    window: str  # the one of `periods` that is drawn
    periods: dict[str, DatedWindow]
    charts: Charts
    has_history: bool = False
    tally: list[Plot] = field(default_factory=list)
    peers: list[Plot] = field(default_factory=list)
    skill_charts: list[Plot] = field(default_factory=list)
    sides: dict[str, DatedWindow] = field(default_factory=dict)  # before and after a mending
    side_charts: list[Plot] = field(default_factory=list)
    skills: dict[str, pl.DataFrame] = field(default_factory=dict)  # of each period and side

    @classmethod
    def of(cls, service: Service, view: SeriesView, window: str) -> Self:
        """If the series lacks the window asked for, the alert's days are used, or else the year."""
        confidence, history = service.settings.confidence, stored_history(service, view.key)
        periods = periods_of(view, history)
        if window not in periods:
            window = ALERT if ALERT in periods else HEADLINE_WINDOW
        days = periods[window].days
        context = _context(view, window, days)
        page = cls(window, periods, Charts.of(view, window, history, context, confidence))
        if not history:
            return page
        sides, pairs = before_and_after(view, history, confidence), history.plain_pairs()
        return replace(
            page,
            has_history=True,
            tally=_tally(view, history) if window == ALERT else [],
            peers=_peers(service, view),
            skill_charts=_skill_charts(service, view, days, context) if view.as_of else [],
            sides=sides,
            side_charts=[_side_chart(view, name, side) for name, side in sides.items()],
            skills={
                name: skill(pairs, confidence, period.days, scores=["brier"])
                for name, period in (periods | sides).items()
            },
        )

    @staticmethod
    def windows(periods: dict[str, DatedWindow]) -> dict[str, Window]:
        return {name: period.window for name, period in periods.items()}


def _context(view: SeriesView, window: str, days: Days) -> Days:
    """It ends with the snapshot's verdict, though the database may be a moment ahead."""
    if window == "all" or not view.as_of:
        return Days(ALL_TIME.first, days.last)
    return Days(min(days.first, days.last - timedelta(_CONTEXT_DAYS)), days.last)


def _tally(view: SeriesView, history: History) -> list[Plot]:
    return [time_charts.tally(history.pairs, view.verdict, view.notes)] if view.verdict else []


def _peers(service: Service, view: SeriesView) -> list[Plot]:
    first = peer_chart.first_day(view, service.clock().date())
    levels = stored(service, lambda connection: read_peer_levels(connection, view.key, first))
    return [] if levels is None else drawn(peer_chart.among_peers(levels, view))


def _side_chart(view: SeriesView, name: str, side: DatedWindow) -> Plot:
    title = f"{name.capitalize()}: {side.days.first} to {side.days.last}"
    return replace(calibration(view, side.window), title=title)


def _skill_charts(service: Service, view: SeriesView, days: Days, context: Days) -> list[Plot]:
    key, confidence = view.key, service.settings.confidence
    needed = Days(context.first - timedelta(YEAR), context.last)
    pairs = stored(service, lambda connection: read_siblings(connection, key, needed))
    if pairs is None:
        return []
    leads, events = pairs.filter(event=key.event), pairs.filter(lead=key.lead)
    brier = skill(leads.filter(lead=key.lead), confidence, context, YEAR, ["brier"])
    ranked = skill(events, confidence, context, YEAR, ["rps"])
    ranked = ranked.filter(pl.col("event").str.split(" ").list.contains(key.event))
    # A model's events may differ from day to day. The set that it has forecast most is drawn.
    ranked = ranked.filter(pl.col("event") == pl.col("event").sort_by("pairs").last())
    rolling = drawn(*(skill_charts.through_time(rows, confidence) for rows in (brier, ranked)))
    for plot in rolling:
        time_charts.mark_notes(plot, view.notes)
    by_lead = skill(leads, confidence, days, scores=["brier"])
    return drawn(*rolling, skill_charts.by_lead(by_lead, confidence))
