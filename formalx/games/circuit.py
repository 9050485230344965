"""Circuits of threshold gates: one plain description for formulas, votes and fault trees.

Nodes are numbered from 1: first the inputs, then the gates, each after the nodes that it reads.
A literal is a node's number, negative for its negation. And, or and at-least are all thresholds.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.games.threshold import Sum, Threshold


def renumbered(nodes: Sequence[int], literal: int) -> int:
    """A literal in other terms, where `nodes[k - 1]` stands for node k."""
    return nodes[literal - 1] if literal > 0 else -nodes[-literal - 1]


class Gate(NamedTuple):
    """True when its true inputs reach the threshold."""

    inputs: tuple[int, ...]
    threshold: Threshold


class Heads(NamedTuple):
    """What counts of heads add to a weighted rule: fewer than `fewest` players lose, and `enough` or more win."""

    fewest: int
    enough: int


@dataclass(frozen=True, eq=False)
class Circuit:
    """A Boolean function of `width` inputs."""

    width: int
    gates: tuple[Gate, ...]
    output: int

    def numbered(self) -> Iterator[tuple[int, Gate]]:
        """Each gate with its node number."""
        return enumerate(self.gates, self.width + 1)

    def gate(self, literal: int) -> Gate:
        """The gate of a literal that is not an input."""
        return self.gates[abs(literal) - self.width - 1]

    def values(self, mask: int) -> list[bool]:
        """The value of every literal where the inputs in `mask` are true. Negative indices are negations."""
        values = [False] * (2 * (self.width + len(self.gates)) + 1)
        for node, bit in enumerate(f"{mask:0{self.width}b}"[::-1][: self.width], 1):
            values[node if bit == "1" else -node] = True
        for node, (inputs, threshold) in self.numbered():
            values[node if threshold.reached([values[literal] for literal in inputs]) else -node] = True
        return values

    def evaluate(self, mask: int) -> bool:
        """The output where the inputs in `mask` are true."""
        return self.values(mask)[self.output]

    def truth_table(self, clock: Clock) -> NDArray[np.bool_]:
        """The output at every mask."""
        table = np.empty(1 << self.width, dtype=bool)
        step = max(256, min(1 << 16, (1 << 27) // (1 + len(self.gates))))
        for start in range(0, len(table), step):
            masks = np.arange(start, min(start + step, len(table)))
            nodes = {node: (masks >> node - 1) & 1 == 1 for node in range(1, self.width + 1)}
            for node, (inputs, threshold) in self.numbered():
                clock.check()
                assert isinstance(threshold, Sum)
                kind = np.min_scalar_type(sum(threshold.weights))
                total = np.zeros(len(masks), dtype=kind)
                for literal, weight in zip(inputs, threshold.weights, strict=True):
                    total += (nodes[abs(literal)] ^ (literal < 0)).astype(kind) * weight
                nodes[node] = total >= threshold.need
            table[start : start + step] = nodes[abs(self.output)] ^ (self.output < 0)
        return table

    def negation(self) -> Circuit:
        """The circuit of not f."""
        return Circuit(self.width, self.gates, -self.output)

    def dual(self) -> Circuit:
        """The circuit of not f(not x)."""
        gates = tuple(Gate(inputs, threshold.negated()) for inputs, threshold in self.gates)
        return Circuit(self.width, gates, self.output)

    @cached_property
    def needed(self) -> frozenset[int]:
        """The literals that the output depends on, once negations are pushed down to the inputs."""
        needed = {self.output}
        for node in range(self.width + len(self.gates), self.width, -1):
            for sign in (1, -1):
                if sign * node in needed:
                    needed.update(sign * literal for literal in self.gate(node).inputs)
        return frozenset(needed)

    @cached_property
    def positive(self) -> bool:
        """Whether no input ends up negated. That proves monotonicity; its absence proves nothing."""
        return not any(-self.width <= literal < 0 for literal in self.needed)

    @property
    def weighted(self) -> bool:
        """Whether the inputs of some gate differ in weight."""
        return any(len({*gate.threshold.weights}) > 1 for gate in self.gates)

    @property
    def negation_free(self) -> bool:
        """Whether nothing at all is negated, not even twice."""
        return self.output > 0 and all(literal > 0 for gate in self.gates for literal in gate.inputs)

    @cached_property
    def double_majority(self) -> tuple[Gate, Heads] | None:
        """If the function joins one weighted rule with counts of the same players' heads: that rule, and the counts."""
        rules = [gate for gate in self.gates if any(literal <= self.width for literal in gate.inputs)]
        weighted = [rule for rule in rules if len({*rule.threshold.weights}) > 1]
        if len(rules) < 2 or len(weighted) != 1 or not self.negation_free:
            return None
        players = {*weighted[0].inputs}
        if max(players) > self.width or any({*rule.inputs} != players for rule in rules):
            return None

        def wins(heads: int, by_weight: bool) -> bool:
            values = dict.fromkeys(players, False) | dict.fromkeys([*players][:heads], True)
            for node, gate in self.numbered():
                reached = gate.threshold.reached([values[literal] for literal in gate.inputs])
                values[node] = by_weight if gate is weighted[0] else reached
            return values[self.output]

        sizes = range(len(players) + 1)
        fewest, enough = (bisect_left(sizes, True, key=partial(wins, by_weight=passed)) for passed in (True, False))
        return weighted[0], Heads(fewest, enough)


