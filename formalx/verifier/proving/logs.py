"""A claim's inequalities as sums of floats, and the knapsacks and linear programmes that are solved over them.

The logarithm of an inequality's product is a sum with one term for each feature, which numpy can search quickly.
These sums only steer. A sum that is within `error` of 0 is left to the checker's integers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from formalx.checker import Inequality, Point, Weight

Floats = NDArray[np.float64]


def flags(mask: int, width: int) -> NDArray[np.bool_]:
    data = np.frombuffer(mask.to_bytes(width // 8 + 1, "little"), np.uint8)
    return np.unpackbits(data, count=width, bitorder="little").view(np.bool_)


def log_ratio(weight: Weight) -> float:
    return math.log(weight[1]) - math.log(weight[2])


class _Terms(NamedTuple):
    base: float
    tables: Floats
    """By feature and value. A short table is padded with its last value."""
    unit: int
    """What the orders were divided by."""
    error: float
    """Far more than any sum's rounding error."""


_cache: WeakKeyDictionary[Inequality, _Terms] = WeakKeyDictionary()


def _terms(test: Inequality) -> _Terms:
    if test not in _cache:
        tables = [[test.base], *test.tables]
        unit = 1 if test.bits else max(1, *(abs(w[0]) for table in tables for w in table))
        step = max(1000, 2 * test.bits) if test.bits else 1  # one order outweighs all the ratios together
        length = max(map(len, tables))
        rows = [[w[0] / unit * step + log_ratio(w) for w in table] for table in tables]
        padded = np.array([row + row[-1:] * (length - len(row)) for row in rows])
        error = 1e-10 * (1 + test.bits + float(np.abs(padded).max(axis=1).sum()))
        _cache[test] = _Terms(rows[0][0], padded[1:], unit, error)
    return _cache[test]


class Logs:
    """The sums of a claim's inequalities, which are numbered in one sequence through all the clauses.

    `floor` is each sum with every feature at its worst, and `gains` is what fixing a feature as observed adds to that.
    """

    def __init__(self, x: Point, clauses: list[list[Inequality]]) -> None:
        self.members = [test for clause in clauses for test in clause]
        self.starts = [*accumulate(map(len, clauses), initial=0)]
        sums = [*map(_terms, self.members)]
        self.base, self.tables = np.array([s.base for s in sums]), np.stack([s.tables for s in sums])
        self.units, self.error = [s.unit for s in sums], max(s.error for s in sums)
        self.features = np.arange(len(x))
        self.seen: Floats = self.tables[:, self.features, np.array(x, dtype=np.intp)]
        least = self.tables.min(axis=2)
        self.floor: Floats = self.base + least.sum(axis=1)
        self.gains: Floats = self.seen - least

    def span(self, clause: int) -> slice:
        return slice(self.starts[clause], self.starts[clause + 1])

    def at(self, clause: int, point: Point) -> tuple[Floats, Floats]:
        """Each member's sum at a point, and what it gains when a feature takes its observed value instead."""
        span = self.span(clause)
        there = self.tables[span][:, self.features, np.array(point, dtype=np.intp)]
        return self.base[span] + there.sum(axis=1), self.seen[span] - there

    def multipliers(self, whole: Floats, tests: Sequence[int]) -> list[int]:
        """Whole multipliers of these sums, as multipliers of the inequalities themselves."""
        most = max(self.units[test] for k, test in zip(whole, tests, strict=True) if k)
        fine = 1 if any(self.members[test].bits for test in tests) or len({self.units[t] for t in tests}) < 2 else 2**20
        return [int(k) * min(fine * most // self.units[test], 10**14) for k, test in zip(whole, tests, strict=True)]


def whole_mixes(shares: Floats) -> Floats:
    """Whole numbers in about these proportions, a row for each precision. The smallest are cheapest to check."""
    result: Floats = np.rint(np.outer([1, 2, 3, 5, 8, 13, 21, 40, 80, 200], shares / shares.max()))
    return result


class Knapsack:
    """Players with prices, from which to choose a set that costs less than a budget. `shares` are of that budget."""

    def __init__(self, prices: dict[int, int], budget: int) -> None:
        self.players = np.array([*prices], dtype=np.intp)
        self._prices = np.array([*prices.values()], dtype=np.int64 if budget < 2**40 else object)
        common = math.gcd(*prices.values()) or 1
        self._most = (budget - 1) // common * common
        self.shares: Floats = np.array([price / self._most for price in prices.values()])

    def greedy(self, gains: Floats) -> NDArray[np.bool_]:
        """For each row of gains, an affordable set that gains much. With equal prices, none gains more."""
        order = np.argsort(-gains / np.maximum(self.shares, 1e-100), axis=1, kind="stable")
        taken = np.zeros(gains.shape, dtype=np.bool_)
        np.put_along_axis(taken, order, self._prices[order].cumsum(axis=1) <= self._most, axis=1)
        return taken & (gains > 0)

    def reach(self, gains: Floats) -> Floats:
        """For each row of gains, what the greedy set gains."""
        result: Floats = (gains * self.greedy(gains)).sum(axis=1)
        return result

    def best(self, gains: Floats) -> Floats:
        """Like `reach`, slower, and nearer to the most that can be gained where prices differ."""
        if len(set(self.shares.tolist())) <= 1:
            return self.reach(gains)
        step = self._most // 1000 + 1
        table = np.zeros((len(gains), self._most // step + 1))
        for price, column in zip((-(-self._prices // step)).tolist(), gains.T, strict=True):
            np.maximum(table[:, price:], table[:, :-price] + column[:, None], out=table[:, price:])
        result: Floats = np.maximum(table[:, -1], self.reach(gains))
        return result


def maximin(base: Floats, gains: Floats, limits: Floats) -> tuple[Floats, Floats] | None:
    """Maximise the least entry of `base + gains @ x`, for x in [0, 1] with `limits @ x <= 1`.

    Gives x and the dual value of each entry, or None if the solver fails.
    """
    from ortools.linear_solver import linear_solver_pb2

    from formalx.core.linear_solver import pywraplp

    request, response = linear_solver_pb2.MPModelRequest(), linear_solver_pb2.MPSolutionResponse()
    request.solver_type, request.solver_time_limit_seconds = request.GLOP_LINEAR_PROGRAMMING, 1
    request.solver_specific_parameters = "use_preprocessing: false"
    model, width = request.model, gains.shape[1]
    model.maximize = True
    for _ in range(width):
        model.variable.add(lower_bound=0, upper_bound=1)
    model.variable.add(objective_coefficient=1)
    for bound, row in zip(base.tolist(), np.round(-gains, 9).tolist(), strict=True):
        model.constraint.add(upper_bound=bound, var_index=range(width + 1), coefficient=[*row, 1])
    for limit in limits:
        (used,) = np.nonzero(limit > 1e-9)
        model.constraint.add(upper_bound=1, var_index=used.tolist(), coefficient=limit[used].tolist())
    pywraplp.Solver.SolveWithProto(request, response)
    shares = np.abs(np.array(response.dual_value[: len(base)]))
    if response.status != linear_solver_pb2.MPSOLVER_OPTIMAL or not shares.any():
        return None
    return np.array(response.variable_value[:width]), shares


def solving_work(gains: Floats) -> int:
    return 8_000 + 10 * gains.size
