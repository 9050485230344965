"""The `exhaustive` engine, which is the definition itself: it asks the model at every point."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice, product
from operator import not_

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.domains.boxes import Point
from formalx.engines.base import Engine, Family, Listed, Objective
from formalx.games import subsets
from formalx.games.circuit import Cube
from formalx.games.claims import Claim, points
from formalx.games.masks import mask_at
from formalx.games.simple import SimpleGame


class Exhaustive(Engine):
    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        if points(game) > limits.EXHAUSTIVE_POINTS or self.width > limits.TABULATED_PLAYERS:
            self.refuse(
                f"visits at most {limits.EXHAUSTIVE_POINTS:,} points of {limits.TABULATED_PLAYERS} players, "
                "and this game has more"
            )
        winning = self._winners(game.primal)
        self._winning = winning if game.primal is game else ~winning[::-1]
        primes = subsets.minimal(self._winning)
        for one, other in game.conflicts:
            primes = primes[(primes >> one) & (primes >> other) & 1 == 0]
        cube = game.description(Cube, clock)
        if cube and cube.care and isinstance(game, Claim):
            care = cube.care
            primes = primes[self._covered(game, lambda some: (care.evaluate(mask_at(z)) for z in some))[primes]]
        self._primes: list[int] = sorted(primes.tolist(), key=int.bit_count)

    def _winners(self, game: SimpleGame) -> NDArray[np.bool_]:
        if isinstance(game, Claim):
            return np.logical_not(self._covered(game, lambda some: map(not_, game.holds_at(some))))
        return np.array([self._ask(game, mask) for mask in range(game.everyone + 1)])

    def _covered(self, game: Claim, marks: Callable[[list[Point]], Iterable[bool]]) -> NDArray[np.bool_]:
        """Which coalitions have a marked completion. A point completes every subset of those who agree with it."""
        marked = np.zeros(game.everyone + 1, dtype=bool)
        remaining = product(*game.grid())
        while some := list(islice(remaining, 4096)):
            for point, mark in zip(some, marks(some), strict=True):
                self.clock.check()
                if mark:
                    marked[game.agreeing(point)] = True
        return subsets.max_over_subsets(marked[::-1])[::-1]

    def _ask(self, game: SimpleGame, mask: int) -> bool:
        self.clock.check()
        return game.wins_mask(mask, self.clock)

    def wins(self, mask: int) -> bool:
        return bool(self._winning[mask])

    def smallest(self, objective: Objective) -> int | None:
        return min(filter(objective.allows, self._primes), key=objective.cost, default=None)

    @cached_property
    def primes(self) -> Family:
        return Listed(self, lambda by_size: self._primes)
