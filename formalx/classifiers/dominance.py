"""Claims about dominance, for credal models and networks: clauses of conditions over probability tables.

In a naive model a condition is least where each feature is at its worst, so most counterexamples need no search. To
break several conditions at once is NP-hard, and takes a solver. A network's are found by variable elimination or, where
it is too wide for that, by a solver too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import permutations
from typing import TYPE_CHECKING

from formalx.classifiers.narrowing import factors_within
from formalx.core.clock import Clock
from formalx.domains.boxes import GAP, Box, Point
from formalx.errors import Unsupported
from formalx.games.factors import Condition, Factors
from formalx.games.models import Assertion, Compiled, Fixes, Model
from formalx.games.oracle import Oracle
from formalx.games.simple import Form, Offers

if TYPE_CHECKING:
    from formalx.oracles.cells import CellAdversary
    from formalx.oracles.factors.search import FactorSearch

Dominance = tuple[int, int, bool, bool]
"""A condition: a class, its rival, whether dominance is strict, and whether it is denied."""


def clauses_of(assertion: Assertion, count: int) -> Iterator[list[Dominance]]:
    """Strict dominance is transitive. So the prediction stays if no member beats another and each outsider is
    beaten by some member, which may change with the completion."""
    kind, classes = assertion
    if kind == "not":
        yield [(classes[0], rival, True, True) for rival in range(count) if rival != classes[0]]
        return
    if kind == "does not dominate":
        yield [(classes[0], classes[1], False, True)]
        return
    if kind == "dominates":
        yield from ([(classes[0], rival, False, False)] for rival in classes[1:])
        return
    yield from ([(y, other, kind == "prediction", True)] for y, other in permutations(classes, 2))
    if kind == "prediction":
        yield from (
            [(y, outsider, True, False) for y in classes] for outsider in range(count) if outsider not in classes
        )


def _worst(condition: Condition, narrow: Mapping[int, Sequence[int]]) -> Point:
    """Where a naive model's condition is least, if some players take only these values."""
    point = [*condition.worst]
    for player, side in narrow.items():
        point[player] = min(side, key=condition.ratios[player].__getitem__) if side[1:] else side[0]
    return tuple(point)


class CompiledDominance(Compiled):
    """`tabulate` gives the factors of some clauses. Their players are the observed features, the fixed ones too."""

    def __init__(
        self,
        model: Model,
        assertion: Assertion,
        x: Point,
        form: Form,
        tabulate: Callable[[Iterable[list[Dominance]], Clock], Factors],
        clauses: Callable[[Clock], Iterable[list[Dominance]]] | None = None,
    ) -> None:
        super().__init__(model, assertion, x)
        self.form, self._tabulate, self._clauses = form, tabulate, clauses
        self._features = [feature for feature, code in enumerate(x) if code != GAP]
        self._factors: Factors | None = None
        self._searches: list[FactorSearch | None] = []

    def factors(self, clock: Clock) -> Factors:
        if self._factors is None:
            clauses = self._clauses(clock) if self._clauses else clauses_of(self.assertion, len(self.model.classes))
            self._factors = self._tabulate(clauses, clock)
        return self._factors

    def _is_whole(self, boxes: Sequence[Box], fixes: Fixes) -> bool:
        """Whether nothing is fixed, and no value is left out."""
        every = self.model.schema.everything
        return len(fixes) == len(self._features) and all(box[i] is every[i] for box in boxes for i in self._features)

    def offers(self, boxes: Sequence[Box], fixes: Fixes) -> Offers:
        return {Factors: partial(self._within, boxes, fixes)}

    def _within(self, boxes: Sequence[Box], fixes: Fixes, clock: Clock) -> Factors:
        claim = self.factors(clock)
        if self._is_whole(boxes, fixes):
            return claim
        variables = dict(zip(self._features, claim.players, strict=True))
        sides = [{variable: box[i].codes for i, variable in variables.items()} for box in boxes]
        found = factors_within(claim, sides, [variables[i] for i, _ in fixes], clock)
        if self.form is Form.NAIVE:
            return Factors.naive(found.clauses, found.observed, [claim.sizes[v] for v in found.players], {})
        return found

    def _search(self, clock: Clock) -> FactorSearch | None:
        """None if the network is too wide to eliminate."""
        from formalx.oracles.factors.search import FactorSearch

        if not self._searches:
            claim = self.factors(clock)
            try:
                self._searches = [FactorSearch(claim, clock)]
            except Unsupported:
                self._searches = [None]
        return self._searches[0]

    def oracle(self, box: Box, fixes: Fixes, clock: Clock) -> Oracle | None:
        return self._search(clock) if self.form is Form.NETWORK and self._is_whole([box], fixes) else None

    @cached_property
    def _solver(self) -> CellAdversary:
        from formalx.oracles.cells import CellAdversary
        from formalx.solvers.cpsat import CpSat

        return CellAdversary(self.factors(Clock()), CpSat)

    def _by_solver(self, numbers: Iterable[int], sides: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        found = (self._solver.completion(number, sides, clock) for number in numbers)
        return next((values for values in found if values is not None), None)

    def _naive(self, claim: Factors, sides: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        narrow, unsettled = {i: side for i, side in enumerate(sides) if len(side) < claim.sizes[i]}, []
        for number, clause in enumerate(claim.clauses):
            clock.check()
            points = [_worst(condition, narrow) for condition in clause]
            if any(map(Condition.holds, clause, points)):
                continue
            for point in points:
                clock.check()
                if len(clause) == 1 or not any(condition.holds(point) for condition in clause):
                    return point
            unsettled.append(number)
        return self._by_solver(unsettled, sides, clock)

    def _point(self, values: Point | None) -> Point | None:
        """From the values of the observed features."""
        if values is None or len(values) == len(self.x):
            return values
        found = dict(zip(self._features, values, strict=True))
        return tuple(found.get(feature, GAP) for feature in range(len(self.x)))

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        claim, sides = self.factors(clock), [box[i].codes for i in self._features]
        if self.form is Form.NAIVE:
            return self._point(self._naive(claim, sides, clock))
        if search := self._search(clock):
            return self._point(search.counterexample_in(sides, clock))
        return self._point(self._by_solver(range(len(claim.clauses)), sides, clock))

    def reversal(self, box: Box, clock: Clock) -> Point | None:
        """The values that help the rival most need not be those that hurt the winner most."""
        (winner, rival), sides = self.assertion.classes, [box[i].codes for i in self._features]
        if self.form is Form.NAIVE:
            ((denial,),) = self._tabulate([[(rival, winner, True, True)]], clock).clauses
            return self._point(_worst(denial, dict(enumerate(sides))))
        from formalx.oracles.factors.search import FactorSearch

        either = self._tabulate([[(winner, rival, False, False), (rival, winner, False, True)]], clock)
        with suppress(Unsupported):
            return self._point(FactorSearch(either, clock).counterexample_in(sides, clock))
        return None
