"""OR-Tools' CP-SAT, the solver of the `milp` engine."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from queue import Empty, Full, Queue
from threading import Event

from ortools.sat.python import cp_model

from formalx.core.clock import Background, Clock, Work
from formalx.solvers.backend import Assignment, Backend, WeightedLiterals, linear_form


def _reference(literal: int) -> int:
    """CP-SAT counts variables from 0 and writes the negation of v as -v - 1."""
    return literal - 1 if literal > 0 else literal


def _solver() -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    parameters = solver.parameters
    parameters.num_workers = 1  # for the same answer on every run
    parameters.catch_sigint_signal = False  # or Ctrl-C would pass off a partial result as a whole one
    parameters.presolve_inclusion_work_limit = 0  # it loses solutions on large weights: or-tools issue 5293
    parameters.linearization_level = 2  # so that a guarded inequality bounds the objective too
    parameters.symmetry_level = 0
    parameters.cp_model_probing_level = 0
    return solver


class _Collector(cp_model.CpSolverSolutionCallback):
    """Hands solutions to another thread, and waits when that one falls behind."""

    def __init__(self, shown: Sequence[int]) -> None:
        super().__init__()
        self._shown = [(_reference(variable), 1 << bit) for bit, variable in enumerate(shown)]
        self.found: Queue[int] = Queue(1 << 12)
        self.closed = Event()

    def on_solution_callback(self) -> None:
        value = self.SolutionBooleanValue
        mask = sum(bit for variable, bit in self._shown if value(variable))
        while not self.closed.is_set():
            try:
                return self.found.put(mask, timeout=0.05)
            except Full:
                continue


class CpSat(Backend):
    optimises = True
    enumerates = True
    numbers = True

    def __init__(self) -> None:
        self._model = cp_model.CpModel()
        self._proto = self._model.proto
        self._top = 0

    def bits(self, terms: int) -> int:
        """CP-SAT gives wrong answers once the weights of one constraint add up to 2**31."""
        return min(24, 30 - terms.bit_length())

    def variable(self) -> int:
        return self.number(0, 1)

    def number(self, low: int, high: int) -> int:
        self._proto.variables.add().domain.extend((low, high))
        self._top += 1
        return self._top

    def clause(self, literals: Sequence[int]) -> None:
        self._proto.constraints.add().bool_or.literals.extend([*map(_reference, literals)])

    def at_least(self, guard: int, terms: WeightedLiterals, need: int) -> None:
        self.mixed([], terms, need, guard)

    def mixed(self, numbers: Sequence[tuple[int, int]], terms: WeightedLiterals, need: int, guard: int = 0) -> None:
        coefficients, constant = linear_form(terms)
        coefficients.update(numbers)
        constraint = self._proto.constraints.add()
        if guard:
            constraint.enforcement_literal.append(_reference(guard))
        constraint.linear.vars.extend([variable - 1 for variable in coefficients])
        constraint.linear.coeffs.extend([*coefficients.values()])
        constraint.linear.domain.extend((need - constant, cp_model.INT_MAX))

    def _bound(self, literal: int, low: int, high: int) -> None:
        domain = self._proto.variables[abs(literal) - 1].domain
        domain.clear()
        domain.extend((low, high))

    def _raise_floor(self, bound: float) -> None:
        self.floor = max(self.floor, int(bound))

    def solve(self, assumptions: Sequence[int], objective: WeightedLiterals, clock: Clock) -> Assignment | None:
        if any(-literal in assumptions for literal in assumptions):
            return None
        self._proto.clear_objective()
        if objective:
            coefficients, _ = linear_form(objective)
            self._proto.objective.vars.extend([variable - 1 for variable in coefficients])
            self._proto.objective.coeffs.extend([*coefficients.values()])
        for literal in assumptions:  # as bounds, which presolve can use, unlike CP-SAT's own assumptions
            self._bound(literal, int(literal > 0), int(literal > 0))
        solver = _solver()
        solver.parameters.max_deterministic_time = allowed = clock.allowance(Work.DETERMINISTIC_TIME)
        if objective:
            solver.best_bound_callback = self._raise_floor
        status = clock.watch(lambda: solver.solve(self._model), solver.stop_search)
        for literal in assumptions:
            self._bound(literal, 0, 1)
        if status == cp_model.INFEASIBLE:
            return None
        if allowed < math.inf:  # a solve that was stopped has used up all that was left
            clock.spend(
                solver.deterministic_time if status == cp_model.OPTIMAL else 2 * allowed + 1, Work.DETERMINISTIC_TIME
            )
        if status != cp_model.OPTIMAL:
            raise RuntimeError(f"CP-SAT ended with {status.name}: {solver.solution_info()}")
        values = list(solver.response_proto.solution)
        return lambda literal: values[abs(literal) - 1] == (literal > 0)

    def solutions(self, shown: Sequence[int], clock: Clock) -> Iterator[int]:
        solver, collector = _solver(), _Collector(shown)
        solver.parameters.enumerate_all_solutions = True
        solver.parameters.linearization_level = 0

        def stop() -> None:
            collector.closed.set()
            solver.stop_search()

        with Background(lambda: solver.solve(self._model, collector), stop) as run:
            while not (run.done() and collector.found.empty()):
                clock.check()
                try:
                    yield collector.found.get(timeout=0.001)
                except Empty:
                    continue
        if run.result() not in (cp_model.OPTIMAL, cp_model.INFEASIBLE):
            raise RuntimeError(f"CP-SAT ended with {run.result().name}: {solver.solution_info()}")
