"""Proofs about a Boolean function by the checker's own decision diagram of all its primes.

Such a proof is only an order of the variables. A good order keeps the diagram small, and no order makes it wrong.
This module chooses one, builds the diagram as the checker will, and names the fault if the answer is wrong.
"""

from __future__ import annotations

from collections.abc import Iterator

from formalx.checker import Constraints, Diagram, Function, Game
from formalx.verifier.proving.kernel import Refuted


def variable_order(function: Function) -> list[int]:
    """The variables as a depth-first walk from the output meets them.

    A gate's heaviest input is visited first. Of equal inputs, it is the one above the gate with most distinct weights.
    """
    kinds: dict[int, int] = {}
    for number, gate in function.gates.items():
        kinds[number] = max([len(set(gate.weights)), *(kinds.get(abs(x), 1) for x in gate.inputs)])
    width, seen = len(function.variables), dict[int, None]()
    stack = [*range(width, 0, -1), abs(function.care), abs(function.output)]
    while stack:
        if (node := stack.pop()) not in seen and node in function.gates:
            gate = function.gates[node]
            weights = gate.weights or [1] * len(gate.inputs)
            inputs = zip(weights, map(abs, gate.inputs), strict=True)
            stack += [x for _, x in sorted(inputs, key=lambda pair: (-pair[0], -kinds.get(pair[1], 1)))][::-1]
        seen[node] = None
    return [node - 1 for node in seen if 0 < node <= width]


def build(game: Game) -> Diagram:
    assert isinstance(game.model, Function)
    return Diagram(game, variable_order(game.model))


def every_prime(diagram: Diagram) -> Iterator[int]:
    stack = [(diagram.root, 0)]
    while stack:
        node, mask = stack.pop()
        if node == 1:
            yield mask
        elif node:
            level, high, low = diagram.zdd[node]
            stack += [(low, mask), (high, mask | 1 << diagram.player[level])]


def confirm(
    diagram: Diagram, primes: list[int], complete: bool, constraints: Constraints | None, most: int | None
) -> None:
    """Do what the checker will, and name a counterexample if it would refuse."""
    game = diagram.game
    for prime in primes:
        if not diagram.contains(prime):
            raise Refuted(f"{game.braced(prime)} is no prime")
    if most is not None and diagram.count_up_to(most) != sum(prime.bit_count() <= most for prime in primes):
        raise Refuted(f"the list lacks a prime of size {most} or less")
    if complete and most is None and diagram.counts()[diagram.root] != len(primes):
        listed = set(primes)
        missing = next(prime for prime in every_prime(diagram) if prime not in listed)
        raise Refuted(f"the list lacks the prime {game.braced(missing)}")
    if constraints and (least := diagram.least(constraints))[diagram.root][1] < constraints.below:
        node, mask = diagram.root, 0
        while node > 1:
            (level, high, low), owing = diagram.zdd[node], not mask & constraints.containing
            taken = least[low][owing] != least[node][owing]
            node, mask = high if taken else low, mask | taken << diagram.player[level]
        raise Refuted(f"the prime {game.braced(mask)} qualifies, and is cheaper than any given")
