"""Options that several commands share, and the files and database that they open."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import polars as pl
import typer

from monitor.cli.output import Format, warn
from monitor.engine.derivation import prepare, stored_scoring
from monitor.records.batches import PAIR_KEY, Batch
from monitor.records.days import ALL_TIME, Days
from monitor.records.errors import InputError, NoPairsError
from monitor.records.series import Selection
from monitor.settings import Settings, load_settings, misspelt_models
from monitor.settings.scoring import Scoring
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.files import read_paths
from monitor.status.history import History, review
from monitor.status.reading import read_histories
from monitor.store.database import Database
from monitor.store.forecasts import read_models


def _day(flag: str, meaning: str) -> object:
    return typer.Option(flag, formats=["%Y-%m-%d"], metavar="DATE", help=meaning)


DbOption = Annotated[
    str | None,
    typer.Option(
        "--db", metavar="URL", help="The database. By default, SQLite in your data folder."
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="FLARE_MONITOR_CONFIG", help="YAML settings."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the results.")]
FromOption = Annotated[datetime | None, _day("--from", "The first day.")]
ToOption = Annotated[datetime | None, _day("--to", "The last day.")]
ModelOption = Annotated[
    list[str] | None, typer.Option("--model", help="Only this model; repeatable.")
]
EventOption = Annotated[str | None, typer.Option("--event", help="Only this event, such as M1+.")]
LeadOption = Annotated[int | None, typer.Option("--lead", min=1, help="Only this lead, in days.")]
DateOrderOption = Annotated[
    Literal["dmy", "mdy"] | None, typer.Option("--date-order", help="How to read 03/04/2024.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="NAME=HEADER", help="A column's header, as probability=p_M; repeatable."
    ),
]
UnitOption = Annotated[
    Literal["percent", "fraction"] | None,
    typer.Option("--unit", help="The unit of probabilities that have no % sign."),
]


def period(first: datetime | None, last: datetime | None) -> "Days":

    days = Days(first.date() if first else ALL_TIME.first, last.date() if last else ALL_TIME.last)
    if not all(ALL_TIME.first <= day <= ALL_TIME.last for day in days):
        raise InputError(f"a day is from {ALL_TIME.first} to {ALL_TIME.last}")
    if days.last < days.first:
        raise InputError(f"a period must not end before it starts; got {days.first} to {days.last}")
    return days


def refuse_overwriting(read: Path | None, written: Path | None) -> None:
    if read and written and read.exists() and written.exists() and read.samefile(written):
        raise InputError(f"{written} is the input; write to another file")


def database_of(db: str | None, settings: "Settings") -> "Database":

    return Database(db or (settings.database.get_secret_value() if settings.database else None))


@contextmanager
def opened(
    db: str | None, config: Path | None, *, reading: bool = False
) -> Iterator[tuple["Database", "Settings"]]:
    """The migrated database, and the settings.

    Only a command that writes, and whose settings say something of scoring, changes how the
    database is scored. So a command beside a running service cannot undo the service's settings.
    """

    settings = load_settings(config)
    stated = settings.scoring if settings.scoring != Scoring() else None
    with ExitStack() as stack:
        database = database_of(db, settings)
        if reading and is_missing(database):  # an empty one stands in, so that no file is made
            folder = stack.enter_context(TemporaryDirectory())
            database, reading = database_of(f"sqlite:///{folder}/empty.db", settings), False
        prepare(stack.enter_context(database), None if reading else stated)
        with database.read() as connection:
            for doubt in misspelt_models(settings, read_models(connection)):
                warn(doubt)
            if stated and stated != stored_scoring(connection):
                warn(
                    "The database is scored by other settings than these, and its own are used. "
                    "`flare-monitor check --repair` with the same settings applies yours."
                )
        yield database, settings


def is_missing(database: "Database") -> bool:
    file = Path(str(database.engine.url.database))
    return database.is_sqlite and not (file.exists() and file.stat().st_size)


def selection(models: list[str] | None, event: str | None, lead: int | None) -> "Selection":
    """The series that --model, --event and --lead pick."""

    return Selection(models, event, lead)


def read_and_warn(file: Path, options: "TableOptions") -> Sequence["Batch"]:
    """The file's batches, after a warning for each member and kind of row that was left out."""

    reading = read_paths([file], options)
    for name, why in reading.unread:
        warn(f"skipped {name}: {why}")
    for batch in reading.batches:
        for why, rows in batch.skipped.items():
            warn(f"skipped {rows:,}: {why}")
    return reading.batches


@dataclass(frozen=True)
class Origin:
    """Where a command takes its pairs from: a file of them, or else the database."""

    file: Path | None = None
    db: str | None = None
    config: Path | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    unit: Literal["percent", "fraction"] | None = None
    column: list[str] | None = None

    def histories(self, wanted: "Selection") -> Iterator["History"]:

        if self.file:
            scoring = load_settings(self.config).scoring
            yield from review(self._read(self.file), scoring, wanted)
        else:
            with (
                opened(self.db, self.config, reading=True) as (database, _),
                database.read() as connection,
            ):
                yield from read_histories(connection, wanted)

    def _read(self, file: Path) -> "pl.DataFrame":

        if self.db:
            raise InputError("give a file of pairs or --db, not both")
        options = TableOptions.from_flags(
            Reader.ANALYSIS, self.column, date_order=self.date_order, unit=self.unit
        )
        batches = read_and_warn(file, options)
        pairs = pl.concat(batch.pairs for batch in batches)
        if pairs.is_empty():
            raise InputError(
                f"{file} holds no pairs, which need the columns date, probability and outcome; "
                "forecasts and flares are paired by `flare-monitor import`"
            )
        return pairs.unique(PAIR_KEY, keep="last") if len(batches) > 1 else pairs


def load_pairs(origin: Origin, wanted: "Selection", days: "Days") -> "pl.DataFrame":
    """The scored pairs, as records.PAIRS, by series and date."""

    frames = [history.plain_pairs(days) for history in origin.histories(wanted)]
    if not any(len(frame) for frame in frames):
        raise NoPairsError
    return pl.concat(frames)


FileArgument = Annotated[
    Path | None, typer.Argument(help="A table of pairs. Without one, the database is read.")
]


def scored_histories(origin: Origin, wanted: "Selection", days: "Days") -> Iterator["History"]:
    found = False
    for history in origin.histories(wanted):
        if history.pairs["date"].is_between(*days).any():
            found = True
            yield history
    if not found:
        raise NoPairsError


def pairs_through(origin: Origin, wanted: "Selection", days: "Days") -> "pl.DataFrame":
    """The pairs in `days`, of which there must be some, and all the earlier ones."""

    pairs = load_pairs(origin, wanted, Days(last=days.last))
    if not (pairs["date"] >= days.first).any():
        raise NoPairsError
    return pairs
