"""All primes of a knapsack, in blocks.

With the gains in falling order, a prime is a losing set plus one later player that makes it win. A
depth-first search over the heavy players keeps whole arrays of losing sets that can still win, so every
branch ends in a prime. The light players come from tables of sorted sums, where the partners of a heavy set
are one range.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.engines.closed.knapsack import Knapsack
from formalx.games.masks import Block, distinct_rows, mask_of, members, pack, unpack

Sums = NDArray[np.int64]

_LIGHT = 15
_BLOCK_WORDS = 1 << 16
_STACK_WORDS = 1 << 23


class Sets(NamedTuple):
    """Coalitions, with their fixed-point sums."""

    masks: Block
    sums: Sums

    def pick(self, which: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Sets:
        return Sets(self.masks[which], self.sums[which])

    def join(self, other: Sets) -> Sets:
        return Sets(np.concatenate([self.masks, other.masks]), np.concatenate([self.sums, other.sums]))


class Lister:
    """Lists the primes of a knapsack that the empty set loses and the full set wins, each joined to `base`."""

    def __init__(self, knapsack: Knapsack, width: int, base: int, clock: Clock) -> None:
        self.clock = clock
        self.gains, self.low, self.high = knapsack.fixed
        self.rest = [*accumulate(reversed(self.gains), initial=0)][::-1]
        """For each depth, the sum of the gains from there on."""
        self.bits = pack([1 << player for player in knapsack.order], width)
        self.later = np.bitwise_or.accumulate(np.vstack([self.bits, pack([0], width)])[::-1])[::-1]
        self.start = Sets(pack([base], width), np.zeros(1, dtype=np.int64))
        self.words = self.bits.shape[1]
        self._symmetric = [
            pack([*accumulate((1 << player for player in group), initial=0)], width)
            for group in knapsack.symmetric
            if len(group) > 1
        ]
        self._single = pack([mask_of(group[0] for group in knapsack.symmetric if len(group) == 1)], width)
        self._wins = lru_cache(1 << 16)(lambda mask: knapsack.wins(members(mask)))

    def _exactly(self, masks: Block) -> NDArray[np.bool_]:
        """Which coalitions win. Those that differ only by swaps of symmetric players are decided once."""
        canonical = masks & self._single
        for prefixes in self._symmetric:
            canonical |= prefixes[np.bitwise_count(masks & prefixes[-1]).sum(axis=1)]
        distinct, inverse = distinct_rows(canonical)
        verdicts = []
        for mask in unpack(distinct):
            self.clock.check()
            verdicts.append(self._wins(mask))
        return np.array(verdicts, dtype=bool)[inverse]

    def winning(self, sets: Sets, bits: Block | None = None, gain: int = 0) -> NDArray[np.bool_]:
        """Which sets win once the players in `bits`, who gain `gain`, join them."""
        wins = sets.sums >= self.high - gain
        close = ~wins & (sets.sums >= self.low - gain)
        if close.any():
            wins[close] = self._exactly(sets.masks[close] if bits is None else sets.masks[close] | bits)
        return wins

    def _with(self, sets: Sets, depth: int) -> Sets:
        return Sets(sets.masks | self.bits[depth], sets.sums + self.gains[depth])

    def _search(self, stop: int, size: int | None) -> Iterator[Block | Sets]:
        """The primes that end before depth `stop`, and the losing sets that get there and can still win."""
        most = max(16, min(1 << 13, _STACK_WORDS // ((self.words + 1) * len(self.gains))))
        stack = [(0, self.start)]
        while stack:
            self.clock.check()
            depth, sets = stack.pop()
            if depth == stop:
                yield sets
                continue
            grown = self._with(sets, depth)
            wins = self.winning(grown)
            yield grown.masks[wins if size is None else wins & (self._sizes(grown) == size)]
            hopeful = self.winning(sets, self.later[depth + 1], self.rest[depth + 1])
            sets = grown.pick(~wins).join(sets.pick(hopeful))
            if size is not None:
                sets = sets.pick(self._can_end_at(size, sets, depth + 1))
            stack += [(depth + 1, sets.pick(slice(i, i + most))) for i in range(0, len(sets.sums), most)][::-1]

    def _sizes(self, sets: Sets) -> Sums:
        sizes: Sums = np.bitwise_count(sets.masks & self.later[0]).sum(axis=1, dtype=np.int64)
        return sizes

    def _can_end_at(self, size: int, sets: Sets, depth: int) -> NDArray[np.bool_]:
        """Whether the heaviest players to come could be enough, and the lightest not enough too soon."""
        end = len(self.gains)
        more = size - self._sizes(sets)
        possible: NDArray[np.bool_] = (more > 0) & (more <= end - depth)
        for count in np.unique(more[possible]).tolist():
            rows = possible & (more == count)
            chosen, reach = sets.pick(rows), depth + count
            heaviest = self.later[depth] ^ self.later[reach], self.rest[depth] - self.rest[reach]
            lightest = self.later[end - count] ^ self.bits[-1], self.rest[end - count] - self.gains[-1]
            possible[rows] = self.winning(chosen, *heaviest) & ~self.winning(chosen, *lightest)
        return possible

    def by_size(self, least: int) -> Iterator[Block]:
        """The primes from the smallest, which has `least` players, to the largest."""
        for size in range(least, len(self.gains) + 1):
            yield from (found for found in self._search(-1, size) if not isinstance(found, Sets))

    def blocks(self) -> Iterator[Block]:
        """The primes, in the order that is fastest."""
        count = len(self.gains)
        split = count - min(_LIGHT, count // 2)
        tables = [Sets(np.zeros_like(self.start.masks), self.start.sums)]
        for depth in range(split, count - 1):
            table = tables[-1].join(self._with(tables[-1], depth))
            tables.append(table.pick(np.argsort(table.sums, kind="stable")))
        for found in self._search(split, None):
            if isinstance(found, Sets):
                heavy = found.pick(np.argsort(-found.sums, kind="stable"))  # sorted keys search faster
                for last, table in zip(range(split, count), tables, strict=False):
                    yield from self._pairs(heavy, table, last)
            else:
                yield found

    def _pairs(self, heavy: Sets, light: Sets, last: int) -> Iterator[Block]:
        """The unions of a heavy and a light set that lose, and win with the player at depth `last`."""
        gain, bit = self.gains[last], self.bits[last]
        first = np.searchsorted(light.sums, self.low - gain - heavy.sums)
        lengths = np.searchsorted(light.sums, self.high - heavy.sums) - first
        some = lengths > 0
        heavy, first, lengths = heavy.pick(some), first[some], lengths[some]
        close = (heavy.sums + light.sums[first] < self.high - gain) | (
            heavy.sums + light.sums[first + lengths - 1] >= self.low
        )
        ends = np.cumsum(lengths)
        ended = heavy.masks | bit
        start = 0
        while start < len(ends):
            self.clock.check()
            done = int(ends[start] - lengths[start])
            stop = max(start + 1, int(np.searchsorted(ends, done + _BLOCK_WORDS // self.words)))
            counts = lengths[start:stop]
            partners = np.repeat(first[start:stop] - ends[start:stop] + counts, counts)
            partners += np.arange(done, done + len(partners))
            masks = light.masks.take(partners, axis=0)
            masks |= np.repeat(ended[start:stop], counts, axis=0)
            if close[start:stop].any():
                before = Sets(masks ^ bit, light.sums[partners] + np.repeat(heavy.sums[start:stop], counts))
                masks = masks[self.winning(before, bit, gain) & ~self.winning(before)]
            yield masks
            start = stop
