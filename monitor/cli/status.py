"""Commands that show each series' standing."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Column, Table
from rich.text import Text

from monitor.cli import inputs
from monitor.cli.database import opened
from monitor.cli.output import Format, console, print_table, warn, write
from monitor.records.days import utc_now
from monitor.records.errors import InputError
from monitor.records.spreadsheet import write_csv
from monitor.records.wording import exact_percent
from monitor.status.advice import remedy_for
from monitor.status.fleet import fleet_at
from monitor.status.json import series_json
from monitor.status.reading import read_histories, snapshot_of, take_snapshot
from monitor.status.sentences import bias_figure
from monitor.status.series import HEADLINE_WINDOW, Episode, SeriesView, Status, Window, status_of
from monitor.status.standing import Standing
from monitor.store.forecasts import read_models
from monitor.store.series import read_series
from monitor.verification.alerts.trust import BIAS_CONFIDENCE
from monitor.verification.alerts.verdict import Verdict

app = typer.Typer()

WindowOption = Annotated[
    str | None, typer.Option("--window", help="The table's window: 30d, 90d, 365d or all.")
]
CurvesOption = Annotated[
    bool, typer.Option("--curves", help="Add reliability tables and PSS curves to the JSON.")
]
FailOnOption = Annotated[
    str | None,
    typer.Option(
        "--fail-on",
        metavar="STATE",
        help="Exit 1 if a series is in this state or a worse one. From the worst: drifting, "
        "unreliable, shifted, stuck, out-of-date, too-little-data, untested, no-skill-shown.",
    ),
]


@app.command()
@inputs.bundled(without=inputs.FILE_OPTIONS)
def status(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    window: WindowOption = None,
    curves: CurvesOption = False,
    fail_on: FailOnOption = None,
) -> None:
    """Show the state of each series, worst first."""

    limit = _failing_standing(fail_on)
    wanted, days, now = given.wanted, given.days, utc_now()
    with (
        opened(given.db, given.config, reading=True) as (database, settings),
        database.read() as connection,
    ):
        if given.first or given.last:
            histories = (h for h in read_histories(connection, wanted) if h.touches(days))
            views = [history.view(settings.confidence, days) for history in histories]
            fleet = fleet_at(
                snapshot_of(views, read_models(connection)), settings, min(days.times[1], now)
            )
        else:
            snapshot = take_snapshot(connection, settings.confidence, wanted=wanted)
            fleet = fleet_at(snapshot, settings, now)
        if not fleet.entries and read_series(connection):
            warn("No series matches these options; `status` alone lists them all.")
        elif not fleet.entries:
            warn("No series yet. `import` and `run` bring forecasts in; `demo` simulates some.")
    window = window or ("all" if given.first else HEADLINE_WINDOW)
    _show(fleet.entries, output, window, curves, settings.confidence)
    _fail_on(limit, fleet.entries)


@app.command()
@inputs.bundled(without=["db"])
def verify(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    timeline: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each day's verdict here.")
    ] = None,
    window: WindowOption = None,
    curves: CurvesOption = False,
    fail_on: FailOnOption = None,
) -> None:
    """Judge a file of pairs as `status` would, storing nothing."""

    limit = _failing_standing(fail_on)
    if not given.files:
        raise typer.BadParameter("name one; `status` reads the database", param_hint="FILE")
    given.refuse_overwriting(timeline)
    confidence, days = given.confidence, given.days
    statuses: list[Status] = []
    with ExitStack() as stack:
        out = None
        for history in given.histories():
            if not history.touches(days):
                continue
            if timeline:  # opened only now, so that a refused file leaves the last one in place
                out = out or stack.enter_context(timeline.open("w", encoding="utf-8", newline=""))
                write_csv(history.plain_timeline(days), out, header=not statuses)
            statuses.append(status_of(history.view(confidence, days)))
    if not statuses:
        raise InputError(f"no pairs in {', '.join(map(str, given.files))} match")
    _show(sorted(statuses, key=lambda each: each.rank), output, window or "all", curves, confidence)
    _fail_on(limit, statuses)


def _failing_standing(word: str | None) -> "Standing | None":

    if word is None:
        return None
    faults = {each.replace(" ", "-"): each for each in Standing if each.rank < Standing.OK.rank}
    if found := faults.get(word.lower().replace(" ", "-").replace("_", "-")):
        return found
    raise InputError(f"--fail-on is one of {', '.join(faults)}; got {word!r}")


def _fail_on(limit: "Standing | None", statuses: Sequence["Status"]) -> None:

    if limit is None:
        return
    if not statuses:  # or a misspelt name would pass for ever
        raise InputError("--fail-on has no series to judge")
    # A series that has stopped still fails as out of date once it has ended, unless it is retired.
    lapsed = Standing.OUT_OF_DATE.rank <= limit.rank
    failing = [s for s in statuses if s.standing.rank <= limit.rank or (lapsed and s.stopped)]
    if failing:
        warn(f"{len(failing):,} of {len(statuses):,} series: {limit} or worse")
        raise typer.Exit(1)


def _show(
    statuses: Sequence["Status"],
    output: Format,
    window: str,
    curves: bool,
    confidence: float,
) -> None:

    if curves and output != Format.JSON:
        raise InputError("--curves goes with --format json")
    if output != Format.TABLE:
        write([row for each in statuses for row in series_json(each, confidence, curves)], output)
    elif statuses:
        print_status(statuses, window)


_STYLES = {
    Standing.DRIFTING: "bold red",
    Standing.UNRELIABLE: "bold yellow",
    Standing.SHIFTED: "yellow",
    Standing.STUCK: "yellow",
    Standing.OK: "green",
}
_WORDS = ("state", "series", "as of")
_BIAS, _SKILL = f"bias ({exact_percent(BIAS_CONFIDENCE)})", "skill vs climatology"
_FIRST_TO_GO = ("best threshold", "AUC", "Brier", "pairs", "base rate", _SKILL, "gap (noise)")
_HEADINGS = ("Alerts", "Warnings", "No alert, but not trusted", "Trusted", "Not current")
_ALERTS, _WARNINGS, _UNPROVEN, _TRUSTED, _OLD = _HEADINGS
_EPISODES_SHOWN = 4  # of each series


def print_status(statuses: Sequence[Status], window: str) -> None:
    views = [each.view for each in statuses]
    if window not in views[0].windows:
        raise InputError(f"--window is one of {', '.join(views[0].windows)}; got {window!r}")
    print_table(_table(statuses, window))

    out = console()
    out.print(
        f"\nWindow: {window} (--window {', '.join(views[0].windows)}). A reliable model's gap "
        "stays within its noise. Bias is the factor by which the odds are too high. It and an "
        "alert rest on their own days, named below. `flare-monitor skill` gives skill with "
        "intervals.",
        style="dim",
    )
    sections: dict[str, list[str]] = {heading: [] for heading in _HEADINGS}
    for each in statuses:
        sections[_heading(each)].append("\n    ".join(filter(None, _paragraphs(each))))
    sections["Episodes"] = _episodes(views)
    sections["Not scored"] = [f"{view.key}: {left}" for view in views if (left := _unscored(view))]
    for heading, lines in sections.items():
        if lines:
            out.print(f"\n{heading}", style="bold")
            out.print("\n".join(f"  {line}" for line in lines))


def _heading(status: Status) -> str:
    if not status.current:
        return _OLD
    if status.view.unreliable:
        return _ALERTS
    if status.standing in (Standing.SHIFTED, Standing.STUCK):
        return _WARNINGS
    return _TRUSTED if status.trusted else _UNPROVEN


def _paragraphs(status: Status) -> list[str]:
    view = status.view
    shift = view.shift_explanation if view.unreliable else ""
    if not status.current:
        return [f"{view.key}: {status.caveat} Its last verdict follows.", view.explanation, shift]
    advice = remedy_for(view).diagnosis.advice if _heading(status) in (_ALERTS, _WARNINGS) else ""
    starts = [episode.start for episode in view.episodes if episode.end is None]
    notes = (str(note) for note in view.notes if any(map(note.acknowledges, starts)))
    return [view.explanation, shift, status.caveat, advice, *notes]


def _table(statuses: Sequence[Status], window: str) -> Table:
    """A narrow terminal gets fewer columns; a file or a pipe gets them all."""
    rows, out = [_cells(each, each.view.windows[window]) for each in statuses], console()
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) + 2 for name in rows[0]}
    for name in _FIRST_TO_GO:
        if out.is_terminal and sum(widths.values()) > out.width:
            del widths[name]
    columns = (Column(name, justify="left" if name in _WORDS else "right") for name in widths)
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    for row in rows:
        table.add_row(*(row[name] for name in widths))
    return table


def _cells(status: Status, window: Window) -> dict[str, str | Text]:
    view, figures = status.view, window.figures

    def number(value: float | None, sign: str = "") -> str:
        return "-" if value is None else f"{value:{sign}.3f}"

    low, high = number(figures.gap_noise_low, "+"), number(figures.gap_noise_high, "+")
    noise = "-" if figures.gap_noise_low is None else f"{low}..{high}"
    best = window.best_threshold
    return {
        "state": _state(status),
        "series": str(view.key),
        "as of": str(view.as_of or "-"),
        "pairs": f"{figures.pairs:,}",
        "base rate": number(figures.base_rate),
        "best threshold": "-" if best is None else f"{best:f}".rstrip("0").ljust(5, "0"),
        "gap (noise)": "-" if figures.gap is None else f"{figures.gap:+.3f} ({noise})",
        _BIAS: _bias(view.verdict),
        "Brier": number(figures.brier),
        "AUC": number(figures.auc),
        _SKILL: number(figures.skill_climatology, "+"),
    }


def _state(status: Status) -> Text:
    word = status.standing
    if not status.current:
        return Text(
            word if word in (Standing.ENDED, Standing.OUT_OF_DATE) else f"was {word}", "dim"
        )
    return Text(word.upper() if status.view.unreliable else word, _STYLES.get(word, "dim"))


def _bias(verdict: Verdict | None) -> str:
    """An interval may be open at one end, as where no flare came."""
    if not verdict or not (verdict.bias_low or verdict.bias_high):
        return "-"
    figures = (verdict.bias, verdict.bias_low, verdict.bias_high)
    bias, low, high = (bias_figure(each) if each else "" for each in figures)
    return f"{bias or '-'} ({low}..{high})"


def _episodes(views: Sequence[SeriesView]) -> list[str]:
    def line(view: SeriesView, episode: Episode) -> str:
        span = f"{episode.start} to {episode.end or view.as_of}  {episode.alert:10}  {view.key}"
        return span if episode.end else f"{span}, not cleared"

    lines = []
    for view in views:
        lines += [line(view, episode) for episode in view.episodes[::-1][:_EPISODES_SHOWN]]
        if (earlier := len(view.episodes) - _EPISODES_SHOWN) > 0:
            lines.append(f"and {earlier} earlier for {view.key}: --format json lists them all")
    return lines


def _unscored(view: SeriesView) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in view.unscored.items() if count)
