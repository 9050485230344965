"""How far `auto` goes with a diagram, before it takes another engine.

A solver gives its first answers long before a huge diagram is built. The budgets are in nodes and not seconds, so
that the choice does not depend on the machine.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from formalx import engines
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import LISTINGS, Query
from formalx.errors import Unsupported
from formalx.games.circuit import Circuit
from formalx.games.graphs import Links
from formalx.games.simple import SimpleGame

_QUICK_NODES, GLANCE, _TINY = 2**22, 2**17, 2**13
_FEW_SUMS, _QUICK_SUMS = 2_000, 100_000
_MANY_RULES, _MANY_VOTERS = 30, 40


def closed_is_quicker(weights: list[int], counting: bool) -> bool:
    """For one weighted rule, by a bound on its nodes. The closed form counts from a table if the weights are small."""
    spans = zip(accumulate(weights), [*accumulate(reversed(weights))][::-1], strict=True)
    nodes = sum(min(1 << min(k, len(weights) - k), *span) for k, span in enumerate(spans))
    if counting and sum(weights) < limits.SMALL_WEIGHTS:
        return nodes > _FEW_SUMS
    return nodes > _QUICK_SUMS and len(weights) <= limits.STREAMED_PLAYERS


def many_sums(weights: list[int]) -> bool:
    sums = {0}
    for weight in weights if sum(weights) >= limits.SMALL_WEIGHTS else ():
        sums |= {total + weight for total in sums}
        if len(sums) > GLANCE:
            return True
    return False


def _rules(circuit: Circuit) -> int:
    """The number of rules, if the function is an "and" of several. If not, 0."""
    if len(gates := circuit.gates) < 2 or not circuit.negation_free:
        return 0
    flat = all(x <= circuit.width for gate in gates[:-1] for x in gate.inputs)
    every = not gates[-1].threshold.reached([False, *[True] * (len(gates[-1].inputs) - 1)])
    return len(gates) - 1 if flat and every else 0


def _branching_lists(game: SimpleGame, clock: Clock) -> bool:
    try:
        engines.start("branch", game, "stream", clock).probe("stream")
    except Unsupported:
        return False
    return True


def budgets(game: SimpleGame, query: Query, clock: Clock) -> Iterator[int]:
    """The nodes of each try at the diagram of the primes. After the last, if any, `auto` takes another engine.

    `branch` lists weighted rules at once in its own order, but may stall by size, and counts only by listing.
    """
    if query == "one":
        yield _TINY
        return
    circuit, links = game.primal.description(Circuit, clock), game.primal.description(Links, clock)
    if circuit and (rules := _rules(circuit)):
        wide = circuit.width > _MANY_VOTERS and circuit.weighted
        if wide and (query == "nulls" or (query == "stream" and _branching_lists(game, clock))):
            return
        if query == "stream" and rules >= _MANY_RULES and game.primal is game:
            yield 2 * GLANCE
            if _branching_lists(game, clock):
                return
    if links and links.searchable("list" if query in LISTINGS else query, game.primal is not game):
        yield GLANCE
    else:
        yield _QUICK_NODES // 4 if game.conflicts else _QUICK_NODES
