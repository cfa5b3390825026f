"""The report as Chromium prints it."""

import subprocess
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from monitor.engine.derivation import prepare
from monitor.engine.notes import add_note
from monitor.records.days import Days
from monitor.records.notes import Note
from monitor.store.database import Database
from tests.building import at, flare, given, listing, pairs_frame, simulated_pairs, store
from tests.web.reports import report, written
from tests.web.site import broken, sound

PAPERS = pytest.mark.parametrize("paper", ["A4", "Letter"])
MODELS = [f"simulated-MAG4_SHARP_H{number:02}" for number in range(18)]


@pytest.fixture
def printed(page, program, tmp_path):
    def sheets(html, paper):
        """Each sheet's text, from the top down."""
        file = tmp_path / "printed.html"
        file.write_text(html)
        page.goto(file.as_uri())
        reader = [program("pdftotext"), "-layout", "-", "-"]
        done = subprocess.run(reader, input=page.pdf(format=paper), capture_output=True, check=True)
        return [" ".join(sheet.split()) for sheet in done.stdout.decode().split("\f")[:-1]]

    return sheets


@pytest.fixture(scope="module")
def fullest_summary(tmp_path_factory):
    """Every part overflows: the series, the rankings, the flares, the alerts and their notes."""
    folder, rng = tmp_path_factory.mktemp("fullest"), np.random.default_rng(0)
    outcomes, first, frames = rng.random(120) < 0.3, date(2024, 1, 1), []
    for number, model in enumerate(MODELS):
        good = np.where(outcomes, 0.7, 0.1) + rng.random(120) / 10
        bad = np.where(outcomes, 0.8, 0.9) + rng.random(120) / 10
        said = np.where((np.arange(120) < 70) == bool(number % 2), good, bad)
        frames += [pairs_frame(said, outcomes, first, model, e) for e in ("C1+", "M1+", "X1+")]
    for lead in range(2, 14):
        few = frames[0][-3:].with_columns(lead=pl.lit(lead, pl.Int64))
        frames += [few, few.with_columns(model=pl.lit(MODELS[1]))[: lead % 2]]
    flares = [
        flare(day, hour, f"{'CMX'[hour % 3]}{2 + day / 100:.1f}")
        for day in range(-60, 60)
        for hour in range(9)
    ]
    written_by = {"text": "Magnetograms were late. " * 80, "written_at": datetime(2024, 5, 1)}
    series = {"event": "M1+", "lead": 1, "scope": "disk", "day": date(2024, 4, 28)}
    notes = [
        Note(kind="acknowledged", model=model, author=f"{shift} shift", **series, **written_by)
        for model in MODELS
        for shift in ("early", "late", "night")
    ]
    mending = {"kind": "mended", "day": date(2024, 4, 1), "author": "operator"}
    notes += [Note(model=model, **mending, **written_by) for model in MODELS[:4]]
    url = f"sqlite:///{folder}/monitor.db"
    with Database(url) as database:
        prepare(database, None)
        store(database, given(pl.concat(frames)), listing(at(-60), at(60), *flares))
        with database.write() as connection:
            for note in notes:
                add_note(connection, note)
    return written(folder, "--db", url, "--summary", "--from", "2024-04-01", "--to", "2024-04-30")


@PAPERS
def test_the_fullest_summary_of_18_models_takes_four_sheets(printed, fullest_summary, paper):
    sheets = printed(fullest_summary, paper)
    assert len(sheets) <= 4
    heading = "Summary Simulated data · Verification report, 2024-04-01 to 2024-04-29"
    assert all(sheet.startswith(heading) for sheet in sheets)
    text = " ".join(sheets)
    for left_out in ("series of C1+", "more rankings", "none larger", "1 earlier note"):
        assert left_out in text
    assert "(cut short)" in text
    assert "Also still on" in text


def test_every_standing_in_the_summary_can_be_read(page, printed):
    printed(report(broken(), sound(), sound("young", 20)), "A4")
    page.emulate_media(media="print")
    colours = page.locator(".badge").evaluate_all(
        "all => all.map(getComputedStyle).map(style => [style.color, style.backgroundColor])"
    )
    assert len(colours) >= 3
    assert ["rgb(255, 255, 255)", "rgba(0, 0, 0, 0)"] not in colours


@pytest.fixture(scope="module")
def month_of_two_models():
    pairs = [
        simulated_pairs(lead, 200, slice(faulty, None), model=model, event=event).with_columns(
            lead=pl.lit(lead, pl.Int64)
        )
        for model, faulty in (("ours", 200), ("theirs", 100))
        for event in ("M1+", "C1+")
        for lead in (1, 2, 3)
    ]
    return report(*pairs, days=Days(first=date(2020, 6, 19)), whole=True)


@PAPERS
def test_every_sheet_names_its_series(printed, month_of_two_models, paper):
    sheets = printed(month_of_two_models, paper)
    chapters = [
        " · ".join(f"{model} {event} (day {lead})" for lead in (1, 2, 3))
        for model in ("ours", "theirs")
        for event in ("M1+", "C1+")
    ]
    headings = [sheet.partition(" Verification report, 2020-06-19 to")[0] for sheet in sheets]
    assert list(dict.fromkeys(headings)) == ["Summary", "The models side by side", *chapters]
    assert len(headings) > len(set(headings))  # so some heading had to be repeated
    assert len(sheets) <= 15
