"""Verification and monitoring of solar-flare probability forecasts.

The names in `__all__` are the Python API. They load on first use, so that the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from monitor.records.errors import InputError

if TYPE_CHECKING:
    from monitor.api import (
        KUBO_CASES,
        Assessment,
        BetaFamily,
        Dirichlet,
        Ensemble,
        assess,
        compare,
        contingency,
        diagnose,
        largest_flare,
        read,
        recalibrate,
        score_states,
        skill,
        verify,
    )

__version__ = "0.3.0"

__all__ = [
    "KUBO_CASES",
    "Assessment",
    "BetaFamily",
    "Dirichlet",
    "Ensemble",
    "InputError",
    "assess",
    "compare",
    "contingency",
    "diagnose",
    "largest_flare",
    "read",
    "recalibrate",
    "score_states",
    "skill",
    "verify",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        return getattr(import_module("monitor.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
