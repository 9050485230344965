"""What a step does to one column, in the step's own arithmetic."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles
from formalx.domains.library_input import is_na

Array = NDArray[Any]
"""Doubles, or objects where a column holds categories."""
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

UNKNOWN = object()
"""Stands for every category that the pipeline does not know."""


def floats(values: Array) -> Floats:
    """What is no number becomes NaN."""
    if values.dtype != object:
        return values
    return np.array([float(v) if isinstance(v, numbers.Real | np.bool_) else math.nan for v in values])


def is_nan(value: object) -> bool:
    return isinstance(value, float | np.floating) and bool(value != value)


def _key(value: object) -> object:
    """NaN is not equal to itself, so a dictionary finds it only if it is always the same object."""
    return math.nan if is_nan(value) or is_na(value) else value


def _matches(values: Array, mark: object) -> Flags:
    """Where scikit-learn finds a mark. NaN matches only NaN, and None only None, but pandas' NA matches both."""
    if is_na(mark):
        return _matches(values, math.nan) | _matches(values, None)
    if values.dtype == object:
        return np.array([is_nan(value) if is_nan(mark) else bool(value == mark) for value in values], dtype=bool)
    found: Flags = np.isnan(values) if is_nan(mark) else values == floats(np.array([mark], object))
    return found


def stranger(categories: Sequence[Any]) -> Any:
    """A value that is none of these, and is text if they are. Otherwise it is a whole number."""
    if texts := [value for value in categories if isinstance(value, str)]:
        return "?" + max(texts, key=len)
    taken = {*categories}
    return next(number for number in count() if number not in taken)


def _around(marks: Sequence[object]) -> Floats:
    """The cuts that give each number among these a cell of its own."""
    points = floats(np.array(marks, dtype=object))
    return np.concatenate([np.nextafter(points, -math.inf), points])


def last_below(function: Callable[[Floats], Floats], limits: Floats) -> Floats:
    """For each limit, the greatest double at which a rising function is at most that. Found by bisection, as algebra
    would miss the function's rounding."""

    def at(ranks: NDArray[np.int64]) -> Floats:
        return np.copysign(np.abs(ranks).view(np.float64), ranks)

    good, bad = (np.full(len(limits), doubles.rank(end)) for end in (-math.inf, math.inf))
    for _ in range(64 if len(limits) else 0):
        middle = (good >> 1) + (bad >> 1) + (good & bad & 1)
        passes = function(at(middle)) <= limits
        good, bad = np.where(passes, middle, good), np.where(passes, bad, middle)
    return at(good)


class Operation:
    constant: ClassVar[bool] = False
    """Whether it gives a number that is the same throughout each cell."""

    def __call__(self, values: Array) -> Array:
        return values

    def cuts(self, later: Floats) -> Floats:
        """Cuts of its input, between which it does one thing and its output crosses none of the later cuts."""
        return later

    @property
    def bends(self) -> Floats:
        """Further cuts of its input, between which it has one formula. Only a score that varies with it needs them."""
        return np.zeros(0)

    def refuses(self, values: Array) -> Flags:
        """Where the library raises an error."""
        return np.zeros(len(values), dtype=bool)

    def replaces(self, values: Array) -> Flags:
        """Where the output is a constant, whatever the input is within its cell."""
        return np.full(len(values), self.constant)


@dataclass(frozen=True)
class Admit(Operation):
    """A library's check of its input."""

    largest: float = doubles.LARGEST
    gaps: bool = True
    text: bool = False

    def __call__(self, values: Array) -> Array:
        return values if self.text else floats(values)

    def cuts(self, later: Floats) -> Floats:
        return np.append(later, [doubles.before(-self.largest), self.largest]) if self.largest < 1e308 else later

    def refuses(self, values: Array) -> Flags:
        read, gap = floats(values), _matches(values, math.nan)
        wrong: Flags = (np.abs(read) > self.largest) | np.where(gap, not self.gaps, np.isnan(read) & (not self.text))
        return wrong


@dataclass(frozen=True)
class Arithmetic(Operation):
    """Operations with constants that keep the order of numbers. With none, it only rounds to the type."""

    terms: Sequence[tuple[Any, Any]]
    dtype: type[np.floating[Any]]
    meaning: Sequence[tuple[Any, Any]] = ()
    """The terms for exact arithmetic, where the library has rounded some of them into one."""

    def __call__(self, values: Array) -> Floats:
        result = values.astype(self.dtype)
        for function, constant in self.terms:
            function(result, constant, out=result)
        return result.astype(np.float64)

    def cuts(self, later: Floats) -> Floats:
        """Rounding alone mostly changes half way between two numbers of the type, which saves the bisection."""
        if self.terms:
            return last_below(self, later)
        near = later.astype(self.dtype)
        halves = (
            near / 2.0
            + np.nextafter(near, np.where(near <= later, math.inf, -math.inf).astype(self.dtype)).astype(np.float64) / 2
        )
        found: Floats = np.where(self(halves) <= later, halves, np.nextafter(halves, -math.inf))
        wrong = ~((self(found) <= later) & (later < self(np.nextafter(found, math.inf))))
        found[wrong] = last_below(self, later[wrong])
        return found


class Power(NamedTuple):
    """`offset + factor * ((x + shift) ** exponent - 1) / exponent`, which at an exponent of 0 is a logarithm."""

    exponent: float
    shift: float = 0.0
    factor: float = 1.0
    offset: float = 0.0
    mirrored: float | None = None
    """As Yeo and Johnson have it: below 0 it is minus that of -x, at this other exponent."""


class Knots(NamedTuple):
    """Straight lines through some points. It is level outside them, and may jump where several have one x."""

    xs: Floats
    ys: Floats


