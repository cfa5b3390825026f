"""What `status` and `verify` print, and when they fail."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer
from rich import box
from rich.table import Column, Table

from monitor.cli.output import (
    PROSE_WIDTH,
    Format,
    console,
    print_rows,
    print_table,
    say,
    warn,
    write,
)
from monitor.records.errors import InputError
from monitor.records.wording import listed, plural
from monitor.status.advice import remedy_for
from monitor.status.figures import FIGURES
from monitor.status.fleet import Fleet, ModelStatus
from monitor.status.json import series_json
from monitor.status.notes import current_notes
from monitor.status.sentences import DERIVED
from monitor.status.series import Status
from monitor.status.standing import Answer, Standing

_STYLES = {Answer.DO_NOT_USE: "red", Answer.CHECK: "yellow", Answer.TRUSTED: "green"}
_FAULTS = (Answer.DO_NOT_USE, Answer.CHECK)
_FIGURES = ("pairs", "events", "brier", "auc", "skill_climatology")
_EPISODES_SHOWN = 3  # of each series
_FAILING = {each.replace(" ", "-"): each for each in Standing if each.rank < Standing.OK.rank}

WindowOption = Annotated[
    str | None, typer.Option("--window", help="The figures' window: 30d, 90d, 365d or all.")
]
CurvesOption = Annotated[
    bool, typer.Option("--curves", help="Add reliability tables and PSS curves to the JSON.")
]
FailOnOption = Annotated[
    str | None,
    typer.Option(
        "--fail-on",
        metavar="STANDING",
        help="Exit 1 if a model's series has this standing or a worse one. From the worst: "
        f"{', '.join(_FAILING)}.",
    ),
]


def failing_standing(word: str | None) -> Standing | None:
    if word is None:
        return None
    if found := _FAILING.get(word.lower().replace(" ", "-").replace("_", "-")):
        return found
    raise InputError(f"--fail-on is one of {', '.join(_FAILING)}; got {word!r}")


def fail_on(limit: Standing | None, statuses: Sequence[Status], named: bool) -> None:
    """The monitor's own series count only where the models are `named`."""
    if limit is None:
        return
    judged = [each for each in statuses if named or not each.derived]
    if not judged:  # or a misspelt name would pass for ever
        raise InputError("--fail-on has no series to judge")
    # A series that has stopped still fails as out of date once it has ended, unless it is retired.
    lapsed = Standing.OUT_OF_DATE.rank <= limit.rank
    if failing := [s for s in judged if s.standing.rank <= limit.rank or (lapsed and s.stopped)]:
        warn(f"{len(failing):,} of {len(judged):,} series: {limit} or worse")
        raise typer.Exit(1)


def show(
    statuses: Sequence[Status], output: Format, window: str, curves: bool, confidence: float
) -> None:
    if curves and output != Format.JSON:
        raise InputError("--curves goes with --format json")
    if output != Format.TABLE:
        write([row for each in statuses for row in series_json(each, confidence, curves)], output)
    elif statuses:
        print_detail(statuses, window)


def print_glance(fleet: Fleet) -> None:
    """A line for each model, and then a sentence for each fault."""
    say(f"{fleet.headline}.\n", style="bold")
    print_table(_answers_by_model(fleet), PROSE_WIDTH)
    entries = [each for each in fleet.entries if not each.derived]
    for answer in _FAULTS:
        if faults := list(_faults([each for each in entries if each.answer == answer])):
            say(f"\n{answer.capitalize()}", style=f"bold {_STYLES[answer]}")
            for fault in faults:
                say(fault, indent=2, hanging=2)
    console().print()
    if reasons := Counter(each.reason for each in entries if each.answer == Answer.NOT_PROVEN):
        say(f"Not proven: {listed(f'{why} ({n:,})' for why, n in reasons.most_common())}.")
    ended = " --to DATE shows how things stood then." * (Answer.ENDED in fleet.answers)
    say(f"--model NAME gives the evidence, the advice and the figures.{ended}", style="dim")


