"""The public searches, on any simple game or Boolean function.

Each takes `engine` (see `docs/engines.md`) and `timeout`, in seconds from the call.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain
from numbers import Integral
from typing import Any, Literal

from formalx import engines
from formalx.core.clock import Clock
from formalx.core.exact import integers, rational, shown
from formalx.core.names import Names, several
from formalx.engines.base import Engine, Objective
from formalx.errors import ClaimError, InputError, Timeout
from formalx.functions.function import BooleanFunction
from formalx.games.masks import Block, mask_of
from formalx.games.simple import SimpleGame
from formalx.games.tabulated import Game
from formalx.queries.incumbent import salvaged

AnyGame = SimpleGame | BooleanFunction | Game


def simple_game(game: AnyGame, clock: Clock, literals: bool = False) -> SimpleGame:
    """The monotone game behind the argument. With `literals`, a non-monotone function gives its literals'."""
    if isinstance(game, Game):
        if not game.is_boolean(clock):
            raise InputError("primes need a game whose worths are all 0 or 1; this one has other worths")
        caveat, game = game.caveat, BooleanFunction.from_outputs(game.players, game.worths().table != 0, clock)
        game.caveat = caveat
    if isinstance(game, BooleanFunction):
        on_literals = literals and not game.is_monotone(timeout=clock.remaining)
        return game.literal_game() if on_literals else game.game(timeout=clock.remaining)
    if not isinstance(game, SimpleGame):
        raise InputError(f"expected a game or a Boolean function, not {shown(game)}; for a model, use model.why(x)")
    if game.conflicts and not literals:
        raise InputError("this needs a monotone function, not a game on literals")
    return game


def started(game: AnyGame, engine: str, timeout: float | None, literals: bool = False) -> Engine:
    clock = Clock(timeout)
    return engines.start(engine, simple_game(game, clock, literals), clock)


def objective_for(
    game: SimpleGame, costs: Mapping[Any, object] | None, without: Iterable[object], containing: object
) -> Objective:
    """The arguments of `smallest`, checked and turned into positions. They may name missing features."""
    if costs is not None and not hasattr(costs, "items"):
        raise InputError(f"costs must map names to positive numbers, not {shown(costs)}")
    known, width = Names([*game.players, *game.primal.absent], game.roster.kind), len(game.players)
    prices = [Fraction(1)] * len(known)
    for name, cost in () if costs is None else costs.items():
        prices[known.index(name)] = price = rational(cost, f"the cost of {name}")
        if price <= 0:
            raise InputError(f"the cost of {name} must be positive, not {cost}")
    required = None if containing is None else known.index(containing)
    if required is not None and required >= width:
        raise ClaimError(f"no prime holds {known[required]}, which is missing from the observation")
    avoided = mask_of(map(known.index, several(without))) & game.everyone
    whole, scale = integers(prices[:width])
    if len(set(whole)) > 1:
        return Objective(tuple(whole), avoided, required, Fraction(1, scale))
    return Objective(None, avoided, required, prices[0] if width else Fraction(1))


def no_prime(game: SimpleGame, objective: Objective) -> ClaimError:
    """The error for constraints that no prime meets."""
    wants = [] if objective.containing is None else [f"holds {game.players[objective.containing]}"]
    wants += [f"avoids {game.braces(objective.without)}"] if objective.without else []
    if wants:
        return ClaimError(f"no prime {' and '.join(wants)}")
    if game.primal is not game:
        return ClaimError("there is no contrast: nothing can change the claim")
    return ClaimError("there is no prime: no coalition wins this game")


def smallest(
    game: AnyGame,
    costs: Mapping[Any, object] | None = None,
    without: Iterable[object] = (),
    containing: object = None,
    *,
    engine: str = "auto",
    timeout: float | None = None,
) -> frozenset[str]:
    """One prime of least size, or of least cost (name -> positive number, default 1).

    It holds none of `without`, and holds `containing` if that is given. `ClaimError` says that none qualifies.
    A `Timeout` has the `best` prime found, and a `bound` that no prime goes below. For one pair of classes this is
    the algorithm of Willot, Destercke and Belahcene (SUM 2022).

    >>> f = fx.formula("a | b & c")
    >>> sorted(fx.smallest(f)), sorted(fx.smallest(f, costs={"a": 3}))
    (['a'], ['b', 'c'])
    """
    clock = Clock(timeout)
    simple = simple_game(game, clock, literals=True)
    objective, working = objective_for(simple, costs, without, containing), None
    try:
        working = engines.start(engine, simple, clock)
        prime = working.smallest(objective)
    except Timeout as late:
        incumbent = salvaged(simple, objective, working, timeout)
        if incumbent.is_proved(objective):
            return simple.coalition(incumbent.best or 0)
        late.best = None if incumbent.best is None else simple.coalition(incumbent.best)
        late.bound = objective.in_users_terms(incumbent.bound)
        raise
    if prime is None:
        raise no_prime(simple, objective)
    return simple.coalition(prime)


