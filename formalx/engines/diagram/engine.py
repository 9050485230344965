"""The engine for Boolean functions: it counts without listing, and lists lazily."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

from oxidd.bdd import BDDFunction
from oxidd.util import DDMemoryError

from formalx import engines
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import Engine, Known, Query, Wish
from formalx.engines.diagram import build, power, room
from formalx.engines.diagram.chance import chance
from formalx.engines.diagram.family import DiagramFamily
from formalx.engines.diagram.graph import Graph
from formalx.engines.diagram.orders import orders
from formalx.errors import Unsupported
from formalx.games.circuit import Circuit, Cube
from formalx.games.graphs import Links
from formalx.games.simple import SimpleGame

T = TypeVar("T")

_QUICK_NODES, _GLANCE = 2**22, 2**17
_FEW_SUMS, _QUICK_SUMS = 2_000, 100_000
_MANY_RULES, _MANY_VOTERS = 30, 40
_PER_UNIT = 2**18
"""Nodes for each unit of a clock's effort."""


def _closed_is_quicker(weights: list[int], counting: bool) -> bool:
    """For one weighted rule, by a bound on its nodes. The closed form counts from a table if the weights are small."""
    spans = zip(accumulate(weights), [*accumulate(reversed(weights))][::-1], strict=True)
    nodes = sum(min(1 << min(k, len(weights) - k), *span) for k, span in enumerate(spans))
    if counting and sum(weights) < limits.SMALL_WEIGHTS:
        return nodes > _FEW_SUMS
    return nodes > _QUICK_SUMS and len(weights) <= limits.STREAMED_PLAYERS


def _many_sums(weights: list[int]) -> bool:
    sums = {0}
    for weight in weights if sum(weights) >= limits.SMALL_WEIGHTS else ():
        sums |= {total + weight for total in sums}
        if len(sums) > _GLANCE:
            return True
    return False


