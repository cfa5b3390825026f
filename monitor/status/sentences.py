"""Why a series has its standing, in the same words for the terminal, the page and a notification.

Every sentence names its days, so it stays true however old the verdict is.
"""

from collections.abc import Iterator, Sequence
from datetime import date

from monitor.pairing.pairs import EXCLUDED, LATE, MISDATED, NO_REGION_NAMED, OVERLAPPING, PENDING
from monitor.records.series import SeriesKey
from monitor.records.wording import exact_percent
from monitor.status.formats import (
    band,
    expectation,
    expected_figure,
    forecast_count,
    percents,
    rounded,
)
from monitor.status.standing import Standing, lean, standing_of
from monitor.verification.alerts.days import MAX_SILENCE, MIN_DAYS, YEAR
from monitor.verification.alerts.drifting import THRESHOLD_CONFIDENCE
from monitor.verification.alerts.trust import BIAS_CONFIDENCE, GROSS_FAULT
from monitor.verification.alerts.verdict import Verdict

WHY_UNSCORED = {
    PENDING: "no source of flares covers the window yet",
    LATE: "issued or changed after the window had opened",
    NO_REGION_NAMED: "the window held a flare with no region",
    EXCLUDED: "in a period that the settings leave out",
    OVERLAPPING: "the window overlaps an earlier one of the same day, which is scored",
    MISDATED: "dated after the time at which it arrived",
}
DERIVED = "The monitor makes this forecast itself, so it is not counted as a model."

_HEADLINES = {
    Standing.STUCK: "is stuck as of {date}: its forecast has stopped changing",
    Standing.UNTESTED: "has no alert as of {date}, but is not proven",
    Standing.NO_SKILL: (
        "has no alert as of {date}, but has not shown more skill than a climatology"
    ),
    Standing.OK: "has no alert as of {date}, and has shown skill",
}


def explain(key: SeriesKey, verdict: Verdict, since: date | None, tolerance: float) -> str:
    """What a verdict says. `since` is the day on which the current alert began."""
    if verdict.unreliable:
        fading = " The evidence has weakened, but not yet enough to end the alert."
        return explain_alert(key, verdict, since) + fading * (verdict.evidence < 1)
    standing = standing_of(verdict)
    if standing == Standing.TOO_LITTLE_DATA:
        return (
            f"{key} has too few days to judge as of {verdict.date}: a verdict takes {MIN_DAYS} "
            f"scored days within a year, with no silence of over {MAX_SILENCE} days among them."
        )
    sentences = [f"{key} {_HEADLINES[standing].format(date=verdict.date)}.", _recent(key, verdict)]
    if standing == Standing.UNTESTED:
        sentences.append(_ruled_out(verdict))
    elif way := lean(verdict.bias_low, verdict.bias_high):
        sentences.append(f"That is too {way}, though the evidence falls short of an alert.")
    return " ".join([*sentences, *_lasting(key, verdict, tolerance)])


def explain_alert(key: SeriesKey, verdict: Verdict, since: date | None) -> str:
    assert verdict.band_low is not None
    assert verdict.band_high is not None
    assert verdict.span_pairs
    assert verdict.expected is not None
    assert verdict.observed is not None
    state = "drifting" if verdict.drifting else "unreliable"
    headline = f"has been {state} since {since}" if since else f"is {state}"
    over, pairs = verdict.direction == 1, verdict.span_pairs
    sentences = [
        f"{key} {headline}, {'over' if over else 'under'}-forecasting: from {verdict.span_start} "
        f"to {verdict.date}, {'a forecast' if pairs == 1 else 'forecasts'} of "
        f"{band(verdict.band_low, verdict.band_high)} {forecast_count(key, pairs)} "
        f"{expectation(key, verdict.expected, verdict.observed)}."
    ]
    if verdict.drifting:
        sentences.append(_best_threshold(verdict))
    if (verdict.bias_expected > verdict.bias_observed) != over:
        sentences.append(f"Its other forecasts erred the other way. {_recent(key, verdict)}")
    return " ".join(sentences)


def explain_shift(key: SeriesKey, day: date, since: date, factor: float) -> str:
    return (
        f"{key} has been shifted since {since}: from then to {day}, its odds were about "
        f"{_times(factor)} than is usual for it beside the other models or the "
        "recent flares. That shows a change, which may or may not be a fault."
    )


def explain_no_verdict(key: SeriesKey, mended: date | None) -> str:
    if mended:
        return f"{key} was mended on {mended}, and has no scored forecast since."
    return f"{key} has no scored forecast yet."


