"""The queries in which a SAT solver proposes sets, and a search answers with primes and contrasts."""

from __future__ import annotations

from collections.abc import Iterator

from formalx.core.clock import Clock
from formalx.engines.base import Engine, Wish
from formalx.engines.solvers.encoding import DualEncoding
from formalx.engines.solvers.marco import Marco
from formalx.engines.solvers.program import Program, selected
from formalx.engines.solvers.sat import Sat, SatEngine
from formalx.engines.sweeping.engine import Sweeping, Sweeps
from formalx.games.masks import members
from formalx.games.simple import SimpleGame


class _Sweeps(Marco):
    def __init__(self, game: SimpleGame, search: Sweeps, clock: Clock) -> None:
        super().__init__(game, clock)
        self._search = search

    def wins(self, mask: int) -> bool:
        return self._search.breaker(mask, self._clock) is None

    def _contrast_outside(self, mask: int) -> int | None:
        return self._search.contrast_outside(mask, self._clock)

    def _prime_inside(self, mask: int) -> int | None:
        return self._search.prime_inside(mask, self._clock)


class Proposer(SatEngine):
    def __init__(self, owner: Sweeping) -> None:
        game = owner.game
        Engine.__init__(self, owner.name, game, owner.clock)
        sweeps, self._owner = _Sweeps(game.primal, owner.search, owner.clock), owner
        self.encoding = sweeps if game.primal is game else DualEncoding(sweeps, game.everyone)

    def smallest(self, wish: Wish) -> int | None:
        own = wish == Wish() and self.width > self._owner.few
        return self._owner.smallest(wish) if own else super().smallest(wish)

    def after(self, known: list[int], by_size: bool) -> Iterator[int]:
        """Every other prime."""
        return self._solve_and_block(True, known) if by_size else self._from_above(known)

    def _from_above(self, known: list[int]) -> Iterator[int]:
        """Large sets are proposed, as they mostly win, and so give a prime at once."""
        owner, program = self._owner, Program(solver := Sat(), self.clock)
        solver.prefer(selectors := program.variables(self.width))
        for prime in known:
            program.clause([-selectors[player] for player in members(prime)])
        while (value := program.solve()) is not None:
            if (found := owner.inside(mask := selected(value, selectors))) is None:
                program.clause([selectors[player] for player in members(owner.outside(mask) or 0)])
                continue
            yield found
            program.clause([-selectors[player] for player in members(found)])
