"""The sufficient value: the most that a value gives a player in any subgame."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from formalx import engines
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.names import Names
from formalx.engines.base import Objective
from formalx.errors import InputError
from formalx.games import subsets
from formalx.games.masks import members, unpack
from formalx.games.simple import SimpleGame
from formalx.games.tabulated import Game
from formalx.games.terms import SHARES
from formalx.queries.searches import AnyGame, simple_game
from formalx.values import classical, wide
from formalx.values.attribution import Attribution
from formalx.values.classical import BASES, tabulated
from formalx.values.mobius import terms_of
from formalx.values.subgames import Base, Supplied
from formalx.values.wide import Sigma

Value = Callable[[Game], Mapping[str, Any]]

_NAMES = Names(BASES, "base")
_BUILT_IN: dict[object, str] = {getattr(classical, name): name for name in BASES}


def built_in(base: str | Value) -> str | None:
    """The name of a built-in base, or None for a user's own."""
    if callable(base):
        return next((name for function, name in _BUILT_IN.items() if function is base), None)
    return _NAMES.spelling(base)


def in_subgames(game: Game, base: str | Value, clock: Clock) -> Base:
    if (name := built_in(base)) is not None:
        return BASES[name](game, clock)
    assert callable(base)
    return Supplied(game, clock, base)


def _as_simple(game: AnyGame, base: str | Value | None, clock: Clock) -> SimpleGame | None:
    """The game, if sigma01 is what is asked. On a simple game sigma over proportional division is the same."""
    if base is None:
        if isinstance(game, Game) and not game.is_boolean(clock):
            raise InputError(
                'a game with worths other than 0 and 1 needs a base: "proportional", "shapley", "banzhaf" or a '
                "value of your own; on the command line, --value sufficient-shapley and the like"
            )
        return simple_game(game, clock)
    is_wide = not isinstance(game, Game) and len(getattr(game, "players", ())) > limits.SUPPLIED_PLAYERS
    return simple_game(game, clock) if is_wide and built_in(base) == "proportional" else None


def _over_terms(game: AnyGame, base: str | Value, engine: str, clock: Clock) -> Sigma | None:
    """None where a table is quicker, or the worths are floats, or the engine is asked about a table of 0s and 1s."""
    engine, name = engines.ENGINES.spelling(engine), built_in(base)
    if not isinstance(game, Game) or name not in SHARES or engine not in wide.ENGINES:
        return None
    if engine == "auto":
        by_terms = game.wide_terms is not None
    else:
        by_terms = game.terms is not None or (game.worths(clock).exact and not game.is_boolean())
    return Sigma(game, terms_of(game, clock), name, engine, clock) if by_terms else None


def sufficient_value(
    game: AnyGame, base: str | Value | None = None, *, engine: str = "auto", timeout: float | None = None
) -> Attribution:
    """sigma(i), the greatest value that `base` gives i in a subgame, with a coalition that attains it.

    With no base it is sigma01 of a simple game: 1 / the size of the smallest prime that holds i, or 0.
    Over "shapley" or "banzhaf", a game of terms may have any width. Its engines are `branch`, `closed`, `milp`, `scip`.
    After Labreuche, "Explanation of pseudo-Boolean functions using cooperative game theory and prime implicants".

    >>> sigma = fx.sufficient_value(fx.formula("a | b & c"))
    >>> sigma["a"], sigma["b"], sorted(sigma.coalitions["b"])
    (Fraction(1, 1), Fraction(1, 2), ['b', 'c'])
    """
    clock = Clock(timeout)
    if (simple := _as_simple(game, base, clock)) is not None:
        least = engines.start(engine, simple, clock).least_primes({})
        values = [Fraction(1, prime.bit_count()) if prime else Fraction(0) for prime in least]
        named = cache(game.coalition)
        return Attribution(game.players, values, (named(p or 1 << i) for i, p in enumerate(least)))
    assert base is not None
    if sigma_of_terms := _over_terms(game, base, engine, clock):
        return sigma_of_terms.everyone()
    subgames = in_subgames(tabulated(game, engine, clock), base, clock)
    sigmas, coalitions = [], []
    for player in range(len(game.players)):
        sigma, attained = subgames.shares(player).best(subgames.tolerance)
        sigmas.append(sigma)
        coalitions.append(game.coalition(subsets.joined(int(attained.argmax()), player)))  # the first is minimal
    return Attribution(game.players, sigmas, coalitions)


