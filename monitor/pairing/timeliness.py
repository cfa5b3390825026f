"""Which versions of a forecast were made without hindsight, and at what lead."""

from datetime import timedelta

import polars as pl

from monitor.records.batches import FORECAST_KEY

BELIEVED = (pl.col("known_at") == pl.col("issued_at")) & ~pl.col("hindsight")

# A record may be dated a little after its arrival, since senders mistake their time zone.
MISDATED_AFTER = timedelta(days=1)
ISSUED_IN_THE_FUTURE = pl.col("issued_at") > pl.col("received_at") + MISDATED_AFTER
OPENS_IN_THE_FUTURE = pl.col("date") > pl.col("received_at").dt.date()


def with_timing(versions: pl.DataFrame, grace: timedelta | pl.Expr) -> pl.DataFrame:
    """Add `date`, `timely`, `issued_lead` and `known_lead`.

    A value that became known after its stated issue has no more lead than was left by then.
    """
    deadline = pl.col("valid_from") + grace

    def lead_at(time: str) -> pl.Expr:
        return 1 + (deadline - pl.col(time)).dt.total_days().clip(lower_bound=0)

    issued_lead = pl.coalesce("lead", lead_at("issued_at"))
    delayed = pl.when(pl.col("known_at") > pl.col("issued_at")).then(lead_at("known_at"))
    return versions.with_columns(
        date=pl.col("valid_from").dt.date(),
        timely=(pl.col("known_at") <= deadline) & ~pl.col("hindsight"),
        issued_lead=issued_lead,
        known_lead=pl.min_horizontal(issued_lead, delayed),
    )


def current_versions(versions: pl.DataFrame, grace: timedelta) -> pl.DataFrame:
    """Those that no correction has replaced, `with_timing`."""
    # A later version whose issue time is believed is an operator's correction.
    corrected_at = pl.when(BELIEVED).then("id").otherwise(0).max().over(FORECAST_KEY)
    return with_timing(versions.filter((pl.col("id") >= corrected_at) | pl.col("hindsight")), grace)


def split_by_timing(versions: pl.DataFrame, grace: timedelta) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The timely versions that count, and one row for each late forecast, each with its `lead`."""
    current = current_versions(versions, grace)
    timely = current.filter("timely").with_columns(lead="known_lead")
    late = (
        current.filter(~pl.col("timely"))
        .join(timely, on=[*FORECAST_KEY, "probability"], how="anti")
        .sort("id")
        .unique(FORECAST_KEY, keep="last")
    )
    return timely, late.with_columns(lead="issued_lead")
