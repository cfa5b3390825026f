"""Commands that pull the feeds without the service."""

import math
import threading
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.database import opened
from monitor.cli.importing import summary_lines
from monitor.cli.output import progress, warn
from monitor.records.days import utc_now
from monitor.records.errors import InputError
from monitor.service.attempts import describe, longest_silence
from monitor.service.backfill import Backfill
from monitor.service.polling import TRY_THE_DEMO, Poll, Poller, Watcher
from monitor.sources.feeds import remote_feeds
from monitor.sources.feeds.feed import Fetched
from monitor.store.feeds import FeedStatus

app = typer.Typer()


@app.command()
def poll(db: inputs.DbOption = None, config: inputs.ConfigOption = None) -> None:
    """Pull every feed once and say what each gave; exit 1 if any failed."""

    with opened(db, config) as (database, settings):
        own, stale_after = settings.feeds, longest_silence(settings)
        poller = Poller(remote_feeds(own, stale_after), own, utc_now, {})
        polled = Poll()
        poller.poll(database, threading.Event(), polled)
        if own.folder:
            watcher = Watcher(own.folder, math.inf, utc_now, own.folder_options, stale_after)
            watcher.poll_through(database, polled)
    for name, status in polled.statuses.items():
        print(f"{name}: {'; '.join(_findings(status, polled.fetched[name], utc_now()))}")
    for line in summary_lines(polled.summary):
        print(line)
    if poller.cut_off:
        warn(f"No feed can be reached. {TRY_THE_DEMO}.")
    if any(status.error for status in polled.statuses.values()):
        raise typer.Exit(1)


def _findings(status: "FeedStatus", fetched: "Fetched", now: datetime) -> Iterator[str]:
    batches = fetched.batches.values()
    counts = {
        "forecasts": sum(len(batch.forecasts) for batch in batches),
        "pairs": sum(len(batch.pairs) for batch in batches),
        "flares": sum(len(listing.flares) for batch in batches for listing in batch.listings),
        "daily counts": sum(len(batch.daily_counts) for batch in batches),
    }
    nothing = "no new files" if status.name == "folder" else f"no {status.kind}"
    if batches or not status.error:
        yield ", ".join(f"{n:,} {kind}" for kind, n in counts.items() if n) or nothing
    if status.newest_record:
        stale = ", which is stale" if status.is_stale(now) else ""
        yield f"newest record {status.newest_record:%Y-%m-%d %H:%M}{stale}"
    if status.error:
        yield f"failed: {status.error}"


@app.command()
def backfill(
    first: Annotated[
        datetime,
        typer.Option("--from", formats=["%Y-%m-%d"], metavar="DATE", help="The first day."),
    ],
    last: inputs.ToOption = None,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Pull the NCEI and Scoreboard archives. Run it again to resume; exit 1 if any piece failed."""

    if first > utc_now():
        raise InputError(f"--from must not be in the future; got {first.date()}")
    days = inputs.period(first, last)
    with opened(db, config) as (database, settings), progress() as bars:
        task = bars.add_task("Pulling archives, newest month first", total=None)
        archives = Backfill(database, remote_feeds(settings.feeds), settings.feeds, utc_now, {})
        report = archives.run(
            dict.fromkeys(archives.feeds, days),
            lambda done, total: bars.update(task, completed=done, total=total),
            threading.Event(),
            missing_too=True,
        )
    for name, archive in report.archives.items():
        left = f", {archive.left:,} left for the next run" if archive.left else ""
        failed = f"; failed: {describe(archive.errors)}" if archive.errors else ""
        print(f"{name}: {archive.found:,} pieces read, {archive.missing:,} missing{left}{failed}")
    for line in summary_lines(report.summary):
        print(line)
    if any(archive.errors for archive in report.archives.values()):
        raise typer.Exit(1)
