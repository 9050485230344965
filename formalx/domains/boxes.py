"""Points, subsets of a domain, boxes of such subsets, and the search that splits a box."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles
from formalx.core.clock import Clock

GAP, UNSEEN = -1, -2
"""In place of a code: the feature is left out, or has a value that the model never saw. No number has these bits."""

Point = tuple[int, ...]
"""The code of each feature's value."""

Codes = NDArray[np.signedinteger[Any]]
"""Many points, by feature and then by row."""

Part = TypeVar("Part")
Found = TypeVar("Found")


def point_in(codes: Codes, row: int) -> Point:
    return tuple(codes[:, row].tolist())


class Ends(NamedTuple):
    """A range of numbers, ends included. It may be infinite."""

    low: float
    high: float

    def nearest(self, number: float) -> float:
        return min(max(number, self.low), self.high)

    def in_json(self) -> list[float | None]:
        """An infinite end is null."""
        return [None if math.isinf(end) else end for end in self]


class Subset(NamedTuple):
    """Some values of one feature: single codes and, for a number, one finite range."""

    codes: tuple[int, ...] = ()
    span: Ends | None = None
    whole: bool = False
    """Whether the range holds only its whole numbers. Its ends are then whole too."""

    @classmethod
    def of_range(cls, low: float, high: float, whole: bool, codes: tuple[int, ...] = ()) -> Subset:
        low, high = max(low, -doubles.LARGEST), min(high, doubles.LARGEST)
        if whole and low <= high:
            low, high = float(math.ceil(low)), float(math.floor(high))
        return cls(codes, Ends(low + 0.0, high + 0.0), whole) if low <= high else cls(codes)

    def __bool__(self) -> bool:
        return self.span is not None or bool(self.codes)

    def holds(self, code: int) -> bool:
        if self.span is None or code in self.codes:
            return code in self.codes
        number = doubles.from_bits(code)
        return self.span.low <= number <= self.span.high and (not self.whole or number.is_integer())

    def holds_each(self, codes: Codes) -> NDArray[np.bool_]:
        held = np.isin(codes, self.codes)
        if self.span is not None:
            numbers = codes.view(np.float64)
            with np.errstate(invalid="ignore"):
                inside = (self.span.low <= numbers) & (numbers <= self.span.high)
                held |= inside & (numbers == np.floor(numbers)) if self.whole else inside
        return held

    def including(self, code: int) -> Subset:
        return self if self.holds(code) else self._replace(codes=(*self.codes, code))

    def between(self, low: float, high: float) -> Subset:
        """The part of the range that lies between two numbers, without the single codes."""
        if self.span is None:
            return Subset()
        return Subset.of_range(max(low, self.span.low), min(high, self.span.high), self.whole)

    def around(self, number: Fraction) -> list[float]:
        """The numbers of the range that are nearest to one that lies inside it, from below and from above."""
        nearest = float(number)
        if self.whole and abs(number) < 2**53:
            beside = [float(math.floor(number)), float(math.ceil(number))]
        else:
            beside = [doubles.before(nearest), nearest, doubles.after(nearest)]
        return [own + 0.0 for own in beside if self.holds(doubles.bits(own + 0.0))]


Box = Sequence[Subset]
"""A subset for each feature."""


def with_side(box: Box, feature: int, side: Subset) -> Box:
    return [*box[:feature], side, *box[feature + 1 :]]


def with_value(point: Point, feature: int, code: int) -> Point:
    return (*point[:feature], code, *point[feature + 1 :])


def box_at(point: Point) -> Box:
    return [Subset((code,)) for code in point]


def outside(box: Box, codes: Codes) -> NDArray[np.bool_]:
    """Which of many points are not in a box."""
    inside = np.ones(codes.shape[1], dtype=bool)
    for side, own in zip(box, codes, strict=True):
        inside &= side.holds_each(own)
    return ~inside


def box_splitting(
    start: Part, decide: Callable[[Part], tuple[Found | None, Sequence[Part]]], clock: Clock
) -> Iterator[Found]:
    """Whatever is found by splitting a box, depth first. This is branch and bound (Land and Doig, 1960).

    For each part, `decide` gives what it found there, if anything, and smaller parts that cover whatever it left
    unsettled. So every point that is not yet settled lies in a part on the stack. The last part is searched first.
    """
    stack = [start]
    while stack:
        clock.check()
        found, parts = decide(stack.pop())
        if found is not None:
            yield found
        stack += parts
