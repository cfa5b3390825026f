"""Commands that look after the stored records."""

from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.database import database_of, is_missing, opened
from monitor.cli.output import progress
from monitor.engine.check import differences
from monitor.engine.derivation import stored_rules
from monitor.engine.update import rebuild
from monitor.engine.withdrawal import withdraw_flares, withdraw_model
from monitor.records.errors import InputError
from monitor.settings import load_settings
from monitor.store.copying import back_up
from monitor.store.series import read_series

app = typer.Typer()


@app.command()
def withdraw(
    flares: Annotated[
        bool, typer.Option("--flares", help="Imported flares, and the time that they covered.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="This model's forecasts and pairs.")] = None,
    first: inputs.FromOption = None,
    last: inputs.ToOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it; otherwise only count.")] = False,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Delete records that were sent by mistake, for good."""

    if flares == (model is not None):
        raise InputError("give either --flares or --model")
    days = inputs.period(first, last)
    with (
        opened(db, config, reading=not yes) as (database, _),
        database.write() as connection,
    ):
        if model is None:
            what = f"{withdraw_flares(connection, days):,} imported flares, and their coverage"
        else:
            what = f"{withdraw_model(connection, model, days):,} forecasts and pairs of {model}"
        if not yes:
            connection.rollback()
    print(f"withdrew {what}" if yes else f"would withdraw {what}; --yes does it")


@app.command()
def check(
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild whatever differs.")] = False,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Recount everything from the stored records; exit 1 where the stored state differs."""

    if is_missing(named := database_of(db, load_settings(config))):
        raise InputError(f"there is no database at {named.name}, or the file is empty")
    with (
        opened(db, config, reading=not repair) as (database, _),
        database.write() if repair else database.read() as connection,
        progress() as bars,
    ):
        found = differences(connection, lambda parts: bars.track(parts, description="Recounting"))
        if found and repair:
            rebuild(connection, stored_rules(connection), {key.model for key in found})
        total = len(read_series(connection))
    for key, fault in found.items():
        print(f"{key}: {fault}")
    if not found:
        print(f"ok: {total:,} series equal a recount in {database.name}")
    elif repair:
        print(f"repaired {len(found):,} series")
    else:
        print(f"{len(found):,} series differ; `flare-monitor check --repair` rebuilds them")
        raise typer.Exit(1)


@app.command()
def backup(
    out: Annotated[
        str, typer.Argument(metavar="FILE|URL", help="A new SQLite file, or an empty database.")
    ],
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Copy the whole database to SQLite or PostgreSQL, even while the service runs."""
    database = database_of(db, load_settings(config))
    try:
        print(f"copied {database.name} to {back_up(database, out)}")
    finally:
        database.engine.dispose()
