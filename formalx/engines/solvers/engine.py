"""The searches, written once for every solver."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import ClassVar

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import Engine, Family, Known, Listed, Standing, Wish, shrunk
from formalx.engines.solvers import exchange
from formalx.engines.solvers.backend import Backend
from formalx.engines.solvers.encoding import encode
from formalx.engines.solvers.program import Program, selected
from formalx.games.circuit import Circuit
from formalx.games.masks import mask_of, members
from formalx.games.simple import SimpleGame
from formalx.games.tally import Tally
from formalx.games.threshold import Sum

_MINIMALITY_TERMS = 300_000
"""Minimality as constraints takes one copy of the circuit per player. Past this size, solve and block."""

_FALSE_ALARMS = 50
"""Near a tie, rounding can let exponentially many sets through. Past this many per prime, solve and block."""


class SolverEngine(Engine):
    backend: ClassVar[type[Backend]]
    worth_listing = limits.COUNTED_BY_SOLVER
    exchanges: ClassVar[bool] = True
    """Whether the solver is told which players can replace which. One that is not checks that argument."""

    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        self.encoding = encode(game, self.backend, clock)

    def wins(self, mask: int) -> bool:
        self.clock.check()
        return self.encoding.wins(mask)

    @cached_property
    def _tally(self) -> Tally | None:
        circuit = self.encoding.circuit
        return Tally(circuit, self.clock) if circuit and Tally.suits(circuit) else None

    def _shrunk(self, mask: int, keep: int | None = None) -> int:
        return self._tally.shrunk(mask, keep) if self._tally else shrunk(mask, self.wins, keep)

    def vetoes(self) -> list[int]:
        return self._tally.vetoes() if self._tally else super().vetoes()

    def winning_program(self, backend: Backend) -> tuple[Program, list[int]]:
        """A program whose solutions are the winning coalitions, and its variable for each player."""
        program = Program(backend, self.clock)
        selectors = program.variables(self.width)
        self.encoding.require_win(program, selectors)
        return program, selectors

    def _needing(self, needed: int | None) -> tuple[Program, list[int]]:
        """The same, for the coalitions that lose without this player."""
        program, selectors = self.winning_program(self.backend())
        if needed is not None:
            program.clause([selectors[needed]])
            self.encoding.require_loss(program, [*selectors[:needed], -program.true, *selectors[needed + 1 :]])
        return program, selectors

    @cached_property
    def _signatures(self) -> list[Hashable]:
        return list(self.encoding.signatures())

    def _at_most(self, program: Program, selectors: list[int], costs: tuple[int, ...], most: int) -> int:
        """A literal that keeps the cost of the selection at `most` or below."""
        guard = program.backend.variable()
        program.require(guard, [-selector for selector in selectors], Sum(costs, sum(costs) - most))
        return guard

    def smallest(self, wish: Wish) -> int | None:
        """Costs are positive, so a cheapest winner is prime. So is a cheapest one that needs a given player."""
        program, selectors = self._needing(needed := wish.containing)
        costs = wish.costs or (1,) * self.width
        for player in members(wish.without):
            program.clause([-selectors[player]])
        free = [player for player in members(self.game.everyone & ~wish.without) if player != needed]
        pairs = [*exchange.twins(self._signatures, costs, free)]
        if self.exchanges and self.encoding.circuit and needed is None:
            pairs += exchange.betters(self.encoding.circuit, costs, free)
        for first, second in pairs:
            program.clause([selectors[first], -selectors[second]])
        self.standing = standing = Standing()
        if self.encoding.learnt and self.wins(allowed := self.game.everyone & ~wish.without):
            standing.offer(self._shrunk(allowed), wish)
        if self.backend.optimises and max(costs, default=0).bit_length() <= program.backend.bits(self.width):
            try:
                value = program.solve(objective=[*zip(selectors, costs, strict=True)])
            finally:
                standing.bound = program.backend.floor
            return None if value is None else selected(value, selectors)
        return self._narrow(program, selectors, wish)

    def _narrow(self, program: Program, selectors: list[int], wish: Wish) -> int | None:
        """Close the gap between the best prime and the bound, one limit on the cost at a time.

        With a description it closes from above, as each better prime is cheap to find. Without one it closes from
        below, so that the game is asked only about the cheapest sets that hit the known contrasts.
        """
        standing, costs = self.standing, wish.costs or (1,) * self.width
        shift = max(0, max(costs, default=0).bit_length() - program.backend.bits(self.width))
        objective = [(selector, max(1, cost >> shift)) for selector, cost in zip(selectors, costs, strict=True)]
        while standing.best is None or standing.bound < wish.cost(standing.best):
            limit, most = [], 0
            if standing.best is not None:
                most = wish.cost(standing.best) - 1
                if self.encoding.learnt:
                    most = (standing.bound + most) // 2 if wish.costs else standing.bound
                    limit = [self._at_most(program, selectors, costs, most)]
                else:
                    program.clause([self._at_most(program, selectors, costs, most)])
            if (value := program.solve(limit, objective)) is not None:
                standing.offer(self._shrunk(selected(value, selectors), wish.containing), wish)
            elif standing.best is None:
                return None
            else:
                standing.bound = most + 1
        return standing.best

    def nulls(self, known: Known) -> list[int]:
        """Any prime shows that its members are not null, so none need be a smallest."""
        if not self._tally:
            return super().nulls(known)
        held = self._tally.covered() | mask_of(player for player, prime in known.items() if prime)
        for player in range(self.width):
            if not held >> player & 1 and player not in known:
                program, selectors = self._needing(player)
                if (value := program.solve()) is not None:
                    held |= self._shrunk(selected(value, selectors), player)
        return members(self.game.everyone & ~held)

    def least_primes(self, known: Known) -> list[int | None]:
        """A prime of the least size of all serves each of its members, and twins share an answer."""
        overall = self.smallest(Wish())
        if not overall:
            return [None] * self.width
        least: dict[int, int | None] = {**dict.fromkeys(members(overall), overall), **known}
        first: dict[Hashable, int] = {}
        for player, signature in enumerate(self._signatures):
            twin = first.setdefault(signature, player)
            if player in least:
                continue
            if twin != player:
                prime = least[twin]
                least[player] = prime and (prime if prime >> player & 1 else prime ^ 1 << twin ^ 1 << player)
                continue
            least[player] = prime = self.smallest(Wish(containing=player))
            if prime and prime.bit_count() == overall.bit_count():
                least = dict.fromkeys(members(prime), prime) | least
        return [least[player] for player in range(self.width)]

    @cached_property
    def primes(self) -> Family:
        return Listed(self, self._list)

    def _list(self, by_size: bool) -> Iterator[int]:
        circuit = self.encoding.circuit
        found: list[int] = []
        if self.backend.enumerates and circuit and self._can_enumerate(circuit):
            false_alarms = 0
            for mask in self._candidates(circuit, by_size):
                if self.wins(mask) and self._shrunk(mask) == mask:
                    found.append(mask)
                    yield mask
                elif (false_alarms := false_alarms + 1) > _FALSE_ALARMS * (10 + len(found)):
                    break
            else:
                return
        if self.encoding.learnt and not by_size and self.wins(self.game.everyone):
            found.append(self._shrunk(self.game.everyone))  # the quickest way to a first one
            yield found[0]
        yield from self._solve_and_block(by_size, found)

    def _candidates(self, circuit: Circuit, by_size: bool) -> Iterator[int]:
        if not by_size:
            yield from self._enumerate(circuit, None)
        elif (least := self.smallest(Wish())) is not None:
            yield least
            for size in range(least.bit_count(), self.width + 1):
                yield from (mask for mask in self._enumerate(circuit, size) if mask != least)

    def _can_enumerate(self, circuit: Circuit) -> bool:
        reads = sum(len(gate.inputs) for gate in circuit.gates)
        return circuit.negation_free and self.width * reads <= _MINIMALITY_TERMS

    def _enumerate(self, circuit: Circuit, size: int | None) -> Iterator[int]:
        """One run of the solver, with minimality as constraints. Rounding can only let too much through."""
        program = Program(self.backend(), self.clock)
        selectors = program.variables(self.width)
        program.clause([program.estimate(circuit, selectors, generous=True)])
        for player, selector in enumerate(selectors):
            others = [*selectors[:player], -program.true, *selectors[player + 1 :]]
            spare = program.estimate(circuit, others, generous=False) if player + 1 in circuit.needed else program.true
            program.clause([-selector, -spare])
        if size is not None:
            ones = Sum((1,) * self.width, size)
            program.require(program.true, selectors, ones)
            program.require(program.true, [-selector for selector in selectors], Sum(ones.weights, self.width - size))
        return program.backend.solutions(selectors, self.clock)

    def _solve_and_block(self, by_size: bool, known: list[int]) -> Iterator[int]:
        """Every prime but the `known`. By size, the first of those is a smallest."""
        if by_size and not known and (first := self.smallest(Wish())) is not None:
            yield first
            known = [first]
        program, selectors = self.winning_program(self.backend())
        for prime in known:
            program.clause([-selectors[player] for player in members(prime)])
        size, bound = 0, []
        if by_size and known:
            size = known[0].bit_count()
            bound = [self._at_most(program, selectors, (1,) * self.width, size)]
        while True:
            if (value := program.solve(bound)) is not None:
                # Under the bound, all smaller primes are blocked, so a winner has nothing to spare.
                prime = selected(value, selectors) if bound else self._shrunk(selected(value, selectors))
                yield prime
                program.clause([-selectors[player] for player in members(prime)])
            elif bound and program.solve() is not None:
                size += 1
                program.clause([-bound[0]])
                bound = [self._at_most(program, selectors, (1,) * self.width, size)]
            else:
                return
