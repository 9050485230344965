"""The SAT and MILP engines. They start from the probability tables or the circuit, never the closed form.

backend     what a solver must offer; `sat`, `cpsat` and `scip` each wrap one
program     exact constraints on a back end that only takes small integers
tables      conditions over probability tables, as circuits
adversary   finds a completion that breaks a claim
encoding    writes "this selection wins" and "this selection loses"
marco       the same for a claim with no description, learnt from counterexamples
exchange    which players a cheapest coalition takes first
engine      the searches
turns       for `auto`, SAT, the diagram and CP-SAT in growing turns
recording   a copy of the model for export
"""

import math
from functools import partial

from formalx.core.clock import Clock
from formalx.engines.base import FEW, Method, Query
from formalx.games.circuit import Circuit
from formalx.games.conditions import Conditions
from formalx.games.factors import Factors
from formalx.games.graphs import Links
from formalx.games.simple import SimpleGame


def _arithmetic(game: SimpleGame) -> bool:
    """Whether the work is sums, where CP-SAT's linear relaxation pays for the half second that it takes to load."""
    offers = game.primal.offers
    if Circuit in offers and Links not in offers and (circuit := game.primal.description(Circuit, Clock())):
        return circuit.weighted
    return Conditions in offers or Factors in offers


def _cost(game: SimpleGame, query: Query, linear: bool) -> float:
    if query == "power":
        return math.inf
    suits = len(game.players) > FEW and _arithmetic(game)
    return 10 if suits == linear else math.inf


_FAMILY = "solver encoding"
METHODS = [
    Method("milp", _FAMILY, f"{__name__}.cpsat:CpSatEngine", partial(_cost, linear=True)),
    Method("scip", _FAMILY, f"{__name__}.scip:ScipEngine", lambda game, query: math.inf, lambda game: False),
    Method("sat", _FAMILY, f"{__name__}.sat:SatEngine", partial(_cost, linear=False)),
]
