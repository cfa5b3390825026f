"""Why a whole model is trusted today, or is not."""

from monitor.status.fleet import ModelStatus
from monitor.status.series import Status
from monitor.status.standing import Standing


def explain_model(model: ModelStatus) -> str:
    worst, series = model.entries[0], len(model.entries)
    if model.group == "ended":
        return worst.caveat
    if model.group == "warning":
        return _warning(model)
    if model.group == "alert" or series == 1:
        return _in_full(worst)
    if model.group == "trusted":
        sound = model.counts[Standing.OK]
        return f"{sound} of its {series} series can be trusted, and none has an alert or a warning."
    return f"None of its {series} series has earned trust."


def _warning(model: ModelStatus) -> str:
    entry = (model.ailing or model.entries)[0]
    if model.silent:
        return f"{model.name} has stopped. {entry.caveat}"
    if entry.standing in (Standing.SHIFTED, Standing.STUCK):
        sentences = [_in_full(entry)]
    else:
        fault = "has stopped" if entry.stopped else "is out of date"
        sentences = [f"{entry.view.key} {fault}.", entry.caveat]
    if model.counts[Standing.OK]:
        sentences.append("That keeps the whole model out of trust.")
        if entry.stopped:
            sentences.append("If it has ended for good, name it in the setting retired_series.")
    return " ".join(sentences)


def _in_full(entry: Status) -> str:
    return f"{entry.view.explanation} {entry.caveat}".strip()
