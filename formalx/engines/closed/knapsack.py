"""One inequality on positive gains, exactly and in fixed point with a bounded error."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import groupby

from formalx.core import limits
from formalx.core.exact import log2_fixed


class Knapsack:
    """A coalition wins when its gains together reach `need`, or pass it if `strict`.

    Gains are ratios above 1 that multiply if `ratios` is set, and otherwise positive integers that add.
    """

    def __init__(self, gains: Mapping[int, Fraction], need: Fraction, strict: bool, ratios: bool) -> None:
        self.gains = gains
        self.need = need
        self.strict = strict
        self.ratios = ratios
        self.order = sorted(gains, key=gains.__getitem__, reverse=True)
        """The players from the largest gain to the smallest. Equal gains keep the players' order."""
        self.symmetric = [list(group) for _, group in groupby(self.order, key=gains.__getitem__)]
        """The same players, in groups of equal gain."""

    def combine(self, gains: Iterable[Fraction]) -> Fraction:
        if not self.ratios:
            return sum(gains, Fraction(0))
        pairs = [gain.as_integer_ratio() for gain in gains]
        return Fraction(math.prod(top for top, _ in pairs), math.prod(bottom for _, bottom in pairs))

    def total(self, players: Iterable[int]) -> Fraction:
        return self.combine(self.gains[player] for player in players if player in self.gains)

    def lacking(self, total: Fraction) -> Fraction:
        """What must still be gained after `total`."""
        return self.need / total if self.ratios else self.need - total

    def enough(self, total: Fraction) -> bool:
        return total > self.need if self.strict else total >= self.need

    def wins(self, players: Iterable[int]) -> bool:
        return self.enough(self.total(players))

    def dual(self) -> Knapsack:
        """A coalition blocks when it takes away more than the others can spare."""
        total = self.total(self.order)
        spare = total / self.need if self.ratios else total - self.need
        return Knapsack(self.gains, spare, not self.strict, self.ratios)

    @cached_property
    def fixed(self) -> tuple[list[int], int, int]:
        """The gains in `order` as integers, and two bounds on their sums: (gains, low, high).

        A sum below `low` loses and a sum of `high` or more wins. Only exact arithmetic knows between them.
        """
        exact = [*(self.gains[player] for player in self.order), self.need]
        if self.ratios:
            *gains, need = (log2_fixed(*number.as_integer_ratio()) for number in exact)
        else:
            *gains, need = map(int, exact)
            need += self.strict
        shift = max(0, (sum(gains) + abs(need)).bit_length() - 60)
        # A logarithm is wrong by less than one unit, and the shift loses less than one more.
        error = 2 * (len(gains) + 1) if self.ratios or shift else 0
        return [max(0, gain >> shift) for gain in gains], (need >> shift) - error, (need >> shift) + error

    @property
    def bits(self) -> float:
        """The logarithm of the number of coalitions, where symmetric players are not told apart."""
        return sum(math.log2(len(group) + 1) for group in self.symmetric)

    @property
    def few_sums(self) -> bool:
        """Whether the gains are whole numbers so small that a table can hold every sum."""
        return not self.ratios and sum(self.gains.values()) < limits.SMALL_WEIGHTS
