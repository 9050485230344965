"""Variable elimination, for networks. It is linear on a tree, and exponential only in a network's width.

plan      the tables, and the steps in which their variables go
least     the least product of each of many conditions over a box
search    the completions that break a claim
idle      the players that no such completion needs
table     the search, for every coalition of few players
fronts    the cheap ways to choose among the players, step by step, in numba
cheapest  a cheapest set from those, with prices that keep them few
engine    the queries
"""

import math

from formalx.engines.base import Method, Query
from formalx.games.conditions import Conditions
from formalx.games.factors import Factors
from formalx.games.simple import SimpleGame


def _serves(game: SimpleGame) -> bool:
    return Factors in game.primal.offers


def _cost(game: SimpleGame, query: Query) -> float:
    if Conditions in game.primal.offers and query in ("list", "count"):  # the predictions that `branch` refuses
        return 8
    return 1 if _serves(game) and query != "power" else math.inf


METHODS = [Method("elimination", "elimination", f"{__name__}.engine:Elimination", _cost, _serves)]
