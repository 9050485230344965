"""Formulas over the values of features, read on boxes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Codes, Ends, Point, Subset, box_at, box_splitting, outside, point_in, with_side
from formalx.domains.domain import Domain

_SPLITS = 64
"""Past this many, a formula is not written out as boxes."""


class Among(NamedTuple):
    feature: int
    codes: frozenset[int]

    def parts(self, side: Subset) -> tuple[Subset, Subset]:
        """Where it is true, and where it is false."""
        inside = tuple(code for code in side.codes if code in self.codes)
        return Subset(inside), side._replace(codes=tuple(code for code in side.codes if code not in self.codes))


class Compared(NamedTuple):
    """Of a feature whose codes are the bits of doubles. It is false where the number is missing."""

    feature: int
    sign: str
    number: float

    @property
    def cut(self) -> float:
        """The last number below the place where its truth changes."""
        return self.number if self.sign in ("<=", ">") else doubles.before(self.number)

    def parts(self, side: Subset) -> tuple[Subset, Subset]:
        halves = [Ends(-math.inf, self.cut), Ends(doubles.after(self.cut), math.inf)]
        true, false = halves if "<" in self.sign else halves[::-1]
        inside = tuple(code for code in side.codes if true.low <= doubles.from_bits(code) <= true.high)
        outside = tuple(code for code in side.codes if code not in inside)
        return side.between(*true)._replace(codes=inside), side.between(*false)._replace(codes=outside)


class Gate(NamedTuple):
    op: str
    """"and", "or", "not", "xor" or "atleast"."""
    parts: tuple[Formula, ...]
    least: int = 0


Atom = Among | Compared
Formula = Atom | Gate


def _union(sides: Sequence[Subset]) -> Subset | None:
    """With each single number as a code. None if it has several ranges."""
    singles = (doubles.bits(side.span.low) for side in sides if side.span and side.span.low == side.span.high)
    codes = (*singles, *(code for side in sides for code in side.codes))
    ranges = [side for side in sides if side.span and side.span.low < side.span.high]
    return None if ranges[1:] else next(iter(ranges), Subset())._replace(codes=codes)


def evaluate(formula: Formula, box: Box) -> bool | Atom:
    """The value throughout a box, or else an atom that it waits for."""
    if not isinstance(formula, Gate):
        true, false = formula.parts(box[formula.feature])
        return formula if true and false else bool(true)
    values = [evaluate(part, box) for part in formula.parts]
    count, waiting = values.count(True), [value for value in values if not isinstance(value, bool)]
    if formula.op in ("not", "xor"):
        return waiting[0] if waiting else count % 2 == (formula.op == "xor")
    least = {"and": len(values), "or": 1}.get(formula.op, formula.least)
    return count >= least or (count + len(waiting) >= least and waiting[0])


def atoms(formula: Formula) -> Iterator[Atom]:
    yield from (atom for part in formula.parts for atom in atoms(part)) if isinstance(formula, Gate) else [formula]


def split_on(atom: Atom, box: Box) -> list[Box]:
    return [with_side(box, atom.feature, side) for side in atom.parts(box[atom.feature])]


def _cover(formula: Formula, box: Box) -> list[Box] | None:
    """Disjoint boxes that make up the part of one where a formula holds. None if that takes too many splits."""
    splits = 0

    def decide(part: Box) -> tuple[Box | None, Sequence[Box]]:
        nonlocal splits
        if isinstance(verdict := evaluate(formula, part), bool):
            return part if verdict else None, ()
        splits += 1
        return None, split_on(verdict, part) if splits <= _SPLITS else ()

    found = [*box_splitting(box, decide, Clock())]
    return found if splits <= _SPLITS else None


def cover(formulas: Sequence[Formula], box: Box) -> list[Box] | None:
    """The same where several formulas hold. One that is a single box by itself costs no split."""
    every, others = Gate("and", tuple(formulas)), []
    for i in {atom.feature for atom in atoms(every)}:
        codes = (code for code in box[i].codes if evaluate(every, with_side(box, i, Subset((code,)))) is not False)
        box = with_side(box, i, box[i]._replace(codes=tuple(codes)))
    for formula in formulas:
        own, named = _cover(formula, box) or [], [*{atom.feature for atom in atoms(formula)}]
        if len(own) == 1:
            box = own[0]
        elif own and len(named) == 1 and (side := _union([each[named[0]] for each in own])):
            box = with_side(box, named[0], side)
        else:
            others.append(formula)
    return _cover(Gate("and", tuple(others)), box)


def meets(formulas: Sequence[Formula], z: Point) -> bool:
    return all(evaluate(formula, box_at(z)) is True for formula in formulas)


def rows_meeting(formulas: Sequence[Formula], box: Box, codes: Codes) -> NDArray[np.bool_]:
    """Which rows of a table lie in a box and meet some formulas."""
    inside = ~outside(box, codes)
    for row in np.flatnonzero(inside).tolist() if formulas else ():
        inside[row] = meets(formulas, point_in(codes, row))
    return inside


def point_meeting(
    formulas: Sequence[Formula], box: Box, search: Callable[[Box], Point | None], clock: Clock
) -> Point | None:
    """A point of a box that meets some formulas, of the kind that a search finds. The search knows nothing of them, so
    where its point breaks one, the box is split on an undecided atom of that formula."""
    every = Gate("and", tuple(formulas))

    def decide(part: Box) -> tuple[Point | None, Sequence[Box]]:
        if evaluate(every, part) is False or (z := search(part)) is None:
            return None, ()
        if (broken := next((formula for formula in formulas if not meets([formula], z)), None)) is None:
            return z, ()
        atom = evaluate(broken, part)
        assert not isinstance(atom, bool)
        return None, split_on(atom, part)

    return next(box_splitting(box, decide, clock), None)


def simplified(formula: Formula) -> Formula:
    """Without gates of one part, and with the alternatives of one feature joined."""
    if not isinstance(formula, Gate):
        return formula
    parts = tuple(map(simplified, formula.parts))
    if formula.op == "or" and parts and all(isinstance(p, Among) and p[0] == parts[0][0] for p in parts):
        sets = [part for part in parts if isinstance(part, Among)]
        return Among(sets[0].feature, frozenset().union(*(part.codes for part in sets)))
    return parts[0] if len(parts) == 1 and formula.op in ("and", "or") else formula._replace(parts=parts)


def in_json(formula: Formula, domains: Sequence[Domain]) -> list[Any]:
    """As a certificate holds it."""
    if isinstance(formula, Gate):
        return [formula.op, *[formula.least] * (formula.op == "atleast"), *(in_json(p, domains) for p in formula.parts)]
    domain = domains[formula.feature]
    if isinstance(formula, Compared):
        return [formula.sign, domain.name, doubles.text(formula.number)]
    return ["in", domain.name, [*map(domain.text, sorted(formula.codes))]]
