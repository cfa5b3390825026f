"""Past days as OpenMetrics text, which promtool turns into blocks for Prometheus."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.metrics.families import series_labels
from monitor.metrics.series import (
    FIGURE_METRICS,
    SHIFTED,
    STATE,
    STATE_CODES,
    TRUSTED,
    VERDICT_METRICS,
    Described,
)
from monitor.records.days import Days
from monitor.status.history import History
from monitor.status.series import HEADLINE_WINDOW
from monitor.status.standing import day_by_day, state_of
from monitor.verification.scores.counts import Floats, Ints
from monitor.verification.scores.figures import rolling_figures

HISTORY_JOB = "flare-monitor-history"
DAILY_FIGURES = ("base_rate", "threshold_low", "threshold_high", "gap")  # the timeline holds these

_WINDOW_DAYS = int(HEADLINE_WINDOW.removesuffix("d"))
_EPOCH, _DAY_SECONDS = date(1970, 1, 1), 86_400
# Recent hours are left out: loading a block that overlaps the hours that Prometheus still holds in
# memory would make it drop them.
_STILL_IN_MEMORY = timedelta(hours=3)
_SERIES_AT_ONCE = 20
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class _Samples(NamedTuple):
    labels: str
    days: Ints  # since 1970
    values: Floats  # NaN where undefined


def openmetrics(
    histories: Iterable[History], confidence: float, days: Days, now: datetime
) -> Iterator[str]:
    """The file, a piece at a time. A day's samples are stamped with the end of that day."""
    ended = (now - _STILL_IN_MEMORY).date() - timedelta(1)
    days = Days(max(days.first, _EPOCH), min(days.last, ended))
    families = defaultdict(list)
    for history in histories:
        for metric, samples in _samples(history, confidence, days):
            families[metric].append(samples)
    for (name, meaning), members in families.items():
        yield f"# HELP {name} {meaning}\n# TYPE {name} gauge\n"
        for at in range(0, len(members), _SERIES_AT_ONCE):
            yield _lines(name, members[at : at + _SERIES_AT_ONCE])
    yield "# EOF\n"


def _samples(
    history: History, confidence: float, period: Days
) -> Iterator[tuple[Described, _Samples]]:
    timeline = history.timeline.filter(history.timeline["date"].is_between(*period))
    if timeline.is_empty():
        return
    days = timeline["date"].to_numpy().astype(np.int64)
    own, of_window = _labels(history), _labels(history, window=HEADLINE_WINDOW)
    standings = history.standings(timeline)
    daily = {
        STATE: day_by_day(state_of, timeline).replace_strict(STATE_CODES),
        **{metric: timeline[field] for field, metric in VERDICT_METRICS.items()},
        SHIFTED: standings["shifted"],
        TRUSTED: standings["trusted"],
    }
    for metric, column in daily.items():
        yield metric, _Samples(own, days, column.to_numpy().astype(float))
    for field in DAILY_FIGURES:
        yield FIGURE_METRICS[field], _Samples(of_window, days, timeline[field].to_numpy())

    # The other figures take longer, so they come for the last scored day of each week.
    weeks = (days + 3) // 7  # 1970 began on a Thursday
    last = np.append(weeks[1:] > weeks[:-1], True)
    inflation = timeline["inflation"].to_numpy()[last]
    figures = rolling_figures(history.pairs, _WINDOW_DAYS, days[last], inflation, confidence)
    for field, metric in FIGURE_METRICS.items():
        if field not in DAILY_FIGURES:
            yield metric, _Samples(of_window, days[last], figures[field])


def _labels(history: History, **more: str) -> str:
    labels = series_labels(history.key, job=HISTORY_JOB, **more)
    return ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in labels.items())


def _lines(name: str, members: Sequence[_Samples]) -> str:
    # prometheus_client would hold an object for each of many millions of samples.
    labels, days, values = zip(*members, strict=True)
    member = np.repeat(np.arange(len(members)), [*map(len, days)])
    known = ~np.isnan(value := np.concatenate(values))
    columns = {
        "series": pl.Series([f"{name}{{{each}}}" for each in labels]).gather(member[known]),
        "value": value[known],
        "time": (np.concatenate(days)[known] + 1) * _DAY_SECONDS,
    }
    return pl.DataFrame(columns).write_csv(include_header=False, separator=" ", quote_style="never")
