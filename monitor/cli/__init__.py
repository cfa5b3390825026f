"""The command line. A command's module is loaded only when it runs, so that each starts quickly."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from monitor import __version__
from monitor.records.errors import MonitorError

# By job: each command, its module, and its line in `--help`.
COMMANDS = {
    "On shift": {
        "today": ("today", "Show today's forecasts, and how far each can be trusted."),
        "status": ("status", "Show how each model is doing, and what is wrong."),
        "acknowledge": ("notes", "Say that an alert has been seen."),
        "mended": ("notes", "Say that a model was mended, so that it is judged afresh."),
        "notes": ("notes", "List acknowledgements and mendings, or take one back."),
    },
    "Judge a model": {
        "verify": ("verify", "Judge the forecasts in files, and store nothing."),
        "compare": ("analysis", "Rank models on the days that they share."),
        "skill": ("analysis", "Measure skill against simple reference forecasts."),
        "contingency": ("analysis", "Score forecasts as yes or no."),
        "curves": ("analysis", "Show reliability, PSS, ROC and value curves as numbers."),
        "largest-flare": ("analysis", "Score C, M and X together."),
        "diagnose": ("advice", "Say what is wrong, and which threshold to use."),
        "recalibrate": ("advice", "Fit a correction, and say whether it pays."),
        "report": ("report", "Write a verification report as one HTML file."),
        "simulate": ("analysis", "Write simulated pairs to try the others on."),
    },
    "Look after the data": {
        "import": ("importing", "Store forecasts, flares and pairs from files."),
        "poll": ("feeds", "Pull every feed once."),
        "backfill": ("feeds", "Pull the public archives."),
        "export": ("export", "Write pairs, verdicts or past metrics."),
        "withdraw": ("data", "Delete records that were sent by mistake."),
        "check": ("data", "Recount everything from the stored records."),
        "backup": ("data", "Copy the database."),
    },
    "Run the service": {
        "run": ("service", "Pull the feeds, serve the page and /metrics, and send alerts."),
        "demo": ("service", "Serve simulated models, with no network."),
        "notify": ("notify", "List the receivers of alerts, or try them."),
    },
}


def load_command(name: str) -> Any:
    module = next(job[name][0] for job in COMMANDS.values() if name in job)
    return typer.main.get_group(import_module(f"{__name__}.{module}").app).commands[name]


class _LoadedOnUse(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and load_command(name), rest


app = typer.Typer(
    cls=_LoadedOnUse,
    help="Which solar-flare models can be trusted today?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _job, _commands in COMMANDS.items():
    for _name, (_, _line) in _commands.items():
        app.command(_name, help=_line, rich_help_panel=_job)(lambda: None)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"flare-monitor {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    from monitor.logs import configure_logs

    configure_logs()


def main() -> None:
    # Rows pass through as many short-lived tuples, and searching those for cycles is wasted time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # nor need the libraries be searched as the process ends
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
