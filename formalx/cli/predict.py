"""`formalx predict`."""

from typing import Any

import click
from click import option

from formalx.classifiers.base import Classifier
from formalx.cli import options
from formalx.cli.options import READING, Given, command, exit_code, outputs
from formalx.cli.sources import Source
from formalx.errors import InputError
from formalx.tasks.predictions import predict_table


@command(
    source=[click.argument("model", metavar="MODEL"), *options.IMPORT],
    where=[click.argument("data", required=False), *options.POINT],
    own=[
        option("--intervals", is_flag=True, help="Add each class's posterior interval."),
        option("--limit", "rows", type=click.IntRange(0), metavar="K", help="Stop after K rows."),
    ],
    how=options.TIMEOUT,
    out=options.OUTPUT,
    fitting=options.FITTING,
    reading=READING,
)
def predict(source: Given, where: Given, own: Given, how: Given, out: Given, fitting: Given, reading: Given) -> int:
    """Say which classes remain possible for each row of DATA. MODEL may also be a table, with --target."""
    loaded = Source(Given(source, files=[source["model"]]), where, fitting, reading, how.get("timeout"))
    if not isinstance(model := loaded.loaded, Classifier):
        raise InputError(f"{source['model']} is not a classifier")
    rows = loaded.point[0] if "at" in where else loaded.table
    asked: dict[str, Any] = own | {"row": where.get("row"), "missing": loaded.missing}
    return exit_code(predict_table(model, rows, **asked, timeout=loaded.clock.remaining, output=outputs(out)), out)
