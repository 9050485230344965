"""The claim that an imported model of three or more classes does not predict a given class.

It holds where some rival beats that class, but which rival can change from point to point. So the search splits boxes.
A box is settled once one rival beats the class at all of its points. Otherwise each rival yields a point at which it
does not, and the box is halved between those points. It ends when every box is settled, or at a point where the class
wins.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

from formalx.classifiers.imported import Imported
from formalx.core import doubles, limits
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Point, box_splitting, with_side
from formalx.domains.halving import halves
from formalx.errors import Unsupported
from formalx.games.models import Assertion, Compiled


class Denial(Compiled):
    def __init__(self, model: Imported, assertion: Assertion, x: Point) -> None:
        super().__init__(model, assertion, x)
        self._wanted, self._rivals = model.contest(assertion)
        self._bars = [model.compile(Assertion("bars", (rival, self._wanted)), x) for rival in self._rivals]

    def _together(self, box: Box, points: list[Point], clock: Clock) -> list[Point] | None:
        """None if the rivals together bar the class from the box. Otherwise, points at which it does well."""
        return points

    def _distinct(self, feature: int, codes: Iterable[int]) -> list[int]:
        """One of each set of these values that the model does not tell apart, from the least number up."""
        domain, flat = self.model.domains[feature], self.model.is_flat(feature)
        distinct = {domain.cell(code) if flat else code: code for code in codes}
        return sorted(distinct.values(), key=lambda code: (domain.cell(code), domain.number(code) or 0))

    def _divided(self, box: Box, points: list[Point]) -> list[Box]:
        """On the feature in which the points differ most or, if they are one, on any that has several values."""
        ends = ([*side.codes, *map(doubles.bits, side.span or ())] for side in box)
        for columns in zip(*points, strict=True), ends:
            values = [self._distinct(feature, codes) for feature, codes in enumerate(columns)]
            cells = [[*map(domain.cell, own)] for domain, own in zip(self.model.domains, values, strict=True)]
            i = max(range(len(box)), key=lambda i: (len(values[i]), cells[i][-1] - cells[i][0]))
            if values[i][1:]:
                sides = halves(self.model.domains[i], box[i], values[i][0], values[i][-1])
                return [with_side(box, i, side) for side in sides]
        return []

    def _wins(self, point: Point) -> bool:
        return self.model.predict_at(point) == [self._wanted]

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        visited = count()

        def decide(part: Box) -> tuple[Point | None, Sequence[Box]]:
            if next(visited) == limits.DENIAL_BOXES:
                raise Unsupported(f"whether this class can be reached was not settled in {limits.DENIAL_BOXES:,} boxes")
            points = []
            for bar in self._bars:
                if (point := bar.counterexample(part, clock)) is None:
                    self._bars = [bar, *(other for other in self._bars if other is not bar)]
                    return None, ()
                points.append(point)
            if (found := next(filter(self._wins, points), None)) is not None:
                return found, ()
            if (best := self._together(part, points, clock)) is None:
                return None, ()
            return (best[-1], ()) if self._wins(best[-1]) else (None, self._divided(part, best))

        return next(box_splitting(box, decide, clock), None)
