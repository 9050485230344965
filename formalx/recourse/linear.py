"""The MILP of a sum over the features, on SCIP.

Each feature takes one of its single values, or a number of one *stretch*: a part of its range that has one polynomial,
and lies on one side of the observed number. Along a stretch the price is linear. A term of degree 2 stays inside the
triangle of its three Bernstein control points, so any mix of those is allowed. Where that flatters the point that is
found, its stretch is cut there, and the MILP is solved again.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from formalx.core import doubles
from formalx.core.clock import Clock, Work
from formalx.core.linear_solver import pywraplp
from formalx.domains.boxes import Box, Point, Subset
from formalx.domains.cells import Numbers
from formalx.errors import Timeout
from formalx.recourse.moves import Problem
from formalx.recourse.search import Relaxed
from formalx.recourse.sums import OverSums, number_in

_SETTINGS = "misc/catchctrlc = FALSE\nnumerics/feastol = 1e-8"
_ROUNDS = 40


class Option(NamedTuple):
    """A single value, or a stretch from `near` to `far`."""

    feature: int
    near: int
    far: int
    whole: bool
    corners: list[tuple[float, list[int]]]
    """For each control point: its share of the way from `near` to `far`, and its gains."""


Solution = tuple[float, list[tuple[Option, float]]]
"""A bound on cost, and each feature's option with the share of the way along it."""


class Linear(OverSums):
    family = "solver encoding"

    def __init__(self, problem: Problem, clock: Clock, name: str) -> None:
        super().__init__(problem, clock, name)
        self._knots = [{doubles.from_bits(code)} for code in problem.x]
        """Where each number's range is cut into stretches."""

    def _stretch(self, feature: int, part: Subset) -> Option:
        assert part.span is not None
        seen = doubles.from_bits(self.problem.x[feature])
        near, far = (doubles.bits(end) for end in (part.span if part.span.low >= seen else part.span[::-1]))
        if near == far or self.problem.model.is_flat(feature):
            return Option(feature, near, near, False, [(0.0, self.gains(feature, near))])
        first, last = self.gains(feature, near), self.gains(feature, far)
        corners = [(0.0, first), (1.0, last)]
        sags = [self.sums.sag(feature, near, far, self.problem.wanted, rival) for rival in self.rivals]
        if any(sags):
            corners.append((0.5, [-(-(a + b) // 2) + sag for a, b, sag in zip(first, last, sags, strict=True)]))
        return Option(feature, near, far, part.whole, corners)

    def _options(self, feature: int, side: Subset) -> Iterator[Option]:
        for code in side.codes:
            yield Option(feature, code, code, False, [(0.0, self.gains(feature, code))])
        domain = self.problem.domains[feature]
        for _, (_, span, _) in domain.pieces(side) if isinstance(domain, Numbers) else ():
            assert span is not None
            inner = sorted(knot for knot in self._knots[feature] if span.low < knot < span.high)
            parts = (side.between(*ends) for ends in pairwise([span.low, *inner, span.high]))
            yield from (self._stretch(feature, part) for part in parts if part)

    def _solved(self, box: Box, budget: float) -> Solution | None:
        problem, solver = self.problem, pywraplp.Solver.CreateSolver("SCIP")
        options = [option for i in problem.movable for option in self._options(i, box[i])]
        scales = self.scales([gains for option in options for _, gains in option.corners])
        margins = [solver.Constraint(need / own, math.inf) for need, own in zip(self.needs, scales, strict=True)]
        choices = {i: solver.Constraint(1, 1) for i in problem.movable}
        unit, weights = min(budget, max(problem.dearest(box))) / 1000 or 1.0, list[list[Any]]()
        for option in options:
            near, far = (problem.price_of(option.feature, code) / unit for code in (option.near, option.far))
            chosen = solver.BoolVar("")
            choices[option.feature].SetCoefficient(chosen, 1)
            weights.append([solver.NumVar(0, 1, "") for _ in option.corners] if option.corners[1:] else [chosen])
            for weight, (share, gains) in zip(weights[-1], option.corners, strict=True):
                solver.Objective().SetCoefficient(weight, near + (far - near) * share)
                for row, gain, scale in zip(margins, gains, scales, strict=True):
                    row.SetCoefficient(weight, gain / scale)
            if option.corners[1:]:
                _link(solver, option, chosen, weights[-1])

        def solution() -> Solution:
            values = ([weight.solution_value() for weight in own] for own in weights)
            taken = [(option, own) for option, own in zip(options, values, strict=True) if sum(own) > 0.5]
            shares = [(o, sum(w * share for w, (share, _) in zip(own, o.corners, strict=True))) for o, own in taken]
            return solver.Objective().BestBound() * unit, shares

        statuses: list[int] = []
        try:
            _solve(solver, statuses, self.clock)
        except (Timeout, KeyboardInterrupt):
            if statuses == [solver.FEASIBLE]:
                bound, shares = solution()
                self.so_far = Relaxed(bound, self._point(shares))
            raise
        return solution() if statuses == [solver.OPTIMAL] else None

    def _point(self, shares: list[tuple[Option, float]]) -> Point:
        point = [*self.problem.x]
        for (feature, near, far, whole, _), share in shares:
            code = near if near == far else number_in(doubles.from_bits(near), doubles.from_bits(far), share)
            point[feature] = doubles.bits(float(round(doubles.from_bits(code)))) if whole else code
        return tuple(point)

    def cheapest(self, box: Box, rival: int, budget: float) -> Relaxed | None:
        problem = self.problem
        for _ in range(_ROUNDS):
            if (solved := self._solved(box, budget)) is None:  # the oracle is to confirm that there is no way
                return super().cheapest(box, rival, budget)
            bound, point = solved[0], self._point(solved[1])
            if (found := self.nudged(box, point)) is not None:
                return Relaxed(problem.cost(found), found)
            self.so_far, curved = Relaxed(bound, point), [option for option, _ in solved[1] if option.corners[2:]]
            if bound >= budget or not curved:
                break
            for feature, near, far, *_ in curved:
                middle = doubles.from_bits(near) / 2 + doubles.from_bits(far) / 2
                self._knots[feature].add(middle if point[feature] in (near, far) else doubles.from_bits(point[feature]))
        return self.so_far


def _link(solver: Any, option: Option, chosen: Any, weights: list[Any]) -> None:
    """The weights add up to 1 if the stretch is chosen. Along one of whole numbers, they make whole steps."""
    total = solver.Constraint(0, 0)
    total.SetCoefficient(chosen, -1)
    for weight in weights:
        total.SetCoefficient(weight, 1)
    if option.whole and (length := abs(doubles.from_bits(option.far) - doubles.from_bits(option.near))) < 2**30:
        steps = solver.Constraint(0, 0)
        steps.SetCoefficient(solver.IntVar(0, length, ""), -1)
        for weight, (share, _) in zip(weights, option.corners, strict=True):
            steps.SetCoefficient(weight, share * length)


def _solve(solver: Any, statuses: list[int], clock: Clock) -> None:
    """The status is added to the list, even if the solve is interrupted."""
    parameters = pywraplp.MPSolverParameters()
    parameters.SetDoubleParam(parameters.RELATIVE_MIP_GAP, 0.0)
    solver.SetSolverSpecificParametersAsString(_SETTINGS)
    clock.spend(1, Work.NODES)
    clock.watch(lambda: statuses.append(solver.Solve(parameters)), solver.InterruptSolve)
