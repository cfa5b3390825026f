"""The charts of a series through time, with its episodes shaded."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import polars as pl

from monitor.pipeline.views import Episode, SeriesView, Verdict
from monitor.store.forecasts import Days
from monitor.verification.counts import Counts, Floats
from monitor.verification.daily import YEAR
from monitor.verification.noise import gap_range
from monitor.web.plot import Axis, Plot, Span

_DAYS_DRAWN = 500
_NOISE_SAMPLES = 40  # at most: each is a simulation


def thresholds(
    timeline: pl.DataFrame, pairs: pl.DataFrame, episodes: Sequence[Episode], confidence: float
) -> Plot:
    """`pairs` reaches a year further back than `timeline`, wherever the record does."""
    drawn = _thinned(timeline, _DAYS_DRAWN)
    sampled = _thinned(timeline, min(2 + len(timeline) // 45, _NOISE_SAMPLES))
    days, rate, low, high = _broken(drawn, "base_rate", "threshold_low", "threshold_high")
    chance = np.array([_chance(pairs, row, confidence) for row in sampled.iter_rows(named=True)])
    least, most = (rate + np.interp(days, _ordinals(sampled), edge) for edge in chance.T)
    plot = Plot(
        "Best threshold and base rate",
        f"Each day's figures are of the {YEAR} days up to it, so they trail an alert. A "
        "reliable model's best threshold follows the base rate, give or take chance.",
        _calendar(timeline),
        Axis.percent("Probability", min(np.nanmax(np.r_[rate, high, most, 0.001]), 1)),
        {"best": "best threshold", "rate": "base rate", "noise": f"chance ({100 * confidence:g}%)"},
    )
    _shade(plot, episodes, timeline["date"][-1])
    plot.band("noise", days, least, most)
    plot.band("best", days, low, high)
    plot.line("rate", days, rate)
    return plot


def evidence(timeline: pl.DataFrame, episodes: Sequence[Episode]) -> Plot:
    # The greatest of the days that share a point, so that no crossing is lost.
    greatest = pl.col("evidence").max().over(pl.int_range(pl.len()) * _DAYS_DRAWN // pl.len())
    days, level = _broken(_thinned(timeline.with_columns(greatest), _DAYS_DRAWN), "evidence")
    plot = Plot(
        "Evidence against the model",
        "In multiples of the level at which an alert begins, up to 4.",
        _calendar(timeline),
        Axis.spanning("Evidence", 0, np.clip(np.nanmax(level), 1.5, 4)),
        {"curve": "evidence", "rate": "alert level"},
    )
    _shade(plot, episodes, timeline["date"][-1])
    plot.line("rate", [plot.x.low, plot.x.high], [1, 1])
    plot.line("curve", days, level)
    return plot


def alert_spans(view: SeriesView, days: Days | None) -> list[Span]:
    """Where the episodes lie along `days`, or else along the series' last year."""
    if view.as_of is None:
        return []
    first, last = days or (view.as_of - timedelta(YEAR - 1), view.as_of)
    return _spans(Axis("", first.toordinal(), last.toordinal() + 1, {}), view.episodes, view.as_of)


def _calendar(timeline: pl.DataFrame) -> Axis:
    return Axis.calendar(timeline["date"][0], timeline["date"][-1])


def _shade(plot: Plot, episodes: Sequence[Episode], last: date) -> None:
    plot.spans = _spans(plot.x, episodes, last)
    plot.legend |= {span.style: span.style for span in plot.spans}


def _spans(axis: Axis, episodes: Sequence[Episode], last: date) -> list[Span]:
    """`drifting` comes last, so that it is drawn over the `unreliable` that goes with it."""
    spans = []
    for episode in sorted(episodes, key=lambda each: each.alert == "drifting"):
        end = episode.end.toordinal() if episode.end else last.toordinal() + 1
        if end > axis.low:
            text = f"{episode.alert}, {episode.start} to {episode.end or last}"
            spans.append(axis.span(episode.alert, episode.start.toordinal(), end, text))
    return spans


def _chance(pairs: pl.DataFrame, verdict: Verdict, confidence: float) -> Floats:
    age = (verdict["date"] - pl.col("date")).dt.total_days()
    window = pairs.filter(age.is_between(0, YEAR - 1))
    counts = Counts.of(window["tick"].to_numpy(), window["outcome"].to_numpy())
    return np.array(gap_range(counts, verdict["inflation"], confidence))


def _thinned(timeline: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Evenly spaced rows, with the first and the last."""
    return timeline[np.unique(np.linspace(0, len(timeline) - 1, rows).round().astype(np.int64))]


def _ordinals(timeline: pl.DataFrame) -> Floats:
    return (timeline["date"].cast(pl.Float64) + date(1970, 1, 1).toordinal()).to_numpy()


def _broken(timeline: pl.DataFrame, *columns: str) -> list[Floats]:
    """The days and these columns, with NaN in each long hole so that no line bridges it."""
    days = _ordinals(timeline)
    holes = np.flatnonzero(np.diff(days) > max(30, (days[-1] - days[0]) / 50)) + 1
    values = (timeline[name].to_numpy() for name in columns)
    return [np.insert(each, holes, np.nan) for each in (days, *values)]
