"""Step one: which kind of table this is, and which column holds what."""

import re
from dataclasses import replace
from itertools import combinations

from monitor.records.errors import InputError
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.tables import series_columns
from monitor.sources.tables.choosing import NUMBER, SIZED_CLASS, YES_OR_NO, Chooser
from monitor.sources.tables.header import DATE, Header, no_known_titles
from monitor.sources.tables.layout import Kind, Layout, WideColumn
from monitor.sources.tables.ncei import is_science_report
from monitor.sources.tables.synonyms import TIMES, WideTitle, header_score, resembles, squeezed

_ANY_CLASS = rf"{SIZED_CLASS}\+?|[ABCMX]"
_ZONED = r".*:\d\d(\.\d+)? ?(Z|(?![AP]M)[A-Z]{2,4}|[A-Z]*[+-]\d[\d:]*)"
_LOCAL = (
    r"(?<![A-Z])(LOCAL|CES?T|[BCIJKMP]ST|[CEMP]DT|(?<=\()EST|(UTC?|GMT) ?[+-]0?[1-9]\d?)(?![A-Z])"
)
_UTC = r"(etc/)?(Z|UTC?|GMT|TAI)|(UTC)?[+-]?0[0:.]*"
_OF_A_CLASS = r"\W*[ABCMX]([^a-z].*)?"


def recognise(header: Header, options: TableOptions) -> Layout:
    if not header_score(header.titles, options.columns)[1]:
        raise no_known_titles(header.titles, options)
    chooser = Chooser(header, options)
    layout = _flares(chooser) if _lists_flares(chooser) else _forecasts(chooser)
    _refuse_local_times(header, layout)
    return layout


def _refuse_local_times(header: Header, layout: Layout) -> None:
    """A cell with no zone is read as UTC, so another zone must not stand only beside it."""
    times = [source[-1] for name, source in layout.sources.items() if name in (*TIMES, "hour")]
    bare = [at for at in times if not header.is_empty(at) and header.share(at, _ZONED) < 1]
    for at, title in enumerate(header.titles if bare else ()):
        titled = at in bare and re.search(_LOCAL, title.upper())
        beside = squeezed(title) in ("timezone", "tz") and not header.is_empty(at)
        if titled or (beside and header.share(at, _UTC) < 1):
            raise InputError(
                f"{header.quoted(at)} says that the times are not in UTC; convert them, or write "
                "the offset after each, as 2024-01-31 22:00+09:00"
            )


def _lists_flares(chooser: Chooser) -> bool:
    header = chooser.header
    if header.stated.get("probability") is not None:
        return False
    of_forecasts = chooser.plain("outcome") or header.named("valid_from")
    if chooser.plain("probability"):
        plainly = 0 in header.named("start").values() and 0 in header.named("class").values()
        return plainly and not (of_forecasts or header.named("issued_at"))
    classes = _classes(chooser)
    # Beside sized classes, a column called X or x1 is a position.
    if any(header.mostly(at, SIZED_CLASS) for at in classes):
        return all(len(header.titles[at]) <= 2 for at in _wide_probabilities(chooser)) or bool(
            header.named("peak")
        )
    if _wide_probabilities(chooser):
        return False
    if classes and header.named("start"):
        return not header.named("issued_at")
    return not of_forecasts and bool(classes or header.named("start") or header.named("peak"))


def _classes(chooser: Chooser) -> dict[int, int]:
    """The columns that may hold classes. One with sizes beats one of bare letters."""
    header = chooser.header
    named = chooser.candidates(
        "class", lambda at: header.is_empty(at) or header.share(at, _ANY_CLASS) > 0.2
    )
    if "class" in header.stated:
        return named
    sized = {at: rank for at, rank in named.items() if header.share(at, SIZED_CLASS) > 0.2}
    unnamed = (at for at in chooser.unused if header.share(at, r"[ABCMX]\d\d?\.\d+") > 0.8)
    return sized or dict.fromkeys(unnamed, 0) or named


