"""Columns under the names that the field gives them, and tables in the shapes that it uses."""

import json
from datetime import date, datetime

import polars as pl
import pytest

from monitor.records.errors import InputError
from monitor.settings.tables import Reader, TableOptions
from monitor.sources.tables import read_table
from monitor.sources.tables.synonyms import WideTitle, wide_title

START, PEAK = datetime(2024, 5, 9, 7, 40), datetime(2024, 5, 9, 7, 55)
ISSUED = "model,event,issued_at,valid_from"
WHEN = "ours,M1+,2024-05-08 22:00,2024-05-09"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("event_starttime,event_peaktime,fl_goescls,ar_noaanum", "{start},{peak},M2.5,13664"),
        ("start_time,max_time,goes_class,noaa_active_region", "{start},{peak},M2.5,13664"),
        ("beginTime,peakTime,classType,activeRegionNum", "{start},{peak},M2.5,13664.0"),
        ("Start Time,Peak Time,Flare Class,AR number", "{start},{peak},M2.5,AR 3664"),
        ("Event#,Start,Peak,GOES Class,Derived Position", "7,{start},07:55:00,M2.5,S19W24( 3664 )"),
        ("start,peak,class,label,noaa_ar", "{start},{peak},M,M2.5,3664"),
        ("start,peak,strength,region", "{start},{peak},M2.5,3664"),
        ("date,start_time,peak_time,class,region", "20240509,{start},{peak},M2.5,3664"),
        ("Date,Begin,Max,Particulars,Reg#", "2024-05-09,B0740,0755,M2.5,3664"),
        ("date,start,peak,class,region", "9 May 2024,740,755.0,M2.5,3664"),
        ("date,time,peak,class,region", "2024-05-09 00:00:00,07:40:00,07:55,M2.5,3664"),
        ("start_date,start_time,peak,class,region", "2024/05/09,07:40,07:55,M2.5,3664"),
        ("year,month,day,start,peak,class,region", "2024,5,9,0740,0755,M2.5,3664"),
        ("timestamp,peak,class,region,x,y", "{start},{peak},M2.5,3664,12,-40"),
    ],
)
def test_a_flare_under_any_names(read, header, row):
    (listing,) = read(header, row.format(start=START, peak=PEAK)).listings
    assert listing.flares.rows() == [(START, PEAK, None, 250_000, 3664)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("timestamp,y_true,y_prob", "2024-05-09,1,0.3"),
        ("T_REC,label,y_pred,flare_prob", "2024.05.09_00:00:00_TAI,1,0,0.3"),
        (
            "date,timestamp,probability,prediction,outcome,label",
            "2024-05-09,2025-01-01,0.3,0.9,1,0",
        ),
        ("valid_date,prob,actual,goes_class", "2024-05-09,0.3,True,M2.5"),
        ("timestamp,flare_start,prob,target", "im/HMI.m2024.05.09_00.00.00.jpg,2024-05-10,0.3,1"),
        ("date,p,observed,threshold", "2024-05-09,0.3,yes,0.5"),
    ],
)
def test_a_pair_under_any_names(read, header, row):
    pairs = read(header, row).pairs.select("event", "date", "probability", "outcome")
    assert pairs.rows() == [("M1+", date(2024, 5, 9), 0.3, 1)]


def test_the_account_names_what_was_read_and_what_was_ignored(read):
    batch = read("timestamp,y_prob,outcome,note", "2024-05-09,0.3,1,fine", model="ours")
    assert batch.notes == (
        "read as pairs: date from 'timestamp', probability from 'y_prob', outcome; ignored 'note'",
        "the table names no event, so it is taken as M1+",
    )


