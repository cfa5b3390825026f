"""Commands that look deeper than the verdict, in a file of pairs or in the database."""

import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby
from typing import Annotated, Literal

import numpy as np
import polars as pl
import typer

from monitor.cli import inputs
from monitor.cli.output import (
    Format,
    Row,
    console,
    key_of,
    note,
    print_rows,
    say,
    show,
    warn,
    write,
)
from monitor.records.errors import InputError
from monitor.records.limits import FIRST_YEAR
from monitor.records.series import HISTORY_NAMES, Selection, SeriesKey
from monitor.records.spreadsheet import write_csv
from monitor.records.wording import between, clock, exact_percent, listed, number, percent, plural
from monitor.status.comparing import largest_flares, ranking, ways_to_join
from monitor.verification.scores.bootstrap import INTERVAL_NEEDS
from monitor.verification.scores.contingency import contingency
from monitor.verification.scores.curves import Curves
from monitor.verification.scores.grouping import series_in
from monitor.verification.scores.hard_days import DAYS_AFTER_FLARE
from monitor.verification.scores.references import FLARE_HISTORY, REFERENCES
from monitor.verification.scores.simulation import KUBO_CASES
from monitor.verification.scores.skill import league, skill

app = typer.Typer()


@app.command()
@inputs.bundled()
def compare(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    score: Annotated[
        Literal["brier", "logarithmic", "spherical"], typer.Option(help="The score to rank by.")
    ] = "brier",
    all_scores: Annotated[
        bool, typer.Option("--all-scores", help="Show Brier skill, TSS and AUC too.")
    ] = False,
) -> None:
    """Rank the models of each event on their common days, beside the reference forecasts."""
    pairs = given.pairs()
    if missing := sorted(set(given.model or ()) - {*pairs["model"].unique(), *REFERENCES}):
        hidden = (history.key for history in given.histories(Selection(missing, None, given.lead)))
        ways = ways_to_join(hidden, series_in(pairs))
        raise InputError(". ".join([f"no scored pairs match for {', '.join(missing)}", *ways]))
    confidence = given.confidence
    # The consensus is ranked if it is asked for by name.
    derived = {m for m in given.derived if m in HISTORY_NAMES or not given.model}
    table = ranking(pairs, score, confidence, derived)
    show(table.to_dicts(), output, lambda rows: _print_ranking(rows, score, confidence, all_scores))


@app.command("largest-flare")
@inputs.bundled(without=["event"])
def show_largest_flare(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
) -> None:
    """Score C1+, M1+ and X1+ together, as one forecast of the day's largest flare."""
    show(largest_flares(given.pairs()).to_dicts(), output, print_largest_flare)


@app.command()
@inputs.bundled()
def curves(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    bins: Annotated[int, typer.Option(min=1, max=100, help="Bins of the reliability table.")] = 10,
) -> None:
    """Show reliability, the isotonic curve, PSS, ROC and economic value as numbers."""
    confidence, rows = given.confidence, []
    for history in given.scored_histories():
        view = history.view(confidence, given.days)
        tables = Curves.of(view.windows["all"].counts, view.inflation, confidence, bins)._asdict()
        rows.append(view.key._asdict() | {name: each.to_dicts() for name, each in tables.items()})
    if output == Format.CSV:  # a row for each point
        rows = [
            key_of(row)._asdict() | {"curve": name} | point
            for row in rows
            for name in Curves._fields
            for point in row[name]
        ]
    show(rows, output, lambda rows: print_curves(rows, confidence))


_POINTS_SHOWN = 12


_USUAL = {"brier_skill": "Brier\nskill", "tss": "TSS", "auc": "AUC"}


