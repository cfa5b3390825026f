"""The providers' formats, and how a saved file is matched to its reader."""

from collections.abc import Callable
from dataclasses import dataclass

from monitor.records import Batch
from monitor.sources import (
    donki,
    goes_flares,
    ises_xml,
    scoreboard,
    swpc_daypre,
    swpc_dsd,
    swpc_edited_events,
    swpc_event_reports,
    swpc_probabilities,
    swpc_rsga,
)
from monitor.sources.parsing import head, is_json_list_with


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
    Format(swpc_rsga.SOURCE, swpc_rsga.recognises, _nameless(swpc_rsga.read)),
    Format(swpc_daypre.SOURCE, swpc_daypre.recognises, _nameless(swpc_daypre.read)),
    Format(swpc_dsd.SOURCE, swpc_dsd.recognises, _nameless(swpc_dsd.read)),
    Format(
        swpc_event_reports.SOURCE, swpc_event_reports.recognises, _nameless(swpc_event_reports.read)
    ),
    Format(
        swpc_edited_events.SOURCE, swpc_edited_events.recognises, _nameless(swpc_edited_events.read)
    ),
    Format(swpc_probabilities.SOURCE, swpc_probabilities.recognises, swpc_probabilities.read_saved),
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
    _unused(
        "ncei_flare_report",
        lambda content: head(content).startswith(b"time,start_time,end_time,flare_id,xrsb_irrad,"),
        "an NCEI flare report, whose science-scale classes are not those that were forecast "
        "before 2020; SWPC's daily event reports have those",
    ),
)


def recognise(content: bytes) -> Format | None:
    """The provider's format that the content starts like, even if it is damaged further on."""
    return next((each for each in FORMATS if each.recognises(content)), None)
