"""What an operator asks of the alerts."""

from typing import Literal, NamedTuple

Sensitivity = Literal["low", "normal", "high"]

# The log-likelihood ratio at which `unreliable` fires. Set by simulation: see docs/alerts.md.
LEVELS: dict[Sensitivity, float] = {"low": 4.0, "normal": 3.25, "high": 2.8}


class Policy(NamedTuple):
    tolerance: float = 1.5  # odds may be off by this factor before it counts against a model
    sensitivity: Sensitivity = "normal"
