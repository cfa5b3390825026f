"""The walk through files, folders and tar archives. Nothing is unpacked to disk."""

import bz2
import gzip
import lzma
import os
import tarfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedIOBase, BytesIO
from pathlib import Path, PurePath

from monitor.records.batches import Batch, Observations
from monitor.records.days import Days
from monitor.records.errors import InputError
from monitor.records.events import class_name
from monitor.records.limits import (
    MAX_ARCHIVE_DEPTH,
    MAX_ARCHIVE_MEMBERS,
    MAX_FILE_BYTES,
    MIB,
    check_size,
)
from monitor.sources.contradictions import models_of, refuse_contradictions
from monitor.sources.formats import recognise
from monitor.sources.tables import (
    NO_OPTIONS,
    NotATableError,
    TableOptions,
    read_table,
    with_one_flare_list,
)
from monitor.sources.tables.batch import TableBatch
from monitor.sources.tables.completeness import swpc_counts, vouched_floor
from monitor.sources.tables.repeats import respellings
from monitor.sources.tables.synonyms import same_title

_COMPRESSIONS: dict[bytes, Callable[[BytesIO], BufferedIOBase]] = {
    b"\x1f\x8b": lambda packed: gzip.GzipFile(fileobj=packed),
    b"BZh91AY": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_TABLES_LISTED = 30

ReadTable = Callable[[TableOptions], TableBatch]


class DamagedReportError(InputError):
    """A provider's file cannot be read. The user cannot mend it, so the others go in without it."""


@dataclass
class Reading:
    batches: list[Batch]  # in the order of the files' names
    names: list[str]  # of the file that each batch is from
    unread: list[tuple[str, str]]  # each file's name, and why

    @property
    def files(self) -> int:
        return len(self.names)

    @property
    def skipped(self) -> Counter[str]:
        return sum((Counter(batch.skipped) for batch in self.batches if batch.skipped), Counter())

    def account(self, stored_models: Collection[str] = ()) -> Iterator[str]:
        """How the files were read, and what was left out. Tables read alike are described once."""
        files = defaultdict(list)
        models: set[str] = set()
        for name, batch in zip(self.names, self.batches, strict=True):
            if isinstance(batch, TableBatch):
                files[batch.notes].append(name)
                models.update(models_of(batch) if stored_models else ())
        for (layout, *notes), (name, *others) in list(files.items())[:_TABLES_LISTED]:
            yield f"{name}{f' and {len(others):,} more' if others else ''}: {layout}"
            yield from (f"  {note}" for note in notes)
        if unlisted := sum(map(len, list(files.values())[_TABLES_LISTED:])):
            yield f"{unlisted:,} more tables: give fewer at a time to see how they are read"
        for model, stored in respellings([*stored_models, *sorted(models)]):
            if model not in stored_models:
                yield (
                    f"the new model {model!r} differs from the stored {stored!r} only in case or "
                    "punctuation, and is scored apart from it; `withdraw` takes back a slip"
                )
        yield from (f"skipped {rows:,}: {why}" for why, rows in self.skipped.items())
        yield from (f"skipped {name}: {why}" for name, why in self.unread)


def read_content(content: bytes, name: str, options: TableOptions = NO_OPTIONS) -> Batch:
    """The records of one file of any supported format, compressed or not."""
    content = _decompressed(content, name)
    check_size(f"{name}: the file", len(content), MAX_FILE_BYTES)
    if not (provider := recognise(content)):
        return read_table(content, name, options)
    try:
        return provider.read(content, name)
    except InputError as error:
        raise DamagedReportError(f"{name}: {error}") from None


def read_paths(
    paths: Sequence[Path],
    options: TableOptions = NO_OPTIONS,
    progress: Callable[[str], None] = lambda name: None,
    stored: Callable[[Days], Observations | None] = lambda days: None,
    frames: Sequence[tuple[str, ReadTable]] = (),
) -> Reading:
    """Everything in `paths` and the named `frames`, the same in any order.

    `progress` is told each file's name. A table of flares is checked against SWPC's records,
    both among the files and `stored`.
    """
    batches: list[Batch] = []
    names: list[str] = []
    unread: list[tuple[str, str]] = []
    flare_tables: dict[int, ReadTable] = {}
    for name, read in frames:
        if (table := read(options)).flare_list:
            flare_tables[len(names)] = read
        batches.append(table)
        names.append(name)
    for path, named in _files(paths):
        shown = _printable(str(path))
        for name, content in _Unpacker().members(shown, _read(path, shown)):
            progress(name)
            direct = named and name == shown
            try:
                if not direct and _is_documentation(name):
                    raise NotATableError("documentation")
                batch = read_content(content, name, options)
            except (NotATableError, DamagedReportError) as error:
                if direct and (isinstance(error, NotATableError) or len(paths) == 1):
                    raise
                unread.append((name, str(error).removeprefix(f"{name}: ")))
                continue
            if isinstance(batch, TableBatch) and batch.flare_list:
                flare_tables[len(names)] = partial(read_table, content, name)
            batches.append(batch)
            names.append(name)
    if not names:
        reasons = "".join(f"\n{name}: {why}" for name, why in unread[:5])
        where = _printable(", ".join(map(str, paths[:5])))
        raise InputError(f"no forecasts or flares could be read from {where}{reasons}")
    _refuse_unused_columns(batches, options)
    refuse_contradictions(list(zip(names, batches, strict=True)))
    reading = Reading(batches, names, unread)
    if flare_tables and not options.is_feed:  # which takes no flares at all
        _vouch_for_lists(reading, flare_tables, options, stored)
    return replace(reading, batches=with_one_flare_list(reading.batches, options))


def _vouch_for_lists(
    reading: Reading,
    readers: dict[int, ReadTable],
    options: TableOptions,
    stored: Callable[[Days], Observations | None],
) -> None:
    """Refuses the tables of flares, or leaves each listed from the class that is vouched for."""
    tables = {at: each for at, each in enumerate(reading.batches) if isinstance(each, TableBatch)}
    lists = {at: each.flare_list for at, each in tables.items() if each.flare_list}
    edges = [edge.date() for each in lists.values() for period in each.periods for edge in period]
    swpc = swpc_counts(reading.batches, stored(Days(min(edges), max(edges))))
    try:
        floor, why = vouched_floor(list(lists.values()), swpc, options)
    except InputError as error:
        others = f" and {len(lists) - 1:,} more" if len(lists) > 1 else ""
        raise InputError(f"{reading.names[min(lists)]}{others}: {error}") from None
    from_floor = options.model_copy(update={"min_class": class_name(floor)})
    for at, each in lists.items():
        table = tables[at]
        if each.floor < floor:
            table = readers[at](from_floor)
        reading.batches[at] = replace(table, notes=(*table.notes, why))


def _refuse_unused_columns(batches: Sequence[Batch], options: TableOptions) -> None:
    """Otherwise a mistyped header would be ignored, and a synonym used in its place."""
    if options.is_feed:  # whose options serve many files, read one at a time
        return
    titles = {title for each in batches if isinstance(each, TableBatch) for title in each.titles}
    for name, header in options.columns.items():
        if header and not any(same_title(header, title) for title in titles):
            raise InputError(f"--column {name}: no table has a column {header!r}")


def _files(paths: Sequence[Path]) -> list[tuple[Path, bool]]:
    """Each file once, in order, and whether the user named it."""
    found: dict[str, tuple[Path, bool]] = {}
    entered: set[str] = set()  # links may lead in a circle

    def enter(folder: Path) -> None:
        if (real := os.path.realpath(folder)) in entered:
            return
        entered.add(real)
        for path in sorted(folder.iterdir()):
            if _is_hidden(path.name):
                continue
            if path.is_dir():
                enter(path)
            elif path.is_file() or not path.exists():  # a broken link is reported when read
                found.setdefault(os.path.realpath(path), (path, False))

    try:
        for path in sorted(paths):
            if path.is_dir():
                enter(path)
            else:
                found[os.path.realpath(path)] = (path, True)
    except OSError as error:
        raise InputError(f"{_printable(str(error.filename))}: {error.strerror}") from None
    return sorted(found.values())


def read_file(path: Path) -> bytes:
    """One file's content, unpacked if it is compressed."""
    name = _printable(str(path))
    return _decompressed(_read(path, name), name)


def _read(path: Path, name: str) -> bytes:
    try:
        check_size(f"{name}: the file", path.stat().st_size, MAX_FILE_BYTES)
        with path.open("rb") as file:
            content = BytesIO()
            while block := file.read(MIB):  # a pipe states no size
                check_size(f"{name}: the file", content.tell() + len(block), MAX_FILE_BYTES)
                content.write(block)
            return content.getvalue()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None


def _decompressed(content: bytes, name: str, taken: int = 0) -> bytes:
    """`taken` is how much of the limit the archives around it have used."""
    for signature, opener in _COMPRESSIONS.items():
        if content.startswith(signature):
            try:
                # Seeking unpacks without keeping anything, so a refusal takes no memory.
                size = opener(BytesIO(content)).seek(MAX_FILE_BYTES + 1)
                check_size(f"{name}: unpacked, it", taken + size, MAX_FILE_BYTES)
                return opener(BytesIO(content)).read(size)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"{name}: the file is damaged or cut off ({error})") from None
    return content


