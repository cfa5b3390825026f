"""Models set beside each other and beside the references, and what that comes to in words."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from monitor.engine.records import Records
from monitor.pairing.outcomes import outcomes
from monitor.pairing.pairs import VALID_FROM
from monitor.records.days import ALL_TIME, Days
from monitor.records.events import Event
from monitor.records.series import CONSENSUS_NAMES, SeriesKey
from monitor.records.wording import listed, plural
from monitor.settings.scoring import RulesOf
from monitor.status.history import History
from monitor.verification.scores import comparison, largest_flare
from monitor.verification.scores.counts import to_ticks
from monitor.verification.scores.grouping import series_in
from monitor.verification.scores.references import FLARE_HISTORY, REFERENCES

Row = Mapping[str, Any]


def pairs_of(histories: Iterable[History], days: Days = ALL_TIME) -> pl.DataFrame:
    """records.PAIRS with a column for each of REFERENCES, as `skill` and `compare` take them."""
    return pl.concat(
        history.plain_pairs()
        .with_columns(
            history.pairs.get_column(name, default=pl.lit(None)).cast(pl.Int64).alias(name)
            for name in REFERENCES.values()
        )
        .filter(pl.col("date").is_between(*days))
        for history in histories
    )


def disputes(records: Records, rules_of: RulesOf) -> Iterator[str]:
    """Of pairs whose outcomes are not those of the flares given with them, as for another event.

    Flare history then forecasts something else than the model does, and is too easy to beat.
    """
    if not records.seen:
        return
    windows = records.pairs.with_columns(valid_from=VALID_FROM)
    for (model, event), own in windows.group_by("model", "event", maintain_order=True):
        by_flares = outcomes(own, Event.parse(event), records.seen, rules_of(model))
        known = by_flares >= 0
        flared = by_flares[known] + own["outcome"].to_numpy()[known]
        differing, either = int((flared == 1).sum()), int((flared > 0).sum())
        if differing > max(comparison.MOST_DISPUTED * either, 2):
            yield (
                f"the outcomes of {model} {event} differ from the flares in {differing:,} of the "
                f"{either:,} windows where either has one. Check its event and its windows' times: "
                "until they agree, its skill over flare history means nothing"
            )


def ranking(
    pairs: pl.DataFrame, score: comparison.Score, confidence: float, derived: Collection[str] = ()
) -> pl.DataFrame:
    """RANKING, with each group's `verdict`, and with notes on what would let more models in.

    Beside other models, the `derived` are references: they take no rank, and cost no common day.
    """
    references = dict(REFERENCES)
    if len(models := pairs.filter(~pl.col("model").is_in(list(derived)))):
        window = ("event", "lead", "date", "region", pl.col("opens") // 60)
        for name in sorted(derived):
            column = "consensus" if name in CONSENSUS_NAMES else REFERENCES[FLARE_HISTORY]
            if column in models and models[column].is_not_null().any():
                continue  # the flares give it, on each model's own windows
            own = pairs.filter(model=name)
            own = own.select(*window, pl.Series(column, to_ticks(own["probability"])))
            on = ("event", "lead", "date", "region", "opens")
            joined = models.select(window).join(own, on, "left", maintain_order="left")
            models = models.with_columns(joined[column])
            references |= {} if column in references.values() else {name: column}
        pairs = models
    table, known = comparison.compare(pairs, score, confidence, references), series_in(pairs)
    rows: list[Row] = []
    for _, members in table.group_by("event", "lead", "scope", "group", maintain_order=True):
        group = members.to_dicts()
        verdict = _verdict(group, score) if group[0]["group"] else None
        for row in group:
            if not row["reference"]:
                key = SeriesKey(*(row[name] for name in SeriesKey._fields))
                row["notes"] += [*_isolation(key.model, known), *_ways_to_meet(key, known)]
            rows.append(row | {"verdict": verdict})
    return pl.DataFrame(rows, schema=pl.Schema({**table.schema, "verdict": pl.String()}))


def _verdict(group: Sequence[Row], score: str) -> str | None:
    """One sentence on the best model and the next. A lone model meets the best reference."""
    if len(group) == 1:
        return None
    best, rival, *rest = group
    name = "Brier" if score == "brier" else score
    first, second = (rival, best) if rival["difference"] < 0 else (best, rival)
    both = f"{first['model']} and {second['model']}"
    if not rival["difference"]:
        return f"{both} have the same {name} score."
    # On the rival's pairs, which for a reference may be fewer.
    saved = abs(rival["difference"]) / max(rival["score"], rival["score"] - rival["difference"])
    lower = f"{name} score is {f'{saved:.0%}' if saved >= 0.01 else 'under 1%'} lower"
    if rival["worse"] is None:
        return (
            f"It is too soon to tell {both} apart: they share {plural(rival['pairs'], 'pair')}, "
            f"{rival['events']:,} with a flare."
        )
    if rival["worse"] or rival["difference_high"] < 0:
        beaten = [second, *(row for row in rest if row["worse"] and not row["reference"])]
        if len(beaten) > 1:
            names = listed((row["model"] for row in beaten), 3)
            return f"{best['model']} is better than {names}, beyond chance."
        return f"{first['model']} is better than {second['model']}, beyond chance: its {lower}."
    return f"{first['model']} is ahead of {second['model']}, but that may be chance: its {lower}."


def largest_flares(pairs: pl.DataFrame) -> pl.DataFrame:
    """LARGEST_FLARE, with `advice` on what would let in the forecasts of one class alone."""
    table = largest_flare.largest_flare(pairs)
    advice = [
        _cumulative_advice(model, events[-1]) if reason == largest_flare.CLASS_ONLY else None
        for model, events, reason in table.select("model", "events", "reason").rows()
    ]
    return table.with_columns(advice=pl.Series(advice, dtype=pl.String))


def _cumulative_advice(model: str, event: str) -> str:
    """How to have a model's forecasts of one class alone scored as that class or above."""
    wider = _cumulative(event)
    return (
        f"To score the {event} forecasts of {model} as {wider}, {_setting(model, 'cumulative')}. "
        "That does not change pairs that came with their outcomes: give those as "
        f"{wider}, with an outcome of 1 for any larger flare too."
    )


