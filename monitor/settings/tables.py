"""Options for reading a table, which say what the table itself does not."""

import shlex
from collections.abc import Mapping
from datetime import date
from enum import Enum, auto
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError

from monitor.records.batches import Record
from monitor.records.errors import InputError
from monitor.records.events import Event, class_flux
from monitor.records.limits import FIRST_YEAR, LAST_YEAR, MAX_LEAD_DAYS, MAX_MODEL_LENGTH

COLUMNS = (
    *("date", "issued_at", "valid_from", "valid_to", "hours", "model", "event", "lead", "region"),
    *("probability", "distribution", "spread", "outcome", "start", "peak", "end", "class"),
    *("size", "hour", "minute"),
)


class Reader(Enum):
    """Who is reading a table. A message offers only the options that its reader has."""

    IMPORT = auto()
    ANALYSIS = auto()  # `verify`, and the other commands that score files without storing them
    CORRECTION = auto()  # `recalibrate --apply`, whose rows are given back and never scored
    FEED = auto()  # the watched folder, or a polled URL
    PYTHON = auto()  # the Python API
    PROGRAM = auto()  # a push, which has no options


def _known_columns(columns: Mapping[str, str]) -> Mapping[str, str]:
    for name in columns:
        if name not in COLUMNS:
            raise ValueError(f"a column's name is one of {', '.join(COLUMNS)}; got {name!r}")
    return columns


def _real_period(covers: tuple[date, date]) -> tuple[date, date]:
    first, last = covers
    if not date(FIRST_YEAR, 1, 1) <= first <= last <= date(LAST_YEAR, 12, 31):
        raise ValueError(
            f"give the first day and then the last, in the years {FIRST_YEAR} to {LAST_YEAR}; "
            f"got {first} and {last}"
        )
    return covers


def _real_class(text: str) -> str:
    class_flux(text)
    return text


class TableSettings(Record):
    """How to read tables of forecasts and pairs, on the command line or in a feed's settings."""

    columns: Annotated[Mapping[str, str], AfterValidator(_known_columns)] = Field(
        default={}, description="The header of a column, by its name. Empty if there is none."
    )
    model: str | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_MODEL_LENGTH,
        description="The model of a table that names none.",
    )
    event: Annotated[str, AfterValidator(lambda text: str(Event.parse(text)))] | None = Field(
        default=None, description="The event of a table that names none."
    )
    lead: int | None = Field(
        default=None, ge=1, le=MAX_LEAD_DAYS, description="The lead of a table that names none."
    )
    unit: Literal["percent", "fraction"] | None = Field(
        default=None, description="The unit of probabilities that have no % sign."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        default=None, description="How to read 03/04/2024."
    )

    def for_feed(self) -> "TableOptions":
        return TableOptions(**self.model_dump(), reader=Reader.FEED)


class TableOptions(TableSettings):
    """Those settings as one reader holds them, with two for lists of flares."""

    covers: Annotated[tuple[date, date], AfterValidator(_real_period)] | None = None
    min_class: Annotated[str, AfterValidator(_real_class)] | None = None
    reader: Reader = Reader.PROGRAM

    @classmethod
    def from_flags(cls, reader: Reader, column: list[str] | None = None, **flags: Any) -> Self:
        """From the command line, where each `column` is written NAME=HEADER."""
        columns: dict[str, str] = {}
        for each in column or ():
            name, equals, header = each.partition("=")
            if not equals or columns.setdefault(name.strip(), header) != header:
                raise InputError(f"--column takes NAME=HEADER, once for a name; got {each!r}")
        return cls.checked(reader, columns=columns, **flags)

    @classmethod
    def checked(cls, reader: Reader, **options: Any) -> Self:
        try:
            return cls(reader=reader, **options)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            name = str(first["loc"][0])
            raise InputError(
                f"{name if reader is Reader.PYTHON else _flag(name)}: {cause}"
            ) from None

    @property
    def is_feed(self) -> bool:
        return self.reader is Reader.FEED

    @property
    def stores(self) -> bool:
        return self.reader in (Reader.IMPORT, Reader.FEED, Reader.PROGRAM)

    @property
    def is_command(self) -> bool:
        """Whether a person named the file, and will read what was assumed of it."""
        return self.reader not in (Reader.FEED, Reader.PROGRAM)

    def advice(self, option: str, value: str, otherwise: str) -> str:
        """How this reader's user sets an option, or `otherwise` if they cannot.

        >>> TableOptions(reader=Reader.IMPORT).advice("date_order", "dmy", "mend the file")
        'give --date-order dmy'
        >>> TableSettings().for_feed().advice("date_order", "dmy", "mend the file")
        "set `date_order: dmy` in the feed's options"
        """
        if self.reader is Reader.PYTHON:
            return f"give `{option}` to monitor.read, as {value}"
        # In the other commands, --model and --lead only choose among the series.
        if self.reader is Reader.IMPORT or (self.is_command and option not in ("model", "lead")):
            return f"give {_flag(option)} {value}"
        if self.reader is Reader.FEED and option in TableSettings.model_fields:
            return f"set `{option}: {value}` in the feed's options"
        return otherwise

    def column_advice(self, name: str, header: str, otherwise: str = "") -> str:
        """How to say that `header` is the column `name`, or with no header that there is none."""
        value = f"{{{name}: {header!r}}}"
        if self.reader not in (Reader.FEED, Reader.PYTHON):
            value = shlex.quote(f"{name}={header}")
        by_hand = otherwise or (f"name it {name}" if header else "remove that column")
        return self.advice("columns", value, by_hand)


NO_OPTIONS = TableOptions()


def _flag(option: str) -> str:
    return "--column" if option == "columns" else f"--{option.replace('_', '-')}"
