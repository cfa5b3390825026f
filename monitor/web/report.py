"""A period's summary, then a chapter for each model and event, as one file that stands alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Self

import polars as pl

from monitor.charts import overlays
from monitor.charts.plot import Plot
from monitor.charts.skill_charts import by_lead, through_time
from monitor.charts.svg import svg_file
from monitor.records.days import Days
from monitor.records.series import SeriesKey
from monitor.report.episodes import spells_in
from monitor.report.period import CLIMATOLOGY, Period, Result, Target, targets_of
from monitor.report.summary import Summary
from monitor.status.advice import Remedy, remedy_for
from monitor.status.spells import Spell
from monitor.verification.alerts.days import YEAR
from monitor.verification.scores.bootstrap import INTERVAL_NEEDS
from monitor.verification.scores.histograms import ALL_DAYS, window_name
from monitor.verification.scores.references import CLIMATOLOGY_DAYS
from monitor.verification.scores.skill import skill
from monitor.web.detail import Charts, drawn
from monitor.web.rendering import render

_WINDOW = window_name(ALL_DAYS)
_LEAST_SHOWN = timedelta(3 * YEAR)  # of skill through time, which has one point a month
_LONGEST_NAME = 40  # of a model, in a file's name


@dataclass(frozen=True)
class Chapter:
    """One model's series of one event, at every lead."""

    results: Sequence[Result]  # shortest lead first
    remedies: dict[SeriesKey, Remedy]
    spells: dict[SeriesKey, list[Spell]]
    charts: dict[SeriesKey, Charts]  # of the shortest lead, and of any other that had an alert
    skill_charts: list[Plot]

    @classmethod
    def of(cls, results: Sequence[Result], period: Period, skill_charts: list[Plot]) -> Self:
        days, confidence = period.days, period.confidence
        flared = [each for each in results if each.flares]  # or there is nothing to draw
        charted = [each for each in flared if each is flared[0] or each.status.view.episodes]
        return cls(
            results,
            {each.key: remedy_for(each.status.view) for each in results},
            {each.key: spells_in(each, days) for each in results},
            {
                each.key: Charts.of(each.status.view, _WINDOW, each.history, days, confidence)
                for each in charted
            },
            skill_charts,
        )


@dataclass(frozen=True)
class Report:
    summary: Summary

    def html(self, now: datetime, page_url: str = "", whole: bool = True) -> str:
        """Unless `whole`, the summary alone. Given the service's address, flares link to it."""
        period = self.summary.period
        return render(
            "report.html",
            summary=self.summary,
            overlays=self._overlays if whole else {},
            chapters=self._chapters if whole else [],
            fleet=period.fleet,
            period=period.days,
            window=_WINDOW,
            confidence=period.confidence,
            threshold=period.threshold,
            interval_needs=INTERVAL_NEEDS,
            climatology_days=CLIMATOLOGY_DAYS,
            now=now,
            page_url=page_url and f"{page_url.rstrip('/')}/",
        )

    def svg_files(self) -> dict[str, str]:
        """Each chart's file, by a name that is safe on any system and that no other has."""
        files: dict[str, str] = {}
        taken: dict[str, int] = defaultdict(int)
        period = self.summary.period
        for parts, subject, plot in self._plots():
            stem = "_".join(re.sub(r"[^\w+]+", "-", part).strip("-") for part in parts)
            taken[stem.casefold()] += 1
            copy = f"_{count}" if (count := taken[stem.casefold()]) > 1 else ""
            label = "Simulated data. " if period.fleet.simulated else ""
            about = f"{label}{subject}, {period.days.first} to {period.days.last}"
            files[f"{stem}{copy}.svg"] = svg_file(plot, subject=about)
        return files

    def _plots(self) -> Iterator[tuple[tuple[str, ...], object, Plot]]:
        def words(target: Target) -> tuple[str, ...]:
            return target.event, f"day{target.lead}", *["regions"][: target.scope == "region"]

        for target, plots in self._overlays.items():
            for kind, plot in plots.items():
                yield (kind, *words(target)), target, plot
        for chapter in self._chapters:
            groups = [(chapter.results[0].key, chapter.skill_charts)]
            groups += [(k, c.kubo + c.through_time + c.further) for k, c in chapter.charts.items()]
            for key, group in groups:
                for plot in group:
                    yield (key.model[:_LONGEST_NAME], *words(Target.of(key)), plot.name), key, plot

    @cached_property
    def _overlays(self) -> dict[Target, dict[str, Plot]]:
        period, found = self.summary.period, {}
        flared = sorted((r for r in period.counted.values() if r.flares), key=lambda r: r.order)
        for target in targets_of(each.key for each in flared):
            counts = {r.key.model: r.window.counts for r in flared if Target.of(r.key) == target}
            if len(counts) > 1:
                plots = {
                    "reliability": overlays.reliabilities(counts),
                    "roc": overlays.roc_curves(counts),
                }
                found[target] = {kind: plot for kind, plot in plots.items() if plot}
        return found

    @cached_property
    def _chapters(self) -> list[Chapter]:
        return list(_chapters(self.summary.period))


def render_report(summary: Summary, now: datetime, page_url: str = "", whole: bool = True) -> str:
    return Report(summary).html(now, page_url, whole)


def _chapters(period: Period) -> Iterator[Chapter]:
    models: dict[str, dict[tuple[str, str], list[Result]]] = defaultdict(dict)
    for result in sorted(period.results.values(), key=lambda r: (r.order, Target.of(r.key).order)):
        key = result.key
        models[key.model].setdefault((key.event, key.scope), []).append(result)
    first, last = period.days
    shown = Days(min(first, last - _LEAST_SHOWN), last)
    charted = partial(skill, confidence=period.confidence, references=[CLIMATOLOGY])
    for model, chapters in models.items():
        pairs = period.pairs.filter(model=model)
        whole = charted(pairs, days=period.days).filter(pl.col("events") > 0)
        leads = [results[0].key.lead for results in chapters.values()]
        rolling = charted(pairs.filter(pl.col("lead").is_in(leads)), days=shown, rolling=YEAR)
        # Events that are forecast together have their ranked probability skill in one chapter.
        sets = rolling.vstack(whole).filter(score="rps").sort("pairs")
        together = sets.select("event", "scope").rows()[-1:]
        for (event, scope), results in chapters.items():
            joint = [
                name for name, where in together if (name.split()[-1], where) == (event, scope)
            ]
            plots = []
            for name in (event, *joint):
                shortest = rolling.filter(event=name, scope=scope, lead=results[0].key.lead)
                if shortest["events"].sum():
                    plots += drawn(through_time(shortest, period.confidence, YEAR))
                plots += drawn(by_lead(whole.filter(event=name, scope=scope), period.confidence))
            yield Chapter.of(results, period, plots)
