"""Shapley-Shubik and Banzhaf power, and the chance of being true, from a BDD in exact integers."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from formalx.core.clock import Clock
from formalx.engines.diagram.graph import Graph

Times = Callable[[int, Any], Any]
"""A number or a polynomial, times the chance of a level."""


def winning(graph: Graph, one: Any, times_p: Times, clock: Clock) -> list[Any]:
    """For each node, its chance of being true, times `one`."""
    wins = [0, one]
    for level, high, low in graph.nodes:
        clock.check()
        wins.append(wins[low] + times_p(level, wins[high] - wins[low]))
    return wins


def decisive(graph: Graph, levels: int, wins: list[Any], one: Any, times_p: Times, clock: Clock) -> list[Any]:
    """For each level, its chance of being decisive, times this `one` and that of `wins`."""
    reached, found = defaultdict(int, {graph.root: one}), [0] * levels
    for node in range(len(wins) - 1, 1, -1):
        clock.check()
        (level, high, low), own = graph.nodes[node - 2], reached.pop(node)
        joining = times_p(level, own)
        reached[high] += joining
        reached[low] += own - joining
        found[level] += own * (wins[high] - wins[low])
    return found


def banzhaf(graph: Graph, levels: int, clock: Clock) -> list[Fraction]:
    def half(_: int, chance: int) -> int:
        return chance >> 1

    chances = decisive(graph, levels, winning(graph, 1 << levels, half, clock), 1 << levels, half, clock)
    return [Fraction(chance, 1 << 2 * levels) for chance in chances]


def shapley(graph: Graph, levels: int, clock: Clock) -> list[Fraction]:
    """The chance of winning is held as its coefficients, and that of reaching a node as its integral against each
    power of p. The integral of their product is then a sum, term by term."""
    scale, zero = math.lcm(*range(1, levels + 2)), np.zeros(1, dtype=object)
    one, integrals = np.array([[1] + [0] * levels, [scale // (k + 1) for k in range(levels + 1)]], dtype=object)
    wins = winning(graph, one, lambda _, own: np.concatenate([zero, own[:-1]]), clock)
    terms = decisive(graph, levels, wins, integrals, lambda _, own: np.concatenate([own[1:], zero]), clock)
    return [Fraction(int(np.sum(own)), scale) for own in terms]


def chance(graph: Graph, chances: Sequence[Fraction], slopes: bool, clock: Clock) -> tuple[Fraction, list[Fraction]]:
    """`chances` and the slopes go by level. No path tests a level twice, so each division is exact."""
    one, ratios = math.prod(p.denominator for p in chances), [p.as_integer_ratio() for p in chances]

    def times(level: int, number: int) -> int:
        return number * ratios[level][0] // ratios[level][1]

    wins = winning(graph, one, times, clock)
    found = decisive(graph, len(chances), wins, one, times, clock) if slopes else []
    return Fraction(wins[graph.root], one), [Fraction(slope, one * one) for slope in found]
