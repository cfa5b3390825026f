"""Reads what is said of every real series on many days, and recounts each figure from the pairs."""

import re
from collections import Counter
from datetime import date

import numpy as np
import pytest

from monitor.records.days import Days
from monitor.settings.scoring import Scoring
from monitor.sources.files import read_paths
from monitor.status.advice import remedy_for
from monitor.status.history import review
from monitor.status.series import status_of

DAY, NUMBER = r"(\d{4}-\d\d-\d\d)", r"([\d,]*\.?\d+)"
EXPECT = rf"led us to expect {NUMBER} flare days?; there \w+ {NUMBER}"
ODDS = rf"(?:, so its odds were {NUMBER} times the right ones \(95% interval {NUMBER} to {NUMBER})?"
HEADLINES = {
    "drifting": "has been drifting since",
    "unreliable": "has been unreliable since",
    "shifted": "has been shifted since",
    "stuck": "is stuck",
    "too little data": "too few days",
    "untested": "but is not proven",
    "no skill shown": "has not shown more skill",
    "ok": "and has shown skill",
}


class Reader:
    def __init__(self, history, view):
        self.view, self.checked = view, Counter()
        self.pairs = [history.pairs[name].to_numpy() for name in ("date", "tick", "outcome")]

    def found(self, kind, pattern, text):
        """The figures of each match, as dates and numbers."""
        for match in re.finditer(pattern, text):
            self.checked[kind] += 1
            yield [figure(each) for each in match.groups()]

    def during(self, first, last=None):
        """Percentages and outcomes."""
        days, ticks, outcomes = self.pairs
        kept = (days >= np.datetime64(first)) & (days <= np.datetime64(last or self.view.as_of))
        return ticks[kept] / 10_000, outcomes[kept] == 1


def figure(text):
    if text and re.fullmatch(DAY, text):
        return date.fromisoformat(text)
    return float(text.replace(",", "")) if text and text[-1].isdigit() else text


def about(value):
    """As two significant digits give it."""
    return pytest.approx(value, rel=0.05)


def check_counts(p, flared, expected, observed, bias=None, low=None, high=None):
    assert (expected, observed) == (about(p.sum() / 100), flared.sum())
    if bias:
        assert bias == about(p[~flared].sum() / (100 - p[flared]).sum())
        assert low <= bias <= high
        assert (bias > 1) == (expected > observed)


def check_alert(reader, text):
    band = rf"{NUMBER}(?:(-|% to under ){NUMBER})?%"
    cited = rf"(over|under)-forecasting: from {DAY} to {DAY}, .*? of {band} on {NUMBER} days? "
    for way, first, last, low, joint, high, days, *counts in reader.found(
        "alert", cited + EXPECT, text
    ):
        p, flared = reader.during(first, last)
        inside = (p >= low) & (p < high if joint and "under" in joint else p <= (high or low))
        assert inside.sum() == days
        check_counts(p[inside], flared[inside], *counts)
        assert (counts[0] > counts[1]) == (way == "over")
        if "erred the other way" not in text:
            assert (p.sum() / 100 > flared.sum()) == (way == "over")
        drift = rf"about {NUMBER}% \(90% interval {NUMBER}% to {NUMBER}%\), (\w+) the base rate of "
        drift += rf"{NUMBER}%"
        gap = reader.view.verdict.span_gap
        for best, least, most, side, rate in reader.found("drift", drift, text):
            assert rate == about(100 * flared.mean())
            assert least < best < most
            above = (side, way, least > rate, gap > 0) == ("above", "over", True, True)
            assert above or (side, way, most < rate, gap < 0) == ("below", "under", True, True)


def check_bias(reader, text, standing):
    recent = rf"From {DAY} to {DAY}, its forecasts on {NUMBER} days? {EXPECT}{ODDS}"
    for first, last, days, *counts in reader.found("bias", recent, text):
        p, flared = reader.during(first, last)
        assert len(p) == days
        check_counts(p, flared, *counts)
        low, high = counts[-2:]
        if standing in ("ok", "no skill shown", "untested") and low:
            assert (low > 0.25 and high < 4) == (standing != "untested")
            assert ("That is too high" in text, "That is too low" in text) == (low > 1, high < 1)
            assert "That rules out odds 4 times too high" not in text or high < 4
            assert "That rules out odds 4 times too low" not in text or low > 0.25
    lasting = rf"longer run it has been too (\w+): from {DAY}, its forecasts {EXPECT}{ODDS}"
    for way, first, *counts in reader.found("lasting", lasting, text):
        check_counts(*reader.during(first), *counts)
        assert (counts[0] > counts[1]) == (way == "high")


