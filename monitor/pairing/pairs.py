"""Turns models' records into windows, each with its outcome or the reason why it has none."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from monitor.pairing.outcomes import UNCOVERED, UNLOCATED, outcomes
from monitor.pairing.overlaps import overlapped_by, overlaps_an_earlier_window
from monitor.pairing.timeliness import ISSUED_IN_THE_FUTURE, OPENS_IN_THE_FUTURE, split_by_timing
from monitor.records.batches import FORECAST_KEY, PAIR_KEY, PAIRS, Observations
from monitor.records.chunks import keys_by_value
from monitor.records.events import NO_REGION, Event
from monitor.records.series import window_hours
from monitor.settings.scoring import Rules, RulesOf

REASONS = ("pending", "late", "unlocated", "excluded", "overlapping", "misdated")
PENDING, LATE, NO_REGION_NAMED, EXCLUDED, OVERLAPPING, MISDATED = REASONS
_IN_WORDS = {
    PENDING: "with no flare list that covers the window",
    LATE: "issued late",
    NO_REGION_NAMED: "with a flare of no known region",
    EXCLUDED: "in an excluded period",
    OVERLAPPING: "overlapping an earlier window",
    MISDATED: "dated in the future",
}

# A window with a `reason` is not scored. Any other is a pair.
WINDOWS = pl.Schema({**PAIRS, "issued_at": pl.Datetime("us"), "reason": pl.String()})
SCORED = pl.col("reason").is_null()
VALID_FROM = pl.col("date").cast(pl.Datetime("us")) + pl.duration(minutes="opens")

_OPENS = (pl.col("valid_from") - pl.col("valid_from").dt.truncate("1d")).dt.total_minutes()


def left_out(counts: Mapping[str, int]) -> str:
    """
    >>> left_out({LATE: 3, OVERLAPPING: 1200})
    'left out 3 issued late, 1,200 overlapping an earlier window'
    """
    parts = (f"{counts[each]:,} {_IN_WORDS[each]}" for each in REASONS if counts.get(each))
    return f"left out {', '.join(parts)}"


def pair(
    versions: pl.DataFrame, given: pl.DataFrame, seen: Observations, rules_of: RulesOf
) -> pl.DataFrame:
    """The WINDOWS of any models' forecasts, and of their pairs that were given whole."""
    parts, names = (
        [WINDOWS.to_frame()],
        sorted({*given["model"].unique(), *versions["model"].unique()}),
    )
    for rules, models in keys_by_value({name: rules_of(name) for name in names}).items():
        theirs = pl.col("model").is_in(models)
        windows = given_windows(given.filter(theirs), rules)
        if len(forecasts := versions.filter(theirs)):
            windows = given_first(windows, forecast_windows(forecasts, seen, rules))
        parts.append(windows)
    return pl.concat(parts)


def forecast_windows(versions: pl.DataFrame, seen: Observations, rules: Rules) -> pl.DataFrame:
    """The WINDOWS of stored forecasts. For each window, the last timely forecast counts."""
    misdated = versions.filter(ISSUED_IN_THE_FUTURE).unique(FORECAST_KEY, keep="last")
    timely, late = split_by_timing(versions.filter(~ISSUED_IN_THE_FUTURE), rules.grace)
    latest = (
        as_scored(timely, rules)
        .sort("valid_from", "issued_at", "event_as_issued", "id", descending=[False, *[True] * 3])
        .unique(PAIR_KEY, keep="first", maintain_order=True)
    )
    overlapping = overlaps_an_earlier_window(latest)
    chosen = latest.filter(~overlapping)
    if rules.full_disk:
        chosen = pl.concat([chosen, _whole_disk(chosen)], how="diagonal")

    parts = [
        _left_out(as_scored(late, rules), LATE),
        _left_out(latest.filter(overlapping), OVERLAPPING),
    ]
    if len(misdated):
        dated = misdated.with_columns(
            pl.col("lead").fill_null(1), date=pl.col("valid_from").dt.date()
        )
        parts.append(_left_out(as_scored(dated, rules), MISDATED))
    for (name,), windows in chosen.group_by("event"):
        found = pl.Series(outcomes(windows, Event.parse(name), seen, rules))
        reasons = {UNCOVERED: PENDING, UNLOCATED: NO_REGION_NAMED}
        reason = found.replace_strict(reasons, default=None, return_dtype=pl.String)
        parts.append(exclude(windows.with_columns(outcome=found, reason=reason), rules))
    return pl.concat(part.select(*WINDOWS) for part in parts)


