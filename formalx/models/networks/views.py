"""A network's tables, and those of them that count, given which features are observed.

A missing feature drops out, with its table, unless it has a descendant that is observed or is the class. Any other
is open. The tables that count name the class or, in a Bayesian network, an open feature that is linked to the class.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.dominance import Dominance, clauses_of
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.text import fixing
from formalx.domains.boxes import GAP, Point
from formalx.domains.domain import Domain
from formalx.errors import InputError
from formalx.games.buckets import Exact, Scope, Scoped, buckets, eliminated
from formalx.games.factors import Factors
from formalx.games.models import Assertion
from formalx.models.credal.conditions import Compiler, can_tie
from formalx.models.credal.intervals import Factor, Interval, tighten

CLASS = -1


class IntervalTable(NamedTuple):
    """A variable's tightened bounds, as whole numbers over `scale`. The first axis is the class, or has one place."""

    variable: int
    scope: Scope
    lower: NDArray[Any]
    upper: NDArray[Any]
    scale: int
    classed: bool

    def logs(self) -> NDArray[np.float64]:
        """By side, class and cell. Zero is minus infinity."""
        scale = math.log(self.scale)
        log = np.frompyfunc(lambda n: math.log(n) - scale if n else -math.inf, 1, 1)
        return np.array([log(self.lower), log(self.upper)], dtype=np.float64)

    def at(self, z: Point, array: NDArray[Any]) -> Scoped:
        """What is left of one of its arrays once the observed features are fixed."""
        return tuple(v for v in self.scope if z[v] == GAP), array[
            (slice(None), *(slice(None) if z[v] == GAP else z[v] for v in self.scope))
        ]


class Variable(NamedTuple):
    feature: Domain
    parents: Sequence[int]
    """Positions of features, and `CLASS` for the target."""
    rows: Sequence[Sequence[Interval]]
    """One for each setting of the parents, the last changing fastest."""


def law_name(name: str, parents: Sequence[Domain], values: Sequence[int]) -> str:
    given = ", ".join(fixing(parent.name, parent.values[k]) for parent, k in zip(parents, values, strict=True))
    return f"P({name} | {given})" if given else f"P({name})"


