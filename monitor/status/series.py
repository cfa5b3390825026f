"""One series: what the data say of it, and its status on a given day."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import NamedTuple, Self

from monitor.pairing.pairs import EXCLUDED, LATE, MISDATED, PENDING, REASONS
from monitor.pairing.series_rows import Unscored
from monitor.records.days import Days
from monitor.records.events import Event
from monitor.records.notes import Note
from monitor.records.series import SeriesKey
from monitor.settings.scoring import Rules
from monitor.status.changes import AdvisedPairs, Change, advised_days, last_change
from monitor.status.gap import Gap
from monitor.status.sentences import (
    evidence,
    explain,
    explain_alert,
    explain_no_verdict,
    explain_shift,
    footnotes,
    shift_evidence,
)
from monitor.status.standing import (
    ENDED_AFTER,
    Answer,
    Standing,
    is_stuck,
    standing_of,
    state_of,
    why_untested,
)
from monitor.verification.advice.yes_no import peak_threshold
from monitor.verification.alerts.days import Daily
from monitor.verification.alerts.verdict import ALERTS, Verdict
from monitor.verification.scores.counts import TICKS, Counts
from monitor.verification.scores.figures import Figures
from monitor.verification.scores.histograms import ALL_DAYS, Histogram, window_name

HEADLINE_WINDOW = "365d"


@dataclass(frozen=True)
class Episode:
    alert: str
    start: date
    end: date | None  # the first scored day on which the alert was off again
    explanation: str  # as it stood on the first day
    evidence: str  # the same in short, without the series' name


class Shift(NamedTuple):
    """A series away from its usual place beside its peers, or beside flare history."""

    day: date
    since: date
    factor: float  # in odds; above 1 is higher than usual


@dataclass(frozen=True)
class Window:
    histogram: Histogram
    inflation: float
    confidence: float

    @property
    def counts(self) -> Counts:
        return self.histogram.counts

    @cached_property
    def figures(self) -> Figures:
        return Figures.of(self.histogram, self.inflation, self.confidence)

    @property
    def best_threshold(self) -> float | None:
        """The roundest probability from which "yes" attains the greatest PSS."""
        return peak_threshold(self.figures.threshold_low, self.figures.threshold_high)

    @property
    def blurred(self) -> bool:
        """The same as `figures.blurred`, but it seldom needs the slow work of the figures."""
        return bool(self.histogram.terms["blurred_pairs"].any()) and self.figures.blurred


@dataclass(frozen=True)
class SeriesView:
    key: SeriesKey
    rules: Rules
    verdict: Verdict | None  # None until a day is scored, also after the model is mended
    shift: Shift | None  # as of its newest forecast
    mended: date | None  # the day from which the verdict and the windows count
    episodes: tuple[Episode, ...]  # oldest first
    windows: Mapping[str, Window]  # shortest first, then "all"
    unscored: Mapping[str, int]  # forecasts left out, for each of REASONS
    last_day: date | None  # of its newest usable forecast, scored or not
    last_issued: datetime | None  # the newest issue time of a usable forecast
    first_late: datetime | None  # the first issue time of a late one
    change: Change | None  # the model's last known change
    last_scored: date | None  # as `as_of`, but a mending does not undo it
    recent_pairs: tuple[int, int]  # in the month and the year up to then, mended or not
    first_pending: datetime | None  # the first issue time of a forecast that awaits its outcome
    advised_pairs: Daily | None = None  # the pairs in `days_to_read`
    notes: tuple[Note, ...] = ()  # operators' notes on it and on its model, oldest first
    went_on: bool = False  # the view is of a past moment, and the series forecast after it
    derived: bool = False  # the monitor makes it, so it never counts as a model's

    @classmethod
    def of(
        cls,
        key: SeriesKey,
        rules: Rules,
        confidence: float,
        *,
        histograms: Mapping[int, Histogram],
        verdict: Verdict | None,
        scored_issue: datetime | None,
        turns: Sequence[Verdict],
        shift: Shift | None,
        shift_spans: Sequence[Days],
        unscored: Mapping[str, Unscored],
        pair_days: Sequence[date],
    ) -> Self:
        """`verdict` and `shift` are the newest, and `scored_issue` is of the verdict's day.

        `pair_days` has the day of each pair of the last year. Only a mended series needs it.
        """
        last_scored = verdict.date if verdict else None
        month, year = (
            sum((last_scored - day).days < days for day in pair_days)
            if rules.mended and last_scored
            else histograms[days].counts.total_pairs
            for days in (30, 365)
        )
        usable = [each for reason, each in unscored.items() if reason not in (LATE, MISDATED)]
        issues = [(each.last_day, each.last_issued) for each in usable]
        compared = [
            unscored[reason].last_day for reason in (PENDING, EXCLUDED) if reason in unscored
        ]
        if verdict:
            issues.append((verdict.date, scored_issue))
            compared.append(verdict.date)
        mended = max(rules.mended, default=None)
        change = last_change(mended, verdict, turns, shift_spans)
        if shift and shift.day < max([*compared, *rules.mended], default=shift.day):
            shift = None
        if verdict and mended and verdict.date < mended:
            verdict = None
        inflation = verdict.inflation if verdict else 1.0
        return cls(
            key,
            rules,
            verdict,
            shift,
            mended,
            _episodes(key, turns, rules.mended),
            {
                window_name(days): Window(histograms[days], inflation, confidence)
                for days in (*rules.windows, ALL_DAYS)
            },
            {reason: unscored[reason].forecasts if reason in unscored else 0 for reason in REASONS},
            max((day for day, _ in issues), default=None),
            max((issued or _end_of(key, day) for day, issued in issues), default=None),
            unscored[LATE].first_issued if LATE in unscored else None,
            change,
            last_scored,
            (int(month), int(year)),
            unscored[PENDING].first_issued if PENDING in unscored else None,
        )

    @property
    def as_of(self) -> date | None:
        """The newest scored day, on which every window ends."""
        return self.verdict.date if self.verdict else None

    @property
    def state(self) -> Standing:
        return state_of(self.verdict)

    @property
    def unreliable(self) -> bool:
        return self.state in (Standing.DRIFTING, Standing.UNRELIABLE)

    @property
    def drifting(self) -> bool:
        return self.state == Standing.DRIFTING

    @property
    def stuck(self) -> bool:
        return is_stuck(self.verdict)

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """Of every window, which is quicker than asking each."""
        histograms = [window.histogram for window in self.windows.values()]
        found = Figures.of_each(
            histograms, self.inflation, self.windows[HEADLINE_WINDOW].confidence
        )
        return dict(zip(self.windows, found, strict=True))

    @cached_property
    def gap(self) -> Gap | None:
        """The gap to show beside the verdict. None where too few flares or no skill place it."""
        if not (self.verdict and self.advised) or (self.says_yes_or_no and not self.drifting):
            return None
        if self.verdict.unreliable:
            return Gap.of_alert(self.verdict)
        return Gap.of(self.advised.counts, self.advised.days, self.inflation)

    @property
    def gap_finding(self) -> str:
        """Empty where there is no gap."""
        return self.gap.finding(self.verdict) if self.gap and self.verdict else ""

    @property
    def says_yes_or_no(self) -> bool:
        """Every threshold is then the same. One window cannot tell: any model may say 0% awhile."""
        return list(self.windows[window_name(ALL_DAYS)].counts.ticks) == [0, TICKS]

    @property
    def inflation(self) -> float:
        return self.windows[HEADLINE_WINDOW].inflation

    @property
    def since(self) -> date | None:
        """The day on which the alert that names the state began."""
        running = (e.start for e in self.episodes if e.end is None and e.alert == self.state)
        return next(running, None)

    @property
    def days_to_read(self) -> Days | None:
        """The days whose pairs must be read for advice. None if the year's histogram is enough."""
        if not self.verdict:
            return None
        days, year = advised_days(self.verdict, self.change), self.windows[HEADLINE_WINDOW].counts
        changed = days != advised_days(self.verdict, None)
        resumed = year.total_pairs > self.verdict.bias_pairs
        return days if self.unreliable or changed or resumed else None

    @cached_property
    def advised(self) -> AdvisedPairs | None:
        """The pairs that advice rests on."""
        if not self.verdict:
            return None
        if self.advised_pairs:
            return AdvisedPairs.of(self.verdict, self.change, self.advised_pairs)
        days = advised_days(self.verdict, self.change)
        return AdvisedPairs(days, self.windows[HEADLINE_WINDOW].counts, self.change)

    @property
    def explanation(self) -> str:
        """Why the series has its standing. While an alert is on, a shift is not mentioned."""
        if self.shift and not self.unreliable:
            finding = self.shift_explanation
        elif self.verdict:
            finding = explain(self.key, self.verdict, self.since, self.rules.policy.tolerance)
        else:
            return explain_no_verdict(self.key, self.mended)
        blurred = [name for name, window in self.windows.items() if window.blurred]
        return " ".join([finding, *footnotes(self.as_of, self.mended, blurred)])

    @property
    def shift_explanation(self) -> str:
        """Empty unless the series is shifted."""
        return explain_shift(self.key, *self.shift) if self.shift else ""


