"""The search for a witness, for every kind of classifier.

It tries rows of data, some random points, a proof that no step of a free feature can do harm, and last a
branch and bound. That splits the domain until each part has one prediction, or yields a witness. So it covers the whole
boundary between the classes, and proves a statement only where that boundary is simple.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count, pairwise, product

import numpy as np
from numpy.typing import NDArray

from formalx.audit.statements import Statement, Version, plain_value
from formalx.core import doubles, limits
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Codes, Point, Subset, box_splitting, point_in, with_side, with_value
from formalx.domains.halving import halves
from formalx.errors import Unsupported

Pair = tuple[Point, Point]
Boxes = tuple[Box, Box]
"""Where the first point may lie, and the second. They differ only in the free features."""

_FEW_VALUES = 300
_SAMPLE, _FIRST = 200, 20
"""So many random points are tried, and so many of them before the proof, which can take longer."""


def starts(statement: Statement, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
    """Which rows are the first point of some witness. A few values of the free features are tried in bulk."""
    found, grid = statement.possible_rows(codes), [statement.values(i, statement.box[i]) for i in statement.free]
    rows = codes[:, found].astype(np.int64)
    if None in grid or math.prod(len(own or ()) for own in grid) > _FEW_VALUES:
        points = (point_in(rows, row) for row in range(rows.shape[1]))
        found[found] = [statement.partner(point, statement.box, clock) is not None for point in points]
        return np.asarray(found)
    kept, turned = statement.first.predict_rows(rows, clock), np.zeros(rows.shape[1], dtype=bool)
    is_open = np.ones_like(turned) if statement.wanted is None else kept[:, statement.wanted] & (kept.sum(axis=1) == 1)
    ranks = np.array([*map(statement.rank, rows[statement.free[0]].tolist())]) if statement.direction else None
    for values in product(*(own or () for own in grid)):
        tried = np.flatnonzero(is_open & ~turned & (True if ranks is None else ranks < statement.rank(values[0])))
        moved = rows[:, tried]
        moved[statement.free] = np.array(values, dtype=np.int64)[:, None]
        differs = (statement.counterpart.predict_rows(moved, clock) != kept[tried]).any(axis=1)
        turned[tried[differs][statement.possible_rows(moved[:, differs])]] = True
    found[found] = turned
    return np.asarray(found)


def _steps(statement: Statement, feature: int, side: Subset) -> list[int] | None:
    """Values of a feature, sorted in the direction if there is one. Every margin is monotone from each to the next."""
    model, values = statement.model, statement.values(feature, side)
    if values is None and (sums := model.exact_sums) is not None:
        mixes = ({y: 1, rival: -1} for y, rival in product(range(len(model.classes)), repeat=2) if y != rival)
        values = [*{code for mix in mixes for code in sums.candidates(feature, side, mix)}]
    return values and sorted(values, key=statement.rank if statement.direction else None)


def is_harmless(statement: Statement, box: Box, clock: Clock) -> bool:
    """Whether a box is sure to have no witness, as no step can move a score the harmful way, or the models are one."""
    model, wanted = statement.model, statement.wanted
    if not statement.free and statement.counterpart is statement.first:
        return True
    if not statement.free:
        other, ignored = statement.counterpart.model, {"data", "whole", "version"}
        if any(
            getattr(a, "cuts", ()) != getattr(b, "cuts", ()) for a, b in zip(model.domains, other.domains, strict=True)
        ):
            return False  # this spares writing out two large models
        documents = [
            {key: own[key] for key in own.keys() - ignored} if (own := each.stored()) else None
            for each in (model, other)
        ]
        return documents[0] == documents[1] is not None
    steps = ((i, _steps(statement, i, box[i])) for i in statement.free)
    return all(
        values is not None and model.is_steady(wanted, i, [*pairwise(values)], box, clock) for i, values in steps
    )


class _Splitting:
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
        if (
            box[i].span
            and not version.model.is_flat(version.places[i])
            and {before[i], after[i]}.isdisjoint(box[i].codes)
        ):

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
        if first[i].span and {one[i], other[i]}.isdisjoint(first[i].codes):
            parts = halves(statement.model.domains[i], first[i]._replace(codes=()), one[i], other[i])[
                :: statement.direction
            ]
            assert parts[0].span is not None
            ahead = statement.beyond(first[i], doubles.bits(parts[0].span[statement.direction > 0]))
        values = [*ahead.codes, *map(doubles.bits, ahead.span or ())]
        least = min(values, key=statement.rank)
        ends = (
            (-math.inf, doubles.before(doubles.from_bits(least)))
            if statement.direction > 0
            else (doubles.after(doubles.from_bits(least)), math.inf)
        )
        behind = (
            first[i].between(*ends)._replace(codes=tuple(code for code in first[i].codes if code not in ahead.codes))
        )
        return [
            (with_side(first, i, behind), second),
            (with_side(first, i, ahead), with_side(second, i, statement.beyond(second[i], least))),
        ]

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
        start = tuple(other[i] if i in statement.free else code for i, code in enumerate(one))
        is_behind = statement.direction and statement.rank(other[statement.free[0]]) < statement.rank(
            one[statement.free[0]]
        )
        if is_behind and (start == other or visited % 2):  # cuts of the free feature take turns with the others
            parts = self._free_halves(boxes, one, other)
            return None, [part for part in parts if not is_harmless(statement, self._hull(*part), clock)]
        i, (before, after, *closest) = self._edge(version, start, other, first)
        for point in (before, after, other, *closest):
            for own in dict.fromkeys(
                [point, tuple(one[k] if k in statement.free else code for k, code in enumerate(point))]
            ):
                if statement.is_possible(own) and (partner := statement.partner(own, second, clock)) is not None:
                    return (own, partner), ()
        sides = halves(
            version.domains[i] if first[i].span else statement.model.domains[i], first[i], before[i], after[i]
        )
        return None, [(with_side(first, i, side), with_side(second, i, side)) for side in sides]

    def _hull(self, first: Box, second: Box) -> Box:
        """A box that holds both, which differ in the one free feature."""
        (i,) = self._statement.free
        ends = [*(first[i].span or ()), *(second[i].span or ())]
        span = self._statement.box[i].between(min(ends), max(ends)) if ends else Subset()
        return with_side(first, i, span._replace(codes=(*dict.fromkeys([*first[i].codes, *second[i].codes]),)))


def _usual(statement: Statement) -> Box:
    """The part of the domain that has real values, in the range of the data."""
    pairs = zip(statement.model.domains, statement.box, strict=True)
    return [domain.usual(domain.real(side)) or side for domain, side in pairs]


def _sample(statement: Statement, box: Box) -> Codes:
    random, columns = np.random.default_rng(0), []
    for i, side in enumerate(box):
        if (values := statement.values(i, side)) is None:
            assert side.span is not None
            ends = np.linspace(side.span.low / 2, side.span.high / 2, 33) * 2
            values = [
                plain_value(statement.model.domains[i], own)
                for pair in pairwise(ends.tolist())
                if (own := side.between(*pair))
            ]
        columns.append(random.choice(np.array(values, dtype=np.int64), _SAMPLE))
    return np.array(columns)


def _candidates(statement: Statement, rows: Codes | None, clock: Clock) -> Iterator[Pair]:
    usual = _usual(statement)

    def from_rows(codes: Codes) -> Iterator[Pair]:
        for one in (point_in(codes, row) for row in range(codes.shape[1])):
            boxes = (usual, statement.box) if statement.is_possible(one) else ()
            yield from ((one, other) for box in boxes if (other := statement.partner(one, box, clock)) is not None)

    yield from from_rows(rows) if rows is not None else ()
    yield from from_rows((sample := _sample(statement, usual))[:, :_FIRST])
    if is_harmless(statement, statement.box, clock):
        return
    yield from from_rows(sample[:, _FIRST:])
    splitting = _Splitting(statement, clock)
    if usual != statement.box:
        yield from _first_boxes(splitting, usual, clock)
    yield from box_splitting((statement.box, statement.box), splitting.decide, clock)


def _first_boxes(splitting: _Splitting, box: Box, clock: Clock) -> Iterator[Pair]:
    """What a short search of a box finds."""
    left = count(_SAMPLE, -1)
    return box_splitting((box, box), lambda part: splitting.decide(part) if next(left) > 0 else (None, ()), clock)


def tidied(statement: Statement, pair: Pair, is_row: bool) -> Pair:
    """With as few differences as will do, and with short numbers that survive float32. A row of data stays."""
    one, other = pair
    for i in statement.free if not statement.direction else ():
        other = undone if statement.is_witness(one, undone := with_value(other, i, one[i])) else other
    for i, domain in enumerate(statement.model.domains):
        for moved in ((0,), (1,)) if i in statement.free else ((0, 1),):
            if (
                not domain.is_numeric
                or (is_row and 0 in moved)
                or not math.isfinite(number := doubles.from_bits((one, other)[moved[0]][i]))
            ):
                continue
            for digits, way in product(range(17), (1, -1)):
                code = doubles.bits(doubles.short(number, number + way * max(abs(number), 1e-3) / 10**digits / 10))
                tried = (
                    (with_value(one, i, code) if 0 in moved else one),
                    (with_value(other, i, code) if 1 in moved else other),
                )
                is_safe = domain.survives_float32(code) and statement.counterpart.domains[i].survives_float32(code)
                if is_safe and statement.is_witness(*tried):
                    one, other = tried
                    break
    return one, other


def witness(statement: Statement, rows: Codes | None, clock: Clock) -> Pair | None:
    """None proves the statement. `rows` are some that start a witness, if any are known."""
    return next(_candidates(statement, rows, clock), None)
