import re
from datetime import date

import numpy as np
import polars as pl
import pytest

from benchmarks.scenarios import FAULTY
from monitor.records.series import SeriesKey
from monitor.status.sentences import explain, explain_alert, explain_shift
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import Policy
from monitor.verification.alerts.verdict import VERDICTS, Verdict

KEY = SeriesKey("swpc", "M1+", 1, "disk")
SINCE = date(2024, 4, 20)
ALERT = {
    "date": date(2024, 5, 1),
    "enough_data": True,
    "unreliable": True,
    "drifting": False,
    "direction": 1,
    "band_low": 0.1,
    "band_high": 0.45,
    "span_start": date(2024, 2, 1),
    "span_pairs": 61,
    "expected": 16.2,
    "observed": 3,
    "stuck_days": 0,
    "bias_start": date(2024, 2, 1),
    "bias_pairs": 91,
    "bias_expected": 20.4,
    "bias_observed": 17,
    "bias": 1.31,
    "bias_low": 0.612,
    "bias_high": 2.8,
}
CLEAR = {"unreliable": False, "skilled": True, "proven": True}
UNPROVEN = CLEAR | {"proven": False}


def verdict_with(**changes):
    return Verdict(**dict.fromkeys(VERDICTS) | ALERT | {"evidence": 2} | changes)


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        (
            {},
            "swpc M1+ (day 1) has been unreliable since 2024-04-20, over-forecasting: from "
            "2024-02-01 to 2024-05-01, forecasts of 10-45% on 61 days led us to expect 16 flare "
            "days; there were 3.",
        ),
        (
            {"drifting": True, "direction": -1, "observed": 40, "bias_observed": 44}
            | {"best_threshold": 0.2, "best_threshold_low": 0.1, "best_threshold_high": 0.4826}
            | {"span_base_rate": 0.4835, "span_gap": -0.23},
            "swpc M1+ (day 1) has been drifting since 2024-04-20, under-forecasting: from "
            "2024-02-01 to 2024-05-01, forecasts of 10-45% on 61 days led us to expect 16 flare "
            "days; there were 40. Over that period its best threshold was about 20% (90% interval "
            "10% to 48.26%), below the base rate of 48.35%.",
        ),
        (
            CLEAR,
            "swpc M1+ (day 1) has no alert as of 2024-05-01, and has shown skill. From 2024-02-01 "
            "to 2024-05-01, its forecasts on 91 days led us to expect 20 flare days; there were "
            "17, so its odds were 1.3 times the right ones (95% interval 0.61 to 2.8).",
        ),
        (
            {"unreliable": False, "enough_data": False},
            "swpc M1+ (day 1) has too few days to judge as of 2024-05-01: a verdict takes 30 "
            "scored days within a year, with no silence of over 90 days among them.",
        ),
    ],
)
def test_each_state_has_its_sentence(changes, sentence):
    assert explain(KEY, verdict_with(**changes), SINCE, 1.5) == sentence


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (UNPROVEN | {"skilled": False}, "has not shown more skill than a climatology"),
        (UNPROVEN | {"bias_high": 4.02}, "to 4.02). That rules out odds 4 times too low, but not"),
        (UNPROVEN | {"bias_low": 0.1}, "rules out odds 4 times too high, but not"),
        (UNPROVEN | {"bias_low": 1.2, "bias_high": 9}, "That is too high, and does not rule out"),
        (UNPROVEN | {"bias": None, "bias_high": None}, "were at least 0.61 times the right ones"),
        (UNPROVEN | dict.fromkeys(("bias", "bias_low", "bias_high")), "17. That rules out neither"),
        (CLEAR | {"bias_low": 1.004}, "1.004 to 2.8). That is too high, though the evidence"),
        (CLEAR | {"stuck_days": 21}, "is stuck as of 2024-05-01"),
        ({"bias_observed": 30}, "Its other forecasts erred the other way."),
    ],
)
def test_the_sentence_says_what_the_flares_rule_out(changes, words):
    assert words in explain(KEY, verdict_with(**changes), SINCE, 1.5)


@pytest.mark.parametrize(
    ("factor", "words"), [(8.73, "8.7 times higher"), (0.01, "100 times lower")]
)
def test_a_shift_says_since_when_which_way_and_how_far(factor, words):
    sentence = explain_shift(KEY, date(2024, 5, 1), SINCE, factor)
    assert f"since 2024-04-20: from then to 2024-05-01, its odds were about {words}" in sentence


@pytest.mark.parametrize(
    ("key", "changes", "words"),
    [
        (KEY._replace(scope="region"), {}, "on 61 region-days led us to expect 16 with a flare;"),
        (KEY._replace(event="M1+/48h"), {}, "for 61 windows of 48 hours led us to expect 16 with"),
        (SeriesKey("a", "M1+/1h", 2, "region"), {}, "for 61 region windows of 1 hour led"),
        (KEY, {"band_low": 0.000001, "band_high": 0.0025}, "forecasts of 0.0001-0.25% on"),
        (KEY, {"band_low": 0.0, "band_high": 1.0}, "forecasts of 0-100% on"),
        (KEY, {"band_low": 0.07, "band_high": 0.07}, "forecasts of 7% on"),
        (KEY, {"expected": 0.000061}, "expect 0.000061 flare days;"),
        (KEY, {"expected": 0.0}, "expect 0 flare days;"),
        (KEY, {"expected": 9.97, "observed": 1}, "expect 10 flare days; there was 1."),
        (KEY, {"expected": 364.6, "observed": 365}, "expect 364.6 flare days; there were 365."),
        (
            KEY,
            {"band_low": 1.0, "band_high": 1.0, "span_pairs": 1, "expected": 1.0, "observed": 0},
            "a forecast of 100% on 1 day led us to expect 1 flare day; there were 0.",
        ),
    ],
)
def test_units_and_numbers_read_well(key, changes, words):
    assert words in explain_alert(key, verdict_with(**changes), SINCE)


def test_an_alert_with_no_known_start_is_in_the_present_tense():
    assert explain_alert(KEY, verdict_with(), None).startswith(
        "swpc M1+ (day 1) is unreliable, over-forecasting"
    )


def test_a_reader_can_recount_the_sentence_until_the_alert_clears():
    pairs = FAULTY["odds 9 times too high"](np.random.default_rng(1))
    alerts = judge(pairs, Policy()).filter("unreliable")
    assert len(alerts) > 700
    for verdict in alerts.reverse().gather_every(9).rows(named=True):
        found = re.search(
            r"over-forecasting.*from (\S+) to (\S+), forecasts of (\d+)-(\d+)% on (\d+) days "
            r"led us to expect (\S+) flare days; there \w+ (\d+)\.",
            explain_alert(KEY, Verdict(**verdict), None),
        )
        first, last = map(date.fromisoformat, found.groups()[:2])
        low, high, days, expected, observed = map(float, found.groups()[2:])
        band = pairs.filter(
            pl.col("date").is_between(first, last),
            pl.col("tick").is_between(low * 10_000, high * 10_000),
        )
        assert (len(band), band["outcome"].sum()) == (days, observed)
        assert band["tick"].sum() / 1e6 == pytest.approx(expected, abs=0.5)
        assert expected > 1.3 * observed


def test_an_alert_that_outlasts_its_evidence_says_so():
    said = [explain(KEY, verdict_with(evidence=level), None, 1.5) for level in (0.7, 1)]
    assert ["The evidence has weakened" in each for each in said] == [True, False]
