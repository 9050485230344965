"""The strategy for a claim with fixed features or a given formula, or one that any of several rivals may settle.

A part is closed if the formula is false throughout it, or if the model's own strategy shows the inner claim
throughout it. A point at which the inner claim fails is a counterexample only if it satisfies the formula. If it does
not, the part is split on an undecided atom of the formula.

For the claim that an ensemble does not predict a class, each rival is an alternative. When no one rival wins
throughout a part, it is split between the points at which the rivals were seen to lose.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from formalx.checker import Claim, Knowledge, Meter, Point, Region
from formalx.verifier.proving.kernel import Counterexample, Evidence, Split, Strategy, step


class KnowledgeStrategy(Strategy):
    takes_hints = True

    def __init__(
        self, claim: Claim, meter: Meter, known: Knowledge, strategy: Callable[[Claim, Meter], Strategy]
    ) -> None:
        super().__init__(claim, meter)
        self.known, inner = known, known.inner
        if inner.alternatives:  # The search of one alternative stops at any point that it cannot close.
            inner = inner._replace(holds=lambda point: False)
        self._inner = [strategy(inner._replace(bounds=bounds), meter) for bounds in known.alternatives]

    def located(self, texts: Sequence[str]) -> Point | None:
        """A number that the claim does not list is replaced by the next listed one above it."""

        def place(i: int, values: list[str], text: str) -> int:
            if text in values:
                return values.index(text)
            numbers = [(n, k) for k, n in enumerate(self.known.numbers[i]) if n is not None]
            if not numbers or text == "?":
                return 0
            return min((pair for pair in numbers if pair[0] >= float(text)), default=max(numbers))[1]

        return [*map(place, self.known.players, self.claim.values.values(), texts)]

    def decide(self, bound: Knowledge, region: Region, part: Region) -> Evidence | Split:
        box = part.box
        given = bound.evaluate(bound.with_fixed(box))
        if given is False:
            return ["barred"]
        points = []
        for alternative, strategy in enumerate(self._inner):
            found = strategy.search(bound.inside(part))
            if not isinstance(found, Counterexample):
                return [step("inside", alternative), *found]
            if not self.holds(point := [found.point[i] for i in bound.players]):
                return Counterexample(point)
            points.append(point)
        if given is not True:
            feature, values = given
            return Split([bound.players.index(feature), *values])
        free = [i for i, side in enumerate(box) if len(side) > 1]
        i = max(free, key=lambda i: len({point[i] for point in points}))
        low, high = min(point[i] for point in points), max(point[i] for point in points)
        return Split([i, *([k for k in box[i] if 2 * k <= low + high] if low < high else [low])])
