"""Boolean functions given by their value at every point."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from formalx.boolean.function import BooleanFunction, truth
from formalx.clock import Clock
from formalx.games import subsets
from formalx.games.circuit import Builder
from formalx.games.tabulated import Game


def from_truth_table(variables: Iterable[object], table: NDArray[np.bool_], clock: Clock) -> BooleanFunction:
    """The function with these outputs, indexed by bit mask. Equal subtables share their gates."""
    builder = Builder(subsets.width(table))
    monotone = subsets.first_drop(table) is None
    nodes = np.where(table, builder.true, builder.false).astype(np.int32)
    for variable in range(1, builder.width + 1):
        clock.check()
        pairs, inverse = np.unique(nodes.view(np.int64), return_inverse=True)
        gates = []
        for low, high in pairs.view(np.int32).reshape(-1, 2).tolist():
            clock.check()
            if monotone and low != high:  # without negation, so that the circuit shows that it is monotone
                gates.append(builder.any([builder.all([variable, high]), low]))
            else:
                gates.append(builder.choose(variable, high, low))
        nodes = np.array(gates, dtype=np.int32)[inverse]
    return BooleanFunction(variables, builder.finish(int(nodes[0])))


def boolean_function(variables: Iterable[object], function: Callable[[frozenset[str]], object]) -> BooleanFunction:
    """The Boolean function that a callable computes from the set of true variables. It is asked at every point."""
    game = Game(variables, lambda names: truth(function(names), "the function's result"))
    return from_truth_table(game.players, game.worths().table == 1, Clock())
