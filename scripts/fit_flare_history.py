"""Fits the coefficients of flare history, and prints them for the tuning record.

python -m scripts.fit_flare_history sqlite:///flares.db

The database holds SWPC's event reports and daily counts. No year after 2010 is read, so that the
later ones are a fair test. The shipped values come from the reports of 1999-2001 and 2008-2010,
and the counts of 1996-2010.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import minimize

from monitor.pairing.flare_history import CLASSES, FITS, NOTICE, FlareHistory, Past
from monitor.pairing.outcomes import outcomes
from monitor.records.batches import Observations
from monitor.records.days import Days
from monitor.records.events import NO_REGION, Event, class_name
from monitor.settings.scoring import Scoring
from monitor.store.database import Database
from monitor.store.observations import read_observations
from monitor.verification.alerts.tuning import Fit
from monitor.verification.scores.counts import Bools, Floats

YEARS = Days(date(1996, 1, 1), date(2010, 12, 31))
# The hour at which a window opens, its length in hours, and its lead. Most are the usual kind.
_LISTED = [
    *((hour, 24, 1) for hour in (0, 6, 12, 18)),
    *((8, 24, 2), (16, 24, 3), (0, 12, 1), (12, 12, 1), (6, 6, 1), (3, 1, 1), (0, 72, 1)),
]
_COUNTED = [(0, 24, 1), (0, 24, 3)]
_START = Fit(burst=10, region=5, spotless=0.1, scale=0.05, slope=1, clustering=0.3)
_DRAWN_TO_START = 0.2  # keeps a weight in bounds where the few X flares cannot place it
_RULES = Scoring().rules("")


class Windows(NamedTuple):
    past: Past
    notice: float  # days
    days: float
    flared: Bools


def _windows(seen: Observations, floor: int, event: str) -> Iterator[Windows]:
    lists = replace(seen, daily_counts=seen.daily_counts.clear())
    counts = replace(seen, coverage=seen.coverage.clear())
    midnights = pl.datetime_range(*YEARS.times, "1d", eager=True)
    for known, kinds in ((lists, _LISTED), (counts, _COUNTED)):
        activity = FlareHistory.of(known, _RULES).activities[floor]
        for hour, hours, lead in kinds:
            starts, notice = midnights + timedelta(hours=hour), NOTICE + timedelta(lead - 1)
            rows = pl.DataFrame({"valid_from": starts, "region": NO_REGION})
            found = outcomes(rows, replace(Event.parse(event), hours=hours), known, _RULES)
            past = activity.before((starts - notice).dt.epoch("s").to_numpy())
            usable = past.enough & (found >= 0)
            past = Past(*(rows[:, usable] for rows in past))
            yield Windows(past, notice / timedelta(1), hours / 24, found[usable] == 1)


def fit(seen: Observations, floor: int, event: str) -> Fit:
    """By maximum likelihood."""
    sets, start = list(_windows(seen, floor, event)), np.log(_START)

    def surprise(logs: Floats) -> float:
        total = _DRAWN_TO_START * ((logs - start) ** 2).sum()
        for past, notice, days, flared in sets:
            rate = past.rate(event, Fit(*np.exp(logs)), notice, days)
            total += rate[~flared].sum() - np.log(-np.expm1(-rate[flared])).sum()
        return float(total)

    bounds = [(-8, 8)] * 4 + [(-4, 1)] * 2
    best = minimize(surprise, start, method="L-BFGS-B", bounds=bounds).x
    return Fit(*(float(f"{value:.3g}") for value in np.exp(best)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    with Database(parser.parse_args().database).read() as connection:
        seen = read_observations(connection, YEARS)
    for floor in FITS:
        print(f"from_{class_name(floor)[0].lower()} = (")
        for event in CLASSES[: len(FITS[floor])]:
            print(f"    {fit(seen, floor, event)},")
        print(")")


if __name__ == "__main__":
    main()
