"""The chart of a series beside the other models, or beside flare history."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from monitor.charts.plot import Axis, Plot
from monitor.charts.time_charts import broken, calendar, mark_notes
from monitor.status.series import SeriesView
from monitor.verification.scores.counts import Floats

_DAYS = 110
_DAYS_BEFORE_SHIFT = 60
_LEAST = 0.005  # the lowest probability that gets a step of its own
_SMALL = 0.2


def first_day(view: SeriesView, today: date) -> date:
    if view.shift:
        return view.shift.since - timedelta(_DAYS_BEFORE_SHIFT)
    return (view.last_day or today) - timedelta(_DAYS)


def among_peers(levels: pl.DataFrame, view: SeriesView) -> Plot | None:
    """From a frame of reading.PEER_LEVELS."""
    if len(levels) < 2:
        return None
    alone = levels["peer_level"].is_nan().all()
    beside = "flare_history" if alone else "peer_level"
    days, said, usual, peers = broken(levels, "probability", "usual", beside, hole=7)
    others = "flare history" if alone else "median of the others"
    plot = Plot(
        "Beside flare history" if alone else "Among its peers",
        f"A model may always lie above or below {others if alone else 'the others'}. It is shifted "
        "when it leaves the place that is usual for it. Unscored forecasts count too.",
        calendar(levels),
        _probabilities(np.r_[said, usual, peers]),
        {"curve": "this model", "rate": "its usual place", "peers": others},
    )
    if shift := view.shift:
        first, after = shift.since.toordinal(), shift.day.toordinal() + 1
        plot.spans.append(plot.x.span("shifted", first, after, f"shifted since {shift.since}"))
        plot.legend["shifted"] = "shifted"
    mark_notes(plot, view.notes)
    plot.line("peers", days, peers)
    plot.line("rate", days, usual)
    plot.line("curve", days, said)
    return plot


def _probabilities(shown: Floats) -> Axis:
    least, median, most = np.nanquantile(shown, [0, 0.5, 1])
    if median < _SMALL:
        return Axis.stretching("Probability, stretched", max(least, _LEAST), max(most, 0.02))
    return Axis.percent("Probability", most)
