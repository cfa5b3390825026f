"""Events such as C1+, M1+ and X1+, taken together as one forecast of the largest flare."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from monitor.records.events import Event
from monitor.records.series import SCOPE, SeriesKey
from monitor.verification.scores.counts import TICKS, to_ticks
from monitor.verification.scores.grouping import WINDOW
from monitor.verification.scores.multicategory import StateScores, mean_scores

LARGEST_FLARE = pl.Schema(
    {"model": pl.String(), "lead": pl.Int64(), "scope": pl.String(), "events": pl.List(pl.String())}
    | dict.fromkeys(("states", "sets", "incoherent", "conflicting", "left_out"), pl.Int64())
    | dict.fromkeys(StateScores._fields, pl.Float64())
    | {"reason": pl.String()}
)
_FORECASTER = ("model", "lead", "scope")
CLASS_ONLY = "a probability of one class alone does not fix the largest flare"
_ALONE = "no other threshold was forecast for the same window"
_FLAWS = {
    "incoherent": "a larger flare was given a higher probability than a smaller one",
    "conflicting": "the outcomes show a larger flare without a smaller one",
}
_SOUND = ~pl.any_horizontal(*_FLAWS)


def largest_flare(pairs: pl.DataFrame) -> pl.DataFrame:
    """LARGEST_FLARE of a frame of PAIRS: a row for each set of events given together.

    C1+, M1+ and X1+ make four states: none, C, M and X. Sets that rate a larger flare likelier
    than a smaller are `incoherent`, and those whose outcomes do the same are `conflicting`.
    Both are counted and left out.
    """
    rows = [
        sets.select(*_FORECASTER, events="event").row(0, named=True) | _scored(sets)
        for sets in _each_kind(pairs)
    ]
    table = pl.DataFrame(rows, schema=LARGEST_FLARE)
    return table.sort(*_FORECASTER, "sets", descending=[False] * 3 + [True], maintain_order=True)


def sound_sets(pairs: pl.DataFrame, *carried: str) -> Iterator[tuple[SeriesKey, pl.DataFrame]]:
    """The sets that `largest_flare` scores, under a key whose event reads as "M1+ X1+".

    Each row is one window. Its outcome and the `carried` columns are lists, smallest flare first.
    """
    for sets in _each_kind(pairs, *carried):
        model, lead, scope, events = sets.select(*_FORECASTER, "event").row(0)
        if len(events) > 1 and not sets["class_only"][0]:
            yield SeriesKey(model, " ".join(events), lead, scope), sets.filter(_SOUND)


def _each_kind(pairs: pl.DataFrame, *carried: str) -> list[pl.DataFrame]:
    """A row for each window, in a frame for each model, lead, scope and list of events."""
    events = {name: Event.parse(name) for name in pairs["event"].unique()}

    def of_event(field: str) -> pl.Expr:
        values = {name: int(getattr(event, field)) for name, event in events.items()}
        return pl.col("event").replace_strict(values, return_dtype=pl.Int64).alias(field)

    def rises(column: str) -> pl.Expr:
        return pl.col(column) != pl.col(column).list.sort(descending=True)

    sets = (
        pairs.with_columns(scope=SCOPE, tick=to_ticks(pairs["probability"]))
        .sort(*_FORECASTER, *WINDOW, of_event("floor"), "event")
        .group_by(
            *_FORECASTER, *WINDOW, of_event("hours"), of_event("class_only"), maintain_order=True
        )
        .agg("event", "tick", "outcome", *carried)
        .with_columns(incoherent=rises("tick"), conflicting=rises("outcome"))
    )
    return [kind for _, kind in sets.group_by(*_FORECASTER, "event", maintain_order=True)]


def _scored(sets: pl.DataFrame) -> dict[str, Any]:
    events = sets["event"][0].to_list()
    if sets["class_only"][0]:
        return {"sets": 0, "left_out": len(sets), "reason": CLASS_ONLY}
    if len(events) == 1:
        return {"sets": 0, "left_out": len(sets), "reason": _ALONE}
    kept = sets.filter(_SOUND)
    row: dict[str, Any] = {
        "states": len(events) + 1,
        "sets": len(kept),
        "left_out": len(sets) - len(kept),
        **{flaw: sets[flaw].sum() for flaw in _FLAWS},
        "reason": "; ".join(why for flaw, why in _FLAWS.items() if sets[flaw].any()) or None,
    }
    if len(kept):
        at_least = kept["tick"].list.to_array(len(events)).to_numpy()
        forecasts = -np.diff(at_least, prepend=TICKS, append=0) / TICKS
        row |= mean_scores(forecasts, kept["outcome"].list.sum().to_numpy())._asdict()
    return row
