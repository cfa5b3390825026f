"""Where a file leaves doubt, the reader asks, and its advice leads to the right records."""

import re
import shlex
from datetime import date, datetime, timedelta

import polars as pl
import pytest

from monitor.records.errors import InputError
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.files import read_paths
from monitor.sources.tables import NotATableError

MAY = datetime(2024, 5, 1)
NCEI = "time,start_time,end_time,flare_id,xrsb_irrad,flare_class,active_region"


@pytest.fixture
def files(tmp_path):
    def read(*others, options=None, **tables):
        for name, lines in tables.items():
            (tmp_path / f"{name}.csv").write_text("\n".join(lines))
        paths = [*others, *(tmp_path / f"{name}.csv" for name in tables)]
        return read_paths(paths, TableOptions(reader=Reader.IMPORT, **options or {}))

    return read


def listed(batches):
    return pl.concat(e.flares for b in batches if b.source == "table" for e in b.listings)


def answers(refusal):
    """Each --column that the message advises."""
    advised = re.findall(r"--column ('[^']*'|[^\s;]*)", str(refusal.value))
    return [dict([shlex.split(each)[0].split("=")]) for each in advised]


@pytest.mark.parametrize(
    ("classes", "likely"),
    [
        (["B4.0", "B5.0", "B6.1", "C3.0", "M2.0"], "C"),
        (["M1.4", "C3.0", "M2.0"], "M"),
        (["X1.1", "M9.0", "X2.0"], "X"),
        ([f"M{5 + n / 4}" for n in range(1, 12)], "M5"),
    ],
)
def test_a_list_is_complete_only_on_the_users_word(files, classes, likely):
    rows = [
        "start,class",
        *(f"2024-05-{n + 1:02} 04:{n * n % 60:02},{c}" for n, c in enumerate(classes)),
    ]
    with pytest.raises(
        InputError, match=rf"ours.csv: is this list complete\?.* --min-class {likely}$"
    ):
        files(ours=rows)
    assert "on your word" in "".join(files(ours=rows, options={"min_class": likely}).account())


@pytest.fixture(scope="module")
def swpc_2000(shared):
    (events,) = (shared / "data/swpc/events").glob("2000*")
    flares = pl.concat(e.flares for b in read_paths([events]).batches for e in b.listings)
    (counts,) = (shared / "data/swpc/dsd").glob("2000*")
    return flares.filter(pl.col("start").dt.year() == 2000), counts, events


def as_lines(flares):
    letters = {"X": 1e6, "M": 1e5, "C": 1e4, "B": 1e3}
    rows = ["start,class"]
    for start, flux in flares.select("start", "flux").rows():
        letter = next(letter for letter, least in letters.items() if flux >= least)
        rows.append(f"{start},{letter}{flux / letters[letter]:.1f}")
    return rows


def test_swpcs_counts_bear_out_a_whole_list_from_the_class_that_it_is_whole_from(files, swpc_2000):
    flares, counts, _ = swpc_2000
    large = flares.filter(pl.col("flux") >= 100_000)
    whole = files(counts, ours=as_lines(flares))
    assert len(listed(whole.batches)) == len(
        flares.filter(pl.col("flux") >= 10_000).unique(["start", "flux"])
    )
    with_strays = files(counts, ours=as_lines(pl.concat([large, flares[::40]])))
    assert listed(with_strays.batches)["flux"].min() == 100_000
    assert "taken as complete from M1, since it lacks only" in "".join(with_strays.account())


@pytest.mark.parametrize("word", [None, "C", "M"])
def test_swpcs_counts_refute_a_daytime_list_whatever_is_said(files, swpc_2000, word):
    flares, counts, _ = swpc_2000
    daytime = flares.filter(pl.col("start").dt.hour().is_between(15, 23))
    with pytest.raises(InputError, match="not complete: it lacks") as refusal:
        files(counts, ours=as_lines(daytime), options={"min_class": word})
    assert "--min-class" not in str(refusal.value)


def test_swpcs_event_reports_refute_a_list_too(files, swpc_2000):
    flares, _, events = swpc_2000
    with pytest.raises(InputError, match="not complete: it lacks"):
        files(events, ours=as_lines(flares[::2]), options={"min_class": "C"})


def test_swpcs_counts_vouch_for_no_file_that_they_do_not_overlap(files, swpc_2000):
    flares, counts, _ = swpc_2000
    with pytest.raises(InputError, match="is this list complete"):
        files(counts, ours=as_lines(flares), later=["start,class", "2003-01-05 07:11,C2.0"])


