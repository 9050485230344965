"""Counts for a knapsack of small whole gains, from one table with an entry for each need.

As in `counting`, a count by size is one number with a digit of `base` bits for each size.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.closed.knapsack import Knapsack

Counts = NDArray[Any]

_SMALL = 2**17
"""Entries times players that take no time."""


def suits(knapsack: Knapsack, base: int, bits: float) -> bool:
    """Whether the table fits, and is small or else the choices have more than so many bits."""
    if not knapsack.few_sums or (cells := len(knapsack.order) * knapsack.fixed[1]) <= 0:
        return False
    return cells * (base + 1) <= limits.SUMS_BITS and (cells < _SMALL or knapsack.bits > bits)


def _losing(knapsack: Knapsack, base: int, clock: Clock) -> Iterator[tuple[int, Counts]]:
    """For each player from the heaviest, and last for nobody: its gain, and by need the sets of those before it that
    fall short. The table is updated in place."""
    gains, need, _ = knapsack.fixed
    table = np.ones(min(need, sum(gains) + 1) + 1, dtype=object if base or len(gains) > 60 else np.int64)
    table[0] = 0
    for gain in gains:
        clock.check()
        yield gain, table
        table[gain:] += table[:-gain] << base if base else table[:-gain]
    yield 0, table


def _with_one(table: Counts, gain: int, base: int) -> int:
    """Of the sets that a table counts at the full need, those that hold a given player. This undoes its step."""
    count = 0
    for entry in table[(len(table) - 1) % gain : -1 : gain].tolist():
        count = entry - count << base
    return count


def count_primes(knapsack: Knapsack, base: int, clock: Clock) -> int:
    """A prime is a set that falls short, and a lightest member that makes up for it."""
    steps = _losing(knapsack, base, clock)
    return sum(int(table[-1] - table[max(0, len(table) - 1 - gain)]) for gain, table in steps) << base


def primes_holding(knapsack: Knapsack, base: int, clock: Clock) -> list[int]:
    """For each group of symmetric players, the number of primes that hold the last of them."""
    steps, held = _losing(knapsack, base, clock), []
    ended: Any = 0
    for group in knapsack.symmetric:
        for _, (gain, table) in zip(group, steps, strict=False):
            ending = table.copy()
            ending[gain:] -= table[:-gain]
            ended = ended + ending
        held.append((gain, int(ending[-1]) - _with_one(ended, gain, base)))
    return [own + _with_one(ended, gain, base) << base for gain, own in held]


def losers(knapsack: Knapsack, base: int, clock: Clock) -> tuple[int, list[int]]:
    """The sets that lose, and for each group of symmetric players those that hold a given one of them."""
    *_, (_, table) = _losing(knapsack, base, clock)
    return int(table[-1]), [_with_one(table, int(knapsack.gains[group[0]]), base) for group in knapsack.symmetric]
