"""Commands for a page to show, which work as printed in any folder of the service's machine."""

import shlex
import sys
from pathlib import Path

from monitor.store.database import Database


def command(*words: object, database: Database | None = None) -> str:
    """The program is named in full, since a virtual environment is seldom on the path."""
    script = Path(sys.executable).with_name("flare-monitor")
    program = [script] if script.exists() else [sys.executable, "-m", "monitor"]
    options = ["--db", _url(database)] if database else []
    return shlex.join(map(str, [*program, *words, *options]))


def _url(database: Database) -> str:
    """Anyone may read the page, so it has no password."""
    if database.file:
        return f"sqlite:///{database.file.resolve()}"
    return database.name.replace(":***@", "@")
