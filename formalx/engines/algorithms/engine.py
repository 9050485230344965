"""Every query, from an oracle alone: one prime by deletion, a smallest by implicit hitting sets, and all by MARCO."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from random import Random

import numpy as np

from formalx.core import limits
from formalx.core.clock import Clock, Work
from formalx.engines.algorithms.hitting_sets import Candidates, Learnt, SolverCandidates, Start, cheapest
from formalx.engines.algorithms.marco import marco
from formalx.engines.base import Engine, Family, Incumbent, Known, Listed, Objective
from formalx.games.masks import mask_of, members
from formalx.games.oracle import Dual, Oracle
from formalx.games.simple import SimpleGame
from formalx.solvers import backend_named

SWAPS = 20_000
_FRUITLESS = 200
"""Random primes and contrasts in a row that hold nobody new, before the rest are searched for one by one."""


class OracleEngine(Engine):
    """A subclass gives the oracle."""

    algorithms, has_short_cuts = "hitting sets and MARCO", True
    solver = "sat"
    """The one that proposes sets."""
    few_players: float = 0
    """Up to this many players, it also proposes the cheapest sets, which spares loading numba."""

    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        if game.conflicts:
            self.refuse("takes only monotone games")
        oracle = self.oracle_of(game.primal)
        self.oracle, self.learnt = oracle if game.primal is game else Dual(oracle), Learnt()

    @abstractmethod
    def oracle_of(self, game: SimpleGame) -> Oracle:
        """The oracle of a game that is no dual. The engine turns it round where it was asked about the dual."""

    @property
    def few(self) -> float:
        return self.few_players if self.settings.short_cuts else 0

    @property
    def narrow(self) -> int:
        """Up to this many players, a prime that holds a given player is searched for at once."""
        return limits.TABULATED_PLAYERS if self.settings.short_cuts else 0

    def wins(self, mask: int) -> bool:
        self.clock.check()
        return self.oracle.wins_mask(mask, self.clock)

    def _proposed(self, objective: Objective) -> SolverCandidates:
        return SolverCandidates(self.width, objective, backend_named(self.solver)(), self.learnt, self.clock)

    def smallest(self, objective: Objective) -> int | None:
        if objective.containing is not None and objective.containing in self._idle:
            return None
        wide = self.width > self.narrow
        if (
            objective.containing is not None
            and wide
            and (prime := self._near_cheapest(objective, objective.containing))
        ):
            self.bounded_by = self.searcher.name
            return prime
        return self._searched(objective)

    def _cheapest_with(self, objective: Objective, taken: int) -> int | None:
        """A cheapest winner that holds these players, whether or not it needs them. They are made almost free."""
        costs, scale = objective.costs or (1,) * self.width, taken.bit_count() + 1
        almost_free = (*(1 if taken >> i & 1 else scale * cost for i, cost in enumerate(costs)),)
        try:
            rest = (
                None if taken & objective.without else self.searcher.smallest(Objective(almost_free, objective.without))
            )
        finally:
            self.incumbent = Incumbent()  # that search's bound was in other costs
        return None if rest is None else rest | taken

    def _needing(self, objective: Objective, winner: int, taken: int, player: int, swaps: int) -> int | None:
        """A winner of the same cost that loses without a player, if so many random swaps give one. The `taken` stay."""
        if not self.wins(winner ^ 1 << player):
            return winner
        costs, random = objective.costs or (1,) * self.width, Random(0)
        inside = members(winner & ~taken)
        outside = members(self.game.everyone & ~winner & ~objective.without & ~mask_of(self._idle))
        for _ in range(min(swaps, 4 * len(inside) * len(outside))):
            out, into = random.choice(inside), random.choice(outside)
            if costs[out] == costs[into] and self.wins(swapped := winner ^ 1 << out | 1 << into):
                if not self.wins(swapped ^ 1 << player):
                    return swapped
                winner, inside[inside.index(out)], outside[outside.index(into)] = swapped, into, out
        return None

    def _near_cheapest(self, objective: Objective, player: int) -> int | None:
        """A cheapest prime that holds a player, if one is found without a search of its own.

        No such prime costs less than the cheapest winner that holds the player. So any winner of that cost which loses
        without the player is the answer, and swapping a member or two often gives one.
        """
        winner = self._cheapest_with(objective, 1 << player)
        return winner and self._needing(objective, winner, 1 << player, player, SWAPS)

    def _start(self, objective: Objective) -> Start:
        """A subclass may have a quicker way through the easy searches."""
        return Start()

    def _searched(self, objective: Objective) -> int | None:
        self.clock.spend(1, Work.HITTING_SETS)
        if (start := self._start(objective)).prime is not None:
            return start.prime
        sets: Candidates
        if objective.containing is not None or sum(objective.costs or ()) >> 60 or self.width <= self.few:
            sets = self._proposed(objective)
        else:
            from formalx.engines.algorithms.hitting_kernel import CompiledCandidates

            sets = CompiledCandidates(self.width, objective, self.oracle)
        for contrast in start.contrasts:
            sets.meet(contrast)
        self.incumbent = Incumbent(None, start.bound)
        return cheapest(self.oracle, sets, objective, self.incumbent, self.clock)

    @cached_property
    def _idle(self) -> list[int]:
        return self.oracle.idle(self.clock)

    def least_primes(self, known: Known) -> list[int | None]:
        return super().least_primes({**dict.fromkeys(self._idle), **known})

    def nulls(self, known: Known) -> list[int]:
        """Any prime or contrast shows that its members are not null, and is far cheaper to find than a smallest."""
        if self.width <= min(self.few, self.narrow):
            return super().nulls(known)
        everyone, oracle = self.game.everyone, self.oracle
        left, random, fruitless = everyone & ~mask_of(self._idle), np.random.default_rng(0), 0
        while left and fruitless < min(_FRUITLESS, self.width**2 // 16):
            shuffled, spared = random.permutation(self.width), random.choice(members(left))
            order = np.append(shuffled[shuffled != spared], spared).tolist()
            found = oracle.prime_inside(everyone, self.clock, order) or 0
            found |= oracle.contrast_outside(0, self.clock, order) or 0
            left, fruitless = left & ~found, 0 if left & found else fruitless + 1
        return sorted(
            self._idle + [i for i in members(left) if self.searcher.smallest(Objective(containing=i)) is None]
        )

    @cached_property
    def primes(self) -> Family:
        return Listed(self, self.listed)

    def one(self) -> int | None:
        return self.oracle.prime_inside(self.game.everyone, self.clock)

    def listed(self, by_size: bool) -> Iterator[int]:
        known = []
        for prime in self._first(by_size):
            known.append(prime)
            yield prime
        if known:
            yield from marco(self.oracle, self._proposed(Objective()), known, by_size, self.clock)

    def _first(self, by_size: bool) -> Iterator[int]:
        """One or more primes to start the list with, unless there is none."""
        if (first := self.searcher.smallest(Objective()) if by_size else self.one()) is not None:
            yield first
