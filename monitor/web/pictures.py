"""The last 27 days of each class for the front page, and of one series for its own."""

from dataclasses import replace
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from monitor.charts.plot import Plot
from monitor.charts.rotation import Trace, rotation
from monitor.records.events import LETTER_FLUX, Event
from monitor.records.series import SeriesKey, consensus_name, history_name
from monitor.status.flares import ROTATION_DAYS, FlareList, rotation_to
from monitor.status.reading import Snapshot
from monitor.status.rotation import Rotation, is_usual, read_rotation
from monitor.status.series import SeriesView
from monitor.today.issued import Issued
from monitor.web.grid import CLASSES

_NAMES = {"member": "each model", "yardstick": "flare history", "blend": "consensus"}


def fleet_pictures(issued: Issued, now: datetime) -> list[Plot]:
    days, plots = rotation_to(now.date()), []
    forecasts = {key: _as_shown(key, rows, issued) for key, rows in issued.rotation.items()}
    for letter in CLASSES:
        event = Event(LETTER_FLUX[letter])
        own = {key: rows for key, rows in forecasts.items() if key.event[0] == letter}
        if traces := _traces(own, issued.snapshot):
            plot = rotation(str(event), event, traces, issued.flares, days, now)
            legend = {trace.style: _NAMES[trace.style] for trace in traces}
            plots.append(replace(plot, legend=legend | plot.legend))
    return [plot for plot in plots if any(path.outline for path in plot.paths)]


def _as_shown(key: SeriesKey, rows: pl.DataFrame, issued: Issued) -> pl.DataFrame:
    """Until its deadline, the day's consensus may differ from the one that is stored in the end."""
    today = issued.moment.date()
    blend = issued.days.get((key.event, key.lead, today))
    if not blend or key.model != consensus_name(issued.snapshot.models):
        return rows
    shown = pl.when(date=today).then(blend.probability).otherwise("probability")
    return rows.with_columns(probability=shown)


def series_picture(
    connection: Connection, view: SeriesView, issued: Issued, now: datetime
) -> Plot | None:
    """Of its own last days, beside the monitor's own forecasts where they are of the same thing."""
    key, event, snapshot = view.key, Event.parse(view.key.event), issued.snapshot
    days = rotation_to(min(view.last_day or now.date(), now.date()))
    if (now.date() - days.last).days < ROTATION_DAYS:
        days = rotation_to(now.date())
    own = consensus_name(snapshot.models), history_name(snapshot.models)
    beside = [
        key._replace(model=name, event=str(Event(event.floor)))
        for name in own
        if name and is_usual(key._replace(lead=1))
    ]
    stored = read_rotation(connection, days.last, {key, *beside}.__contains__)
    forecasts = {each: _as_shown(each, rows, issued) for each, rows in stored.items()}
    if key not in forecasts:
        return None
    name = f"{key.model}'s highest for any region" if key.scope == "region" else key.model
    trace = Trace(name, "blend", event.hours, forecasts.pop(key))
    others = [
        each._replace(style=each.style.replace("blend", "peers"))
        for each in _traces(forecasts, snapshot)
    ]
    flares = FlareList.read(connection, days).as_known_at(now)
    title = f"{'The last' if days.last == now.date() else 'Its last'} {ROTATION_DAYS} days"
    plot = rotation(title, event, [*others, trace], flares, days, now)
    return replace(
        plot,
        caption=f"To {days.last}. Each day's largest flare links to the moment before it.",
        legend={each.style: each.name for each in (trace, *others)} | plot.legend,
    )


def _traces(forecasts: Rotation, snapshot: Snapshot) -> list[Trace]:
    styles = {history_name(snapshot.models): "yardstick", consensus_name(snapshot.models): "blend"}
    traces = (
        Trace(key.model, styles.get(key.model, "member"), 24, rows)
        for key, rows in forecasts.items()
    )
    return sorted(traces, key=lambda trace: list(_NAMES).index(trace.style))
