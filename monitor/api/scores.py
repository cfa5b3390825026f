"""Yes/no scores, skill and rankings, from dated pairs."""

from typing import get_args

import polars as pl

from monitor.api.arguments import CONFIDENCE, require_between, require_sound
from monitor.api.tables import Dated, histories
from monitor.records.errors import InputError
from monitor.status.comparing import largest_flares, pairs_of, ranking
from monitor.verification.scores import comparison
from monitor.verification.scores import contingency as yes_no
from monitor.verification.scores import skill as against_references
from monitor.verification.scores.hard_days import QUIET_DAYS


def contingency(
    pairs: Dated,
    threshold: float,
    *,
    quiet_days: int = QUIET_DAYS,
    worst: int = yes_no.WORST_LISTED,
    confidence: float = CONFIDENCE,
) -> pl.DataFrame:
    """If a warning went out from this probability up, how often would it be right?

    Args:
        pairs: Dated pairs, as for `verify`.
        threshold: "Yes" is this probability or more, from 0 to 1.
        quiet_days: How many days with no flare make a quiet spell, from 1 to 3650.
        worst: How many false alarms to list, from 0 to 100,000.
        confidence: The coverage of the intervals, from 0.5 to 0.9999.

    Returns:
        A row for each series. Each score has an interval, as in `pod_low` and `pod_high`, given as
        much as `skill` needs. A score with nothing to divide by is null.

        - `model`, `event`, `lead`, `scope`, `first`, `last`, `threshold`: what was scored.
        - `hits`, `false_alarms`, `misses`, `correct_negatives`: the table, a, b, c and d below.
        - `pod`: the probability of detection, a / (a + c). 1 is perfect.
        - `far`: the false-alarm ratio, b / (a + b). 0 is perfect.
        - `pofd`: the false-alarm rate, b / (b + d). 0 is perfect.
        - `frequency_bias`: warnings for each flare, (a + b) / (a + c). 1 is unbiased.
        - `csi`: the critical success index, a / (a + b + c). 1 is perfect.
        - `hss`: the Heidke skill score, 2(ad - bc) / ((a + c)(c + d) + (a + b)(b + d)).
        - `pss`: the Peirce skill score, pod - pofd. For both, 1 is perfect and 0 is a guess.
        - `after_quiet`, `after_flare`: the same table and scores, as a struct, for the days that
          follow a quiet spell and for the three days that follow a flare.
        - `missed`, `worst_false_alarms`: every miss and the worst false alarms, worst first. Each
          has its `date`, `opens` (in minutes after midnight), `region` and `probability`.

    Raises:
        InputError: If an argument is out of range, or as for `verify`.

    References:
        Camporeale and Berger (2025), arXiv:2508.01114, for the scores and the hard days.

    Example:
        >>> days = ["2024-05-10", "2024-05-11", "2024-05-12"]
        >>> pairs = {"date": days, "probability": [0.5, 0.2, 0.6], "outcome": [1, 1, 0]}
        >>> table = contingency(pairs, 0.5).row(0, named=True)
        >>> table["hits"], table["pod"], table["missed"][0]["date"]
        (1, 0.5, datetime.date(2024, 5, 11))
    """
    require_sound(confidence=confidence)
    require_between("quiet_days", quiet_days, 1, 3650)
    require_between("worst", worst, 0, 100_000)
    return yes_no.contingency(
        pairs_of(histories(pairs)), threshold, confidence, quiet_days=quiet_days, worst=worst
    )


def skill(
    pairs: Dated, *, rolling: int | None = None, confidence: float = CONFIDENCE
) -> pl.DataFrame:
    """Do the forecasts beat the references, at each lead and through time?

    Climatology is the series' flare rate over the last 120 days that were known when a forecast
    was issued, and persistence repeats the last outcome known. A series' first month has no
    climatology, and is left out. Flare history needs the flares, which `read` takes.

    Args:
        pairs: Dated pairs, as for `verify`.
        rolling: Score periods of this many days, from 27 to 36,525, that end with each month and
            on the newest day. By default, the whole record is one period.
        confidence: The coverage of the intervals, from 0.5 to 0.9999.

    Returns:
        A row for each series, period and reference.

        - `model`, `event`, `lead`, `scope`: the series.
        - `score`: "brier", or "rps" for the ranked probability score of events that the model
          forecasts together. Their `event` reads as "M1+ X1+".
        - `reference`: "climatology", "flare-history" or "persistence".
        - `first`, `last`, `pairs`, `events`: the period, its pairs, and those with a flare.
        - `model_score`, `reference_score`: the mean score of each, on those same pairs.
        - `skill`: 1 - model_score / reference_score. 1 is perfect, and 0 or less is no skill.
        - `skill_low`, `skill_high`: its interval, given 27 days, with 5 quiet days and 5 flare
          days in 3 separate runs.

    Raises:
        InputError: If an argument is out of range, or as for `verify`.

    References:
        Sharpe and Murray (2017), arXiv:1804.02985, for the Met Office's rolling 12-month ranked
        probability skill score against 120 days of climatology.

    Example:
        >>> import numpy as np
        >>> days, flared = np.datetime64("2024-01-01") + np.arange(200), np.arange(200) % 5 == 0
        >>> pairs = {"date": days, "probability": np.where(flared, 0.6, 0.1), "outcome": flared}
        >>> skill(pairs).select("reference", pl.col("skill").round(2)).rows()
        [('climatology', 0.75), ('persistence', 0.9)]
    """
    require_sound(confidence=confidence)
    return against_references.skill(pairs_of(histories(pairs)), confidence, rolling=rolling)


