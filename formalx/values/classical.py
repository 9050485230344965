"""Shapley, Banzhaf and proportional division. Worths count relative to that of the empty coalition."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from formalx import engines
from formalx.core.clock import Clock
from formalx.errors import Unsupported
from formalx.functions.function import BooleanFunction
from formalx.games import subsets
from formalx.games.tabulated import Game
from formalx.games.terms import SHARES
from formalx.games.worths import Worths
from formalx.queries.searches import AnyGame, simple_game, started
from formalx.values.attribution import Attribution
from formalx.values.subgames import Banzhaf, Base, Proportional, Shapley

BASES: dict[str, type[Base]] = {"proportional": Proportional, "shapley": Shapley, "banzhaf": Banzhaf}


def tabulated(game: AnyGame, engine: str, clock: Clock) -> Game:
    """Any game as a table of worths. A simple game's is filled in from the primes that an engine lists."""
    engine = engines.ENGINES.spelling(engine)
    if isinstance(game, Game) and engine in ("auto", "exhaustive"):
        return game
    if isinstance(game, Game) and not game.is_boolean(clock):
        raise Unsupported(f"the {engine} engine serves games of 0s and 1s; for this one, leave the engine out")
    simple = simple_game(game, clock)
    subsets.check_width(len(simple.players))
    if isinstance(game, BooleanFunction) and engine == "auto":
        return game.tabulated(timeout=clock.remaining)
    primes = np.zeros(simple.everyone + 1, dtype=bool)
    for block in engines.start(engine, simple, clock).primes.blocks(False):
        primes[block.sum(axis=1)] = True
    return Game.from_worths(game.players, Worths.of(subsets.max_over_subsets(primes)), game.caveat)


def _value(name: str, game: AnyGame, engine: str, timeout: float | None) -> Attribution:
    clock, engine = Clock(timeout), engines.ENGINES.spelling(engine)
    if isinstance(game, Game) and game.terms and name in SHARES and engine in ("auto", "closed"):
        clock.check()
        return Attribution(game.players, game.terms.value(len(game.players), SHARES[name], clock))
    general = isinstance(game, Game) and (engine in ("auto", "exhaustive") or not game.is_boolean(clock))
    if (
        name != "proportional"
        and not general
        and (powers := engines.start(engine, simple_game(game, clock), clock).power(name)) is not None
    ):
        return Attribution(game.players, powers)
    base = BASES[name](tabulated(game, engine, clock), clock)
    return Attribution(game.players, map(base.value, range(len(game.players))))


def shapley(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> Attribution:
    """Each player's mean marginal contribution over all orders of arrival; for a vote, Shapley-Shubik power.

    After Shapley, "A value for n-person games" (1953). Of a claim, this is the value of the explanation game, and is
    not SHAP.

    >>> fx.shapley(fx.load("instances/eec-1958.json"))["Germany"]
    Fraction(7, 30)
    """
    return _value("shapley", game, engine, timeout)


def banzhaf(
    game: AnyGame, *, normalised: bool = False, engine: str = "auto", timeout: float | None = None
) -> Attribution:
    """Each player's mean marginal contribution over all coalitions of the others. If `normalised`, they add up to 1.

    After Banzhaf, "Weighted voting doesn't work" (1965).

    >>> fx.banzhaf(fx.load("instances/eec-1958.json"))["Germany"]
    Fraction(5, 16)
    """
    value = _value("banzhaf", game, engine, timeout)
    return value.normalised() if normalised else value


def proportional(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> Attribution:
    """The worth of all, divided in proportion to what each is worth alone. The game must be monotone.

    If all are worth 0 alone, it is split equally among the players who are not null.

    >>> fx.proportional(fx.polynomial("3*a + b + 4*a*b"))
    {'a': Fraction(6, 1), 'b': Fraction(2, 1)}
    """
    return _value("proportional", game, engine, timeout)


# Power indices that count primes. The closed form and the diagram give them without listing.


def deegan_packel(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> Attribution:
    """Each prime is as likely as any other, and its members share it equally (Deegan and Packel, 1978).

    >>> fx.deegan_packel(fx.formula("a | b & c"))
    {'a': Fraction(1, 2), 'b': Fraction(1, 4), 'c': Fraction(1, 4)}
    """
    held = started(game, engine, timeout).family("count").occurrences_by_size()
    shares = (sum((Fraction(count, size) for size, count in own.items()), Fraction(0)) for own in held)
    return Attribution(game.players, shares).normalised()


def holler(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> Attribution:
    """The public good index: in proportion to the number of primes that hold the player (Holler, 1982).

    >>> fx.holler(fx.formula("a & (b | c)"))["a"]
    Fraction(1, 2)
    """
    _, held = started(game, engine, timeout).family("count").occurrences()
    return Attribution(game.players, map(Fraction, held)).normalised()
