"""The summary's parts together, under the few sentences that say most."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from monitor.records.days import Days
from monitor.report import page_budget
from monitor.report.changes import changes
from monitor.report.episodes import Alerts
from monitor.report.flare_table import FlareTable
from monitor.report.page_budget import named
from monitor.report.period import Period, days_before, reported_days
from monitor.report.ranking import Ranking
from monitor.report.scorecard import Scorecard
from monitor.report.sources import Sources
from monitor.settings import Settings

_LEAGUES_NAMED = 2


@dataclass(frozen=True)
class Summary:
    period: Period
    before: Period
    headlines: list[str]
    changes: list[str]
    scorecard: Scorecard
    ranking: Ranking
    flares: FlareTable
    alerts: Alerts

    @classmethod
    def of(cls, sources: Sources, asked: Days, settings: Settings, threshold: float = 0.5) -> Self:
        days = reported_days(sources.histories, asked)
        now, before = (
            Period.of(sources, each, settings, threshold) for each in (days, days_before(days))
        )
        scorecard, ranking = Scorecard.of(now, before), Ranking.of(now)
        flares = FlareTable.of(now, sources.seen)
        leaders = [str(league) for league in ranking.leagues if league.main][:_LEAGUES_NAMED]
        headlines = [*_standings(now), *_skill(now), *leaders]
        if (largest := flares.largest) and largest.at:
            headlines.append(f"The largest flare was {largest.label}, on {largest.day}.")
        alerts = Alerts.of(now, page_budget.ALERTS + scorecard.spare_lines)
        return cls(now, before, headlines, changes(now, before), scorecard, ranking, flares, alerts)


def _standings(period: Period) -> Iterator[str]:
    results = period.results.values()
    alerted = [each.key for each in results if each.status.view.unreliable]
    trusted = [each.key for each in results if each.status.trusted and each.flares]
    untried = [each.key for each in results if each.trusted_untried]
    of = f"of {len(results):,} series"
    if alerted:
        yield f"On alert at the end: {len(alerted):,} {of}, namely {named(alerted, 150)}."
    else:
        yield "No series was on alert at the end."
    if trusted:
        yield f"OK, and so trusted: {len(trusted):,} {of}, namely {named(trusted, 150)}."
    if untried:
        yield (
            "OK on earlier days alone, and untested in this period, which gave them no flare: "
            f"{named(untried, 90)}."
        )
    others = Counter(
        each.status.standing.value
        for each in results
        if not (each.status.trusted or each.status.view.unreliable)
    )
    if others:
        counts = ", ".join(f"{count:,} {standing}" for standing, count in others.items())
        yield f"Not on alert, but not trusted: {others.total():,} {of} ({counts})."


def _skill(period: Period) -> Iterator[str]:
    signs = Counter(result.skill.sign for result in period.scored.values())
    findings = {
        1: "beat climatology beyond chance",
        -1: "did worse than climatology beyond chance",
        0: "cannot be told from climatology",
        None: "had too few days, flares or quiet days to measure skill",
    }
    found = [f"{signs[sign]:,} series {words}" for sign, words in findings.items() if signs[sign]]
    yield f"On this period's days alone, {named(found, 300)}."
