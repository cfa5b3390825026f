"""Models set beside each other and beside the references, and what that comes to in words."""

from collections.abc import Iterable

import polars as pl

from monitor.records.days import ALL_TIME, Days
from monitor.status.history import History
from monitor.verification.scores.references import REFERENCES


def pairs_of(histories: Iterable[History], days: Days = ALL_TIME) -> pl.DataFrame:
    """records.PAIRS with a column for each of REFERENCES, as `skill` and `compare` take them."""
    return pl.concat(
        history.plain_pairs()
        .with_columns(
            history.pairs.get_column(name, default=pl.lit(None)).cast(pl.Int64).alias(name)
            for name in REFERENCES.values()
        )
        .filter(pl.col("date").is_between(*days))
        for history in histories
    )
