"""The queries of the `branch` engine. A smallest prime is sought at one size after another, from a lower bound up.

A prediction of several classes has clauses of several conditions, and the one that holds can change with the
completion. No fixed inequalities describe that, so there the search is over the sets that can be freed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock, Work
from formalx.engines.base import Engine, Family, Incumbent, Known, Objective, Query, least_in
from formalx.engines.branching import rows as sums
from formalx.engines.branching.rows import CLOSE_CALL, SLICE, Rows
from formalx.games.circuit import Circuit
from formalx.games.factors import naive_factors
from formalx.games.masks import Block, flags_of, members, pack, unpack
from formalx.games.simple import SimpleGame

if TYPE_CHECKING:
    from formalx.engines.branching.clauses import Freeing

_BLOCK = 1 << 15
_WORTH = 200
"""The primes that a budget must yield, for the list to go on."""


def _sharpened(rows: Rows, allowed: NDArray[np.bool_]) -> tuple[Rows, NDArray[np.int64]]:
    """The rows with some mixes of them added, and the allowed players from the most helpful to the least."""
    gains, low = (rows.gains * allowed)[None], rows.low[None]
    (more,), (needs,) = sums.mixes(gains, low, np.repeat(np.array(rows.sizes) == 1, rows.sizes) & (rows.low > 0))
    (order,) = sums.helpful(gains, low, np.repeat(rows.sizes, rows.sizes))
    return rows.joined(Rows(more, needs, needs, [1] * len(needs))), order[gains[0].any(axis=0)[order]]


class Walk:
    """The depth-first search, on some rows and some of the players."""

    def __init__(self, engine: Branching, rows: Rows, without: int = 0) -> None:
        from formalx.core.native import run
        from formalx.engines.branching import kernel

        self._engine, (rows, self._players) = engine, _sharpened(rows, ~engine.flags(without))
        self.width, self._rows = len(self._players), rows
        if (self.width + 1) ** 2 * len(rows.low) > limits.BRANCH_CELLS:
            engine.refuse(f"takes at most {limits.BRANCH_CELLS:,} for its inequalities times the square of its players")
        self._gains = np.ascontiguousarray(rows.gains.T[self._players])
        self._best = np.zeros((self.width + 1, self.width + 1, len(rows.low)))
        run(kernel.tabulate, engine.clock, self._gains, self._best, np.empty(self.width))

    def least(self) -> int:
        """No smaller set wins."""
        starts = np.cumsum([0, *self._rows.sizes[:-1]])
        return int((~np.logical_or.reduceat(self._best[0] >= self._rows.low, starts, axis=1).all(axis=1)).sum())

    def sets(self, least: int, most: int, room: int) -> Iterator[tuple[Block, NDArray[np.int64]]]:
        """Blocks of the sets that may be minimal winners, and which of them surely are. The empty set is not tried."""
        from formalx.core.native import run
        from formalx.engines.branching.kernel import BUDGET, FOUND, advance

        engine, rows, state, done = self._engine, self._rows, np.zeros(4, dtype=np.int64), False
        fixed = (
            self._gains,
            self._best,
            np.array([rows.low, rows.high]),
            np.cumsum(rows.sizes),
            self._players,
            least,
            most,
        )
        stack = np.zeros((2, self.width + 1), dtype=np.int64), np.zeros((self.width + 1, len(rows.low)))
        while not done:
            engine.clock.check()
            out, sure = np.empty((room, -(-engine.width // 64)), dtype=np.uint64), np.empty(room, dtype=np.int64)
            state[BUDGET] = SLICE
            done = run(advance, engine.clock, *fixed, state, *stack, out, sure)
            engine.clock.spend(SLICE - int(state[BUDGET]), Work.STEPS)
            if state[FOUND]:
                yield out[: state[FOUND]], sure[: state[FOUND]]

    def each(self, size: int) -> Iterator[int]:
        return (unpack(block)[0] for block, _ in self.sets(size, size, 1))


class Branching(Engine):
    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        self._claim, circuit = naive_factors(game, clock), game.primal.description(Circuit, clock)
        rows = (
            sums.of_conditions(self._claim)
            if self._claim and self._claim.clauses
            else circuit and sums.of_circuit(circuit)
        )
        if not rows or not rows.sizes or not self.width:
            self.refuse("serves claims of one or more inequalities only")
        self._long = max(rows.sizes) > 1
        if self._long and game.primal is not game:
            self.refuse("does not find the contrasts of a prediction of several classes; use milp")
        self.rows: Rows = rows if game.primal is game else rows.dual()

    def family(self, query: Query) -> Family:
        """On sparse rules the bounds may prune nothing. So where there is a budget, the first primes are listed on
        trial, and a search that stalls gives way to another engine before any prime has been handed out."""
        if self.clock.allowance(Work.STEPS) < math.inf:
            for found in accumulate(map(len, self.primes.blocks(by_size := query == "list"))):
                if by_size or found >= _WORTH:
                    break
        return self.primes

    def flags(self, mask: int) -> NDArray[np.bool_]:
        return flags_of(pack([mask], self.width), self.width).ravel().view(bool)

    def wins(self, mask: int) -> bool:
        self.clock.check()
        if self.rows.passing(chosen := self.flags(mask), self.rows.high).all():
            return True
        return bool(self._long or self.rows.passing(chosen, self.rows.low).all()) and self.game.wins_mask(
            mask, self.clock
        )

    def smallest(self, objective: Objective) -> int | None:
        if objective.costs is not None or objective.containing is not None:
            self.refuse("does not take costs or a required player; use milp or sat")
        self.incumbent = Incumbent()
        if self._long:
            return self._by_freeing(objective)
        if self.wins(0):
            return 0
        walk = Walk(self, self.rows, objective.without)
        for size in range(max(1, walk.least()), walk.width + 1):
            self.incumbent.bound = size
            if (found := next(filter(self.wins, walk.each(size)), None)) is not None:
                return found
        return None

    def _freeing(self, improving: bool, without: int = 0) -> Freeing:
        from formalx.engines.branching.clauses import Freeing

        assert self._claim is not None
        if (self.width + len(self.rows.low) * max(self._claim.sizes)) * self.width > limits.BRANCH_CELLS:
            self.refuse(f"takes at most {limits.BRANCH_CELLS:,} for its conditions times the values of its features")
        return Freeing(self, sums.logs_of(self._claim), self._claim.observed, improving, without)

    def _by_freeing(self, objective: Objective) -> int | None:
        if not self.wins(self.game.everyone & ~objective.without):
            return None
        search = self._freeing(True, objective.without)
        self.incumbent.bound = search.least()
        for block in search.primes(1):
            self.incumbent.offer(unpack(block)[0], objective)
        return self.incumbent.best

    def one(self) -> int | None:
        if self._long and self.wins(self.game.everyone):
            return unpack(next(self._freeing(True).primes(1)))[0]
        return super().one()

    def least_primes(self, known: Known) -> list[int | None]:
        return least_in(self.primes.blocks(False), self.width)

    @cached_property
    def primes(self) -> Family:
        return _Freed(self, partial(self._freeing, False)) if self._long else _Primes(self, Walk(self, self.rows))


class _Freed(Family):
    def __init__(self, engine: Branching, search: Callable[[], Freeing]) -> None:
        super().__init__(engine)
        self._search = search
        search()  # it may refuse

    def blocks(self, by_size: bool) -> Iterator[Block]:
        return self.up_to(None, by_size)

    def up_to(self, most: int | None, by_size: bool) -> Iterator[Block]:
        if not self.engine.wins(self.engine.game.everyone):
            return
        search, largest = self._search(), self.width if most is None else min(most, self.width)
        for size in range(search.least(), largest + 1) if by_size or most is not None else [None]:
            yield from search.primes(_BLOCK, size)


class _Primes(Family):
    def __init__(self, engine: Branching, walk: Walk) -> None:
        super().__init__(engine)
        self._branching, self._walk = engine, walk

    def _between(self, least: int, most: int) -> Iterator[Block]:
        wins = self._branching.wins
        for block, sure in self._walk.sets(least, most, _BLOCK):
            self.clock.spend(CLOSE_CALL * int((sure == 0).sum()), Work.STEPS)
            for row in np.flatnonzero(sure == 0).tolist():
                (mask,) = unpack(block[row, None])
                sure[row] = wins(mask) and not any(wins(mask ^ 1 << player) for player in members(mask))
            if sure.any():
                yield block[sure != 0]

    def blocks(self, by_size: bool) -> Iterator[Block]:
        return self.up_to(None, by_size)

    def up_to(self, most: int | None, by_size: bool) -> Iterator[Block]:
        most = self._walk.width if most is None else min(most, self._walk.width)
        if self.engine.wins(0):
            yield pack([0], self.width)
            return
        for sizes in ((k, k) for k in range(max(1, self._walk.least()), most + 1)) if by_size else [(1, most)]:
            yield from self._between(*sizes)
