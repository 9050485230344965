"""Timing and printing."""

import json
import subprocess
import sys
import time

from tests.support import ROOT


def timed(work, repeats=1):
    """The best time in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_turns(works, repeats):
    """The best time of each work. They take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [[timed(work)[0] for work in works] for _ in range(repeats)]
    return [*map(min, zip(*rounds, strict=True))]


def in_fresh_process(setup, expression):
    """The seconds that an expression takes, the process's peak memory in MB, and the value."""
    script = f"""
import json, re, time, warnings, formalx as fx
from tests.support import *
warnings.simplefilter("ignore", fx.DataWarning)
{setup}
start = time.perf_counter()
try:
    value = {expression}
except (fx.Unsupported, fx.Timeout) as error:
    value = type(error).__name__
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024
print(json.dumps([time.perf_counter() - start, peak, value]))
"""
    return json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT))


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
