"""Check a formalx certificate: `python -I -S checker.py FILE`. Exit 0: it holds; 1: it does not; 2: not a certificate.

This file stands alone, on the standard library of Python 3.11 or later, and computes in integers. It reads the
model and the statement as they are written, and takes nothing in the proof on trust.

A set of features *forces* a claim when the claim holds at every point that agrees with the observation on that
set. Those sets win the game. In the dual game, of contrasts, a set wins when the features outside it do not force
the claim. A *prime* wins, and no proper subset of it does. Sets are bit masks.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import traceback
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from decimal import Context
from fractions import Fraction
from functools import cache, cached_property, cmp_to_key, partial, reduce
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import accumulate, count, islice, pairwise, permutations
from itertools import product as grid
from math import ceil, floor, gcd, lcm, prod
from operator import ge, getitem, gt, itemgetter, le, lt, mul
from typing import Any, NamedTuple, Protocol, TypeVar

FORMAT, VERSION = "formalx/certificate", 1
BYTES = 2**26  # in a certificate, or in one line of a table's
DIGITS = 1_000  # in a number, and the size of its exponent
BITS = 2**13  # in a common denominator
FEATURES = 20_000
DEPTH = 100_000  # of the recursion in a diagram
WORK = 400_000_000  # for a model, and for each certificate; a unit is about a tenth of a microsecond

T = TypeVar("T")
Document = dict[str, Any]
Point = Sequence[int]  # the position of each feature's value
Box = list[Sequence[int]]  # the values that each feature may take


# Reading


class Malformed(ValueError):
    """This is not a certificate, or it is past a limit."""


class Unproved(Exception):
    """The proof does not show the statement."""


class Verdict(NamedTuple):
    ok: bool
    statement: str
    reason: str = ""

    def __bool__(self) -> bool:
        return self.ok


class Meter:
    """Work is paid for before it is done, so that a small file cannot take long."""

    def __init__(self) -> None:
        self.left = WORK

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise Malformed("checking it takes more work than the limit")


def effort(count: int, bits: int) -> int:
    """The work of multiplying `count` numbers that have `bits` bits in all."""
    return 20 + 4 * count + (bits >> 8) ** 2


def expect(condition: object, what: str) -> None:
    if not condition:
        raise Malformed(what)


def require(condition: object, what: str) -> None:
    if not condition:
        raise Unproved(what)


def shaped(value: object, shape: type[T], what: str) -> T:
    if not isinstance(value, shape) or (shape is int and isinstance(value, bool)):
        raise Malformed(f"{what} is absent, or is not of type {shape.__name__}")
    return value


def keyed(value: object, keys: str, what: str) -> Document:
    """An object that has no keys but these."""
    for key in (document := shaped(value, dict, what)):
        expect(key in keys.split(), f"{what} has the unknown key {key!a:.60}")
    return document


def places(names: object, what: str) -> dict[str, int]:
    """The position of each name in a list."""
    listed = shaped(names, list, what)
    expect(all(isinstance(name, str) for name in listed), f"{what} holds something that is not a name")
    expect(len(found := {name: i for i, name in enumerate(listed)}) == len(listed), f"{what} repeats a name")
    return found


def find(name: object, among: dict[str, T], what: str) -> T:
    expect(shaped(name, str, what) in among, f"{what} cannot be {name!a:.60}")
    return among[str(name)]


def whole(numbers: Sequence[object], meter: Meter) -> tuple[list[int], int]:
    """Exact numbers, as numerators over their least common denominator."""
    read, scale = [], 1
    for text in map(str, numbers):
        form = len(text) <= 2 * DIGITS + 2 and re.fullmatch(
            r"[-+]?(?:\d+/0*[1-9]\d*|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE]([-+]?\d+))?)", text, re.ASCII
        )
        if not form or abs(int(form[1] or 0)) > DIGITS:
            raise Malformed(f"{text!a:.60} is not a number, or is past the limit on digits")
        read.append(number := Fraction(text))
        scale = lcm(scale, number.denominator)
        expect(scale.bit_length() <= BITS, "a common denominator is past the limit on digits")
        meter.spend(100 + scale.bit_length() + number.numerator.bit_length())
    return [number.numerator * (scale // number.denominator) for number in read], scale


def members(mask: int) -> list[int]:
    return [i for i, bit in enumerate(bin(mask)[:1:-1]) if bit == "1"]


def shown(name: str) -> str:
    """A name that could pass for part of the sentence around it is quoted."""
    return name if re.fullmatch(r"[\w~.+-]+", name) else repr(name)


def braced(names: Iterable[str]) -> str:
    return "{" + ", ".join(map(shown, names)) + "}"


# Inequalities. A weight (order, top, bottom, ties) is ranked by its order, then by top / bottom, then by its ties.
# Weights multiply by adding orders and ties and multiplying ratios, which keeps their ranking: an ordered group.

Weight = tuple[int, int, int, int]
ONE = (0, 1, 1, 0)


def compare(a: Weight, b: Weight = ONE) -> int:
    return a[0] - b[0] or a[1] * b[2] - b[1] * a[2] or a[3] - b[3]


ranked = cmp_to_key(compare)


def product(*weights: Weight) -> Weight:
    orders, tops, bottoms, ties = zip(ONE, *weights, strict=True)
    return sum(orders), prod(tops), prod(bottoms), sum(ties)


def power(w: Weight, k: int) -> Weight:
    return (w[0] * k, w[1] ** k, w[2] ** k, w[3] * k) if k >= 0 else power((-w[0], w[2], w[1], -w[3]), -k)


class Inequality:
    """True where the base, times the weight of each feature's value, is above ONE.

    Only the base has odd ties, so that product is never ONE, and inverting every weight negates the inequality.
    """

    def __init__(self, base: Weight, tables: list[list[Weight]], negated: bool) -> None:
        self.base = power(base, -1 if negated else 1)
        self.tables = [[power(w, -1) for w in table] for table in tables] if negated else tables
        self.worst = [table.index(min(table, key=ranked)) for table in self.tables]
        sizes = [max((w[1] * w[2]).bit_length() - 1 for w in table) for table in [[base], *tables]]
        self.bits, self.widest = sum(sizes), max(sizes)
        self.cost = effort(len(tables), self.bits) + len(tables) * (abs(base[0]).bit_length() >> 11)

    def at(self, point: Point) -> Weight:
        return product(self.base, *map(getitem, self.tables, point))


def ceiling(w: Weight) -> Weight:
    """A weight that is no less. A long ratio is rounded up, and a short one stays exact."""
    shift = min(w[1], w[2]).bit_length() - 64
    return w if shift < 448 else (w[0], (w[1] >> shift) + 1, w[2] >> shift, w[3])


def knapsack(items: list[tuple[int, Weight]], budget: int, meter: Meter) -> Weight:
    """No product of weights whose costs add up to less than the budget is greater than this."""
    groups: dict[int, list[Weight]] = {}
    for cost, weight in sorted(items, key=lambda item: ranked(item[1]), reverse=True):
        if compare(weight) > 0 and (len(groups.setdefault(cost, [])) + 1) * cost < budget:
            groups[cost].append(weight)  # at one cost, the heaviest are taken first
    if len(groups) == 1:
        return product(*groups.popitem()[1])
    rest = sum(cost * len(weights) for cost, weights in groups.items())
    front = [(0, ONE)]  # rising in cost and in weight; it holds a match for every choice so far
    for cost, weights in sorted(groups.items(), reverse=True):
        heads = [*accumulate(map(ceiling, weights), lambda a, b: ceiling(product(a, b)), initial=ONE)]
        bits = sum(max(w[1].bit_length() for w in some) for some in (heads, [w for _, w in front]))
        meter.spend(len(front) * len(heads) * (effort(10, bits) + budget.bit_length() // 16))
        rest -= cost * len(weights)  # a choice that can afford all the rest has no use for being cheaper still
        pairs = [
            (max(c + k * cost, budget - 1 - rest), ceiling(product(w, head)))
            for k, head in enumerate(heads)
            for c, w in front
            if c + k * cost < budget
        ]
        front = []
        for c, w in sorted(pairs, key=itemgetter(0)):
            if not front or compare(w, front[-1][1]) > 0:
                if front and front[-1][0] == c:
                    front.pop()
                front.append((c, w))
    return front[-1][1]


def at_most_one(factors: list[Weight], items: list[tuple[int, Weight]], budget: int, meter: Meter) -> bool:
    """True only if the product is at most ONE, whichever items join it for less than the budget."""
    for rounded in (True, False):  # short numbers, rounded up, mostly show it
        own = [ceiling(w) if rounded else w for w in factors]
        priced = [(cost, ceiling(w) if rounded else w) for cost, w in items]
        bits = [sum(w[1].bit_length() + w[2].bit_length() for w in ws) for ws in (own, (w for _, w in priced))]
        meter.spend(effort(0, max(bits[0], bits[1] // 2)))  # an item is a ratio of two cells
        if compare(product(*own, knapsack(priced, budget, meter))) <= 0:
            return True
    return False


# Models. Each turns an observation and a claim into a Claim, which is all that the proof steps see of it.


Reader = Callable[..., tuple[str, list[int]]]  # gives a proof's next step, which must be one of the words passed


class Argument(Protocol):
    def within(self, box: Box) -> Argument:
        """The same argument, where the features take only these values."""

    def forces(self, fixed: int, step: Reader) -> None:
        """Follow steps of the model's own kind, which show that the claim holds with these features as observed."""


class Claim(NamedTuple):
    words: str
    values: dict[str, list[str]]  # of each feature that is a player
    x: Point
    holds: Callable[[Point], bool]  # by the definition
    cost: int  # the work of `holds` or of `settles`
    clauses: list[list[Inequality]] | None  # if given, the claim holds exactly where some member of each does
    settles: Callable[[Box], bool] = lambda box: False  # if true, the claim holds throughout the box
    argument: Argument | None = None
    numbers: Sequence[Sequence[Fraction | None]] = ()  # for an imported model, that of each value
    cases: Sequence[Argument] = ()  # in place of `argument`: the claim holds wherever any one of these shows it
    known: Knowledge | None = None


def asserted(stated: Document, classes: dict[str, int]) -> tuple[str, list[int], str]:
    """A claim about a classifier: its kind, its classes with any winner first, and its words."""
    kind, names = stated["kind"], stated.get("classes")
    keyed(stated, "kind contrastive fixed given " + ("winner over" if kind == "dominates" else "classes"), "the claim")
    if kind == "dominates":
        names = [stated.get("winner"), *shaped(stated.get("over"), list, '"over"')]
    named = [find(name, classes, "a class") for name in places(names, "the claim")]
    names = shaped(names, list, "the claim")
    if kind == "dominates":
        return kind, named, f"{shown(names[0])} dominates {braced(names[1:])}"
    if kind == "not" and len(named) == 1:
        return kind, named, f"{braced(names)} is not exactly the prediction"
    expect(named if kind == "prediction" else (kind, len(named)) == ("undecided", 2), "the claim is unknown")
    return kind, named, f"{braced(names)} {'is exactly the prediction' if kind == 'prediction' else 'are undecided'}"


class Law(NamedTuple):
    """The bounds of a distribution, as numerators over `scale`."""

    lower: list[int]
    upper: list[int]
    scale: int


def tightened(cells: Iterable[object], meter: Meter) -> Law:
    """The bounds that some distribution attains. A precise one that sums to within 0.02 of 1 stands as written."""
    pairs = [cell if isinstance(cell, list) else [cell, cell] for cell in cells]
    expect(all(len(pair) == 2 for pair in pairs), "a probability is neither a number nor [lower, upper]")
    bounds, one = whole([bound for pair in pairs for bound in pair], meter)
    lower, upper = bounds[::2], bounds[1::2]
    intervals, least, most = list(zip(lower, upper, strict=True)), sum(lower), sum(upper)
    expect(all(0 <= low <= high <= one for low, high in intervals), "an interval is not one of probabilities")
    if least == most and 50 * abs(least - one) <= one:
        return Law(lower, upper, one)
    expect(least <= one <= most, "no distribution fits a set of intervals")
    lower = [max(low, one - most + high) for low, high in intervals]
    return Law(lower, [min(high, one - least + low) for low, high in intervals], one)


