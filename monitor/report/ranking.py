"""The models in order of Brier score, on the windows that they share."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from monitor.records.wording import plural
from monitor.report import page_budget
from monitor.report.page_budget import named
from monitor.report.period import Period, Target, targets_of
from monitor.verification.scores.comparison import compare

_HEADING_LINES = 3


class League(NamedTuple):
    """Two or more models that are ranked together."""

    target: Target
    rows: Sequence[Mapping[str, Any]]  # of RANKING, best first
    alerted: Collection[str]  # the models that are on alert for this target

    @property
    def telling(self) -> bool:
        """Whether there are enough days and flares to tell a difference from chance."""
        return any(row["worse"] is not None for row in self.rows)

    @property
    def main(self) -> bool:
        """Whether this is the first group. Others hold models that could not be ranked with it."""
        return bool(self.rows[0]["group"] == 1)

    @property
    def basis(self) -> str:
        first = self.rows[0]
        return f"{plural(first['pairs'], 'shared window')}, {first['events']:,} with a flare"

    def __str__(self) -> str:
        firsts = (row["model"] for row in self.rows if row["rank"] == 1)
        leaders = [f"{name} (on alert)" if name in self.alerted else name for name in firsts]
        opening = (
            f"For {self.target}, {named(leaders, 40)} rank{'s' if len(leaders) == 1 else ''} "
            f"first of {len(self.rows)}"
        )
        if not self.telling:
            return f"{opening}, but that is no evidence: it rests on {self.basis}."
        worse = sum(bool(row["worse"]) for row in self.rows)
        return (
            f"{opening}, and {worse or 'none'} {'are' if worse > 1 else 'is'} behind beyond chance."
        )


@dataclass(frozen=True)
class Ranking:
    leagues: list[League]
    notes: list[str]

    @classmethod
    def of(cls, period: Period) -> Self:
        if len({key.model for key in period.scored}) == 1:
            return cls([], ["Only one model was scored, so there is nothing to rank."])
        table = compare(period.own_pairs, "brier", period.confidence)
        on_alert = [key for key, result in period.scored.items() if result.status.view.unreliable]
        leagues, notes = [], []
        for target in targets_of(period.scored):
            rows = table.filter(**target._asdict())
            alerted = {key.model for key in on_alert if Target.of(key) == target}
            groups = rows.drop_nulls("group").partition_by("group")
            leagues += [
                League(target, group.to_dicts(), alerted) for group in groups if len(group) > 1
            ]
            own = [note for each in rows["notes"] for note in each]
            notes += [*(f"{target}: {note}" for note in own[:1]), *own[1:]]
        leagues.sort(key=lambda league: not league.main)
        step = page_budget.RANKINGS_ABREAST
        bands = [leagues[at : at + step] for at in range(0, len(leagues), step)]
        shown = leagues[: step * len(page_budget.fitting(bands, _height, page_budget.RANKING))]
        return cls(shown, list(_notes(notes, leagues[len(shown) :])))


def _height(band: Sequence[League]) -> int:
    return _HEADING_LINES + max(len(league.rows) for league in band)


def _notes(notes: Sequence[str], dropped: Sequence[League]) -> Iterator[str]:
    shown = page_budget.fitting(
        notes, lambda note: page_budget.lines_of([note]), page_budget.RANKING_NOTES
    )
    yield from shown
    rest = [plural(len(dropped), "more ranking")] if dropped else []
    if len(notes) > len(shown):
        rest.append(f"{plural(len(notes) - len(shown), 'more note')} on who can be ranked")
    if rest:
        yield f"Left out: {' and '.join(rest)}. The compare command gives them all."
