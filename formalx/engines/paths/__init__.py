"""Shortest paths and minimum cuts, for connectivity games."""

import math

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import Method, Query
from formalx.games.graphs import Links
from formalx.games.simple import SimpleGame


def _serves(game: SimpleGame) -> bool:
    return Links in game.primal.offers


def _cost(game: SimpleGame, query: Query) -> float:
    """Every other engine first builds the circuit. Where that is small, a diagram may list or give roles sooner."""
    links = game.primal.description(Links, Clock())
    if links is None or not links.searchable(query, game.primal is not game):
        return math.inf
    return 3 if query in ("list", "roles") and len(links.edges) <= limits.DIAGRAM_LEVELS and links.narrow else 0


METHODS = [Method("paths", "graph search", f"{__name__}.engine:Paths", _cost, _serves)]
