"""All simple paths and all minimal cuts between two nodes, with polynomial work between one and the next.

Paths are listed by extending a prefix with a shortest path to the target. Each arc that leaves that path starts a new
prefix, so no path comes twice. Cuts are listed by growing the source's side, as Provan and Shier (1996) do.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count

from formalx.core.clock import Clock
from formalx.games.graphs import Links
from formalx.games.masks import mask_of

Arcs = Mapping[int, list[tuple[int, int]]]
"""For each node: the other end of each of its arcs, and that arc's player."""
Nodes = frozenset[int]
Tree = dict[int, tuple[int, int]]
"""For each node that a search reached: the node that it came from, and the player between them."""


def _reached(arcs: Arcs, start: int, barred: Container[int]) -> Tree:
    """Breadth first, so the tree holds shortest ways."""
    found, queue = {start: (start, -1)}, [start]
    for near in queue:
        for node, player in arcs[near]:
            if node not in found and node not in barred:
                found[node] = near, player
                queue.append(node)
    return found


def way(tree: Tree, node: int) -> Iterator[tuple[int, int]]:
    """Each node on the way to the root, with the player that leads on from it. The root is left out."""
    while (step := tree[node])[0] != node:
        yield node, step[1]
        node = step[0]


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

    def trees(self) -> tuple[Tree, Tree]:
        """The shortest ways from the source, and those to the target."""
        return _reached(self._out, self._source, ()), _reached(self._into, self._target, ())

    def paths(self) -> Iterator[int]:
        stack: list[tuple[list[int], int, int, int]] = [([], 0, self._source, 0)]
        while stack:
            self._clock.check()
            walk, length, start, mask = stack.pop()
            before = {*(walk := walk[:length])}
            if start not in (tree := _reached(self._into, self._target, before)):
                continue
            for node, taken in way(tree, start):
                walk.append(node)
                before.add(node)
                for head, player in self._out[node]:
                    if player != taken and head in tree and head not in before:
                        stack.append((walk, len(walk), head, mask | 1 << player))
                mask |= 1 << taken
            yield mask

    def bridges(self) -> Iterator[int]:
        """The edges of every path: those of one path that no other edges get round."""
        if self._source not in (tree := _reached(self._into, self._target, ())):
            return
        steps = [*way(tree, self._source)]
        places = {node: place for place, (node, _) in enumerate(steps)} | {self._target: len(steps)}
        taken, seen, furthest = {player for _, player in steps}, {*places}, 0
        for place, (node, edge) in enumerate(steps):
            queue = [node]
            for tail in queue:
                for head in (head for head, player in self._out[tail] if player not in taken):
                    furthest = max(furthest, places.get(head, 0))
                    if head not in seen:
                        seen.add(head)
                        queue.append(head)
            if furthest <= place:
                yield edge

    def _closed(self, near: Iterable[int]) -> Nodes:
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