def compare(
    pairs: Dated, *, score: comparison.Score = "brier", confidence: float = CONFIDENCE
) -> pl.DataFrame:
    """Which model is best, and by how much?

    The models of each event, lead and scope are scored on the windows that all of them forecast
    and for which they have the same outcome.

    Args:
        pairs: Dated pairs, as for `verify`.
        score: "brier", "logarithmic" or "spherical". Lower is better in each.
        confidence: The coverage of the intervals, from 0.5 to 0.9999.

    Returns:
        A row for each series, best first, and then one for each reference that has a forecast for
        most of the same windows. It is scored, and set against the best, on those alone.

        - `event`, `lead`, `scope`, `model`: the series.
        - `group`, `rank`: models that cannot all be ranked together fall into numbered groups,
          and a rank holds within one. Both are null for a model that fits no group.
        - `pairs`, `events`: the common pairs that are scored, and those with a flare.
        - `left_out`, `disputed`: the model's other pairs, and how many of those were left out
          because the models' outcomes differ.
        - `score`, `difference`: the mean score, and how far it is behind the group's best.
        - `difference_low`, `difference_high`: its interval, given as much as `skill` needs.
        - `worse`: whether that interval lies above 0.
        - `notes`: sentences that say what limits the comparison, and what would mend it.
        - `reference`: whether the row is flare history, climatology or persistence, with no rank.
        - `brier_skill`, `tss`, `auc`: Brier skill over climatology, the true skill statistic at
          the base rate, and the area under the ROC curve.
        - `verdict`: one sentence on the best model and the next.

    Raises:
        InputError: If `score` is unknown, `confidence` is out of range, or as for `verify`.

    References:
        Brier (1950); Murphy and Staël von Holstein (1971), for proper scores.

    Example:
        >>> said = {"model": ["a", "b"], "probability": [0.5, 1], "outcome": 1}
        >>> compare({"date": "2024-05-10", **said}).select("model", "rank", "score").rows()
        [('b', 1, 0.0), ('a', 2, 0.25)]
    """
    require_sound(confidence=confidence)
    if score not in (known := get_args(comparison.Score)):
        raise InputError(f"score is one of {', '.join(known)}; got {score!r}")
    found = histories(pairs)
    derived = {each.key.model for each in found if each.derived}
    return ranking(pairs_of(found), score, confidence, derived)


def largest_flare(pairs: Dated) -> pl.DataFrame:
    """How good are events such as C1+, M1+ and X1+ as one forecast of the largest flare?

    Args:
        pairs: Dated pairs, as for `verify`.

    Returns:
        A row for each list of events that a model forecast for the same windows.

        - `model`, `lead`, `scope`, `events`: who forecast what.
        - `states`, `sets`: the number of states that the events make, and of windows scored.
        - `brier`, `rps`, `logarithmic`, `spherical`: the mean scores, as in `score_states`.
        - `incoherent`: windows in which a larger flare was rated likelier than a smaller one.
        - `conflicting`: windows whose outcomes show a larger flare without a smaller one.
        - `left_out`, `reason`, `advice`: the windows not scored, why, and what would let them in.

    Raises:
        InputError: As for `verify`.

    References:
        Murphy and Staël von Holstein (1971).

    Example:
        >>> said = {"event": ["M1+", "X1+"], "probability": [0.5, 0.25], "outcome": [1, 0]}
        >>> largest_flare({"date": "2024-05-10", **said}).select("states", "rps").row(0)
        (3, 0.15625)
    """
    return largest_flares(pairs_of(histories(pairs)))
