"""What the relaxations of a sum over the features share: the margins in floats, and the step over the boundary."""

from __future__ import annotations

import math
from collections.abc import Sequence

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Point
from formalx.recourse.moves import Problem
from formalx.recourse.search import Relaxation

_NUDGES = 1e-9, 1e-6, 1e-3
"""How far a solver's point may be moved to make it win, as shares of what a number may be rounded by."""


class OverSums(Relaxation):
    """It heeds all the rivals at once."""

    def __init__(self, problem: Problem, clock: Clock, name: str) -> None:
        super().__init__(problem, clock, name)
        assert problem.model.exact_sums is not None
        self.sums = sums = problem.model.exact_sums
        self.rivals = [y for y in range(len(problem.model.classes)) if y != problem.wanted]
        self._seen = [self._margins(i, code) for i, code in enumerate(problem.x)]
        starts = (sums.start(problem.wanted, rival) for rival in self.rivals)
        self.needs = [-sum(column) for column in zip(starts, *self._seen, strict=True)]
        """For each rival, what the changes must gain together."""
        self._gains: dict[tuple[int, int], list[int]] = {}

    def _margins(self, feature: int, code: int) -> list[int]:
        return [self.sums.margin(feature, code, self.problem.wanted, rival) for rival in self.rivals]

    def gains(self, feature: int, code: int) -> list[int]:
        """For each rival, what a value adds to the margin beyond what the observed one does."""
        if (key := (feature, code)) not in self._gains:
            self._gains[key] = [*map(int.__sub__, self._margins(feature, code), self._seen[feature])]
        return self._gains[key]

    def scales(self, gains: Sequence[Sequence[int]]) -> list[int]:
        """For each rival, a unit in which a solver can weigh these gains: the need, unless that is tiny beside them."""
        columns = zip(self.needs, *gains, strict=True)
        return [max(abs(need), max(map(abs, own), default=0) >> 10, 1) for need, *own in columns]

    def nudged(self, box: Box, point: Point) -> Point | None:
        """A solver leaves its numbers on the boundary, where they may just lose. This is a winning point very near.

        The numbers that change anyway move first. If that is not enough, one more may.
        """
        problem = self.problem
        if problem.wins(point):
            return point
        fine = [i for i in problem.movable if problem.leeway(i) and box[i].between(-math.inf, math.inf).holds(point[i])]
        moved = [i for i in fine if point[i] != problem.x[i]]
        others = sorted({*fine} - {*moved}, key=lambda i: problem.prices[i] * problem.leeway(i))
        for features, shares in (moved, _NUDGES), *(([*moved, i], _NUDGES[:1]) for i in others):
            for share in shares if features else ():
                if (found := problem.winner_near(box, point, features, share, self.clock)) is not None:
                    return found
        return None


def number_in(low: float, high: float, share: float) -> int:
    """The code of the number that lies so far from one end to the other. A solver's noise at an end is dropped."""
    number = low if share < 1e-11 else high if share > 1 - 1e-11 else low * (1 - share) + high * share
    return doubles.bits(min(max(number, min(low, high)), max(low, high)) + 0.0)
