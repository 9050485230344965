"""For a MILP solver, the least product of a condition as a system of inequalities.

Take the variables one at a time. For each setting p of those that share a table with it, a number t[p] stands for the
least sum of logs over its values. So t[p] is at most the sum at the observed value, and at most the sum at any other
value unless the player is selected. The logs are rounded up, so no winner is lost, and each solution is still checked.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import count, product
from typing import NamedTuple

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.encoded.encoding import Encoding
from formalx.engines.encoded.patches import Order, require_affordable
from formalx.games.circuit import Builder
from formalx.games.factors import Condition, Factors
from formalx.games.masks import mask_of, members
from formalx.oracles.cells import CellAdversary, Cells, Counterexample, Values
from formalx.solvers.backend import Assignment, Backend
from formalx.solvers.conditions import condition_gate
from formalx.solvers.program import Program, selected

# That the selected players win a network's claim: at each completion that has broken it, it must hold.


_CHANGED = 4
"""A cut reads the table at each mix of observed and changed values. Past so many changes in one, it is a clause."""


class CellEncoding(Encoding):
    def __init__(self, claim: Factors, backend: type[Backend], clock: Clock) -> None:
        self.claim, self._backend, self._clock, self._adversary = claim, backend, clock, CellAdversary(claim, backend)
        self.player = {variable: i for i, variable in enumerate(claim.players)}
        self._winners: list[int] = []
        self._losers: list[int] = []

    def _changed(self, found: Counterexample) -> int:
        return mask_of(self.player[v] for v, k in found.values.items() if k != self.claim.observed[self.player[v]])

    def _counterexamples(self, mask: int) -> Iterator[tuple[int, Counterexample]]:
        if any(not winner & ~mask for winner in self._winners):
            return
        values, wins = {self.claim.players[i]: self.claim.observed[i] for i in members(mask)}, True
        for number in range(len(self.claim.clauses)):
            if found := self._adversary.counterexample(number, values, self._clock):
                self._losers.append(self._changed(found))
                wins = False
                yield number, found
        self._winners += [mask] * wins

    def wins(self, mask: int) -> bool:
        return all(changed & mask for changed in self._losers) and next(self._counterexamples(mask), None) is None

    def _cells(self, program: Program, selectors: Sequence[int], values: Values) -> Iterator[list[tuple[int, int]]]:
        """For each table, the cells that can be read when a selected player is as observed and any other variable
        has these values. Each comes with a literal that is true exactly where it is the one."""
        claim = self.claim
        for scope in claim.scopes:
            cells: list[tuple[tuple[int, ...], int]] = [((), 0)]
            for v in scope:
                i, ways = self.player.get(v), list[tuple[tuple[int, ...], int]]([((), values[v])])
                if i is not None and claim.observed[i] != values[v]:
                    ways = [((selectors[i],), claim.observed[i]), ((-selectors[i],), values[v])]
                cells = [(one + other, place * claim.sizes[v] + k) for one, place in cells for other, k in ways]
            yield [(program.conjunction(literals), place) for literals, place in cells]

    def _cut(self, program: Program, selectors: Sequence[int], number: int, found: Counterexample) -> None:
        changed, clause, gates = self._changed(found), self.claim.clauses[number], []
        program.clause([selectors[i] for i in members(changed)])
        counts = (sum(v in self.player and changed >> self.player[v] & 1 for v in s) for s in self.claim.scopes)
        if max(counts, default=0) > _CHANGED or any(literal not in found.completions for literal in clause):
            return
        for literal in clause:
            tables = [*self._cells(program, selectors, found.values | found.completions[literal])]
            inputs = [cell for table in tables for cell, _ in table]
            builder, numbers = Builder(len(inputs)), count(1)
            pairs = zip(tables, literal.ratios, strict=True)
            options = [[(next(numbers), ratios[place]) for _, place in table] for table, ratios in pairs]
            gates.append(program.implying(builder.finish(condition_gate(builder, literal, options)), inputs))
        program.clause(gates)

    def require_win(self, program: Program, selectors: Sequence[int]) -> None:
        def check(value: Assignment) -> Callable[[], None] | None:
            found = [*self._counterexamples(selected(value, selectors))]
            return partial(self._cut_all, program, selectors, found) if found else None

        for changed in self._losers:
            program.clause([selectors[i] for i in members(changed)])
        program.checks.append(check)

    def _cut_all(self, program: Program, selectors: Sequence[int], found: Sequence[tuple[int, Counterexample]]) -> None:
        for number, counterexample in found:
            self._cut(program, selectors, number, counterexample)

    def require_loss(self, program: Program, selectors: Sequence[int]) -> None:
        cells = Cells(self.claim, program)
        for variable, literals in cells.choices.items():
            program.clause([-selectors[self.player[variable]], literals[self.claim.observed[self.player[variable]]]])
        program.clause([cells.fails(clause, self._backend) for clause in self.claim.clauses])

    def signatures(self) -> Sequence[Hashable]:
        named = {variable for scope in self.claim.scopes for variable in scope}
        return [variable if variable in named else None for variable in self.claim.players]


class Sum(NamedTuple):
    """A constant plus some numbers, and its least and greatest value."""

    constant: int
    numbers: tuple[int, ...]
    low: int
    high: int


SumTable = tuple[tuple[int, ...], dict[tuple[int, ...], Sum]]


def _added(sums: Sequence[Sum]) -> Sum:
    constants, numbers, lows, highs = zip(*sums, strict=True)
    return Sum(sum(constants), tuple(n for own in numbers for n in own), sum(lows), sum(highs))


def _logs(condition: Condition, backend: Backend) -> list[list[int]]:
    """Their sum is 0 or more wherever the condition holds. Infinity makes up for everything, and zero is as bad as
    it need be if nothing is infinite. The last table is the prior, over no variable."""
    tables, ratios = [*condition.tables, (condition.prior,)], [*condition.ratios, (condition.ratio(condition.prior),)]
    logs = [[math.log(a) - math.log(b) if a and b else None for a, b in table] for table in tables]
    zeros, infinite = (sum(end in own for own in ratios) for end in (0, math.inf))
    span = 1 << max(4, backend.bits(4 * (1 + zeros) * (1 + infinite)))
    unit, zero = (sum(max(abs(log or 0) for log in table) for table in logs) + 1) / span, -span - 3 * len(logs)
    infinity = -zero * (1 + zeros)
    return [
        [
            math.ceil(log / unit + 1e-3) if log is not None else infinity if r else zero
            for log, r in zip(*own, strict=True)
        ]
        for own in zip(logs, ratios, strict=True)
    ]


class NestedEncoding(CellEncoding):
    def _order(self) -> Order | None:
        """Each variable with its neighbours, the one with the fewest first. None if that takes too many numbers."""
        near: dict[int, set[int]] = {}
        for scope in self.claim.scopes:
            for variable in scope:
                near.setdefault(variable, set()).update(scope)
        order, cells = [], 0
        while near:
            others = near.pop(variable := min(near, key=lambda v: len(near[v]))) - {variable}
            order.append((variable, tuple(sorted(others))))
            cells += math.prod(self.claim.sizes[v] for v in [variable, *others])
            for other in others:
                near[other] = near[other] - {variable} | others
        return order if cells <= limits.SOLVER_CELLS else None

    def _least(self, program: Program, selectors: Sequence[int], variable: int, sums: Sequence[Sum]) -> Sum:
        i = self.player.get(variable)
        seen = None if i is None else self.claim.observed[i]
        low, high = min(s.low for s in sums), min(s.high for s in sums) if seen is None else sums[seen].high
        if low == high:
            return Sum(low, (), low, low)
        number = program.backend.number(low, high)
        for value, (constant, numbers, floor, _) in enumerate(sums):
            if floor < high:
                excuse = [] if i is None or value == seen else [(selectors[i], high - floor)]
                program.backend.mixed([(number, -1), *((n, 1) for n in numbers)], excuse, -constant)
        return Sum(0, (number,), low, high)

    def _total(self, program: Program, selectors: Sequence[int], flat: Sequence[Sequence[int]], order: Order) -> Sum:
        def points(scope: Sequence[int]) -> product[tuple[int, ...]]:
            return product(*(range(self.claim.sizes[v]) for v in scope))

        tables: list[SumTable] = [
            (scope, {z: Sum(log, (), log, log) for z, log in zip(points(scope), logs, strict=True)})
            for scope, logs in zip([*self.claim.scopes, ()], flat, strict=True)
        ]
        for variable, rest in order:
            program.clock.check()
            own, tables = [t for t in tables if variable in t[0]], [t for t in tables if variable not in t[0]]
            least = {}
            for z in points(rest):
                settings = (
                    dict(zip((*rest, variable), (*z, k), strict=True)) for k in range(self.claim.sizes[variable])
                )
                sums = [_added([cells[tuple(at[v] for v in scope)] for scope, cells in own]) for at in settings]
                least[z] = self._least(program, selectors, variable, sums)
            tables.append((rest, least))
        return _added([cells[()] for _, cells in tables])

    def require_win(self, program: Program, selectors: Sequence[int]) -> None:
        super().require_win(program, selectors)
        order = self._order() if program.backend.numbers else None
        clauses = [c for c in self.claim.clauses if not self.claim.open or (len(c) == 1 and not c[0].some)]
        if order is None or not clauses:
            return
        logs = [[_logs(literal, program.backend) for literal in clause] for clause in clauses]
        if not require_affordable(
            program, self.claim, order, logs, dict(zip(self.claim.players, selectors, strict=True))
        ):
            for total in (self._total(program, selectors, own, order) for own, *others in logs if not others):
                if total.low < 0:
                    program.backend.mixed([(n, 1) for n in total.numbers], [], -total.constant)
