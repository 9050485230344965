"""Orders of the variables. None suits every fault tree, and the best can be fifty times smaller than the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.games.circuit import Circuit

_COMPARED, _MOVES = 32, 60


def _depth_first(circuit: Circuit, rank: Callable[[int], Any]) -> list[int]:
    """The inputs that the circuit reads. At a gate the heaviest goes first, and among equals the one of least rank."""
    order, seen, stack = [], set(), [abs(circuit.output)]
    while stack:
        if (node := stack.pop()) in seen:
            continue
        seen.add(node)
        if node <= circuit.width:
            order.append(node - 1)
        else:
            inputs, threshold = circuit.gate(node)
            places = sorted(range(len(inputs)), key=lambda k: (-threshold.weights[k], rank(abs(inputs[k]))))
            stack += [abs(inputs[k]) for k in reversed(places)]
    return order


def _sharing(circuit: Circuit) -> list[int]:
    """Depth first, where the next input of a gate is the one with the least share of new variables."""
    supports = [0, *(1 << place for place in range(circuit.width))]
    for gate in circuit.gates:
        supports.append(reduce(or_, (supports[abs(x)] for x in gate.inputs), 0))
    order, seen, placed, stack = [], set(), 0, [[abs(circuit.output)]]

    def novelty(node: int) -> tuple[float, int]:
        size = supports[node].bit_count()
        return (supports[node] & ~placed).bit_count() / (size or 1), size

    while stack:
        if not (waiting := stack.pop()):
            continue
        waiting.remove(node := min(waiting[:_COMPARED], key=novelty))
        stack.append(waiting)
        if node <= circuit.width and node not in seen:
            order.append(node - 1)
            placed |= supports[node]
        elif node not in seen:
            stack.append([abs(x) for x in circuit.gate(node)[0]])
        seen.add(node)
    return order


def _drawn_together(circuit: Circuit, order: list[int]) -> list[int]:
    """FORCE (Aloul, Markov and Sakallah, 2003): each node moves to the mean of the centres of the gates it is on."""
    count = circuit.width + len(circuit.gates) + 1
    places, pins = np.zeros(count), []
    places[np.array(order, dtype=np.intp) + 1] = range(len(order))
    for node, gate in circuit.numbered():
        places[node] = sum(places[abs(x)] for x in gate.inputs) / (len(gate.inputs) or 1)
        pins += [(node, abs(x)) for x in (node, *gate.inputs)]
    gates, nodes = np.array(pins, dtype=np.intp).reshape(-1, 2).T

    def means(groups: NDArray[np.intp], values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(groups, values, count) / np.maximum(1, np.bincount(groups, None, count))

    for _ in range(_MOVES):
        places[means(nodes, means(gates, places[nodes])[gates]).argsort(kind="stable")] = range(count)
    return sorted(order, key=lambda place: places[place + 1])


def orders(circuit: Circuit) -> Iterator[list[int]]:
    """The first is as written, but led by the most uneven rule."""
    variety, paths = [0] * (circuit.width + 1), [1.0] * (circuit.width + 1)
    for inputs, threshold in circuit.gates:
        variety.append(max([len(set(threshold.weights)), *(variety[abs(x)] for x in inputs)]))
        paths.append(sum(paths[abs(x)] for x in inputs))
    yield (written := _depth_first(circuit, lambda node: -variety[node]))
    yield _drawn_together(circuit, lightest := _depth_first(circuit, paths.__getitem__))
    yield _drawn_together(circuit, written)
    yield _sharing(circuit)
    yield lightest
    readers = Counter(abs(x) for gate in circuit.gates for x in gate.inputs)
    yield _depth_first(circuit, lambda node: (node <= circuit.width, -readers[node]))