def _isolation(model: str, known: Collection[SeriesKey]) -> list[str]:
    """A sentence to say so, if this model forecasts nothing that any of the others do."""
    own = {key[1:] for key in known if key.model == model}
    others = {key[1:] for key in known if key.model != model}
    if not others or own & others:
        return []
    return [
        f"{model} shares no event, lead and scope with another model, so it is compared with none. "
        "To be ranked together, models must forecast the same thing."
    ]


def _ways_to_meet(key: SeriesKey, known: Collection[SeriesKey]) -> list[str]:
    """The settings that would let this series be ranked with models that it now cannot be."""
    met = {other.model for other in known if other[1:] == key[1:]}
    wider = _cumulative(key.event)
    strangers = [
        other
        for other in known
        if other.model not in met and other.lead == key.lead and _cumulative(other.event) == wider
    ]
    ways = []
    if (
        any(other.event == wider != key.event for other in strangers)
        and key._replace(event=wider) not in known
    ):
        ways.append(
            f"{key.event} leaves out larger flares, so it is not ranked with {wider}. "
            + _cumulative_advice(key.model, key.event)
        )
    if (
        any(other.scope == "disk" for other in strangers)
        and key._replace(scope="disk") not in known
    ):
        ways.append(
            "Forecasts for regions are not ranked with those for the whole disk. To combine the "
            f"regions of {key.model} into a whole-disk forecast, "
            f"{_setting(key.model, 'full_disk')}. "
            "For a file of pairs, give that --config to `compare` instead."
        )
    return ways


def ways_to_join(outsiders: Iterable[SeriesKey], field: Collection[SeriesKey]) -> list[str]:
    """`_ways_to_meet` for the series that the chosen event leaves out, with no repeats."""
    return sorted({way for key in outsiders for way in _ways_to_meet(key, {*field, key})})


def _cumulative(event: str) -> str:
    return str(replace(Event.parse(event), class_only=False))


def _setting(model: str, name: str) -> str:
    quoted = json.dumps(model, ensure_ascii=False)
    return (
        f"add `models: {{{quoted}: {{{name}: true}}}}` to your settings file, "
        "and apply it to the database with `flare-monitor check --repair --config FILE`"
    )
