"""One prime by deletion, and a smallest by implicit hitting sets.

The method is that of Ignatiev, Previti, Liffiton and Marques-Silva ("Smallest MUS extraction with minimal hitting set
dualization", CP 2015), with a search in place of the SAT solver.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Protocol

import numpy as np

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import Engine, Family, Known, Listed, Standing, Wish
from formalx.games.forests import Ints
from formalx.games.masks import mask_of, members

if TYPE_CHECKING:
    from formalx.engines.sweeping.listing import Proposer

_SWAPS = 20_000
_FRUITLESS = 200
"""Random primes and contrasts in a row that hold nobody new, before the rest are searched for one by one."""


class Sweeps(Protocol):
    """A search on a claim, and not on its dual."""

    def breaker(self, mask: int, clock: Clock) -> Sequence[int] | None: ...

    def prime_inside(self, mask: int, clock: Clock, order: Ints | None = None) -> int | None:
        """A prime among these features, by freeing them in this order. None if they do not force the claim."""

    def contrast_outside(self, mask: int, clock: Clock, order: Ints | None = None) -> int | None:
        """A minimal contrast among the other features, by fixing them in this order. None if these force the claim."""

    def idle(self, clock: Clock) -> list[int]:
        """Some features that plainly are in no prime."""


class Sweeping(Engine):
    worth_listing = limits.COUNTED_BY_SOLVER
    search: Sweeps
    few = 0
    """Up to this many players, a SAT solver proposes the smallest sets, which spares loading numba."""
    narrow = limits.TABULATED_PLAYERS
    """Up to this many, a prime that holds a given player is searched for at once."""

    def as_if_wide(self) -> bool:
        self.few = self.narrow = 0
        return True

    @property
    def _dual(self) -> bool:
        return self.game.primal is not self.game

    def wins(self, mask: int) -> bool:
        return (
            self.search.breaker(self.game.everyone & ~mask if self._dual else mask, self.clock) is None
        ) != self._dual

    def inside(self, mask: int, order: Ints | None = None) -> int | None:
        """A prime within a coalition, or None if it loses."""
        if self._dual:
            return self.search.contrast_outside(self.game.everyone & ~mask, self.clock, order)
        return self.search.prime_inside(mask, self.clock, order)

    def outside(self, mask: int, order: Ints | None = None) -> int | None:
        """A minimal set of other players that every winner meets, or None if the coalition wins."""
        if self._dual:
            return self.search.prime_inside(self.game.everyone & ~mask, self.clock, order)
        return self.search.contrast_outside(mask, self.clock, order)

    @cached_property
    def _proposer(self) -> Proposer:
        from formalx.engines.sweeping.listing import Proposer

        return Proposer(self)

    def smallest(self, wish: Wish) -> int | None:
        if wish.containing is not None and wish.containing in self._idle:
            return None
        wide = self.width > self.narrow
        if wish.containing is not None and wide and (prime := self._near_cheapest(wish, wish.containing)):
            return prime
        return self._searched(wish)

    def _near_cheapest(self, wish: Wish, player: int) -> int | None:
        """A cheapest prime that holds a player, if one is at hand.

        With the player for less than any other, the cheapest winner may hold it. If not, the rest of a prime that
        does costs as much as that winner at least, and a swap or two often gives such a rest."""
        costs = wish.costs or (1,) * self.width
        if wish.without >> player & 1:
            return None
        rest = self.smallest(Wish((*(1 if i == player else 2 * cost for i, cost in enumerate(costs)),), wish.without))
        if not rest or rest >> player & 1:
            return rest
        inside, outside = members(rest), members(self.game.everyone & ~rest & ~wish.without & ~mask_of(self._idle))
        random = Random(0)
        for _ in range(min(_SWAPS, 4 * len(inside) * len(outside))):
            out, into = random.choice(inside), random.choice(outside)
            swapped = rest ^ 1 << out | 1 << into
            if into != player and costs[out] == costs[into] and self.wins(swapped | 1 << player):
                if not self.wins(swapped):
                    return swapped | 1 << player
                rest, inside[inside.index(out)], outside[outside.index(into)] = swapped, into, out
        return None

    def _searched(self, wish: Wish) -> int | None:
        costs, allowed = wish.costs or (1,) * self.width, self.game.everyone & ~wish.without
        if wish.containing is not None or sum(costs) >> 60 or self.width <= self.few:
            try:
                return self._proposer.smallest(wish)
            finally:
                self.standing = self._proposer.standing
        from formalx.engines.sweeping.hitting import HittingSets

        self.standing = standing = Standing()
        standing.best = self.inside(allowed)
        sets, retry = HittingSets(costs, wish.without), 32
        while standing.best is not None and standing.bound < (cost := wish.cost(standing.best)):
            for mask in sets.within((standing.bound + cost - 1) // 2 if wish.costs else standing.bound, self.clock):
                if (blocker := self.outside(mask, np.argsort(-sets.uses))) is not None:
                    sets.add(blocker)
                if blocker is None:
                    standing.best = mask if wish.costs is None else self.inside(mask)
                elif sets.count == retry:  # what many blockers hold is worth keeping to the last
                    retry *= 2
                    standing.offer(self.inside(allowed, np.argsort(sets.uses / np.array(costs))) or 0, wish)
                else:
                    continue
                if (cost := wish.cost(standing.best or 0)) <= standing.bound:
                    return standing.best
                sets.limit = min(sets.limit, cost - 1)
            standing.bound = sets.limit + 1
        return standing.best

    @cached_property
    def _idle(self) -> list[int]:
        return self.search.idle(self.clock)

    def least_primes(self, known: Known) -> list[int | None]:
        """A prime of the least size of all serves each of its members."""
        least: dict[int, int | None] = dict.fromkeys(self._idle)
        if overall := self.smallest(Wish()):
            least |= dict.fromkeys(members(overall), overall)
        for player in range(self.width) if overall else ():
            if player not in least:
                least[player] = self.smallest(Wish(containing=player))
        return [least.get(player) for player in range(self.width)]

    def nulls(self, known: Known) -> list[int]:
        """Any prime or contrast shows that its members count, and is far cheaper than a smallest."""
        if self.width <= self.narrow:
            return super().nulls(known)
        left, random, fruitless = self.game.everyone & ~mask_of(self._idle), np.random.default_rng(0), 0
        while left and fruitless < _FRUITLESS:
            order, spared = random.permutation(self.width), random.choice(members(left))
            order = np.append(order[order != spared], spared)
            found = (self.inside(self.game.everyone, order) or 0) | (self.outside(0, order) or 0)
            left, fruitless = left & ~found, 0 if left & found else fruitless + 1
        return sorted(self._idle + [i for i in members(left) if self.smallest(Wish(containing=i)) is None])

    @cached_property
    def primes(self) -> Family:
        return Listed(self, self.swept)

    def one(self) -> int | None:
        return self.inside(self.game.everyone)

    def swept(self, by_size: bool) -> Iterator[int]:
        known = []
        for prime in self._first(by_size):
            known.append(prime)
            yield prime
        if known:
            yield from self._proposer.after(known, by_size)

    def _first(self, by_size: bool) -> Iterator[int]:
        """One or more primes to start the list with, unless there is none."""
        if (first := self.smallest(Wish()) if by_size else self.one()) is not None:
            yield first
