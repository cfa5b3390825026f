"""Every series' status, grouped by model, with who is stale and who is notified."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, get_args

from monitor.pairing.pairs import PENDING
from monitor.records.events import Event
from monitor.records.wording import plural
from monitor.settings import ModelSettings, Settings
from monitor.status.series import SeriesView, Status, status_of
from monitor.status.standing import ENDED_AFTER, Answer, Standing

if TYPE_CHECKING:  # it loads the database's libraries, which `verify` does without
    from monitor.status.reading import Snapshot

Group = Literal["alert", "warning", "unproven", "trusted", "ended"]

# A stray forecast of another event or lead makes a series too. Only regular series can be overdue.
_REGULAR_MONTH, _REGULAR_YEAR = 10, 40  # the forecasts that it takes in a month, or else in a year
_rank = attrgetter("rank")
_SUSPECT = (Standing.SHIFTED, Standing.STUCK)


@dataclass(frozen=True)
class ModelStatus:
    name: str
    entries: Sequence[Status]  # worst first
    owner: str = ""
    last_issued: datetime | None = None
    silent: bool = False  # it has stopped forecasting altogether
    notifies: bool = False  # its staleness is sent to its owner
    derived: bool = False  # the monitor makes it, so it never counts as a model
    public: bool = False  # its forecasts come from a public feed
    unscored_since: date | None = None  # its forecasts arrive, but no list of flares covers them

    @property
    def stale(self) -> bool:
        """It has stopped forecasting, or one of its regular series has."""
        return self.silent or any(entry.stopped for entry in self.entries)

    @cached_property
    def counts(self) -> Counter[Standing]:
        return Counter(entry.standing for entry in self.entries)

    @cached_property
    def ailing(self) -> list[Status]:
        """The series that keep the model out of trust, though they may have no alert."""
        # Regions' series go out of date on a spotless Sun, which is no fault.
        return [
            entry
            for entry in self.entries
            if entry.stopped
            or entry.standing in _SUSPECT
            or (entry.standing == Standing.OUT_OF_DATE and entry.view.key.scope == "disk")
        ]

    @cached_property
    def group(self) -> Group:
        if self.counts[Standing.DRIFTING] or self.counts[Standing.UNRELIABLE]:
            return "alert"
        if self.counts[Standing.ENDED] == len(self.entries):
            return "ended"
        if self.ailing or self.silent:
            return "warning"
        return "trusted" if self.counts[Standing.OK] else "unproven"

    @property
    def simulated(self) -> bool:
        return is_simulated(self.name)

    @cached_property
    def grid(self) -> dict[tuple[str, str], dict[int, Status]]:
        """A row for each event and scope, and in it the series of each lead."""
        rows: dict[tuple[str, str], dict[int, Status]] = defaultdict(dict)
        for entry in sorted(self.entries, key=_small_flares_first):
            key = entry.view.key
            rows[key.event, key.scope][key.lead] = entry
        return dict(rows)


@dataclass(frozen=True)
class Fleet:
    entries: Sequence[Status]  # worst first
    groups: dict[Group, list[ModelStatus]]

    @classmethod
    def of(cls, models: Iterable[ModelStatus]) -> "Fleet":
        ordered = sorted(models, key=lambda model: model.entries[0].rank)
        entries = sorted((entry for model in ordered for entry in model.entries), key=_rank)
        return cls(entries, {g: [m for m in ordered if m.group == g] for g in get_args(Group)})

    def matching(self, text: str) -> "Fleet":
        """The models whose name or owner holds the text, in either case."""
        wanted = text.casefold()
        return Fleet.of(m for m in self.models if wanted in f"{m.name}\n{m.owner}".casefold())

    @property
    def models(self) -> list[ModelStatus]:
        return [model for models in self.groups.values() for model in models]

    @property
    def counted(self) -> list[ModelStatus]:
        """The models that count as such: not the monitor's own, and not those that have ended."""
        return [model for model in self.models if not model.derived and model.group != "ended"]

    @property
    def answers(self) -> Counter[Answer]:
        """How many of the models' series have each answer, worst first."""
        return Counter(entry.answer for entry in self.entries if not entry.derived)

    @property
    def headline(self) -> str:
        """Trust belongs to a forecast, so it is forecasts that are counted."""
        answers = self.answers
        if not (current := answers.total() - answers[Answer.ENDED]):
            return "No forecast has a current verdict"
        return f"{answers[Answer.TRUSTED]:,} of {plural(current, 'forecast')} can be trusted"

    @property
    def simulated(self) -> list[ModelStatus]:
        """The monitor's own are among them if every other model is."""
        named = [model for model in self.models if model.simulated]
        real = any(not (model.simulated or model.derived) for model in self.models)
        return self.models if named and not real else named


