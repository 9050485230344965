"""Counts for a knapsack of small whole gains, from one table with an entry for each size and need.

The players join the table from the heaviest to the lightest. An entry is the number of sets of the players so far that
have its size and fall short of its need. As in `counting`, a result by size is one number with a digit of `base` bits
for each size. With a base of 0 sizes are not told apart, and the table has one row.

The entries outgrow a machine word. So each is held as limbs of 40 bits in 64-bit words, which numpy adds in bulk, and
the carries are passed on only now and then.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.closed.counting import packed
from formalx.engines.closed.knapsack import Knapsack

Limbs = NDArray[np.int64]
"""By size, limb and need."""

_SMALL = 2**17
"""Entries times players that take no time."""
_LIMB_BITS, _STEPS_BETWEEN_CARRIES = 40, 20
"""A step at most doubles a limb, so none passes 61 bits."""


def suits(knapsack: Knapsack, base: int, bits: float) -> bool:
    """Whether the table fits, and is small or else the choices have more than so many bits."""
    if not knapsack.few_sums or (cells := len(knapsack.order) * knapsack.fixed[1]) <= 0:
        return False
    return cells * (base + 1) <= limits.SUMS_BITS and (cells < _SMALL or knapsack.bits > bits)


def _carry(limbs: Limbs) -> None:
    carries = limbs[..., :-1, :] >> _LIMB_BITS
    limbs[..., :-1, :] &= (1 << _LIMB_BITS) - 1
    limbs[..., 1:, :] += carries


def _numbers(limbs: Limbs) -> NDArray[Any]:
    """Python integers, from an array with a row of limbs for each."""
    numbers: NDArray[Any] = limbs.astype(object) @ (1 << _LIMB_BITS * np.arange(limbs.shape[1], dtype=object))
    return numbers


class Table:
    def __init__(self, knapsack: Knapsack, base: int, clock: Clock) -> None:
        self.knapsack, self.base, self.clock = knapsack, base, clock
        self.gains, need, _ = knapsack.fixed
        self.need, self.joined = min(need, sum(self.gains) + 1), 0
        self._heaviest = [*accumulate(self.gains, initial=0)]
        rows = len(self._firsts(len(self.gains)))
        self.entries: Limbs = np.zeros((rows, len(self.gains) // _LIMB_BITS + 1, self.need + 1), dtype=np.int64)
        self.entries[0, 0, 1:] = 1

    def _firsts(self, players: int) -> list[int]:
        """For each size at which some set of the first so many players falls short: the first entry that is not 0."""
        lightest = (self._heaviest[players] - self._heaviest[players - size] for size in range(players + 1))
        return [total + 1 for total in lightest if total < self.need] if self.base else [1]

    def join(self, history: Limbs | None = None) -> None:
        """Take in the next player. `history` is the sum of the tables before this one, which is added to it first."""
        self.clock.check()
        gain, firsts, used = self.gains[self.joined], self._firsts(self.joined), (self.joined + 1) // _LIMB_BITS + 1
        for size, first in reversed([*enumerate(firsts)]):
            row = self.entries[size, :used, first:]
            if self.joined % _STEPS_BETWEEN_CARRIES == 0:
                _carry(row)
                if history is not None:
                    _carry(history[size, :used, first:])
            if history is not None:
                history[size, :used, first:] += row
            if first + gain <= self.need:
                self.entries[size + bool(self.base), :used, first + gain :] += row[:, :-gain]
        self.joined += 1

    def leave(self, most_size: int, most_need: int) -> None:
        """Undo the latest `join` of a table by size. Only the entries up to this size and need stay right."""
        self.clock.check()
        self.joined -= 1
        gain = self.gains[self.joined]
        for size, first in enumerate(self._firsts(self.joined)[:most_size]):
            if first + gain <= most_need:
                row = self.entries[size + 1, :, first + gain : most_need + 1]
                row -= self.entries[size, :, first : most_need + 1 - gain]
                _carry(row)

    def short(self, sizes: NDArray[np.intp], needs: NDArray[np.intp]) -> NDArray[Any]:
        """For each size and need, the sets that fall short."""
        limbs = self.entries[np.minimum(sizes, len(self.entries) - 1), :, np.maximum(needs, 0)]
        return _numbers(limbs * (sizes < len(self.entries))[:, None])

    def losing(self, gain: int = 0) -> int:
        """The sets of the players so far that fall short, even with this gain more."""
        return packed(_numbers(self.entries[:, :, max(0, self.need - gain)]).tolist(), self.base)

    def holding(self, gain: int, entries: Limbs) -> int:
        """Of the sets that some entries count at the full need, those that hold a given player of this gain.

        They are the sets without it that fall short by that gain. Those are all such sets, less those that hold it, and
        so on. The result is an alternating sum, whose every term is for a size and a gain less than the one before.
        """
        terms = entries[:, :, self.need - min(gain, self.need) :: -gain][:, :, : len(entries) if self.base else None]
        _carry(terms := terms.copy())
        terms[:, :, 1::2] *= -1
        if not self.base:
            return int(_numbers(terms.sum(axis=2))[0])
        total = np.zeros(terms.shape[:2], dtype=np.int64)
        for step in range(1, min(terms.shape[2] + 1, len(total))):
            total[step:] += terms[:-step, :, step - 1]
        return packed(_numbers(total).tolist(), self.base)

    def steps(self) -> Iterator[int]:
        """The gain of each player that has yet to join, just before it does."""
        for gain in self.gains[self.joined :]:
            yield gain
            self.join()


def count_primes(table: Table) -> int:
    """A prime is a set that falls short, and a lightest member that makes up for it."""
    return sum(table.losing() - table.losing(gain) for gain in table.steps()) << table.base


def primes_holding(table: Table) -> list[int]:
    """For each group of symmetric players, the number of primes that hold the last of them.

    That player is the lightest member, or a later one is. The primes of the players so far are the sets that fall
    short without their lightest member, less those that also fall short with it. The earlier tables count the former.
    """
    history, held = np.zeros(table.entries.shape, dtype=np.int64), []

    def so_far(gain: int) -> int:
        return (table.holding(gain, history) << table.base) - table.holding(gain, table.entries)

    for group in table.knapsack.symmetric:
        for _ in group[1:]:
            table.join(history)
        gain = table.gains[table.joined]
        as_lightest = table.losing() - table.losing(gain) << table.base
        table.join(history)
        held.append((gain, as_lightest - so_far(gain)))
    return [own + so_far(gain) for gain, own in held]


def losers(table: Table) -> tuple[int, list[int]]:
    """The sets that lose, and for each group of symmetric players those that hold a given one of them."""
    while table.joined < len(table.gains):
        table.join()
    gains = (int(table.knapsack.gains[group[0]]) for group in table.knapsack.symmetric)
    return table.losing(), [table.holding(gain, table.entries) for gain in gains]
