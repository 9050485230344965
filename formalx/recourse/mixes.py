"""A Lagrangian bound for a sum over the features, in exact arithmetic.

Put a rate on the margin over each rival. Then each feature can choose alone the value whose price, less the worth of
its gains, is least. The total is a lower bound on the cost of any way, whatever the rates are. A linear programme in
floats proposes good rates, from the values that have been chosen so far (Dantzig and Wolfe, 1960). It also proposes a
mix of values for each feature. Where a mix is no value, the box is split.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from formalx.core import doubles
from formalx.core.linear_solver import pywraplp
from formalx.domains.boxes import Box, Subset, with_value
from formalx.recourse.search import TIE, Relaxed
from formalx.recourse.sums import OverSums, number_in

_ROUNDS, _PENALTY = 60, 1e6
"""A margin may fall short in the programme, at a price that is this many times that of the dearest point."""

_SETTINGS = "use_preprocessing: false primal_feasibility_tolerance: 1e-11 dual_feasibility_tolerance: 1e-11"

Mix = dict[int, float]
"""The weights of some values of one feature."""


class Mixes(OverSums):
    family = "branch and bound"

    def _price(self, feature: int, code: int) -> Fraction:
        seen, price = self.problem.x[feature], self.problem.exact_prices[feature]
        if code == seen or not self.problem.domains[feature].is_numeric:
            return price * (code != seen)
        return price * abs(Fraction(doubles.from_bits(code)) - Fraction(doubles.from_bits(seen)))

    def _net(self, feature: int, code: int, rates: list[int], unit: Fraction) -> Fraction:
        """A value's price, less the worth of its gains. Each rate counts in `unit`."""
        return self._price(feature, code) - unit * sum(map(int.__mul__, rates, self.gains(feature, code)))

    def _choices(self, feature: int, side: Subset, rates: list[int], unit: Fraction) -> set[int]:
        """The values among which the net price is least. The price is linear on each side of the observed number."""
        seen, tilt = doubles.from_bits(self.problem.x[feature]), self.problem.exact_prices[feature] / unit
        mix = {self.problem.wanted: -sum(rates)} | dict(zip(self.rivals, rates, strict=True))
        parts = [(side.between(-math.inf, seen), -tilt), (side.between(seen, math.inf), tilt)] if side.span else []
        return {*side.codes, *(code for part, own in parts for code in self.sums.candidates(feature, part, mix, own))}

    def _programme(self, values: dict[int, set[int]], dearest: float) -> tuple[dict[int, Mix], list[int], Fraction]:
        """The cheapest mixes of these values, and the rates, with their unit."""
        solver, pairs = pywraplp.Solver.CreateSolver("GLOP"), [(i, code) for i in values for code in sorted(values[i])]
        scales = self.scales([self.gains(*pair) for pair in pairs])
        margins = [solver.Constraint(need / own, math.inf) for need, own in zip(self.needs, scales, strict=True)]
        totals, weights = {i: solver.Constraint(1, 1) for i in values}, dict[tuple[int, int], Any]()
        for row in margins:
            row.SetCoefficient(short := solver.NumVar(0, math.inf, ""), 1)
            solver.Objective().SetCoefficient(short, _PENALTY)
        for i, code in pairs:
            totals[i].SetCoefficient(weight := weights.setdefault((i, code), solver.NumVar(0, math.inf, "")), 1)
            solver.Objective().SetCoefficient(weight, self.problem.price_of(i, code) / dearest)
            for row, gain, scale in zip(margins, self.gains(i, code), scales, strict=True):
                row.SetCoefficient(weight, gain / scale)
        solver.SetSolverSpecificParametersAsString(_SETTINGS)
        if solver.Solve() != solver.OPTIMAL:  # rates of 0 still give a bound
            return {i: {min(own): 1.0} for i, own in values.items()}, [0] * len(scales), Fraction(1)
        mixes = {i: {c: w for c in own if (w := weights[i, c].solution_value()) > 1e-12} for i, own in values.items()}
        rates = [Fraction(max(row.dual_value(), 0.0) * dearest) / own for row, own in zip(margins, scales, strict=True)]
        unit = max(rates) / 2**60 or Fraction(1)
        return mixes, [int(rate / unit) for rate in rates], unit

    def _bound(self, box: Box) -> tuple[Fraction, dict[int, Mix], list[int], Fraction]:
        problem, rates, unit = self.problem, [1] * len(self.rivals), Fraction(1, self.sums.one)
        values = {i: {*self._choices(i, box[i], rates, unit), problem.nearest_in(i, box[i])} for i in problem.movable}
        dearest, bound = sum(problem.dearest(box)) or 1.0, Fraction(0)
        for _ in range(_ROUNDS):
            self.clock.check()
            mixes, rates, unit = self._programme(values, dearest)
            total, gap = unit * sum(map(int.__mul__, rates, self.needs)), Fraction(0)
            for i, own in values.items():
                nets = {code: self._net(i, code, rates, unit) for code in own | self._choices(i, box[i], rates, unit)}
                best = min(nets, key=nets.__getitem__)
                total, gap = total + nets[best], gap + min(map(nets.__getitem__, own)) - nets[best]
                own.add(best)
            if gap <= (bound := max(bound, total)) * TIE:
                break
        return bound, mixes, rates, unit

    def _mean(self, feature: int, side: Subset, mix: Mix) -> list[int]:
        """The value that a mix stands for. If there is none, two values between which the box can be split."""
        if not side.span or not mix.keys().isdisjoint(side.codes) or len(mix) == 1:
            return sorted(mix, key=mix.__getitem__)[:-3:-1]
        numbers = {doubles.from_bits(code): weight for code, weight in mix.items()}
        low, high = min(numbers), max(numbers)
        share = sum(weight * (number - low) / (high - low) for number, weight in numbers.items()) / sum(mix.values())
        if not side.whole:
            return [number_in(low, high, share)]
        mean = round(doubles.from_bits(number_in(low, high, share)), 9)
        return [doubles.bits(float(number)) for number in sorted({math.floor(mean), math.ceil(mean)})]

    def cheapest(self, box: Box, rival: int, budget: float) -> Relaxed | None:
        problem, (bound, mixes, rates, unit) = self.problem, self._bound(box)
        if bound >= budget or bound > 2 * sum(problem.dearest(box)):
            return None
        means = {i: self._mean(i, box[i], mix) for i, mix in mixes.items()}
        point = tuple(means[i][0] if i in means else seen for i, seen in enumerate(problem.x))
        is_tight = problem.cost(point) <= bound * (1 + 100 * TIE)
        if is_tight and (found := self.nudged(box, point)) is not None:
            return Relaxed(problem.cost(found), found)

        def loss(i: int) -> Fraction:
            """How much better a mix is than the number in its middle."""
            net = self._net(i, point[i], rates, unit) - self._net(i, next(iter(mixes[i])), rates, unit)
            return net if net > bound * TIE else Fraction(0)

        mixed = [i for i in mixes if len(mixes[i]) > 1]
        if (i := max(mixed, key=lambda i: (loss(i), len(means[i])), default=None)) is None or not (
            loss(i) or means[i][1:]
        ):
            return Relaxed(float(bound), point)
        ends = means[i] if means[i][1:] else [own(mixes[i], key=doubles.from_bits) for own in (min, max)]
        one, other = (with_value(point, i, code) for code in ends)
        return Relaxed(float(bound), one, other)
