"""MiniSat through python-sat, the solver of the `sat` engine. Inequalities are encoded as clauses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from pysat.examples.rc2 import RC2
from pysat.formula import WCNF
from pysat.pb import EncType, PBEnc
from pysat.solvers import Solver

from formalx.core.clock import Clock, Work
from formalx.solvers.backend import Assignment, Backend, WeightedLiterals, linear_form

_SORTED_TERMS = 300
"""Sorting networks propagate well but grow fast. Longer sums get adders."""

_PROPAGATIONS = 1_000_000
"""MiniSat runs in slices of this much work, between which the clock and Ctrl-C are heard."""


class Sat(Backend):
    optimises = False

    def __init__(self) -> None:
        self._solver = Solver(name="minisat22")
        self.top = self._propagations = 0

    def bits(self, terms: int) -> int:
        """Fewer bits make a smaller formula, but cost more in false solutions than they save."""
        return 20

    def variable(self) -> int:
        self.top += 1
        return self.top

    def clause(self, literals: Sequence[int]) -> None:
        self._solver.add_clause(literals)

    def prefer(self, literals: Sequence[int]) -> None:
        self._solver.set_phases(literals)

    def at_least(self, guard: int, terms: WeightedLiterals, need: int) -> None:
        coefficients, constant = linear_form(terms)
        literals = [variable if weight > 0 else -variable for variable, weight in coefficients.items() if weight]
        weights = [abs(weight) for weight in coefficients.values() if weight]
        need -= constant + sum(weight for weight in coefficients.values() if weight < 0)
        if need > sum(weights):
            self.clause([-guard])
        elif need > 0:
            encoding = EncType.binmerge if len(literals) <= _SORTED_TERMS else EncType.adder
            encoded = PBEnc.geq(literals, weights, need, top_id=self.top, encoding=encoding, conditionals=[guard])
            self.top = max(self.top, encoded.nv)
            for clause in encoded.clauses:
                self.clause(clause)

    def solve(self, assumptions: Sequence[int], objective: WeightedLiterals, clock: Clock) -> Assignment | None:
        verdict = None
        while verdict is None:
            clock.check()
            self._solver.prop_budget(_PROPAGATIONS)
            # Without expect_interrupt, python-sat takes over SIGINT and leaves it blocked.
            verdict = self._solver.solve_limited(assumptions, expect_interrupt=True)
            before, self._propagations = self._propagations, self._solver.accum_stats()["propagations"]
            clock.spend(self._propagations - before + self.top, Work.PROPAGATIONS)
        if not verdict:
            return None
        model = self._solver.get_model()

        def value(literal: int) -> bool:
            return (abs(literal) <= len(model) and model[abs(literal) - 1] > 0) == (literal > 0)

        return value

    @classmethod
    def lightest(cls, groups: Sequence[Sequence[int]], clock: Clock) -> list[int]:
        """By MaxSAT: each group is a hard clause, and a soft clause of each weight rejects its choice."""
        clock.check()
        formula, numbers = WCNF(), count(1)
        choices = [[next(numbers) for _ in group] for group in groups]
        for choice, group in zip(choices, groups, strict=True):
            formula.append(choice)
            for variable, weight in zip(choice, group, strict=True):
                formula.append([-variable], weight=weight)
        with RC2(formula) as maxsat:
            chosen = set(maxsat.compute(expect_interrupt=True))
        return [[variable in chosen for variable in choice].index(True) for choice in choices]
