"""Checking a list of a Boolean function's primes that is too long for a certificate.

The list is right if each set is a prime, none repeats, and there are as many as the checker's diagram has. Sets are
tested many at a time, with one bit for each: by evaluating the gates if the function is monotone, and otherwise by
walking the diagram. `Layout` reads the caller's blocks of sets, here and for `ranges`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from formalx.checker import Diagram, Function, Game, Gate, members
from formalx.core.clock import Clock
from formalx.games.masks import Block, mask_of, pack, unpack
from formalx.verifier.proving.diagrams import every_prime
from formalx.verifier.proving.kernel import Refuted
from formalx.verifier.proving.repeats import Store

Bits = NDArray[np.uint8]
"""One bit for each of many sets."""


class Layout:
    """The caller's blocks: bit j of a row is the checker's player `places[j]`."""

    def __init__(self, game: Game, places: list[int]) -> None:
        self.game, self.places = game, places
        self.bit = {player: j for j, player in enumerate(places)}
        self.words = max(1, -(-len(places) // 64))

    def braced(self, mask: int) -> str:
        return self.game.braced(mask_of(self.places[j] for j in members(mask)))

    def packed(self, masks: list[int]) -> Block:
        return pack(masks, 64 * self.words)

    def batches(self, blocks: Iterable[Block], clock: Clock) -> Iterator[Block]:
        """The same rows, in blocks of a size that suits numpy."""
        size, held, count = max(64, 2**16 // self.words), [], 0
        stray = ~self.packed([(1 << len(self.places)) - 1])
        for block in blocks:
            clock.check()
            rows = block if self.places else np.zeros((len(block), 1), dtype=np.uint64)
            if rows.shape[1] != self.words or (rows & stray).any():
                raise Refuted("a listed set holds a bit that is no player")
            held.append(rows.copy())
            if (count := count + len(rows)) >= size:
                yield from np.array_split(np.concatenate(held), count // size)
                held, count = [], 0
        if count:
            yield np.concatenate(held)

    def require_distinct(self, store: Store) -> None:
        if (repeat := store.repeat()) is not None:
            raise Refuted(f"{self.braced(repeat)} is listed twice")

    def require_primes(self, block: Block, prime: NDArray[np.bool_]) -> None:
        if not prime.all():
            raise Refuted(f"{self.braced(unpack(block[~prime][:1])[0])} is no prime")

    def missing(self, store: Store, primes: Iterable[Block], clock: Clock) -> Refuted:
        """Name a prime that a list lacks, from a stream of more distinct primes than it has."""
        with Store(self.words, clock) as others:
            for block in primes:
                clock.check()
                others.add(block)
            absent = others.absent_from(store)
        return Refuted(
            "the list lacks a prime" if absent is None else f"the list lacks the prime {self.braced(absent)}"
        )


def _passes(gate: Gate, inputs: list[Bits], none: Bits) -> Bits:
    """For each set, whether the weights of a gate's true inputs reach its quota. `none` is all zeros."""
    if not inputs or not 0 < gate.quota <= sum(gate.weights):
        return ~none if gate.quota <= 0 else none
    if gate.quota <= min(gate.weights):
        return reduce(np.bitwise_or, inputs)
    if gate.quota > sum(gate.weights) - min(gate.weights):
        return reduce(np.bitwise_and, inputs)
    # Add the weights in binary to 2^top - quota. They reach the quota exactly when digit `top` of the total is 1.
    top = sum(gate.weights).bit_length()
    digits = [~none if (1 << top) - gate.quota >> k & 1 else none for k in range(top + 1)]
    for bits, weight in zip(inputs, gate.weights, strict=True):
        carry = none
        for k, digit in enumerate(digits):
            if weight >> k & 1:
                digits[k], carry = digit ^ bits ^ carry, digit & bits | carry & (digit ^ bits)
            else:
                digits[k], carry = digit ^ carry, digit & carry
    return digits[top]


