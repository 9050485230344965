"""A cheapest prime, by implicit hitting sets.

Every winning coalition meets every contrast. So the search takes the cheap sets that meet the contrasts known so far,
and asks the oracle about each. One that loses yields a new contrast, which rules it out. When no set is left within a
limit on cost, no prime is that cheap. The best prime found and that lower bound close in on each other until they meet.
Meanwhile, random swaps improve the best prime, in case the search is cut short. A contrast need not be minimal here.

The method is that of Ignatiev, Previti, Liffiton and Marques-Silva, "Smallest MUS extraction with minimal hitting set
dualization" (CP 2015).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np

from formalx.core.clock import Clock
from formalx.engines.base import Incumbent, Objective
from formalx.games.masks import mask_of, members
from formalx.games.oracle import Oracle
from formalx.solvers.backend import Backend
from formalx.solvers.program import Program, selected

_FIRST_RETRY, _SWAP_EVERY = 32, 16
"""Deletion is done again after 32 contrasts, and at each doubling. From then on, a swap is tried every 16."""

_LAST_LIMITS = 4
"""Inequalities, unlike contrasts, are not kept from one limit to the next. So the last few limits are one search."""


class Candidates(ABC):
    """The sets that the objective allows, that meet every known contrast, and that hold no excluded prime."""

    def __init__(self, width: int, objective: Objective) -> None:
        self.costs, self.limit = objective.costs or (1,) * width, 0
        self.uses, self.count = np.zeros(width, dtype=np.int64), 0
        """How many of the contrasts hold each player, and how many there are."""

    @property
    def uses_inequalities(self) -> bool:
        return False

    def meet(self, contrast: int) -> None:
        self.uses[members(contrast)] += 1
        self.count += 1

    def exclude(self, prime: int) -> None:
        raise NotImplementedError

    @abstractmethod
    def within(self, limit: int, clock: Clock) -> Iterator[int | None]:
        """Those that cost at most `limit`. The caller must rule out each one before it takes the next: by a contrast,
        by a prime, or by lowering `self.limit` below its cost. None only marks some work on the way to the next."""


class Start(NamedTuple):
    """What a quicker search has found out, before this one begins."""

    prime: int | None = None
    """A cheapest one, if it came that far."""
    bound: int = 0
    contrasts: Sequence[int] = ()


@dataclass
class Learnt:
    """What the oracle has said of a game, for later searches to start from."""

    contrasts: list[int] = field(default_factory=list)
    primes: list[int] = field(default_factory=list)


class SolverCandidates(Candidates):
    """The solutions of a solver that has a clause for each contrast and each prime. MARCO calls this its map."""

    def __init__(self, width: int, objective: Objective, backend: Backend, learnt: Learnt, clock: Clock) -> None:
        super().__init__(width, objective)
        self._program, self._learnt = Program(backend, clock), learnt
        self._selectors, self._guards = self._program.variables(width), dict[int, list[int]]()
        for player in members(objective.without):
            self._program.clause([-self._selectors[player]])
        for contrast in learnt.contrasts:
            self._require_one_of(contrast, 1)
        if objective.containing is not None:  # the rest of a prime that holds this player loses, so it holds no prime
            self._program.clause([self._selectors[objective.containing]])
            for prime in (prime for prime in learnt.primes if not prime >> objective.containing & 1):
                self._require_one_of(prime, -1)

    def _require_one_of(self, players: int, sign: int) -> None:
        self._program.clause([sign * self._selectors[player] for player in members(players)])

    def meet(self, contrast: int) -> None:
        super().meet(contrast)
        self._learnt.contrasts.append(contrast)
        self._require_one_of(contrast, 1)

    def exclude(self, prime: int) -> None:
        self._learnt.primes.append(prime)
        self._require_one_of(prime, -1)

    def prefer_large(self) -> None:
        self._program.backend.prefer(self._selectors)

    def _guard(self) -> list[int]:
        """The assumptions that hold the cost to the limit."""
        if self.limit not in self._guards:
            binds = self.limit < sum(self.costs)
            self._guards[self.limit] = [self._program.at_most(self._selectors, self.costs, self.limit)] if binds else []
        return self._guards[self.limit]

    def within(self, limit: int, clock: Clock) -> Iterator[int]:
        self.limit = limit
        while (value := self._program.solve(self._guard())) is not None:
            yield selected(value, self._selectors)


def _prime_from(oracle: Oracle, sets: Candidates, mask: int, objective: Objective, clock: Clock) -> int | None:
    """A prime inside a candidate that meets the objective. If there is none, the candidate is ruled out."""
    if (contrast := oracle.changes_outside(mask, clock, np.argsort(-sets.uses).tolist())) is not None:
        sets.meet(contrast)
    elif (
        objective.containing is not None
        and (other := oracle.prime_inside(mask ^ 1 << objective.containing, clock)) is not None
    ):
        sets.exclude(other)
    else:
        return oracle.prime_inside(mask, clock)
    return None


class _Swaps:
    """A walk among the primes that never goes to a dearer one. It finds a good prime long before the bound does."""

    def __init__(self, oracle: Oracle, objective: Objective, prime: int) -> None:
        self._oracle, self._objective, self.prime, self._random = oracle, objective, prime, Random(0)

    def step(self, sets: Candidates, clock: Clock) -> int:
        """Add up to three players, and drop what can then go. It favours the players that many contrasts hold."""
        worth, random = ((sets.uses + 1) / np.array(sets.costs, float)).tolist(), self._random
        if outside := members(self._oracle.everyone & ~self._objective.without & ~self.prime):
            added = {*random.choices(outside, [worth[player] for player in outside], k=random.randint(1, 3))}
            order = [*sorted(members(self.prime), key=lambda player: worth[player] * random.random()), *added]
            found = self._oracle.prime_inside(self.prime | mask_of(added), clock, order)
            assert found is not None
            self.prime = min(found, self.prime, key=self._objective.cost)
        return self.prime


def cheapest(oracle: Oracle, sets: Candidates, objective: Objective, incumbent: Incumbent, clock: Clock) -> int | None:
    """The best prime for the objective, or None. The incumbent is kept up to date, in case the search is cut short."""
    allowed, retry = oracle.everyone & ~objective.without, _FIRST_RETRY
    if (first := oracle.prime_inside(allowed, clock)) is None:
        return None
    incumbent.offer(first, objective)
    swaps, swapping = _Swaps(oracle, objective, first), objective.containing is None
    while incumbent.best is None or incumbent.bound < objective.cost(incumbent.best):
        if incumbent.best is None:  # that first prime lacks the required player
            limit = sum(sets.costs)
        elif sets.uses_inequalities and objective.cost(incumbent.best) - incumbent.bound <= _LAST_LIMITS:
            limit = objective.cost(incumbent.best) - 1
        else:
            limit = (incumbent.bound + objective.cost(incumbent.best) - 1) // 2 if objective.costs else incumbent.bound
        for mask in sets.within(limit, clock):
            prime = swaps.step(sets, clock) if mask is None else _prime_from(oracle, sets, mask, objective, clock)
            if prime is None and sets.count >= retry:  # players that many contrasts hold are worth dropping last
                prime, retry = (
                    oracle.prime_inside(allowed, clock, np.argsort(sets.uses / np.array(sets.costs, float)).tolist()),
                    2 * retry,
                )
                swaps.prime = min(prime or 0, swaps.prime, key=objective.cost)
            elif prime is None and sets.count % _SWAP_EVERY == 0 and retry > _FIRST_RETRY and swapping:
                prime = swaps.step(sets, clock)
            if prime is not None and objective.allows(prime):
                unbounded = incumbent.best is None
                incumbent.offer(prime, objective)
                if objective.cost(prime) <= incumbent.bound:
                    return prime
                if unbounded:
                    break
                sets.limit = min(sets.limit, objective.cost(prime) - 1)
        else:
            if incumbent.best is None:
                return None
            incumbent.bound = sets.limit + 1
    return incumbent.best