def _flares(chooser: Chooser) -> Layout:
    header = chooser.header
    classes = _classes(chooser)
    timed = chooser.take_time("start", "start")
    if not timed and (peaks := chooser.times("peak")) and not _has_times_of_day(chooser):
        at_peak = chooser.options.column_advice("start", header.titles[min(peaks)])
        raise InputError(f"the header lacks start; to place each flare by its peak, {at_peak}")
    question = ""
    if not (timed or chooser.take_time("start", "date")):
        lack = chooser.lacks("flares", "start", DATE)
        dated = [at for at in chooser.unused if header.mostly(at, DATE)]
        if not dated or not classes:
            raise lack
        chooser.sources["start"], question = (dated[0],), str(lack)
    chooser.take_hour("start")
    if not chooser.take("class", classes):
        raise chooser.lacks("flares", "class", _ANY_CLASS)
    if header.mostly(chooser.sources["class"][0], "[ABCMX]") and chooser.take("size"):
        chooser.sources["class"] += chooser.sources.pop("size")
    if is_science_report(header.titles) and "time" in header.titles:
        chooser.sources["peak"] = (header.titles.index("time"),)
    for name in sorted({"peak", "end"} - chooser.sources.keys(), reverse=True):
        chooser.take_time(name, name, day_of="start")
    chooser.take("region")
    return Layout("flares", header.titles, chooser.sources, question=question)


def _has_times_of_day(chooser: Chooser) -> bool:
    dates = chooser.times("date")
    return any(chooser.is_clock(at) or chooser.header.mostly(at, r".*\d:\d.*") for at in dates)


def _forecasts(chooser: Chooser) -> Layout:
    """Forecasts, or pairs if they come with their outcomes."""
    header, sources = chooser.header, chooser.sources
    wide = _take_probabilities(chooser)
    chooser.take("outcome")
    wide = _with_outcomes(chooser, wide)
    kind = _kind(chooser, wide)
    if kind == "forecasts":
        sources.pop("outcome", None)
    _take_window(chooser, kind)
    if "probability" not in sources and not wide:
        raise chooser.lacks(kind, "probability", rf"0?[.,]\d+(e-\d+)?|{NUMBER} ?%|[01]\.0*")
    for name in ("distribution", "spread"):
        chooser.take(name)
    for name in ("probability", "outcome"):
        if name in sources:
            chooser.ask_about_rivals(name)
    _ask_about_numbered_models(chooser, wide)
    layout = Layout(kind, header.titles, sources, wide)
    if kind == "forecasts" and "issued_at" not in sources:
        _refuse_lost_outcome(chooser, layout)
    series_columns.take(chooser, layout)
    return layout


def _wide_probabilities(chooser: Chooser) -> dict[int, WideTitle]:
    header = chooser.header
    return {
        at: says
        for at, says in header.wide.items()
        if at in chooser.unused
        and not says.is_outcome
        and (header.is_empty(at) or header.mostly(at, rf"{NUMBER}|\w+ ?\(.*"))
    }


def _take_probabilities(chooser: Chooser) -> list[WideColumn]:
    """One column of probabilities, or else those whose titles name an event or a lead."""
    header, options = chooser.header, chooser.options
    event = None if options.reader is Reader.ANALYSIS else options.event  # which picks a series
    if chooser.take("probability"):
        (at,) = chooser.sources["probability"]
        if at not in header.wide:
            return []
        titled = {chooser.sources.pop("probability")[0]: header.wide[at]}
    else:
        titled = {} if "probability" in header.stated else _wide_probabilities(chooser)
    letters = {says.event[0] for says in titled.values() if says.event}
    if event and len({says.event for says in titled.values()}) == 1 and letters:
        (stated,) = {says.event for says in titled.values()}
        if stated not in (event[0], event.partition("/")[0]) and (stated, event[0]) != ("X1+", "X"):
            raise InputError(f"the column {header.quoted(min(titled))} is not of the event {event}")
        titled = {at: replace(says, event=None) for at, says in titled.items()}  # M1+ for `p_M`
    for one, other in combinations(titled, 2):
        if titled[one] == titled[other] and header.cells(one) != header.cells(other):
            raise InputError(
                f"{header.quoted(one, other)} are titled as the same forecast. For the one that is "
                f"meant, {options.column_advice('probability', 'HEADER')}; if the other says "
                f"whether the event happened, also {options.column_advice('outcome', 'HEADER')}"
            )
    return [WideColumn(says, at) for at, says in titled.items()]


def _ask_about_numbered_models(chooser: Chooser, wide: list[WideColumn]) -> None:
    titles = [chooser.header.titles[each.probability] for each in wide if each.outcome is None]
    if titles[1:] and [t.upper() for t in titles] == [f"M{n + 1}" for n in range(len(titles))]:
        raise InputError(
            f"are {', '.join(titles)} classes of flare, or models? Title classes as M1+ and M2+; "
            "give each model a file of its own, with a column probability"
        )


