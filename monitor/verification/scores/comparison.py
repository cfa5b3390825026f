"""Models ranked by a proper score, on the same windows and the same outcomes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl

from monitor.records.series import SCOPE
from monitor.records.wording import clock, plural
from monitor.verification.scores import kernel, proper
from monitor.verification.scores.bootstrap import FEWEST_DAYS, first_over_second, score_intervals
from monitor.verification.scores.counts import TICKS, Bools, Counts, Floats, Ints, to_ticks
from monitor.verification.scores.grouping import WINDOW
from monitor.verification.scores.references import REFERENCES

Score = Literal["brier", "logarithmic", "spherical"]

RANKING = pl.Schema(
    {"event": pl.String(), "lead": pl.Int64(), "scope": pl.String(), "model": pl.String()}
    | dict.fromkeys(("group", "rank", "pairs", "events", "left_out", "disputed"), pl.Int64())
    | dict.fromkeys(("score", "difference", "difference_low", "difference_high"), pl.Float64())
    | {"worse": pl.Boolean(), "notes": pl.List(pl.String()), "reference": pl.Boolean()}
    | dict.fromkeys(("brier_skill", "tss", "auc"), pl.Float64())
)
_RULES: dict[Score, proper.Rule] = {
    "brier": lambda forecast: proper.brier_rule(forecast) / 2,
    "logarithmic": proper.logarithmic_rule,
    "spherical": proper.spherical_rule,
}
# Flare lists differ now and then. Two models that disagree on more than this share of the windows
# in which either saw a flare were scored against different things, and leaving those windows out
# would keep only the easy ones.
MOST_DISPUTED = 0.1


def compare(
    pairs: pl.DataFrame, score: Score, confidence: float, references: Mapping[str, str] = REFERENCES
) -> pl.DataFrame:
    """RANKING of the models of each event, lead and scope in a frame of PAIRS.

    Models that cannot all be ranked together fall into numbered groups. A model that fits no group
    has no rank and no score, and its `notes` say why. `difference` is a row's score less the best
    model's, and `worse` says that its interval lies above 0. Each of `references` whose column of
    ticks is there follows the models of a group, as a `reference` with no rank. It is scored, and
    set against the best model, on the `pairs` for which it has a forecast, if those are most.
    """
    scoped = pairs.with_columns(scope=SCOPE).partition_by("event", "lead", "scope", as_dict=True)
    rows = [
        {"event": event, "lead": lead, "scope": scope} | row
        for (event, lead, scope), entries in sorted(scoped.items())
        for row in _groups(_Grid(entries, references), _RULES[score], confidence)
    ]
    return pl.DataFrame(rows, schema=RANKING).fill_nan(None)


def _groups(grid: "_Grid", rule: proper.Rule, confidence: float) -> Iterator[dict[str, Any]]:
    groups = list(grid.groups())
    for number, group in enumerate(groups, 1):
        others = next((each for each in groups if each != group), None)
        if others and len(group) == 1:
            yield {
                "model": grid.names[group[0]],
                "pairs": 0,
                "left_out": int(grid.issued[group].sum()),
                "notes": [grid.why_apart(group[0], others)],
                "reference": False,
            }
            continue
        notes = grid.short_lived(group)
        if others and number > 1:
            notes = {model: grid.why_apart(model, others) for model in group}
        for row in _ranked(grid, sorted(group), notes, rule, confidence):
            yield row | {"group": number}


def _ranked(
    grid: "_Grid", group: list[int], notes: dict[int, str], rule: proper.Rule, confidence: float
) -> Iterator[dict[str, Any]]:
    common = grid.common(group)
    flared, days = grid.flared[group[0], common], grid.day[common]
    references = grid.references(group, common)

    def losses(ticks: Ints | Floats, rule: proper.Rule = rule) -> Floats:
        """NaN where there is no forecast."""
        each_way = rule(proper.two_states(np.nan_to_num(ticks.astype(np.float64)) / TICKS))
        each = np.where(flared, each_way[..., 1], each_way[..., 0])
        return np.where(np.isnan(ticks), np.nan, each)

    issued = grid.ticks[group][:, common]
    means = np.array([losses(ticks).mean() for ticks in issued])
    best = losses(issued[means.argmin()])
    to_beat = losses(references.get("climatology", np.full(len(days), np.nan)), _RULES["brier"])
    disputed = int(grid.issued[group].all(axis=0).sum()) - len(days)

    def scored(name: str, ticks: Ints | Floats) -> dict[str, Any]:
        has, own, brier = ~np.isnan(ticks), losses(ticks), losses(ticks, _RULES["brier"])
        both = has & ~np.isnan(to_beat)
        counts = Counts.of(ticks[has].astype(np.int64), flared[has].astype(np.int64))
        _, day = np.unique(days[has], return_inverse=True)
        pairs, events = np.bincount(day), np.bincount(day, flared[has])
        behind = np.array([np.bincount(day, (own - best)[has]), pairs])
        (low,), (high,) = score_intervals(
            first_over_second, behind, confidence, pairs=pairs, events=events
        )
        return {
            "model": name,
            "pairs": int(pairs.sum()),
            "events": int(events.sum()),
            "disputed": disputed,
            "score": own[has].mean(),
            "difference": own[has].mean() - best[has].mean(),
            "difference_low": low,
            "difference_high": high,
            "worse": None if np.isnan(low) else bool(low > 0),
            "brier_skill": 1 - float(kernel.ratio(brier[both].sum(), to_beat[both].sum())),
            "tss": float(kernel.peak(counts).pss_at_base_rate),
            "auc": float(kernel.auc(counts)),
        }

    for at in np.argsort(means, kind="stable"):
        yield scored(grid.names[group[at]], issued[at]) | {
            "rank": 1 + int((means < means[at]).sum()),
            "left_out": int(grid.issued[group[at]].sum()) - len(days),
            "notes": [notes[group[at]]] if group[at] in notes else [],
            "reference": False,
        }
    rows = [scored(name, ticks) for name, ticks in references.items()]
    for row in sorted(rows, key=lambda row: row["difference"]):
        partly = (
            f"{row['model']} has a forecast for {row['pairs']:,} of the {len(days):,} pairs, so it "
            "is scored, and set against the best model, on those alone."
        )
        limits = [partly] if row["pairs"] < len(days) else []
        yield row | {"left_out": 0, "notes": limits, "reference": True}


class _Grid:
    """The pairs of one event, lead and scope, with a row for each model and a column per window.

    Models are known by their row, which is their place in `names`.
    """

    def __init__(self, pairs: pl.DataFrame, references: Mapping[str, str]) -> None:
        self.names: list[str] = pairs["model"].unique().sort().to_list()
        # Windows that open within the same hour nearly always hold the same flares.
        pairs = pairs.sort("opens").with_columns(pl.col("opens") // 60 * 60)
        pairs = pairs.unique(["model", *WINDOW], keep="first")
        windows = pairs.select(WINDOW).unique().sort(WINDOW).with_row_index("column")
        self.day = windows["date"].rle_id().to_numpy()
        self._opens = windows["opens"].to_numpy()
        placed = pairs.join(windows, on=WINDOW)
        cells = (placed["model"].rank("dense").to_numpy() - 1, placed["column"].to_numpy())
        shape = (len(self.names), len(windows))
        self.issued, self.flared = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=bool)
        self.ticks = np.zeros(shape, dtype=np.int64)
        self.issued[cells] = True
        self.flared[cells] = placed["outcome"].to_numpy()
        self.ticks[cells] = to_ticks(placed["probability"])
        self._references = {}
        for name, column in references.items():
            if column in placed.columns:
                self._references[name] = np.full(shape, np.nan, dtype=np.float32)  # which is exact
                self._references[name][cells] = placed[column].cast(pl.Float32).to_numpy()

        # For each two models: their common windows, those in which either saw a flare, and those
        # in which only one did.
        issued, flared = self.issued.astype(np.float32), self.flared.astype(np.float32)
        self._overlap, one_sided = issued @ issued.T, flared @ (issued - flared).T
        self._disputed = one_sided + one_sided.T
        self._either = self._disputed + flared @ flared.T
        forgiven = np.maximum(MOST_DISPUTED * self._either, self._overlap > 1)  # at least one
        self._agree = self._disputed <= forgiven

    def common(self, models: Sequence[int]) -> Bools:
        """The windows that all these models forecast, and for which they have one outcome."""
        flared = self.flared[list(models)]
        return np.asarray(self.issued[list(models)].all(axis=0) & (flared == flared[0]).all(axis=0))

    def references(self, models: Sequence[int], windows: Bools) -> dict[str, Floats]:
        """Those that have most of the windows, in ticks or NaN.

        Each model has its own, and that of the longest record comes first. Gaps stay gaps: the
        windows' own base rate would be hindsight, and that of the first few days too easy to beat.
        """
        longest_first = sorted(models, key=lambda model: -self.issued[model].sum())
        found = {}
        for name, ticks in self._references.items():
            own = ticks[longest_first][:, windows].astype(np.float64)
            found[name] = own[np.isnan(own).argmin(axis=0), np.arange(own.shape[1])]
        return {name: ticks for name, ticks in found.items() if np.isnan(ticks).mean() <= 0.5}

    def groups(self) -> Iterator[list[int]]:
        """Every model once, in groups that have enough windows in common to be ranked.

        Within a group, the models that share the most days come first.
        """
        left = list(range(len(self.names)))
        while left:
            group = self._first_group(left)
            yield group
            left = [model for model in left if model not in group]

    def _first_group(self, models: list[int]) -> list[int]:
        """Start from the two that share most, and add others while enough common days remain."""
        shared = np.triu((self._overlap - self._disputed) * self._agree, 1)[np.ix_(models, models)]
        if not shared.any():
            return models[:1]
        group = [models[at] for at in np.unravel_index(shared.argmax(), shared.shape)]
        common = self.common(group)
        enough = min(FEWEST_DAYS, self._days(common) / 2)
        while True:
            remaining = {
                model: common & self.common([group[0], model])
                for model in models
                if model not in group and self._agree[model, group].all()
            }
            best = max(remaining, key=lambda model: self._days(remaining[model]), default=None)
            if best is None or self._days(remaining[best]) < enough:
                return group
            group, common = [*group, best], remaining[best]

    def why_apart(self, model: int, others: Sequence[int]) -> str:
        """Why a model is not ranked with a group of others."""
        name, nearest = self.names[model], max(others, key=lambda at: self._overlap[model, at])
        rival = self.names[nearest]
        apart = f"{name} is not ranked with {rival if len(others) == 1 else 'the others'}:"
        for other in others:
            if not self._agree[model, other]:
                return (
                    f"{apart} its outcome differs from that of {self.names[other]} in "
                    f"{self._disputed[model, other]:,.0f} of the {self._either[model, other]:,.0f} "
                    "windows where either has a flare. Score both against one list of flares, in "
                    "windows that open at the same time."
                )
        together = self._days(self.common([model, nearest]))
        same_dates = np.intersect1d(self.day[self.issued[model]], self.day[self.issued[nearest]])
        own, theirs = self._usual_opening(model), self._usual_opening(nearest)
        if own != theirs and together < len(same_dates) / 2:
            return (
                f"{apart} its windows open in the hour from {own} and those of {rival} in that "
                f"from {theirs}, so they hold different flares."
            )
        if not together:
            return f"{apart} they have no scored window in common."
        return (
            f"{apart} it would cut their common days from {self._days(self.common(others)):,} to "
            f"{self._days(self.common([*others, model])):,}. It shares "
            f"{plural(together, 'day')} with {rival}."
        )

    def short_lived(self, group: Sequence[int]) -> dict[int, str]:
        """Where the group shares under half of its days, a warning for those that lack most."""
        every = self._days(np.asarray(self.issued[list(group)].any(axis=0)))
        shared = self._days(self.common(group))
        lacking = {model: every - self._days(self.issued[model]) for model in group}
        least = max(min(max(lacking.values()), (every - shared) / 2), 1)
        return {
            model: f"{self.names[model]} lacks {days:,} of the {every:,} days, and the ranking "
            f"rests on {shared:,}."
            for model, days in lacking.items()
            if shared < every / 2 and days >= least
        }

    def _days(self, windows: Bools) -> int:
        return int(np.count_nonzero(np.bincount(self.day[windows])))

    def _usual_opening(self, model: int) -> str:
        return clock(int(np.bincount(self._opens[self.issued[model]]).argmax()))
