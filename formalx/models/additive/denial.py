"""That an additive model of three or more classes does not predict a given one.

The class may win only inside a range, between its rivals. A linear programme in floats proposes a mix of the rivals and
a point, and exact sums decide whether the mix bars the class, or the point reaches it.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from formalx.classifiers.denial import Denial
from formalx.classifiers.imported import Imported, keeps_ties
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Point, Subset
from formalx.games.models import Assertion
from formalx.models.additive.scores import Scores

_ROUNDS = 60


class AdditiveDenial(Denial):
    def __init__(self, model: Imported, assertion: Assertion, x: Point, scores: Scores) -> None:
        super().__init__(model, assertion, x)
        self._scores = scores

    def _margins_at(self, point: Point) -> list[int]:
        """Over each rival, less 1 where a tie is lost. The class wins where none is negative."""
        scores, y = self._scores.at(point), self._wanted
        return [scores[y] - scores[rival] - (not keeps_ties(y, rival, self._scores.ties)) for rival in self._rivals]

    def _best(self, box: Box, shares: list[int]) -> Point:
        """Where this mix of the margins is greatest, which is where the rivals' mixed scores less its own are least."""
        mix = {self._wanted: -sum(shares)} | dict(zip(self._rivals, shares, strict=True))

        def mixed(feature: int, code: int) -> int:
            return sum(map(int.__mul__, self._scores.terms_at(feature, code, mix), mix.values()))

        return tuple(min(self._scores.candidates(i, side, mix), key=partial(mixed, i)) for i, side in enumerate(box))

    def _mean(self, box: Box, points: list[Point], weights: list[float]) -> Point:
        """A feature whose values are not all in its range takes that of the heaviest point."""

        def mean(feature: int, side: Subset, codes: Sequence[int]) -> int:
            if side.span is None or any(code in side.codes for code in codes):
                return codes[weights.index(max(weights))]
            curve, *others = {self._scores.curve(feature, code) for code in codes}
            numbers = (curve.at(own) if curve and not others else own for own in map(doubles.from_bits, codes))
            pairs = zip(weights, numbers, strict=True)
            number = sum(Fraction(weight) * Fraction(own) for weight, own in pairs) / sum(map(Fraction, weights))
            near = side.span.nearest(curve.inverse(float(number)) if curve and not others else float(number))
            return doubles.bits((float(round(near)) if side.whole else near) + 0.0)

        return tuple(map(mean, range(len(box)), box, zip(*points, strict=True)))

    def _together(self, box: Box, points: list[Point], clock: Clock) -> list[Point] | None:
        from scipy.optimize import linprog

        leads, count, used = [*map(self._margins_at, points)], len(self._rivals), points
        for _ in range(_ROUNDS):
            clock.check()
            top = max(abs(lead) for row in leads for lead in row) or 1
            table = np.array([[-lead / top for lead in row] for row in leads] + [[1.0] * count]).T
            objective, ones = [0] * len(points) + [-1], [[1] * len(points) + [0]]
            solved = linprog(objective, table, np.zeros(count), ones, [1], [(0, None)] * len(points) + [(None, None)])
            if not solved.success:
                break
            used, weights = map(
                list, zip(*((p, w) for p, w in zip(points, solved.x, strict=False) if w > 0), strict=True)
            )
            used.append(mean := self._mean(box, used, weights))
            if self._wins(mean):
                break
            shares = [max(0, round(-float(dual) * 720720 * 2**20)) for dual in solved.ineqlin.marginals]
            best = self._best(box, shares)
            if sum(map(int.__mul__, own := self._margins_at(best), shares)) < 0:
                return None
            if best in points:
                break
            points, leads = [*points, best], [*leads, own]
        return used
