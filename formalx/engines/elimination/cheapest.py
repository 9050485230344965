"""A cheapest set that floats cannot rule out. No winner costs less, and exact arithmetic says whether it wins.

Where the Pareto fronts grow long, each condition gets a price (Lagrangian relaxation, solved by Kelley's cutting
planes, 1960). The least of cost minus priced margins is a lower bound on the cost of a winner. A winner that costs
little more than that bound can only come from partial solutions within a small gap of the best. So the fronts are cut
to that gap, and the gap is widened until a winner is found.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from formalx.core.clock import Clock
from formalx.core.native import run
from formalx.engines.base import Objective
from formalx.engines.elimination.fronts import Floats, last_front
from formalx.games.masks import Block, members, unpack
from formalx.oracles.factors.schedule import Schedule, Unsettled

_BUDGET = 1_000_000_000
"""The work after which a run, of about a second, gives up."""
_ROUNDS = 60
_CLOSE = 64
"""Prices are good enough once the bound is within this part of the least cost of the best that they can give."""
_SUMMING = 2.0**-44
"""For each player, more than the relative error of a sum of costs and priced logarithms."""


class Cheapest:
    unpriced = 3_000_000
    """The work after which prices are sought."""

    def __init__(
        self, seen: Sequence[int], players: Mapping[int, int], objective: Objective, dual: bool, clock: Clock
    ) -> None:
        self._costs, self._clock = np.array(objective.costs or [1] * len(players), dtype=np.float64), clock
        self._total, self._least = float(self._costs.sum()), float(self._costs.min())
        self._costs[members(objective.without)] = math.inf
        places = np.array([players.get(variable, -1) for variable in range(len(seen) + 1)])
        self._fixed = np.array([*seen, 0]), places, self._costs, dual

    def _front(
        self, schedule: Schedule, error: float, prices: Floats, gap: float, budget: int
    ) -> tuple[Floats, Block, Floats]:
        """With sums that are 0 or more where a condition may be met."""
        self._clock.check()
        left = np.array([budget])
        spare = error if gap else math.inf  # the best priced set need not win
        costs, masks, sums = run(last_front, self._clock, (*schedule,), *self._fixed, spare, prices, gap, left)
        if left[0] < 0:
            raise Unsettled
        return costs, masks, sums + error

    def _priced(self, schedule: Schedule, error: float) -> tuple[Floats, float]:
        """Prices, and the least that any set costs less the price of its sums. No winner costs less than that."""
        from scipy.optimize import linprog

        rows = schedule.own.shape[1]
        prices, best, bound, cuts, limits = np.zeros(rows), np.zeros(rows), 0.0, [], []
        for _ in range(_ROUNDS):
            costs, _, sums = self._front(schedule, error, prices, 0.0, _BUDGET)
            solution = (values := costs - sums @ prices).argmin()
            best, bound = (prices, values[solution]) if values[solution] > bound else (best, bound)
            cuts.append([1, *sums[solution]])
            limits.append(costs[solution])
            dearest = 1e3 * self._total / (1 + np.abs(cuts).max())
            found = linprog([-1] + [0] * rows, cuts, limits, bounds=[(None, None)] + [(0, dearest)] * rows)
            if not found.success or found.x[0] < bound + self._least / _CLOSE:
                break
            prices = np.maximum(found.x[1:], 0)
        return best, bound

    def __call__(self, schedule: Schedule, error: float) -> int | None:
        """One at which all of a schedule's conditions may hold, or in the dual fail. None if there is none."""
        try:
            return self._best(
                *self._front(schedule, error, np.zeros(schedule.own.shape[1]), math.inf, self.unpriced), math.inf
            )
        except Unsettled:
            prices, bound = self._priced(schedule, error)
        if bound > self._total + (rounding := 4 * error * prices.sum() + _SUMMING * len(self._costs) * self._total):
            return None
        target = math.ceil(bound + self._least // _CLOSE - rounding)
        while True:
            front = self._front(schedule, error, prices, max(0.0, target - bound) + 2 * rounding, _BUDGET)
            if (found := self._best(*front, target)) is not None or target >= self._total:
                return found
            target += max(1, int(target - bound) // 2)

    @staticmethod
    def _best(costs: Floats, masks: Block, sums: Floats, most: float) -> int | None:
        solutions = np.flatnonzero((sums.min(axis=1) >= 0) & (costs <= most))
        return unpack(masks[solutions[costs[solutions].argmin()], None])[0] if len(solutions) else None
