"""An additive model's claim: against each rival, the margin must stay up with every free feature at its worst."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import compress
from operator import is_not

from formalx.classifiers.cells import Numbers
from formalx.classifiers.claims import Assertion, Coded
from formalx.classifiers.imported import ImportedClaim
from formalx.classifiers.knowledge.logic import Box
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.lazy import EVERY, Mapped
from formalx.games.axes import Axis, Ends, Positions
from formalx.games.circuit import Builder, Circuit
from formalx.games.conditions import Point
from formalx.games.masks import members
from formalx.games.simple import Offers
from formalx.models.additive.model import Additive


class AdditiveClaim(ImportedClaim):
    """A number's positions are the observed value and the candidates for the worst, which decide every coalition."""

    model: Additive

    def __init__(self, model: Additive, x: Coded, assertion: Assertion) -> None:
        super().__init__(model, x, assertion)
        self.offers[Circuit] = self._circuit

    @cached_property
    def _ranges(self) -> list[tuple[Ends | None, tuple[int, ...]]]:
        """For each feature, the numbers and the other codes that it ranges over."""
        return [column.extent(code) for column, code in zip(self.model._columns, self.x.values(), strict=True)]

    def _start(self, rival: int) -> int:
        """The margin before any feature, less 1 if a tie is lost. The claim then needs a sum of 0 or more."""
        constants = self.model._constants
        return constants[self.winner] - constants[rival] - (not self.model._keeps_ties(self.winner, rival))

    def _inequalities(
        self, sides: Sequence[tuple[Ends | None, tuple[int, ...]]], clock: Clock
    ) -> Iterator[tuple[int, list[int], list[int]]]:
        """For each rival: what is needed, what each feature gains at its observed value, and its worst code."""
        model, y = self.model, self.winner
        for rival in self.rivals:
            clock.check()
            least, codes = zip(*(model._worst(i, *own, y, rival) for i, own in enumerate(sides)), strict=True)
            gains = [model._lead(i, code, y, rival) - least[i] for i, code in self.x.items()]
            yield -self._start(rival) - sum(least), gains, [*codes]

    @cached_property
    def _known(self) -> list[tuple[int, list[int], list[int]]]:
        return [*self._inequalities(self._ranges, Clock())]

    def _circuit(self, clock: Clock) -> Circuit:
        builder = Builder(len(self.players))
        self._known = [*self._inequalities(self._ranges, clock)]
        return builder.finish(
            builder.all(builder.weighted(enumerate(gains, 1), need) for need, gains, _ in self._known)
        )

    def narrowed(self, boxes: Sequence[Box], kept: Sequence[int]) -> Offers:
        return {Circuit: partial(self._circuit_within, boxes, kept)}

    def _circuit_within(self, boxes: Sequence[Box], kept: Sequence[int], clock: Clock) -> Circuit:
        """A box cannot break the claim once a feature is held outside it."""
        builder, rules = Builder(len(kept)), []
        for box in boxes:
            outside = {i for i in kept if not box[i].holds(self.x[i])}
            for need, gains, _ in self._inequalities([box[i] for i in self.features], clock):
                own = (max(need, 0) if i in outside else gains[i] for i in kept)
                rules.append(builder.weighted(enumerate(own, 1), need))
        return builder.finish(builder.all(rules))

    def codes(self, feature: int) -> Sequence[int]:
        span, others = self._ranges[feature]
        numbers = (
            (n for r in self.rivals for n in self.model._candidates(feature, span, self.winner, r)) if span else ()
        )
        return [*dict.fromkeys([*map(doubles.bits, sorted(numbers)), *others, self.x[feature]])]

    def position(self, feature: int, code: int) -> int | None:
        return self._codes[feature].index(code) if code in self._codes[feature] else None

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        held = members(mask)
        for need, gains, worst in self._known:
            if sum(gains[i] for i in held) < need:
                codes = (worst[i] if gains[i] and not mask >> i & 1 else seen for i, seen in self.x.items())
                return tuple(self.position(i, code) or 0 for i, code in enumerate(codes))
        return None

    def finest(self) -> ImportedClaim:
        return _EveryNumber(self.model, self.x, self.assertion)


class _EveryNumber(AdditiveClaim):
    """A number's position is its rank among the doubles. That of a gap is the code of NaN, beyond them all."""

    @cached_property
    def _last(self) -> tuple[list[Sequence[int]], list[list[tuple[int, int]]], list[int]]:
        """The box that was asked about last, with each feature's worst against each rival, and each rival's sum.
        A rule asks about many boxes that differ in one feature."""
        nothing = [[(0, 0)] * len(self.rivals) for _ in self.x]
        return [range(0)] * len(self.x), nothing, [*map(self._start, self.rivals)]

    def codes(self, feature: int) -> Sequence[int]:
        return Mapped(doubles.code_of_rank if self.model._columns[feature].exact else int, EVERY)

    def position(self, feature: int, code: int) -> int | None:
        column = self.model._columns[feature]
        if not isinstance(column, Numbers):
            return code if code in self._ranges[feature][1] else None
        if column.outside(code, self.x[feature]):
            return None
        return doubles.rank_of_code(code)

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        sides, worst, sums = self._last
        for i in compress(range(len(box)), map(is_not, box, sides)):
            side = sides[i] = box[i]
            run, others = (side.run, side.others) if isinstance(side, Positions) else (range(0), side)
            span = Ends.of_ranks(run) if run else None
            codes = tuple(self._codes[i][position] for position in others)
            for k, rival in enumerate(self.rivals):
                lead, code = self.model._worst(i, span, codes, self.winner, rival)
                sums[k], worst[i][k] = sums[k] + lead - worst[i][k][0], (lead, self.position(i, code) or 0)
        broken = next((k for k, total in enumerate(sums) if total < 0), None)
        return None if broken is None else tuple([own[broken][1] for own in worst])

    def axis(self, feature: int) -> Axis:
        (span, others), column = self._ranges[feature], self.model._columns[feature]
        if span is None or not isinstance(column, Numbers):
            return self._axis(feature, others)

        best = (
            end for cell in column.domain(self.x[feature]) if cell < column.size - 1 for end in column.ends(cell, span)
        )
        return self._axis(
            feature, others, ordered=span.ranks(), ends=column.shown_ranks, seeds=[*map(doubles.rank, best)]
        )
