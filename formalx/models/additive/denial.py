"""That an additive model of three or more classes does not predict a given one.

The class may win only inside a range, between its rivals. A linear programme in floats proposes a mix of the rivals and
a point, and exact sums decide whether the mix bars the class, or the point reaches it.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from formalx.classifiers.cells import Numbers
from formalx.classifiers.denial import Denial, PositionBox
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.games.axes import Ends, Positions
from formalx.games.conditions import Point
from formalx.models.additive.model import Additive

_ROUNDS = 60


class AdditiveDenial(Denial):
    model: Additive

    def _margins_at(self, point: Point) -> list[int]:
        """Over each rival, less 1 where a tie is lost. The class wins where none is negative."""
        scores, y = self.model._scores(self.coded(point)), self._wanted
        return [scores[y] - scores[rival] - (not self.model._keeps_ties(y, rival)) for rival in self.rivals]

    def _candidates(self, i: int, side: Positions, mix: dict[int, int]) -> Iterator[int]:
        yield from side.others
        column = self.model._columns[i]
        if not side.run or not isinstance(column, Numbers):
            return
        span = Ends.of_ranks(side.run)
        for cell in range(column.cell(doubles.bits(span.low)), column.cell(doubles.bits(span.high)) + 1):
            (low, high), row = column.ends(cell, span), self.model._tables[i][cell]
            yield from map(doubles.rank, (low, high))
            slope, bend = (sum(k * [*row[y], 0, 0, 0][power] for y, k in mix.items()) for power in (1, 2))
            if bend < 0 and low < (turn := Fraction(-slope, 2 * bend)) < high:
                yield from filter(side.run.__contains__, (doubles.rank(float(turn)) + step for step in (-1, 0, 1)))

    def _best(self, box: PositionBox, shares: list[int]) -> Point:
        """Where this mix of the margins is greatest."""
        mix = {self._wanted: sum(shares)} | {rival: -k for rival, k in zip(self.rivals, shares, strict=True)}

        def best(i: int) -> int:
            def worth(position: int) -> int:
                return sum(map(int.__mul__, self.model._terms_at(i, self._codes[i][position], mix), mix.values()))

            return max(self._candidates(i, box[i], mix), key=worth)

        return tuple(map(best, self.features))

    def _mean(self, box: PositionBox, points: list[Point], weights: list[float]) -> Point:
        def mean(i: int) -> int:
            heaviest, run = points[weights.index(max(weights))][i], box[i].run
            if not all(point[i] in run for point in points):
                return heaviest
            pairs = zip(weights, points, strict=True)
            number = sum(Fraction(weight) * Fraction(doubles.from_rank(point[i])) for weight, point in pairs)
            return min(max(doubles.rank(float(number / sum(map(Fraction, weights)))), run.start), run.stop - 1)

        return tuple(map(mean, self.features))

    def _together(self, box: PositionBox, points: list[Point], clock: Clock) -> list[Point] | None:
        from scipy.optimize import linprog

        leads, count, used = [*map(self._margins_at, points)], len(self.rivals), points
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
            if not self.holds(mean):
                break
            shares = [max(0, round(-float(dual) * 720720 * 2**20)) for dual in solved.ineqlin.marginals]
            best = self._best(box, shares)
            if sum(map(int.__mul__, own := self._margins_at(best), shares)) < 0:
                return None
            if best in points:
                break
            points, leads = [*points, best], [*leads, own]
        return used

    def statement(self) -> Document | None:
        """The checker tries only the ends of ranges, which is not enough where scores vary within one."""
        return None if self.model._degree else super().statement()
