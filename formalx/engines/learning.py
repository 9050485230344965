"""The `sat`, `milp` and `scip` engines on a game that is not written out for them. They learn it from an oracle."""

from __future__ import annotations

import math

from formalx.engines.algorithms.engine import OracleEngine
from formalx.engines.algorithms.hitting_sets import Start
from formalx.engines.base import Objective
from formalx.games.forests import Forest
from formalx.games.masks import members
from formalx.games.oracle import Cuts, Oracle
from formalx.games.simple import SimpleGame
from formalx.oracles.leaves import OverLeaves
from formalx.solvers import backend_named
from formalx.solvers.program import Program, selected

_CLAUSAL_NODES = 400


class _Learning(OracleEngine):
    few_players, has_short_cuts = math.inf, False


class OverAnyGame(_Learning):
    """The game is its own oracle, and the engine's solver proposes the sets."""

    def oracle_of(self, game: SimpleGame) -> Oracle:
        self.solver = self.name
        return game

    def _start(self, objective: Objective) -> Start:
        """A cheapest contrast by cutting planes, where the game offers them (Benders, 1962). Each candidate is the
        cheapest set that meets the inequalities so far, and one that is no contrast yields another."""
        cuts = None if self.game.primal is self.game else self.game.primal.description(Cuts, self.clock)
        backend, costs, bound = backend_named(self.name)(), objective.costs or (1,) * self.width, 0
        if not (cuts and backend.optimises and objective.containing is None):
            return Start()
        selectors = (program := Program(backend, self.clock)).variables(self.width)
        for player in members(objective.without):
            program.clause([-selectors[player]])
        while not max(costs, default=0) >> backend.bits(self.width):
            if (value := program.solve(objective=[*zip(selectors, costs, strict=True)])) is None:
                break
            self.incumbent.bound = bound = objective.cost(mask := selected(value, selectors))
            if (cut := cuts.against(mask, self.clock)) is None:
                return Start(mask if self.wins(mask) else None, bound)
            program.require(program.true, selectors, cut)
        return Start(None, bound)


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
