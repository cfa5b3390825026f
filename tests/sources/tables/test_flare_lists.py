"""Odd rows in a list of flares, and the classes and days for which a list is complete."""

from datetime import date, datetime, timedelta

import polars as pl
import pytest

from monitor.records.errors import InputError
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.files import read_paths

SOUND = ("2024-05-01 04:00,,,C2.0", "2024-05-02 04:00,,,C3.0", "2024-05-03 04:00,,,C4.0")
HEADER = "start,peak,end,class"


def may(day, hour=0, minute=0):
    return datetime(2024, 5, day, hour, minute)


def periods(batch):
    return [(each.coverage.start.date(), each.coverage.end.date()) for each in batch.listings]


@pytest.mark.parametrize(
    ("cells", "peak", "end"),
    [
        ("2024-05-01 00:04,2024-05-01 00:15", may(2, 0, 4), may(2, 0, 15)),
        ("2358,0012", may(1, 23, 58), may(2, 0, 12)),
        ("2024-05-01 23:40,2024-05-02 00:15", None, may(2, 0, 15)),
        ("2024-05-01T//://Z,Unk", None, None),
    ],
)
def test_a_peak_or_end_is_on_the_next_day_or_is_left_out(read, cells, peak, end):
    (listing,) = read(HEADER, f"2024-05-01 23:50,{cells},M1.4").listings
    assert listing.flares.rows() == [(may(1, 23, 50), peak, end, 140_000, 0)]


@pytest.mark.parametrize(
    ("row", "doubted", "sure_from"),
    [
        ("2024-05-02 09:00,2024-05-02 09:10,,", (may(2, 9), may(2, 9, 11)), None),
        ("2024-05-02 09:00,,,M0.0", (may(2, 9), may(2, 9, 1)), None),
        ("2024-05-02 9:99,,,M1.0", (may(2), may(3)), 1_000_000),
        ("?,2024-05-02 09:00,,C5.0", (may(2, 3), may(2, 9, 1)), 100_000),
        ("2042-05-02 08:50,2024-05-02 09:00,2024-05-02 09:10,X1", (may(2, 3), may(2, 9, 1)), None),
        ("####-05-02,,,X1.0", (may(2, 4), may(3, 4, 1)), None),
    ],
)
def test_an_odd_flare_leaves_its_time_uncovered_for_its_classes(read, row, doubted, sure_from):
    batch = read(HEADER, *SOUND[:2], row, SOUND[2])
    whole, doubt, *sure = (listing.coverage for listing in batch.listings)
    assert (whole.start, whole.end, len(batch.listings[0].flares)) == (may(1), may(4), 3)
    assert (doubt.start, doubt.end, doubt.complete) == (*doubted, False)
    assert [each.floor for each in sure] == ([sure_from] if sure_from else [])
    assert list(batch.skipped.values()) == [1]
    assert any(note.startswith("skipped, line 4: ") for note in batch.notes)


@pytest.mark.parametrize("row", ["2024-05-02 09:00,,,A0.0", "?,,,B5.0", "Total,,,3"])
def test_an_odd_row_that_cannot_matter_costs_no_time(read, row):
    batch = read(HEADER, *SOUND, row)
    assert periods(batch) == [(date(2024, 5, 1), date(2024, 5, 4))]
    assert list(batch.skipped.values()) == [1]


def test_a_bare_letter_may_reach_the_least_class(read):
    batch = read("start,class", "2024-05-01 04:00,M6.0", "2024-05-02 04:00,M", min_class="M5")
    _, doubt, sure = (listing.coverage for listing in batch.listings)
    assert (doubt.start, doubt.complete, sure.floor) == (may(2, 4), False, 1_000_000)


def test_a_flare_that_could_be_anywhere_refuses_the_list(read):
    with pytest.raises(InputError, match=r"line 4: start: .*'\?'"):
        read(HEADER, SOUND[1], SOUND[0], "?,,,X1.0", SOUND[2])


def test_unclear_dates_refuse_a_list_though_most_rows_are_sound(read):
    with pytest.raises(InputError, match=r"line 5: .*--date-order"):
        read(HEADER, *SOUND, "05/04/2024 04:00,,,C4.0")


def every(step, days, flare):
    return [f"{date(2023, 1, 1) + timedelta(day)} 04:00,{flare}" for day in days if not day % step]


def test_a_hole_far_longer_than_the_lists_rate_allows_is_uncovered(read):
    rows = every(3, [*range(91), *range(240, 331)], "M1.0")
    batch = read("start,class", *rows)
    assert periods(batch) == [
        (date(2023, 1, 1), date(2023, 4, 2)),
        (date(2023, 8, 29), date(2023, 11, 28)),
    ]
    assert "between 2023-04-01 and 2023-08-29" in batch.notes[-1]
    covers = (date(2023, 1, 1), date(2023, 11, 27))
    assert len(read("start,class", *rows, covers=covers).listings) == 1


def test_a_mistyped_year_does_not_make_a_decade_quiet(read):
    batch = read("start,class", "2012-12-29T07:11,M1.2", "2022-12-29T18:26,M2.4")
    assert [end - start for start, end in periods(batch)] == [timedelta(1)] * 2


def test_the_real_sun_is_taken_as_complete_outside_its_minima(shared, read):
    counts = pl.concat(b.daily_counts for b in read_paths([shared / "data/swpc/dsd"]).batches)
    for letters in ("cmx", "mx"):
        rows = [
            f"{day['day']} 00:{n:02},{letter.upper()}1.0"
            for day in counts.unique("day").iter_rows(named=True)
            for letter in letters
            for n in range(day[letter] or 0)
        ]
        covered = periods(read("start,class", *rows))
        holes = [end.year for _, end in covered[:-1]]
        assert holes == {"cmx": [2019], "mx": [2008, 2017]}[letters]


def test_one_files_least_class_is_not_claimed_for_anothers_period(tmp_path):
    (tmp_path / "jan.csv").write_text("start,class\n2024-01-05T07:11,C2\n")
    (tmp_path / "feb.csv").write_text("start,class\n2024-02-05T07:11,M1\n")
    options = TableOptions(reader=Reader.IMPORT, covers=(date(2024, 1, 1), date(2024, 2, 29)))
    with pytest.raises(InputError, match="is this list complete"):
        read_paths([tmp_path], options)
    reading = read_paths([tmp_path], options.model_copy(update={"min_class": "C"}))
    assert [len(each.flares) for batch in reading.batches for each in batch.listings] == [2]


def test_a_yearly_xray_report(read):
    def line(times, size, region=""):
        return f"31777{times:<54}{size:<8}GOES 1.0E-02 {region:>5}"

    (listing,) = read(
        line("920301  0510E0535D0514US10W20SF", "C 16", 7070),
        line("920301  2350 2412 2403", "X105"),
        line("920302  0100 0110", "C 5"),
    ).listings
    assert listing.flares.with_columns(pl.col(pl.Datetime).dt.strftime("%y %d %H%M")).rows() == [
        ("92 01 0510", "92 01 0514", "92 01 0535", 16_000, 7070),
        ("92 01 2350", "92 02 0003", "92 02 0012", 10_500_000, 0),
        ("92 02 0100", None, "92 02 0110", 10_001, 0),
    ]
