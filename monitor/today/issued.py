"""Reads what the models have issued lately, and the corrections for it. No clock is applied."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from monitor.pairing.pairs import LATE, PENDING
from monitor.records.days import Days
from monitor.records.events import Event
from monitor.records.series import SeriesKey, consensus_name
from monitor.status.corrections import proven_correction
from monitor.status.flares import FlareList
from monitor.status.reading import EMPTY, Snapshot, read_histories
from monitor.store.today import read_weights, read_windows, with_issue_times
from monitor.verification.advice.correction import Correction


class Member(NamedTuple):
    model: str
    probability: float
    weight: float


class IssuedForecast(NamedTuple):
    region: int
    valid_from: datetime
    valid_to: datetime
    probability: float
    issued_at: datetime | None  # a pair that was given whole has none
    late: bool  # it missed its deadline, so it is never scored
    members: Sequence[Member]  # of a consensus, heaviest first


@dataclass(frozen=True)
class Issued:
    """Every forecast whose window reaches into `day` or lies after it."""

    day: date | None = None
    snapshot: Snapshot = EMPTY
    forecasts: Mapping[SeriesKey, Sequence[IssuedForecast]] = field(default_factory=dict)
    issuing: frozenset[SeriesKey] = frozenset()  # the series that send forecasts, rather than pairs
    flares: FlareList = field(default_factory=FlareList)


class Corrected(NamedTuple):
    """A series' proven correction, if it has one, as of a revision and a day."""

    as_of: tuple[int, date]
    correction: Correction | None


Corrections = Mapping[SeriesKey, Corrected]
NOTHING_ISSUED = Issued()


def read_issued(
    connection: Connection, snapshot: Snapshot, day: date, last: Issued = NOTHING_ISSUED
) -> Issued:
    """The forecasts are read again only if the snapshot or the day has changed since `last`."""
    flares = FlareList.read(connection, day)
    if last.snapshot is snapshot and last.day == day:
        return replace(last, flares=flares)
    keys = {series.id: key for key, series in snapshot.revisions.items()}
    hours = {event: Event.parse(event).hours for event in {key.event for key in keys.values()}}
    reach = {event: Days(day - timedelta(math.ceil(each / 24))) for event, each in hours.items()}
    spans = {each: reach[key.event] for each, key in keys.items()}

    name, members = consensus_name(snapshot.models), defaultdict(list)
    blended = {each: days for each, days in spans.items() if keys[each].model == name}
    for each, opening, model, probability, weight in read_weights(connection, blended):
        members[each, opening].append(Member(model, probability, weight))
    for own in members.values():
        own.sort(key=lambda member: (-member.weight, member.model))

    forecasts = defaultdict(list)
    for each, opening, opens, region, *issue in read_windows(connection, spans):
        start = datetime.combine(opening, time(*divmod(opens, 60)))
        end = start + timedelta(hours=hours[keys[each].event])
        forecasts[keys[each]].append(
            IssuedForecast._make((region, start, end, *issue, members.get((each, opening), ())))
        )
    issuing = {v.key for v in snapshot.series if v.unscored[PENDING] or v.unscored[LATE]}
    others = [each for each, key in keys.items() if key not in issuing]
    issuing |= {keys[each] for each in with_issue_times(connection, others)}
    return Issued(day, snapshot, dict(forecasts), frozenset(issuing), flares)


def corrections_due(issued: Issued, known: Corrections) -> dict[SeriesKey, tuple[int, date]]:
    """The series on alert that have a forecast, and whose correction is missing or outdated."""
    wanted = {
        view.key: (issued.snapshot.revisions[view.key].revision, issued.day)
        for view in issued.snapshot.series
        if issued.day and view.unreliable and view.key in issued.forecasts
    }
    return {key: due for key, due in wanted.items() if key not in known or known[key].as_of != due}


def read_corrections(connection: Connection, issued: Issued, known: Corrections) -> Corrections:
    """Each one that is due takes its series' whole history."""
    due = corrections_due(issued, known)
    return {key: each for key, each in known.items() if key in issued.forecasts} | {
        history.key: Corrected(due[history.key], proven_correction(history, due[history.key][1]))
        for history in read_histories(connection, due.__contains__)
    }
