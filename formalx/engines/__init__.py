"""The engines, which find the primes of a game. They know games and oracles, and nothing of models.

base        the interfaces of an engine and of a family of primes
catalogue   the engines by name
plan        which of them `auto` tries, by the `shape` of a game
auto        follows that plan
algorithms  hitting sets and MARCO, for the engines that have only an oracle

Each other module or package is one engine, and imports none of the others.
"""

from __future__ import annotations

from formalx.core.clock import Clock
from formalx.engines.auto import Auto
from formalx.engines.base import USUAL, Engine, Settings
from formalx.engines.catalogue import ENGINES, started
from formalx.games.simple import SimpleGame

__all__ = ["ENGINES", "start"]


def start(name: str, game: SimpleGame, clock: Clock, settings: Settings = USUAL) -> Engine:
    """The engine of that name, set to work on a game."""
    clock.check()
    return (
        Auto(game, clock, settings)
        if (name := ENGINES.spelling(name)) == "auto"
        else started(name, game, clock, settings)
    )
