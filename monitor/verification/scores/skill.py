"""Skill against the reference forecasts, over a period or through time, and the league."""

from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from monitor.records.days import ALL_TIME, Days
from monitor.records.errors import InputError
from monitor.records.events import Event
from monitor.records.series import HISTORY_NAMES, SeriesKey
from monitor.verification.scores import bootstrap
from monitor.verification.scores.counts import TICKS, Floats, to_ticks
from monitor.verification.scores.grouping import SERIES, daily_sums, each_series
from monitor.verification.scores.kernel import ratio
from monitor.verification.scores.largest_flare import sound_sets
from monitor.verification.scores.references import (
    FLARE_HISTORY,
    REFERENCES,
    known_lag,
    with_references,
)

SCORES = ("brier", "rps")
SKILL = pl.Schema(
    {**SERIES, "score": pl.String(), "reference": pl.String()}
    | {"first": pl.Date(), "last": pl.Date(), "pairs": pl.Int64(), "events": pl.Int64()}
    | dict.fromkeys(("model_score", "reference_score"), pl.Float64())
    | dict.fromkeys(("skill", "skill_low", "skill_high"), pl.Float64())
)
_SHORTEST_ROLLING, _LONGEST_ROLLING = bootstrap.FEWEST_DAYS, 36_525
_ERRORS = ("error", *REFERENCES)
_TOGETHER = (("climatology", "persistence"), (FLARE_HISTORY,))  # which have the same days


def skill(
    pairs: pl.DataFrame,
    confidence: float,
    days: Days = ALL_TIME,
    rolling: int | None = None,
    scores: Collection[str] = SCORES,
    references: Collection[str] = REFERENCES,
) -> pl.DataFrame:
    """SKILL of a frame of PAIRS: a row for each series, reference and period.

    A series has rows for flare history where the frame's column `flare_history` has any of its
    period. Each reference is scored on the pairs for which it has a forecast.

    The `score` of a series is "brier". Events that a model forecasts together also get rows for
    their ranked probability score, "rps", under an `event` such as "M1+ X1+".

    The period is `days`. With `rolling`, the periods are that many days long, and end on the last
    day of each month in `days` and on the newest day. Earlier pairs make the references,
    unless the frame has their columns.
    """
    if rolling is not None and not _SHORTEST_ROLLING <= rolling <= _LONGEST_ROLLING:
        raise InputError(
            f"a rolling period is {_SHORTEST_ROLLING} to {_LONGEST_ROLLING:,} days; got {rolling}"
        )
    if "flare_history" not in pairs.columns:
        pairs = pairs.with_columns(flare_history=pl.lit(None, pl.Int64))
    if has_references := all(column in pairs.columns for column in REFERENCES.values()):
        pairs = pairs.filter(_needed(days, rolling))
    rows = [
        key._asdict() | {"score": score} | row
        for score, key, errors in _errors(pairs, scores, has_references)
        for row in _periods(errors, confidence, days, rolling, references)
    ]
    order = ("model", "score", "event", "scope", "lead", "last", "reference")
    return pl.DataFrame(rows, schema=SKILL).fill_nan(None).sort(order)


def series_skill(
    key: SeriesKey, scored: pl.DataFrame, confidence: float, days: Days, rolling: int | None = None
) -> pl.DataFrame:
    """The Brier rows of `skill`, far sooner, for one series' pairs that have their references."""
    errors = _with_errors(scored.filter(_needed(days, rolling)))
    periods = _periods(errors, confidence, days, rolling)
    rows = [key._asdict() | {"score": "brier"} | row for row in periods]
    return pl.DataFrame(rows, schema=SKILL).fill_nan(None).sort("last", "reference")


def league(skills: pl.DataFrame, derived: Collection[str] = ()) -> pl.DataFrame:
    """Who adds most to counting flares? One period's Brier rows of SKILL against flare history.

    Each series is measured on its own event and windows, so all that forecast one `class` at one
    lead share a table, best first. Those with no interval come last, since they are no evidence.
    Of the `derived` models, flare history is left out, and the consensus has no `rank`. Nor has
    a series that met no flare, among which the lowest forecast always wins.
    """
    skills = skills.filter(~pl.col("model").is_in([m for m in derived if m in HISTORY_NAMES]))
    rows = skills.filter(score="brier", reference=FLARE_HISTORY).drop_nulls("skill")
    floors = {event: Event.parse(event).floor for event in rows["event"].unique()}
    floor = pl.col("event").replace_strict(floors, return_dtype=pl.Int64)
    names = {event: str(Event(each)) for event, each in floors.items()}
    ranked = ~pl.col("model").is_in(list(derived)) & (pl.col("events") > 0)
    return (
        rows.sort("lead", floor, pl.col("skill_low").is_null(), -pl.col("skill"), "model", "event")
        .with_columns(pl.col("event").replace(names).alias("class"))
        .with_columns(rank=pl.when(ranked).then(ranked.cum_sum().over("class", "lead")))
        .cast({"rank": pl.Int64})
    )


