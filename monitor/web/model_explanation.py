"""What stands out among a model's series, for /api/fleet."""

from monitor.status.fleet import ModelStatus
from monitor.status.standing import Standing


def explain_model(model: ModelStatus) -> str:
    worst, series = model.entries[0], len(model.entries)
    if model.group == "ended":
        return worst.caveat
    if model.group == "warning":
        worst = (model.ailing or model.entries)[0]
        if model.silent:
            return f"{model.name} has stopped. {worst.caveat}"
        if worst.standing not in (Standing.SHIFTED, Standing.STUCK):
            return f"{worst.key} {'has stopped' if worst.stopped else 'is late'}. {worst.caveat}"
    elif model.group != "alert" and series > 1:
        return f"{model.counts[Standing.OK]} of its {series} series can be trusted."
    return f"{worst.view.explanation} {worst.caveat}".strip()