def labels(hours, count):
    """The largest of some flares in the 24 hours after each time."""
    flares = [(MAY + timedelta(hours=31 * n + 5), 1 + n * 7 % 9) for n in range(count * hours)]
    for n in range(count):
        opens = MAY + timedelta(hours=n * hours)
        sizes = [size for at, size in flares if opens <= at < opens + timedelta(1)]
        yield opens, f"M{max(sizes)}.0" if sizes else "FQ"


LABELS = {
    "hourly": ["timestamp,goes_class", *(f"{t},{c}" for t, c in labels(1, 200))],
    "under the title start": ["start,class", *(f"{t},{c}" for t, c in labels(2, 90))],
    "shuffled, less the quiet": [
        "time,label",
        *sorted((f"{t},{c}" for t, c in labels(1, 200) if c != "FQ"), key=lambda row: row[9::-1]),
    ],
    "twice a day": ["timestamp,max_goes_class", *(f"{t},{c}" for t, c in labels(12, 6))],
    "daily": ["date,class", *(f"{t:%F},{c}" for t, c in labels(24, 20))],
    "images": ["label,goes_class", *(f"m{t:%Y.%m.%d_%H.%M.%S}.jpg,{c}" for t, c in labels(2, 36))],
    "with their ends": [
        "start,end,class",
        *(f"{t},{t + timedelta(1)},{c}" for t, c in labels(24, 4)),
    ],
}


@pytest.mark.parametrize("form", LABELS)
@pytest.mark.parametrize("insisting", [False, True])
def test_labels_of_windows_are_never_flares(read, form, insisting):
    start = LABELS[form][0].split(",")[0]
    options = {"min_class": "M", "columns": {"start": start}} if insisting else {}
    with pytest.raises(InputError, match="labels of windows, not flares") as refusal:
        read(*LABELS[form], **options)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize("precision", ["1m", "1h", "1d"])
def test_real_flares_are_no_labels_however_roughly_they_are_timed(read, swpc_2000, precision):
    flares = swpc_2000[0].with_columns(pl.col("start").dt.truncate(precision))
    for part in (flares, flares[:12], flares.filter(pl.col("flux") >= 100_000)):
        assert read("time,class", *as_lines(part)[1:]).listings


def test_a_class_may_stand_as_a_letter_and_a_size(read):
    rows = ("C,1.0,01 May 2024 at 00:10", "M,6.2,01 May 2024 at 07:13", "M,,02 May 2024 at 09:00")
    assert listed([read("class,level,time", *rows)])["flux"].to_list() == [10_000, 620_000, 100_001]
    named = read("class,n,time", *rows, columns={"size": "n"})
    assert listed([named])["flux"][1] == 620_000


@pytest.mark.parametrize(
    ("header", "name", "values"),
    [
        ("p,calibrated_probability,y,note", "probability", [0.1, 0.3]),
        ("y_prob,y_pred,y,note", "probability", [0.1, 0.3]),
        ("prob,ProbRaw,y,note", "probability", [0.1, 0.3]),
        ("p,prob_low,label,observed_flare", "outcome", [1, 0]),
    ],
)
def test_two_columns_that_could_be_the_one_are_asked_about(read, header, name, values):
    lines = (f"date,{header}", "2024-05-01,0.1,0.3,1,0")
    with pytest.raises(InputError, match=f"which column is the {name}") as refusal:
        read(*lines)
    assert [read(*lines, columns=each).pairs[name].item() for each in answers(refusal)] == values


def test_every_threshold_of_a_wide_table_is_a_series(read):
    pairs = read("date,M1,M2,M5,obs_M1,obs_M2,obs_M5", "2024-05-01,0.4,0.2,0.1,1,1,0").pairs
    assert pairs.select("event", "probability", "outcome").rows() == [
        ("M1+", 0.4, 1),
        ("M2+", 0.2, 1),
        ("M5+", 0.1, 0),
    ]
    with pytest.raises(InputError, match="are M1, M2, M3 classes of flare, or models"):
        read("date,M1,M2,M3", "2024-05-01,0.4,0.2,0.1")


def test_forecasters_who_never_share_a_day_are_asked_about(read):
    lines = ("date,forecaster,probability,outcome", "2024-05-01,A,0.1,0", "2024-05-02,B,0.2,0")
    with pytest.raises(InputError, match="a model of its own") as refusal:
        read(*lines)
    models = [read(*lines, columns=each).pairs["model"].to_list() for each in answers(refusal)]
    assert models == [["A", "B"], ["mine", "mine"]]


def test_the_account_names_what_was_ignored_and_skipped(files):
    rows = ["date,probability,outcome,weight", "2024-05-01,0.1,0,20", "2024-05-02,0.1,,1"]
    first, *_, last = files(ours=rows).account()
    assert first.endswith("ours.csv: read as pairs: date, probability, outcome; ignored 'weight'")
    assert last == "skipped 1: empty outcome"


