"""What was forecast over one solar rotation, for its picture."""

from collections.abc import Callable, Mapping
from datetime import date

import polars as pl
from sqlalchemy import Connection

from monitor.records.events import LETTER_FLUX, Event
from monitor.records.series import SeriesKey
from monitor.status.flares import rotation_to
from monitor.store.drawing import read_highest
from monitor.store.series import series_ids

Rotation = Mapping[SeriesKey, pl.DataFrame]  # each series' rows of `read_highest`


def is_usual(key: SeriesKey) -> bool:
    """It forecasts a whole class for the full disk, over the next 24 hours."""
    event = Event.parse(key.event)
    whole = event.floor in (LETTER_FLUX[letter] for letter in "CMX")
    return whole and (key.scope, key.lead, event.hours) == ("disk", 1, 24)


def read_rotation(
    connection: Connection, last: date, wanted: Callable[[SeriesKey], bool] = is_usual
) -> Rotation:
    """No clock is applied, so it may hold forecasts that were issued after `last`."""
    keys = {each: key for key, each in series_ids(connection).items() if wanted(key)}
    rows = read_highest(connection, dict.fromkeys(keys, rotation_to(last))) if keys else None
    parts = () if rows is None else rows.group_by("series_id", maintain_order=True)
    return {keys[each]: part for (each,), part in parts}
