"""Commands that pull the feeds without the service."""

import threading
from datetime import datetime
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.terminal import progress, warn
from monitor.errors import InputError

app = typer.Typer()


@app.command()
def poll(db: options.DbOption = None, config: options.ConfigOption = None) -> None:
    """Pull every feed once and say what each gave; exit 1 if any failed."""
    from monitor.cli.import_summary import summary_lines
    from monitor.pipeline.polling import TRY_THE_DEMO, Poller, Watcher
    from monitor.records import utc_now
    from monitor.sources.feeds import remote_feeds

    with options.opened(db, config) as (database, settings):
        own = settings.feeds
        poller = Poller(remote_feeds(own), own, utc_now)
        polled = poller.poll(database, threading.Event())
        if own.folder:
            watcher = Watcher(own.folder, 0, utc_now)
            watcher.folder.wait_for_rest()
            polled += watcher.poll(database)
    for each in polled:
        status = each.status
        newest = f"{status.newest_record:%Y-%m-%d %H:%M}" if status.newest_record else "none"
        health = f"{'stale' if status.is_stale(utc_now()) else 'ok'}, newest record {newest}"
        print(f"{status.name}: {f'failed: {status.error}' if status.error else health}")
        for line in summary_lines(each.stored.summary):
            print(f"  {line}")
    if poller.cut_off:
        warn(f"No feed can be reached. {TRY_THE_DEMO}.")
    if any(each.status.error for each in polled):
        raise typer.Exit(1)


@app.command()
def backfill(
    first: Annotated[
        datetime,
        typer.Option("--from", formats=["%Y-%m-%d"], metavar="DATE", help="The first day."),
    ],
    last: options.ToOption = None,
    db: options.DbOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Pull the NCEI and Scoreboard archives. Run it again to resume; exit 1 if any piece failed."""
    from monitor.cli.import_summary import summary_lines
    from monitor.pipeline.backfill import Backfill
    from monitor.pipeline.intake import describe
    from monitor.records import utc_now
    from monitor.sources.feeds import remote_feeds

    if first > utc_now():
        raise InputError(f"--from must not be in the future; got {first.date()}")
    days = options.period(first, last)
    with options.opened(db, config) as (database, settings), progress() as bars:
        task = bars.add_task("Pulling archives, newest month first", total=None)
        archives = Backfill(database, remote_feeds(settings.feeds), settings.feeds, utc_now)
        report = archives.run(
            dict.fromkeys(archives.feeds, days),
            lambda done, total: bars.update(task, completed=done, total=total),
            threading.Event(),
            missing_too=True,
        )
    for name, tally in report.archives.items():
        left = f", {tally.left:,} left for the next run" if tally.left else ""
        failed = f"; failed: {describe(tally.errors)}" if tally.errors else ""
        print(f"{name}: {tally.found:,} pieces read, {tally.missing:,} missing{left}{failed}")
    for line in summary_lines(report.summary):
        print(line)
    if any(tally.errors for tally in report.archives.values()):
        raise typer.Exit(1)
