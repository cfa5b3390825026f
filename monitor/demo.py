"""Simulated models for the demo. Every name says that it is simulated.

Most of them forecast one simulated Sun. Their record up to today is the same each time, and goes
on for as long as the demo runs.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit

from monitor.engine.derivation import prepare
from monitor.engine.ingest import ingest
from monitor.records.batches import FLARES, FORECASTS, PAIRS, TABLE_SOURCE, Batch, Coverage, Listing
from monitor.records.events import LETTER_FLUX, NO_REGION
from monitor.settings.scoring import Scoring
from monitor.store.database import Database
from monitor.verification.scores.counts import Floats, Ints
from monitor.verification.scores.simulation import KUBO_CASES

_SUN_SEED = 52  # which gives today some flares
_KUBO_SEED = 2019
_DAYS = 450  # of the Sun's history before today
_KUBO_DAYS = 4 * 365
_ISSUE_SECONDS = 60  # how often a running demo stores what has come due
# Each case has flares of its own. Under one event they would be taken for each other's peers.
_KUBO_EVENTS = {1: "M2+", 2: "M3+", 3: "M4+"}

_MEMORY = 0.93  # how much of a day's activity is left on the next
_SURPRISE = 0.5  # the standard deviation of a day's change in activity
_USUAL_FLARES = 0.9  # of class C or above, each day
_STEEPNESS = 0.85  # the share of flares above a flux falls with this power of it
_ABOVE_M = 1.15  # and with this one from M1 on, so that X flares are as rare as on the real Sun
_REGION_SHARES = {9001: 0.65, 9002: 0.25, 9003: 0.1}


class _Model(NamedTuple):
    name: str
    letters: str
    leads: int
    noise: float  # in log odds
    issues_at: time  # on the evening before its first window
    days: int = _DAYS
    odds_factor: float = 1
    faulty_days: int = 0
    issuing: bool = True  # or else yesterday's forecast was its last
    regions: bool = False


_MODELS = (
    _Model("forecaster", "CMX", 3, 0.15, time(22)),
    _Model("statistics", "CMX", 3, 0.25, time(23, 30)),
    _Model("magnetic", "CMX", 1, 0.2, time(23, 10), regions=True),
    _Model("went-wrong", "CMX", 3, 0.25, time(21), odds_factor=9, faulty_days=240),
    _Model("shifted", "CM", 1, 0.2, time(23, 45), odds_factor=0.2, faulty_days=9),
    _Model("newcomer", "MX", 1, 0.3, time(22, 30), days=45),
    _Model("overdue", "M", 1, 0.25, time(23), issuing=False),
)


class Simulation:
    """Records that are drawn a day ahead of the clock, and handed out as they come due."""

    def __init__(self, today: date) -> None:
        self._first = today - timedelta(_DAYS)
        self._handed_out = datetime.combine(today - timedelta(_KUBO_DAYS), time())
        rng = np.random.default_rng(_KUBO_SEED)
        self._pairs = [_kubo_pairs(case, rng, today, _KUBO_DAYS) for case in KUBO_CASES]
        self._rng = np.random.default_rng(_SUN_SEED)
        self._activity = _activity(self._rng)
        self._flares: list[pl.DataFrame] = []
        self._forecasts: list[pl.DataFrame] = []
        self._draw(np.arange(_DAYS + 1))

    def news(self, now: datetime) -> Batch:
        """What has been issued and observed since the last call."""
        while len(self._activity) <= (now.date() - self._first).days + 1:
            self._add_a_day()
        since, self._handed_out = self._handed_out, now

        def due(frames: list[pl.DataFrame], schema: pl.Schema, known: pl.Expr) -> pl.DataFrame:
            drawn = pl.concat([schema.to_frame(), *frames], how="diagonal_relaxed")
            frames[:] = [drawn.filter(known >= now)]
            return drawn.filter(known < now)

        start = max(since, datetime.combine(self._first, time()))
        covered = Coverage(start=start, end=now, floor=LETTER_FLUX["C"], names_regions=True)
        day_end = pl.col("date").cast(pl.Datetime("us")) + timedelta(1)
        return Batch(
            TABLE_SOURCE,
            forecasts=due(self._forecasts, FORECASTS, pl.col("issued_at")),
            pairs=due(self._pairs, PAIRS, day_end),
            listings=(Listing(covered, due(self._flares, FLARES, pl.col("start"))),),
        )

    def _add_a_day(self) -> None:
        day = len(self._activity)
        level = _MEMORY * self._activity[-1] + self._rng.normal(0, _SURPRISE)
        self._activity = np.append(self._activity, level)
        self._draw(np.array([day]))
        after = self._first + timedelta(day)
        self._pairs += [_kubo_pairs(case, self._rng, after, 1) for case in KUBO_CASES]

    def _draw(self, days: Ints) -> None:
        self._flares.append(_flares(self._activity, days, self._rng, self._first))
        for model in _MODELS:
            own = days[(days >= _DAYS - model.days) & (model.issuing | (days < _DAYS))]
            self._forecasts += _forecasts(model, self._activity, own, self._rng, self._first)


@contextmanager
def demo_database(now: datetime, clock: Callable[[], datetime] | None = None) -> Iterator[Database]:
    """A database of the simulated records, which is deleted afterwards.

    With a `clock`, the records go on arriving.
    """
    simulation, ended = Simulation(now.date()), Event()

    def store_news(moment: datetime) -> None:
        with database.write() as connection:
            ingest(connection, [simulation.news(moment)], moment)

    def keep_issuing(last: datetime) -> None:
        while clock and not ended.wait(_ISSUE_SECONDS):
            if (moment := clock()) > last:  # a clock may be set back
                store_news(last := moment)

    with TemporaryDirectory() as folder, Database(f"sqlite:///{folder}/demo.db") as database:
        prepare(database, Scoring())
        store_news(now)
        issuer = Thread(target=keep_issuing, args=[now], daemon=True)
        issuer.start()
        try:
            yield database
        finally:
            ended.set()
            issuer.join()


def _kubo_pairs(case: int, rng: np.random.Generator, after: date, length: int) -> pl.DataFrame:
    probabilities, outcomes = KUBO_CASES[case].sample(rng, length)
    days = pl.date_range(after - timedelta(length), after, closed="left", eager=True)
    rows = pl.DataFrame({"date": days, "probability": probabilities.round(2), "outcome": outcomes})
    return rows.with_columns(
        model=pl.lit(f"simulated-kubo-{case}"),
        event=pl.lit(_KUBO_EVENTS[case]),
        lead=1,
        region=NO_REGION,
        opens=0,
    )


def _activity(rng: np.random.Generator) -> Floats:
    """The logarithm of each day's flare rate, which comes and goes over weeks as regions do."""
    activity = rng.normal(0, _SURPRISE, _DAYS + 1)
    for day in range(1, len(activity)):
        activity[day] += _MEMORY * activity[day - 1]
    activity[-5:] = np.linspace(activity[-5], 1.1, 5)  # so that today is worth looking at
    return activity


