"""How the costs of a cycle, an import and a scrape grow with what is stored."""

import multiprocessing
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import polars as pl
import uvicorn
from sqlalchemy import event

from benchmarks.speed.measuring import (
    LEADS,
    Row,
    resident_megabytes,
    run_command,
    seconds,
    simulated_pairs,
)
from monitor.engine.ingest import ingest
from monitor.records.batches import FORECASTS, Batch, Trust
from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.store.database import Database
from monitor.web.app import create_app

_SUN = simulated_pairs(1, 31 * 365)
_HUNDRED_SERIES = range(100 // LEADS)


def service_on(file: Path) -> Service:
    service = Service(Database(f"sqlite:///{file}"), Settings(), offline=True)
    service.refresh()
    return service


def cycle(service: Service, models: range, first: int, days: int = 1) -> None:
    """What the service does once the feeds have answered: forecasts and counts in, snapshot out."""
    sun = _SUN.slice(first, days).select(
        "probability", "outcome", valid_from=pl.col("date").cast(pl.Datetime("us"))
    )
    names = [(f"simulated-{model}", lead) for model in models for lead in range(1, LEADS + 1)]
    issued = sun.join(pl.DataFrame(names, ["model", "lead"], orient="row"), how="cross")
    issued = issued.with_columns(
        issued_at=pl.col("valid_from") - pl.duration(days=pl.col("lead") - 1, hours=2),
        event=pl.lit("M1+"),
        region=0,
        hindsight=False,
    )
    forecasts = pl.concat([FORECASTS.to_frame(), issued], how="diagonal_relaxed").select(*FORECASTS)
    now = sun["valid_from"][-1] + timedelta(days=1)
    nil = pl.lit(0, pl.Int64)
    counts = sun.select(day=pl.col("valid_from").dt.date(), c=nil, m="outcome", x=nil, as_of=now)
    batches = [
        Batch("scoreboard", forecasts=forecasts, trust=Trust.PROVIDER),
        Batch("swpc_dsd", daily_counts=counts),
    ]
    with service.database.write() as connection:
        ingest(connection, batches, now)
    service.refresh()


def new_day(folder: Path) -> Iterator[Row]:
    services = {years * 365: service_on(folder / f"{years}-years.db") for years in (2, 30)}
    for days, service in services.items():
        cycle(service, _HUNDRED_SERIES, 0, days)
    rounds = [
        [
            seconds(partial(cycle, service, _HUNDRED_SERIES, days + day))
            for days, service in services.items()
        ]
        for day in range(7)
    ]
    short, long = map(median, zip(*rounds, strict=True))
    yield Row(
        "a new day for 100 series, 30 years stored",
        f"{long / short:.2f} times that with 2 years ({long:.2f} s, {short:.2f} s)",
        "1.3 times",
        long <= 1.3 * short,
    )


def bulk(folder: Path) -> Iterator[Row]:
    costs = []
    for series in (100, 1_000):
        simulated_pairs(series, 3_650).write_csv(folder / "pairs.csv")
        url = f"sqlite:///{folder}/{series}-series.db"
        costs.append(run_command("import", folder / "pairs.csv", "--db", url))
    (tenth, _), (whole, megabytes) = costs
    yield Row(
        "import 1,000 series of 10 years",
        f"{whole / tenth:.1f} times a tenth ({whole:.0f} s, {tenth:.0f} s), {megabytes:.0f} MB",
        "12 times, 2 GB",
        whole <= 12 * tenth and megabytes < 2_000,
    )
    yield _scrapes(service_on(folder / "1000-series.db"))


def _scrapes(service: Service) -> Row:
    askers: list[str] = []

    @event.listens_for(service.database.engine, "before_cursor_execute")
    def note(*_: object) -> None:
        askers.append(threading.current_thread().name)

    with _served(service) as http, ThreadPoolExecutor(1, "cycle") as pool:
        scrape = partial(seconds, lambda: http.get("/metrics").raise_for_status())
        idle, during = [scrape() for _ in range(9)], []
        before = service.state.snapshot
        working = pool.submit(seconds, partial(cycle, service, range(1_000 // LEADS), 3_650))
        while not working.done() and service.state.snapshot is before:
            during.append(scrape())
            wait([working], timeout=1)
        after = scrape()  # this one waits a while for the new figures, as it is meant to
    queries = sum(not name.startswith("cycle") for name in askers)
    return Row(
        "a scrape of 1,000 series during a cycle",
        f"{queries} queries; median {median(during):.2f} s and slowest {max(during):.2f} s "
        f"(idle {median(idle):.2f} s), in a cycle of {working.result():.0f} s; "
        f"the first after it {after:.2f} s",
        "no query, no waiting",
        queries == 0 and max(during) < working.result() / 4,
    )


def soak(folder: Path) -> Iterator[Row]:
    # In a process of its own, which has not loaded the peers.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yearly = pool.submit(_yearly_megabytes, folder / "soak.db").result()
    yield Row(
        "ten years of daily cycles, 100 series",
        f"{yearly[0]:.0f} MB after a year, {yearly[-1]:.0f} after ten, at most {max(yearly):.0f}",
        "flat (within 10%), 400 MB",
        max(yearly) < min(400, 1.1 * yearly[0]),
    )


def _yearly_megabytes(file: Path) -> list[float]:
    """Every series gains a pair on every day."""
    service, yearly = service_on(file), []
    with _served(service) as http:
        for day in range(3_650):
            cycle(service, _HUNDRED_SERIES, day)
            if day % 10 == 0:
                http.get("/metrics").raise_for_status()
            if day % 365 == 364:
                yearly.append(resident_megabytes())
                print(f"year {len(yearly)}: {yearly[-1]:.0f} MB", file=sys.stderr)
    return yearly


@contextmanager
def _served(service: Service) -> Iterator[httpx.Client]:
    server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        pool.submit(server.run, [listener])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            # A connection that is kept open may be closed by the server just as it is used.
            with httpx.Client(base_url=url, timeout=60, headers={"Connection": "close"}) as http:
                yield http
        finally:
            server.should_exit = True
