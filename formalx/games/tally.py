"""Dropping the inputs of a circuit one at a time, at the cost of only the gates that change."""

from __future__ import annotations

from formalx.core.clock import Clock
from formalx.games.circuit import Circuit
from formalx.games.masks import mask_of, members
from formalx.games.threshold import Sum


class Tally:
    """For a circuit of sums with no negation. A node is true while its slack is at least 0."""

    def __init__(self, circuit: Circuit, clock: Clock) -> None:
        self._width, self._output, self._clock = circuit.width, circuit.output, clock
        self._readers: list[list[tuple[int, int]]] = [[] for _ in range(1 + circuit.width + len(circuit.gates))]
        self._full = [0] * (1 + circuit.width)
        for node, (inputs, threshold) in circuit.numbered():
            assert isinstance(threshold, Sum)
            live = [(x, weight) for x, weight in zip(inputs, threshold.weights, strict=True) if self._full[x] >= 0]
            self._full.append(sum(weight for _, weight in live) - threshold.need)
            for x, weight in live:
                self._readers[x].append((node, weight))

    @staticmethod
    def suits(circuit: Circuit) -> bool:
        return circuit.negation_free and all(isinstance(gate.threshold, Sum) for gate in circuit.gates)

    def _drop(self, slack: list[int], player: int) -> list[tuple[int, int]]:
        """Turn an input off, and return what that took from each node."""
        self._clock.check()
        taken = [(player + 1, 1)]
        for node, weight in taken:
            slack[node] -= weight
            if -weight <= slack[node] < 0:  # it has just turned false, so its readers join the queue
                taken += self._readers[node]
        return taken

    def _needed(self, slack: list[int], player: int, dropping: bool) -> bool:
        """Whether the output is false without an input. With `dropping`, one that it can spare stays off."""
        taken = self._drop(slack, player)
        if (needed := slack[self._output] < 0) or not dropping:
            for node, weight in taken:
                slack[node] += weight
        return needed

    def shrunk(self, mask: int, keep: int | None = None) -> int:
        """A prime inside a winning coalition, by deletion from the last player."""
        slack = [*self._full]
        for player in members((1 << self._width) - 1 & ~mask):
            self._drop(slack, player)
        return mask_of(i for i in reversed(members(mask)) if i == keep or self._needed(slack, i, True))

    def covered(self) -> int:
        """Players that are in some prime, with no search: in each round, those seen already are dropped first."""
        seen, everyone = 0, (1 << self._width) - 1
        while self._full[self._output] >= 0:
            slack = [*self._full]
            prime = mask_of(i for i in members(seen) + members(everyone & ~seen) if self._needed(slack, i, True))
            if not prime & ~seen:
                break
            seen |= prime
        return seen

    def vetoes(self) -> list[int]:
        slack = [*self._full]
        return [i for i in range(self._width) if self._needed(slack, i, False)] if slack[self._output] >= 0 else []
