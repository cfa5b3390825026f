"""Which of a model's forecasts takes part in a consensus.

A model *offers* each full-disk forecast of C, M or X for 12 to 24 hours. Its *entry* for a day is
the newest offer that was known by the consensus's deadline and covers at least half of that day.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from monitor.pairing.contests import NONE, WAITING, competes
from monitor.pairing.flare_history import class_of
from monitor.pairing.pairs import SCORED, VALID_FROM, as_scored
from monitor.pairing.timeliness import ISSUED_IN_THE_FUTURE, current_versions
from monitor.records.chunks import keys_by_value
from monitor.records.events import NO_REGION, Event
from monitor.records.series import SeriesKey
from monitor.settings.scoring import RulesOf
from monitor.verification.scores.counts import to_ticks

# Most entries are a model's timely forecast for the UTC day at the consensus's own lead, so only
# the exceptions are stored. `lead` is the consensus's, and `tick` is for 24 hours, or NONE.
ENTRIES = pl.Schema(
    {"series_id": pl.Int64(), "date": pl.Date(), "lead": pl.Int64(), "tick": pl.Int64()}
)

_DAY, _HALF_DAY = timedelta(days=1), timedelta(hours=12)
_STANDS_IN_FOR = 2  # leads shorter than its own, when the model has issued nothing newer
_OFFERED = ("model", "event", "lead", "probability", "valid_from", "issued_at", "known_at")
_TIMELY = (SCORED | pl.col("reason").is_in(WAITING)) & (pl.col("region") == NO_REGION)
_GIVEN = pl.col("issued_at").is_null()
_WHOLE_DAY = (pl.col("valid_from").dt.time() == pl.time(0)) & (pl.col("hours") == 24)


def offers_of(
    versions: pl.DataFrame, windows: pl.DataFrame, ids: Mapping[SeriesKey, int], rules_of: RulesOf
) -> pl.DataFrame:
    """Among some models' stored forecasts, and their WINDOWS of any origin."""
    timely = windows.filter(_TIMELY).with_columns(valid_from=VALID_FROM)
    models = {model: rules_of(model) for model in sorted(versions["model"].unique())}
    versions, parts = versions.filter(~ISSUED_IN_THE_FUTURE, region=NO_REGION), []
    for rules, names in keys_by_value(models).items():
        theirs = pl.col("model").is_in(names)
        usable = current_versions(versions.filter(theirs), rules.grace).filter(~pl.col("hindsight"))
        parts.append(as_scored(usable.sort("id"), rules).with_columns(lead="known_lead"))
        if rules.full_disk:
            window = ("model", "event", "lead", "valid_from")
            from_regions = timely.filter(theirs, ~_GIVEN).join(parts[-1], on=window, how="anti")
            parts.append(from_regions.with_columns(known_at="issued_at"))
    # A pair is taken to have been issued as its window opened, less its lead. But one that repeats
    # a stored forecast, as an export does, says nothing new.
    opened = pl.col("valid_from") - (pl.col("lead") - 1) * _DAY
    given = timely.filter(_GIVEN).with_columns(known_at=opened)
    for issued in parts if len(given) else ():
        given = given.join(issued, on=["model", "event", "lead", "date", "probability"], how="anti")
    offers = pl.concat(part.select(_OFFERED) for part in (given, *parts))
    # Whether a series exists depends on all its days, so only those with a window that day count.
    days = windows.filter(region=NO_REGION).select("model", "event", "lead", "date")
    offers = offers.with_columns(date=pl.col("valid_from").dt.date())
    return _of_series(offers.join(days, on=days.columns, how="semi", maintain_order="left"), ids)


def _of_series(rows: pl.DataFrame, ids: Mapping[SeriesKey, int]) -> pl.DataFrame:
    """The rows that can take part, with `series_id`, `class`, `hours` and `tick`."""
    series = [
        (key.model, key.event, key.lead, each, class_of(key.event), _hours(key.event))
        for key, each in ids.items()
        if competes(key) and class_of(key.event) and 12 <= _hours(key.event) <= 24
    ]
    schema = {"model": str, "event": str, "lead": int, "series_id": int, "class": str, "hours": int}
    labels = pl.DataFrame(series, schema, orient="row")
    rows = rows.join(labels, on=["model", "event", "lead"], maintain_order="left")
    chance, hours = rows["probability"].to_numpy(), rows["hours"].to_numpy()
    return rows.with_columns(
        tick=to_ticks(np.where(hours == 24, chance, 1 - (1 - chance) ** (24 / hours)))
    )


