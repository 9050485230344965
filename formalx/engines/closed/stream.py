"""The losing sets of up to 62 players, counted in little memory (Schroeppel and Shamir, 1981).

The players are dealt into four tables. The sums of two of them are made in rising order, a slice at a time, and met
with those of the other two. Whichever of losing and winning is the rarer is counted, so most sums are never made.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from formalx.core.clock import Clock
from formalx.engines.closed.knapsack import Knapsack
from formalx.engines.closed.meeting import met
from formalx.games.forests import Ints


class Quarter(NamedTuple):
    """One row for each choice of how many to take from each group of symmetric players."""

    groups: Sequence[int]
    taken: Ints
    """By row and group."""
    rows: Ints
    """Of each: its sum, the ways to choose it, its size, and a last column for the caller."""

    def where(self, order: Ints) -> Quarter:
        return Quarter(self.groups, self.taken[order], self.rows[order])


class Stream:
    def __init__(self, knapsack: Knapsack, by_size: bool, clock: Clock) -> None:
        self._knapsack, self._by_size, self._clock = knapsack, by_size, clock
        fixed, self._low, self._high = knapsack.fixed
        own = dict(zip(knapsack.order, fixed, strict=True))
        self._gains, self._sizes = [own[group[0]] for group in knapsack.symmetric], [*map(len, knapsack.symmetric)]

    def quarter(self, groups: Sequence[int]) -> Quarter:
        shape = [self._sizes[g] + 1 for g in groups]
        taken = np.indices(shape, dtype=np.int8).reshape(len(shape), math.prod(shape)).T.astype(np.int64)
        rows = np.ones((len(taken), 4), dtype=np.int64)
        rows[:, 0], rows[:, 2] = (
            taken @ np.array([self._gains[g] for g in groups], np.int64),
            taken.sum(axis=1) * self._by_size,
        )
        for g, column in zip(groups, taken.T, strict=True):
            rows[:, 1] *= np.array([math.comb(self._sizes[g], t) for t in range(self._sizes[g] + 1)])[column]
        return Quarter(groups, taken, rows)

    def _dealt(self, focus: Sequence[int], others: Sequence[int]) -> list[list[int]]:
        """Tables of about equal length, and halves of about equal sum."""
        dealt: list[list[int]] = [[*focus], [], [], []]
        bits, sums = [self.bits(focus), 0.0, 0.0, 0.0], [sum(self._gains[g] * self._sizes[g] for g in focus), 0]
        half = self.bits([*focus, *others]) / 2
        for g in others:
            fits = [bits[2 * side] + bits[2 * side + 1] + self.bits([g]) / 2 <= half for side in (0, 1)]
            side = int(fits[1] and (not fits[0] or sums[1] <= sums[0]))
            place = 2 + (bits[3] < bits[2]) if side else 1
            dealt[place].append(g)
            bits[place], sums[side] = bits[place] + self.bits([g]), sums[side] + self._gains[g] * self._sizes[g]
        return dealt

    def bits(self, groups: Sequence[int]) -> float:
        return sum(math.log2(self._sizes[g] + 1) for g in groups)

    def _exact(self, quarters: Sequence[Quarter], close: Ints) -> list[bool]:
        """Whether each of these sets wins."""
        symmetric, totals = self._knapsack.symmetric, dict[tuple[int, int], Fraction]()

        def total(k: int, row: int) -> Fraction:
            if (k, row) not in totals:
                pairs = zip(quarters[k].groups, quarters[k].taken[row].tolist(), strict=True)
                totals[k, row] = self._knapsack.total(player for g, t in pairs for player in symmetric[g][:t])
            self._clock.check()
            return totals[k, row]

        return [self._knapsack.enough(self._knapsack.combine(map(total, range(4), rows))) for rows in close.tolist()]

    def losing(self, focus: Quarter, others: Sequence[int]) -> Ints:
        """By the last column of the focus, and by size: the losing sets of its groups and the others."""
        quarters = [focus, *map(self.quarter, self._dealt(focus.groups, others)[1:])]
        total = sum(self._gains[g] * self._sizes[g] for g in [*focus.groups, *others])
        sign = 1 if 2 * self._low <= total else -1  # with -1, the winning sets are counted
        for k, quarter in enumerate(quarters):
            rows = quarter.rows * np.array([sign if k > 1 else -sign, 1, 1, 1], dtype=np.int64)
            rows[:, 0] += (self._low if sign > 0 else 1 - self._high) * (k == 0)
            quarters[k] = quarter._replace(rows=rows).where(np.argsort(rows[:, 0], kind="stable"))
        found, near = met([quarter.rows for quarter in quarters], self._high - self._low, self._clock)
        near = near[np.array(self._exact(quarters, near), dtype=bool) == (sign < 0)]
        parts = np.array([quarter.rows[rows] for quarter, rows in zip(quarters, near.T, strict=True)])
        np.add.at(found, (parts[0, :, 3], parts[:, :, 2].sum(axis=0)), parts[:, :, 1].prod(axis=0))
        if sign > 0:
            return found
        a, rest = quarters[0].rows, sum(self._sizes[g] for g in others)
        for size, ways in enumerate([math.comb(rest, k) for k in range(rest + 1)] if self._by_size else [1 << rest]):
            np.subtract.at(found, (a[:, 3], a[:, 2] + size), a[:, 1] * ways)
        return -found

    def focus(self, groups: Sequence[int], whole: Sequence[int]) -> Sequence[int]:
        """The last of some groups that make a quarter of the whole, or at least one."""
        return next(
            (groups[k:] for k in range(len(groups)) if self.bits(groups[k:]) <= self.bits(whole) / 4 + 0.5), groups[-1:]
        )

    def by_last(self) -> dict[tuple[int, int], list[int]]:
        """For each group and each t > 0, the losing sets that end with t of its players, by size."""
        found, groups = dict[tuple[int, int], list[int]](), [*range(len(self._sizes))]
        while groups:
            quarter = self.quarter(focus := self.focus(groups, groups))
            groups, quarter = groups[: -len(focus)], quarter.where(np.arange(1, len(quarter.rows)))
            last = len(focus) - 1 - (quarter.taken[:, ::-1] > 0).argmax(axis=1)
            ends = np.stack([np.array(focus)[last], quarter.taken[np.arange(len(last)), last]], axis=1)
            keys, quarter.rows[:, 3] = np.unique(ends, axis=0, return_inverse=True)
            found |= {
                (g, t): counts
                for (g, t), counts in zip(keys.tolist(), self.losing(quarter, groups).tolist(), strict=True)
            }
        return found

    def holding(self) -> tuple[list[int], list[list[int]]]:
        """The losing sets by size; and for each group, those that hold one given player of it."""
        held, everyone = dict[int, list[int]](), [*range(len(self._sizes))]
        while len(held) < len(everyone):
            quarter = self.quarter(focus := self.focus(everyone[: len(everyone) - len(held)], everyone))
            quarter.rows[:, 3] = np.arange(len(quarter.rows))
            losing = self.losing(quarter, [g for g in everyone if g not in focus])
            for g, taken in zip(focus, quarter.taken.T, strict=True):
                sums = (losing[taken == t].sum(axis=0).astype(object) * t for t in range(self._sizes[g] + 1))
                held[g] = (np.sum([*sums], axis=0) // self._sizes[g]).tolist()
        return losing.sum(axis=0).tolist(), [held[g] for g in everyone]
