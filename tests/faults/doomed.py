"""Runs a command, and sends it SIGKILL a moment after its Nth statement or commit begins.

With N = 0 it lives, and prints how many there were.
"""

import atexit
import itertools
import os
import random
import signal
import sys
import threading

from sqlalchemy import Engine, event

from monitor.cli import main

if __name__ == "__main__":
    fatal, steps = int(sys.argv.pop(1)), itertools.count(1)

    def step(*_):
        if next(steps) == fatal:
            delay = random.Random(fatal).uniform(0, 0.002)
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()

    event.listen(Engine, "before_cursor_execute", step)
    event.listen(Engine, "commit", step)
    atexit.register(lambda: print(next(steps) - 1))
    main()
