"""What older platforms lack."""

import re

from sqlalchemy import event

from monitor.engine.derivation import prepare
from monitor.store.database import Database

# SQLite gained these from 3.30 to 3.39. SQLAlchemy does not hold them back from an older one.
NEWER = r"DROP COLUMN|NULLS (FIRST|LAST)|FILTER \(|\bIIF\(|DISTINCT FROM|(RIGHT|FULL) (OUTER )?JOIN"


def test_a_new_database_needs_nothing_that_sqlite_3_27_lacks(sqlite_url):
    database, statements = Database(sqlite_url), []
    event.listen(database.engine, "before_cursor_execute", lambda *sent: statements.append(sent[2]))
    with database:
        prepare(database, None)
    assert any("CREATE TABLE" in each for each in statements)
    assert [each for each in statements if re.search(NEWER, each, re.IGNORECASE)] == []
