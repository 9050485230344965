"""The strategy for a circuit of gates.

A part is closed when the circuit, evaluated in three values, is true throughout it. Otherwise one likely
counterexample is tried, and then the part is split on a variable that the output depends on. Each split decides a
variable, and at a single point the circuit has a value, so the search ends.
"""

from __future__ import annotations

from formalx.checker import Function, Gates, Graph, Region
from formalx.verifier.proving.kernel import Counterexample, Evidence, Split, Strategy


def undecided_variable(function: Function, sure: dict[int, bool]) -> int:
    """An undecided variable, found by following the heaviest undecided input of each gate from the output."""
    node = abs(function.output)
    if isinstance(function, Graph):  # it has no gates, so any undecided edge is taken
        return next(edge for edge in range(node - 1) if not sure[edge + 1] and not sure[-edge - 1])
    while node in function.gates:
        gate = function.gates[node]
        waiting = [k for k, x in enumerate(gate.inputs) if not sure[x] and not sure[-x]]
        node = abs(gate.inputs[max(waiting, key=gate.weights.__getitem__) if gate.weights else waiting[0]])
    return node - 1


class GateStrategy(Strategy):
    def decide(self, bound: Gates, region: Region, part: Region) -> Evidence | Split:
        function = bound.function
        self.meter.spend(function.cost)
        sure = function.sure(part.box)
        if sure[bound.literal]:
            return ["settled"]

        def guess(i: int) -> int:
            if len(part.box[i]) == 1:
                return part.box[i][0]
            if i in part.prices:  # left as observed, so that the point is within the budget
                return part.x[i]
            return int(bound.literal < 0) if function.monotone else 1 - part.x[i]

        if not self.holds(point := [*map(guess, range(len(part.box)))]):
            return Counterexample(point)
        i = undecided_variable(function, sure)
        return Split([i, 1 - part.x[i]])
