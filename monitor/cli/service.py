"""Commands that start the service."""

from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.database import database_of
from monitor.demo import demo_database
from monitor.records.days import utc_now
from monitor.service.runtime import Service
from monitor.settings import Settings, load_settings
from monitor.settings.scoring import Scoring
from monitor.web.report import render_report
from monitor.web.server import serve

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 11859

app = typer.Typer()

HostOption = Annotated[str, typer.Option("--host", help="The address to listen on.")]
PortOption = Annotated[int, typer.Option("--port", min=0, max=65535, help="The port to listen on.")]


@app.command()
def run(
    host: HostOption = DEFAULT_HOST,
    port: PortOption = DEFAULT_PORT,
    offline: Annotated[bool, typer.Option("--offline", help="Poll no remote feed.")] = False,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Run the service: pull the feeds on a schedule, and serve the page and /metrics."""

    settings = load_settings(config)
    # Forgetting --config must not change any verdict.
    keep_scoring = not config and not _states_scoring(settings)
    database = database_of(db, settings)  # which the service migrates as it starts
    try:
        service = Service(
            database,
            settings,
            offline=offline,
            keep_scoring=keep_scoring,
            render_report=render_report,
        )
        serve(service, host, port)
    finally:
        database.engine.dispose()


def _states_scoring(settings: Settings) -> bool:
    """Whether any scoring setting was given, even at its default."""

    given = settings.model_fields_set & Scoring.model_fields.keys()
    return bool(given - {"models"} or settings.scoring.models)


@app.command()
def demo(host: HostOption = DEFAULT_HOST, port: PortOption = DEFAULT_PORT) -> None:
    """Serve simulated models. It needs no network and keeps nothing."""

    print("These models, their consensus and their flares are simulated.", flush=True)
    with demo_database(utc_now(), utc_now) as database:
        # Not read from the environment: nothing of a real installation belongs in the demo.
        serve(Service(database, Settings.model_construct(), offline=True), host, port)