def _wins(game: Game, function: Function, held: Bits) -> Bits:
    """Whether each set wins, for monotone gates: a free variable then takes the value that is against the claim."""
    none, fixed = np.zeros(held.shape[1], dtype=np.uint8), ~held if game.dual else held
    against = none if game.value else ~none
    nodes = {i + 1: fixed[i] ^ against if game.x[i] == game.value else against for i in range(game.width)}
    for number, gate in function.gates.items():
        nodes[number] = _passes(gate, [nodes[x] for x in gate.inputs], none)
    return nodes[function.output] if game.value != game.dual else ~nodes[function.output]


def _by_gates(game: Game, function: Function, held: Bits, clock: Clock) -> Bits:
    """Whether each set wins, and loses without any one member. Round k tries each without its k-th member."""
    prime: Bits = _wins(game, function, held[: game.width]) & ~np.bitwise_or.reduce(held[game.width :], axis=0)
    held = held[: game.width]
    untried = held.copy()
    while untried.any():
        clock.check()
        less, some = held.copy(), np.zeros_like(prime)
        for i in np.flatnonzero(untried.any(axis=1)):
            first = untried[i] & ~some
            some |= first
            less[i] ^= first
            untried[i] ^= first
        prime &= ~(some & _wins(game, function, less))
    return prime


def _by_walking(diagram: Diagram, nodes: NDArray[np.intp], held: Bits, clock: Clock) -> NDArray[np.bool_]:
    """Whether each set is in the diagram's family, all of them walking down it together."""
    at = np.full(8 * held.shape[1], diagram.root)
    for level, player in enumerate(diagram.player):
        clock.check()
        here, has = nodes[at, 0] == level, np.unpackbits(held[player], bitorder="little").view(np.bool_)
        at = np.where(here, nodes[at, 2 - has], at * ~has)
    result: NDArray[np.bool_] = at == 1
    return result


def _columns(layout: Layout, block: Block) -> Bits:
    """For each literal in the checker's order, the sets that hold it."""
    held, octets = np.zeros((2 * layout.game.width, -(-len(block) // 8)), dtype=np.uint8), block.view(np.uint8).T.copy()
    for j, player in enumerate(layout.places):
        held[player] = np.packbits(octets[j // 8] & 1 << j % 8, bitorder="little")
    return held


def check_by_diagram(layout: Layout, diagram: Diagram, blocks: Iterable[Block], clock: Clock) -> tuple[str, int]:
    game, function, count = layout.game, layout.game.model, 0
    assert isinstance(function, Function)
    total, by_gates = diagram.counts()[diagram.root], function.monotone and not game.care
    nodes = np.array([] if by_gates else diagram.zdd, dtype=np.intp)
    with Store(layout.words, clock) as store:
        for block in layout.batches(blocks, clock):
            held = _columns(layout, block)
            if by_gates:
                prime = np.unpackbits(_by_gates(game, function, held, clock), bitorder="little").view(np.bool_)
            else:
                prime = _by_walking(diagram, nodes, held, clock)
            layout.require_primes(block, prime[: len(block)])
            store.add(block)
            if (count := count + len(block)) > total:
                break
        layout.require_distinct(store)
        if count != total:
            if (stray := next((i for i in _players(diagram) if i not in layout.bit), None)) is not None:
                raise Refuted(f"the list lacks the primes that hold {game.names[stray]}")
            primes = (
                mask_of(layout.bit[i] for i in members(prime)) for prime in islice(every_prime(diagram), count + 1)
            )
            raise layout.missing(store, map(layout.packed, iter(lambda: [*islice(primes, 4096)], [])), clock)
    return ("gates and diagram count" if by_gates else "diagram"), count


def _players(diagram: Diagram) -> Iterator[int]:
    """The players of the primes, some more than once."""
    reached = {diagram.root}
    for node in range(diagram.root, 1, -1):
        if node in reached:
            level, high, low = diagram.zdd[node]
            reached |= {high, low}
            yield diagram.player[level]