def _print_ranking(rows: Sequence[Row], score: str, confidence: float, all_scores: bool) -> None:
    usual = _USUAL if all_scores else {}

    def cells(row: Row) -> list[object]:
        behind: list[object] = [""] * 2
        if row["rank"] != 1:
            ends = row["difference_low"], row["difference_high"]
            behind = [number(row["difference"], "+.4f"), between(*ends, "+.4f")]
        figures = (number(row[name], ".2f") for name in usual)
        rank = row["rank"] or ("ref.*" if row["notes"] else "ref.")
        return [row["model"], rank, f"{row['score']:.4f}", *behind, *figures]

    headings = ("model", "rank", score.title(), "behind", _interval(confidence), *usual.values())
    alone = defaultdict[str, list[str]](list)
    groups = [list(each) for _, each in groupby(rows, lambda row: (key_of(row)[1:], row["group"]))]
    few = len(groups) <= 2
    # Among many series, those with no rival are only named.
    rivalled = any(row["rank"] for _, *others in groups for row in others)
    for first, *others in groups:
        target = str(key_of(first | {"model": ""})).strip()
        if not first["group"] or (rivalled and not any(row["rank"] for row in others)):
            for row in (row for row in (first, *others) if not row["reference"]):
                alone[row["model"]].append(target)
            continue
        say(f"{target}: {_shared(first)}", style="bold")
        print_rows(headings, map(cells, (first, *others)), spaced=False)
        limits = [text for row in (first, *others) if row["rank"] for text in row["notes"]]
        say("\n".join([*filter(None, [first["verdict"]]), *(limits if few else ()), ""]))
    for model, targets in alone.items():
        say(f"{model} has no rival for {listed(targets, 3)}.")
    if few:
        for text in dict.fromkeys(t for row in rows if row["model"] in alone for t in row["notes"]):
            say(text)
    elif any(row["notes"] for row in rows if not row["reference"]):
        say("--event or --model shows what limits a comparison.")
    if alone:
        say("`flare-monitor skill` ranks models that share no windows.")
    partial = any(row["notes"] for row in rows if row["reference"])
    note(
        f"Lower is better. An interval needs {INTERVAL_NEEDS}."
        + (
            "\n* Scored, and set against the best, on only the pairs that it has."
            if partial
            else ""
        )
        + ("\nBrier skill is over climatology, and TSS is at the base rate." if usual else "")
    )


def _shared(row: Row) -> str:
    shared = f"{plural(row['pairs'], 'common pair')}, {row['events']:,} with a flare"
    if row["disputed"]:
        return f"{shared}; {row['disputed']:,} more left out, where the outcomes differ"
    return shared


def print_largest_flare(rows: Sequence[Row]) -> None:
    figures = ("states", "sets", "incoherent", "brier", "rps", "logarithmic", "spherical")
    if scored := [row for row in rows if row["states"]]:
        print_rows(("series", *figures), ([_set(row), *map(row.get, figures)] for row in scored))
        note("Lower is better. Each row is scored on its own days and states.")
    for row in rows:
        if row["left_out"]:
            console().print(f"{_set(row)}: {row['left_out']:,} left out, since {row['reason']}")
    for advice in dict.fromkeys(row["advice"] for row in rows if row["advice"]):
        console().print(f"\n{advice}")


def print_curves(rows: Sequence[Row], confidence: float) -> None:
    for row in rows:
        for name in ("reliability", "isotonic", "thresholds", "economic_value"):
            points = row[name]
            if name != "reliability" and len(points) > _POINTS_SHOWN:
                step = (len(points) - 1) / (_POINTS_SHOWN - 1)
                points = [points[round(at * step)] for at in range(_POINTS_SHOWN)]
            console().print(f"{key_of(row)}: {name.replace('_', ' ')}", style="bold")
            headings = [heading.replace("_", "\n") for heading in points[0]]
            print_rows(headings, (point.values() for point in points), labelled=False)
    note(
        f"A reliable model's frequency falls between consistency low and high "
        f"{exact_percent(confidence)} of the time. --format json gives every point of each curve."
    )


def _set(row: Row) -> SeriesKey:
    return key_of(row | {"event": " ".join(row["events"])})


@app.command("skill")
@inputs.bundled()
def show_skill(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    rolling: Annotated[
        int | None,
        typer.Option(metavar="DAYS", help="Skill through time: over this many days, each month."),
    ] = None,
    fail_below: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Exit 1 if a series' Brier skill is below this, or undefined. The reference is "
            "flare history, or climatology where there is none.",
        ),
    ] = None,
) -> None:
    """Measure skill against flare history, climatology and persistence."""
    if fail_below is not None and not fail_below <= 1:
        raise InputError(f"skill is at most 1; got --fail-below {fail_below:g}")
    pairs = given.pairs(with_earlier=True)
    derived = given.derived
    table = skill(pairs, given.confidence, given.days, rolling)
    if output != Format.TABLE:
        write(table.to_dicts(), output)
    elif table.is_empty():
        console().print("No rolling period has enough scored days yet.")
    elif rolling or given.model or (ranks := league(table, derived)).is_empty():
        _print_skill(table, given.confidence)
    else:
        _print_league(ranks, table, given.confidence)
    if fail_below is not None:
        # Or a misspelt name would pass for ever.
        if missing := sorted(set(given.model or ()) - {key.model for key in given.present}):
            raise InputError(f"--fail-below has no series of {listed(missing)} to judge")
        judged = {key for key in given.present if given.model or key.model not in derived}
        _fail_below(fail_below, table, judged)


