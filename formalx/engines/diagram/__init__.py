"""The decision-diagram engine, on oxidd: a BDD of the function, then a ZBDD of its primes."""

import math

from formalx.engines.base import Method, Query
from formalx.games.circuit import Circuit, Cube
from formalx.games.claims import Claim
from formalx.games.simple import SimpleGame

_COSTS = {"count": 0.5, "list": 2, "nulls": 2, "roles": 2, "power": 2}
"""It counts first, and refuses a weighted rule on which the closed form is quicker."""


def _cost(game: SimpleGame, query: Query) -> float:
    """The sums of a classifier's claim are too fine for a diagram."""
    wanted = Cube if isinstance(game.primal, Claim) else Circuit
    return _COSTS.get(query, math.inf) if wanted in game.primal.offers else math.inf


METHODS = [Method("diagram", "diagram", f"{__name__}.engine:Diagram", _cost)]
