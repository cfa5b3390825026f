"""The words in which the page and the terminal show today's forecasts."""

from collections.abc import Iterable
from datetime import date, datetime, time

from monitor.pairing.flare_history import class_of
from monitor.records.series import SeriesKey
from monitor.records.wording import percent, plural
from monitor.status.fleet import is_simulated
from monitor.status.series import Status
from monitor.today.outlooks import Line, Outlook, Today

_WEEK = 6  # days within which a weekday names a date


def day_name(outlook: Outlook) -> str:
    return {1: "Today", 2: "Tomorrow"}.get(outlook.lead) or _date(outlook.day)


def moment_name(moment: datetime | None, now: datetime) -> str:
    """
    >>> [moment_name(datetime(2017, 9, day, 22), datetime(2017, 9, 10)) for day in (9, 1)]
    ['Sat 22:00', 'Fri 1 Sep 22:00']
    """
    if moment is None:
        return "\N{EN DASH}"
    day = f"{moment:%a}" if abs((moment.date() - now.date()).days) <= _WEEK else _date(moment)
    return f"{day} {moment:%H:%M}"


def span(probabilities: Iterable[float]) -> str:
    """
    >>> span([0.05, 1, 0.3]), span([0.2, 0.2])
    ('5% to 100%', '20%')
    """
    ordered = sorted(probabilities)
    return " to ".join(dict.fromkeys(map(percent, (ordered[0], ordered[-1]))))


def spread(outlook: Outlook) -> str:
    """What the trusted models say, and what all of them do."""
    said = [line.forecast.probability for line in outlook.lines]
    trusted = [line.forecast.probability for line in outlook.lines if line.status.trusted]
    if not said:
        return ""
    if not trusted:
        return f"{plural(len(said), 'forecast')}, none trusted: {span(said)}."
    everyone = f" All {len(said)}: {span(said)}." if len(said) > len(trusted) else ""
    return f"{len(trusted)} trusted: {span(trusted)}.{everyone}"


def remarks(line: Line, outlook: Outlook, now: datetime) -> str:
    """How a forecast differs from a timely one of the outlook's own event, day and lead."""
    key, opens = line.key, line.forecast.valid_from
    differences = {
        f"{key.event[0]} only": key.event != outlook.event,
        f"day {key.lead}": key.lead != outlook.lead,
        f"from {moment_name(opens, now)}": opens != datetime.combine(outlook.day, time()),
        "late, not scored": line.forecast.late,
    }
    return ", ".join(remark for remark, differs in differences.items() if differs)


def what_to_use(status: Status, today: Today) -> str:
    """In place of a forecast that is in doubt: its proven correction, or else the consensus."""
    key, current = status.key, today.current_by_key
    day = {1: "today", 2: "tomorrow"}.get(key.lead, f"day {key.lead}")
    if (own := current.get(key)) and own.corrected is not None:
        said = percent(own.forecast.probability)
        return f"For {day}, use {percent(own.corrected)} in place of its {said}."
    event = class_of(key.event)
    blend = current.get(SeriesKey(today.consensus_name or "", event or "", key.lead, key.scope))
    if blend and not blend.status.view.unreliable:
        chance = percent(blend.forecast.probability)
        return f"For {day}, use the consensus: {chance} for {event} in 24 hours."
    return "Lean on other forecasts for now."


def consensus_title(line: Line) -> str:
    simulated = any(is_simulated(member.model) for member in line.forecast.members)
    return f"{line.key.model}{' (simulated)' if simulated else ''}"


def weights(line: Line) -> str:
    """The members of a consensus and their range. Empty once its window has been scored."""
    members = line.forecast.members
    if not members:
        return ""
    weighed = [f"{member.model} {percent(member.weight)}" for member in members if member.weight]
    others = ", and none for the rest" if len(members) > len(weighed) else ""
    said = span(member.probability for member in members)
    return f"Its {len(members)} members say {said}. Their weights: {', '.join(weighed)}{others}."


def _date(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"
