"""Short ways to make records, store them and see what came of them."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

from monitor.engine.check import differences
from monitor.engine.derivation import prepare
from monitor.engine.ingest import ingest
from monitor.records.batches import (
    DAILY_COUNTS,
    FLARES,
    FORECASTS,
    PAIRS,
    Batch,
    Coverage,
    DailyCount,
    Flare,
    Forecast,
    Listing,
    Trust,
    to_frame,
)
from monitor.records.events import class_flux
from monitor.settings import Settings
from monitor.settings.scoring import Scoring
from monitor.status.fleet import fleet_at
from monitor.status.reading import read_histories, take_snapshot
from monitor.store.series import read_histograms, read_series

START = datetime(2024, 3, 1)


def at(day, hour=0):
    return START + timedelta(days=day, hours=hour)


def forecast(day, probability=0.3, *, hour=0, ahead=2, event="M1+", model="m", **fields):
    """For the window that opens on `day` at `hour`, issued `ahead` hours before."""
    opens = at(day, hour)
    issued = opens - timedelta(hours=float(ahead))
    return Forecast(
        model=model,
        event=event,
        valid_from=opens,
        issued_at=issued,
        probability=probability,
        **fields,
    )


def forecasts(*records, trust=Trust.OPERATOR, source="table"):
    return Batch(source, forecasts=to_frame(records, FORECASTS), trust=trust)


def flare(day, hour, size="M2", **fields):
    return Flare(start=at(day, hour), flux=class_flux(size), **fields)


def listing(start, end, *flares, source="table", least="C", regions=True, as_of=None, **more):
    floor = class_flux(least)
    coverage = Coverage(start=start, end=end, floor=floor, names_regions=regions, **more)
    return Batch(source, listings=(Listing(coverage, to_frame(flares, FLARES), as_of),))


def counts(by_day, as_of=START):
    """`by_day` maps a day to its C, M and X counts."""
    rows = [
        DailyCount(day=at(day).date(), c=c, m=m, x=x, as_of=as_of)
        for day, (c, m, x) in by_day.items()
    ]
    return Batch("swpc_dsd", daily_counts=to_frame(rows, DAILY_COUNTS))


def pairs_frame(probabilities, outcomes, first=date(2020, 1, 1), model="m", event="M1+"):
    rows = pl.DataFrame(
        {
            "date": np.datetime64(first) + np.arange(len(outcomes)),
            "probability": probabilities,
            "outcome": np.asarray(outcomes, dtype=np.int64),
        }
    ).with_columns(model=pl.lit(model), event=pl.lit(event), lead=1, region=0, opens=0)
    return pl.concat([PAIRS.to_frame(), rows], how="diagonal_relaxed")


def simulated_pairs(seed, days, faulty=slice(0), **labels):
    """A reliable model, but for `faulty` days on which it says far too much."""
    rng = np.random.default_rng(seed)
    truth = rng.beta(1, 4, days).round(2)
    issued = truth.copy()
    issued[faulty] = (0.6 + 0.4 * truth[faulty]).round(2)
    return pairs_frame(issued, rng.random(days) < truth, **labels)


def given(pairs):
    return Batch("table", pairs=pairs.cast(PAIRS))


def configure(database, **settings):
    prepare(database, Scoring(**settings))


def store(database, *batches, now=datetime(2030, 1, 1)):
    with database.write() as connection:
        return ingest(connection, batches, now)


def snapshot_of(database):
    with database.read() as connection:
        return take_snapshot(connection, 0.99)


def models_at(database, now, **settings):
    fleet = fleet_at(snapshot_of(database), Settings(**settings), now)
    return {model.name: model for model in fleet.models}


def scored(database, *columns):
    """Each pair's day and the given columns."""
    with database.read() as connection:
        frames = [history.plain_pairs() for history in read_histories(connection)]
    day = (pl.col("date") - START.date()).dt.total_days()
    return [row for frame in frames for row in frame.select(day, *columns).rows()]


def unscored(database):
    views = snapshot_of(database).series
    totals = {reason: sum(v.unscored[reason] for v in views) for reason in views[0].unscored}
    return {reason: total for reason, total in totals.items() if total}


def whole_state(database):
    """Every derived row, in a form that compares exactly."""
    with database.read() as connection:
        series = read_series(connection)
        return {
            history.key: (
                history.pairs.rows(),
                history.unscored.rows(),
                history.timeline.rows(),
                read_histograms(connection, [series[history.key].id]).drop("series_id").rows(),
                history.shifts.rows(),
            )
            for history in read_histories(connection)
        }


def recount_differences(database):
    with database.read() as connection:
        return [f"{key}: {fault}" for key, fault in differences(connection).items()]
