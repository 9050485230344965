"""Deciding whether a circuit is monotone."""

from __future__ import annotations

from formalx.core.clock import Clock
from formalx.games import subsets
from formalx.games.circuit import Circuit
from formalx.games.masks import members

_TABULATED = 16
"""Up to this many variables, the truth table is quicker than a solver."""


def find_breach(circuit: Circuit, clock: Clock) -> tuple[int, int] | None:
    """A true point, and a false one with one more variable on. None if the function is monotone."""
    if circuit.positive:
        return None
    if circuit.width <= _TABULATED:
        return subsets.first_drop(circuit.truth_table(clock))

    from formalx.solvers.program import Program, selected
    from formalx.solvers.sat import Sat

    program = Program(Sat(), clock)
    below, above = program.variables(circuit.width), program.variables(circuit.width)
    for node, (low, high) in enumerate(zip(below, above, strict=True), 1):
        program.clause([-low, high])
        if -node not in circuit.needed:  # raising a variable that is never negated cannot be the cause
            program.clause([low, -high])
    program.clause([program.implying(circuit, below)])
    program.clause([program.implying(circuit.negation(), above)])
    if (value := program.solve()) is None:
        return None
    point = selected(value, below)
    for variable in members(selected(value, above) & ~point):
        clock.check()
        if not circuit.evaluate(point | 1 << variable):
            return point, point | 1 << variable
        point |= 1 << variable
    raise AssertionError("a path from a true point to a false one must cross over")
