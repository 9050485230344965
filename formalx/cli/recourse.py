"""`formalx recourse`."""

from __future__ import annotations

from click import FloatRange, IntRange, option

from formalx.classifiers.base import Classifier
from formalx.cli import options
from formalx.cli.options import READING, Given, command, exit_code, is_page, outputs, pairs
from formalx.cli.sources import Source, names
from formalx.errors import InputError
from formalx.tasks.request import Request


@command(
    source=options.SOURCE,
    where=options.OBSERVATION,
    moves=[
        option("--to", metavar="CLASS", required=True, help="The class that is wanted."),
        *options.MOVES,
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
    loaded = Source(source, where, fitting, reading, how.get("timeout"), is_page(out))
    if not isinstance(model := loaded.model, Classifier):
        raise InputError("recourse applies to a classifier only")
    features = model.schema.features
    if not (loaded.single and is_page(out)):
        moves.refuse("is for the page of one observation, with -o FILE.html", "names")
    asked = loaded.moves(moves)
    asked |= {key: moves[key] for key in ("count", "verify", "patience") if key in moves} | loaded.question(known)
    asked |= {"costs": pairs(names(features, moves["cost"], "--cost"), "--cost")} if "cost" in moves else {}
    asked |= {"recourse": moves["to"], "engine": how.get("engine", "auto")}
    if loaded.single:
        from formalx.tasks.recourse import explain_recourse

        moves.refuse("applies to the rows of a table only", "limit", "patience")
        words, data = asked.pop("names", None), loaded.table if is_page(out) and loaded.has_table else None
        found = explain_recourse(model, loaded.point[0], Request(**asked), loaded.clock, outputs(out), data, words)
        return exit_code(found, out)
    from formalx.tasks.explanations import explain_table

    asked |= {"rows": moves.get("limit"), "missing": loaded.missing, "output": outputs(out)}
    return exit_code(explain_table(model, loaded.table, **asked, timeout=loaded.clock.remaining), out)
