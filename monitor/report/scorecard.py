"""Each model's results by event and lead: in full while there is room, and then as a grid."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from monitor.report import page_budget
from monitor.report.changes import skill_change
from monitor.report.page_budget import named
from monitor.report.period import Period, Result, Target, targets_of


class Row(NamedTuple):
    result: Result
    before: Result | None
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
        targets = targets_of(now.results)
        rows: dict[Target, list[Row]] = {target: [] for target in targets}
        for key in sorted(now.results, key=lambda key: key.model.casefold()):
            row = Row(now.results[key], before.results.get(key), skill_change(key, now, before))
            rows[Target.of(key)].append(row)
        full = page_budget.fitting(
            targets, lambda target: len(rows[target]) + 1, page_budget.SCORECARD
        )
        rest = targets[len(full) :]
        columns, dropped = rest[: page_budget.GRID_COLUMNS], rest[page_budget.GRID_COLUMNS :]
        grid: dict[str, dict[Target, Result]] = {}
        for target in columns:
            for row in rows[target]:
                grid.setdefault(row.result.key.model, {})[target] = row.result
        return cls(
            {target: rows[target] for target in sorted(full, key=lambda each: each.order[1:])},
            columns,
            dict(sorted(grid.items(), key=lambda item: item[0].casefold())),
            _left_out([row.result for target in dropped for row in rows[target]], dropped),
        )

    @property
    def kinds(self) -> list[Result]:
        """One result for each standing that occurs in the grid, to explain the grid's marks."""
        cells = (result for row in self.grid.values() for result in row.values())
        ordered = sorted(cells, key=lambda result: result.status.rank)
        return list({(r.status.standing, r.trusted_untried): r for r in ordered}.values())

    @property
    def spare_lines(self) -> int:
        """The room that it leaves to other parts."""
        used = sum(len(rows) + 1 for rows in self.tables.values())
        return 0 if self.grid else max(page_budget.SCORECARD - used, 0) + page_budget.GRID


def _left_out(results: list[Result], targets: list[Target]) -> str:
    if not results:
        return ""
    alerts = sum(result.status.view.unreliable for result in results)
    return (
        f"Left out: {len(results):,} series of {named(targets, 50)}, "
        f"with {alerts or 'none'} on alert."
    )
