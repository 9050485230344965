"""Voting bodies, and the Aralia fault trees beside SCRAM where that is installed."""

import os
import resource
import shutil
import subprocess
from statistics import median

import formalx as fx
from tests.benchmarks.timing import header, in_fresh_process, row, timed
from tests.support import CUT_SETS, SHARED

SECONDS, MEGABYTES = 30, 4096


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEGABYTES << 20,) * 2)


def scram(path):
    """SCRAM has no mode that only counts, so its time includes writing the cut sets, which are thrown away."""
    if not shutil.which("scram"):
        return "not installed"
    words = ["scram", "--bdd", "--limit-order", "1000", "-o", os.devnull, path]
    words += [] if fx.load(path).is_monotone() else ["--prime-implicants"]
    try:
        seconds, run = timed(lambda: subprocess.run(words, capture_output=True, timeout=SECONDS, preexec_fn=cap_memory))
    except subprocess.TimeoutExpired:
        return f"over {SECONDS} s"
    return "over 4 GB, or failed" if run.returncode else f"{seconds:.2f} s"


def run():
    header("Body", "Count", "Shapley-Shubik", "Banzhaf", "Minimal winning coalitions")
    for name in ("us-electoral-college-2010", "eu28-lisbon-2019"):
        game = fx.load(SHARED / "voting" / f"{name}.json")
        times, (count, shapley, _) = zip(
            *(timed(lambda f=f, g=game: f(g)) for f in (fx.count, fx.shapley, fx.banzhaf)), strict=True
        )
        assert sum(shapley.values()) == 1
        row(name, *(f"{seconds:.2f} s" for seconds in times), f"{count:,}")
    print()
    header("Tree", "Minimal cut sets", "formalx counts", "Peak memory", "SCRAM lists")
    trees, times = sorted((SHARED / "aralia").glob("*.xml")), []
    for path in trees:
        seconds, peak, count = in_fresh_process(
            'fx.count(fx.load(INSTANCES / "cooling.xml"))', f"fx.count(fx.load({str(path)!r}), timeout={SECONDS})"
        )
        assert count == CUT_SETS.get(path.stem, count)
        times += [seconds] if isinstance(count, int) and peak <= MEGABYTES else []
        row(path.stem, f"{count:,}" if isinstance(count, int) else count, f"{seconds:.2f} s", f"{peak} MB", scram(path))
    print(
        f"\n{len(times)} of {len(trees)} within {SECONDS} s and 4 GB;",
        f"median {median(times):.2f} s, worst {max(times):.2f} s",
    )