def test_a_patch_with_two_numbers_is_a_pair_but_no_forecast(read):
    header, row = "T_REC,HARPNUM,NOAA_AR,y_prob", '2016.01.22_00:00:00_TAI,6240,"12479,12480",0.3'
    assert read(f"{header},y_true", f"{row},1").pairs["region"].to_list() == [2479]
    (why,) = read(header, row, event="M1+").skipped
    assert "several NOAA regions" in why
    with pytest.raises(InputError, match="line 2: region"):
        read(f"{header},y_true", "2016-01-22,6240,many,0.3,1")


def test_files_of_forecasts_are_models_named_after_them(files):
    tables = {name: ["date,M1+", f"2024-05-01,{p}"] for name, p in (("a", 0.1), ("b", 0.3))}
    assert [batch.forecasts["model"].item() for batch in files(**tables).batches] == ["a", "b"]
    with pytest.raises(InputError, match=r"If they are two models, .* leave out --model"):
        files(**tables, options={"model": "ours"})
    with pytest.raises(InputError, match="named by a date; give --model"):
        files(run_20240501=tables["a"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gstart,gclass", "among 'gstart, gclass'.* --column NAME=HEADER"),
        ("C,1.0,01 May 2024 at 00:00", "has no header"),
        ("2024-05-01;0,3;1", "has no header"),
    ],
)
def test_a_table_with_no_known_title_is_told_what_it_lacks(read, line, message):
    with pytest.raises(NotATableError, match=message):
        read(line, line)


@pytest.mark.parametrize(
    ("cells", "percent"), [((0.3, 1.4, 2.6), True), ((-2.1, -0.4, 2.6), False)]
)
def test_numbers_off_the_scale_may_be_scores(read, cells, percent):
    rows = (f"2024-05-0{day},{cell},0" for day, cell in enumerate(cells, 1))
    with pytest.raises(InputError, match="scores, not probabilities") as refusal:
        read("date,probability,outcome", *rows)
    assert ("--unit percent" in str(refusal.value)) is percent


@pytest.mark.parametrize("time", ["2012-06-30T23:59:60.40", "30 Jun 2012 23:59:60 UT"])
def test_a_leap_second_stays_in_its_day(read, time):
    assert read("date,probability,outcome", f"{time},0.4,1").pairs["date"][0] == date(2012, 6, 30)
    assert listed([read("start,class", f"{time},M1.5")])["start"][0].day == 30


def test_nceis_report_is_read_from_the_year_in_which_the_scales_agree(read):
    rows = [f"{day} 05:10,{day} 05:00,,1,1.2e-05,M1.2," for day in ("2019-12-30", "2020-01-02")]
    batch = read(NCEI, *rows)
    assert listed([batch])["peak"].to_list() == [datetime(2020, 1, 2, 5, 10)]
    assert batch.listings[0].coverage.start == datetime(2020, 1, 2)
    assert ["science scale" in why for why in batch.skipped] == [True]
    with pytest.raises(NotATableError, match="science scale"):
        read(NCEI, rows[0])
    with pytest.raises(InputError, match="--covers begins too early"):
        read(NCEI, *rows, covers=(date(2019, 1, 1), date(2020, 2, 1)))


@pytest.mark.parametrize(
    ("marked", "names", "kept"),
    [
        (True, ["a", "consensus", "flare-history"], ["a", "consensus"]),
        (False, ["a", "consensus"], ["a"]),
        (False, ["a", "consensus", "consensus (derived)"], ["a", "consensus"]),
    ],
)
def test_the_monitors_own_models_in_an_export_are_judged_but_not_stored(read, marked, names, kept):
    lines = ["date,model,event,lead,region,probability,outcome,distribution,spread"]
    lines += [f"2024-05-01,{name},M1+,1,,0.2,0,," for name in names]
    if marked:
        lines = [f"{a},{b}" for a, b in zip(lines, ("derived", 0, 0, 1), strict=True)]
    for reader in (Reader.IMPORT, Reader.FEED, Reader.PROGRAM):
        table = read(*lines, reader=reader)
        assert (table.pairs["model"].to_list(), sum(table.skipped.values())) == (kept, 1)
    assert read(*lines, reader=Reader.ANALYSIS).pairs["model"].to_list() == names


