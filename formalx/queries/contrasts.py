"""What a contrastive explanation amounts to: the changed values, and what then holds.

Any counterexample would do for a proof, but a reader wants values that are real, usual, near and short. So the box of
the changed features is narrowed for as long as it still has a counterexample, and then each value moves towards the
observed one. Every step keeps a point at which the claim fails.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.names import braced
from formalx.core.text import fixing
from formalx.domains.boxes import Box, Point, Subset, box_at, with_value
from formalx.domains.cells import Numbers
from formalx.domains.domain import Domain
from formalx.errors import ClaimError, InputError
from formalx.games.claims import Claim, claim_of
from formalx.games.simple import SimpleGame
from formalx.queries.widening import reach

_STEPS, _ROUNDS = 2**10, 8


@dataclass(frozen=True)
class Contrast:
    changes: dict[str, str]
    """New values that break the claim."""
    prediction: frozenset[str] | None
    """The classes that then remain possible. None for a Boolean function, which just flips."""
    effect: str | None
    """For one pair: "reverses" if the rival then dominates, and otherwise "weakens"."""

    def in_words(self) -> str:
        changes = ", ".join(map(fixing, self.changes, self.changes.values()))
        result = "function flips" if self.prediction is None else f"prediction is {braced(sorted(self.prediction))}"
        return f"with {changes}, the {result}" + (f"; this {self.effect} the claim" if self.effect else "")


class Lead(NamedTuple):
    """What a page opens with."""

    reason: int
    """A prime."""
    vetoes: int
    changes: list[tuple[int, Contrast]] | None
    """Some contrasts, if the page shows any."""
    more: bool
    """Whether there are other contrasts."""


class _Change:
    """`point` always lies in `box`, and breaks the claim. For one pair, it reverses the claim if any point does."""

    def __init__(self, claim: Claim, box: Box, point: Point, clock: Clock) -> None:
        self._claim, self._box, self._clock, self._domains = claim, box, clock, claim.model.domains
        self._changing = [i for i in claim.features if box[i] != Subset((claim.x[i],))]
        self.pair = claim.assertion.kind == "dominates" and len(claim.assertion.classes) == 2
        reversal = self.pair and (point if claim.reverses(point) else claim.reversal_in(box, clock))
        self.point, self.reverses = reversal or point, bool(reversal)

    def _breaks(self, feature: int, code: int) -> bool:
        z = with_value(self.point, feature, code)
        return self._claim.reverses(z) if self.reverses else not self._claim.holds(z)

    def _found(self, box: Box) -> bool:
        """Whether a box has a point that serves. If so, that point is taken."""
        if all(map(Subset.holds, box, self.point)):
            return True
        point = (self._claim.reversal_in if self.reverses else self._claim.counterexample_in)(box, self._clock)
        self.point = point or self.point
        return point is not None

    def prefer(self, narrowed: Callable[[Domain, Subset], Subset]) -> None:
        """Keep to the narrower sides: all of them, or else as many as can be had one by one."""
        for features in self._changing, *([i] for i in self._changing if self._changing[1:]):
            box = [*self._box]
            for i in features:
                box[i] = narrowed(self._domains[i], box[i]).including(self._claim.x[i])
            if box != self._box and self._found(box):
                self._box = box

    def balance(self) -> None:
        """Numbers that add to a score all go back the same share of their way, so that none is left at an extreme."""
        x, far = self._claim.x, self.point
        numbers = [i for i in self._changing if self._claim.stops(i) is None and far[i] not in self._box[i].codes]
        numbers = [i for i in numbers if x[i] != doubles.NAN]

        def found(steps: int) -> bool:
            box, share = [*box_at(far)], steps / _STEPS
            for i in numbers:
                seen = doubles.from_bits(x[i])
                ends = seen, seen * (1 - share) + doubles.from_bits(far[i]) * share
                box[i] = self._box[i].between(min(ends), max(ends)).including(x[i])
            return self._found(box)

        if numbers[1:]:
            doubles.last(found, _STEPS, 0)

    def _first_number(self, feature: int, origin: float, end: float) -> int | None:
        """Going from a number towards an end of the range: the first that serves, or a short one just past it."""
        domain, side = self._domains[feature], self._box[feature]
        assert isinstance(domain, Numbers) and side.span is not None
        start = side.span.nearest(origin)
        if (cleared := reach(self._claim, box_at(self.point), feature, side, (start, end), self._clock)) == end:
            return None
        start = start if cleared is None else math.nextafter(cleared, end)
        first = (side.between(min(start, end), max(start, end)).span or side.span).nearest(start)
        scale = min(domain.width(side), max(abs(first), abs(first - origin)))
        scale = scale if scale > 1e-30 else min(domain.width(side), 1)
        limits = (side.span.nearest(first + math.copysign(scale, end - origin) / 10**k) for k in range(3, 17))
        codes = dict.fromkeys(doubles.bits(doubles.short(first, limit)) for limit in (*limits, first))
        return next((code for code in codes if side.holds(code) and self._breaks(feature, code)), None)

    def _nearest(self, feature: int) -> int:
        """For a number that was missing, the middle of its usual range stands for the observed one."""
        domain, side, now = self._domains[feature], self._box[feature], self.point[feature]
        if (origin := domain.number(self._claim.x[feature])) is None and side.span:
            origin = doubles.short(middle := side.span.low / 2 + side.span.high / 2, middle + abs(middle) / 10)
        if origin is None or domain.number(now) is None:
            return now

        def distance(code: int) -> float:
            number = domain.number(code)
            return math.inf if number is None else abs(number - origin)

        nearer = sorted((code for code in side.codes if distance(code) < math.inf), key=distance)
        found = [next((code for code in nearer if self._breaks(feature, code)), None)]
        found += [self._first_number(feature, origin, end) for end in side.span or ()]
        return min((code for code in found if code is not None), key=distance, default=now)

    def approach(self) -> None:
        """Each value in turn goes as near to the observed one as the others let it, until none moves."""
        for _ in range(_ROUNDS):
            before = self.point
            for i in (i for i in self._changing if self.point[i] != self._claim.x[i]):
                self.point = with_value(self.point, i, self._nearest(i))
            if self.point == before or not self._changing[1:]:
                return


def contrast(game: SimpleGame, features: Iterable[object], *, timeout: float | None = None) -> Contrast:
    """A change of these features that breaks the claim of a game, or of the game that it is the dual of.

    The minimal sets for which there is one are the contrastive explanations, the primes of `game.dual()` (Willot,
    Destercke and Belahcene, ISIPTA 2023). For one pair, the change reverses the claim if any change of these
    features does. A new value is a real one and not a gap, and inside the range of the data, wherever one serves. It
    is as near to the old value as the other new ones allow, and a number is then rounded away by up to a thousandth.

    >>> fx.contrast(fx.formula("a & b").why({"a": 1, "b": 1}), ["b"]).changes
    {'b': 'false'}
    """
    if (claim := claim_of(game)) is None:
        raise InputError("a contrast needs the game of a claim about one point, as `why` returns")
    changed, clock = claim.mask(features), Clock(timeout)
    kept = claim.everyone & ~changed
    if (point := claim.counterexample(kept, clock)) is None:
        raise ClaimError(f"no change of {claim.braces(changed)} breaks the claim that {claim.claim}")
    change = _Change(claim, claim.box_of(kept), point, clock)
    change.prefer(lambda domain, side: domain.real(side))
    change.prefer(lambda domain, side: domain.usual(side))
    change.balance()
    change.approach()
    values, point = claim.named(change.point), change.point
    return Contrast(
        {name: values[name] for name in claim.names(changed & ~claim.agreeing(point))},
        None if claim.assertion.kind == "value" else frozenset(claim.prediction_at(point)),
        ("reverses" if change.reverses else "weakens") if change.pair else None,
    )
