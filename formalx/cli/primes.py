"""`formalx primes`."""

from click import option

from formalx.classifiers.base import Classifier
from formalx.cli import options
from formalx.cli.options import READING, Given, command
from formalx.cli.search import search_one
from formalx.cli.sources import Source
from formalx.errors import InputError
from formalx.queries.searches import simple_game


@command(
    source=options.SOURCE,
    dual=options.DUAL,
    search=[
        option("--smallest", is_flag=True, help="Find one of least size."),
        option("--probability", is_flag=True, help="Of the top event and of each cut set, the most probable first."),
        *options.SEARCH,
    ],
    how=options.ENGINE,
    out=options.OUTPUT,
    reading=READING,
)
def primes(source: Given, dual: Given, search: Given, how: Given, out: Given, reading: Given) -> int:
    """List the prime implicants of a formula, truth table, DIMACS file, voting file or fault tree.

    For a monotone function these are its minimal winning coalitions, or a fault tree's minimal cut sets.
    """
    loaded = Source(source, Given(), Given(), reading, how.get("timeout"))
    if isinstance(loaded.loaded, Classifier):
        raise InputError(f"{source['files'][0]} is a classifier; use formalx explain --all")
    game = loaded.game(dual, lambda game: simple_game(game, loaded.clock, literals=not dual))
    return search_one(loaded, game, search, True, how.get("engine", "auto"), out)
