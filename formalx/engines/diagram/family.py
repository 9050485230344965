"""Questions about the family of sets in a ZBDD, each answered in a pass or two without listing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from heapq import heappop, heappush
from random import Random

import numpy as np

from formalx.core.clock import Clock
from formalx.engines.base import Engine, Family, Objective, digits
from formalx.engines.diagram.graph import Graph
from formalx.games.masks import members

Best = tuple[int, int] | None
"""A cost and the mask of a set that has it."""


def _better(one: Best, other: Best) -> Best:
    return one if other is None or (one is not None and one[0] <= other[0]) else other


def _joined(best: Best, cost: int, mask: int) -> Best:
    return None if best is None else (best[0] + cost, best[1] | mask)


class DiagramFamily(Family):
    """Sets of players. Level k of the diagram is `players[k]`."""

    def __init__(self, engine: Engine, graph: Graph, players: Sequence[int]) -> None:
        super().__init__(engine)
        self.nodes = [(players[level], high, low) for level, high, low in graph.nodes]
        self.root = graph.root

    def _upwards(self) -> Iterator[tuple[int, int, int]]:
        for start in range(0, len(self.nodes), 1024):
            self.clock.check()
            yield from self.nodes[start : start + 1024]

    def _downwards(self) -> Iterator[tuple[int, int, int, int]]:
        for node in range(len(self.nodes) + 1, 1, -1):
            self.clock.check()
            yield node, *self.nodes[node - 2]

    def _counts(self, base: int = 0) -> list[int]:
        """Each node's sets, with a digit of `base` bits for each size."""
        counts = [0, 1]
        for _, high, low in self._upwards():
            counts.append((counts[high] << base) + counts[low])
        return counts

    def count(self) -> int:
        return self._counts()[self.root]

    def at_least(self, clock: Clock) -> int:
        return self.count()

    def count_by_size(self, most: int | None = None) -> dict[int, int]:
        counts = digits(self._counts(base := self.count().bit_length() + 1)[self.root], base)
        return {size: count for size, count in counts.items() if most is None or size <= most}

    def sample(self, size: int, random: np.random.Generator) -> list[int]:
        counts, drawn, exact = self._counts(), [], Random(random.bytes(32))
        for _ in range(size if self.root else 0):
            self.clock.check()
            node, mask, place = self.root, 0, exact.randrange(counts[self.root])
            while node > 1:
                player, high, low = self.nodes[node - 2]
                node, mask, place = (
                    (low, mask, place) if place < counts[low] else (high, mask | 1 << player, place - counts[low])
                )
            drawn.append(mask)
        return drawn

    def occurrences(self) -> tuple[int, list[int]]:
        return self._holding(0)

    def occurrences_by_size(self) -> list[dict[int, int]]:
        base = self.count().bit_length() + 1
        return [digits(number, base) for number in self._holding(base)[1]]

    def _holding(self, base: int) -> tuple[int, list[int]]:
        below, held = self._counts(base), [0] * self.width
        paths = [int(node == self.root) for node in range(len(below))]
        for node, player, high, low in self._downwards():
            paths[high] += paths[node] << base
            paths[low] += paths[node]
            held[player] += paths[node] * below[high] << base
        return below[self.root], held

    def cheapest(self, objective: Objective) -> tuple[int | None, list[int | None]]:
        """The cheapest set that avoids `objective.without`, and for each player the cheapest such set that holds it."""
        costs = objective.costs or (1,) * self.width

        def taking(best: Best, player: int) -> Best:
            return None if objective.without >> player & 1 else _joined(best, costs[player], 1 << player)

        below: list[Best] = [None, (0, 0)]
        for player, high, low in self._upwards():
            below.append(_better(taking(below[high], player), below[low]))
        above: list[Best] = [(0, 0) if node == self.root else None for node in range(len(below))]
        holding: list[Best] = [None] * self.width
        for node, player, high, low in self._downwards():
            above[low] = _better(above[low], above[node])
            if (taken := taking(above[node], player)) is not None:
                above[high] = _better(above[high], taken)
                holding[player] = _better(holding[player], _joined(below[high], *taken))
        overall, *each = (None if best is None else best[1] for best in (below[self.root], *holding))
        return overall, each

    def likeliest(self) -> Iterator[int]:
        """Best first. Each entry of the heap is ranked by the likeliest set that it leads to."""
        own, best = cache(self.engine.game.chance), [Fraction(-1), Fraction(1)]
        for player, high, low in self._upwards():
            best.append(max(own(player) * best[high], best[low]))
        heap = [(-best[self.root], 0, self.root, Fraction(1))] * bool(self.root)
        while heap:
            self.clock.check()
            _, mask, node, so_far = heappop(heap)
            while node > 1:
                player, high, low = self.nodes[node - 2]
                ways = [(mask | 1 << player, high, so_far * own(player)), *[(mask, low, so_far)] * bool(low)]
                if best[low] == best[node]:
                    ways.reverse()
                mask, node, so_far = ways[0]
                for other in ways[1:]:
                    heappush(heap, (-other[2] * best[other[1]], *other))
            yield mask

    def masks(self, by_size: bool) -> Iterator[int]:
        return self._sets_by_size() if by_size else self._sets()

    def _sets(self) -> Iterator[int]:
        nodes, stack = self.nodes, [(self.root, 0)] if self.root else []
        while stack:
            self.clock.check()
            node, mask = stack.pop()
            while node > 1:  # a high branch is never empty
                player, node, low = nodes[node - 2]
                if low:
                    stack.append((low, mask))
                mask |= 1 << player
            yield mask

    def _sets_by_size(self) -> Iterator[int]:
        sizes = [0, 1]  # bit k says that the node holds a set of k players
        for _, high, low in self._upwards():
            sizes.append(sizes[high] << 1 | sizes[low])
        stack = [(self.root, size, 0) for size in reversed(members(sizes[self.root]))]
        while stack:
            self.clock.check()
            node, size, mask = stack.pop()
            if not size:
                yield mask
                continue
            player, high, low = self.nodes[node - 2]
            if sizes[low] >> size & 1:
                stack.append((low, size, mask))
            if sizes[high] >> size - 1 & 1:
                stack.append((high, size - 1, mask | 1 << player))
