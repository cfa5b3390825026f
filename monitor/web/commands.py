"""Commands for a page to show. Only a reader on the service's machine is told of its folders."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fastapi import Request

from monitor.service.runtime import Service
from monitor.store.database import Database
from monitor.web.hosts import is_local


@dataclass(frozen=True)
class Commands:
    database: Database
    whole: bool  # they work as printed, in any folder

    @classmethod
    def of(cls, request: Request, service: Service) -> Self:
        return cls(service.database, is_local(request) and not service.settings.allowed_hosts)

    def __call__(self, *words: object, stored: bool = True) -> str:
        """The program is named in full, since a virtual environment is seldom on the path."""
        if not self.whole:
            return shlex.join(map(str, ["flare-monitor", *words]))
        script = Path(sys.executable).with_name("flare-monitor")
        program = [script] if script.exists() else [sys.executable, "-m", "monitor"]
        options = ["--db", _url(self.database)] if stored else []
        return shlex.join(map(str, [*program, *words, *options]))


def _url(database: Database) -> str:
    """Other users of the machine may read the page, so it has no password."""
    if database.file:
        return f"sqlite:///{database.file.resolve()}"
    return database.name.replace(":***@", "@")
