"""`formalx explain`."""

from click import FloatRange, option

from formalx.classifiers.base import Classifier
from formalx.cli import options
from formalx.cli.options import READING, Given, command, exit_code, is_page, outputs, workers
from formalx.cli.search import counts_rows, keywords, search_one
from formalx.cli.sources import Source
from formalx.errors import InputError


@command(
    source=options.SOURCE,
    where=options.OBSERVATION,
    claim=options.CLAIM,
    search=[
        option("--all", is_flag=True, help="List every explanation."),
        option("--rule", is_flag=True, help="Widen the explanation into a rule, and count the rows that it covers."),
        option("--shorten", is_flag=True, help="Add the few of its features that keep the claim in most of the data."),
        option("--precision", metavar="P", help="The share of the data, for --shorten or a page.  [default: 0.95]"),
        option("--precision-of", metavar="NAME", multiple=True, help="Add the share of the data that these keep."),
        *options.MOVES,
        option("--summary", is_flag=True, help="Over a table: each feature's part in each class."),
        option("--critical-s", is_flag=True, help="Also give the largest s that the claim survives."),
        option("--most-robust", is_flag=True, help="Find the explanation that survives the largest s."),
        option("--patience", type=FloatRange(0), metavar="S", help="Over a table: seconds for one row."),
        *options.SEARCH,
    ],
    how=options.ENGINE,
    out=options.OUTPUT,
    fitting=options.FITTING,
    reading=READING,
    parallel=options.PARALLEL,
)
def explain(
    source: Given,
    where: Given,
    claim: Given,
    search: Given,
    how: Given,
    out: Given,
    fitting: Given,
    reading: Given,
    parallel: Given,
) -> int:
    """Find a smallest set of feature values that forces a decision.

    SOURCE is a saved model, a table (fitted on the spot, with --target) or a Boolean function. With no claim
    named, the claim is the prediction itself. With neither --at nor --row, every row is explained.
    """
    loaded = Source(source, where, fitting, reading, how.get("timeout"), counts_rows(search, out))
    engine = how.get("engine", "auto")
    if not (loaded.single and is_page(out)):
        search.refuse("is for the page of one observation, with -o FILE.html", "names", "up", "down")
        if "shorten" not in search:
            search.refuse("goes with --shorten, or with a page", "precision")
    model = loaded.model
    if search.pop("summary", False):
        from formalx.tasks.overview import explain_summary

        others = Given(search | claim | parallel | {key: where[key] for key in where if key != "data"})
        others.refuse("does not go with --summary")
        if not isinstance(model, Classifier):
            raise InputError("--summary applies to a classifier only")
        table, late = loaded.table, loaded.clock.remaining
        return exit_code(
            explain_summary(model, table, engine=engine, timeout=late, missing=loaded.missing, output=outputs(out)), out
        )
    if loaded.single:
        parallel.refuse("applies to the rows of a table only")
        search.refuse("applies to the rows of a table only", "patience")
        return search_one(loaded, loaded.game(claim), search, False, engine, out)
    from formalx.tasks.explanations import explain_table

    search.refuse("needs one observation, from --at or --row", "export", "critical_s", "most_robust", "precision_of")
    rows = None if search.typed("all", "by_size", "max_size") and "count" not in search else search.pop("limit", None)
    asked = {"patience": search.pop("patience", None)} | loaded.question(claim)
    asked |= keywords(search, model.features if isinstance(model, Classifier) else model.players, False, out)
    with workers(parallel) as jobs:
        asked |= {"rows": rows, "engine": engine, "missing": loaded.missing, "n_jobs": jobs}
        return exit_code(explain_table(model, loaded.table, **asked, timeout=loaded.clock.remaining), out)
