"""The names that the field gives to columns, and what a header says by its names alone."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from monitor.records.errors import InputError
from monitor.records.events import Event
from monitor.sources.tables.grid import plain_title

_OF = "(event|flare|fl|goes|xray|xrs|noaa)?"
_WHEN = "(at|on)?(date)?(time)?(stamp)?"
_NUMBER = "(number|num|no|nr|id)?"
# For each column, its own name and then its synonyms, the more telling first. They are matched
# against a title in lower case with nothing but its letters and digits.
_SYNONYMS = {
    "date": (
        "date",
        "(event|flare|forecast|obs|observation|observed)?(date|day|datetime|time|timestamp)"
        "|timetag|trec|dateobs|ds|ymd|yyyymmdd|utc?",
    ),
    "issued_at": (
        "issuedat",
        f"(forecast)?(issued?|issuance){_WHEN}",
        f"(created|creation|generated|init|published|submitted|submission){_WHEN}"
        "|(run|prediction|forecast)(date|time)|predictedat",
    ),
    "valid_from": (
        "validfrom",
        f"(valid(from|start)?|(window|forecast|prediction)(start|begin)|startwindow){_WHEN}"
        "|(target|valid)(date|day|time)|predictionwindowstart(time)?",
    ),
    "valid_to": (
        "validto",
        f"(valid(to|until|end)|(prediction)?(window|forecast)end|endwindow){_WHEN}",
    ),
    "start": ("start", f"{_OF}(start|begin|beginning|onset){_WHEN}|(t|time|date)(start|begin)"),
    "peak": ("peak", f"{_OF}(peak|max|maximum){_WHEN}|(t|time|date)(peak|max)"),
    "end": ("end", f"{_OF}(end|stop){_WHEN}|(t|time|date)(end|stop)"),
    "year": ("year|yyyy",),
    "month": ("month",),
    "day": ("day",),
    "hour": ("(hour|hr|hh)(utc?)?|utc?hour",),
    "minute": ("minute|min",),
    "class": (
        "class",
        f"{_OF}{_OF}(class|cls|classification)(type)?|(event|fl)?goes|(max|peak)class",
        f"{_OF}(label|magnitude|importance|particulars|size|type|category|level)|flare",
    ),
    "size": ("classsize", f"{_OF}(class)?(size|level|magnitude|mag|intensity|strength|value)"),
    "region": (
        "region(number)?",
        f"(noaa|swpc)?(activeregion|region|ar){_NUMBER}|(ar)?noaa(number|num|no|id|ars)|reg",
        f"noaa|(derived|source)?{_OF}(position|location)",
    ),
    "patch": (f"[ht]arp{_NUMBER}|sharp(number|num|id)",),
    "model": ("model(name)?", "modelid|(forecast)?method(name)?|algorithm", "forecaster"),
    "event": ("event", "event(type|class|definition)|(flare|class|event)?threshold|targetclass"),
    "lead": ("lead(days?)?", "lead(time)?(in)?(days?)?|(forecast)?days?ahead|forecastday"),
    "hours": ("(forecast|prediction)?(horizon|window|validity)(in)?(hours?|hrs?|h)?",),
    "probability": (
        "probability",
        "(y|flare|event|forecast|pred|predicted|model|fulldisk)?(probability|probabilities|probs?|proba)"
        "(flare)?|p|pflare|ypredprob(a|ability)?|yscore|phat",
        "ypred|yhat|pred|predicted|prediction|forecast|chance",
    ),
    "distribution": ("distribution",),
    "spread": ("spread", "uncertainty"),
    "outcome": (
        "outcome",
        "y(true|test|obs)|(true|actual)(label|class)|(ground)?truth|actual|observed|observation"
        "|obs|(event|flare)?occurred|flared",
        "y|(flare)?(label|class)|target|flare|event",
    ),
}
TIMES = ("date", "issued_at", "valid_from", "valid_to", "start", "peak", "end")
_PERCENT = "(in)?(%|percent|percentage|pct)"
# What may follow a name. Any other unit, as in `lead (hours)`, changes the column's meaning.
_ENDINGS = {
    **dict.fromkeys(TIMES, "(time)?(utc?|gmt|tai)?(yyyy|mm|dd|hh|ss)*"),
    **dict.fromkeys(("probability", "distribution", "spread"), f"({_PERCENT}|01)?"),
    "outcome": "(01)?",
}
_PATTERNS = [
    (name, rank, re.compile(f"({synonyms}){_ENDINGS.get(name, '')}"))
    for name, ranked in _SYNONYMS.items()
    for rank, synonyms in enumerate(ranked)
]
_LONGEST_TITLE = 80

# The pieces of a wide table's title, such as `M1+(0-24hr)`, `p_X_day2` or `obs_M`.
_PIECE = re.compile(
    r"(?P<outcome>outcome|observed|obs|actual|label|target|true|truth|y(?![a-z]))"
    r"|(?P<probability>probability|proba?|forecast|pred(icted|iction)?|percent|pct|%|p(?!l))"
    r"|(?P<word>class|flares?|or)"
    r"|(?P<plus>\+|plus|>=?|≥|geq?|above|greater)|(?P<only>only)"
    r"|(?:(?P<after>\d{1,3})[-_ ](?=\d\d))?(?P<hours>\d{1,3}) ?h(?:ours?|rs?)?"
    r"|(?:day|lead|d)[-_ ]?(?P<lead>\d\d?)|(?P<nth>\d)[-_ ]?day(?!s)"
    r"|(?P<letter>mx|[cmx])(?P<size>\d\d?(?:\.\d)?(?![\dh]|[-_ ]?day(?![-_ ]?\d)))?"
    r"|[-_ ().,/\[\]]"
)


@dataclass(frozen=True)
class WideTitle:
    """What the title of a column in a wide table says of the series that it holds."""

    is_outcome: bool = False
    event: str | None = None
    lead: int | None = None
    hours: int | None = None


@lru_cache(maxsize=4096)
def names_of(title: str) -> Mapping[str, int]:
    """The columns that a title may stand for, each with a rank; 0 is the column's own name.

    >>> [names_of(title) for title in (" Issued at (UTC)", "label", "lead (hours)")]
    [{'issued_at': 0}, {'outcome': 2, 'class': 2}, {}]
    """
    word = squeezed(title[:_LONGEST_TITLE])
    return {name: rank for name, rank, pattern in reversed(_PATTERNS) if pattern.fullmatch(word)}


def wide_title(title: str) -> WideTitle | None:
    """
    >>> wide_title("M-only(24-48hr)"), wide_title("max_flux")
    (WideTitle(is_outcome=False, event='M', lead=2, hours=24), None)
    """
    text, said, at = plain_title(title).lower(), dict[str, str](), 0
    while at < len(text) <= _LONGEST_TITLE and (piece := _PIECE.match(text, at)):
        found = {name: value for name, value in piece.groupdict().items() if value}
        if "letter" in found.keys() & said.keys():
            return None
        said, at = said | found, piece.end()
    if at < len(text) or not said.keys() & {"letter", "lead", "nth", "hours"}:
        return None
    lead, after = int(said.get("lead") or said.get("nth") or 0), int(said.get("after", 0))
    hours = int(said["hours"]) - after if "hours" in said else None
    size, plus = said.get("size", ""), "plus" in said or said.get("letter") == "mx"
    if after % 24:
        return None
    event = None
    if "letter" in said:
        alone = "only" in said or not (plus or size)
        try:
            event = str(Event.parse(said["letter"][0] + ("" if alone else f"{size}+")))
        except InputError:
            return None
    is_outcome = "outcome" in said and "probability" not in said
    return WideTitle(is_outcome, event, lead or (after // 24 + 1 if after else None), hours)


def header_score(titles: Sequence[str], columns: Mapping[str, str]) -> tuple[bool, int]:
    """Whether a row names a time and a value, as every header does, and how many columns."""
    known = [set(names_of(title)) for title in titles]
    for title, names in zip(titles, known, strict=True):
        names.update(name for name, header in columns.items() if same_title(header, title))
        if not names and wide_title(title):
            names.add("probability")
    named = [names for names in known if names]
    found = set().union(*named)
    has_time, has_value = found & {*TIMES, "year"}, found & {"class", "probability"}
    return bool(has_time and has_value), len(named)


def same_title(header: str, title: str) -> bool:
    return bool(header) and header.strip().casefold() == plain_title(title).casefold()


def says_percent(title: str) -> bool:
    return bool(re.search(_PERCENT, squeezed(title)))


def squeezed(title: str) -> str:
    return re.sub(r"[^\w%]|_", "", title.lower())


def resembles(title: str, name: str) -> bool:
    word, short = squeezed(name), squeezed(title)
    return (
        short.startswith(word)
        or word in re.split(r"[\W_]+", title.lower())
        or bool(difflib.get_close_matches(short, [word], cutoff=0.8))
    )
