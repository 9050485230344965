"""Copying a game's model, with the cuts that make it exact, into a back end that will write it out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from formalx.core.clock import Clock
from formalx.engines.encoded.engine import SolverEngine
from formalx.games.circuit import Circuit
from formalx.games.masks import Block, flags_of, members, unpack
from formalx.games.oracle import shrunk
from formalx.games.simple import SimpleGame
from formalx.solvers.backend import Assignment, Backend, WeightedLiterals
from formalx.solvers.program import selected
from formalx.solvers.sat import Sat

MOST_PRIMES = 20_000
"""A game that has more is not made exact."""

_MOST_CONTRASTS = 2_000_000


class _Copying(Backend):
    optimises = False
    exported = True

    def __init__(self, copy: Backend) -> None:
        self.copy, self.solver = copy, Sat()
        self.copies: dict[int, int] = {}
        self._waiting: list[tuple[int, WeightedLiterals, int]] = []
        """Sums are slow to write as clauses, and a model that is exact at once is never solved."""

    def bits(self, terms: int) -> int:
        return self.copy.bits(terms)

    def variable(self) -> int:
        variable, twin = self.solver.variable(), self.copy.variable()
        self.copies |= {variable: twin, -variable: -twin}
        return variable

    def clause(self, literals: Sequence[int]) -> None:
        self.solver.clause(literals)
        self.copy.clause([self.copies[literal] for literal in literals])

    def at_least(self, guard: int, terms: WeightedLiterals, need: int) -> None:
        self._waiting.append((guard, terms, need))
        self.copy.at_least(self.copies[guard], [(self.copies[x], weight) for x, weight in terms], need)

    def solve(self, assumptions: Sequence[int], objective: WeightedLiterals, clock: Clock) -> Assignment | None:
        while self._waiting:
            clock.check()
            self.solver.at_least(*self._waiting.pop())
        return self.solver.solve(assumptions, objective, clock)


def _let_through(circuit: Circuit, contrasts: Iterable[Block], bits: Callable[[int], int]) -> list[int] | None:
    """The contrasts whose other players, a maximal losing set, pass the circuit once its weights are rounded. None if
    there are too many contrasts to try."""
    gates = [(inputs, threshold.rounded(bits(len(inputs)), generous=True)) for inputs, threshold in circuit.gates]
    found, tried = list[int](), 0
    for block in contrasts:
        nodes = [*(1 - flags_of(block, circuit.width).T.astype(np.int64))]
        for inputs, (weights, need) in gates:
            total = sum((weight * nodes[x - 1] for x, weight in zip(inputs, weights, strict=True)), 0 * nodes[0])
            nodes.append((total >= need).astype(np.int64))
        found, tried = found + unpack(block[nodes[circuit.output - 1] > 0]), tried + len(block)
        if tried > _MOST_CONTRASTS or len(found) > MOST_PRIMES:
            return None
    return found


def record_encoding(
    game: SimpleGame, copy: Backend, clock: Clock, few: Callable[[int], bool], contrasts: Callable[[], Iterable[Block]]
) -> tuple[list[int], bool]:
    """Write the model into `copy`. Returns the players' variables there, and whether the model is exact.

    `few` says whether there are at most so many primes. A false solution lies within a maximal losing set, so for a
    circuit it is enough to cut off those of them that the rounding lets through. Otherwise the solver lists every
    prime, and so meets and cuts off every false solution. Only the cuts are copied.
    """
    engine, backend = SolverEngine("sat", game, clock), _Copying(copy)
    program, selectors = engine.winning_program(backend)
    variables = [backend.copies[selector] for selector in selectors]
    if program.is_exact or not few(MOST_PRIMES):
        return variables, program.is_exact
    circuit = engine.encoding.circuit
    if circuit and circuit.negation_free and (cuts := _let_through(circuit, contrasts(), copy.bits)) is not None:
        for contrast in cuts:
            program.clause([selectors[player] for player in members(contrast)])
        return variables, True
    for _ in range(MOST_PRIMES + 1):
        if (value := program.solve()) is None:
            return variables, True
        backend.solver.clause(
            [-selectors[player] for player in members(shrunk(selected(value, selectors), engine.wins))]
        )
    return variables, False
