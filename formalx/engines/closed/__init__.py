"""The closed form, for games that are one inequality.

The smallest prime is that of Willot, Destercke and Belahcene, "Explaining robust classification through
prime implicants" (SUM 2022). Listing with polynomial delay follows Marques-Silva et al. (NeurIPS 2020).
"""

import math

from formalx.engines.base import Method, Query
from formalx.games.circuit import Circuit
from formalx.games.conditions import Conditions
from formalx.games.graphs import Links
from formalx.games.simple import SimpleGame


def _cost(game: SimpleGame, query: Query) -> float:
    described = not game.primal.offers.keys().isdisjoint([Circuit, Conditions]) and Links not in game.primal.offers
    return {"smallest": 1, "list": 1, "count": 1, "veto": 1, "power": 3}.get(query, math.inf) if described else math.inf


METHODS = [Method("closed", "closed form", f"{__name__}.engine:Closed", _cost)]
