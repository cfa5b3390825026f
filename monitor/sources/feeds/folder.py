"""The watched folder: each file is read when it is new or changed, and has stopped changing."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

import polars as pl

from monitor.records.batches import Batch
from monitor.records.documents import Delivery, Document
from monitor.settings.tables import TableSettings
from monitor.sources.feeds.feed import Fetched
from monitor.sources.feeds.own import options_text, refuse_observations
from monitor.sources.files import read_paths

NAME = "folder"
REST_SECONDS = 1.5
# Text that stops in mid-line may end in half a number, such as 0.3 for 0.35. In other formats, a
# file that is cut short cannot be read at all.
MID_LINE_REST_SECONDS = 30

_TEXT = ("", ".csv", ".tsv", ".txt", ".dat")
_IGNORED_STARTS = (".", "~$", "__macosx", "readme")
_IGNORED_ENDS = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".bak", "~", ".md")


Deliveries = Mapping[
    str, Delivery
]  # what the database remembers, by each file's path in the folder


class _Version(NamedTuple):
    modified: int
    changed: int
    size: int


class Folder:
    def __init__(self, path: Path, options: TableSettings) -> None:
        self._path = path
        self._options = options.for_feed()
        self._options_text = options_text(options)
        self._seen: dict[Path, tuple[_Version, float]] = {}  # and since when
        self._offered: dict[Path, _Version] = {}
        self._taken: dict[Path, _Version] = {}
        self._refused: dict[Path, str] = {}

    @property
    def has_files_at_rest(self) -> bool:
        return any(self._rests_at(path) <= time.monotonic() for path in self._waiting())

    def seconds_until_rest(self) -> float:
        """Until the files that the last look left can all be read, unless they change again."""
        now = time.monotonic()
        return max([0, *(self._rests_at(path) - now for path in self._waiting())])

    def look(self, recall: Callable[[], Deliveries]) -> Fetched:
        """The files at rest that have not been read before, and all standing errors."""
        fetched, now = Fetched(), time.monotonic()
        found = dict(self._files(fetched))
        self._seen = {
            path: seen if (seen := self._seen.get(path)) and seen[0] == version else (version, now)
            for path, version in found.items()
        }
        self._taken = {path: v for path, v in self._taken.items() if found.get(path) == v}
        self._refused = {path: why for path, why in self._refused.items() if path in self._taken}
        fetched.errors |= {self._label(path): why for path, why in self._refused.items()}
        self._offered = {}
        if self._waiting():
            self._read_waiting(recall(), now, fetched)
        return fetched

    def acknowledge(self, errors: dict[str, str]) -> None:
        """Note that the last look is stored. Files in `errors` are read again once they change."""
        self._taken |= self._offered
        labels = {path: self._label(path) for path in self._offered}
        self._refused |= {path: errors[label] for path, label in labels.items() if label in errors}

    def read_again(self, labels: Collection[str]) -> None:
        """Have the next look offer these files, although they have not changed."""
        self._taken = {p: v for p, v in self._taken.items() if self._label(p) not in labels}

    def _files(self, fetched: Fetched) -> Iterator[tuple[Path, _Version]]:
        def unreadable(error: OSError) -> None:
            fetched.errors[_storable(str(error.filename))] = str(error.strerror)

        for parent, folders, names in os.walk(self._path, onerror=unreadable):
            folders[:] = filter(_is_wanted, folders)
            for path in (Path(parent, name) for name in names if _is_wanted(name)):
                if version := _version(path):
                    yield path, version

    def _waiting(self) -> set[Path]:
        return self._seen.keys() - self._taken.keys() - self._offered.keys()

    def _read_waiting(self, memory: Deliveries, now: float, fetched: Fetched) -> None:
        by_name: dict[tuple[str, int], list[Delivery]] = {}
        for label, each in memory.items():
            by_name.setdefault((PurePath(label).name, each.length), []).append(each)
        for path in sorted(self._waiting(), key=lambda path: (self._seen[path][0], path)):
            label, version = self._label(path), self._seen[path][0]
            last = memory.get(label)
            # A file that has only been moved to another subfolder is not new.
            twins = [last] if last else by_name.get((PurePath(label).name, version.size), [])
            if same := self._same_as_one_of(path, twins):
                self._offered[path] = version
                if not last:
                    fetched.documents[label] = same
            elif now >= self._rests_at(path):
                self._read(path, fetched)

    def _same_as_one_of(self, path: Path, deliveries: list[Delivery]) -> Document | None:
        if all(each.length != self._seen[path][0].size for each in deliveries):
            return None
        try:
            document = self._document(path)
        except OSError:  # reading it will say why
            return None
        return document if any(map(document.is_same_as, deliveries)) else None

    def _rests_at(self, path: Path) -> float:
        return self._seen[path][1] + _rest_seconds(path)

    def _read(self, path: Path, fetched: Fetched) -> None:
        version, label = self._seen[path][0], self._label(path)
        batch, document, error = None, None, None
        try:
            reading = read_paths([path], self._options)
            error = "; ".join(f"{name}: {why}" for name, why in reading.unread)
            batch = _joined([refuse_observations(each) for each in reading.batches])
            document = self._document(path)
        except Exception as refusal:  # whatever is wrong with one file, the others are read
            error = str(refusal).removeprefix(f"{path}: ") or repr(refusal)
        if _version(path) != version:
            return
        self._offered[path] = version
        if error:
            fetched.errors[label] = error
        if batch and document:
            fetched.batches[label] = batch
            # An archive with a bad member matches no later reading, so a restart names it again.
            digest = "" if error else document.digest
            fetched.documents[label] = replace(document, digest=digest)

    def _document(self, path: Path) -> Document:
        with path.open("rb") as file:
            digest, length = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
        text = path.read_bytes() if path.suffix.lower() in _TEXT else b""
        return Document(digest, length, self._options_text, text)

    def _label(self, path: Path) -> str:
        return _storable(str(path.relative_to(self._path)))


def _joined(batches: list[Batch]) -> Batch:
    """An archive holds several batches, which are joined into one."""
    return replace(
        batches[0],
        forecasts=pl.concat(batch.forecasts for batch in batches),
        pairs=pl.concat(batch.pairs for batch in batches),
        skipped=sum((Counter(batch.skipped) for batch in batches), Counter()),
    )


def _storable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _is_wanted(name: str) -> bool:
    return not (name.lower().startswith(_IGNORED_STARTS) or name.lower().endswith(_IGNORED_ENDS))


def _version(path: Path) -> _Version | None:
    """None for a file that is gone, or has nothing in it yet; a pipe has no size either."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return _Version(stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size) if stat.st_size else None


def _rest_seconds(path: Path) -> float:
    try:
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            stops_in_mid_line = path.suffix.lower() in _TEXT and file.read(1) not in b"\r\n"
    except OSError:  # reading it will say why
        return REST_SECONDS
    return MID_LINE_REST_SECONDS if stops_in_mid_line else REST_SECONDS
