import re
from datetime import date, timedelta
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.charts import overlays, skill_charts, time_charts, window_charts
from monitor.charts.plot import Axis
from monitor.charts.svg import svg_file
from monitor.settings.scoring import Scoring
from monitor.status.history import review
from monitor.verification.scores.counts import Counts, to_ticks
from monitor.verification.scores.skill import SKILL
from tests.web.site import broken, sound


def counts(*groups):
    """Each group is a probability, its forecasts and its flares."""
    said, pairs, events = map(np.array, zip(*groups, strict=True))
    return Counts(to_ticks(said), pairs, events)


def vertices(plot, style):
    """A path's corners, in the units of the axes."""
    (outline,) = (path.outline for path in plot.paths if path.style == style)
    across, down = np.array(re.findall(r"([\d.]+),([\d.]+)", outline), dtype=float).T / 100
    x, y = plot.x, plot.y
    assert not x.stretched
    return np.c_[x.low + across * (x.high - x.low), y.high - down * (y.high - y.low)]


def test_reliability_places_each_bin_and_marks_those_beyond_chance():
    plot = window_charts.reliability(counts((0.2, 100, 20), (0.8, 50, 15)))
    assert [dot[:3] for dot in plot.dots] == [("dot", 20, 80), ("dot outside", 80, 70)]
    assert [(bar.x, bar.text) for bar in plot.margin_bars] == [(20, "100"), (80, "50")]


def test_small_probabilities_get_bins_of_their_own():
    plot = window_charts.reliability(counts((0.001, 1000, 1), (0.004, 1000, 4), (0.01, 1000, 10)))
    assert plot.x.high == 0.02
    assert len(plot.dots) == 3


def test_pss_is_a_step_that_holds_up_to_each_value():
    plot = window_charts.pss(counts((0.2, 100, 10), (0.8, 100, 70)))
    skill, rate = 70 / 80 - 30 / 120, 80 / 200
    steps = [[0, 0], [0.2, 0], [0.2, skill], [0.8, skill], [0.8, 0], [1, 0]]
    assert vertices(plot, "curve") == pytest.approx(np.array(steps), abs=1e-3)
    assert vertices(plot, "rate")[:, 0] == pytest.approx(rate)
    assert [span.style for span in plot.spans] == ["noise"]


def test_a_chart_of_many_values_is_a_small_well_formed_image():
    rng = np.random.default_rng(0)
    said = rng.random(50_000)
    many = Counts.of(to_ticks(said), (rng.random(len(said)) < said).astype(int))
    image = svg_file(window_charts.reliability(many), window_charts.pss(many))
    assert len(ElementTree.fromstring(image).findall(".//{*}circle[@class='dot']")) > 5
    assert len(image) < 60_000


def test_an_image_needs_no_browser_and_keeps_names_as_text():
    plot = window_charts.roc(counts((0.2, 100, 10), (0.8, 100, 70)))
    image = svg_file(plot, subject="<a> & b")
    root = ElementTree.fromstring(image)
    assert "<a> & b" in [text.text for text in root.findall(".//{*}text")]
    assert "var(" not in image
    assert root.findall(".//{*}svg") == []
    corner = f"{360 * 30 / 120:.1f},{260 * (1 - 70 / 80):.1f}"
    assert corner in root.find(".//{*}path[@class='curve']").get("d")


def test_overlays_draw_each_model_in_its_own_style():
    models = {
        "no flare": counts((0.1, 10, 0)),
        "sharp": counts((0.2, 100, 10), (0.8, 100, 70)),
        **{f"flat {n}": counts((0.5, 100, 40)) for n in range(30)},
    }
    reliability, roc = overlays.reliabilities(models), overlays.roc_curves(models)
    assert list(reliability.legend.values()) == list(models)
    assert list(roc.legend.values())[:2] == ["sharp (0.81)", "flat 0 (0.50)"]
    sharp = next(iter(roc.legend))
    assert vertices(reliability, sharp) == pytest.approx(np.array([[0.2, 0.1], [0.8, 0.7]]))
    assert vertices(roc, sharp) == pytest.approx(np.array([[1, 1], [0.25, 0.875], [0, 0]]))
    assert overlays.roc_curves({"no flare": models["no flare"]}) is None


def test_no_line_bridges_a_hole_in_the_record():
    (history,) = review(
        pl.concat([sound(days=99), sound(days=99, first=date(2022, 1, 1))]), Scoring()
    )
    plot = time_charts.thresholds(history.timeline, history.pairs, history.view(0.99), 0.99)
    assert {path.style: path.outline for path in plot.paths}["rate"].count("M") == 2
    last = [date(2022, 4, 9).toordinal(), history.pairs["outcome"].tail(99).mean()]
    assert vertices(plot, "rate")[-1] == pytest.approx(last, rel=1e-7, abs=1e-3)


def test_the_tally_ends_at_the_counts_of_the_alerts_sentence():
    (history,) = review(broken(), Scoring())
    alert = history.view(0.99).verdict
    plot = time_charts.tally(history.pairs, alert, ())
    assert vertices(plot, "curve")[-1, 1] == pytest.approx(alert.expected, abs=0.05)
    assert vertices(plot, "seen")[-1, 1] == pytest.approx(alert.observed, abs=0.05)


def test_a_year_with_no_flare_does_not_flatten_the_chart_of_skill():
    figures = [(0.2, 0.1, 0.3), (0.25, 0.1, 0.4), (-168.77, None, None), (None, None, None)]
    rows = [
        {"event": "M", "score": "brier", "reference": "climatology", "last": date(2018, month, 28)}
        | dict(zip(("skill", "skill_low", "skill_high"), each, strict=True))
        for month, each in enumerate(figures, 1)
    ]
    plot = skill_charts.through_time(pl.DataFrame(rows, SKILL), 0.99)
    assert plot.y.low == -1
    assert vertices(plot, "curve")[:, 1] == pytest.approx([0.2, 0.25], abs=1e-3)
    assert [(dot.style, dot.y, dot.text[:7]) for dot in plot.dots] == [("dot weak", 100, "-168.77")]


@given(st.lists(st.floats(0, 1).map(lambda p: p**6), min_size=1, max_size=30))
def test_every_forecast_falls_in_one_bin_whatever_the_scale(said):
    window = Counts.of(to_ticks(said), np.arange(len(said)) % 2)
    plot = window_charts.reliability(window)
    assert sum(int(bar.text) for bar in plot.margin_bars) == len(said)
    for bar, dot in zip(plot.margin_bars, plot.dots, strict=True):
        assert bar.x - 0.02 <= dot.x <= bar.x + bar.width + 0.02


@given(st.dates(date(1900, 1, 1), date(2200, 1, 1)), st.integers(1, 40_000))
def test_a_calendar_has_a_few_labels_within_it(first, days):
    axis = Axis.calendar(first, first + timedelta(days))
    assert 2 <= len(axis.ticks) <= 7
    assert all(axis.low <= tick < axis.high for tick in axis.ticks)