def check_shift(reader, text):
    shift = rf"shifted since {DAY}: from then to {DAY}, its odds were about {NUMBER} times (\w+)"
    for since, day, size, way in reader.found("shift", shift, text):
        assert since <= day == reader.view.as_of
        assert size > 1
        assert (size if way == "higher" else 1 / size) == about(reader.view.shift.factor)


def check_advice(reader, diagnosis):
    view, text = reader.view, diagnosis.advice
    assert view.unreliable or not diagnosis.fault
    if view.unreliable:
        assert ("too low" if view.verdict.direction > 0 else "too high") not in text
    for first, last in reader.found("advice", rf"the days from {DAY} to {DAY}", text):
        p, flared = reader.during(first, last)
        assert first >= max(
            [first, *(e.end for e in view.episodes if e.end and e.alert != "drifting")]
        )
        assert not view.shift or first >= view.shift.since
        calls = rf"from {NUMBER}% up, which would have given {NUMBER} hits?, {NUMBER} miss\w* and "
        calls += rf"{NUMBER} false alarms? in {NUMBER} forecasts"
        for threshold, *counts in reader.found("threshold", calls, text):
            yes = p >= threshold
            cells = (yes & flared, ~yes & flared, yes & ~flared)
            assert counts == [*(cell.sum() for cell in cells), len(p)]
            assert flared.sum() >= 10
            assert yes[flared].mean() > yes[~flared].mean()
            assert not set(p) <= {0, 100}
        for (flares,) in reader.found("few", rf"with a flare, and it has {NUMBER}", text):
            assert flares == flared.sum() < 10
        said = rf"said {NUMBER}%(?: to {NUMBER}% \(.*?\))?, a flare followed {NUMBER} of {NUMBER}"
        for low, high, *counts in reader.found("band", said, text):
            inside = (p >= low) & (p <= (high or low))
            assert counts == [flared[inside].sum(), inside.sum()]


def chosen_days(history):
    """Some days of every kind that the series has."""
    timeline = history.plain_timeline()
    kinds = timeline.partition_by("unreliable", "drifting", "shifted", "trusted", "enough_data")
    each = 3 if len(timeline) < 1000 else 10
    return [day for kind in kinds for day in kind["date"].gather_every(-(-len(kind) // each))]


def test_no_sentence_is_contradicted_by_its_own_figures(shared):
    checked, series = Counter(), 0
    for archive in ("swpc", "leka2019"):
        (batch,) = read_paths([shared / "data" / archive / "pairs.csv"]).batches
        for history in review(batch.pairs, Scoring()):
            series += 1
            for day in chosen_days(history):
                view = history.view(0.99, Days(last=day))
                standing, diagnosis = status_of(view).standing, remedy_for(view).diagnosis
                reader, text = Reader(history, view), view.explanation
                try:
                    assert HEADLINES[standing] in text
                    assert str(day) in text
                    assert not re.search(r"None|nan|\de[-+]\d", text + diagnosis.advice)
                    check_alert(reader, text)
                    check_bias(reader, text, standing)
                    check_shift(reader, view.shift_explanation)
                    check_advice(reader, diagnosis)
                    assert reader.checked["alert"] == view.unreliable
                    assert reader.checked["drift"] == view.drifting
                    assert reader.checked["shift"] == bool(view.shift)
                    assert reader.checked["threshold"] == bool(diagnosis.threshold)
                except AssertionError as error:
                    error.add_note(f"{text}\n{diagnosis.advice}")
                    raise
                checked += reader.checked + Counter(days=1)
    print(dict(checked))
    assert series == 35
    assert len(checked) == 10
    assert min(checked.values()) >= 15
