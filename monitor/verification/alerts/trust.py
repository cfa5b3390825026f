"""What a series' record proves: its recent bias, its bias over the whole record, and its skill."""

import numpy as np

from monitor.verification.alerts import skill
from monitor.verification.alerts.bias import (
    Bias,
    Totals,
    estimate,
    rules_out_gross_fault,
    running_totals,
)
from monitor.verification.alerts.daily import day_number
from monitor.verification.alerts.episodes import AlertDays
from monitor.verification.alerts.stretches import Stretches
from monitor.verification.alerts.verdict import Columns
from monitor.verification.scores.counts import TICKS, Floats, Ints


def trust_columns(stretches: Stretches, alert_days: AlertDays, inflation: Floats) -> Columns:
    """The columns of the timeline that bear on trust."""
    daily, first, after = stretches.daily, alert_days.unchanged_since, stretches.judged + 1
    running = running_totals(daily)
    lasting_start, lasting = _whole_record(stretches, running)
    recent = Totals(*(running[:, after] - running[:, first]))
    both = estimate(Totals(*np.array([recent, lasting]).swapaxes(0, 1)), inflation)
    bias, lasting_bias = map(Bias._make, zip(*both, strict=True))
    skilled = skill.skilled(stretches, inflation)
    clear = alert_days.enough_data & ~alert_days.unreliable
    return {
        "skilled": skilled,
        "proven": clear & skilled & rules_out_gross_fault(bias.low, bias.high),
        "bias": bias.factor,
        "bias_low": bias.low,
        "bias_high": bias.high,
        "bias_start": stretches.dates(first).astype("datetime64[D]"),
        "bias_pairs": daily.edges[after] - daily.edges[first],
        "bias_expected": recent.expected / TICKS,
        "bias_observed": recent.observed,
        "lasting_bias": lasting_bias.factor,
        "lasting_bias_low": lasting_bias.low,
        "lasting_bias_high": lasting_bias.high,
        "lasting_start": lasting_start.astype("datetime64[D]"),
        "lasting_expected": lasting.expected / TICKS,
        "lasting_observed": lasting.observed,
        "carried_excess": lasting.excess,
        "carried_excess_squares": lasting.excess_squares,
        "carried_shortfall_squares": lasting.shortfall_squares,
    }


def _whole_record(stretches: Stretches, running: Ints) -> tuple[Ints, Totals]:
    """For each judged day, the date of the last fresh start and the totals since then."""
    judged, number = stretches.judged, stretches.number
    starts, begin = stretches.daily.record_starts[judged], judged[stretches.heads][number]
    # The record may be older than the look-back, so it goes on from the day before.
    before = [one.previous for one in stretches.each]
    goes_on = (starts < begin) & np.array([each is not None for each in before])[number]
    since = np.array([day_number(each.lasting_start) if each else 0 for each in before])
    carried = [
        np.rint(stretches.carried("lasting_expected") * TICKS).astype(np.int64),
        stretches.carried("lasting_observed"),
        stretches.carried("carried_excess"),
        stretches.carried("carried_excess_squares"),
        stretches.carried("carried_shortfall_squares"),
    ]
    totals = running[:, judged + 1] - running[:, np.where(goes_on, begin, starts)]
    dates = np.where(goes_on, since[number], stretches.dates(starts))
    return dates, Totals(*(totals + np.array(carried)[:, number] * goes_on))
