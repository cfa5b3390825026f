"""The charts of a series through time, with its episodes shaded and its notes marked."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

import numpy as np
import polars as pl

from monitor.charts.plot import Axis, Plot, Span
from monitor.charts.window_charts import ESTIMATE, chance_legend
from monitor.records.notes import Note
from monitor.status.formats import band
from monitor.status.series import Episode, SeriesView
from monitor.verification.alerts.days import YEAR
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.chance import gap_range
from monitor.verification.scores.counts import Counts, Floats, to_ticks

_DAYS_DRAWN = 500
_RATE_DAYS = 90
_NOISE_SAMPLES = 40  # at most: each is a simulation
_MANY_PAIRS = 15_000  # with so many, chance is narrow and changes slowly


def thresholds(
    timeline: pl.DataFrame, pairs: pl.DataFrame, view: SeriesView, confidence: float
) -> Plot:
    """`pairs` reaches a year further back than `timeline`, wherever the record does."""
    names = ("base_rate", "threshold_low", "threshold_high")
    judged = timeline.with_columns(pl.when("enough_data").then(pl.col(*names)))
    days, rate, low, high = broken(_thinned(judged, _DAYS_DRAWN), *names)
    least, most = rate + _chance(judged.drop_nulls("threshold_low"), pairs, days, confidence)
    # Neither is drawn without the other.
    unknown = np.isnan(low + least)
    low[unknown] = least[unknown] = most[unknown] = np.nan
    alert = view.verdict if view.drifting else None
    highest = np.nanmax(np.r_[rate, high, most, (alert and alert.best_threshold_high) or 0.001])
    plot = Plot(
        "Best threshold and base rate",
        f"Each day's figures are of the {YEAR} days up to it, so they trail an alert. A "
        "reliable model's best threshold follows the base rate, give or take chance.",
        calendar(timeline),
        Axis.percent("Probability", min(highest, 1)),
        {"best": "best threshold", "rate": "base rate", "noise": chance_legend(confidence)},
    )
    annotate(plot, view)
    plot.band("noise", days, least, most)
    plot.band("best", days, low, high)
    plot.line("rate", days, rate)
    if alert:
        _mark_estimate(plot, alert)
    return plot


def _mark_estimate(plot: Plot, alert: Verdict) -> None:
    assert alert.span_start
    assert alert.best_threshold_low is not None
    assert alert.best_threshold_high is not None
    assert alert.span_base_rate is not None
    first, after = alert.span_start.toordinal(), alert.date.toordinal() + 1
    plot.box("estimate", first, after, alert.best_threshold_low, alert.best_threshold_high)
    plot.line("seen", [first, after], [alert.span_base_rate] * 2)
    plot.legend |= {"estimate": ESTIMATE, "seen": "base rate of the alert's days"}


def rates(timeline: pl.DataFrame, pairs: pl.DataFrame, view: SeriesView) -> Plot:
    """For a yes/no model, which has no best threshold. Some day must have had enough data."""
    means = pairs.rolling("date", period=f"{_RATE_DAYS}d").agg(pl.mean("probability", "outcome"))
    shown = (
        means.unique("date")
        .join(timeline.filter("enough_data"), on="date", how="semi")
        .sort("date")
    )
    days, said, seen = broken(_thinned(shown, _DAYS_DRAWN), "probability", "outcome")
    plot = Plot(
        "Warnings and flares",
        f"Each day's figures are of the {_RATE_DAYS} days up to it.",
        calendar(timeline),
        Axis.percent("Share of forecasts", np.nanmax(np.r_[said, seen, 0.01])),
        {"curve": 'said "yes"', "rate": "followed by a flare"},
    )
    annotate(plot, view)
    plot.line("curve", days, said)
    plot.line("rate", days, seen)
    return plot


def tally(pairs: pl.DataFrame, alert: Verdict, notes: Iterable[Note]) -> Plot:
    """The two counts of the alert's sentence, as they grew."""
    assert alert.span_start
    assert alert.band_low is not None
    assert alert.band_high is not None
    cited = pairs.filter(
        pl.col("date").is_between(alert.span_start, alert.date),
        pl.col("tick").is_between(*to_ticks([alert.band_low, alert.band_high]).tolist()),
    )
    daily = cited.group_by("date").agg(pl.sum("probability", "outcome")).sort("date")
    days = np.r_[alert.span_start.toordinal(), ordinals(daily) + 1]
    expected, came = (np.r_[0, daily[name].cum_sum()] for name in ("probability", "outcome"))
    plot = Plot(
        "What the alert saw",
        f"Running totals for the forecasts of {band(alert.band_low, alert.band_high)}, from "
        f"{alert.span_start} to {alert.date}. A reliable model's two lines stay together.",
        Axis.calendar(alert.span_start, alert.date),
        Axis.spanning("With a flare", 0, max(expected[-1], came[-1], 1)),
        {"curve": "expected", "seen": "observed"},
        low=True,
    )
    mark_notes(plot, notes)
    plot.line("curve", days, expected)
    plot.line("seen", days.repeat(2)[1:], came.repeat(2)[:-1])
    return plot


