"""The engine for Boolean functions: it counts without listing, and lists lazily."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from oxidd.bdd import BDDFunction
from oxidd.util import DDMemoryError

from formalx.core import limits
from formalx.core.clock import Clock, Work
from formalx.engines.base import Chances, Engine, Known, Objective
from formalx.engines.diagram import build, power, room
from formalx.engines.diagram.family import DiagramFamily
from formalx.engines.diagram.graph import Graph
from formalx.engines.diagram.orders import orders
from formalx.engines.diagram.power import chance
from formalx.games.circuit import Circuit, Cube
from formalx.games.simple import SimpleGame

T = TypeVar("T")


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
        self._order = next(orders(circuit))
        levels = len(self._order) * (2 if game.conflicts else 1)
        if levels > limits.DIAGRAM_LEVELS:
            self.refuse(f"takes at most {limits.DIAGRAM_LEVELS:,} players, and this game has {levels:,}; use sat")

    def _natively(self, work: Callable[[Clock], T]) -> T:
        """oxidd cannot be cancelled. On a timeout, its thread is left to end with the current operation."""
        own, wanted = Clock(), int(min(limits.DIAGRAM_NODES, self.clock.allowance(Work.NODES)))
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

    def smallest(self, objective: Objective) -> int | None:
        overall, holding = self.primes.cheapest(objective)
        return overall if objective.containing is None else holding[objective.containing]

    def least_primes(self, known: Known) -> list[int | None]:
        return self.primes.cheapest(Objective())[1]

    def power(self, index: str) -> list[Fraction]:
        measure = power.shapley if index == "shapley" else power.banzhaf
        powers = measure(self._function, len(self._order), self.clock)
        by_player = dict(zip(self._order, powers, strict=True))
        return [by_player.get(player, Fraction(0)) for player in range(self.width)]

    def _truth(self, clock: Clock) -> Graph:
        functions, function = self._built(clock)
        return functions.flatten(function)

    def chance(self, slopes: bool) -> Chances:
        own = {i: self.game.chance(2 * i if self.game.conflicts else i) for i in sorted(self._order)}
        graph = self._natively(self._truth) if self.game.conflicts else self._function
        top, found = chance(graph, [own[i] for i in self._order], slopes, self.clock)
        return top, {i: (own[i], slope) for i, slope in zip(self._order, found, strict=False)}
