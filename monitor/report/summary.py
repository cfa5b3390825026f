"""The summary's parts together, under the few sentences that say most."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from monitor.records.days import Days
from monitor.records.wording import listed
from monitor.report import page_budget
from monitor.report.changes import changes
from monitor.report.episodes import Alerts
from monitor.report.flare_table import FlareTable
from monitor.report.league import League
from monitor.report.page_budget import named
from monitor.report.period import (
    CLIMATOLOGY,
    Period,
    Scores,
    days_before,
    months_before,
    reported_days,
    whole_months,
)
from monitor.report.ranking import Ranking
from monitor.report.scorecard import Scorecard
from monitor.report.sources import Sources
from monitor.settings import Settings
from monitor.status.standing import Answer
from monitor.verification.scores.references import FLARE_HISTORY

_LEADERS_NAMED = 2
_NONE = {
    Answer.DO_NOT_USE: ["No model is on alert."],
    Answer.TRUSTED: ["No model's series is trusted."],
}


@dataclass(frozen=True)
class Summary:
    period: Period
    before: Period
    year: Scores | None  # the twelve months before, if the period is a calendar month
    headlines: list[str]
    changes: list[str]
    league: League
    scorecard: Scorecard
    ranking: Ranking
    flares: FlareTable
    alerts: Alerts

    @classmethod
    def of(cls, sources: Sources, asked: Days, settings: Settings, threshold: float = 0.5) -> Self:
        days = reported_days(sources.histories, asked)
        nominal = asked if whole_months(asked) else days  # a month may lack its last day
        now, before = (
            Period.of(sources, each, settings, threshold) for each in (days, days_before(nominal))
        )
        year = None
        if whole_months(nominal) == 1:
            year = Scores(months_before(nominal, 12), settings.confidence, before.pairs)
        league, scorecard, ranking = League.of(now), Scorecard.of(now, before), Ranking.of(now)
        spare = scorecard.spare_lines + page_budget.RANKING - ranking.lines - league.lines
        flares = FlareTable.of(now, sources.seen, page_budget.FLARES + spare // 2)
        alerts = Alerts.of(now, page_budget.ALERTS + spare // 2)
        leaders = [str(table) for table in ranking.tables if table.main and table.telling]
        headlines = [flares.headline, *_standings(now), *_skill(now), *leaders[:_LEADERS_NAMED]]
        moves = changes(now, before, year)
        return cls(now, before, year, headlines, moves, league, scorecard, ranking, flares, alerts)


def _standings(period: Period) -> Iterator[str]:
    if not (results := period.counted.values()):
        return
    for answer in (
        Answer.DO_NOT_USE,
        Answer.CHECK,
        Answer.TRUSTED,
        Answer.NOT_PROVEN,
        Answer.ENDED,
    ):
        given = [each for each in results if each.status.answer == answer]
        opening = f"{answer.capitalize()}: {len(given):,} of {len(results):,} series"
        if not given:
            yield from _NONE.get(answer, ())
        elif answer == Answer.NOT_PROVEN:
            reasons = Counter(each.status.reason for each in given)
            counts = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
            yield f"{opening} ({counts if len(reasons) > 1 else given[0].status.reason})."
        else:
            untried = sum(each.trusted_untried for each in given)
            caveat = f" The period had no flare to test {untried:,} of them." if untried else ""
            yield f"{opening}, namely {named((each.key for each in given), 150)}.{caveat}"


def _skill(period: Period) -> Iterator[str]:
    keys = [key for key, result in period.counted.items() if result.pairs]
    if not any(period.results[key].flares for key in keys):
        return
    # Flare history is the harder test, but regions have none.
    known = all(period.skill(key, FLARE_HISTORY).value is not None for key in keys)
    reference = FLARE_HISTORY if known else CLIMATOLOGY
    signs = Counter(period.skill(key, reference).sign for key in keys)
    name = reference.replace("-", " ")
    if set(signs) == {None}:
        yield "The flares and quiet days were too few, or too bunched, to tell skill from chance."
        return
    findings = {
        1: f"beat {name} beyond chance",
        -1: f"did worse than {name} beyond chance",
        0: f"cannot be told from {name}",
        None: "had too few separate flares or quiet days to tell",
    }
    found = [f"{signs[sign]:,} series {words}" for sign, words in findings.items() if signs[sign]]
    yield f"On this period's days alone, {listed(found)}."
