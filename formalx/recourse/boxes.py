"""The box search with a bound on cost, against one rival at a time.

The budget starts small, and doubles until it pays for some point. A small budget leaves little of the trees, so the
early rounds are quick, and each proves a lower bound.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from formalx.core.clock import Clock, Work
from formalx.core.native import run
from formalx.domains.boxes import Box
from formalx.games.forests import Forest
from formalx.oracles.boxes import cheapest, kernel
from formalx.oracles.boxes.prepared import Memory, claimed, with_room
from formalx.recourse.cells import OverCells
from formalx.recourse.moves import Problem
from formalx.recourse.search import Relaxed

_SLICE = 1_000_000
"""The work between two looks at the clock."""


class Boxes(OverCells):
    family, by_rival = "box search", True

    def __init__(self, problem: Problem, clock: Clock, name: str) -> None:
        super().__init__(problem, clock, name)
        self._forest = cache(self.forest_against)

    def _run(self, forest: Forest, purchase: cheapest.Purchase) -> None:
        kept, prepared = forest.trees.compiled, claimed(forest.trees, forest.margins, self.clock).prepared
        memory: Memory = kept.get(Memory) or kept.setdefault(Memory, Memory(forest.trees))
        memory.work.state[:] = 0
        while True:
            self.clock.check()
            memory.work.state[kernel.BUDGET] = _SLICE
            if (status := run(cheapest.search, self.clock, prepared, memory.work, purchase)) == kernel.HOLDS:
                return
            if status == kernel.FULL:
                memory.work = with_room(memory.work)
            else:
                self.clock.spend(1, Work.NODES)

    def cheapest(self, box: Box, rival: int, budget: float) -> Relaxed | None:
        prices, width = self.cell_prices(box), len(box)
        floors, dearest = prices.min(axis=1), prices.max(axis=1, initial=0, where=prices < np.inf)
        points, best = np.zeros((3, width), np.uint32), np.full(width, -1)
        purchase = cheapest.Purchase(prices, np.zeros(1), best, points, np.zeros(width))
        least, spreads = floors.sum(), (dearest - floors)[dearest > floors]
        enough, step = (
            min(budget, 2 * dearest.sum() + 1e-300),
            max(spreads.min(initial=np.inf) / 16, dearest.sum() / 2**16),
        )
        step = step or enough
        proved, nearest = float(least), self.problem.nearest(box)
        try:
            while best[0] < 0 and proved < enough:
                purchase.budget[0] = tried = min(least + step, enough)
                self._run(self._forest(rival), purchase)
                proved, step = tried if best[0] < 0 else proved, 2 * step
        finally:
            self.so_far = Relaxed(proved, nearest if best[0] < 0 else self.point_in(box, best.tolist()))
        return None if best[0] < 0 else Relaxed(self.problem.cost(self.so_far.point), self.so_far.point)
