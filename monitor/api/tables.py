"""Files and frames of pairs, forecasts and flares, read together as the commands read them."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Literal

from monitor.engine.records import Records
from monitor.pairing.pairs import left_out
from monitor.records.days import utc_now
from monitor.records.errors import InputError, NoPairsError
from monitor.settings.scoring import Scoring
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.arrays import Frame, dated_pairs, read_frame
from monitor.sources.files import read_paths
from monitor.status.comparing import disputes
from monitor.status.history import History, review_records

Source = Frame | str | PathLike[str]


@dataclass(frozen=True, repr=False)
class Tables:
    """What `read` gives. Print it to see how each table was read."""

    _records: Records
    _account: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join(self._account)


Dated = Source | Sequence[Source] | Tables


def read(
    *tables: Source,
    min_class: str | None = None,
    covers: tuple[date | str, date | str] | None = None,
    opens: int | None = None,
    columns: Mapping[str, str] | None = None,
    model: str | None = None,
    event: str | None = None,
    lead: int | None = None,
    unit: Literal["percent", "fraction"] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
) -> Tables:
    """Read pairs, forecasts and flares together, for any function that takes dated pairs.

    Forecasts are paired with the flares, which also give the reference "flare-history".

    Args:
        tables: Frames, dicts of arrays, files or folders, in any format that `import` takes.
        min_class: Your word that a table of flares lists every flare from this class up.
        covers: The first and last day that a table of flares covers.
        opens: Score the windows that open in this hour, and not the day's first.
        columns: The header of a column by its name, as {"probability": "p_M"}.
        model: The model of a table that names none.
        event: The event of a table that names none, such as "M1+".
        lead: The lead of a table that names none, in days.
        unit: The unit of probabilities that have no % sign.
        date_order: How to read 03/04/2024.

    Returns:
        The records, which print as an account of how each table was read.

    Raises:
        InputError: If a table is unreadable or ambiguous, or nothing can be scored.

    Example:
        >>> said = {"event": "M1+", "valid_from": ["2024-05-10", "2024-05-11"], "probability": 0.5}
        >>> flares = {"start": ["2024-05-10 06:27"], "class": ["X3.9"]}
        >>> both = read(said, flares, min_class="M", covers=("2024-05-10", "2024-05-11"))
        >>> import monitor
        >>> monitor.verify(both).filter(window="all").select("pairs", "events").row(0)
        (2, 1)
    """
    if not tables:
        raise InputError("give at least one table")
    options = TableOptions.checked(
        Reader.PYTHON,
        min_class=min_class,
        covers=covers,
        columns=columns or {},
        model=model,
        event=event,
        lead=lead,
        unit=unit,
        date_order=date_order,
    )
    paths = [Path(each) for each in tables if isinstance(each, str | PathLike)]
    frames = [
        (f"table {at}", partial(read_frame, each, f"table {at}"))
        for at, each in enumerate(tables, 1)
        if not isinstance(each, str | PathLike)
    ]
    reading = read_paths(paths, options, frames=frames)
    account = tuple(reading.account())
    if skipped := [line for line in account if line.startswith("skipped")]:
        warnings.warn("; ".join(skipped), stacklevel=2)
    records = Records.of(reading.batches, utc_now())
    for line in disputes(records, Scoring().rules):
        warnings.warn(line, stacklevel=2)
    return Tables(records if opens is None else records.opening_at(opens), account)


def histories(given: Dated, scoring: Scoring | None = None) -> list[History]:
    """Each series, with a warning that counts the forecasts that are not scored."""
    if isinstance(given, str | PathLike):
        given = read(given)
    elif isinstance(given, Sequence):
        given = read(*given)
    records = (
        given._records if isinstance(given, Tables) else Records.of([dated_pairs(given)], utc_now())
    )
    found = list(review_records(records, (scoring or Scoring()).rules))
    left = Counter(reason for each in found for reason in each.unscored["reason"])
    if not any(len(each.pairs) for each in found):
        raise InputError(f"nothing can be scored: {left_out(left)}") if left else NoPairsError
    if left:
        warnings.warn(left_out(left), stacklevel=3)
    return found
