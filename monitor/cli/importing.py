"""The command that puts files in, and what an import or a poll did, in words."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import polars as pl
import typer
from sqlalchemy import Connection

from monitor.cli import inputs
from monitor.cli.database import database_of, is_missing, opened
from monitor.cli.output import progress
from monitor.engine.derivation import adopt
from monitor.engine.ingest import ingest
from monitor.engine.summary import Summary
from monitor.pairing.pairs import OVERLAPPING
from monitor.records.days import Days, utc_now
from monitor.records.events import class_name
from monitor.records.wording import listed
from monitor.settings import load_settings
from monitor.settings.scoring import Scoring
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.files import Reading, read_paths
from monitor.store.forecasts import read_models
from monitor.store.observations import read_observations
from monitor.store.schema import is_current, upgrade
from monitor.store.series import count_unscored

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders and tar archives.")],
    column: inputs.ColumnOption = None,
    model: Annotated[str | None, typer.Option(help="The model of a table that names none.")] = None,
    event: Annotated[
        str | None, typer.Option(help="The event of a table that names none, such as M1+.")
    ] = None,
    lead: Annotated[
        int | None, typer.Option(help="The lead of a table that names none, in days.")
    ] = None,
    covers: inputs.CoversOption = None,
    min_class: inputs.MinClassOption = None,
    date_order: inputs.DateOrderOption = None,
    unit: inputs.UnitOption = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Show how the files are read and what would change."),
    ] = False,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """Store forecasts, flares and pairs of any supported format, in one transaction."""

    table = TableOptions.from_flags(
        Reader.IMPORT,
        column,
        model=model,
        event=event,
        lead=lead,
        covers=covers,
        min_class=min_class,
        date_order=date_order,
        unit=unit,
    )
    with progress() as bars, ExitStack() as stack:
        # The database is opened, and other writers wait, only once the files have been read.
        connection = cache(
            lambda: stack.enter_context((_rehearsal if dry_run else _transaction)(db, config))
        )
        task = bars.add_task("Reading files", total=None)
        reading = read_paths(
            paths,
            table,
            progress=lambda _: bars.advance(task),
            stored=lambda days: read_observations(connection(), days),
        )
        bars.update(task, total=bars.tasks[0].completed)
        stored_models = read_models(connection())
        summary = ingest(
            connection(),
            reading.batches,
            utc_now(),
            lambda chunks: bars.track(chunks, description="Scoring"),
        )
        set_aside = list(_overlapping_lines(connection(), reading))
    summary.skipped -= reading.skipped  # which the account gives
    print(f"files: {reading.files:,} read, {len(reading.unread):,} skipped")
    for line in (*reading.account(stored_models), *summary_lines(summary)):
        print(line)
    for line in set_aside:
        print(line)
    if dry_run:
        print("dry run: nothing was stored")


def _overlapping_lines(connection: Connection, reading: Reading) -> Iterator[str]:
    """Of the models and days that the files hold."""
    forecasts = pl.concat(batch.forecasts for batch in reading.batches)
    pairs = pl.concat(batch.pairs for batch in reading.batches).select("model", "date")
    offered = pl.concat([pairs, forecasts.select("model", date=pl.col("valid_from").dt.date())])
    if offered.is_empty():
        return
    found = count_unscored(connection, Days.of(offered["date"]), OVERLAPPING)
    if len(found := found.join(offered, on="model", how="semi")):
        hour = found.sort("forecasts", "opens", descending=[True, False])["opens"][0] // 60
        yield (
            f"not scored: {found['forecasts'].sum():,} of {listed(sorted(set(found['model'])))}, "
            f"overlapping an earlier window of their day; with --opens {hour}, `skill` and the "
            "other analysis commands score that hour's"
        )


@contextmanager
def _transaction(db: str | None, config: Path | None) -> Iterator["Connection"]:
    with opened(db, config) as (database, _), database.write() as connection:
        yield connection


@contextmanager
def _rehearsal(db: str | None, config: Path | None) -> Iterator["Connection"]:
    """A transaction that is rolled back, with the migrations and settings that it would apply."""

    settings = load_settings(config)
    with ExitStack() as stack:
        database = database_of(db, settings)
        if is_missing(database):
            folder = stack.enter_context(TemporaryDirectory())
            database = database_of(f"sqlite:///{folder}/empty.db", settings)
        stack.callback(database.engine.dispose)
        with database.write() as connection:
            if not is_current(connection):
                upgrade(connection)
            adopt(connection, settings.scoring if settings.scoring != Scoring() else None)
            yield connection
            connection.rollback()


def summary_lines(summary: Summary) -> Iterator[str]:
    kinds = {
        "forecasts": summary.forecasts,
        "pairs": summary.pairs,
        "flares": summary.flares,
        "daily counts": summary.daily_counts,
    }
    for kind, counts in kinds.items():
        if counts.total():
            parts = [f"{counts[fate]:,} {fate}" for fate in ("new", "unchanged", "corrected")]
            if counts["withdrawn"]:
                parts.append(f"{counts['withdrawn']:,} withdrawn")
            late = f"; {counts['late']:,} late, so kept but not scored" if counts["late"] else ""
            yield f"{kind}: {', '.join(parts)}{late}"
    for source, periods in summary.covered.items():
        start, end = min(p.start for p in periods), max(p.end for p in periods)
        floors = " or ".join(class_name(floor) for floor in sorted({p.floor for p in periods}))
        regions = "with" if all(p.names_regions for p in periods) else "without"
        pieces = f" ({len(periods):,} listings)" if len(periods) > 1 else ""
        yield (
            f"covered by {source}: {start:%Y-%m-%d %H:%M} up to {end:%Y-%m-%d %H:%M}{pieces}, "
            f"flares of {floors} and above, {regions} regions"
        )
    if differing := summary.disagreement:
        decided = (
            f"; the table decides {differing.decided_by_table:,} of those, by the order in the "
            "setting flare_sources"
        )
        yield (
            f"the table and the other stored lists disagree on {differing.days:,} of the "
            f"{differing.compared:,} days that both cover{decided if differing.days else ''}"
        )
    yield from (f"corrected {line}" for line in summary.corrections)
    unlisted = summary.forecasts["corrected"] + summary.pairs["corrected"]
    if unlisted := unlisted - len(summary.corrections):
        yield f"corrected {unlisted:,} more"
    yield from (f"skipped {rows:,}: {why}" for why, rows in summary.skipped.items())
