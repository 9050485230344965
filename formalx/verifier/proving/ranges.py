"""Checking the list of one inequality's primes by the sum over ranges.

Put the players in order of falling gain. A prime whose last member is at place j of n accounts for the 2^(n - j)
sets that begin as it does. They all win, and distinct primes account for disjoint ranges. The losing sets fall into
ranges likewise, and a walk from the model's own numbers adds those up. The list is whole when the total is 2^n.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from formalx.checker import Inequality, compare, gains_of, members, product, ranked
from formalx.core.clock import Clock
from formalx.errors import Unsupported
from formalx.games.masks import Block, distinct_rows, unpack
from formalx.verifier.proving.kernel import Refuted
from formalx.verifier.proving.lists import Layout
from formalx.verifier.proving.logs import log_ratio
from formalx.verifier.proving.repeats import Store

Sums = NDArray[np.int64]

_STACK_WORDS = 2**22


class Scale:
    """A set wins when the base times its gains is above ONE. Rounded logarithms settle all but the close cases."""

    def __init__(self, layout: Layout, test: Inequality, clock: Clock) -> None:
        game, self.clock, self.width = layout.game, clock, layout.game.width
        base, gains = gains_of(game, test)
        by_bit = {layout.bit[i]: gain for i, gain in gains.items()}
        self.places = [*by_bit]
        self._exactly = lru_cache(2**16)(
            lambda mask: compare(product(base, *map(by_bit.__getitem__, members(mask)))) > 0
        )
        terms = [base, *by_bit.values()]
        # A float logarithm of b bits is off by less than b * 2^-50, so at this precision a term is off by under 1.
        precision = 46 - (2 * test.bits + 1).bit_length()
        logs = [round(log_ratio(w) * 2.0**precision) for w in terms]
        exact = not test.bits
        if exact:
            logs = [w[3] for w in terms]
        step = 2 * sum(map(abs, logs)) + (1 if exact else 8 * len(terms))  # one order outweighs all the rest
        values = [w[0] * step + log for w, log in zip(terms, logs, strict=True)]
        shift = max(0, sum(map(abs, values)).bit_length() - 61)
        self.base, *self.gains = (value >> shift for value in values)
        self.error = 0 if exact and not shift else 2 * len(terms)
        self.bits = layout.packed([1 << j for j in self.places])
        symmetric = ([*group] for _, group in groupby(self.places, key=lambda j: ranked(by_bit[j])))
        # For each group of players of equal gain, the sets of its first 0, 1, 2 ... players.
        self._prefixes = [layout.packed([*accumulate((1 << j for j in group), initial=0)]) for group in symmetric]

    def wins(self, sums: Sums, sets: Block, change: Block) -> NDArray[np.bool_]:
        """Whether each of `sets ^ change` wins, given its rounded sum."""
        wins = sums > self.error
        if self.error and (close := ~wins & (sums >= -self.error)).any():
            unsure = sets[close] ^ (change if change.ndim == 1 else change[close])
            alike = np.zeros_like(unsure)
            for heads in self._prefixes:  # Sets that differ only in symmetric players need just one exact test.
                alike |= heads[np.bitwise_count(unsure & heads[-1]).sum(axis=1)]
            distinct, inverse = distinct_rows(alike)
            self.clock.check()
            wins[close] = np.array([*map(self._exactly, unpack(distinct))])[inverse]
        return wins

    def walk(self) -> Iterator[tuple[int, int, Block]]:
        """Decide the players in order, while a set so begun may yet win or lose.

        Each item is a number of players decided, a count of the partial sets that can no longer win from that
        decision on, and the partial sets that it made win. Those are primes.
        """
        words, rest = self.bits.shape[1], [*accumulate(reversed(self.gains), initial=0)][::-1]
        nobody = np.zeros((1, words), dtype=np.uint64)
        later = np.bitwise_or.accumulate(np.vstack([self.bits, nobody])[::-1])[::-1]
        most, start = max(8, min(2**14, _STACK_WORDS // (words + 1) // (self.width + 1))), np.array([self.base])
        won, hopeful = self.wins(start, nobody, nobody[0])[0], self.wins(start + rest[0], nobody, later[0])[0]
        yield 0, int(not hopeful), nobody[: int(won)]
        stack = [(0, start, nobody)] if hopeful and not won else []
        while stack:
            self.clock.check()
            depth, sums, sets = stack.pop()
            grown, joined = sums + self.gains[depth], sets | self.bits[depth]
            wins = self.wins(grown, joined, nobody[0])
            hopes = np.flatnonzero(self.wins(sums + rest[depth + 1], sets, later[depth + 1]))
            yield depth + 1, len(sums) - len(hopes), joined.compress(wins, axis=0)
            losing = np.flatnonzero(~wins)
            sums = np.concatenate([grown.take(losing), sums.take(hopes)])
            sets = np.concatenate([joined.take(losing, axis=0), sets.take(hopes, axis=0)])
            stack += [(depth + 1, sums[k : k + most], sets[k : k + most]) for k in range(0, len(sums), most)]


class _Reader:
    """Each set's rounded sum and the place of its last member, looked up a byte at a time."""

    def __init__(self, scale: Scale) -> None:
        self.scale, octets = scale, np.arange(256)
        self.sums, self.lasts = np.zeros((2, max(scale.places, default=0) // 8 + 1, 256), dtype=np.int64)
        for place, (j, gain) in enumerate(zip(scale.places, scale.gains, strict=True), 1):
            holds = octets >> j % 8 & 1 == 1
            self.sums[j // 8, holds] += gain
            self.lasts[j // 8, holds] = place
        self.gains = np.array([0, *scale.gains], dtype=np.int64)
        self.bits = np.vstack([np.zeros((1, scale.bits.shape[1]), dtype=np.uint64), scale.bits])
        self.others = ~np.bitwise_or.reduce(self.bits)

    def __call__(self, block: Block) -> tuple[NDArray[np.bool_], Sums]:
        """Whether each set is a prime: it wins, and loses without the member that gains least. And that place."""
        sums, last = np.full(len(block), self.scale.base), np.zeros(len(block), dtype=np.int64)
        for octet, gain, place in zip(block.view(np.uint8).T, self.sums, self.lasts, strict=False):
            sums += gain.take(index := octet.astype(np.intp))
            np.maximum(last, place.take(index), out=last)
        spare = self.scale.wins(sums - self.gains.take(last), block, self.bits.take(last, axis=0)) & (last > 0)
        return self.scale.wins(sums, block, self.bits[0]) & ~spare & ~(block & self.others).any(axis=1), last


def check_by_ranges(layout: Layout, test: Inequality, blocks: Iterable[Block], clock: Clock) -> tuple[str, int]:
    scale = Scale(layout, test, clock)
    read, width, ends = _Reader(scale), scale.width, np.zeros(scale.width + 1, dtype=np.int64)
    with Store(layout.words, clock) as store:
        for block in layout.batches(blocks, clock):
            prime, last = read(block)
            layout.require_primes(block, prime)
            ends += np.bincount(last, minlength=width + 1)
            store.add(block)
        layout.require_distinct(store)
        count, met = int(ends.sum()), 0
        for depth, lost, won in scale.walk():
            ends[depth] += lost
            if (met := met + len(won)) > count:  # the list is short, and the rest of the walk may be endless
                break
        if sum(times << width - place for place, times in enumerate(ends.tolist())) != 1 << width:
            try:
                raise layout.missing(store, _primes(scale, count + 1), clock)
            except Unsupported:
                raise Refuted(f"the list has {count:,} primes, and there are more") from None
    return "sum over ranges", count


def _primes(scale: Scale, least: int) -> Iterator[Block]:
    for _, _, won in scale.walk():
        yield won
        if (least := least - len(won)) <= 0:
            return