def size_limit(max_size: object) -> int | None:
    if max_size is not None and not (isinstance(max_size, Integral) and int(max_size) >= 0):
        raise InputError(f"max_size must be a whole number, 0 or more, not {shown(max_size)}")
    return None if max_size is None else int(max_size)


def _blocks(game: SimpleGame, order: str | None, max_size: int | None, engine: str, clock: Clock) -> Iterator[Block]:
    """A refusal comes at once, and a timeout only when the primes are asked for."""
    if order not in (None, "size", "probability"):
        raise InputError(f'order must be "size", "probability" or None, not {shown(order)}')
    try:
        most = size_limit(max_size)
        family = engines.start(engine, game, clock).family("stream" if order is None and most is None else "list")
        return filter(len, family.by_chance(most) if order == "probability" else family.up_to(most, order == "size"))
    except Timeout as error:
        return _raising(error)


def _raising(error: Timeout) -> Iterator[Block]:
    yield from ()
    raise error


def primes(
    game: AnyGame,
    order: Literal["size", "probability"] | None = None,
    *,
    max_size: int | None = None,
    engine: str = "auto",
    timeout: float | None = None,
) -> Iterator[frozenset[str]]:
    """Every prime, once, lazily: the minimal winning coalitions. `order="size"` gives the smallest first.

    `order="probability"` gives a fault tree's most probable cut sets first.
    `max_size` leaves out the primes of more players.

    A set wins a claim's game when its observed values force the claim, so these are the prime implicants. For one
    inequality they come with polynomial delay (Marques-Silva et al., NeurIPS 2020).

    >>> [sorted(prime) for prime in fx.primes(fx.formula("a | b & c"), order="size")]
    [['a'], ['b', 'c']]
    """
    clock = Clock(timeout)
    simple = simple_game(game, clock, literals=True)
    return chain.from_iterable(map(simple.coalitions, _blocks(simple, order, max_size, engine, clock)))


def prime_blocks(
    game: AnyGame,
    order: Literal["size", "probability"] | None = None,
    *,
    max_size: int | None = None,
    engine: str = "auto",
    timeout: float | None = None,
) -> Iterator[Block]:
    """The same primes in bulk: `uint64` arrays with one row each, in which bit j is `game.players[j]`.

    >>> sorted(row for block in fx.prime_blocks(fx.formula("a | b & c")) for row in block.tolist())
    [[1], [6]]
    """
    clock = Clock(timeout)
    simple = simple_game(game, clock, literals=True)
    if simple.players != game.players:
        raise InputError(
            "the primes of a non-monotone function are sets of literals, not of its players; "
            "ask for the blocks of its literal_game()"
        )
    return _blocks(simple, order, max_size, engine, clock)


def veto_players(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> frozenset[str]:
    """The players in every prime: the necessary features. A game that nobody wins has none.

    >>> fx.veto_players(fx.formula("a & (b | c)"))
    frozenset({'a'})
    """
    working = started(game, engine, timeout)
    return frozenset(working.game.players[player] for player in working.vetoes())


def null_players(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> frozenset[str]:
    """The players in no prime: the irrelevant features.

    >>> fx.null_players(fx.load("instances/eec-1958.json"))
    frozenset({'Luxembourg'})
    """
    nulls = started(game, engine, timeout).nulls({})
    return frozenset(game.players[player] for player in nulls)


def prime_shares(game: AnyGame, *, engine: str = "auto", timeout: float | None = None) -> dict[str, Fraction]:
    """For each player, the fraction of the primes that hold it.

    >>> fx.prime_shares(fx.formula("a & (b | c)"))["b"]
    Fraction(1, 2)
    """
    total, held = started(game, engine, timeout).family("count").occurrences()
    return {name: Fraction(times, total or 1) for name, times in zip(game.players, held, strict=True)}
