"""However a table is saved, it gives the clean file's result or a message."""

import csv
import io
import json
from datetime import date, datetime, timedelta, timezone

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.records.batches import PAIRS
from monitor.records.errors import InputError
from monitor.settings.tables import Reader
from monitor.sources.tables import (
    TableOptions,
    grid,
    json_rows,
    parquet,
    read_table,
    workbook,
)
from monitor.sources.tables.times import parse_time

seeded = settings(derandomize=True, database=None, deadline=None)

CLEAN = "date,model,probability,outcome\n2024-03-04,Météo,0.125,1\n2024-03-14,Météo,0.5,0\n"
EXPECTED = [(date(2024, 3, 4), "Météo", 0.125, 1), (date(2024, 3, 14), "Météo", 0.5, 0)]
TITLES = ["date", "model", "probability", "outcome"]
FRAME = pl.DataFrame(EXPECTED, schema=TITLES, orient="row")


def rows(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return (
        read_table(content, "mine", TableOptions(reader=Reader.IMPORT, **options))
        .pairs.select(TITLES)
        .rows()
    )


def saved(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def xlsx(*sheets, percent=False):
    """Each sheet's rows from cell B3 on."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yyyy"}) as book:
        for table in sheets:
            sheet = book.add_worksheet()
            if percent:
                sheet.set_column("D:D", None, book.add_format({"num_format": "0%"}))
            for number, row in enumerate(table, 2):
                sheet.write_row(number, 1, row)
                for column, cell in enumerate(row, 1):
                    if str(cell).startswith("#"):
                        sheet.write_formula(number, column, "=A1", None, cell)
    return out.getvalue()


FORMS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", "\xa0, "),
    "space before a quote": CLEAN.replace("Météo", ' "Météo"'),
    "letter case": CLEAN.replace("date,model", "DATE (UTC),Model Name"),
    "percent signs": CLEAN.replace("0.125", "12.5 %").replace("0.5", "50%"),
    "booleans": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",no\n"),
    "exponents": CLEAN.replace("0.125,1", "1.25E-01,1.0e+00"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "title rows": 'Our "best forecasts, by date\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n \n,,-,-\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "files joined": CLEAN + "\ufeff" + CLEAN,
    "day first": CLEAN.replace("2024-03-04", "04.03.2024").replace("2024-03-14", "14.03.2024"),
    "month first": CLEAN.replace("2024-03-04", "3/4/24").replace("2024-03-14", "3/14/24"),
    "Excel's CSV on Windows": CLEAN.encode("cp1252"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "columns parted by spaces": "# by IDL\n#  " + CLEAN.replace(",", "   ") + "# the end\n",
    "spaces, and a time of day": CLEAN.replace(",", " ").replace("4 M", "4 00:00 M"),
    "comments": "# date,probability: see below\n" + CLEAN.replace("1\n", "1\n# checked, twice\n"),
    "row numbers with no title": CLEAN.replace("\n2024-03-0", "\n1,2024-03-0").replace(
        "\n2024", "\n2,2024"
    ),
    "an array inside an object": json.dumps(
        {"meta": {"rows": 2}, "model": "Météo", "data": FRAME.drop("model").to_dicts()}, default=str
    ),
    "JSON Lines": FRAME.write_ndjson(),
    "JSON array": "\ufeff" + json.dumps(FRAME.to_dicts(), default=str, indent=2),
    "Parquet": saved(FRAME.write_parquet),
    "Parquet with other types": saved(
        FRAME.with_columns(
            pl.col("date").cast(pl.Datetime("ns", "UTC")).dt.convert_time_zone("America/Denver"),
            pl.col("model").cast(pl.Categorical),
            pl.col("probability").cast(pl.Float32),
            pl.col("outcome").cast(pl.Boolean),
        ).write_parquet
    ),
    "workbook": xlsx([["Notes"]], [["Title"], [], TITLES, *EXPECTED], [], percent=True),
    "workbook with booleans": xlsx([TITLES, *((*row[:3], bool(row[3])) for row in EXPECTED)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(form):
    assert rows(FORMS[form]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"date": ["2024-03-04"], "p": [0.1]}', "the JSON is valid, but holds no array"),
        (CLEAN.replace(",", " ").replace(" 0.5", ""), "line 3: .*write NA for an empty cell"),
        (FRAME.write_ndjson() + "\n{", "line 4: not valid JSON"),
        ("// note\n" + FRAME.write_ndjson(), "line 1: not valid JSON"),
        (FRAME.write_json().replace("0.5", "[0.5]"), "item 2: probability"),
        ("[]", "no rows"),
        (FORMS["Parquet"][:-20], "damaged or cut off"),
        (FORMS["workbook"][:-100], "damaged or cut off"),
        (xlsx([TITLES, [], [date(2024, 3, 4), "a", "high", 1]]), "row 5: probability"),
        (xlsx([[*TITLES, "region"], [*EXPECTED[0], "#REF!"]]), "row 4: region: .*#REF!"),
        (xlsx([TITLES, *EXPECTED], [TITLES, *EXPECTED]), "one table"),
        (xlsx([TITLES, EXPECTED[0], ["14/03/2024", "a", 0.1, 1]]), "row 5: .*swapped"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_explained(content, message):
    with pytest.raises(InputError, match=message):
        rows(content)


def test_parquet_rows_cannot_go_missing_unnoticed():
    content = FORMS["Parquet"]
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    two_rows, three_rows = b"\x16\x04\x19", b"\x16\x06\x19"
    with pytest.raises(InputError, match="2 of its 3 rows"):
        rows(content[:footer] + content[footer:].replace(two_rows, three_rows, 1))


def test_a_parquet_file_that_stops_its_reader_is_refused_by_name(shared):
    with pytest.raises(InputError, match=r"corrupt\.parquet: the Parquet file is damaged"):
        read_table((shared / "cases/corrupt.parquet").read_bytes(), "corrupt.parquet")


def test_percent_cells_under_a_percent_header_are_not_divided_twice():
    content = xlsx([["date", "model", "probability %", "outcome"], *EXPECTED], percent=True)
    assert rows(content) == rows(content, unit="fraction") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("model", ["Ã", "ÉÈÀ", "°°°", "coding: cp1252 é"])
def test_a_name_that_looks_like_garbled_text_is_kept(encoding, model):
    assert rows(CLEAN.replace("Météo", model).encode(encoding))[0][1] == model


def test_a_workbook_keeps_every_digit():
    row = (date(2024, 3, 4), "a", 0.123456789012345, 1)
    assert rows(xlsx([TITLES, row])) == [row]


def test_a_key_may_first_appear_late_in_json():
    first = {"date": "2024-03-04", "probability": 0.1, "outcome": 0}
    content = json.dumps([first] * (json_rows._CHUNK_ROWS + 1) + [first | {"region": 13664}])
    assert read_table(content.encode(), "mine").pairs["region"].to_list() == [0, 3664]


@pytest.mark.parametrize(("order", "month"), [("dmy", 4), ("mdy", 3)])
def test_the_option_settles_the_order_of_dates(order, month):
    content = "date,probability,outcome\n03/04/2024,0.1,1"
    assert rows(content, date_order=order)[0][0].month == month


def test_lines_are_counted_across_blocks(monkeypatch):
    monkeypatch.setattr("monitor.sources.tables.grid.CHUNK_CELLS", 10)
    with pytest.raises(InputError, match="line 10: outcome"):
        rows(f"Title\n{CLEAN}\n\n\n\n\n2024-03-15,a,0.1,7")


@pytest.mark.parametrize(
    ("module", "limit", "form"),
    [
        (grid, "MAX_TABLE_ROWS", "tabs"),
        (grid, "MAX_TABLE_ROWS", "JSON Lines"),
        (grid, "MAX_TABLE_ROWS", "Parquet"),
        (parquet, "MAX_FILE_BYTES", "Parquet"),
        (workbook, "MAX_DOCUMENT_BYTES", "workbook"),
        (json_rows, "MAX_DOCUMENT_BYTES", "JSON array"),
    ],
)
def test_limits(monkeypatch, module, limit, form):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="limit"):
        rows(FORMS[form])


def test_a_stray_cell_in_a_sheets_far_corner_is_refused():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", TITLES)
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="more columns than the limit"):
        rows(out.getvalue())


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-04T22:00:00.000Z", "2024-03-05 03:30+05:30", "2024-03-04t23:00+0100"),
        *("20240304T220000Z", "2024/3/4 22:00 UT", "4 March 2024, 10 pm", "04-Mar-24 22:00"),
        *("Mon, 04 Mar 2024 22:00:00 GMT", "March 4th, 2024 5:00 PM EST", "2024-Mar-04 2200"),
        *("2024-03-05 00:00 UTC+2", "2024-03-04 24:00 +02", "2024.03.04_22:00", "1709589600000"),
        *("Mar 4 2024 22:00", "2024.03.04_22:00:00_TAI"),
    ],
)
def test_spellings_of_a_time(text):
    assert parse_time(text, "dmy") == datetime(2024, 3, 4, 22)


@pytest.mark.parametrize(
    "text",
    [
        *("0024-03-04", "20244-03-04", "4 Mar 0024", "04/03/20244", "2024-02-30", "2024-03"),
        *("March 2024", "4 March", "Monday March 2024", "22:00", "45355", "2024", "2024-W10"),
        *("2024-03-04 22:00 IST", "2024-03-04 25:00", "2024-03-04 12.30", "2024-03-04+02:00"),
        *("2024-03-04 13:00 PM", "0001-01-01T00:00+05:00", "1709589600"),
        *("4 Mar 10 pm", "Mar 2024 5h", "Monday 4 2024"),
    ],
)
def test_impossible_and_partial_times_are_refused(text):
    with pytest.raises(InputError, match="got"):
        parse_time(text, "dmy")


def test_plain_times_are_read_in_bulk_as_they_are_one_by_one(read):
    clocks = ("", " 05:06Z", "T05:06:07.123456789+00:00", " 23:59:60", " 24:00", "T05:06+01:00")
    cells = [f"2024-0{n}-02{clock}" for n, clock in enumerate(clocks, 1)]
    table = read("valid_from,M1+", *(f"{cell},0.1" for cell in cells))
    assert sorted(table.forecasts["valid_from"]) == [parse_time(cell, "dmy") for cell in cells]
    for cell, cause in (("2024-02-30", "a real day"), ("0024-03-04", "a year is from")):
        with pytest.raises(InputError, match=cause):
            read("valid_from,M1+", f"{cell},0.1")


@seeded
@given(
    st.datetimes(datetime(1970, 1, 2), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%d.%m.%y", "%d %b %Y", "%A, %B %d, %Y"]),
    st.sampled_from([" %H:%M:%S.%f%z", "T%H%M%S.%f %z", " %I:%M:%S.%f %p UTC%z"]),
    st.integers(-48, 56),
)
def test_any_time_is_read_back(time, day, clock, quarters):
    offset = timedelta(minutes=15 * quarters)
    text = time.replace(tzinfo=timezone(offset)).strftime(day + clock)
    assert parse_time(text, "dmy") == time - offset


@seeded
@given(
    st.dictionaries(
        st.tuples(
            st.dates(date(1900, 1, 1), date(2100, 1, 1)),
            st.text('ab,;"( é', min_size=1).filter(lambda name: name == name.strip()),
        ),
        st.tuples(st.floats(0, 1), st.integers(0, 1)),
        max_size=5,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(table, separator, ending, quoting):
    numbered = enumerate(table.items())  # so that no name is taken for a slip of another
    expected = [(day, f"{name}x{n}", *value) for n, ((day, name), value) in numbered]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([TITLES, *expected])
    assert rows(out.getvalue()) == expected


# Each Parquet file starts a process, so those are damaged in a test of their own.
DAMAGEABLE = [form for form in FORMS if not form.startswith("Parquet")]


@settings(seeded, max_examples=200)
@given(st.sampled_from(DAMAGEABLE), st.floats(0, 1), st.integers(0, 8), st.binary(max_size=3))
def test_a_damaged_file_gives_valid_pairs_or_a_refusal(form, where, lost, added):
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    at = int(where * len(content))
    try:
        pairs = read_table(content[:at] + added + content[at + lost :], "mine").pairs
    except InputError:
        return
    assert pairs.schema == PAIRS
    assert pairs["probability"].is_between(0, 1).all(ignore_nulls=False)
    assert set(pairs["outcome"]) <= {0, 1}


def test_cells_that_are_only_formatted_are_no_columns():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["date", "probability", "outcome"])
        sheet.write_blank(0, 16_383, None, book.add_format({"bg_color": "yellow"}))
        sheet.write_row(1, 0, ["2024-05-09", 0.3, 1])
    assert read_table(out.getvalue(), "mine.xlsx").pairs["probability"].to_list() == [0.3]
