"""The command line. Commands import what they need themselves, so that `--help` is quick."""

import gc
import os
import sys

import typer

from monitor.cli import (
    analysis,
    feeds,
    importing,
    notes,
    notifying,
    openmetrics,  # noqa: F401 - it adds its command to `export`
    records,
    report,
    results,
    serving,
    today,
)
from monitor.records.errors import MonitorError

app = typer.Typer(
    help="Which solar-flare models can be trusted today?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _commands in (
    *(serving, importing, records, feeds),
    *(today, results, notes, notifying, report, analysis),
):
    app.add_typer(_commands.app)


@app.callback()
def _start() -> None:
    from monitor.logs import configure_logs

    configure_logs()


def main() -> None:
    # Rows pass through as many short-lived tuples, and searching those for cycles is wasted time.
    gc.set_threshold(50_000)
    # The matrices are small, so numpy's helper threads would only spin while they wait for work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except MonitorError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"
        )
