import numpy as np
import pytest

from monitor.verification.scores.change import Estimate, rate_change


def chains(rate, alike, days, count):
    """Steady flare days, each of which repeats the day before with the probability `alike`."""
    rng = np.random.default_rng(0)
    flared, repeats = rng.random((2, days, count)) < np.array([rate, alike])[:, None, None]
    for day in range(1, days):
        flared[day] = np.where(repeats[day], flared[day - 1], flared[day])
    return flared.T.astype(np.int64)


@pytest.mark.parametrize(("rate", "alike"), [(0.05, 0.3), (0.3, 0), (0.3, 0.5), (0.5, 0.7)])
@pytest.mark.parametrize("days", [30, 365])
def test_a_steady_sun_is_seldom_said_to_have_changed(rate, alike, days):
    found = [rate_change(*np.split(each, 2), 0.99) for each in chains(rate, alike, 2 * days, 1000)]
    print(f"{rate=} {alike=} {days=}: {np.count_nonzero(found)} of 1,000")
    assert np.count_nonzero(found) <= (30 if (days, alike) == (30, 0.7) else 20)


def test_a_real_change_is_found_with_its_direction():
    active, quiet = chains(0.5, 0.4, 90, 1)[0], chains(0.05, 0.4, 90, 1)[0]
    assert rate_change(active, quiet, 0.99) == 1
    assert rate_change(quiet, active, 0.99) == -1
    assert rate_change(quiet * 0, quiet * 0, 0.99) == 0
    assert rate_change(active[:26], quiet, 0.99) is None


def test_estimates_differ_only_where_their_intervals_do_not_meet():
    middle = Estimate(0.3, 0.2, 0.4)
    others = (Estimate(0, -1, 0.19), Estimate(0, -1, 0.2), Estimate(0.5, 0.41, 1), Estimate(-9))
    assert [middle.against(other) for other in others] == [1, 0, -1, None]