class Credal:
    """A naive credal classifier. L(y) and U(y) are the products of a class's lower and upper bounds at a point."""

    title = "naive credal classifier"

    def __init__(self, document: Document, meter: Meter) -> None:
        prior, features = (shaped(document.get(key), dict, f'"{key}"') for key in ("prior", "features"))
        self.classes, law = places([*prior], "the classes"), tightened(prior.values(), meter)
        self.prior = [Law([law.lower[y]], [law.upper[y]], law.scale) for y in range(len(prior))]
        self.values: dict[str, dict[str, int]] = {}
        self.laws: dict[str, list[Law]] = {}
        for name in places([*features], "the features"):
            self.values[name] = places([*shaped(features[name], dict, "a feature")], "a feature's values")
            rows = [shaped(row, dict, "a value of a feature") for row in features[name].values()]
            expect(all(row.keys() == prior.keys() for row in rows), "a value lacks one probability for each class")
            self.laws[name] = [tightened([row[y] for row in rows], meter) for y in prior]
        self.cells = 1 + sum(map(len, self.values.values()))
        self.known: dict[object, Inequality] = {}

    def dominance(self, seen: tuple[str, ...], y: int, r: int, strict: bool, negated: bool, meter: Meter) -> Inequality:
        """L(y) >= U(r) and, if strict, U(y) > L(r).

        Orders settle zeros: U(y) = 0 fails the strict test; else U(r) = 0 passes; else L(y) = 0 fails. Then the
        ratio L(y) / U(r) decides. At exactly 1, the strict test passes only if some interval has width.
        """

        def weights(laws: list[Law]) -> Iterator[Weight]:
            own, rival, many = laws[y], laws[r], len(seen) + 2
            for ly, uy, lr, ur in zip(own.lower, own.upper, rival.lower, rival.upper, strict=True):
                top, bottom = (ly * rival.scale, ur * own.scale) if ly and ur else (1, 1)
                meter.spend(100 + top.bit_length() + bottom.bit_length())
                order, common = (not ur) * many - (not ly) - (strict and not uy) * many**2, gcd(top, bottom)
                yield order, top // common, bottom // common, 2 * (strict and (ly < uy or lr < ur))

        if (key := (seen, y, r, strict, negated)) not in self.known:
            if len(self.known) * self.cells > 1_000_000:
                self.known.clear()
            base = product(*weights(self.prior), (0, 1, 1, -1 if strict else 1))
            self.known[key] = Inequality(base, [[*weights(self.laws[name])] for name in seen], negated)
        return self.known[key]

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        observed = shaped(at, dict, '"at"')
        x = {name: find(v, find(name, self.values, "a feature"), "a value") for name, v in observed.items()}
        seen, everyone = tuple(name for name in self.values if name in x), self.classes.values()
        kind, named, words = asserted(stated, self.classes)
        strict = kind in ("prediction", "not")
        involved = everyone if strict else named
        bits = sum(max(law.scale for law in laws).bit_length() for laws in [self.prior, *map(self.laws.__getitem__, x)])
        tests = len(involved) * (len(involved) if strict else 1)
        meter.spend(cost := len(involved) * effort(len(x), bits) + tests * effort(0, 2 * bits) // 4)
        meter.spend(tests * len(x))
        laws = {y: [self.prior[y], *(self.laws[name][y] for name in seen)] for y in involved}
        lower = {y: [law.lower for law in laws[y]] for y in involved}
        upper = {y: [law.upper for law in laws[y]] for y in involved}
        scale = {y: prod(law.scale for law in laws[y]) for y in involved}

        def holds(point: Point) -> bool:
            z = 0, *point
            low = {y: prod(map(getitem, lower[y], z)) for y in involved}
            high = {y: prod(map(getitem, upper[y], z)) for y in involved}

            def dominates(y: int, r: int) -> bool:
                return bool(low[y] * scale[r] >= high[r] * scale[y])

            if kind == "dominates":
                return all(dominates(named[0], r) for r in named[1:])
            if kind == "undecided":
                return not dominates(*named) and not dominates(*named[::-1])
            beaten = {r for r in everyone if any(dominates(y, r) and not dominates(r, y) for y in everyone)}
            return (set(everyone) - beaten == set(named)) == (kind == "prediction")

        def test(y: int, r: int, negated: bool = False) -> Inequality:
            return self.dominance(seen, y, r, strict, negated, meter)

        if kind == "dominates":
            clauses = [[test(named[0], r)] for r in named[1:]]
        elif kind == "not":
            expect(len(everyone) > 1, "the one class is always the prediction")
            clauses = [[test(named[0], r, negated=True) for r in everyone if r != named[0]]]
        else:
            # Strict dominance is transitive, so a class that is beaten is beaten by a member of the prediction.
            clauses = [[test(y, r, negated=True)] for y, r in permutations(named, 2)]
            clauses += [[test(y, r) for y in named] for r in involved if r not in named]
        return Claim(words, {name: [*self.values[name]] for name in seen}, [x[n] for n in seen], holds, cost, clauses)


def rounded(value: Fraction, bits: int = 53, way: Callable[[Fraction], int] = round) -> Fraction:
    """The nearest binary floating-point number with so many bits, ties to even; or the one at its floor or ceiling."""
    size = abs(value.numerator).bit_length() - value.denominator.bit_length()
    unit = Fraction(2) ** max(size + (abs(value) >= Fraction(2) ** size) - bits, -1074)
    return way(Fraction(value, unit)) * unit


LARGEST, TINY = Fraction(2**1024 - 2**971), Fraction(1, 2**1075)  # the greatest double, and half the least


def exact(number: object, meter: Meter) -> Fraction:
    (top,), bottom = whole([number], meter)
    return Fraction(top, bottom)


def double(number: object, meter: Meter) -> Fraction:
    """A decimal stands for the double that is nearest to it."""
    expect(abs(value := rounded(exact(number, meter))) <= LARGEST, "a number is too large for a double")
    return value


class Value(NamedTuple):
    name: str
    cell: int
    number: Fraction = Fraction(0)


class Column:
    """A feature of an imported model. Its cells are ranges of doubles, each up to and with a cut, or the categories
    and then any other; and last, missing."""

    def __init__(self, document: object, meter: Meter) -> None:
        stored = keyed(document, "name missing values unseen cuts accepts bounds", "a feature")
        self.name, self.numeric = shaped(stored.get("name"), str, "a feature's name"), "values" not in stored
        self.gaps = find(stored.get("missing"), {"refused": 0, "accepted": 1, "possible": 2}, '"missing"')
        self.cells = {} if self.numeric else places(stored["values"], "a feature's values")
        self.unseen = self.numeric or find(stored.get("unseen"), {"refused": 0, "accepted": 1, "whole": 1}, '"unseen"')
        for name in ("?",) if self.numeric else ("(other)", "?"):
            while name in self.cells:
                name = f"({name})"
            self.cells[name] = len(self.cells)
        self.written = [*map(str, shaped(stored.get("cuts", []), list, '"cuts"'))]
        self.cuts = [double(cut, meter) for cut in self.written]
        expect(self.numeric or not self.cuts, "a feature has both categories and cuts")
        expect(all(a < b for a, b in pairwise(self.cuts)), "the cuts of a feature do not rise")
        self.size, ends = len(self.cuts) + len(self.cells) + self.numeric, []
        for key in ("accepts", "bounds") if self.numeric else ():
            expect(len(pair := shaped(stored.get(key), list, f'"{key}"')) == 2, f'"{key}" is not [low, high]')
            ends.append(
                [2 * s * LARGEST if end is None else double(end, meter) for s, end in zip((-1, 1), pair, strict=True)]
            )
        self.accepts = ends[0] if ends else []
        self.span = [max([-LARGEST, *(low for low, _ in ends)]), min([LARGEST, *(high for _, high in ends)])]
        expect(self.span[0] <= self.span[1], "a feature has no value")

    def read(self, text: object, meter: Meter) -> Value:
        name = shaped(text, str, "a value")
        if name in self.cells or not self.numeric:
            cell = find(name, self.cells, "a value") + self.size - len(self.cells)
            expect(self.gaps if cell == self.size - 1 else self.unseen or cell < self.size - 2, "a value is refused")
            return Value(name, cell)
        number = {"inf": 2 * LARGEST, "-inf": -2 * LARGEST}.get(name) or double(name, meter)
        expect(self.accepts[0] <= number <= self.accepts[1], "a number is one that the model refuses")
        return Value(name, bisect_left(self.cuts, number), number)

    def domain(
        self, seen: Value, marks: Sequence[Fraction] = ()
    ) -> tuple[list[Value], list[tuple[int, Fraction, Fraction]]]:
        """What the feature ranges over, once widened to hold the observed value: single values, and for numbers
        each cell with its ends. A cell is parted after each of the `marks`."""
        last, known = self.size - 1, [] if self.numeric else [*self.cells][:-2]
        single = [Value(name, cell) for cell, name in enumerate(known)]
        single += [Value([*self.cells][-1], last)] * (self.gaps == 2)
        number = [max(-LARGEST, min(LARGEST, seen.number))] * (self.numeric and seen.cell < last)
        if not self.numeric:
            return single, []
        low, high = min([self.span[0], *number]), max([self.span[1], *number])
        first, stop = bisect_left(self.cuts, low), bisect_left(self.cuts, high)
        ranges = [*zip(count(first), [low, *self.above[first:stop]], [*self.cuts[first:stop], high])]
        for mark in marks:
            above = rounded(mark + TINY, way=ceil)
            parted = ([(c, a, mark), (c, above, b)] if a <= mark < b else [(c, a, b)] for c, a, b in ranges)
            ranges = [part for parts in parted for part in parts]
        return single, ranges

    @cached_property
    def above(self) -> list[Fraction]:
        return [rounded(cut + TINY, way=ceil) for cut in self.cuts]


def number(value: Fraction, cell: int) -> Value:
    return Value(str(Context(17).divide(value.numerator, value.denominator)), cell, value)  # 17 digits fix a double


def numbers_of(column: Column, values: Iterable[Value]) -> list[Fraction | None]:
    return [value.number if column.numeric and value.cell < column.size - 1 else None for value in values]


Marks = dict[str, list[Fraction]]
SIGNS: dict[str, Callable[[Fraction, Fraction], bool]] = {"<": lt, "<=": le, ">": gt, ">=": ge}


def marks_of(stated: Document, meter: Meter) -> Marks:
    """For each feature, the doubles after which a comparison in what is given changes its value."""
    marks, stack = dict[str, set[Fraction]](), [stated.get("given")]
    while stack:
        meter.spend(50)
        if isinstance(part := stack.pop(), list) and len(part) == 3 and part[0] in [*SIGNS]:
            n, own = double(part[2], meter), marks.setdefault(shaped(part[1], str, "a feature"), set())
            own.add(n if part[0] in ("<=", ">") else rounded(n - TINY, way=floor))
            meter.spend(200 * len(own))
        elif isinstance(part, list):
            stack += part[1:]
    return {name: sorted(own) for name, own in marks.items()}


class Imported:
    """It predicts the class of greatest score. One class dominates another if it would be picked of the two."""

    def __init__(self, document: Document, meter: Meter) -> None:
        self.classes = places(document.get("classes"), "the classes")
        self.columns = [Column(feature, meter) for feature in shaped(document.get("features"), list, '"features"')]
        self.names = places([column.name for column in self.columns], "the features")
        self.first = find(document.get("ties"), {"first": True, "last": False}, '"ties"')
        self.base = shaped(document.get("base"), list, '"base"')
        expect(len(self.base) == len(self.classes) > 1, '"base" lacks a number for each of two or more classes')

    def keeps_ties(self, y: int, r: int) -> bool:
        return (y < r) == self.first

    def pick(self, scores: dict[int, Fraction]) -> int:
        return max(scores, key=lambda y: (scores[y], -y if self.first else y))

    def upheld(self, kind: str, named: list[int], scores: dict[int, Fraction]) -> bool:
        if kind == "dominates":
            return all(self.pick({k: scores[k] for k in sorted([named[0], r])}) == named[0] for r in named[1:])
        return kind != "undecided" and (named == [self.pick(scores)]) == (kind == "prediction")

    def read(self, at: object, stated: Document, meter: Meter) -> tuple[list[Value], str, list[int], list[int], str]:
        """The observation; and the claim's kind, classes, rivals and words."""
        expect((observed := shaped(at, dict, '"at"')).keys() == self.names.keys(), '"at" does not give the features')
        kind, named, words = asserted(stated, self.classes)
        if kind == "not" and len(self.classes) == 2:
            kind, named = "prediction", [1 - named[0]]
        rivals = named[1:] if kind == "dominates" else [r for r in self.classes.values() if r != named[0]]
        return [column.read(observed[column.name], meter) for column in self.columns], kind, named, rivals, words


class Additive(Imported):
    """A score is the base, plus for each feature a polynomial in its number, which depends on its cell."""

    title = "additive model"

    def __init__(self, document: Document, meter: Meter) -> None:
        super().__init__(document, meter)

        def sized(value: object, size: int) -> list[Any]:
            expect(len(items := shaped(value, list, '"terms"')) == size, '"terms" lacks a feature, a cell or a class')
            return items

        def polynomial(value: object) -> list[Fraction]:
            expect(len(numbers := shaped(value, list, "a term")) <= 3, "a term has more than three coefficients")
            return [exact(n, meter) for n in numbers] + [Fraction(0)] * (3 - len(numbers))

        self.base = [exact(n, meter) for n in self.base]
        self.terms = [
            [[*map(polynomial, sized(row, len(self.classes)))] for row in sized(table, column.size)]
            for column, table in zip(self.columns, sized(document.get("terms"), len(self.columns)), strict=True)
        ]
        for column, table in zip(self.columns, self.terms, strict=True):
            varies = any(any(p[1:]) for row in table for p in row)
            expect(not varies or (column.numeric and max(map(abs, column.accepts)) <= LARGEST), "a term is unbounded")
        self.unit = 1  # a multiple of every denominator
        for bottom in {n.denominator for t in [[[self.base]], *self.terms] for row in t for p in row for n in p}:
            meter.spend(effort(0, 0) + self.unit.bit_length() * bottom.bit_length() // 2000)
            self.unit = lcm(self.unit, bottom)

    def term(self, i: int, value: Value, y: int) -> Fraction:
        a, b, c = self.terms[i][value.cell][y]
        return a + value.number * (b + c * value.number) if b or c else a

    def values(self, i: int, seen: Value, y: int, rivals: list[int], marks: Marks, meter: Meter) -> list[Value]:
        """The observed value, and those at which a lead can be least: a range's ends, and around a turning point."""
        values, ranges = self.columns[i].domain(seen, marks.get(self.columns[i].name, ()))
        meter.spend((1 + len(values) + 4 * len(ranges)) * len(self.classes) * (500 + self.unit.bit_length() // 50))
        for cell, low, high in ranges:
            terms = self.terms[i][cell]
            bent = [r for r in rivals if terms[y][2] > terms[r][2]]
            turns = [Fraction(terms[r][1] - terms[y][1], 2 * (terms[y][2] - terms[r][2])) for r in bent]
            inside = [rounded(turn, way=way) for turn in turns if low < turn < high for way in (floor, ceil)]
            meter.spend(len(inside) * len(self.classes) * (500 + self.unit.bit_length() // 50))
            values += [number(n, cell) for n in [low, high, *inside]]
        return [seen, *(value for value in dict.fromkeys(values) if value[1:] != seen[1:])]

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        x, kind, named, rivals, words = self.read(at, stated, meter)
        varies = kind == "not" and any(any(p[1:]) for table in self.terms for row in table for p in row)
        expect(not varies, "a class can win between the ends of a range, so no proof of this claim is known")
        marks, y = marks_of(stated, meter), named[0]
        values = [self.values(i, seen, y, rivals, marks, meter) for i, seen in enumerate(x)]
        terms = {k: [[self.term(i, v, k) for v in own] for i, own in enumerate(values)] for k in [y, *rivals]}
        scale = self.unit * max((v.number.denominator for own in values for v in own), default=1) ** 2

        def scaled(n: Fraction) -> int:
            return n.numerator * (scale // n.denominator)

        base = {k: scaled(self.base[k]) for k in sorted(terms)}
        tables = {k: [[*map(scaled, row)] for row in terms[k]] for k in terms}

        def holds(point: Point) -> bool:
            return self.upheld(kind, named, {k: Fraction(base[k] + sum(map(getitem, tables[k], point))) for k in base})

        def test(r: int) -> Inequality:
            leads = [
                [(a - b, 1, 1, 0) for a, b in zip(*rows, strict=True)]
                for rows in zip(tables[y], tables[r], strict=True)
            ]
            return Inequality((base[y] - base[r], 1, 1, 1 if self.keeps_ties(y, r) else -1), leads, kind == "not")

        names = {column.name: [v.name for v in own] for column, own in zip(self.columns, values, strict=True)}
        cost = len(base) * (100 + len(x) * (2 + scale.bit_length() // 2000))
        clauses = [[*map(test, rivals)]] if kind == "not" else [[test(r)] for r in rivals]
        return Claim(words, names, [0] * len(x), holds, cost, clauses, numbers=[*map(numbers_of, self.columns, values)])


def cells_between(edges: Sequence[int], size: int) -> int:
    """The cells from the first edge up to the second, from the third up to the fourth, and so on, as a mask."""
    expect(len(edges) % 2 == 0 and all(a < b for a, b in pairwise([-1, *edges, size + 1])), "edges do not rise")
    return sum((1 << stop) - (1 << start) for start, stop in zip(edges[::2], edges[1::2], strict=True))


def exponential(x: Fraction, bits: int) -> Fraction:
    """For x <= 0: e to the x, rounded. Its series is taken at x / 256, in 200 bits, and squared eight times."""
    total = term = one = 1 << 200
    for k in range(1, 50):
        total += (term := term * (max(x, Fraction(-100)) * one // 256) // (one * k))
    for _ in range(8):
        total = total * total >> 200
    return rounded(Fraction(total, one), bits)


class Lead(NamedTuple):
    """A bound on a rival's lead, rounding included. Where it is below 0, the rival is not picked."""

    constant: int
    values: list[
        list[int]
    ]  # by tree: 0, and then its leaves' from the least up. Bit k of a set of leaves is item k + 1
    needs: list[list[dict[int, int]]]  # likewise: for each feature on the path to a leaf, the cells that lead there
    groups: list[list[tuple[int, int, int]]]  # by feature: a tree, some cells, and its leaves that do not need those

    def narrowed(self, reached: list[int], i: int, cells: int) -> list[int]:
        """The leaves of each tree that are still reached once a feature is kept to these cells."""
        reached = [*reached]
        for tree, need, others in self.groups[i]:
            if not need & cells:
                reached[tree] &= others
        return reached

    def bound(self, reached: list[int]) -> int:
        return self.constant + sum(map(getitem, self.values, map(int.bit_length, reached)))


class Ensemble(Imported):
    """A score is the base, plus one leaf of each tree in turn, and then divided. Each result is rounded as a float."""

    title = "tree ensemble"

    def __init__(self, document: Document, meter: Meter) -> None:
        super().__init__(document, meter)
        self.bits = find(document.get("precision"), {"double": 53, "single": 24}, '"precision"')
        self.softmax = shaped(document.get("softmax"), bool, '"softmax"')
        self.divisor, read = double(document.get("divisor"), meter), dict[str, Fraction]()
        expect(self.divisor == 1 or (self.bits == 53 and 1 < self.divisor * 2**30 < 2**60), '"divisor" is out of range')

        def value(n: object) -> Fraction:
            if (text := str(n)) not in read:
                read[text] = double(text, meter)
                expect(abs(read[text]) < 2**100 and rounded(read[text], self.bits) == read[text], "a leaf is no float")
            return read[text]

        base, trees = [*map(value, self.base)], []
        for tree in shaped(document.get("trees"), list, '"trees"'):
            first = shaped(keyed(tree, "class nodes", "a tree").get("class"), int, "a tree's class")
            nodes, paths, leaves = shaped(tree.get("nodes"), list, '"nodes"'), {0: dict[int, int]()}, []
            for place, node in enumerate(nodes):
                expect(place in paths and shaped(node, list, "a node"), "a node is empty, or is not the child of one")
                meter.spend(50 + 10 * (len(path := paths.pop(place)) + len(node)))
                if not isinstance(node[-1], list):
                    expect(0 <= first <= len(base) - len(node), "a leaf adds to something that is no class")
                    leaves += [(path, dict(enumerate(map(value, node), first)))] * all(path.values())
                    continue
                i, *children = (shaped(n, int, "a number in a split") for n in node[:-1])
                expect(0 <= i < len(self.columns) and len(children) == 2, "a split lacks its feature or a child")
                meter.spend((size := self.columns[i].size) * (1 + len(node[-1])) // 200)
                left = cells_between([shaped(edge, int, "an edge") for edge in node[-1]], size)
                for child, cells in zip(children, (left, ~left), strict=True):
                    expect(place < child < len(nodes) and child not in paths, "a child is not a new, later node")
                    paths[child] = path | {i: path.get(i, (1 << size) - 1) & cells}
            expect(leaves, "a tree has no leaf")
            trees.append(leaves)
        self.unit = max(n.denominator for n in read.values())  # from here, numbers are whole multiples of 1 / unit
        whole_of = {n: n.numerator * (self.unit // n.denominator) for n in read.values()}
        self.base = [whole_of[n] for n in base]
        self.trees = [[(path, {k: whole_of[n] for k, n in adds.items()}) for path, adds in tree] for tree in trees]
        self.largest = [abs(n) for n in self.base]  # bounds each class's running sum
        self.drift = [0] * len(base)  # twice what rounding can change its score by, times 2 ** bits
        for tree in self.trees:
            for k in {k for _, adds in tree for k in adds}:
                self.largest[k] += max(abs(adds.get(k, 0)) for _, adds in tree)
                self.drift[k] += 2 * self.largest[k]
        expect(max(self.largest) < self.unit << 100 and len(trees) < 2**22, "the scores are past the limit")
        self.leaves = sum(len(path) + 5 for tree in self.trees for path, _ in tree)
        self.nodes = [
            [
                n if isinstance(n[-1], list) else dict(enumerate(map(whole_of.get, map(value, n)), t["class"]))
                for n in t["nodes"]
            ]
            for t in document["trees"]
        ]
        self.known: dict[tuple[int, int], Lead] = {}

    def scores(self, cells: Sequence[int], meter: Meter) -> dict[int, Fraction]:
        sums, walked = [*self.base], 0
        for nodes in self.nodes:
            node = nodes[0]
            while isinstance(node, list):
                node, walked = nodes[node[2 - bisect_right(node[3], cells[node[0]]) % 2]], walked + 3
            for k, n in node.items():
                total, walked = sums[k] + n, walked + 5
                if (extra := abs(total).bit_length() - self.bits) > 0:  # to the nearest, and from half way to even
                    total = (total + (1 << extra - 1) - 1 + (total >> extra & 1)) >> extra << extra
                sums[k] = total
        meter.spend(walked + 200 * len(sums))
        return {k: rounded(Fraction(total, self.unit * self.divisor), self.bits) for k, total in enumerate(sums)}

    def pick(self, scores: dict[int, Fraction]) -> int:
        """With softmax, scores that nearly tie can round to one probability. They are added as doubles."""
        best, total = max(scores.values()), Fraction(0)
        if not self.softmax or not any(0 < (best - score) * 2 ** (self.bits - 3) <= 1 for score in scores.values()):
            return super().pick(scores)
        powers = {k: exponential(rounded(score - best, self.bits), self.bits) for k, score in scores.items()}
        for n in powers.values():
            total = rounded(total + n)
        return super().pick({k: rounded(Fraction(n, rounded(total, self.bits)), self.bits) for k, n in powers.items()})

    def lead(self, y: int, r: int, meter: Meter) -> Lead:
        """`slack` covers the rounding of the sums, of the division and of softmax. Leaves that are multiples of `grid`
        add up with no rounding, and unequal such sums stay unequal when divided, so those need no slack."""
        if (y, r) in self.known:
            return self.known[y, r]
        meter.spend(10 * self.leaves + sum(len(tree) ** 2 for tree in self.trees) // 100)
        largest = max(self.largest[y], self.largest[r], self.unit >> 100, ceil(self.unit * self.divisor) * self.softmax)
        slack = (self.drift[y] + self.drift[r] + 16 * largest >> self.bits) + 1
        grid = 1 << max(0, largest.bit_length() + 3 - self.bits)

        def most(adds: dict[int, int]) -> int:
            own, theirs = adds.get(y, 0), adds.get(r, 0)
            return theirs - own + slack * (not self.softmax and bool(own % grid or theirs % grid))

        constant = most(dict(enumerate(self.base))) + (slack if self.softmax else -self.keeps_ties(y, r))
        lead = Lead(constant, [], [], [[] for _ in self.columns])
        for tree in self.trees:
            if any(y in adds or r in adds for _, adds in tree):
                leaves, groups = sorted(tree, key=lambda leaf: most(leaf[1])), dict[tuple[int, int], int]()
                for k, (path, _) in enumerate(leaves):
                    for need in path.items():
                        groups[need] = groups.get(need, 0) | 1 << k
                for (i, cells), needing in groups.items():
                    lead.groups[i].append((len(lead.values), cells, (1 << len(leaves)) - 1 ^ needing))
                lead.values.append([0, *(most(adds) for _, adds in leaves)])
                lead.needs.append([{}, *(path for path, _ in leaves)])
        if len(self.known) * self.leaves > 20_000_000:
            self.known.clear()
        return self.known.setdefault((y, r), lead)

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        x, kind, named, rivals, words = self.read(at, stated, meter)
        meter.spend(sum(column.size for column in self.columns) * 10)
        marks, domains, observed = marks_of(stated, meter), list[list[Value]](), []
        for column, seen in zip(self.columns, x, strict=True):
            single, ranges = column.domain(seen, own := marks.get(column.name, []))
            ends = [
                Value(column.written[c], c, high) if column.cuts[c : c + 1] == [high] else number(high, c)
                for c, _, high in ranges
            ]
            parts = {(v.cell, bisect_left(own, v.number)): v for v in [*ends, *single, seen]}
            domains.append([*parts.values()])
            observed.append(domains[-1].index(seen))
        cells = [[value.cell for value in domain] for domain in domains]

        def holds(point: Point) -> bool:
            return self.upheld(kind, named, self.scores([*map(getitem, cells, point)], meter))

        values = {column.name: [v.name for v in domain] for column, domain in zip(self.columns, domains, strict=True)}
        boxes = Boxes(
            self,
            cells,
            [seen.cell for seen in x],
            named[0],
            rivals,
            kind == "dominates",
            meter,
            [range(len(own)) for own in cells],
        )
        claim = Claim(words, values, observed, holds, 100, None, numbers=[*map(numbers_of, self.columns, domains)])
        if kind == "not":
            return claim._replace(cases=[boxes._replace(y=r, rivals=named) for r in rivals])
        return claim._replace(argument=boxes)


class Boxes(NamedTuple):
    """For each rival, boxes of cells are cut in two until the rival is seen to lose throughout each."""

    model: Ensemble
    cells: list[list[int]]  # of each feature's domain
    seen: list[int]
    y: int
    rivals: list[int]
    alone: bool  # whether each rival is taken alone with y, and not among all the classes
    meter: Meter
    sides: Box  # the values that each feature takes

    def within(self, box: Box) -> Boxes:
        return self._replace(sides=box)

    def root(self, lead: Lead, fixed: int) -> tuple[list[int], list[int]]:
        """A box, as a mask of cells for each feature, and the leaves that it reaches."""
        self.meter.spend(
            sum(map(len, lead.groups)) + sum(map(len, self.cells)) + len(self.seen) * (20 + len(lead.values) // 16)
        )
        free = [sum({1 << cells[k] for k in side}) for cells, side in zip(self.cells, self.sides, strict=True)]
        box = [1 << c if fixed >> i & 1 else free[i] for i, c in enumerate(self.seen)]
        reached = [(1 << len(values) - 1) - 1 for values in lead.values]
        for i, cells in enumerate(box):
            reached = lead.narrowed(reached, i, cells)
        return box, reached

    def beaten(self, r: int, box: list[int], reached: list[int]) -> bool:
        """Where each tree reaches one leaf, the two scores are the same throughout, and are computed."""
        if any(leaves & leaves - 1 for leaves in reached):
            return False
        model, y = self.model, self.y
        scores = model.scores([cells.bit_length() - 1 for cells in box], self.meter)
        if self.alone or not model.softmax:
            return model.upheld("dominates", [y, r], scores)
        behind = (scores[y] - scores[r]) * 2 ** (model.bits - 3)
        if behind > 1 or (behind >= 0 and model.keeps_ties(y, r)):
            return True
        return all(cells.bit_count() == 1 for cells in box) and model.pick(scores) != r

    def forces(self, fixed: int, step: Reader) -> None:
        for r in self.rivals:
            stack = [self.root(lead := self.model.lead(self.y, r, self.meter), fixed)]
            while stack:
                (box, reached), (word, numbers) = stack.pop(), step("cut", "settled")
                self.meter.spend(20 + 2 * len(reached) + len(box))
                if word == "settled":
                    require(lead.bound(reached) < 0 or self.beaten(r, box, reached), "a rival is not beaten in a box")
                    continue
                i = pick(range(len(box)), numbers)
                self.meter.spend(2 * len(lead.groups[i]) + self.model.columns[i].size * len(numbers) // 200)
                inner = cells_between(numbers[1:], self.model.columns[i].size)
                for cells in box[i] & ~inner, box[i] & inner:
                    require(cells, "a cut has an empty side")
                    stack.append(([*box[:i], cells, *box[i + 1 :]], lead.narrowed(reached, i, cells)))


Table = tuple[tuple[Any, ...], dict[tuple[int, ...], Any]]  # some variables, and an entry for each setting of them
Ratio = tuple[int, Fraction]  # an order, for factors of infinity or of zero, and then a ratio. They rank as pairs do


def times(a: Ratio, b: Ratio) -> Ratio:
    return a[0] + b[0], a[1] * b[1]


def eliminate(
    tables: list[Table],
    ways: dict[Any, tuple[Sequence[int], Callable[[list[Any]], Any]]],
    multiply: Callable[[Any, Any], Any],
    sizes: Callable[[Any], Sequence[int]],
    pay: Callable[[int], None],
) -> list[Table]:
    """Take some variables out of a product of tables. Each has its values, and a way to gather over them.

    Only the tables that name a variable are multiplied for it, as the others do not depend on it.
    """
    left, naming = dict(enumerate(tables)), {v: set[int]() for v in ways}
    for k, (scope, _) in left.items():
        for v in naming.keys() & scope:
            naming[v].add(k)
    near = {v: {u for k in ks for u in left[k][0]} for v, ks in naming.items() if ks}
    rank = {v: place for place, v in enumerate(near)}
    waiting = sorted((len(near[v]), rank[v], v) for v in near)
    for k in range(len(tables), len(tables) + len(near)):
        width, _, variable = heappop(waiting)
        while len(near.get(variable, ())) != width:
            width, _, variable = heappop(waiting)
        own, rest = [left.pop(j) for j in sorted(naming[variable])], tuple(sorted(near.pop(variable) - {variable}))
        (values, gather), entries = ways[variable], {}
        pay(prod(len(sizes(v)) for v in rest) * len(values) * len(own))
        places = [([(*rest, variable).index(v) for v in scope], table) for scope, table in own]
        for setting in grid(*map(sizes, rest)):
            points = [(*setting, value) for value in values]
            entries[setting] = gather(
                [reduce(multiply, [t[(*map(z.__getitem__, at),)] for at, t in places]) for z in points]
            )
        left[k] = rest, entries
        for v in near.keys() & rest:
            naming[v], near[v] = naming[v] - naming[variable] | {k}, (near[v] | {*rest}) - {variable}
            pay(len(near[v]) // 16 + 1)
            heappush(waiting, (len(near[v]), rank[v], v))
    return [*left.values()]


class Network:
    """A Bayesian or credal network. L(y) and U(y) are products of lower and upper bounds in the tables that count."""

    title = "network"

    def __init__(self, document: Document, meter: Meter) -> None:
        stored = shaped(document.get("variables"), dict, '"variables"')
        self.values = {
            n: places(shaped(v, dict, "a variable").get("values"), "a variable's values") for n, v in stored.items()
        }
        self.classes, self.target = find(document.get("target"), self.values, "the target"), document["target"]
        self.tables: dict[str, Table] = {}
        for name, variable in stored.items():
            parents, entries = [*places(variable.get("parents", []), '"parents"')], {}
            sides = [find(parent, self.values, "a parent") for parent in parents]
            rows = [shaped(row, dict, "a row") for row in shaped(variable.get("table"), list, '"table"')]
            for row in rows:
                given, cells = shaped(row.get("given", []), list, '"given"'), shaped(row.get("p"), list, '"p"')
                expect((len(given), len(cells)) == (len(sides), len(self.values[name])), "a row is of the wrong length")
                meter.spend(len(cells) * len(given))
                setting, law = (
                    [find(v, side, "a parent's value") for v, side in zip(given, sides, strict=True)],
                    tightened(cells, meter),
                )
                for k, bounds in enumerate(zip(law.lower, law.upper, strict=True)):
                    entries[*setting, k] = [Fraction(bound, law.scale) for bound in bounds]
            expect(
                len(entries) == len(rows) * len(self.values[name]) == prod(map(len, [*sides, self.values[name]])) > 0,
                "a table lacks a row, or repeats one",
            )
            self.tables[name] = (*parents, name), entries
        try:
            self.upwards = [
                *TopologicalSorter({n: scope[:-1] for n, (scope, _) in self.tables.items()}).static_order()
            ][::-1]
        except CycleError:
            raise Malformed("the network has a cycle") from None
        self.precise = all(low == high for _, entries in self.tables.values() for low, high in entries.values())
        self.bits = sum(
            max(n.denominator for pair in t.values() for n in pair).bit_length() for _, t in self.tables.values()
        )

    def counting(self, seen: Iterable[str], meter: Meter) -> tuple[list[Table], list[str]]:
        """The tables that count, and the open features in them. A missing feature drops out unless it has a descendant
        that is observed or is the class. Only a Bayesian network looks beyond the tables that name the class."""
        kept, linked = {self.target, *seen}, {self.target}
        for name in self.upwards:
            kept.update(self.tables[name][0] if name in kept else ())
        hidden = kept - {self.target, *seen}
        while True:
            meter.spend(10 * len(self.tables))
            tables = [table for name, table in self.tables.items() if name in kept and not linked.isdisjoint(table[0])]
            reached = {v for scope, _ in tables for v in scope if v in hidden}
            if not self.precise or reached <= linked:
                return tables, sorted(reached)
            linked |= reached

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        observed, (kind, named, words) = shaped(at, dict, '"at"'), asserted(stated, self.classes)
        x = {name: find(v, find(name, self.values, "a feature"), "a value") for name, v in observed.items()}
        expect(self.target not in x, "the class is observed")
        seen = [name for name in self.values if name in x]
        products = Products(self, seen, [x[name] for name in seen], *self.counting(seen, meter), meter)
        outsiders = [r for r in self.classes.values() if r not in named]

        def holds(point: Point) -> bool:
            dominates = products.dominance(point)
            if kind == "dominates":
                return all(dominates(named[0], r) for r in named[1:])
            if kind == "undecided":
                return not dominates(*named) and not dominates(*named[::-1])
            everyone = self.classes.values()
            beaten = [r for r in everyone if any(dominates(y, r) and not dominates(r, y) for y in everyone)]
            return (outsiders == beaten) == (kind == "prediction")

        meter.spend(10 * len(named) * len(self.classes))
        if kind == "dominates":
            products.clauses = [[(named[0], r, True)] for r in named[1:]]
        elif kind == "not":
            expect(outsiders, "the one class is always the prediction")
            products.clauses = [[member for r in outsiders for member in ((named[0], r, False), (r, named[0], True))]]
        else:  # Dominance is transitive. Members may only tie, and an outsider is below some member and above none.
            ties = kind == "prediction"
            products.clauses = [[(y, r, False), *[(r, y, True)] * ties] for y, r in permutations(named, 2)]
            products.clauses += [[(y, r, True) for y in named] for r in outsiders if ties]
            products.clauses += [[(r, y, False)] for r in outsiders for y in named if ties]
        return Claim(words, {n: [*self.values[n]] for n in seen}, products.x, holds, 100, None, argument=products)


class Products:
    """A network's claim as clauses. A member (y, r, True) says that y dominates r, and with False that it does not."""

    def __init__(
        self, model: Network, seen: list[str], x: Point, tables: list[Table], hidden: list[str], meter: Meter
    ) -> None:
        self.model, self.seen, self.x, self.tables, self.hidden, self.meter = model, seen, x, tables, hidden, meter
        self.clauses: list[list[tuple[int, int, bool]]] = []
        self.known: dict[tuple[int, int, bool], list[Table]] = {}
        self.sides = Box(map(self.values, seen))

    def within(self, box: Box) -> Products:
        (other := copy(self)).sides = box
        return other

    def pay(self, products: int) -> None:
        self.meter.spend(products * (40 + self.model.bits // 64))

    def values(self, name: str) -> Sequence[int]:
        return range(len(self.model.values[name]))

    def fixing(self, table: Table, fixed: dict[str, int]) -> Table:
        scope, free = table[0], tuple(v for v in table[0] if v not in fixed)
        self.meter.spend(prod(len(self.values(v)) for v in free) * (10 + 3 * len(scope)))
        settings = (fixed | dict(zip(free, setting, strict=True)) for setting in grid(*map(self.values, free)))
        return free, {tuple(z[v] for v in free): table[1][tuple(z[v] for v in scope)] for z in settings}

    def bounds(self, y: int, side: int, fixed: dict[str, int]) -> list[Table]:
        """A class's lower or upper bounds. A Bayesian network sums its open features out."""
        fixed = fixed | {self.model.target: y}
        own = [self.fixing(table, {v: fixed[v] for v in table[0] if v in fixed}) for table in self.tables]
        own = [(scope, {z: pair[side] for z, pair in entries.items()}) for scope, entries in own]
        ways: Any = {v: (self.values(v), sum) for v in self.hidden if self.model.precise}
        return eliminate(own, ways, mul, self.values, self.pay)

    def ratios(self, lower: list[Table], upper: list[Table]) -> list[Table]:
        """Their product is at least (0, 1) exactly where L >= U: a U of 0 outweighs every L of 0."""
        self.pay(sum(len(entries) for _, entries in lower))
        one, many = Fraction(1), len(lower) + 1
        return [
            (
                scope,
                {
                    z: (0, Fraction(n, theirs[z])) if n and theirs[z] else (-1 if theirs[z] else many, one)
                    for z, n in own.items()
                },
            )
            for (scope, own), (_, theirs) in zip(lower, upper, strict=True)
        ]

    def dominance(self, point: Point) -> Callable[[int, int], bool]:
        """Whether L(y) >= U(r) at every filling."""
        fixed = dict(zip(self.seen, point, strict=True))
        bounds = cache(partial(self.bounds, fixed=fixed))

        @cache
        def product_at(y: int, side: int) -> Fraction:
            self.pay(len(self.tables))
            at = fixed | {self.model.target: y}
            factors = [entries[tuple(at[v] for v in scope)][side] for scope, entries in self.tables]
            return Fraction(prod(n.numerator for n in factors), prod(n.denominator for n in factors))

        @cache
        def dominates(y: int, r: int) -> bool:
            if not self.hidden:
                return product_at(y, 0) >= product_at(r, 1)
            ways: Any = {v: (self.values(v), min) for v in self.hidden}
            left = eliminate(self.ratios(bounds(y, 0), bounds(r, 1)), ways, times, self.values, self.pay)
            return bool(reduce(times, [entries[()] for _, entries in left]) >= (0, 1))

        return dominates

    def mixed(self, terms: list[tuple[int, tuple[int, int, bool]]]) -> tuple[list[Table], dict[Any, Any]]:
        """The tables of a product of powers of members, and how each open feature is gathered. A denial turns the
        ratios over, and needs only its best filling. Each member fills the open features for itself."""
        tables, ways = [], dict[Any, Any]()
        for copy_, (k, (y, r, said)) in enumerate(terms):
            if (y, r, said) not in self.known:
                self.known[y, r, said] = self.ratios(self.bounds(y, 0, {}), self.bounds(r, 1, {}))
            self.pay(k * k * sum(len(entries) for _, entries in self.known[y, r, said]) if k > 1 else 0)
            signed = k if said else -k
            for scope, entries in self.known[y, r, said]:
                named = tuple((v, copy_ if v in self.hidden else -1) for v in scope)
                tables.append(
                    (named, entries if signed == 1 else {z: (o * signed, n**signed) for z, (o, n) in entries.items()})
                )
            ways |= {(v, copy_): (self.values(v), min if said else max) for v in self.hidden}
        return tables, ways

    def outweighs(self, terms: list[tuple[int, tuple[int, int, bool]]], box: Box) -> bool:
        """Whether some member holds at each point. A least taken inside a greatest only lowers the bound."""
        tables, ways = self.mixed(terms)
        sides = {(name, -1): values for name, values in zip(self.seen, box, strict=True)}
        ways |= {v: (values, min) for v, values in sides.items()}
        most = max(k for k, _ in terms)
        left = eliminate(tables, ways, times, lambda v: ways[v][0], lambda work: self.pay(work * most))
        least = reduce(times, [entries[()] for _, entries in left])
        return bool(least > (0, 1) or (least == (0, 1) and any(said for _, (_, _, said) in terms)))

    def root(self, fixed: int) -> Box:
        return [(self.x[i],) if fixed >> i & 1 else side for i, side in enumerate(self.sides)]

    def forces(self, fixed: int, step: Reader) -> None:
        for clause in self.clauses:
            stack = [self.root(fixed)]
            while stack:
                box, (word, numbers) = stack.pop(), step("split", "mix")
                if word == "split":
                    stack += halves(box, numbers)
                else:
                    terms = [(k, member) for k, member in zip(numbers, clause, strict=False) if k]
                    require(terms and self.outweighs(terms, box), "multipliers do not show that the claim holds")


class Gate(NamedTuple):
    op: str  # "sum": the weights of the true inputs reach the quota; "xor"; or "table"
    inputs: list[int]
    weights: Sequence[int] = ()
    quota: int = 0
    outputs: str = ""


class Function:
    """A Boolean function. Variables and then gates are numbered from 1, and a minus sign negates."""

    def __init__(self, document: Document, meter: Meter) -> None:
        voting = document["format"] == "formalx/voting"
        self.title = "voting body" if voting else "Boolean function"
        self.variables = places(document.get("players" if voting else "variables"), "the variables")
        self.gates: dict[int, Gate] = {}
        self.rules: list[Gate] = []  # if there are any, the function is true exactly where they all pass
        self.output, self.care = self.read_rules(document, meter) if voting else self.read_gates(document)
        used = {abs(self.output), abs(self.care)}
        for number, gate in reversed(self.gates.items()):
            used.update(map(abs, gate.inputs) if number in used else ())
        self.gates = {number: gate for number, gate in self.gates.items() if number in used}
        plain = (gate.op == "sum" and min(gate.inputs, default=1) > 0 for gate in self.gates.values())
        self.monotone = self.output > 0 and all(plain)  # as written; other functions may be monotone too
        self.cost = 4 * len(self.variables) + sum(20 + 3 * len(gate.inputs) for gate in self.gates.values())

    def add(self, gate: Gate) -> int:
        self.gates[number := len(self.variables) + len(self.gates) + 1] = gate
        return number

    def at_least(self, quota: int, inputs: list[int]) -> int:
        return self.add(Gate("sum", inputs, [1] * len(inputs), quota))

    def literal(self, value: object) -> int:
        literal = shaped(value, int, "a literal")
        expect(0 < abs(literal) <= len(self.variables) + len(self.gates), "a literal names no variable or earlier gate")
        return literal

    def read_gates(self, document: Document) -> tuple[int, int]:
        extra = {"and": "", "or": "", "xor": "", "atleast": "min", "table": "outputs"}
        for gate in shaped(document.get("gates"), list, '"gates"'):
            keyed(gate, "op of " + find(op := shaped(gate, dict, "a gate").get("op"), extra, '"op"'), "a gate")
            inputs = [*map(self.literal, shaped(gate.get("of"), list, '"of"'))]
            if op == "table":
                outputs = shaped(gate.get("outputs"), str, '"outputs"')
                expect(len(outputs) == 1 << len(inputs) and not outputs.strip("01"), "a table is not 2^n bits")
                self.add(Gate("table", inputs, outputs=outputs))
            elif op == "xor":
                self.add(Gate("xor", inputs))
            else:
                least = len(inputs) if op == "and" else 1 if op == "or" else shaped(gate.get("min"), int, '"min"')
                self.at_least(least, inputs)
        return self.literal(document.get("output")), self.literal(document["care"]) if "care" in document else 0

    def read_rules(self, document: Document, meter: Meter) -> tuple[int, int]:
        rules, width = [], len(self.variables)
        for rule in shaped(document.get("rules"), list, '"rules"'):
            written = shaped(shaped(rule, dict, "a rule").get("weights"), list, '"weights"')
            (*weights, quota), _ = whole([*written, rule.get("quota")], meter)
            expect(len(weights) == width and min(weights, default=0) >= 0, "a rule lacks a weight >= 0 for each player")
            rules.append(self.add(Gate("sum", [*range(1, width + 1)], weights, quota)))
        groups = [[*range(len(rules))]] if document.get("any_of") is None else document["any_of"]
        for group in shaped(groups, list, '"any_of"') or [[]]:
            known = [0 <= shaped(k, int, "a rule's number") < len(rules) for k in shaped(group, list, "a group")]
            expect(known and all(known), "a group of rules is empty, or names no rule")
        self.rules = [self.gates[rules[k]] for k in dict.fromkeys(groups[0])] if len(groups) == 1 else []
        return self.at_least(1, [self.at_least(len(group), [rules[k] for k in group]) for group in groups]), 0

    def sure(self, box: Box) -> dict[int, bool]:
        """Whether each literal is seen to be true throughout a box. At a single point, that is its value."""
        sure = {}
        for number, values in enumerate(box, 1):
            sure[number], sure[-number] = 0 not in values, 1 not in values
        for number, (op, inputs, weights, quota, outputs) in self.gates.items():
            if op == "sum":
                sure[number] = sum([w for x, w in zip(inputs, weights, strict=True) if sure[x]]) >= quota
                sure[-number] = sum([w for x, w in zip(inputs, weights, strict=True) if not sure[-x]]) < quota
            else:
                known, true = all(sure[x] or sure[-x] for x in inputs), [i for i, x in enumerate(inputs) if sure[x]]
                value = len(true) % 2 == 1 if op == "xor" else outputs[sum(1 << i for i in true)] == "1"
                sure[number], sure[-number] = known and value, known and not value
        return sure

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        value = shaped(keyed(stated, "kind contrastive value", "the claim").get("value"), bool, '"value"')
        expect(stated["kind"] == "value" and (value or at is not None), "the claim is unknown")
        point = dict.fromkeys(self.variables, True) if at is None else shaped(at, dict, '"at"')
        expect(point.keys() == self.variables.keys(), '"at" does not give exactly the variables')
        x = [int(shaped(point[name], bool, "a variable's value")) for name in self.variables]
        meter.spend(self.cost * 10)
        tests = [
            Inequality((-rule.quota, 1, 1, 1), [[ONE, (w, 1, 1, 0)] for w in rule.weights], not value)
            for rule in self.rules
        ]

        def settles(box: Box) -> bool:
            return self.sure(box)[self.output if value else -self.output]

        clauses = None if not tests else [[test] for test in tests] if value else [tests]
        words, values = f"the value is {json.dumps(value)}", {name: ["false", "true"] for name in self.variables}
        return Claim(words, values, x, lambda z: settles([(v,) for v in z]), self.cost, clauses, settles)


Model = Credal | Additive | Ensemble | Network | Function
MODELS: dict[str, tuple[type[Model], tuple[int, ...]]] = {
    "formalx/ncc": (Credal, (1, 2, 3)),
    "formalx/additive": (Additive, (1, 2)),
    "formalx/trees": (Ensemble, (1, 2)),
    "formalx/network": (Network, (1,)),
    "formalx/function": (Function, (1,)),
    "formalx/voting": (Function, (1,)),
}


# What is known of the domain


class Knowledge:
    """Features that are fixed are no players, and a point that breaks the formula that is given counts as holding."""

    def __init__(self, inner: Claim, stated: Document, meter: Meter) -> None:
        self.inner, self.meter, self.size = inner, meter, 0
        self.places, self.values = places([*inner.values], "the features"), [*inner.values.values()]
        self.numbers = inner.numbers or [[None] * len(values) for values in self.values]
        self.fixed = {find(name, self.places, "a fixed feature") for name in places(stated.get("fixed", []), '"fixed"')}
        self.players = [i for i in self.places.values() if i not in self.fixed]
        self.cases: Sequence[Argument | None] = inner.cases or [inner.argument]
        self.formula, words = self.read(stated.get("given", ["and"]), 0)
        self.words = inner.words + f", with {braced(stated.get('fixed', ()))} fixed" * bool(self.fixed)
        self.words += f", wherever {words}" * ("given" in stated)

    def read(self, written: object, depth: int) -> tuple[tuple[Any, ...], str]:
        """An atom becomes a feature and its true values. A gate becomes its word, its quota and its parts."""
        op, *parts = shaped(written, list, "a formula") or [None]
        expect(depth < 100 and isinstance(op, str), "a formula is too deep, or has no operator")
        if op == "in" or op in SIGNS:
            expect(len(parts) == 2, "an atom is not a feature and what it is compared with")
            values = self.values[i := find(parts[0], self.places, "a feature in a formula")]
            self.size += 5 + len(values)
            self.meter.spend(20 * len(values))
            if op == "in":
                named = places(parts[1], "the values of an atom")
                categories = {name: k for k, name in enumerate(values) if self.numbers[i][k] is None}
                for name in named.keys() - categories.keys():  # missing or unseen may be outside the domain
                    expect(
                        re.fullmatch(r"\(*(\?|\(other\))\)*", name), f"{name!a:.60} is not a category of its feature"
                    )
                inside = [name for name in named if name in categories]
                return ("in", i, {categories[name] for name in inside}), f"{shown(parts[0])} in {braced(inside)}"
            expect(any(n is not None for n in self.numbers[i]), "a category is compared as a number")
            mark = double(parts[1], self.meter)
            true = {k for k, n in enumerate(self.numbers[i]) if n is not None and SIGNS[op](n, mark)}
            return ("in", i, true), f"{shown(parts[0])} {op} {parts[1]}"
        least = shaped(parts.pop(0) if parts else None, int, "a quota") if op == "atleast" else 1
        expect(op in ("and", "or", "xor", "atleast") or (op, len(parts)) == ("not", 1), "a formula is unknown")
        read, self.size = [self.read(part, depth + 1) for part in parts], self.size + 10
        words = [words for _, words in read]
        text = (
            f"({f' {op} '.join(words)})" if op in ("and", "or", "xor") else f"at least {least} of ({', '.join(words)})"
        )
        text = f"not {words[0]}" if op == "not" else text if words else str(op == "and" or least < 1).lower()
        return (op, len(read) if op == "and" else least, [part for part, _ in read]), text

    def verdict(self, box: Box, formula: tuple[Any, ...] | None = None) -> bool | tuple[int, list[int]]:
        """The formula's value throughout a box, or else a feature that it waits for and some of its values."""
        self.meter.spend(0 if formula else self.size + len(box))
        op, number, parts = formula or self.formula
        if op == "in":
            true = [k for k in box[number] if k in parts]
            return (number, true) if 0 < len(true) < len(box[number]) else bool(true)
        values = [self.verdict(box, part) for part in parts]
        count, waiting = values.count(True), [value for value in values if not isinstance(value, bool)]
        if op in ("not", "xor"):
            return waiting[0] if waiting else bool(count % 2 == (op == "xor"))
        return True if count >= number else waiting[0] if count + len(waiting) >= number else False

    def whole(self, box: Iterable[Sequence[int]]) -> Box:
        sides = dict(zip(self.players, box, strict=True))
        return [sides.get(i, (seen,)) for i, seen in enumerate(self.inner.x)]

    def holds(self, point: Point) -> bool:
        box = self.whole((k,) for k in point)
        return not self.verdict(box) or self.inner.holds([k for (k,) in box])

    def narrowed(self, test: Inequality) -> Inequality:
        """Over the players alone. The weights of the fixed features join the base."""
        self.meter.spend(test.cost + 10 * sum(map(len, test.tables)))
        base = product(test.base, *(test.tables[i][self.inner.x[i]] for i in self.fixed))
        return Inequality(base, [test.tables[i] for i in self.players], False)

    def inside(self, game: Game, box: Box, case: int) -> Game:
        """The game of the claim itself, on all the features, where they take only the values of a box."""
        other, argument = copy(game), pick(self.cases, [case])
        self.meter.spend(50 + 3 * sum(map(len, sides := self.whole(box))))
        other.claim = self.inner._replace(argument=argument and argument.within(sides))
        other.x, other.width, other.sides = self.inner.x, len(sides), sides
        return other


def claim_of(model: Model, at: object, stated: Document, meter: Meter) -> Claim:
    inner = model.claim(at, stated, meter)
    if not inner.cases and not stated.keys() & {"fixed", "given"}:
        return inner
    known = Knowledge(inner, stated, meter)
    values = {name: inner.values[name] for name in map([*inner.values].__getitem__, known.players)}
    claim = Claim(known.words, values, [inner.x[i] for i in known.players], known.holds, inner.cost, None)
    if inner.clauses is None or "given" in stated:
        return claim._replace(known=known)
    return claim._replace(clauses=[[*map(known.narrowed, clause)] for clause in inner.clauses])


# The game, and the arguments that close a branch of a proof


class Wanted(NamedTuple):
    """The primes that a statement says are all listed, or do not exist: those that meet all of this."""

    costs: list[int]
    below: int  # their cost is less
    without: int = 0
    containing: int = 0  # a mask of one player, or of none

    def cost(self, mask: int) -> int:
        return sum(self.costs[i] for i in members(mask))

    def admits(self, mask: int) -> bool:
        return not mask & self.without and not self.containing & ~mask


class Game:
    def __init__(self, model: Model, statement: Document, meter: Meter) -> None:
        stated, at = shaped(statement.get("claim"), dict, '"claim"'), statement.get("at")
        shaped(stated.get("kind"), str, "the kind of claim")
        self.model, self.meter, self.claim = model, meter, claim_of(model, at, stated, meter)
        self.sides = Box(range(len(values)) for values in self.claim.values.values())
        known = self.claim.known
        expect(not known or known.verdict([(k,) for k in known.inner.x]), "the observation breaks what is given")
        self.dual = shaped(stated.get("contrastive", False), bool, '"contrastive"')
        clauses = self.claim.clauses
        self.sole = clauses[0][0] if clauses and len(clauses) == len(clauses[0]) == 1 else None
        self.value = stated.get("value")  # of a function
        self.x, self.width, self.observed = self.claim.x, len(self.claim.x), at is not None
        expect(self.width <= FEATURES, "there are more features than the limit")
        self.everyone = (1 << self.width) - 1
        self.literals = not self.observed and not self.dual  # then player `width + i` is the negation of player i
        self.names = [*self.claim.values, *(f"~{name}" for name in self.claim.values if self.literals)]
        self.players = places(self.names, "the players")
        self.care = model.care if self.literals and isinstance(model, Function) else 0
        # The prime implicants of a monotone function are the primes of its game at the all-true point.
        self.plain = not self.literals or (isinstance(model, Function) and model.monotone)

    def braced(self, mask: int) -> str:
        return braced(self.names[i] for i in members(mask))

    def cube(self, mask: int) -> tuple[Game, int]:
        """A set of literals is a set of features, in the game at a point that agrees with it."""
        if not (negated := mask >> self.width):
            return self, mask
        require(not mask & negated, "a set holds a variable and its negation")
        game = copy(self)
        game.x = [1 - (negated >> i & 1) for i in range(self.width)]
        return game, mask & self.everyone | negated

    def completed(self, fixed: int, point: Point) -> Point:
        return [self.x[i] if fixed >> i & 1 else value for i, value in enumerate(point)]

    def holds(self, point: Point) -> bool:
        self.meter.spend(self.claim.cost)
        return self.claim.holds(point)

    def forced(self, fixed: int, test: Inequality) -> bool:
        """Whether an inequality holds with each free feature at its worst value."""
        self.meter.spend(test.cost)
        return compare(test.at(self.completed(fixed, test.worst))) > 0

    def box(self, fixed: int) -> Box:
        return [(self.x[i],) if fixed >> i & 1 else side for i, side in enumerate(self.sides)]

    def afford(self, box: Box, prices: dict[int, int], budget: int) -> tuple[Box, dict[int, int], int]:
        """Only points count whose changes cost less than the budget. Pay for those made, and rule out the too dear."""
        self.meter.spend(50 + 10 * sum(map(len, box)))
        budget -= sum(price for i, price in prices.items() if self.x[i] not in box[i])
        unpaid = {i: price for i, price in prices.items() if self.x[i] in box[i]}
        return [(self.x[i],) if unpaid.get(i, 0) >= budget else v for i, v in enumerate(box)], unpaid, budget

    def mixed(self, terms: list[tuple[int, Inequality]], cells: int) -> Weight:
        """The base of a product of powers of inequalities. Its cells are paid for here."""
        require(any(k for k, _ in terms), "every multiplier is 0")
        self.meter.spend(effort(cells * (4 + 2 * len(terms)), 0))
        self.meter.spend(cells * effort(0, 2 * sum(k * test.widest for k, test in terms)))
        return product(*(power(test.base, k) for k, test in terms))

    def outweighs(self, terms: list[tuple[int, Inequality]], box: Box, prices: dict[int, int], budget: int) -> bool:
        """Whether the product is at least ONE at every point that counts. Then some factor is above ONE at each."""
        base, factors, harms = self.mixed(terms, sum(map(len, box))), [], []
        for i, values in enumerate(box):
            table = {v: product(*(power(test.tables[i][v], k) for k, test in terms)) for v in values}
            least = min(table.values(), key=ranked)
            factors.append(table[self.x[i]] if i in prices else least)
            if i in prices:
                harms.append((prices[i], product(table[self.x[i]], power(least, -1))))
        return at_most_one([power(w, -1) for w in (base, *factors)], harms, budget, self.meter)

    def falls_short(
        self, terms: list[tuple[int, Inequality, Point]], inside: int, prices: dict[int, int], budget: int
    ) -> bool:
        """Whether the product is at most ONE, whichever priced players join `inside` for less than the budget.

        Each inequality is read at its own point, with the set's features as observed. So one of them fails.
        """
        base, factors, gains = self.mixed([term[:2] for term in terms], 2 * self.width), [], []
        for i, seen in enumerate(self.x):
            fixed = product(*(power(test.tables[i][seen], k) for k, test, _ in terms))
            free = product(*(power(test.tables[i][point[i]], k) for k, test, point in terms))
            factors.append(fixed if inside >> i & 1 else free)
            if i in prices:
                gains.append((prices[i], product(fixed, power(free, -1))))
        return at_most_one([base, *factors], gains, budget, self.meter)

    def prices(self, inside: int, outside: int, wanted: Wanted) -> tuple[dict[int, int], int]:
        """The players that a wanted set may still add to `inside`, and the budget for them."""
        self.meter.spend(effort(self.width, 0))
        budget, undecided = wanted.below - wanted.cost(inside), members(self.everyone & ~inside & ~outside)
        return {i: wanted.costs[i] for i in undecided if wanted.costs[i] < budget}, budget

    def gains(self, test: Inequality) -> tuple[Weight, dict[int, Weight]]:
        """For a claim of one inequality: a set wins when this weight, times its players' gains, is above ONE.

        The greatest gains come first. In the dual, a set wins when the inequality fails with it at its worst.
        """
        self.meter.spend(20 * test.cost)
        cells = enumerate(zip(test.tables, self.x, test.worst, strict=True))
        gains = [(i, product(table[seen], power(table[worst], -1))) for i, (table, seen, worst) in cells]
        base = power(test.at(self.x), -1) if self.dual else test.at(test.worst)
        return base, dict(sorted(gains, key=lambda pair: ranked(pair[1]), reverse=True))

    def walk(self, test: Inequality) -> Iterator[int]:
        """Every prime of one inequality. With the greatest gains first, a set that has just begun to win is one."""
        base, gains = self.gains(test)
        players, stack, work = [*gains], [(0, 0, base)], effort(0, 4 * test.bits) + (self.width >> 3)
        self.meter.spend(self.width * work)
        hopeless = [power(rest, -1) for rest in accumulate(reversed(gains.values()), product, initial=ONE)][::-1]
        while stack:
            depth, mask, weight = stack.pop()
            while compare(weight) < 0 and compare(weight, hopeless[depth]) > 0:
                self.meter.spend(work)
                stack.append((depth + 1, mask, weight))
                depth, mask, weight = depth + 1, mask | 1 << players[depth], product(weight, gains[players[depth]])
            if compare(weight) > 0:
                yield mask

    def nested(self, sets: list[int]) -> tuple[int, int] | None:
        """The places of a set and of another that holds it, if there are such."""
        self.meter.spend(sum(mask.bit_count() + 1 for mask in sets) * (5 + len(sets) // 4000))
        self.meter.spend(len(sets) * len(self.names))
        flags = [bytearray(len(sets) // 8 + 1) for _ in self.names]
        for k, mask in enumerate(sets):
            for i in members(mask):
                flags[i][k // 8] |= 1 << k % 8
        holders, every = [int.from_bytes(row, "little") for row in flags], (1 << len(sets)) - 1
        for k, mask in enumerate(sets):
            others = every ^ 1 << k
            for i in members(mask):
                others &= holders[i]
            if others:
                return k, others.bit_length() - 1
        return None


def pick(items: Sequence[T], numbers: Sequence[int], place: int = 0) -> T:
    require(place < len(numbers) and numbers[place] < len(items), "a step names something that is not there")
    return items[numbers[place]]


def halves(box: Box, numbers: Sequence[int]) -> list[Box]:
    """The box without some values of one feature, and then with those alone."""
    i, values, chosen = pick(range(len(box)), numbers), pick(box, numbers), set(numbers[1:])
    parts = [v for v in values if v not in chosen], [v for v in values if v in chosen]
    require(all(parts), "a split has an empty side")
    return [[*box[:i], part, *box[i + 1 :]] for part in parts]


class Steps:
    """A proof by steps. They are read in order, and the branches of a step follow it, first to last."""

    def __init__(self, game: Game, proof: Document) -> None:
        self.game, self.steps = game, iter(steps := shaped(proof.get("steps"), list, '"steps"'))
        self.read: dict[str, tuple[str, list[int]]] = {}
        self.failing: dict[int, int] = {}
        for step in steps:
            if shaped(step, str, "a step") not in self.read:
                expect(re.fullmatch("[a-z]+(?: [0-9]{1,18})*+", step), f"{step!a:.60} is no step")
                self.read[step] = step.split()[0], [*map(int, step.split()[1:])]
        self.points = shaped(proof.get("points"), list, '"points"')
        sizes = [*map(len, game.claim.values.values())]
        for point in self.points:
            expect(all(shaped(v, int, "a value") >= 0 for v in shaped(point, list, "a point")), "a value is negative")
            require(len(point) == len(sizes) and all(map(int.__lt__, point, sizes)), "a point does not fit the model")

    def step(self, *words: str) -> tuple[str, list[int]]:
        word, numbers = self.read.get(next(self.steps, ""), ("", []))
        if word not in words:
            raise Unproved(f"the proof lacks a step: {' or '.join(words)}")
        self.game.meter.spend(20 + len(numbers) + (self.game.width >> 3))
        return word, numbers

    def breaks(self, game: Game, fixed: int) -> None:
        point = game.completed(fixed, pick(self.points, self.step("fails")[1]))
        require(not game.holds(point), "the claim holds at a point where it is said to fail")

    def changed(self, k: int) -> int:
        """The features in which a point, which must fail, differs from the observation."""
        self.game.meter.spend(20 + self.game.width)
        if k not in self.failing:
            require(not self.game.holds(self.points[k]), "the claim holds at a point where it is said to fail")
            self.failing[k] = sum(1 << i for i, value in enumerate(self.points[k]) if value != self.game.x[i])
        return self.failing[k]

    def forces(self, game: Game, fixed: int, prices: dict[int, int], budget: int) -> None:
        """The claim holds wherever the fixed features are as observed and changes cost less than the budget."""
        if known := game.claim.known:
            boxes = [game.box(fixed)]
            while boxes:
                box, (word, numbers) = boxes.pop(), self.step("split", "barred", "inside")
                if word == "split":
                    boxes += halves(box, numbers)
                elif word == "barred":
                    require(known.verdict(known.whole(box)) is False, "what is given does not rule out a box")
                else:
                    self.forces(known.inside(game, box, pick(numbers, [0])), 0, {}, 1)
            return None
        if game.claim.argument:
            return game.claim.argument.forces(fixed, self.step)
        for clause in [[]] if game.claim.clauses is None else game.claim.clauses:
            stack = [] if any(game.forced(fixed, test) for test in clause) else [game.box(fixed)]
            while stack:
                box, unpaid, left = game.afford(stack.pop(), prices, budget)
                word, numbers = self.step("split", "mix" if clause else "settled")
                if word == "split":
                    stack += halves(box, numbers)
                elif word == "mix":
                    terms = [(k, test) for k, test in zip(numbers, clause, strict=False) if k]
                    require(game.outweighs(terms, box, unpaid, left), "multipliers do not show that the claim holds")
                else:
                    game.meter.spend(game.claim.cost)
                    require(game.claim.settles(box), "the claim is not settled where it is said to be")

    def outcome(self, mask: int, wins: bool) -> None:
        game, fixed = self.game.cube(self.game.everyone & ~mask if self.game.dual else mask)
        if wins == game.dual:
            self.breaks(game, fixed)
        else:
            self.forces(game, fixed, {}, 1)

    def no_other(self, listed: list[int], wanted: Wanted | None) -> None:
        """Every winning set holds a listed one. Given `wanted`, that is shown only of the primes that are wanted.

        A branch is about the sets that hold `inside` and avoid `outside`, and meet the inequalities that it assumes.
        """
        game, clauses = self.game, self.game.claim.clauses or []
        words = [] if wanted is None else ["spare"] if game.dual else ["spare", "cases", "bound", "apart"]
        stack: list[tuple[int, int, tuple[Sequence[int], ...]]] = [(0, 0, ())]
        if wanted:  # No prime of a plain game holds a negation, and none both holds and avoids a player.
            possible = not wanted.containing & (wanted.without | ~game.everyone)
            stack = [(wanted.containing, wanted.without & game.everyone, ())] if possible else []
        prices: dict[int, int] = {}
        budget = 1
        while stack:
            inside, outside, assumed = stack.pop()
            if wanted:
                prices, budget = game.prices(inside, outside, wanted)
                if budget <= 0:
                    continue
                outside = game.everyone & ~inside & ~sum(1 << i for i in prices)
            word, numbers = self.step("branch", "loses", "listed", *words)
            if word == "branch":
                bit = 1 << pick(range(game.width), numbers)
                require(not bit & (inside | outside), "a branch is on a player that is already decided")
                stack += [(inside, outside | bit, assumed), (inside | bit, outside, assumed)]
            elif word == "listed":
                require(not pick(listed, numbers) & ~inside, "a branch does not hold the prime that it names")
            elif word == "loses" and game.dual:
                self.forces(game, outside, prices, budget)
            elif word == "loses":
                self.breaks(game, game.everyone & ~outside)
            elif word == "spare":  # these sets win without the player that they must hold, so none is a prime
                require(wanted and wanted.containing, "no player is there to be spared")
                self.outcome(inside & ~(wanted.containing if wanted else 0), True)
            elif word == "apart":  # a winning set holds a player that each failing point changes; each is paid once
                for changed in (self.changed(pick(range(len(self.points)), [k])) for k in numbers):
                    require(not changed & inside, "a failing point changes a player that is taken")
                    budget -= min([prices.pop(i, 0) for i in members(changed & ~outside)], default=max(budget, 0))
                require(budget <= 0, "the failing points do not rule out a cheaper set")
            elif word == "cases":  # at this point, as a winning set completes it, some member of this clause holds
                clause, _ = pick(clauses, numbers), pick(self.points, numbers, 1)
                game.meter.spend(len(clause) * effort(len(assumed) + game.width, 0))
                stack += [(inside, outside, (*assumed, [numbers[0], m, numbers[1]])) for m in range(len(clause))][::-1]
            else:
                game.meter.spend(len(numbers) * len(assumed))
                terms = []
                for k, *row in (numbers[start : start + 4] for start in range(0, len(numbers), 4)):
                    require(len(pick(clauses, row)) == 1 or row in assumed, "a bound rests on what was not assumed")
                    terms.append((k, pick(pick(clauses, row), row, 1), pick(self.points, row, 2)))
                require(game.falls_short(terms, inside, prices, budget), "a bound does not rule out a cheaper set")

    def prove(self, primes: list[int], complete: bool, wanted: Wanted | None, most: int | None) -> None:
        alone = not (complete or wanted) and most is None
        require(not self.game.care and (self.game.plain or alone), "this statement needs a diagram")
        if complete and self.game.sole:
            found = islice(self.game.walk(self.game.sole), len(primes) + 1)
            require(set(found) == set(primes), "the listed sets are not exactly the primes")
        elif complete:  # If all win, none holds another, and every winning set holds one, they are the primes.
            for prime in primes:
                self.outcome(prime, True)
            require(self.game.nested(primes) is None, "a listed set holds another")
            self.no_other(primes, None)
        else:
            for prime in primes:
                self.outcome(prime, True)
                for i in members(prime):
                    self.outcome(prime ^ 1 << i, False)
            if wanted:
                self.no_other([], wanted)
            if most is not None:
                self.no_other(primes, Wanted([1] * self.game.width, most + 1))
        require(next(self.steps, None) is None, "the proof has steps left over")


# Diagrams


class Nodes(list[tuple[int, int, int]]):
    """Each is (level, high, low) and comes after its children. Nodes 0 and 1 are the leaves, below every level."""

    def __init__(self) -> None:
        super().__init__([(2 * FEATURES, 0, 0), (2 * FEATURES, 1, 1)])
        self.places: dict[tuple[int, int, int], int] = {}

    def node(self, level: int, high: int, low: int) -> int:
        if (place := self.places.setdefault(key := (level, high, low), len(self))) == len(self):
            self.append(key)
        return place


class Diagram:
    """All the primes of a function's game, from the checker's own diagrams. A proof gives only the variable order.

    `tests` is a binary decision diagram. `sets` is a zero-suppressed one, of families of sets: there, level 2k is
    the k-th variable in the order and 2k + 1 its negation, node 0 has no set, and node 1 has the empty set alone.
    """

    def __init__(self, game: Game, order: object) -> None:
        self.order = [shaped(i, int, "a variable's place") for i in shaped(order, list, '"order"')]
        expect(min(self.order, default=0) >= 0, "a variable's place is negative")
        if not isinstance(game.model, Function) or sorted(self.order) != [*range(game.width)]:
            raise Unproved("the order is not one of a function's variables")
        self.game, self.monotone, self.spend = game, game.model.monotone, game.meter.spend
        self.value, self.tests, self.sets = game.value, Nodes(), Nodes()
        self.choices: dict[tuple[int, int, int], int] = {}
        self.families: dict[tuple[int, int], int] = {}
        self.differences: dict[tuple[int, int], int] = {}
        self.made = {i + 1: self.tests.node(level, 1, 0) for level, i in enumerate(self.order)}
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(DEPTH)  # from Python 3.11, calls between these methods take no room on the C stack
        try:
            for number, gate in game.model.gates.items():
                self.made[number] = self.gate(gate, [self.literal(x) for x in gate.inputs])
            care = self.literal(game.care) if game.care else 1
            self.root = self.primes(self.literal(game.model.output if self.value else -game.model.output), care)
        except RecursionError:
            raise Malformed("a diagram is deeper than the limit") from None
        finally:
            sys.setrecursionlimit(limit)
        self.player = [i + negated * game.width for i in self.order for negated in (0, 1)]

    def literal(self, x: int) -> int:
        return self.made[x] if x > 0 else self.choose(self.made[-x], 0, 1)

    def choose(self, f: int, g: int, h: int) -> int:
        """If f then g, else h."""
        if f < 2 or g == h:
            return g if f else h
        if g == 1 and h == 0:
            return f
        if (found := self.choices.get((f, g, h))) is None:
            self.spend(60)
            (a, f1, f0), (b, g1, g0), (c, h1, h0) = self.tests[f], self.tests[g], self.tests[h]
            top = min(a, b, c)
            high = self.choose(f1 if a == top else f, g1 if b == top else g, h1 if c == top else h)
            low = self.choose(f0 if a == top else f, g0 if b == top else g, h0 if c == top else h)
            found = self.choices[f, g, h] = low if high == low else self.tests.node(top, high, low)
        return found

    def gate(self, gate: Gate, inputs: list[int]) -> int:
        self.spend(effort(len(inputs) + 2 * len(gate.outputs), 0))
        if gate.op == "table":
            layer = [*map(int, gate.outputs)]
            for test in reversed(inputs):
                half = len(layer) // 2
                layer = [self.choose(test, layer[half + k], layer[k]) for k in range(half)]
            return layer[0]
        if gate.op == "xor":
            return [*accumulate(inputs, lambda odd, f: self.choose(f, self.choose(odd, 0, 1), odd), initial=0)][-1]
        terms = sorted(zip(inputs, gate.weights, strict=True), key=lambda term: self.tests[term[0]][0])
        rest = [*accumulate((weight for _, weight in reversed(terms)), initial=0)][::-1]
        solved: list[list[tuple[int, int, int]]] = [[] for _ in terms]

        def reach(depth: int, need: int) -> tuple[int, int, int]:
            """A range of needs, and the one diagram of "the terms from `depth` on reach it" that they share."""
            if not 0 < need <= rest[depth]:
                return (-rest[0], 0, 1) if need <= 0 else (rest[depth] + 1, rest[0], 0)
            known, (test, weight) = solved[depth], terms[depth]
            place = bisect_right(known, need, key=itemgetter(0))
            if place and need <= known[place - 1][1]:
                return known[place - 1]
            self.spend(100 + len(known) // 256 + rest[0].bit_length() // 8)
            (a, b, high), (c, d, low) = reach(depth + 1, need - weight), reach(depth + 1, need)
            known.insert(place, (max(a + weight, c), min(b + weight, d), self.choose(test, high, low)))
            return known[place]

        return reach(0, gate.quota)[2]

    def family(self, level: int, high: int, low: int) -> int:
        return self.sets.node(level, high, low) if high else low

    def minus(self, p: int, q: int) -> int:
        """The sets of p that are not sets of q."""
        if not p or not q or p == q:
            return 0 if p == q else p
        if (found := self.differences.get((p, q))) is None:
            self.spend(60)
            (a, p1, p0), (b, q1, q0) = self.sets[p], self.sets[q]
            if a > b:
                found = self.minus(p, q0)
            else:
                found = self.family(a, self.minus(p1, q1 if a == b else 0), self.minus(p0, q0 if a == b else q))
            self.differences[p, q] = found
        return found

    def primes(self, f: int, care: int) -> int:
        """The primes for the claim f that meet `care` (Coudert and Madre, DAC 1992).

        Those that lack the top player are the primes of the game without it. Those that hold it are the primes of
        the game in which it is given, less the former.
        """
        if not care or f < 2:
            return int(care != 0 and f != self.game.dual)
        if (found := self.families.get((f, care))) is None:
            self.spend(100)
            top = min(self.tests[f][0], self.tests[care][0])
            (f1, f0), (c1, c0) = (self.tests[g][1:] if self.tests[g][0] == top else (g, g) for g in (f, care))
            free = (f0 if self.value else f1) if self.monotone else self.choose(f1, f0, 0)
            fixed = f1 if self.game.x[self.order[top]] else f0
            lacking, given = (fixed, free) if self.game.dual else (free, fixed)
            found = rest = self.primes(lacking, self.choose(c1, 1, c0))
            if self.game.literals:
                found = self.family(2 * top + 1, self.minus(self.primes(f0, c0), rest), rest)
            found = self.families[f, care] = self.family(2 * top, self.minus(self.primes(given, c1), rest), found)
        return found

    def holds(self, mask: int) -> bool:
        node, left, walked = self.root, set(members(mask)), 0
        while node > 1:
            level, high, low = self.sets[node]
            node, walked = high if self.player[level] in left else low, walked + 1
            left.discard(self.player[level])
        self.spend(effort(walked, 0))
        return node == 1 and not left

    def counts(self) -> list[int]:
        """How many sets each node has."""
        self.spend(len(self.sets) * (self.game.width >> 5))
        counts = [0, 1]
        for _, high, low in self.sets[2:]:
            counts.append(counts[high] + counts[low])
        return counts

    def least(self, wanted: Wanted) -> list[tuple[int, int]]:
        """For each node, the least cost of a set that avoids what it must, and of one that also holds what it must.

        `wanted.below` stands for any cost from there up, and for no set.
        """
        self.spend(len(self.sets) * (10 + wanted.below.bit_length() // 32))
        least = [(wanted.below, wanted.below), (0, wanted.below if wanted.containing else 0)]
        for level, high, low in self.sets[2:]:
            i = self.player[level]
            cost = wanted.below if wanted.without >> i & 1 else wanted.costs[i]
            meeting = least[high][0 if wanted.containing >> i & 1 else 1]
            least.append((min(least[low][0], cost + least[high][0]), min(least[low][1], cost + meeting)))
        return least

    def count_up_to(self, most: int) -> int:
        """How many sets have at most so many players."""
        counts = [0] * len(self.sets)
        for _ in range(min(most, len(self.player)) + 1):  # each pass allows one player more
            self.spend(len(self.sets) * (3 + (self.game.width >> 5)))
            fewer, counts = counts, [0, 1]
            for _, high, low in self.sets[2:]:
                counts.append(fewer[high] + counts[low])
        return counts[self.root]

    def prove(self, primes: list[int], complete: bool, wanted: Wanted | None, most: int | None) -> None:
        require(all(map(self.holds, primes)), "a listed set is not a prime")
        small = most is None or self.count_up_to(most) == sum(prime.bit_count() <= most for prime in primes)
        require(small, "the list lacks a prime")
        require(not complete or self.counts()[self.root] == len(primes), "the list lacks a prime")
        require(not wanted or self.least(wanted)[self.root][1] >= wanted.below, "a cheaper prime qualifies")


# Statements


def model_digest(model: object) -> str:
    """The SHA-256 of a model as compact ASCII JSON, with its keys sorted and its decimals as strings."""
    plain = json.loads(json.dumps(model, default=str), parse_float=str)
    return hashlib.sha256(json.dumps(plain, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def read_model(document: object, meter: Meter) -> Model:
    model = shaped(document, dict, '"model"')
    reader, versions = find(model.get("format"), MODELS, "the model's format")
    expect(shaped(model.get("version"), int, "the model's version") in versions, "the model's version is unknown")
    return reader(model, meter)


def read_wanted(game: Game, body: Document, primes: list[int]) -> Wanted:
    """What `smallest` says that no prime is: cheaper than the first, or of any cost if none is listed."""
    written: list[object] = [1] * len(game.names)
    for name, cost in shaped(body.get("costs", {}), dict, '"costs"').items():
        written[find(name, game.players, "a name with a cost")] = cost
    costs = whole(written, game.meter)[0] if "costs" in body else [1] * len(written)
    expect(min(costs, default=1) > 0, "a cost is not positive")
    without = sum(1 << find(name, game.players, '"without"') for name in places(body.get("without", []), '"without"'))
    containing = 1 << find(body["containing"], game.players, '"containing"') if "containing" in body else 0
    below = sum(costs[i] for i in members(primes[0])) if primes else sum(costs) + 1
    return Wanted(costs, below, without, containing)


def in_words(game: Game, body: Document, wanted: Wanted | None) -> str:
    noun = "minimal contrast" if game.dual else "prime implicant"
    sets, seen = body["primes"], zip(game.claim.values.items(), game.x, strict=True)
    at = ", ".join(f"{shown(name)} = {shown(values[v])}" for (name, values), v in seen) or "no observed feature"
    text = f"at {at}: {game.claim.words}." if game.observed else f'take the claim "{game.claim.words}".'
    text += " Contrasts start from the all-true point." if game.dual and not game.observed else ""
    text += " Only sets count that cover a point that the model cares about." if game.care else ""
    listing = ", ".join(map(braced, sets[:10])) + (f" and {len(sets) - 10:,} more" if sets[10:] else "")
    if sets:
        text += f" Each of these is a {noun} of that claim ({len(sets):,} in all): {listing}."
    if body.get("complete"):
        text += f" It has no {'other ' if sets else ''}{noun}."
    elif "complete_up_to" in body:
        text += f" It has no {'other ' if sets else ''}{noun} of size {body['complete_up_to']} or less."
    if wanted:
        terms = [f"avoids {game.braced(wanted.without)}"] if wanted.without else []
        terms += [f"holds {game.braced(wanted.containing)}"] if wanted.containing else []
        costs = ", ".join(f"{shown(name)} = {cost}" for name, cost in body.get("costs", {}).items())
        better = (
            f"is cheaper than the first, at the costs {costs} and otherwise 1" if costs else "is smaller than the first"
        )
        text += f" No {noun} {' and '.join([*terms, better] if sets else terms) or 'exists'}."
    return text


BODY = "at claim primes complete complete_up_to smallest costs without containing proof provenance"


class Checker:
    """One model, read once, against which any number of certificates are checked."""

    def __init__(self, model: object) -> None:
        self.model, self.digest = read_model(model, Meter()), model_digest(model)
        self.title = f"the {self.model.title} with SHA-256 {self.digest}"

    def check(self, body: object) -> Verdict:
        """Check a certificate that lacks its format, version and model."""
        body = keyed(body, BODY, "the certificate")
        game, proof = Game(self.model, body, Meter()), shaped(body.get("proof"), dict, '"proof"')
        keyed(proof, "order" if "order" in proof else "steps points", "the proof")
        complete, smallest = (shaped(body.get(key, False), bool, f'"{key}"') for key in ("complete", "smallest"))
        expect(smallest or not body.keys() & {"costs", "without", "containing"}, 'costs and terms need "smallest"')
        most = shaped(body["complete_up_to"], int, '"complete_up_to"') if "complete_up_to" in body else None
        expect(0 <= (most or 0) < 2**63, '"complete_up_to" is negative, or too large')
        listed = [places(prime, "a prime") for prime in shaped(body.get("primes"), list, '"primes"')]
        game.meter.spend(sum(len(names) + 1 for names in listed) * (1 + len(game.names) // 64))
        primes = [sum(1 << game.players.get(name, 0) for name in names) for names in listed]
        known = all(names.keys() <= game.players.keys() for names in listed)
        wanted = read_wanted(game, body, primes if known else []) if smallest else None
        statement = f"For {self.title}, {in_words(game, body, wanted)}"
        try:
            require(known, "a listed set holds a name that is no player")
            require(len(set(primes)) == len(primes), "a set is listed twice")
            require(not game.observed or game.holds(game.x), "the claim is false at the observation")
            require(not (wanted and primes) or wanted.admits(primes[0]), "the first set does not meet the terms")
            if wanted and complete:
                cheaper = (wanted.admits(prime) and wanted.cost(prime) < wanted.below for prime in primes)
                require(not any(cheaper), "a cheaper prime qualifies")
            method = Diagram(game, proof["order"]) if "order" in proof else Steps(game, proof)
            method.prove(primes, complete, wanted, None if complete else most)
        except Unproved as error:
            return Verdict(False, statement, str(error))
        return Verdict(True, statement)


def parse(data: bytes) -> Any:
    """JSON, with decimals kept as text."""

    def unique(pairs: list[tuple[str, Any]]) -> Document:
        expect(len(document := dict(pairs)) == len(pairs), "a key is given twice in one object")
        return document

    expect(len(data) <= BYTES, f"it is longer than the limit of {BYTES:,} bytes")
    return json.loads(data, parse_float=str, parse_constant=int, object_pairs_hook=unique)


def opened(document: object, keys: str) -> tuple[Checker, Document]:
    """The checker for the model of a certificate or of a table's first line, and the other keys."""
    head = shaped(document, dict, "the certificate")
    expect(head.get("format") == FORMAT, f'its format is not "{FORMAT}"')
    expect(shaped(head.get("version"), int, '"version"') == VERSION, f"its version is not {VERSION}")
    rest = {key: value for key, value in head.items() if key not in ("format", "version", "model")}
    return Checker(head.get("model")), keyed(rest, keys, "the certificate")


def check_one(document: object) -> Verdict:
    checker, body = opened(document, BODY)
    return checker.check(body)


def check_table(head: object, lines: Iterator[bytes]) -> Verdict:
    """After the model, one certificate a line, and then {"certificates": how many, "whole": true or false}."""
    checker, rows, first = opened(head, "provenance")[0], set(), ""
    documents = (shaped(parse(line), dict, "a line") for line in lines if line.strip() or len(line) > BYTES)
    while "row" in (line := next(documents, {})):
        row = shaped(line.pop("row"), int, '"row"')
        expect(row >= 0 and row not in rows, "a row's number is negative or repeated")
        rows.add(row)
        if not (verdict := checker.check(line)).ok:
            return Verdict(False, verdict.statement, f"row {row}: {verdict.reason}")
        first = first or f" The first, for row {row}: {verdict.statement}"
    expect(keyed(line, "certificates whole provenance", "the last line"), "the file is cut short")
    expect(shaped(line.get("certificates"), int, "the count") == len(rows), "the last line gives another count")
    expect(next(documents, None) is None, "there is more after the last line")
    extent = "the whole table" if shaped(line.get("whole"), bool, '"whole"') else "only part of the table"
    return Verdict(True, f"All {len(rows):,} certificates hold. The file says that they cover {extent}.{first}")


def check(source: str | os.PathLike[str] | Document) -> Verdict:
    """Check a file, or a certificate that is already parsed. `Malformed` says that it is no certificate."""
    try:
        if not isinstance(source, str | os.PathLike):
            return check_one(source)
        with open(source, "rb") as file:
            first = file.readline(BYTES + 1)
            try:
                head = parse(first)
            except (json.JSONDecodeError, UnicodeError):  # a certificate may run over many lines
                return check_one(parse(first + file.read(BYTES)))
            if isinstance(head, dict) and "claim" not in head:
                return check_table(head, iter(lambda: file.readline(BYTES + 1), b""))
            expect(len(rest := file.read(BYTES)) < BYTES and not rest.strip(), "there is more after the certificate")
            return check_one(head)
    except (RecursionError, MemoryError):
        raise Malformed("it is nested too deeply, or too large") from None
    except (OSError, ValueError) as error:
        raise Malformed(str(error)) from None


def main(argv: Sequence[str]) -> int:
    """`argv` is the arguments without the program's name."""
    try:
        expect(len(argv) == 1, "give one file: python checker.py FILE")
        verdict = check(argv[0])
    except Malformed as error:
        print(f"Not a certificate: {error}", file=sys.stderr)
        return 2
    text = (
        f"Proved. {verdict.statement}" if verdict.ok else f"NOT proved: {verdict.reason}.\nIt said: {verdict.statement}"
    )
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    return 0 if verdict.ok else 1


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Exception:  # Python would exit with 1, which says that the certificate does not hold
        traceback.print_exc()
        sys.exit(70)
