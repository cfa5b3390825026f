"""The words in which the page and the terminal show today's forecasts."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time

from monitor.pairing.contests import Contest
from monitor.pairing.flare_history import CLASSES, class_of
from monitor.records.series import SeriesKey
from monitor.records.wording import listed, percent
from monitor.status.flares import NAMED, ListedFlare
from monitor.status.series import Status
from monitor.today.followed import Followed
from monitor.today.issued import DAY
from monitor.today.outlooks import Board, Line, Outlook, Today

NO_CONSENSUS = "There is no consensus yet: it needs a month of flares, or a month of three models."
AS_SCORED = (
    "These are scored. Their members may differ, and today's counts no flare since 21:00 yesterday."
)
CLASS_ONLY = "* That class alone, without larger flares."
CAME = {True: "came", False: "did not come", None: "not known"}

_WEEK = 6  # days within which a weekday names a date


def chance(probability: float) -> str:
    """A forecast, with no more digits than anyone can act on.

    >>> [chance(p) for p in (0, 0.00008, 0.0069, 0.035, 0.99, 0.9921, 1)]
    ['0%', '<0.1%', '0.7%', '3.5%', '99%', '>99%', '100%']
    """
    if 0 < probability < 0.001:
        return "<0.1%"
    if 0.99 < probability < 1:
        return ">99%"
    return percent(round(probability, 3) if probability < 0.01 else probability)


def day_name(board: Board) -> str:
    """
    >>> [day_name(Board(datetime(2017, 9, 5 + lead), lead, ())) for lead in (1, 3)]
    ['Today, Wed 6 Sep', 'Fri 8 Sep']
    """
    return {1: "Today, ", 2: "Tomorrow, "}.get(board.lead or 0, "") + _date(board.opens)


def moment_name(moment: datetime, now: datetime) -> str:
    """
    >>> [moment_name(datetime(2017, 9, day, 22), datetime(2017, 9, 10)) for day in (9, 1)]
    ['Sat 22:00', 'Fri 1 Sep 22:00']
    """
    day = f"{moment:%a}" if abs((moment.date() - now.date()).days) <= _WEEK else _date(moment)
    return f"{day} {moment:%H:%M}"


def full_time(moment: datetime) -> str:
    return f"{_date(moment)} {moment:%Y, %H:%M} UTC"


def span(probabilities: Iterable[float]) -> str:
    """
    >>> span([0.05, 1, 0.3]), span([0.2, 0.2]), span([])
    ('5% to 100%', '20%', '')
    """
    ordered = sorted(probabilities)
    return " to ".join(dict.fromkeys(map(chance, ordered[:1] + ordered[-1:])))


def members(outlook: Outlook, today: Today) -> str:
    """The range of a consensus's members, or the name of its only one."""
    if not outlook.blend:
        return "no consensus"
    first, *others = outlook.blend.members
    if others:
        differ = len(set(map(chance, outlook.said))) > 1
        return f"members {span(outlook.said)}" if differ else "members agree"
    return "flare history alone" if first.model == today.history_name else f"{first.model} alone"


def left_out(today: Today) -> str:
    """Names the models that have an open forecast of C, M or X, and no bar in the next 24 hours."""
    shown = {row.first.key.model for row in today.next_24h.rows} if today.next_24h else set()
    daily = (e.key for e in today.lines if e.key.scope == "disk" and e.key.model not in shown)
    models = {key.model for key in daily if Contest.of(key).event in CLASSES}
    names = listed(sorted(models - {today.consensus_name, today.history_name}), NAMED)
    return (
        names
        and f"No bar for {names}: a forecast must cover half of these hours. See the UTC days."
    )


def change(outlook: Outlook) -> str:
    """In points: midnight's own figure would seem to dispute that of the UTC day beside it."""
    if not outlook.blend or outlook.at_midnight is None:
        return ""
    now, then = outlook.blend.probability, outlook.at_midnight
    points = round(100 * abs(now - then), 1 if max(now, then) < 0.1 else 0)
    if not points or chance(now) == chance(then):
        return "steady since midnight"
    unit = "point" if points == 1 else "points"
    return f"{'up' if now > then else 'down'} {points:g} {unit} since midnight"


def said(line: Line) -> str:
    return chance(line.forecast.probability) + "*" * line.class_only


def answer(status: Status | None) -> str:
    return status.answer.short if status else "not judged"


def weight(line: Line, outlook: Outlook) -> str:
    if not outlook.blend:
        return ""
    return f"weight {line.weight:.0%}" if line.weight else "no weight"


def why_weightless(line: Line) -> str:
    if not line.member:
        return "it is not a member"
    return "" if line.weight else line.member.bar or "it has lately added nothing to the others"


def remarks(line: Line, board: Board, today: Today) -> str:
    """How a forecast differs from a timely one for the board's own period, and when it came."""
    key, forecast, now = line.key, line.forecast, today.now
    if key.model == today.history_name:
        return "the monitor's own"
    opens, length = forecast.valid_from, forecast.valid_to - forecast.valid_from
    whole_day = opens.time() == time() and length == DAY
    issued = forecast.issued_at and moment_name(forecast.issued_at, now)
    start = moment_name(opens, now)
    differences = {
        f"for {opens:%a}" if whole_day else f"from {start}": opens != board.opens or not board.lead,
        f"scaled from {length / DAY * 24:.0f} hours": line.member and length < DAY,
        f"day {key.lead}": key.lead > (board.lead or 1),
        f"issued {issued}": issued and (issued != start or whole_day),
        "late, not scored": forecast.late,
        "nothing newer yet": key in board.overdue,
    }
    return ", ".join(remark for remark, differs in differences.items() if differs)


def flares(flares: Sequence[ListedFlare]) -> str:
    return listed(flares, NAMED)


def followed(found: Followed, now: datetime) -> str:
    """The flares that came after a past moment, in a sentence or two."""
    named = (f"{flare.size} on {moment_name(flare.time, now)}" for flare in found.flares)
    counted = listed(f"{count.flares} {count.letter}" for count in found.counts)
    sentences = (
        found.flares and f"Flares: {listed(named, NAMED)}.",
        found.under_way and f"Already under way: {flares(found.under_way)}.",
        None in found.flared.values() and "No list of flares covers all of those hours.",
        counted and f"The whole of {_date(now)} had {counted} flares.",
    )
    return " ".join(sentence for sentence in sentences if sentence)


def what_to_use(status: Status, today: Today) -> str:
    """In place of a forecast that is in doubt: its proven correction, or else the consensus."""
    key, current = status.key, today.current
    day = {1: "today", 2: "tomorrow"}.get(key.lead, f"day {key.lead}")
    if (own := current.get(key)) and own.corrected is not None:
        issued = chance(own.forecast.probability)
        return f"For {day}, use {chance(own.corrected)} in place of its {issued}."
    event = class_of(key.event)
    blend = current.get(SeriesKey(today.consensus_name, event or "", key.lead, key.scope))
    if blend and blend.status and not blend.status.view.unreliable:
        figure = chance(blend.forecast.probability)
        return f"For {day}, use the consensus: {figure} for {event} in 24 hours."
    return "Lean on other forecasts for now."


def _date(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"
