"""Check a formalx certificate: `python -I -S checker.py FILE`. Exit 0: it holds; 1: it does not; 2: not a certificate.

This file stands alone, on the standard library of Python 3.11 or later, and computes in integers. It reads the
model and the statement as they are written, and takes nothing in the proof on trust.

A *claim* is something that a model says at an observation, such as its prediction. A set of features *forces* the
claim when the claim holds at every point that agrees with the observation on that set. The features are the *players*
of a game, and the sets that force the claim *win* it. In the dual game, of contrasts, a set wins when the features
outside it do not force the claim. A *prime* wins, and no proper subset of it does. Sets are bit masks.

To trust a certificate, read sections 1 to 4, `claim_of` and `MODELS` in 12, and the sections that its model needs:

    1. Untrusted input       5. Inequalities                       9. Additive models (with 5 and 8)
    2. The kernel            6. Naive credal classifiers (with 5)  10. Tree ensembles (with 8)
    3. Proofs about primes   7. Boolean functions (with 5)         11. Networks (with 6)
    4. Statements and files  8. Imported models                    12. Fixed features and given formulas
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import traceback
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from functools import cache, cached_property, cmp_to_key, lru_cache, partial, reduce
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import accumulate, chain, count, cycle, islice, pairwise, permutations, repeat
from itertools import product as grid
from math import ceil, floor, gcd, lcm, prod
from operator import ge, getitem, gt, itemgetter, le, lt, mul
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

FORMAT, VERSIONS = "formalx/certificate", (1, 2)
BYTES = 2**26  # in a certificate, or in one line of a table's
DIGITS = 1_000  # in a number, and the size of its exponent
BITS = 2**13  # in a common denominator
FEATURES = 20_000
KINDS = 8  # of statement that the verdict on a table spells out
FRACTION = 10  # the bits of a charge that stand for less than an ensemble's unit
DEPTH = 100_000  # of the recursion in a diagram
WORK = 400_000_000  # each, to read a model, to read a proof and to check it; a unit is about 0.1 microseconds

T = TypeVar("T")
Part = TypeVar("Part")
Document = dict[str, Any]
Point = Sequence[int]  # the position of each feature's value
Box = list[Sequence[int]]  # the values that each feature may take


# 1. Untrusted input
#
# A certificate may have been written to deceive the checker or to exhaust it. So every value is tested for its type
# before it is used, and work is charged to a meter, both in reading and in checking. A check ends in one of three
# ways: the statement is proved, `require` raises `Unproved`, or `expect` or the meter raises `Malformed`.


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
    """Counts work, so that a small file cannot take long. Unlike a clock, it gives one verdict on every machine."""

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


def integers(numbers: Sequence[object], meter: Meter) -> tuple[list[int], int]:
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


def item(items: Sequence[T], numbers: Sequence[int], place: int = 0) -> T:
    """The item that one of a step's numbers names. Those numbers are never negative."""
    require(place < len(numbers) and numbers[place] < len(items), "a step names something that is not there")
    return items[numbers[place]]


def members(mask: int) -> list[int]:
    return [i for i, bit in enumerate(bin(mask)[:1:-1]) if bit == "1"]


def shown(name: str) -> str:
    """A name that could pass for part of the sentence around it is quoted."""
    return name if re.fullmatch(r"[\w~.+-]+", name) else repr(name)


def joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def braced(names: Iterable[str]) -> str:
    return "{" + ", ".join(map(shown, names)) + "}"


# 2. The kernel
#
# The problem is to show that a claim holds at every point of a box, when there are far too many points to try. The
# method is branch and bound: the proof splits the box until a bound closes each part. `check_region` follows those
# steps for every kind of model. Its invariant is that each point of the region lies in a part that is closed, or in
# one that is still on the stack. A region is a box, or those of its points that are cheap enough to reach. A model
# supplies a `Claim`, which has `holds` for one point and bounds for a region.


class Model(Protocol):
    title: str

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        """Read a certificate's observation and claim, but for what is fixed or given."""


class Claim(NamedTuple):
    """A claim holds throughout a region if all its `bounds` close that region."""

    words: str
    values: dict[str, list[str]]  # the names of each feature's values
    x: Point  # the observation
    holds: Callable[[Point], bool]  # evaluates the model by its definition
    cost: int  # the work of `holds`, apart from any that it charges itself
    bounds: Sequence[Bound[Any]]
    alternatives: Sequence[Sequence[Bound[Any]]] = ()  # any one of these lists may serve in place of `bounds`
    clauses: list[list[Inequality]] | None = None  # if given, the claim holds exactly where some member of each does
    numbers: Sequence[Sequence[Fraction | None]] = ()  # for an imported model, the number that each value stands for
    possible: bool = True  # whether the observation satisfies the formula that is given
    extents: Sequence[Extent] = ()  # for an imported model, what each feature that is not fixed ranges over
    absent: Sequence[str] = ()  # the features that the observation lacks, and that no point has


def completed(x: Point, fixed: int, point: Point) -> Point:
    """The point, with the fixed features as they are in x."""
    return [x[i] if fixed >> i & 1 else value for i, value in enumerate(point)]


class Region(NamedTuple):
    """The points of a box that differ from x in features whose prices add up to less than the budget.

    Most regions have no prices, and are the whole box. A bound may always ignore prices, as it then shows more.
    """

    x: Point
    fixed: int  # features that the box keeps at their values in x
    box: Box
    prices: dict[int, int]
    budget: int

    def tightened(self, meter: Meter) -> Region:
        """The same points. Changes that the box forces are paid for, and features too dear to change are kept at x."""
        meter.spend(50 + 10 * sum(map(len, self.box)))
        x, fixed, box, prices, budget = self
        budget -= sum(price for i, price in prices.items() if x[i] not in box[i])
        unpaid = {i: price for i, price in prices.items() if x[i] in box[i]}
        box = [(x[i],) if unpaid.get(i, 0) >= budget else side for i, side in enumerate(box)]
        return Region(x, fixed, box, unpaid, budget)


