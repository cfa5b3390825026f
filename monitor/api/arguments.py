"""The defaults and limits of arguments that several functions share."""

from monitor.records.errors import InputError
from monitor.settings import Settings
from monitor.verification.alerts.tuning import Policy

CONFIDENCE: float = Settings.model_fields["confidence"].default
TOLERANCE = Policy().tolerance


def require_sound(*, tolerance: float = TOLERANCE, confidence: float = CONFIDENCE) -> None:
    require_between("tolerance", tolerance, 1, 10)
    require_between("confidence", confidence, 0.5, 0.9999)


def require_between(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} is from {least} to {most}; got {value}")
