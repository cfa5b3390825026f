"""What a manager reads in a browser, on the real records that are hardest to put truly."""

import csv
import re
from collections import defaultdict
from datetime import date

import pytest

from monitor.engine.derivation import prepare
from monitor.records.days import Days
from monitor.records.series import EVERY_SERIES
from monitor.report.sources import Sources
from monitor.report.summary import Summary
from monitor.settings import Settings
from monitor.web.report import render_report
from tests.building import at, flare, forecast, forecasts, listing, store
from tests.web.reports import rows, written
from tests.web.site import TODAY


@pytest.fixture
def show(page, tmp_path):
    def opened(html):
        (file := tmp_path / "shown.html").write_text(html)
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    return opened


def swpc(shared, *years):
    kinds = ("rsga/{}_RSGA.tar.gz", "dsd/{}_DSD.txt")
    return [shared / "data/swpc" / kind.format(year) for year in years for kind in kinds]


def daily_counts(shared, year):
    """Each day's M and X flares, from the archive's text."""
    lines = (shared / f"data/swpc/dsd/{year}_DSD.txt").read_text().splitlines()
    cells = [line.split() for line in lines if line.startswith(str(year))]
    return {str(date(*map(int, each[:3]))): tuple(map(int, each[10:12])) for each in cells}


def test_days_that_are_left_out_are_counted_by_class(shared, tmp_path, show):
    html = written(tmp_path, *swpc(shared, 2024), "--summary")
    counts = {day: each for day, each in daily_counts(shared, 2024).items() if day > "2024-01-01"}
    x_days = [day for day, (_, x) in counts.items() if x]
    m_days = sum(bool(m and not x) for m, x in counts.values())
    assert [row[0] for row in rows(html, "flares")[1:]] == x_days
    page = show(html)
    assert f"Left out: {m_days} M days, none larger" in page.inner_text("#flares")
    sizes = f"Flares of class X came on {len(x_days)} days. Their sizes are not known."
    assert sizes in page.inner_text("#brief")


def test_no_flare_is_called_the_largest_where_counts_may_hide_a_larger(shared, tmp_path, show):
    events = shared / "data/swpc/events/2001_events.tar.gz"
    files = (*swpc(shared, 2003), swpc(shared, 2001)[0], events)
    brief = show(written(tmp_path, *files, "--summary", "--from", "2001-07-01")).inner_text(
        "#brief"
    )
    x_days = sum(bool(x) for _, x in daily_counts(shared, 2003).values())  # the X17 is among them
    assert "The largest flare of known size was X6.2, on 2001-12-13. It may not be the" in brief
    assert f"{x_days} days had a flare of unknown size that could be larger" in brief


def test_a_month_with_no_flare_says_so_and_draws_nothing_of_it(shared, tmp_path, show):
    page = show(
        written(tmp_path, *swpc(shared, 2019), "--from", "2019-06-01", "--to", "2019-06-30")
    )
    assert "There was no flare of class M or X1+ on the 30 scored days" in page.inner_text("#brief")
    assert page.locator("figure, #league, #ranking, #flares").count() == 0


def test_a_noon_model_keeps_the_flares_that_it_caught_and_its_name(shared, tmp_path, show):
    html = written(tmp_path, *(shared / "cases/files/noon-windows").iterdir(), "--summary")
    heading, *flares = rows(html, "flares")
    assert heading[3:] == ["midnight", "noon"]
    assert [row[3:] for row in flares] == [["90", "90"]] * 3
    lines = """all => all.map(cell => {
        const text = document.createRange();
        text.selectNodeContents(cell.firstChild);
        return text.getClientRects().length;
    })"""
    names = show(html).locator("#flares thead span, #scorecard th[scope=row]")
    assert names.evaluate_all(lines) == [1] * 4


def test_a_ranking_says_what_it_rests_on_and_who_lost_the_days(shared, tmp_path, show):
    file, days = shared / "data/leka2019/pairs.csv", defaultdict(set)
    with file.open() as lines:
        for row in csv.DictReader(lines):
            if row["event"] == "M1+":
                days[row["model"]].add(row["date"])
    worst = min(days, key=lambda model: len(days[model]))
    page = show(written(tmp_path, file, "--summary", "--event", "M1+"))
    assert len(set.intersection(*days.values())) == 348
    assert "That rests on 348 of 731 days" in page.inner_text("#brief")
    assert f"all have it: {worst} lacks {731 - len(days[worst])}," in page.inner_text("#ranking")
    assert not re.search(r"`|--\w|models:|command", page.inner_text("main"))


def test_one_run_of_flare_days_shows_no_skill_beyond_chance(shared, tmp_path, show):
    month = ("--from", "2017-09-01", "--to", "2017-09-30", "--event", "M1+")
    html = written(tmp_path, shared / "data/leka2019/pairs.csv", "--summary", *month)
    assert {row[4] for row in rows(html, "scorecard")[3:]} == {"no evidence", ""}
    brief = show(html).inner_text("#brief")
    assert "too few, or too bunched, to tell skill from chance" in brief
    assert "first" not in brief


def test_the_monitors_own_are_explained_and_a_flare_links_to_the_moment_before(
    sqlite_database, show
):
    said = [
        forecast(day, 0.8 if day % 4 == 0 else quiet, model=model, event=event)
        for day in range(92)
        for model, event, quiet in (("sharp", "M1+", 0.05), ("blunt", "M", 0.4), ("dull", "M", 0.5))
    ]
    flares = (flare(day, 6) for day in range(0, 92, 4))
    prepare(sqlite_database, None)
    store(sqlite_database, forecasts(*said), listing(at(0), at(93), *flares))
    may = Days(date(2024, 5, 1), date(2024, 5, 31))
    with sqlite_database.read() as connection:
        summary = Summary.of(Sources.read(connection, EVERY_SERIES, may), may, Settings())
    html = render_report(summary, TODAY, "https://flares.test/wx", whole=False)
    page = show(html)
    assert "3 series of 3 models" in page.inner_text("main")
    assert re.search(
        "not counted as a model: consensus .*; flare-history ", page.inner_text("#own")
    )
    assert "consensus" not in page.inner_text("#brief") + page.inner_text("#ranking")
    league = {row[1]: row for row in rows(html, "league")[1:]}
    ranks = {name: row[0] for name, row in league.items()}
    assert ranks == {"sharp": "1", "consensus†": "", "blunt M": "2", "dull M": "3"}
    pairs = summary.period.own_pairs.filter(model="sharp")
    errors = [
        ((pairs["outcome"] - each) ** 2).sum()
        for each in (pairs["probability"], pairs["flare_history"] / 1e6)
    ]
    assert league["sharp"][2] == f"{1 - errors[0] / errors[1]:+.2f}"
    link = page.get_by_role("link", name="2024-05-04 06:00")
    assert link.get_attribute("href") == "https://flares.test/wx/?at=2024-05-04T05:59"
