"""Every simple path and every minimal cut, with polynomial work between one and the next."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count

from formalx.core.clock import Clock
from formalx.games.graphs import Links
from formalx.games.masks import mask_of

Arcs = Mapping[Hashable, list[tuple[Hashable, int]]]
"""For each node: the other end of each of its arcs, and that arc's player."""
Nodes = frozenset[Hashable]


def _reached(arcs: Arcs, start: Hashable, barred: Container[Hashable]) -> set[Hashable]:
    found, stack = {start}, [start]
    while stack:
        for node, _ in arcs[stack.pop()]:
            if node not in found and node not in barred:
                found.add(node)
                stack.append(node)
    return found


class Lister:
    """The source is not the target."""

    def __init__(self, links: Links, clock: Clock) -> None:
        self._source, self._target, self._clock = links.source, links.target, clock
        nodes = [links.source, links.target, *(node for ends in links.edges for node in ends)]
        self._out: Arcs = {node: [] for node in nodes}
        self._into: Arcs = {node: [] for node in nodes} if links.directed else self._out
        for player, (tail, head) in enumerate(links.edges):
            self._out[tail].append((head, player))
            self._into[head].append((tail, player))

    def paths(self) -> Iterator[int]:
        """Depth first, into nodes that can still reach the target."""
        stack: list[tuple[Hashable, Nodes, int]] = [(self._source, frozenset(), 0)]
        while stack:
            self._clock.check()
            node, before, mask = stack.pop()
            if node == self._target:
                yield mask
                continue
            useful = _reached(self._into, self._target, before := before | {node})
            stack += [(head, before, mask | 1 << player) for head, player in self._out[node] if head in useful]

    def _closed(self, near: Iterable[Hashable]) -> Nodes:
        """The source's side of the nearest minimal cut that has these nodes on it."""
        self._clock.check()
        return frozenset(_reached(self._out, self._source, _reached(self._into, self._target, {*near})))

    def cuts(self, bound: Callable[[Nodes, Nodes], int] | None = None) -> Iterator[int]:
        """Each node next to the source's side either joins it or never will (Provan and Shier, 1996).

        They come by size, given a `bound` on the size of any cut between two sets of nodes."""
        order = count(0, -1)
        waiting = [(0, 0, self._closed([self._source]), frozenset([self._target]), False)]
        while waiting:
            size, _, near, far, done = heappop(waiting)
            leaving = sorted((player, head) for tail in near for head, player in self._out[tail] if head not in near)
            if done or not bound:
                yield mask_of(player for player, _ in leaving)
            if done:
                continue
            if bound and (least := bound(near, far)) > size:
                heappush(waiting, (least, next(order), near, far, False))
                continue
            for _, head in leaving:
                if head not in far and far.isdisjoint(wider := self._closed([*near, head])):
                    heappush(waiting, (size, next(order), wider, far, False))
                far |= {head}
            if bound:
                heappush(waiting, (len(leaving), next(order), near, far, True))
