"""The consensus at a moment, with its members, and the keeping of what was shown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from pydantic import TypeAdapter
from sqlalchemy import Connection

from monitor.engine.contests import panel_of, read_faults, read_forecasts_of
from monitor.engine.derivation import stored_rules
from monitor.engine.records import Records
from monitor.engine.update import update
from monitor.pairing import flare_history
from monitor.pairing.blends import BARS, Blend, Blends, Faults, Member, Panel
from monitor.pairing.contests import NONE, WAITING, Contest, competes
from monitor.pairing.entries import daily_entries, entries_at, offers_of
from monitor.pairing.flare_history import CLASSES, FlareHistory, Sun, class_of
from monitor.pairing.ordering import in_order
from monitor.pairing.pairs import SCORED, VALID_FROM
from monitor.records.days import Days
from monitor.records.events import NO_REGION, Event
from monitor.records.limits import MAX_LEAD_DAYS
from monitor.records.series import HISTORY_NAMES, SeriesKey, consensus_name, history_name
from monitor.settings.scoring import RulesOf
from monitor.store import tables
from monitor.store.forecasts import read_given_pairs, read_models
from monitor.store.observations import read_observations
from monitor.store.series import read_days, series_ids
from monitor.store.shown import read_shown
from monitor.store.today import read_forecasts_known
from monitor.verification.advice.consensus import LOOK_BACK
from monitor.verification.scores.counts import TICKS

Place = tuple[str, int, date]  # a consensus's event, lead and day

_DAY = timedelta(days=1)
_MEMBERS = TypeAdapter(tuple[Member, ...])


@dataclass(frozen=True)
class BlendsAt:
    """What was read for one moment. Each answer is worked out when it is first asked for."""

    moment: datetime
    rules_of: RulesOf
    ids: Mapping[SeriesKey, int]
    history_name: str
    sun: Sun
    forecasts: pl.DataFrame  # the `issued_forecasts` of earlier days
    exceptions: pl.DataFrame  # and their stored ENTRIES
    faults: Faults
    windows: pl.DataFrame  # all WINDOWS that reach into today or later, as known, with no flares
    offers: pl.DataFrame
    shown: pl.DataFrame

    @cached_property
    def next_24h(self) -> dict[str, Blend]:
        """By class. It counts the newest flares, and the forecasts that cover half of that time."""
        entries, history, found = entries_at(self.offers, self.moment), self.sun.history, {}
        for event in CLASSES:
            contest, own = Contest(event, 1), entries.filter(pl.col("class") == event)
            [tick] = history.ticks(Event.parse(event), np.array([self.moment], "datetime64[s]"), 0)
            blends = self._panel(contest).next_day(
                self.moment.date(), own, tick, self.faults, self._history_id(contest)
            )
            if blend := self._blend(contest, blends, 0, own):
                found[event, 1, self.moment.date()] = blend
        return {event: blend for (event, *_), blend in _in_order(found).items()}

    @cached_property
    def days(self) -> dict[Place, Blend]:
        """Of today and later days. Each is provisional until its deadline."""
        today, found = self.moment.date(), {}
        entries = daily_entries(self.offers, self.rules_of("").usual_grace)
        rows = pl.concat([self._timely, entries], how="diagonal_relaxed")
        rows = rows.filter(pl.col("date") >= today).with_columns(outcome=NONE)
        for (event, lead), own in rows.group_by("class", "lead"):
            contest = Contest(event, lead)
            panel = self._panel(contest)
            known = pl.concat(
                [panel.entries, own.select(panel.entries.columns)], how="vertical_relaxed"
            )
            panel = replace(panel, entries=known)
            days = panel.days(today)
            dates = iter(days.astype("datetime64[D]").tolist())
            for blends in panel.daily(days, self.faults, self._history_id(contest)):
                for column in range(blends.ticks.shape[1]):
                    day = next(dates)
                    if blend := self._blend(contest, blends, column, own.filter(date=day)):
                        found[event, lead, day] = blend
        shown = {
            (event, lead, day): Blend(tick / TICKS, _MEMBERS.validate_json(members))
            for day, event, lead, tick, members, kept_at in self.shown.rows()
            if kept_at <= self.moment
        }
        return dict(sorted((_in_order(found | shown) | shown).items()))

    @cached_property
    def _keys(self) -> dict[int, SeriesKey]:
        return {each: key for key, each in self.ids.items() if competes(key)}

    @property
    def _timely(self) -> pl.DataFrame:
        """The days that are forecast, whether or not by an entry."""
        timely = self.windows.filter(SCORED | pl.col("reason").is_in(WAITING), region=NO_REGION)
        rows = [
            (self.ids[key], class_of(event), lead, day, NONE)
            for model, event, lead, day in timely["model", "event", "lead", "date"].unique().rows()
            if (key := SeriesKey(model, event, lead, "disk")) in self.ids and class_of(event)
        ]
        schema = {"series_id": int, "class": str, "lead": int, "date": date, "tick": int}
        return pl.DataFrame(rows, schema, orient="row")

    def _panel(self, contest: Contest) -> Panel:
        return panel_of(
            contest, self._keys, self.forecasts, self.exceptions, self.sun, self.rules_of
        )

    def _history_id(self, contest: Contest) -> int:
        return self.ids.get(SeriesKey(self.history_name, *contest, "disk"), NONE)

    def _blend(
        self, contest: Contest, blends: Blends, column: int, entries: pl.DataFrame
    ) -> Blend | None:
        if (consensus := int(blends.consensus[column])) == NONE:
            return None
        times = {
            each: rest for each, *rest in entries["series_id", "valid_from", "issued_at"].rows()
        }
        members, total = [], int(blends.shares[:, column].sum())
        for row, (each, tick, shares, bar) in enumerate(np.array(blends)[..., column].T.tolist()):
            if tick != NONE:
                model, event, lead = self._keys[each][:3] if row else (self.history_name, *contest)
                why = None if bar == NONE else BARS[bar]
                said = (model, tick / TICKS, shares / total, event, lead, why)
                members.append(Member(*said, *times.get(each, ())))
        return Blend(consensus / TICKS, tuple(sorted(members, key=lambda m: (-m.weight, m.model))))


def _in_order(blends: Mapping[Place, Blend]) -> dict[Place, Blend]:
    rows = [(*place, blend.probability) for place, blend in blends.items()]
    schema = {"event": str, "lead": int, "date": date, "probability": float}
    chances = in_order(pl.DataFrame(rows, schema, orient="row"))["probability"]
    return {
        place: blend._replace(probability=chance)
        for (place, blend), chance in zip(blends.items(), chances, strict=True)
    }


def blends_at(connection: Connection, moment: datetime) -> BlendsAt:
    """Now or in the past: no forecast or flare that came later has a part in it."""
    rules_of, ids, today = stored_rules(connection), series_ids(connection), moment.date()
    name = history_name(read_models(connection)) or HISTORY_NAMES[-1]
    keys = {each: key for key, each in ids.items() if competes(key) and class_of(key.event)}
    ahead = timedelta(max((key.lead for key in keys.values()), default=1))
    past = Days(today - timedelta(LOOK_BACK), today - _DAY)
    seen = read_observations(connection, Days(past.first - flare_history.LOOK_BACK - ahead, today))
    sun = Sun(seen, FlareHistory.at(seen, rules_of(""), moment))

    reach = sorted((math.ceil(Event.parse(key.event).hours / 24), key.model) for key in ids)
    lately = {m: Days(today - days * _DAY, today + MAX_LEAD_DAYS * _DAY) for days, m in reach}
    versions = read_forecasts_known(connection, lately, moment)
    # A pair that was given whole is taken to have been issued as it opened, less its lead.
    given = read_given_pairs(connection, lately)
    given = given.filter(VALID_FROM - (pl.col("lead") - 1) * _DAY <= moment)
    windows = Records(given, versions).windows(rules_of)
    spans = dict.fromkeys(keys, past)
    judged = [*keys, *(each for key, each in ids.items() if key.model == name)]
    return BlendsAt(
        *(moment, rules_of, ids, name, sun),
        forecasts=read_forecasts_of(connection, spans),
        exceptions=read_days(connection, tables.entries, spans),
        faults=read_faults(connection, dict.fromkeys(judged, Days(past.first, today + ahead))),
        windows=windows,
        offers=offers_of(versions, windows, ids, rules_of),
        shown=read_shown(connection, Days(today, today + ahead), CLASSES),
    )


def due_to_be_kept(connection: Connection, now: datetime) -> list[Place]:
    """Each consensus whose deadline passed within a day, and that has no outcome or record yet."""
    name, onward = consensus_name(read_models(connection)), Days(now.date())
    keys = {each: key for key, each in series_ids(connection).items() if key.model == name}
    if not keys:
        return []
    waiting = read_days(
        connection, tables.unscored, dict.fromkeys(keys, onward), ["series_id", "date"]
    )
    kept = set(read_shown(connection, onward, CLASSES)["event", "lead", "date"].rows())
    places = {(keys[each].event, keys[each].lead, day) for each, day in waiting.rows()} - kept
    since = now - stored_rules(connection)("").usual_grace if places else now
    return sorted(
        (event, lead, day) for event, lead, day in places if day - (lead - 1) * _DAY == since.date()
    )


def keep_shown(connection: Connection, now: datetime) -> None:
    """From now on, no late flare or forecast changes a consensus that is `due_to_be_kept`."""
    if not (due := due_to_be_kept(connection, now)):
        return
    blends = blends_at(connection, now).days
    rows = [
        {"event": event, "lead": lead, "date": day, "kept_at": now}
        | {"tick": round(blend.probability * TICKS)}
        | {"members": _MEMBERS.dump_json(blend.members).decode()}
        for event, lead, day in due
        if (blend := blends.get((event, lead, day)))
    ]
    if rows:
        connection.execute(tables.shown.insert(), rows)
        update(connection, stored_rules(connection), {}, afresh_from=now.date())