def given_windows(given: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """The WINDOWS of pairs that were given whole. Stored ones come with their `received_at`."""
    misdated = OPENS_IN_THE_FUTURE if "received_at" in given else pl.lit(False)
    windows = given.with_columns(
        valid_from=VALID_FROM,
        issued_at=pl.lit(None, pl.Datetime("us")),
        reason=pl.when(misdated).then(pl.lit(MISDATED)),
    )
    if windows["opens"].max():
        windows = windows.sort("opens")
        overlapping = pl.when(overlaps_an_earlier_window(windows)).then(pl.lit(OVERLAPPING))
        windows = windows.with_columns(reason=pl.coalesce("reason", overlapping))
    if rules.full_disk:
        windows = pl.concat([windows, _whole_disk(windows.filter(SCORED))], how="diagonal")
    return exclude(windows, rules).select(*WINDOWS)


def given_first(given: pl.DataFrame, forecast: pl.DataFrame) -> pl.DataFrame:
    """Both kinds of WINDOWS. A pair given whole takes the place of a forecast that it overlaps."""
    if given.is_empty():
        return forecast
    displaced = overlapped_by(forecast, given.filter(pl.col("reason").ne_missing(MISDATED)))
    left_out_anyway = pl.col("reason").is_in([LATE, OVERLAPPING, MISDATED]).fill_null(False)
    return pl.concat([given, forecast.filter(left_out_anyway | ~displaced)])


def _whole_disk(windows: pl.DataFrame) -> pl.DataFrame:
    """One less the chance that no region flares, where the model gave no such forecast."""
    regions = windows.filter(pl.col("region") != NO_REGION).sort("region")
    part_of_day = pl.col("opens") // (window_hours(regions["event"]) * 60)
    regions = regions.with_columns(part=part_of_day)
    together = ("model", "event", "lead", "date", "part")
    # A region that emerged hours later was not known when the whole disk's window opened.
    in_time = regions.filter(pl.col("opens") - pl.col("opens").min().over(together) < 60)
    disk = in_time.group_by(together).agg(
        pl.col("opens", "valid_from").min(),
        pl.col("^(issued_at|outcome)$").max(),
        region=pl.lit(NO_REGION, pl.Int64),
        # A list is multiplied in its order, so the result is the same to the last bit each time.
        probability=1 - pl.col("probability"),
    )
    quiet = pl.col("probability").list.eval(pl.element().cum_prod()).list.last()
    disk = disk.drop("part").with_columns(probability=(1 - quiet).round(12))
    return disk.filter(~overlapped_by(disk, windows))


def as_scored(versions: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    names = versions["event"].unique().to_list() if rules.cumulative else []
    renamed = {name: str(replace(Event.parse(name), class_only=False)) for name in names}
    return versions.with_columns(
        event_as_issued="event", event=pl.col("event").replace(renamed), opens=_OPENS
    )


def _left_out(windows: pl.DataFrame, reason: str) -> pl.DataFrame:
    return windows.with_columns(outcome=pl.lit(None, pl.Int64), reason=pl.lit(reason))


def exclude(windows: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    if not rules.exclusions:
        return windows
    opens = pl.col("valid_from")
    closes = opens + pl.duration(hours=window_hours(windows["event"]))
    touched = pl.any_horizontal((opens < end) & (closes > start) for start, end in rules.exclusions)
    return windows.with_columns(reason=pl.when(touched).then(pl.lit(EXCLUDED)).otherwise("reason"))
