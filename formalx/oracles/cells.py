"""The points at which a clause over probability tables fails, for a solver."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, product
from typing import NamedTuple

from formalx.core.clock import Clock
from formalx.domains.boxes import Point
from formalx.games.circuit import Builder
from formalx.games.factors import Condition, Factors
from formalx.games.threshold import Sum
from formalx.oracles.adversary import one_hot
from formalx.solvers.backend import Assignment, Backend
from formalx.solvers.conditions import condition_gate
from formalx.solvers.program import Program

Choices = Mapping[int, Sequence[int]]
"""For some variables, a literal for each value. Exactly one is true."""

Values = dict[int, int]


class Counterexample(NamedTuple):
    values: Values
    """Of the players that some table names."""
    completions: Mapping[Condition, Values]


def chosen(value: Assignment, choices: Choices) -> Values:
    return {variable: [*map(value, literals)].index(True) for variable, literals in choices.items()}


class Cells:
    """A programme in which a solver picks a value for each player."""

    def __init__(self, claim: Factors, program: Program) -> None:
        self.claim, self.program, self._known = claim, program, dict[object, list[int]]()
        named = {variable for scope in claim.scopes for variable in scope}
        self.choices = self.fresh([variable for variable in claim.players if variable in named])
        self.completions: dict[Condition, Choices] = {}
        """For each literal that one completion can break, that completion."""

    def fresh(self, variables: Sequence[int]) -> Choices:
        return dict(zip(variables, one_hot(self.program, [self.claim.sizes[v] for v in variables]), strict=True))

    def _cells(self, sides: tuple[tuple[int, ...], ...]) -> list[int]:
        """A literal for each cell of a table. Those of each value add up to that value's."""
        program = self.program
        if len(sides) < 2:
            return [*sides[0]] if sides else [program.true]
        if sides not in self._known:
            points = [*product(*(range(len(side)) for side in sides))]
            possible = (all(side[v] != -program.true for side, v in zip(sides, z, strict=True)) for z in points)
            self._known[sides] = cells = [program.backend.variable() if can else -program.true for can in possible]
            for axis, side in enumerate(sides):
                program.clock.check()
                for value, literal in enumerate(side):
                    own = [c for c, z in zip(cells, points, strict=True) if z[axis] == value and c != -program.true]
                    program.clause([-literal, *own])
                    program.require(program.true, [literal, *(-c for c in own)], Sum((1,) * (len(own) + 1), len(own)))
        return self._known[sides]

    def where(self, condition: Condition, completion: Choices, holds: bool) -> int:
        """A literal that can be true exactly where the condition holds, or where it does not."""
        choices, true = {**self.choices, **completion}, self.program.true
        tables = [self._cells(tuple((*choices[v],) for v in scope)) for scope in self.claim.scopes]
        builder = Builder(sum(map(len, tables)))
        inputs = [cell for table in tables for cell in table]
        options = [
            [(k, ratio) for k, (cell, ratio) in enumerate(zip(table, ratios, strict=True), start) if cell != -true]
            for start, table, ratios in zip(
                accumulate(map(len, tables), initial=1), tables, condition.ratios, strict=False
            )
        ]
        gate = condition_gate(builder, condition, options)
        return self.program.implying(builder.finish(gate if holds else -gate), inputs)

    def assuming(self, values: Values) -> list[int]:
        return [self.choices[variable][value] for variable, value in values.items() if variable in self.choices]

    def fails(self, clause: Sequence[Condition], backend: type[Backend]) -> int:
        """A literal that can be true exactly where the clause fails.

        One that needs only some completion must fail at all of them. Each completion that rescues it at a solution
        becomes a constraint.
        """
        program, guard = self.program, self.program.backend.variable()
        for literal in clause:
            if literal.some and self.claim.open:
                program.checks.append(partial(self._rescue, guard, literal, _Rescuer(self.claim, literal, backend)))
            else:
                self.completions[literal] = completion = self.fresh(self.claim.open)
                program.clause([-guard, self.where(literal, completion, False)])
        return guard

    def _rescue(
        self, guard: int, literal: Condition, rescuer: _Rescuer, value: Assignment
    ) -> Callable[[], None] | None:
        if not value(guard) or (found := rescuer(chosen(value, self.choices), self.program.clock)) is None:
            return None
        true = self.program.true
        completion = {v: [true if k == found[v] else -true for k in range(self.claim.sizes[v])] for v in found}
        return lambda: self.program.clause([-guard, self.where(literal, completion, False)])


class _Rescuer:
    """Finds a completion at which a literal's condition holds."""

    def __init__(self, claim: Factors, literal: Condition, backend: type[Backend]) -> None:
        self._claim, self._literal, self._backend = claim, literal, backend
        self._ready: tuple[Cells, Choices] | None = None

    def __call__(self, values: Values, clock: Clock) -> Values | None:
        if self._ready is None:
            cells = Cells(self._claim, Program(self._backend(), clock))
            cells.program.clause([cells.where(self._literal, completion := cells.fresh(self._claim.open), True)])
            self._ready = cells, completion
        cells, completion = self._ready
        cells.program.clock = clock
        value = cells.program.solve(cells.assuming(values))
        return None if value is None else chosen(value, completion)


class CellAdversary:
    """Breaks the clauses of a claim, each in a programme of its own."""

    def __init__(self, claim: Factors, backend: type[Backend]) -> None:
        self._claim, self._backend, self._ready = claim, backend, dict[int, Cells]()

    def counterexample(
        self, number: int, values: Values, clock: Clock, barred: Choices | None = None
    ) -> Counterexample | None:
        """Where a clause fails, with these variables at these values, and none at a value that is `barred`."""
        if (cells := self._ready.pop(number, None)) is None:  # put back after a solve that ended, and only then
            cells = Cells(self._claim, Program(self._backend(), clock))
            cells.program.clause([cells.fails(self._claim.clauses[number], self._backend)])
        cells.program.clock = clock
        avoided = [
            -literals[k] for variable, literals in cells.choices.items() for k in (barred or {}).get(variable, ())
        ]
        value, self._ready[number] = cells.program.solve([*cells.assuming(values), *avoided]), cells
        if value is None:
            return None
        return Counterexample(
            chosen(value, cells.choices), {x: chosen(value, own) for x, own in cells.completions.items()}
        )

    def completion(self, number: int, sides: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        """A value from the side of each player, at which a clause fails."""
        claim = self._claim
        barred = {
            v: [k for k in range(claim.sizes[v]) if k not in side] for v, side in zip(claim.players, sides, strict=True)
        }
        if (found := self.counterexample(number, {}, clock, barred)) is None:
            return None
        nearest = (seen if seen in side else side[0] for seen, side in zip(claim.observed, sides, strict=True))
        return tuple(map(found.values.get, claim.players, nearest))
