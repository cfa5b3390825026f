"""Dates and times in the spellings that people use. Nothing is guessed."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import partial

import polars as pl
from dateutil import parser

from monitor.records.days import as_utc
from monitor.records.errors import InputError
from monitor.records.limits import FIRST_YEAR, LAST_YEAR
from monitor.sources.tables.cells import Column

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")
_PLAIN = r"(?-u)^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:[0-5]\d(\.\d{1,9})?)?(Z|\+00:00)?)?$"
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?|(\d\d)(\d\d))", re.ASCII
)
_YEAR_LAST = r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)"
_CLOCK = re.compile(
    r"(?:,? +|(?<=\d)[T_])(?P<hour>\d\d?(?=:| ?[AP]M)|\d\d(?=\d\d(?:\d\d)?(?!\d)))"
    r"(?::?(?P<minute>[0-5]\d)(?::?(?P<second>[0-5]\d(?:[.,]\d+)?))?)? ?(?P<half>[AP]M)?"
    r"[ _]?(?P<zone>[A-Z]{1,4})? ?(?:(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?$"
)
# Hours east of UTC. BST, CST and IST each name several zones, and are refused.
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9, "KST": 9}
_ZONES |= {"TAI": 0}  # JSOC's records are named by a time that is under a minute from UTC
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_EPOCH_MILLISECONDS = re.compile(r"[3-9]\d{11}|[12]\d{12}")  # as pandas writes JSON
# Models that read images often give only the image's name, as HMI.m2024.03.04_22.00.00.jpg.
_FILE_NAME = re.compile(
    r"(?<!\d)(\d{4})[-._]?(\d\d)[-._]?(\d\d)[T_](\d\d)[-._:]?(\d\d)[-._:]?(\d\d)[^/\\]*"
    r"\.(?:JPE?G|JP2|PNG|FITS?|NPY|NPZ)$"
)
_LEAP_SECOND = re.compile(r"(?<=\d:\d\d):60(?!\d)")  # which stays in its minute, and so its day
_LONGEST = 64


def read_times(columns: Sequence[Column]) -> list[pl.Series]:
    """Each row's time in UTC, for each column."""
    parse = partial(parse_time, order=date_order(columns))
    times = []
    for column in columns:
        plain = _plain_times(column.cells)
        rest = column.only(plain.is_null()).parse(parse, plain.dtype)
        times.append(column.for_rows(plain.fill_null(rest)))
    return times


def _plain_times(cells: pl.Series) -> pl.Series:
    """Many times faster than `parse_time`, for the cells written as most are. Others are null."""
    text = cells.set(~cells.str.contains(_PLAIN).fill_null(False), None)
    text = text.str.strip_suffix("Z").str.strip_suffix("+00:00").str.replace(" ", "T", literal=True)
    times = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(cells))
    for form in ("%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d", "%Y-%m-%dT%H:%M"):
        if times.count() < text.count():
            times = times.fill_null(text.str.to_datetime(form, time_unit="us", strict=False))
    return times.set(~times.dt.year().is_between(FIRST_YEAR, LAST_YEAR).fill_null(False), None)


def date_order(columns: Sequence[Column]) -> str:
    """The one order of day and month that holds for the whole table."""
    parts = [_year_last_parts(column) for column in columns]
    order = columns[0].table.options.date_order or _evident_order(columns, parts)
    first, month = ("day", "second") if order == "dmy" else ("month", "first")
    for column, numbers in zip(columns, parts, strict=True):
        _check_conversion(column, numbers)
        other_way = (numbers[month] > 12) & (
            numbers.select("first", "second").min_horizontal() <= 12
        )
        column.forbid(other_way, f"this table's dates are read with the {first} first", fatal=True)
    return order


def parse_time(text: str, order: str) -> datetime:
    """A whole date, with or without a time and zone. `order` is that of 03/04/2024.

    >>> [str(parse_time(text, "dmy")) for text in ("03/04/2024", "3 Apr 2024 9:30 pm UTC+2")]
    ['2024-04-03 00:00:00', '2024-04-03 19:30:00']
    """
    plain = _LEAP_SECOND.sub(":59", text) if ":60" in text else text
    try:
        if _ISO.fullmatch(plain):
            time = as_utc(datetime.fromisoformat(plain))
        else:
            time = _spelled_time(plain.upper(), order)
    except InputError as error:
        raise InputError(f"{error}; got {text[:80]!r}") from None
    except (ValueError, ArithmeticError):
        raise InputError(
            f"a date is a real day, written as 2024-01-31 or 2024-01-31 22:00; got {text[:80]!r}"
        ) from None
    if not FIRST_YEAR <= time.year <= LAST_YEAR:
        raise InputError(f"a year is from {FIRST_YEAR} to {LAST_YEAR}; got {text!r}")
    return time


