"""The options that commands share, and the pairs that those options pick."""

import inspect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
import typer

from monitor.cli.output import Format, warn
from monitor.engine.records import Records
from monitor.pairing.pairs import OVERLAPPING, left_out
from monitor.records.batches import Observations
from monitor.records.days import ALL_TIME, Days, utc_now
from monitor.records.errors import InputError, NoPairsError
from monitor.records.series import Selection, SeriesKey
from monitor.records.wording import listed
from monitor.settings import Settings, load_settings
from monitor.settings.tables import Reader, TableOptions
from monitor.status.comparing import disputes, pairs_of
from monitor.status.history import History, review_records


def _day(flag: str, meaning: str) -> object:
    return typer.Option(flag, formats=["%Y-%m-%d"], metavar="DATE", help=meaning)


DbOption = Annotated[
    str | None,
    typer.Option(
        "--db", metavar="URL", help="The database. By default, SQLite in your data folder."
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="FLARE_MONITOR_CONFIG", help="YAML settings."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the results.")]
FromOption = Annotated[datetime | None, _day("--from", "The first day.")]
ToOption = Annotated[datetime | None, _day("--to", "The last day.")]
ModelOption = Annotated[
    list[str] | None, typer.Option("--model", help="Only this model; repeatable.")
]
EventOption = Annotated[
    str | None,
    typer.Option("--event", help="Only this event, such as M1+. A table that names none has it."),
]
LeadOption = Annotated[int | None, typer.Option("--lead", min=1, help="Only this lead, in days.")]
DateOrderOption = Annotated[
    Literal["dmy", "mdy"] | None, typer.Option("--date-order", help="How to read 03/04/2024.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="NAME=HEADER", help="A column's header, as probability=p_M; repeatable."
    ),
]
UnitOption = Annotated[
    Literal["percent", "fraction"] | None,
    typer.Option("--unit", help="The unit of probabilities that have no % sign."),
]
MinClassOption = Annotated[
    str | None,
    typer.Option(
        "--min-class", metavar="C", help="Your word that a table lists every flare from this up."
    ),
]
CoversOption = Annotated[
    tuple[datetime, datetime] | None,
    typer.Option(
        "--covers",
        formats=["%Y-%m-%d"],
        metavar="FROM TO",
        help="The first and last day that a table of flares covers.",
    ),
]
OpensOption = Annotated[
    int | None,
    typer.Option(
        "--opens", min=0, max=23, metavar="HOUR", help="Score the windows that open in this hour."
    ),
]
FilesArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FILE]...",
        help="Tables of pairs, or forecasts and flares. With none, the database is read.",
    ),
]

# The options that only the commands that take files have.
FILE_OPTIONS = ("files", "opens", "date_order", "unit", "column", "min_class", "covers")