class Cube(NamedTuple):
    """A claim as literals, one for each player, that must force a circuit to be true."""

    circuit: Circuit
    literals: Sequence[int]
    care: Circuit | None = None
    """Where some outputs do not matter: a prime must also have a completion at which this is true."""

    @property
    def unate(self) -> bool:
        """Whether no input has two players, and the circuit needs none both plain and negated."""
        width, needed = self.circuit.width, self.circuit.needed
        return len(self.literals) <= width and not any(x in needed and -x in needed for x in range(1, width + 1))


class Builder:
    """Builds a circuit, folding constants and sharing equal gates. Input i is the literal i + 1."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._numbers: dict[Gate, int] = {}
        self.true = self._number(Gate((), Sum((), 0)))
        self.false = -self.true

    def _number(self, gate: Gate) -> int:
        return self._numbers.setdefault(gate, self.width + len(self._numbers) + 1)

    def gate(self, inputs: Sequence[int], threshold: Threshold) -> int:
        """A gate on distinct literals, none of them constant."""
        if threshold.reached([False] * len(inputs)):
            return self.true
        if not threshold.reached([True] * len(inputs)):
            return self.false
        return inputs[0] if len(inputs) == 1 else self._number(Gate(tuple(inputs), threshold))

    def weighted(self, terms: Iterable[tuple[int, int]], need: int) -> int:
        """True when the weights of the true literals, in (literal, weight) pairs, add up to `need`."""
        merged: dict[int, int] = {}
        for literal, weight in terms:
            if literal == self.true:
                need -= weight
            elif literal != self.false and weight:
                merged[literal] = merged.get(literal, 0) + weight
        unit = math.gcd(*merged.values()) or 1
        return self.gate(list(merged), Sum(tuple(w // unit for w in merged.values()), -(-need // unit)))

    def at_least(self, count: int, literals: Iterable[int]) -> int:
        return self.weighted(((literal, 1) for literal in literals), count)

    def all(self, literals: Iterable[int]) -> int:
        distinct = dict.fromkeys(literals)
        return self.at_least(len(distinct), distinct)

    def any(self, literals: Iterable[int]) -> int:
        return self.at_least(1, dict.fromkeys(literals))

    def choose(self, test: int, then: int, otherwise: int) -> int:
        """`then` where `test` is true, and `otherwise` elsewhere."""
        if then == otherwise:
            return then
        return self.any([self.all([test, then]), self.all([-test, otherwise])])

    def xor(self, left: int, right: int) -> int:
        return self.choose(left, -right, right)

    def copy(self, circuit: Circuit, inputs: Sequence[int]) -> int:
        """The output of another circuit, fed with these literals."""
        nodes = [*inputs]
        for reads, threshold in circuit.gates:
            assert isinstance(threshold, Sum)
            literals = [renumbered(nodes, literal) for literal in reads]
            nodes.append(self.weighted(zip(literals, threshold.weights, strict=True), threshold.need))
        return renumbered(nodes, circuit.output)

    def finish(self, output: int) -> Circuit:
        """The circuit with this output, and only the gates that it reads."""
        whole = Circuit(self.width, tuple(self._numbers), output)
        kept = sorted({abs(literal) for literal in whole.needed if abs(literal) > self.width})
        moved = {sign * old: sign * new for new, old in enumerate(kept, self.width + 1) for sign in (1, -1)}
        gates = tuple(
            Gate(tuple(moved.get(literal, literal) for literal in inputs), threshold)
            for inputs, threshold in map(whole.gate, kept)
        )
        return Circuit(self.width, gates, moved.get(output, output))
