"""Conditions over per-feature tables: the plain description of a classifier's claim."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.games.masks import members

Pair = tuple[int, int]
"""One factor of the left product and the matching factor of the right one, on a common scale."""

Point = tuple[int, ...]
"""For each feature, the position of its value."""

Ratio = Fraction | float
"""An exact ratio. The only float that it can be is infinity."""


class ConditionLogs(NamedTuple):
    """A condition holds where the sum of its logarithms is above `error`, and fails where it is below minus that."""

    values: NDArray[np.float64]
    """Those of each table in turn, and last that of the prior."""
    error: float


@dataclass(frozen=True, eq=False)
class Condition:
    """Holds at a point when the left product is at least the right one; if `strict`, when it is greater.

    Each product takes its factor from `prior` and, for each feature i, from `tables[i][value]`.
    """

    prior: Pair
    tables: tuple[tuple[Pair, ...], ...]
    strict: bool

    def holds(self, point: Point) -> bool:
        left, right = map(math.prod, zip(self.prior, *map(tuple.__getitem__, self.tables, point), strict=True))
        return bool(left > right if self.strict else left >= right)

    def negated(self) -> Condition:
        """The condition that holds exactly where this one fails."""
        tables = tuple(tuple((right, left) for left, right in table) for table in self.tables)
        return Condition(self.prior[::-1], tables, not self.strict)

    def ratio(self, pair: Pair) -> Ratio:
        """Left over right. 0/0 makes the products tie, so it is as good or as bad as a tie is."""
        left, right = pair
        if right:
            return Fraction(left, right)
        return math.inf if left or not self.strict else Fraction(0)

    @cached_property
    def ratios(self) -> tuple[tuple[Ratio, ...], ...]:
        """The ratio of every value of every feature."""
        return tuple(tuple(map(self.ratio, table)) for table in self.tables)

    @property
    def orders(self) -> tuple[int, int]:
        """How many steps a ratio of zero and of infinity count for, where one step outweighs all finite ratios. With
        both, the products tie, so a strict condition fails and any other holds."""
        many = len(self.tables) + 2
        return (-many, 1) if self.strict else (-1, many)

    @cached_property
    def logs(self) -> ConditionLogs:
        tables = [*self.tables, (self.prior,)]
        values = np.array(
            [
                math.log(a) - math.log(b) if a and b else math.inf if self.ratio((a, b)) else -math.inf
                for table in tables
                for a, b in table
            ]
        )
        starts, finite = [*accumulate(map(len, self.tables), initial=0)], np.isfinite(values)
        if not finite.all():
            step = 1 + 2 * np.maximum.reduceat(np.abs(np.where(finite, values, 0)), starts).sum()
            values = np.nan_to_num(values, neginf=self.orders[0] * step, posinf=self.orders[1] * step)
        bits = sum(max(map(max, table)).bit_length() for table in tables)
        size = np.maximum.reduceat(np.abs(values), starts).sum()
        return ConditionLogs(values, float(2.0**-48 * (bits + (len(tables) + 1) * size + 1)))

    @cached_property
    def worst(self) -> Point:
        """For each feature, the value of least ratio; on a tie, the first. There the product is least."""
        return tuple(ratios.index(min(ratios)) for ratios in self.ratios)


Clause = Sequence[Condition]
"""Holds where at least one of its conditions does. A claim holds where all its clauses do."""


@dataclass(frozen=True, eq=False)
class Conditions:
    """A claim as clauses over per-feature tables."""

    clauses: Sequence[Clause]
    observed: Point
    sizes: Sequence[int]
    """How many values each feature has."""
    compiled: dict[object, Any] = field(default_factory=dict)
    """What engines have made of these conditions, for the next claim to use."""

    @property
    def only(self) -> Condition | None:
        """The condition, if the claim is just one."""
        return self.clauses[0][0] if len(self.clauses) == 1 and len(self.clauses[0]) == 1 else None

    def completed(self, mask: int, others: Point) -> Point:
        """The observed values for the players of `mask`, and those of `others` for the rest."""
        point = list(others)
        for feature in members(mask):
            point[feature] = self.observed[feature]
        return tuple(point)

    def within(self, sides: Sequence[Sequence[int]]) -> Conditions:
        """The same clauses over these values of each feature alone. A feature that lacks its own takes the first."""

        def narrowed(condition: Condition) -> Condition:
            tables = tuple(tuple(table[k] for k in side) for table, side in zip(condition.tables, sides, strict=True))
            return Condition(condition.prior, tables, condition.strict)

        observed = tuple(side.index(k) if k in side else 0 for side, k in zip(sides, self.observed, strict=True))
        return Conditions([[*map(narrowed, clause)] for clause in self.clauses], observed, [*map(len, sides)])