def _fail_below(least: float, table: pl.DataFrame, judged: Collection[SeriesKey]) -> None:
    """Through time, each series is judged by its newest period."""
    if not judged:
        raise InputError("--fail-below has no series to judge")
    rows = table.filter(pl.col("reference") != "persistence", score="brier")
    rows = rows.sort("last", pl.col("reference") == FLARE_HISTORY)
    deciding = {key_of(row): row for row in rows.to_dicts()}
    failures = []
    for key in sorted(judged):
        row = deciding.get(key)
        if not row or row["skill"] is None:
            failures.append(f"{key}: its skill is undefined, for want of scored days or flares")
        elif row["skill"] < least:
            failures.append(
                f"{key}: skill {row['skill']:+.3f} against {row['reference']} is below {least:g}"
            )
    if failures:
        warn("\n".join(failures))
        raise typer.Exit(1)


def _print_league(ranks: pl.DataFrame, table: pl.DataFrame, confidence: float) -> None:
    headings = ("model", "rank", "event", "pairs", "flares", "skill", _interval(confidence))
    flareless = []
    for (name, lead), rows in ranks.group_by("class", "lead", maintain_order=True):
        if not rows["events"].sum() and ranks["events"].sum():
            flareless.append(f"{name} (day {lead})")
            continue
        console().print(f"{name} (day {lead}): skill over flare history", style="bold")
        print_rows(
            headings,
            (
                [*map(row.get, ("model", "rank", "event", "pairs", "events")), *_skill(row)]
                for row in rows.to_dicts()
            ),
        )
    if flareless:
        say(f"No flare came, so nothing is ranked, for {listed(flareless)}.\n")
    others = table.filter(~pl.col("model").is_in(HISTORY_NAMES), score="brier")
    if len(others := others.join(ranks, on=SeriesKey._fields, how="anti")):
        _print_skill_tables(others.filter(reference="climatology"), confidence)
    note(f"{_SKILL_NOTE}\nEach model has its own days. --model adds the other references.")


def _print_skill(table: pl.DataFrame, confidence: float) -> None:
    _print_skill_tables(table, confidence)
    note(f"{_SKILL_NOTE}\nEach row has its own days; `compare` ranks models on the same ones.")


def _print_skill_tables(table: pl.DataFrame, confidence: float) -> None:
    headings = ("series", "from", "to", "pairs", "flares", "skill", _interval(confidence))
    for score, title in (("brier", "Brier skill"), ("rps", "Ranked probability skill")):
        for reference in _STRONGEST_FIRST:
            if rows := table.filter(score=score, reference=reference).to_dicts():
                console().print(f"{title} over {reference.replace('-', ' ')}", style="bold")
                counts = ("first", "last", "pairs", "events")
                print_rows(headings, ([key_of(r), *map(r.get, counts), *_skill(r)] for r in rows))


_STRONGEST_FIRST = sorted(REFERENCES, key=lambda name: name != FLARE_HISTORY)
_SKILL_NOTE = (
    "Skill is 1 when perfect, and 0 when no better than the reference. Trust it only with an "
    f"interval.\nAn interval needs {INTERVAL_NEEDS}."
)


def _skill(row: Row) -> list[object]:
    figure = None if row["skill"] is None else number(row["skill"], "+.2f")
    return [figure, between(row["skill_low"], row["skill_high"], "+.2f")]


def _interval(confidence: float) -> str:
    return f"{exact_percent(confidence)} interval"


_COUNTS = {
    "hits": "hits",
    "misses": "misses",
    "false_alarms": "false alarms",
    "correct_negatives": "correct negatives",
}
_SCORES = {
    "pod": "POD",
    "far": "FAR",
    "pofd": "POFD",
    "frequency_bias": "frequency bias",
    "csi": "CSI",
    "hss": "HSS",
    "pss": "PSS",
}


def parse_probability(given: str | float) -> float:
    """Typer passes an option's default through here too."""
    text = str(given)
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise typer.BadParameter(f"write it as 0.5 or 50%; got {text!r}") from None


@app.command("contingency")
@inputs.bundled()
def show_contingency(
    given: inputs.Inputs,
    threshold: Annotated[
        float,
        typer.Option(
            parser=parse_probability, metavar="T", help='"Yes" is this or more, such as 0.5 or 50%.'
        ),
    ],
    output: inputs.FormatOption = Format.TABLE,
    quiet_days: Annotated[
        int, typer.Option(min=1, max=3650, help="The days with no flare that make a quiet spell.")
    ] = 30,
    worst: Annotated[
        int, typer.Option(min=0, max=100_000, help="How many misses and false alarms to print.")
    ] = 5,
) -> None:
    """Count hits, misses and false alarms at a threshold, and score them, with intervals."""
    pairs = given.pairs(with_earlier=True)
    confidence = given.confidence
    table = contingency(
        pairs, threshold, confidence, given.days, quiet_days=quiet_days, worst=worst
    )
    show(
        table.to_dicts(),
        output,
        lambda rows: _print_contingency(rows, confidence, quiet_days, worst),
    )


