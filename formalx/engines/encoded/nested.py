"""For a MILP solver, the least product of a condition as a system of inequalities.

Take the variables one at a time. For each setting p of those that share a table with it, a number t[p] stands for the
least sum of logs over its values. So t[p] is at most the sum at the observed value, and at most the sum at any other
value unless the player is selected. The logs are rounded up, so no winner is lost, and each solution is still checked.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from formalx.core import limits
from formalx.engines.encoded.cells import CellEncoding
from formalx.engines.encoded.patches import Order, require_affordable
from formalx.games.factors import Condition
from formalx.solvers.backend import Backend
from formalx.solvers.program import Program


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
