"""The columns that decide a row's series. Any that might is read or refused, never ignored."""

import re
from contextlib import suppress
from itertools import pairwise

from monitor.records.errors import InputError
from monitor.settings.tables import Reader
from monitor.sources.tables.choosing import SIZED_CLASS, Chooser
from monitor.sources.tables.grid import SAMPLE_ROWS, UnreadableError
from monitor.sources.tables.header import DATE
from monitor.sources.tables.labels import parse_class, parse_outcome
from monitor.sources.tables.layout import Layout
from monitor.sources.tables.synonyms import names_of, resembles, squeezed

_EVENT = r"(>=?|≥)? ?[ABCMX] ?(\d+(\.0)?\+?|[\d.]*\+)?([- ]?class)? ?\+?( ?/ ?\d+ ?h)?"
_HOURS = r"\d+ ?(h|hrs?|hours?)|(6|12|24|36|48|72|96)(\.0)?"
_FLARE_CLASS = rf"{SIZED_CLASS}|[ABCMX]"
_CUT_OR_LABEL = (
    r"0?[.,](?!0{3})\d+|\d\d? ?%?"  # a threshold of probability, or a classifier's 0 and 1
)
_ENOUGH_ROWS = 20  # in fewer, classes that were forecast can line up with the outcomes by chance
_FEW_CHANGES = 5
_LOOKALIKES = {"hours": ["horizon"], "region": ["region", "noaa_ar", "active_region"]}
_MEANINGS = {
    "model": "the model's name",
    "event": "the event that is forecast",
    "lead": "the lead in whole days, where 1 is the first day",
    "hours": "the length of the window in hours",
    "region": "NOAA's region number",
    "valid_to": "the time at which the window ends",
    "issued_at": "the time of issue",
}


def take(chooser: Chooser, layout: Layout) -> None:
    """Adds them to the layout's sources."""
    header = chooser.header
    if chooser.take("model") and layout.kind == "pairs":
        _ask_about_forecasters(chooser)
    for name in ("lead", "region"):
        chooser.take(name)
    in_hours = re.compile(r"(hours?|hrs?|h)$")
    lengths = {
        at: rank
        for at, rank in header.named("hours").items()
        if "hours" in header.stated
        or header.mostly(at, _HOURS)
        or in_hours.search(squeezed(header.titles[at]))
    }
    chooser.take("hours", lengths)
    if not chooser.take("event", chooser.candidates("event", lambda at: header.mostly(at, _EVENT))):
        _take_class_as_event(chooser, layout)
    if in_hours.search(squeezed(layout.title("lead"))):
        raise InputError(f"the column {layout.title('lead')!r} is in hours; a lead is in days")
    for each in layout.wide:
        for name in ("event", "lead", "hours"):
            if getattr(each.says, name) and name in chooser.sources:
                raise InputError(
                    f"both the title {header.quoted(each.probability)} and the column "
                    f"{layout.title(name)!r} give the {name}; for the column, "
                    + chooser.options.column_advice(name, "")
                )
    _take_patches(chooser, layout)
    if layout.kind == "pairs":
        _take_exported(chooser)
    _refuse_lookalikes(chooser, layout)
    if layout.kind == "forecasts":
        _require_whole_forecasts(chooser, layout)


def _take_exported(chooser: Chooser) -> None:
    """The two columns of `export pairs` that say whose a forecast is, and when its window opens."""
    header, sources = chooser.header, chooser.sources
    free = {header.titles[at]: at for at in chooser.unused}
    if "derived" in free and header.share(free["derived"], "[01]") == 1:
        sources["derived"] = (free["derived"],)
    if "opens" in free and header.share(free["opens"], r"\d\d?:\d\d(:00)?") == 1:
        day = sources["date"]
        if len(day) == 1 and ("derived" in sources or not header.share(*day, ".*:.*")):
            sources["date"] = (*day, free["opens"])


