"""What changed since the period before, and which of it is beyond chance."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from monitor.records.events import Event
from monitor.records.series import SeriesKey
from monitor.records.wording import listed, number
from monitor.report.flares import flare_days
from monitor.report.page_budget import named
from monitor.report.period import Period, Scores
from monitor.status.standing import Answer
from monitor.verification.scores.change import rate_change
from monitor.verification.scores.counts import Ints

_EVENTS_COUNTED = 3
_CROSSING_DAYS = 14  # that a region takes to cross the disk


def changes(now: Period, before: Period, year: Scores | None) -> list[str]:
    """`year` is the twelve months before a calendar month."""
    earlier: dict[str, Scores] = {"the month before" if year else "the period before": before}
    if year:
        earlier["the past twelve months"] = year
    found = list(_activity(now, earlier))
    if before.scored:
        found += _standings(now, before)
    else:
        found.append(f"Nothing was scored in {next(iter(earlier))}.")
    return [*found, *_skill(now, earlier)]


def skill_change(key: SeriesKey, now: Scores, before: Scores) -> int | None:
    """1 or -1 if a series' skill rose or fell beyond chance, and None if that cannot be told."""
    return now.skill(key).against(before.skill(key))


def _activity(now: Period, earlier: dict[str, Scores]) -> Iterator[str]:
    present = flare_days(now.own_pairs)
    past = {name: flare_days(each.own_pairs) for name, each in earlier.items()}
    for event in _one_for_each_class(set(present["event"]))[:_EVENTS_COUNTED]:
        new = present.filter(event=event)["outcome"].to_numpy()
        found = {
            name: days.filter(event=event)["outcome"].to_numpy() for name, days in past.items()
        }
        olds = {name: old for name, old in found.items() if len(old)}
        moves = {name: _rate_change(new, old, now.confidence) for name, old in olds.items()}
        counts = listed(f"{old.sum():,} of {len(old):,} in {name}" for name, old in olds.items())
        beyond = [
            f"{'more' if way > 0 else 'fewer'} than in {name}" for name, way in moves.items() if way
        ]
        if beyond:
            finding = f" That is {listed(beyond)}, beyond chance."
        else:
            finding = " That is within chance." if set(moves.values()) == {0} and new.any() else ""
        if olds:
            yield f"{event} flare days: {new.sum():,} of {len(new):,}, against {counts}.{finding}"


def _rate_change(new: Ints, old: Ints, confidence: float) -> int | None:
    """One busy region is a single chance event, however many flare days it gives."""
    way = rate_change(new, old, confidence)
    busy = np.flatnonzero(new if way == 1 else old)
    return None if way and busy[-1] - busy[0] < _CROSSING_DAYS else way


def _one_for_each_class(names: set[str]) -> list[str]:
    """Largest first. M1+ is taken before M, and a day's window before any other."""
    events = sorted(
        map(Event.parse, names), key=lambda e: (-e.floor, e.hours != 24, e.class_only, e.hours)
    )
    firsts: dict[int, str] = {}
    for event in events:
        firsts.setdefault(event.floor, str(event))
    return list(firsts.values())


def _standings(now: Period, before: Period) -> Iterator[str]:
    new, old = ({k: r.status for k, r in each.counted.items() if r.pairs} for each in (now, before))
    moves: dict[tuple[Answer, Answer], list[SeriesKey]] = defaultdict(list)
    for key in (key for key in new if key in old):
        if new[key].answer != old[key].answer:
            moves[old[key].answer, new[key].answer].append(key)
    if new.keys() & old.keys() and not moves:
        yield "No series' standing has changed."
    yield from (f'From "{a}" to "{b}": {named(keys, 90)}.' for (a, b), keys in moves.items())
    for move, keys in (("now, but not before", new), ("before, but not now", old)):
        if alone := [key for key in keys if key not in new or key not in old]:
            yield f"Scored {move}: {named(alone, 90)}."


def _skill(now: Period, earlier: dict[str, Scores]) -> Iterator[str]:
    moves = {
        (name, key): skill_change(key, now, then)
        for name, then in earlier.items()
        for key in now.counted
    }
    for name, then in earlier.items():
        for way, verb in ((-1, "fell"), (1, "rose")):
            moved = [
                f"{key} from {number(then.skill(key).value, '+.2f')} "
                f"to {number(now.skill(key).value, '+.2f')}"
                for key in now.counted
                if moves[name, key] == way
            ]
            if moved:
                yield f"Beside {name}, skill {verb} beyond chance: {named(moved, 100)}."
    changed = {key for (_, key), move in moves.items() if move}
    if steady := {key for (_, key), move in moves.items() if move == 0} - changed:
        yield f"For {len(steady):,} series, the change in skill is within chance."
