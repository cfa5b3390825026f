"""The picture of one solar rotation: what was forecast, and the flares that came."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.charts.plot import Axis, Flag, Plot
from monitor.pairing.pairs import VALID_FROM
from monitor.records.days import Days
from monitor.records.events import LETTER_FLUX, Event, class_name
from monitor.records.wording import plural
from monitor.status.flares import ROTATION_DAYS, FlareList
from monitor.verification.scores.counts import Floats

_LABEL_DAYS = 3.5  # the room that a label takes
_EPOCH = date(1970, 1, 1).toordinal()
_DAY = timedelta(1)


class Trace(NamedTuple):
    name: str
    style: str
    hours: int  # of each window
    windows: pl.DataFrame  # `date`, `opens`, `probability`, `issued_at` and `outcome`, in order

    def as_known_at(self, moment: datetime) -> "Trace":
        issued = pl.coalesce("issued_at", VALID_FROM) <= moment
        closed = VALID_FROM + timedelta(hours=self.hours) <= moment
        known = self.windows.filter(issued).with_columns(pl.when(closed).then("outcome"))
        return self._replace(windows=known)


def past_address(moment: datetime) -> str:
    return f"./?at={moment:%Y-%m-%dT%H:%M}"


def rotation(
    title: str, event: Event, traces: Sequence[Trace], flares: FlareList, days: Days, now: datetime
) -> Plot:
    """`flares` are those known by `now`. The traces are drawn in order, so the last is on top."""
    traces = [trace.as_known_at(now) for trace in traces]
    windows = pl.concat(trace.windows for trace in traces)
    y = Axis.percent("", min(max(windows["probability"].to_numpy().max(initial=0), 0.05), 1))
    plot = Plot(title, "", Axis.calendar(*days), y, low=True)
    for trace in traces:
        plot.line(trace.style, *_steps(trace), trace.name)
    outcomes = dict(windows.group_by("date").agg(pl.max("outcome")).rows())
    for day in (days.first + timedelta(at) for at in range(ROTATION_DAYS)):
        _mark_day(plot, day, event, flares, outcomes.get(day), now)
    plot.flags = _with_labels(plot.flags)
    letters = sorted({flag.size[0] for flag in plot.flags})
    plot.legend = {f"flag class-{letter}": f"{letter} flare" for letter in letters}
    plot.legend |= {span.style: "not observed" for span in plot.spans}
    return plot


def _steps(trace: Trace) -> tuple[Floats, Floats]:
    """A step across each window, up to the next. A missed forecast leaves a hole."""
    opens = trace.windows.select(VALID_FROM.dt.epoch("s")).to_series().to_numpy() / 86_400 + _EPOCH
    following = np.append(opens, np.inf)[1:]
    closes = np.minimum(opens + trace.hours / 24, following)
    hole = np.where(following - closes > 0.5, np.nan, closes)
    return np.c_[opens, closes, hole].ravel(), trace.windows["probability"].to_numpy().repeat(3)


def _mark_day(
    plot: Plot, day: date, event: Event, flares: FlareList, outcome: int | None, now: datetime
) -> None:
    """Flag the day's largest flare. A day that nobody observed must not look quiet.

    Where no list covers the day, its count serves, or else the outcome that came with its pairs.
    """
    midnight, least, noon = (
        datetime.combine(day, time()),
        class_name(event.floor),
        day.toordinal() + 0.5,
    )
    counts = {each.letter: each.flares for each in flares.counts if each.day == day}
    counts = {letter: n for letter, n in counts.items() if LETTER_FLUX[letter] >= event.floor}
    covered = flares.listed_until(midnight, event.floor) or midnight
    before = past_address(midnight)
    if listed := [flare for flare in flares.on(day) if flare.flux >= event.floor]:
        largest = listed[0]
        more = f", the largest of {len(listed)} {least}+ flares" if listed[1:] else ""
        at = day.toordinal() + (largest.time - midnight) / _DAY
        link = past_address(largest.moment_before)
        plot.flag(largest.size, largest.flux, at, f"{largest} on {day:%d %b}{more}", link)
    elif letter := next((each for each in "XMC" if counts.get(each)), None):
        text = f"{plural(counts[letter], f'{letter} flare')} on {day:%d %b}; counts give no sizes"
        plot.flag(letter, LETTER_FLUX[letter], noon, text, before)
    elif least.removesuffix("1") in counts or covered >= midnight + _DAY:
        return
    elif outcome:
        plot.flag(
            f"{least}+", event.floor, noon, f"A flare followed the forecast for {day:%d %b}", before
        )
    elif outcome is None and (day < now.date() or covered == midnight):
        text = f"No list of {least}+ flares covers all of {day:%d %b}"
        plot.spans.append(plot.x.span("unobserved", noon - 0.5, noon + 0.5, text))


def _with_labels(flags: list[Flag]) -> list[Flag]:
    """A flare has a label if none near it is larger. The largest are drawn last."""
    ordered, room = sorted(flags, key=lambda flag: flag.flux), 100 * _LABEL_DAYS / ROTATION_DAYS
    return [
        flag._replace(
            labelled="." in flag.size and all(abs(flag.x - e.x) > room for e in ordered[at:])
        )
        for at, flag in enumerate(ordered, 1)
    ]
