"""A double majority: one weighted rule, joined with counts of heads.

A coalition of fewer than `fewest` players loses, one of `enough` or more wins, and between those the weights decide. So
at every size, the primes and the losing sets follow from those of the weighted rule, which `sums` counts by size.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.engines.base import Engine, Family, Query, digits
from formalx.engines.closed import sums
from formalx.engines.closed.knapsack import Knapsack
from formalx.games.circuit import Heads
from formalx.games.masks import Block

_NOT_LISTED = "does not list the primes of a vote of several rules; use branch or diagram"


def _between(counts: int, low: int, high: int, base: int) -> int:
    """Of some counts by size, those from `low` up to, but without, `high`."""
    return (counts & (1 << base * high) - 1) >> base * low << base * low


def losers(heads: Heads, every: int, losing: int, base: int) -> int:
    """Of some sets by size, those that lose. `losing` are those that lose the weighted rule."""
    return _between(every, 0, heads.fewest, base) + _between(losing, *heads, base)


def _primes(heads: Heads, every: int, losing: int, primes: int, base: int) -> int:
    """Of some sets by size, the primes. Each winner of the least size is one. Above that, a prime is a set whose
    weights fall short without its lightest member. With that member it must reach the quota, or have enough heads."""
    fewest, enough = heads
    least = _between(every - losers(heads, every, losing, base), fewest, fewest + 1, base)
    return least + _between(primes + _between(losing, enough, enough + 1, base), fewest + 1, enough + 1, base)


class DoubleMajority(Family):
    """It is counted and sampled, but not listed."""

    def __init__(self, engine: Engine, knapsack: Knapsack, heads: Heads) -> None:
        super().__init__(engine)
        self.knapsack, self.heads, self.base = knapsack, heads, len(knapsack.order) + 1

    def require(self, query: Query) -> None:
        if query != "count":
            self.engine.refuse(_NOT_LISTED)
        if not sums.suits(self.knapsack, self.base, -math.inf):
            self.engine.refuse("counts a vote of several rules only if its weights are small whole numbers")

    def blocks(self, by_size: bool) -> Iterator[Block]:
        self.engine.refuse(_NOT_LISTED)

    def _table(self) -> sums.Table:
        self.require("count")
        return sums.Table(self.knapsack, self.base, self.clock)

    def _sets_of(self, players: int) -> int:
        return int((1 + (1 << self.base)) ** players)

    def count_by_size(self, most: int | None = None) -> dict[int, int]:
        own = sums.count_primes(table := self._table())
        primes = _primes(self.heads, self._sets_of(table.joined), table.losing(), own, self.base)
        return digits(primes if most is None else _between(primes, 0, min(most, self.width) + 1, self.base), self.base)

    def count(self) -> int:
        return sum(self.count_by_size().values())

    def bounds(self) -> tuple[int, int]:
        self.require("count")
        return super().bounds()

    def occurrences_by_size(self) -> list[dict[int, int]]:
        primes, held = sums.primes_holding(table := self._table()), dict[int, dict[int, int]]()
        every = self._sets_of(table.joined - 1) << self.base
        for group, losing, own in zip(self.knapsack.symmetric, sums.losers(table)[1], primes, strict=True):
            held |= dict.fromkeys(group, digits(_primes(self.heads, every, losing, own, self.base), self.base))
        return [held.get(player, {}) for player in range(self.width)]

    def occurrences(self) -> tuple[int, list[int]]:
        """A prime is counted once for each of its members, and none is empty."""
        held = self.occurrences_by_size()
        by_size = (Fraction(sum(own.get(size, 0) for own in held), size) for size in range(1, self.base))
        return int(sum(by_size)), [sum(own.values()) for own in held]

    def sample(self, size: int, random: np.random.Generator) -> list[int]:
        """A prime is a lightest member, and some number of heavier ones whose weight lies in a window. Each draw is a
        rank among all those. The players then leave the table again, and the rank says which of them are members."""
        table, exact, (fewest, enough) = self._table(), Random(random.bytes(32)), self.heads
        beyond, sizes = 2 * sum(table.gains) + table.need, np.arange(self.base)
        needs = np.select([sizes < fewest, sizes < enough], [beyond, table.need], 0)

        def within(others: NDArray[np.intp], low: NDArray[np.intp], high: NDArray[np.intp]) -> NDArray[Any]:
            """The sets of the players so far with so many members, and a weight from `low` up to `high`."""
            below = table.short(others, np.minimum(high, table.need))
            open_ended = high > table.need
            below[open_ended] = [math.comb(table.joined, count) for count in others[open_ended].tolist()]
            return np.where(low > table.need, 0, below - table.short(others, np.minimum(low, table.need)))

        ends = [*accumulate(np.concatenate([within(sizes[:-1], needs[1:] - g, needs[:-1]) for g in table.steps()]))]
        ranks = np.array([exact.randrange(ends[-1]) for _ in range(size)], dtype=object)
        places = np.array([bisect_right(ends, rank) for rank in ranks])
        ranks -= np.array([0, *ends], dtype=object)[places]
        lightest, others = np.divmod(places, self.base - 1)
        low, high = needs[others + 1] - np.array(table.gains)[lightest], needs[others]
        masks = np.array([1 << player for player in self.knapsack.order], dtype=object)[lightest]
        for place in reversed(range(len(table.gains))):
            table.leave(int(others.max()), int(np.where(high > table.need, low, high).max()))
            rows = np.flatnonzero(lightest > place)
            without = within(others[rows], low[rows], high[rows])
            taken = ranks[rows] >= without
            rows, gain = rows[taken], table.gains[place]
            ranks[rows] -= without[taken]
            masks[rows] |= 1 << self.knapsack.order[place]
            others[rows], low[rows], high[rows] = others[rows] - 1, low[rows] - gain, high[rows] - gain
        return [*masks]
