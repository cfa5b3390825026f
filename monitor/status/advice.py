"""What to do about a series, the same for the terminal, the page and Python."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, NamedTuple

from monitor.records.wording import exact_percent, percent, plural
from monitor.status.changes import AdvisedPairs, Cause
from monitor.status.formats import percents, resting_on
from monitor.status.series import HEADLINE_WINDOW, SeriesView, status_of
from monitor.status.standing import Standing, standing_of
from monitor.verification.advice.diagnosis import Band, Fault, Finding, find_fault
from monitor.verification.advice.yes_no import Withheld, YesNo, choose_threshold
from monitor.verification.alerts.tuning import TUNING
from monitor.verification.alerts.verdict import Verdict
from monitor.verification.scores.counts import Counts
from monitor.verification.scores.histograms import ALL_DAYS, window_name

_HEADLINES: dict[Fault | None, str] = {
    None: "No fault stands out from chance in these pairs.",
    "too high": "The probabilities are too high.",
    "too low": "The probabilities are too low.",
    "overconfident": "The model is overconfident: its probabilities are too extreme.",
    "underconfident": "The model is underconfident: its probabilities are too cautious.",
    "class-balanced": (
        "The probabilities are too high, and the best threshold is far above the base rate. "
        "Training on class-balanced data is one possible cause."
    ),
    "inverted": (
        "Flares came when it said they would not. This may be the probability of no flare, or the "
        "outcomes may be swapped: check the columns before correcting anything."
    ),
}
# An alert is of over-forecasting (1) or of under-forecasting (-1); these faults agree with it.
_AGREEING: dict[int | None, tuple[Fault, ...]] = {
    1: ("too high", "class-balanced", "overconfident", "underconfident", "inverted"),
    -1: ("too low", "overconfident", "underconfident", "inverted"),
}


@dataclass(frozen=True)
class Diagnosis:
    fault: Fault | None
    threshold: float | None  # say "yes" from this probability up; None where none is advised
    advice: str
    # What the threshold, or a yes/no model's own calls, gave on the pairs that were judged:
    hits: int | None = None
    misses: int | None = None
    false_alarms: int | None = None


class Remedy(NamedTuple):
    window: str  # the shortest that holds the days from `since`, or else the longest
    diagnosis: Diagnosis
    since: date | None = None  # the first day that the advice rests on


def diagnose(
    counts: Counts, inflation: float, tolerance: float, advising: bool = True
) -> Diagnosis:
    """Diagnose one set of pairs. Unless `advising`, the threshold is reported but not advised."""
    if not counts.total_pairs:
        return Diagnosis(None, None, "There are no pairs to judge.")
    yes_no = choose_threshold(counts, inflation)
    finding = find_fault(counts, inflation, tolerance, yes_no)
    return _diagnosis(
        finding.fault, yes_no, _found(finding, counts), _calls(yes_no, counts, advising)
    )


def remedy_for(view: SeriesView) -> Remedy:
    """The advice for today, from the days since the model last changed."""
    verdict, advised = view.verdict, view.advised
    if not (verdict and advised and (verdict.enough_data or verdict.unreliable)):
        advice = "There is too little data for advice."
        return Remedy(HEADLINE_WINDOW, Diagnosis(None, None, advice))
    first, last = advised.days
    covering = (days for days in view.rules.windows if days > (last - first).days)
    window = window_name(next(covering, view.rules.windows[-1]))
    if standing_of(verdict) == Standing.STUCK and not view.shift:
        advice = "Check the model's inputs and its job. No threshold helps while it is stuck."
        return Remedy(window, Diagnosis(None, None, advice))
    yes_no = choose_threshold(advised.counts, view.inflation)
    fault, finding = _current_finding(view, verdict, advised, yes_no)
    calls = _calls(yes_no, advised.counts) if advised.counts.total_pairs else ""
    period = resting_on(advised.days, advised.change)
    # These figures cover fewer days than the alert's, so the reader is told that first.
    fewer_days = first > (verdict.span_start or first)
    sentences = (period, finding, calls) if fewer_days else (finding, calls, period)
    return Remedy(window, _diagnosis(fault, yes_no, *sentences), first)


def diagnosis_rows(view: SeriesView) -> list[dict[str, Any]]:
    """The advice as of the series' last day, and then the diagnosis of the whole record."""
    retired = view.rules.is_retired(view.key) and not view.went_on
    whole, tolerance = window_name(ALL_DAYS), view.rules.policy.tolerance
    overall = diagnose(view.windows[whole].counts, view.inflation, tolerance, advising=False)
    return [
        {
            **view.key._asdict(),
            "window": remedy.window,
            "current": remedy.window != whole,
            "since": remedy.since,
            "as_of": view.as_of,
            "state": view.state.value,
            "standing": status_of(view, retired=retired).standing.value,
            "explanation": view.explanation,
            **asdict(remedy.diagnosis),
        }
        for remedy in (remedy_for(view), Remedy(whole, overall))
    ]


