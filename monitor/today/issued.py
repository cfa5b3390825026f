"""Reads what had been issued by a moment, which is now or in the past, and its corrections."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection

from monitor.engine.blends import BlendsAt, Place, blends_at
from monitor.pairing.blends import Blend, Faults, Member
from monitor.pairing.contests import SHIFTS
from monitor.pairing.flare_history import FlareHistory, Sun
from monitor.pairing.pairs import LATE, MISDATED, PENDING, VALID_FROM
from monitor.records.days import ALL_TIME, Days, as_utc
from monitor.records.errors import InputError
from monitor.records.events import NO_REGION, Event
from monitor.records.limits import FIRST_YEAR
from monitor.records.series import SCOPE, SeriesKey, consensus_name
from monitor.settings.scoring import RulesOf
from monitor.status.corrections import proven_correction
from monitor.status.flares import FlareList, rotation_to
from monitor.status.history import History
from monitor.status.reading import EMPTY, Snapshot
from monitor.status.rotation import Rotation, read_rotation
from monitor.store import tables
from monitor.store.series import read_days, series_ids
from monitor.store.today import with_issue_times
from monitor.verification.advice.correction import Correction

DAY = timedelta(days=1)
_FRESH_FOR = timedelta(minutes=1)


class IssuedForecast(NamedTuple):
    region: int
    valid_from: datetime
    valid_to: datetime
    probability: float
    issued_at: datetime | None  # a pair that was given whole has none
    late: bool  # it missed its deadline, so it is never scored
    members: Sequence[Member] = ()  # of a consensus, heaviest first


@dataclass(frozen=True)
class Issued:
    """Every forecast known at `moment` whose window reaches into that day or lies after it."""

    moment: datetime = datetime(FIRST_YEAR, 1, 1)
    snapshot: Snapshot = EMPTY
    forecasts: Mapping[SeriesKey, Sequence[IssuedForecast]] = field(default_factory=dict)
    issuing: frozenset[SeriesKey] = frozenset()  # the series that send forecasts, rather than pairs
    with_hindsight: FlareList = field(default_factory=FlareList)  # to the end of the next day
    past: bool = False
    days: Mapping[Place, Blend] = field(default_factory=dict)
    next_24h: Mapping[str, Blend] = field(default_factory=dict)
    at_midnight: Mapping[str, float] = field(default_factory=dict)
    rotation: Rotation = field(default_factory=dict, compare=False)  # for the page's picture

    @cached_property
    def flares(self) -> FlareList:
        """Those of the last solar rotation, as they were known."""
        return self.with_hindsight.as_known_at(self.moment)


class Corrected(NamedTuple):
    """A series' proven correction, if it has one, as of a revision and a day."""

    as_of: tuple[int, date]
    correction: Correction | None


Corrections = Mapping[SeriesKey, Corrected]
NOTHING_ISSUED = Issued()


def past_moment(text: str, now: datetime) -> datetime:
    """A time as a user writes it.

    >>> str(past_moment("2017-09-06T13:52+02:00", datetime(2020, 1, 1)))
    '2017-09-06 11:52:00'
    """
    try:
        moment = as_utc(datetime.fromisoformat(text.strip()))
    except (ValueError, OverflowError):
        raise InputError(f"a time is written 2017-09-06T11:50, in UTC; got {text!r}") from None
    if moment > now:
        raise InputError(f"{text} is in the future: it is now {now:%Y-%m-%dT%H:%M} UTC")
    if moment.year < FIRST_YEAR:
        raise InputError(f"a time is in the year {FIRST_YEAR} or later; got {text!r}")
    return moment


def read_issued(
    connection: Connection,
    snapshot: Snapshot,
    moment: datetime,
    last: Issued = NOTHING_ISSUED,
    *,
    past: bool = False,
) -> Issued:
    """Returns `last` if that is of the same minute, snapshot and flares.

    The snapshot of a `past` moment comes from `snapshot_at`.
    """
    day = moment.date()
    flares = FlareList.read(connection, Days(rotation_to(day).first, day + DAY))
    fresh = last.moment <= moment < last.moment.replace(second=0, microsecond=0) + _FRESH_FOR
    if fresh and last.snapshot is snapshot and last.with_hindsight == flares:
        return last
    forecasts = defaultdict(list)
    blends = blends_at(connection, moment)
    blends = replace(blends, rules_of=_rules_then(snapshot, blends.rules_of))
    for key, forecast in (*_of_models(blends.windows), *_own(blends, snapshot)):
        forecasts[key].append(forecast)
    if past:  # the monitor's own series begin with their first forecast
        snapshot = replace(
            snapshot,
            series=tuple(
                v for v in snapshot.series if not v.derived or v.last_scored or v.key in forecasts
            ),
        )
    ids = blends.ids
    issuing = {v.key for v in snapshot.series if v.unscored[PENDING] or v.unscored[LATE]}
    others = {ids[v.key]: v.key for v in snapshot.series if v.key in ids and v.key not in issuing}
    issuing |= {others[each] for each in with_issue_times(connection, others)}
    same_day = last.snapshot is snapshot and last.moment.date() == day
    return Issued(
        *(moment, snapshot, dict(forecasts), frozenset(issuing), flares, past),
        rotation=last.rotation if same_day else read_rotation(connection, day),
        days=blends.days,
        next_24h=replace(blends, faults=_faults_shown(snapshot, ids, day)).next_24h,
        at_midnight={e: blend.probability for e, blend in _at_midnight(blends).next_24h.items()},
    )


