"""The shortest path through a given edge of an undirected graph, by Suurballe's algorithm.

It is two paths that share no node, from the source and from the target to the edge. Each node is split in two, with
an arc between, so that paths which share no arc share no node. The first path is a shortest one. The second may run
back along it, which cancels that stretch of both.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import Any

import networkx as nx

from formalx.core.clock import Clock

_START = "ends", 1


class Through:
    """Weights are reduced by the distances from the ends, so none is negative and a shortest path weighs 0."""

    def __init__(self, graph: nx.DiGraph[Any], ends: Iterable[Hashable], clock: Clock) -> None:
        split: nx.DiGraph[Any] = nx.DiGraph()
        split.add_edges_from([*((_START, (end, 0)) for end in ends), *(((v, 0), (v, 1)) for v in graph)], weight=0)
        split.add_edges_from(((a, 1), (b, 0), {"weight": arc["weight"]}) for a, b, arc in graph.edges(data=True))
        clock.check()
        self._before, distances = nx.dijkstra_predecessor_and_distance(split, _START)
        for a, b, arc in split.edges(distances, data=True):
            arc["weight"] += distances[a] - distances[b]
        self._split = split

    def nodes(self, middle: Hashable) -> set[Hashable] | None:
        """The nodes of a shortest path from end to end through this one. None if there is none."""
        if (middle, 0) not in self._before:
            return None
        first = [(middle, 0)]
        while first[-1] != _START:
            first.append(self._before[first[-1]][0])
        back, forth = [*pairwise(first)], [*pairwise(first[::-1])]
        self._split.remove_edges_from(forth)
        self._split.add_edges_from(back, weight=0)
        try:
            second = nx.bidirectional_dijkstra(self._split, _START, first[0])[1]
        except nx.NetworkXNoPath:
            return None
        finally:
            self._split.remove_edges_from(back)
            self._split.add_edges_from(forth, weight=0)
        one, other = ({a for (a, _), (b, _) in pairwise(path) if a == b} for path in (first, second))
        return one ^ other | {middle}