def test_an_event_that_is_given_names_a_table_but_never_renames_a_threshold(read):
    def event(header, **options):
        return read(header, "2024-05-01,0.2,0", **options).pairs["event"].item()

    assert event("date,probability,outcome", reader=Reader.ANALYSIS, event="C1+") == "C1+"
    assert event("date,M1+,obs_M1+", reader=Reader.ANALYSIS, event="M5+") == "M1+"
    assert event("date,p_M,obs_M", event="M5+") == "M5+"
    with pytest.raises(InputError, match="is not of the event M5"):
        event("date,M1+,obs_M1+", event="M5+")


def test_an_export_keeps_the_time_at_which_each_window_opens(read):
    rows = ("2024-05-01,M1+,0.2,0,12:30,0", "2024-05-02T06:00:00Z,M1+/6h,0.2,0,06:00,0")
    pairs = read("date,event,probability,outcome,opens,derived", *rows).pairs
    assert pairs.select("date", "opens").rows() == [
        (date(2024, 5, 1), 750),
        (date(2024, 5, 2), 360),
    ]


@pytest.mark.parametrize(
    ("titles", "cells", "opens"),
    [
        ("year,month,day,hour,minute", "2024,5,1,7,5", "07:05"),
        ("date,Hour (UTC)", "2024-05-01 00:00:00,12.0", "12:00"),
        ("date,hour", "2024-05-01 06:30,6", "06:30"),
    ],
)
def test_an_hour_in_a_column_of_its_own_is_part_of_the_time(files, titles, cells, opens):
    flares, forecasts = files(
        flares=[f"{titles},class", f"{cells},M1.5"],
        ours=[f"{titles},M1+", f"{cells},0.3"],
        options={"min_class": "M"},
    ).batches
    expected = datetime.fromisoformat(f"2024-05-01 {opens}")
    assert listed([flares])["start"].item() == forecasts.forecasts["valid_from"].item() == expected


def test_flares_with_no_time_of_day_decide_only_whole_days(files):
    given = {
        "flares": ["date,class", "2024-05-01,M1.1", "2024-05-04,M2.0", "2024-05-09,M1.3"],
        "options": {"min_class": "M"},
    }
    whole = files(ours=["valid_from,M1+", "2024-05-03,0.3"], **given)
    assert "no times of day" in "".join(whole.account())
    assert [each.coverage.gives_times for b in whole.batches for each in b.listings] == [False]
    for window in ("M1+,2024-05-03 12:00", "M1+/12h,2024-05-03"):
        with pytest.raises(InputError, match="give a list with start times"):
            files(ours=["event,valid_from,probability", f"{window},0.3"], **given)


def test_a_word_that_the_list_belies_is_remarked_on(files):
    flares = [
        "start,class",
        *(f"2024-05-{n:02} 03:{n * n % 60:02},M1.{n % 7}" for n in range(1, 13)),
    ]
    for word, remarked in (("C", True), ("M", False)):
        account = "".join(files(flares=flares, options={"min_class": word}).account())
        assert ("lists none below M1" in account) == remarked


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["date,p_M,M_flare", "2024-05-01,0.3,1"], "'p_M' and 'M_flare' are titled as the same"),
        (["date,p,label", "2024-05-01,0.3,FL", "2024-05-02,0.3,NF"], "If 'label' says whether"),
        (["date,outcome", "2024-05-01,1"], "must stand in one row with its forecast"),
    ],
)
def test_a_refusal_over_outcomes_names_its_cause(files, lines, cause):
    with pytest.raises(InputError, match=cause):
        files(ours=lines)


@pytest.mark.parametrize(
    ("titles", "more"), [("when (JST)", ""), ("local_time", ""), ("when,timezone", ",Asia/Tokyo")]
)
def test_local_times_are_not_taken_as_utc(files, titles, more):
    options = {"columns": {"valid_from": titles.split(",")[0]}}
    with pytest.raises(InputError, match="not in UTC"):
        files(ours=[f"{titles},M1+", f"2024-05-01 09:00{more},0.3"], options=options)
    mended = files(ours=[f"{titles},M1+", f"2024-05-01 09:00+09:00{more},0.3"], options=options)
    assert mended.batches[0].forecasts["valid_from"].item() == MAY


def test_a_duration_other_than_a_day_is_asked_about(files):
    title = "valid_from,M1+,duration"
    assert files(ours=[title, "2024-05-01,0.3,24"]).batches[0].forecasts["event"].item() == "M1+"
    with pytest.raises(InputError, match="'duration' looks like") as refusal:
        files(ours=[title, "2024-05-01,0.3,48"])
    assert {"hours": "duration"} in answers(refusal)
    told = files(ours=[title, "2024-05-01,0.3,48"], options={"columns": {"hours": "duration"}})
    assert told.batches[0].forecasts["event"].item() == "M1+/48h"
