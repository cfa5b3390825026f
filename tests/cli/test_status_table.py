from datetime import timedelta

import pytest

from monitor.cli.status import print_status
from monitor.settings.scoring import Scoring
from monitor.status.history import review
from monitor.status.sentences import bias_figure
from monitor.status.series import status_of
from tests.building import simulated_pairs


@pytest.fixture(scope="module")
def view():
    (history,) = review(simulated_pairs(0, 300, faulty=slice(200, None)), Scoring())
    return history.view(0.99)


def printed(view, age, capsys):
    print_status([status_of(view, view.as_of + timedelta(age), timedelta(5))], "365d")
    return capsys.readouterr().out


def test_a_current_alert_has_its_bias_and_its_advice(view, capsys):
    text, verdict = printed(view, 1, capsys), view.verdict
    bias, low, high = map(bias_figure, (verdict.bias, verdict.bias_low, verdict.bias_high))
    assert text.splitlines()[2].startswith(view.state.upper())
    assert f"{bias} ({low}..{high})" in text
    assert "skill vs climatology" in text
    assert 'say "yes" from' in text.partition("\nAlerts\n")[2]


@pytest.mark.parametrize(("age", "word"), [(20, "was "), (200, "ended")])
def test_an_old_alert_does_not_read_as_current(view, age, word, capsys):
    text = printed(view, age, capsys)
    assert text.splitlines()[2].startswith(word)
    assert f"Nothing has been scored since {view.as_of}" in text.partition("\nNot current\n")[2]
    assert "Alerts" not in text
    assert 'say "yes"' not in text
