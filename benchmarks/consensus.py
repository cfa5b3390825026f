"""Measures flare history and the consensus on real records, for docs/consensus.md.

python -m benchmarks.consensus swpc DATABASE_URL
python -m benchmarks.consensus members PAIRS.csv FLARES... [--seed N]

The database holds SWPC's forecasts, event reports and daily counts. The pairs are those of Leka et
al. (2019), with the columns date, model, event, probability and outcome.
"""

import argparse
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sqlalchemy import Connection

from benchmarks.markdown import head, row
from benchmarks.peers import GROSS_FAULTS, LASTS
from monitor.engine.derivation import prepare
from monitor.engine.ingest import ingest
from monitor.records.batches import TABLE_SOURCE, Batch
from monitor.records.days import utc_now
from monitor.records.series import Selection
from monitor.sources.files import read_paths
from monitor.status.reading import read_histories
from monitor.store.database import Database

_OWN = ("flare-history", "consensus")
_DAY, _YEAR = pl.col("date"), pl.col("date").dt.year()
_FROM_APRIL = date(2016, 4, 1) <= _DAY
_PERIODS = {
    "2011-2012 and 2016-2017, flare lists": _YEAR.is_in([2011, 2012, 2017])
    | _FROM_APRIL & (_YEAR == 2016),
    "2013-2015, daily counts": _YEAR.is_between(2013, 2015),
    "2020-2024, daily counts": _YEAR >= 2020,
}
_WITH_HINDSIGHT = ["NICT", "SIDC"]  # issued hours into the day that they are scored on
_CENTRES = ["NOAA", "MOSWOC"]
_FAULTS = ("odds x9", "divided by 100", "complement")


def _pairs(connection: Connection, *models: str) -> pl.DataFrame:
    return pl.concat(each.plain_pairs() for each in read_histories(connection, Selection(models)))


def _errors(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Both squared errors, on the days that both forecast and by our outcomes."""
    both = ours.join(theirs.select("date", theirs="probability"), on="date")
    return both.select("date", (pl.col("probability", "theirs") - pl.col("outcome")) ** 2)


def _ratio(ours: pl.DataFrame, theirs: pl.DataFrame) -> float:
    return float(np.divide(*_errors(ours, theirs).drop("date").sum().row(0)))


def _with_interval(ours: pl.DataFrame, theirs: pl.DataFrame) -> str:
    """The 95% interval comes from drawing whole solar rotations."""
    rotations = _errors(ours, theirs).group_by(_DAY.cast(int) // 27).sum().sort("date")
    sums = rotations.drop("date").to_numpy()
    drawn = sums[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    return f"{_ratio(ours, theirs):.2f} ({low:.2f} to {high:.2f})"


def against_swpc(url: str) -> None:
    with Database(url) as database, database.read() as connection:
        pairs = _pairs(connection, "swpc", *_OWN)
    head("years", "event", "flare days", *_OWN)
    for period, days in _PERIODS.items():
        for event, lead in (("M1+", 1), ("M1+", 3), ("X1+", 1)):
            found = pairs.filter(days, lead=lead)
            official = found.filter(model="swpc", event="M" if event == "M1+" else event)
            own = [found.filter(model=model, event=event) for model in _OWN]
            flare_days = str(own[0]["outcome"].sum())
            row(
                [
                    period,
                    f"{event}, day {lead}",
                    flare_days,
                    *(_with_interval(each, official) for each in own),
                ]
            )


def _rises(
    connection: Connection, members: pl.DataFrame, sound: pl.DataFrame, rng: np.random.Generator
) -> Iterator[tuple[str, float]]:
    """Each event's Brier score with each member broken in each way, over that with none broken."""
    for own in members.partition_by("model"):
        for fault in _FAULTS:
            onset = date(2016, 4, 1) + timedelta(int(rng.integers(570)))
            days = own.filter(_DAY.is_between(onset, onset + timedelta(LASTS - 1)))
            wrong = days.with_columns(
                probability=GROSS_FAULTS[fault](days["probability"].to_numpy(), rng)
            )
            with connection.begin_nested() as trial:
                ingest(connection, [Batch(TABLE_SOURCE, pairs=wrong)], utc_now())
                broken = _pairs(connection, "consensus").filter(_FROM_APRIL)
                trial.rollback()
            for event in days["event"].unique():
                yield event, _ratio(broken.filter(event=event), sound.filter(event=event)) - 1


def against_members(files: list[Path], seed: int) -> None:
    record = read_paths(files[:1]).batches[0].pairs.filter(~pl.col("model").is_in(_WITH_HINDSIGHT))
    fleets = {
        "all methods": record,
        "automatic methods": record.filter(~pl.col("model").is_in(_CENTRES)),
        "NOAA alone": record.filter(model="NOAA"),
    }
    head("members", "event", "against the best member", "mean and worst rise")
    with TemporaryDirectory() as folder, Database(f"sqlite:///{folder}/trial.db") as database:
        prepare(database, None)
        with database.write() as connection:
            ingest(connection, read_paths(files[1:]).batches, utc_now())
        for name, members in fleets.items():
            with database.write() as connection:
                ingest(connection, [Batch(TABLE_SOURCE, pairs=members)], utc_now())
                sound = _pairs(connection, "consensus").filter(_FROM_APRIL)
                rises = list(_rises(connection, members, sound, np.random.default_rng(seed)))
                connection.rollback()
            for event in ("C1+", "M1+"):
                each = members.filter(event=event).partition_by("model")
                best = max(
                    (_ratio(sound.filter(event=event), own), own["model"][0]) for own in each
                )
                found = [rise for broken, rise in rises if broken == event]
                row(
                    [
                        name,
                        event,
                        "{:.2f} ({})".format(*best),
                        f"{np.mean(found):.1%}, {max(found):.1%}",
                    ]
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("against", choices=("swpc", "members"))
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.against == "swpc":
        against_swpc(given.inputs[0])
    else:
        against_members(list(map(Path, given.inputs)), given.seed)


if __name__ == "__main__":
    main()
