"""The CCMC Flare Scoreboard: every full-disk data set in its HAPI catalogue."""

import asyncio
from datetime import date
from functools import partial
from urllib.parse import urlencode

from pydantic import BaseModel

from monitor.records.batches import Batch
from monitor.records.errors import InputError, MonitorError
from monitor.sources.ccmc import scoreboard
from monitor.sources.feeds.feed import DAY, Feed, Fetched, Piece, months
from monitor.sources.http import Client, Provider
from monitor.sources.parsing import decode, reading

HAPI = Provider(
    "scoreboard", "https://iswa.ccmc.gsfc.nasa.gov/IswaSystemWebApp/flarescoreboard/hapi"
)

_FIRST_DAY = date(2013, 1, 1)  # before the Scoreboard began
_REACH = 5 * DAY  # of a poll: back for rows that are filed late, and ahead for the longer leads
_MOST_DATA_SETS = 200


class _Entry(BaseModel):
    id: str


class _Catalogue(BaseModel):
    catalog: list[_Entry]


def _read_catalogue(content: bytes) -> list[str]:
    """NOAA's sets repeat SWPC's own feed, and the hourly sets of regions are very large."""
    text = decode(content)
    with reading("the catalogue"):
        ids = {entry.id for entry in _Catalogue.model_validate_json(text).catalog}
    wanted = sorted(i for i in ids if i.endswith("_FULLDISK") and not i.startswith("NOAA_"))
    if not 1 <= len(wanted) <= _MOST_DATA_SETS:
        raise InputError(f"expected 1 to {_MOST_DATA_SETS} full-disk data sets; got {len(wanted)}")
    return wanted


async def _data_sets(client: Client) -> list[str]:
    return await client.get(client.url(HAPI, "catalog"), _read_catalogue)


async def _rows(client: Client, data_set: str, first: date, last: date) -> Batch:
    # The server has at times refused a trailing Z, and has always taken this form.
    query = {"id": data_set, "time.min": f"{first}T00:00:00.0"}
    query |= {"time.max": f"{last + DAY}T00:00:00.0", "format": "json", "options": "fields.all"}
    url = client.url(HAPI, f"data?{urlencode(query, safe=':')}")
    return await client.get(url, partial(scoreboard.read, dataset_id=data_set))


async def _pull(client: Client) -> Fetched:
    fetched, today = Fetched(), client.clock().date()

    async def add(data_set: str) -> None:
        try:
            fetched.batches[data_set] = await _rows(
                client, data_set, today - _REACH, today + _REACH
            )
        except MonitorError as error:
            fetched.errors[data_set] = str(error)

    await asyncio.gather(*map(add, await _data_sets(client)))
    # If not all can be stored, which are refused must not depend on which answered first.
    fetched.batches = dict(sorted(fetched.batches.items()))
    return fetched


async def _archive(client: Client, first: date, last: date) -> list[Piece]:
    return [
        Piece(
            f"{data_set} {start:%Y-%m}", end, _REACH, partial(_rows, client, data_set, start, end)
        )
        for data_set in await _data_sets(client)
        for start, end in months(max(first, _FIRST_DAY), last)
    ]


SCOREBOARD = Feed(
    scoreboard.SOURCE, "forecasts", (HAPI,), _pull, stale_after=3 * DAY, archive=_archive
)
