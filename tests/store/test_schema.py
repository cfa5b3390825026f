"""The migrations, and the promise that a stored database opens whole in every later release."""

import json
from datetime import date, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, select, text

from monitor.engine.derivation import prepare
from monitor.store import feeds, tables
from monitor.store.database import Database
from monitor.store.schema import revisions, upgrade
from tests.building import given, recount_differences, scored, simulated_pairs, store
from tests.processes import cli

# The rows that a release wrote, table by table. These files are never edited; see freeze.py.
STORED = Path(__file__).with_name("stored")
RECORDS = ("models", "forecasts", "given_pairs", "flares", "coverage", "daily_counts", "notes")


def test_the_migrations_match_the_models(database):
    assert {table.metadata for table in (tables.pairs, feeds.feeds)} == {tables.metadata}
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        reflected = MetaData()
        reflected.reflect(connection)
    for name, table in tables.metadata.tables.items():  # which Alembic does not compare
        assert reflected.tables[name].primary_key.columns.keys() == table.primary_key.columns.keys()


def typed(table, rows, kept=None):
    def parse(column, value):
        kind = column.type.python_type
        return kind.fromisoformat(value) if value and kind in (date, datetime) else value

    names, *values = rows
    return [
        {n: parse(table.c[n], v) for n, v in zip(names, row, strict=True) if n in (kept or names)}
        for row in values
    ]


def load(connection, stored):
    schema = MetaData()
    schema.reflect(connection)
    for table in schema.sorted_tables:
        if rows := typed(table, stored.get(table.name, [[]])):
            connection.execute(table.insert(), rows)
            if connection.dialect.name == "postgresql" and "id" in table.c:
                sequence = f"pg_get_serial_sequence('{table.name}', 'id')"
                connection.execute(text(f"SELECT setval({sequence}, max(id)) FROM {table.name}"))


@pytest.mark.parametrize("revision", sorted({revisions()[-1], *(f.stem for f in STORED.iterdir())}))
def test_a_database_of_each_release_opens_whole(database_url, revision):
    stored = json.loads((STORED / f"{revision}.json").read_text())
    old = Database(database_url)
    with old.write() as connection:
        upgrade(connection, revision)
        load(connection, stored)

    with old as database:
        prepare(database, None)
        with database.read() as connection:
            for table in (tables.metadata.tables[name] for name in RECORDS if name in stored):
                kept = [name for name in stored[table.name][0] if name != "last_issued"]  # derived
                columns = table.c[*kept]
                found = connection.execute(select(*columns).order_by(*table.primary_key))
                assert [row._asdict() for row in found] == typed(table, stored[table.name], kept)
        # If this fails, the release derives differently, and derivation.VERSION must be raised.
        assert recount_differences(database) == []
        store(database, given(simulated_pairs(0, 3, model="new")))
        assert len(scored(database)) == len(stored["pairs"][1:]) + 3


@pytest.mark.parametrize(("last_start", "gives_times"), [("00:00", False), ("00:01", True)])
def test_an_upgrade_finds_a_list_without_times_of_day(database_url, last_start, gives_times):
    starts = ["2020-01-01T00:00", "2020-01-03T00:00", f"2020-01-04T{last_start}"]
    stored = {
        "flares": [["source", "start", "flux", "region"], *(["table", s, 1, 0] for s in starts)],
        "coverage": [
            ["source", "start", "end", "floor", "names_regions", "complete"],
            ["table", "2020-01-01T00:00", "2020-01-05T00:00", 1, False, True],
        ],
    }
    old = Database(database_url)
    with old.write() as connection:
        upgrade(connection, "0009")
        load(connection, stored)
    with old as database:
        database.migrate()
        with database.read() as connection:
            assert connection.scalar(text("SELECT gives_times FROM coverage")) == gives_times


def test_a_newer_database_is_refused_and_left_alone(database, database_url):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert "newer version" in cli("status", "--db", database_url, expect=1).stderr
    with database.read() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"
