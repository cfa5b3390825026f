"""Picks the column for one name, by its title first and then by what its cells look like."""

import re
from collections.abc import Callable, Mapping

from monitor.records.errors import InputError
from monitor.settings.tables import TableOptions
from monitor.sources.tables.grid import UnreadableError
from monitor.sources.tables.header import Header
from monitor.sources.tables.layout import Kind, Source

SIZED_CLASS = r"[ABCMX] ?\d{1,3}([.,]\d*)?"
YES_OR_NO = r"[01]([.,]0*)?|true|false|yes|no"
NUMBER = r"[-+]?[\d.,]+(e[-+]?\d+)? ?%?"
_CLOCK = r"[ABU]?\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([AP]M)? ?(Z|UTC?|GMT)?"
_DIGIT_CLOCK = r"[ABU]?(\d{3,4}|[012]\d[0-5]\d[0-5]\d)(\.0)?"
_REAL_CLOCK = rf"{_CLOCK}|(([01]?\d|2[0-4])([0-5]\d){{1,2}}|[0-5]?\d)(\.0)?"
# What the cells must mostly be for a synonym to count. A column's own name always counts.
_LOOKS = {
    "probability": rf"{NUMBER}|\w+ ?\(.*",
    "outcome": YES_OR_NO,
    "spread": NUMBER,
    "size": r"\d\d?[.,]\d+",
    "lead": r"(day ?|d)?[0-7](\.0)?",
    "region": r"(noaa)? ?(ar)? ?-?\d[\d,. ]*|[NS]\d\d[EW]\d+ *\(.*",
    "model": r".*",
}
_FRACTION = r"0?[.,]\d*[1-9]\d*|\S+e-\d+|.*%"
# The words that make a second column a candidate, and those that mark it as something else.
_RIVALS = {
    "probability": (r"p|prob\w*|\w+probability|calibrated|corrected", _FRACTION),
    "outcome": (r"outcome|obs\w*|true|truth|actual|label|target|flared?", YES_OR_NO),
}
_NO_RIVAL = r"low(er)?|high|upper|min|max|std|sd|var|err(or)?|threshold"
_HELD = {
    "probability": "the chance of a flare, and not a score or the confidence in a label",
    "valid_from": "the time at which the forecast's window opens",
}
_WITH_TIME = r".*[T _](0?[1-9]|[12]\d):\d\d.*"
_PAST_MIDNIGHT = r"(?!.*[T ]00:00(:00(\.0+)?)?$)(.*(:|\d[T_]\d).*|\d{9,})"
_NO_TIME = r"\D*|[-+]?\d{1,3}([.,]\d*)?(e[-+]?\d+)?"