def _flares(activity: Floats, days: Ints, rng: np.random.Generator, first: date) -> pl.DataFrame:
    days = days.repeat(rng.poisson(_USUAL_FLARES * np.exp(activity[days])))
    minutes = np.sort(days * 1440 + rng.integers(0, 1440, len(days)))
    sizes = 1 + rng.pareto(_STEEPNESS, len(days))  # in units of C1
    sizes = np.minimum(sizes, 10 * (sizes / 10) ** (_STEEPNESS / _ABOVE_M)).clip(max=2_000)
    step = 10 ** np.floor(np.log10(sizes)) / 10  # a class has one decimal
    return pl.DataFrame(
        {
            "start": np.datetime64(first, "us") + minutes.astype("timedelta64[m]"),
            "flux": np.rint(sizes // step * step * LETTER_FLUX["C"]).astype(np.int64),
            "region": rng.choice(list(_REGION_SHARES), len(days), p=list(_REGION_SHARES.values())),
        }
    )


def _chance(activity: Floats, letter: str, lead: int, share: float) -> Floats:
    """The true probability of a flare on day `lead`, given the activity on day 1."""
    kept = _MEMORY ** (lead - 1)
    unknown = _SURPRISE * np.sqrt((1 - kept**2) / (1 - _MEMORY**2))
    points, weights = np.polynomial.hermite_e.hermegauss(7)
    large = 10 ** -{"C": 0, "M": _STEEPNESS, "X": _STEEPNESS + _ABOVE_M}[letter]
    rates = _USUAL_FLARES * share * large * np.exp(kept * activity[:, None] + unknown * points)
    return np.asarray(-np.expm1(-rates) @ weights / weights.sum()).clip(0.001, 0.995)


def _forecasts(
    model: _Model, activity: Floats, days: Ints, rng: np.random.Generator, first: date
) -> Iterator[pl.DataFrame]:
    fault = np.log(model.odds_factor) * (days > _DAYS - model.faulty_days)
    error = rng.normal(0, model.noise, len(days)) + fault
    midnights = pl.Series(np.datetime64(first, "us") + days.astype("timedelta64[D]"))
    evenings = (midnights - timedelta(1)).dt.combine(model.issues_at)
    wanted = [(letter, lead, NO_REGION) for letter in model.letters for lead in range(model.leads)]
    wanted += [("M", 0, region) for region in _REGION_SHARES if model.regions]
    for letter, ahead, region in wanted:
        chance = _chance(activity[days], letter, ahead + 1, _REGION_SHARES.get(region, 1))
        digits = 3 if letter == "X" else 2
        said = expit(logit(chance) + error).round(digits).clip(10**-digits, 0.99)
        yield pl.DataFrame(
            {"valid_from": midnights + timedelta(ahead), "issued_at": evenings, "probability": said}
        ).with_columns(
            model=pl.lit(f"simulated-{model.name}"),
            event=pl.lit(f"{letter}1+"),
            region=region,
            hindsight=False,
        )
