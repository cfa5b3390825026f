"""Each model's results by event and lead: in full while there is room, and then as a grid."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from monitor.report import page_budget
from monitor.report.changes import skill_change
from monitor.report.page_budget import named
from monitor.report.period import Period, Result, Target, targets_of
from monitor.status.standing import Answer


class Row(NamedTuple):
    result: Result
    change: int | None  # as `skill_change` gives it


@dataclass(frozen=True)
class Scorecard:
    # In order of name, not of skill, since each model has its own days.
    tables: dict[Target, list[Row]]
    columns: list[Target]  # of the grid
    grid: dict[str, dict[Target, Result]]  # by model
    left_out: str

    @classmethod
    def of(cls, now: Period, before: Period) -> Self:
        targets = targets_of(result.key for result in now.summarised)
        rows: dict[Target, list[Row]] = {target: [] for target in targets}
        for result in sorted(now.summarised, key=lambda result: result.order):
            rows[Target.of(result.key)].append(Row(result, skill_change(result.key, now, before)))
        full = page_budget.fitting(
            targets, lambda target: len(rows[target]) + 1, page_budget.SCORECARD
        )
        if len(now.summarised) + len(targets) <= page_budget.SCORECARD + page_budget.GRID:
            full = targets
        rest = targets[len(full) :]
        columns, dropped = rest[: page_budget.GRID_COLUMNS], rest[page_budget.GRID_COLUMNS :]
        grid: dict[str, dict[Target, Result]] = {}
        for target in columns:
            for row in rows[target]:
                grid.setdefault(row.result.key.model, {})[target] = row.result
        return cls(
            {target: rows[target] for target in sorted(full, key=lambda each: each.order[1:])},
            columns,
            dict(sorted(grid.items(), key=lambda item: next(iter(item[1].values())).order)),
            _left_out([row.result for target in dropped for row in rows[target]], dropped),
        )

    @property
    def answers(self) -> list[Answer]:
        """Those that occur in the grid, to explain its marks."""
        found = {result.status.answer for row in self.grid.values() for result in row.values()}
        return [answer for answer in Answer if answer in found]

    @property
    def spare_lines(self) -> int:
        """The room that it leaves to other parts."""
        used = sum(len(rows) + 1 for rows in self.tables.values())
        return 0 if self.grid else max(page_budget.SCORECARD + page_budget.GRID - used, 0)


def _left_out(results: list[Result], targets: list[Target]) -> str:
    if not results:
        return ""
    alerts = sum(result.status.view.unreliable for result in results)
    return (
        f"Left out: {len(results):,} series of {named(targets, 50)}, "
        f"with {alerts or 'none'} on alert."
    )