class _Unpacker:
    """Opens one file, and holds it and the archives inside it to one set of limits."""

    def __init__(self) -> None:
        self.size = 0
        self.count = 0

    def members(self, name: str, content: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
        """The files in an archive; any other file is its own only member."""
        unpacked = _decompressed(content, name, max(0, self.size - len(content)))
        if unpacked[257:262] != b"ustar" and not name.lower().endswith(_ARCHIVE_SUFFIXES):
            self._add(name, len(unpacked) - len(content))
            yield name, unpacked
            return
        if depth >= MAX_ARCHIVE_DEPTH:
            raise InputError(f"{name}: archives are nested over the limit of {MAX_ARCHIVE_DEPTH}")
        try:
            with tarfile.open(fileobj=BytesIO(unpacked), mode="r:") as archive:
                for member in self._list(name, archive, unpacked):
                    if file := archive.extractfile(member):
                        inner = f"{name}/{_printable(member.name.removeprefix('./'))}"
                        yield from self.members(inner, file.read(), depth + 1)
        except tarfile.TarError as error:
            raise InputError(f"{name}: the archive is damaged or cut off ({error})") from None

    def _list(self, name: str, archive: tarfile.TarFile, content: bytes) -> list[tarfile.TarInfo]:
        files = []
        for member in archive:
            self.count += 1
            if self.count > MAX_ARCHIVE_MEMBERS:
                raise InputError(f"{name}: more files than the limit of {MAX_ARCHIVE_MEMBERS:,}")
            self._add(name, member.size)
            if member.isfile() and not any(map(_is_hidden, PurePath(member.name).parts)):
                files.append(member)
        # tarfile takes a damaged or missing header for the archive's end.
        end = content[archive.offset : archive.offset + 2 * tarfile.BLOCKSIZE]
        if not end or any(end):
            raise tarfile.ReadError("its end is missing")
        return sorted(files, key=lambda member: member.name)

    def _add(self, name: str, size: int) -> None:
        self.size += size
        check_size(f"{name}: unpacked, it", self.size, MAX_FILE_BYTES)


def _is_hidden(name: str) -> bool:
    """Dot files, Excel's lock files and the litter of macOS."""
    return name != ".." and name.startswith((".", "~$", "__MACOSX"))


def _is_documentation(name: str) -> bool:
    """A README is not read, since its examples may look like tables."""
    path = PurePath(name.lower())
    return path.stem == "readme" or path.suffix in (".md", ".rst")


def _printable(name: str) -> str:
    """A file's name may hold bytes that are no text, and codes that would steer a terminal."""
    text = name.encode(errors="surrogateescape").decode(errors="replace")
    return "".join("?" if ord(each) < 32 or 127 <= ord(each) < 160 else each for each in text)
