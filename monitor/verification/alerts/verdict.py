"""What the data alone say of a series on one scored day. It knows nothing of today."""

import datetime
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

import polars as pl
from numpy.typing import NDArray

ALERTS = ("unreliable", "drifting")

Columns = dict[str, NDArray[Any]]  # fields of a Verdict, each for a run of days


@dataclass(frozen=True, slots=True)
class Verdict:
    """One row of a series' timeline."""

    date: datetime.date
    unreliable: bool
    drifting: bool
    enough_data: bool
    evidence: float  # `unreliable` fires at 1
    drift_evidence: float  # `drifting` fires at 1
    inflation: float  # how many times clustered days widen the variance of a count
    # Of the past year:
    base_rate: float
    threshold_low: float | None
    threshold_high: float | None
    gap: float | None
    # The forecasts that an alert cites. These are None while no alert is on.
    direction: int | None  # 1 is over-forecasting, and -1 is under-forecasting
    band_low: float | None
    band_high: float | None
    span_start: datetime.date | None
    span_pairs: int | None
    expected: float | None
    observed: int | None
    # Of all the pairs from `span_start` on. These too are None while no alert is on.
    span_base_rate: float | None
    span_gap: float | None  # also None where no threshold has any skill
    best_threshold: float | None  # also None where too few flares or too little skill place it
    best_threshold_low: float | None
    best_threshold_high: float | None

    skilled: bool  # it has been shown to do better than a climatology
    proven: bool  # it has enough data, no alert and skill, and a gross fault is ruled out
    # The factor by which the odds are too high, since an alert last found a change and over 365
    # scored days at most. It, or an end of its interval, is None where the pairs set no bound.
    bias: float | None
    bias_low: float | None
    bias_high: float | None
    bias_start: datetime.date
    bias_pairs: int
    bias_expected: float
    bias_observed: int
    # The same, over the whole record since its last fresh start.
    lasting_bias: float | None
    lasting_bias_low: float | None
    lasting_bias_high: float | None
    lasting_start: datetime.date
    lasting_expected: float
    lasting_observed: int

    # The rest of the whole record's bias.Totals, from which the next day goes on.
    carried_excess: int
    carried_excess_squares: int
    carried_shortfall_squares: int
    memory: int  # the first day whose pairs still count, in days since 1970
    needed_from: datetime.date  # the first day whose pairs the next verdict needs
    stuck_days: int  # scored days in a row with one and the same probability
    turned: bool  # an alert began or ended on this day


VERDICTS = pl.Schema(
    {name: (get_args(kind) or [kind])[0] for name, kind in get_type_hints(Verdict).items()}
)
# Fields that serve the next day's verdict, and mean nothing to a reader.
CARRIED = (
    "carried_excess",
    "carried_excess_squares",
    "carried_shortfall_squares",
    "memory",
    "needed_from",
)
