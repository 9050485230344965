"""SCIP through OR-Tools, the solver of the `scip` engine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from formalx.core.clock import Clock
from formalx.core.linear_solver import pywraplp
from formalx.solvers.backend import Assignment, Backend, WeightedLiterals, linear_form


class Scip(Backend):
    optimises = True
    numbers = True

    def __init__(self) -> None:
        self.solver = pywraplp.Solver.CreateSolver("SCIP")
        self.solver.SetSolverSpecificParametersAsString("misc/catchctrlc = FALSE")
        self._variables: list[Any] = []

    def bits(self, terms: int) -> int:
        """SCIP works in floats, to a relative tolerance of 1e-6. One unit must stay well above that."""
        return max(1, 17 - terms.bit_length())

    def variable(self) -> int:
        self._variables.append(self.solver.BoolVar(f"x{len(self._variables) + 1}"))
        return len(self._variables)

    def number(self, low: int, high: int) -> int:
        self._variables.append(self.solver.IntVar(low, high, f"x{len(self._variables) + 1}"))
        return len(self._variables)

    def mixed(self, numbers: Sequence[tuple[int, int]], terms: WeightedLiterals, need: int) -> None:
        coefficients, constant = linear_form(terms)
        coefficients.update(numbers)
        row = self.solver.Constraint(need - constant, self.solver.infinity())
        for variable, coefficient in coefficients.items():
            row.SetCoefficient(self._variables[variable - 1], coefficient)

    def clause(self, literals: Sequence[int]) -> None:
        self.mixed([], [(literal, 1) for literal in literals], 1)

    def at_least(self, guard: int, terms: WeightedLiterals, need: int) -> None:
        self.mixed([], [*terms, (-guard, need)], need)

    def minimise(self, objective: WeightedLiterals) -> None:
        goal = self.solver.Objective()
        goal.Clear()
        for variable, coefficient in linear_form(objective)[0].items():
            goal.SetCoefficient(self._variables[variable - 1], coefficient)

    def solve(self, assumptions: Sequence[int], objective: WeightedLiterals, clock: Clock) -> Assignment | None:
        if any(-literal in assumptions for literal in assumptions):
            return None
        self.minimise(objective)
        for literal in assumptions:
            self._variables[abs(literal) - 1].SetBounds(int(literal > 0), int(literal > 0))
        parameters = pywraplp.MPSolverParameters()
        parameters.SetDoubleParam(parameters.RELATIVE_MIP_GAP, 0.0)
        parameters.SetIntegerParam(parameters.INCREMENTALITY, parameters.INCREMENTALITY_OFF)
        status = clock.watch(lambda: self.solver.Solve(parameters), self.solver.InterruptSolve)
        if status not in (self.solver.OPTIMAL, self.solver.INFEASIBLE):
            raise RuntimeError(f"SCIP ended with status {status}")
        solved = status == self.solver.OPTIMAL
        values = [variable.solution_value() > 0.5 for variable in self._variables] if solved else []
        for literal in assumptions:
            self._variables[abs(literal) - 1].SetBounds(0, 1)
        return (lambda literal: values[abs(literal) - 1] == (literal > 0)) if solved else None
