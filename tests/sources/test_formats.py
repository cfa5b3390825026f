"""What every provider's format must do: be recognised, and survive any damage."""

import json
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.records.errors import InputError
from monitor.sources.formats import FORMATS, recognise
from tests.sources import provider_samples as samples
from tests.sources.provider_samples import as_json, flares

NAME = "20210309T223000Z_Ours_FULLDISK.json"
SAMPLES = {
    "swpc_rsga": samples.rsga(),
    "swpc_daypre": samples.DAYPRE,
    "swpc_dsd": samples.DSD,
    "swpc_event_reports": samples.event_report(),
    "swpc_edited_events": samples.edited_events(
        samples.edited_event("2021-03-03T10:00:00", "2021-03-03T10:09:00", "M1.2", region=2801),
        samples.edited_event("2021-03-03T10:01:00", "2021-03-03T10:10:00", "M1.3", status_code=2),
    ),
    "swpc_probabilities": as_json([samples.probabilities(), samples.probabilities("2021-03-08")]),
    "goes_flares": as_json([samples.goes_flare(f"2021-03-0{n}T10:00:00Z", "C2.5") for n in (1, 4)]),
    "donki": as_json([samples.donki_flare(f"2021-03-0{n}T10:00Z", "M2.5") for n in (1, 4)]),
    "scoreboard": samples.hapi({"M": 0.25, "M_uncertainty": 0.1, "X": "-1"}),
    "ises_xml": samples.ISES,
}
JSON_SOURCES = [source for source, content in SAMPLES.items() if content[:1] in b"[{"]
each_format = pytest.mark.parametrize("source", SAMPLES)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def read(source, content):
    return next(each for each in FORMATS if each.source == source).read(content, NAME)


def facts(batch):
    frames = (batch.forecasts, batch.daily_counts, flares(batch))
    return {row for frame in frames for row in frame.rows()} | set(samples.covered(batch))


@each_format
def test_a_sample_is_recognised_by_its_format_alone(source):
    assert [each.source for each in FORMATS if each.recognises(SAMPLES[source])] == [source]
    assert read(source, SAMPLES[source]).source == source
    assert facts(read(source, SAMPLES[source]))


@each_format
def test_a_file_cut_in_half_is_still_recognised(source):
    assert recognise(SAMPLES[source][: len(SAMPLES[source]) // 2]).source == source


@each_format
@pytest.mark.parametrize(
    "save",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: b"\n" + content + b"\n",
        lambda content: content.removesuffix(b"\n"),
        lambda content: content.replace(b"remark", b"rem\xe4rk\xff"),
    ],
    ids=["CRLF", "BOM", "blank lines", "no last newline", "not UTF-8"],
)
def test_a_file_as_really_saved_gives_the_clean_result(source, save):
    saved = save(SAMPLES[source])
    assert facts(recognise(saved).read(saved, NAME)) == facts(read(source, SAMPLES[source]))


@each_format
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!DOCTYPE html><html><body>No flares here</body></html>", "an HTML page"),
        (b"\n<HTML>Moved</HTML>", "an HTML page"),
        (b" \n", "got nothing"),
        (b"API Error: try later", None),
        (b'{"error": "busy"}', None),
        (b"[" * 100_000, None),
    ],
    ids=["HTML", "old HTML", "empty", "text", "JSON", "nested"],
)
def test_an_error_page_is_a_failure_and_never_a_quiet_sun(source, content, cause):
    with pytest.raises(InputError, match=cause):
        read(source, content)


# Free remarks may follow an RSGA report's last table.
@pytest.mark.parametrize("source", [source for source in SAMPLES if source != "swpc_rsga"])
def test_the_tail_of_an_older_file_is_refused(source):
    with pytest.raises(InputError, match="line"):
        read(source, SAMPLES[source] + b'3.8"}]')


@each_format
def test_no_cut_gives_a_wrong_value_or_false_coverage(source):
    content = SAMPLES[source]
    whole = facts(read(source, content))
    for length in range(len(content)):
        # An event report has no end mark, so a cut exactly between rows cannot be seen.
        between_rows = b"\n" in content[length - 1 : length + 1]
        with suppress(InputError):
            cut = facts(read(source, content[:length]))
            may_lose_rows = source in ("swpc_daypre", "swpc_dsd") or (
                source == "swpc_event_reports" and between_rows
            )
            assert cut <= whole if may_lose_rows else cut == whole, length


