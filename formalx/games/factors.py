"""Conditions over probability tables: the plain description of a claim about a credal model or a network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.domains.boxes import Point
from formalx.games.masks import members
from formalx.games.simple import Form, SimpleGame

Pair = tuple[int, int]
"""One factor of the left product and the matching factor of the right one, on a common scale."""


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

    Each product takes one factor from `prior`, and one from a cell of each table. A table is flat, with the last
    variable of its scope changing fastest.
    """

    prior: Pair
    tables: tuple[tuple[Pair, ...], ...]
    strict: bool
    some: bool = False
    """Whether it need hold only at some completion of the open variables, and not at all of them."""

    def holds(self, point: Point) -> bool:
        """With this cell of each table. In a naive model, the cell is the feature's value."""
        left, right = map(math.prod, zip(self.prior, *map(tuple.__getitem__, self.tables, point), strict=True))
        return bool(left > right if self.strict else left >= right)

    def negated(self) -> Condition:
        """The condition that holds exactly where this one fails."""
        tables = tuple(tuple((right, left) for left, right in table) for table in self.tables)
        return Condition(self.prior[::-1], tables, not self.strict, not self.some)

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
class Factors:
    """A claim as clauses over tables. In a naive model, table i is of player i alone, and no variable is open."""

    clauses: Sequence[Clause]
    scopes: Sequence[tuple[int, ...]]
    """The variables of each table."""
    sizes: Sequence[int]
    """How many values each variable has."""
    players: Sequence[int]
    """The variable of each."""
    observed: Point
    """By player."""
    open: Sequence[int]
    """The variables that are missing, and over which a condition ranges."""
    compiled: dict[object, Any]
    """What engines have made of these tables, for the next claim to use."""

    @classmethod
    def naive(
        cls, clauses: Sequence[Clause], observed: Point, sizes: Sequence[int], compiled: dict[object, Any]
    ) -> Factors:
        return cls(clauses, [*zip(range(len(sizes)))], sizes, range(len(sizes)), observed, (), compiled)

    @property
    def only(self) -> Condition | None:
        """The condition, if the claim is just one."""
        return self.clauses[0][0] if len(self.clauses) == 1 and len(self.clauses[0]) == 1 else None

    def completed(self, mask: int, others: Point) -> Point:
        """The observed values for the players of `mask`, and those of `others` for the rest."""
        point = list(others)
        for player in members(mask):
            point[player] = self.observed[player]
        return tuple(point)

    def sides(self, mask: int) -> list[Sequence[int]]:
        """The values that each player may take, when those of `mask` are as observed."""
        pairs = enumerate(zip(self.players, self.observed, strict=True))
        return [(seen,) if mask >> i & 1 else range(self.sizes[variable]) for i, (variable, seen) in pairs]


def naive_factors(game: SimpleGame, clock: Clock) -> Factors | None:
    """Those of a naive model's claim, or of the claim that a game is the dual of."""
    return game.primal.description(Factors, clock) if game.form is Form.NAIVE else None