class Steps:
    """A proof's steps, and the points that they name. A step is a word and some numbers.

    The steps are a tree, written depth first: the branches of a step follow it, from first to last.
    """

    def __init__(self, proof: Document, sizes: list[int], meter: Meter) -> None:
        steps = shaped(proof.get("steps"), list, '"steps"')
        self.left, self.meter, self.cost = iter(steps), meter, 20 + (len(sizes) >> 3)
        self.parsed: dict[str, tuple[str, list[int]]] = {}
        reading = Meter()
        reading.spend(2 * len(steps))
        for step in steps:
            if shaped(step, str, "a step") not in self.parsed:
                reading.spend(len(step) // 2)
                expect(re.fullmatch("[a-z]+(?: [0-9]{1,18})*+", step), f"{step!a:.60} is no step")
                word, *numbers = step.split()
                self.parsed[step] = word, [*map(int, numbers)]
        self.points = shaped(proof.get("points"), list, '"points"')
        for point in self.points:
            reading.spend(10 + 2 * len(shaped(point, list, "a point")))
            expect(all(shaped(v, int, "a value") >= 0 for v in point), "a value is negative")
            require(len(point) == len(sizes) and all(map(int.__lt__, point, sizes)), "a point does not fit the model")

    def take(self, *words: str) -> tuple[str, list[int]]:
        """The next step, which must have one of these words."""
        word, numbers = self.parsed.get(next(self.left, ""), ("", []))
        if word not in words:
            raise Unproved(f"the proof lacks a step: {' or '.join(words)}")
        self.meter.spend(self.cost + len(numbers))
        return word, numbers


class Bound(ABC, Generic[Part]):
    """One condition of a claim, and a way to show that it holds throughout a small enough part of a region."""

    splits = "split"  # the word of the step that splits a part
    closes: tuple[str, ...]  # the words of the steps that close one

    def needs_no_steps(self, region: Region) -> bool:
        """True only if the condition holds throughout the region."""
        return False

    @abstractmethod
    def start(self, region: Region) -> Part:
        """A part that has every point of the region."""

    @abstractmethod
    def halves(self, part: Part, numbers: Sequence[int]) -> list[Part]:
        """Parts, mostly two, that together have every point of this one. The proof takes the last of them first."""

    @abstractmethod
    def close(self, part: Part, word: str, numbers: Sequence[int], steps: Steps) -> None:
        """Raise `Unproved` unless this step shows that the condition holds throughout the part."""


def check_region(bounds: Iterable[Bound[Any]], region: Region, steps: Steps) -> None:
    """Follow the steps that show that each bound's condition holds throughout a region."""
    for bound in bounds:
        stack = [] if bound.needs_no_steps(region) else [bound.start(region)]
        while stack:
            part = stack.pop()
            word, numbers = steps.take(bound.splits, *bound.closes)
            if word == bound.splits:
                stack += bound.halves(part, numbers)
            else:
                bound.close(part, word, numbers, steps)


class RegionBound(Bound[Region]):
    """A bound whose parts are regions too. Only tree ensembles have parts of another kind."""

    meter: Meter
    uses_prices = False

    def start(self, region: Region) -> Region:
        return region.tightened(self.meter) if self.uses_prices else region

    def halves(self, part: Region, numbers: Sequence[int]) -> list[Region]:
        """The numbers are a feature and some of its values. The proof first takes the half that has those values."""
        box = part.box
        side, i, chosen = item(box, numbers), numbers[0], set(numbers[1:])
        self.meter.spend(len(side) // 2)
        sides = [v for v in side if v not in chosen], [v for v in side if v in chosen]
        require(all(sides), "a split has an empty side")
        return [self.start(part._replace(box=[*box[:i], half, *box[i + 1 :]])) for half in sides]


# 3. Proofs about primes
#
# A statement says that some sets are primes, and perhaps that no other prime meets some constraints. Whether one set
# forces the claim is shown by the kernel, and that it does not by a counterexample: a point that agrees with the
# observation on the set, and at which the claim fails. That there is no other prime is shown by branching on the
# players. There the invariant is that any prime that would refute the statement lies in a branch still on the stack.


class Game:
    """The players of a statement, and what a set of them fixes."""

    def __init__(self, model: Model, statement: Document, meter: Meter) -> None:
        stated, at = shaped(statement.get("claim"), dict, '"claim"'), statement.get("at")
        shaped(stated.get("kind"), str, "the kind of claim")
        self.model, self.meter, self.claim = model, meter, claim_of(model, at, stated, meter)
        expect(self.claim.possible, "the observation breaks what is given")
        self.sides = Box(range(len(values)) for values in self.claim.values.values())
        self.dual = shaped(stated.get("contrastive", False), bool, '"contrastive"')
        clauses = self.claim.clauses
        self.sole = clauses[0][0] if clauses and len(clauses) == len(clauses[0]) == 1 else None  # the one inequality
        self.value = stated.get("value")  # of a function
        self.x, self.width, self.observed = self.claim.x, len(self.claim.x), at is not None
        expect(self.width <= FEATURES, "there are more features than the limit")
        self.everyone = (1 << self.width) - 1
        # Only a Boolean function may have no observation. Then x is the all-true point, the players of the primal
        # game are literals, and player `width + i` is the negation of player i.
        self.literals = not self.observed and not self.dual
        self.names = [*self.claim.values, *(f"~{name}" for name in self.claim.values if self.literals)]
        self.players = places(self.names, "the players")
        self.care = model.care if self.literals and isinstance(model, Function) else 0
        # A game is plain if no prime holds a negation. That is so for the literals of a monotone function.
        self.plain = not self.literals or (isinstance(model, Function) and model.monotone)

    def braced(self, mask: int) -> str:
        return braced(self.names[i] for i in members(mask))

    def holds(self, point: Point) -> bool:
        self.meter.spend(self.claim.cost)
        return self.claim.holds(point)

    def fixing(self, mask: int) -> tuple[Point, int]:
        """A point that agrees with a set of players, and the features that the set fixes."""
        if not (negated := mask >> self.width):
            return self.x, mask
        require(not mask & negated, "a set holds a variable and its negation")
        return [1 - (negated >> i & 1) for i in range(self.width)], mask & self.everyone | negated

    def region(self, mask: int, prices: dict[int, int] | None = None, budget: int = 1) -> Region:
        """The points that agree with a set of players."""
        x, fixed = self.fixing(mask)
        self.meter.spend(0 if self.claim.bounds else self.width)  # otherwise the bounds' own charges cover this
        box = [(x[i],) if fixed >> i & 1 else side for i, side in enumerate(self.sides)]
        return Region(x, fixed, box, prices or {}, budget)


class Constraints(NamedTuple):
    """A statement says that the primes that meet these are all listed, or that there are none."""

    costs: list[int]
    below: int  # such a prime costs less than this
    without: int = 0  # it avoids these players
    containing: int = 0  # it holds this player; a mask of one, or of none

    def cost(self, mask: int) -> int:
        return sum(self.costs[i] for i in members(mask))

    def admits(self, mask: int) -> bool:
        return not mask & self.without and not self.containing & ~mask

    def roots(self, game: Game) -> list[tuple[int, int]]:
        """The players that such a prime of a plain game holds and avoids; or nothing, if there can be no such prime."""
        possible = not self.containing & (self.without | ~game.everyone)
        return [(self.containing, self.without & game.everyone)] if possible else []

    def prices(self, game: Game, inside: int, outside: int) -> tuple[dict[int, int], int]:
        """The undecided players that such a prime can afford besides `inside`, and the budget that is left for them."""
        game.meter.spend(effort(game.width, 0))
        budget, undecided = self.below - self.cost(inside), members(game.everyone & ~inside & ~outside)
        return {i: self.costs[i] for i in undecided if self.costs[i] < budget}, budget


def nested(game: Game, sets: list[int]) -> tuple[int, int] | None:
    """The places of a set and of another that holds it, if there are such."""
    game.meter.spend(sum(mask.bit_count() + 1 for mask in sets) * (5 + len(sets) // 4000))
    game.meter.spend(len(sets) * len(game.names))
    flags = [bytearray(len(sets) // 8 + 1) for _ in game.names]
    for k, mask in enumerate(sets):
        for i in members(mask):
            flags[i][k // 8] |= 1 << k % 8
    holders = [int.from_bytes(row, "little") for row in flags]  # for each player, a mask of the sets that hold it
    every = (1 << len(sets)) - 1
    for k, mask in enumerate(sets):
        others = every ^ 1 << k
        for i in members(mask):
            others &= holders[i]
        if others:
            return k, others.bit_length() - 1
    return None


class StepProof:
    """A proof by steps. The other kind, for Boolean functions alone, is a `Diagram`."""

    def __init__(self, game: Game, proof: Document) -> None:
        self.game, self.steps = game, Steps(proof, [*map(len, game.sides)], game.meter)
        self.contrasts: dict[int, int] = {}  # by the number of the point

    def check(self, primes: list[int], complete: bool, constraints: Constraints | None, most: int | None) -> None:
        game = self.game
        only_primes = not (complete or constraints) and most is None
        require(not game.care and (game.plain or only_primes), "this statement needs a diagram")
        if complete and game.sole:
            found = islice(primes_of(game, game.sole), len(primes) + 1)
            require(set(found) == set(primes), "the listed sets are not exactly the primes")
        elif complete:  # If all win, none holds another, and every winning set holds one, they are the primes.
            for prime in primes:
                self.outcome(prime, wins=True)
            require(nested(game, primes) is None, "a listed set holds another")
            self.no_other(primes, None)
        else:
            for prime in primes:
                self.outcome(prime, wins=True)
                for i in members(prime):
                    self.outcome(prime ^ 1 << i, wins=False)
            if constraints:
                self.no_other([], constraints)
            if most is not None:
                self.no_other(primes, Constraints([1] * game.width, most + 1))
        require(next(self.steps.left, None) is None, "the proof has steps left over")

    def outcome(self, mask: int, wins: bool) -> None:
        """Check that a set wins, or that it loses."""
        game = self.game
        fixed = game.everyone & ~mask if game.dual else mask
        if wins == game.dual:
            self.counterexample(fixed)
        else:
            check_region(game.claim.bounds, game.region(fixed), self.steps)

    def counterexample(self, mask: int) -> None:
        """Check that a set does not force the claim."""
        x, fixed = self.game.fixing(mask)
        point = completed(x, fixed, item(self.steps.points, self.steps.take("fails")[1]))
        require(not self.game.holds(point), "the claim holds at a point where it is said to fail")

    def no_other(self, listed: list[int], constraints: Constraints | None) -> None:
        """Check that every prime, or every one that meets the constraints, holds a listed set.

        A branch is about the sets that hold `inside` and avoid `outside`, and that meet what it has `assumed`. An
        assumption is a clause, one of its members and a point. It says that the member holds at that point, once
        the set's features are as observed.
        """
        game, steps, clauses = self.game, self.steps, self.game.claim.clauses or []
        words = ["branch", "loses", "listed"]
        if constraints:
            words += ["spare"] if game.dual else ["spare", "cases", "bound", "apart"]
        roots = constraints.roots(game) if constraints else [(0, 0)]
        stack = [(inside, outside, list[Sequence[int]]()) for inside, outside in roots]
        while stack:
            inside, outside, assumed = stack.pop()
            prices, budget = constraints.prices(game, inside, outside) if constraints else ({}, 1)
            if budget <= 0:
                continue
            if constraints:  # the players that are too dear are outside too
                outside = game.everyone & ~inside & ~sum(1 << i for i in prices)
            word, numbers = steps.take(*words)
            if word == "branch":
                bit = 1 << item(range(game.width), numbers)
                require(not bit & (inside | outside), "a branch is on a player that is already decided")
                stack += [(inside, outside | bit, assumed), (inside | bit, outside, assumed)]
            elif word == "listed":
                require(not item(listed, numbers) & ~inside, "a branch does not hold the prime that it names")
            elif word == "loses" and game.dual:  # No change that these sets can make breaks the claim.
                check_region(game.claim.bounds, game.region(outside, prices, budget), steps)
            elif word == "loses":  # The largest of these sets loses.
                self.counterexample(game.everyone & ~outside)
            elif word == "spare":  # These sets win without the player that they must hold, so none is a prime.
                containing = constraints.containing if constraints else 0
                require(containing, "no player is there to be spared")
                self.outcome(inside & ~containing, wins=True)
            elif word == "cases":  # For a winning set, some member of any clause holds at any point. Assume each.
                clause, _ = item(clauses, numbers), item(steps.points, numbers, 1)
                game.meter.spend(len(clause) * effort(len(assumed) + game.width, 0))
                stack += [(inside, outside, [*assumed, [numbers[0], m, numbers[1]]]) for m in range(len(clause))][::-1]
            elif word == "apart":
                self.apart(numbers, inside, outside, prices, budget)
            else:
                holding = self.holding(numbers, assumed)
                require(falls_short(game, holding, inside, prices, budget), "a bound does not rule out a cheaper set")

    def apart(self, points: list[int], inside: int, outside: int, prices: dict[int, int], budget: int) -> None:
        """Check that some counterexamples use up the budget.

        A winning set holds one of the features that a counterexample changes, so it pays at least the least of their
        prices. Those features are then counted as free, so that no player is paid for twice.
        """
        prices = dict(prices)
        for k in points:
            changed = self.contrast(k)
            require(not changed & inside, "a failing point changes a player that is taken")
            budget -= min([prices.pop(i, 0) for i in members(changed & ~outside)], default=max(budget, 0))
        require(budget <= 0, "the failing points do not rule out a cheaper set")

    def contrast(self, k: int) -> int:
        """Check that the claim fails at a point. Gives the features in which it differs from the observation."""
        game, point = self.game, item(self.steps.points, [k])
        game.meter.spend(20 + game.width)
        if k not in self.contrasts:
            require(not game.holds(point), "the claim holds at a point where it is said to fail")
            self.contrasts[k] = sum(1 << i for i, value in enumerate(point) if value != game.x[i])
        return self.contrasts[k]

    def holding(self, numbers: list[int], assumed: list[Sequence[int]]) -> list[tuple[int, Inequality, Point]]:
        """Read the terms of a `bound` step: each is a multiplier, a clause, a member and a point.

        The member must hold there for every winning set of the branch: it was assumed, or is its clause's only one.
        """
        self.game.meter.spend(len(numbers) * len(assumed))
        terms = []
        for k, *row in (numbers[start : start + 4] for start in range(0, len(numbers), 4)):
            clause = item(self.game.claim.clauses or [], row)
            require(len(clause) == 1 or row in assumed, "a bound rests on what was not assumed")
            terms.append((k, item(clause, row, 1), item(self.steps.points, row, 2)))
        return terms


# 4. Statements and files
#
# A verdict is of use only if its words say what was proved. So the words are written here, from the same game, sets
# and constraints that the proof is checked against. A key of the statement that the checker does not know is refused.


def model_digest(model: object) -> str:
    """The SHA-256 of a model as compact ASCII JSON, with its keys sorted and its decimals as strings."""
    plain = json.loads(json.dumps(model, default=str), parse_float=str)
    return hashlib.sha256(json.dumps(plain, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def read_model(document: object, meter: Meter) -> Model:
    model = shaped(document, dict, '"model"')
    reader, versions = find(model.get("format"), MODELS, "the model's format")
    expect(shaped(model.get("version"), int, "the model's version") in versions, "the model's version is unknown")
    return reader(model, meter)


def read_constraints(game: Game, body: Document, primes: list[int]) -> Constraints:
    """The constraints that `smallest` says no prime meets. The cost to beat is that of the first listed set, if any."""
    written: list[object] = [1] * len(game.names)
    for name, cost in shaped(body.get("costs", {}), dict, '"costs"').items():
        written[find(name, game.players, "a name with a cost")] = cost
    costs = integers(written, game.meter)[0] if "costs" in body else [1] * len(written)
    expect(min(costs, default=1) > 0, "a cost is not positive")
    without = sum(1 << find(name, game.players, '"without"') for name in places(body.get("without", []), '"without"'))
    containing = 1 << find(body["containing"], game.players, '"containing"') if "containing" in body else 0
    below = sum(costs[i] for i in members(primes[0])) if primes else sum(costs) + 1
    return Constraints(costs, below, without, containing)


def asserted(stated: Document, classes: dict[str, int], more: str = "") -> tuple[str, list[int], str]:
    """A claim about a classifier: its kind, its classes with any winner first, and its words. `more` are keys."""
    kind, names = stated["kind"], stated.get("classes")
    own = "winner over" if kind == "dominates" else "classes"
    keyed(stated, f"kind contrastive fixed given {own} {more}", "the claim")
    if kind == "dominates":
        names = [stated.get("winner"), *shaped(stated.get("over"), list, '"over"')]
    named = [find(name, classes, "a class") for name in places(names, "the claim")]
    names = shaped(names, list, "the claim")
    if kind == "dominates":
        return kind, named, f"{shown(names[0])} dominates {braced(names[1:])}"
    if kind == "does not dominate" and len(named) == 2:
        return kind, named, f"{shown(names[0])} does not dominate {shown(names[1])}"
    if kind == "not" and len(named) == 1:
        return kind, named, f"{braced(names)} is not exactly the prediction"
    expect(named if kind == "prediction" else (kind, len(named)) == ("undecided", 2), "the claim is unknown")
    return kind, named, f"{braced(names)} {'is exactly the prediction' if kind == 'prediction' else 'are undecided'}"


def assumptions(claim: Claim, name: Callable[[str], str], number: Callable[[Fraction], str]) -> list[str]:
    """What the claim's points leave out of all that the model could be given, with names and numbers so spelled."""
    said = [f"{name(extent.column.name)} is {words}" for extent in claim.extents if (words := extent.in_words(number))]
    if whole := {name(extent.column.name): extent for extent in claim.extents if extent.span and extent.column.whole}:
        but = joined([f"{own} = {number(v.number)}" for own, e in whole.items() for v in e.singles if v.number % 1])
        are = "are whole numbers" if len(whole) > 1 else "is a whole number"
        said.append(f"{joined([*whole])} {are}{but and ', apart from '}{but}")
    gaps = {name(e.column.name): e.has_cell(e.column.size - 1) for e in claim.extents if e.column.missing}
    if not all(gaps.values()):
        but = joined([own for own, possible in gaps.items() if possible])
        said.append(f"no value goes missing{but and ', except that of '}{but}")
    if any(not e.column.numeric and e.column.unseen and not e.has_cell(e.column.size - 2) for e in claim.extents):
        said.append("no category changes to an unknown one")
    if absent := [*map(name, claim.absent)]:
        said.append(f"{joined(absent)} {'stay' if absent[1:] else 'stays'} missing")
    return said


def in_words(game: Game, body: Document, constraints: Constraints | None) -> str:
    noun = "minimal contrast" if game.dual else "prime implicant"
    sets, seen = body["primes"], zip(game.claim.values.items(), game.x, strict=True)
    at = ", ".join(f"{shown(name)} = {shown(values[v])}" for (name, values), v in seen) or "no observed feature"
    text = f"at {at}: {game.claim.words}." if game.observed else f'take the claim "{game.claim.words}".'
    if assumed := assumptions(game.claim, shown, decimal):
        text += f" It is assumed that {'; '.join(assumed)}."
    text += " Contrasts start from the all-true point." if game.dual and not game.observed else ""
    text += " Only sets count that cover a point that the model cares about." if game.care else ""
    listing = ", ".join(map(braced, sets[:10])) + (f" and {len(sets) - 10:,} more" if sets[10:] else "")
    if sets:
        text += f" Each of these is a {noun} of that claim ({len(sets):,} in all): {listing}."
    if body.get("complete"):
        text += f" It has no {'other ' if sets else ''}{noun}."
    elif "complete_up_to" in body:
        text += f" It has no {'other ' if sets else ''}{noun} of size {body['complete_up_to']} or less."
    if constraints:
        terms = [f"avoids {game.braced(constraints.without)}"] if constraints.without else []
        terms += [f"holds {game.braced(constraints.containing)}"] if constraints.containing else []
        costs = ", ".join(f"{shown(name)} = {cost}" for name, cost in body.get("costs", {}).items())
        better = (
            f"is cheaper than the first, at the costs {costs} and otherwise 1" if costs else "is smaller than the first"
        )
        text += f" No {noun} {' and '.join([*terms, better] if sets else terms) or 'exists'}."
    return text


BODY = "at claim primes complete complete_up_to smallest costs without containing proof provenance"


class Checker:
    """One model, read once, against which any number of certificates are checked."""

    def __init__(self, model: object, meter: Meter | None = None) -> None:
        self.model, self.digest = read_model(model, meter or Meter()), model_digest(model)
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
        constraints = read_constraints(game, body, primes if known else []) if smallest else None
        statement = f"For {self.title}, {in_words(game, body, constraints)}"
        try:
            require(known, "a listed set holds a name that is no player")
            require(len(set(primes)) == len(primes), "a set is listed twice")
            require(not game.observed or game.holds(game.x), "the claim is false at the observation")
            require(
                not (constraints and primes) or constraints.admits(primes[0]), "the first set does not meet the terms"
            )
            if constraints and complete:
                cheaper = (
                    constraints.admits(prime) and constraints.cost(prime) < constraints.below for prime in primes
                )
                require(not any(cheaper), "a cheaper prime qualifies")
            method = Diagram(game, proof["order"]) if "order" in proof else StepProof(game, proof)
            method.check(primes, complete, constraints, None if complete else most)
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
    expect(shaped(head.get("version"), int, '"version"') in VERSIONS, f"its version is none of {VERSIONS}")
    rest = {key: value for key, value in head.items() if key not in ("format", "version", "model")}
    return Checker(head.get("model")), keyed(rest, keys, "the certificate")


def check_one(document: object) -> Verdict:
    checker, body = opened(document, BODY)
    return checker.check(body)


def what_it_states(line: Document) -> str:
    """What a row of a table shares with those that state the same of their own observations."""
    claim = {key: value for key, value in line["claim"].items() if key != "marks"}
    claim |= {"classes": None} if claim["kind"] == "prediction" else {"value": None} if claim["kind"] == "value" else {}
    terms = {key: line.get(key) or None for key in ["complete", "smallest", "costs", "without", "containing"]}
    if not line["primes"] and not any(terms.values()) and "complete_up_to" not in line:
        return ""
    return json.dumps([claim, terms, line.get("complete_up_to")], sort_keys=True)


def check_table(head: object, lines: Iterator[bytes]) -> Verdict:
    """After the model, one certificate a line, and then {"certificates": how many, "whole": true or false}."""
    checker, rows, kinds = opened(head, "provenance")[0], set(), dict[str, list[Any]]()
    documents = (shaped(parse(line), dict, "a line") for line in lines if line.strip() or len(line) > BYTES)
    while "row" in (line := next(documents, {})):
        row = shaped(line.pop("row"), int, '"row"')
        expect(row >= 0 and row not in rows, "a row's number is negative or repeated")
        rows.add(row)
        if not (verdict := checker.check(line)).ok:
            return Verdict(False, verdict.statement, f"row {row}: {verdict.reason}")
        kind = what_it_states(line)
        kind = kind if kind in kinds or not kind or len(kinds.keys() - {""}) < KINDS else "others"
        kinds.setdefault(kind, [0, row, verdict.statement])[0] += 1
    expect(keyed(line, "certificates whole provenance", "the last line"), "the file is cut short")
    expect(shaped(line.get("certificates"), int, "the count") == len(rows), "the last line gives another count")
    expect(next(documents, None) is None, "there is more after the last line")
    extent = "the whole table" if shaped(line.get("whole"), bool, '"whole"') else "only part of the table"
    said = [f"All {len(rows):,} certificates hold. The file says that they cover {extent}."]
    for kind, (many, row, statement) in kinds.items():
        which = f"{many:,} rows, of which the first is row {row}, state" if many > 1 else f"Row {row} states"
        if kind in ("", "others"):
            said.append(f"{which} {'yet other things, or assume them' if kind else 'nothing: no set is listed'}.")
        else:
            same = "this, each of its own observation" if many > 1 else "this"
            other = "" if kind == next(filter(None, kinds)) else ", with another claim or assumption"
            said.append(f"{which} {same}{other}: {statement}")
    said.append(
        "A row's observation decides which features stay missing, and widens a range that it lies outside. The "
        "checker sees no table, and does not check a model's fit: neither its data, nor how it was made."
    )
    return Verdict(True, "\n".join(said))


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


# 5. Inequalities
#
# The claims of credal, additive and voting models are an "and" of clauses, each an "or" of inequalities. An
# inequality says that a product of weights, one for each feature, is above ONE. Its least value in a box is found
# feature by feature. A clause is bounded by a product of powers of its members, which has the same form: wherever
# that product is at least ONE, some member holds. Arithmetic is exact, or is rounded against the proof.
#
# A weight (order, top, bottom, ties) is ranked by its order, then by top / bottom, then by its ties. Weights multiply
# by adding orders and ties and multiplying ratios, which keeps their ranking: they are an ordered group. A sum needs
# only the order. A product of probabilities uses the order for its zeros, and the ties for strictness.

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

    def forced(self, x: Point, fixed: int, meter: Meter) -> bool:
        """Whether it holds with the fixed features as in x, and each other one at its worst value."""
        meter.spend(self.cost)
        return compare(self.at(completed(x, fixed, self.worst))) > 0


class Clause(RegionBound):
    """The condition that some member holds. A `mix` step gives a multiplier for each member."""

    closes, uses_prices = ("mix",), True

    def __init__(self, members: list[Inequality], meter: Meter) -> None:
        self.members, self.meter = members, meter

    def needs_no_steps(self, region: Region) -> bool:
        return any(member.forced(region.x, region.fixed, self.meter) for member in self.members)

    def close(self, part: Region, word: str, numbers: Sequence[int], steps: Steps) -> None:
        require(self.outweighs(numbers, part), "multipliers do not show that the claim holds")

    def outweighs(self, multipliers: Sequence[int], region: Region) -> bool:
        """True only if the product of these powers of the members is at least ONE throughout the region.

        A feature with no price takes its worst value. One with a price starts as observed, and a knapsack bounds the
        harm that the affordable changes can do.
        """
        terms = [(k, member) for k, member in zip(multipliers, self.members, strict=False) if k]
        x, _, box, prices, budget = region
        factors, harms = [mixed_base(terms, sum(map(len, box)), self.meter)], []
        for i, values in enumerate(box):
            table = {v: product(*(power(member.tables[i][v], k) for k, member in terms)) for v in values}
            least = min(table.values(), key=ranked)
            factors.append(table[x[i]] if i in prices else least)
            if i in prices:
                harms.append((prices[i], product(table[x[i]], power(least, -1))))
        return at_most_one([power(w, -1) for w in factors], harms, budget, self.meter)


def by_clauses(
    words: str,
    values: dict[str, list[str]],
    x: Point,
    holds: Callable[[Point], bool],
    cost: int,
    clauses: list[list[Inequality]],
    meter: Meter,
) -> Claim:
    """A claim that holds exactly where some member of each clause does."""
    return Claim(words, values, x, holds, cost, [Clause(clause, meter) for clause in clauses], clauses=clauses)


def mixed_base(terms: list[tuple[int, Inequality]], cells: int, meter: Meter) -> Weight:
    """The base of a product of powers of inequalities. It also charges for computing so many cells of that product."""
    require(any(k for k, _ in terms), "every multiplier is 0")
    meter.spend(effort(cells * (4 + 2 * len(terms)), 0))
    meter.spend(cells * effort(0, 2 * sum(k * member.widest for k, member in terms)))
    return product(*(power(member.base, k) for k, member in terms))


def falls_short(
    game: Game, terms: list[tuple[int, Inequality, Point]], inside: int, prices: dict[int, int], budget: int
) -> bool:
    """True only if some inequality fails for each set that adds priced players to `inside` for less than the budget.

    Each inequality is read at its own point, with the set's features as observed. One of them fails if the product
    of their powers is at most ONE.
    """
    factors, gains = [mixed_base([term[:2] for term in terms], 2 * game.width, game.meter)], []
    for i, seen in enumerate(game.x):
        fixed = product(*(power(member.tables[i][seen], k) for k, member, _ in terms))
        free = product(*(power(member.tables[i][point[i]], k) for k, member, point in terms))
        factors.append(fixed if inside >> i & 1 else free)
        if i in prices:
            gains.append((prices[i], product(fixed, power(free, -1))))
    return at_most_one(factors, gains, budget, game.meter)


def ceiling(w: Weight) -> Weight:
    """A weight that is no less. A long ratio is rounded up, and a short one stays exact."""
    shift = min(w[1], w[2]).bit_length() - 64
    return w if shift < 448 else (w[0], (w[1] >> shift) + 1, w[2] >> shift, w[3])


def knapsack(items: list[tuple[int, Weight]], budget: int, meter: Meter) -> Weight:
    """An upper bound on the product of any items whose costs add up to less than the budget.

    Items of one cost form a group, from which the heaviest are taken first. The groups are added in turn to a Pareto
    front of (cost, weight), which rises in both. For every choice from the groups so far, the front has an entry that
    is at least as heavy, and that can afford whatever that choice still can.
    """
    groups: dict[int, list[Weight]] = {}
    for cost, weight in sorted(items, key=lambda item: ranked(item[1]), reverse=True):
        if compare(weight) > 0 and (len(groups.setdefault(cost, [])) + 1) * cost < budget:
            groups[cost].append(weight)
    if len(groups) == 1:
        return product(*groups.popitem()[1])
    rest = sum(cost * len(weights) for cost, weights in groups.items())
    front = [(0, ONE)]
    for cost, weights in sorted(groups.items(), reverse=True):
        heads = [*accumulate(map(ceiling, weights), lambda a, b: ceiling(product(a, b)), initial=ONE)]
        bits = sum(max(w[1].bit_length() for w in some) for some in (heads, [w for _, w in front]))
        meter.spend(len(front) * len(heads) * (effort(10, bits) + budget.bit_length() // 16))
        rest -= cost * len(weights)
        # Choices that can afford all the later groups are given one cost, so that only the heaviest is kept.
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
    for short in (True, False):  # Numbers that are rounded up are quicker, and are mostly close enough.
        own = [ceiling(w) if short else w for w in factors]
        priced = [(cost, ceiling(w) if short else w) for cost, w in items]
        bits = [sum(w[1].bit_length() + w[2].bit_length() for w in ws) for ws in (own, (w for _, w in priced))]
        meter.spend(effort(0, max(bits[0], bits[1] // 2)))  # an item is a ratio of two cells
        if compare(product(*own, knapsack(priced, budget, meter))) <= 0:
            return True
    return False


def gains_of(game: Game, sole: Inequality) -> tuple[Weight, dict[int, Weight]]:
    """For a claim of one inequality, a base and each player's gain, with the greatest gains first.

    A set wins exactly when the base times its players' gains is above ONE. A gain is the weight of the observed value
    over that of the worst one. A set wins the dual game when the inequality fails with its features at their worst.
    """
    game.meter.spend(20 * sole.cost)
    cells = enumerate(zip(sole.tables, game.x, sole.worst, strict=True))
    gains = [(i, product(table[seen], power(table[worst], -1))) for i, (table, seen, worst) in cells]
    base = power(sole.at(game.x), -1) if game.dual else sole.at(sole.worst)
    return base, dict(sorted(gains, key=lambda pair: ranked(pair[1]), reverse=True))


def primes_of(game: Game, sole: Inequality) -> Iterator[int]:
    """Every prime of a claim of one inequality.

    Players are taken or left in order of falling gain, while the set loses and the rest could still make it win. A set
    that wins on taking a player is a prime, as it loses without its member of least gain.
    """
    base, gains = gains_of(game, sole)
    players, stack, work = [*gains], [(0, 0, base)], effort(0, 4 * sole.bits) + (game.width >> 3)
    game.meter.spend(game.width * work)
    hopeless = [power(rest, -1) for rest in accumulate(reversed(gains.values()), product, initial=ONE)][::-1]
    while stack:
        depth, mask, weight = stack.pop()
        while compare(weight) < 0 and compare(weight, hopeless[depth]) > 0:
            game.meter.spend(work)
            stack.append((depth + 1, mask, weight))
            depth, mask, weight = depth + 1, mask | 1 << players[depth], product(weight, gains[players[depth]])
        if compare(weight) > 0:
            yield mask


# 6. Naive credal classifiers
#
# Each probability is an interval. L(y) and U(y) are the products of a class's lower and upper bounds at a point. A
# class y *dominates* r if L(y) >= U(r), and the prediction is the classes that no other dominates strictly. `holds`
# computes just that. For the bounds, each dominance becomes an inequality that is true at exactly the same points.


def by_dominance(kind: str, named: list[int], classes: Collection[int], dominates: Callable[[int, int], bool]) -> bool:
    """Whether a claim about a credal classifier or a network holds, given which class dominates which."""
    if kind == "dominates":
        return all(dominates(named[0], r) for r in named[1:])
    if kind == "does not dominate":
        return not dominates(*named)
    if kind == "undecided":
        return not dominates(*named) and not dominates(*named[::-1])
    prediction = {r for r in classes if not any(dominates(y, r) and not dominates(r, y) for y in classes)}
    return (prediction == set(named)) == (kind == "prediction")


class Law(NamedTuple):
    """The bounds of a distribution, as numerators over `scale`."""

    lower: list[int]
    upper: list[int]
    scale: int


def read_law(cells: Iterable[object], meter: Meter) -> Law:
    """The bounds that some distribution attains. A precise one that sums to within 0.02 of 1 stands as written."""
    pairs = [cell if isinstance(cell, list) else [cell, cell] for cell in cells]
    expect(all(len(pair) == 2 for pair in pairs), "a probability is neither a number nor [lower, upper]")
    bounds, one = integers([bound for pair in pairs for bound in pair], meter)
    lower, upper = bounds[::2], bounds[1::2]
    intervals, least, most = list(zip(lower, upper, strict=True)), sum(lower), sum(upper)
    expect(all(0 <= low <= high <= one for low, high in intervals), "an interval is not one of probabilities")
    if least == most and 50 * abs(least - one) <= one:
        return Law(lower, upper, one)
    expect(least <= one <= most, "no distribution fits a set of intervals")
    lower = [max(low, one - most + high) for low, high in intervals]
    return Law(lower, [min(high, one - least + low) for low, high in intervals], one)


class Credal:
    title = "naive credal classifier"

    def __init__(self, document: Document, meter: Meter) -> None:
        prior, features = (shaped(document.get(key), dict, f'"{key}"') for key in ("prior", "features"))
        self.classes, law = places([*prior], "the classes"), read_law(prior.values(), meter)
        self.prior = [Law([law.lower[y]], [law.upper[y]], law.scale) for y in range(len(prior))]
        self.values: dict[str, dict[str, int]] = {}
        self.laws: dict[str, list[Law]] = {}
        for name in places([*features], "the features"):
            self.values[name] = places([*shaped(features[name], dict, "a feature")], "a feature's values")
            rows = [shaped(row, dict, "a value of a feature") for row in features[name].values()]
            expect(all(row.keys() == prior.keys() for row in rows), "a value lacks one probability for each class")
            self.laws[name] = [read_law([row[y] for row in rows], meter) for y in prior]
        self.cells = 1 + sum(map(len, self.values.values()))
        self.cache: dict[object, Inequality] = {}

    def dominance(self, seen: tuple[str, ...], y: int, r: int, strict: bool, negated: bool, meter: Meter) -> Inequality:
        """The inequality that says that L(y) >= U(r) and, if strict, that U(y) > L(r).

        The orders settle zeros, and each of these rules outweighs all the later ones: U(y) = 0 fails the strict test,
        U(r) = 0 passes, and L(y) = 0 fails. With no zeros the ratio L(y) / U(r) decides. Where that is exactly 1,
        the ties let the strict test pass only if some interval is wider than a point.
        """

        def weights(laws: list[Law]) -> Iterator[Weight]:
            own, rival, many = laws[y], laws[r], len(seen) + 2
            for ly, uy, lr, ur in zip(own.lower, own.upper, rival.lower, rival.upper, strict=True):
                top, bottom = (ly * rival.scale, ur * own.scale) if ly and ur else (1, 1)
                meter.spend(100 + top.bit_length() + bottom.bit_length())
                order, common = (not ur) * many - (not ly) - (strict and not uy) * many**2, gcd(top, bottom)
                yield order, top // common, bottom // common, 2 * (strict and (ly < uy or lr < ur))

        if (key := (seen, y, r, strict, negated)) not in self.cache:
            if len(self.cache) * self.cells > 1_000_000:
                self.cache.clear()
            base = product(*weights(self.prior), (0, 1, 1, -1 if strict else 1))
            self.cache[key] = Inequality(base, [[*weights(self.laws[name])] for name in seen], negated)
        return self.cache[key]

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
            return by_dominance(kind, named, everyone, lambda y, r: low[y] * scale[r] >= high[r] * scale[y])

        def test(y: int, r: int, negated: bool = False) -> Inequality:
            return self.dominance(seen, y, r, strict, negated, meter)

        if kind == "dominates":
            clauses = [[test(named[0], r)] for r in named[1:]]
        elif kind == "does not dominate":
            clauses = [[test(named[0], named[1], negated=True)]]
        elif kind == "not":
            expect(len(everyone) > 1, "the one class is always the prediction")
            clauses = [[test(named[0], r, negated=True) for r in everyone if r != named[0]]]
        else:
            # No named class dominates another. In a prediction, each other class is also dominated by a named one:
            # strict dominance is transitive, so a class that is dominated is dominated by one that is not.
            clauses = [[test(y, r, negated=True)] for y, r in permutations(named, 2)]
            clauses += [[test(y, r) for y in named] for r in involved if r not in named]
        values = {name: [*self.values[name]] for name in seen}
        claim = by_clauses(words, values, [x[name] for name in seen], holds, cost, clauses, meter)
        return claim._replace(absent=[name for name in self.values if name not in x])


# 7. Boolean functions
#
# A formula, a fault tree or a voting body is a circuit of gates. A box is bounded by evaluating the circuit in three
# values: true, false and unknown. A gate is given a known value only if it has that value throughout the box. Voting
# rules that must all pass are inequalities instead. A proof may also have the checker build a diagram of all primes.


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
        meter.spend(5 * len(self.variables))
        self.gates: dict[int, Gate] = {}
        self.rules: list[Gate] = []  # if there are any, the function is true exactly where they all pass
        self.output, self.care = self.read_rules(document, meter) if voting else self.read_gates(document, meter)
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

    def read_gates(self, document: Document, meter: Meter) -> tuple[int, int]:
        extra = {"and": "", "or": "", "xor": "", "atleast": "min", "table": "outputs"}
        for gate in shaped(document.get("gates"), list, '"gates"'):
            keyed(gate, "op of " + find(op := shaped(gate, dict, "a gate").get("op"), extra, '"op"'), "a gate")
            meter.spend(30 + 5 * len(written := shaped(gate.get("of"), list, '"of"')))
            inputs = [*map(self.literal, written)]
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
            (*weights, quota), _ = integers([*written, rule.get("quota")], meter)
            expect(len(weights) == width and min(weights, default=0) >= 0, "a rule lacks a weight >= 0 for each player")
            rules.append(self.add(Gate("sum", [*range(1, width + 1)], weights, quota)))
        groups = [[*range(len(rules))]] if document.get("any_of") is None else document["any_of"]
        for group in shaped(groups, list, '"any_of"') or [[]]:
            known = [0 <= shaped(k, int, "a rule's number") < len(rules) for k in shaped(group, list, "a group")]
            expect(known and all(known), "a group of rules is empty, or names no rule")
        self.rules = [self.gates[rules[k]] for k in dict.fromkeys(groups[0])] if len(groups) == 1 else []
        return self.at_least(1, [self.at_least(len(group), [rules[k] for k in group]) for group in groups]), 0

    def sure(self, box: Box) -> dict[int, bool]:
        """For each literal, True only if it is true throughout a box. At a single point, this is its value."""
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
        gates = Gates(self, self.output if value else -self.output, meter)
        words, values = f"the value is {json.dumps(value)}", {name: ["false", "true"] for name in self.variables}
        if not self.rules:
            return Claim(words, values, x, gates.holds, self.cost, [gates])
        rules = [
            Inequality((-rule.quota, 1, 1, 1), [[ONE, (w, 1, 1, 0)] for w in rule.weights], not value)
            for rule in self.rules
        ]
        clauses = [[rule] for rule in rules] if value else [rules]  # every rule passes, or some rule fails
        return by_clauses(words, values, x, gates.holds, self.cost, clauses, meter)


class Graph(Function):
    """A function that is true where the edges that are on lead from one node to another. It has no gates."""

    def __init__(self, document: Document, meter: Meter) -> None:
        keyed(document, "format version directed source target edges", "the graph")
        edges, directed = (
            shaped(document.get("edges"), dict, '"edges"'),
            shaped(document.get("directed"), bool, '"directed"'),
        )
        self.source, self.target = (shaped(document.get(key), str, f'"{key}"') for key in ("source", "target"))
        self.title = f"graph's connection from {shown(self.source)} to {shown(self.target)}"
        self.variables, self.arcs = places([*edges], "the edges"), dict[str, list[tuple[int, str]]]()
        for number, ends in enumerate(edges.values(), 1):
            expect(len(shaped(ends, list, "an edge")) == 2, "an edge lacks its two ends")
            for tail, head in [ends] if directed else [ends, ends[::-1]]:
                self.arcs.setdefault(shaped(tail, str, "a node"), []).append((number, shaped(head, str, "a node")))
        self.gates, self.rules, self.output, self.care, self.monotone = {}, [], len(edges) + 1, 0, True
        meter.spend(cost := 50 + 20 * len(edges))
        self.cost = cost

    def connects(self, on: Callable[[int], bool]) -> bool:
        reached, stack = {self.source}, [self.source]
        while stack:
            heads = {head for number, head in self.arcs.get(stack.pop(), ()) if on(number)} - reached
            reached |= heads
            stack += heads
        return self.target in reached

    def sure(self, box: Box) -> dict[int, bool]:
        sure = super().sure(box)
        sure[self.output] = self.connects(sure.__getitem__)
        sure[-self.output] = not self.connects(lambda number: not sure[-number])
        return sure


class Gates(RegionBound):
    """The condition that a literal of a circuit is true. A `settled` step says that the gates show it."""

    closes, uses_prices = ("settled",), True

    def __init__(self, function: Function, literal: int, meter: Meter) -> None:
        self.function, self.literal, self.meter = function, literal, meter

    def holds(self, point: Point) -> bool:
        return self.function.sure([(value,) for value in point])[self.literal]

    def close(self, part: Region, word: str, numbers: Sequence[int], steps: Steps) -> None:
        self.meter.spend(self.function.cost)
        require(self.function.sure(part.box)[self.literal], "the claim is not settled where it is said to be")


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

    `bdd` is a binary decision diagram of the gates. `zdd` is a zero-suppressed one, of families of sets. There, level
    2k is the k-th variable in the order and 2k + 1 its negation; node 0 has no set, and node 1 has only the empty set.
    """

    def __init__(self, game: Game, order: object) -> None:
        self.order = [shaped(i, int, "a variable's place") for i in shaped(order, list, '"order"')]
        expect(min(self.order, default=0) >= 0, "a variable's place is negative")
        if (
            not isinstance(game.model, Function)
            or isinstance(game.model, Graph)
            or sorted(self.order) != [*range(game.width)]
        ):
            raise Unproved("the order is not one of a function's variables")
        self.game, self.monotone, self.spend = game, game.model.monotone, game.meter.spend
        self.value, self.bdd, self.zdd = game.value, Nodes(), Nodes()
        self.choices: dict[tuple[int, int, int], int] = {}
        self.families: dict[tuple[int, int], int] = {}
        self.differences: dict[tuple[int, int], int] = {}
        self.made = {i + 1: self.bdd.node(level, 1, 0) for level, i in enumerate(self.order)}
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
            (a, f1, f0), (b, g1, g0), (c, h1, h0) = self.bdd[f], self.bdd[g], self.bdd[h]
            top = min(a, b, c)
            high = self.choose(f1 if a == top else f, g1 if b == top else g, h1 if c == top else h)
            low = self.choose(f0 if a == top else f, g0 if b == top else g, h0 if c == top else h)
            found = self.choices[f, g, h] = low if high == low else self.bdd.node(top, high, low)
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
        terms = sorted(zip(inputs, gate.weights, strict=True), key=lambda term: self.bdd[term[0]][0])
        rest = [*accumulate((weight for _, weight in reversed(terms)), initial=0)][::-1]
        solved: list[list[tuple[int, int, int]]] = [[] for _ in terms]

        def reach(depth: int, need: int) -> tuple[int, int, int]:
            """The diagram of "the terms from `depth` on add up to at least `need`".

            It is given after the least and the greatest need that are known to have the same diagram.
            """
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
        return self.zdd.node(level, high, low) if high else low

    def minus(self, p: int, q: int) -> int:
        """The sets of p that are not sets of q."""
        if not p or not q or p == q:
            return 0 if p == q else p
        if (found := self.differences.get((p, q))) is None:
            self.spend(60)
            (a, p1, p0), (b, q1, q0) = self.zdd[p], self.zdd[q]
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
            top = min(self.bdd[f][0], self.bdd[care][0])
            (f1, f0), (c1, c0) = (self.bdd[g][1:] if self.bdd[g][0] == top else (g, g) for g in (f, care))
            free = (f0 if self.value else f1) if self.monotone else self.choose(f1, f0, 0)
            fixed = f1 if self.game.x[self.order[top]] else f0
            lacking, given = (fixed, free) if self.game.dual else (free, fixed)
            found = rest = self.primes(lacking, self.choose(c1, 1, c0))
            if self.game.literals:
                found = self.family(2 * top + 1, self.minus(self.primes(f0, c0), rest), rest)
            found = self.families[f, care] = self.family(2 * top, self.minus(self.primes(given, c1), rest), found)
        return found

    def contains(self, mask: int) -> bool:
        node, left, walked = self.root, set(members(mask)), 0
        while node > 1:
            level, high, low = self.zdd[node]
            node, walked = high if self.player[level] in left else low, walked + 1
            left.discard(self.player[level])
        self.spend(effort(walked, 0))
        return node == 1 and not left

    def counts(self) -> list[int]:
        """How many sets each node has."""
        self.spend(len(self.zdd) * (self.game.width >> 5))
        counts = [0, 1]
        for _, high, low in self.zdd[2:]:
            counts.append(counts[high] + counts[low])
        return counts

    def least(self, constraints: Constraints) -> list[tuple[int, int]]:
        """For each node, the least cost of a set that avoids `without`, and of one that also holds `containing`.

        A cost of `below` or more says only that no such set is cheaper than `below`.
        """
        self.spend(len(self.zdd) * (10 + constraints.below.bit_length() // 32))
        least = [(constraints.below, constraints.below), (0, constraints.below if constraints.containing else 0)]
        for level, high, low in self.zdd[2:]:
            i = self.player[level]
            cost = constraints.below if constraints.without >> i & 1 else constraints.costs[i]
            meeting = least[high][0 if constraints.containing >> i & 1 else 1]
            least.append((min(least[low][0], cost + least[high][0]), min(least[low][1], cost + meeting)))
        return least

    def count_up_to(self, most: int) -> int:
        """How many primes have at most so many players."""
        counts = [0] * len(self.zdd)
        for _ in range(min(most, len(self.player)) + 1):  # each pass allows one player more
            self.spend(len(self.zdd) * (3 + (self.game.width >> 5)))
            fewer, counts = counts, [0, 1]
            for _, high, low in self.zdd[2:]:
                counts.append(fewer[high] + counts[low])
        return counts[self.root]

    def check(self, primes: list[int], complete: bool, constraints: Constraints | None, most: int | None) -> None:
        require(all(map(self.contains, primes)), "a listed set is not a prime")
        small = most is None or self.count_up_to(most) == sum(prime.bit_count() <= most for prime in primes)
        require(small, "the list lacks a prime")
        require(not complete or self.counts()[self.root] == len(primes), "the list lacks a prime")
        require(
            not constraints or self.least(constraints)[self.root][1] >= constraints.below, "a cheaper prime qualifies"
        )


# 8. Imported models
#
# An additive model or a tree ensemble gives each class a score, and predicts the class of greatest score. Its numeric
# features range over doubles, which are too many to list. So each feature is divided into cells, and a claim lists a
# few values of each cell. They are chosen so that a claim that fails anywhere also fails at listed values. Doubles
# are held as fractions, and are rounded here as a machine would round them.
#
# A model with *thresholds* has one score, and a threshold for each pair of classes. The later class of the pair is
# picked where the score is at least that. So y beats k where (y - k) * (score - threshold) is above 0, or is 0 and y is
# the later. With minus that as the score of each k, and 0 as that of y, a claim about y is read as for any other model.


def rounded(value: Fraction, bits: int = 53, way: Callable[[Fraction], int] = round) -> Fraction:
    """The nearest binary floating-point number with so many bits, ties to even; or the one at its floor or ceiling."""
    size = abs(value.numerator).bit_length() - value.denominator.bit_length()
    if abs(value.numerator).bit_length() <= bits and value.denominator.bit_count() == 1 and size > -1000:
        return value  # it is one already
    unit = Fraction(2) ** max(size + (abs(value) >= Fraction(2) ** size) - bits, -1074)
    return way(Fraction(value, unit)) * unit


LARGEST, TINY = Fraction(2**1024 - 2**971), Fraction(1, 2**1075)  # the greatest double, and half the least


def exact(number: object, meter: Meter) -> Fraction:
    (top,), bottom = integers([number], meter)
    return Fraction(top, bottom)


def double(number: object, meter: Meter) -> Fraction:
    """A decimal stands for the double that is nearest to it."""
    expect(abs(value := rounded(exact(number, meter))) <= LARGEST, "a number is too large for a double")
    return value


class Value(NamedTuple):
    name: str
    cell: int
    number: Fraction = Fraction(0)


def read_range(stored: Document, key: str, meter: Meter) -> tuple[Fraction, Fraction]:
    """A pair [low, high]. An end that is null is infinite, and twice the greatest double stands for infinity."""
    expect(len(pair := shaped(stored.get(key), list, f'"{key}"')) == 2, f'"{key}" is not [low, high]')
    low = -2 * LARGEST if pair[0] is None else double(pair[0], meter)
    return low, 2 * LARGEST if pair[1] is None else double(pair[1], meter)


class Column:
    """A feature of an imported model, and its cells.

    A numeric feature has a cell for the doubles up to and including each cut, and one for those above the last cut.
    Any other feature has a cell for each category, and one for all other categories. The last cell is for missing.
    """

    def __init__(self, document: object, whole: Collection[str], meter: Meter) -> None:
        stored = keyed(document, "name missing values unseen cuts accepts bounds", "a feature")
        self.name, self.numeric = shaped(stored.get("name"), str, "a feature's name"), "values" not in stored
        # A missing value is refused; or may be observed; or may be observed, and is also one that a point can take.
        self.missing = find(stored.get("missing"), {"refused": 0, "accepted": 1, "possible": 2}, '"missing"')
        self.cells = {} if self.numeric else places(stored["values"], "a feature's values")
        meter.spend(100 + 5 * len(self.cells))
        self.unseen = self.numeric or find(stored.get("unseen"), {"refused": 0, "accepted": 1, "whole": 1}, '"unseen"')
        for name in ("?",) if self.numeric else ("(other)", "?"):
            while name in self.cells:  # a category has this name already
                name = f"({name})"
            self.cells[name] = len(self.cells)
        self.written = [*map(str, shaped(stored.get("cuts", []), list, '"cuts"'))]
        self.cuts = [double(cut, meter) for cut in self.written]
        expect(self.numeric or not self.cuts, "a feature has both categories and cuts")
        expect(all(a < b for a, b in pairwise(self.cuts)), "the cuts of a feature do not rise")
        self.size = len(self.cuts) + len(self.cells) + self.numeric
        self.accepts = self.span = -LARGEST, LARGEST  # the numbers that may be observed, and that a point may take
        if self.numeric:
            self.accepts, bounds = read_range(stored, "accepts", meter), read_range(stored, "bounds", meter)
            self.span = max(-LARGEST, self.accepts[0], bounds[0]), min(LARGEST, self.accepts[1], bounds[1])
        self.whole = self.numeric and self.name in whole  # whether a range holds only its whole numbers
        expect(self.clipped(*self.span), "a feature has no value")

    def read(self, text: object, meter: Meter) -> Value:
        name = shaped(text, str, "a value")
        if name in self.cells or not self.numeric:
            cell = find(name, self.cells, "a value") + self.size - len(self.cells)
            accepted = self.missing if cell == self.size - 1 else self.unseen or cell < self.size - 2
            expect(accepted, "a value is refused")
            return Value(name, cell)
        number = {"inf": 2 * LARGEST, "-inf": -2 * LARGEST}.get(name) or double(name, meter)
        expect(self.accepts[0] <= number <= self.accepts[1], "a number is one that the model refuses")
        return Value(name, bisect_left(self.cuts, number), number)

    def clipped(self, low: Fraction, high: Fraction) -> tuple[Fraction, Fraction] | None:
        """The least and the greatest number of a range that a point may take, if there are any."""
        low, high = max(low, self.accepts[0], -LARGEST), min(high, self.accepts[1], LARGEST)
        low, high = (Fraction(ceil(low)), Fraction(floor(high))) if self.whole else (low, high)
        return (low, high) if low <= high else None

    def extent(self, seen: Value, allowed: object, meter: Meter) -> Extent:
        """What is allowed replaces the feature's own values. Its own range widens to hold the observed number."""
        number = [seen.number] * (self.numeric and seen.cell < self.size - 1)
        if allowed is None:
            names = [*([] if self.numeric else [*self.cells][:-2]), *[[*self.cells][-1]] * (self.missing == 2)]
            span = self.clipped(min([self.span[0], *number]), max([self.span[1], *number])) if self.numeric else None
        else:
            names = [*places((own := keyed(allowed, "values range", "what is allowed")).get("values"), '"values"')]
            expect(self.numeric or "range" not in own, "a category is given a range")
            span = self.clipped(*read_range(own, "range", meter)) if "range" in own else None
        meter.spend(20 * len(names))
        singles = [self.read(name, meter) for name in names]
        inside = span and number and span[0] <= seen.number <= span[1] and (not self.whole or seen.number % 1 == 0)
        listed = any(value[1:] == seen[1:] for value in singles)
        return Extent(self, seen, singles if inside or listed else [*singles, seen], span)

    @cached_property
    def above(self) -> list[Fraction]:
        """The next double above each cut."""
        return [rounded(cut + TINY, way=ceil) for cut in self.cuts]


class Extent(NamedTuple):
    """What a feature ranges over: single values, and a range of numbers. The observed value is among them."""

    column: Column
    seen: Value
    singles: list[Value]
    span: tuple[Fraction, Fraction] | None

    def has_cell(self, cell: int) -> bool:
        return any(value.cell == cell for value in self.singles)

    def ranges(self, marks: Marks) -> list[tuple[int, Fraction, Fraction]]:
        """The range in parts, as (cell, least, greatest). It is divided just above each cut and each mark."""
        if self.span is None:
            return []
        column, (low, high) = self.column, self.span
        first, stop = bisect_left(column.cuts, low), bisect_left(column.cuts, high)
        ranges = [*zip(count(first), [low, *column.above[first:stop]], [*column.cuts[first:stop], high])]
        for mark in marks.get(column.name, ()):
            above = rounded(mark + TINY, way=ceil)
            parted = ([(c, a, mark), (c, above, b)] if a <= mark < b else [(c, a, b)] for c, a, b in ranges)
            ranges = [part for parts in parted for part in parts]
        return [(c, *ends) for c, a, b in ranges if (ends := column.clipped(a, b))] if column.whole else ranges

    def in_words(self, number: Callable[[Fraction], str]) -> str:
        """The numbers that it has. This is empty if none is left out for being too large or too small."""
        every = self.column.clipped(-LARGEST, LARGEST)
        if not self.column.numeric or every is None or (self.span == every and every[0] < every[1]):
            return ""
        ways = ["missing" if value.cell == self.column.size - 1 else number(value.number) for value in self.singles]
        if self.span:
            low, high = map(number, self.span)
            ends = f"at most {high}" if self.span[0] == every[0] else f"from {low} to {high}"
            ways.insert(0, low if low == high else f"at least {low}" if self.span[1] == every[1] else ends)
        return " or ".join(ways)


def numeric_value(value: Fraction, cell: int) -> Value:
    return Value(str(Context(17).divide(value.numerator, value.denominator)), cell, value)  # 17 digits fix a double


@lru_cache(4096)
def decimal(number: Fraction) -> str:
    """A double, in the fewest digits that stand for it."""
    if abs(number) > LARGEST:
        return "inf" if number > 0 else "-inf"
    shortened = (Context(digits).divide(number.numerator, number.denominator) for digits in range(1, 18))
    short = next(own for own in shortened if rounded(Fraction(own)) == number)
    return format(short, "f" if -5 < short.adjusted() < 16 else "e")


def numbers_of(column: Column, values: Iterable[Value]) -> list[Fraction | None]:
    return [value.number if column.numeric and value.cell < column.size - 1 else None for value in values]


Marks = dict[str, list[Fraction]]
SIGNS: dict[str, Callable[[Fraction, Fraction], bool]] = {"<": lt, "<=": le, ">": gt, ">=": ge}


def marks_of(stated: Document, meter: Meter) -> Marks:
    """For each feature, the doubles d such that some comparison in the given formula differs at d and just above.

    A claim may name further `marks`. They only add to the values that it lists, and do not bear on what it says.
    """
    marks, stack = dict[str, set[Fraction]](), [stated.get("given")]
    for name, numbers in shaped(stated.get("marks", {}), dict, '"marks"').items():
        stack += [["<=", name, number] for number in shaped(numbers, list, "the marks of a feature")]
    while stack:
        meter.spend(50)
        if isinstance(part := stack.pop(), list) and len(part) == 3 and part[0] in [*SIGNS]:
            n, own = double(part[2], meter), marks.setdefault(shaped(part[1], str, "a feature"), set())
            own.add(n if part[0] in ("<=", ">") else rounded(n - TINY, way=floor))
            meter.spend(200 * len(own))
        elif isinstance(part, list) and part[:1] != ["in"]:
            stack += part[1:]
    return {name: sorted(own) for name, own in marks.items()}


class Imported:
    """One class dominates another if it would be picked from those two alone."""

    def __init__(self, document: Document, meter: Meter) -> None:
        self.classes = places(document.get("classes"), "the classes")
        whole = places(document.get("whole", []), '"whole"') if document["version"] > 2 else {}
        self.columns = [
            Column(feature, whole, meter) for feature in shaped(document.get("features"), list, '"features"')
        ]
        self.names = places([column.name for column in self.columns], "the features")
        self.first = find(document.get("ties"), {"first": True, "last": False}, '"ties"')
        self.base = shaped(document.get("base"), list, '"base"')
        rows = shaped(document.get("thresholds", []), list, '"thresholds"') if document["version"] > 3 else []
        self.thresholds = [n for row in rows for n in shaped(row, list, '"thresholds"')]
        self.scored = 1 if rows else len(self.classes)  # how many scores the file describes
        expect(len(self.classes) > 1 and len(self.base) == self.scored, '"base" lacks a score, or there is one class')
        expect(not rows or [*map(len, rows)] == [*range(1, len(self.classes))], "a pair of classes has no threshold")
        expect(not (rows and self.first), "with thresholds, a tie goes to the last class")
        read = [[double(n, meter) for n in row] for row in rows]
        # So the classes are bands in their order, and one that beats its neighbours beats all the others.
        rise = all(row == sorted(row) and all(map(le, above, row)) for above, row in pairwise([[], *read]))
        expect(rise, "the thresholds fall along a row, or down a column")

    @staticmethod
    def pair(y: int, r: int) -> int:
        """The place of the threshold between two classes, once the rows are joined."""
        return max(y, r) * (max(y, r) - 1) // 2 + min(y, r)

    def seen_from(self, y: int, score: Fraction, thresholds: Sequence[Fraction]) -> dict[int, Fraction]:
        """With thresholds: the score of each class, for a claim about y."""
        return {k: (k - y) * (score - thresholds[self.pair(y, k)] if k != y else score) for k in self.classes.values()}

    def wins_ties(self, y: int, r: int) -> bool:
        return (y < r) == self.first

    def pick(self, scores: dict[int, Fraction]) -> int:
        return max(scores, key=lambda y: (scores[y], -y if self.first else y))

    def upheld(self, kind: str, named: list[int], scores: dict[int, Fraction]) -> bool:
        """Whether a claim holds at these scores."""
        if kind == "dominates":
            return all(self.pick({k: scores[k] for k in sorted([named[0], r])}) == named[0] for r in named[1:])
        return kind != "undecided" and (named == [self.pick(scores)]) == (kind == "prediction")

    def read(self, at: object, stated: Document, meter: Meter) -> tuple[list[Extent], str, list[int], list[int], str]:
        """What each feature ranges over, with its observed value; and the claim's kind, classes, rivals and words."""
        expect((observed := shaped(at, dict, '"at"')).keys() == self.names.keys(), '"at" does not give the features')
        kind, named, words = asserted(stated, self.classes, "allowed marks")
        if kind == "does not dominate":  # Of any two classes, exactly one would be picked.
            kind, named = "dominates", named[::-1]
        if kind == "not" and len(self.classes) == 2:
            kind, named = "prediction", [1 - named[0]]
        rivals = named[1:] if kind == "dominates" else [r for r in self.classes.values() if r != named[0]]
        rivals = [r for r in rivals if abs(r - named[0]) == 1 or kind == "dominates" or not self.thresholds]
        allowed = shaped(stated.get("allowed", {}), dict, '"allowed"')
        expect(allowed.keys() <= self.names.keys(), '"allowed" names something that is no feature')
        extents = [c.extent(c.read(observed[c.name], meter), allowed.get(c.name), meter) for c in self.columns]
        own = (e for e in extents if e.column.name in allowed and not e.column.numeric)
        words += "".join(f", with {shown(e.column.name)} in {braced(v.name for v in e.singles)}" for e in own)
        return extents, kind, named, rivals, words


# 9. Additive models
#
# A score is the base, plus a term for each feature: a polynomial of degree two at most, which depends on the cell.
# The margin of one class over a rival is then a sum over the features, so it is an inequality of section 5. Within a
# cell, a margin is least at an end or beside its turning point, and those are the values that a claim lists.
#
# A cell may have a *curve*, such as a logarithm. Its terms are then linear in the curve's value. That value is defined
# by operations that are each monotone after rounding, so it is monotone too, and a margin is still least at an end.


@lru_cache(2**16)
def box_cox(z: Fraction, exponent: Fraction) -> Fraction:
    """(z ** exponent - 1) / exponent, or at 0 the logarithm of z. Each operation is rounded to 40 decimal digits, and
    the result to a finite double. A z below the least positive double counts as that."""
    digits = Context(40, "ROUND_HALF_EVEN", MIN_EMIN, MAX_EMAX)
    value, k = (
        digits.ln(digits.divide(*max(z, 2 * TINY).as_integer_ratio())),
        digits.divide(*exponent.as_integer_ratio()),
    )
    value = digits.divide(digits.subtract(digits.exp(digits.multiply(k, value)), 1), k) if k else value
    return rounded(Fraction(value)) if value.copy_abs() < int(LARGEST) else LARGEST * (1 if value > 0 else -1)


class Additive(Imported):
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
            [[*map(polynomial, sized(row, self.scored))] for row in sized(table, column.size)]
            for column, table in zip(self.columns, sized(document.get("terms"), len(self.columns)), strict=True)
        ]
        self.curves: dict[tuple[int, int], list[Fraction]] = {}  # by feature and cell: z = a + b x, and the exponent
        for name, own in shaped(
            document.get("curves", {}) if document["version"] > 3 else {}, dict, '"curves"'
        ).items():
            i = find(name, self.names, "a feature with curves")
            for cell, curve in enumerate(sized(own, self.columns[i].size)):
                if curve is not None:
                    self.curves[i, cell] = polynomial(sized(curve, 3))
                    expect(abs(self.curves[i, cell][2]) <= 1000, "the exponent of a curve is too large")
                    expect(not any(c for _, _, c in self.terms[i][cell]), "a term is not linear in its curve")
        self.limits = [double(n, meter) for n in self.thresholds]
        if self.thresholds:  # Class k has k times the terms. That adds the same to each score that is seen from y.
            meter.spend(100 * len(self.classes) * sum(map(len, self.terms)))
            self.terms = [[[[k * n for n in p] for k in self.classes.values()] for (p,) in t] for t in self.terms]
        for column, table in zip(self.columns, self.terms, strict=True):
            varies = any(any(p[1:]) for row in table for p in row)
            expect(not varies or (column.numeric and max(map(abs, column.accepts)) <= LARGEST), "a term is unbounded")
        self.unit = 1  # a multiple of every denominator
        for bottom in {
            n.denominator for t in [[[self.base, self.limits]], *self.terms] for row in t for p in row for n in p
        }:
            meter.spend(effort(0, 0) + self.unit.bit_length() * bottom.bit_length() // 2000)
            self.unit = lcm(self.unit, bottom)

    def bases(self, y: int) -> dict[int, Fraction]:
        """For a claim about y."""
        return self.seen_from(y, self.base[0], self.limits) if self.thresholds else dict(enumerate(self.base))

    def variable(self, i: int, value: Value) -> Fraction:
        """What the terms of a value's cell are polynomials in."""
        curve = self.curves.get((i, value.cell))
        return box_cox(curve[0] + curve[1] * value.number, curve[2]) if curve else value.number

    def term(self, i: int, value: Value, y: int) -> Fraction:
        a, b, c = self.terms[i][value.cell][y]
        return a + (n := self.variable(i, value)) * (b + c * n) if b or c else a

    def values(self, i: int, extent: Extent, y: int, rivals: list[int], marks: Marks, meter: Meter) -> list[Value]:
        """The observed value, and those at which the margin of y over some rival can be least."""
        seen, values, ranges = extent.seen, [*extent.singles], extent.ranges(marks)
        meter.spend((1 + len(values) + 4 * len(ranges)) * len(self.classes) * (500 + self.unit.bit_length() // 50))
        meter.spend((1 + len(values) + 2 * len(ranges)) * 3000 * bool(self.curves))
        for cell, low, high in ranges:
            terms = self.terms[i][cell]
            bent = [r for r in rivals if terms[y][2] > terms[r][2]]
            turns = [Fraction(terms[r][1] - terms[y][1], 2 * (terms[y][2] - terms[r][2])) for r in bent]
            near = [(turn, way) for turn in turns if low < turn < high for way in (floor, ceil)]
            inside = [rounded(Fraction(way(turn)) if extent.column.whole else turn, way=way) for turn, way in near]
            meter.spend(len(inside) * len(self.classes) * (500 + self.unit.bit_length() // 50))
            values += [numeric_value(n, cell) for n in [low, high, *inside]]
        return [seen, *(value for value in dict.fromkeys(values) if value[1:] != seen[1:])]

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        x, kind, named, rivals, words = self.read(at, stated, meter)
        marks, y = marks_of(stated, meter), named[0]
        if kind == "not" and any(any(p[1:]) for table in self.terms for row in table for p in row):
            return Outscored(self, x, y, marks, meter).claim(words)
        values = [self.values(i, extent, y, rivals, marks, meter) for i, extent in enumerate(x)]
        terms = {k: [[self.term(i, v, k) for v in own] for i, own in enumerate(values)] for k in [y, *rivals]}
        bottoms = (self.variable(i, v).denominator for i, own in enumerate(values) for v in own)
        scale = self.unit * max(bottoms, default=1) ** 2

        def scaled(n: Fraction) -> int:
            return n.numerator * (scale // n.denominator)

        base = {k: scaled(n) for k, n in self.bases(y).items() if k in terms}
        tables = {k: [[*map(scaled, row)] for row in terms[k]] for k in terms}

        def holds(point: Point) -> bool:
            return self.upheld(kind, named, {k: Fraction(base[k] + sum(map(getitem, tables[k], point))) for k in base})

        def test(r: int) -> Inequality:
            margins = [
                [(a - b, 1, 1, 0) for a, b in zip(*rows, strict=True)]
                for rows in zip(tables[y], tables[r], strict=True)
            ]
            return Inequality((base[y] - base[r], 1, 1, 1 if self.wins_ties(y, r) else -1), margins, kind == "not")

        names = {column.name: [v.name for v in own] for column, own in zip(self.columns, values, strict=True)}
        cost = len(base) * (100 + len(x) * (2 + scale.bit_length() // 2000))
        clauses = [[*map(test, rivals)]] if kind == "not" else [[test(r)] for r in rivals]
        claim = by_clauses(words, names, [0] * len(x), holds, cost, clauses, meter)
        return claim._replace(numbers=[*map(numbers_of, self.columns, values)], extents=x)


class Outscored(RegionBound):
    """The condition that the class y is not picked, where scores vary within a range and y could win between its ends.

    Here a listed number stands for the whole range that it ends, and the observed one for itself. A `mix` step gives a
    multiplier for each rival. Wherever that mix of y's margins is below 0, some rival is ahead.
    """

    closes = ("mix",)

    def __init__(self, model: Additive, extents: list[Extent], y: int, marks: Marks, meter: Meter) -> None:
        self.model, self.extents, self.y, self.meter, self.base = model, extents, y, meter, model.bases(y)
        self.rivals, self.cost = [r for r in model.classes.values() if r != y], 300 + model.unit.bit_length() // 20
        self.cost += 1000 * bool(model.curves)
        self.values: list[list[Value]] = []
        self.lows: list[list[Fraction]] = []  # the least number that each value stands for
        for extent in extents:
            singles = [extent.seen, *(value for value in extent.singles if value[1:] != extent.seen[1:])]
            ranges = [own for own in extent.ranges(marks) if own != (extent.seen.cell, *[extent.seen.number] * 2)]
            meter.spend(100 * len(singles) + 300 * len(ranges))
            self.values.append([*singles, *(numeric_value(high, cell) for cell, _, high in ranges)])
            self.lows.append([*(value.number for value in singles), *(low for _, low, _ in ranges)])

    def wins(self, values: Sequence[Value]) -> bool:
        model = self.model
        self.meter.spend(len(values) * len(model.classes) * self.cost)
        scores = {k: base + sum(model.term(i, v, k) for i, v in enumerate(values)) for k, base in self.base.items()}
        return model.pick(scores) == self.y

    def claim(self, words: str) -> Claim:
        def holds(point: Point) -> bool:
            return not self.wins([*map(getitem, self.values, point)])

        names = {e.column.name: [v.name for v in own] for e, own in zip(self.extents, self.values, strict=True)}
        numbers = [*map(numbers_of, self.model.columns, self.values)]
        return Claim(words, names, [0] * len(names), holds, 100, [self], numbers=numbers, extents=self.extents)

    def hulls(self, i: int, side: Sequence[int]) -> dict[int, tuple[Fraction, Fraction]]:
        """For each cell, the least and the greatest number that some values of a feature stand for."""
        hulls: dict[int, tuple[Fraction, Fraction]] = {}
        self.meter.spend(30 * len(side))
        for low, (_, cell, high) in ((self.lows[i][k], self.values[i][k]) for k in side):
            least, greatest = hulls.get(cell, (low, high))
            hulls[cell] = min(least, low), max(greatest, high)
        return hulls

    def best(self, i: int, side: Sequence[int], multipliers: Sequence[int]) -> tuple[Fraction, Value]:
        """The most that a feature adds to a mix of the margins, and where. That is at an end or a turning point."""
        found = []
        for cell, (low, high) in self.hulls(i, side).items():
            self.meter.spend((3 + len(self.rivals)) * self.cost)
            terms, mix = self.model.terms[i][cell], [*zip(multipliers, self.rivals, strict=False)]
            a, b, c = (sum((k * (terms[self.y][p] - terms[r][p]) for k, r in mix), Fraction(0)) for p in range(3))
            turns = [turn for turn in [Fraction(-b, 2 * c or 1)] if c < 0 and low < turn < high]
            values = (Value("", cell, n) for n in (low, high, *turns))
            found += [(a + (n := self.model.variable(i, value)) * (b + c * n), value) for value in values]
        return max(found)

    def outweighed(self, multipliers: Sequence[int], box: Box) -> bool:
        """True only if y is picked nowhere in the box. A mix of exactly 0 shows it if y loses a tie with one rival."""
        model, y, mix = self.model, self.y, [(k, r) for k, r in zip(multipliers, self.rivals, strict=False) if k]
        most = sum((k * (self.base[y] - self.base[r]) for k, r in mix), Fraction(0))
        most += sum(self.best(i, side, multipliers)[0] for i, side in enumerate(box))
        return bool(most < 0 or (most == 0 and any(not model.wins_ties(y, r) for _, r in mix)))

    def close(self, part: Region, word: str, numbers: Sequence[int], steps: Steps) -> None:
        require(self.outweighed(numbers, part.box), "multipliers do not show that the class loses")


# 10. Tree ensembles
#
# A score is the base plus one leaf of each tree in turn, and is then divided. Every operation is rounded as a float.
# A class is shown to beat each rival separately. In a box, the rival's margin is at most the sum, over the trees, of
# its greatest margin at a leaf that the box reaches, plus room for rounding. Where that is below 0, the rival loses.
#
# That bound lets each tree choose a point for itself. A proof may tighten it by Lagrangian relaxation. A *turn* is one
# side of one split. The proof puts a charge on some turns: a tree pays it if its path takes the turn, and a feature
# collects it if its cell is on that side. At any one point, the features collect at least what the trees pay. So the
# margin is at most the sum of each tree's best leaf after its charges, and of the most that each feature can collect.


def rising(edges: Sequence[int], size: int) -> bool:
    return len(edges) % 2 == 0 and all(map(lt, [-1, *edges], [*edges, size + 1]))


def cells_between(edges: Sequence[int]) -> int:
    """The cells from the first edge up to the second, from the third up to the fourth, and so on, as a mask."""
    return sum((1 << stop) - (1 << start) for start, stop in zip(edges[::2], edges[1::2], strict=True))


def mask_of(cells: Iterable[int], size: int) -> int:
    digits = bytearray(b"0" * size)
    for cell in cells:
        digits[~cell] = ord("1")
    return int(digits, 2)


def exponential(x: Fraction, bits: int) -> Fraction:
    """For x <= 0: e to the x, rounded. Its series is taken at x / 256, in 200 bits, and squared eight times."""
    total = term = one = 1 << 200
    for k in range(1, 50):
        total += (term := term * (max(x, Fraction(-100)) * one // 256) // (one * k))
    for _ in range(8):
        total = total * total >> 200
    return rounded(Fraction(total, one), bits)


class Margin(NamedTuple):
    """A sum that is below 0 only where a rival's score is below the claimed class's, or loses a tie, after rounding.

    Each tree's leaves are sorted by rising margin, and a set of them is a mask. The lists by leaf begin with a
    dummy entry, so that the bit length of a mask is the place of its leaf of greatest margin.
    """

    constant: int
    values: list[list[int]]  # by tree and leaf
    paths: list[list[dict[int, int]]]  # by tree and leaf: for each feature on its path, the cells that lead to it
    turns: list[list[tuple[int, ...]]]  # by tree and leaf: turns that its path takes
    groups: list[list[tuple[int, int, int]]]  # by feature: a tree, some cells, and the leaves left if those are cut off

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
    title = "tree ensemble"

    def __init__(self, document: Document, meter: Meter) -> None:
        super().__init__(document, meter)
        self.bits = find(document.get("precision"), {"double": 53, "single": 24}, '"precision"')
        self.softmax = shaped(document.get("softmax"), bool, '"softmax"')
        self.divisor, numbers = double(document.get("divisor"), meter), set[Any]()
        expect(self.divisor == 1 or (self.bits == 53 and 1 < self.divisor * 2**30 < 2**60), '"divisor" is out of range')
        expect(not (self.softmax and self.thresholds), "a model with thresholds has no softmax")
        self.base = [
            *self.thresholds,
            *self.base,
        ]  # Each threshold is held as a score with no trees, and is divided too.
        stored = shaped(document.get("trees"), list, '"trees"')
        self.trees = [self.read_tree(tree, numbers, meter) for tree in stored]
        self.nodes = [node for _, nodes in self.trees for node in nodes]  # node n has the turns 2n, left, and 2n + 1
        values = {n: double(str(n), meter) for n in numbers | self.distinct(self.base)}
        expect(all(abs(n) < 2**100 and rounded(n, self.bits) == n for n in values.values()), "a leaf is no float")
        expect(len(self.trees) < 2**22, "there are more trees than the limit")
        self.unit = max(n.denominator for n in values.values())  # from here, numbers are whole multiples of 1 / unit
        self.whole = {written: n.numerator * (self.unit // n.denominator) for written, n in values.items()}
        self.base = [self.whole[n] for n in self.base]
        self.cache: dict[tuple[int, int], Margin] = {}

    @staticmethod
    def distinct(numbers: list[Any]) -> set[Any]:
        expect(not {*map(type, numbers)} & {bool, list, dict}, "a leaf holds something that is no number")
        return {*numbers}

    def read_tree(self, document: object, numbers: set[Any], meter: Meter) -> tuple[range, list[list[Any]]]:
        """The classes that a tree adds to, and its nodes. A split is [feature, left, right, edges], and a leaf is what
        it adds to each of those classes. Those numbers are also put in `numbers`."""
        tree = keyed(document, "class nodes", "a tree")
        first, nodes = shaped(tree.get("class"), int, "a tree's class"), shaped(tree.get("nodes"), list, '"nodes"')
        expect({*map(type, nodes)} == {list} and all(nodes), "a tree has no node, or one that is empty or no list")
        splits = {place: node for place, node in enumerate(nodes) if type(node[-1]) is list}
        leaves = [node for node in nodes if type(node[-1]) is not list]
        expect(leaves and {*map(len, splits.values())} <= {4}, "a split lacks its feature or a child")
        features, lefts, rights, edges = zip(*splits.values(), strict=True) if splits else [()] * 4
        meter.spend(100 + 20 * len(nodes) + 2 * sum(map(len, chain(edges, leaves))))
        expect({*map(type, chain(features, lefts, rights, *edges))} <= {int}, "a number in a split is not whole")
        expect(sorted(lefts + rights) == [*range(1, len(nodes))], "a node is not the child of exactly one split")
        expect(all(map(lt, splits, map(min, lefts, rights))), "a child is not a later node")
        for i, own in {*zip(features, map(tuple, edges), strict=True)}:
            expect(0 <= i < len(self.columns), "a split lacks its feature")
            expect(rising(own, self.columns[i].size), "edges do not rise")
        classes = range(first, first + max(map(len, leaves)))
        expect(0 <= classes.start < classes.stop <= self.scored, "a leaf adds to something that is no class")
        numbers |= self.distinct([*chain.from_iterable(leaves)])
        return range(classes.start + len(self.thresholds), classes.stop + len(self.thresholds)), nodes

    def reached(
        self, root: int, box: list[int], meter: Meter
    ) -> list[tuple[list[Any], dict[int, int], tuple[int, ...]]]:
        """The leaves of a tree that a box reaches. Each comes with the cells that lead to it, and the turns that its
        path takes, for the splits that the box leaves open."""
        stack: list[tuple[int, dict[int, int], tuple[int, ...]]] = [(root, {}, ())]
        leaves = []
        while stack:
            place, path, turns = stack.pop()
            if type((node := self.nodes[place])[-1]) is not list:
                leaves.append((node, path, turns))
                continue
            i, left, right, edges = node
            meter.spend(20 + len(path) + len(turns) // 4 + self.columns[i].size * (2 + len(edges)) // 2000)
            lefts = (cells := path.get(i, box[i])) & cells_between(edges)
            if lefts in (0, cells):
                stack.append((root + (left if lefts else right), path, turns))
            else:
                stack.append((root + left, path | {i: lefts}, (*turns, 2 * place)))
                stack.append((root + right, path | {i: cells ^ lefts}, (*turns, 2 * place + 1)))
        return leaves

    def added(self, leaf: list[Any], place: int) -> int:
        return self.whole[leaf[place]] if 0 <= place < len(leaf) else 0

    def scores(self, cells: Sequence[int], meter: Meter) -> dict[int, Fraction]:
        sums, walked = [*self.base], 0
        for classes, nodes in self.trees:
            node = nodes[0]
            while type(node[-1]) is list:  # A cell goes left if an odd number of edges are at or below it.
                node, walked = nodes[node[2 - bisect_right(node[3], cells[node[0]]) % 2]], walked + 3
            for k, n in enumerate(node, classes.start):
                total, walked = sums[k] + self.whole[n], walked + 5
                if (extra := abs(total).bit_length() - self.bits) > 0:  # to the nearest, and from half way to even
                    total = (total + (1 << extra - 1) - 1 + (total >> extra & 1)) >> extra << extra
                sums[k] = total
        meter.spend(walked + 200 * len(sums))
        return {k: rounded(Fraction(total, self.unit * self.divisor), self.bits) for k, total in enumerate(sums)}

    def pick(self, scores: dict[int, Fraction]) -> int:
        """With softmax, scores that nearly tie can round to the same probability, so those are computed in full."""
        best, total = max(scores.values()), Fraction(0)
        if not self.softmax or not any(0 < (best - score) * 2 ** (self.bits - 3) <= 1 for score in scores.values()):
            return super().pick(scores)
        powers = {k: exponential(rounded(score - best, self.bits), self.bits) for k, score in scores.items()}
        for n in powers.values():
            total = rounded(total + n)
        return super().pick({k: rounded(Fraction(n, rounded(total, self.bits)), self.bits) for k, n in powers.items()})

    def margin(self, y: int, r: int, meter: Meter) -> Margin:
        """The bound on the margin of the rival r over y, for any box."""
        if (y, r) not in self.cache:
            if len(self.cache) * len(self.nodes) > 3_000_000:
                self.cache.clear()
            self.cache[y, r] = self.margin_in(y, r, [(1 << column.size) - 1 for column in self.columns], meter)
        return self.cache[y, r]

    def margin_in(self, y: int, r: int, box: list[int], meter: Meter) -> Margin:
        """The same, for the parts of one box.

        `slack` covers the rounding of the sums, of the division and of softmax. Leaves that are multiples of `grid` add
        up with no rounding, and two such sums that differ still differ once divided. So without softmax, only the
        other leaves are given the slack.
        """
        sizes = [abs(self.base[y]), abs(self.base[r])]  # bounds on the two running sums
        drift, trees = 0, []  # twice what rounding can change the two scores by, times 2 ** bits
        meter.spend(len(self.trees))
        roots = accumulate((len(nodes) for _, nodes in self.trees), initial=0)
        for (classes, _), root in zip(self.trees, roots, strict=False):
            if y not in classes and r not in classes:
                continue
            leaves, paths, turns = zip(*self.reached(root, box, meter), strict=True)
            adds = [[self.added(leaf, k - classes.start) for leaf in leaves] for k in (y, r)]
            for side, added in enumerate(adds):
                sizes[side] += (greatest := max(map(abs, added)))
                drift += 2 * sizes[side] * bool(greatest)
            trees.append((adds, paths, turns))
        largest = max(*sizes, self.unit >> 100, ceil(self.unit * self.divisor) * self.softmax)
        slack, grid = (drift + 16 * largest >> self.bits) + 1, 1 << max(0, largest.bit_length() + 3 - self.bits)

        def most(own: int, theirs: int) -> int:
            return theirs - own + slack * (not self.softmax and bool(own % grid or theirs % grid))

        constant = most(self.base[y], self.base[r]) + (slack if self.softmax else -self.wins_ties(y, r))
        margin = Margin(constant, [], [], [], [[] for _ in self.columns])
        for adds, paths, turns in trees:
            ranked = sorted(zip(map(most, *adds), paths, turns, strict=True), key=itemgetter(0))
            groups = dict[tuple[int, int], int]()
            for k, (_, path, _) in enumerate(ranked):
                meter.spend(30 + k // 50 + sum(5 + cells.bit_length() // 500 for cells in path.values()))
                for need in path.items():
                    groups[need] = groups.get(need, 0) | 1 << k
            for (i, cells), needing in groups.items():
                margin.groups[i].append((len(margin.values), cells, (1 << len(ranked)) - 1 ^ needing))
            margin.values.append([0, *map(itemgetter(0), ranked)])
            margin.paths.append([{}, *map(itemgetter(1), ranked)])
            margin.turns.append([(), *map(itemgetter(2), ranked)])
        # Any two sums differ by a multiple of `apart`. So they can all be lowered to multiples, and keep their signs.
        apart = gcd(*{value - values[1] for values in margin.values for value in values[1:]}) or 1
        return margin._replace(constant=constant - (constant + sum(values[1] for values in margin.values)) % apart)

    def claim(self, at: object, stated: Document, meter: Meter) -> Claim:
        x, kind, named, rivals, words = self.read(at, stated, meter)
        meter.spend(sum(column.size for column in self.columns) * 10)
        marks, domains, observed = marks_of(stated, meter), list[list[Value]](), []
        for extent in x:
            (column, seen, single, _), ranges, own = extent, extent.ranges(marks), marks.get(extent.column.name, [])
            ends = [
                Value(column.written[c], c, high) if column.cuts[c : c + 1] == [high] else numeric_value(high, c)
                for c, _, high in ranges
            ]
            # One value stands for each cell, or each part of a cell between marks. The observed one stands for its own.
            parts = {(v.cell, bisect_left(own, v.number)): v for v in [*ends, *single, seen]}
            domains.append([*parts.values()])
            observed.append(domains[-1].index(seen))
        cells = [[value.cell for value in domain] for domain in domains]

        def holds(point: Point) -> bool:
            scores = self.scores([*map(getitem, cells, point)], meter)
            *thresholds, last = scores.values()
            return self.upheld(kind, named, self.seen_from(named[0], last, thresholds) if self.thresholds else scores)

        def beats(y: int, r: int) -> Beats:
            if not self.thresholds:
                return Beats(self, cells, y, r, kind == "dominates", meter)
            score, threshold = len(self.thresholds), self.pair(y, r)
            return Beats(self, cells, *((score, threshold) if y > r else (threshold, score)), True, meter)

        values = {column.name: [v.name for v in domain] for column, domain in zip(self.columns, domains, strict=True)}
        y, numbers = named[0], [*map(numbers_of, self.columns, domains)]
        if kind == "not":  # It is enough that any one rival beats y.
            bounds, *others = ([beats(r, y)] for r in rivals)
        else:
            bounds, others = [beats(y, r) for r in rivals], []
        return Claim(words, values, observed, holds, 100, bounds, others, numbers=numbers, extents=x)


class Reach(NamedTuple):
    """A box of cells, and the leaves that it reaches."""

    margin: Margin
    cells: list[int]  # a mask for each feature
    leaves: list[int]  # a mask for each tree

    def narrowed(self, i: int, cells: int) -> Reach:
        """The part in which a feature has only these cells."""
        box = [*self.cells[:i], cells, *self.cells[i + 1 :]]
        return Reach(self.margin, box, self.margin.narrowed(self.leaves, i, cells))


class Beats(Bound[Reach | list[int]]):
    """The condition that the class y keeps a rival from being picked. A part starts as just a box of cells.

    A `cut` step names a feature, and the edges of some of its cells. With no numbers it cuts nothing, but has the
    margin made anew from only the leaves in reach, which in a large forest are few. A `settled` step closes a part, and
    so does a `charged` step. Its first number is an exponent e. The others are pairs of a turn and its charge, which
    counts in steps of 2 ** (e - FRACTION) of the ensemble's unit.
    """

    splits, closes = "cut", ("settled", "charged")

    def __init__(self, model: Ensemble, cells: list[list[int]], y: int, rival: int, alone: bool, meter: Meter) -> None:
        self.model, self.y, self.rival, self.meter = model, y, rival, meter
        self.cells = cells  # the cell of each value of each feature
        self.alone = alone  # whether the pick is from these two classes alone, and not from all

    def start(self, region: Region) -> list[int]:
        self.meter.spend(sum(map(len, self.cells)))
        sides = zip(self.cells, region.box, self.model.columns, strict=True)
        return [mask_of(map(cells.__getitem__, side), column.size) for cells, side, column in sides]

    def reach(self, part: Reach | list[int], anew: bool = False) -> Reach:
        if isinstance(part, Reach) and not anew:
            return part
        box, pair = part.cells if isinstance(part, Reach) else part, (self.y, self.rival)
        margin = self.model.margin_in(*pair, box, self.meter) if anew else self.model.margin(*pair, self.meter)
        self.meter.spend(sum(map(len, margin.groups)) + len(self.cells) * (20 + len(margin.values) // 16))
        leaves = [(1 << len(values) - 1) - 1 for values in margin.values]
        for i, cells in enumerate(box):
            leaves = margin.narrowed(leaves, i, cells)
        return Reach(margin, box, leaves)

    def halves(self, part: Reach | list[int], numbers: Sequence[int]) -> list[Reach | list[int]]:
        part = self.reach(part, anew=not numbers)
        if not numbers:
            return [part]
        cells, i = item(part.cells, numbers), numbers[0]
        size = self.model.columns[i].size
        self.meter.spend(20 + 2 * len(part.leaves) + len(part.cells))
        self.meter.spend(2 * len(part.margin.groups[i]) + size * len(numbers) // 200)
        expect(rising(numbers[1:], size), "edges do not rise")
        chosen = cells_between(numbers[1:])
        require(cells & ~chosen and cells & chosen, "a cut has an empty side")
        return [part.narrowed(i, cells & ~chosen), part.narrowed(i, cells & chosen)]

    def close(self, part: Reach | list[int], word: str, numbers: Sequence[int], steps: Steps) -> None:
        part = self.reach(part)
        require(
            self.settled(part) if word == "settled" else self.charged(part, numbers), "a rival is not beaten in a box"
        )

    def charged(self, part: Reach, numbers: Sequence[int]) -> bool:
        """True only if the rival loses throughout the part."""
        require(
            len(numbers) % 2 and numbers[0] < 2_000,
            "the exponent of some charges is absent or too large, or a turn lacks its charge",
        )
        charges = {turn: n << numbers[0] for turn, n in zip(numbers[1::2], numbers[2::2], strict=True)}
        total = (part.margin.constant << FRACTION) + self.collected(part, charges)
        for values, turns, leaves in zip(part.margin.values, part.margin.turns, part.leaves, strict=True):
            best = None  # Charges only lower a leaf, so those that start below the best so far can be passed over.
            while leaves and (best is None or values[leaves.bit_length()] << FRACTION > best):
                self.meter.spend(10 + len(turns[k := leaves.bit_length()]) + k // 500)
                after = (values[k] << FRACTION) - sum(map(charges.get, turns[k], repeat(0)))
                best, leaves = after if best is None else max(best, after), leaves ^ 1 << k - 1
            total += best or 0
        return total < 0

    def collected(self, part: Reach, charges: dict[int, int]) -> int:
        """The sum, over the features, of the most that one cell in the part collects."""
        changes = [{0: 0, column.size: 0} for column in self.model.columns]  # by edge, in what a cell collects
        for turn, charge in charges.items():
            require(type((node := item(self.model.nodes, [turn >> 1]))[-1]) is list, "a charge is on a leaf")
            own, edges = changes[node[0]], [0, *node[3], self.model.columns[node[0]].size] if turn & 1 else node[3]
            self.meter.spend(20 + 3 * len(edges))
            for edge, change in zip(edges, cycle((charge, -charge))):
                own[edge] = own.get(edge, 0) + change
        total = 0
        for own, cells in zip(changes, part.cells, strict=True):
            edges, digits = sorted(own), f"{cells:b}"[::-1]
            self.meter.spend(10 + len(digits) // 10)
            sums = zip(accumulate(map(own.__getitem__, edges)), pairwise(edges), strict=False)
            total += max(amount for amount, (start, stop) in sums if "1" in digits[start:stop])
        return total

    def settled(self, part: Reach) -> bool:
        """True only if the rival loses throughout the part."""
        self.meter.spend(20 + 2 * len(part.leaves) + len(part.cells))
        if part.margin.bound(part.leaves) < 0:
            return True
        if any(leaves & leaves - 1 for leaves in part.leaves):
            return False
        # Each tree reaches one leaf, so the two scores are the same throughout the part, and one point gives them.
        model, y, r = self.model, self.y, self.rival
        scores = model.scores([cells.bit_length() - 1 for cells in part.cells], self.meter)
        if self.alone or not model.softmax:
            return model.upheld("dominates", [y, r], scores)
        behind = (scores[y] - scores[r]) * 2 ** (model.bits - 3)
        if behind > 1 or (behind >= 0 and model.wins_ties(y, r)):
            return True
        # In a near tie, softmax's rounding depends on the other classes too, so the part must be a single cell.
        return all(cells.bit_count() == 1 for cells in part.cells) and model.pick(scores) != r


# 11. Networks
#
# In a Bayesian or credal network, L(y) and U(y) are products of lower and upper bounds from its tables, and the
# prediction follows from dominance as in section 6. A variable that is neither observed nor the class is *hidden*. A
# Bayesian network sums hidden variables out. In a credal one, y dominates r only if it does at every completion of
# them. The least value of a product over a box is found by variable elimination, in exact fractions.

Factor = tuple[tuple[Any, ...], dict[tuple[int, ...], Any]]  # some variables, and an entry for each setting of them
Ratio = tuple[int, Fraction]  # an order, which counts infinities and zeros, and then a ratio; ranked as a pair
Dominance = tuple[int, int, bool]  # (y, r, True) says that y dominates r, and (y, r, False) that it does not


def times(a: Ratio, b: Ratio) -> Ratio:
    return a[0] + b[0], a[1] * b[1]


def eliminate(
    factors: list[Factor],
    ways: dict[Any, tuple[Sequence[int], Callable[[list[Any]], Any]]],
    multiply: Callable[[Any, Any], Any],
    domain: Callable[[Any], Sequence[int]],
    pay: Callable[[int], None],
) -> list[Factor]:
    """Take the variables of `ways` out of a product of factors, each time one with the fewest neighbours.

    `ways` gives a variable's values, and how to gather over them: by sum, least or greatest. Only the factors that
    name a variable are multiplied for it, as the others do not depend on it. `domain` gives any variable's values.
    """
    left = dict(enumerate(factors))
    naming = {v: set[int]() for v in ways}  # the factors that name each variable
    for k, (scope, _) in left.items():
        for v in naming.keys() & scope:
            naming[v].add(k)
    near = {v: {u for k in ks for u in left[k][0]} for v, ks in naming.items() if ks}  # the variables in those factors
    rank = {v: place for place, v in enumerate(near)}
    waiting = sorted((len(near[v]), rank[v], v) for v in near)  # a heap
    for k in range(len(factors), len(factors) + len(near)):
        width, _, variable = heappop(waiting)
        while len(near.get(variable, ())) != width:  # the entry is out of date
            width, _, variable = heappop(waiting)
        own, rest = [left.pop(j) for j in sorted(naming[variable])], tuple(sorted(near.pop(variable) - {variable}))
        (values, gather), entries = ways[variable], {}
        pay(prod(len(domain(v)) for v in rest) * len(values) * len(own))
        lookups = [([(*rest, variable).index(v) for v in scope], table) for scope, table in own]
        for setting in grid(*map(domain, rest)):
            points = [(*setting, value) for value in values]
            products = [reduce(multiply, [t[(*map(z.__getitem__, at),)] for at, t in lookups]) for z in points]
            entries[setting] = gather(products)
        left[k] = rest, entries
        for v in near.keys() & rest:
            naming[v], near[v] = naming[v] - naming[variable] | {k}, (near[v] | {*rest}) - {variable}
            pay(len(near[v]) // 16 + 1)
            heappush(waiting, (len(near[v]), rank[v], v))
    return [*left.values()]


class Network:
    title = "network"

    def __init__(self, document: Document, meter: Meter) -> None:
        stored = shaped(document.get("variables"), dict, '"variables"')
        self.values = {
            n: places(shaped(v, dict, "a variable").get("values"), "a variable's values") for n, v in stored.items()
        }
        self.classes, self.target = find(document.get("target"), self.values, "the target"), document["target"]
        self.tables: dict[str, Factor] = {}
        for name, variable in stored.items():
            parents, entries = [*places(variable.get("parents", []), '"parents"')], {}
            sides = [find(parent, self.values, "a parent") for parent in parents]
            rows = [shaped(row, dict, "a row") for row in shaped(variable.get("table"), list, '"table"')]
            for row in rows:
                given, cells = shaped(row.get("given", []), list, '"given"'), shaped(row.get("p"), list, '"p"')
                expect((len(given), len(cells)) == (len(sides), len(self.values[name])), "a row is of the wrong length")
                meter.spend(len(cells) * len(given))
                setting = [find(v, side, "a parent's value") for v, side in zip(given, sides, strict=True)]
                law = read_law(cells, meter)
                for k, bounds in enumerate(zip(law.lower, law.upper, strict=True)):
                    entries[*setting, k] = [Fraction(bound, law.scale) for bound in bounds]
            size, settings = len(self.values[name]), prod(map(len, sides))
            expect(len(entries) == len(rows) * size == settings * size > 0, "a table lacks a row, or repeats one")
            self.tables[name] = (*parents, name), entries
        graph = TopologicalSorter({name: scope[:-1] for name, (scope, _) in self.tables.items()})
        try:
            self.upwards = [*graph.static_order()][::-1]  # children before their parents
        except CycleError:
            raise Malformed("the network has a cycle") from None
        self.precise = all(low == high for _, entries in self.tables.values() for low, high in entries.values())
        self.bits = sum(
            max(n.denominator for pair in t.values() for n in pair).bit_length() for _, t in self.tables.values()
        )

    def counting(self, seen: Iterable[str], meter: Meter) -> tuple[list[Factor], list[str]]:
        """The tables on which dominance depends, and the hidden variables in them.

        A hidden variable drops out unless it has a descendant that is observed or is the class. Of the tables that
        remain, those that name the class count. In a Bayesian network, so do those linked to them by hidden variables.
        """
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
        products = Products(self, seen, *self.counting(seen, meter), meter)
        meter.spend(10 * len(named) * len(self.classes))
        outsiders = [r for r in self.classes.values() if r not in named]

        def holds(point: Point) -> bool:
            return by_dominance(kind, named, self.classes.values(), products.dominance(point))

        if kind == "dominates":
            clauses = [[(named[0], r, True)] for r in named[1:]]
        elif kind == "does not dominate":
            clauses = [[(named[0], named[1], False)]]
        elif kind == "not":
            expect(outsiders, "the one class is always the prediction")
            clauses = [[member for r in outsiders for member in ((named[0], r, False), (r, named[0], True))]]
        else:
            # No named class dominates another, unless they tie in a prediction. Dominance is transitive, so each
            # class outside a prediction is dominated by some class in it, and dominates none of them.
            ties = kind == "prediction"
            clauses = [[(y, r, False), *[(r, y, True)] * ties] for y, r in permutations(named, 2)]
            clauses += [[(y, r, True) for y in named] for r in outsiders if ties]
            clauses += [[(r, y, False)] for r in outsiders for y in named if ties]
        values, bounds = {name: [*self.values[name]] for name in seen}, [Dominances(products, c) for c in clauses]
        absent = [name for name in self.values if name not in x and name != self.target]
        return Claim(words, values, [x[name] for name in seen], holds, 100, bounds, absent=absent)


class Products:
    """The products L and U of a network, as functions of the features that are observed."""

    def __init__(self, model: Network, seen: list[str], tables: list[Factor], hidden: list[str], meter: Meter) -> None:
        self.model, self.seen, self.tables, self.hidden, self.meter = model, seen, tables, hidden, meter
        self.places = {name: place for place, name in enumerate(seen)}
        self.cache: dict[Dominance, list[Factor]] = {}

    def pay(self, products: int) -> None:
        self.meter.spend(products * (40 + self.model.bits // 64))

    def values(self, name: str) -> Sequence[int]:
        return range(len(self.model.values[name]))

    def restricted(self, table: Factor, fixed: dict[str, int]) -> Factor:
        """The factor that is left when some of its variables are fixed."""
        scope, free = table[0], tuple(v for v in table[0] if v not in fixed)
        self.meter.spend(prod(len(self.values(v)) for v in free) * (10 + 3 * len(scope)))
        settings = (fixed | dict(zip(free, setting, strict=True)) for setting in grid(*map(self.values, free)))
        return free, {tuple(z[v] for v in free): table[1][tuple(z[v] for v in scope)] for z in settings}

    def factors(self, y: int, side: int, fixed: dict[str, int]) -> list[Factor]:
        """The factors of L(y) for side 0, or of U(y) for side 1. A Bayesian network sums its hidden variables out."""
        fixed = fixed | {self.model.target: y}
        own = [self.restricted(table, {v: fixed[v] for v in table[0] if v in fixed}) for table in self.tables]
        own = [(scope, {z: pair[side] for z, pair in entries.items()}) for scope, entries in own]
        ways: Any = {v: (self.values(v), sum) for v in self.hidden if self.model.precise}
        return eliminate(own, ways, mul, self.values, self.pay)

    def ratios(self, lower: list[Factor], upper: list[Factor]) -> list[Factor]:
        """Factors whose product is at least (0, 1) exactly where L >= U. One zero in U outweighs all those in L."""
        self.pay(sum(len(entries) for _, entries in lower))

        def ratio(low: Fraction, high: Fraction) -> Ratio:
            if not high:
                return len(lower) + 1, Fraction(1)
            return (0, Fraction(low, high)) if low else (-1, Fraction(1))

        pairs = zip(lower, upper, strict=True)
        return [(scope, {z: ratio(own[z], theirs[z]) for z in own}) for (scope, own), (_, theirs) in pairs]

    def dominance(self, point: Point) -> Callable[[int, int], bool]:
        """The test of whether, at this point, L(y) >= U(r) for every completion of the hidden variables."""
        fixed = dict(zip(self.seen, point, strict=True))
        factors_of = cache(partial(self.factors, fixed=fixed))

        @cache
        def product_at(y: int, side: int) -> Fraction:
            self.pay(len(self.tables))
            at = fixed | {self.model.target: y}
            factors = [entries[tuple(at[v] for v in scope)][side] for scope, entries in self.tables]
            return Fraction(prod(n.numerator for n in factors), prod(n.denominator for n in factors))

        @cache
        def dominates(y: int, r: int) -> bool:
            self.meter.spend(10)
            if not self.hidden:
                return product_at(y, 0) >= product_at(r, 1)
            ways: Any = {v: (self.values(v), min) for v in self.hidden}
            left = eliminate(self.ratios(factors_of(y, 0), factors_of(r, 1)), ways, times, self.values, self.pay)
            return bool(reduce(times, [entries[()] for _, entries in left]) >= (0, 1))

        return dominates

    def mixed(self, terms: list[tuple[int, Dominance]]) -> tuple[list[Factor], dict[Any, Any]]:
        """The factors of a product of powers of dominances, and how to gather over each hidden variable.

        Each term has its own copy of the hidden variables, named (variable, term); an observed one is (variable, -1).
        A dominance must hold at its worst completion. A denial inverts the ratios, and needs only its best completion.
        """
        tables, ways = [], dict[Any, Any]()
        for term, (k, (y, r, said)) in enumerate(terms):
            if (y, r, said) not in self.cache:
                self.cache[y, r, said] = self.ratios(self.factors(y, 0, {}), self.factors(r, 1, {}))
            self.pay(k * k * sum(len(entries) for _, entries in self.cache[y, r, said]) if k > 1 else 0)
            signed = k if said else -k
            for scope, entries in self.cache[y, r, said]:
                named = tuple((v, term if v in self.hidden else -1) for v in scope)
                raised = entries if signed == 1 else {z: (o * signed, n**signed) for z, (o, n) in entries.items()}
                tables.append((named, raised))
            ways |= {(v, term): (self.values(v), min if said else max) for v in self.hidden}
        return tables, ways


class Dominances(RegionBound):
    """The condition that some member of a clause holds. A `mix` step gives a multiplier for each member."""

    closes = ("mix",)

    def __init__(self, products: Products, members: list[Dominance]) -> None:
        self.products, self.members, self.meter = products, members, products.meter

    def close(self, part: Region, word: str, numbers: Sequence[int], steps: Steps) -> None:
        require(self.outweighs(numbers, part.box), "multipliers do not show that the claim holds")

    def outweighs(self, multipliers: Sequence[int], box: Box) -> bool:
        """True only if the product of these powers of the members shows that one holds at each point of the box.

        A product above 1 shows it. So does one of exactly 1, unless every term is a denial, as a denial is strict.
        Elimination may take a least inside a greatest, out of their true order, but that only lowers the result.
        """
        terms = [(k, member) for k, member in zip(multipliers, self.members, strict=False) if k]
        if not terms:
            return False
        factors, ways = self.products.mixed(terms)
        places = {self.products.places[v] for scope, _ in factors for v, term in scope if term == -1}
        ways |= {(self.products.seen[i], -1): (box[i], min) for i in sorted(places)}
        most = max(k for k, _ in terms)
        left = eliminate(factors, ways, times, lambda v: ways[v][0], lambda work: self.products.pay(work * most))
        least = reduce(times, [entries[()] for _, entries in left])
        return bool(least > (0, 1) or (least == (0, 1) and any(said for _, (_, _, said) in terms)))


# 12. Fixed features and given formulas
#
# A statement may fix some features, which then keep their observed values and are no players. It may also give a
# formula, and then the claim need only hold where the formula does. A part of a box is closed in one of two ways: the
# formula is false throughout it, or the kernel shows the model's own claim throughout it.


def claim_of(model: Model, at: object, stated: Document, meter: Meter) -> Claim:
    """The claim that a certificate states, on the features that are players."""
    inner = model.claim(at, stated, meter)
    if not inner.alternatives and not stated.keys() & {"fixed", "given"}:
        return inner
    known, names = Knowledge(inner, stated, meter), [*inner.values]
    values, x = {names[i]: known.values[i] for i in known.players}, [inner.x[i] for i in known.players]
    if inner.clauses is None or "given" in stated:
        possible = known.evaluate([(k,) for k in inner.x]) is True
        claim = Claim(known.words, values, x, known.holds, inner.cost, [known], possible=possible)
    else:
        clauses = [[*map(known.narrowed, clause)] for clause in inner.clauses]
        claim = by_clauses(known.words, values, x, known.holds, inner.cost, clauses, meter)
    return claim._replace(extents=[e for i, e in enumerate(inner.extents) if i not in known.fixed], absent=inner.absent)


class Knowledge(RegionBound):
    """The condition that the given formula is false or the model's own claim, `inner`, holds.

    A `barred` step says that the formula is false. An `inside` step names one of the inner claim's lists of bounds,
    and the steps for those follow it.
    """

    closes = ("barred", "inside")

    def __init__(self, inner: Claim, stated: Document, meter: Meter) -> None:
        self.inner, self.meter, self.size = inner, meter, 0
        self.places, self.values = places([*inner.values], "the features"), [*inner.values.values()]
        self.numbers = inner.numbers or [[None] * len(values) for values in self.values]
        self.fixed = {find(name, self.places, "a fixed feature") for name in places(stated.get("fixed", []), '"fixed"')}
        self.players = [i for i in self.places.values() if i not in self.fixed]
        self.alternatives = [inner.bounds, *inner.alternatives]
        self.formula, words = self.read(stated.get("given", ["and"]), 0)
        held = [
            f"{shown(name)} = {shown(self.values[i][inner.x[i]])}" for name, i in self.places.items() if i in self.fixed
        ]
        self.words = inner.words + f", with {joined(held)} fixed" * bool(held)
        self.words += f", wherever {words}" * ("given" in stated)

    def read(self, written: object, depth: int) -> tuple[tuple[Any, ...], str]:
        """A formula and its words. An atom is ("in", feature, true values), and a gate is (op, quota, parts)."""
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
                known = self.inner.extents[i].column.cells if self.inner.extents else categories
                for name in named.keys() - known.keys():  # A category may be outside the domain, but must be one.
                    special = re.fullmatch(r"\(*(\?|\(other\))\)*", name)
                    expect(special, f"{name!a:.60} is not a category of its feature")
                inside = [name for name in named if name in categories]
                return ("in", i, {categories[name] for name in inside}), f"{shown(parts[0])} in {braced(inside)}"
            expect(self.inner.extents and self.inner.extents[i].column.numeric, "a category is compared as a number")
            mark = double(parts[1], self.meter)
            true = {k for k, n in enumerate(self.numbers[i]) if n is not None and SIGNS[op](n, mark)}
            return ("in", i, true), f"{shown(parts[0])} {op} {parts[1]}"
        least = shaped(parts.pop(0) if parts else None, int, "a quota") if op == "atleast" else 1
        expect(op in ("and", "or", "xor", "atleast") or (op, len(parts)) == ("not", 1), "a formula is unknown")
        read, self.size = [self.read(part, depth + 1) for part in parts], self.size + 10
        words = [words for _, words in read]
        if not words:
            text = str(op == "and" or least < 1).lower()
        elif op == "not":
            text = f"not {words[0]}"
        elif op == "atleast":
            text = f"at least {least} of ({', '.join(words)})"
        else:
            text = f"({f' {op} '.join(words)})"
        return (op, len(read) if op == "and" else least, [part for part, _ in read]), text

    def evaluate(self, box: Box, formula: tuple[Any, ...] | None = None) -> bool | tuple[int, list[int]]:
        """The formula's value, if its atoms give it one value throughout a box of all the features.

        Otherwise, the feature of an undecided atom, and its values in the box that make that atom true.
        """
        self.meter.spend(0 if formula else self.size + len(box))
        op, number, parts = formula or self.formula
        if op == "in":
            true = [k for k in box[number] if k in parts]
            return (number, true) if 0 < len(true) < len(box[number]) else bool(true)
        values = [self.evaluate(box, part) for part in parts]
        count, waiting = values.count(True), [value for value in values if not isinstance(value, bool)]
        if op in ("not", "xor"):
            return waiting[0] if waiting else bool(count % 2 == (op == "xor"))
        return True if count >= number else waiting[0] if count + len(waiting) >= number else False

    def with_fixed(self, box: Iterable[Sequence[int]]) -> Box:
        """A box of the players, as a box of all the features."""
        sides = dict(zip(self.players, box, strict=True))
        return [sides.get(i, (seen,)) for i, seen in enumerate(self.inner.x)]

    def holds(self, point: Point) -> bool:
        box = self.with_fixed((k,) for k in point)
        return not self.evaluate(box) or self.inner.holds([k for (k,) in box])

    def narrowed(self, test: Inequality) -> Inequality:
        """An inequality over the players alone. The weights of the fixed features join its base."""
        self.meter.spend(test.cost + 10 * sum(map(len, test.tables)))
        base = product(test.base, *(test.tables[i][self.inner.x[i]] for i in self.fixed))
        return Inequality(base, [test.tables[i] for i in self.players], False)

    def inside(self, part: Region) -> Region:
        """A part, as a region for the inner claim."""
        box = self.with_fixed(part.box)
        self.meter.spend(50 + 3 * sum(map(len, box)))
        return Region(self.inner.x, 0, box, {}, 1)

    def close(self, part: Region, word: str, numbers: Sequence[int], steps: Steps) -> None:
        if word == "barred":
            require(self.evaluate(self.with_fixed(part.box)) is False, "what is given does not rule out a box")
        else:
            check_region(item(self.alternatives, numbers), self.inside(part), steps)


# The reader of each format of model, and the versions that it reads.
MODELS: dict[str, tuple[Callable[[Document, Meter], Model], tuple[int, ...]]] = {
    "formalx/ncc": (Credal, (1, 2, 3)),
    "formalx/additive": (Additive, (1, 2, 3, 4)),
    "formalx/trees": (Ensemble, (1, 2, 3, 4)),
    "formalx/network": (Network, (1,)),
    "formalx/function": (Function, (1,)),
    "formalx/voting": (Function, (1,)),
    "formalx/graph": (Graph, (1,)),
}


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Exception:  # Python would exit with 1, which says that the certificate does not hold
        traceback.print_exc()
        sys.exit(70)
