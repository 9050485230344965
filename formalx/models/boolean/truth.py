"""Boolean functions given by their value at every point."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from formalx.functions.function import BooleanFunction
from formalx.functions.games import truth
from formalx.games.tabulated import Game


def boolean_function(variables: Iterable[object], function: Callable[[frozenset[str]], object]) -> BooleanFunction:
    """The Boolean function that a callable computes from the set of true variables. It is asked at every point.

    >>> fx.count(fx.boolean_function(["a", "b", "c"], lambda true: len(true) == 1))
    3
    """
    game = Game(variables, lambda names: truth(function(names), "the function's result"))
    return BooleanFunction.from_outputs(game.players, game.worths().table == 1)
