"""What recognising a table's columns gives: its kind, and where each thing stands in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from monitor.records.wording import listed
from monitor.sources.tables.synonyms import WideTitle

Kind = Literal["pairs", "forecasts", "flares"]
# One column; a class's letter and size; a date and a time of day; or a year, a month and a day,
# with or without a time.
Source = tuple[int, ...]


@dataclass(frozen=True)
class WideColumn:
    """The probabilities of one event or lead, in a table that has a column for each."""

    says: WideTitle
    probability: int
    outcome: int | None = None

    def __str__(self) -> str:
        event, lead, hours = self.says.event, self.says.lead, self.says.hours
        parts = (event, lead and f"day {lead}", hours != 24 and hours and f"{hours} h")
        return " ".join(part for part in parts if part)


@dataclass(frozen=True)
class Layout:
    kind: Kind
    titles: Sequence[str]
    sources: Mapping[str, Source]
    wide: Sequence[WideColumn] = field(default=())
    question: str = ""  # to be asked, unless the rows show a fault that no answer would mend

    @property
    def used(self) -> list[int]:
        wide = (at for each in self.wide for at in (each.probability, each.outcome))
        plain = (at for source in self.sources.values() for at in source)
        return sorted({*plain, *(at for at in wide if at is not None)})

    def title(self, name: str) -> str:
        return self.titles[self.sources[name][-1]] if name in self.sources else ""

    def holds(self, name: str) -> bool:
        """Whether a column or a title gives `name`."""
        return name in self.sources or any(
            getattr(each, name, None) is not None or getattr(each.says, name, None)
            for each in self.wide
        )

    def __str__(self) -> str:
        def read(name: str, *positions: int) -> str:
            titles = [self.titles[at][:80] for at in positions]
            return name if titles == [name] else f"{name} from {' and '.join(map(repr, titles))}"

        parts = [
            read(name, *source)
            for name, source in sorted(self.sources.items(), key=lambda each: each[1][-1])
        ]
        for each in self.wide:
            parts.append(read(f"probability of {each}".removesuffix(" of "), each.probability))
            if each.outcome is not None:
                parts.append(read("its outcome", each.outcome))
        used = self.used
        ignored = [repr(t[:80]) for at, t in enumerate(self.titles) if t and at not in used]
        rest = f"; ignored {listed(ignored, 20)}" if ignored else ""
        return f"read as {self.kind}: {', '.join(parts)}{rest}"
