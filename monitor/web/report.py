"""A period's summary, then a chapter for each model and event, as one file that stands alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import polars as pl

from monitor.records.days import Days
from monitor.records.series import SeriesKey
from monitor.report.episodes import Spell, spells_of
from monitor.report.period import Period, Result, Target
from monitor.report.summary import Summary
from monitor.status.advice import Remedy, remedy_for
from monitor.status.standing import Standing
from monitor.verification.alerts.days import YEAR
from monitor.verification.scores.bootstrap import MIN_DAYS, MIN_FLARE_DAYS
from monitor.verification.scores.histograms import ALL_DAYS, window_name
from monitor.verification.scores.references import CLIMATOLOGY_DAYS
from monitor.verification.scores.skill import skill
from monitor.web.detail import Charts, drawn
from monitor.web.plot import Plot
from monitor.web.rendering import render
from monitor.web.skill_charts import by_lead, through_time

_WINDOW = window_name(ALL_DAYS)
_LEAST_SHOWN = timedelta(3 * YEAR)  # of skill through time, which has one point a month


@dataclass(frozen=True)
class Chapter:
    """One model's series of one event, at every lead."""

    results: Sequence[Result]  # shortest lead first
    remedies: dict[SeriesKey, Remedy]
    past_shifts: dict[SeriesKey, list[Spell]]
    charts: dict[SeriesKey, Charts]  # of the shortest lead, and of any other that had an alert
    skill_charts: list[Plot]

    @classmethod
    def of(cls, results: Sequence[Result], period: Period, skill_charts: list[Plot]) -> Self:
        days, confidence = period.days, period.confidence
        scored = [each for each in results if each.pairs]
        charted = [each for each in scored if each is scored[0] or each.status.view.episodes]
        return cls(
            results,
            {each.key: remedy_for(each.status.view) for each in results},
            {
                each.key: [
                    spell
                    for spell in spells_of(each, days)
                    if spell.standing == Standing.SHIFTED and spell.end
                ]
                for each in results
            },
            {
                each.key: Charts.of(each.status.view, _WINDOW, each.history, days, confidence)
                for each in charted
            },
            skill_charts,
        )


def render_report(summary: Summary, now: datetime, page_url: str = "", whole: bool = True) -> str:
    """Unless `whole`, the summary alone. Given the service's address, each flare links to it."""
    period = summary.period
    return render(
        "report.html",
        summary=summary,
        chapters=list(_chapters(period)) if whole else [],
        fleet=period.fleet,
        period=period.days,
        window=_WINDOW,
        confidence=period.confidence,
        threshold=period.threshold,
        least_days=MIN_DAYS,
        least_flare_days=MIN_FLARE_DAYS,
        climatology_days=CLIMATOLOGY_DAYS,
        now=now,
        page_url=page_url,
    )


def _chapters(period: Period) -> Iterator[Chapter]:
    models: dict[str, dict[tuple[str, str], list[Result]]] = defaultdict(dict)
    for key in sorted(period.results, key=lambda key: (key.model.casefold(), Target.of(key).order)):
        models[key.model].setdefault((key.event, key.scope), []).append(period.results[key])
    first, last = period.days
    shown = Days(min(first, last - _LEAST_SHOWN), last)
    for model, chapters in models.items():
        pairs = period.pairs.filter(model=model)
        whole = skill(pairs, period.confidence, period.days)
        leads = [results[0].key.lead for results in chapters.values()]
        rolling = skill(pairs.filter(pl.col("lead").is_in(leads)), period.confidence, shown, YEAR)
        # Events that are forecast together have their ranked probability skill in one chapter.
        sets = whole.filter(score="rps").sort("pairs").select("event", "scope").rows()[-1:]
        for (event, scope), results in chapters.items():
            joint = [name for name, where in sets if (name.split()[-1], where) == (event, scope)]
            plots = []
            for name in (event, *joint):
                shortest = rolling.filter(event=name, scope=scope, lead=results[0].key.lead)
                plots += drawn(
                    through_time(shortest, period.confidence, YEAR),
                    by_lead(whole.filter(event=name, scope=scope), period.confidence),
                )
            yield Chapter.of(results, period, plots)
