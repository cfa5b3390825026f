"""The dashboard of one series. After a change, run `make config`."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from config.grafana import panels
from config.grafana.queries import (
    CHOSEN,
    KEY,
    SHIFT,
    STANDINGS,
    TRUST,
    WINDOW,
    now,
    over_time,
    selector,
)
from monitor.status.series import HEADLINE_WINDOW


def model() -> Dashboard:
    board = panels.board("flare-model", "Flare models: one model", "1y")
    for index, label in enumerate(KEY):
        board.with_variable(panels.variable(label, selector("flare_state", *CHOSEN[:index])))
    board.with_variable(panels.variable("window", "flare_pairs", HEADLINE_WINDOW))

    def figure(metric: str) -> str:
        return over_time(metric, *CHOSEN, WINDOW)

    def binned(metric: str) -> str:
        return now(f"flare_reliability_{metric}", *CHOSEN, by=("bin",))

    state = now("flare_standing", *CHOSEN)
    sentence = now("flare_alert_info", *CHOSEN, by=("explanation",))
    quiet = f'label_replace(max({state}), "explanation", "Not shown to be unreliable.", "", "")'
    verdict = panels.rows(
        "Verdict",
        "The standing of this event and lead alone, and the evidence of any alert.",
        ("explanation",),
        {"state": f"{sentence} * on () group_left max({state}) or on () {quiet}"},
    )
    panels.styled(verdict, "explanation", {"custom.wrapText": True})
    panels.styled(verdict, "state", {"custom.width": 240})

    thresholds = panels.lines(
        "Best threshold and base rate",
        "A reliable model's Peirce skill score peaks at the base rate (Kubo 2019).",
        {
            "best threshold, from": figure("flare_best_threshold_low"),
            "best threshold, to": figure("flare_best_threshold_high"),
            "base rate": figure("flare_base_rate"),
        },
        "percentunit",
    )
    gap = panels.lines(
        "Raw gap",
        "The window's best threshold less its base rate, with the range of chance shaded. "
        "The verdict tests a fitted gap, which the fleet's table shows.",
        {
            "gap": figure("flare_pss_gap"),
            "noise, from": figure("flare_pss_gap_noise_low"),
            "noise, to": figure("flare_pss_gap_noise_high"),
        },
    )
    diagram = panels.scatter(
        f"Reliability, last {HEADLINE_WINDOW}",
        "How often a flare followed each forecast. A reliable model stays within the noise.",
        "bin",
        {"forecast": binned("probability")},
        {
            "observed": binned("frequency"),
            "perfect": binned("probability"),
            "noise from": binned("noise_low"),
            "noise to": binned("noise_high"),
        },
    )
    panels.styled(diagram, "observed", {"custom.show": "points+lines", "custom.lineWidth": 2})
    for edge in ("noise from", "noise to"):
        dashed = {"custom.lineStyle": {"fill": "dash", "dash": [6, 6]}}
        panels.styled(diagram, edge, dashed | {"color": {"mode": "fixed", "fixedColor": "gray"}})
    counts = panels.rows(
        "The counts behind it",
        "A bin is named by its lower edge.",
        ("bin",),
        {"pairs": binned("pairs"), "forecast": binned("probability")}
        | {"observed": binned("frequency")},
        "percentunit",
    )
    panels.styled(counts, "pairs", {"unit": "none"})
    brier = panels.lines(
        "Brier terms",
        "Brier = miscalibration - discrimination + uncertainty. Lower is better.",
        {"Brier": figure("flare_brier")}
        | {
            term: figure(f"flare_brier_{term}")
            for term in ("miscalibration", "discrimination", "uncertainty")
        },
    )
    evidence = panels.lines(
        "Evidence against its firing level",
        "An alert starts when its evidence reaches the dashed line at 1.",
        {
            "unreliable": over_time("flare_evidence", *CHOSEN),
            "drifting": over_time("flare_drift_evidence", *CHOSEN),
        },
    )
    bias = panels.lines(
        "Bias",
        "The factor by which the odds are too high. It is 1, the dashed line, for a reliable "
        "model. The shaded range is its interval, which has no upper end until a flare is seen.",
        {
            "bias": over_time("flare_bias", *CHOSEN),
            "bias, from": over_time("flare_bias_low", *CHOSEN),
            "bias, to": over_time("flare_bias_high", *CHOSEN),
        },
    )
    trust, shift = (
        panels.timeline(title, meaning, title, over_time(metric, *CHOSEN), looks).span(12).height(4)
        for title, meaning, metric, looks in (
            ("Trust", "The days on which it was trusted.", "flare_trusted", TRUST),
            ("Shift", "When it left its usual place among its peers.", "flare_shifted", SHIFT),
        )
    )
    for panel in (
        panels.in_words(verdict, "state", STANDINGS).height(4),
        trust,
        shift,
        panels.around_one(panels.with_band(bias, "bias, from", "bias, to")).span(24),
        panels.with_band(thresholds, "best threshold, from", "best threshold, to"),
        panels.with_band(gap, "noise, from", "noise, to"),
        diagram,
        panels.sorted_by(counts, "bin", descending=False).span(12).height(12),
        brier,
        panels.with_level(evidence, 1),
    ):
        board.with_panel(panel)
    return board