def fleet_at(snapshot: "Snapshot", settings: Settings, moment: datetime) -> Fleet:
    """Every series' status. For a past moment, take the snapshot from `snapshot_at`."""
    regions = (v.last_scored for v in snapshot.series if v.key.scope == "region" and v.last_scored)
    regions_seen = max(regions, default=None)
    return Fleet.of(
        _model(name, views, snapshot, settings, moment, regions_seen)
        for name, views in _by_model(snapshot.series).items()
    )


def _by_model(views: Iterable[SeriesView]) -> dict[str, list[SeriesView]]:
    found = defaultdict(list)
    for view in views:
        found[view.key.model].append(view)
    return found


def _model(
    name: str,
    views: Sequence[SeriesView],
    snapshot: "Snapshot",
    settings: Settings,
    now: datetime,
    regions_seen: date | None,
) -> ModelStatus:
    own = name in snapshot.models and snapshot.models[name].own
    derived = views[0].derived
    chosen = settings.models.get(name, ModelSettings(notify=own))
    patience = settings.stale_after(name)
    # A retirement has no date, so it counts from the last forecast. The database remembers it.
    stated = settings.rules(name)
    retired = {
        view.key
        for view in views
        if not view.went_on and (view.rules.is_retired(view.key) or stated.is_retired(view.key))
    }
    in_service = len(retired) < len(views)
    # A model that has only ever been late counts as issued once, so that it too goes stale.
    first_late = min((view.first_late for view in views if view.first_late), default=now)
    issued = min(max((v.last_issued for v in views if v.last_issued), default=first_late), now)
    silent = now - issued > patience and in_service and not derived
    if all(view.key.scope == "region" for view in views):
        # It has nothing to say on a spotless Sun, so it is overdue only once a region is seen.
        silent = silent and regions_seen is not None and regions_seen > (issued + patience).date()
    notifies = chosen.notify and in_service and now - issued < ENDED_AFTER

    def status(view: SeriesView) -> Status:
        if view.key in retired:
            return status_of(view, retired=True)
        stopped = not derived and _has_stopped(view, now, patience)
        last = issued if silent else view.last_issued if stopped else None
        aged = status_of(view, now.date(), patience, last.date() if last else None)
        recent = view.last_day is not None and now.date() - view.last_day < ENDED_AFTER
        # New, unscored forecasts must not cause a very old alert to be sent.
        if view.unreliable or view.stuck:
            recent = now.date() - (view.as_of or now.date()) < ENDED_AFTER
        return replace(aged, stopped=stopped, notifies=notifies and recent)

    entries = sorted(map(status, views), key=_rank)
    public = name in snapshot.models and snapshot.models[name].public
    starved = None if silent or derived or not in_service else _unscored_since(views, now, patience)
    return ModelStatus(
        name, entries, chosen.owner, issued, silent, notifies, derived, public, starved
    )


def _unscored_since(views: Iterable[SeriesView], now: datetime, patience: timedelta) -> date | None:
    """The day since which every one of a model's series has waited in vain for an outcome."""
    days = []
    for view in views:
        first = view.first_pending and view.first_pending.date() + timedelta(view.key.lead - 1)
        since = max(filter(None, (first, view.last_scored)), default=None)
        window = timedelta(hours=Event.parse(view.key.event).hours)
        if since and now.date() - since <= patience + window:
            return None
        if since and first and view.last_day and view.last_day > since:
            days.append(since)
    return max(days, default=None)


def is_simulated(model: str) -> bool:
    return model.startswith("simulated-")


def _has_stopped(view: SeriesView, now: datetime, patience: timedelta) -> bool:
    """Patience is for a daily series. A weekly one may miss as many forecasts."""
    month, year = (pairs + view.unscored[PENDING] for pairs in view.recent_pairs)
    if view.key.scope != "disk" or (month < _REGULAR_MONTH and year < _REGULAR_YEAR):
        return False
    days_apart = max(1, round(1 / float(max(month / 30, year / 365))))
    return now - (view.last_issued or now) > patience * days_apart


def _small_flares_first(entry: Status) -> tuple[str, int, int, bool]:
    event = Event.parse(entry.view.key.event)
    return entry.view.key.scope, event.hours, event.floor, event.class_only
