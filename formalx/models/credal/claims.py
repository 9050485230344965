"""A credal classifier's claim, described for the engines as conditions over its tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import permutations
from typing import TYPE_CHECKING

from formalx.classifiers.base import Classifier
from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.knowledge.logic import Box
from formalx.classifiers.knowledge.tables import conditions_within
from formalx.core.clock import Clock
from formalx.games.conditions import Condition, Conditions, Point
from formalx.games.simple import Offers
from formalx.models.credal.conditions import Compiler

if TYPE_CHECKING:
    from formalx.oracles.adversary import ClauseAdversary

Comparison = tuple[int, int, bool, bool]
"""A condition: a class, its rival, whether dominance is strict, and whether it is denied."""


def clauses_of(assertion: Assertion, count: int) -> Iterator[list[Comparison]]:
    """Strict dominance is transitive. So the prediction stays if no member beats another and each outsider is
    beaten by some member, which may change with the completion."""
    kind, classes = assertion
    if kind == "not":
        yield [(classes[0], rival, True, True) for rival in range(count) if rival != classes[0]]
        return
    if kind == "dominates":
        yield from ([(classes[0], rival, False, False)] for rival in classes[1:])
        return
    yield from ([(y, other, kind == "prediction", True)] for y, other in permutations(classes, 2))
    if kind == "prediction":
        yield from (
            [(y, outsider, True, False) for y in classes] for outsider in range(count) if outsider not in classes
        )


def _adversary(conditions: Conditions) -> ClauseAdversary:
    from formalx.oracles.adversary import ClauseAdversary
    from formalx.solvers.cpsat import CpSat

    return ClauseAdversary(conditions, CpSat)


def breach(conditions: Conditions, mask: int, clock: Clock, solver: Callable[[], ClauseAdversary]) -> Point | None:
    """A completion at which some clause fails. Breaking several conditions at once is NP-hard, and takes a solver."""
    unsettled = []
    for number, clause in enumerate(conditions.clauses):
        clock.check()
        points = [conditions.completed(mask, condition.worst) for condition in clause]
        if any(condition.holds(point) for condition, point in zip(clause, points, strict=True)):
            continue
        for point in points:
            clock.check()
            if len(clause) == 1 or not any(condition.holds(point) for condition in clause):
                return point
        unsettled.append(number)
    found = (solver().counterexample(number, mask, clock) for number in unsettled)
    return next((point for point in found if point is not None), None)


class CredalClaim(ClassClaim):
    def __init__(self, model: Classifier, x: Coded, assertion: Assertion, compiler: Compiler) -> None:
        super().__init__(model, x, assertion)
        self._compiler = compiler
        self.offers[Conditions] = self._conditions

    def _conditions(self, clock: Clock) -> Conditions:
        clauses: list[list[Condition]] = []
        for clause in clauses_of(self.assertion, len(self.model.classes)):
            clock.check()
            clauses.append([self._compiler.get(self.features, *terms) for terms in clause])
        return Conditions(clauses, self.observed, [*map(len, self.domains.values())], self._compiler.compiled)

    def narrowed(self, boxes: Sequence[Box], kept: Sequence[int]) -> Offers:
        return {Conditions: partial(self._conditions_within, boxes, kept)}

    def _conditions_within(self, boxes: Sequence[Box], kept: Sequence[int], clock: Clock) -> Conditions:
        values = [dict(enumerate(box[i].codes for i in self.features)) for box in boxes]
        places = [*map({i: place for place, i in enumerate(self.features)}.__getitem__, kept)]
        return conditions_within(self._conditions(clock), values, places, clock)

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        conditions = self.description(Conditions, clock)
        assert conditions is not None
        return breach(conditions, mask, clock, lambda: self._adversary)

    @cached_property
    def _adversary(self) -> ClauseAdversary:
        return _adversary(self._compiled[Conditions])

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        """The same claim over tables that hold only the values of the box, with nothing fixed."""
        conditions, sides = self.description(Conditions, clock), [[*side] for side in box]
        assert conditions is not None
        point = breach(narrowed := conditions.within(sides), 0, clock, lambda: _adversary(narrowed))
        return None if point is None else tuple(map(list.__getitem__, sides, point))

    def _reversal(self, kept: int, clock: Clock) -> Point | None:
        """The values that help the rival most, which need not be those that hurt the winner most."""
        (winner, rival), conditions = self.assertion.classes, self.description(Conditions, clock)
        assert conditions is not None
        point = conditions.completed(kept, self._compiler.get(self.features, rival, winner, True, True).worst)
        return point if self.model._dominates(self.coded(point), rival, winner) and not self.holds(point) else None
