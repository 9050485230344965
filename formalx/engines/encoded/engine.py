"""Primes as the solutions of a solver's program, written once for every solver.

Each player has a selector, and the encoding requires that the selected players win. A smallest prime is an optimum of
that program. The list comes from one enumerating run with minimality as constraints where the solver can do that, and
otherwise by solving again and again, each time with a clause that blocks the prime just found.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import Engine, Family, Incumbent, Known, Listed, Objective
from formalx.engines.encoded import exchange
from formalx.engines.encoded.encoding import DualEncoding, Encoding, encode
from formalx.engines.encoded.nested import NestedEncoding
from formalx.errors import OverBudget
from formalx.games.circuit import Circuit
from formalx.games.factors import Factors
from formalx.games.masks import mask_of, members
from formalx.games.oracle import shrunk
from formalx.games.simple import Form, SimpleGame
from formalx.games.tally import Tally
from formalx.games.threshold import Sum
from formalx.solvers import backend_named
from formalx.solvers.backend import Backend
from formalx.solvers.program import Program, selected

_MINIMALITY_TERMS = 300_000
"""Minimality as constraints takes one copy of the circuit per player. Past this size, solve and block."""

_FALSE_ALARMS = 50
"""Near a tie, rounding can let exponentially many sets through. Past this many per prime, solve and block."""


class SolverEngine(Engine):
    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        self.backend = backend_named(name)
        encoding = self._encoded(game.primal)
        self.encoding = encoding if game.primal is game else DualEncoding(encoding, game.everyone)
        self._paused: dict[Objective, tuple[Program, list[int], Incumbent]] = {}
        """A search that ran out of its budget goes on from there in its next turn."""

    def _encoded(self, claim: SimpleGame) -> Encoding:
        if claim.form is not Form.NETWORK or (network := claim.description(Factors, self.clock)) is None:
            return encode(claim, self.backend, self.clock)
        if (cells := sum(math.prod(network.sizes[v] for v in scope) for scope in network.scopes)) > limits.SOLVER_CELLS:
            self.refuse(f"takes a network's tables of {limits.SOLVER_CELLS:,} cells at most, and these have {cells:,}")
        return NestedEncoding(network, self.backend, self.clock)

    def wins(self, mask: int) -> bool:
        self.clock.check()
        return self.encoding.wins(mask)

    @cached_property
    def _tally(self) -> Tally | None:
        circuit = self.encoding.circuit
        return Tally(circuit, self.clock) if circuit and Tally.suits(circuit) else None

    def _shrunk(self, mask: int, keep: int | None = None) -> int:
        """A prime inside a winner. It is known to need `keep`, which is therefore not tested."""
        if self._tally:
            return self._tally.shrunk(mask, keep)
        return shrunk(mask, self.wins, [player for player in reversed(members(mask)) if player != keep])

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
    def signatures(self) -> Sequence[Hashable]:
        return list(self.encoding.signatures())

    def _program_for(self, objective: Objective) -> tuple[Program, list[int], Incumbent]:
        """The program for an objective, with its symmetries broken. `milp` is not told which players dominate which,
        so that it checks that argument."""
        program, selectors = self._needing(needed := objective.containing)
        costs = objective.costs or (1,) * self.width
        for player in members(objective.without):
            program.clause([-selectors[player]])
        free = [player for player in members(self.game.everyone & ~objective.without) if player != needed]
        pairs = [*exchange.symmetric(self.signatures, costs, free)]
        if self.name != "milp" and self.encoding.circuit and needed is None:
            pairs += exchange.dominating(self.encoding.circuit, costs, free)
        for first, second in pairs:
            program.clause([selectors[first], -selectors[second]])
        return program, selectors, Incumbent()

    def smallest(self, objective: Objective) -> int | None:
        """Costs are positive, so a cheapest winner is prime. So is a cheapest one that needs a given player."""
        program, selectors, self.incumbent = search = self._paused.pop(objective, None) or self._program_for(objective)
        costs = objective.costs or (1,) * self.width
        if self.backend.optimises and max(costs, default=0).bit_length() <= program.backend.bits(self.width):
            try:
                value = program.solve(objective=[*zip(selectors, costs, strict=True)])
            finally:
                self.incumbent.bound = program.backend.floor
            return None if value is None else selected(value, selectors)
        try:
            return self._from_above(program, selectors, objective)
        except OverBudget:
            self._paused[objective] = search
            raise

    def _from_above(self, program: Program, selectors: list[int], objective: Objective) -> int | None:
        """Ask for a cheaper prime than the best so far, until there is none."""
        incumbent, costs = self.incumbent, objective.costs or (1,) * self.width
        shift = max(0, max(costs, default=0).bit_length() - program.backend.bits(self.width))
        weights = [(selector, max(1, cost >> shift)) for selector, cost in zip(selectors, costs, strict=True)]
        while incumbent.best != 0 and (value := program.solve([], weights)) is not None:
            incumbent.offer(prime := self._shrunk(selected(value, selectors), objective.containing), objective)
            program.clause([program.at_most(selectors, costs, objective.cost(prime) - 1)])
        incumbent.bound = objective.cost(incumbent.best or 0)
        return incumbent.best

    def prime_that_wins(self, other: SimpleGame) -> int | None:
        """A prime that also wins another game on the same players, whose winners must all win this one."""
        if (circuit := self.encoding.circuit) is None:
            self.refuse("needs a claim whose every condition must hold")
        program, selectors = SolverEngine(self.name, other, self.clock).winning_program(self.backend())
        for player, selector in enumerate(selectors):
            others = [*selectors[:player], -program.true, *selectors[player + 1 :]]
            program.clause([-selector, program.implying(circuit.negation(), others)])
        return None if (value := program.solve()) is None else selected(value, selectors)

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
        yield from self._solve_and_block(by_size, found)

    def _candidates(self, circuit: Circuit, by_size: bool) -> Iterator[int]:
        if not by_size:
            yield from self._enumerate(circuit, None)
        elif (least := self.searcher.smallest(Objective())) is not None:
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
        if by_size and not known and (first := self.searcher.smallest(Objective())) is not None:
            yield first
            known = [first]
        program, selectors = self.winning_program(self.backend())
        for prime in known:
            program.clause([-selectors[player] for player in members(prime)])
        size, bound = 0, []
        if by_size and known:
            size = known[0].bit_count()
            bound = [program.at_most(selectors, (1,) * self.width, size)]
        while True:
            if (value := program.solve(bound)) is not None:
                # Under the bound, all smaller primes are blocked, so a winner has nothing to spare.
                prime = selected(value, selectors) if bound else self._shrunk(selected(value, selectors))
                yield prime
                program.clause([-selectors[player] for player in members(prime)])
            elif bound and program.solve() is not None:
                size += 1
                program.clause([-bound[0]])
                bound = [program.at_most(selectors, (1,) * self.width, size)]
            else:
                return
