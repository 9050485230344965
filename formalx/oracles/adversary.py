"""A solver in the adversary's seat: it gives the free features values that break the claim."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from formalx.core.clock import Clock
from formalx.core.exact import LOG_BITS, log2_fixed
from formalx.domains.boxes import Point
from formalx.games.circuit import Builder, Circuit, renumbered
from formalx.games.factors import Clause, Ratio
from formalx.games.threshold import Sum
from formalx.solvers.backend import Backend
from formalx.solvers.conditions import condition_gate
from formalx.solvers.program import Program


def one_hot(program: Program, sizes: Sequence[int]) -> list[list[int]]:
    """For each feature one variable per value, of which exactly one is true."""
    choices = [program.variables(size) for size in sizes]
    for choice in choices:
        program.clause(choice)
        program.require(program.true, [-value for value in choice], Sum((1,) * len(choice), len(choice) - 1))
    return choices


def clause_fails(program: Program, clause: Clause, choices: list[list[int]]) -> int:
    """A literal that can be true exactly where the chosen values break every condition of the clause."""
    *starts, width = accumulate(map(len, choices), initial=0)
    builder = Builder(width)
    gates = []
    for condition in clause:
        program.clock.check()
        features = ([*enumerate(ratios, start + 1)] for start, ratios in zip(starts, condition.ratios, strict=True))
        gates.append(condition_gate(builder, condition, features))
    return program.implying(builder.finish(-builder.any(gates)), [value for choice in choices for value in choice])


def sharpened(clause: Clause, observed: Point, mask: int, counterexample: Point) -> Point:
    """A point that still breaks the clause once the players of `mask` are fixed, but by a wider margin.

    Any point gives a valid constraint, so floats may guide the choice; a wider margin rules out more
    coalitions. Fixed features get harmful values too, for the coalitions that leave them free.
    """

    def log(ratio: Ratio) -> float:
        return log2_fixed(*ratio.as_integer_ratio()) / 2**LOG_BITS if 0 < ratio < math.inf else 1e3 if ratio else -1e3

    logs = [np.array([[*map(log, c.ratios[i])] for c in clause]) for i in range(len(observed))]
    point = [
        seen if mask >> i & 1 else value for i, (seen, value) in enumerate(zip(observed, counterexample, strict=True))
    ]
    margins = np.array([log(c.ratio(c.prior)) for c in clause]) + sum(t[:, v] for t, v in zip(logs, point, strict=True))
    for i in [i for i in range(len(point)) if not mask >> i & 1] * 2:
        tried = logs[i] + (margins - logs[i][:, point[i]])[:, None]
        point[i] = int(tried.max(axis=0).argmin())
        margins = tried[:, point[i]]
    if any(condition.holds(tuple(point)) for condition in clause):
        point = list(counterexample)
    nearness = np.exp(margins - margins.max())
    return tuple(int((nearness @ logs[i]).argmin()) if mask >> i & 1 else value for i, value in enumerate(point))


class CircuitAdversary:
    """Makes a circuit false."""

    def __init__(self, circuit: Circuit, backend: type[Backend]) -> None:
        self._circuit = circuit
        self._backend = backend
        self._ready: tuple[Program, list[int]] | None = None

    def counterexample(self, literals: Sequence[int], clock: Clock) -> Point | None:
        """A point at which the literals are true and the circuit is false, or None."""
        (program, inputs), self._ready = self._ready or self._program(clock), None
        program.clock = clock
        value = program.solve([renumbered(inputs, x) for x in literals])
        self._ready = program, inputs
        return None if value is None else tuple(int(value(variable)) for variable in inputs)

    def _program(self, clock: Clock) -> tuple[Program, list[int]]:
        program = Program(self._backend(), clock)
        inputs = program.variables(self._circuit.width)
        program.clause([program.implying(self._circuit.negation(), inputs)])
        return program, inputs
