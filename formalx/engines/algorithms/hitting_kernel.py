"""The sets within a limit on cost that meet every known contrast, by branch and bound.

The search takes or bars one player at a time, and keeps its stack in arrays, so that it can hand over each set and then
go on. Contrasts that are added meanwhile only remove sets, so nothing that it has passed over comes back.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from formalx.core.clock import Clock
from formalx.core.native import run, unlocked
from formalx.engines.algorithms.hitting_sets import Candidates
from formalx.engines.base import Objective
from formalx.games.forests import Ints
from formalx.games.masks import Block, pack, unpack

_DONE, _FOUND, _PAUSED = range(3)
_NONE, _ONE = np.uint64(0), np.uint64(1)
_BUDGET = 2_000_000


@unlocked
def _advance(contrasts: Block, costs: Ints, limit: int, taken: Block, barred: Block, spent: Ints, score: Ints) -> int:
    """Branch on a member of the shortest contrast not yet met. Contrasts that share no player bound the cost.

    The stack is in `taken`, `barred` and `spent`, whose last item is the depth. The last row of `taken` is scratch.
    """
    words, budget, packed = contrasts.shape[1], _BUDGET, len(taken) - 1
    while spent[-1] >= 0:
        depth, budget = spent[-1], budget - len(contrasts) - len(costs)
        if budget < 0:
            return _PAUSED
        score[:], taken[packed, :] = 0, _NONE
        bound, shortest, fewest = spent[depth], -1, len(costs) + 1
        for b in range(len(contrasts)):
            met = _NONE
            for k in range(words):
                met |= contrasts[b, k] & taken[depth, k]
            if met != _NONE:
                continue
            size, cheapest, shared = 0, limit + 1, _NONE
            for k in range(words):
                rest = contrasts[b, k] & ~barred[depth, k]
                shared |= rest & taken[packed, k]
                while rest != _NONE:
                    player = 64 * k + np.int64(trailing_zeros(rest))
                    size, cheapest, rest = size + 1, min(cheapest, costs[player]), rest & (rest - _ONE)
                    score[player] += 1
            if size < fewest:
                shortest, fewest = b, size
            if shared == _NONE:
                bound += cheapest
                if bound > limit:
                    break
                for k in range(words):
                    taken[packed, k] |= contrasts[b, k] & ~barred[depth, k]
        if bound > limit:
            spent[-1] -= 1
            continue
        if shortest < 0:
            return _FOUND
        best = -1
        for k in range(words):
            taken[depth + 1, k], barred[depth + 1, k] = taken[depth, k], barred[depth, k]
            rest = contrasts[shortest, k] & ~barred[depth, k]
            while rest != _NONE:
                player, rest = 64 * k + np.int64(trailing_zeros(rest)), rest & (rest - _ONE)
                if best < 0 or score[player] / costs[player] > score[best] / costs[best]:
                    best = int(player)
        barred[depth, best >> 6] |= _ONE << np.uint64(best & 63)
        taken[depth + 1, best >> 6] |= _ONE << np.uint64(best & 63)
        spent[depth + 1], spent[-1] = spent[depth] + costs[best], depth + 1
    return _DONE


class CompiledCandidates(Candidates):
    """About five times as fast as a solver. It takes no required player, and costs that add up to less than 2^60."""

    def __init__(self, width: int, objective: Objective) -> None:
        super().__init__(width, objective)
        self._without, self._width, self._rows = objective.without, width, pack([0] * 64, width)

    def meet(self, contrast: int) -> None:
        """Short contrasts come first, as they give the better bound."""
        if self.count == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        self._rows[self.count] = pack([contrast], self._width)[0]
        super().meet(contrast)
        if self.count % 16 == 0:
            rows = self._rows[: self.count]
            rows[:] = rows[np.argsort(np.bitwise_count(rows).sum(axis=1), kind="stable")]

    def within(self, limit: int, clock: Clock) -> Iterator[int]:
        self.limit, size, costs = limit, self._width + 3, np.array(self.costs, dtype=np.int64)
        taken, barred = pack([0] * size, self._width), pack([self._without] * size, self._width)
        spent, score = np.zeros(size, dtype=np.int64), np.zeros(self._width, dtype=np.int64)
        stack = taken, barred, spent, score
        while status := run(_advance, clock, self._rows[: self.count], costs, self.limit, *stack):
            clock.check()
            if status == _FOUND:
                yield unpack(taken[spent[-1], None])[0]