@dataclass(frozen=True)
class Inputs:
    """What a command looks at: some series and days, in files or else in the database."""

    files: FilesArgument = None
    first: FromOption = None
    last: ToOption = None
    model: ModelOption = None
    event: EventOption = None
    lead: LeadOption = None
    opens: OpensOption = None
    date_order: DateOrderOption = None
    unit: UnitOption = None
    column: ColumnOption = None
    min_class: MinClassOption = None
    covers: CoversOption = None
    db: DbOption = None
    config: ConfigOption = None

    @cached_property
    def days(self) -> Days:
        return period(self.first, self.last)

    @cached_property
    def wanted(self) -> Selection:
        return Selection(self.model, self.event, self.lead)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.config)

    @property
    def confidence(self) -> float:
        return self.settings.confidence

    @cached_property
    def present(self) -> dict[SeriesKey, bool]:
        """Whether each series that `scored_histories` has met, scored or not, is derived."""
        return {}

    def refuse_overwriting(self, written: Path | None) -> None:
        for file in self.files or ():
            refuse_overwriting(file, written)

    def histories(self, wanted: Selection | None = None) -> Iterator[History]:
        """The whole record of each series that is picked."""
        wanted = wanted or self.wanted
        if self.files:
            records = self._records if self.opens is None else self._records.opening_at(self.opens)
            seen: set[SeriesKey] = set()

            def picks(key: SeriesKey) -> bool:
                seen.add(key)
                return wanted(key)

            yield from self._accounted(review_records(records, self.settings.scoring.rules, picks))
            if seen and wanted is self.wanted and not any(map(wanted, seen)):
                raise InputError(f"no scored pairs match; the files hold {listed(sorted(seen), 8)}")
            return
        # This loads SQLAlchemy and Alembic, which take longer than judging a small file does.
        from monitor.cli.database import stored_histories

        yield from stored_histories(self.db, self.config, wanted, self.opens)

    def scored_histories(self) -> Iterator[History]:
        """Those with a pair in the period, of which there must be one."""
        days, found = self.days, False
        for history in self.histories() if self.files else self._accounted(self.histories()):
            if history.touches(days):
                self.present[history.key] = history.derived
            if history.pairs["date"].is_between(*days).any():
                found = True
                yield history
        if not found:
            raise NoPairsError

    def _accounted(self, histories: Iterable[History]) -> Iterator[History]:
        """Once they have all passed, say how many of the period's forecasts are not scored."""
        within, scored, left = pl.col("date").is_between(*self.days), 0, Counter[str]()
        for history in histories:
            scored += len(history.pairs.select("date").filter(within))
            left.update(dict(history.unscored.filter(within)["reason"].value_counts().rows()))
            yield history
        if left:
            warn(f"scored {scored:,} of {scored + left.total():,} forecasts; {left_out(left)}")
        if left[OVERLAPPING] and self.opens is None:
            warn(
                "Of windows that overlap, the earliest is scored. --opens HOUR picks another hour."
            )

    def pairs(self, with_earlier: bool = False) -> pl.DataFrame:
        """The period's pairs as records.PAIRS, by series and date."""
        days = Days(last=self.days.last) if with_earlier else self.days
        return pairs_of(self.scored_histories(), days)

    @property
    def derived(self) -> set[str]:
        """The monitor's own models among those present. A user's may have taken their names."""
        return {key.model for key, derived in self.present.items() if derived}

    @property
    def observed_in_files(self) -> Observations | None:
        return self._records.seen

    @cached_property
    def _records(self) -> Records:
        if self.db:
            raise InputError("give files or --db, not both")
        from monitor.sources.files import read_paths  # which commands on a database never need

        options = TableOptions.from_flags(
            Reader.ANALYSIS,
            self.column,
            event=self.event,
            date_order=self.date_order,
            unit=self.unit,
            min_class=self.min_class,
            covers=self.covers,
        )
        reading = read_paths(self.files or (), options)
        for line in reading.account():
            warn(line)
        records = Records.of(reading.batches, utc_now())
        for line in disputes(records, self.settings.scoring.rules):
            warn(f"warning: {line}")
        return records


Command = Callable[..., None]


def bundled(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Show Typer the fields of `Inputs` in place of the command's parameter `given`."""
    shared = [p for p in inspect.signature(Inputs).parameters.values() if p.name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            command(given=Inputs(**{each.name: values.pop(each.name) for each in shared}), **values)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "given"]
        every = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared)]
        vars(run)["__signature__"] = inspect.Signature(every)
        run.__annotations__ = {each.name: each.annotation for each in every}
        return run

    return decorate


def period(first: datetime | None, last: datetime | None) -> Days:
    days = Days(first.date() if first else ALL_TIME.first, last.date() if last else ALL_TIME.last)
    if not all(ALL_TIME.first <= day <= ALL_TIME.last for day in days):
        raise InputError(f"a day is from {ALL_TIME.first} to {ALL_TIME.last}")
    if days.last < days.first:
        raise InputError(f"a period must not end before it starts; got {days.first} to {days.last}")
    return days


def refuse_overwriting(read: Path | None, written: Path | None) -> None:
    if read and written and read.exists() and written.exists() and read.samefile(written):
        raise InputError(f"{written} is the input; write to another file")
