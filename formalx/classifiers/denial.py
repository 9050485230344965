"""The claim that an imported model of three or more classes does not predict a given class.

It holds where some rival beats that class, but which rival can change from point to point. So the search splits boxes.
A box is settled once one rival beats the class at all of its points. Otherwise each rival yields a point at which it
does not, and the box is halved between those points. It ends when every box is settled, or at a point where the class
wins.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.imported import Imported, ImportedClaim
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.errors import Unsupported
from formalx.games.axes import Axis, Positions
from formalx.games.conditions import Point

PositionBox = list[Positions]


def _halves(side: Positions, one: int, other: int) -> list[Positions]:
    """Two parts of a side, each with one of these positions."""
    if one in side.run and other in side.run:
        middle = (one + other + 1) // 2
        return [Positions(range(side.run.start, middle), side.others), Positions(range(middle, side.run.stop), ())]
    single = other if one in side.run else one
    return [Positions(side.run, tuple(k for k in side.others if k != single)), Positions(range(0), (single,))]


class Denial(ImportedClaim):
    """Boxes are halved until one rival bars the class throughout each, or a point is found at which it wins."""

    shown_as_rule = False

    def __init__(self, model: Imported, x: Coded, assertion: Assertion) -> None:
        super().__init__(model, x, assertion)
        (self._wanted,) = assertion.classes
        self._bars = [model._claim(x, Assertion("bars", (rival, self._wanted))).finest() for rival in self.rivals]
        self._first: ClassClaim = self._bars[0]

    def codes(self, feature: int) -> Sequence[int]:
        assert isinstance(self._first, ImportedClaim)
        return self._first._codes[feature]

    def position(self, feature: int, code: int) -> int | None:
        return self._first.position(feature, code)

    def axis(self, feature: int) -> Axis:
        return self._first.axis(feature)

    @cached_property
    def _whole(self) -> PositionBox:
        return [Positions(axis.ordered, (*axis.others,)) for axis in map(self.axis, self.features)]

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        held = [Positions(range(0), (seen,)) for seen in self.observed]
        return self.counterexample_in([(held if mask >> i & 1 else self._whole)[i] for i in self.features], clock)

    def _together(self, box: PositionBox, points: list[Point], clock: Clock) -> list[Point] | None:
        """None if the rivals together bar the class from the box. Otherwise, points at which it does well."""
        return points

    def _divided(self, box: PositionBox, points: list[Point]) -> list[PositionBox]:
        """On the feature whose values lie furthest apart among the points, or if they are one, on any."""

        def spread(i: int) -> tuple[int, int, int, int]:
            values = sorted({point[i] for point in points})
            if len(values) > 1:
                return len(values), values[-1] - values[0], values[0], values[-1]
            some = [*box[i].run[:1], *box[i].run[-1:], *box[i].others]
            return 0, max(some) - min(some), min(some), max(some)

        (_, apart, one, other), i = max((spread(i), i) for i in self.features)
        return [[*box[:i], side, *box[i + 1 :]] for side in _halves(box[i], one, other)] if apart else []

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        stack = [[side if isinstance(side, Positions) else Positions(range(0), (*side,)) for side in box]]
        for _ in range(limits.DENIAL_BOXES):
            if not stack:
                return None
            clock.check()
            own, points = stack.pop(), []
            for bar in self._bars:
                if (point := bar.counterexample_in(own, clock)) is None:
                    self._bars = [bar, *(other for other in self._bars if other is not bar)]
                    break
                points.append(point)
            else:
                if (found := next((point for point in points if not self.holds(point)), None)) is not None:
                    return found
                if (best := self._together(own, points, clock)) is not None:
                    if not self.holds(best[-1]):
                        return best[-1]
                    stack += self._divided(own, best)
        raise Unsupported(f"whether this class can be reached was not settled in {limits.DENIAL_BOXES:,} boxes")
