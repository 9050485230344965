"""The `paths` engine, on networkx. Each edge passes through a node of its own, so parallel edges stay apart."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from typing import Any, TypeVar

import networkx as nx

from formalx.core.clock import Clock
from formalx.engines.base import Engine, Family, Known, Listed, Objective
from formalx.engines.paths.listing import Lister, Nodes, way
from formalx.engines.paths.through import Through
from formalx.games.graphs import Links
from formalx.games.masks import mask_of, members
from formalx.games.simple import SimpleGame

T = TypeVar("T")


def _edges_among(nodes: Iterable[Hashable]) -> int:
    """A player's node is its position. Any other is a tuple."""
    return mask_of(node for node in nodes if isinstance(node, int))


class Paths(Engine):
    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        if (links := game.primal.description(Links, clock)) is None:
            self.refuse("serves connectivity games only")
        self._links, self._dual = links, game.primal is not game
        self._source, self._target = (links.source,), (links.target,)

    def _watched(self, work: Callable[[], T]) -> T:
        return self.clock.watch(work, lambda: None)

    def _graph(self, mask: int, costs: tuple[int, ...] | None = None) -> nx.DiGraph[Any]:
        graph: nx.DiGraph[Any] = nx.DiGraph()
        graph.add_nodes_from([self._source, self._target])
        for player in members(mask):
            self.clock.check()
            ends, weight = self._links.edges[player], costs[player] if costs else 1
            for tail, head in [ends] if self._links.directed else [ends, ends[::-1]]:
                graph.add_edges_from([((tail,), player), (player, (head,))], weight=weight, capacity=weight)
        return graph

    def wins(self, mask: int) -> bool:
        graph = self._graph(self.game.everyone & ~mask if self._dual else mask)
        return nx.has_path(graph, self._source, self._target) != self._dual

    def _cut(self, objective: Objective) -> int | None:
        graph = self._graph(self.game.everyone, objective.costs)
        for player in members(objective.without):
            for arc in [*graph.pred[player].values(), *graph.succ[player].values()]:
                del arc["capacity"]
        with suppress(nx.NetworkXUnbounded):
            near, _ = self._watched(lambda: nx.minimum_cut(graph, self._source, self._target))[1]
            return _edges_among(node for arc in nx.edge_boundary(graph, near) for node in arc)
        return None

    def _through(self, graph: nx.DiGraph[Any]) -> Callable[[int], int | None]:
        through = self._watched(lambda: Through(graph, (self._source, self._target), self.clock))
        return lambda player: _edges_among(through.nodes(player) or ()) or None

    def smallest(self, objective: Objective) -> int | None:
        if objective.containing is not None and not self._links.searchable("holding", self._dual):
            self.refuse("takes a required edge only for the paths of an undirected graph; use diagram or sat")
        if self._source == self._target:
            return None if self._dual or objective.containing is not None else 0
        if self._dual:
            return self._cut(objective)
        graph = self._graph(self.game.everyone & ~objective.without, objective.costs)
        if objective.containing is not None:
            return self._through(graph)(objective.containing)
        with suppress(nx.NetworkXNoPath):
            return _edges_among(self._watched(lambda: nx.dijkstra_path(graph, self._source, self._target)))
        return None

    def vetoes(self) -> list[int]:
        """An edge is in every cut if it is a path by itself."""
        if self._source == self._target:
            return []
        if self._dual:
            graph = self._graph(self.game.everyone)
            return sorted(graph.succ[self._source].keys() & graph.pred[self._target].keys())
        return sorted(Lister(self._links, self.clock).bridges())

    def nulls(self, known: Known) -> list[int]:
        """An undirected edge is on a path if it is on a cycle with a new edge between the ends."""
        if self._source == self._target:
            return [*range(self.width)]
        if not self._links.searchable("nulls", self._dual):
            return super().nulls(known)
        graph: nx.Graph[Any] = nx.Graph([*self._graph(self.game.everyone).edges])
        graph.add_edges_from([(self._source, "new"), ("new", self._target)])
        blocks = (block for block in nx.biconnected_components(graph) if {"new", self._source, self._target} <= block)
        return members(self.game.everyone & ~_edges_among(next(blocks, ())))

    def least_primes(self, known: Known) -> list[int | None]:
        """No path through an edge is shorter than the shortest ways from the ends to it. Where those do not meet, they
        are the answer, and one path settles every edge on it that it leaves no room to improve."""
        if not self._links.searchable("roles", self._dual):
            return super().least_primes(known)
        found = dict[int, int | None].fromkeys(self.nulls({}))
        trees, far = Lister(self._links, self.clock).trees(), [dict[int, int](), {}]
        for tree, distances in zip(trees, far, strict=True):
            for node, (before, _) in tree.items():
                distances[node] = distances.get(before, -1) + 1
        bounds = {
            player: min((far[0][a] + 1 + far[1][b], a, b) for a, b in (ends, ends[::-1]))
            for player, ends in enumerate(self._links.edges)
            if player not in found
        }
        through = cache(lambda: self._through(self._graph(self.game.everyone)))
        for player, (size, a, b) in bounds.items():
            self.clock.check()
            if player not in found:
                steps = dict(chain(way(trees[0], a), way(trees[1], b)))
                apart = len({*steps, self._links.source, self._links.target}) > size
                found[player] = prime = mask_of([*steps.values(), player]) if apart else through()(player)
                edges = members(prime or 0)
                found |= {edge: prime for edge in edges if edge not in found and bounds[edge][0] == len(edges)}
        return super().least_primes(found)

    def _between(self, near: Nodes, far: Nodes) -> int:
        graph = self._graph(self.game.everyone)
        graph.add_edges_from([*(("near", (node,)) for node in near), *(((node,), "far") for node in far)])
        return int(self._watched(lambda: nx.maximum_flow_value(graph, "near", "far")))

    def _by_size(self) -> Iterator[int]:
        """Paths come by Yen's algorithm."""
        if self._dual:
            yield (first := self._cut(Objective()) or 0)
            yield from filter(first.__ne__, Lister(self._links, self.clock).cuts(self._between))
            return
        paths = nx.shortest_simple_paths(self._graph(self.game.everyone), self._source, self._target)
        with suppress(nx.NetworkXNoPath):
            while (path := self._watched(lambda: next(paths, None))) is not None:
                yield _edges_among(path)

    def _listed(self, by_size: bool) -> Iterator[int]:
        if self._source == self._target:
            return iter([] if self._dual else [0])
        if by_size:
            return self._by_size()
        lister = Lister(self._links, self.clock)
        return lister.cuts() if self._dual else lister.paths()

    @cached_property
    def primes(self) -> Family:
        return Listed(self, self._listed)
