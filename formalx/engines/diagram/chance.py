"""The chance that a BDD is true, and how it changes with each variable's, in exact integers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from formalx.core.clock import Clock
from formalx.engines.diagram.graph import Graph
from formalx.engines.diagram.power import decisive, winning


def chance(graph: Graph, chances: Sequence[Fraction], slopes: bool, clock: Clock) -> tuple[Fraction, list[Fraction]]:
    """`chances` and the slopes go by level. No path tests a level twice, so each division is exact."""
    one, ratios = math.prod(p.denominator for p in chances), [p.as_integer_ratio() for p in chances]

    def times(level: int, number: int) -> int:
        return number * ratios[level][0] // ratios[level][1]

    wins = winning(graph, one, times, clock)
    found = decisive(graph, len(chances), wins, one, times, clock) if slopes else []
    return Fraction(wins[graph.root], one), [Fraction(slope, one * one) for slope in found]