def footnotes(as_of: date | None, mended: date | None, blurred: Sequence[str]) -> Iterator[str]:
    """What a reader of the figures must also know. `blurred` names windows."""
    if as_of and mended and (as_of - mended).days < YEAR:
        yield f"It was mended on {mended}, and earlier days do not count."
    if blurred:
        yield (
            f"AUC, greatest PSS, MCB and DSC are withheld ({', '.join(blurred)}): probabilities "
            "are kept to a millionth, which loses the order of those nearest to 0 or 1."
        )


def evidence(verdict: Verdict) -> str:
    """The one short sentence that a verdict rests on. It names no series and no date."""
    if not verdict.unreliable:
        return _tally(verdict.bias_pairs, verdict.bias_expected, verdict.bias_observed) + "."
    tally = _tally(verdict.span_pairs or 0, verdict.expected or 0, verdict.observed or 0)
    way = "high" if verdict.direction == 1 else "low"
    cited = band(verdict.band_low or 0, verdict.band_high or 0)
    return f"Too {way} where it said {cited}: e{tally[1:]}."


def shift_evidence(factor: float) -> str:
    return f"Its odds are about {_times(factor)} than is usual for it."


def _times(factor: float) -> str:
    return f"{rounded(factor)} times higher" if factor > 1 else f"{rounded(1 / factor)} times lower"


def _tally(pairs: int, expected: float, observed: int) -> str:
    figure = expected_figure(expected, observed)
    return f"Expected a flare after {figure} of {pairs:,} forecasts, saw {observed:,}"


def bias_figure(factor: float) -> str:
    """A bias or an end of its interval, never rounded across a level that decides a verdict."""
    return rounded(factor, 1 / GROSS_FAULT, 1, GROSS_FAULT)


def _best_threshold(verdict: Verdict) -> str:
    assert verdict.best_threshold is not None
    assert verdict.best_threshold_low is not None
    assert verdict.best_threshold_high is not None
    assert verdict.span_base_rate is not None
    side = "above" if verdict.best_threshold > verdict.span_base_rate else "below"
    best, low, high, rate = percents(
        verdict.best_threshold,
        verdict.best_threshold_low,
        verdict.best_threshold_high,
        verdict.span_base_rate,
    )
    return (
        f"Over that period its best threshold was about {best} "
        f"({exact_percent(THRESHOLD_CONFIDENCE)} interval {low} to {high}), {side} the base rate "
        f"of {rate}."
    )


def _recent(key: SeriesKey, verdict: Verdict) -> str:
    return (
        f"From {verdict.bias_start} to {verdict.date}, its forecasts "
        f"{forecast_count(key, verdict.bias_pairs)} "
        f"{expectation(key, verdict.bias_expected, verdict.bias_observed)}"
        f"{_odds(verdict.bias, verdict.bias_low, verdict.bias_high)}."
    )


def _lasting(key: SeriesKey, verdict: Verdict, tolerance: float) -> Iterator[str]:
    """A bias that the whole record shows, where that is longer than the days already cited."""
    bias, low, high = verdict.lasting_bias, verdict.lasting_bias_low, verdict.lasting_bias_high
    way, slight = lean(low, high), bias and 1 / tolerance <= bias <= tolerance
    if way and not slight and verdict.lasting_start < verdict.bias_start:
        yield (
            f"Over the longer run it has been too {way}: from {verdict.lasting_start}, its "
            f"forecasts {expectation(key, verdict.lasting_expected, verdict.lasting_observed)}"
            f"{_odds(bias, low, high)}."
        )


def _odds(bias: float | None, low: float | None, high: float | None) -> str:
    confidence = exact_percent(BIAS_CONFIDENCE)
    if bias and low and high:
        size = bias_figure(bias)
        doubt = f"{confidence} interval {bias_figure(low)} to {bias_figure(high)}"
    elif bound := low or high:
        size = f"at {'least' if low else 'most'} {bias_figure(bound)}"
        doubt = f"{confidence} confidence"
    else:
        return ""
    return f", so its odds were {size} times the right ones ({doubt})"


def _ruled_out(verdict: Verdict) -> str:
    low, high, gross = verdict.bias_low, verdict.bias_high, f"odds {GROSS_FAULT:g} times too"
    if way := lean(low, high):
        return f"That is too {way}, and does not rule out {gross} {way} or worse."
    if low and low > 1 / GROSS_FAULT:
        return f"That rules out {gross} low, but not {gross} high."
    if high and high < GROSS_FAULT:
        return f"That rules out {gross} high, but not {gross} low."
    return f"That rules out neither {gross} high nor {gross} low."
