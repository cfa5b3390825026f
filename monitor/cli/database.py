"""The database that a command opens. Commands that read only files never load this module."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from monitor.cli.output import warn
from monitor.engine.derivation import prepare, stored_rules, stored_scoring
from monitor.engine.records import Records
from monitor.records.days import ALL_TIME
from monitor.records.series import Selection
from monitor.settings import Settings, load_settings, misspelt_models
from monitor.settings.scoring import Scoring
from monitor.status.history import History, review_records
from monitor.status.reading import read_histories
from monitor.store.database import Database
from monitor.store.forecasts import read_forecasts, read_given_pairs, read_models
from monitor.store.observations import read_observations


def database_of(db: str | None, settings: Settings) -> Database:
    return Database(db or (settings.database.get_secret_value() if settings.database else None))


@contextmanager
def opened(
    db: str | None, config: Path | None, *, reading: bool = False
) -> Iterator[tuple[Database, Settings]]:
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


def stored_histories(
    db: str | None, config: Path | None, wanted: Selection, opens: int | None
) -> Iterator[History]:
    """With `opens`, the records of that hour are paired afresh, and nothing is stored."""
    with opened(db, config, reading=True) as (database, _), database.read() as connection:
        if opens is None:
            yield from read_histories(connection, wanted)
            return
        spans = dict.fromkeys(read_models(connection), ALL_TIME)
        records = Records(
            read_given_pairs(connection, spans),
            read_forecasts(connection, spans),
            read_observations(connection, ALL_TIME),
        )
        yield from review_records(records.opening_at(opens), stored_rules(connection), wanted)


def is_missing(database: Database) -> bool:
    file = Path(str(database.engine.url.database))
    return database.is_sqlite and not (file.exists() and file.stat().st_size)
