"""Formulas over the values of features, read on boxes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from formalx.core import doubles
from formalx.games.axes import Ends


class Side(NamedTuple):
    """Some values of one feature: a range of doubles, and single codes."""

    span: Ends | None
    codes: tuple[int, ...]

    def __bool__(self) -> bool:
        return self.span is not None or bool(self.codes)

    def holds(self, code: int) -> bool:
        return code in self.codes or bool(self.span and self.span.low <= doubles.from_bits(code) <= self.span.high)


Box = Mapping[int, Side]


class Among(NamedTuple):
    feature: int
    codes: frozenset[int]

    def parts(self, side: Side) -> tuple[Side, Side]:
        """Where it is true, and where it is false."""
        inside = tuple(code for code in side.codes if code in self.codes)
        return Side(None, inside), Side(side.span, tuple(code for code in side.codes if code not in self.codes))


class Compared(NamedTuple):
    """Of a feature whose codes are the bits of doubles. It is false where the number is missing."""

    feature: int
    sign: str
    number: float

    def parts(self, side: Side) -> tuple[Side, Side]:
        last = self.number if self.sign in ("<=", ">") else doubles.before(self.number)
        halves = [Ends(-math.inf, last), Ends(doubles.after(last), math.inf)]
        true, false = halves if "<" in self.sign else halves[::-1]
        inside = tuple(code for code in side.codes if true.low <= doubles.from_bits(code) <= true.high)
        outside = tuple(code for code in side.codes if code not in inside)
        return Side(meeting(side.span, true), inside), Side(meeting(side.span, false), outside)


class Gate(NamedTuple):
    op: str
    """"and", "or", "not", "xor" or "atleast"."""
    parts: tuple[Formula, ...]
    least: int = 0


Atom = Among | Compared
Formula = Atom | Gate


def meeting(one: Ends | None, other: Ends) -> Ends | None:
    both = one and Ends(max(one.low, other.low), min(one.high, other.high))
    return both if both and both.low <= both.high else None


def joined(sides: Sequence[Side]) -> Side | None:
    """Their union, with each single number as a code. None if it has several ranges."""
    spans = [side.span for side in sides if side.span]
    singles = (doubles.bits(low + 0.0) for low, high in spans if low == high)
    codes = (*singles, *(code for side in sides for code in side.codes))
    ranges = [span for span in spans if span.low < span.high]
    return None if ranges[1:] else Side(next(iter(ranges), None), codes)


def truth(formula: Formula, box: Box) -> bool | Atom:
    """The value throughout a box, or else an atom that it waits for."""
    if not isinstance(formula, Gate):
        true, false = formula.parts(box[formula.feature])
        return formula if true and false else bool(true)
    values = [truth(part, box) for part in formula.parts]
    count, waiting = values.count(True), [value for value in values if not isinstance(value, bool)]
    if formula.op in ("not", "xor"):
        return waiting[0] if waiting else count % 2 == (formula.op == "xor")
    least = {"and": len(values), "or": 1}.get(formula.op, formula.least)
    return count >= least or (count + len(waiting) >= least and waiting[0])


def atoms(formula: Formula) -> Iterator[Atom]:
    yield from (atom for part in formula.parts for atom in atoms(part)) if isinstance(formula, Gate) else [formula]


def cover(formula: Formula, box: Box, splits: int) -> list[Box] | None:
    """Disjoint boxes that make up the part of one where a formula holds. None if that takes more splits."""
    found, stack = [], [box]
    while stack and splits >= 0:
        if (verdict := truth(formula, box := stack.pop())) is True:
            found.append(box)
        elif verdict is not False:
            stack += [{**box, verdict.feature: side} for side in verdict.parts(box[verdict.feature])]
            splits -= 1
    return None if stack else found