def _needed(days: Days, rolling: int | None) -> pl.Expr:
    return pl.col("date").is_between(days.first - timedelta(rolling or 0), days.last)


def _errors(
    pairs: pl.DataFrame, scores: Collection[str], has_references: bool
) -> Iterator[tuple[str, SeriesKey, pl.DataFrame]]:
    """Each forecast's date, outcome and `_ERRORS`. They are null where a reference has none."""
    scored = []
    for key, series in each_series(pairs):
        ticked = series.with_columns(tick=to_ticks(series["probability"]))
        errors = _with_errors(ticked if has_references else with_references(ticked, known_lag(key)))
        scored.append(errors)
        if "brier" in scores:
            yield "brier", key, errors
    if not scored or "rps" not in scores:
        return
    for key, sets in sound_sets(pl.concat(scored), *_ERRORS):
        # The ranked probability score is the mean of the thresholds' Brier scores.
        each = (pl.col(name).list for name in _ERRORS)
        means = (pl.when(~errors.contains(None)).then(errors.mean()) for errors in each)
        yield "rps", key, sets.select("date", pl.col("outcome").list.max(), *means)


def _with_errors(scored: pl.DataFrame) -> pl.DataFrame:
    return scored.with_columns(
        ((pl.col(forecast) / TICKS - pl.col("outcome")) ** 2).alias(name)
        for name, forecast in zip(_ERRORS, ("tick", *REFERENCES.values()), strict=True)
    )


def _periods(
    errors: pl.DataFrame,
    confidence: float,
    days: Days,
    rolling: int | None,
    references: Collection[str] = REFERENCES,
) -> Iterator[dict[str, Any]]:
    within = errors["date"].filter(errors["date"].is_between(*days))
    if within.is_empty():
        return
    whole = Days.of(within)
    periods = _rolling_periods(whole, rolling) if rolling else [whole]
    for together in _TOGETHER:
        if not (names := [name for name in together if name in references]):
            continue
        terms = (pl.col("outcome").is_not_null(), *map(pl.col, ("outcome", "error", *names)))
        dates, daily = daily_sums(errors.drop_nulls(names), *terms)
        for period in periods:
            inside = (dates >= np.datetime64(period.first)) & (dates <= np.datetime64(period.last))
            if rolling and inside.sum() < min(bootstrap.FEWEST_DAYS, rolling / 2):
                continue
            if FLARE_HISTORY in names and not inside.any():
                continue
            first = dates[inside][0].item() if inside.any() else period.first
            for row in _against(names, daily[:, inside], confidence):
                yield {"first": first, "last": period.last} | row


def _rolling_periods(whole: Days, length: int) -> list[Days]:
    days = (whole.first + timedelta(n) for n in range((whole.last - whole.first).days))
    ends = [*(day for day in days if (day + timedelta(1)).day == 1), whole.last]
    return [Days(end - timedelta(days=length - 1), end) for end in ends]


def _against(names: Sequence[str], daily: Floats, confidence: float) -> Iterator[dict[str, Any]]:
    def skills(errors: Floats) -> Floats:
        return 1 - ratio(errors[0], errors[1:])

    low, high = bootstrap.score_intervals(
        skills, daily[2:], confidence, pairs=daily[0], events=daily[1]
    )
    totals = daily.sum(axis=1)
    (pairs, events), errors = totals[:2], totals[2:]
    for at, reference in enumerate(names):
        yield {
            "reference": reference,
            "pairs": int(pairs),
            "events": int(events),
            "model_score": float(ratio(errors[0], pairs)),
            "reference_score": float(ratio(errors[1 + at], pairs)),
            "skill": skills(errors)[at],
            "skill_low": low[at],
            "skill_high": high[at],
        }
