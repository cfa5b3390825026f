"""The dashboard of every series. After a change, run `make config`."""

from grafana_foundation_sdk.builders.bargauge import Panel as BarGauge
from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.builders.table import Panel as Table

from config.grafana import panels
from config.grafana.queries import (
    KEY,
    SERIES_NAME,
    SHIFT,
    STANDINGS,
    STATES,
    TRUST,
    WINDOW,
    now,
    over_time,
)
from monitor.metrics.operation import STANDING_CODES
from monitor.status.series import HEADLINE_WINDOW
from monitor.status.standing import Standing

# The codes of flare_standing are not in order, so a table that puts the worst first uses these.
GRAVITY = {each: len(Standing) - each.rank for each in Standing}


def linked_to_model(table: Table) -> Table:
    query = "&".join(f"var-{label}=${{__data.fields.{label}:percentencode}}" for label in KEY)
    link = {"title": "Why?", "url": f"/d/flare-model?{query}&${{window:queryparam}}"}
    return panels.styled(table, "model", {"links": [link], "custom.minWidth": 280})


def gravity() -> str:
    return " or ".join(
        f"0 * ({now('flare_standing')} == {STANDING_CODES[each]}) + {value}"
        for each, value in GRAVITY.items()
    )


def todays_forecasts() -> tuple[BarGauge, Table]:
    chosen = ('event="$event"', 'lead="1"', 'scope="disk"')
    said, trusted = now("flare_forecast_probability", *chosen), now("flare_trusted", *chosen)
    bars = panels.bars(
        "Today's chance of $event",
        "Each model's current forecast for the whole disk, with the trusted ones first.",
        {
            "{{model}}": f"sort_desc({said} and {trusted} == 1)",
            "{{model}} (not trusted)": f"sort_desc({said} and {trusted} == 0)",
        },
    )
    table = panels.rows(
        "Forecasts of $event, for every lead",
        "A corrected value is given only where the correction has proved itself on later days.",
        KEY,
        {
            "forecast": now("flare_forecast_probability", chosen[0]),
            "corrected": now("flare_forecast_corrected", chosen[0]),
            "state": now("flare_standing", chosen[0], chosen[2]),
        },
        "percentunit",
    )
    table = panels.sorted_by(panels.sorted_by(table, "forecast"), "lead", descending=False)
    return bars, panels.in_words(table, "state", STANDINGS).span(12)


def fleet() -> Dashboard:
    board = panels.board("flare-fleet", "Flare models: fleet", "1y")
    board.with_variable(panels.variable("window", "flare_pairs", HEADLINE_WINDOW))
    board.with_variable(panels.variable("event", "flare_state", "M1+"))
    for standing in (each for each in Standing if each != Standing.ENDED):
        count = f"sum({now('flare_standing')} == bool {STANDING_CODES[standing]})"
        title = "Trusted" if standing == Standing.OK else standing.capitalize()
        panel = panels.number(title, "Series with this standing today.", count)
        board.with_panel(panel.span(8).height(3))

    for panel in todays_forecasts():
        board.with_panel(panel)

    columns = {
        "state": gravity(),
        "bias": now("flare_bias"),
        "bias from": now("flare_bias_low"),
        "bias to": now("flare_bias_high"),
        "evidence": now("flare_evidence"),
        "gap": now("flare_pss_gap", WINDOW),
        "noise from": now("flare_pss_gap_noise_low", WINDOW),
        "noise to": now("flare_pss_gap_noise_high", WINDOW),
        "skill": now("flare_skill_climatology", WINDOW),
        "base rate": now("flare_base_rate", WINDOW),
        "pairs": now("flare_pairs", WINDOW),
        "last scored": f"1000 * {now('flare_last_scored_timestamp_seconds')}",
    }
    table = panels.rows(
        "Every series, worst first",
        "Only ok is trusted. The bias is the factor by which the odds are too high. The gap is the "
        "best threshold less the base rate, and a reliable model's falls within the noise. "
        "Skill is Brier skill against climatology. Click a model to see why.",
        KEY,
        columns,
    )
    table = panels.sorted_by(panels.sorted_by(table.decimals(2).height(14), "evidence"), "state")
    panels.styled(table, "pairs", {"decimals": 0})
    panels.styled(table, "last scored", {"unit": "time:YYYY-MM-DD"})
    words = {value: STANDINGS[STANDING_CODES[each]] for each, value in GRAVITY.items()}
    board.with_panel(linked_to_model(panels.in_words(table, "state", words)))
    for title, meaning, metric, looks in (
        ("States", "Each series' verdict, day by day.", "flare_state", STATES),
        ("Trust", "The days on which each series was trusted.", "flare_trusted", TRUST),
        (
            "Shifts",
            "When each left its usual place among its peers.",
            "flare_shifted",
            SHIFT,
        ),
    ):
        board.with_panel(panels.timeline(title, meaning, SERIES_NAME, over_time(metric), looks))
    return board