def worst_first(views: Iterable[SeriesView]) -> tuple[SeriesView, ...]:
    return tuple(sorted(views, key=lambda view: status_of(view).rank))


def _end_of(key: SeriesKey, day: date) -> datetime:
    """A pair that was given whole counts as sent once its window is over."""
    return datetime.combine(day, time()) + timedelta(hours=max(Event.parse(key.event).hours, 24))


def _episodes(
    key: SeriesKey, turns: Sequence[Verdict], mended: Sequence[date]
) -> tuple[Episode, ...]:
    episodes = []
    for alert in ALERTS:
        began = None
        for turn in (*turns, None):
            if began and not (turn and getattr(turn, alert)):
                ends = [day for day in mended if day > began.date] + ([turn.date] if turn else [])
                words = explain_alert(key, began, began.date), evidence(began)
                episodes.append(Episode(alert, began.date, min(ends, default=None), *words))
                began = None
            elif not began and turn and getattr(turn, alert):
                began = turn
    return tuple(sorted(episodes, key=lambda episode: episode.start))


@dataclass(frozen=True)
class Status:
    """How a series is doing at a moment. Every output shows this.

    A verdict depends on the data alone, so an archive that ended years ago still has one. A status
    adds the date: only a current verdict is a reason for trust, and only a current fault notifies.
    """

    view: SeriesView
    standing: Standing
    reason: str  # two or three words; empty for a trusted series
    caveat: str = ""  # why the verdict cannot be taken as it stands
    lapsed: bool = False  # its verdict is old, though it may still stand as on alert or shifted
    stopped: bool = False  # a regular full-disk series whose next forecast is overdue
    notifies: bool = False  # its alerts are sent to its model's owner

    @property
    def key(self) -> SeriesKey:
        return self.view.key

    @property
    def derived(self) -> bool:
        return self.view.derived

    @property
    def answer(self) -> Answer:
        return self.standing.answer

    @property
    def label(self) -> str:
        """As in "check (shifted)"."""
        return f"{self.answer} ({self.reason})" if self.reason else self.answer.value

    @property
    def since(self) -> date | None:
        """The day on which its alert or its shift began."""
        if self.standing == Standing.SHIFTED and self.view.shift:
            return self.view.shift.since
        return self.view.since if self.answer == Answer.DO_NOT_USE else None

    @property
    def evidence(self) -> str:
        """One short sentence that bears the answer out. It does not name the series."""
        view = self.view
        if self.standing == Standing.SHIFTED and view.shift:
            return shift_evidence(view.shift.factor)
        if self.answer in (Answer.CHECK, Answer.ENDED):
            return self.caveat
        return evidence(view.verdict) if view.verdict else "Nothing is scored yet."

    @property
    def current(self) -> bool:
        return not self.lapsed and self.standing != Standing.ENDED

    @property
    def trusted(self) -> bool:
        return self.standing == Standing.OK

    @property
    def rank(self) -> tuple[int, float, SeriesKey]:
        """Sorts the worst first."""
        verdict = self.view.verdict
        evidence = verdict.evidence if verdict and verdict.unreliable else 0
        return self.standing.rank, -evidence, self.view.key


