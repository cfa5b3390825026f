"""The state of each series, for a person at a terminal."""

from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from monitor.cli.terminal import console, print_table
from monitor.errors import InputError
from monitor.pipeline.remedies import remedy_for
from monitor.pipeline.views import Episode, SeriesView, State
from monitor.verification.figures import Figures

_STYLES = {
    State.DRIFTING: "bold red",
    State.UNRELIABLE: "bold yellow",
    State.TOO_LITTLE_DATA: "dim",
    State.OK: "green",
}
_FIGURES = ("pairs", "base rate", "best threshold", "gap", "its noise", "Brier", "AUC", "skill")
_EPISODES_SHOWN = 4  # of each series


def print_status(views: Sequence[SeriesView], window: str) -> None:
    if window not in views[0].windows:
        raise InputError(f"--window is one of {', '.join(views[0].windows)}; got {window!r}")
    table = Table("state", "series", "as of", box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    table.show_edge = False
    for heading in _FIGURES:
        table.add_column(heading, justify="right")
    for view in views:
        state = Text(view.state.upper() if view.unreliable else view.state, _STYLES[view.state])
        figures = _cells(view.windows[window].figures)
        table.add_row(state, str(view.key), str(view.as_of or "-"), *figures)
    print_table(table)

    out = console()
    out.print(
        f"\nWindow: {window} (--window {', '.join(views[0].windows)}). A reliable model's gap "
        "stays within its noise. Skill is against climatology.",
        style="dim",
    )
    sections = {
        "Alerts": [
            f"{view.explanation}\n    {remedy_for(view).diagnosis.advice}"
            for view in views
            if view.unreliable
        ],
        "Episodes": _episodes(views),
        "Not scored": [f"{view.key}: {left}" for view in views if (left := _unscored(view))],
    }
    for heading, lines in sections.items():
        if lines:
            out.print(f"\n{heading}", style="bold")
            out.print("\n".join(f"  {line}" for line in lines))


def _cells(figures: Figures) -> list[str]:
    def number(value: float | None, sign: str = "") -> str:
        return "-" if value is None else f"{value:{sign}.3f}"

    def between(low: float | None, high: float | None, joint: str, sign: str = "") -> str:
        return "-" if low is None else f"{number(low, sign)}{joint}{number(high, sign)}"

    return [
        f"{figures.pairs:,}",
        number(figures.base_rate),
        between(figures.threshold_low, figures.threshold_high, "-"),
        number(figures.gap, "+" if figures.gap else ""),
        between(figures.gap_noise_low, figures.gap_noise_high, "..", "+"),
        number(figures.brier),
        number(figures.auc),
        number(figures.skill_climatology, "+"),
    ]


def _episodes(views: Sequence[SeriesView]) -> list[str]:
    def line(view: SeriesView, episode: Episode) -> str:
        return f"{episode.start} to {episode.end or 'now'!s:10}  {episode.alert:10}  {view.key}"

    lines = []
    for view in views:
        lines += [line(view, episode) for episode in view.episodes[::-1][:_EPISODES_SHOWN]]
        if (earlier := len(view.episodes) - _EPISODES_SHOWN) > 0:
            lines.append(f"and {earlier} earlier for {view.key}: --format json lists them all")
    return lines


def _unscored(view: SeriesView) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in view.unscored.items() if count)
