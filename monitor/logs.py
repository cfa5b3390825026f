"""Logs go to standard error, as key=value lines."""

import logging
import sys
from contextlib import suppress

import structlog

from monitor.records.errors import MonitorError


def configure_logs() -> None:
    # Libraries' own INFO lines would repeat URLs, which may hold a token.
    logging.basicConfig(level=logging.WARNING, format="%(name)s: %(message)s")
    structlog.configure(
        processors=[
            structlog.processors.TimeStamper(fmt="%Y-%m-%dT%H:%M:%SZ", utc=True),
            structlog.processors.add_log_level,
            structlog.processors.format_exc_info,
            structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"]),
        ],
        logger_factory=lambda *_: _Lines(),
    )


class _Lines:
    """A log that cannot be written, as on a full disk, must not stop the work that it tells of."""

    def msg(self, line: str) -> None:
        with suppress(OSError):
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = msg


_log = structlog.get_logger()


def cause_of(error: Exception) -> str:
    """What to say of a failure. One that nobody foresaw is logged with its traceback."""
    if isinstance(error, MonitorError):
        return str(error)
    _log.error("unexpected error", exc_info=error)
    return f"unexpected {type(error).__name__}; see the log"
