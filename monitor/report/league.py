"""One table for each class and lead: what every full-disk series adds to counting flares."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from monitor.records.wording import listed, plural
from monitor.report import page_budget
from monitor.report.period import Period, Result, Target, key_of
from monitor.verification.scores.skill import league


class Entry(NamedTuple):
    result: Result
    rank: int | None  # None for the consensus, and where the skill is no evidence


class Table(NamedTuple):
    target: Target
    entries: list[Entry]  # best first

    def own_event(self, entry: Entry) -> str:
        """Empty if it is the table's."""
        return "" if entry.result.key.event == self.target.event else entry.result.key.event

    @property
    def names(self) -> list[str]:
        return [f"{each.result.key.model} {self.own_event(each)}".strip() for each in self.entries]

    @property
    def lines(self) -> int:
        return 1 + page_budget.lines_of(self.names, page_budget.LEAGUE_NAME)


@dataclass(frozen=True)
class League:
    tables: list[Table]
    notes: list[str]
    lines: int

    @classmethod
    def of(cls, period: Period) -> Self:
        derived = {key.model for key in period.results.keys() - period.counted.keys()}
        tables, quiet = [], []
        for rows in league(period.skills, derived).partition_by("lead", "class"):
            target = Target(rows["class"][0], rows["lead"][0], "disk")
            # With no flare, skill says only who forecast lowest.
            if not rows["events"].sum():
                quiet.append(target.event)
                continue
            entries = [
                Entry(
                    period.results[key_of(row)], None if row["skill_low"] is None else row["rank"]
                )
                for row in rows.sort(rows["events"] == 0, maintain_order=True).to_dicts()
            ]
            tables.append(Table(target, entries))
        shown, lines = page_budget.abreast(tables, lambda table: table.lines, page_budget.LEAGUE)
        notes = (
            [f"With no flare, {listed(dict.fromkeys(quiet))} cannot be judged."] if quiet else []
        )
        if len(tables) > len(shown):
            notes.append(f"Left out: {plural(len(tables) - len(shown), 'more table')}.")
        return cls(shown, notes, lines + page_budget.LEAGUE_FRAME if shown else 0)

    @property
    def crowded(self) -> bool:
        """Whether its names leave no room on paper for the past twelve months."""
        names = (name for table in self.tables for name in table.names)
        return any(len(name) > page_budget.SHORT_NAME for name in names)
