"""The metrics that depend on the data alone, and so change only with the snapshot."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from prometheus_client import Metric

from monitor.metrics.families import Labels, gauge, seconds, series_labels
from monitor.status.figures import FIGURES
from monitor.status.series import HEADLINE_WINDOW, SeriesView
from monitor.status.standing import Standing
from monitor.verification.scores.chance import consistency_bars
from monitor.verification.scores.figures import defined
from monitor.verification.scores.kernel import reliability_table

STATE_CODES = {
    Standing.OK: 0,
    Standing.TOO_LITTLE_DATA: 1,
    Standing.UNRELIABLE: 2,
    Standing.DRIFTING: 3,
}


class Described(NamedTuple):
    name: str
    meaning: str


STATE = Described("flare_state", "0 ok, 1 too little data, 2 unreliable, 3 drifting.")
# By the field of a Verdict.
VERDICT_METRICS = {
    "unreliable": Described(
        "flare_unreliable", "1 while the probabilities disagree with how often flares followed."
    ),
    "drifting": Described(
        "flare_drifting", "1 while it is unreliable and its best threshold has left the base rate."
    ),
    "enough_data": Described(
        "flare_enough_data", "1 once there are enough scored days for a verdict."
    ),
    "evidence": Described("flare_evidence", "Evidence of unreliability; 1 is the firing level."),
    "drift_evidence": Described(
        "flare_drift_evidence", "Evidence of drift; 1 is the firing level."
    ),
    "stuck_days": Described(
        "flare_repeated_forecasts",
        "Scored days in a row on one value between 5% and 95%, up to 365.",
    ),
    "bias": Described(
        "flare_bias", "The factor by which the odds are too high; under 1 is too low."
    ),
    "bias_low": Described("flare_bias_low", "The low end of the bias's interval."),
    "bias_high": Described("flare_bias_high", "The high end of the bias's interval."),
}
_UNSCORED = {"unreliable": 0, "drifting": 0, "enough_data": 0}  # the others are then left out
SHIFTED = Described(
    "flare_shifted", "1 while it is away from its usual place beside its peers or flare history."
)
TRUSTED = Described(
    "flare_trusted",
    "1 while its record rules out a gross fault, is current, and has no alert or warning.",
)

FIGURE_METRICS = {key: Described(each.metric, each.meaning) for key, each in FIGURES.items()}

_GAP_METRICS = (
    ("flare_verdict_gap", "The fitted gap that the verdict tests.", attrgetter("value")),
    ("flare_verdict_gap_low", "The low end of that gap's interval.", attrgetter("low")),
    ("flare_verdict_gap_high", "The high end of that gap's interval.", attrgetter("high")),
)
_BIN_METRICS = {
    "flare_reliability_pairs": "Scored forecasts in a bin, which is named by its lower edge.",
    "flare_reliability_probability": "The mean probability issued in a bin.",
    "flare_reliability_frequency": "How often a flare followed the forecasts in a bin.",
    "flare_reliability_noise_low": "The low end of where a reliable model's frequency would fall.",
    "flare_reliability_noise_high": "The high end of where that frequency would fall.",
}


def verdict_metrics(views: Sequence[SeriesView]) -> Iterator[Metric]:
    yield from _verdicts(views)
    yield gauge(
        "flare_unscored_forecasts",
        "Forecasts left out of the figures, by reason.",
        (
            (series_labels(view.key, reason=reason), forecasts)
            for view in views
            for reason, forecasts in view.unscored.items()
        ),
    )


def figure_metrics(views: Sequence[SeriesView], confidence: float) -> Iterator[Metric]:
    """These take some milliseconds for each series that has changed."""
    gaps = [(series_labels(view.key), view.gap) for view in views if view.gap]
    for name, meaning, value in _GAP_METRICS:
        yield gauge(name, meaning, ((labels, value(gap)) for labels, gap in gaps))
    yield from _figures(views)
    yield from _reliability(views, confidence)


def _verdicts(views: Sequence[SeriesView]) -> Iterator[Metric]:
    labelled = [(series_labels(view.key), view) for view in views]
    yield gauge(*STATE, ((labels, STATE_CODES[view.state]) for labels, view in labelled))
    for field, metric in VERDICT_METRICS.items():
        unscored = _UNSCORED.get(field)
        yield gauge(*metric, ((at, getattr(v.verdict, field, unscored)) for at, v in labelled))
    yield gauge(*SHIFTED, ((labels, view.shift is not None) for labels, view in labelled))
    yield gauge(
        "flare_shift_factor",
        "How many times higher than usual its odds are, while it is shifted.",
        ((labels, view.shift.factor) for labels, view in labelled if view.shift),
    )
    yield gauge(
        "flare_last_scored_timestamp_seconds",
        "The start of the newest scored day, on which every window ends.",
        ((labels, seconds(view.as_of)) for labels, view in labelled),
    )
    yield gauge(
        "flare_alert_info",
        "The sentence that explains an alert, present only while one is on.",
        ((series_labels(v.key, explanation=v.explanation), 1) for v in views if v.unreliable),
    )


def _figures(views: Sequence[SeriesView]) -> Iterator[Metric]:
    windows = [
        (series_labels(view.key, window=name), figures)
        for view in views
        for name, figures in view.figures.items()
    ]
    for field, metric in FIGURE_METRICS.items():
        yield gauge(*metric, ((labels, getattr(figures, field)) for labels, figures in windows))


def _reliability(views: Sequence[SeriesView], confidence: float) -> Iterator[Metric]:
    bins = [row for view in views for row in _occupied_bins(view, confidence)]
    for column, (name, meaning) in enumerate(_BIN_METRICS.items()):
        yield gauge(name, meaning, ((labels, defined(row[column])) for labels, row in bins))


def _occupied_bins(view: SeriesView, confidence: float) -> Iterator[tuple[Labels, Sequence[float]]]:
    counts = view.windows[HEADLINE_WINDOW].counts
    table = reliability_table(counts)
    bars = consistency_bars(counts, view.inflation, confidence)
    columns = (table.pairs, table.mean_probability, table.observed_frequency, *bars)
    for index in table.pairs.nonzero()[0]:
        edge = f"{index / len(table.pairs):.1f}"
        labels = series_labels(view.key, window=HEADLINE_WINDOW, bin=edge)
        yield labels, [column[index] for column in columns]
