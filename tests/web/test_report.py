import re
from datetime import date, timedelta
from xml.etree import ElementTree

import polars as pl
import pytest

from monitor.records.days import ALL_TIME, Days
from monitor.records.errors import InputError
from monitor.records.series import EVERY_SERIES
from monitor.report.sources import Sources
from monitor.report.summary import Summary
from monitor.settings import Settings
from monitor.web.report import render_report
from tests.building import at, flare, forecast, forecasts, given, listing, store
from tests.processes import cli
from tests.web.reports import report, rows, words, written
from tests.web.site import HOSTILE, TODAY, broken, links_of, sound, text_of

MARCH = Days(date(2020, 3, 1), date(2020, 3, 31))


@pytest.mark.parametrize("whole", [True, False])
def test_the_report_stands_alone_and_keeps_names_as_text(whole):
    page = report(broken(HOSTILE), sound(), whole=whole)
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#") for link in links_of(page)} <= set(ids)
    assert not re.search(r"<i>|<script|src=|href=\"(?!#|data:)|@import", page)
    assert f"do not use as issued (drifting) {HOSTILE} M1+ (day 1) on alert" in text_of(page)
    assert ("<figure" in page) == whole
    assert "today" not in text_of(page)
    assert "Simulated data" not in text_of(page)


def test_a_period_has_its_own_figures_and_the_verdict_of_its_last_day():
    pairs = broken()
    flares = pairs.filter(pl.col("date").is_between(*MARCH))["outcome"].sum()
    page = report(pairs, days=MARCH, whole=True)
    assert "Verification report, 2020-03-01 to 2020-03-31" in text_of(page)
    assert rows(page, "scorecard")[-1][2] == f"{flares}/31"
    assert f"day 1 31 {flares} " in text_of(page)
    assert "No model is on alert" in words(page, "brief")
    assert "No model had an alert" in words(page, "alerts")


def test_a_chapter_charts_skill_through_time_and_by_lead():
    large = sound(event="X1+").with_columns(
        pl.col("probability") / 2, outcome=pl.col("outcome") * (pl.int_range(pl.len()) % 2)
    )
    first_day = pl.concat([sound(), large])
    second_day = first_day.with_columns(pl.col("lead") + 1)
    text = text_of(report(first_day, second_day, days=Days(first=date(2021, 1, 1)), whole=True))
    for chart in ("through time", "by lead"):
        assert text.count(f"Brier skill {chart}") == 2
        assert text.count(f"Ranked probability skill {chart}") == 1


def test_a_short_period_keeps_the_remedy_of_the_whole_alert():
    def advice(days):
        text = text_of(report(broken(), days=days, whole=True))
        return re.search(r"Advice at the time(.*? rests .*?\.)", text)[1]

    assert "too high" in advice(ALL_TIME)
    assert advice(Days(first=date(2021, 2, 1))) == advice(ALL_TIME)


def test_a_series_that_ended_early_is_not_counted_as_sound():
    brief = words(report(sound(), sound("early", 250)), "brief")
    assert "Trusted: 1 of 2 series, namely sound M1+ (day 1)." in brief
    assert "Ended: 1 of 2 series, namely early M1+ (day 1)." in brief


def test_a_period_before_a_fresh_start_is_reported_as_it_then_stood():
    def july(**settings):
        days = Days(date(2020, 7, 1), date(2020, 7, 31))
        return text_of(report(broken(), days=days, whole=True, **settings))

    assert "Do not use as issued: 1 of 1" in july()
    assert july(models={"broken": {"since": "2020-12-01"}}) == july()


def test_a_period_that_holds_a_fresh_start_is_counted_whole():
    page = report(broken(), whole=True, models={"broken": {"since": "2021-02-01"}})
    flares = broken()["outcome"].sum()
    assert rows(page, "scorecard")[-1][1:3] == ["not proven (too few days)", f"{flares}/400"]
    assert f"day 1 400 {flares} " in text_of(page)
    assert "until 2021-02-01" in words(page, "alerts")


def test_a_single_day_can_be_reported():
    page = report(sound(days=1), sound("other", 1), whole=True)
    assert "Not proven: 2 of 2 series (too few days)." in words(page, "brief")
    assert "Nothing was scored in the period before" in words(page, "changes")


def test_simulated_data_is_labelled_in_the_summary_and_over_its_chapters():
    text = text_of(report(sound("simulated-one", 40), sound("real", 40), whole=True))
    assert "The models whose names begin with simulated- are made up" in text
    assert "simulated-one M1+ (day 1) Simulated data · Verification report" in text
    assert "real M1+ (day 1) Verification report" in text


def test_the_database_and_the_file_give_the_same_report(sqlite_database):
    store(sqlite_database, given(broken()))
    with sqlite_database.read() as connection:
        summary = Summary.of(Sources.read(connection, EVERY_SERIES, ALL_TIME), ALL_TIME, Settings())
    assert render_report(summary, TODAY) == report(broken(), whole=True)


