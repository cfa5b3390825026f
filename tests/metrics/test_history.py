import subprocess
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from monitor.metrics.history import openmetrics
from monitor.records.days import ALL_TIME, Days, utc_now
from monitor.settings.scoring import Scoring
from monitor.status.figures import FIGURES
from monitor.status.history import review
from monitor.status.standing import standing_of
from monitor.verification.alerts.verdict import Verdict
from tests.building import given, simulated_pairs, store
from tests.operations.servers import AWKWARD_NAME, CONFIG, endpoint, prometheus, query
from tests.processes import cli, wait_for

LOAD = ["sh", CONFIG / "prometheus/load-history.sh"]


def midnight(day):
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()


def exported(pairs, now):
    """Each metric's values by time, through a strict parser of the format."""
    text = "".join(openmetrics(review(pairs, Scoring()), 0.99, ALL_TIME, now))
    return {
        family.name: {float(sample.timestamp): sample.value for sample in family.samples}
        for family in text_string_to_metric_families(text)
    }


def test_a_day_is_stamped_with_its_end_and_holds_that_days_figures():
    pairs = simulated_pairs(0, 500, slice(400, 500))
    sunday = date(2021, 5, 2)
    year = pairs.filter(pl.col("date").is_between(sunday - timedelta(364), sunday))
    metrics, stamp = exported(pairs, datetime(2022, 1, 1)), midnight(sunday + timedelta(1))
    assert metrics["flare_pairs"][stamp] == 365
    assert metrics["flare_base_rate"][stamp] == pytest.approx(year["outcome"].mean())
    brier = ((year["probability"] - year["outcome"]) ** 2).mean()
    assert metrics["flare_brier"][stamp] == pytest.approx(brier)
    states = list(metrics["flare_state"].values())
    assert (len(states), states[0], states[390]) == (500, 1, 0)
    (history,) = review(pairs, Scoring())
    assert states[-1] == 2 + history.timeline["drifting"][-1]
    day = history.plain_timeline().filter(date=sunday).row(0, named=True)
    for column in ("bias", "bias_low", "bias_high", "shifted", "trusted"):
        assert metrics[f"flare_{column}"][stamp] == day[column]
    assert list(metrics["flare_trusted"].values()) == history.plain_timeline()["trusted"].to_list()
    assert set(metrics["flare_trusted"].values()) == {0, 1}


@pytest.mark.parametrize(("hour", "last"), [(2, date(2020, 1, 9)), (3, date(2020, 1, 10))])
def test_nothing_falls_in_the_hours_that_prometheus_holds_in_memory(hour, last):
    metrics = exported(simulated_pairs(0, 20), datetime(2020, 1, 10, hour))
    assert max(time for samples in metrics.values() for time in samples) == midnight(last)


def test_days_before_unix_time_are_left_out():
    metrics = exported(simulated_pairs(0, 20, first=date(1969, 12, 20)), datetime(2020, 1, 1))
    assert min(metrics["flare_state"]) == midnight(date(1970, 1, 2))


def test_history_loaded_twice_into_a_running_prometheus_is_kept(
    program, tmp_path, sqlite_database, sqlite_url
):
    old = simulated_pairs(0, 100, first=date(1997, 1, 1), model=AWKWARD_NAME)
    new = simulated_pairs(1, 100, first=utc_now().date() - timedelta(99), model=AWKWARD_NAME)
    store(sqlite_database, given(pl.concat([old, new])))
    text = cli("export", "openmetrics", "--db", sqlite_url, encoding="utf-8").stdout.encode()
    scraped = "count_over_time(up[1h])"

    with endpoint(b"") as page:
        with prometheus(program, tmp_path, page.url) as url:
            before = wait_for(lambda: query(url, f"{scraped} > 2"))
            for _ in range(2):
                subprocess.run([*LOAD, tmp_path / "data"], input=text, check=True)
        # A restart spares the minute's wait, and is when retention or lost samples would show.
        with prometheus(program, tmp_path, page.url) as url:
            (found,) = query(url, "flare_base_rate", time=midnight(date(1997, 4, 11)))
            assert found["metric"]["model"] == AWKWARD_NAME
            assert float(found["value"][1]) == pytest.approx(old["outcome"].mean())
            (days,) = query(url, "count_over_time(flare_state[60y])")
            assert int(days["value"][1]) == text.count(b"\nflare_state{")
            assert query(url, scraped, time=before[0]["value"][0]) == before


@pytest.mark.parametrize("text", [b"", b"# EOF\n", b"flare_state 1 86400\n"])
def test_an_export_that_is_empty_or_cut_short_loads_nothing(program, tmp_path, text):
    program("promtool")
    assert subprocess.run([*LOAD, tmp_path], input=text, capture_output=True).returncode != 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("scale", [1, 1e-7], ids=["plain", "blurred"])
def test_each_weeks_figures_are_those_of_its_window_counted_alone(scale):
    pairs = simulated_pairs(0, 450, slice(300, 450))
    pairs = pairs.with_columns(pl.col("probability") * scale, spread=0.1, hedge=0.02)
    metrics, (history,) = exported(pairs, datetime(2022, 1, 1)), review(pairs, Scoring())
    for sunday in (date(2020, 1, 5), date(2020, 6, 7), date(2021, 3, 7)):
        window = history.view(0.99, Days(last=sunday)).windows["365d"]
        for key, figure in FIGURES.items():
            value = metrics[figure.metric].get(midnight(sunday + timedelta(1)))
            assert value == pytest.approx(getattr(window.figures, key)), key
    assert window.blurred == (scale < 1)


def test_the_timeline_has_the_rules_own_standing_on_every_day():
    pairs = simulated_pairs(0, 900, slice(400, 600))
    stuck = pl.when(pl.int_range(pl.len()).is_between(250, 290)).then(0.2)
    (history,) = review(pairs.with_columns(probability=stuck.otherwise("probability")), Scoring())
    words = [standing_of(Verdict(*row)) for row in history.timeline.rows()]
    assert history.plain_timeline()["standing"].to_list() == words
    assert {"too little data", "untested", "ok", "stuck", "unreliable"} <= set(words)
    assert history.plain_timeline(Days(last=date(2000, 1, 1))).is_empty()


def test_the_monitors_own_series_have_every_metric_too():
    (history,) = review(simulated_pairs(0, 100, model="consensus"), Scoring())
    plain, derived = (
        "".join(openmetrics([each], 0.99, ALL_TIME, datetime(2022, 1, 1)))
        for each in (history, replace(history, derived=True))
    )
    assert "\nflare_pss_gap_noise_high{" in derived
    assert derived == plain
