"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from sqlalchemy import Connection

from monitor.records.batches import Observations
from monitor.records.days import Days
from monitor.status.history import History, Wanted
from monitor.status.reading import read_histories
from monitor.store.forecasts import Model, read_models
from monitor.store.observations import read_observations


@dataclass(frozen=True)
class Sources:
    histories: Sequence[History]
    models: Mapping[str, Model]  # all but the monitor's own
    seen: Observations | None = None  # without it, the pairs give the flare days

    @classmethod
    def of_files(cls, histories: Sequence[History], seen: Observations | None = None) -> Self:
        """A model in a file is the user's, unless an export marks it as the monitor's own."""
        names = {each.key.model for each in histories if not each.derived}
        return cls(histories, {name: Model(name, own=True, public=False) for name in names}, seen)

    @classmethod
    def read(cls, connection: Connection, wanted: Wanted, days: Days) -> Self:
        # A flare that peaks on the first day may have started on the day before.
        seen = read_observations(connection, days._replace(first=days.first - timedelta(1)))
        return cls(list(read_histories(connection, wanted)), read_models(connection), seen)