@dataclass(frozen=True, eq=False)
class Rising(Operation):
    """A library's function that never falls, but for rounding. It is only ever given finite numbers that it takes."""

    name: str
    function: Callable[[Array], Any]
    dtype: type[np.floating[Any]]
    least: float = -math.inf
    """The least number that it takes."""
    meaning: Power | Knots | None = None
    """What it is without rounding, if that is known."""
    wobble: int = 8
    """Rounding may take it back and forth over a threshold, within so many doubles."""

    def __call__(self, values: Array) -> Floats:
        held = values.astype(self.dtype)
        result = np.where(low := held.astype(np.float64) < self.least, -math.inf, held.astype(np.float64))
        if (inside := np.isfinite(held) & ~low).any():
            result[inside] = np.ravel(self.function(held[inside])).astype(self.dtype)
        return result

    @property
    def _far(self) -> float:
        """A greater result is refused, as the steps after this one could overflow."""
        return 1e100 if self.dtype is np.float64 else 1e25

    def refuses(self, values: Array) -> Flags:
        with np.errstate(all="ignore"):
            return np.abs(self(values)) > self._far

    def cuts(self, later: Floats) -> Floats:
        """With those at which it starts to refuse."""
        limits = np.append(later, [doubles.before(-self._far), self._far])
        near = [last_below(self, limits)]
        for _ in range(self.wobble):
            near = [np.nextafter(near[0], -math.inf), *near, np.nextafter(near[-1], math.inf)]
        passes = self(np.ravel(near)).reshape(len(near), -1) <= limits
        return np.append(near[self.wobble], np.array(near[:-1])[passes[1:] != passes[:-1]])

    @property
    def bends(self) -> Floats:
        if isinstance(self.meaning, Knots):
            xs = self.meaning.xs
            return np.append(xs, np.nextafter([*xs[1:][np.diff(xs) == 0], xs[-1]], -math.inf))
        return np.array([doubles.before(0.0)] if self.meaning and self.meaning.mirrored is not None else [])


@dataclass(frozen=True)
class Replace(Operation):
    """The numbers of a range become one number, or NaN."""

    low: float
    high: float
    by: float

    def replaces(self, values: Array) -> Flags:
        return (self.low <= values) & (values <= self.high)

    def __call__(self, values: Array) -> Floats:
        return np.where(self.replaces(values), self.by, values)

    def cuts(self, later: Floats) -> Floats:
        return np.append(later, [doubles.before(self.low), self.high])


@dataclass(frozen=True)
class Fill(Operation):
    mark: object
    by: object

    def replaces(self, values: Array) -> Flags:
        return _matches(values, self.mark)

    def __call__(self, values: Array) -> Array:
        filled = values.astype(values.dtype if isinstance(self.by, numbers.Real) else object)
        filled[self.replaces(values)] = self.by
        return filled

    def cuts(self, later: Floats) -> Floats:
        return np.append(later, _around([self.mark]))


@dataclass(frozen=True)
class Flag(Operation):
    """1 at one value, and 0 elsewhere."""

    mark: object
    constant = True

    def __call__(self, values: Array) -> Floats:
        return _matches(values, self.mark).astype(np.float64)

    def cuts(self, later: Floats) -> Floats:
        return _around([self.mark])


@dataclass(frozen=True, eq=False)
class Rank(Operation):
    """How many of some rising cuts a number is above."""

    below: Floats
    constant = True

    def __call__(self, values: Array) -> Floats:
        return np.searchsorted(self.below, values).astype(np.float64)

    def cuts(self, later: Floats) -> Floats:
        return self.below


@dataclass(frozen=True, eq=False)
class Encode(Operation):
    categories: Sequence[object]
    codes: Sequence[float]
    unknown: float | None
    """The code of any other value, or None if that is refused."""
    gap: float | None = None
    """The code of a gap, where that differs."""
    whole: bool = False
    """Whether the other values must be whole numbers."""
    objects: bool = False
    """Whether the library holds the categories as Python objects. It then fails on a column of doubles."""
    constant = True

    @cached_property
    def _table(self) -> dict[object, float]:
        gaps = {} if self.gap is None else {math.nan: self.gap}
        return gaps | dict(zip(map(_key, self.categories), self.codes, strict=True))

    def __call__(self, values: Array) -> Floats:
        return np.array([self._table.get(_key(value), self.unknown) for value in values], dtype=np.float64)

    def refuses(self, values: Array) -> Flags:
        return np.array([self.unknown is None and _key(value) not in self._table for value in values], dtype=bool)

    def cuts(self, later: Floats) -> Floats:
        return _around(self.categories)


@dataclass(frozen=True, eq=False)
class Trace:
    """A column at some point of a pipeline: the user's column that it comes from, and how."""

    source: int
    dtype: np.dtype[Any] = field(default=np.dtype(np.float64))
    """What the library holds it in. Data in float32 is scaled in float32."""
    parent: Trace | None = None
    operation: Operation = field(default_factory=Operation)
    ends: dict[Trace, None] = field(default_factory=dict, repr=False)
    """All the traces from one column share this: those that go no further. A column that a later step drops is still
    read up to there, so the library can refuse its values."""

    def then(self, *operations: Operation, dtype: Any = None) -> Trace:
        trace = self
        for operation in operations or [Operation()]:
            self.ends.pop(trace, None)
            trace = Trace(self.source, self.dtype if dtype is None else np.dtype(dtype), trace, operation, self.ends)
            self.ends[trace] = None
        return trace

    def path(self) -> list[Trace]:
        """From the user's column to this one."""
        return [*(self.parent.path() if self.parent else ()), self]

    @property
    def stepped(self) -> bool:
        """Whether it takes only some separate values, as a code or a bin does."""
        return any(trace.operation.constant for trace in self.path())