def evidence(timeline: pl.DataFrame, view: SeriesView) -> Plot:
    # The greatest of the days that share a point, so that no crossing is lost.
    greatest = pl.col("evidence").max().over(pl.int_range(pl.len()) * _DAYS_DRAWN // pl.len())
    days, level = broken(_thinned(timeline.with_columns(greatest), _DAYS_DRAWN), "evidence")
    plot = Plot(
        "Evidence against the model",
        "In multiples of the level at which an alert begins, up to 4.",
        calendar(timeline),
        Axis.spanning("Evidence", 0, np.clip(np.nanmax(level), 1.5, 4)),
        {"curve": "evidence", "rate": "alert level"},
        low=True,
    )
    annotate(plot, view)
    plot.line("rate", [plot.x.low, plot.x.high], [1, 1])
    plot.line("curve", days, level)
    return plot


def calendar(timeline: pl.DataFrame) -> Axis:
    return Axis.calendar(timeline["date"][0], timeline["date"][-1])


def annotate(plot: Plot, view: SeriesView) -> None:
    """Shades the episodes, and marks the notes."""
    plot.spans = _spans(plot.x, view.episodes, date.fromordinal(int(plot.x.high) - 1))
    plot.legend |= {span.style: span.style for span in plot.spans}
    mark_notes(plot, view.notes)


def mark_notes(plot: Plot, notes: Iterable[Note]) -> None:
    for note in notes:
        if plot.x.low <= (day := note.day.toordinal()) <= plot.x.high:
            plot.line("note", [day, day], [plot.y.low, plot.y.high])
            plot.dot("dot noted", day, plot.y.high, str(note))
            plot.legend["dot noted"] = "an operator's note"


def _spans(axis: Axis, episodes: Sequence[Episode], last: date) -> list[Span]:
    """`drifting` comes last, so that it is drawn over the `unreliable` that goes with it."""
    spans = []
    for episode in sorted(episodes, key=lambda each: each.alert == "drifting"):
        end = episode.end.toordinal() if episode.end else last.toordinal() + 1
        if end > axis.low:
            text = f"{episode.alert}, {episode.start} to {episode.end or last}"
            spans.append(axis.span(episode.alert, episode.start.toordinal(), end, text))
    return spans


def _chance(timeline: pl.DataFrame, pairs: pl.DataFrame, days: Floats, confidence: float) -> Floats:
    """The two ends of a reliable model's gap on `days`, from some of the timeline's rows."""
    most = _NOISE_SAMPLES if len(pairs) < _MANY_PAIRS else _NOISE_SAMPLES // 5
    samples = min(2 + int(np.nanmax(days) - days[0]) // 45, most, len(timeline))
    sampled = _thinned(timeline, samples)
    ranges = np.empty((len(sampled), 2))
    for at, (day, inflation) in enumerate(sampled.select("date", "inflation").rows()):
        year = pairs.filter(pl.col("date").is_between(day - timedelta(YEAR - 1), day))
        counts = Counts.of(year["tick"].to_numpy(), year["outcome"].to_numpy())
        ranges[at] = gap_range(counts, inflation, confidence)
    known = ~np.isnan(ranges[:, 0])
    if not known.any():
        return np.full((2, len(days)), np.nan)
    return np.array([np.interp(days, ordinals(sampled)[known], end) for end in ranges[known].T])


def _thinned(timeline: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Evenly spaced rows, with the first and the last."""
    return timeline[np.unique(np.linspace(0, len(timeline) - 1, rows).round().astype(np.int64))]


def ordinals(timeline: pl.DataFrame) -> Floats:
    return (timeline["date"].cast(pl.Float64) + date(1970, 1, 1).toordinal()).to_numpy()


def broken(timeline: pl.DataFrame, *columns: str, hole: int = 31) -> list[Floats]:
    """The days and these columns, with NaN in each long hole so that no line bridges it."""
    days = ordinals(timeline)
    holes = np.flatnonzero(np.diff(days) > max(hole, (days[-1] - days[0]) / 50)) + 1
    values = (timeline[name].to_numpy() for name in columns)
    return [np.insert(each, holes, np.nan) for each in (days, *values)]