def _current_finding(
    view: SeriesView, verdict: Verdict, advised: AdvisedPairs, yes_no: YesNo
) -> tuple[Fault | None, str]:
    """A fault is named only while an alert is on, and never one that contradicts the alert."""
    if advised.change and advised.change.cause == Cause.SEEMS_MENDED:
        return None, (
            "Do not correct the forecasts: the alert's fault seems to be over. If the model was "
            "mended, record that with `flare-monitor mended`."
        )
    if not verdict.unreliable:
        if view.shift:
            return (
                None,
                f"Find out what changed in the model or its inputs near {view.shift.since}.",
            )
        return None, "No alert is on."
    finding = find_fault(advised.counts, view.inflation, view.rules.policy.tolerance, yes_no)
    if finding.fault in _AGREEING[verdict.direction]:
        return finding.fault, _found(finding, advised.counts)
    # An alert needs less evidence than a diagnosis, so fall back on the range that it cites.
    counts, p = advised.counts, advised.counts.probabilities
    cited = (p >= (verdict.band_low or 0)) & (p <= (verdict.band_high or 0))
    pairs, events = int(counts.pairs[cited].sum()), int(counts.events[cited].sum())
    expected = float(counts.pairs[cited] @ p[cited])
    # Fewer days than the alert's must show the fault themselves, beyond chance.
    fewer_days = advised.days.first > (verdict.span_start or advised.days.first)
    variance = view.inflation * expected * (1 - expected / max(pairs, 1))
    margin = TUNING.diagnosis.borne_out * variance**0.5 * fewer_days
    if (expected - events) * (verdict.direction or 0) <= margin:
        return None, (
            "The days since the model last changed do not show the alert's fault clearly."
        )
    fault = _AGREEING[verdict.direction][0]
    said, seen = percents(expected / pairs, events / pairs)
    return fault, (
        f"Read the forecasts that the alert names as {fault}: they said {said} on average, and a "
        f"flare followed {events:,} of {pairs:,} ({seen}).{_above(counts, verdict.band_high or 0)}"
    )


def _diagnosis(fault: Fault | None, yes_no: YesNo, *sentences: str) -> Diagnosis:
    advice = " ".join(filter(None, sentences))
    counts = yes_no.hits, yes_no.misses, yes_no.false_alarms
    return Diagnosis(fault, yes_no.threshold, advice, *counts)


def _found(finding: Finding, counts: Counts) -> str:
    found = " ".join([_HEADLINES[finding.fault], *map(_band, finding.bands)])
    return found + _above(counts, max((band.high for band in finding.bands), default=1))


def _above(counts: Counts, quoted: float) -> str:
    """The forecasts above a quoted range, without which a threshold's hits would not add up."""
    higher = counts.probabilities > quoted
    pairs, events = int(counts.pairs[higher].sum()), int(counts.events[higher].sum())
    return f" Above that, a flare followed {events:,} of {pairs:,}." if pairs else ""


def _band(band: Band) -> str:
    (low,), (high,) = percents(band.low), percents(band.high)
    exact = (low, high) == (exact_percent(band.low), exact_percent(band.high))
    said = low if low == high else f"{low} to {high} ({percents(band.mean)[0]} on average)"
    return (
        f"Where it said {'' if exact else 'about '}{said}, a flare followed {band.events:,} of "
        f"{plural(band.pairs, 'forecast')} ({percent(band.events / band.pairs)})."
    )


def _calls(yes_no: YesNo, counts: Counts, advising: bool = True) -> str:
    flares, pairs = int(counts.total_events), int(counts.total_pairs)
    if yes_no.withheld == Withheld.NO_SKILL:
        return "No yes/no threshold is advised: it has not clearly told flare days from quiet ones."
    if yes_no.hits is None or yes_no.false_alarms is None:
        few = yes_no.withheld == Withheld.FEW_FLARES
        side, count = ("with", flares) if few else ("without", pairs - flares)
        return (
            f"No yes/no threshold is advised: that takes {TUNING.diagnosis.least_flares} forecasts "
            f"{side} a flare, and it has {count}."
        )
    misses = flares - yes_no.hits
    record = (
        f"{plural(yes_no.hits, 'hit')}, {misses:,} miss{'' if misses == 1 else 'es'} and "
        f"{plural(yes_no.false_alarms, 'false alarm')} in {plural(pairs, 'forecast')}"
    )
    if yes_no.threshold is None:
        return f"It says only yes or no, so it needs no threshold: it gave {record}."
    call = f'"yes" from {exact_percent(yes_no.threshold)} up'
    if not advising:
        return f"Saying {call} would have given {record}."
    return f"For a yes/no forecast, say {call}, which would have given {record}."
