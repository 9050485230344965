"""The sets within a limit on cost that meet every known contrast, by branch and bound.

The search takes or bars one player at a time, and keeps its stack in arrays, so that it can hand over each set and then
go on. Contrasts that are added meanwhile only remove sets, so nothing that it has passed over comes back.

Some oracles also give, at each node, a linear inequality that every winner below it meets. That closes most nodes, so
that few contrasts are needed, and fixes players by their reduced costs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from formalx.core.clock import Clock
from formalx.core.native import inlined, run, sort_by, unlocked
from formalx.engines.algorithms.hitting_sets import Candidates
from formalx.engines.base import Objective
from formalx.games.forests import Ints
from formalx.games.masks import Block, pack, unpack
from formalx.games.oracle import Oracle

DONE, FOUND, PAUSED, ASKING = range(4)
TAKEN, BARRED = range(2)
_NONE, _ONE = np.uint64(0), np.uint64(1)
_BUDGET = 2_000_000
PLAIN_CONTRASTS = 80
"""Most searches end within so many contrasts, sooner than inequalities would pay."""
_NODES = 200
"""With inequalities, contrasts are rare, so the caller also gets a turn after so many nodes."""


class Stack(NamedTuple):
    nodes: Block
    """By depth: the players that are taken, and those that are barred. The last node is scratch."""
    spent: Ints
    """By depth: the cost of those taken. The last item is the depth."""
    score: Ints
    """Scratch, by player."""
    costs: Ints

    @classmethod
    def of(cls, costs: Sequence[int], without: int) -> Stack:
        width = len(costs)
        nodes = pack([0, without], width)[None].repeat(width + 3, axis=0)
        return cls(nodes, np.zeros(width + 3, np.int64), np.zeros(width, np.int64), np.array(costs, np.int64))


@inlined
def has(words: Block, player: int) -> bool:
    return bool(words[player >> 6] >> np.uint64(player & 63) & _ONE)


@inlined
def add(words: Block, player: int) -> None:
    words[player >> 6] |= _ONE << np.uint64(player & 63)


@inlined
def _unmet(contrasts: Block, costs: Ints, most: int, node: Block, packed: Block, score: Ints) -> tuple[int, int]:
    """What contrasts that share no player must still cost, and the shortest one not yet met, or -1. It may stop once
    the cost is above `most`. `score` counts the unmet contrasts that hold each player."""
    score[:], packed[:] = 0, _NONE
    words, bound, shortest, fewest = contrasts.shape[1], 0, -1, len(costs) + 1
    for b in range(len(contrasts)):
        met = _NONE
        for k in range(words):
            met |= contrasts[b, k] & node[TAKEN, k]
        if met != _NONE:
            continue
        size, cheapest, shared = 0, max(0, most) + 1, _NONE
        for k in range(words):
            rest = contrasts[b, k] & ~node[BARRED, k]
            shared |= rest & packed[k]
            while rest != _NONE:
                player = 64 * k + np.int64(trailing_zeros(rest))
                size, cheapest, rest = size + 1, min(cheapest, costs[player]), rest & (rest - _ONE)
                score[player] += 1
        if size < fewest:
            shortest, fewest = b, size
        if shared == _NONE:
            bound += cheapest
            if bound > most:
                break
            for k in range(words):
                packed[k] |= contrasts[b, k] & ~node[BARRED, k]
    return bound, shortest


@inlined
def _tighten(node: Block, worths: Ints, need: int, room: int, ranked: Ints) -> int:
    """Take the players that the inequality cannot do without, and bar those that it cannot afford. Returns how many
    were taken, or -1 if no `room` players meet it. `ranked` gets the players from the worthiest down."""
    for player in range(len(worths)):
        ranked[player] = player
    sort_by(ranked, worths, -1)
    spare, taken = -need, 0
    for player in ranked[:room]:
        spare += worths[player]
    if spare < 0 or not 0 < room < len(worths):
        return -1 if spare < 0 else 0
    for place in range(len(worths)):
        player = ranked[place]
        if place < room and worths[player] - worths[ranked[room]] > spare:
            add(node[TAKEN], player)
            taken += 1
        elif place >= room and worths[ranked[room - 1]] - worths[player] > spare and not has(node[TAKEN], player):
            add(node[BARRED], player)
    return taken


@inlined
def _best_member(contrast: Block, barred: Block, score: Ints, costs: Ints) -> int:
    best = -1
    for k in range(len(contrast)):
        rest = contrast[k] & ~barred[k]
        while rest != _NONE:
            player, rest = 64 * k + np.int64(trailing_zeros(rest)), rest & (rest - _ONE)
            if best < 0 or score[player] / costs[player] > score[best] / costs[best]:
                best = int(player)
    return best


@unlocked
def advance(contrasts: Block, limit: int, stack: Stack, worths: Ints, need: int, knows: bool) -> int:
    """Go on to the next set. Unless `worths` is empty, it asks for an inequality at each node, and then `knows` it.

    It branches on the worthiest player while the inequality is not met, and else on a member of the shortest contrast.
    """
    budget, (nodes, spent, score, costs) = _BUDGET, stack
    while spent[-1] >= 0:
        depth, budget, best = spent[-1], budget - len(contrasts) - len(costs), -1
        node, room = nodes[depth], limit - spent[depth]
        if budget < 0:
            return PAUSED
        if knows:
            taken = _tighten(node, worths, need, room, score) if room >= 0 else -1
            best, knows = score[0] if need > 0 else -1, False
            spent[depth], spent[-1] = spent[depth] + max(0, taken), depth - (taken < 0)
            if taken:
                continue
            is_ready = True
        else:
            is_ready = not len(worths)
        bound, shortest = _unmet(contrasts, costs, room, node, nodes[-1, 0], score)
        if bound > room:
            spent[-1] -= 1
            continue
        if not is_ready:
            return ASKING
        if best < 0 and shortest < 0:
            return FOUND
        best = _best_member(contrasts[shortest], node[BARRED], score, costs) if best < 0 else best
        for k in range(contrasts.shape[1]):
            nodes[depth + 1, TAKEN, k], nodes[depth + 1, BARRED, k] = node[TAKEN, k], node[BARRED, k]
        add(node[BARRED], best)
        add(nodes[depth + 1, TAKEN], best)
        spent[depth + 1], spent[-1] = spent[depth] + costs[best], depth + 1
    return DONE


class CompiledCandidates(Candidates):
    """About five times as fast as a solver. It takes no required player, and costs that add up to less than 2^60."""

    def __init__(self, width: int, objective: Objective, oracle: Oracle) -> None:
        super().__init__(width, objective)
        self._without, self._width, self._rows = objective.without, width, pack([0] * 64, width)
        self._oracle, self._asked, self._worths = oracle, 0, np.zeros(width, dtype=np.int64)
        self._may_ask = oracle.has_inequalities and objective.costs is None

    @property
    def uses_inequalities(self) -> bool:
        return self._may_ask and self.count >= PLAIN_CONTRASTS

    def meet(self, contrast: int) -> None:
        """Short contrasts come first, as they give the better bound."""
        if self.count == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        self._rows[self.count] = pack([contrast], self._width)[0]
        super().meet(contrast)
        if self.count % 16 == 0:
            rows = self._rows[: self.count]
            rows[:] = rows[np.argsort(np.bitwise_count(rows).sum(axis=1), kind="stable")]

    def within(self, limit: int, clock: Clock) -> Iterator[int | None]:
        self.limit, need, status = limit, 0, PAUSED
        nodes, spent, score, _ = stack = Stack.of(self.costs, self._without)
        while status != DONE:
            clock.check()
            inequality = self._worths if self.uses_inequalities else score[:0], need, status == ASKING
            status = run(advance, clock, self._rows[: self.count], self.limit, stack, *inequality)
            if status == FOUND:
                yield unpack(nodes[spent[-1]])[TAKEN]
            elif status == ASKING:
                self._asked += 1
                if self._asked % _NODES == 0:
                    yield None
                room = max(0, self.limit - int(spent[spent[-1]]))
                need = self._oracle.inequality(nodes[spent[-1]], room, self._worths, clock)
