"""The last 27 days of each class for the front page, and of one series for its own."""

from dataclasses import dataclass, replace
from datetime import date, datetime

from sqlalchemy import Connection

from monitor.charts.plot import Plot
from monitor.charts.rotation import Trace, rotation
from monitor.records.days import Days
from monitor.records.events import LETTER_FLUX, Event
from monitor.records.series import consensus_name, history_name
from monitor.service.runtime import Service
from monitor.service.state import ServiceState
from monitor.status.flares import ROTATION_DAYS, FlareList, rotation_to
from monitor.status.reading import Snapshot
from monitor.status.rotation import Rotation, is_usual, read_rotation
from monitor.status.series import SeriesView
from monitor.web.grid import CLASSES
from monitor.web.lookup import stored

_NAMES = {"member": "each model", "yardstick": "flare history", "blend": "consensus"}


@dataclass
class FleetPictures:
    """It keeps what it last read, so the front page asks the database only after a change."""

    service: Service
    _last: tuple[Snapshot, date, Rotation] | None = None

    def at(self, state: ServiceState, now: datetime) -> list[Plot]:
        snapshot, days, plots = state.snapshot, rotation_to(now.date()), []
        forecasts = self._forecasts(state, days)
        for letter in CLASSES:
            event = Event(LETTER_FLUX[letter])
            own = {key: rows for key, rows in forecasts.items() if key.event[0] == letter}
            if traces := _traces(own, snapshot):
                plot = rotation(str(event), event, traces, state.issued.flares, days, now)
                legend = {trace.style: _NAMES[trace.style] for trace in traces}
                plots.append(replace(plot, legend=legend | plot.legend))
        return plots

    def _forecasts(self, state: ServiceState, days: Days) -> Rotation:
        last = self._last
        if last and last[0] is state.snapshot and last[1] == days.last:
            return last[2]
        found = stored(self.service, lambda connection: read_rotation(connection, days.last))
        if found is None:
            return last[2] if last and last[1] == days.last else {}
        if not state.issued.past:
            self._last = state.snapshot, days.last, found
        return found


def series_picture(
    connection: Connection, view: SeriesView, snapshot: Snapshot, now: datetime
) -> Plot | None:
    """Of its own last days, beside the monitor's own forecasts where they are of the same thing."""
    key, event = view.key, Event.parse(view.key.event)
    days = rotation_to(min(view.last_day or now.date(), now.date()))
    if (now.date() - days.last).days < ROTATION_DAYS:
        days = rotation_to(now.date())
    own = consensus_name(snapshot.models), history_name(snapshot.models)
    beside = [
        key._replace(model=name, event=str(Event(event.floor)))
        for name in own
        if name and is_usual(key._replace(lead=1))
    ]
    forecasts = dict(read_rotation(connection, days.last, {key, *beside}.__contains__))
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
