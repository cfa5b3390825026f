"""The two alerts against a plain twin, which takes one day at a time as the manual describes."""

import numpy as np
import pytest

from monitor.verification.alerts.days import Daily
from monitor.verification.alerts.timeline import judge
from monitor.verification.alerts.tuning import TUNING, Policy
from monitor.verification.alerts.unreliable import NAT, alarm_scores, fault_scores, firing_level
from tests.verification.alerts.test_replay import eventful

RECORD, TUNED = TUNING.record, TUNING.unreliable


def best_run(totals, first, day):
    """The score and the first day of the best run that ends on `day`, of any fault."""
    runs = totals[:, [day + 1]] - totals[:, first : day + 2]
    fault = runs.max(axis=1).argmax()
    begins = first + np.flatnonzero(runs[fault, :-1] == runs[fault, :-1].max())[-1]
    return runs.max() / NAT, begins


def lead_of_a_fault_that_is_over(totals, first, day):
    since = totals[:, first : day + 2] - totals[:, [first]]
    over = since[:, : max(since.shape[1] - TUNED.probation, 1)]
    return (over.max() - since[:, -1].max()) / NAT


def day_by_day(daily, inflation, policy):
    """For each scored day: whether `unreliable` is on, its evidence, and the first day counted."""
    alarms, faults = alarm_scores(daily, policy.tolerance), fault_scores(daily, policy.tolerance)
    for day, date in enumerate(daily.days):
        if day == 0 or date - daily.days[day - 1] - 1 > RECORD.max_silence:
            on, began, afresh = False, day, day
        enough = (daily.days[afresh : day + 1] > date - 365).sum() >= RECORD.min_days
        first = max(began, day + 1 - RECORD.window)
        if on:
            evidence = best_run(alarms, first, day)[0] / inflation[day] / firing_level(policy)
            fades_at = TUNED.faded if day + 1 - began < RECORD.window else TUNED.faded_late
            over = lead_of_a_fault_that_is_over(faults, first, day) / inflation[day]
            if evidence < fades_at or over >= TUNED.recovered or not enough:
                on, began, first = False, day, day
        if not on:
            score, begins = best_run(alarms, first, day)
            evidence = score / inflation[day] / firing_level(policy)
            if evidence >= 1 and enough:
                on, began, first = True, begins, begins
        yield on, evidence, daily.days[first]


@pytest.mark.parametrize(
    ("seed", "policy"),
    [
        *((seed, Policy()) for seed in range(4)),
        (4, Policy(1.0, "high")),
        (6, Policy(3.0, "low")),
    ],
)
def test_the_alerts_equal_their_plain_twin(seed, policy):
    pairs = eventful(seed)
    found = judge(pairs, policy)
    twin = day_by_day(Daily.of(pairs), found["inflation"].to_numpy(), policy)
    on, evidence, first = map(list, zip(*twin, strict=True))
    assert np.diff(on).sum() >= 2
    assert found["unreliable"].to_list() == on
    assert found["evidence"].to_list() == pytest.approx(evidence)
    assert found["memory"].to_list() == first

    drifting = False
    for day in found.iter_rows(named=True):
        # This evidence is the lesser of two, so it may hide the z-score on which the alert ends.
        holds = day["drift_evidence"] * TUNING.drifting.fires >= TUNING.drifting.ends
        unsure = (
            drifting
            and not holds
            and day["drift_evidence"] == (day["evidence"] / TUNING.drifting.fault_evidence)
        )
        if not (unsure and day["unreliable"]):
            assert day["drifting"] == (day["drift_evidence"] >= 1 or (drifting and holds))
        drifting = day["drifting"]
