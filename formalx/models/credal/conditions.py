"""Dominance between two classes, compiled into one condition over the probability tables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from formalx.classifiers.dominance import Dominance
from formalx.core.clock import Clock
from formalx.domains.boxes import GAP, Point
from formalx.games.factors import Clause, Condition, Factors
from formalx.models.credal.intervals import Factor

_KEPT = 2048


class Compiler:
    """Compiles the conditions of one model. They depend on which features are observed, not on their values,
    so rows share them, along with whatever the engines remember about them."""

    def __init__(self, prior: Factor, factors: Sequence[Factor]) -> None:
        self._prior = prior
        self._factors = factors
        self._kept: dict[tuple[object, ...], Condition] = {}
        self.compiled: dict[object, Any] = {}

    def get(self, features: tuple[int, ...], y: int, rival: int, strictly: bool, negated: bool) -> Condition:
        """That y dominates the rival, perhaps strictly; or, if `negated`, that it does not."""
        key = features, y, rival, strictly, negated
        if key not in self._kept:
            if len(self._kept) >= _KEPT:
                self._kept.clear()
            factors = [self._prior, *(self._factors[feature] for feature in features)]
            condition = (strict_dominance if strictly else dominance)(factors, y, rival)
            self._kept[key] = condition.negated() if negated else condition
        return self._kept[key]

    def clauses(self, features: tuple[int, ...], clauses: Iterable[list[Dominance]], clock: Clock) -> list[Clause]:
        found: list[Clause] = []
        for clause in clauses:
            clock.check()
            found.append([self.get(features, *comparison) for comparison in clause])
        return found

    def naive(self, x: Point, clauses: Iterable[list[Dominance]], clock: Clock) -> Factors:
        """The factors of a naive model's claim, over the observed features."""
        features = tuple(feature for feature, code in enumerate(x) if code != GAP)
        observed, sizes = tuple(x[i] for i in features), [len(self._factors[i].lower[0]) for i in features]
        return Factors.naive(self.clauses(features, clauses, clock), observed, sizes, self.compiled)


def dominance(factors: Sequence[Factor], y: int, rival: int) -> Condition:
    """L(y) >= U(rival). The first factor is the prior."""
    (prior,), *tables = (tuple(zip(f.lower[y], f.upper[rival], strict=True)) for f in factors)
    return Condition(prior, tuple(tables), strict=False)


def can_tie(factors: Sequence[Factor], y: int, rival: int) -> bool:
    """False where it is plain that two classes never dominate each other."""
    never_zero = any(all(all(f.upper[c]) for f in factors) for c in (y, rival))
    wide = [any(all(map(int.__lt__, f.lower[c], f.upper[c])) for f in factors) for c in (y, rival)]
    return not (never_zero and any(wide))


def strict_dominance(factors: Sequence[Factor], y: int, rival: int) -> Condition:
    """L(y) >= U(rival), unless the rival dominates y too, which takes L = U = the same for both.

    Where that cannot happen, this is dominance. Elsewhere every bound moves inwards by 1 / `scale` of its
    interval, and the comparison turns strict. A tie then counts exactly when some interval has width. The move is too
    small to bridge any real gap, which is at least 1 between integers.
    """
    if not can_tie(factors, y, rival):
        return dominance(factors, y, rival)
    precise = all(f.lower[c] == f.upper[c] for f in factors for c in (y, rival))
    scale = 1 if precise else 4 * len(factors) * math.prod(max(1, *f.upper[y], *f.upper[rival]) for f in factors)
    (prior,), *tables = (
        tuple(
            (low * scale + (high - low), their_high * scale - (their_high - their_low))
            for low, high, their_low, their_high in zip(
                f.lower[y], f.upper[y], f.lower[rival], f.upper[rival], strict=True
            )
        )
        for f in factors
    )
    return Condition(prior, tuple(tables), strict=True)
