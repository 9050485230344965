"""From a circuit to the BDD of its function, and on to the ZBDD of its primes.

Each gate is a threshold, and is built by the method of intervals (Abío, Nieuwenhuis, Oliveras and Rodríguez-Carbonell,
SAT 2011). The primes of a monotone function are its minimal solutions (Rauzy, 1993). Those of any function f follow the
recursion of Coudert and Madre (1992): a prime without the top variable is a prime of the conjunction of f's two
cofactors, and any other is a literal of that variable with a prime of one cofactor alone.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError
from oxidd.zbdd import ZBDDManager

from formalx.core.clock import Clock
from formalx.engines.diagram.graph import Graph, flatten
from formalx.engines.diagram.orders import orders
from formalx.games.circuit import Circuit
from formalx.games.threshold import Sum

_TRIALS = ((2**16, 6), (2**19, 3), (2**21, 1))
"""The nodes of each round, and how many orders go on from it."""
_SMALL = 4
"""No further order is tried once a diagram would fit so many times into a round's nodes."""

Built = tuple["Functions", BDDFunction]


def _cache_size(size: int, room: int) -> int:
    """Clearing a large cache would be most of the work on a small diagram."""
    return min(room // 2, 1 << min(21, 10 + size // 4))


class Functions:
    """BDDs over the inputs of one circuit. Level k stands for input `order[k]`."""

    def __init__(self, circuit: Circuit, order: Sequence[int], room: int, clock: Clock) -> None:
        self.circuit, self.order, self.room, self.clock = circuit, order, room, clock
        self.manager = BDDManager(room, _cache_size(len(order), room), 1)
        self.manager.add_vars(len(order))
        self.false, self.true = self.manager.false(), self.manager.true()
        self.variables = [self.manager.var(level) for level in range(len(order))]
        self._collect_at = min(1 << 22, room * 3 // 4)

    def flatten(self, function: BDDFunction) -> Graph:
        return flatten(function, self.false, self.true, self.clock)

    def _tidy(self) -> None:
        self.clock.check()
        if self.manager.approx_num_inner_nodes() > self._collect_at:
            self.manager.gc()
            alive = self.manager.approx_num_inner_nodes()
            self._collect_at = max(self._collect_at, min(2 * alive, (alive + self.room) // 2))

    def finished(self) -> tuple[Functions, BDDFunction]:
        *_, function = self.steps()
        assert function is not None
        return self, function

    def steps(self) -> Iterator[BDDFunction | None]:
        """None after each gate, and last the function of the circuit."""
        circuit = self.circuit
        nodes = {place + 1: variable for place, variable in zip(self.order, self.variables, strict=True)}
        last_read = {abs(literal): node for node, gate in circuit.numbered() for literal in gate.inputs}
        for node, (inputs, threshold) in circuit.numbered():
            assert isinstance(threshold, Sum)
            nodes[node] = self._gate([nodes[x] if x > 0 else ~nodes[-x] for x in inputs], threshold)
            for read in {abs(literal) for literal in inputs if last_read[abs(literal)] == node}:
                del nodes[read]
            yield None
        yield nodes[circuit.output] if circuit.output > 0 else ~nodes[-circuit.output]

    def _gate(self, inputs: list[BDDFunction], threshold: Sum) -> BDDFunction:
        """Each result serves a whole interval of needs, so huge weights cost no more than small ones."""
        ranked = sorted(zip(inputs, threshold.weights, strict=True), key=lambda pair: pair[0].node_level() or 0)
        rest = [*accumulate((weight for _, weight in reversed(ranked)), initial=0)][::-1]
        starts: list[list[float]] = [[-math.inf, total + 1] for total in rest]
        solved: list[list[tuple[float, float, BDDFunction]]] = [
            [(-math.inf, 0, self.true), (total + 1, math.inf, self.false)] for total in rest
        ]

        def known(depth: int, need: int) -> tuple[float, float, BDDFunction] | None:
            entry = solved[depth][bisect_right(starts[depth], need) - 1]
            return entry if need <= entry[1] else None

        stack = [(0, threshold.need)]
        while (result := known(0, threshold.need)) is None:
            depth, need = stack[-1]
            test, weight = ranked[depth]
            if (high := known(depth + 1, need - weight)) is None:
                stack.append((depth + 1, need - weight))
            elif (low := known(depth + 1, need)) is None:
                stack.append((depth + 1, need))
            else:
                stack.pop()
                self._tidy()
                start, end = max(_plus(high[0], weight), low[0]), min(_plus(high[1], weight), low[1])
                place = bisect_right(starts[depth], start)
                starts[depth].insert(place, start)
                solved[depth].insert(place, (start, end, test.ite(high[2], low[2])))
        return result[2]

    def forcing(self, function: BDDFunction, point: Sequence[bool]) -> BDDFunction:
        """Where variable k now means "fixed to point[k]": whether the function is true whatever the rest is."""
        graph = self.flatten(function)
        forced = [self.false, self.true]
        for level, high, low in graph.nodes:
            self._tidy()
            forced.append(self.variables[level].ite(forced[high if point[level] else low], forced[high] & forced[low]))
        return forced[graph.root]

    def implicants(self, function: BDDFunction) -> Graph:
        """All primes of any function. Level 2k is variable k, and 2k + 1 its negation."""
        sets = _families(2 * len(self.order), self.room, self.room)
        primes = {self.false: sets.empty(), self.true: sets.base()}
        stack = [function]
        while function not in primes:
            self._tidy()
            level, cofactors = stack[-1].node_level(), stack[-1].cofactors()
            assert level is not None and cofactors is not None
            parts = (*cofactors, cofactors[0] & cofactors[1])
            if (missing := next((part for part in parts if part not in primes), None)) is not None:
                stack.append(missing)
                continue
            high, low, both = (primes[part] for part in parts)
            negative = sets.singleton(2 * level + 1).make_node(both.imp_strict(low), both)
            primes[stack.pop()] = sets.singleton(2 * level).make_node(both.imp_strict(high), negative)
        return flatten(primes[function], sets.empty(), sets.base(), self.clock)


def _tried(circuit: Circuit, order: list[int], nodes: int, clock: Clock) -> tuple[int, Built | None]:
    """How many gates an order builds with so many nodes, and the function if that is all of them.

    It has room for twice as many. So the library's own collecting, whose timing varies, changes no outcome."""
    functions, gates = Functions(circuit, order, 2 * nodes, clock), 0
    with suppress(DDMemoryError):
        for function in functions.steps():
            if functions.manager.approx_num_inner_nodes() > nodes:
                break
            if function is not None:
                return gates, (functions, function)
            gates += 1
    return gates, None


def built(circuit: Circuit, room: int, again: bool, clock: Clock) -> Built:
    """The function of a circuit. Each order gets a few nodes, those that come furthest get more, and one gets all.

    If more is to be built on the function, it is built `again` with all the room."""
    candidates = orders(circuit)
    for nodes, kept in _TRIALS:
        if 4 * nodes > room or circuit.weighted:
            break
        reached: list[tuple[int, int, list[int]]] = []
        best, least = None, math.inf
        for order in candidates:
            gates, found = _tried(circuit, order, nodes, clock)
            reached.append((-gates, len(reached), order))
            if found and (size := found[1].node_count()) < least:
                best, least = found, size
            if least * _SMALL < nodes:
                break
        if best:
            return Functions(circuit, best[0].order, room, clock).finished() if again else best
        candidates = iter([order for *_, order in sorted(reached)[:kept]])
    return Functions(circuit, next(candidates), room, clock).finished()


def _plus(bound: float, weight: int) -> float:
    return bound if isinstance(bound, float) else bound + weight


def _families(levels: int, room: int, cache: int) -> ZBDDManager:
    sets = ZBDDManager(room, _cache_size(levels, min(room, 2 * cache)), 1)
    sets.add_vars(levels)
    return sets


def dual(function: Graph) -> Graph:
    """The BDD of not f(not x): the branches change places, and so do the leaves."""

    def swapped(node: int) -> int:
        return node if node > 1 else 1 - node

    return Graph([(level, swapped(low), swapped(high)) for level, high, low in function.nodes], swapped(function.root))


def minimal_sets(function: Graph, levels: int, room: int, clock: Clock) -> Graph:
    """The minimal true sets of a monotone BDD.

    A minimal set of the high branch that also satisfies the low branch is minimal there too, so a plain
    difference of families removes it. oxidd calls the difference `imp_strict`, with the operands reversed.
    """
    sets = _families(levels, room, 1024 << len(function.nodes).bit_length() >> 7)
    variables = [sets.singleton(level) for level in range(levels)]
    minimal = [sets.empty(), sets.base()]
    for level, high, low in function.nodes:
        clock.check()
        minimal.append(variables[level].make_node(minimal[low].imp_strict(minimal[high]), minimal[low]))
    return flatten(minimal[function.root], sets.empty(), sets.base(), clock)
