"""Takes back what was sent by mistake, and updates all that depended on it."""

from datetime import datetime, time, timedelta

from sqlalchemy import Connection

from monitor.engine.derivation import stored_rules
from monitor.engine.update import update
from monitor.engine.windows import resting_on
from monitor.records.batches import TABLE_SOURCE
from monitor.records.days import Days
from monitor.records.errors import InputError
from monitor.records.series import consensus_name
from monitor.store.forecasts import delete_model_records, read_models
from monitor.store.observations import delete_listed
from monitor.store.shown import delete_shown


def withdraw_flares(connection: Connection, days: Days) -> int:
    """Imported tables no longer cover `days`, so other sources decide. Returns the flares gone."""
    start, end = (datetime.combine(day, time()) for day in (days.first, days.last + timedelta(1)))
    change = delete_listed(connection, TABLE_SOURCE, start, end)
    touched = resting_on(connection, Days(days.first, end.date()))
    update(connection, stored_rules(connection), touched, afresh_from=days.first)
    return change.counts["withdrawn"]


def withdraw_model(connection: Connection, model: str, days: Days) -> int:
    """Returns how many versions of forecasts and pairs are gone."""
    if model == consensus_name(read_models(connection)):  # what was shown is derived afresh
        deleted = delete_shown(connection, days)
        update(connection, stored_rules(connection), {}, afresh_from=days.first)
        return deleted
    if model not in read_models(connection):
        raise InputError(f"there is no model {model!r}; `flare-monitor status` lists them")
    deleted = delete_model_records(connection, model, days)
    update(connection, stored_rules(connection), {model: days})
    return deleted
