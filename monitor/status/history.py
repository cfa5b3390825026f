"""A series' whole record, day by day, and the periods by which it can be looked at."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from monitor.engine.records import Records
from monitor.pairing.contests import contests, grids, issued_forecasts, shifted_days
from monitor.pairing.flare_history import NOTICE
from monitor.pairing.pairs import LATE, MISDATED, PENDING, VALID_FROM
from monitor.pairing.series_rows import SeriesRows, Unscored, series_of
from monitor.records.batches import PAIRS
from monitor.records.chunks import in_chunks
from monitor.records.days import ALL_TIME, Days
from monitor.records.events import Event
from monitor.records.notes import Note
from monitor.records.series import EVERY_SERIES, SeriesKey
from monitor.settings.scoring import Rules, RulesOf, Scoring
from monitor.status.changes import Change, advised_days, last_change
from monitor.status.series import HEADLINE_WINDOW, SeriesView, Shift, Window
from monitor.status.standing import Standing, day_by_day, standing_of
from monitor.verification.alerts.days import Daily, Resumption
from monitor.verification.alerts.timeline import as_timeline, judge, verdict_columns
from monitor.verification.alerts.verdict import CARRIED, VERDICTS, Verdict
from monitor.verification.scores.histograms import (
    ALL_DAYS,
    Histogram,
    Windows,
    count_windows,
    window_name,
)
from monitor.verification.scores.references import known_lag, references

TIMELINE_COLUMNS = (
    "date",
    *SeriesKey._fields,
    *(name for name in VERDICTS if name not in ("date", *CARRIED, "stuck_days", "turned")),
    "shifted",
    "trusted",
    "standing",
)

_MANY_PAIRS = 2000

Wanted = Callable[[SeriesKey], bool]


@dataclass(frozen=True)
class History:
    """Each frame is in order of date, with the columns of the table of its name."""

    key: SeriesKey
    rules: Rules
    pairs: pl.DataFrame
    unscored: pl.DataFrame
    shifts: pl.DataFrame
    notes: tuple[Note, ...] = ()
    derived: bool = False  # the monitor makes it

    @cached_property
    def timeline(self) -> pl.DataFrame:
        """The verdict on every scored day."""
        return judge(self.pairs, self.rules.policy, mended=self.rules.mended)

    def view(self, confidence: float, days: Days = ALL_TIME) -> SeriesView:
        """The figures of the pairs in `days`, with the verdict that stood on the last of them."""
        pairs, timeline = _during(self.pairs, days), self._milestones(days.last)
        verdicts = _during(timeline, days)
        verdict = Verdict(*verdicts.row(-1)) if len(verdicts) else None
        turns = timeline.filter("turned") if verdict else verdicts
        rules = replace(self.rules, mended=_mended_by(self.rules, self.notes, days.times[1]))
        # A period that is asked for by its first day is counted whole, mended or not.
        since = (
            max(rules.mended, default=days.first) if days.first == ALL_TIME.first else days.first
        )
        as_of = verdict.date if verdict else None
        shifts = _during(self.shifts, Days(last=days.last) if verdict else days)
        view = SeriesView.of(
            self.key,
            rules,
            confidence,
            histograms=count_windows(pairs, Windows(rules.windows, as_of, since)),
            verdict=verdict,
            scored_issue=pairs.filter(date=as_of).select(pl.max("issued_at")).item()
            if as_of
            else None,
            turns=[Verdict(*row) for row in turns.rows()],
            shift=Shift(*shifts.row(-1)) if len(shifts) else None,
            shift_spans=_spans(shifts),
            unscored=_summarised(_during(self.unscored, days)),
            pair_days=pairs["date"].to_list() if rules.mended else (),
        )
        if verdict := view.verdict:  # advice is the same wherever the period begins
            advised = _during(self.pairs, advised_days(verdict, view.change))
            view = replace(view, advised_pairs=Daily.of(advised))
        overlapping = (e for e in view.episodes if e.end is None or e.end > days.first)
        notes = tuple(note for note in self.notes if note.day <= days.last)
        view = replace(view, episodes=tuple(overlapping), notes=notes, derived=self.derived)
        return view if days.last == ALL_TIME.last else self._with_issues(view, days.times[1])

    def _milestones(self, last: date) -> pl.DataFrame:
        """At least the turns up to that day, and its verdict. A long record's rest is slow."""
        if len(self.pairs) < _MANY_PAIRS or "timeline" in vars(self):
            return _during(self.timeline, Days(last=last))
        daily = Daily.of(_during(self.pairs, Days(last=last)))
        series = Resumption(0, daily, self.rules.mended, ALL_TIME.first, None)
        columns = verdict_columns([series], self.rules.policy, only_milestones=True)
        return as_timeline([columns]).drop("series_id")

    def view_at(self, moment: datetime, confidence: float) -> SeriesView | None:
        """From what was known at the moment. None if the series had not begun."""
        then = self.at(moment)
        return self._with_issues(then.view(confidence), moment) if then else None

    def at(self, moment: datetime) -> "History | None":
        """The record as it stood at the moment. None if the series had not begun."""
        closes = VALID_FROM + timedelta(hours=Event.parse(self.key.event).hours)
        # A pair that came whole has its outcome. Any other waits for the list of flares to settle.
        paired = pl.col("issued_at").is_not_null() | self.derived
        closed = pl.when(paired).then(closes + NOTICE).otherwise(closes) <= moment
        # The monitor's own forecast is there from when a model may first issue for that day.
        unstamped = VALID_FROM - timedelta(self.key.lead) if self.derived else closes
        issued = pl.coalesce("issued_at", unstamped) <= moment
        waiting = self.pairs.filter(issued, ~closed).with_columns(reason=pl.lit(PENDING))
        unscored = pl.concat([self.unscored.filter(issued), waiting], how="diagonal_relaxed")
        pairs = self.pairs.filter(closed)
        if pairs.is_empty() and unscored.is_empty():
            return None
        notes = tuple(note for note in self.notes if note.written_at <= moment)
        forecast = pl.concat([pairs["date"], unscored["date"]])
        return History(
            self.key,
            rules_at(self.rules, self.notes, moment),
            pairs,
            unscored,
            self.shifts.filter(pl.col("date").is_in(forecast.implode())),
            notes,
            self.derived,
        )

    def _with_issues(self, view: SeriesView, moment: datetime) -> SeriesView:
        """Add what the forecasts for later days show: when it last issued, and if it went on."""
        usable = self.unscored.filter(~pl.col("reason").is_in([LATE, MISDATED]))
        time = pl.coalesce("issued_at", VALID_FROM)
        times = pl.concat(rows.select(time) for rows in (self.pairs, usable)).to_series()
        known = filter(None, [view.last_issued, *times.filter(times <= moment).top_k(1)])
        return replace(view, last_issued=max(known, default=None), went_on=(times > moment).any())

    def alert_window(self, view: SeriesView) -> Window | None:
        """The pairs that the view's alert rests on, if one is on."""
        if not (view.verdict and view.verdict.span_start):
            return None
        pairs = _during(self.pairs, Days(view.verdict.span_start, view.verdict.date))
        return replace(view.windows[HEADLINE_WINDOW], histogram=Histogram.of(pairs))

    def as_of(self, last: date) -> tuple[Verdict, Change | None]:
        """The newest verdict up to that day, which must have one, and the model's last change."""
        timeline, shifts = (_during(rows, Days(last=last)) for rows in (self.timeline, self.shifts))
        verdict = Verdict(*timeline.row(-1))
        return verdict, last_change(
            max((day for day in self.rules.mended if day <= last), default=None),
            verdict,
            [Verdict(*row) for row in timeline.filter("turned").rows()],
            _spans(shifts),
        )

    def plain_pairs(self, days: Days = ALL_TIME) -> pl.DataFrame:
        """The pairs as records.PAIRS."""
        return self._labelled(_during(self.pairs, days)).select(*PAIRS)

    def plain_timeline(self, days: Days = ALL_TIME) -> pl.DataFrame:
        """The timeline with the series' key, and without what only its own replay needs."""
        rows = _during(self.timeline, days)
        return self._labelled(rows.hstack(self.standings(rows))).select(TIMELINE_COLUMNS)

    def standings(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`shifted`, `trusted` and `standing`, for some rows of the timeline."""
        shifted = pl.Series(np.isin(rows["date"].to_numpy(), self.shifts["date"].to_numpy()))
        standing = day_by_day(standing_of, rows, shifted)
        trusted = standing == Standing.OK.value
        return pl.DataFrame({"shifted": shifted, "trusted": trusted, "standing": standing})

    def _labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        labels = {name: pl.lit(value) for name, value in self.key._asdict().items()}
        return rows.with_columns(**labels).cast({"lead": pl.Int64})

    def touches(self, days: Days) -> bool:
        return bool(len(_during(self.pairs, days)) or len(_during(self.unscored, days)))


def histories_of(
    keys: Mapping[int, SeriesKey], rules_of: RulesOf, *frames: pl.DataFrame
) -> Iterator[History]:
    """Split History's three frames by series. Each must be in order of `series_id`."""
    ids = [frame["series_id"].to_numpy() for frame in frames]
    plain = [frame.drop("series_id") for frame in frames]
    for each, key in keys.items():
        pairs, unscored, shifts = (
            frame[slice(*column.searchsorted([each, each + 1]))]
            for frame, column in zip(plain, ids, strict=True)
        )
        yield History(key, rules_of(key.model), pairs, unscored, shifts)


def review(
    given: pl.DataFrame, scoring: Scoring, wanted: Wanted = EVERY_SERIES
) -> Iterator[History]:
    """Each series in a frame of records.PAIRS, just as it would stand after an import."""
    return review_records(Records(given), scoring.rules, wanted)


def review_records(
    records: Records, rules_of: RulesOf, wanted: Wanted = EVERY_SERIES
) -> Iterator[History]:
    """The same for records of any kind. It derives none of the monitor's own models."""
    rules_of = cache(rules_of)
    windows = records.windows(rules_of)
    ids = {key: each for each, key in enumerate(series_of(windows))}
    pairs, unscored = SeriesRows.of(windows, ids)
    forecasts, history = issued_forecasts(pairs, unscored), records.history(rules_of)
    shifts = shifted_days(
        (grid, grid.shifts())
        for members in contests(ids, history).values()
        if any(map(wanted, members.values()))
        for grid in grids(forecasts, members, rules_of, ALL_TIME.first, history)
    )
    sizes = dict(pairs["series_id"].value_counts().rows())
    for chunk in in_chunks({key: sizes.get(ids[key], 0) for key in ids if wanted(key)}):
        keys = {ids[key]: key for key in chunk}
        own = pairs.filter(pl.col("series_id").is_in(list(keys)))
        lags = {each: known_lag(key) for each, key in keys.items()}
        scored = own.hstack(references(own, own, lags))
        for each in histories_of(keys, rules_of, scored, unscored, shifts):
            yield replace(each, derived=each.key.model in records.derived)


def rules_at(rules: Rules, notes: Sequence[Note], moment: datetime) -> Rules:
    """Without a mending that came, or was recorded, later."""
    unrecorded = _mendings(notes) - _mendings(notes, moment)
    mended = tuple(day for day in _mended_by(rules, notes, moment) if day not in unrecorded)
    return replace(rules, mended=mended)


def _mended_by(rules: Rules, notes: Sequence[Note], moment: datetime) -> tuple[date, ...]:
    """A mending may be recorded on the day before it counts."""
    noted = _mendings(notes, moment)
    return tuple(day for day in rules.mended if day <= moment.date() or day in noted)


def _mendings(notes: Sequence[Note], by: datetime = datetime.max) -> set[date]:
    return {note.day for note in notes if note.kind == "mended" and note.written_at <= by}


def _during(rows: pl.DataFrame, days: Days) -> pl.DataFrame:
    return rows if days == ALL_TIME else rows.filter(pl.col("date").is_between(*days))


def _spans(shifts: pl.DataFrame) -> list[Days]:
    last_days = dict(zip(shifts["since"].to_list(), shifts["date"].to_list(), strict=True))
    return sorted(Days(*span) for span in last_days.items())


def _summarised(unscored: pl.DataFrame) -> dict[str, Unscored]:
    if unscored.is_empty():
        return {}
    issued = pl.col("issued_at")
    totals = unscored.group_by("reason").agg(
        pl.len(), pl.col("date").max(), first=issued.min(), last=issued.max()
    )
    return {reason: Unscored(*rest) for reason, *rest in totals.rows()}


ALERT = "alert"


class DatedWindow(NamedTuple):
    days: Days
    window: Window


def periods_of(view: SeriesView, history: History | None) -> dict[str, DatedWindow]:
    """By name. The alert's own days come first, where there is an alert and a history to read."""
    periods, last = {}, view.as_of or ALL_TIME.last
    if history and view.verdict and (window := history.alert_window(view)):
        periods[ALERT] = DatedWindow(Days(view.verdict.span_start or last, last), window)
    firsts = Windows(view.rules.windows, last, view.mended or ALL_TIME.first).first_days()
    for length in (*view.rules.windows, ALL_DAYS):
        name = window_name(length)
        periods[name] = DatedWindow(Days(firsts[length], last), view.windows[name])
    return periods


def before_and_after(
    view: SeriesView, history: History, confidence: float
) -> dict[str, DatedWindow]:
    """The periods before and after the last mending, where each has a scored day.

    If an alert was on before the mending, only the alert's days count, since earlier ones would
    dilute the fault.
    """
    dates = history.pairs["date"]
    if not view.mended or not (dates < view.mended).any():
        return {}
    earlier = periods_of(history.view(confidence, Days(last=view.mended - timedelta(1))), history)
    sides = {
        "before": earlier.get(ALERT, earlier[HEADLINE_WINDOW]),
        "after": periods_of(view, None)[window_name(ALL_DAYS)],
    }
    return {
        name: DatedWindow(Days.of(dates.filter(dates.is_between(*days))), window)
        for name, (days, window) in sides.items()
        if window.counts.total_pairs
    }
