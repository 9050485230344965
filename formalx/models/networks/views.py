"""The tables that count, given which features are observed.

A missing feature drops out, with its table, unless it has a descendant that is observed or is the class. Any other
is open. The tables that count name the class or, in a Bayesian network, an open feature that is linked to the class.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.claims import Coded
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.games.buckets import Exact, Scope, Scoped, buckets, eliminated
from formalx.models.credal.conditions import Compiler
from formalx.models.credal.intervals import Factor

if TYPE_CHECKING:
    from formalx.models.networks.model import Network

CLASS = -1


class IntervalTable(NamedTuple):
    """A variable's tightened bounds, as whole numbers over `scale`. The first axis is the class, or has one place."""

    variable: int
    scope: Scope
    lower: NDArray[Any]
    upper: NDArray[Any]
    scale: int
    classed: bool

    def at(self, z: Coded, array: NDArray[Any]) -> Scoped:
        """What is left of one of its arrays once the observed features are fixed."""
        return tuple(v for v in self.scope if v not in z), array[
            (slice(None), *(z.get(v, slice(None)) for v in self.scope))
        ]


def _flat(lower: NDArray[Any], upper: NDArray[Any]) -> Factor:
    """Only ratios are taken of it, so its scale does not matter."""
    return Factor(lower.reshape(len(lower), -1).tolist(), upper.reshape(len(upper), -1).tolist(), 1)


class View:
    def __init__(self, model: Network, observed: Sequence[int]) -> None:
        self._sizes, self._precise, self.observed = model._sizes, model._precise, observed
        kept = {CLASS, *observed}
        for variable in reversed(model._downwards):
            kept.update(model._variables[variable].parents if variable in kept else ())
        hidden, others = kept - {CLASS, *observed}, [model._tables[v] for v in sorted(kept)]
        self.tables = linked = [table for table in others if table.classed]
        while self._precise and linked:
            reached = {v for table in linked for v in table.scope if v in hidden}
            others = [table for table in others if not any(table is known for known in linked)]
            self.tables = [
                *self.tables,
                *(linked := [table for table in others if not reached.isdisjoint(table.scope)]),
            ]
        self.open = sorted({v for table in self.tables for v in table.scope if v in hidden})
        self.dropped = [v for v in model._places if v not in kept]
        self._factors: tuple[list[Scope], list[Factor]] | None = None
        self.compiled: dict[object, Any] = {}

    def _summed(self, tables: Sequence[Scoped], clock: Clock) -> list[Scoped]:
        limit = limits.SUMMED_CELLS // self._sizes[CLASS]
        plan = [*buckets([scope for scope, _ in tables], self._sizes, self.open, limit)]
        return eliminated(tables, plan, np.multiply, np.sum, clock)

    def bounds(self, z: Coded, tables: Sequence[IntervalTable]) -> tuple[list[int], list[int]]:
        """Each class's products of lower and of upper bounds, with any open features summed out."""

        def total(arrays: list[Scoped]) -> list[int]:
            start = np.ones(self._sizes[CLASS], dtype=object)
            found: list[int] = math.prod((a for _, a in self._summed(arrays, Clock())), start=start).tolist()
            return found

        lower = total([table.at(z, table.lower) for table in tables])
        return lower, lower if self._precise else total([table.at(z, table.upper) for table in tables])

    def dominates(self, z: Coded, y: int, rival: int) -> bool:
        """Whether L(y) >= U(rival) at every completion. A ratio over 0 is infinite, even when multiplied by 0."""
        many = len(self.tables) + 1
        ratio = np.frompyfunc(lambda a, b: Exact(0, Fraction(a, b)) if a and b else Exact(-1 if b else many), 2, 1)
        tables = [(t.at(z, t.lower), t.at(z, t.upper)) for t in self.tables]
        ratios = [(scope, ratio(lower[[y]], upper[[rival]])) for (scope, lower), (_, upper) in tables]
        plan = [*buckets([scope for scope, _ in ratios], self._sizes, self.open, limits.SUMMED_CELLS)]
        return bool(sum((a[0] for _, a in eliminated(ratios, plan, np.add, np.min, Clock())), Exact()) >= Exact())

    def factors(self, clock: Clock) -> tuple[list[Scope], list[Factor]]:
        """The tables, flat. In a Bayesian network they are over the observed features alone."""
        if self._factors is None:
            lower = [(table.scope, table.lower) for table in self.tables]
            lower = self._summed(lower, clock) if self._precise else lower
            upper = [array for _, array in lower] if self._precise else [table.upper for table in self.tables]
            flat = [_flat(low, high) for (_, low), high in zip(lower, upper, strict=True)]
            self._factors = [scope for scope, _ in lower], flat
        return self._factors

    @cached_property
    def compiler(self) -> Compiler:
        ones = [[1]] * self._sizes[CLASS]
        return Compiler(Factor(ones, ones, 1), self.factors(Clock())[1])

    @cached_property
    def naive(self) -> Compiler | None:
        """If the structure is naive, the naive model's own compiler."""
        own = {table.variable: table for table in self.tables}
        if self.open or any(table.scope != ((v,) if v != CLASS else ()) for v, table in own.items()):
            return None
        ones = [[[1] * size] * self._sizes[CLASS] for size in self._sizes]
        flat = {v: _flat(t.lower, t.upper) for v, t in own.items()}
        return Compiler(flat[CLASS], [flat.get(v) or Factor(unit, unit, 1) for v, unit in enumerate(ones[:CLASS])])
