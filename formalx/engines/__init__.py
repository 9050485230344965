"""The engines by name, and which one `auto` takes. An engine knows games, and nothing above them."""

from __future__ import annotations

from importlib import import_module
from typing import Literal

from formalx.clock import Clock
from formalx.engines.base import Engine
from formalx.errors import Unsupported
from formalx.games.forcing import CubeGame, TableGame
from formalx.games.simple import SimpleGame
from formalx.names import Names

_CLASSES = {
    "closed": ("closed.engine", "Closed"),
    "sat": ("solvers.sat", "SatEngine"),
    "milp": ("solvers.cpsat", "CpSatEngine"),
    "scip": ("solvers.scip", "ScipEngine"),
    "diagram": ("diagram.engine", "Diagram"),
    "exhaustive": ("exhaustive", "Exhaustive"),
}
ENGINES = Names(["auto", *_CLASSES], "engine")

Query = Literal["smallest", "cheapest", "list", "count", "veto", "roles"]
"""`cheapest` is a smallest prime with costs or a required player; `roles` are null players and sigma01."""


def start(name: str, game: SimpleGame, query: Query, clock: Clock) -> Engine:
    """The engine of that name, set to work on a game."""
    name = ENGINES[ENGINES.index(name)]
    clock.check()
    if name != "auto":
        module, engine = _CLASSES[name]
        started: Engine = getattr(import_module(f"formalx.engines.{module}"), engine)(game, clock)
        return started
    if query not in ("cheapest", "roles"):
        try:
            engine_ = start("closed", game, query, clock)
        except Unsupported:
            pass
        else:
            # A weighted rule has few distinct sums, which a diagram counts far faster.
            if query != "count" or isinstance(game.primal, TableGame):
                return engine_
    if isinstance(game.primal, TableGame):
        return start("sat" if query in ("list", "count") else "milp", game, query, clock)
    if query in ("list", "count", "roles"):
        try:
            return start("diagram", game, query, clock)
        except Unsupported:
            if query == "count":
                raise
    optimising = query in ("smallest", "cheapest", "roles") and not isinstance(game.primal, CubeGame)
    return start("milp" if optimising else "sat", game, query, clock)
