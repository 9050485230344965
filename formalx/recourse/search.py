"""Best-first branch and bound over boxes, for every kind of classifier.

A relaxation gives a box a lower bound on cost, and a point. If that point is a way, the box is finished. Otherwise the
box is split so as to leave the point behind: on an atom of the given formula that it breaks, on which feature of an
earlier way stays as it is, or between it and a point that does better. The model itself judges every point, so a
relaxation may round, or heed just one rival.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from formalx.core import doubles
from formalx.core.clock import Clock, Work
from formalx.domains.boxes import Box, Point, Subset, box_at, with_side, with_value
from formalx.domains.halving import halves
from formalx.domains.logic import evaluate, split_on
from formalx.errors import OverBudget, Timeout, Unsupported
from formalx.recourse.moves import Problem

TIE = 1e-9
"""Two costs count as equal if they differ by less than this share."""

_DIVE = 100
_GRACE = 0.2
"""Seconds in which a search that was cut short before it found a way may still find one."""


class Relaxed(NamedTuple):
    bound: float
    """No way in the box costs less."""
    point: Point
    """If this is a way, and it costs no more than the bound, the box is finished."""
    other: Point = ()
    """If the relaxation knows where to split the box, it is between the point and this one."""


class Relaxation:
    """This one asks nothing of the model, so its point is the nearest. The search then has only the oracle."""

    family = "definition"
    by_rival = False
    """Whether it heeds only the rival that it is given."""

    def __init__(self, problem: Problem, clock: Clock, name: str) -> None:
        self.problem, self.clock, self.name = problem, clock, name
        self.so_far: Relaxed | None = None
        """While `cheapest` runs: what it has proved, and its best point."""

    def cheapest(self, box: Box, rival: int, budget: float) -> Relaxed | None:
        """None if no way in the box costs less than the budget."""
        point = self.problem.nearest(box)
        return Relaxed(self.problem.cost(point), point)


Known = dict[int, Relaxed]
"""For each rival that has been heeded, the relaxation of a box."""


class Search:
    """`best` is the cheapest way found so far. Any cheaper way lies in a box of `_open`, or in the one in hand."""

    def __init__(self, relaxation: Relaxation) -> None:
        self._relaxation, self._problem, self._clock = relaxation, relaxation.problem, relaxation.clock
        self._earlier: list[list[int]] = []
        """The features that each earlier way changed."""
        self._solved: dict[tuple[tuple[Subset, ...], int], Relaxed] = {}
        self._open: list[tuple[float, int, Box, Known]] = []
        self._ceiling = math.inf
        self.best: Point | None = None
        self.bound = 0.0
        """No further way costs less."""

    @property
    def _budget(self) -> float:
        return self._ceiling if self.best is None else self._problem.cost(self.best) * (1 - TIE)

    def _repeated(self, point: Point) -> list[int] | None:
        """The features of an earlier way, if the point changes them all."""
        x = self._problem.x
        return next((own for own in self._earlier if all(point[i] != x[i] for i in own)), None)

    def _is_way(self, point: Point) -> bool:
        return self._problem.claim.possible(point) and not self._repeated(point) and self._problem.wins(point)

    def _offer(self, point: Point) -> bool:
        """Whether it is a way. If so it is kept, unless a cheaper one is known."""
        if (is_way := self._is_way(point)) and self._problem.cost(point) < self._budget:
            self.best = point
        return is_way

    def _rival_at(self, point: Point) -> int:
        return self._problem.model.predict_at(point)[0] if self._relaxation.by_rival else 0

    def _relaxed(self, box: Box, rival: int) -> Relaxed | None:
        """What is found holds for any budget, so the search for a further way can use it too."""
        if (found := self._solved.get(key := (tuple(box), rival))) is None:
            part, self._relaxation.so_far = self._problem.within(box, self._budget), None
            if part is None or (found := self._relaxation.cheapest(part, rival, self._budget)) is None:
                return None
            self._solved[key] = found
        return found if found.bound < self._budget else None

    def _between(self, box: Box, one: Point, other: Point) -> list[Box]:
        """The box, cut on the feature in which two points are furthest apart."""
        problem = self._problem

        def distance(i: int) -> tuple[bool, float]:
            domain, price = problem.domains[i], problem.prices[i]
            differs = domain.cell(one[i]) != domain.cell(other[i]) or not problem.model.is_flat(i)
            units = abs(doubles.from_bits(one[i]) - doubles.from_bits(other[i])) if domain.is_numeric else 1
            return differs, price * units

        i = max((i for i in problem.movable if one[i] != other[i]), key=distance)
        return [with_side(box, i, side) for side in halves(problem.domains[i], box[i], one[i], other[i])]

    def _without(self, box: Box, point: Point) -> list[Box] | None:
        """Parts of a box that hold all its ways, if a point breaks what is given or repeats an earlier way."""
        x, given = self._problem.x, self._problem.claim.constraints.given
        if repeated := self._repeated(point):
            return [with_side(box, i, Subset((x[i],))) for i in repeated if box[i].holds(x[i])]
        for formula in (formula for formula in given if evaluate(formula, box_at(point)) is False):
            atom = evaluate(formula, box)
            return [] if isinstance(atom, bool) else split_on(atom, box)
        return None

    def _floor(self, box: Box, known: Known) -> float:
        return max(known.values()).bound if known else self._problem.cost(self._problem.nearest(box))

    def _parts(self, box: Box, known: Known) -> Sequence[Box]:
        """Smaller boxes that hold every way of this one that could be cheaper than the best. It adds to `known`."""
        problem = self._problem
        point = max(known.values()).point if known else problem.nearest(box)
        while not (self._offer(point) and problem.cost(point) * (1 - TIE) <= self._floor(box, known)):
            if (parts := self._without(box, point)) is not None:
                return parts
            if (rival := self._rival_at(point)) in known:
                return self._halved(box, point, known[rival].point)
            if (found := self._relaxed(box, rival)) is None:
                return ()
            known[rival] = found
            if self._offer(found.point) and found.bound >= self._budget:
                return ()
            if found.other:
                self._offer(found.other)
                return self._between(box, found.point, found.other)
            if box is problem.box and len(known) == 1 and self._relaxation.by_rival:
                self._dive(box, found.point)
            point = max(known.values()).point
        return ()

    def _halved(self, box: Box, point: Point, better: Point) -> Sequence[Box]:
        """Where the relaxation that should exclude a point gave that very point, only the oracle can do better."""
        if better != point:
            return self._between(box, point, better)
        part = self._problem.within(box, self._budget)
        if part is None or (witness := self._problem.claim.counterexample_in(part, self._clock)) is None:
            return ()
        self._offer(witness)
        if witness == point:  # it is a way, but the bound is too weak to show that it is a cheapest
            witness = self._problem.nearest(box)
        return () if witness == point else self._between(box, point, witness)

    def _dive(self, box: Box, point: Point) -> None:
        """Look for a first way among several rivals: keep the changes so far, and add those that beat the next."""
        problem, box = self._problem, [*box]
        for _ in range(_DIVE):
            for i in problem.changed(point):
                new, old = doubles.from_bits(point[i]), doubles.from_bits(problem.x[i])
                further = box[i].between(new, math.inf) if new > old else box[i].between(-math.inf, new)
                box[i] = further.including(point[i])
            found = None if problem.wins(point) else self._relaxed(box, self._rival_at(point))
            if found is None or found.point == point or self._offer(point := found.point):
                return

    def _cheapest(self) -> None:
        self._open, order = [(self.bound, 0, self._problem.box, {})], count(1)
        while self._open and self._open[0][0] < self._budget:
            self._clock.check()
            self._clock.spend(1, Work.NODES)
            self.bound, _, box, known = heapq.heappop(self._open)
            for part in self._parts(box, known):
                kept = {k: own for k, own in known.items() if not own.other and all(map(Subset.holds, part, own.point))}
                bound = max([self.bound, *(own.bound for own in known.values())])
                heapq.heappush(self._open, (bound, -next(order), part, kept))

    def _spared(self, point: Point) -> Point:
        """Without the changes that a way can do without, the dearest first. One may be too cheap for floats to see."""
        problem = self._problem
        for _, i in sorted((-problem.price_of(i, point[i]), i) for i in problem.changed(point)):
            undone = with_value(point, i, problem.x[i])
            point = undone if problem.claim.possible(undone) and problem.wins(undone) else point
        return point

    def _salvage(self) -> None:
        """Take what the relaxation in hand had found. Failing that, take any way."""
        problem = self._problem
        if (so_far := self._relaxation.so_far) is not None:
            self._offer(so_far.point)
            self.bound = min([max(self.bound, so_far.bound), *(bound for bound, *_ in self._open[:1])])
        with suppress(Timeout, Unsupported):
            grace = Clock(_GRACE if self._clock.seconds is None else min(_GRACE, self._clock.seconds))
            if self.best is None and (point := problem.claim.counterexample_in(problem.box, grace)) is not None:
                self._offer(self._spared(point))
        self.bound = min(self.bound, self._budget)

    def cheaper_than(self, cost: float, earlier: list[list[int]]) -> Point | None:
        """For a check: a way that costs less, and does not change all the features of any earlier one."""
        self.best, self.bound, self._ceiling, self._earlier = None, 0.0, cost, earlier
        self._cheapest()
        return self.best

    def ways(self) -> Iterator[Point]:
        """A cheapest way, and then always the cheapest that does not change all the features of an earlier one."""
        while True:
            self.best = None
            try:
                self._cheapest()
            except (Timeout, OverBudget, KeyboardInterrupt):
                self._salvage()
                raise
            if self.best is None:
                return
            self.best = self._spared(self.best)
            yield self.best
            self.bound = self._budget
            self._earlier.append(self._problem.changed(self.best))
