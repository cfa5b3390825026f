"""The PromQL, words and colours that the dashboards share."""

from monitor.metrics.history import DAILY_FIGURES, HISTORY_JOB
from monitor.metrics.operation import STANDING_CODES
from monitor.metrics.series import FIGURE_METRICS, STATE_CODES
from monitor.records.series import SeriesKey
from monitor.status.standing import Answer, Standing

KEY = SeriesKey._fields
CHOSEN = tuple(f'{label}="${label}"' for label in KEY)
WINDOW = 'window="$window"'
OF_MODELS = "unless on (model) flare_model_derived == 1"
SERIES_NAME = "{{model}} {{event}} day {{lead}} {{scope}}"

_COLOURS = {
    Answer.DO_NOT_USE: "red",
    Answer.CHECK: "yellow",
    Answer.NOT_PROVEN: "gray",
    Answer.TRUSTED: "green",
    Answer.ENDED: "gray",
}
STANDINGS = {
    code: (each.answer.short + f" ({each.reason})" * bool(each.reason), _COLOURS[each.answer])
    for each, code in STANDING_CODES.items()
}
# A state is what the two alerts alone say of a scored day. Having neither does not earn trust.
STATES = {
    code: ("no alert", "blue") if each == Standing.OK else STANDINGS[STANDING_CODES[each]]
    for each, code in STATE_CODES.items()
}
TRUST = {0: ("not trusted", "gray"), 1: ("trusted", "green")}
SHIFT = {0: ("in its usual place", "gray"), 1: ("shifted", "yellow")}
_WEEKLY = {metric.name for field, metric in FIGURE_METRICS.items() if field not in DAILY_FIGURES}


def selector(metric: str, *matchers: str) -> str:
    return f"{metric}{{{','.join(matchers)}}}" if matchers else metric


def now(metric: str, *matchers: str, by: tuple[str, ...] = KEY) -> str:
    """Replicas serve the same figures, and `max` makes one of them."""
    return f"max by ({', '.join(by)}) ({selector(metric, *matchers)})"


def over_time(metric: str, *matchers: str) -> str:
    """What was scraped, and before that the loaded history, whose samples are days apart."""
    loaded = selector(metric, *matchers, f'job="{HISTORY_JOB}"')
    held = f"last_over_time({loaded}[{7 if metric in _WEEKLY else 1}d])"
    return f"{now(metric, *matchers)} or {now(held)}"


def named(query: str, name: str, label: str = "") -> str:
    """With a label `name`, so that feeds, models and the cycle can share one panel."""
    return f'max by (name) (label_replace({query}, "name", "{name}", "{label or "job"}", "(.*)"))'
