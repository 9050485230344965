"""The engines. Each is named by its address, so that none is loaded before it is used."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from formalx.core.clock import Clock
from formalx.core.lazy import imported
from formalx.core.names import Names
from formalx.engines.base import Engine, Settings
from formalx.games.claims import points
from formalx.games.simple import Form, SimpleGame

_QUICK_POINTS = 2**16

_SOLVERS = "solver encoding"


class Method(NamedTuple):
    name: str
    family: str
    """Engines of one family share their reasoning, and so count as one opinion."""
    address: str
    """Of the class, inside this package."""
    checks: Callable[[SimpleGame], bool] = lambda game: True
    """Whether it takes part in a verification unasked."""
    forms: Collection[Form] = tuple(Form)
    """The games that it is taken for. The first entry of a name that fits is taken."""


def _of(*forms: Form) -> Callable[[SimpleGame], bool]:
    return lambda game: game.form in forms


def _definable(game: SimpleGame) -> bool:
    """A game with no description has no other second opinion, so there the definition goes to its limit."""
    return points(game) <= _QUICK_POINTS or game.form is Form.NONE


def _solver(name: str, unasked: bool = True) -> list[Method]:
    encoded = Method(name, _SOLVERS, "encoded.engine:SolverEngine", lambda game: unasked)
    return [
        encoded._replace(address="learning:OverTrees", forms=[Form.TREES]),
        encoded._replace(address="learning:OverAnyGame", forms=[Form.NONE]),
        encoded,
    ]


METHODS = [
    Method("boxes", "box search", "boxes:Boxes", _of(Form.TREES)),
    Method("branch", "branch and bound", "branching.engine:Branching", _of(Form.NAIVE, Form.ADDITIVE)),
    Method("closed", "closed form", "closed.engine:Closed"),
    Method("diagram", "diagram", "diagram.engine:Diagram"),
    Method("elimination", "elimination", "elimination.engine:Elimination", _of(Form.NETWORK)),
    Method("exhaustive", "definition", "exhaustive:Exhaustive", _definable),
    Method("paths", "graph search", "paths.engine:Paths", _of(Form.GRAPH)),
    *_solver("milp"),
    *_solver("scip", unasked=False),
    *_solver("sat"),
]

NAMES = tuple(dict.fromkeys(method.name for method in METHODS))
ENGINES = Names(["auto", *NAMES], "engine")


def method_for(name: str, game: SimpleGame) -> Method:
    form = game.form
    return next(method for method in METHODS if method.name == name and form in method.forms)


def started(name: str, game: SimpleGame, clock: Clock, settings: Settings) -> Engine:
    engine: Engine = imported(f"{__package__}.{method_for(name, game).address}")(name, game, clock)
    engine.settings = settings
    return engine
