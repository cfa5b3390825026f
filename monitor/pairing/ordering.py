"""Keeps the consensus of the three classes possible, since each has its own members and weights."""

import polars as pl

from monitor.pairing.flare_history import CLASSES


def in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Bound each `probability` by those of the other `event`s of its `lead` and `date`.

    M1+ stands, since most models forecast it. C1+ is raised to it, and X1+ is lowered to it.

    >>> said = {"event": CLASSES, "lead": 1, "date": 0, "probability": [0.3, 0.4, 0.5]}
    >>> in_order(pl.DataFrame(said))["probability"].to_list()
    [0.4, 0.4, 0.4]
    """
    own = pl.col("probability")
    c, m = (pl.when(event=each).then(own).max().over("lead", "date") for each in CLASSES[:2])
    raised = pl.when(event=CLASSES[0]).then(pl.max_horizontal(own, m))
    return rows.with_columns(probability=raised.otherwise(pl.min_horizontal(own, m.fill_null(c))))
