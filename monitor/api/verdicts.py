"""Each series' verdict, its fault and its correction, from dated pairs."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from monitor.api.arguments import CONFIDENCE, TOLERANCE, require_sound
from monitor.api.tables import Dated, histories
from monitor.settings.scoring import Scoring
from monitor.status.advice import diagnosis_rows
from monitor.status.corrections import recalibration_row
from monitor.status.json import series_json
from monitor.status.series import SeriesView, status_of, worst_first


def verify(
    pairs: Dated, *, tolerance: float = TOLERANCE, confidence: float = CONFIDENCE
) -> pl.DataFrame:
    """Can each series be trusted, as of its last day?

    Args:
        pairs: A polars or pandas frame, or a dict of arrays, with the columns of a file of pairs:
            date, probability and outcome, and optionally model, event, lead and region.
            Or a file, a list of files and frames, or what `read` gives.
        tolerance: The factor by which the odds may be wrong without an alert, from 1 to 10.
        confidence: The coverage of the ranges of chance, from 0.5 to 0.9999.

    Returns:
        The rows of `flare-monitor verify --format json`: one for each series and window, worst
        series first. An undefined figure is null.

        - `model`, `event`, `lead`, `scope`: the series.
        - `window`, `as_of`: "30d", "90d", "365d" or "all", and the date on which it ends.
        - `pairs`, `events`, `base_rate`, `mean_probability`: how many forecasts were scored, how
          many had a flare, that as a share, and the share that the model expected.
        - `pss_max`, `threshold_low`, `threshold_high`, `pss_at_base_rate`: the greatest Peirce
          skill score, the thresholds that reach it, and the score at the base rate.
        - `gap`, `gap_noise_low`, `gap_noise_high`: the distance from the base rate to the best
          threshold, and the range in which a reliable model's would fall.
        - `brier`, `mcb`, `dsc`, `unc`: the Brier score, which is miscalibration less
          discrimination plus uncertainty.
        - `auc`, `logarithmic`, `spherical`: the area under the ROC curve, and two proper scores.
        - `skill_flare_history`, `skill_climatology`, `skill_persistence`: Brier skill. `skill`
          gives their intervals.
        - `spread`, `hedging_cost`: for forecasts that are distributions.
        - `blurred`: rounding to a millionth has merged tiny probabilities, so `auc`, `pss_max`,
          `mcb` and `dsc` are withheld.
        - `standing`, `trusted`, `caveat`: how the series is doing in a word, whether that word is
          "ok", and any reason not to take its verdict as it stands.
        - `answer`, `reason`: what a person is told, such as "not proven" and "too few flares".
        - `derived`: whether the monitor makes the series itself.
        - `verdict_gap`, `verdict_gap_low`, `verdict_gap_high`, `verdict_gap_start`: the fitted gap
          that the verdict tests, with its 90% interval and the first day that it rests on.
        - `bias`, `bias_low`, `bias_high`: the factor by which its odds have lately been too high,
          with a 95% interval. `lasting_bias`, `lasting_bias_low` and `lasting_bias_high` are the
          same over the whole record.
        - `shifted`, `shifted_since`, `shift_factor`: whether it has left its usual place among the
          other models, since when, and by what factor in odds.
        - `best_threshold`, `best_threshold_low`, `best_threshold_high`, `span_base_rate`,
          `span_gap`: over an alert's own days, the best threshold with a 90% interval, the base
          rate and the raw gap.
        - `span_start`, `bias_start`, `lasting_start`: the first of the alert's own days, and of
          the days that each bias rests on.
        - `unreliable`, `drifting`, `state`, `since`: the verdict, and the date that it began.
        - `evidence`, `drift_evidence`, `episodes`: the evidence for each alert, and past alerts.
        - `notes`: always empty here, since operators' notes belong to a database.
        - `explanation`, `shift_explanation`, `advice`: the standing, any shift and the remedy in
          words.
        - `pending`, `late`, `unlocated`, `excluded`, `overlapping`, `misdated`: counts of
          forecasts that were not scored.

    Raises:
        InputError: If a column is missing, a value is unreadable or out of range, or there is no
            pair.

    References:
        Kubo (2019) for the gap; Dimitriadis, Gneiting and Jordan (2021) for the Brier terms.

    Example:
        >>> pairs = {"date": ["2024-05-10", "2024-05-11"], "probability": 0.5, "outcome": [1, 0]}
        >>> verify(pairs).filter(window="all").select("pairs", "events", "brier").row(0)
        (2, 1, 0.25)
    """
    views = _views(pairs, tolerance, confidence)
    return _frame(row for view in views for row in series_json(status_of(view), confidence))


def diagnose(pairs: Dated, *, tolerance: float = TOLERANCE) -> pl.DataFrame:
    """What is wrong with each series, and from which probability should it be read as "yes"?

    Args:
        pairs: Dated pairs, as for `verify`.
        tolerance: The factor by which the odds may be wrong without a fault, from 1 to 10.

    Returns:
        Two rows for each series: one for its last day, and one for its whole record.

        - `model`, `event`, `lead`, `scope`: the series.
        - `current`, `since`, `window`: whether this is the row for the last day, the first day
          that it rests on, and the shortest window that holds those days.
        - `as_of`, `state`, `standing`, `explanation`: the last day, and the verdict on it.
        - `fault`: "too high", "too low", "overconfident", "underconfident", "class-balanced",
          "inverted" or null.
        - `threshold`: the probability from which to say "yes", or null if none is advised.
        - `hits`, `misses`, `false_alarms`: what that threshold would have given on those days.
        - `advice`: the finding in words.

    Raises:
        InputError: As for `verify`.

    References:
        Kubo (2019), for the best threshold of an unreliable model.

    Example:
        >>> import numpy as np
        >>> days = np.datetime64("2024-01-01") + np.arange(200)
        >>> pairs = {"date": days, "probability": 0.6, "outcome": np.arange(200) % 10 == 0}
        >>> diagnose(pairs).select("current", "fault").rows()
        [(True, 'too high'), (False, 'too high')]
    """
    views = _views(pairs, tolerance, CONFIDENCE)
    return _frame(row for view in views for row in diagnosis_rows(view))


def recalibrate(pairs: Dated) -> pl.DataFrame:
    """What should each probability have been, and would correcting them pay?

    The correction is a straight line in log-odds. It is tried on the record, each time fitted on
    earlier days alone.

    Args:
        pairs: Dated pairs, as for `verify`.

    Returns:
        A row for each series.

        - `model`, `event`, `lead`, `scope`: the series.
        - `since`, `as_of`: the days used, which begin when the model last changed.
        - `recommended`, `advice`: whether to use the correction, and why.
        - `trial_pairs`, `brier_issued`, `brier_corrected`: the trial, and its two Brier scores.
        - `gain`, `gain_low`, `gain_high`: the share of the score saved, with its 95% interval.
        - `intercept`, `slope`: corrected log-odds are intercept + slope * issued log-odds.
        - `table`: a list of `issued` and `corrected` probabilities, to interpolate in.

    Raises:
        InputError: As for `verify`.

    References:
        The method is this project's own; docs/advice.md describes and measures it.

    Example:
        >>> import numpy as np
        >>> days = np.datetime64("2024-01-01") + np.arange(300)
        >>> pairs = {"date": days, "probability": 0.6, "outcome": np.arange(300) % 10 == 0}
        >>> recalibrate(pairs)["recommended"].to_list()
        [True]
    """
    return _frame(map(recalibration_row, histories(pairs)))


def _views(pairs: Dated, tolerance: float, confidence: float) -> tuple[SeriesView, ...]:
    require_sound(tolerance=tolerance, confidence=confidence)
    return worst_first(
        each.view(confidence) for each in histories(pairs, Scoring(tolerance=tolerance))
    )


def _frame(rows: Iterable[dict[str, Any]]) -> pl.DataFrame:
    frame = pl.DataFrame(list(rows), infer_schema_length=None)
    # A column of dates keeps its type even where no row has one.
    dates = pl.col("^(as_of|.*since|.*_start)$")
    return frame.with_columns(dates.cast(pl.Date))