def _with_outcomes(chooser: Chooser, wide: list[WideColumn]) -> list[WideColumn]:
    """Gives each column of probabilities the column of outcomes that names the same event."""
    header = chooser.header
    outcomes = {at: says for at, says in header.wide.items() if says.is_outcome}
    if "outcome" in chooser.sources:
        if len({(each.says.event, each.says.hours) for each in wide}) > 1:
            raise InputError(
                f"{header.quoted(*chooser.sources['outcome'])} cannot be the outcome of several "
                "events; for the column of probabilities that it belongs to, "
                + chooser.options.column_advice("probability", "HEADER")
            )
        return wide
    if not outcomes or "outcome" in header.stated:
        return wide
    paired = []
    for each in wide:
        says = header.wide[each.probability]
        own = [
            at
            for at, other in outcomes.items()
            if other.event == says.event
            and other.lead in (None, says.lead)
            and other.hours in (None, says.hours)
        ]
        if len(own) != 1:
            raise InputError(
                f"no one column is the outcome of {header.quoted(each.probability)}; to read it "
                f"alone, {chooser.options.column_advice('probability', 'HEADER')} for it and "
                f"{chooser.options.column_advice('outcome', 'HEADER')} for its outcome"
            )
        paired.append(replace(each, outcome=own[0]))
    return paired


def _kind(chooser: Chooser, wide: list[WideColumn]) -> Kind:
    named = chooser.header.named
    if any(each.outcome is not None for each in wide):
        return "pairs"
    if "outcome" not in chooser.sources:
        of_forecasts = wide or "probability" in chooser.sources or named("valid_from")
        return "forecasts" if of_forecasts or named("issued_at") else "pairs"
    # Whole forecasts are judged by the stored flares, whatever outcome stands beside them.
    whole = all(0 in named(each).values() for each in ("model", "event", "issued_at", "valid_from"))
    asked = "outcome" in chooser.header.stated or chooser.options.reader is Reader.ANALYSIS
    return "forecasts" if whole and not asked and 0 not in named("date").values() else "pairs"


def _take_window(chooser: Chooser, kind: Kind) -> None:
    header, options = chooser.header, chooser.options
    name = "date" if kind == "pairs" else "valid_from"
    titled = ["valid_from", "start", "date"]
    # A window's length is measured from its stated start, and not from the midnight of its date.
    bounded = header.named("valid_from") and header.named("valid_to")
    if kind == "pairs" and 0 in header.named("date").values() and not bounded:
        titled.reverse()
    # Beside a forecast, `flare_start` is the start of the flare that came, and not of the window.
    starts = (header.titles[at].lower() for at in header.named("start"))
    if "start" not in header.stated and any(t.startswith(("fl", "event", "goes")) for t in starts):
        titled.remove("start")
    chooser.take_time(name, *titled)
    by_start = chooser.sources.get(name, (None,))[-1] in header.named("start")
    chooser.take_time("valid_to", "valid_to", *(["end"] if by_start else []), day_of=name)
    if "valid_to" not in chooser.sources:
        chooser.take_hour(name)
    if kind == "forecasts":
        chooser.take_time("issued_at", "issued_at")
    if name not in chooser.sources and "issued_at" not in chooser.sources:
        if issued := chooser.times("issued_at"):
            raise InputError(
                "the table says when each forecast was issued, but not when its window opens; "
                "if it opens then, " + options.column_advice(name, header.titles[min(issued)])
            )
        raise chooser.lacks(kind, name, DATE)


def _refuse_lost_outcome(chooser: Chooser, layout: Layout) -> None:
    """With no issue time, the table is more likely pairs whose outcome has an unknown title."""
    header, options = chooser.header, chooser.options
    if "outcome" in header.stated:
        return
    of_series = {*header.named("lead"), *header.named("region"), *_wide_probabilities(chooser)}
    for at in sorted({*chooser.unused} - {*layout.used} - of_series):
        # Such as FL and NF, or 1 and -1; but a column `event` may well hold two events.
        two_labels = len({*header.cells(at)} - {""}) == 2 and not header.mostly(at, _OF_A_CLASS)
        if (
            header.share(at, YES_OR_NO) == 1
            or resembles(header.titles[at], "outcome")
            or (two_labels and at in header.named("outcome"))
        ):
            raise InputError(
                f"the header lacks outcome. If {header.quoted(at)} says whether the event "
                f"happened, {options.column_advice('outcome', header.titles[at])}; if the "
                f"table holds no outcomes, {options.column_advice('outcome', '')}"
            )
