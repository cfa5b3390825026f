"""A series' correction, from the days since its model last changed."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from monitor.pairing.pairs import PENDING
from monitor.pairing.timeliness import with_timing
from monitor.records.days import ALL_TIME, Days
from monitor.records.events import NO_REGION, Event
from monitor.records.series import SCOPE, SeriesKey
from monitor.records.wording import exact_percent
from monitor.settings.scoring import Rules
from monitor.status.changes import Cause, Change, advised_days, unrecorded_mend
from monitor.status.formats import resting_on
from monitor.status.history import History
from monitor.verification.advice.correction import Correction
from monitor.verification.advice.mending import UNKNOWN
from monitor.verification.advice.recalibration import (
    LOOK_BACK,
    Objection,
    Trial,
    recalibrate,
)
from monitor.verification.alerts.days import MAX_SILENCE, Daily
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import to_ticks
from monitor.verification.scores.figures import defined
from monitor.verification.scores.kernel import ratio
from monitor.verification.scores.references import known_lag

_TUNED = TUNING.recalibration
_OBJECTIONS = {
    Objection.TOO_FEW_DAYS: (
        f"a trial needs over {2 * _TUNED.least_days} scored days, half of them recent"
    ),
    Objection.NEVER_WRONG: "they were never wrong",
    Objection.SMALL_GAIN: (
        f"a correction would have saved under {_TUNED.least_gain:.0%} of the Brier score"
    ),
    Objection.CHANCE: "a correction would have saved {gain:.0%}, but that could be chance",
    Objection.RECENT_HARM: "a correction once helped, but has lately done harm",
}


class Recalibration(NamedTuple):
    correction: Correction
    trial: Trial
    days: Days
    change: Change | None
    faulty: bool  # an alert is on, and the model does not seem to have been mended

    @property
    def recommended(self) -> bool:
        return self.trial.objection is None

    @property
    def advice(self) -> str:
        trial, days = self.trial, resting_on(self.days, self.change)
        if trial.objection:
            objection = _OBJECTIONS[trial.objection].format(gain=trial.gain)
            if self.faulty:
                return (
                    f"No correction is proven: {objection}. An alert is on, so do not use the "
                    f"forecasts as issued either. {days}"
                )
            if trial.objection == Objection.TOO_FEW_DAYS:
                return f"It is too soon to say whether a correction would pay: {objection}. {days}"
            return f"Keep the forecasts as issued: {objection}. {days}"
        low, high = trial.gain_interval
        return (
            "Use the table: fitted on earlier days alone, it would have cut the Brier score by "
            f"{trial.gain:.0%} ({exact_percent(_TUNED.confidence)} interval {low:.0%} to "
            f"{high:.0%}). {days}"
        )


def proven_correction(
    history: History, today: date, stood: tuple[Verdict, Change | None] | None = None
) -> Correction | None:
    """The correction for the series' next forecasts, if it has proved itself out of sample."""
    if history.pairs.is_empty() or (today - history.pairs["date"][-1]).days > MAX_SILENCE:
        return None
    found = recalibration_of(history, stood=stood)
    return found.correction if found.recommended else None


def recalibration_of(
    history: History, days: Days = ALL_TIME, stood: tuple[Verdict, Change | None] | None = None
) -> Recalibration:
    """From the pairs in `days`, of which there must be some. `stood` spares judging them again."""
    verdict, change = stood or history.as_of(days.last)
    recent = _issued(history, Days(advised_days(verdict, change).first, days.last))
    change = unrecorded_mend(recent, verdict.inflation) or change
    limits = [days.first, verdict.lasting_start, verdict.date - timedelta(LOOK_BACK)]
    used = Days(max([*limits, change.day] if change else limits), verdict.date)
    pairs = Daily.of(history.pairs.filter(pl.col("date").is_between(*used)))
    correction, trial = recalibrate(pairs, known_lag(history.key), verdict.inflation)
    mended = change is not None and (
        change.cause == Cause.SEEMS_MENDED
        or (change.cause == Cause.MENDED and change.day > verdict.date)
    )
    return Recalibration(correction, trial, used, change, verdict.unreliable and not mended)


def recalibration_row(history: History, days: Days = ALL_TIME) -> dict[str, Any]:
    found = recalibration_of(history, days)
    trial, pairs = found.trial, len(found.trial.corrected)
    figures = (*ratio(trial.errors.sum(axis=1), pairs), trial.gain, *trial.gain_interval)
    names = ("brier_issued", "brier_corrected", "gain", "gain_low", "gain_high")
    return {
        **history.key._asdict(),
        "since": found.days.first,
        "as_of": found.days.last,
        "recommended": found.recommended,
        "advice": found.advice,
        "trial_pairs": pairs,
        **dict(zip(names, map(defined, figures), strict=True)),
        **found.correction._asdict(),
        "table": found.correction.table().to_dicts(),
    }


def with_series(forecasts: pl.DataFrame, rules: Mapping[str, Rules]) -> pl.DataFrame:
    """FORECASTS, each under the event, lead and scope of the series that it would be scored in."""
    graces = {model: own.grace for model, own in rules.items()}
    grace = pl.col("model").replace_strict(graces, default=timedelta(0), return_dtype=pl.Duration)
    cumulative = pl.col("model").is_in([model for model, own in rules.items() if own.cumulative])
    events = {
        e: str(replace(Event.parse(e), class_only=False)) for e in forecasts["event"].unique()
    }
    return with_timing(forecasts.with_columns(known_at="issued_at"), grace).with_columns(
        event=pl.when(cumulative).then(pl.col("event").replace(events)).otherwise("event"),
        lead="issued_lead",
        scope=SCOPE,
    )


def corrected(forecasts: pl.DataFrame, corrections: Mapping[SeriesKey, Correction]) -> pl.DataFrame:
    """Forecasts from `with_series`, in their order. Those with no correction stay as issued."""
    values = forecasts["probability"].to_numpy().copy()
    recommended = pl.repeat(False, len(values), eager=True)
    groups = forecasts.with_row_index().group_by(SeriesKey._fields).agg("index")
    for *key, rows in groups.iter_rows():
        if correction := corrections.get(SeriesKey(*key)):
            values[rows] = correction.apply(values[rows]).round(6)
            recommended.scatter(rows, True)
    return forecasts.select(
        *("model", "event", "lead", pl.col("region").replace(NO_REGION, None)),
        *("issued_at", "valid_from", "probability"),
        corrected=values,
        recommended=recommended,
    )


def _issued(history: History, days: Days) -> Daily:
    """The pairs in `days`, and then the pending forecasts, in which a mend may show first."""
    inside, names = pl.col("date").is_between(*days), ("date", "tick", "outcome")
    waiting = history.unscored.filter(inside, reason=PENDING)
    waiting = waiting.with_columns(
        tick=to_ticks(waiting["probability"].to_numpy()), outcome=pl.lit(UNKNOWN, pl.Int64)
    )
    both = pl.concat([history.pairs.filter(inside).select(names), waiting.select(names)])
    return Daily.of(both.sort("date"))
