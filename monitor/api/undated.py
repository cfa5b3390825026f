"""Scores of forecasts that have no dates, such as a validation set."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from monitor.api.arguments import CONFIDENCE, TOLERANCE, require_between, require_sound
from monitor.charts import window_charts
from monitor.charts.svg import svg_file
from monitor.records.errors import InputError
from monitor.sources.arrays import undated_pairs
from monitor.status.advice import Diagnosis, diagnose
from monitor.verification.scores import multicategory
from monitor.verification.scores.counts import Counts, to_ticks
from monitor.verification.scores.curves import Curves
from monitor.verification.scores.figures import Figures
from monitor.verification.scores.histograms import Histogram
from monitor.verification.scores.multicategory import Dirichlet, Ensemble, StateScores


@dataclass(frozen=True)
class Assessment:
    """What `assess` found in a set of pairs.

    Attributes:
        figures: The scores, such as `brier`, `auc` and `gap`, under the names that `verify` uses.
            A figure that is undefined, or that needs dates, is None.
        diagnosis: The `fault` found, or None; a `threshold` from which to say "yes", with its
            `hits`, `misses` and `false_alarms`; and all of that in
            words, as `advice`.

    Example:
        >>> result = assess([0.25, 0.25, 0.25, 0.25], [0, 0, 0, 1])
        >>> result.figures.brier, result.diagnosis.fault
        (0.1875, None)
    """

    figures: Figures
    diagnosis: Diagnosis
    _counts: Counts = field(repr=False, compare=False)
    _confidence: float = field(repr=False)

    def curves(self, bins: int = 10) -> Curves:
        """How do the forecasts behave at each probability?

        Args:
            bins: The number of equal bins in the reliability table, from 1 to 100.

        Returns:
            Four polars frames. `reliability` has each bin's observed frequency, with the range in
            which a reliable model's would fall. `isotonic` has the same without bins. `thresholds`
            has POD, POFD and PSS at each probability issued. `economic_value` has the forecasts'
            worth at each ratio of cost to loss.

        Raises:
            InputError: If `bins` is out of range.

        Example:
            >>> assess([0.2, 0.2, 0.7], [0, 1, 1]).curves(2).reliability["pairs"].to_list()
            [2, 1]
        """
        require_between("bins", bins, 1, 100)
        return Curves.of(self._counts, 1, self._confidence, bins)

    def svg(self) -> str:
        """The reliability, PSS and ROC charts, as the text of an SVG file.

        A notebook draws the same when an assessment ends a cell.

        Example:
            >>> "Reliability" in assess([0.2, 0.2, 0.7], [0, 1, 1]).svg()
            True
        """
        counts, confidence = self._counts, self._confidence
        plots = (
            window_charts.reliability(counts, 1, confidence),
            window_charts.pss(counts, 1, confidence),
            window_charts.roc(counts),
        )
        return svg_file(*filter(None, plots))

    def _repr_svg_(self) -> str:
        return self.svg()


def assess(
    probability: ArrayLike,
    outcome: ArrayLike,
    *,
    tolerance: float = TOLERANCE,
    confidence: float = CONFIDENCE,
) -> Assessment:
    """Did flares come as often as these probabilities said, and if not, what is wrong?

    The pairs are taken as independent, in any order. For days in a row, use `verify`, which allows
    for flares that come in runs.

    Args:
        probability: The forecasts, from 0 to 1, or distributions such as "uniform(0.2, 0.5)".
        outcome: 1 where the flare came, and 0 where it did not. A pair that lacks either value is
            left out, with a warning.
        tolerance: The factor by which the odds may be wrong without a fault, from 1 to 10.
        confidence: The coverage of the ranges of chance, from 0.5 to 0.9999.

    Returns:
        An `Assessment`, with `figures`, `diagnosis`, `curves()` and `svg()`.

    Raises:
        InputError: If the arrays differ in length or hold no pair, or a value is out of range.

    References:
        Kubo (2019): a reliable model's Peirce skill score peaks at the base rate.

    Example:
        >>> result = assess([0.1, 0.2, 0.6, 0.7], [0, 0, 1, 1])
        >>> result.figures.gap, result.figures.auc, result.diagnosis.fault
        (0.0, 1.0, None)
    """
    require_sound(tolerance=tolerance, confidence=confidence)
    pairs = undated_pairs(probability, outcome)
    unknown = dict.fromkeys(("climatology", "persistence", "hedge"), pl.lit(None, pl.Int64))
    ticked = pairs.with_columns(
        tick=to_ticks(pairs["probability"]), date=pl.lit(None, pl.Date), **unknown
    )
    histogram = Histogram.of(ticked)
    counts = histogram.counts
    diagnosis = diagnose(counts, 1, tolerance)
    return Assessment(Figures.of(histogram, 1, confidence), diagnosis, counts, confidence)


def score_states(
    forecasts: Iterable[Dirichlet | Ensemble | ArrayLike], observed: ArrayLike
) -> StateScores:
    """How good are forecasts of K ordered states, such as no flare, C, M and X?

    Args:
        forecasts: For each occasion, K probabilities that add up to 1, or a `Dirichlet` or an
            `Ensemble`, which is scored as its mean.
        observed: The state that occurred on each occasion, numbered from 0.

    Returns:
        The mean of four scores, each of which is 0 when perfect. `brier` is the squared error
        summed over the states, up to 2. `rps`, the ranked probability score, is up to 1 and costs
        a near miss less. `logarithmic` is -ln of the probability given to what happened, up to
        13.8. `spherical` is 1 less that probability over the forecast's length, up to 1.

    Raises:
        InputError: If a forecast does not add up to 1, the lengths differ, or a state is not one
            of 0 to K - 1.

    References:
        Murphy and Staël von Holstein (1971).

    Example:
        >>> score_states([[0.5, 0.25, 0.25], Dirichlet([2, 1, 1])], [0, 0]).brier
        0.375
    """
    means = [each.mean if isinstance(each, Dirichlet | Ensemble) else each for each in forecasts]
    table, occurred = multicategory.as_simplex(means), np.asarray(observed)
    if occurred.shape != (len(table),):
        raise InputError(f"{len(table):,} forecasts need as many states; got {occurred.shape}")
    if not (known := np.isin(occurred, range(table.shape[1]))).all():
        raise InputError(f"a state is 0 to {table.shape[1] - 1}; got {occurred[~known][0]}")
    return multicategory.mean_scores(table, occurred.astype(np.int64))
