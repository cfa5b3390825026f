"""Requests take turns to be worked on, so that no number of them can use up the service.

A request that waits holds no thread and no connection to the database. Scrapes and health checks
take no turn, and so always find a thread free.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext
from typing import Any

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from monitor.status.json import to_json

AT_ONCE = 4
_CLIENT_HAS_GONE = 499


async def take_turn(request: Request) -> AsyncIterator[None]:
    """A dependency for routes that read. It drops a request whose client left while it waited.

    A past moment takes seconds to read, so those first queue among themselves, and hold one turn.
    """
    past = request.app.state.past_turn if request.query_params.get("at") else nullcontext()
    async with past, _turns(request):
        if await request.is_disconnected():
            raise HTTPException(_CLIENT_HAS_GONE)
        yield


def streamed_array(request: Request, parts: Iterator[list[Any]]) -> StreamingResponse:
    """One JSON array of the items in `parts`. Each part is made once the last has been sent.

    Each takes a turn of its own, so a client that reads slowly holds up nobody else.
    """

    def next_items() -> str | None:
        part = next(filter(None, parts), None)
        return None if part is None else to_json(part)[1:-1]

    async def pieces() -> AsyncIterator[str]:
        yield "["
        separator = ""
        while True:
            async with _turns(request):
                if await request.is_disconnected():
                    return
                if (items := await run_in_threadpool(next_items)) is None:
                    break
            yield separator + items
            separator = ","
        yield "]"

    return StreamingResponse(pieces(), media_type="application/json")


def _turns(request: Request) -> asyncio.Semaphore:
    turns: asyncio.Semaphore = request.app.state.turns
    return turns
