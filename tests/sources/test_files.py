import bz2
import gzip
import io
import lzma
import tarfile
import tracemalloc
from datetime import date, datetime

import pytest

from monitor.records.errors import InputError
from monitor.sources import files
from monitor.sources.files import read_content, read_paths
from monitor.sources.tables import TableOptions

PAIRS = b"date,probability,outcome\n2024-03-04,0.25,1\n"


def tar(members, mode="w"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return save


def models(reading):
    return [model for batch in reading.batches for model in batch.pairs["model"]]


def test_folders_and_archives_are_read_in_order_of_name(tmp_path, save):
    inner = tar({"d.csv": PAIRS})
    save("x/all.tgz", tar({"./c.csv": PAIRS, "./b.csv": PAIRS, "in.tar": inner}, "w:gz"))
    first = save("a.csv.gz", gzip.compress(PAIRS))
    (tmp_path / "x/circle").symlink_to(tmp_path)
    seen = []
    reading = read_paths([tmp_path / "x", first, tmp_path], TableOptions(), seen.append)
    assert models(reading) == ["a", "b", "c", "d"]
    assert reading.files == len(seen) == 4
    assert seen[1] == f"{tmp_path}/x/all.tgz/b.csv"


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_content(module):
    assert read_content(module.compress(PAIRS), "a.csv").pairs.height == 1


def test_other_files_in_a_folder_are_named_or_ignored(tmp_path, save):
    for name in ("a.csv", "README.txt", ".git/b.csv", "~$c.xlsx", "._a.csv"):
        save(name, PAIRS)
    picture = save("plot.png", b"\x89PNG")
    save("stations.csv", b"name,height\nBoulder,1655\n")
    reading = read_paths([tmp_path])
    assert models(reading) == ["a"]
    assert [name for name, _ in reading.unread] == [
        str(tmp_path / name) for name in ("README.txt", "plot.png", "stations.csv")
    ]
    with pytest.raises(InputError, match=r"plot\.png"):
        read_paths([tmp_path, picture])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.txt", PAIRS.replace(b"0.25", b"high")),
        ("b.csv", PAIRS.replace(b"outcome", b"outcom")),
        ("b.csv", bytes(range(256))),
        ("b.csv", b""),
        ("b.json", b'[{"date": "2024-03-04", "probability": 0.1, "outcome": 1},]'),
    ],
)
def test_a_bad_table_anywhere_refuses_everything(save, name, content):
    with pytest.raises(InputError, match=f"all.tar/{name}: "):
        read_paths([save("all.tar", tar({"a.csv": PAIRS, name: content}))])


def test_a_damaged_report_is_skipped_unless_it_is_all_there_is(shared, save):
    archive = shared / "data/swpc/rsga/2016_RSGA.tar.gz"
    reading = read_paths([archive])
    ((name, _),) = reading.unread
    assert name.endswith("20160722RSGA.txt")
    with tarfile.open(archive) as reports:
        assert reading.files == sum(member.isfile() for member in reports) - 1
        damaged = save("cut.txt", reports.extractfile("2016_RSGA/20160722RSGA.txt").read())
    with pytest.raises(InputError, match=r"cut\.txt: "):
        read_paths([damaged])
    assert read_paths([damaged, save("a.csv", PAIRS)]).unread[0][0] == str(damaged)


WHOLE = tar({"a.csv": PAIRS, "b.csv": PAIRS})


@pytest.mark.parametrize(
    "content",
    [WHOLE[:520], WHOLE[:1024], WHOLE[:1100], WHOLE[:1024] + b"x" * 9216, b""]
    + [module.compress(WHOLE)[:-10] for module in (gzip, bz2, lzma)],
    ids=len,
)
def test_a_damaged_archive_is_refused(save, content):
    with pytest.raises(InputError, match=r"all\.tar: .*damaged or cut off"):
        read_paths([save("all.tar", content)])


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no forecasts or flares"):
        read_paths([tmp_path])
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_paths([tmp_path / "absent.csv"])


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("MAX_FILE_BYTES", 10),
        ("MAX_FILE_BYTES", 5000),
        ("MAX_ARCHIVE_MEMBERS", 2),
        ("MAX_ARCHIVE_DEPTH", 1),
    ],
)
def test_limits(monkeypatch, save, limit, value):
    monkeypatch.setattr(files, limit, value)
    with pytest.raises(InputError, match="limit"):
        read_paths([save("all.tgz", tar({"inner.tar": WHOLE}, "w:gz"))])


def test_a_file_that_unpacks_past_the_limit_is_refused_without_being_held(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 8_000_000)
    packed = gzip.compress(bytes(9_000_000))
    tracemalloc.start()
    with pytest.raises(InputError, match="larger than the limit"):
        read_content(packed, "a.csv.gz")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000


def listings(reading):
    return [
        (each.coverage.start.day, each.coverage.end.day, each.coverage.floor, each.flares.height)
        for batch in reading.batches
        for each in batch.listings
    ]


@pytest.fixture
def flare_tables(tmp_path, save):
    save("a.csv", b"start,class\n2024-03-01,M1\n2024-03-06,M2\n")
    save("b.csv", b"start,class\n2024-03-05,C1\n2024-03-06,M2\n2024-03-08,C3\n")
    save("c.csv", b"start,class\n2024-03-20,X1\n")
    return [tmp_path]


def test_flare_tables_become_one_list_and_gaps_stay_uncovered(flare_tables):
    assert listings(read_paths(flare_tables, TableOptions(min_class="C"))) == [
        (1, 5, 10_000, 1),
        (5, 7, 10_000, 2),
        (7, 9, 10_000, 1),
        (20, 21, 10_000, 1),
    ]


def test_tables_under_one_stated_period_do_not_erase_each_other(flare_tables):
    reading = read_paths(
        flare_tables, TableOptions(covers=(date(2024, 3, 1), date(2024, 3, 30)), min_class="C")
    )
    assert listings(reading) == [(1, 31, 10_000, 5)]
    assert reading.batches[0].listings[0].flares["start"][-1] == datetime(2024, 3, 20)


def test_a_period_that_misses_every_flare_is_taken_for_a_slip(flare_tables):
    with pytest.raises(InputError, match="no listed flare is inside --covers"):
        read_paths(
            flare_tables, TableOptions(covers=(date(2023, 3, 1), date(2023, 3, 30)), min_class="C")
        )
