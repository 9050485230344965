"""Edges that must lead from one node to another: the plain description of a connectivity game."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from itertools import accumulate, product

from formalx.core.clock import Clock
from formalx.games.circuit import Builder, Circuit
from formalx.games.masks import members

_FEW_DETOURS, _PER_EDGE = 3000, 4
"""A narrow graph makes at most so many detours round its nodes, and so many more for each edge. Each is two gates."""


@dataclass(frozen=True)
class Links:
    """The nodes are numbered from 0."""

    edges: Sequence[tuple[int, int]]
    """One for each player."""
    directed: bool
    source: int
    target: int
    _circuits: list[Circuit] = field(default_factory=list, repr=False, compare=False)

    def _useful(self, tail: int, head: int) -> bool:
        return tail != head and tail != self.target and head != self.source

    def _arcs(self) -> Iterator[tuple[int, tuple[int, int]]]:
        for player, ends in enumerate(self.edges):
            arcs = [ends] if self.directed else [ends, ends[::-1]]
            yield from ((player, arc) for arc in arcs if self._useful(*arc))

    def _bypassed(self) -> Iterator[tuple[int, list[int], list[int]]]:
        """Each inner node, with the tails and heads that it has when it gives way to arcs between them. The least
        linked goes first, to add few arcs."""
        nodes = {node for ends in self.edges for node in ends}
        tails, heads = ({node: dict[int, None]() for node in nodes} for _ in range(2))
        for _, (tail, head) in self._arcs():
            heads[tail][head] = tails[head][tail] = None
        inner = nodes - {self.source, self.target}

        def rank(node: int) -> tuple[int, int]:
            return len(tails[node]) * len(heads[node]), node

        waiting = sorted(map(rank, inner))
        while waiting:
            if (node := (entry := heappop(waiting))[1]) not in inner or entry != rank(node):
                continue
            inner.remove(node)
            yield node, [*tails[node]], [*heads[node]]
            for tail in tails[node]:
                del heads[tail][node]
                heads[tail] |= dict.fromkeys(head for head in heads[node] if head != tail)
            for head in heads[node]:
                del tails[head][node]
                tails[head] |= dict.fromkeys(tail for tail in tails[node] if tail != head)
            for other in {*tails[node], *heads[node]} & inner:
                heappush(waiting, rank(other))

    @cached_property
    def narrow(self) -> bool:
        """Whether the circuit is hardly larger than the graph. That of a well-linked graph grows as the cube."""
        detours = accumulate(len(tails) * len(heads) for _, tails, heads in self._bypassed())
        return all(total <= _FEW_DETOURS + _PER_EDGE * len(self.edges) for total in detours)

    def circuit(self, clock: Clock) -> Circuit:
        if not self._circuits:
            self._circuits.append(self._built(clock))
        return self._circuits[0]

    def _built(self, clock: Clock) -> Circuit:
        builder, gates = Builder(len(self.edges)), dict[tuple[int, int], int]()

        def link(arc: tuple[int, int], gate: int) -> None:
            clock.check()
            gates[arc] = builder.any([gates[arc], gate]) if arc in gates else gate

        for player, arc in self._arcs():
            link(arc, player + 1)
        for node, tails, heads in self._bypassed():
            for tail, head in product(tails, heads):
                if tail != head:
                    link((tail, head), builder.all([gates[tail, node], gates[node, head]]))
        ends = self.source, self.target
        return builder.finish(builder.true if self.source == self.target else gates.get(ends, builder.false))

    def searchable(self, query: str, cuts: bool) -> bool:
        """Whether a search in the graph answers an engine's query in polynomial time."""
        if query in ("holding", "roles"):
            return not self.directed and not cuts
        return not self.directed if query == "nulls" else query not in ("count", "power")

    def evaluate(self, mask: int) -> bool:
        """Whether these edges connect the ends, by other means than the circuit."""
        import networkx as nx

        graph = (nx.DiGraph if self.directed else nx.Graph)([self.edges[edge] for edge in members(mask)])
        graph.add_nodes_from([self.source, self.target])
        return bool(nx.has_path(graph, self.source, self.target))
