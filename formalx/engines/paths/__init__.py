"""Shortest paths and minimum cuts, for connectivity games."""

import math

from formalx.core.clock import Clock
from formalx.engines.base import Method, Query
from formalx.games.graphs import Links
from formalx.games.simple import SimpleGame


def _serves(game: SimpleGame) -> bool:
    return Links in game.primal.offers


def _cost(game: SimpleGame, query: Query) -> float:
    if (links := game.primal.description(Links, Clock())) is None:
        return math.inf
    costs = {"smallest": 1, "cheapest": 1, "veto": 1, "list": 3}
    if not links.directed:
        costs |= {"nulls": 1, "holding": 1, "roles": 1} if game.primal is game else {"nulls": 1}
    return costs.get(query, math.inf)


METHODS = [Method("paths", "graph search", f"{__name__}.engine:Paths", _cost, _serves)]