@pytest.mark.parametrize(
    ("columns", "cells", "series"),
    [
        ("noaa_ar", "13664", ("mine", "M1+", 1, 3664)),
        ("class,horizon", "X,72h", ("mine", "X1+/72h", 1, 0)),
        ("threshold,window_hours", "C1.0,12", ("mine", "C1+/12h", 1, 0)),
        ("flare_class,lead_time,method", ">=M5,2,net", ("net", "M5+", 2, 0)),
        ("valid_to", "2024-05-11", ("mine", "M1+/48h", 1, 0)),
    ],
)
def test_a_column_that_decides_the_series_is_read(read, columns, cells, series):
    pairs = read(f"date,probability,outcome,{columns}", f"2024-05-09,0.3,1,{cells}").pairs
    assert pairs.select("model", "event", "lead", "region").rows() == [series]


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("horizon", ("2", "3"), "'horizon' looks like lead.*lead=horizon.*hours=horizon"),
        ("lead_time", ("24", "48"), "'lead_time' looks like lead.*whole days"),
        ("class", ("major", "major"), "'class' looks like event"),
        ("class", ("M", "C"), "always has the same outcome.*--column event=;.*event=class"),
        ("noaa_ar_list", ("13664", "13663"), "looks like region"),
        ("HARPNUM", ("11149", "11142"), "patches of a magnetogram.*region=HARPNUM"),
        ("model", ("net", "\uff4e\uff45\uff54"), "line 3: the model .* differs from 'net' only in"),
        ("model", ("ours", "OURS."), "line 3: the model 'OURS.' differs from 'ours' only in case"),
    ],
)
def test_a_column_that_might_decide_the_series_is_never_ignored(read, column, cells, message):
    rows = (f"2024-05-09,0.3,1,{cells[0]}", f"2024-05-10,0.2,0,{cells[1]}")
    with pytest.raises(InputError, match=message):
        read(f"date,probability,outcome,{column}", *rows)


def test_patch_numbers_are_never_taken_for_noaas(read):
    with pytest.raises(InputError, match=r"'HARPNUM' numbers the patches.*add a column noaa_ar"):
        read(f"{ISSUED},HARPNUM,probability", f"{WHEN},11149,0.9", columns={"region": "HARPNUM"})
    with pytest.raises(InputError, match="line 2: region: the number is far from those that NOAA"):
        read(f"{ISSUED},region,probability", f"{WHEN},11149,0.9")
    both = read(f"{ISSUED},HARPNUM,NOAA_AR,prob", f"{WHEN},11149,13664,0.9", f"{WHEN},11150,0,0.1")
    assert both.forecasts["region"].to_list() == [3664]
    assert both.skipped == {"a patch with no NOAA number": 1}


def test_the_user_says_the_rest(read):
    lines = ("when,p_M,p_X,seen,horizon", "2024-05-09,0.3,0.1,1,blue")
    columns = {"date": "when", "probability": "P_M", "outcome": "seen", "hours": ""}
    pairs = read(*lines, columns=columns, model="ours", event="M1+", lead=2).pairs
    assert pairs.select("model", "event", "lead", "probability").rows() == [("ours", "M1+", 2, 0.3)]
    with pytest.raises(InputError, match="'p_M' is not of the event X1"):
        read(*lines, columns=columns, event="X")


@pytest.mark.parametrize(
    ("title", "says"),
    [
        ("C1+(0-24hr)", WideTitle(event="C1+", hours=24)),
        ("M-only(48-72hr)", WideTitle(event="M", lead=3, hours=24)),
        ("m_class_2_day", WideTitle(event="M", lead=2)),
        ("P(>=M5.0) day 3 [%]", WideTitle(event="M5+", lead=3)),
        ("M2", WideTitle(event="M2+")),
        ("MPlus", WideTitle(event="M1+")),
        ("X_48h", WideTitle(event="X1+", hours=48)),
        ("obs_X", WideTitle(is_outcome=True, event="X1+")),
        *((title, None) for title in ("max", "m_count", "cm", "model", "p")),
    ],
)
def test_what_a_wide_title_says(title, says):
    assert wide_title(title) == says


def test_a_column_for_each_class(read):
    lines = ("VALID_DATE,C1+,M1+ (%),X1+", "2024-05-09,0.9,40,-1.00000", "2024-05-10,-0.01,1,0.1")
    batch = read(*lines, model="ours")
    forecasts = batch.forecasts.select("event", pl.col("valid_from").dt.day(), "probability")
    assert forecasts.rows() == [
        ("C1+", 9, 0.9),
        ("M1+", 9, 0.4),
        ("M1+", 10, 0.01),
        ("X1+", 10, 0.1),
    ]
    assert batch.skipped == {"empty probability": 2}
    assert batch.forecasts["issued_at"].equals(batch.forecasts["valid_from"])
    assert "the table has no issue times, so every forecast is taken as timely" in batch.notes


