"""What an operator asks of the alerts."""

from typing import Literal, NamedTuple

Sensitivity = Literal["low", "normal", "high"]


class Policy(NamedTuple):
    tolerance: float = 1.5  # odds may be off by this factor before it counts against a model
    sensitivity: Sensitivity = "normal"
