"""The MILP over the leaves, with the cost as its objective (Cui, Chen, He and Chen, "Optimal action extraction for
random forests and boosted trees", KDD 2015). It heeds all the rivals at once."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.domains.boxes import Box
from formalx.games.masks import mask_of
from formalx.oracles.leaves import Leaves
from formalx.recourse.cells import OverCells
from formalx.recourse.moves import Problem
from formalx.recourse.search import Relaxed
from formalx.solvers import backend_named
from formalx.solvers.program import Program

_UNITS = 2**26
"""The dearest cell costs so many units, and each price is rounded down to a whole number of them."""


def _steps(before: list[int], prices: NDArray[np.float64]) -> Iterator[tuple[int, int]]:
    """Literals with positive weights, whose sum is the price of a feature's cell less that of its cheapest."""
    cells = np.flatnonzero(prices < np.inf).tolist()
    units = np.floor(prices[cells]).astype(np.int64).tolist()
    for cell, (old, new) in zip(cells[1:], pairwise(units), strict=True):
        if old != new:
            yield (-before[cell], new - old) if new > old else (before[cell], old - new)


class OverLeaves(OverCells):
    family = "solver encoding"

    def __init__(self, problem: Problem, clock: Clock, name: str) -> None:
        super().__init__(problem, clock, name)
        rivals = (y for y in range(len(problem.model.classes)) if y != problem.wanted)
        self._forests = [*map(self.forest_against, rivals)]

    def cheapest(self, box: Box, rival: int, budget: float) -> Relaxed | None:
        prices, program = self.cell_prices(box), Program(backend_named(self.name)(), self.clock)
        cells = [mask_of(np.flatnonzero(own < np.inf).tolist()) for own in prices]
        leaves, dearest = Leaves(program, self._forests[0].trees, cells), max(prices[prices < np.inf].max(), 1e-200)
        for forest in self._forests:
            leaves.require(program.true, forest.margins[0])
        units = prices * (_UNITS / dearest)
        objective = [step for pair in zip(leaves.before, units, strict=True) for step in _steps(*pair)]
        if budget < math.inf and objective:
            spare = math.ceil(budget * _UNITS / dearest) - int(np.floor(units.min(axis=1)).sum())
            program.clause([program.at_most([x for x, _ in objective], [weight for _, weight in objective], spare)])
        if (value := program.solve(objective=objective)) is None:
            return None
        cost = self.problem.cost(point := self.point_in(box, leaves.cells(value)))
        if 1e-200 < cost < dearest / 16 and (part := self.problem.within(box, 2 * cost)):  # the units were too coarse
            return self.cheapest(part, rival, min(budget, 2 * cost))
        return Relaxed(cost, point)
