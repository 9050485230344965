"""An additive model's claim: against each rival, the margin must stay up with every free feature at its worst."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import compress
from operator import is_not

from formalx.classifiers.imported import contest
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Point, Subset
from formalx.games.circuit import Builder, Circuit
from formalx.games.models import Assertion, Compiled, Fixes, Model
from formalx.games.simple import Form, Offers
from formalx.models.additive.scores import Scores


class CompiledMargins(Compiled):
    form = Form.ADDITIVE

    def __init__(self, model: Model, assertion: Assertion, x: Point, scores: Scores) -> None:
        super().__init__(model, assertion, x)
        self._scores, (self._winner, self._rivals) = scores, contest(assertion, len(model.classes))

    @cached_property
    def _seen(self) -> list[list[int]]:
        """By feature and rival: what the observed value adds to the margin."""
        margin = self._scores.margin
        return [[margin(i, code, self._winner, rival) for rival in self._rivals] for i, code in enumerate(self.x)]

    def _worst(self, feature: int, side: Subset) -> list[tuple[int, int]]:
        """For each rival: the least that a value adds, and its code. On a tie, it is the observed value."""
        seen = self.x[feature]
        observed = [(margin, seen) for margin in self._seen[feature]]
        if side == ((seen,), None, False):
            return observed
        found = [self._scores.worst(feature, side, self._winner, rival) for rival in self._rivals]
        return [
            own if own[0] == least[0] and side.holds(seen) else least
            for own, least in zip(observed, found, strict=True)
        ]

    def offers(self, boxes: Sequence[Box], fixes: Fixes) -> Offers:
        return {Circuit: partial(self._circuit, boxes, fixes)}

    def _circuit(self, boxes: Sequence[Box], fixes: Fixes, clock: Clock) -> Circuit:
        """One weighted rule for each box and rival. A box cannot break the claim once a feature is held outside it."""
        builder, rules = Builder(len(fixes)), []
        for box in boxes:
            worst = [*map(self._worst, range(len(box)), box)]
            for k, rival in enumerate(self._rivals):
                clock.check()
                need = -self._scores.start(self._winner, rival) - sum(own[k][0] for own in worst)
                gains = (self._seen[i][k] - worst[i][k][0] if box[i].holds(code) else max(need, 0) for i, code in fixes)
                rules.append(builder.weighted(enumerate(gains, 1), need))
        return builder.finish(builder.all(rules))

    @cached_property
    def _latest(self) -> tuple[list[Subset], list[list[tuple[int, int]]], list[int]]:
        """The box that was asked about last, with each feature's worst against each rival, and each rival's sum.
        Rules and deletion ask about many boxes that differ in one feature."""
        starts = [self._scores.start(self._winner, rival) for rival in self._rivals]
        return [Subset()] * len(self.x), [[(0, 0)] * len(starts)] * len(self.x), starts

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        sides, worst, sums = self._latest
        for i in compress(range(len(box)), map(is_not, box, sides)):
            own = self._worst(i, box[i])
            sums[:] = [total + new - old for total, (new, _), (old, _) in zip(sums, own, worst[i], strict=True)]
            sides[i], worst[i] = box[i], own
        broken = next((k for k, total in enumerate(sums) if total < 0), None)
        return None if broken is None else tuple([own[broken][1] for own in worst])

    def candidates(self, feature: int, side: Subset) -> Sequence[int]:
        mixes = ({self._winner: 1, rival: -1} for rival in self._rivals)
        return [code for mix in mixes for code in self._scores.candidates(feature, side, mix)]
