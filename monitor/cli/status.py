"""`status`: how each stored series is doing."""

import typer

from monitor.cli import inputs, standings
from monitor.cli.database import opened
from monitor.cli.output import Format, warn
from monitor.records.days import utc_now
from monitor.status.fleet import fleet_at
from monitor.status.reading import read_histories, snapshot_of, take_snapshot
from monitor.status.series import HEADLINE_WINDOW
from monitor.store.forecasts import read_models
from monitor.store.series import read_series

app = typer.Typer()


@app.command()
@inputs.bundled(without=inputs.FILE_OPTIONS)
def status(
    given: inputs.Inputs,
    output: inputs.FormatOption = Format.TABLE,
    window: standings.WindowOption = None,
    curves: standings.CurvesOption = False,
    fail_on: standings.FailOnOption = None,
) -> None:
    """Show how each model is doing, and what is wrong. --model, --window or --from adds detail."""
    limit = standings.failing_standing(fail_on)
    wanted, days, now = given.wanted, given.days, utc_now()
    with (
        opened(given.db, given.config, reading=True) as (database, settings),
        database.read() as connection,
    ):
        if given.first or given.last:
            histories = (h for h in read_histories(connection, wanted) if h.touches(days))
            views = [history.view(settings.confidence, days) for history in histories]
            snapshot = snapshot_of(views, read_models(connection))
        else:
            snapshot = take_snapshot(connection, settings.confidence, wanted=wanted)
        fleet = fleet_at(snapshot, settings, min(days.times[1], now))
        if not fleet.entries and read_series(connection):
            warn("No series matches these options; `status` alone lists them all.")
        elif not fleet.entries:
            warn("No series yet. `import` and `run` bring forecasts in; `demo` simulates some.")
    if output != Format.TABLE or curves or given.model or window or given.first:
        window = window or ("all" if given.first else HEADLINE_WINDOW)
        standings.show(fleet.entries, output, window, curves, settings.confidence)
    elif fleet.entries:
        standings.print_glance(fleet)
    standings.fail_on(limit, fleet.entries, named=bool(given.model))
