"""Copying a game's model, with the cuts that make it exact, into a back end that will write it out."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from formalx.core.clock import Clock
from formalx.engines.encoded.engine import SolverEngine
from formalx.games.masks import members
from formalx.games.oracle import shrunk
from formalx.games.simple import SimpleGame
from formalx.solvers.backend import Assignment, Backend, WeightedLiterals
from formalx.solvers.program import selected
from formalx.solvers.sat import Sat

MOST_PRIMES = 20_000
"""A game that has more is not made exact."""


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


def record_encoding(
    game: SimpleGame, copy: Backend, clock: Clock, few: Callable[[int], bool]
) -> tuple[list[int], bool]:
    """Write the model into `copy`. Returns the players' variables there, and whether the model is exact.

    Listing every prime meets, and so cuts off, every false solution. Only the cuts are copied. `few` says whether
    there are at most so many primes.
    """
    engine, backend = SolverEngine("sat", game, clock), _Copying(copy)
    program, selectors = engine.winning_program(backend)
    variables = [backend.copies[selector] for selector in selectors]
    for _ in range(MOST_PRIMES + 1 if program.is_exact or few(MOST_PRIMES) else 0):
        if program.is_exact or (value := program.solve()) is None:
            return variables, True
        backend.solver.clause(
            [-selectors[player] for player in members(shrunk(selected(value, selectors), engine.wins))]
        )
    return variables, False