PIECES = st.binary(max_size=3) | st.sampled_from(
    [b"0", b"9", b"99", b"9999", b"0000", b"-", b" ", b"\n", b"/", b"\xd9\xa3", b"9" * 5000]
)


@each_format
@seeded
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), PIECES), max_size=3))
def test_changed_bytes_raise_nothing_but_input_errors(source, edits):
    content = bytearray(SAMPLES[source])
    for place, length, piece in edits:
        start = place * len(content) // 1000
        content[start : start + length] = piece
    assert_sound_or_refused(source, bytes(content))


@pytest.mark.parametrize("source", JSON_SOURCES)
def test_odd_json_values_raise_nothing_but_input_errors(source):
    times = ["0001-01-01T00:00+23:00", "9999-12-31T23:59:59-23:00", "2021-02-30"]
    for odd in (None, True, -1, 10**30, 1e308, float("nan"), "", "X0", "\ud800", [], {}, *times):
        for changed in with_one_value_replaced(json.loads(SAMPLES[source]), odd):
            assert_sound_or_refused(source, as_json(changed))


def with_one_value_replaced(value, odd):
    yield odd
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for inner in with_one_value_replaced(value[key], odd):
                changed = value.copy()
                changed[key] = inner
                yield changed


def assert_sound_or_refused(source, content):
    with suppress(InputError):
        batch = read(source, content)
        assert batch.forecasts["probability"].is_between(0, 1).all()
        for listing in batch.listings:
            period = listing.coverage
            assert listing.flares["start"].is_between(period.start, period.end, "left").all()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"date,probability,outcome\n2021-03-09,0.2,0\n",
        b"start,class,note\n2021-03-09T10:00,M1.0,:Product: RSGA\n",
        b'{"model": "HAPI", "start_window": "2021-03-09", "flrID": 1}\n' * 3,
        b'[{"date": "2021-03-09", "probability": 0.2, "outcome": 0}]',
        b"PAR1\x15\x04",
        b"PK\x03\x04",
        b"<html><body>Not found</body></html>",
    ],
)
def test_users_tables_are_left_alone(content):
    assert recognise(content) is None


def test_every_whole_capture_is_read_or_says_why_not(shared):
    outcomes = Counter()
    for path in (shared / "data/feeds").glob("*/*"):
        if "NOT-RAW" in path.name or "QUOTED" in path.name or "ncei" in path.parent.name:
            continue
        content = path.read_bytes()
        found = recognise(content)
        try:
            batch = found.read(content, path.name)
        except InputError as error:
            outcomes[path.parent.name, str(error).partition(";")[0]] += 1
        else:
            assert facts(batch) or batch.skipped
            outcomes[path.parent.name, found.source if facts(batch) else "skipped"] += 1
    assert outcomes == {
        ("ccmc_hapi", "these Scoreboard replies do not say which models they are from"): 1,
        ("ccmc_submission_files", "ises_xml"): 5,
        ("donki_flr", "donki"): 1,
        ("swpc_daypre", "swpc_daypre"): 5,
        ("swpc_dsd", "swpc_dsd"): 3,
        ("swpc_edited_events", "swpc_edited_events"): 5,
        ("swpc_events_txt", "swpc_event_reports"): 12,
        ("swpc_rsga", "swpc_rsga"): 1,
        ("swpc_solar_probabilities", "swpc_probabilities"): 7,
        ("swpc_solar_regions", "skipped"): 3,
        ("swpc_xray_flares", "goes_flares"): 1,
        ("swpc_xray_flares", "skipped"): 2,
    }


@pytest.mark.parametrize("source", [source for source in JSON_SOURCES if source != "scoreboard"])
def test_the_order_of_rows_is_never_assumed(source):
    backwards = as_json(json.loads(SAMPLES[source])[::-1])
    assert facts(read(source, backwards)) == facts(read(source, SAMPLES[source]))
