"""The table of each series' milestones: the verdicts that turned an alert, and each month's last.

The last of an unfinished month is the series' newest verdict. The days between milestones are
worked out from the pairs when a reader asks for them.
"""

from sqlalchemy import BigInteger, Boolean, Column, Date, Double, Index, Integer, Table, text

from monitor.store.tables import metadata, required, series_id

timeline_table = Table(
    "timeline",
    metadata,
    series_id(),
    Column("date", Date, primary_key=True),
    required("unreliable", Boolean),
    required("drifting", Boolean),
    required("enough_data", Boolean),
    Column("evidence", Double),
    Column("drift_evidence", Double),
    Column("inflation", Double),
    Column("base_rate", Double),
    Column("threshold_low", Double),
    Column("threshold_high", Double),
    Column("gap", Double),
    Column("direction", Integer),
    Column("band_low", Double),
    Column("band_high", Double),
    Column("span_start", Date),
    Column("span_pairs", Integer),
    Column("expected", Double),
    Column("observed", Integer),
    Column("span_base_rate", Double),
    Column("span_gap", Double),
    Column("best_threshold", Double),
    Column("best_threshold_low", Double),
    Column("best_threshold_high", Double),
    required("skilled", Boolean),
    required("proven", Boolean),
    Column("bias", Double),
    Column("bias_low", Double),
    Column("bias_high", Double),
    required("bias_start", Date),
    required("bias_pairs", Integer),
    required("bias_expected", Double),
    required("bias_observed", Integer),
    Column("lasting_bias", Double),
    Column("lasting_bias_low", Double),
    Column("lasting_bias_high", Double),
    required("lasting_start", Date),
    required("lasting_expected", Double),
    required("lasting_observed", Integer),
    required("carried_excess", BigInteger),
    required("carried_excess_squares", BigInteger),
    required("carried_shortfall_squares", BigInteger),
    Column("memory", BigInteger),
    required("needed_from", Date),
    required("stuck_days", Integer),
    required("turned", Boolean),  # an alert began or ended on this day
    Index(
        "ix_timeline_turned",
        "series_id",
        "turned",
        "date",
        sqlite_where=text("turned = 1"),
        postgresql_where=text("turned"),
    ),
    sqlite_with_rowid=False,
)