def test_a_column_for_each_class_with_its_outcome(read):
    pairs = read("date,p_M,p_X,obs_X,obs_M", "2024-05-09,0.4,0.1,0,1").pairs
    assert pairs.select("event", "probability", "outcome").rows() == [
        ("M", 0.4, 1),
        ("X1+", 0.1, 0),
    ]
    with pytest.raises(InputError, match="cannot be the outcome of several events"):
        read("date,p_M,p_X,outcome", "2024-05-09,0.4,0.1,1")


@pytest.mark.parametrize(
    ("named", "days"),
    [(["issued_at"], [10, 11]), (["valid_from"], [9, 9]), (["issued_at", "valid_from"], [9, 10])],
)
def test_a_column_for_each_lead(read, named, days):
    lines = ("date,M_day1,M_day2", "2024-05-09,0.4,0.3")
    with pytest.raises(InputError, match=r"unclear which day.*issued_at=date.*valid_from=date"):
        read(*lines, model="ours")
    forecasts = read(*lines, model="ours", columns=dict.fromkeys(named, "date")).forecasts
    assert forecasts["valid_from"].dt.day().to_list() == days
    assert forecasts.select("lead", "probability").rows() == [(1, 0.4), (2, 0.3)]


def test_an_outcome_under_an_unknown_title_does_not_turn_pairs_into_forecasts(read):
    lines = ("date,model,event,probability,hit", "2024-05-09,ours,M1+,0.4,1")
    with pytest.raises(InputError, match=r"--column outcome=hit; .* --column outcome=$"):
        read(*lines)
    assert len(read(*lines, columns={"outcome": ""}).forecasts) == 1


def test_an_issue_time_under_an_unknown_title_does_not_make_forecasts_timely(read):
    with pytest.raises(InputError, match="'when issued' looks like issued_at"):
        read("date,when issued,M1+", "2024-05-09,2024-05-10 08:00,0.4", model="ours")


def test_a_list_with_peaks_alone_is_placed_by_them_only_if_the_user_says_so(read):
    lines = ("date,max_time,class", "2024-05-09,07:55,M2.5")
    with pytest.raises(InputError, match="--column start=max_time"):
        read(*lines)
    assert read(*lines, columns={"start": "max_time"}).listings[0].flares["start"][0] == PEAK


def test_one_json_object_is_a_row_and_those_around_an_array_name_its_series():
    row = {"issued_at": "2024-05-08T22:00Z", "valid_from": "2024-05-09", "probability": 0.4}
    series = {"model": "ours", "event": "X1+"}
    for document in (series | row, series | {"reply": {"rows": [row], "links": [{"a": 1}]}}):
        forecasts = read_table(json.dumps(document, indent=1).encode(), "body").forecasts
        assert forecasts.select("model", "event", "probability").rows() == [("ours", "X1+", 0.4)]


def test_a_pair_keeps_its_time_of_day(read):
    pairs = read("date,probability,outcome", "3/13/2023 0:00,0.1,0", "3/13/2023 1:30,0.2,0").pairs
    assert pairs.select("date", "opens").rows() == [(date(2023, 3, 13), 0), (date(2023, 3, 13), 90)]


NEEDING_AN_OPTION = [
    ("date,value,outcome", "2024-05-09,0.3,1"),
    ("date,probability,outcome", "05/09/2024,0.3,1"),
    ("date,probability,outcome", "2024-05-09,30,1"),
    ("date,probability,outcome,lead_hours", "2024-05-09,0.3,1,24"),
    ("issued_at,valid_from,probability", "2024-05-08,2024-05-09,0.3"),
    ("model,event,issued_at,probability", "a,M,2024-05-08 22:00,0.3"),
    ("gstart,gclass", "2024-05-01,M1"),
]


@pytest.mark.parametrize("reader", Reader)
def test_a_message_offers_only_the_options_that_its_reader_has(read, reader):
    messages = []
    for lines in NEEDING_AN_OPTION:
        with pytest.raises(InputError) as refusal:
            read(*lines, reader=reader)
        messages.append(str(refusal.value))
    words = " ".join(messages).replace("(", " ").split()
    flags = {"--column", "--date-order", "--unit"}
    assert {word for word in words if word.startswith("--")} == {
        Reader.IMPORT: flags | {"--event", "--lead"},
        Reader.ANALYSIS: flags | {"--event"},
        Reader.CORRECTION: flags | {"--event"},
    }.get(reader, set())
    settings = {"`columns:", "`date_order:", "`unit:", "`model:", "`event:", "`lead:"}
    assert settings.intersection(words) == (settings if reader is Reader.FEED else set())