def _answers_by_model(fleet: Fleet) -> Table:
    given = {entry.answer for entry in fleet.entries}
    answers = [answer for answer in Answer if answer in given]
    table = Table(
        Column("Model", overflow="fold"),
        Column("Scored to", no_wrap=True),
        *(Column(a.short.capitalize(), style=_STYLES.get(a, ""), overflow="fold") for a in answers),
        box=box.SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
        show_edge=False,
    )

    def add(model: ModelStatus) -> None:
        newest = max(filter(None, (each.view.last_scored for each in model.entries)), default="")
        table.add_row(model.name, str(newest), *(_forecasts(model, each) for each in answers))

    for model in fleet.models:
        if not model.derived:
            add(model)
    if derived := sorted((m for m in fleet.models if m.derived), key=lambda m: m.name):
        table.add_section()
        table.add_row("The monitor's own:", style="dim")
        for model in derived:
            add(model)
    return table


def _forecasts(model: ModelStatus, answer: Answer) -> str:
    """The model's series that have the answer, as in "C1+; M1+, X1+ (days 2-3)".

    Days are named only where an event's other days have another answer.
    """
    events = defaultdict(list)
    for (event, scope), by_lead in model.grid.items():
        if leads := [lead for lead in sorted(by_lead) if by_lead[lead].answer == answer]:
            days = "" if len(leads) == len(by_lead) else f" ({_days(leads)})"
            events[days].append(f"{event} regions" if scope == "region" else event)
    return "; ".join(", ".join(names) + days for days, names in events.items())


def _days(leads: Sequence[int]) -> str:
    if len(leads) == 1:
        return f"day {leads[0]}"
    run = leads[-1] - leads[0] + 1 == len(leads)
    return f"days {leads[0]}-{leads[-1]}" if run else f"days {', '.join(map(str, leads))}"


def _faults(statuses: Sequence[Status]) -> Iterator[str]:
    """A fault that several of a model's series share, such as being late, is told once."""
    shared = defaultdict(list)
    for each in statuses:
        since = f" since {each.since}" if each.since else ""
        caveat = each.caveat if each.caveat != each.evidence else ""
        parts = (f"{each.reason}{since}.", each.evidence, caveat, *current_notes(each.view))
        shared[each.key.model, " ".join(map(str, filter(None, parts)))].append(each.key)
    for (model, words), keys in shared.items():
        subject = keys[0] if len(keys) == 1 else f"{model} ({plural(len(keys), 'forecast')})"
        yield f"{subject}: {words}"


def print_detail(statuses: Sequence[Status], window: str) -> None:
    """Each series' answer with what it rests on, and then the figures of one window."""
    if window not in (windows := statuses[0].view.windows):
        raise InputError(f"--window is one of {', '.join(windows)}; got {window!r}")
    by_label = defaultdict(list)
    for each in statuses:
        by_label[each.label].append(each)
    for label, alike in by_label.items():
        say(label.capitalize(), style=f"bold {_STYLES.get(alike[0].answer, '')}")
        for each in alike:
            first, *rest = filter(None, _paragraphs(each))
            say(first, indent=2, hanging=2)
            say("\n".join([*rest, ""]), indent=4)
    _print_figures(statuses, window)
    others = listed(name for name in windows if name != window)
    span = "all scored days" if window == "all" else f"the last {window.removesuffix('d')} days"
    say(f"These figures are of {span}. --window also takes {others}.", style="dim")


def _paragraphs(status: Status) -> Iterator[str]:
    view = status.view
    yield "" if status.current else f"{view.key}: {status.caveat} Its last verdict follows."
    yield view.explanation
    yield status.caveat if status.current else ""
    yield DERIVED if status.derived else ""
    yield view.shift_explanation if view.unreliable else ""
    yield view.gap_finding
    if status.current and status.answer in _FAULTS:
        yield remedy_for(view).diagnosis.advice
    yield from map(str, current_notes(view))
    if past := [f"{e.alert} from {e.start} to {e.end}" for e in view.episodes[::-1] if e.end]:
        yield f"Past alerts: {listed(past, _EPISODES_SHOWN)}."
    if left := [f"{count:,} {reason}" for reason, count in view.unscored.items() if count]:
        yield f"Not scored: {', '.join(left)}."


def _print_figures(statuses: Sequence[Status], window: str) -> None:
    rows = {each.key: vars(each.view.windows[window].figures) for each in statuses}
    figures = [FIGURES[key] for key in _FIGURES]
    if any(row["skill_flare_history"] is not None for row in rows.values()):
        figures.append(FIGURES["skill_flare_history"])
    print_rows(
        ["Forecast", *(textwrap.fill(each.label, 7, break_long_words=False) for each in figures)],
        ([key, *(each.text(row[each.key]) for each in figures)] for key, row in rows.items()),
        spaced=False,
    )
