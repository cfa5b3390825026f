"""Past days as OpenMetrics text, which promtool turns into blocks for Prometheus."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.metrics.families import Labels, series_labels
from monitor.metrics.series import FIGURE_METRICS, SHIFTED, TRUSTED, VERDICT_METRICS
from monitor.records.days import Days
from monitor.status.history import History
from monitor.status.series import HEADLINE_WINDOW
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import Floats, Ints
from monitor.verification.scores.figures import Figures
from monitor.verification.scores.histograms import Histogram

HISTORY_JOB = "flare-monitor-history"
DAILY_FIGURES = ("base_rate", "threshold_low", "threshold_high", "gap")  # the timeline holds these

_WINDOW_DAYS = int(HEADLINE_WINDOW.removesuffix("d"))
_EPOCH = date(1970, 1, 1)
# Recent hours are left out: loading a block that overlaps the hours that Prometheus still holds in
# memory would make it drop them.
_STILL_IN_MEMORY = timedelta(hours=3)


class _Samples(NamedTuple):
    name: str
    meaning: str
    labels: Labels
    times: Ints
    values: Floats  # NaN where undefined


def openmetrics(
    histories: Iterable[History], confidence: float, days: Days, now: datetime
) -> Iterator[str]:
    """The file, a piece at a time. A day's samples are stamped with the end of that day."""
    ended = (now - _STILL_IN_MEMORY).date() - timedelta(1)
    days = Days(max(days.first, _EPOCH), min(days.last, ended))
    families = defaultdict(list)
    for history in histories:
        timeline = history.timeline.filter(pl.col("date").is_between(*days))
        for samples in (*_daily(history, timeline, days), *_weekly(history, timeline, confidence)):
            families[samples.name, samples.meaning].append(samples)
    for (name, meaning), members in families.items():
        yield f"# HELP {name} {meaning}\n# TYPE {name} gauge\n"
        yield from map(_lines, members)
    yield "# EOF\n"


def _daily(history: History, timeline: pl.DataFrame, days: Days) -> Iterator[_Samples]:
    labels, times = series_labels(history.key, job=HISTORY_JOB), _day_ends(timeline)
    verdicts = [Verdict(*row) for row in timeline.rows()]
    for name, meaning, value, _ in VERDICT_METRICS:
        yield _Samples(name, meaning, labels, times, np.array([*map(value, verdicts)], float))
    flags = history.plain_timeline(days)
    for metric, column in ((SHIFTED, "shifted"), (TRUSTED, "trusted")):
        yield _Samples(*metric, labels, times, flags[column].cast(pl.Float64).to_numpy())
    for field in DAILY_FIGURES:
        values = timeline[field].to_numpy()
        yield _Samples(*FIGURE_METRICS[field], _window_labels(history), times, values)


def _weekly(history: History, timeline: pl.DataFrame, confidence: float) -> Iterator[_Samples]:
    """The other figures take milliseconds a window, so they come for each week's last day."""
    weeks = timeline.filter(pl.col("date").dt.truncate("1w").is_last_distinct())
    figures = []
    for day, inflation in weeks.select("date", "inflation").rows():
        inside = pl.col("date").is_between(day - timedelta(_WINDOW_DAYS), day, closed="right")
        histogram = Histogram.of(history.pairs.filter(inside))
        figures.append(Figures.of(histogram, inflation, confidence))
    for field, metric in FIGURE_METRICS.items():
        if field not in DAILY_FIGURES:
            values = np.array([getattr(week, field) for week in figures], float)
            yield _Samples(*metric, _window_labels(history), _day_ends(weeks), values)


def _window_labels(history: History) -> Labels:
    return series_labels(history.key, job=HISTORY_JOB, window=HEADLINE_WINDOW)


def _day_ends(timeline: pl.DataFrame) -> Ints:
    return (timeline["date"] + timedelta(1)).dt.epoch("s").to_numpy()


def _lines(samples: _Samples) -> str:
    # prometheus_client would hold an object for each of many millions of samples.
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    labels = ",".join(f'{key}="{text.translate(escapes)}"' for key, text in samples.labels.items())
    known = ~np.isnan(samples.values)
    points = zip(samples.values[known].tolist(), samples.times[known].tolist(), strict=True)
    return "".join(f"{samples.name}{{{labels}}} {value} {time}\n" for value, time in points)
