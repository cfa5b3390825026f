"""Prints the table of docs/performance.md, and exits 1 where a row misses its target."""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.commands import commands
from benchmarks.speed.growth import bulk, new_day, soak
from benchmarks.speed.windows import windows
from monitor.logs import configure_logs

PARTS = {part.__name__: part for part in (windows, new_day, bulk, soak)}


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--beside",
        nargs="+",
        type=lambda text: Path(text).absolute(),
        metavar="PATH",
        help="an earlier release's Python, then files to import: time the commands beside it",
    )
    options, missed = parser.parse_args(), False
    parts = [PARTS[name] for name in options.only]
    if options.beside:
        earlier, *records = options.beside
        parts = [partial(commands, earlier=earlier, records=records)]
    configure_logs()
    print("| work | measured | target | held |\n|---|---|---|---|")
    for part in parts:
        with TemporaryDirectory() as folder:
            for *cells, held in part(Path(folder)):
                print("|", " | ".join([*cells, "yes" if held else "NO"]), "|", flush=True)
                missed |= not held
    return missed


sys.exit(main())
