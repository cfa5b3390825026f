"""What changed since the period before, and which of it is beyond chance."""

from collections.abc import Iterator

from monitor.records.series import SeriesKey
from monitor.records.wording import number, plural
from monitor.report.flares import flare_days
from monitor.report.page_budget import named
from monitor.report.period import Period, targets_of
from monitor.verification.scores.bootstrap import MIN_DAYS
from monitor.verification.scores.change import rate_change

_EVENTS_COUNTED = 3
_RATES = {
    1: "The rise is beyond chance.",
    -1: "The fall is beyond chance.",
    0: "That is within chance, as flare days come in runs.",
    None: "The days are too few to tell a change from chance.",
}


def changes(now: Period, before: Period) -> list[str]:
    if not before.scored:
        return ["Nothing was scored in the period before, so there is nothing to compare with."]
    return [*_activity(now, before), *_standings(now, before), *_skill(now, before)]


def skill_change(key: SeriesKey, now: Period, before: Period) -> int | None:
    """1 or -1 if a series' skill rose or fell beyond chance, and None if that cannot be told."""
    earlier = before.results.get(key)
    return now.results[key].skill.against(earlier.skill) if earlier else None


def _activity(now: Period, before: Period) -> Iterator[str]:
    days = [flare_days(period.own_pairs) for period in (now, before)]
    events = dict.fromkeys(each.event for each in targets_of(now.scored.keys() & before.scored))
    for event in list(events)[:_EVENTS_COUNTED]:
        new, old = (each.filter(event=event)["outcome"].to_numpy() for each in days)
        same = new.mean() == old.mean()
        finding = "That is no change." if same else _RATES[rate_change(new, old, now.confidence)]
        yield (
            f"{event} flare days: {new.sum():,} of {len(new):,}, against {old.sum():,} of "
            f"{len(old):,} before. {finding}"
        )


def _standings(now: Period, before: Period) -> Iterator[str]:
    moves: dict[str, list[SeriesKey]] = {
        "Now on alert": [],
        "No longer on alert": [],
        "No longer OK, though not on alert": [],
        "Now OK": [],
    }
    both = [key for key in now.scored if key in before.scored]
    for key in both:
        new, old = now.results[key].status, before.results[key].status
        happened = (
            new.view.unreliable and not old.view.unreliable,
            old.view.unreliable and not new.view.unreliable,
            old.trusted and not new.trusted and not new.view.unreliable,
            new.trusted and not old.trusted,
        )
        for keys, moved in zip(moves.values(), happened, strict=True):
            keys += [key] * moved
    if both and not any(moves.values()):
        yield "The same series are on alert, and the same are OK, as when the period before ended."
    moves["Scored now, but not before"] = [key for key in now.scored if key not in both]
    moves["Scored before, but not now"] = [key for key in before.scored if key not in both]
    yield from (f"{move}: {named(keys, 90)}." for move, keys in moves.items() if keys)


def _skill(now: Period, before: Period) -> Iterator[str]:
    def described(key: SeriesKey) -> str:
        old, new = (number(each.results[key].skill.value, "+.2f") for each in (before, now))
        return f"{key} from {old} to {new}"

    moves = {key: skill_change(key, now, before) for key in now.scored if key in before.scored}
    for way, verb in ((-1, "fell"), (1, "rose")):
        if moved := [described(key) for key, move in moves.items() if move == way]:
            yield f"Skill {verb} beyond chance: {named(moved)}."
    if steady := list(moves.values()).count(0):
        yield f"For {steady:,} series, the change in skill is within chance."
    if untold := list(moves.values()).count(None):
        yield (
            f"For {untold:,} series, a change in skill cannot be told from chance: "
            "one of the periods has too few days with a flare, or too few without, "
            f"or under {plural(MIN_DAYS, 'scored day')}."
        )