def _ask_about_forecasters(chooser: Chooser) -> None:
    """Forecasters who never share a day may be models, or may take turns on one desk."""
    header, options, (at,) = chooser.header, chooser.options, chooser.sources["model"]
    if header.named("model")[at] < 2 or _has_repeated_dates(chooser):
        return
    if len(set(header.cells(at))) < 2 and len(header.cells(at)) < SAMPLE_ROWS:
        del chooser.sources["model"]
        return
    raise InputError(
        f"is each name in {header.quoted(at)} a model of its own? To score them apart, "
        f"{options.column_advice('model', header.titles[at])}; to score them as one desk, "
        + options.column_advice("model", "")
    )


def _has_repeated_dates(chooser: Chooser) -> bool:
    dates = list(zip(*map(chooser.header.cells, chooser.sources.get("date", ())), strict=True))
    return len(set(dates)) < len(dates)


def _is_observed_class(chooser: Chooser, at: int) -> bool:
    """Whether a column holds the day's largest flare: all larger classes come with the event."""
    header = chooser.header
    if squeezed(header.titles[at]).startswith(("max", "peak")):
        return True
    if "outcome" not in chooser.sources or len(header.cells(at)) < _ENOUGH_ROWS:
        return False
    flared, quiet = set[int](), set[int]()
    for cell, outcome in {
        *zip(header.cells(at), header.cells(*chooser.sources["outcome"]), strict=True)
    }:
        with suppress(InputError):
            size = parse_class(cell) if re.fullmatch(_FLARE_CLASS, cell) else 0
            (flared if parse_outcome(outcome) else quiet).add(size)
    return bool(flared and quiet) and min(flared) > max(quiet)


def _take_class_as_event(chooser: Chooser, layout: Layout) -> None:
    """`class` is what was forecast, unless its cells show it to be what was observed."""
    header, options = chooser.header, chooser.options
    if "event" in header.stated or layout.holds("event"):
        return
    named = header.named("class").items()
    ranks = {
        at: rank
        for at, rank in named
        if at in chooser.unused
        and header.mostly(at, _EVENT)
        and not _is_observed_class(chooser, at)
    }
    if (at := chooser.best("event", ranks)) is None:
        return
    if "outcome" in chooser.sources:
        seen = {*zip(header.cells(at), header.cells(*chooser.sources["outcome"]), strict=True)}
        changes = sum(one != other for one, other in pairwise(header.cells(at)))
        doubt = ""
        if 1 < len(dict(seen)) == len(seen):
            doubt = f"each class in {header.quoted(at)} always has the same outcome"
        elif changes > _FEW_CHANGES and not _has_repeated_dates(chooser):
            doubt = f"the class in {header.quoted(at)} changes from day to day"
        if doubt:
            raise InputError(
                f"{doubt}. If it is the class that was observed, "
                f"{options.column_advice('event', '')}; if it is the event that was forecast, "
                + options.column_advice("event", header.titles[at])
            )
    chooser.sources["event"] = (at,)


def _take_patches(chooser: Chooser, layout: Layout) -> None:
    header = chooser.header
    patches = [at for at, title in enumerate(header.titles) if "patch" in names_of(title)]
    region = chooser.sources.get("region", (None,))[0]
    # A pair brings its own outcome, so its region only has to tell it from the day's others.
    if not patches or (layout.kind == "pairs" and region in patches):
        return
    if chooser.options.reader is not Reader.CORRECTION and region in (None, *patches):
        advice = "add a column noaa_ar with NOAA's number for each"
        if layout.kind == "pairs":
            named = chooser.options.column_advice("region", header.titles[patches[0]])
            advice += f", or {named}, since pairs bring their own outcomes"
        raise InputError(
            f"the column {header.quoted(patches[0])} numbers the patches of a magnetogram, but "
            f"flares are listed by NOAA's region numbers, which differ; {advice}"
        )
    chooser.sources["patch"] = (patches[0],)


