"""The number of primes of a knapsack, without listing them.

Players of equal gain are symmetric, and form a group. Take a prime whose lightest members are t players of one group.
Its other members are a set of heavier players that loses with t - 1 players of the group, and wins with t. So the
primes are counted by counting losing sets. That is done by meeting in the middle of two sorted tables of partial sums
(Horowitz and Sahni, 1974) or, where those would be long, in `stream`. Sums are in fixed point, and fractions decide
each one that is within the error bound of the need.

A count by size is one number, with a digit of `base` bits for each size. With a base of 0 it is the plain count.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.closed.knapsack import Knapsack
from formalx.errors import Unsupported
from formalx.games.masks import mask_of, members

Endings = list[list[int]]
"""For each group and each t from 0: how many sets of heavier players lose together with t players of the group."""

TABULATED = {False: 38, True: 27}
"""Up to so many bits of choices, without and with sizes, the tables are done before numba has loaded."""


class Half(NamedTuple):
    """Subsets of some players by rising sum. A row stands for all the `ways` to swap symmetric players."""

    sums: NDArray[np.int64]
    ways: NDArray[Any]
    masks: NDArray[Any]
    """Over the places in the knapsack's order."""
    total: int


class Counter:
    """Counts the losing sets of a knapsack that the empty set loses."""

    def __init__(self, knapsack: Knapsack, base: int, clock: Clock) -> None:
        self.knapsack, self.base = knapsack, base
        self.clock = clock
        self.gains, self.low, self.high = knapsack.fixed
        self.total = sum(self.gains)
        wide = len(self.gains) > 62 or base > 0
        self.kind = object if wide else np.int64
        self.limit = limits.COUNTING_TABLE >> (4 if wide else 0)

    def by_last(self) -> Endings:
        self._check_reach()
        left = right = Half(np.zeros(1, np.int64), np.ones(1, self.kind), np.zeros(1, self.kind), 0)
        found, place = [], 0
        for group in self.knapsack.symmetric:
            found.append([self._losing(left, right, range(place, place + t)) for t in range(len(group) + 1)])
            if place + len(group) < len(self.gains):
                left, right = sorted([self._grown(left, place, len(group)), right], key=lambda h: len(h.sums))
            place += len(group)
        return found

    def _check_reach(self) -> None:
        """Refuse at once where even the light players, whose sums nothing prunes, overfill the tables."""
        room, rows, place = min(self.low, self.total - self.high), 1, len(self.gains)
        for group in reversed(self.knapsack.symmetric):
            place -= len(group)
            room -= len(group) * self.gains[place]
            if room < 0 or self.low == self.high:
                return
            rows *= len(group) + 1
            if rows > 4 * self.limit**2:
                raise self._out_of_reach()

    def _out_of_reach(self) -> Unsupported:
        return Unsupported(
            f"the exact count is out of reach: {len(self.gains)} features with {len(self.knapsack.symmetric)} "
            f"distinct gains need tables of more than {self.limit:,} partial sums"
        )

    def _grown(self, half: Half, place: int, symmetric: int) -> Half:
        """The half with a group of so many symmetric players added, less the rows that already win or never can."""
        gain = self.gains[place]
        total = half.total + symmetric * gain
        floor = self.low - (self.total - total)
        spans = [
            slice(*np.searchsorted(half.sums, [floor - t * gain, self.high - t * gain])) for t in range(symmetric + 1)
        ]
        if sum(span.stop - span.start for span in spans) > self.limit:
            raise self._out_of_reach()
        sums = np.concatenate([half.sums[span] + t * gain for t, span in enumerate(spans)])
        order = np.argsort(sums, kind="stable")
        self.clock.check()
        ways = np.concatenate(
            [half.ways[span] * (math.comb(symmetric, t) << self.base * t) for t, span in enumerate(spans)]
        )[order]
        masks = np.concatenate([half.masks[s] | mask_of(range(place, place + t)) for t, s in enumerate(spans)])
        sums, masks = sums[order], masks[order]
        if self.low == self.high and len(sums):  # the sums are exact, so equal ones can share a row
            sums, starts = np.unique(sums, return_index=True)
            ways, masks = np.add.reduceat(ways, starts), masks[starts]
        return Half(sums, ways, masks, total)

    def _losing(self, left: Half, right: Half, places: range) -> int:
        """How many pairs of a left and a right set lose when the players at `places` join them."""
        self.clock.check()
        if not len(left.sums) or not len(right.sums):
            return 0
        sums = left.sums + sum(self.gains[place] for place in places)
        sure = np.searchsorted(right.sums, self.low - sums)
        below = np.concatenate([np.zeros(1, self.kind), np.cumsum(right.ways)])
        count = int(np.dot(left.ways, below[sure]))
        nearest = right.sums[np.minimum(sure, len(right.sums) - 1)]
        close = np.flatnonzero((sure < len(right.sums)) & (nearest + sums < self.high))
        if len(close):
            ends = np.searchsorted(right.sums, self.high - sums[close])
            rows = zip(left.masks[close].tolist(), left.ways[close].tolist(), sure[close].tolist(), strict=True)
            joined = [(mask | mask_of(places), ways, start) for mask, ways, start in rows]
            count += self._close_losing(joined, right, sure[close], ends)
        return count

    def _close_losing(
        self, rows: list[tuple[int, int, int]], right: Half, starts: NDArray[np.intp], ends: NDArray[np.intp]
    ) -> int:
        """The losing pairs in the ranges that fixed point left open, by sorting their rows exactly."""
        size = len(right.sums) + 1
        depth = np.cumsum(np.bincount(starts, minlength=size) - np.bincount(ends, minlength=size))
        involved = np.flatnonzero(depth).tolist()
        ways = right.ways[involved].tolist()
        exact = sorted(zip(map(self._total, right.masks[involved].tolist()), ways, strict=True))
        totals = [total for total, _ in exact]
        by_total = [*accumulate((ways for _, ways in exact), initial=0)]
        by_place = [*accumulate(ways, initial=0)]
        losers = bisect_right if self.knapsack.strict else bisect_left
        count = 0
        for mask, ways_left, start in rows:
            losing = by_total[losers(totals, self.knapsack.lacking(self._total(mask)))]
            count += ways_left * (losing - by_place[bisect_left(involved, start)])  # those were counted as sure
        return count

    def _total(self, places: int) -> Fraction:
        self.clock.check()
        return self.knapsack.total(self.knapsack.order[place] for place in members(places))


def packed(counts: Sequence[int], base: int) -> int:
    return sum(count << base * size for size, count in enumerate(counts))


def _streamed(knapsack: Knapsack, base: int, clock: Clock) -> Endings:
    from formalx.engines.closed.stream import Stream

    counts, found, before = Stream(knapsack, base > 0, clock).by_last(), [], 1
    for g, group in enumerate(knapsack.symmetric):
        own = [packed(counts[g, t], base) for t in range(1, len(group) + 1)]
        found.append([before, *(n // math.comb(len(group), t) >> base * t for t, n in enumerate(own, 1))])
        before += sum(own)
    return found


def endings(knapsack: Knapsack, base: int, clock: Clock) -> list[list[int]]:
    """For each group and each t from 1: the primes whose lightest members are t players of that group."""
    losing, long = None, knapsack.bits > TABULATED[base > 0]
    if long and len(knapsack.order) <= limits.STREAMED_PLAYERS:
        with suppress(Unsupported):
            losing = _streamed(knapsack, base, clock)
    losing = losing or Counter(knapsack, base, clock).by_last()
    return [
        [math.comb(len(own) - 1, t) * (own[t - 1] - own[t]) << base * t for t in range(1, len(own))] for own in losing
    ]
