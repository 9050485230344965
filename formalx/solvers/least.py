"""The least of a sum whose weights are too long for the solver, exactly, a few leading bits at a time.

Minimise the weights' leading bits. A better solution for the whole sum can have only a slightly greater sum of leading
bits. So that sum is replaced by its minimum plus a small excess, and the next round minimises the excess together with
the bits that were left out. Each round's weights are shorter than the last's, and the last round's fit the solver.
"""

from __future__ import annotations

import math

from formalx.errors import Unsupported
from formalx.solvers.backend import Assignment, WeightedLiterals
from formalx.solvers.program import Program


def least(program: Program, costs: WeightedLiterals) -> Assignment:
    """A solution in which the true literals cost least. The program must have one, and its back end must optimise."""
    bits, before = program.backend.bits(64) + 6, math.inf  # the bits that a whole sum may have
    while True:
        if (total := sum(cost for _, cost in costs)) >= before:
            raise Unsupported(f"this solver cannot take a sum of {len(costs):,} long weights exactly; use milp")
        shift, before = max(0, total.bit_length() - bits), total
        leading = [(literal, cost >> shift) for literal, cost in costs if cost >> shift]
        value = program.solve(objective=leading)
        assert value is not None
        trailing = [(literal, rest) for literal, cost in costs if (rest := cost % (1 << shift))]
        if not (spare := sum(cost for literal, cost in trailing if value(literal))):
            return value
        excess = [(literal, 1 << k) for k, literal in enumerate(program.variables((spare >> shift).bit_length()))]
        saved = [(-literal, cost) for literal, cost in leading]
        need = sum(cost for literal, cost in saved if value(literal))
        program.backend.at_least(program.true, [*saved, *excess], need)
        costs = [*trailing, *((literal, weight << shift) for literal, weight in excess)]
