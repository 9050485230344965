"""Run the benchmarks: `python -m tests.benchmarks [NAME...]`. Each checks the answers that it times."""

import os
import platform
import sys
import warnings

import formalx as fx
from tests.benchmarks import (
    audits,
    boolean,
    certificates,
    cliffs,
    imports,
    networks,
    ratios,
    recourse,
    rows,
    rules,
    scale,
    sweep,
    trees,
    values,
)
from tests.support import SHARED

SUITES = {
    "ratios": ratios.run,
    "scale": scale.run,
    "rows": rows.run,
    "boolean": boolean.run,
    "trees": trees.run,
    "imports": imports.run,
    "rules": rules.run,
    "recourse": recourse.run,
    "audits": audits.run,
    "networks": networks.run,
    "certificates": certificates.run,
    "values": values.run,
    "cliffs": cliffs.run,
    "sweep": sweep.run,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"unknown benchmark {unknown.pop()}; there are: {', '.join(SUITES)}")
    if not SHARED.is_dir():
        sys.exit("the benchmarks need the public data sets in ../shared/data")
    warnings.simplefilter("ignore", fx.DataWarning)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in sys.argv[1:] or SUITES:
        print(f"\n## {name}\n")
        SUITES[name]()
