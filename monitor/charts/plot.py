"""A chart as marks on two axes, which templates/plot.html draws as SVG.

Positions are percentages of the plot, so a chart stretches to any width while its text keeps its
size. A mark's `style` is a class in templates/plot.css, so that colours follow the theme.
"""

import math
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, Self

import numpy as np
from dateutil.rrule import DAILY, MONTHLY, YEARLY, rrule
from numpy.typing import ArrayLike

from monitor.verification.scores.counts import Floats

_MOST_STEPS = 5  # as many as a phone has room to label
_MOST_STRETCHED_STEPS = 9
_ROUND_SHARES = [*(n / 10**power for power in range(6, 0, -1) for n in (1, 2, 5)), 1]


class Path(NamedTuple):
    style: str
    outline: str
    text: str = ""

    def sized(self, width: int, height: int) -> str:
        """The outline on a plot of that size."""
        return re.sub(
            r"([\d.]+),([\d.]+)",
            lambda at: f"{float(at[1]) * width / 100:.1f},{float(at[2]) * height / 100:.1f}",
            self.outline,
        )


class Point(NamedTuple):
    style: str
    x: float
    y: float
    text: str


class Span(NamedTuple):
    style: str
    x: float
    width: float
    text: str


class Flag(NamedTuple):
    """A flare, above the plot."""

    size: str
    flux: int
    x: float
    text: str
    link: str
    labelled: bool = False