def test_only_import_takes_forecasts_with_no_issue_time(read):
    with pytest.raises(InputError, match="lacks issued_at"):
        read("date,M1+", "2024-05-09,0.3", reader=Reader.FEED, model="ours")


def test_the_released_forecasts_of_leka_2019_are_those_of_its_pairs(shared):
    published = pl.read_csv(shared / "data/leka2019/pairs.csv", try_parse_dates=True)
    rounded = pl.col("probability").round(12)
    for path in sorted((shared / "data/leka2019/release").glob("*.csv")):
        model = path.stem.removesuffix("_release")
        options = TableOptions(reader=Reader.IMPORT, model=model)
        if model == "ASSA":
            with pytest.raises(InputError, match=r"line 2: valid_from: .*731 rows in all"):
                read_table(path.read_bytes(), path.name, options)
            continue
        forecasts = read_table(path.read_bytes(), path.name, options).forecasts
        assert len(forecasts) > 400
        if model != "AEFFORT":  # which the pairs leave out
            ours = forecasts.filter(pl.col("event").is_in(["C1+", "M1+"])).select(
                pl.col("valid_from").dt.date(), "event", rounded
            )
            theirs = published.filter(model=model).select("date", "event", rounded)
            assert sorted(ours.rows()) == sorted(theirs.rows()), model


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("day", lambda day, flared: 90 + day),
        ("time", lambda day, flared: 150 + day),
        ("time", lambda day, flared: "22:00" if day % 9 else ""),
        ("class", lambda day, flared: "M2.0" if flared else "C1.0"),
        ("goes_class", lambda day, flared: "M" if flared else ""),
        ("max_class", lambda day, flared: "CMX"[day % 3]),
        ("Class", lambda day, flared: flared),
        ("threshold", lambda day, flared: 50),
        ("ars", lambda day, flared: day % 7),
        ("active_regions", lambda day, flared: day % 7),
        ("forecaster", lambda day, flared: "AB"),
    ],
)
def test_a_column_with_no_bearing_on_the_pairs_is_ignored(read, title, cell):
    days = range(1, 31)
    rows = [f"2024-05-{day:02},0.3,{int(day % 4 == 0)}" for day in days]
    beside = [f"{row},{cell(day, int(day % 4 == 0))}" for day, row in zip(days, rows, strict=True)]
    found = read(f"date,probability,outcome,{title}", *beside).pairs
    assert found.equals(read("date,probability,outcome", *rows).pairs)


def test_forecasters_of_the_same_day_are_models(read):
    table = read("date,forecaster,probability,outcome", "2024-05-09,A,0.3,1", "2024-05-09,B,0.4,1")
    assert table.pairs["model"].to_list() == ["A", "B"]


def test_a_pairs_window_is_measured_from_its_stated_start(read):
    header = "date,valid_from,valid_to,probability,outcome"
    table = read(header, "2024-05-09,2024-05-09 12:00,2024-05-10 12:00,0.3,1")
    assert table.pairs.select("event", "date", "opens").row(0) == ("M1+", date(2024, 5, 9), 720)


def test_a_peak_over_a_day_after_the_start_is_left_empty(read):
    (listing,) = read("start,peak,class", "2024-05-09 23:00,2024-05-11 05:00,M2.5").listings
    assert listing.flares["peak"].to_list() == [None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("padding", range(3))
def test_a_long_table_in_any_encoding(encoding, padding):
    rows = f"2024-05-09,0.3,1,°é€,{'x' * padding}{'€' * 300}\n" * 4_000
    content = f"date,probability,outcome,model,note\n{rows}".encode(encoding)
    assert read_table(content, "mine.csv").pairs["model"].to_list() == ["°é€"]


def test_a_class_that_changes_from_day_to_day_does_not_split_the_pairs_unasked(read):
    rows = [f"2024-05-{day:02},0.3,{day % 2},{'CMX'[day % 3]}" for day in range(1, 31)]
    with pytest.raises(InputError, match="'level' changes from day to day"):
        read("date,probability,outcome,level", *rows)