def _spelled_time(text: str, order: str) -> datetime:
    if named := _FILE_NAME.search(text[-2 * _LONGEST :]):
        return datetime.strptime("".join(named.groups()), "%Y%m%d%H%M%S")
    if len(text) > _LONGEST:
        raise ValueError(text)
    if _EPOCH_MILLISECONDS.fullmatch(text):
        return datetime(1970, 1, 1) + timedelta(milliseconds=int(text))
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        raise InputError(
            "this could be a spreadsheet's serial number or a modified Julian date; "
            "format the column as dates and save it again"
        )
    if text.startswith(("1899-12-3", "1904-01-01")) or re.match(r"\d\d?:\d\d(:\d\d)?$", text):
        raise InputError("a time needs a date, in the same cell or in a column named date")
    clock = _CLOCK.search(text)
    if (
        clock
        and re.fullmatch(r"[, ]+\d{4}", clock[0])
        and not re.search(r"\d{4}", text[: clock.start()])
    ):
        clock = None  # four digits after "4 Mar" are the year
    day = _day(text[: clock.start()] if clock else text, order)
    midnight = datetime(day.year, day.month, day.day)
    return midnight + _since_midnight(clock) - _offset(clock) if clock else midnight


def _day(text: str, order: str) -> date:
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*(int(part) for part in match.groups() if part))
    if match := re.fullmatch(_YEAR_LAST, text):
        day, month = (match[1], match[2]) if order == "dmy" else (match[2], match[1])
        year = datetime.strptime(match[3], "%Y" if len(match[3]) == 4 else "%y").year
        return date(year, int(month), int(day))
    # What is left must name its month, and hold a day and a year and no other number.
    numbers = [len(digits) for digits in re.findall(r"\d+", text)]
    if ":" in text or sorted(numbers) not in ([1, 4], [2, 4], [1, 2], [2, 2]):
        raise ValueError(text)
    # dateutil fills in what is missing and reads year 0024 as 2024, so both are checked.
    one, other = (
        parser.parse(text, default=datetime(2000 + n, n, n), ignoretz=True) for n in (1, 3)
    )
    if one != other or (4 in numbers and str(one.year) not in text):
        raise ValueError(text)
    return one.date()


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if clock["half"] == "PM" else 0)
    seconds = float((clock["second"] or "0").replace(",", "."))
    since = timedelta(hours=hour, minutes=int(clock["minute"] or 0), seconds=seconds)
    if since > timedelta(days=1):
        raise ValueError(since)
    return since


def _offset(clock: re.Match[str]) -> timedelta:
    zone = clock["zone"] or "UTC"
    if zone not in _ZONES or (_ZONES[zone] and clock["sign"]):
        raise InputError(f"the zone {zone} is unknown or ambiguous; write an offset, as +01:00")
    offset = timedelta(
        hours=int(clock["hours"] or _ZONES[zone]), minutes=int(clock["minutes"] or 0)
    )
    return -offset if clock["sign"] == "-" else offset


def _year_last_parts(column: Column) -> pl.DataFrame:
    """The three numbers of each cell that is written like 03/04/2024; null for other cells."""
    parts = column.cells.str.extract_groups(rf"^{_YEAR_LAST}(?:\D|$)")
    numbers = parts.struct.rename_fields(["first", "second", "year"]).struct.unnest()
    return numbers.cast(pl.Int64, strict=False)


def _evident_order(columns: Sequence[Column], parts: Sequence[pl.DataFrame]) -> str:
    """The order that the first date with a number over 12 shows. Other dates must then fit it."""
    for numbers in parts:
        if (numbers["second"] > 12).any() and not (numbers["first"] > 12).any():
            return "mdy"
        telling = numbers.filter(pl.col("year") > 99, pl.max_horizontal("first", "second") > 12)
        if telling.height:
            return "dmy" if telling["first"][0] > 12 else "mdy"
    advice, iso = columns[0].table.options.advice, "write dates as 2024-01-31"
    ways = f"{advice('date_order', 'dmy', iso)} for the day first, or mdy for the month"
    ways = iso if ways.startswith(iso) else ways
    for column, numbers in zip(columns, parts, strict=True):
        short = numbers["year"] <= 99
        column.forbid(
            short,
            "with a two-digit year, the order of day, month and year is unclear; "
            f"if the year comes last, {ways}",
            fatal=True,
        )
        column.forbid(
            ~short & (numbers["first"] != numbers["second"]),
            f"no date in the table shows whether the day or the month comes first; {ways}",
            fatal=True,
        )
    return "dmy"


def _check_conversion(column: Column, numbers: pl.DataFrame) -> None:
    """A month-first Excel swaps the day-first dates that it can, and leaves the rest as text."""
    if column.table.from_workbook:
        days = column.cells.str.extract(r"^\d{4}-\d\d-(\d\d)").cast(pl.Int64, strict=False)
        if days.count() and (days <= 12).all():
            column.forbid(
                (numbers["first"] > 12) | (numbers["second"] > 12),
                "the spreadsheet took only the dates up to the 12th as dates, and has probably "
                "swapped their day and month; import the file that they came from",
                fatal=True,
            )
