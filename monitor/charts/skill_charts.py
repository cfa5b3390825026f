"""Charts of skill, from rows of `scores.skill.skill`.

With hardly a flare, skill falls without bound and has no interval. So the axis is clipped, and a
figure with no interval is drawn as weak.
"""

import numpy as np
import polars as pl

from monitor.charts.plot import Axis, Plot
from monitor.charts.time_charts import broken, calendar
from monitor.records.wording import exact_percent, number

_LOWEST = -1
_NAMES = {"brier": "Brier skill", "rps": "Ranked probability skill"}
_WEAK = "too few flares or quiet days for an interval"


def through_time(rows: pl.DataFrame, confidence: float, days: int = 365) -> Plot | None:
    """Of one series or one set of events, scored over rolling periods of so many days."""
    rows = _against_climatology(rows).rename({"last": "date"})
    if len(rows) < 2:
        return None
    score, events = rows.select("score", "event").row(0)
    plot = _plot(
        f"{_NAMES[score]} through time",
        f"Of {' and '.join(events.split())}, over the {days} days up to each month's end.",
        calendar(rows),
        rows,
        confidence,
    )
    plot.legend = {"curve": "skill", "doubt": plot.legend.pop("bar")} | plot.legend
    dates, skill, low, high = broken(rows, "skill", "skill_low", "skill_high", hole=62)
    plot.band("doubt", dates, low, high)
    plot.line("curve", dates, np.where(np.isnan(low), np.nan, skill))
    alone = np.isnan(np.r_[np.nan, low[:-1]]) & np.isnan(np.r_[low[1:], np.nan])
    for at in np.flatnonzero((np.isnan(low) | alone) & ~np.isnan(skill)):
        _point(plot, dates[at], skill[at], low[at], high[at])
    return plot


def by_lead(rows: pl.DataFrame, confidence: float) -> Plot | None:
    """Of one model and event, over one period."""
    rows = _against_climatology(rows).sort("lead")
    if len(rows) < 2:
        return None
    leads, every = rows["lead"].to_list(), 1 + len(rows) // 8
    x = Axis(
        "", -0.5, len(leads) - 0.5, {at: f"day {leads[at]}" for at in range(0, len(leads), every)}
    )
    period = f"From {rows.select(pl.min('first')).item()} to {rows.select(pl.max('last')).item()}."
    plot = _plot(f"{_NAMES[rows['score'][0]]} by lead", period, x, rows, confidence)
    plot.legend = {"dot": "skill"} | plot.legend
    for at, figures in enumerate(rows.select("skill", "skill_low", "skill_high").to_numpy()):
        _point(plot, at, *figures)
    return plot


def _against_climatology(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(reference="climatology").drop_nulls("skill")


def _plot(title: str, scope: str, x: Axis, rows: pl.DataFrame, confidence: float) -> Plot:
    figures = np.r_[0, 0.1, rows.select("skill", "skill_low", "skill_high").to_numpy().ravel()]
    least, most = np.nanmin(figures), np.nanmax(figures)
    clipped = f" The chart stops at {_LOWEST}." if least < _LOWEST else ""
    return Plot(
        title,
        f"{scope} The reference is recent climatology, which scores 0; 1 is perfect.{clipped}",
        x,
        Axis.spanning("Skill", max(least, _LOWEST), most),
        {"bar": f"{exact_percent(confidence)} interval"},
        low=True,
    )


def _point(plot: Plot, x: float, skill: float, low: float, high: float) -> None:
    figure = number(skill, "+.2f")
    if np.isnan(low):
        plot.legend["dot weak"] = _WEAK
        plot.dot("dot weak", x, skill, f"{figure}, with {_WEAK}")
    else:
        plot.line("bar", [x, x], [low, high])
        plot.dot("dot", x, skill, f"{figure} ({number(low, '+.2f')} to {number(high, '+.2f')})")