def _print_contingency(rows: Sequence[Row], confidence: float, quiet_days: int, worst: int) -> None:
    if len(rows) > _MOST_IN_DETAIL:
        _print_side_by_side(rows)
        note(f"{_SCORES_NOTE} --model and --event give intervals and the hard days.")
        return
    for row in rows:
        _print_series(row, worst)
    note(
        f"{_SCORES_NOTE} POFD is the share of quiet windows warned of. In brackets are "
        f"{exact_percent(confidence)} intervals, which need {INTERVAL_NEEDS}. After quiet: "
        f"{plural(quiet_days, 'day')} with no flare came before. After a flare: the next "
        f"{DAYS_AFTER_FLARE} days."
    )


_MOST_IN_DETAIL = 3
_SCORES_NOTE = (
    "POD is the share of flares warned of, and FAR the share of warnings that were false. "
    "HSS and PSS (or TSS) are 1 when perfect and 0 for a guess."
)


def _print_series(row: Row, worst: int) -> None:
    out = console()
    period = f"{row['first']} to {row['last']}"
    out.print(
        f'{key_of(row)}, {period}: "yes" from {exact_percent(row["threshold"])}', style="bold"
    )
    tables = (row, row["after_quiet"], row["after_flare"])
    counts = [[label, *(table[name] for table in tables)] for name, label in _COUNTS.items()]
    scores = [
        [label, *(_score(table, name) for table in tables)] for name, label in _SCORES.items()
    ]
    print_rows(("", "all days", "after quiet", "after a flare"), counts + scores)
    for title, windows, total in (
        ("Missed flares, lowest forecast first", row["missed"][:worst], row["misses"]),
        ("False alarms, highest forecast first", row["worst_false_alarms"], row["false_alarms"]),
    ):
        if windows:
            out.print(f"{title} ({len(windows):,} of {total:,}):")
            out.print("".join(f"  {_window(each)}\n" for each in windows))


def _print_side_by_side(rows: Sequence[Row]) -> None:
    threshold = exact_percent(rows[0]["threshold"])
    say(f'"Yes" from {threshold}, each series on its own days', style="bold")
    counts, scores = ("hits", "misses", "false_alarms"), ("pod", "far", "hss", "pss")
    headings = [*(_COUNTS[name].replace(" ", "\n") for name in counts), *map(str.upper, scores)]
    lines = (
        [key_of(row), *map(row.get, counts), *(number(row[name], ".2f") for name in scores)]
        for row in rows
    )
    print_rows(("series", *headings), lines)


def _score(table: Row, name: str) -> str:
    interval = between(table[f"{name}_low"], table[f"{name}_high"], ".2f")
    return number(table[name], ".2f") + (f" ({interval})" if interval else "")


def _window(pair: Row) -> str:
    opens = f" {clock(pair['opens'])}" if pair["opens"] else ""
    region = f", region {pair['region']}" if pair["region"] else ""
    return f"{pair['date']}{opens}{region}: said {percent(pair['probability'])}"


_LAST_SIMULATED_DAY = date(2024, 12, 31)
_MOST_SIMULATED_DAYS = (_LAST_SIMULATED_DAY - date(FIRST_YEAR, 1, 1)).days + 1


@app.command()
def simulate(
    case: Annotated[
        int, typer.Option(min=1, max=3, help="1 is reliable; 2 peaks at 0.5; 3 hides its fault.")
    ] = 1,
    pairs: Annotated[int, typer.Option(min=1, max=_MOST_SIMULATED_DAYS, help="Days.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same pairs.")] = 0,
    a: Annotated[float | None, typer.Option(help="Flare days' forecasts are Beta(a, b).")] = None,
    b: Annotated[float | None, typer.Option(help="See --a.")] = None,
    exponent: Annotated[
        float | None, typer.Option(help="Flares follow the forecast to this power.")
    ] = None,
    base_rate: Annotated[float | None, typer.Option(help="The share of flare days.")] = None,
) -> None:
    """Write simulated pairs as CSV: a case of Kubo (2019), with any parameter replaced."""

    stated = {"a": a, "b": b, "exponent": exponent, "base_rate": base_rate}
    changes = {name: value for name, value in stated.items() if value is not None}
    family = replace(KUBO_CASES[case], **changes)
    p, outcomes = family.sample(np.random.default_rng(seed), pairs)
    columns = {
        "date": np.datetime64(_LAST_SIMULATED_DAY) - np.arange(pairs)[::-1],
        "model": "simulated-beta" if changes else f"simulated-case-{case}",
        "probability": p.round(6),
        "outcome": outcomes,
        "true_probability": family.reliability(p).round(6),
    }
    write_csv(pl.DataFrame(columns), sys.stdout)
