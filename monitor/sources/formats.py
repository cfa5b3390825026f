"""The providers' formats, and how a saved file is matched to its reader."""

from collections.abc import Callable
from dataclasses import dataclass

from monitor.records import Batch
from monitor.sources import swpc_daypre, swpc_dsd, swpc_rsga


@dataclass(frozen=True)
class Format:
    source: str
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, str], Batch]  # the content, and the file's name


def _nameless(read: Callable[[bytes], Batch]) -> Callable[[bytes, str], Batch]:
    """For a format whose content says everything."""
    return lambda content, _name: read(content)


FORMATS = (
    Format(swpc_rsga.SOURCE, swpc_rsga.recognises, _nameless(swpc_rsga.read)),
    Format(swpc_daypre.SOURCE, swpc_daypre.recognises, _nameless(swpc_daypre.read)),
    Format(swpc_dsd.SOURCE, swpc_dsd.recognises, _nameless(swpc_dsd.read)),
)


def recognise(content: bytes) -> Format | None:
    """The provider's format that the content starts like, even if it is damaged further on."""
    return next((each for each in FORMATS if each.recognises(content)), None)
