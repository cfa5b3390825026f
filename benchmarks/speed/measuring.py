"""Timing, memory, and the simulated records that are measured."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

LEADS = 5  # series for each model


class Row(NamedTuple):
    work: str
    measured: str
    target: str
    held: bool


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run_command(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of one flare-monitor command."""
    # A child's peak starts at its parent's size, so a small process stands between.
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "monitor"]
    began = time.perf_counter()
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began, int(done.stdout) / 1024


def resident_megabytes() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def simulated_pairs(series: int, days: int, decimals: int = 2) -> pl.DataFrame:
    """Pairs of reliable models."""
    rng = np.random.default_rng(0)
    probability = rng.beta(0.6, 2.4, series * days).round(decimals)
    which, day = np.divmod(np.arange(series * days), days)
    rows = {
        "date": np.datetime64("1990-01-01") + day,
        "model": which // LEADS,
        "lead": which % LEADS + 1,
        "probability": probability,
        "outcome": (rng.random(len(day)) < probability).astype(np.int64),
    }
    return pl.DataFrame(rows).with_columns(model=pl.format("simulated-{}", "model"))
