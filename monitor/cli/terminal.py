"""Results go to standard output and progress to standard error. Text is never read as markup."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.table import Table

_UNBOUNDED_WIDTH = 10_000


def console() -> "Console":
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, soft_wrap=not sys.stdout.isatty())


def print_table(table: "Table") -> None:
    """Print a table whole, even in a narrow terminal: a figure cut short would mislead."""
    out = console()
    out.width = _UNBOUNDED_WIDTH
    out.print(table)


def warn(message: str) -> None:
    print(message, file=sys.stderr)


def progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
