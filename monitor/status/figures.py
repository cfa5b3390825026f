"""The label, format and metric of each of a window's figures, for every output."""

from typing import NamedTuple

from monitor.records.wording import number, percent, points


class Figure(NamedTuple):
    key: str  # its field of `Figures`, and its key in JSON
    label: str
    form: str  # "%", "points", or a format of Python's
    metric: str
    meaning: str

    def text(self, value: float | None) -> str:
        """
        >>> FIGURES["base_rate"].text(0.25), FIGURES["gap"].text(0.1), FIGURES["pairs"].text(1200)
        ('25%', '+10', '1,200')
        """
        if self.form == "%":
            return percent(value)
        return points(value) if self.form == "points" else number(value, self.form)


# fmt: off
_TABLE = (
    ("pairs", "Forecasts scored", ",", "flare_pairs", "Scored forecasts."),
    ("events", "With a flare", ",", "flare_events", "Scored forecasts that a flare followed."),
    ("base_rate", "Base rate", "%", "flare_base_rate", "Events over pairs."),
    ("mean_probability", "Mean probability", "%", "flare_mean_probability",
     "The mean probability issued."),
    ("threshold_low", "Best threshold, above", "%", "flare_best_threshold_low",
     "PSS is greatest above this."),
    ("threshold_high", "Best threshold, up to", "%", "flare_best_threshold_high",
     "PSS is greatest up to this."),
    ("gap", "Raw gap", "points", "flare_pss_gap", "The best threshold less the base rate."),
    ("gap_noise_low", "Raw gap by chance, from", "points", "flare_pss_gap_noise_low",
     "The low end of where a reliable model's gap would fall."),
    ("gap_noise_high", "Raw gap by chance, to", "points", "flare_pss_gap_noise_high",
     "The high end of where a reliable model's gap would fall."),
    ("pss_max", "Greatest PSS", ".3f", "flare_pss_max",
     "The Peirce skill score at the best threshold."),
    ("pss_at_base_rate", "PSS at the base rate", ".3f", "flare_pss_at_base_rate",
     "The Peirce skill score with the base rate as threshold."),
    ("auc", "Area under ROC", ".3f", "flare_auc", "The area under the ROC curve."),
    ("brier", "Brier score", ".4f", "flare_brier", "The Brier score, which is MCB - DSC + UNC."),
    ("mcb", "Miscalibration (MCB)", ".4f", "flare_brier_miscalibration",
     "MCB: what recalibration would save."),
    ("dsc", "Discrimination (DSC)", ".4f", "flare_brier_discrimination",
     "DSC: the gain over the base rate."),
    ("unc", "Uncertainty (UNC)", ".4f", "flare_brier_uncertainty",
     "UNC: the base rate's own Brier score."),
    ("logarithmic", "Logarithmic score", ".3f", "flare_logarithmic_score",
     "The logarithmic score."),
    ("spherical", "Spherical score", ".3f", "flare_spherical_score", "The spherical score."),
    ("skill_climatology", "Skill over climatology", "+.2f", "flare_skill_climatology",
     "Brier skill against the trailing climatology."),
    ("skill_persistence", "Skill over persistence", "+.2f", "flare_skill_persistence",
     "Brier skill against persistence."),
    ("skill_flare_history", "Skill over flare history", "+.2f", "flare_skill_flare_history",
     "Brier skill against the forecast from flare history."),
    ("spread", "Stated spread", "%", "flare_spread",
     "The mean spread of the forecasts that state one."),
    ("hedging_cost", "Cost of hedging", ".4f", "flare_hedging_cost",
     "The Brier cost of point values that differ from their distributions."),
)
# fmt: on
FIGURES = {row[0]: Figure(*row) for row in _TABLE}
