"""The `sat`, `milp` and `scip` engines on a game that is not written out for them. They learn it from an oracle."""

from __future__ import annotations

import math

from formalx.engines.algorithms.engine import OracleEngine
from formalx.games.forests import Forest
from formalx.games.oracle import Oracle
from formalx.games.simple import SimpleGame
from formalx.oracles.leaves import OverLeaves
from formalx.solvers import backend_named

_CLAUSAL_NODES = 400


class _Learning(OracleEngine):
    few_players, has_short_cuts = math.inf, False


class OverAnyGame(_Learning):
    """The game is its own oracle, and the engine's solver proposes the sets."""

    def oracle_of(self, game: SimpleGame) -> Oracle:
        self.solver = self.name
        return game


class OverTrees(_Learning):
    """The engine's solver is the oracle, on a program over the leaves. SAT proposes the sets."""

    def oracle_of(self, game: SimpleGame) -> Oracle:
        forest = game.description(Forest, self.clock)
        assert forest is not None
        if self.name == "sat" and len(forest.trees.nodes) > _CLAUSAL_NODES:
            self.refuse(
                f"takes trees of at most {_CLAUSAL_NODES} nodes in all, as long sums make poor clauses; use milp"
            )
        return OverLeaves(forest, backend_named(self.name))