def optimal_coalitions(
    game: AnyGame,
    player: object,
    base: str | Value | None = None,
    *,
    engine: str = "auto",
    timeout: float | None = None,
) -> list[frozenset[str]]:
    """Every minimal coalition in which the player attains its sufficient value. A null player does so alone.

    >>> sorted(map(sorted, fx.optimal_coalitions(fx.formula("a & (b | c)"), "a")))
    [['a', 'b'], ['a', 'c']]
    """
    clock = Clock(timeout)
    if (simple := _as_simple(game, base, clock)) is not None:
        place = simple.roster.index(player)
        least = (working := engines.start(engine, simple, clock)).smallest(Objective(containing=place))
        if least is None:
            return [game.coalition(1 << place)]
        size = least.bit_count()
        blocks = working.primes.up_to(size, False)
        masks = [prime for block in blocks for prime in unpack(block) if prime >> place & 1]
    else:
        assert base is not None
        subgames = in_subgames(tabulated(game, engine, clock), base, clock)
        place = game.roster.index(player)
        _, attained = subgames.shares(place).best(subgames.tolerance)
        masks = [subsets.joined(position, place) for position in subsets.minimal(attained).tolist()]
    return [game.coalition(mask) for mask in sorted(masks, key=lambda mask: (mask.bit_count(), members(mask)))]


def restricted_game(game: AnyGame, names: Any) -> Game:
    """R^T(v): the same players, but only those of T count. A coalition S is worth v(S & T).

    >>> fx.restricted_game(fx.polynomial("2*a + b"), ["a"]).worth({"a", "b"})
    Fraction(2, 1)
    """
    if isinstance(game, Game) and (terms := game.wide_terms):
        mask = game.mask(names)
        inside = terms.mapped(lambda held, lacked: None if held & ~mask else (held, lacked & mask))
        return Game.from_worths(game.players, inside, game.caveat)
    worths = tabulated(game, "auto", Clock()).worths()
    return Game.from_worths(
        game.players, worths.like(worths.table[np.arange(game.everyone + 1) & game.mask(names)]), game.caveat
    )


def find_optimal_coalition(
    game: AnyGame, player: object, base: str | Value | None = None, *, timeout: float | None = None
) -> frozenset[str]:
    """One minimal optimal coalition by Labreuche's route: the one left when players are dropped, from the last, for as
    long as the player's sigma in the restricted game stays the same. Past 25 players it is any one.

    That needs a value which null players leave unchanged, so only the built-in ones are taken.

    >>> sorted(fx.find_optimal_coalition(fx.load("instances/talk-game.json"), "3", "proportional"))
    ['2', '3']
    """
    if base is not None and built_in(base) is None:
        raise InputError("this route is known to be right only for the built-in values; use optimal_coalitions")
    clock = Clock(timeout)
    if (simple := _as_simple(game, base, clock)) is not None:  # sigma01 of a restricted game is a smallest prime in it
        engine, place = engines.start("auto", simple, clock), simple.roster.index(player)
        best = engine.smallest(Objective(containing=place))
        for other in reversed(
            range(len(game.players)) if best and len(game.players) <= limits.TABULATED_PLAYERS else ()
        ):
            if best and other != place and best >> other & 1:
                later = game.everyone >> other << other
                found = engine.smallest(Objective(without=later & ~best | 1 << other, containing=place))
                best = found if found and found.bit_count() == best.bit_count() else best
        return game.coalition(best or 1 << place)
    assert base is not None
    if len(game.players) > limits.TABULATED_PLAYERS and (sigma := _over_terms(game, base, "auto", clock)):
        return sigma.coalition(game.roster.index(player))
    subgames, place = in_subgames(tabulated(game, "auto", clock), base, clock), game.roster.index(player)
    _, attained = subgames.shares(place).best(subgames.tolerance)
    return game.coalition(subsets.joined(int(attained.argmax()), place))
