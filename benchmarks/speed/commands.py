"""The commands that people wait for, beside an earlier release."""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.speed.measuring import Row, simulated_pairs

_RUNS = 2
_STORED = {("status",): 1.3, ("today",): 1.3, ("export", "openmetrics"): 4}


def commands(folder: Path, earlier: Path, records: Sequence[Path]) -> Iterator[Row]:
    """`earlier` is that release's Python. Each build imports the records for itself."""
    builds = {
        Path(sys.executable): f"sqlite:///{folder}/now.db",
        earlier: f"sqlite:///{folder}/then.db",
    }
    simulated_pairs(1, 1).write_csv(folder / "one.csv")
    work: dict[str, tuple[float, dict[Path, tuple[str, ...]]]] = {
        "verify on one row": (1.4, dict.fromkeys(builds, ("verify", "one.csv")))
    }
    for words, target in _STORED.items():
        work[" ".join(words)] = (
            target,
            {each: (*words, "--db", url) for each, url in builds.items()},
        )
    for python, url in builds.items():
        _cpu_seconds(python, ("import", *records, "--db", url), folder)
    for name, (target, lines) in work.items():
        runs = [[_cpu_seconds(*each, folder) for each in lines.items()] for _ in range(_RUNS)]
        now, then = map(min, zip(*runs, strict=True))
        measured = f"{then / now:.1f} times faster ({now:.1f} s, {then:.1f} s)"
        yield Row(name, measured, f"{target} times", then / now >= target)


def _cpu_seconds(python: Path, words: Sequence[object], folder: Path) -> float:
    """It runs in `folder`, or both builds would load the package in the working directory."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [python, "-m", "monitor", *map(str, words)]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(os.fsdecode(done.stderr))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