class Diagram(Engine):
    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        self._cube = cube = game.primal.description(Cube, clock)
        circuit = cube.circuit if cube else game.primal.description(Circuit, clock)
        if circuit is None:
            self.refuse("serves Boolean functions and votes, not a classifier's claims; use closed, milp or sat")
        if cube and cube.care:
            self.refuse("does not take a function with outputs that do not matter; use sat")
        self._circuit = circuit
        self._room = min(limits.DIAGRAM_NODES, int(clock.effort * _PER_UNIT) if clock.effort else limits.DIAGRAM_NODES)
        self._order = next(orders(circuit))
        levels = len(self._order) * (2 if game.conflicts else 1)
        if levels > limits.DIAGRAM_LEVELS:
            self.refuse(f"takes at most {limits.DIAGRAM_LEVELS:,} players, and this game has {levels:,}; use sat")

    def probe(self, query: Query) -> None:
        """A solver gives its first answers long before a huge diagram is built. The budget is in nodes and
        not seconds, so that the choice does not depend on the machine."""
        counting = query in ("count", "power")
        if len(self._circuit.gates) == 1 and not self._cube:
            weights = sorted(map(int, self._circuit.gates[0].threshold.weights), reverse=True)
            if _closed_is_quicker(weights, counting):
                self.refuse("would be slow on weights that have so many distinct sums")
            if len(weights) > limits.STREAMED_PLAYERS and _many_sums(weights):  # only a few such diagrams are in reach
                self._room = _GLANCE
                _ = self._function
        if counting:  # no other engine can count what a diagram can
            return
        if query in ("one", "list", "nulls") and self._rules():
            if self.width > _MANY_VOTERS and self._weighted() and (query == "nulls" or self._branching_lists()):
                self.refuse("would be slow on several weighted rules of so many players")
            if query == "list" and len(self._circuit.gates) > _MANY_RULES and self.game.primal is self.game:
                try:
                    return self._within(2 * _GLANCE)
                except Unsupported:
                    if self._branching_lists():
                        raise
        links = self.game.primal.description(Links, self.clock)
        if query == "one" or (links and links.searchable(query, self.game.primal is not self.game)):
            return self._within(_GLANCE)
        return self._within(_QUICK_NODES >> 2 * bool(self.game.conflicts))

    def _within(self, nodes: int) -> None:
        self._room = nodes
        _ = self.primes

    def _branching_lists(self) -> bool:
        try:
            engines.start("branch", self.game, "list", self.clock).probe("list")
        except Unsupported:
            return False
        return True

    def _weighted(self) -> bool:
        return any(len({*gate.threshold.weights}) > 1 for gate in self._circuit.gates)

    def _rules(self) -> bool:
        """Whether the function is an "and" of several rules, which the branch and bound may list at once."""
        gates = self._circuit.gates
        if len(gates) < 2 or not self._circuit.negation_free or self._cube:
            return False
        flat = all(x <= self._circuit.width for gate in gates[:-1] for x in gate.inputs)
        return flat and not gates[-1].threshold.reached([False, *[True] * (len(gates[-1].inputs) - 1)])

    def _natively(self, work: Callable[[Clock], T]) -> T:
        """oxidd cannot be cancelled. On a timeout, its thread is left to end with the current operation."""
        own, wanted = Clock(), self._room
        self._room = room.allowed(wanted)
        try:
            if self._room:
                return self.clock.watch(lambda: work(own), own.expire)
        except DDMemoryError:
            pass
        cause = ", which is all that this process's limit on memory (ulimit) leaves room for" * (self._room < wanted)
        self.refuse(f"needs more than {self._room:,} nodes for this game{cause}; sat can still list primes")

    def _built(self, clock: Clock) -> tuple[build.Functions, BDDFunction]:
        functions, function = build.built(self._circuit, self._room, self._cube is not None, clock)
        self._order = [*functions.order]
        return functions, function

    def _winners(self, clock: Clock) -> Graph:
        functions, function = self._built(clock)
        if self._cube:
            function = functions.forcing(function, [self._cube.literals[i] > 0 for i in self._order])
        graph = functions.flatten(function)
        return graph if self.game.primal is self.game else build.dual(graph)

    @cached_property
    def _function(self) -> Graph:
        """The BDD of the winning coalitions."""
        return self._natively(self._winners)

    def _implicants(self, clock: Clock) -> Graph:
        functions, function = self._built(clock)
        return functions.implicants(function)

    @cached_property
    def primes(self) -> DiagramFamily:
        if self.game.conflicts:
            graph = self._natively(self._implicants)
            return DiagramFamily(self, graph, [player for i in self._order for player in self.game.conflicts[i]])
        function = self._function
        graph = self._natively(lambda clock: build.minimal_sets(function, len(self._order), self._room, clock))
        return DiagramFamily(self, graph, self._order)

    def wins(self, mask: int) -> bool:
        nodes, node = self._function
        while node > 1:
            level, high, low = nodes[node - 2]
            node = high if mask >> self._order[level] & 1 else low
        return bool(node)

    def smallest(self, wish: Wish) -> int | None:
        overall, holding = self.primes.cheapest(wish)
        return overall if wish.containing is None else holding[wish.containing]

    def least_primes(self, known: Known) -> list[int | None]:
        return self.primes.cheapest(Wish())[1]

    def power(self, index: str) -> list[Fraction]:
        measure = power.shapley if index == "shapley" else power.banzhaf
        powers = measure(self._function, len(self._order), self.clock)
        by_player = dict(zip(self._order, powers, strict=True))
        return [by_player.get(player, Fraction(0)) for player in range(self.width)]

    def _truth(self, clock: Clock) -> Graph:
        functions, function = self._built(clock)
        return functions.flatten(function)

    def chance(self, slopes: bool) -> tuple[Fraction, dict[int, tuple[Fraction, Fraction]]]:
        """That the function is true. With `slopes`, also each variable's own chance, and the derivative in it."""
        own = {i: self.game.chance(2 * i if self.game.conflicts else i) for i in sorted(self._order)}
        graph = self._natively(self._truth) if self.game.conflicts else self._function
        top, found = chance(graph, [own[i] for i in self._order], slopes, self.clock)
        return top, {i: (own[i], slope) for i, slope in zip(self._order, found, strict=False)}
