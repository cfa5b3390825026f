"""Figures as a sentence gives them: rounded as a forecaster would, and still true."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

from monitor.records.days import Days
from monitor.records.events import Event
from monitor.records.series import SeriesKey
from monitor.records.wording import plural
from monitor.status.changes import Change
from monitor.verification.scores.counts import TICKS

_MOST_DIGITS = 12


def rounded(figure: float, *landmarks: float, digits: int = 2) -> str:
    """Two significant digits, or as many as keep it on its own side of each landmark.

    >>> rounded(1.234), rounded(3.96, 4), rounded(0.000061), rounded(1234.5)
    ('1.2', '3.96', '0.000061', '1,200')
    """
    for kept in range(digits, _MOST_DIGITS):
        near = _significant(Decimal(figure), kept)
        if all(_side(float(near), mark) == _side(figure, mark) for mark in landmarks):
            break
    return f"{near:,f}"


def percents(*shares: float) -> list[str]:
    """Percentages with two significant digits, or as many as tell them apart, and from 100%.

    >>> percents(0.3212, 0.05), percents(0.1204, 0.1196, 0.3), percents(0.9972)
    (['32%', '5%'], ['12.04%', '11.96%', '30%'], ['99.7%'])
    """
    for digits in range(2, _MOST_DIGITS):
        near = [_significant(Decimal(share) * 100, digits) for share in shares]
        if len({*near, 100}) == len({*shares, 1}):
            break
    return [f"{each:f}%" for each in near]


def band(low: float, high: float) -> str:
    """A range of issued probabilities, rounded outwards so that it holds them all.

    An alert's band may stop short of a multiple of 5%, and must not seem to include it.

    >>> band(0.027601, 0.569278), band(0.07, 0.07), band(0.01, 0.1997)
    ('2.7-57%', '7%', '1% to under 20%')
    """
    least, most = (Decimal(round(end * TICKS)) * 100 / TICKS for end in (low, high))
    bottom, top = _significant(least, 2, ROUND_FLOOR), _significant(most, 2, ROUND_CEILING)
    if top != most and top % 5 == 0:
        return f"{bottom:f}% to under {top:f}%"
    return f"{top:f}%" if bottom == top else f"{bottom:f}-{top:f}%"


def forecast_count(key: SeriesKey, pairs: int) -> str:
    """How many forecasts there were, in the series' own unit."""
    hours, regions = Event.parse(key.event).hours, key.scope == "region"
    if hours != 24:
        windows = plural(pairs, "region window" if regions else "window")
        return f"for {windows} of {plural(hours, 'hour')}"
    return f"on {plural(pairs, 'region-day' if regions else 'day')}"


def expected_figure(expected: float, observed: int) -> str:
    """With as many digits as keep it on its own side of what was observed."""
    return rounded(expected, observed, digits=max(len(f"{expected:.0f}"), 2))


def expectation(key: SeriesKey, expected: float, observed: int) -> str:
    """The flares that some forecasts promised, and those that came."""
    figure = expected_figure(expected, observed)
    daily = key.scope == "disk" and Event.parse(key.event).hours == 24
    flared = f"flare day{'' if figure == '1' else 's'}" if daily else "with a flare"
    came = f"there {'was' if observed == 1 else 'were'} {observed:,}"
    return f"led us to expect {figure} {flared}; {came}"


def resting_on(days: Days, change: Change | None) -> str:
    """The days that advice rests on, and the change before them if that is why they begin."""
    why = f"{change.cause} on {change.day}" if change and change.day == days.first else ""
    if days.first > days.last:
        return f"Nothing has been scored since {why or days.first}."
    period = f"the days from {days.first} to {days.last}"
    return (
        f"As {why}, this advice rests only on {period}."
        if why
        else f"This advice rests on {period}."
    )


def _significant(figure: Decimal, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    step = Decimal(1).scaleb(figure.adjusted() - digits + 1)
    return figure.quantize(step, rounding).normalize()


def _side(figure: float, mark: float) -> int:
    return int(figure > mark) - int(figure < mark)