def test_an_empty_period_is_refused():
    with pytest.raises(InputError, match="no scored pairs match"):
        report(sound(days=5), days=Days(first=date(2030, 1, 1)))


def test_the_command_reads_a_file_and_never_writes_over_it(tmp_path):
    data, out = tmp_path / "ours.csv", tmp_path / "out.html"
    sound(days=60).select("date", "probability", "outcome").write_csv(data)
    cli("report", out, data, "--to", "2020-01-31")
    assert "ours M1+ (day 1)" in out.read_text()
    assert "2020-01-01 to 2020-01-31" in out.read_text()
    before = data.read_bytes()
    assert "the report comes first" in cli("report", data, out, expect=1).stderr
    assert data.read_bytes() == before


def test_the_command_writes_the_summary_alone_at_any_threshold(tmp_path):
    data = tmp_path / "ours.csv"
    data.write_text("date,probability,outcome\n2020-01-01,0.2,1\n2020-01-02,0.1996,1\n")
    page = written(tmp_path, data, "--summary", "--threshold", "20%")
    assert "Advice" not in text_of(page)
    assert rows(page, "scorecard")[-1][6:10] == ["1", "1", "0", "0.50"]
    assert [row[-1] for row in rows(page, "flares")[1:]] == ["20", "19.96"]
    refusal = cli("report", tmp_path / "a.html", data, "--threshold", "20", expect=1).stderr
    assert "a threshold is from 0 to 1" in refusal


def test_a_series_with_nothing_scored_is_reported_as_such(sqlite_database, sqlite_url, tmp_path):
    said = forecasts(forecast(0), forecast(0, model="waits", hour=12), forecast(0, region=3600))
    store(sqlite_database, said, listing(at(0), at(1), flare(0, 5, region=3600)))
    page = written(tmp_path, "--db", sqlite_url)
    assert ["waits", "not proven (too few days)", "Nothing was scored in the period."] in rows(
        page, "scorecard"
    )
    assert "1 pending" in text_of(page)
    assert "m M1+ (day 1, regions) has too few days" in text_of(page)


def test_any_name_stays_text_in_a_browser_and_fits_a_phone(page, tmp_path):
    out = tmp_path / "report.html"
    out.write_text(report(broken(HOSTILE), sound("w" * 200, 40), whole=True))
    page.goto(out.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.locator("#scorecard").get_by_role("link", name=HOSTILE).click()
    assert page.inner_text(":target h2") == f"{HOSTILE} M1+ (day 1)"
    assert page.locator("i").count() == 0
    assert page.asked == [out.as_uri()]


def test_each_chart_is_saved_under_a_safe_name_of_its_own(tmp_path):
    data, folder = tmp_path / "pairs.csv", tmp_path / "figures"
    models = ("w" * 50 + "1", "W" * 50 + "<&\ufffe2", "../ours")
    pl.concat(sound(name, 90) for name in models).drop("region", "opens").write_csv(data)
    page = written(tmp_path, data, "--charts", folder)
    files = {file.name: ElementTree.parse(file).getroot() for file in folder.iterdir()}
    assert len({name.lower() for name in files}) == page.count("<figure")
    assert {root.tag for root in files.values()} == {"{http://www.w3.org/2000/svg}svg"}
    assert len(list(tmp_path.rglob("*.svg"))) == len(files)
    for name in ("reliability_M1+_day1.svg", "roc_M1+_day1.svg"):
        text = "".join(files[name].itertext())
        assert "../ours" in text
        assert int(files[name].get("width")) > 500  # for the long names
        assert "2020-01-01 to 2020-03-30" in text


def test_several_files_are_read_and_nothing_is_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("FLARE_MONITOR_DATABASE", f"sqlite:///{tmp_path}/none.db")
    days = [date(2024, 1, 1) + timedelta(n) for n in range(91)]
    for model in ("ours", "theirs"):
        lines = (f"{day},{model},M1+,{0.9 if n % 4 == 0 else 0.1}" for n, day in enumerate(days))
        (tmp_path / f"{model}.csv").write_text("\n".join(["date,model,event,probability", *lines]))
    lines = (f"{day}T10:00,M{1 + n / 10}" for n, day in enumerate(days[::4]))
    (tmp_path / "flares.csv").write_text("\n".join(["start,class", *lines]))
    out, files = tmp_path / "out.html", sorted(tmp_path.glob("*.csv"))
    done = cli(
        "report", out, *files, "--min-class", "M1", "--from", "2024-02-01", "--to", "2024-02-29"
    )
    assert "flares.csv: read as flares" in done.stderr
    assert not (tmp_path / "none.db").exists()
    page = out.read_text()
    assert "The largest flare was M2.4, on 2024-02-26." in words(page, "brief")
    # February has only 29 days, and still an interval.
    assert "2 series beat flare history beyond chance" in words(page, "brief")
    assert [row[:2] for row in rows(page, "league")[1:]] == [["1", "ours"], ["2", "theirs"]]
