"""The dashboard of every series. After a change, run `make config`."""

from collections.abc import Iterator

from grafana_foundation_sdk.builders.bargauge import Panel as BarGauge
from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.builders.stat import Panel as Stat
from grafana_foundation_sdk.builders.table import Panel as Table

from config.grafana import panels
from config.grafana.queries import (
    KEY,
    OF_MODELS,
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
from monitor.pairing.flare_history import CLASSES
from monitor.status.series import HEADLINE_WINDOW
from monitor.status.standing import Answer, Standing
from monitor.verification.scores.bootstrap import MIN_FLARE_DAYS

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


def next_24_hours() -> Iterator[Stat]:
    for event in CLASSES:
        chance = now("flare_next_24h_probability", f'event="{event}"', by=("event",))
        meaning = "The consensus's chance of a flare of this class or above, as on the page."
        panel = panels.number(f"{event} in the next 24 hours", meaning, chance, "percentunit")
        yield panel.span(8).decimals(0)


def answers() -> Iterator[Stat]:
    standings = f"({now('flare_standing')} {OF_MODELS})"
    for answer in (each for each in Answer if each != Answer.ENDED):
        codes = (code for each, code in STANDING_CODES.items() if each.answer == answer)
        count = " + ".join(f"sum({standings} == bool {code})" for code in codes)
        meaning = f"A forecast is one model's, of one event and lead. {answer.meaning}"
        yield panels.number(f"Forecasts: {answer}", meaning, count).span(6).height(3)


def league() -> Table:
    def of_each_class(metric: str, *matchers: str) -> str:
        chosen = now(metric, 'scope="disk"', *matchers)
        # M, M1+ and M1+/12h are one class, and M5+ is another.
        floors = f'label_replace({chosen} {OF_MODELS}, "class", "$1", "event", "([A-Z][0-9.]*).*")'
        return f'label_replace({floors}, "class", "$1", "class", "([A-Z])1")'

    # As on the page: with hardly a flare, skill would only reward the lowest forecast.
    flares, pairs = now("flare_events", WINDOW), now("flare_pairs", WINDOW)
    telling = f"({flares} >= {MIN_FLARE_DAYS} and {pairs} - {flares} >= {MIN_FLARE_DAYS})"
    on = ", ".join(KEY)
    skill = f"({of_each_class('flare_skill_flare_history', WINDOW)} and on ({on}) {telling})"
    table = panels.rows(
        "The league: skill over flare history",
        "Brier skill against a forecast made from past flares alone, on each series' own event and "
        "windows. Above 0, it adds something to counting flares. `flare-monitor skill` gives the "
        "intervals, without which a small difference means little. A series with under "
        f"{MIN_FLARE_DAYS} flares or quiet windows is left out.",
        ("class", *KEY),
        {
            "skill": skill,
            "pairs": f"{of_each_class('flare_pairs', WINDOW)} and {skill}",
            "state": f"{of_each_class('flare_standing')} and {skill}",
        },
    )
    table = panels.sorted_by(table.decimals(2), "skill")
    for column in ("class", "lead"):
        table = panels.sorted_by(table, column, descending=False)
    panels.styled(table, "pairs", {"decimals": 0})
    return linked_to_model(panels.in_words(table, "state", STANDINGS))


def todays_forecasts() -> tuple[BarGauge, Table]:
    chosen = ('event="$event"', 'lead="1"', 'scope="disk"')
    said, trusted = now("flare_forecast_probability", *chosen), now("flare_trusted", *chosen)
    bars = panels.bars(
        "Today's chance of $event",
        "The current forecasts for the whole disk. Trust is that of this event and day alone.",
        {
            "{{model}} $event": f"sort_desc({said} and {trusted} == 1)",
            "{{model}} $event (not trusted)": f"sort_desc({said} and {trusted} == 0)",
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
    for panel in (*next_24_hours(), *answers(), *todays_forecasts(), league()):
        board.with_panel(panel)

    columns = {
        "state": gravity(),
        "bias": now("flare_bias"),
        "bias from": now("flare_bias_low"),
        "bias to": now("flare_bias_high"),
        "evidence": now("flare_evidence"),
        "gap": now("flare_verdict_gap"),
        "gap from": now("flare_verdict_gap_low"),
        "gap to": now("flare_verdict_gap_high"),
        "skill": now("flare_skill_climatology", WINDOW),
        "base rate": now("flare_base_rate", WINDOW),
        "pairs": now("flare_pairs", WINDOW),
        "last scored": f"1000 * {now('flare_last_scored_timestamp_seconds')}",
    }
    table = panels.rows(
        "Every series, worst first",
        "The bias is the factor by which the odds are too high. The gap is the best threshold less "
        "the base rate, as the verdict tests it, and is 0 for a reliable forecast. Skill is Brier "
        "skill against climatology. Click a model to see why.",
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
            "When each left its usual place beside its peers, or beside flare history.",
            "flare_shifted",
            SHIFT,
        ),
    ):
        board.with_panel(panels.timeline(title, meaning, SERIES_NAME, over_time(metric), looks))
    return board