def _hours(event: str) -> int:
    return Event.parse(event).hours


def exceptions(
    versions: pl.DataFrame, windows: pl.DataFrame, ids: Mapping[SeriesKey, int], rules_of: RulesOf
) -> pl.DataFrame:
    """The ENTRIES to store. Those of a day rest on the records of that day and the day before."""
    whole_days = not windows["opens"].max() and {*map(_hours, windows["event"].unique())} <= {24}
    if whole_days and versions.is_empty():
        return ENTRIES.to_frame()
    entries = daily_entries(offers_of(versions, windows, ids, rules_of), rules_of("").usual_grace)
    place = ["model", "class", "date", "lead"]
    usual = _of_series(windows.filter(_TIMELY, opens=0), ids).filter(hours=24)
    usual = usual.sort("event").unique(place, keep="last")
    too_late = usual.join(entries, on=place, how="anti").with_columns(tick=pl.lit(NONE, pl.Int64))
    others = entries.join(usual, on=ENTRIES.names(), how="anti")
    return pl.concat([too_late.select(*ENTRIES), others.select(*ENTRIES)]).sort(ENTRIES.names())


def standing_entries(
    forecasts: pl.DataFrame, stored: pl.DataFrame, keys: Mapping[int, SeriesKey], lead: int
) -> pl.DataFrame:
    """A Panel's entries, from these series' `issued_forecasts` and their stored `exceptions`."""
    columns = ("series_id", "date", "tick", "outcome")
    own = {each: key.event for each, key in keys.items() if key.lead == lead}
    parts, others = [forecasts.clear()], []
    for event, ids in sorted(keys_by_value(own).items()):  # `M1+` follows `M`, and so overrules it
        rows = forecasts.filter(pl.col("series_id").is_in(ids))
        usual = (pl.col("opens") == 0) & (_hours(event) == 24)
        parts.append(rows.filter(usual))
        others.append(rows.filter(~usual).with_columns(tick=NONE, outcome=NONE))
    excepted = stored.filter(pl.col("series_id").is_in(list(keys)), lead=lead)
    frames = (*others, *parts, excepted.with_columns(outcome=NONE))
    return pl.concat((frame.select(columns) for frame in frames), how="vertical_relaxed")


def daily_entries(offers: pl.DataFrame, grace: timedelta) -> pl.DataFrame:
    """Of `offers_of`, each model's entry for each `class`, `date` and `lead` of the consensus."""
    opening_day = pl.col("valid_from").dt.truncate("1d")
    starts = pl.concat(offers.with_columns(start=opening_day + later * _DAY) for later in (0, 1))
    in_time = (pl.col("start") + grace - pl.col("known_at")).dt.total_seconds() // 86_400 + 1
    longest = pl.min_horizontal("lead", in_time)
    shortest = pl.when(_GIVEN & _WHOLE_DAY).then(longest).otherwise(longest - _STANDS_IN_FOR)
    leads = pl.int_ranges(shortest.clip(lower_bound=1), longest + 1)
    rows = _covering(starts).filter(longest >= 1).with_columns(lead=leads).explode("lead")
    rows = rows.with_columns(date=pl.col("start").dt.date())
    return _newest(rows, "date", "lead")


def entries_at(offers: pl.DataFrame, moment: datetime) -> pl.DataFrame:
    """The same for the 24 hours from `moment`. A shorter window would come and go by the minute."""
    return _newest(_covering(offers.filter(hours=24).with_columns(start=moment)))


def _covering(offers: pl.DataFrame) -> pl.DataFrame:
    closes = pl.col("valid_from") + pl.duration(hours="hours")
    covered = pl.min_horizontal(closes, pl.col("start") + _DAY) - pl.max_horizontal(
        "valid_from", "start"
    )
    return offers.with_columns(covered=covered).filter(pl.col("covered") >= _HALF_DAY)


def _newest(offers: pl.DataFrame, *place: str) -> pl.DataFrame:
    """A whole day's forecast comes before a shorter one, and `M1+` before `M`."""
    order = (
        _GIVEN & _WHOLE_DAY,
        "hours",
        "known_at",
        "covered",
        "valid_from",
        "event",
        "series_id",
    )
    return offers.sort(order, maintain_order=True).unique(["model", "class", *place], keep="last")
