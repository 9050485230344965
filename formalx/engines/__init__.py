"""The engines, one package each, and which of them `auto` takes. An engine knows games, and nothing above them."""

from __future__ import annotations

import math
from contextlib import suppress

from formalx.core.clock import Clock
from formalx.core.names import Names
from formalx.core.packages import declared, imported
from formalx.engines.base import FEW, LISTINGS, Engine, Known, Method, Query, Variant
from formalx.errors import Unsupported
from formalx.games.simple import SimpleGame

METHODS: dict[str, Method] = {method.name: method for method in declared(__name__, "METHODS")}
VARIANTS: list[Variant] = declared(__name__, "VARIANTS")
ENGINES = Names(["auto", *METHODS], "engine")


def ranked(game: SimpleGame, query: Query, many: bool = False) -> list[str]:
    """The engines that `auto` tries, in order. With `many` games to come, the time to load one does not count."""
    query = "list" if query in LISTINGS else query
    loading = len(game.players) <= FEW and not many
    costs = {name: method.cost(game, query) + method.loading * loading for name, method in METHODS.items()}
    return sorted((name for name in costs if costs[name] < math.inf), key=costs.__getitem__)


def start(name: str, game: SimpleGame, query: Query, clock: Clock, many: bool = False) -> Engine:
    """The engine of that name, set to work on a game."""
    clock.check()
    if (name := ENGINES.spelling(name)) != "auto":
        variants = (v.engine for v in VARIANTS if v.name == name and v.description in game.primal.offers)
        engine: Engine = imported(next(variants, METHODS[name].engine))(name, game, clock)
        return engine
    refusals = []
    for candidate in ranked(game, query, many):
        try:
            (engine := start(candidate, game, query, clock)).probe(query)
        except Unsupported as refusal:
            refusals.append(refusal)
            continue
        engine.most_counted = engine.worth_listing
        return engine
    raise refusals[-1] if refusals else Unsupported(f"no engine finds this game's {query} without a table")


def _at_hand(name: str, game: SimpleGame, clock: Clock) -> Known:
    """For `auto`, the least primes that the closed form gives with no search."""
    if ENGINES.spelling(name) == "auto" and "closed" in ranked(game, "smallest"):
        with suppress(Unsupported):
            return start("closed", game, "smallest", clock).easy_primes()
    return {}


def least_primes(name: str, game: SimpleGame, clock: Clock) -> list[int | None]:
    """For each player, a smallest prime that holds it."""
    if len(known := _at_hand(name, game, clock)) == len(game.players) > 0:
        return [known[player] for player in range(len(known))]
    return start(name, game, "roles", clock).least_primes(known)


def nulls(name: str, game: SimpleGame, clock: Clock) -> list[int]:
    if len(known := _at_hand(name, game, clock)) == len(game.players) > 0:
        return [player for player, prime in known.items() if prime is None]
    return start(name, game, "nulls", clock).nulls(known)
