"""`formalx recourse`."""

from __future__ import annotations

from typing import Any

from click import FloatRange, IntRange, option

from formalx.classifiers.base import Classifier
from formalx.cli import options
from formalx.cli.options import READING, Given, command, exit_code, outputs, pairs
from formalx.cli.sources import Source, names
from formalx.errors import InputError
from formalx.tasks.request import Request


@command(
    source=options.SOURCE,
    where=options.OBSERVATION,
    moves=[
        option("--to", metavar="CLASS", required=True, help="The class that is wanted."),
        option("--up", metavar="NAME", multiple=True, help="Features that may only rise."),
        option("--down", metavar="NAME", multiple=True, help="Features that may only fall."),
        option("--cost", metavar="NAME=X", multiple=True, help="Of one unit of a number, or of any other change."),
        option("--count", type=IntRange(1), metavar="K", help="Find K ways that differ.  [default: 1]"),
        option("--verify", is_flag=True, help="Have the model confirm each way, and another method find none cheaper."),
        option("--limit", type=IntRange(0), metavar="K", help="Over a table: stop after K rows."),
        option("--patience", type=FloatRange(0), metavar="S", help="Over a table: seconds for one row."),
    ],
    known=options.KNOWN,
    how=options.ENGINE,
    out=options.OUTPUT,
    fitting=options.FITTING,
    reading=READING,
)
def recourse(
    source: Given, where: Given, moves: Given, known: Given, how: Given, out: Given, fitting: Given, reading: Given
) -> int:
    """Find the cheapest changes after which a wanted class is predicted.

    SOURCE is a saved model, or a table (fitted on the spot, with --target). By default a number costs 1 for the width
    of its range, and any other change costs 1. With neither --at nor --row, every row gets its ways.
    """
    loaded = Source(source, where, fitting, reading, how.get("timeout"))
    if not isinstance(model := loaded.model, Classifier):
        raise InputError("recourse applies to a classifier only")
    features = model.schema.features
    asked: dict[str, Any] = {key: names(features, moves.get(key, ()), f"--{key}") for key in ("up", "down")}
    asked |= {key: moves[key] for key in ("count", "verify", "patience") if key in moves} | loaded.question(known)
    asked |= {"costs": pairs(names(features, moves["cost"], "--cost"), "--cost")} if "cost" in moves else {}
    asked |= {"recourse": moves["to"], "engine": how.get("engine", "auto")}
    if loaded.single:
        from formalx.tasks.recourse import explain_recourse

        moves.refuse("applies to the rows of a table only", "limit", "patience")
        return exit_code(explain_recourse(model, loaded.point[0], Request(**asked), loaded.clock, outputs(out)), out)
    from formalx.tasks.explanations import explain_table

    asked |= {"rows": moves.get("limit"), "missing": loaded.missing, "output": outputs(out)}
    return exit_code(explain_table(model, loaded.table, **asked, timeout=loaded.clock.remaining), out)
