"""All that the page of one series draws. What needs the database is left out while it is away."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Self

import polars as pl

from monitor.charts import peer_chart, skill_charts, time_charts
from monitor.charts.plot import Plot
from monitor.charts.window_charts import joined
from monitor.records.days import ALL_TIME, Days
from monitor.service.runtime import Service
from monitor.status.history import ALERT, DatedWindow, History, before_and_after, periods_of
from monitor.status.outline import Outline
from monitor.status.reading import read_peer_levels, read_siblings
from monitor.status.series import HEADLINE_WINDOW, SeriesView, Window
from monitor.status.spells import Spell, spells_of
from monitor.verification.alerts.days import YEAR
from monitor.verification.scores.skill import series_skill, skill
from monitor.web.detail import Charts, calibration, drawn
from monitor.web.highlights import Highlight, period_bias
from monitor.web.lookup import stored
from monitor.web.pictures import series_picture

_CONTEXT_DAYS = 3 * YEAR  # shown through time beside any window but the whole record


@dataclass(frozen=True)
class SeriesPage:
    window: str  # the one of `periods` that is drawn
    periods: dict[str, DatedWindow]
    charts: Charts
    spells: list[Spell]
    has_history: bool = False
    has_more: bool = False  # charts that need its model's other series are drawn only on request
    picture: list[Plot] = field(default_factory=list)
    tally: list[Plot] = field(default_factory=list)
    peers: list[Plot] = field(default_factory=list)
    skill_charts: list[Plot] = field(default_factory=list)
    sides: dict[str, DatedWindow] = field(default_factory=dict)  # before and after a mending
    side_charts: list[Plot] = field(default_factory=list)
    biases: dict[str, Highlight | None] = field(default_factory=dict)  # of each side
    skills: dict[str, pl.DataFrame] = field(default_factory=dict)  # of each period and side

    @classmethod
    def of(cls, service: Service, view: SeriesView, window: str, more: bool = False) -> Self:
        """If the series lacks the window asked for, the alert's days are used, or else the year."""
        confidence, snapshot = service.settings.confidence, service.state.snapshot
        outline = stored(service, partial(Outline.read, view=view))
        history, timeline = (outline.history, outline.timeline) if outline else (None, None)
        periods = periods_of(view, history)
        if window not in periods:
            window = ALERT if ALERT in periods else HEADLINE_WINDOW
        days = periods[window].days
        context = _context(view, window, days)
        charts = Charts.of(view, window, history, context, confidence, timeline)
        page = cls(window, periods, charts, spells_of(view, outline))
        if not (outline and history):
            return page
        sides = before_and_after(view, history, confidence)
        picture = partial(
            series_picture, view=view, issued=service.state.issued, now=service.clock()
        )
        rolling = series_skill(view.key, history.pairs, confidence, context, YEAR)
        over_time = drawn(skill_charts.through_time(rolling, confidence))
        key = view.key
        siblings = any(
            each.key != key
            and key in (each.key._replace(event=key.event), each.key._replace(lead=key.lead))
            for each in snapshot.series
        )
        has_more = siblings and outline.milestones is not None and not more
        beside = _beside_siblings(service, view, days, context) if siblings and not has_more else []
        for plot in (*over_time, *(each for each in beside if each.x.low > 0)):
            time_charts.mark_notes(plot, view.notes)
        return replace(
            page,
            has_history=True,
            has_more=has_more,
            picture=drawn(stored(service, picture)),
            tally=_tally(view, history) if window == ALERT else [],
            peers=_peers(service, view),
            skill_charts=[*over_time, *beside] if view.as_of else [],
            sides=sides,
            side_charts=[_side_chart(view, name, sides) for name in sides],
            biases={name: period_bias(history, side) for name, side in sides.items()},
            skills={
                name: series_skill(key, history.pairs, confidence, period.days)
                for name, period in (periods | sides).items()
            },
        )

    @property
    def plots(self) -> list[Plot]:
        return [
            *(*self.picture, *self.tally, *self.peers, *self.skill_charts, *self.side_charts),
            *(*self.charts.kubo, *self.charts.through_time, *self.charts.further),
        ]

    def subject(self, view: SeriesView, chart: str) -> str:
        """What a chart is of, once it is away from the page."""
        if chart not in (plot.name for plot in (*self.charts.kubo, *self.charts.further)):
            return str(view.key)
        first, last = self.periods[self.window].days
        return f"{view.key}, {'all days' if first == ALL_TIME.first else first} to {last}"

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


def _side_chart(view: SeriesView, name: str, sides: dict[str, DatedWindow]) -> Plot:
    (first, last), window = sides[name]
    both = joined(*(side.window.counts for side in sides.values()))
    plot = calibration(view, window, axes_of=both)
    return replace(plot, title=f"{name.capitalize()}: {first} to {last}")


def _beside_siblings(service: Service, view: SeriesView, days: Days, context: Days) -> list[Plot]:
    """Its skill together with its model's other events, and beside its other leads."""
    key, confidence = view.key, service.settings.confidence
    needed = Days(context.first - timedelta(YEAR), context.last)
    pairs = stored(service, lambda connection: read_siblings(connection, key, needed))
    if pairs is None:
        return []
    ranked = skill(pairs.filter(lead=key.lead), confidence, context, YEAR, ["rps"])
    ranked = ranked.filter(pl.col("event").str.split(" ").list.contains(key.event))
    # A model's events may differ from day to day. The set that it has forecast most is drawn.
    ranked = ranked.filter(pl.col("event") == pl.col("event").sort_by("pairs").last())
    by_lead = skill(pairs.filter(event=key.event), confidence, days, scores=["brier"])
    return drawn(
        skill_charts.through_time(ranked, confidence), skill_charts.by_lead(by_lead, confidence)
    )
