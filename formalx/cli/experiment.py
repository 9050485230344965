"""`formalx experiment`."""

from pathlib import Path
from typing import Any

import click
from click import option

from formalx.cli import once, options
from formalx.cli.options import READING, Given, command, exit_code, items, outputs, pairs, users_object, workers
from formalx.cli.sources import fit_keywords, in_time
from formalx.core.clock import Clock
from formalx.tasks import experiment as task


@command(
    data=[
        click.argument("files", metavar="DATA...", nargs=-1, required=True),
        option("-s", "s", metavar="X,...", multiple=True, help="The values of s.  [default: 1]"),
        option("--structure", metavar="naive,tan", multiple=True, help="The structures.  [default: naive]"),
        option("--model", metavar="NAME=MODULE:OBJECT", multiple=True, help="Also this estimator, or class of one."),
        option("--claims", metavar="CLAIM,...", multiple=True, help="Of prediction, pair, contrastive and undecided."),
    ],
    protocol=[
        option("--folds", type=click.IntRange(2), metavar="K", help="[default: 10]"),
        option("--seed", type=click.IntRange(0), metavar="K", help="[default: 0]"),
        option("--explain", type=click.IntRange(0), metavar="N", help="Rows explained per fold.  [default: 10]"),
        option("--check", type=click.IntRange(0), metavar="N", help="Of those, rows verified.  [default: 1]"),
        option("--timed", type=click.IntRange(0), metavar="N", help="Of those, rows timed on each engine."),
        option("--count", is_flag=True, help="Also count the explanations, and time their listing."),
        option("--patience", type=click.FloatRange(0), metavar="S", help="Seconds for one search.  [default: 10]"),
        *options.TIMEOUT,
    ],
    out=[
        *options.JSON,
        once("-o", "--output", metavar="FILE", help="Where to write.  [default: experiment.csv]"),
        options.PLOT,
    ],
    parallel=options.PARALLEL,
    fitting=options.COLUMNS,
    reading=READING,
)
def experiment(data: Given, protocol: Given, out: Given, parallel: Given, fitting: Given, reading: Given) -> int:
    """Cross-validate over data sets and values of s.

    Beside FILE, a folder named like it with -files holds the tidy CSV, the plots and each finished fold. Run
    the same command again to resume.
    """
    clock, output = Clock(protocol.get("timeout")), Path(out.setdefault("output", "experiment.csv"))
    tables = in_time(clock, lambda: task.named_tables(data["files"], **reading))
    asked: dict[str, Any] = fit_keywords(fitting, next(iter(tables.values()))) | protocol | {"timeout": clock.remaining}
    asked |= {"s": items(data.get("s", ()), "-s") or 1, "folder": output.with_name(f"{output.stem}-files")}
    asked["structure"] = items(data.get("structure", ()), "--structure")
    asked["claims"], models = items(data.get("claims", ()), "--claims"), pairs(data.get("model", ()), "--model")
    found = {name: users_object(address, "--model") for name, address in models.items()}
    asked["models"] = {name: own() if isinstance(own, type) else own for name, own in found.items()}
    with workers(parallel) as jobs:
        return exit_code(task.experiment(tables, **asked, n_jobs=jobs, output=outputs(out)), out)
