"""Prints the table of docs/performance.md, and exits 1 where a row misses its target."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.growth import bulk, new_day, soak
from benchmarks.speed.windows import windows
from monitor.logs import configure_logs

PARTS = {part.__name__: part for part in (windows, new_day, bulk, soak)}


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    names, missed = parser.parse_args().only, False
    configure_logs()
    print("| work | measured | target | held |\n|---|---|---|---|")
    for name in names:
        with TemporaryDirectory() as folder:
            for *cells, held in PARTS[name](Path(folder)):
                print("|", " | ".join([*cells, "yes" if held else "NO"]), "|", flush=True)
                missed |= not held
    return missed


sys.exit(main())