class Chooser:
    """Gathers the sources of a table's columns. No column is read as two things."""

    def __init__(self, header: Header, options: TableOptions) -> None:
        self.header = header
        self.options = options
        self.sources: dict[str, Source] = {}

    @property
    def unused(self) -> list[int]:
        taken = {at for source in self.sources.values() for at in source}
        taken.update(at for at in self.header.stated.values() if at is not None)
        return [at for at, title in enumerate(self.header.titles) if title and at not in taken]

    def candidates(self, name: str, fits: Callable[[int], bool]) -> dict[int, int]:
        free = [*self.unused, self.header.stated.get(name)]
        named = self.header.named(name).items()
        return {at: rank for at, rank in named if at in free and (not rank or fits(at))}

    def plain(self, name: str) -> dict[int, int]:
        """The columns whose titles and cells both suit `name`."""
        header, looks = self.header, _LOOKS.get(name, "")

        def fits(at: int) -> bool:
            # The title is clear, so the cells need only not contradict it.
            if header.named(name)[at] < 2:
                return name == "region" or header.is_empty(at) or header.mostly(at, looks)
            if name == "probability":  # a classifier's 0 and 1 are no probabilities
                return header.mostly(at, looks) and header.share(at, YES_OR_NO) < 1
            if name == "region":  # `NOAA` may as well be NOAA's forecast
                return header.mostly(at, r"\d{4,5}(\.0)?|[NS]\d\d[EW]\d+ *\(.*")
            return header.mostly(at, looks)

        return self.candidates(name, fits)

    def best(self, name: str, ranks: Mapping[int, int]) -> int | None:
        first = [at for at, rank in ranks.items() if rank == min(ranks.values())]
        for other in first[1:]:
            cells = self.header.cells(other)
            if not any(cells) or cells != self.header.cells(first[0]):
                raise InputError(
                    f"the header has the column {name} more than once, as "
                    f"{self.header.quoted(first[0], other)}; for the one that is meant, "
                    + self.options.column_advice(name, "HEADER", "remove the other")
                )
        return first[0] if first else None

    def take(self, name: str, ranks: Mapping[int, int] | None = None) -> bool:
        at = self.best(name, self.plain(name) if ranks is None else ranks)
        if at is not None:
            self.sources[name] = (at,)
        return at is not None

    def ask_about_rivals(self, name: str) -> None:
        """Only a column under its own name, or an outcome under a telling one, is beyond doubt."""
        header, (chosen,) = self.header, self.sources[name]
        if header.named(name)[chosen] < (2 if name == "outcome" else 1):
            return
        words, looks = _RIVALS[name]
        for at in self.unused:
            said = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", header.titles[at])
            titled = at in self.plain(name) or any(re.fullmatch(words, w, re.I) for w in said)
            if (
                titled
                and not any(re.fullmatch(_NO_RIVAL, word, re.I) for word in said)
                and header.share(at, looks) > (0.9 if name == "outcome" else 0.1)
                and header.cells(at) != header.cells(chosen)
            ):
                ways = (self.options.column_advice(name, header.titles[c]) for c in (chosen, at))
                raise InputError(
                    f"which column is the {name}? For {header.quoted(chosen)}, {next(ways)}; "
                    f"for {header.quoted(at)}, {next(ways)}"
                )

    def is_clock(self, at: int) -> bool:
        if at in self.header.named("day"):  # day 130 is not half past one
            return False
        clocks = self.header.share(at, f"{_CLOCK}|{_DIGIT_CLOCK}")
        return clocks > 0 and self.header.share(at, r".*\d.{7,}") <= clocks

    def _needs_no_clock(self, name: str, dated: int, clock: int) -> bool:
        """A pair needs no time of day, so a `time` that does not always hold one is ignored."""
        header = self.header
        gaps = header.cells(clock).count("") > header.cells(dated).count("")
        doubtful = gaps or header.share(clock, _REAL_CLOCK) < 1
        return header.mostly(dated, _WITH_TIME) or (name == "date" and doubtful)

    def times(self, name: str) -> dict[int, int]:
        return self.candidates(
            name, lambda at: self.is_clock(at) or not self.header.mostly(at, _NO_TIME)
        )

    def take_time(self, name: str, *titled: str, day_of: str | None = None) -> bool:
        """From the first of the names in `titled` that the table has.

        A time of day takes its date from a column of the same name, or from the table's date
        column, or from the column `day_of`.
        """
        stated = [each for each in titled if self.header.stated.get(each) is not None]
        for each in stated or titled:
            ranks = self.times(each)
            clock = self.best(name, {at: r for at, r in ranks.items() if self.is_clock(at)})
            dated = self.best(name, {at: r for at, r in ranks.items() if not self.is_clock(at)})
            day: Source = () if dated is None else (dated,)
            if dated is not None and (clock is None or self._needs_no_clock(name, dated, clock)):
                self.sources[name] = day
            elif clock is not None:
                other = self.sources.get(day_of or "", ())
                self.sources[name] = (*(day or self._day() or other[:1]), clock)
            elif each == "date" and (parts := self._day_in_parts()):
                self.sources[name] = parts
            if name in self.sources:
                return True
        return False

    def take_hour(self, name: str) -> None:
        """The columns `hour` and `minute`, if `name` has no time of day without them."""
        header, day = self.header, self.sources.get(name, ())
        if len(day) not in (1, 3) or header.share(day[0], _PAST_MIDNIGHT):
            return
        for part, looks in (("hour", r"[01]?\d|2[0-3]"), ("minute", r"[0-5]?\d")):
            # Beside a forecast, an hour that is often empty is that of the flare that came.
            whole = {
                at: rank
                for at, rank in header.named(part).items()
                if header.mostly(at, rf"({looks})(\.0)?")
                and (name == "start" or header.cells(at).count("") <= len(header.cells(at)) / 10)
            }
            if not self.take(part, whole):
                return

    def _day(self) -> Source:
        days = {
            at: rank
            for at, rank in self.header.named("date").items()
            if not self.is_clock(at) and not self.header.mostly(at, _NO_TIME)
        }
        return self._day_in_parts() if (at := self.best("date", days)) is None else (at,)

    def _day_in_parts(self) -> Source:
        parts = [next(iter(self.header.named(name)), None) for name in ("year", "month", "day")]
        return () if None in parts else tuple(at for at in parts if at is not None)

    def lacks(self, kind: Kind, name: str, looks: str) -> UnreadableError:
        header = self.header
        fitting = [at for at in self.unused if header.mostly(at, looks)][:5]
        which = "HEADER" if len(fitting) != 1 else header.titles[fitting[0]]
        holder = " or ".join(map(header.quoted, fitting)) or "one of them"
        way = (
            f"If {holder} holds {_HELD.get(name, 'it')}, {self.options.column_advice(name, which)}"
        )
        if not self.unused and name == "probability":
            way = "Each outcome must stand in one row with its forecast"
        return UnreadableError(
            f"a table of {kind} needs the column {name}; the header lacks {name}, and has "
            f"{', '.join(header.titles)[:200]!r}. {way}"
        )