class Bar(NamedTuple):
    x: float
    width: float
    height: float  # a share of 1
    text: str


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: dict[float, str]
    stretched: bool = False  # its ticks are evenly spaced, though their values are not

    @classmethod
    def spanning(cls, title: str, low: float, high: float, form: str = "{:g}") -> Self:
        """From a round number to a round number.

        >>> list(Axis.spanning("", -0.03, 0.62).ticks.values())
        ['-0.2', '0', '0.2', '0.4', '0.6', '0.8']
        """
        step = round_up((high - low) / _MOST_STEPS)
        steps = range(math.floor(round(low / step, 6)), math.ceil(round(high / step, 6)) + 1)
        values = [round(each * step, 9) for each in steps]
        return cls(title, values[0], values[-1], {v: form.format(v, 100 * v) for v in values})

    @classmethod
    def percent(cls, title: str, high: float = 1) -> Self:
        return cls.spanning(title, 0, high, "{1:g}%")

    @classmethod
    def stretching(cls, title: str, least: float, high: float) -> Self:
        """Percentages in steps of 1, 2 and 5 from about `least`, so that small ones have room.

        >>> list(Axis.stretching("", 0.012, 0.3).ticks.values())
        ['0%', '1%', '2%', '5%', '10%', '20%', '50%']
        """
        top = bisect_left(_ROUND_SHARES, min(high, 1))
        bottom = max(bisect_right(_ROUND_SHARES, least) - 1, top - _MOST_STRETCHED_STEPS + 1, 0)
        return cls._stretched(title, _ROUND_SHARES[min(bottom, top) : top + 1])

    @classmethod
    def _stretched(cls, title: str, shares: list[float]) -> Self:
        every = 1 if len(shares) < 8 else 2
        labels = ("" if at % every else f"{100 * each:g}%" for at, each in enumerate(shares[::-1]))
        ticks = {0.0: "0%", **dict(zip(shares, list(labels)[::-1], strict=True))}
        return cls(title, 0, shares[-1], ticks, stretched=True)

    def extended(self, title: str, high: float) -> Self:
        """A percentage axis on the same scale as this one, which also reaches `high`."""
        high = max(high, self.high)
        if not self.stretched:
            return self.percent(title, high)
        first, last = (bisect_left(_ROUND_SHARES, end) for end in (list(self.ticks)[1], high))
        return self._stretched(title, _ROUND_SHARES[first : last + 1])

    @classmethod
    def calendar(cls, first: date, last: date) -> Self:
        """Days are placed by their ordinals, and the last is shown whole.

        >>> list(Axis.calendar(date(2024, 2, 10), date(2024, 11, 3)).ticks.values())
        ['Mar 2024', 'Jun 2024', 'Sep 2024']
        """
        days = (last - first).days + 1
        if days > 3 * 365:
            years = int(round_up(max(days / 365 / 6, 1)))
            start = date(max(first.year // years * years, 1), 1, 1)
            marks, form = rrule(YEARLY, start, years, until=last), "%Y"
        elif days > 80:
            months = math.ceil(days / 30 / 4)
            start = date(first.year + first.month // 12, first.month % 12 + 1, 1)
            marks, form = rrule(MONTHLY, start, months, until=last), "%b %Y"
        else:
            marks, form = rrule(DAILY, first, math.ceil(days / 4), until=last), "%d %b"
        ticks = {float(m.toordinal()): f"{m:{form}}" for m in marks if m.date() >= first}
        return cls("", first.toordinal(), last.toordinal() + 1, ticks)

    def place(self, values: ArrayLike) -> Floats:
        """From 0 to 100; a value beyond an end stays at that end."""
        knots = list(self.ticks) if self.stretched else [self.low, self.high]
        places = np.interp(np.asarray(values, np.float64), knots, np.linspace(0, 100, len(knots)))
        return np.asarray(places).round(2)

    def placed_ticks(self) -> list[tuple[float, float, str]]:
        """Each tick's place, value and label."""
        places = self.place(list(self.ticks)).tolist()
        return list(zip(places, self.ticks, self.ticks.values(), strict=True))

    def span(self, style: str, start: float, end: float, text: str) -> Span:
        """A stretch of the axis, never so short that it vanishes."""
        left, right = self.place([start, end]).tolist()
        return Span(style, left, round(max(right - left, 0.3), 2), text)


def round_up(value: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that reaches a positive value."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(round(n * power, 12) for n in (1, 2, 5, 10) if n * power >= value * (1 - 1e-9))


@dataclass
class Plot:
    title: str
    caption: str
    x: Axis
    y: Axis
    legend: dict[str, str] = field(default_factory=dict)  # what each style stands for
    low: bool = False  # it needs little height
    spans: list[Span] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    dots: list[Point] = field(default_factory=list)
    labels: list[Point] = field(default_factory=list)
    margin_bars: list[Bar] = field(default_factory=list)  # above the plot
    flags: list[Flag] = field(default_factory=list)

    @property
    def name(self) -> str:
        """For a file or an address."""
        return "-".join(re.findall(r"[a-z0-9]+", self.title.lower()))

    def line(self, style: str, x: ArrayLike, y: ArrayLike, text: str = "") -> None:
        """NaN breaks the line."""
        runs = _runs(self.x.place(x), 100 - self.y.place(y))
        self.paths.append(Path(style, "".join(_outline(*run) for run in runs), text))

    def band(self, style: str, x: ArrayLike, low: ArrayLike, high: ArrayLike) -> None:
        runs = _runs(self.x.place(x), 100 - self.y.place(low), 100 - self.y.place(high))
        outlines = (_outline(np.r_[at, at[::-1]], np.r_[a, b[::-1]]) + "Z" for at, a, b in runs)
        self.paths.append(Path(style, "".join(outlines)))

    def box(self, style: str, left: float, right: float, low: float, high: float) -> None:
        self.band(style, [left, right], [low, low], [high, high])

    def dot(self, style: str, x: float, y: float, text: str) -> None:
        self.dots.append(self._point(style, x, y, text))

    def label(self, style: str, x: float, y: float, text: str) -> None:
        self.labels.append(self._point(style, x, y, text))

    def flag(self, size: str, flux: int, x: float, text: str, link: str) -> None:
        self.flags.append(Flag(size, flux, float(self.x.place(x)), text, link))

    def _point(self, style: str, x: float, y: float, text: str) -> Point:
        return Point(style, float(self.x.place(x)), round(100 - float(self.y.place(y)), 2), text)


def _runs(*columns: Floats) -> list[Floats]:
    """The stretches in which every column is defined."""
    table = np.array(columns)
    known = np.r_[False, ~np.isnan(table).any(axis=0), False]
    edges = np.flatnonzero(known[1:] != known[:-1]).reshape(-1, 2)
    return [table[:, first:after] for first, after in edges]


def _outline(x: Floats, y: Floats) -> str:
    """Points too close for the eye to part are drawn once, which bounds a chart's size."""
    points = np.c_[x, y]
    moved = np.diff(np.rint(points * 5), axis=0, prepend=np.nan).any(axis=1)
    moved[-1] = True
    return "M" + " ".join(f"{across:g},{down:g}" for across, down in points[moved].tolist())
