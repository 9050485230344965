"""Conditions over tables of several variables: the plain description of a network's claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from formalx.games.conditions import Condition, Conditions, Point


class Literal(NamedTuple):
    """A condition that holds at every completion of the open variables, or at `some` completion.

    Its tables are flat, with the last variable of a scope changing fastest.
    """

    condition: Condition
    some: bool


@dataclass(frozen=True, eq=False)
class Factors:
    """A claim holds where each clause has a literal that does."""

    clauses: Sequence[Sequence[Literal]]
    scopes: Sequence[tuple[int, ...]]
    sizes: Sequence[int]
    """How many values each variable has."""
    players: Sequence[int]
    """The variable of each."""
    observed: Point
    """By player."""
    open: Sequence[int]
    compiled: dict[object, Any]
    """What engines have made of these tables, for the next claim to use."""

    @classmethod
    def of(cls, claim: Conditions) -> Factors:
        """A naive model's claim, in which each table has one variable."""
        clauses, every = [[Literal(c, False) for c in clause] for clause in claim.clauses], range(len(claim.sizes))
        return cls(clauses, [(i,) for i in every], claim.sizes, every, claim.observed, (), claim.compiled)