class Net:
    """A network's variables, with their tables tightened. The last variable is the target."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables, self.sizes = variables, [len(variable.feature.values) for variable in variables]
        features = range(len(variables) - 1)
        try:
            graph = {v: variables[v].parents for v in [CLASS, *features]}
            self.downwards: list[int] = [*TopologicalSorter(graph).static_order()]
        except CycleError as error:
            raise InputError(
                f"the network has a cycle: {' -> '.join(variables[v].feature.name for v in error.args[1])}"
            ) from None
        self.tight = [*map(self._tightened, variables)]
        self.tables = [self._table(v) for v in [*features, CLASS]]
        self.precise = all(bounds.lower == bounds.upper for rows in self.tight for row in rows for bounds in row)

    def _tightened(self, variable: Variable) -> list[list[Interval]]:
        parents, known = [self.variables[p].feature for p in variable.parents], dict[int, list[Interval]]()
        for row, setting in zip(variable.rows, product(*(range(len(p.values)) for p in parents)), strict=True):
            if id(row) not in known:
                known[id(row)] = tighten(
                    row, variable.feature.values.names, law_name(variable.feature.name, parents, setting)
                )
        return [known[id(row)] for row in variable.rows]

    def _table(self, v: int) -> IntervalTable:
        axes, factor = [*self.variables[v].parents, v], Factor.of(self.tight[v])
        lower, upper = (
            np.array(side, dtype=object).reshape([self.sizes[a] for a in axes]).transpose(np.argsort(axes))
            for side in factor[:2]
        )
        lead = () if CLASS in axes else (None,)
        return IntervalTable(v, tuple(sorted({*axes} - {CLASS})), lower[lead], upper[lead], factor.scale, CLASS in axes)

    @cached_property
    def logs(self) -> list[NDArray[np.float64]]:
        return [table.logs() for table in self.tables]


def _flat(lower: NDArray[Any], upper: NDArray[Any]) -> Factor:
    """Only ratios are taken of it, so its scale does not matter."""
    return Factor(lower.reshape(len(lower), -1).tolist(), upper.reshape(len(upper), -1).tolist(), 1)


def _with_ties(assertion: Assertion, count: int) -> Iterator[list[Dominance]]:
    """With open features, two classes may tie at only some completions, so strict dominance is no single condition.

    The prediction stays if a member that dominates another ties with it, some member dominates each outsider,
    and no outsider dominates a member.
    """
    kept = assertion.classes
    if assertion.kind == "not":
        pairs = [(kept[0], rival) for rival in range(count) if rival != kept[0]]
        yield [terms for a, b in pairs for terms in ((a, b, False, True), (b, a, False, False))]
        return
    yield from ([(a, b, False, True), (b, a, False, False)] for a, b in permutations(kept, 2))
    for outsider in sorted({*range(count)} - {*kept}):
        yield [(y, outsider, False, False) for y in kept]
        yield from ([(outsider, y, False, True)] for y in kept)


class View:
    def __init__(self, net: Net, observed: Sequence[int]) -> None:
        self._sizes, self._precise, self.observed = net.sizes, net.precise, observed
        kept = {CLASS, *observed}
        for variable in reversed(net.downwards):
            kept.update(net.variables[variable].parents if variable in kept else ())
        hidden, others = kept - {CLASS, *observed}, [net.tables[v] for v in sorted(kept)]
        self.tables = linked = [table for table in others if table.classed]
        while self._precise and linked:
            reached = {v for table in linked for v in table.scope if v in hidden}
            others = [table for table in others if not any(table is known for known in linked)]
            self.tables = [
                *self.tables,
                *(linked := [table for table in others if not reached.isdisjoint(table.scope)]),
            ]
        self.open = sorted({v for table in self.tables for v in table.scope if v in hidden})
        self._factors: tuple[list[Scope], list[Factor]] | None = None
        self.compiled: dict[object, Any] = {}

    def _summed(self, tables: Sequence[Scoped], clock: Clock) -> list[Scoped]:
        limit = limits.SUMMED_CELLS // self._sizes[CLASS]
        plan = [*buckets([scope for scope, _ in tables], self._sizes, self.open, limit)]
        return eliminated(tables, plan, np.multiply, np.sum, clock)

    def bounds(self, z: Point, tables: Sequence[IntervalTable]) -> tuple[list[int], list[int]]:
        """Each class's products of lower and of upper bounds, with any open features summed out."""

        def total(arrays: list[Scoped]) -> list[int]:
            start = np.ones(self._sizes[CLASS], dtype=object)
            found: list[int] = math.prod((a for _, a in self._summed(arrays, Clock())), start=start).tolist()
            return found

        lower = total([table.at(z, table.lower) for table in tables])
        return lower, lower if self._precise else total([table.at(z, table.upper) for table in tables])

    def dominates(self, z: Point, y: int, rival: int) -> bool:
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

    def claim(self, x: Point, clauses: Iterable[list[Dominance]], clock: Clock) -> Factors:
        """A Bayesian network has summed its open features out, so its claim has none."""
        scopes, flat = self.factors(clock)
        conditions, values = (
            self.compiler.clauses(tuple(range(len(flat))), clauses, clock),
            tuple(x[i] for i in self.observed),
        )
        hidden = [] if self._precise else self.open
        return Factors(conditions, scopes, self._sizes[:CLASS], self.observed, values, hidden, self.compiled)

    def clauses(self, assertion: Assertion, clock: Clock) -> Iterable[list[Dominance]]:
        count, flat = self._sizes[CLASS], self.factors(clock)[1]
        strict = self.open and not self._precise and assertion.kind in ("prediction", "not")
        ties = strict and any(can_tie(flat, *pair) for pair in combinations(range(count), 2))
        return (_with_ties if ties else clauses_of)(assertion, count)
