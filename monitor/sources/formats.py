"""The providers' formats, and how a saved file is matched to its reader."""

from collections.abc import Callable
from dataclasses import dataclass

from monitor.records.batches import Batch
from monitor.sources.ccmc import donki, ises_xml, scoreboard
from monitor.sources.parsing import is_json_list_with
from monitor.sources.swpc import (
    daypre,
    dsd,
    edited_events,
    event_reports,
    goes_flares,
    probabilities,
    rsga,
)


@dataclass(frozen=True)
class Format:
    source: str
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, str], Batch]  # the content, and the file's name


def _nameless(read: Callable[[bytes], Batch]) -> Callable[[bytes, str], Batch]:
    """For a format whose content says everything."""
    return lambda content, _name: read(content)


def _unused(source: str, recognises: Callable[[bytes], bool], reason: str) -> Format:
    """A sound file that would score wrongly. It is skipped, and the reason says what to use."""
    return Format(source, recognises, lambda _content, _name: Batch(source, skipped={reason: 1}))


FORMATS = (
    Format(rsga.SOURCE, rsga.recognises, _nameless(rsga.read)),
    Format(daypre.SOURCE, daypre.recognises, _nameless(daypre.read)),
    Format(dsd.SOURCE, dsd.recognises, _nameless(dsd.read)),
    Format(event_reports.SOURCE, event_reports.recognises, _nameless(event_reports.read)),
    Format(edited_events.SOURCE, edited_events.recognises, _nameless(edited_events.read)),
    Format(probabilities.SOURCE, probabilities.recognises, probabilities.read_saved),
    Format(goes_flares.SOURCE, goes_flares.recognises, _nameless(goes_flares.read)),
    Format(donki.SOURCE, donki.recognises, _nameless(donki.read)),
    Format(scoreboard.SOURCE, scoreboard.recognises, scoreboard.read_saved),
    Format(ises_xml.SOURCE, ises_xml.recognises, _nameless(ises_xml.read)),
    _unused(
        "swpc_regions",
        lambda content: is_json_list_with(content, "observed_date", "c_flare_probability"),
        "a solar_regions.json file, which says neither when its forecasts were issued nor for "
        "which day; the 3-day predictions do",
    ),
    _unused(
        "goes_latest_flare",
        lambda content: is_json_list_with(content, "current_class", "begin_class"),
        "an xray-flares-latest.json file, whose one flare covers no period; the 7-day list does",
    ),
)


def recognise(content: bytes) -> Format | None:
    """The provider's format that the content starts like, even if it is damaged further on."""
    return next((each for each in FORMATS if each.recognises(content)), None)
