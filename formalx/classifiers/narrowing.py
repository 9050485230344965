"""A claim's tables, where it need hold only in some boxes. Each box has its own copy of the clauses."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from formalx.core.clock import Clock
from formalx.games.factors import Condition, Factors, Pair

Sides = Mapping[int, Sequence[int]]
"""A box: the values of each player's variable."""

_ENOUGH = (1, 0)
"""It makes the right product 0, so the condition holds. A strict one still fails if its left product is 0 too."""


class _Narrower:
    """A variable that is no longer a player leaves its tables. A value outside the box weighs as one inside does,
    except that an observed one makes the condition hold."""

    def __init__(self, claim: Factors, scopes: Sequence[tuple[int, ...]], box: Sides, kept: set[int]) -> None:
        seen, self._sizes, self._scopes = dict(zip(claim.players, claim.observed, strict=True)), claim.sizes, scopes
        self.outside = {v: k for v, k in seen.items() if k not in box[v]}
        self._read: dict[int, list[int]] = {}
        for v, k in seen.items():
            if v not in kept:
                self._read[v] = [k]
            elif len(inside := {*box[v]}) < claim.sizes[v]:
                self._read[v] = [
                    own if own in inside else k if k in inside else box[v][0] for own in range(claim.sizes[v])
                ]
        self.left = [tuple(v for v in scope if v in kept or v not in seen) for scope in scopes]

    def _table(self, scope: tuple[int, ...], table: tuple[Pair, ...]) -> Iterator[Pair]:
        for cell in product(*(enumerate(self._read.get(v) or range(self._sizes[v])) for v in scope)):
            place, escapes = 0, False
            for v, (value, read) in zip(scope, cell, strict=True):
                place, escapes = place * self._sizes[v] + read, escapes or self.outside.get(v) == value
            yield _ENOUGH if escapes else table[place]

    def __call__(self, condition: Condition) -> Condition:
        whole = [*condition.tables, *(((1, 1),) * self._sizes[v] for (v,) in self._scopes[len(condition.tables) :])]
        tables = [
            table if self._read.keys().isdisjoint(scope) else tuple(self._table(scope, table))
            for scope, table in zip(self._scopes, whole, strict=True)
        ]
        constants = (table[0] for table, scope in zip(tables, self.left, strict=True) if not scope)
        left, right = map(math.prod, zip(condition.prior, *constants, strict=True))
        return Condition(
            (left, right),
            tuple(t for t, s in zip(tables, self.left, strict=True) if s),
            condition.strict,
            condition.some,
        )


def _can_tie_at_zero(condition: Condition) -> bool:
    return condition.strict and not all(left for table in (*condition.tables, [condition.prior]) for left, _ in table)


def factors_within(claim: Factors, boxes: Sequence[Sides], kept: Sequence[int], clock: Clock) -> Factors:
    """The variables `kept` stay players. Every box has the others at their observed values."""
    seen, named = dict(zip(claim.players, claim.observed, strict=True)), {v for s in claim.scopes for v in s}
    unnamed = [(v,) for v in kept if v not in named and any(seen[v] not in box[v] for box in boxes)]
    clauses = []
    for box in boxes:
        narrowed = _Narrower(claim, [*claim.scopes, *unnamed], box, {*kept})
        for clause in claim.clauses:
            clock.check()
            literals = [*map(narrowed, clause)]
            if narrowed.outside and all(map(_can_tie_at_zero, literals)):
                # This further literal holds exactly outside the box.
                ones = tuple(((1, 1),) * math.prod(claim.sizes[v] for v in scope) for scope in claim.scopes)
                literals.append(narrowed(Condition((1, 1), ones, True)))
            clauses.append(literals)
    return Factors(
        clauses, [*filter(None, narrowed.left)], claim.sizes, kept, tuple(seen[v] for v in kept), claim.open, {}
    )
