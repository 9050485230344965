"""Branch and bound, for claims that are several inequalities: a class against several rivals.

rows    a claim as sums of floats, with a bound on their error
kernel  the depth-first search, in numba
engine  the queries
many    one prime for each of many claims at once
"""

import math

from formalx.engines.base import Method, Query
from formalx.games.circuit import Circuit
from formalx.games.claims import Claim
from formalx.games.conditions import Conditions
from formalx.games.simple import SimpleGame

_LISTED = 30
"""Up to this many players, listing the primes is worth a try for their roles."""


def _serves(game: SimpleGame) -> bool:
    return isinstance(game.primal, Claim) and not game.primal.offers.keys().isdisjoint([Circuit, Conditions])


def _cost(game: SimpleGame, query: Query) -> float:
    if query == "list" and not _serves(game) and Circuit in game.primal.offers:
        return 6
    if query in ("nulls", "roles") and _serves(game) and len(game.players) <= _LISTED:
        return 3
    return 3 if _serves(game) and query in ("smallest", "list", "count", "veto") else math.inf


METHODS = [Method("branch", "branch and bound", f"{__name__}.engine:Branching", _cost, _serves, loading=20)]
