"""The branch and bound of an audit.

It splits the domain until each part has one prediction, or yields a witness. So it covers the whole boundary between
the classes, and proves a statement only where that boundary is simple.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import count, pairwise, product

from formalx.audit.statements import Pair, Statement, Version
from formalx.classifiers.base import Classifier
from formalx.core import doubles, limits
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Point, Subset, with_side, with_value
from formalx.domains.halving import halves
from formalx.errors import Unsupported

Boxes = tuple[Box, Box]
"""Where the first point may lie, and the second. They differ only in the free features."""


def _steps(statement: Statement, feature: int, side: Subset) -> list[int] | None:
    """Values of a feature, sorted in the direction if there is one. Every margin is monotone from each to the next."""
    model, values = statement.model, statement.values(feature, side)
    if values is None and (sums := model.exact_sums) is not None:
        mixes = ({y: 1, rival: -1} for y, rival in product(range(len(model.classes)), repeat=2) if y != rival)
        values = [*{code for mix in mixes for code in sums.candidates(feature, side, mix)}]
    return values and sorted(values, key=statement.rank if statement.direction else None)


def _are_the_same(one: Classifier, other: Classifier) -> bool:
    """Whether two models would be saved alike, but for what they know of their data."""
    if any(getattr(a, "cuts", ()) != getattr(b, "cuts", ()) for a, b in zip(one.domains, other.domains, strict=True)):
        return False  # this spares writing out two large models
    first, second, ignored = one.stored(), other.stored(), {"data", "whole", "version"}
    if not first or not second:
        return False
    return all(first.get(key) == second.get(key) for key in {*first, *second} - ignored)


def _spans(side: Subset, one: int, other: int) -> bool:
    """Whether two values lie in a side's range of numbers, and are none of its single values."""
    return side.span is not None and {one, other}.isdisjoint(side.codes)


def is_harmless(statement: Statement, box: Box, clock: Clock) -> bool:
    """Whether a box is sure to have no witness, as no step can move a score the harmful way, or the models are one."""
    model, wanted = statement.model, statement.wanted
    if not statement.free:
        return statement.counterpart is statement.first or _are_the_same(model, statement.counterpart.model)
    steps = ((i, _steps(statement, i, box[i])) for i in statement.free)
    return all(
        values is not None and model.is_steady(wanted, i, [*pairwise(values)], box, clock) for i, values in steps
    )


class Splitting:
    def __init__(self, statement: Statement, clock: Clock) -> None:
        self._statement, self._clock, self._visited = statement, clock, count()

    def _start(self, box: Box) -> Point | None:
        """A point of a box that could be the first of a witness."""
        statement = self._statement
        near = statement.any_point(box, self._clock)
        if near is None or statement.wanted is None:
            return near
        return statement.first.predicting(statement.wanted, near, box, self._clock)

    def _edge(self, version: Version, one: Point, other: Point, box: Box) -> tuple[int, list[Point]]:
        """On the way between two points of different predictions: a shared feature at which that changes, and the
        points before and after. For a number that adds to a score, the two that are closest follow."""
        free, prediction = self._statement.free, version.predict(one)
        for i in (i for i in range(len(one)) if one[i] != other[i] and i not in free):
            edge = i, one, (one := with_value(one, i, other[i]))
            if version.predict(one) != prediction:
                break
        i, before, after = edge
        if _spans(box[i], before[i], after[i]) and not version.model.is_flat(version.places[i]):

            def at(rank: int) -> Point:
                number = doubles.from_rank(rank)
                return with_value(before, i, doubles.bits(float(math.floor(number)) if box[i].whole else number))

            good, bad = (doubles.rank(doubles.from_bits(z[i])) for z in (before, after))
            last = doubles.last(lambda rank: version.predict(at(rank)) == prediction, good, bad)
            return i, [before, after, at(last), at(last + (1 if bad > good else -1))]
        return i, [before, after]

    def _free_halves(self, boxes: Boxes, one: Point, other: Point) -> list[Boxes]:
        """Cut the free feature between two points, of which `other` lies behind `one` and so is no partner for it.

        The first point of a witness lies behind the cut, or else both of its points lie ahead of it.
        """
        statement, (first, second), (i,) = self._statement, boxes, self._statement.free
        ahead = statement.beyond(first[i], other[i])
        if _spans(first[i], one[i], other[i]):  # cut a range about halfway between the two
            lower, upper = halves(statement.model.domains[i], first[i]._replace(codes=()), one[i], other[i])
            assert lower.span is not None and upper.span is not None
            last_behind = lower.span.high if statement.direction > 0 else upper.span.low
            ahead = statement.beyond(first[i], doubles.bits(last_behind))
        least = min([*ahead.codes, *map(doubles.bits, ahead.span or ())], key=statement.rank)
        cut = doubles.from_bits(least)
        ends = (-math.inf, doubles.before(cut)) if statement.direction > 0 else (doubles.after(cut), math.inf)
        singles = tuple(code for code in first[i].codes if code not in ahead.codes)
        return [
            (with_side(first, i, first[i].between(*ends)._replace(codes=singles)), second),
            (with_side(first, i, ahead), with_side(second, i, statement.beyond(second[i], least))),
        ]

    def _with_free(self, point: Point, source: Point) -> Point:
        """A point, with the free features of another."""
        return tuple(source[i] if i in self._statement.free else code for i, code in enumerate(point))

    def decide(self, boxes: Boxes) -> tuple[Pair | None, Sequence[Boxes]]:
        """A witness, or else smaller boxes that hold every witness of these.

        Take a possible first point. If all the second points have its prediction, there is no witness: with no wanted
        class, the two boxes are the same. Otherwise look for one where the prediction changes, and split there.
        """
        statement, clock, (first, second) = self._statement, self._clock, boxes
        if (visited := next(self._visited)) == limits.AUDIT_BOXES:
            raise Unsupported(f"this was not settled in {limits.AUDIT_BOXES:,} boxes, so nothing is claimed")
        if (one := self._start(first)) is None:
            return None, ()
        prediction = statement.first.predict(one)
        if (partner := statement.partner(one, second, clock)) is not None:
            return (one, partner), ()
        for version in dict.fromkeys([statement.counterpart, statement.first]):
            if (other := version.other_than(prediction, one, second, clock)) is not None:
                break
        else:
            return None, ()
        start, free = self._with_free(one, other), statement.free
        is_behind = statement.direction and statement.rank(other[free[0]]) < statement.rank(one[free[0]])
        if is_behind and (start == other or visited % 2):  # cuts of the free feature take turns with the others
            parts = self._free_halves(boxes, one, other)
            return None, [part for part in parts if not is_harmless(statement, self._hull(*part), clock)]
        i, (before, after, *closest) = self._edge(version, start, other, first)
        for point in (before, after, other, *closest):
            for own in dict.fromkeys([point, self._with_free(point, one)]):
                if statement.is_possible(own) and (partner := statement.partner(own, second, clock)) is not None:
                    return (own, partner), ()
        domain = version.domains[i] if first[i].span else statement.model.domains[i]
        sides = halves(domain, first[i], before[i], after[i])
        return None, [(with_side(first, i, side), with_side(second, i, side)) for side in sides]

    def _hull(self, first: Box, second: Box) -> Box:
        """A box that holds both, which differ in the one free feature."""
        (i,) = self._statement.free
        ends = [*(first[i].span or ()), *(second[i].span or ())]
        span = self._statement.box[i].between(min(ends), max(ends)) if ends else Subset()
        return with_side(first, i, span._replace(codes=(*dict.fromkeys([*first[i].codes, *second[i].codes]),)))