def _rules_then(snapshot: Snapshot, stored: RulesOf) -> RulesOf:
    """Without a later mending. A retirement has no date, so it counts from the last forecast."""
    rules = {view.key.model: view.rules for view in snapshot.series}
    for key in (view.key for view in snapshot.series if view.went_on):
        if (own := rules[key.model]).is_retired(key):
            others = tuple(each for each in own.retired_series if not each.selection(key))
            rules[key.model] = replace(own, retired=False, retired_series=others)
    return lambda model: rules.get(model) or stored(model)


def _faults_shown(snapshot: Snapshot, ids: Mapping[SeriesKey, int], day: date) -> Faults:
    """So that a member is barred exactly when its bar says that it is at fault."""
    rows = [(ids[v.key], v.unreliable, bool(v.shift)) for v in snapshot.series if v.key in ids]
    views = pl.DataFrame(
        sorted(rows), {"series_id": int, "on": bool, "shifted": bool}, orient="row"
    )
    return Faults(
        views.with_columns(date=day - DAY), views.filter("shifted").with_columns(date=day)
    )


def _at_midnight(blends: BlendsAt) -> BlendsAt:
    """Yesterday's outcome is not settled by then."""
    midnight, seen = datetime.combine(blends.moment, time()), blends.sun.seen
    turns = blends.faults.turns.filter(pl.col("date") < midnight.date() - DAY)
    return replace(
        blends,
        moment=midnight,
        sun=Sun(seen, FlareHistory.at(seen, blends.rules_of(""), midnight)),
        offers=blends.offers.filter(pl.col("known_at") <= midnight),
        faults=blends.faults._replace(turns=turns),
    )


def _own(blends: BlendsAt, snapshot: Snapshot) -> Iterator[tuple[SeriesKey, IssuedForecast]]:
    """The monitor's own forecasts. A consensus counts as issued with its newest member."""
    name = consensus_name(snapshot.models) or ""
    for (event, lead, day), (probability, members) in blends.days.items():
        opens, key = datetime.combine(day, time()), SeriesKey(name, event, lead, "disk")
        issued = max((each.issued_at for each in members if each.issued_at), default=None)
        blend = IssuedForecast(NO_REGION, opens, opens + DAY, probability, issued, False, members)
        yield key, blend
        for own in (each for each in members if each.model == blends.history_name):
            history = blend._replace(probability=own.probability, issued_at=None, members=())
            yield key._replace(model=own.model), history


def _of_models(windows: pl.DataFrame) -> Iterator[tuple[SeriesKey, IssuedForecast]]:
    reason = pl.col("reason")
    hours = {event: Event.parse(event).hours for event in windows["event"].unique()}
    rows = windows.filter(reason.ne_missing(MISDATED)).select(
        *("model", "event", "lead", SCOPE.alias("scope"), "region", VALID_FROM.alias("opens")),
        *("probability", "issued_at", reason.eq_missing(LATE)),
    )
    for model, event, lead, scope, region, opens, *issue in rows.sort(pl.all()).rows():
        closes = opens + timedelta(hours=hours[event])
        yield SeriesKey(model, event, lead, scope), IssuedForecast(region, opens, closes, *issue)


def corrections_due(issued: Issued, known: Corrections) -> dict[SeriesKey, tuple[int, date]]:
    """The series on alert that have a forecast, and whose correction is missing or outdated."""
    revisions = {key: series.revision for key, series in issued.snapshot.revisions.items()}
    wanted = {
        view.key: (revisions.get(view.key, 0), issued.moment.date())
        for view in issued.snapshot.series
        if view.unreliable and view.key in issued.forecasts
    }
    return {key: due for key, due in wanted.items() if key not in known or known[key].as_of != due}


def read_corrections(connection: Connection, issued: Issued, known: Corrections) -> Corrections:
    """Each one that is due takes its series' pairs, and the forecasts that await an outcome."""
    due = corrections_due(issued, known)
    found = {key: each for key, each in known.items() if key in issued.forecasts}
    ids, pending = series_ids(connection), tables.unscored.c.reason == PENDING
    for view in (view for view in issued.snapshot.series if view.key in due):
        spans = {ids[view.key]: ALL_TIME} if view.key in ids else {}
        pairs = read_days(connection, tables.pairs, spans)
        waiting = read_days(connection, tables.unscored, spans, where=pending)
        history = History(
            view.key, view.rules, pairs, waiting, SHIFTS.to_frame(), derived=view.derived
        )
        then = history.at(issued.moment) if issued.past else history
        stood = (view.verdict, view.change) if view.verdict else None
        correction = proven_correction(then, issued.moment.date(), stood) if then else None
        found[view.key] = Corrected(due[view.key], correction)
    return found
