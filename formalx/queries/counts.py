"""How many primes there are, and what they are like where they are too many to list."""

from __future__ import annotations

import math
from numbers import Integral

import numpy as np

from formalx import engines
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.engines.base import Family, Objective
from formalx.errors import InputError, Timeout, Unsupported
from formalx.games.masks import pack
from formalx.queries.searches import AnyGame, no_prime, simple_game, size_limit, started


def count(game: AnyGame, *, max_size: int | None = None, engine: str = "auto", timeout: float | None = None) -> int:
    """The exact number of primes, or of those of at most `max_size` players.

    The closed form and the diagram count without listing. Where that is out of reach, see `count_bounds`.

    >>> fx.count(fx.load("instances/un-security-council.json"))
    210
    """
    if max_size is not None:
        return sum(count_by_size(game, max_size=max_size, engine=engine, timeout=timeout).values())
    return started(game, engine, timeout, literals=True).family("count").count()


def count_by_size(
    game: AnyGame, *, max_size: int | None = None, engine: str = "auto", timeout: float | None = None
) -> dict[int, int]:
    """Size -> the exact number of primes of that size, without the zeros.

    >>> fx.count_by_size(fx.formula("a | b & c | b & d"))
    {1: 1, 2: 2}
    """
    most, working = size_limit(max_size), started(game, engine, timeout, literals=True)
    return working.family("count" if most is None else "list").count_by_size(most)  # small ones can always be listed


def count_bounds(game: AnyGame, timeout: float | None = None, *, engine: str = "auto") -> tuple[int, int]:
    """(low, high): proven bounds on the number of primes. They are equal where the count is exact.

    For one inequality they come from a dynamic programme over rounded gains (Dyer, 2003). For any other game that
    cannot be counted, they are the number listed and Sperner's bound. Out of time, the best so far are returned.

    >>> fx.count_bounds(fx.load("instances/un-security-council.json"))
    (210, 210)
    """
    simple = simple_game(game, clock := Clock(timeout), literals=True)
    try:
        return engines.start(engine, simple, clock).family("count").bounds()
    except (Timeout, Unsupported) as error:
        if isinstance(error, Unsupported) and engine != "auto":
            raise
        return 0, math.comb(len(simple.players), len(simple.players) // 2)


def drawn(primes: Family, k: object, seed: object) -> list[int]:
    if not (isinstance(k, Integral) and 0 <= int(k) <= limits.SAMPLE):
        raise InputError(f"the size of a sample must be a whole number from 0 to {limits.SAMPLE:,}, not {shown(k)}")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"seed must be a whole number, 0 or more, not {shown(seed)}")
    if not (found := primes.sample(max(1, int(k)), np.random.default_rng(int(seed)))):
        raise no_prime(primes.engine.game, Objective())
    return found[: int(k)]


def sample(
    game: AnyGame, k: int, seed: int = 0, *, engine: str = "auto", timeout: float | None = None
) -> list[frozenset[str]]:
    """k primes, drawn independently and exactly uniformly, so that some may repeat. With none, it is a `ClaimError`.

    >>> fx.sample(fx.formula("a & b"), 2) == [{"a", "b"}, {"a", "b"}]
    True
    """
    working = started(game, engine, timeout, literals=True)
    return [*working.game.coalitions(pack(drawn(working.family("count"), k, seed), working.width))]
