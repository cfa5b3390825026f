"""The monitor's figures for a notebook or a training loop, with no database and no settings."""

from monitor.api.scores import compare, contingency, largest_flare, skill
from monitor.api.tables import read
from monitor.api.undated import Assessment, assess, score_states
from monitor.api.verdicts import diagnose, recalibrate, verify
from monitor.verification.scores.multicategory import Dirichlet, Ensemble
from monitor.verification.scores.simulation import KUBO_CASES, BetaFamily

__all__ = [
    "KUBO_CASES",
    "Assessment",
    "BetaFamily",
    "Dirichlet",
    "Ensemble",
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
