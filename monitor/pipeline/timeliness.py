"""Which versions of a forecast were made without hindsight, and at what lead."""

from datetime import timedelta

import polars as pl

from monitor.records import FORECAST_KEY


def with_timing(versions: pl.DataFrame, grace: timedelta) -> pl.DataFrame:
    """Add `timely`, `issued_lead` and `known_lead`.

    A value that became known days after its stated issue has that much less lead.
    """
    deadline = pl.col("valid_from") + grace

    def lead_at(time: str) -> pl.Expr:
        return 1 + (deadline - pl.col(time)).dt.total_days().clip(lower_bound=0)

    issued_lead = pl.coalesce("lead", lead_at("issued_at"))
    delay = lead_at("issued_at") - lead_at("known_at")
    return versions.with_columns(
        timely=(pl.col("known_at") <= deadline) & ~pl.col("hindsight"),
        issued_lead=issued_lead,
        known_lead=(issued_lead - delay).clip(lower_bound=1),
    )


def split_by_timing(versions: pl.DataFrame, grace: timedelta) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The timely versions that stand, and one row for each late forecast, each with its `lead`."""
    # A version that is believed after others came is an operator's correction, and ends them.
    believed = (pl.col("known_at") == pl.col("issued_at")) & ~pl.col("hindsight")
    corrected_at = pl.when(believed).then("id").otherwise(0).max().over(FORECAST_KEY)
    current = with_timing(
        versions.filter((pl.col("id") >= corrected_at) | pl.col("hindsight")), grace
    )
    timely = current.filter("timely").with_columns(lead="known_lead")
    late = (
        current.filter(~pl.col("timely"))
        .join(timely, on=[*FORECAST_KEY, "probability"], how="anti")
        .sort("id")
        .unique(FORECAST_KEY, keep="last")
    )
    return timely, late.with_columns(lead="issued_lead")
