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
from formalx.domains.boxes import Box, Point, Subset, with_value
from formalx.games.models import Assertion, Fixes
from formalx.games.oracle import Cuts
from formalx.games.simple import Offers
from formalx.games.threshold import Sum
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

    def _gains(self, feature: int, code: int) -> list[int]:
        """What a value adds to the margin over each rival."""
        own, *theirs = self._scores.terms_at(feature, code, [self._wanted, *self._rivals])
        return [own - term for term in theirs]

    def _disputed(self, points: list[Point], weights: list[float], mean: Point) -> list[Point]:
        """The mean with the points' values of one feature: that in which it falls furthest short of their mix."""
        shares = [round(weight * 2**50) for weight in weights]

        def shortfall(feature: int) -> int:
            gains = zip(*(self._gains(feature, point[feature]) for point in [mean, *points]), strict=True)
            return max(sum(k * (gain - own) for k, gain in zip(shares, others, strict=True)) for own, *others in gains)

        mixed = [i for i, codes in enumerate(zip(*points, strict=True)) if self._distinct(i, codes)[1:]]
        if (i := max(mixed, key=shortfall, default=None)) is None:
            return [*points, mean]
        return [with_value(mean, i, point[i]) for point in points]

    def _mixed(self, box: Box, points: list[Point], clock: Clock) -> tuple[list[int] | None, list[Point]]:
        """The rivals' shares in a mix that bars the class from the box. Or else points at which it does well."""
        from scipy.optimize import linprog

        leads, count = [*map(self._margins_at, points)], len(self._rivals)
        for left in reversed(range(_ROUNDS)):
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
            if self._wins(mean := self._mean(box, used, weights)):
                return None, [mean]
            shares = [max(0, round(-float(dual) * 720720 * 2**20)) for dual in solved.ineqlin.marginals]
            best = self._best(box, shares)
            if sum(map(int.__mul__, own := self._margins_at(best), shares)) < 0:
                return shares, []
            if best in points or not left:
                return None, self._disputed(used, weights, mean)
            points, leads = [*points, best], [*leads, own]
        return None, points

    def offers(self, boxes: Sequence[Box], fixes: Fixes) -> Offers:
        return {} if boxes[1:] else {Cuts: lambda _: Cuts(partial(self._cut, boxes[0], fixes))}

    def _cut(self, box: Box, fixes: Fixes, freed: int, clock: Clock) -> Sum | None:
        """A mix that bars the class while some players are free must be made up for by any change that reaches it."""
        held = {feature: Subset((code,)) for player, (feature, code) in enumerate(fixes) if not freed >> player & 1}
        part = [held.get(feature, side) for feature, side in enumerate(box)]
        if (shares := self._mixed(part, [self._best(part, [1] * len(self._rivals))], clock)[0]) is None:
            return None

        def mixed(margins: list[int]) -> int:
            return sum(map(int.__mul__, margins, shares))

        best = self._best(box, shares)
        gains = [mixed(self._gains(i, best[i])) - mixed(self._gains(i, code)) for i, code in fixes]
        return Sum((*gains,), sum(gains) - mixed(self._margins_at(best)))

    def _together(self, box: Box, points: list[Point], clock: Clock) -> list[Point] | None:
        return self._mixed(box, points, clock)[1] or None