def _refuse_lookalikes(chooser: Chooser, layout: Layout) -> None:
    header, options = chooser.header, chooser.options
    for name, meaning in _MEANINGS.items():
        given = options.reader is not Reader.ANALYSIS and getattr(options, name, None)
        if layout.holds(name) or name in header.stated or given:
            continue
        if name == "issued_at" and layout.kind == "pairs":
            continue
        for at in sorted(set(chooser.unused) - set(layout.used)):
            if _might_be(name, chooser, at):
                title = header.titles[at]
                names = ("lead", name) if name == "hours" else (name,)
                if name == "hours" and layout.holds("lead"):
                    names = (name,)
                ways = "".join(
                    f"if it holds {_MEANINGS[each]}, {options.column_advice(each, title)}; "
                    for each in names
                )
                raise InputError(
                    f"the column {header.quoted(at)} looks like {names[0]}: {ways}if it has no "
                    f"bearing on {meaning.partition(',')[0]}, {options.column_advice(name, '')}"
                )


def _might_be(name: str, chooser: Chooser, at: int) -> bool:
    """Of a column that was not read, because its title or its cells did not quite fit."""
    header = chooser.header
    title, known = header.titles[at], names_of(header.titles[at])
    if len(header.cells(at)) and header.is_empty(at):
        return False
    if name == "event" and header.mostly(at, _CUT_OR_LABEL):
        return False
    if name == "event" and known.get("class", 2) < 2:
        return not (header.share(at, SIZED_CLASS) or _is_observed_class(chooser, at))
    if name == "region" and squeezed(title).endswith("s") and header.mostly(at, r"\d\d?"):
        return False  # how many regions there were
    if name == "hours" and re.search("duration|length|period|validfor", squeezed(title)):
        return header.share(at, _HOURS) == 1 and header.share(at, r"24\D*0?") < 1
    if name == "lead" and squeezed(title) == "day":
        return header.share(at, "[123]") == 1
    if name == "issued_at":  # without which every forecast would be taken as timely
        return "issu" in title.lower() and header.mostly(at, DATE)
    if known or at in header.wide:
        return known.get(name, 2) < 2
    return any(resembles(title, word) for word in _LOOKALIKES.get(name, [name]))


def _require_whole_forecasts(chooser: Chooser, layout: Layout) -> None:
    options, sources = chooser.options, chooser.sources
    needs = [
        f"{name} ({options.advice(name, example, 'add that column')})"
        for name, example in (("model", "NAME"), ("event", "EVENT"))
        if not (layout.holds(name) or getattr(options, name))
        and not (name == "model" and options.is_command)
    ]
    if "issued_at" not in sources and not options.is_command:
        needs.append("issued_at (add that column; only `import` takes forecasts without it)")
    if needs:
        pairs = "" if "issued_at" in sources or layout.wide else "; as pairs, it lacks outcome"
        raise UnreadableError(f"this table of forecasts lacks {' and '.join(needs)}{pairs}")

    if "valid_from" not in sources and not (layout.holds("lead") or options.lead):
        header = chooser.header
        times = [header.titles[at] for at in chooser.unused if header.mostly(at, DATE)][:3]
        ways = [
            f"If a window opens at {title!r}, "
            + options.column_advice("valid_from", title, "copy that column to valid_from")
            for title in (*times, layout.title("issued_at"))
        ]
        if "valid_to" not in sources:
            lead = options.advice("lead", "1", "add a column lead with 1 in it")
            ways.append(f"If it is the UTC day after the issue, {lead}")
        raise InputError(f"this table of forecasts lacks valid_from. {'. '.join(ways)}")
    later = [each.probability for each in layout.wide if (each.says.lead or 1) > 1]
    if later and "issued_at" not in sources and "valid_from" not in chooser.header.stated:
        day = layout.title("valid_from")
        issued, valid = (options.column_advice(name, day) for name in ("issued_at", "valid_from"))
        raise InputError(
            f"it is unclear which day {chooser.header.quoted(later[0])} is for. If {day!r} is "
            f"the day of issue and day 1 follows it, {issued}; if it is the day that every column "
            f"forecasts, {valid}; if it is day 1, give both"
        )
