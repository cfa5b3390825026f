"""Numbers and times as the pages and the advice write them. An undefined figure is a dash."""

from collections.abc import Iterable
from datetime import datetime

_UNDEFINED = "\N{EN DASH}"


def percent(share: float | None) -> str:
    """Small and large probabilities keep the digits that tell them from 0 and 1.

    >>> [percent(p) for p in (0, 0.00004, 0.0123, 0.0996, 0.254, 0.99718, 1)]
    ['0%', '0.004%', '1.2%', '10%', '25%', '99.72%', '100%']
    """
    if share is None:
        return _UNDEFINED
    if 0.1 <= share <= 0.99:
        return f"{share:.0%}"
    if share < 0.1:
        return f"{100 * share:.2g}%"
    return f"{100 - float(f'{100 * (1 - share):.2g}'):g}%"


def points(difference: float | None) -> str:
    """A difference of two probabilities, in percentage points.

    >>> [points(gap) for gap in (0, 0.123, -0.0004)]
    ['0', '+12', '-0.04']
    """
    if difference is None:
        return _UNDEFINED
    return f"{100 * difference:+.{2 if abs(difference) < 0.99 else 3}g}" if difference else "0"


def number(figure: float | None, form: str = ".3f") -> str:
    """
    >>> number(-0.001, "+.2f"), number(12345, ",")
    ('+0.00', '12,345')
    """
    return _UNDEFINED if figure is None else f"{figure:{form.replace('.', 'z.')}}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ago(then: datetime | None, now: datetime) -> str:
    """
    >>> ago(datetime(2024, 5, 10, 6), datetime(2024, 5, 11, 12))
    '30 hours ago'
    """
    if then is None:
        return "never"
    minutes = int((now - then).total_seconds() // 60)
    for unit, length in (("year", 525_960), ("day", 1440), ("hour", 60), ("minute", 1)):
        if minutes >= 2 * length:
            return f"{plural(minutes // length, unit)} ago"
    return "just now" if minutes > -2 else f"{then:%Y-%m-%d %H:%M}"


def clock(minutes: int) -> str:
    """
    >>> clock(750)
    '12:30'
    """
    return f"{minutes // 60:02}:{minutes % 60:02}"


def between(low: float | None, high: float | None, form: str) -> str | None:
    """An interval, if there is one.

    >>> between(-0.113, 0.2, "+.2f")
    '-0.11..+0.20'
    """
    return None if low is None else f"{number(low, form)}..{number(high, form)}"


def exact_percent(share: float) -> str:
    """A figure that the user chose, which is never rounded.

    >>> exact_percent(0.975)
    '97.5%'
    """
    return f"{100 * share:g}%"


def listed(names: Iterable[object], most: int | None = None) -> str:
    """Names in a sentence, of which only the first `most` are given.

    >>> listed("a"), listed("abc"), listed("abcde", 2)
    ('a', 'a, b and c', 'a, b and 3 more')
    """
    words = [str(name) for name in names]
    if most is not None and len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def with_interval(
    figure: float | None, low: float | None, high: float | None, form: str = "+.2f"
) -> str:
    """
    >>> with_interval(0.1, -0.02, 0.2), with_interval(0.1, None, None)
    ('+0.10 (-0.02 to +0.20)', '+0.10')
    """
    ends = "" if low is None else f" ({number(low, form)} to {number(high, form)})"
    return number(figure, form) + ends