def status_of(
    view: SeriesView,
    today: date | None = None,
    patience: timedelta = timedelta(),
    silent_since: date | None = None,
    retired: bool = False,
) -> Status:
    """On `today`, or else on the series' own newest day, which is how a file is judged.

    A verdict is old after `patience`, or once its forecasts are known to have stopped.
    """
    if retired:
        return Status(view, Standing.ENDED, "retired", "It is retired.")
    verdict, lapse = view.verdict, ""
    if today:
        # A window is scored only after it has closed.
        window = timedelta(hours=Event.parse(view.key.event).hours)
        old = view.as_of and today - view.as_of > patience + window
        age = f"Nothing has been scored since {view.as_of}." if old else ""
        silence = f"No forecast has arrived since {silent_since}." if silent_since else ""
        lapse, newest = silence or age, view.as_of or silent_since
        if lapse and newest and today - newest >= ENDED_AFTER:
            return Status(view, Standing.ENDED, "", age or silence)
    standing = standing_of(verdict, view.shift is not None, bool(lapse))
    reason, caveat = standing.reason, lapse
    if standing == Standing.OUT_OF_DATE:
        reason = reason if silent_since else "not scored lately"
    elif verdict and is_stuck(verdict):
        stuck = f"It has given one probability on its last {verdict.stuck_days} scored days."
        caveat = f"{lapse} {stuck}".strip()
    elif verdict and standing == Standing.UNTESTED:
        reason = why_untested(verdict)
    return Status(view, standing, reason, caveat, bool(lapse))
