"""Keeps the derived tables in line with one set of scoring settings, stored beside them."""

import zlib
from dataclasses import replace
from functools import cache

import structlog
from sqlalchemy import Connection, select

from monitor.engine.update import rebuild
from monitor.records.series import DERIVED_NAMES
from monitor.settings.scoring import Rules, RulesOf, Scoring
from monitor.store import tables
from monitor.store.database import Database
from monitor.store.forecasts import read_models
from monitor.store.notes import read_notes
from monitor.verification.alerts.tuning import TUNING

# Raise this when a release pairs, counts or judges differently: stored databases then rebuild.
# A change to TUNING rebuilds them by itself.
VERSION = 5

_log = structlog.get_logger()


def stored_scoring(connection: Connection) -> Scoring:
    return _read(connection)[1]


def stored_rules(connection: Connection) -> RulesOf:
    """The rules by which each model's stored series were derived."""
    scoring = stored_scoring(connection)
    mendings = [note for note in read_notes(connection) if note.kind == "mended"]

    @cache
    def rules_of(model: str) -> Rules:
        rules = scoring.rules(model)
        days = {*rules.mended, *(note.day for note in mendings if note.model == model)}
        return replace(rules, mended=tuple(sorted(days)))

    return rules_of


def adopt(connection: Connection, wanted: Scoring | None) -> None:
    """Rebuild each model that `wanted` scores differently. None keeps the stored settings."""
    version, stored = _read(connection)
    wanted = wanted or stored
    if (version, stored) == (_fingerprint(), wanted):
        return
    connection.execute(tables.derivation.delete())
    scoring = wanted.model_dump_json(exclude_defaults=True)
    connection.execute(tables.derivation.insert().values(version=_fingerprint(), scoring=scoring))
    models = [
        model
        for model in (*read_models(connection), *DERIVED_NAMES)
        if version != _fingerprint() or wanted.rules(model) != stored.rules(model)
    ]
    if models and read_models(connection):
        _log.info("the rules of scoring have changed: rebuilding")
        rebuild(connection, stored_rules(connection), models)


def prepare(database: Database, wanted: Scoring | None) -> None:
    """Migrate and `adopt`, without waiting for other writers when there is nothing to do."""
    database.migrate()
    with database.read() as connection:
        version, stored = _read(connection)
    if (version, stored) != (_fingerprint(), wanted or stored):
        with database.write() as connection:
            adopt(connection, wanted)


def _fingerprint() -> int:
    """Of the code's version and every tuned constant. It fits a signed 32-bit column."""
    return zlib.crc32(repr((VERSION, TUNING)).encode()) >> 1


def _read(connection: Connection) -> tuple[int | None, Scoring]:
    row = connection.execute(select(tables.derivation)).first()
    return (row.version, Scoring.model_validate_json(row.scoring)) if row else (None, Scoring())
