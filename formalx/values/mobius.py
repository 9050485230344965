"""The Möbius transform of a game, and what is read off it: interactions, and the Choquet integral as a game."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import combinations, pairwise
from numbers import Integral
from typing import Any

import numpy as np

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.exact import rational, shown
from formalx.core.names import listed
from formalx.errors import InputError, Unsupported
from formalx.games import subsets
from formalx.games.masks import mask_of, members
from formalx.games.players import Players
from formalx.games.tabulated import AGAINST_BASELINE, Game
from formalx.games.terms import Product, Terms, shapley_share
from formalx.games.worths import Number
from formalx.queries.searches import AnyGame
from formalx.values.classical import tabulated


def terms_of(game: Game, clock: Clock) -> Terms:
    """Those of a table are its Möbius transform. Of floats, a term within the game's tolerance of 0 is dropped."""
    if game.terms:
        return game.terms
    worths, width = game.worths(clock), len(game.players)
    table = worths.table.astype(
        object if worths.exact and int(worths.largest) << width >= 2**62 else worths.table.dtype
    )
    for player in range(width):
        clock.check()
        without, within = subsets.halves(table, player)
        within -= without
    if len(masks := np.flatnonzero(abs(table) > worths.tolerance)) > limits.EXPANDED_TERMS:
        raise Unsupported(f"this game has more terms than the limit of {limits.EXPANDED_TERMS:,}")
    pairs = zip(masks.tolist(), table[masks].tolist(), strict=True)
    return Terms.of({(mask, 0): Fraction(number) / worths.scale for mask, number in pairs})


def _named(game: Game, numbers: Mapping[int, Fraction]) -> dict[frozenset[str], Number]:
    """From the small sets up. A game of floats gets floats."""
    masks = sorted((mask for mask in numbers if mask and numbers[mask]), key=lambda m: (m.bit_count(), members(m)))
    is_exact = game.terms or game.worths().exact
    return {game.coalition(mask): numbers[mask] if is_exact else float(numbers[mask]) for mask in masks}


def _transform(game: Game, clock: Clock) -> dict[int, Fraction]:
    terms = terms_of(game, clock)
    return {mask: Fraction(number, terms.scale) for mask, number in terms.mobius(clock).items() if mask}


def mobius(game: AnyGame, *, timeout: float | None = None) -> dict[frozenset[str], Number]:
    """The Möbius transform m, without its zeros and the empty set. A coalition S is worth the sum of m(T) over T in S.

    >>> {"".join(sorted(names)): int(m) for names, m in fx.mobius(fx.formula("a | b")).items()}
    {'a': 1, 'b': 1, 'ab': -1}
    """
    table = tabulated(game, "auto", clock := Clock(timeout))
    return _named(table, _transform(table, clock))


def interactions(game: AnyGame, order: int = 2, *, timeout: float | None = None) -> dict[frozenset[str], Number]:
    """Shapley's interaction index of each set of up to `order` players, where it is not 0.

    That of S is the sum of m(T) / (|T| - |S| + 1) over the terms T that hold S (Grabisch, Fuzzy Sets and Systems 92,
    1997). That of one player is its Shapley value.

    >>> fx.interactions(fx.polynomial("a + 3*a*b*c"))[frozenset("ab")]
    Fraction(3, 2)
    """
    if not isinstance(order, Integral) or order < 1:
        raise InputError(f"order must be a whole number, 1 or more, not {shown(order)}")
    table = tabulated(game, "auto", clock := Clock(timeout))
    terms, sums = terms_of(table, clock), defaultdict[tuple[int, int, int], int](int)
    sizes = [(held | lacked).bit_count() for held, lacked in terms.products]
    if sum(math.comb(size, k) for size in sizes for k in range(1, min(size, order) + 1)) > limits.EXPANDED_TERMS:
        raise Unsupported(f"this takes more than {limits.EXPANDED_TERMS:,} parts of terms; lower the order")
    for (held, lacked), number in terms.products.items():
        clock.check()
        players = [1 << player for player in members(held | lacked)]
        for mask in (sum(some) for k in range(1, min(len(players), order) + 1) for some in combinations(players, k)):
            key = mask, (held & ~mask).bit_count(), (lacked & ~mask).bit_count()
            sums[key] += -number if (lacked & mask).bit_count() % 2 else number
    indices = defaultdict[int, Fraction](Fraction)
    for (mask, before, after), number in sums.items():
        indices[mask] += shapley_share(before, after) * Fraction(number, terms.scale)
    noise = 0 if table.terms else table.worths().tolerance
    return _named(table, {mask: index for mask, index in indices.items() if abs(index) > noise})


def _levels(game: Players, given: Any, what: str) -> list[Fraction]:
    """A number for each player: by name, in order, or one for all."""
    if hasattr(given, "items"):
        by_place = {game.roster.index(name): value for name, value in given.items()}
        if lacking := [name for place, name in enumerate(game.players) if place not in by_place]:
            raise InputError(f"{what} has no value for {listed(lacking)}")
        given = [by_place[place] for place in range(len(game.players))]
    values = [*given] if np.ndim(given) == 1 else [given] * len(game.players)
    if len(values) != len(game.players):
        raise InputError(f"{what} has {len(values):,} values, and the capacity {len(game.players):,} players")
    return [rational(value, f"{name} in {what}") for name, value in zip(game.players, values, strict=True)]


def _least_value(players: list[int], x: list[Fraction], baseline: list[Fraction]) -> Iterator[tuple[Product, Fraction]]:
    """The least value among some players, as terms: it rises by a step for each level that they all reach."""
    levels = sorted({side[player] for player in players for side in (x, baseline)})
    yield (0, 0), levels[0]
    for below, level in pairwise(levels):
        held, lacked = (mask_of(player for player in players if side[player] < level) for side in (baseline, x))
        if held & lacked:
            return
        yield (held, lacked), level - below


def choquet(capacity: AnyGame, x: Any, baseline: Any) -> Game:
    """The game in which S is worth the Choquet integral of the values that are `x` on S, and `baseline` elsewhere.

    That integral is the sum of m(T) times the least value in T, where m is the capacity's Möbius transform. `x` and
    `baseline` each give the players' values by name or in order, or are one number for all.

    >>> game = fx.choquet(fx.polynomial("0.3*a + 0.3*b + 0.4*a*b"), {"a": 1, "b": 0.5}, 0)
    >>> game.worth({"a"}), game.worth({"a", "b"})
    (Fraction(3, 10), Fraction(13, 20))
    """
    table, products = tabulated(capacity, "auto", clock := Clock()), defaultdict[Product, Fraction](Fraction)
    values = _levels(table, x, "x"), _levels(table, baseline, "the baseline")
    for mask, weight in _transform(table, clock).items():
        for product, step in _least_value(members(mask), *values):
            products[product] += weight * step
    return Game.from_worths(table.players, Terms.of(products), AGAINST_BASELINE)
